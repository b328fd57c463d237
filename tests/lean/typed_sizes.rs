//! Where a type gives the size, only its kernels are compiled. Those must serve every job of that size.
#![cfg(not(feature = "precompiled"))]

use batchmat::{Complex, Engine, Field, Real, Report, Result, SimdLevel};

/// A diagonal matrix, whose first entry is `first`.
fn diagonal<T: Field, const N: usize>(first: f64, rest: f64) -> [[T; N]; N] {
    let entry = |i, j| {
        if i != j {
            0.0
        } else if i == 0 {
            first
        } else {
            rest
        }
    };
    std::array::from_fn(|i| std::array::from_fn(|j| T::from_real(Real::from_f64(entry(i, j)))))
}

/// Checks that `call` inverts such matrices, alone and in whole packs, at every level.
fn check<T: Field, const N: usize>(
    first: f64,
    call: impl Fn(&Engine, &[[[T; N]; N]], &mut [[[T; N]; N]]) -> Result<Report>,
) {
    for (level, count) in SimdLevel::supported().flat_map(|level| [(level, 1), (level, 40)]) {
        let engine = Engine::builder().simd_level(level).build().unwrap();
        let (a, mut x) = (vec![diagonal(first, 4.0); count], vec![diagonal(1.0, 1.0); count]);
        call(&engine, &a, &mut x).unwrap().all_ok().unwrap();
        assert!(x.iter().all(|x| *x == diagonal(1.0 / first, 0.25)), "{level}, n = {N}");
    }
}

macro_rules! sizes {
    ($($name:ident: $type:ty, $n:literal;)*) => {$(
        #[test]
        fn $name() {
            let identity = batchmat::Shared(diagonal::<$type, $n>(1.0, 1.0));
            check::<$type, $n>(-4.0, |engine, a, x| engine.invert(a, x));
            check::<$type, $n>(-4.0, |engine, a, x| engine.invert_symmetric(a, x));
            check::<$type, $n>(-4.0, |engine, a, x| engine.solve(a, &identity, x));
            check::<$type, $n>(4.0, |engine, a, x| engine.solve_definite(a, &identity, x));
            check::<$type, $n>(4.0, |engine, a, x| engine.invert_definite(a, x));
        }
    )*};
}

sizes! {
    in_registers: f32, 3;
    in_lanes: f32, 26;
    in_columns: f32, 40;
    complex: Complex<f32>, 3;
}
