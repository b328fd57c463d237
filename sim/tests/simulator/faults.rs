//! Kernels that are wrong on purpose. The mistake shows on the last line of each.

use std::ptr::without_provenance_mut;

use batchmat_sim::driver::*;

use crate::gpu::*;

#[track_caller]
fn fails(body: &str, [blocks, threads]: [u32; 2], code: u32, cause: &str) {
    assert_eq!(try_run("", body, blocks, threads), Err(code), "{body}");
    let (message, line) = (last_fault(), FIRST_LINE + body.lines().count() - 1);
    for part in ["kernel test", &format!("line {line}:"), cause] {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

#[test]
fn unknown_instructions_do_not_load() {
    start();
    for body in [
        "frobnicate.b32 %r0, %t;",
        "add.odd.s32 %r0, %t, 1;",
        "add.s32 %r0, %t;",
        "mov.b32 %r9, 0;",
        "bra NOWHERE;",
    ] {
        let mut log = [0_u8; 200];
        let mut values = [log.as_mut_ptr(), without_provenance_mut(log.len())];
        let (source, module) = (source("", body), &mut 0);
        let code = code!(cuModuleLoadDataEx(
            module.into(),
            source.as_ptr(),
            2,
            [5, 6].as_ptr(),
            values.as_mut_ptr()
        ));
        let log = String::from_utf8_lossy(&log[..values[1].addr()]);
        assert_eq!(code, 218, "{body}");
        assert!(log.contains(&format!("kernel test: line {FIRST_LINE}:")), "{log}");
    }
}

#[test]
fn truncated_and_too_new_modules_do_not_load() {
    start();
    let text =
        source(".global .b8 table[2] = {1, 2};", "@%p0 bra END; END: st.b32 [%own+4], 0f3F800000;");
    let text = text.to_str().unwrap();
    let load = |text: &str| {
        let text = std::ffi::CString::new(text).unwrap();
        code!(cuModuleLoadData((&mut 0).into(), text.as_ptr()))
    };
    for length in text.find(".entry").unwrap()..text.len() {
        assert_eq!(load(&text[..length]), 218);
    }
    assert_eq!(load(&text.replace("6.3", "9.9")), 222);
    assert_eq!(load(&text.replace("sm_75", "sm_90")), 218);
}

#[test]
fn accesses_out_of_bounds_or_misaligned() {
    fails("ld.global.b32 %r0, [%own+3972];", [1, 32], 700, "thread 31 reads");
    fails("st.global.b32 [%base+-4], 0;", [1, 1], 700, "out of bounds");
    fails("st.shared.b32 [%slot+3972], 0;", [1, 32], 700, "out of bounds");
    fails("st.b32 [%slot], 0;", [1, 1], 700, "out of bounds");
    fails(".local .b32 word; st.local.b32 [word+4], 0;", [1, 2], 700, "out of bounds");
    fails("ld.param.b32 %r0, [buffer+8];", [1, 1], 700, "out of bounds");
    fails("ld.global.v2.b32 {%r0, %r1}, [%own];", [1, 2], 716, "misaligned");
    fails(
        "T: .branchtargets A; A: add.u32 %t, %t, 1; brx.idx %t, T;",
        [1, 1],
        715,
        "out of bounds",
    );
    fails("trap;", [1, 1], 719, "trap");
}

#[test]
fn reads_of_unwritten_memory() {
    fails("st.shared.u16 [%slot], 0;\n ld.shared.b32 %r0, [%slot];", [1, 1], 719, "unwritten");
    let from_another_block =
        "setp.eq.u32 %p0, %ctaid.x, 0; @%p0 st.shared.b32 [tile], 0;\n ld.shared.b32 %r0, [tile];";
    fails(from_another_block, [2, 1], 719, "unwritten");
    start();
    let (_, function) = load("", "ld.global.b32 %r0, [%own];");
    assert_eq!(launch(function, [1; 3], [1; 3], 0, 0, allocate(4)), 0);
    assert_eq!(code!(cuCtxSynchronize()), 719);
    start();
    assert_eq!(code!(cuMemcpyDtoH_v2([0; 4].as_mut_ptr(), allocate(4), 4)), 719);
    assert!(last_fault().contains("a copy to the host reads unwritten"));
}

#[test]
fn races_in_shared_memory() {
    let exchange = |sync: &str, distance: u32| {
        format!(
            "st.shared.b32 [%slot], %t; xor.b64 %d0, %slot, {}; {sync}\n ld.shared.b32 %r0, [%d0];",
            4 * distance
        )
    };
    let own_group = "and.b32 %r1, %t, 24; shl.b32 %r1, 255, %r1; bar.warp.sync %r1;";
    fails(&exchange("", 1), [1, 32], 719, "race");
    fails(&exchange("shfl.sync.idx.b32 %r0, %t, 0, 31, -1;", 1), [1, 32], 719, "race");
    fails(&exchange(own_group, 8), [1, 32], 719, "race");
    fails("st.shared.b32 [tile], %t;", [1, 2], 719, "race");
    let broadcast = |sync| {
        format!(
            "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.b32 [tile], 1; {sync} ld.shared.b32 %r0, [tile];"
        )
    };
    fails(&broadcast(""), [1, 2], 719, "race");
    fails(&broadcast(own_group), [1, 32], 719, "thread 8 reads");
    fails(
        &(broadcast("bar.sync 0;") + "@%p0 st.shared.b32 [tile], 2;"),
        [1, 2],
        719,
        "thread 1 read it",
    );
    let overwrite = |first, distance, then| {
        format!("{}{then} st.shared.b32 [%slot], 0;", exchange(first, distance))
    };
    fails(&overwrite(own_group, 1, ""), [1, 32], 719, "race");
    fails(&overwrite("bar.sync 0;", 8, own_group), [1, 32], 719, "race");
    fails(&overwrite("bar.sync 0;", 32, "bar.warp.sync -1;"), [1, 64], 719, "race");
    try_run("", &overwrite(own_group, 7, own_group), 2, 64).unwrap();
}

#[test]
fn races_in_global_memory() {
    fails("ld.global.b32 %r0, [%own+128]; STORE;", [1, 64], 719, "race");
    fails("STORE;", [2, 1], 719, "race with another block");
    fails(
        "red.global.add.u32 [%base], 1; bar.sync 0; ld.global.b32 %r0, [%base];",
        [2, 1],
        719,
        "another block",
    );
    fails("STORE;\n ld.global.nc.b32 %r0, [%own];", [1, 1], 719, "ld.global.nc");
    assert_eq!(try_run("", "red.global.add.u32 [%base], 1;", 3, 40).unwrap()[0], 120);
}

#[test]
fn divergent_barriers_and_shuffles() {
    let low = "setp.lt.u32 %p0, %t, 16;";
    fails(
        &format!("{low} @%p0 bar.sync 0;\n @!%p0 bar.sync 0;"),
        [1, 32],
        719,
        "divergent barrier",
    );
    fails(&format!("{low} @%p0 bar.warp.sync -1; bar.sync 0;"), [1, 32], 719, "deadlock");
    fails(
        &format!("{low} selp.b32 %r1, -1, 0xffff0001, %p0; bar.warp.sync %r1;"),
        [1, 32],
        719,
        "deadlock",
    );
    fails(
        &format!("{low} @%p0 shfl.sync.idx.b32 %r0, %t, 16, 31, 0xffff;"),
        [1, 32],
        719,
        "inactive lane 16",
    );
    fails(
        &format!("{low} @!%p0 exit; shfl.sync.bfly.b32 %r0, %t, 16, 31, -1;"),
        [1, 32],
        719,
        "inactive lane",
    );
    fails("bar.warp.sync 0xffff;", [1, 32], 715, "member mask");
}
