//! The plans for symmetric matrices, against the CPU.

use crate::support::assert_same_bits;
use crate::support::inputs::{Source, flatten, packed};
use batchmat::cuda::{
    AsDeviceBatch, CholeskyPlan, Device, DeviceBatch, DeviceBuffer, DeviceCholeskyFactors,
    Outcomes, Stream, SymmetricForm, SymmetricSolvePlan,
};
use batchmat::{
    AsBatchMut, AsSymmetric, Batch, Engine, Lower, Report, Result, Shared, Status, Storage,
    SymmetricBatch, Upper,
};

const COUNT: usize = 5;
const TOLERANCE: f64 = 1e-5;

type Host = Batch<f32, Vec<f32>>;

struct Fixture {
    n: usize,
    device: Device,
    stream: Stream,
    cpu: Engine,
    definite: CholeskyPlan<f32>,
    symmetric: SymmetricSolvePlan<f32>,
}

impl Fixture {
    fn new(n: usize, storage: Storage) -> Result<Self> {
        let device = Device::new(0)?;
        Ok(Self {
            n,
            stream: Stream::new(&device)?,
            cpu: Engine::builder().tolerance(TOLERANCE).error_estimates(true).build()?,
            definite: CholeskyPlan::new(&device, n, 1, COUNT + 2, storage)?.tolerance(TOLERANCE)?,
            symmetric: SymmetricSolvePlan::new(&device, n, 1, COUNT + 2, storage)?
                .tolerance(TOLERANCE)?,
            device,
        })
    }

    /// Checks that a plan writes what the CPU does, to matrices of this size.
    #[track_caller]
    fn compare(
        &self,
        (rows, columns): (usize, usize),
        on_cpu: impl FnOnce(&mut Host) -> Result<Report>,
        on_gpu: impl FnOnce(&mut DeviceBatch<f32>, Outcomes<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut expected = Batch::rectangular(vec![7.0; COUNT * rows * columns], rows, columns)?;
        let mut found = DeviceBatch::from_host(&self.device, &expected)?;
        let mut statuses = DeviceBuffer::zeroed(&self.device, COUNT)?;
        let mut errors = DeviceBuffer::zeroed(&self.device, COUNT)?;
        let report = on_cpu(&mut expected)?;
        on_gpu(&mut found, (&mut statuses, &mut errors).into())?;
        assert_eq!(statuses.to_vec()?, report.statuses());
        assert_same_bits(&found.buffer().to_vec()?, expected.as_slice(), 1, "results");
        assert_same_bits(&errors.to_vec()?, report.error_estimates().unwrap(), 1, "estimates");
        Ok(())
    }

    /// Compares every call on the same matrices.
    fn check<K: SymmetricForm>(
        &self,
        host: &dyn AsSymmetric<f32>,
        a: &impl AsDeviceBatch<f32, K>,
        storage: Storage,
    ) -> Result<()> {
        let (Self { stream, cpu, definite: plan, symmetric, .. }, n) = (self, self.n);
        let b = &Batch::rectangular(flatten([Source::new(n).normal(n * COUNT, 1)]), n, 1)?;
        let sides = &DeviceBatch::from_host(&self.device, b)?;
        self.compare(
            (n, n),
            |x| cpu.cholesky_lower(host, x),
            |x, to| plan.lower(stream, a, x, to),
        )?;
        self.compare(
            (n, 1),
            |x| cpu.solve_definite(host, b, x),
            |x, to| plan.solve(stream, a, sides, x, to),
        )?;
        self.compare(
            (n, 1),
            |x| cpu.whiten(host, b, x),
            |x, to| plan.whiten(stream, a, sides, x, to),
        )?;
        self.compare(
            (n, 1),
            |x| cpu.solve_symmetric(host, b, x),
            |x, to| symmetric.solve(stream, a, sides, x, to),
        )?;
        self.compare(
            if storage == Storage::Full { (n, n) } else { (storage.len(n), 1) },
            |x| {
                cpu.invert_definite(
                    host,
                    &mut SymmetricBatch::new(x.as_batch_mut()?.into_data(), n, storage)?,
                )
            },
            |x, to| plan.invert(stream, a, x, to),
        )?;
        self.compare(
            (1, 1),
            |x| cpu.determinant_definite(host, x.as_batch_mut()?.into_data()),
            |x, to| plan.determinant(stream, a, x.buffer_mut(), to),
        )?;
        self.compare(
            (1, 1),
            |x| cpu.log_determinant_definite(host, x.as_batch_mut()?.into_data()),
            |x, to| plan.log_determinant(stream, a, x.buffer_mut(), to),
        )
    }
}

/// Covariances, of which the second is negated and the third is not symmetric.
fn matrices(n: usize) -> Result<Host> {
    let mut source = Source::new(n);
    let mut all = Vec::from_iter((0..COUNT).map(|_| source.covariance(n, n)));
    all[1] *= -1.0;
    all[2][(0, 1)] += 0.125;
    Batch::new(flatten(all), n)
}

#[test]
fn every_form_gets_the_bits_of_the_cpu() -> Result<()> {
    for n in [3, 10] {
        let (full, host) = (Fixture::new(n, Storage::Full)?, matrices(n)?);
        let a = DeviceBatch::from_host(&full.device, &host)?;
        full.check(&host, &a, Storage::Full)?;
        full.check(&Lower(&host), &Lower(&a), Storage::Full)?;
        for index in [2, 3] {
            let one = Shared(Batch::new(&host.as_slice()[index * n * n..][..n * n], n)?);
            full.check(&one, &Shared(a.slice(index..=index)?), Storage::Full)?;
        }
        let mut factors = DeviceCholeskyFactors::new(&full.device, n, COUNT)?;
        let mut statuses = DeviceBuffer::zeroed(&full.device, COUNT)?;
        full.definite.factor(&full.stream, &a, &mut factors, &mut statuses)?;
        assert_eq!(statuses.to_vec()?[..3], [Status::Ok, Status::WrongKind, Status::WrongKind]);
        full.check(&host, &factors, Storage::Full)?;

        let half = Fixture::new(n, Storage::Packed)?;
        half.check(&Upper(&host), &Upper(&a), Storage::Packed)?;
        let mut host = SymmetricBatch::new(packed(host.as_slice(), n), n, Storage::Packed)?;
        let mut a = DeviceBatch::from_host(&half.device, &host)?;
        half.check(&host, &a, Storage::Packed)?;
        half.definite.invert_in_place(&half.stream, &mut a, &mut statuses)?;
        assert_eq!(statuses.to_vec()?, half.cpu.invert_definite_in_place(&mut host)?.statuses());
        assert_same_bits(&a.buffer().to_vec()?, host.as_slice(), 1, "in place");
    }
    Ok(())
}

#[test]
fn empty_factors_and_bad_shapes_give_no_result() -> Result<()> {
    let Fixture { device, stream, definite, symmetric, .. } = &Fixture::new(3, Storage::Full)?;
    let (factors, mut statuses) =
        (DeviceCholeskyFactors::new(device, 3, 2)?, DeviceBuffer::zeroed(device, 2)?);
    let mut x = DeviceBuffer::from_slice(device, &[[7.0f32; 3]; 2])?;
    let [b, long] = [2, 3].map(|count| DeviceBuffer::<[f32; 3]>::zeroed(device, count).unwrap());
    let a = DeviceBuffer::<[[f32; 3]; 3]>::zeroed(device, 2)?;
    for (name, result) in [
        ("the input", symmetric.solve(stream, &b, &b, &mut x, &mut statuses)),
        ("second input", symmetric.solve(stream, &a, &long, &mut x, &mut statuses)),
        ("output", definite.lower(stream, &a, &mut x, &mut statuses)),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
    assert_eq!(x.to_vec()?, [[7.0; 3]; 2]);
    definite.whiten(stream, &factors, &b, &mut x, &mut statuses)?;
    assert_eq!(statuses.to_vec()?, [Status::NonFinite; 2]);
    Ok(())
}
