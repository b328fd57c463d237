//! Arithmetic, against the definitions in the PTX ISA.

use crate::gpu::{check, last_fault, try_run};

/// Each case leaves its result in `%r0`.
#[track_caller]
fn words(cases: &[(&str, u32)]) {
    for &(code, expected) in cases {
        check(&format!("{code}; STORE;"), 1, |_| expected);
    }
}

/// Each case leaves its result in `%d0`.
#[track_caller]
fn double_words(cases: &[(&str, u64)]) {
    for &(code, expected) in cases {
        let words = try_run("", &format!("{code}; st.global.b64 [%base], %d0;"), 1, 1);
        assert_eq!(words, Ok(vec![expected as u32]), "{code}\n{}", last_fault());
        check(&format!("{code}; mov.b64 {{%r1, %r0}}, %d0; STORE;"), 1, |_| {
            (expected >> 32) as u32
        });
    }
}

/// Each case leaves its result in `%p0`.
#[track_caller]
fn predicates(cases: &[(&str, bool)]) {
    for &(code, expected) in cases {
        words(&[(&format!("{code}; selp.b32 %r0, 1, 0, %p0"), expected.into())]);
    }
}

#[test]
fn integers_wrap_and_extend_by_their_type() {
    words(&[
        ("add.sat.s32 %r0, 2147483647, 5", 0x7fff_ffff),
        ("add.u32 %r1, -1, 2; shr.u32 %r0, %r1, 1", 0),
        ("mul.hi.s32 %r0, -2, 3", u32::MAX),
        ("mul.hi.u32 %r0, -2, 3", 2),
        ("mul.wide.s16 %r0, 0xffff, 3", -3_i32 as u32),
        ("mul24.lo.s32 %r0, 0x01ffffff, 2", -2_i32 as u32),
        ("mul24.hi.u32 %r0, 0xffffff, 0x20000", 0x1ff_fffe),
        ("mad.hi.u32 %r0, 0x80000000, 4, 5", 7),
        ("div.s32 %r0, -7, 2", -3_i32 as u32),
        ("rem.s32 %r0, -7, 2", u32::MAX),
        ("div.u32 %r0, -1, 16", 0x0fff_ffff),
        ("min.s32 %r0, -1, 1", u32::MAX),
        ("min.u32 %r0, -1, 1", 1),
        ("abs.s32 %r0, -5", 5),
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6),
        ("sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r2, 0, 0; subc.u32 %r0, 5, 0", 4),
    ]);
    double_words(&[
        ("mul.hi.u64 %d0, -1, -1", u64::MAX - 1),
        ("mul.hi.s64 %d0, -1, -1", 0),
        ("mul.wide.s32 %d0, -2, 0x40000000", (-1_i64 << 31) as u64),
        ("mov.b64 %d0, {-1, 2}", 0x2_ffff_ffff),
    ]);
}

#[test]
fn bit_instructions_clamp_their_counts() {
    words(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shr.s32 %r0, 0x80000000, 99", u32::MAX),
        ("shr.u32 %r0, -1, 64", 0),
        ("bfe.u32 %r0, 0xabcd, 4, 8", 0xbc),
        ("bfe.s32 %r0, 0xabcd, 4, 8", 0xffff_ffbc),
        ("bfe.s32 %r0, 0x80000000, 28, 8", 0xffff_fff8),
        ("bfe.s32 %r0, -1, 4, 0", 0),
        ("bfi.b32 %r0, 0x1ab, 0xffff, 4, 8", 0xfabf),
        ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x7418U", 0x7744_11ff),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.r.clamp.b32 %r0, 1, 2, 40", 2),
        ("clz.b32 %r0, 0", 32),
        ("clz.b64 %r0, 1", 63),
        ("popc.b32 %r0, -1", 32),
        ("brev.b32 %r0, 6", 0x6000_0000),
        ("bfind.s32 %r0, -5", 2),
        ("bfind.shiftamt.u32 %r0, 1", 31),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1e", 0x1e),
    ]);
}

#[test]
fn floats_round_once_and_give_the_canonical_nan() {
    words(&[
        ("fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x2880_0000),
        ("add.rn.f32 %r0, 0f7F800000, 0fFF800000", 0x7fff_ffff),
        ("mul.rn.f32 %r0, 0fFFC00001, 1.0", 0x7fff_ffff),
        ("mul.rn.f32 %r0, 0f00000002, 0.5", 1),
        ("mul.ftz.f32 %r0, 0f80800000, 0.5", 0x8000_0000),
        ("add.sat.f32 %r0, 1.0, 1.0", 0x3f80_0000),
        ("max.f32 %r0, 0f7FC00000, -1.0", 0xbf80_0000),
        ("min.f32 %r0, 1.0, 0f7FC00000", 0x3f80_0000),
        ("min.f32 %r0, 0f00000000, 0f80000000", 0x8000_0000),
        ("max.f32 %r0, 0f80000000, 0f00000000", 0),
        ("copysign.f32 %r0, -1.0, 2.0", 0xc000_0000),
        ("rcp.rn.f32 %r0, 3.0", 0x3eaa_aaab),
        ("rcp.approx.f32 %r0, 3.0", 0x3eaa_aaaa),
        ("ex2.approx.ftz.f32 %r0, 3.0", 0x4100_0000),
        ("rsqrt.approx.f32 %r0, 4.0", 0x3f00_0000),
    ]);
}

#[test]
fn abs_passes_a_double_nan_through() {
    words(&[("abs.f32 %r0, 0fFFC00001", 0x7fff_ffff)]);
    double_words(&[
        ("abs.f64 %d0, 0dFFF8000000000001", 0xfff8_0000_0000_0001),
        ("abs.f64 %d0, 0dFFF0000000000000", 0x7ff0_0000_0000_0000),
    ]);
}

#[test]
fn directed_rounding_is_exact() {
    words(&[
        ("mul.rz.f32 %r0, 0f7F7FFFFF, -2.0", 0xff7f_ffff),
        ("mul.rz.f32 %r0, 0f00000003, 0.5", 1),
        ("mul.rp.f32 %r0, 0f00000001, 0f00000001", 1),
        ("mul.rz.f32 %r0, 0f7F800000, 2.0", 0x7f80_0000),
        ("add.rp.f32 %r0, 1.0, 0f00000001", 0x3f80_0001),
        ("sub.rz.f32 %r0, 1.0, 0f00000001", 0x3f7f_ffff),
        ("sub.rm.f32 %r0, 1.0, 1.0", 0x8000_0000),
        ("add.rm.f32 %r0, 0.0, 0.0", 0),
        ("div.rz.f32 %r0, 1.0, -3.0", 0xbeaa_aaaa),
        ("div.rm.f32 %r0, 1.0, -3.0", 0xbeaa_aaab),
        ("div.rz.f32 %r0, 1.0, 0.0", 0x7f80_0000),
        ("sqrt.rp.f32 %r0, 2.0", 0x3fb5_04f4),
        ("sqrt.rz.f32 %r0, 2.0", 0x3fb5_04f3),
    ]);
    double_words(&[
        ("mul.rp.f64 %d0, 0d3FF0000000000001, 0d3FF0000000000001", 0x3ff0_0000_0000_0003),
        ("fma.rm.f64 %d0, 0d0000000000000001, 0d8000000000000001, 1.0", 0x3fef_ffff_ffff_ffff),
        ("rcp.rp.f64 %d0, 3.0", 0x3fd5_5555_5555_5556),
    ]);
}

#[test]
fn conversions_round_and_saturate() {
    words(&[
        ("cvt.rni.s32.f32 %r0, 2.5", 2),
        ("cvt.rmi.s32.f32 %r0, -2.5", -3_i32 as u32),
        ("cvt.rzi.u32.f32 %r0, -2.5", 0),
        ("cvt.rzi.s32.f32 %r0, 0f7F800000", 0x7fff_ffff),
        ("cvt.rzi.s32.f32 %r0, 0f7FC00000", 0),
        ("cvt.rpi.f32.f32 %r0, -0.5", 0x8000_0000),
        ("cvt.rn.f32.u32 %r0, -1", 0x4f80_0000),
        ("cvt.rz.f32.u32 %r0, -1", 0x4f7f_ffff),
        ("cvt.rm.f32.s32 %r0, -16777217", 0xcb80_0001),
        ("cvt.rz.f32.f64 %r0, 0.1", 0x3dcc_cccc),
        ("cvt.s32.s8 %r0, 0x180", 0xffff_ff80),
        ("cvt.sat.u8.s32 %r0, 300", 255),
    ]);
    double_words(&[
        ("cvt.u64.u32 %d0, -1", 0xffff_ffff),
        ("cvt.f64.f32 %d0, 0f00000001", 874 << 52),
    ]);
}

#[test]
fn comparisons_know_sign_and_nan() {
    predicates(&[
        ("setp.lt.s32 %p0, -1, 0", true),
        ("setp.lt.u32 %p0, -1, 0", false),
        ("setp.eq.b16 %p0, -1, 65535", true),
        ("setp.ne.f32 %p0, 0f7FC00000, 1.0", false),
        ("setp.neu.f32 %p0, 0f7FC00000, 1.0", true),
        ("setp.equ.f64 %p0, 2.0, 1.0", false),
        ("setp.nan.f32 %p0, 1.0, 0f7FC00000", true),
        ("setp.gt.ftz.f32 %p0, 0f00000001, 0.0", false),
        ("mov.pred %p1, 0; setp.gt.and.s32 %p2|%p0, 1, 2, !%p1", true),
        ("testp.subnormal.f32 %p0, 0f00000001", true),
        ("testp.finite.f32 %p0, 0fFF800000", false),
    ]);
}

#[test]
fn loads_extend_and_atomics_return_the_old_value() {
    let after =
        |atomic: &str| format!("st.shared.u32 [tile], 5; {atomic}; ld.shared.u32 %r0, [tile]");
    words(&[
        ("st.global.v2.u8 [%base], {1, 0x80}; ld.global.s8 %r0, [%base+1]", 0xffff_ff80),
        ("st.shared.v4.b32 [tile], {1, 2, 3, 4}; ld.shared.v2.b32 {%r1, %r0}, [tile+8]", 4),
        ("cvta.shared.u64 %d0, tile; st.u32 [%d0+4], 7; ld.shared.u32 %r0, [tile+4]", 7),
        (&after("atom.shared.cas.b32 %r1, [tile], 4, 9"), 5),
        (&after("atom.shared.cas.b32 %r1, [tile], 5, 9"), 9),
        (&after("atom.shared.inc.u32 %r1, [tile], 5"), 0),
        (&after("red.shared.dec.u32 [tile], 3"), 3),
        (&after("red.relaxed.cta.shared.min.s32 [tile], -1"), u32::MAX),
        (&after("red.shared.add.f32 [tile], 0f00000001"), 6),
        ("red.global.add.f32 [%base], 0f00000001; ld.global.b32 %r0, [%base]", 0),
    ]);
    check("atom.global.add.u32 %r0, [%base+1024], 1; STORE;", 64, |t| t);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn subnormals_survive_a_thread_that_flushes_them() {
    // SAFETY: this thread does no arithmetic of its own afterwards.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &0x9fc0_u32) };
    words(&[("mul.rn.f32 %r0, 0f00000002, 0.5", 1)]);
}
