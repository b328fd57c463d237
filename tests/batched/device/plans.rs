//! Plans on device memory.

use crate::support::inputs::{Source, flatten};
use crate::support::reference::{Dense, matrices, relative_error};
use crate::support::{assert_same_bits, invert};
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceLuFactors, InvertPlan,
    MixedInvertPlan, MultiplyPlan, SimilarityPlan, SolvePlan, Stream,
};
use batchmat::{Backend, Batch, Engine, Error, MixedSizes, Real, Shape, Status, Storage};

for_both_types!(in_place_and_out_of_place_match_the_cpu);

fn in_place_and_out_of_place_match_the_cpu<T: Real>() {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    for (n, count) in [(3, 0), (1, 1), (5, 130), (8, 65), (10, 19), (32, 9)] {
        let mut source = Source::new(n);
        let host = flatten::<T>((0..count).map(|kind| source.assorted::<T>(n, kind + 2)));
        let (expected, expected_statuses) = invert(&Engine::new(Backend::Cpu).unwrap(), &host, n);

        let plan = InvertPlan::new(&device, n, count).unwrap();
        let mut a = DeviceBatch::from_host(&device, &Batch::new(&host, n).unwrap()).unwrap();
        let mut x = DeviceBatch::zeroed(&device, a.shape()).unwrap();
        let mut statuses = [(); 2].map(|()| DeviceBuffer::zeroed(&device, count).unwrap());
        let mut estimates = DeviceBuffer::zeroed(&device, count).unwrap();
        plan.invert(&stream, &a, &mut x, &mut statuses[0]).unwrap();
        assert_same_bits(&a.buffer().to_vec().unwrap(), &host, n * n, "the input");
        plan.invert_in_place(&stream, &mut a, (&mut statuses[1], &mut estimates)).unwrap();

        for (result, statuses) in [x, a].iter().zip(&statuses) {
            assert_same_bits(&result.buffer().to_vec().unwrap(), &expected, n * n, "the result");
            assert_eq!(statuses.to_vec().unwrap(), expected_statuses);
        }
        for (estimate, status) in estimates.to_vec().unwrap().into_iter().zip(expected_statuses) {
            assert!(estimate > 0.0 && (estimate < 0.125) == status.is_ok());
        }
    }
}

/// On a GPU, `abs` leaves an `f64` NaN its sign, so its bits do not rank as a large magnitude's.
#[test]
fn a_negative_nan_is_found_in_each_corner() {
    let gpu = Engine::new(Backend::Cuda).unwrap();
    for n in [1, 3, 6, 8, 12, 32, 33] {
        let count = n.min(4);
        let identities = flatten::<f64>((0..count).map(|_| Dense::identity(n, n)));
        let mut entries = identities.clone();
        for (k, matrix) in entries.chunks_mut(n * n).enumerate() {
            let (i, j) = (k / 2 * (n - 1), k % 2 * (n - 1));
            (matrix[i * n + j], matrix[j * n + i]) = (-f64::NAN, -f64::NAN);
        }
        let [bad, good] = [&entries, &identities].map(|values| Batch::new(values, n).unwrap());
        let x = &mut Batch::new(identities.clone(), n).unwrap();
        let mut reports = vec![
            gpu.invert(&bad, x),
            gpu.invert_symmetric(&bad, x),
            gpu.solve(&bad, &good, x),
            gpu.solve(&good, &bad, x),
            gpu.factor(&bad).map(|(_, report)| report),
            gpu.determinant(&bad, &mut vec![0.0; count]),
        ];
        if n <= 32 {
            reports.extend([gpu.multiply(&bad, &good, x), gpu.similarity(&good, &bad, x)]);
        }
        for (call, report) in reports.into_iter().enumerate() {
            let expected = vec![Status::NonFinite; count];
            assert_eq!(report.unwrap().statuses(), expected, "call {call}, n = {n}");
        }
    }
}

#[test]
fn wrong_buffers_are_named_and_nothing_is_written() {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    let plan = InvertPlan::<f32>::new(&device, 2, 3).unwrap();
    let batch = |count, n| DeviceBatch::zeroed(&device, Shape::square(count, n)).unwrap();
    let attempt = |a: DeviceBatch<f32>, mut x: DeviceBatch<f32>, count| {
        let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
        let error = plan.invert(&stream, &a, &mut x, &mut statuses).unwrap_err();
        assert!(x.buffer().to_vec().unwrap().iter().all(|&x| x == 0.0));
        error.to_string()
    };
    assert_eq!(
        attempt(batch(3, 3), batch(3, 2), 3),
        "the input must have the shape (3, 2, 2), not (3, 3, 3)"
    );
    assert_eq!(
        attempt(batch(3, 2), batch(2, 2), 3),
        "the output must have the shape (3, 2, 2), not (2, 2, 2)"
    );
    assert_eq!(attempt(batch(3, 2), batch(3, 2), 2), "the statuses must have 3 elements, not 2");

    let mut swapped = batch(3, 2);
    *swapped.buffer_mut() = DeviceBuffer::zeroed(&device, 5).unwrap();
    assert_eq!(attempt(batch(3, 2), swapped, 3), "the output must have 12 elements, not 5");
}

#[test]
fn auto_keeps_host_data_on_the_cpu_unless_devices_are_named() {
    // 64 MiB, and cheap to work on.
    let (a, mut product) = (vec![[[1.0f64; 32]; 32]; 8192], vec![[[0.0; 1]; 32]; 8192]);
    let report = Engine::default().multiply(&a, &product.clone(), &mut product).unwrap();
    assert_eq!(report.backend(), Backend::Cpu);

    let on_gpu = Engine::builder().devices([0]).build().unwrap();
    assert_eq!(on_gpu.invert_in_place(&mut [[[2.0f32]]]).unwrap().backend(), Backend::Cuda);
}

#[test]
fn a_missing_device_and_an_impossible_buffer_are_errors() {
    let error = Device::new(1000).unwrap_err().to_string();
    assert!(error.contains("there is no device 1000"), "{error}");
    let error = DeviceBuffer::<f64>::zeroed(&Device::new(0).unwrap(), usize::MAX).unwrap_err();
    assert!(error.to_string().contains("allocating device memory"), "{error}");
}

#[test]
fn every_plan_meets_its_tolerance() {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    let upload = |data: &[f32]| DeviceBuffer::from_slice(&device, data).unwrap();
    let batch = |data: &[f32], columns| DeviceBatch::new(upload(data), 3, columns).unwrap();
    // Its condition number is about 600, so `f32` alone leaves five digits.
    let entries = [1.0, 2.0, 3.0, 4.0, 5.1, 6.0, 7.0, 8.3, 9.03];
    let (a, b) = (batch(&entries, 3), batch(&[1.0, 0.0, 0.0], 1));
    let dense = matrices(&entries, 3, 3).remove(0);
    let inverse = dense.clone().try_inverse().unwrap();

    let errors = |tolerance: f64| -> batchmat::Result<[f64; 4]> {
        let statuses = &mut DeviceBuffer::zeroed(&device, 1)?;
        let (mut x, mut z) = (batch(&[0.0; 9], 3), batch(&[0.0; 3], 1));
        let (mut mixed, mut determinant) = (upload(&entries), upload(&[0.0]));
        let plan = InvertPlan::new(&device, 3, 1)?.tolerance(tolerance)?;
        plan.invert(&stream, &a, &mut x, &mut *statuses)?;
        let plan = MixedInvertPlan::new(&device, &MixedSizes::new([3])?)?.tolerance(tolerance)?;
        plan.invert_in_place(&stream, &mut mixed, &mut *statuses)?;
        let plan = SolvePlan::new(&device, 3, 1, 1)?.tolerance(tolerance)?;
        plan.solve(&stream, &a, &b, &mut z, &mut *statuses)?;
        let plan = DeterminantPlan::new(&device, 3, 1)?.tolerance(tolerance)?;
        plan.determinant(&stream, &a, &mut determinant, &mut *statuses)?;
        let error = |found: &DeviceBuffer<f32>, exact: &Dense| {
            let found = matrices(&found.to_vec().unwrap(), exact.nrows(), exact.ncols());
            relative_error(&found[0], exact)
        };
        Ok([
            error(x.buffer(), &inverse),
            error(&mixed, &inverse),
            error(z.buffer(), &inverse.columns(0, 1).into()),
            error(&determinant, &Dense::repeat(1, 1, dense.determinant())),
        ])
    };
    let (loose, tight) = (errors(0.125).unwrap(), errors(2e-7).unwrap());
    assert!(loose.iter().all(|&error| error > 2e-7), "{loose:?}");
    assert!(tight.iter().all(|&error| error < 2e-7), "{tight:?}");
    assert!(matches!(errors(0.2), Err(Error::Tolerance(_))));
}

#[test]
fn every_plan_gives_exact_answers() {
    const COUNT: usize = 70;
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    let upload = |matrix: &[f64], rows, columns| {
        let buffer = DeviceBuffer::from_slice(&device, &matrix.repeat(COUNT)).unwrap();
        DeviceBatch::new(buffer, rows, columns).unwrap()
    };
    let check = |batch: &DeviceBatch<f64>, matrix: &[f64]| {
        assert_eq!(batch.buffer().to_vec().unwrap(), matrix.repeat(COUNT));
    };
    let statuses = &mut DeviceBuffer::zeroed(&device, COUNT).unwrap();
    let (a, b) = (upload(&[1.0, 2.0, 4.0, 0.0], 2, 2), upload(&[5.0, 4.0], 2, 1));
    let mut x = upload(&[0.0; 2], 2, 1);

    let solver = SolvePlan::new(&device, 2, 1, COUNT).unwrap();
    let mut factors = DeviceLuFactors::new(&device, 2, COUNT).unwrap();
    solver.solve_factored(&stream, &factors, &b, &mut x, &mut *statuses).unwrap();
    assert_eq!(statuses.to_vec().unwrap(), [Status::NonFinite; COUNT], "nothing is factored yet");
    solver.factor(&stream, &a, &mut factors, &mut *statuses).unwrap();
    solver.solve_factored(&stream, &factors, &b, &mut x, &mut *statuses).unwrap();
    check(&x, &[1.0, 2.0]);

    let product = MultiplyPlan::new(&device, a.shape(), 1).unwrap();
    product.multiply(&stream, &a, &b, &mut x, &mut *statuses).unwrap();
    check(&x, &[13.0, 20.0]);
    let mut again = upload(&[0.0; 2], 2, 1);
    solver.solve(&stream, &a, &x, &mut again, &mut *statuses).unwrap();
    check(&again, &[5.0, 4.0]);

    let determinant = DeterminantPlan::new(&device, 2, COUNT).unwrap();
    let mut values = DeviceBuffer::zeroed(&device, COUNT).unwrap();
    let mut pairs = DeviceBuffer::zeroed(&device, COUNT).unwrap();
    determinant.determinant(&stream, &a, &mut values, &mut *statuses).unwrap();
    determinant.log_determinant(&stream, &a, &mut pairs, &mut *statuses).unwrap();
    assert_eq!(values.to_vec().unwrap(), [-8.0; COUNT]);
    assert_eq!(pairs.to_vec().unwrap(), [[-1.0, 3.0 * std::f64::consts::LN_2]; COUNT]);

    let (mut s, mut moved) = (upload(&[0.0, 4.0, 0.0], 3, 1), upload(&[0.0; 3], 3, 1));
    let similarity = SimilarityPlan::new(&device, a.shape(), Storage::Packed).unwrap();
    similarity.similarity(&stream, &a, &s, &mut moved, &mut *statuses).unwrap();
    check(&moved, &[16.0, 32.0, 0.0]);
    let inverse = InvertPlan::symmetric(&device, 2, COUNT, Storage::Packed).unwrap();
    inverse.invert_in_place(&stream, &mut s, &mut *statuses).unwrap();
    check(&s, &[0.0, 0.25, 0.0]);
    assert_eq!(statuses.to_vec().unwrap(), [Status::Ok; COUNT]);
}
