//! Plans on ranges of buffers, and on buffers of matrices.

use crate::support::inputs::{Source, flatten};
use crate::support::{assert_same_bits, bytes};
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceLuFactors, InvertPlan, MultiplyPlan,
    SolvePlan, Stream,
};
use batchmat::math::{SMatrix, SVector, SymMatrix};
use batchmat::{Batch, Real, Result, Shape, SoaBatch, Status, Storage, SymmetricBatch};
use std::sync::Arc;

for_both_types!(a_range_gets_the_cpus_bits_and_the_rest_is_untouched);

fn gpu() -> Result<(Device, Stream)> {
    let device = Device::new(0)?;
    Stream::new(&device).map(|stream| (device, stream))
}

/// `middle`, with `before` and `after` copies of `filler` around it.
fn padded<X: Copy>(middle: &[X], filler: X, [before, after]: [usize; 2]) -> Vec<X> {
    [&vec![filler; before], middle, &vec![filler; after]].concat()
}

fn a_range_gets_the_cpus_bits_and_the_rest_is_untouched<T: Real>() {
    // With an odd n, the second matrix does not start at a multiple of 16 bytes.
    for (n, live) in [(3, 133), (9, 21), (3, 0)] {
        check_range::<T>(n, live).unwrap();
    }
}

fn check_range<T: Real>(n: usize, live: usize) -> Result<()> {
    let ((device, stream), count, range) = (gpu()?, live + 3, 1..1 + live);
    let (mut source, filler) = (Source::new(n), T::from_f64(-77.0));
    let a = flatten::<T>((0..live).map(|kind| source.assorted::<T>(n, kind + 2)));
    let (a, b) = (Batch::new(a, n)?, Batch::rectangular(vec![T::ONE; live * n], n, 1)?);
    let (mut inverses, mut x, mut determinants) = (a.clone(), b.clone(), vec![filler; live]);
    batchmat::invert(&a, &mut inverses).map(drop)?;
    batchmat::solve(&a, &b, &mut x).map(drop)?;
    let report = batchmat::determinant(&a, &mut determinants)?;

    let whole = |part: &Batch<T, Vec<T>>| {
        let Shape { rows, columns, .. } = part.shape();
        let all = padded(part.as_slice(), filler, [rows * columns, 2 * rows * columns]);
        Batch::rectangular(all, rows, columns).unwrap()
    };
    let [mut all_a, all_b, mut all_x] =
        [&a, &b, &b].map(|part| DeviceBatch::from_host(&device, &whole(part)).unwrap());
    let mut all_statuses = DeviceBuffer::from_slice(&device, &vec![Status::WrongKind; count])?;
    let mut all_estimates = DeviceBuffer::from_slice(&device, &vec![-1.0; count])?;
    let mut all_determinants = DeviceBuffer::from_slice(&device, &vec![filler; count])?;
    let mut factors = DeviceLuFactors::new(&device, n, count)?;
    let statuses = &mut all_statuses.slice_mut(range.clone())?;
    let (live_a, live_b) = (all_a.slice(range.clone())?, all_b.slice(range.clone())?);

    let solver = SolvePlan::new(&device, n, 1, count)?;
    solver.factor(&stream, &live_a, &mut factors.slice_mut(3..)?, &mut *statuses)?;
    let live_x = &mut all_x.slice_mut(range.clone())?;
    solver.solve_factored(&stream, &factors.slice(3..)?, &live_b, live_x, &mut *statuses)?;
    let live_a_mut = &mut all_a.slice_mut(range.clone())?;
    let (values, estimates) =
        (&mut all_determinants.slice_mut(range.clone())?, &mut all_estimates.slice_mut(range)?);
    let plan = DeterminantPlan::new(&device, n, count)?;
    plan.determinant(&stream, live_a_mut, values, (statuses, estimates))?;
    let unread = &mut DeviceBuffer::zeroed(&device, live)?;
    InvertPlan::new(&device, n, count)?.invert_in_place(&stream, live_a_mut, unread)?;

    assert_same_bits(&all_a.buffer().to_vec()?, whole(&inverses).as_slice(), n * n, "inverses");
    assert_same_bits(&all_x.buffer().to_vec()?, whole(&x).as_slice(), n, "solutions");
    assert_eq!(bytes(&all_determinants.to_vec()?), bytes(&padded(&determinants, filler, [1, 2])));
    assert_eq!(all_statuses.to_vec()?, padded(report.statuses(), Status::WrongKind, [1, 2]));
    let written = Vec::from_iter(all_estimates.to_vec()?.iter().map(|&error| error >= 0.0));
    assert_eq!(written, padded(&vec![true; live], false, [1, 2]));
    Ok(())
}

#[test]
fn buffers_of_matrices_are_batches() -> Result<()> {
    let (device, stream) = gpu()?;
    let statuses = &mut DeviceBuffer::zeroed(&device, 5)?;
    let (s, inverse) = ([0.0f32, 4.0, 0.0], SymMatrix::<f32, 2>::from_packed([0.0, 0.25, 0.0]));
    let mut host = vec![SymMatrix::<f32, 2>::from_packed(s); 5];
    let plan = InvertPlan::symmetric(&device, 2, 9, Storage::Packed)?;
    let mut buffer = DeviceBuffer::<SymMatrix<f32, 2>>::zeroed(&device, 5)?;
    // A pointer to a batch is one too.
    let mut batch = Box::new(DeviceBatch::from_host(&device, &host)?);
    plan.invert(&stream, &batch, &mut buffer, &mut *statuses)?;
    plan.invert_in_place(&stream, &mut batch, &mut *statuses)?;
    batch.copy_to_host(&mut host)?;
    assert_eq!((buffer.to_vec()?, host), (vec![inverse; 5], vec![inverse; 5]));
    let mut last = SymmetricBatch::new([0.0; 3], 2, Storage::Packed)?;
    batch.slice(4..)?.copy_to_host(&mut last)?;
    assert_eq!(last.as_slice(), inverse.as_slice());

    let a = DeviceBuffer::from_slice(&device, &[SMatrix::new([[1.0f32, 2.0], [4.0, 0.0]]); 5])?;
    let b = Arc::new(DeviceBuffer::from_slice(&device, &[[5.0, 4.0]; 5])?);
    let mut x = DeviceBuffer::<SVector<f32, 2>>::zeroed(&device, 5)?;
    let mut product = DeviceBatch::from_host(&device, &[[0.0; 2]; 5])?;
    SolvePlan::new(&device, 2, 1, 5)?.solve(&stream, &a, &b, &mut x, &mut *statuses)?;
    let plan = MultiplyPlan::new(&device, Shape::square(5, 2), 1)?;
    plan.multiply(&stream, &a, &x, &mut product, &mut *statuses)?;
    assert_eq!(x.to_vec()?, [SVector::from([1.0, 2.0]); 5]);
    assert_eq!(product.buffer().to_vec()?, b.to_vec()?.as_flattened());
    Ok(())
}

#[test]
fn copies_take_ranges() -> Result<()> {
    let (device, stream) = gpu()?;
    let from = DeviceBuffer::from_slice(&device, &[1, 2, 3, 4, 5])?;
    let mut to = DeviceBuffer::zeroed(&device, 5)?;
    stream.copy(&from.slice(3..)?, &mut to.slice_mut(1..=2)?)?;
    to.slice_mut(4..)?.copy_from_slice(&[9])?;
    assert_eq!(to.slice(1..)?.to_vec()?, [4, 5, 0, 9]);
    Ok(())
}

#[test]
fn a_structure_of_arrays_divides_only_between_tiles() -> Result<()> {
    let (device, stream) = gpu()?;
    let mut soa = SoaBatch::from_batch(&[[[2.0f32]]; 40])?;
    let mut a = DeviceBatch::from_soa(&device, &soa)?;
    for range in [0..33, 1..40] {
        assert!(a.slice_mut(range).unwrap_err().to_string().contains("whole tiles of 32"));
    }
    let statuses = &mut DeviceBuffer::zeroed(&device, 32)?;
    InvertPlan::soa(&device, 1, 40)?.invert_in_place(&stream, &mut a.slice_mut(32..)?, statuses)?;
    a.copy_to_soa(&mut soa)?;
    assert_eq!([31, 32, 39].map(|m| soa[(m, 0, 0)]), [2.0, 0.5, 0.5]);
    Ok(())
}

#[test]
fn bad_ranges_and_counts_are_named() -> Result<()> {
    let (device, stream) = gpu()?;
    let mut a = DeviceBuffer::from_slice(&device, &[[[2.0f32]]; 4])?;
    let mut x = DeviceBatch::zeroed(&device, Shape::square(4, 1))?;
    let mut statuses = DeviceBuffer::zeroed(&device, 4)?;
    let plan = InvertPlan::new(&device, 1, 3)?;
    let errors = [
        a.slice_mut(2..5).map(drop),
        x.slice(..=usize::MAX - 1).map(drop).or(x.slice(5..).map(drop)),
        plan.invert(&stream, &a, &mut x, &mut statuses),
        plan.invert(&stream, &a.slice(..2)?, &mut x, &mut statuses),
        plan.invert(&stream, &a.slice(..2)?, &mut x.slice_mut(..2)?, &mut statuses),
        x.copy_to_host(&mut [SymMatrix::<f32, 2>::identity(); 4]),
    ];
    let expected = [
        "2..5 is not a range of the view's 4 values",
        "5..4 is not a range of the view's 4 matrices",
        "the input must have the shape (3, 1, 1), not (4, 1, 1)",
        "the output must have the shape (2, 1, 1), not (4, 1, 1)",
        "the statuses must have 2 elements, not 4",
        "the destination must have the shape (4, 1, 1), not (4, 3, 1)",
    ];
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    assert_eq!(x.buffer().to_vec()?, [0.0; 4]);
    Ok(())
}
