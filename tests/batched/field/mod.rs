//! Complex operations, least squares and the decompositions, against faer, nalgebra and exact answers.

/// Runs each generic function as a test for these types.
macro_rules! for_types {
    ($types:tt: $($test:ident),* $(,)?) => {$(for_types!(@one $test $types);)*};
    (@one $test:ident [$($type:ident)*]) => {
        mod $test {$(
            #[test]
            fn $type() {
                super::$test::<crate::field::types::$type>();
            }
        )*}
    };
}

mod against_faer;
mod complex;
mod decompositions;
mod forms;
mod least_squares;
#[cfg(feature = "cuda")]
mod plans;

use crate::support::{all_configurations, bytes, label};
use batchmat::{Batch, Complex, Engine, Field, Real, Report};
use nalgebra::DMatrix;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use std::sync::LazyLock;

#[expect(non_camel_case_types, reason = "they name tests")]
mod types {
    pub use std::primitive::{f32, f64};
    pub type c32 = batchmat::Complex<f32>;
    pub type c64 = batchmat::Complex<f64>;
}

/// A matrix in the widest type.
type Wide = DMatrix<Complex<f64>>;

static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| all_configurations(Engine::builder()));

fn rng(seed: usize) -> StdRng {
    StdRng::seed_from_u64(seed as u64)
}

fn epsilon<T: Field>() -> f64 {
    T::Part::EPSILON.to_f64()
}

/// A large exponent that leaves the type a little room.
fn far<T: Field>() -> i32 {
    if size_of::<T::Part>() == 4 { 110 } else { 1000 }
}

fn real(value: f64) -> Complex<f64> {
    Complex::new(value, 0.0)
}

/// Entries that `part` draws, which are real if the type is.
fn drawn<T: Field>(rows: usize, columns: usize, mut part: impl FnMut() -> f64) -> Wide {
    Wide::from_fn(rows, columns, |_, _| {
        Complex::new(part(), if T::PARTS == 1 { 0.0 } else { part() })
    })
}

fn random<T: Field>(rows: usize, columns: usize, rng: &mut StdRng) -> Wide {
    drawn::<T>(rows, columns, || rng.random_range(-1.0..1.0))
}

fn integers<T: Field>(rows: usize, columns: usize, most: i32, rng: &mut StdRng) -> Wide {
    drawn::<T>(rows, columns, || rng.random_range(-most..=most).into())
}

fn orthonormal<T: Field>(rows: usize, columns: usize, rng: &mut StdRng) -> Wide {
    random::<T>(rows, columns, rng).qr().q()
}

fn diagonal(values: &[f64]) -> Wide {
    Wide::from_fn(values.len(), values.len(), |i, j| real(if i == j { values[i] } else { 0.0 }))
}

/// The largest magnitude, or NaN.
fn size(a: &Wide) -> f64 {
    a.iter()
        .map(|entry| entry.norm())
        .fold(0.0, |size, own| if own > size || own.is_nan() { own } else { size })
}

/// The matrices end to end, rounded to the type.
fn batch<T: Field>(matrices: &[Wide]) -> Batch<T, Vec<T>> {
    let narrow =
        |entry: &Complex<f64>| T::from_parts(Real::from_f64(entry.re), Real::from_f64(entry.im));
    let entries = matrices.iter().flat_map(|a| Vec::from_iter(a.transpose().iter().map(narrow)));
    Batch::rectangular(entries.collect(), matrices[0].nrows(), matrices[0].ncols()).unwrap()
}

fn wide<T: Field>(batch: &Batch<T, Vec<T>>) -> Vec<Wide> {
    let (shape, widen) = (batch.shape(), |entry: &T| {
        Complex::new(entry.real_part().to_f64(), entry.imaginary_part().to_f64())
    });
    let records = batch.as_slice().chunks(shape.rows * shape.columns);
    records
        .map(|record| Wide::from_row_iterator(shape.rows, shape.columns, record.iter().map(widen)))
        .collect()
}

/// An output whose entries no call leaves.
fn output<T: Field>(count: usize, rows: usize, columns: usize) -> Batch<T, Vec<T>> {
    Batch::rectangular(
        vec![T::from_real(Real::from_f64(-77.0)); count * rows * columns],
        rows,
        columns,
    )
    .unwrap()
}

fn is_blank(a: &Wide) -> bool {
    a.iter().all(|entry| entry.re.is_nan())
}

fn bits<T: Field>(batch: &Batch<T, Vec<T>>) -> &[u8] {
    bytes(batch.as_slice())
}

/// The results of `operation`, which must have the same bits, statuses and estimates in every configuration.
fn agreed(operation: impl Fn(&Engine) -> (Vec<Vec<Wide>>, Report)) -> (Vec<Vec<Wide>>, Report) {
    let (expected, first) = operation(&ENGINES[0]);
    for engine in &ENGINES[1..] {
        let ((found, report), name) = (operation(engine), label(engine));
        assert_eq!(report.statuses(), first.statuses(), "{name}");
        assert_eq!(report.error_estimates(), first.error_estimates(), "{name}");
        for (found, expected) in found.iter().flatten().zip(expected.iter().flatten()) {
            assert!(
                bytes(found.as_slice()) == bytes(expected.as_slice()),
                "{name}: {found} {expected}"
            );
        }
    }
    (expected, first)
}

/// Checks that each ok result is within its estimate of the `exact` one, give or take the `slack` of that.
#[track_caller]
fn assert_within_estimates(found: &[Wide], exact: &[Wide], report: &Report, slack: f64) {
    for (index, (found, exact)) in found.iter().zip(exact).enumerate() {
        if report.statuses()[index].is_ok() {
            let (error, estimate) =
                (size(&(found - exact)), f64::from(report.error_estimates().unwrap()[index]));
            assert!(
                estimate < 0.125 && error <= (estimate + slack) * size(exact),
                "#{index}: {estimate}, {found} for {exact}"
            );
        }
    }
}
