//! Solves, determinants and products of mixed sizes.

use crate::support::inputs::{Source, flatten};
use crate::support::{BACKENDS, all_configurations, assert_same_bits, engines, label};
#[cfg(feature = "cuda")]
use batchmat::cuda::{
    Device, DeviceBuffer, MixedDeterminantPlan, MixedMultiplyPlan, MixedSolvePlan, Outcomes, Stream,
};
use batchmat::{Backend, Batch, Engine, MixedSizes, Real, Report, Result, Status};

for_both_types!(
    solves_and_determinants_have_the_bits_of_uniform_calls,
    a_product_is_the_sum_in_order_at_every_size,
);

/// What a call gives.
struct Results<T> {
    values: Vec<T>,
    statuses: Vec<Status>,
    errors: Vec<f32>,
}

impl<T: Real> Results<T> {
    fn new() -> Self {
        Self { values: vec![], statuses: vec![], errors: vec![] }
    }

    /// Adds what `call` writes to `len` values.
    fn push(&mut self, len: usize, call: impl FnOnce(&mut [T]) -> Result<Report>) {
        let mut values = vec![T::from_f64(-77.0); len];
        let report = call(&mut values).unwrap();
        self.values.extend(values);
        self.statuses.extend(report.statuses());
        self.errors.extend(report.error_estimates().unwrap());
    }

    #[track_caller]
    fn check(&self, context: &str, call: impl FnOnce(&mut [T]) -> Result<Report>) {
        let mut found = Self::new();
        found.push(self.values.len(), call);
        self.compare(context, &found);
    }

    #[track_caller]
    fn compare(&self, context: &str, found: &Self) {
        assert_same_bits(&found.values, &self.values, 1, context);
        assert_eq!(found.statuses, self.statuses, "{context}");
        assert_same_bits(&found.errors, &self.errors, 1, context);
    }

    /// The same for a plan, whose output has values of type `V`.
    #[cfg(feature = "cuda")]
    fn check_plan<V: bytemuck::Pod + Send + Sync>(
        &self,
        device: &Device,
        call: impl FnOnce(&mut DeviceBuffer<V>, Outcomes<'_>) -> Result<()>,
    ) {
        let (len, count) = (size_of_val(&self.values[..]) / size_of::<V>(), self.statuses.len());
        let mut values = DeviceBuffer::zeroed(device, len).unwrap();
        let mut statuses =
            DeviceBuffer::from_slice(device, &vec![Status::WrongKind; count]).unwrap();
        let mut errors = DeviceBuffer::from_slice(device, &vec![-1.0; count]).unwrap();
        call(&mut values, (&mut statuses, &mut errors).into()).unwrap();
        let values = bytemuck::cast_slice(&values.to_vec().unwrap()).to_vec();
        let (statuses, errors) = (statuses.to_vec().unwrap(), errors.to_vec().unwrap());
        self.compare("a plan", &Self { values, statuses, errors });
    }
}

fn engine(backend: Backend) -> Engine {
    Engine::builder().backend(backend).error_estimates(true).build().unwrap()
}

fn solves_and_determinants_have_the_bits_of_uniform_calls<T: Real>() {
    let (all, mut source) = ((0..40).map(|index| [3, 9, 2, 3, 10][index % 5]), Source::new(1));
    let sizes = &MixedSizes::new(all.clone()).unwrap();
    let a = &flatten::<T>(all.clone().enumerate().map(|(kind, n)| source.assorted::<T>(n, kind)));
    let b = &flatten::<T>([source.normal(sizes.rows(), 1)]);
    let ([mut x, mut plain, mut logs], cpu) =
        ([(); 3].map(|()| Results::new()), engine(Backend::Cpu));
    for (index, n) in all.enumerate() {
        let a = Batch::new(&a[sizes.range(index)], n).unwrap();
        let b = Batch::rectangular(&b[sizes.row_range(index)], n, 1).unwrap();
        x.push(n, |x| cpu.solve(&a, &b, &mut Batch::rectangular(x, n, 1)?));
        plain.push(1, |value| cpu.determinant(&a, value));
        logs.push(2, |pair| cpu.log_determinant(&a, pair.as_chunks_mut().0));
    }
    for engine in BACKENDS.iter().copied().map(engine) {
        x.check("solve", |x| engine.solve_mixed(sizes, a, b, x));
        plain.check("determinant", |values| engine.determinant_mixed(sizes, a, values));
        logs.check("log", |pairs| engine.log_determinant_mixed(sizes, a, pairs.as_chunks_mut().0));
    }

    #[cfg(feature = "cuda")]
    {
        let device = &Device::new(0).unwrap();
        let stream = &Stream::new(device).unwrap();
        let [a, b] = &[a, b].map(|values| DeviceBuffer::from_slice(device, values).unwrap());
        let plan = MixedSolvePlan::new(device, sizes).unwrap();
        x.check_plan(device, |x, outcomes| plan.solve(stream, a, b, x, outcomes));
        let plan = MixedDeterminantPlan::new(device, sizes).unwrap();
        plain.check_plan(device, |x, outcomes| plan.determinant(stream, a, x, outcomes));
        logs.check_plan(device, |x, outcomes| plan.log_determinant(stream, a, x, outcomes));
    }
}

fn a_product_is_the_sum_in_order_at_every_size<T: Real>() {
    // Enough for threads to divide, with a long run of tiny matrices and some too large to stage.
    let all = (0..66).map(|index| index * 17 % 66 + 1).chain([1; 150]).chain([131, 2, 65, 70]);
    let (sizes, mut source) = (&MixedSizes::new(all.clone()).unwrap(), Source::new(2));
    let mut a = flatten::<T>([source.normal(sizes.elements(), 1)]);
    let mut r = flatten::<T>([source.normal(sizes.rows(), 1)]);
    for index in (3..sizes.count()).step_by(12) {
        a[sizes.range(index).end - 1] = T::INFINITY;
        r[sizes.row_range(index - 1).start] = T::NAN;
        // Each product is -0, and so is their sum.
        a[sizes.range(index - 2)].fill(-T::ONE);
        r[sizes.row_range(index - 2)].fill(T::ZERO);
    }
    let mut expected = Results::new();
    for (index, n) in all.enumerate() {
        let r = &r[sizes.row_range(index)];
        let sum = |row: &[T]| (1..n).fold(row[0] * r[0], |sum, k| row[k].mul_add(r[k], sum));
        let sums = Vec::from_iter(a[sizes.range(index)].chunks(n).map(sum));
        let finite = sums.iter().all(|sum| sum.to_f64().is_finite());
        expected.values.extend(if finite { sums } else { vec![T::NAN; n] });
        expected.statuses.push(if finite { Status::Ok } else { Status::NonFinite });
        expected.errors.push(if finite { 0.0 } else { f32::INFINITY });
    }
    for engine in all_configurations(Engine::builder()) {
        expected.check(&label(&engine), |z| engine.multiply_mixed(sizes, &a, &r, z));
    }

    #[cfg(feature = "cuda")]
    {
        let device = &Device::new(0).unwrap();
        let (stream, plan) =
            (Stream::new(device).unwrap(), MixedMultiplyPlan::new(device, sizes).unwrap());
        let [a, r] = &[&a, &r].map(|values| DeviceBuffer::from_slice(device, values).unwrap());
        expected.check_plan(device, |z, outcomes| plan.multiply(&stream, a, r, z, outcomes));
    }
}

#[test]
fn wrong_lengths_are_named_and_nothing_is_written() {
    let (sizes, none) = (&MixedSizes::new([1, 2]).unwrap(), &MixedSizes::new([]).unwrap());
    let (a, b, mut x) = ([1.0f32; 5], [1.0; 3], [7.0; 3]);
    let expected = [
        "the input must have 5 elements, not 3",
        "the right-hand side must have 3 elements, not 5",
        "the vector must have 3 elements, not 2",
        "the output must have 3 elements, not 2",
        "the output must have 2 elements, not 3",
        "the output must have 2 elements, not 1",
    ];
    for engine in engines() {
        let errors = [
            engine.solve_mixed(sizes, &b, &b, &mut x),
            engine.solve_mixed(sizes, &a, &a, &mut x),
            engine.multiply_mixed(sizes, &a, &b[1..], &mut x),
            engine.multiply_mixed(sizes, &a, &b, &mut x[1..]),
            engine.determinant_mixed(sizes, &a, &mut x),
            engine.log_determinant_mixed(sizes, &a, x.as_chunks_mut().0),
        ];
        assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
        assert_eq!(x, [7.0; 3]);
        assert_eq!(engine.multiply_mixed::<f32>(none, &[], &[], &mut []).unwrap().statuses(), []);
    }

    #[cfg(feature = "cuda")]
    (|| {
        let device = &Device::new(0)?;
        let (stream, statuses) = (&Stream::new(device)?, &mut DeviceBuffer::zeroed(device, 2)?);
        let (a, mut x) =
            (DeviceBuffer::from_slice(device, &a)?, DeviceBuffer::from_slice(device, &x)?);
        let (b, pair) = (a.slice(2..)?, &mut DeviceBuffer::zeroed(device, 1)?);
        let (solver, product) =
            (MixedSolvePlan::new(device, sizes)?, MixedMultiplyPlan::new(device, sizes)?);
        let determinants = MixedDeterminantPlan::new(device, sizes)?;
        let errors = [
            solver.solve(stream, &b, &b, &mut x, &mut *statuses),
            solver.solve(stream, &a, &a, &mut x, &mut *statuses),
            product.multiply(stream, &a, &b.slice(1..)?, &mut x, &mut *statuses),
            product.multiply(stream, &a, &b, &mut x.slice_mut(1..)?, &mut *statuses),
            determinants.determinant(stream, &a, &mut x, &mut *statuses),
            determinants.log_determinant(stream, &a, pair, &mut *statuses),
        ];
        assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
        assert_eq!(x.to_vec()?, [7.0; 3]);
        let (nothing, statuses) = (a.slice(..0)?, &mut statuses.slice_mut(..0)?);
        let plan = MixedMultiplyPlan::new(device, none)?;
        plan.multiply(stream, &nothing, &nothing, &mut x.slice_mut(..0)?, statuses)
    })()
    .unwrap();
}
