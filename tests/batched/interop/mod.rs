//! Other libraries' types give the bits that row-major arrays give.

#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

use crate::support::{assert_same_bits, engines};
use batchmat::{
    AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Batch, Engine, Real, Report, SoaBatch,
};
use rand::prelude::*;

/// Runs every operation on batches of type `B`, and on the same entries in a flat row-major one.
///
/// `make` gives a batch of this many n x n matrices from a function of matrix, row and column,
/// and `entry` reads one back, both by the library's own indexing.
fn check_every_operation<T: Real, B>(
    (count, n): (usize, usize),
    make: impl Fn(&dyn Fn(usize, usize, usize) -> T) -> B,
    entry: impl Fn(&B, usize, usize, usize) -> T,
) where
    B: AsBatch<T> + AsBatchMut<T> + AsSymmetric<T> + AsSymmetricMut<T>,
{
    let mut rng = StdRng::seed_from_u64(n as u64);
    let places = || (0..count * n * n).map(|e| (e / (n * n), e / n % n, e % n));
    let [a, b] =
        [(); 2].map(|()| Vec::from_iter(places().map(|_| T::of(rng.random_range(-1.0..1.0)))));
    // The upper triangle is off by a rounding error, so that it shows which one is used.
    let s = Vec::from_iter(places().map(|(m, i, j)| {
        a[(m * n + i.max(j)) * n + i.min(j)] * if i < j { T::ONE + T::EPSILON } else { T::ONE }
    }));
    let theirs = |flat: &[T]| make(&|m, i, j| flat[(m * n + i) * n + j]);
    let ours = |flat: &[T]| Batch::new(flat.to_vec(), n).unwrap();
    let flat = |batch: &B| Vec::from_iter(places().map(|(m, i, j)| entry(batch, m, i, j)));

    macro_rules! compare {
        ($engine:ident.$method:ident($($input:ident),*; $output:ident)) => {{
            let (mut expected, mut found) = (ours(&$output), theirs(&$output));
            let report = $engine.$method($(&ours(&$input),)* &mut expected).unwrap();
            let check = |other: Report, found: &[T]| {
                assert_same_bits(found, expected.as_slice(), n * n, stringify!($method));
                assert_eq!(other.statuses(), report.statuses());
            };
            check($engine.$method($(&theirs(&$input),)* &mut found).unwrap(), &flat(&found));
            // One side in each order.
            let (mut plain, mut found) = (ours(&$output), theirs(&$output));
            check($engine.$method($(&theirs(&$input),)* &mut plain).unwrap(), plain.as_slice());
            check($engine.$method($(&ours(&$input),)* &mut found).unwrap(), &flat(&found));
        }};
    }
    for engine in engines() {
        compare!(engine.invert(a; b));
        compare!(engine.invert_in_place(; a));
        compare!(engine.invert_symmetric(s; b));
        compare!(engine.invert_symmetric_in_place(; s));
        compare!(engine.solve(a, b; b));
        compare!(engine.multiply(a, b; b));
        compare!(engine.multiply_add(a, b, a; b));
        compare!(engine.multiply_add_in_place(a, b; a));
        compare!(engine.similarity(a, s; b));
        compare!(engine.similarity_add(a, s, s; b));
        compare!(engine.similarity_add_in_place(a, s; s));
        let from_factors = |engine: &Engine, a: &dyn AsBatch<T>| {
            let (mut x, mut determinants) = (ours(&b), vec![T::ZERO; count]);
            drop(engine.solve_factored(&engine.factor(a).unwrap().0, &ours(&b), &mut x).unwrap());
            drop(engine.determinant(a, &mut determinants).unwrap());
            [x.into_data(), determinants].concat()
        };
        assert_same_bits(
            &from_factors(&engine, &theirs(&a)),
            &from_factors(&engine, &ours(&a)),
            1,
            "LU",
        );
    }

    let (soa, mut back) = (SoaBatch::from_batch(&theirs(&a)).unwrap(), theirs(&b));
    assert!(places().map(|place| soa[place]).eq(a.iter().copied()));
    soa.copy_to(&mut back).unwrap();
    assert!(flat(&back) == a);
    #[cfg(feature = "cuda")]
    {
        use batchmat::cuda::{Device, DeviceBatch};
        let on_device = DeviceBatch::from_host(&Device::new(0).unwrap(), &theirs(&b)).unwrap();
        on_device.copy_to_host(&mut back).unwrap();
        assert!(on_device.buffer().to_vec().unwrap() == b && flat(&back) == b);
    }
}
