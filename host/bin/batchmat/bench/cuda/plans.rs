//! Each operation as a call of a plan, on device memory.

use crate::bench::operation::Operation;
use crate::bench::row::Case;
use crate::bench::workload::Workload;
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceLuFactors, InvertPlan, MultiplyPlan,
    SimilarityPlan, SolvePlan, Stream,
};
use batchmat::{Real, Result, Shape, Status, Storage, Strategy};

/// The operands of a case. Those that its operation lacks are empty.
pub struct OnDevice<T> {
    a: DeviceBatch<T>,
    b: DeviceBatch<T>,
    factors: DeviceLuFactors<T>,
    pub x: DeviceBatch<T>,
    pub statuses: DeviceBuffer<Status>,
}

/// Queues an operation.
pub type Call<T> = Box<dyn Fn(&Stream, &mut OnDevice<T>) -> Result<()>>;

impl<T: Real> OnDevice<T> {
    /// The results start as zeros, which fail their check.
    pub fn new(device: &Device, workload: &mut Workload<'_, T>) -> Result<Self> {
        let Case { operation, n, count, .. } = *workload.case;
        let host = workload.operands(count);
        let [_, [_, b_columns], [rows, columns]] = operation.operands().map(|kind| kind.shape(n));
        let upload = |values, columns| {
            DeviceBatch::new(DeviceBuffer::from_slice(device, values)?, n, columns)
        };
        let has_factors = matches!(operation, Operation::Factor | Operation::SolveFactored);
        Ok(Self {
            a: upload(host.a, n)?,
            b: upload(host.b, b_columns.max(1))?,
            factors: DeviceLuFactors::new(device, n, if has_factors { count } else { 0 })?,
            x: DeviceBatch::zeroed(device, Shape { count, rows, columns })?,
            statuses: DeviceBuffer::zeroed(device, count)?,
        })
    }

    pub fn plan(&self, operation: Operation, strategy: Strategy) -> Result<Call<T>> {
        let (device, shape) = (self.statuses.device(), self.a.shape());
        let (n, count, columns) = (shape.rows, shape.count, self.b.shape().columns);
        let invert = |plan: InvertPlan<T>| -> Call<T> {
            Box::new(move |on, d| plan.invert(on, &d.a, &mut d.x, &mut d.statuses))
        };
        let solver = || SolvePlan::new(device, n, columns, count);
        Ok(match operation {
            Operation::Invert => invert(InvertPlan::with_strategy(device, n, count, strategy)?),
            Operation::InvertSymmetric => {
                invert(InvertPlan::symmetric(device, n, count, Storage::Full)?)
            }
            Operation::Solve | Operation::SolveMany => {
                let plan = solver()?;
                Box::new(move |on, d| plan.solve(on, &d.a, &d.b, &mut d.x, &mut d.statuses))
            }
            Operation::Factor => {
                let plan = solver()?;
                Box::new(move |on, d| plan.factor(on, &d.a, &mut d.factors, &mut d.statuses))
            }
            Operation::SolveFactored => {
                let plan = solver()?;
                Box::new(move |on, d| {
                    plan.solve_factored(on, &d.factors, &d.b, &mut d.x, &mut d.statuses)
                })
            }
            Operation::Det => {
                let plan = DeterminantPlan::new(device, n, count)?;
                Box::new(move |on, d| plan.determinant(on, &d.a, d.x.buffer_mut(), &mut d.statuses))
            }
            Operation::Multiply => {
                let plan = MultiplyPlan::new(device, shape, columns)?;
                Box::new(move |on, d| plan.multiply(on, &d.a, &d.b, &mut d.x, &mut d.statuses))
            }
            Operation::Similarity => {
                let plan = SimilarityPlan::new(device, shape, Storage::Full)?;
                Box::new(move |on, d| plan.similarity(on, &d.a, &d.b, &mut d.x, &mut d.statuses))
            }
        })
    }
}
