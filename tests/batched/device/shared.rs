//! Plans whose inputs are one matrix for the whole batch.

use crate::support::assert_same_bits;
use crate::support::inputs::{Source, flatten};
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceLuFactors, InvertPlan, MultiplyPlan,
    Outcomes, SolvePlan, Stream,
};
use batchmat::{Batch, Engine, Error, Real, Report, Result, Shape, Shared};

for_both_types!(each_item_gets_the_bits_of_a_copy);

const COUNT: usize = 35;

type Host<T> = Batch<T, Vec<T>>;

/// Checks that a plan writes what the CPU does, to batches that are like `output`.
#[track_caller]
fn compare<T: Real>(
    (device, output): (&Device, &Host<T>),
    on_cpu: impl FnOnce(&mut Host<T>) -> Result<Report>,
    on_gpu: impl FnOnce(&mut DeviceBatch<T>, Outcomes<'_>) -> Result<()>,
) {
    let (mut expected, mut found) =
        (output.clone(), DeviceBatch::from_host(device, output).unwrap());
    let mut statuses = DeviceBuffer::zeroed(device, COUNT).unwrap();
    let mut errors = DeviceBuffer::zeroed(device, COUNT).unwrap();
    let report = on_cpu(&mut expected).unwrap();
    on_gpu(&mut found, (&mut statuses, &mut errors).into()).unwrap();
    assert_same_bits(&found.buffer().to_vec().unwrap(), expected.as_slice(), 1, "results");
    assert_eq!(statuses.to_vec().unwrap(), report.statuses());
    assert_same_bits(&errors.to_vec().unwrap(), report.error_estimates().unwrap(), 1, "estimates");
}

fn each_item_gets_the_bits_of_a_copy<T: Real>() {
    // An ordinary matrix, a singular one, and one that the tolerance sends to the careful path.
    for (n, kind, tolerance) in [(3, 11, 0.125), (3, 2, 0.125), (9, 11, 0.125), (3, 11, 2e-7)] {
        check::<T>(n, kind, tolerance).unwrap();
    }
}

fn check<T: Real>(n: usize, kind: usize, tolerance: f64) -> Result<()> {
    let (device, mut source) = (&Device::new(0)?, Source::new(n));
    let stream = &Stream::new(device)?;
    let cpu = Engine::builder().error_estimates(true).tolerance(tolerance).build()?;
    let matrices = flatten::<T>((0..COUNT).map(|m| source.assorted::<T>(n, m + kind - 1)));
    let vectors = flatten::<T>([source.normal(n * COUNT, 1)]);
    // The second of each is shared, from an address that is not a multiple of 16.
    let (a, b) = (&Batch::new(matrices, n)?, &Batch::rectangular(vectors, n, 1)?);
    let same_a = &Batch::new(a.as_slice()[n * n..][..n * n].repeat(COUNT), n)?;
    let same_b = &Batch::rectangular(b.as_slice()[n..][..n].repeat(COUNT), n, 1)?;
    let (all_a, all_b) = (&DeviceBatch::from_host(device, a)?, &DeviceBatch::from_host(device, b)?);
    let (one_a, one_b) = (&Shared(all_a.slice(1..2)?), &Shared(all_b.slice(1..2)?));

    let plan = SolvePlan::new(device, n, 1, COUNT + 1)?.tolerance(tolerance)?;
    let like_b = (device, b);
    compare(like_b, |x| cpu.solve(same_a, b, x), |x, to| plan.solve(stream, one_a, all_b, x, to));
    compare(like_b, |x| cpu.solve(a, same_b, x), |x, to| plan.solve(stream, all_a, one_b, x, to));
    compare(
        like_b,
        |x| cpu.solve(same_a, same_b, x),
        |x, to| plan.solve(stream, one_a, one_b, x, to),
    );
    let mut factors = DeviceLuFactors::new(device, n, 1)?;
    plan.factor(stream, &one_a.0, &mut factors, &mut DeviceBuffer::zeroed(device, 1)?)?;
    let factors = &Shared(&factors);
    compare(
        like_b,
        |x| cpu.solve(same_a, b, x),
        |x, to| plan.solve_factored(stream, factors, all_b, x, to),
    );

    let plan = MultiplyPlan::new(device, a.shape(), 1)?;
    compare(
        like_b,
        |x| cpu.multiply(same_a, b, x),
        |x, to| plan.multiply(stream, one_a, all_b, x, to),
    );
    let plan = InvertPlan::new(device, n, COUNT)?.tolerance(tolerance)?;
    compare((device, a), |x| cpu.invert(same_a, x), |x, to| plan.invert(stream, one_a, x, to));
    let plan = DeterminantPlan::new(device, n, COUNT)?.tolerance(tolerance)?;
    let on_cpu = |x: &mut Host<T>| {
        use batchmat::AsBatchMut;
        cpu.determinant(same_a, x.as_batch_mut()?.into_data())
    };
    let values = &Batch::new(vec![T::ZERO; COUNT], 1)?;
    compare((device, values), on_cpu, |x, to| plan.determinant(stream, one_a, x.buffer_mut(), to));
    Ok(())
}

#[test]
fn a_shared_input_is_one_row_major_matrix() -> Result<()> {
    let device = &Device::new(0)?;
    let (stream, statuses) = (&Stream::new(device)?, &mut DeviceBuffer::zeroed(device, 2)?);
    let a = DeviceBuffer::from_slice(device, &[[[2.0f32]]; 2])?;
    let x = &mut DeviceBatch::zeroed(device, Shape::square(2, 1))?;
    let (plan, small) = (SolvePlan::new(device, 1, 1, 2)?, InvertPlan::new(device, 1, 1)?);
    let errors = [
        plan.solve(stream, &a, &Shared(&a), x, &mut *statuses),
        plan.solve(stream, &Shared(a.slice(..0)?), &a, x, &mut *statuses),
        plan.solve(stream, &a, &a.slice(..1)?, x, &mut *statuses),
        small.invert(stream, &Shared(a.slice(..1)?), x, &mut *statuses),
    ];
    let expected = [
        "the second input must have the shape (1, 1, 1), not (2, 1, 1)",
        "the input must have the shape (1, 1, 1), not (0, 1, 1)",
        "the second input must have the shape (2, 1, 1), not (1, 1, 1)",
        "the output must have the shape (1, 1, 1), not (2, 1, 1)",
    ];
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    assert_eq!(x.buffer().to_vec()?, [0.0; 2]);

    let (one, x) =
        (DeviceBatch::zeroed_soa(device, 1, 1)?, &mut DeviceBatch::zeroed_soa(device, 1, 2)?);
    let refused = InvertPlan::<f32>::soa(device, 1, 2)?.invert(stream, &Shared(one), x, statuses);
    assert!(matches!(refused, Err(Error::SharedSoa)));
    Ok(())
}
