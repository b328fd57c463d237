//! A matrix's bits depend on nothing but the matrix.

use crate::support::inputs::{Source, flatten};
use crate::support::{all_configurations, assert_same_bits, engines, invert, label};
use batchmat::{Backend, Batch, Engine, Real, Strategy};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

for_both_types!(
    every_configuration_agrees,
    neighbours_and_position_do_not_matter,
    batch_sizes_around_every_block_size,
    a_batch_of_65_537,
);

fn assorted<T: Real>(n: usize, count: usize) -> Vec<T> {
    let mut source = Source::new(n);
    flatten((0..count).map(|kind| source.assorted::<T>(n, kind)))
}

fn every_configuration_agrees<T: Real>() {
    for (strategy, sizes) in [(Strategy::Auto, 1..=32), (Strategy::Warp, 1..=8)] {
        let engines = all_configurations(Engine::builder().strategy(strategy));
        for n in sizes {
            let a = assorted::<T>(n, if n <= 8 { 600 } else { 48 });
            let mut expected = None;
            for engine in &engines {
                let mut x = a.clone();
                let report = engine.invert_in_place(&mut Batch::new(&mut x, n).unwrap()).unwrap();
                let (first_x, first) = expected.get_or_insert_with(|| (x.clone(), report.clone()));
                let context = format!("{}, {strategy}, n = {n}", label(engine));
                assert_eq!(report.statuses(), first.statuses(), "{context}");
                assert_same_bits(&x, first_x, n * n, &context);
                let [found, wanted] = [&report, first].map(|r| r.error_estimates().unwrap());
                assert_same_bits(found, wanted, 1, &context);
            }
        }
    }
}

fn neighbours_and_position_do_not_matter<T: Real>() {
    for engine in all_configurations(Engine::builder()) {
        for n in [1, 2, 3, 4, 6, 8, 11, 16, 23, 29] {
            let (a, len) = (assorted::<T>(n, 24), n * n);
            let (x, statuses) = invert(&engine, &a, n);
            for (index, matrix) in a.chunks(len).enumerate() {
                let (alone, status) = invert(&engine, matrix, n);
                assert_eq!(status[0], statuses[index]);
                assert_same_bits(&alone, &x[index * len..][..len], len, &label(&engine));
            }
        }
    }
}

/// Checks `count` matrices that repeat a few, against those few inverted apart.
fn check_count<T: Real>(engine: &Engine, n: usize, count: usize) {
    let few = assorted::<T>(n, 13);
    let (few_x, few_statuses) = invert(&Engine::new(Backend::Cpu).unwrap(), &few, n);
    let repeat =
        |values: &[T]| values.iter().copied().cycle().take(count * n * n).collect::<Vec<T>>();
    let (x, statuses) = invert(engine, &repeat(&few), n);
    let context = format!("{}, n = {n}, {count} matrices", label(engine));
    assert_same_bits(&x, &repeat(&few_x), n * n, &context);
    assert!(statuses.iter().eq(few_statuses.iter().cycle().take(count)), "{context}");
}

fn batch_sizes_around_every_block_size<T: Real>() {
    for engine in engines() {
        for n in [1, 2, 5, 8, 9, 14, 27] {
            for count in [0, 1, 2, 3, 5, 8, 9, 16, 17, 33, 65, 128, 129] {
                if count * n * n < 12_000 {
                    check_count::<T>(&engine, n, count);
                }
            }
        }
    }
}

fn a_batch_of_65_537<T: Real>() {
    for engine in all_configurations(Engine::builder()) {
        check_count::<T>(&engine, 3, 65_537);
    }
    for engine in engines() {
        let simulated = batchmat_sim_probe::Probe::find().is_some();
        let slow = simulated && engine.backend() == Backend::Cuda && T::NAME == "f64";
        check_count::<T>(&engine, 9, if slow { 4_097 } else { 65_537 });
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Any bit pattern at all gives the same answer everywhere, and an ok answer is finite.
    #[test]
    fn arbitrary_bits_agree(n in 1..=12usize, words in prop::collection::vec(any::<u32>(), 144)) {
        static ENGINES: std::sync::LazyLock<Vec<Engine>> =
            std::sync::LazyLock::new(|| all_configurations(Engine::builder()));
        let a: &[f32] = bytemuck::cast_slice(&words[..n * n]);
        let (x, statuses) = invert(&ENGINES[0], a, n);
        prop_assert_eq!(x.iter().all(|x| x.is_finite()), statuses[0] as u8 <= 1);
        for engine in &ENGINES[1..] {
            let other = invert(engine, a, n);
            prop_assert_eq!(&other.1, &statuses);
            assert_same_bits(&other.0, &x, n * n, &label(engine));
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_thread_that_flushes_subnormals_gets_the_same_bits() {
    let set_mode = |word: u32| {
        let mut old = 0u32;
        // SAFETY: the test does no arithmetic of its own while the mode is changed.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const word);
        }
        old
    };
    let engine = Engine::builder().backend(Backend::Cpu).threads(1).build().unwrap();
    let mut a = [[[f32::MIN_POSITIVE / 2.0, 0.0], [0.0, f32::MAX]]];
    // Flush to zero, denormals are zero, and round toward zero.
    let default = set_mode(0xffc0);
    let report = engine.invert_in_place(&mut a);
    assert_eq!(set_mode(default) & 0xffc0, 0xffc0, "the caller's mode is restored");
    assert_eq!(report.unwrap().statuses(), [batchmat::Status::Ok]);
    assert_eq!(a, [[[2.0 / f32::MIN_POSITIVE, 0.0], [0.0, 1.0 / f32::MAX]]]);
}

/// Each test of several configurations relies on it.
#[test]
#[cfg_attr(
    unoptimized,
    ignore = "an unoptimised build has no SIMD kernels, so no test compares the levels; use --release"
)]
fn the_levels_are_compared() {
    let levels =
        Vec::from_iter(all_configurations(Engine::builder()).iter().map(Engine::simd_level));
    assert!(batchmat::SimdLevel::supported().all(|level| levels.contains(&level)));
}
