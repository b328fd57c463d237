//! Fourier transforms, by `rustfft`.

use crate::blas::{Complex, Direction, Region};
use crate::precision::Precision;
use batchmat_math::blas::{Array, Geometry};
use rustfft::{FftDirection, FftNum, FftPlannerScalar};

/// Transforms each row of `x` into `y`.
///
/// # Safety
/// Both hold complex numbers in host memory, and have one shape. `y` is `x` or apart from it, and
/// is given for writing.
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn fft(precision: Precision, direction: Direction, regions: [Region; 2]) {
    let direction = match direction {
        Direction::Forward => FftDirection::Forward,
        Direction::Inverse => FftDirection::Inverse,
    };
    let kernel = match precision {
        Precision::Single => transform::<f32>,
        Precision::Double => transform::<f64>,
    };
    // SAFETY: the caller vouches for the regions.
    unsafe { kernel(direction, regions.map(Region::on_host)) }
}

/// # Safety
/// As for [`fft`].
unsafe fn transform<T: FftNum + Default>(direction: FftDirection, [x, y]: [Array; 2]) {
    let Geometry { count, rows, columns, .. } = y.geometry;
    let plan = FftPlannerScalar::<T>::new().plan_fft(columns, direction);
    let mut line = vec![Complex::default(); columns];
    let mut scratch = vec![Complex::default(); plan.get_inplace_scratch_len()];
    for (m, i) in (0..count).flat_map(|m| (0..rows).map(move |i| (m, i))) {
        for (j, entry) in line.iter_mut().enumerate() {
            // SAFETY: the entry exists.
            *entry = unsafe { x.matrix(m).get(i, j) };
        }
        plan.process_with_scratch(&mut line, &mut scratch);
        for (j, &entry) in line.iter().enumerate() {
            // SAFETY: the entry exists, and its row has been read.
            unsafe { y.matrix(m).set(i, j, entry) };
        }
    }
}
