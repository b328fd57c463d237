//! Correct kernels: divergence, calls, warp instructions and the counts.

use batchmat_sim::driver::*;

use crate::gpu::*;

#[test]
fn shuffles_keep_to_their_segment() {
    let shuffle = |rest: &str| format!("shfl.sync.{rest}, -1; STORE;");
    check(&shuffle("idx.b32 %r0, %t, 3, 0x181f"), 32, |t| t / 8 * 8 + 3);
    check(&shuffle("bfly.b32 %r0, %t, 5, 31"), 64, |t| t ^ 5);
    check(&shuffle("up.b32 %r0, %t, 2, 0x1800"), 32, |t| if t % 8 < 2 { t } else { t - 2 });
    check(&shuffle("down.b32 %r0, %t, 2, 0x181f"), 32, |t| if t % 8 < 6 { t + 2 } else { t });
    check("shfl.sync.down.b32 %r1|%p0, %t, 1, 31, -1; selp.b32 %r0, 1, 0, %p0; STORE;", 32, |t| {
        (t < 31).into()
    });
}

#[test]
fn votes_count_members_that_have_not_exited() {
    let start = "and.b32 %r1, %t, 24; shl.b32 %r1, 255, %r1; setp.lt.u32 %p0, %t, 12;";
    let ballots = [0xff, 0xf00, 0, 0];
    check(&format!("{start} vote.sync.ballot.b32 %r0, %p0, %r1; STORE;"), 32, |t| {
        ballots[t as usize / 8]
    });
    let all = "@!%p0 exit; vote.sync.all.pred %p1, %p0, -1; selp.b32 %r0, 1, 0, %p1; STORE;";
    check(&format!("{start} {all}"), 32, |t| (t < 12).into());
    check(&format!("{start} bar.red.popc.u32 %r0, 0, !%p0; STORE;"), 70, |_| 58);
}

#[test]
fn groups_of_one_warp_loop_apart_and_pass_data_in_shared_memory() {
    // Group g passes its values round g + 1 times.
    let body = "and.b32 %r1, %t, 28; shl.b32 %r1, 15, %r1; shr.u32 %r2, %t, 2; mov.b32 %r0, %t;
        add.u32 %r3, %t, 1; bfi.b32 %r3, %r3, %t, 0, 2; mov.u64 %d0, tile; mad.wide.u32 %d0, %r3, 4, %d0;
        AGAIN: st.shared.b32 [%slot], %r0; bar.warp.sync %r1;
        ld.shared.b32 %r0, [%d0]; bar.warp.sync %r1;
        setp.ne.u32 %p0, %r2, 0; sub.u32 %r2, %r2, 1; @%p0 bra AGAIN; STORE;";
    check(body, 64, |t| t / 4 * 4 + (t + t / 4 + 1) % 4);
}

#[test]
fn warp_barriers_order_through_a_third_lane() {
    let body = "setp.eq.u32 %p0, %t, 0; setp.eq.u32 %p2, %t, 2; mov.b32 %r0, 0;
        @%p0 st.shared.b32 [tile], 7; @!%p2 bar.warp.sync 3; @!%p0 bar.warp.sync 6;
        @%p2 ld.shared.b32 %r0, [tile]; STORE;";
    check(body, 3, |t| if t == 2 { 7 } else { 0 });
}

#[test]
fn a_block_barrier_orders_global_memory_and_ignores_exited_threads() {
    let body = "setp.ge.u32 %p0, %t, 48; @%p0 exit; st.global.b32 [%own+1024], %t; bar.sync 0;
        sub.u32 %r1, 47, %t; mad.wide.u32 %d0, %r1, 4, %base; ld.global.b32 %r0, [%d0+1024]; STORE;";
    check(body, 96, |t| 47_u32.saturating_sub(t));
}

#[test]
fn threads_may_meet_at_different_unaligned_barriers() {
    let body = "setp.lt.u32 %p0, %t, 16; st.global.b32 [%own+1024], %t;
        @%p0 barrier.sync 0; @!%p0 barrier.sync 0;
        sub.u32 %r1, 63, %t; mad.wide.u32 %d0, %r1, 4, %base; ld.global.b32 %r0, [%d0+1024]; STORE;";
    check(body, 64, |t| 63 - t);
}

#[test]
fn neighbouring_bytes_do_not_race() {
    let body = "cvt.u64.u32 %d0, %t; add.u64 %d0, %d0, %base; st.global.u8 [%d0], 1;";
    check(body, 64, |t| if t < 16 { 0x0101_0101 } else { 0 });
}

#[test]
fn lanes_meet_again_when_a_loop_ends_before_it_starts_in_the_text() {
    let body = "mov.b32 %r1, 0; and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 0; bra HEAD;
        DONE: STORE; ret;
        LATCH: activemask.b32 %r0; add.u32 %r1, %r1, 1; setp.eq.u32 %p1, %r1, 3; @%p1 bra DONE;
        HEAD: @%p0 bra LATCH; add.u32 %r3, %r1, 1; bra LATCH;";
    check(body, 32, |_| u32::MAX);
}

#[test]
fn calls_tables_and_local_memory() {
    let items = ".global .align 4 .b8 odd[8] = {1, 0, 0, 0, 3}; .const .u64 pointers[1] = {generic(odd)+4}; \
        .func (.param .b32 out) times(.param .align 8 .b8 pair[8]) { .reg .b32 %r<3>; \
        ld.param.v2.b32 {%r0, %r1}, [pair]; mul.lo.s32 %r2, %r0, %r1; st.param.b32 [out], %r2; ret; }";
    let call = |factor| {
        format!(
            "{{ .param .align 8 .b8 a[8]; .param .b32 r; st.param.v2.b32 [a], {{%t, {factor}}};
            call (r), times, (a); ld.param.b32 %r0, [r]; }}"
        )
    };
    let body = format!(
        ".local .align 4 .b8 depot[4]; ld.const.u64 %d0, [pointers]; ld.b32 %r2, [%d0];
        cvta.local.u64 %d1, depot; st.b32 [%d1], %t; and.b32 %r1, %t, 1;
        CASES: .branchtargets EVEN, ODD; brx.idx %r1, CASES;
        EVEN: {} bra JOIN; ODD: {} JOIN: ld.local.b32 %r3, [depot]; add.u32 %r0, %r0, %r3; STORE;",
        call("10"),
        call("%r2")
    );
    let expected = (0..40).map(|t| if t % 2 == 0 { 11 * t } else { 4 * t }).collect();
    assert_eq!(try_run(items, &body, 1, 40), Ok(expected));
}

#[test]
fn three_dimensions_and_dynamic_shared_memory() {
    start();
    let body = "mad.lo.u32 %r0, %ctaid.z, %nctaid.y, %ctaid.y; mad.lo.u32 %r0, %r0, %nctaid.x, %ctaid.x;
        mad.lo.u32 %r1, %tid.z, %ntid.y, %tid.y; mad.lo.u32 %r1, %r1, %ntid.x, %t; mad.lo.u32 %r0, %r0, 60, %r1;
        mov.u32 %r2, dynamic; mad.lo.u32 %r2, %r1, 4, %r2; st.shared.b32 [%r2], %r0; bar.sync 0;
        st.shared.b32 [%r2+-4096], 0; ld.shared.b32 %r0, [%r2]; mad.wide.u32 %own, %r0, 4, %base; STORE;";
    let (_, function) = load(".extern .shared .align 16 .b8 dynamic[];", body);
    let buffer = allocate(4 * 24 * 60);
    assert_eq!(launch(function, [2, 3, 4], [3, 4, 5], 240, 0, buffer), 0);
    assert_eq!(download(buffer, 24 * 60), Vec::from_iter(0..24 * 60));
    assert_eq!(launch(function, [1; 3], [3, 4, 5], 236, 0, buffer), 0);
    assert_eq!(code!(cuCtxSynchronize()), 700);
}

#[test]
fn sectors_conflicts_and_instructions_are_counted() {
    let added = |name, body: &str| {
        let before = count(name);
        try_run("", body, 1, 32).unwrap();
        count(name) - before
    };
    let strided =
        |stride, access| format!("mov.u64 %d1, tile; mad.wide.u32 %d0, %t, {stride}, {access};");
    assert_eq!(added(c"sectors_read", "ld.global.b32 %r0, [%own];"), 4);
    assert_eq!(added(c"sectors_read", "ld.global.b32 %r0, [%base];"), 1);
    assert_eq!(added(c"sectors_written", "st.global.b32 [%own+4], 0;"), 5);
    assert_eq!(added(c"sectors_read", &strided(100, "%base; ld.b32 %r0, [%d0]")), 32);
    assert_eq!(added(c"bank_conflicts", &strided(128, "%d1; st.shared.b32 [%d0], 0")), 31);
    assert_eq!(added(c"bank_conflicts", &strided(100, "%d1; st.shared.b32 [%d0], 0")), 0);
    assert_eq!(added(c"bank_conflicts", &strided(16, "%d1; st.shared.v2.b64 [%d0], {0, 0}")), 0);
    assert_eq!(added(c"bank_conflicts", &strided(16, "%d1; st.shared.b64 [%d0], 0")), 2);
    assert_eq!(added(c"warp_instructions", "mov.b64 {%r0, %r1}, %base;"), 7);
}
