//! Engines, inputs and references that the tests share.

pub mod cases;
pub mod inputs;
pub mod reference;

use batchmat::{Backend, Batch, Engine, EngineBuilder, Real, SimdLevel, Status};

/// Runs each generic function as a test for f32 and a test for f64.
macro_rules! for_both_types {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn f32() {
                super::$test::<f32>();
            }
            #[test]
            fn f64() {
                super::$test::<f64>();
            }
        }
    )*};
}

/// The back ends of this build. A missing GPU fails the tests; it does not skip them.
pub const BACKENDS: &[Backend] =
    if cfg!(feature = "cuda") { &[Backend::Cpu, Backend::Cuda] } else { &[Backend::Cpu] };

/// One engine per back end.
pub fn engines() -> Vec<Engine> {
    BACKENDS.iter().map(|&backend| Engine::new(backend).unwrap()).collect()
}

/// Every back end, SIMD level and kind of threading, which must all give the same bits.
pub fn all_configurations(base: EngineBuilder) -> Vec<Engine> {
    let base = base.error_estimates(true);
    let cpu = || base.clone().backend(Backend::Cpu);
    (SimdLevel::supported().map(|level| cpu().simd_level(level).threads(1)))
        .chain([cpu().threads(3)])
        .chain(BACKENDS.iter().map(|&backend| base.clone().backend(backend)))
        .map(|builder| builder.build().unwrap())
        .collect()
}

/// A short name for an engine, for failure messages.
pub fn label(engine: &Engine) -> String {
    format!("{} ({}, {} threads)", engine.backend(), engine.simd_level(), engine.threads())
}

/// The inverses of flat n x n matrices, and their statuses.
pub fn invert<T: Real>(engine: &Engine, a: &[T], n: usize) -> (Vec<T>, Vec<Status>) {
    let mut x = vec![T::from_f64(-77.0); a.len()];
    let report =
        engine.invert(&Batch::new(a, n).unwrap(), &mut Batch::new(&mut x, n).unwrap()).unwrap();
    (x, report.statuses().to_vec())
}

pub fn bytes<T: bytemuck::NoUninit>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// Whether every value is the one NaN that marks a missing result.
pub fn is_blank<T: Real>(values: &[T]) -> bool {
    bytes(values) == bytes(&vec![T::NAN; values.len()])
}

/// Fails with the index of the first record of `len` values in which the bits differ.
#[track_caller]
pub fn assert_same_bits<T: Real>(found: &[T], expected: &[T], len: usize, context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}");
    for (index, (found, expected)) in found.chunks(len).zip(expected.chunks(len)).enumerate() {
        assert!(bytes(found) == bytes(expected), "{context}, #{index}: {found:?} != {expected:?}");
    }
}

/// The simulator is slow, so the GPU takes a sample of each sweep.
pub fn sweep_count(engine: &Engine, n: usize) -> usize {
    let elements = if engine.backend() == Backend::Cuda { 8_000 } else { 100_000 };
    (elements / (n * n)).clamp(12, 4000)
}
