//! `map` on each instruction set and on the GPU, against plain calls.

use crate::{edge_values, rng};
use batchmat::cuda::{Device, DeviceBuffer, MapKernels, MapPlan, Stream};
use batchmat::{Backend, Engine, Error, Report, Shared, SimdLevel};
use batchmat_math::{Checked, Item, Number, Real, SMatrix, SVector, Status, SymMatrix};
use batchmat_sim_probe::Probe;
use bytemuck::{Pod, cast_slice, zeroed_vec};
use math_on_device_kernels::maps::*;
use rand::RngExt;
use std::sync::LazyLock;

for_both_types!(general_steps, symmetric_steps, scalar_functions, a_kalman_step_is_one_lean_launch);

static KERNELS: MapKernels = batchmat::include_kernels!("kernels.ptx");

static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| {
    let levels = SimdLevel::supported().map(|level| Engine::builder().simd_level(level).threads(1));
    let others =
        [Engine::builder().threads(3), Engine::builder().backend(Backend::Cuda).kernels(KERNELS)];
    levels.chain(others).map(|builder| builder.error_estimates(true).build().unwrap()).collect()
});

/// Small whole numbers, which make many singular matrices, among ordinary, huge and non-finite ones.
fn hostile<T: Real, X: Item<T>>(count: usize, skip: usize) -> Vec<X> {
    let (mut rng, len, edges) = (rng(), size_of::<X>() / size_of::<T>(), edge_values::<T>());
    let numbers = (0..(skip + count) * len).map(|e| match e / len % 4 {
        0 => T::of(rng.random_range(-1..3).into()),
        1 => T::ONE + T::EPSILON * T::of(rng.random_range(0..300).into()),
        2 if rng.random_ratio(1, 8) => edges[rng.random_range(..edges.len())],
        _ => T::of(rng.random_range(-0.5..1.0)),
    });
    cast_slice(&Vec::from_iter(numbers)[skip * len..]).to_vec()
}

/// The bytes, with one pattern for every NaN.
fn plain_bytes<T: Real>(items: &[impl Item<T>]) -> Vec<u8> {
    let numbers = cast_slice::<_, T>(items).iter().map(|&x| if x.equals(x) { x } else { T::NAN });
    cast_slice(&Vec::from_iter(numbers)).to_vec()
}

#[track_caller]
fn assert_same<T: Real, X: Item<T>>(found: &[X], expected: &[X], engine: &Engine) {
    assert!(cast_slice::<_, u8>(found) == plain_bytes(expected), "{engine:?}");
}

/// Checks the statuses and the estimates, given whether all that each item has written is finite.
#[track_caller]
fn assert_outcomes<R, T: Real>(
    report: &Report,
    plain: &[Checked<R, T>],
    is_finite: impl Fn(usize) -> bool,
) {
    for (i, plain) in plain.iter().enumerate() {
        let expected = match plain.status() {
            Status::Ok | Status::IllConditioned if !is_finite(i) => {
                (Status::NonFinite, f32::INFINITY)
            }
            status => (status, plain.error_estimate().to_f64() as f32),
        };
        assert_eq!(
            (report.statuses()[i], report.error_estimates().unwrap()[i]),
            expected,
            "item {i}"
        );
    }
}

fn values<R: Copy, T: Real>(plain: &[Checked<R, T>]) -> Vec<R> {
    plain.iter().map(|checked| checked.into_parts().0).collect()
}

fn general_steps<T: Real>() {
    for count in [0, 1, 17, 333] {
        let (a, b) = (hostile::<T, SMatrix<T, 3, 3>>(count, 0), hostile::<T, _>(count, 3));
        let (mut inverses, mut solutions) = (a.clone(), b.clone());
        let plain =
            Vec::from_iter(inverses.iter_mut().zip(&mut solutions).map(|(a, b)| general(a, b)));
        for engine in &*ENGINES {
            let (mut a, mut b, mut determinants) = (a.clone(), b.clone(), zeroed_vec(count));
            let report = engine.map(General, (&mut a, &mut b, &mut determinants)).unwrap();
            assert_same::<T, _>(&a, &inverses, engine);
            assert_same::<T, _>(&b, &solutions, engine);
            assert_same::<T, _>(&determinants, &values(&plain), engine);
            assert_outcomes(&report, &plain, |i| a[i].is_finite() && b[i].is_finite());
            assert!(count < 300 || Status::ALL[..4].iter().all(|&status| report.count(status) > 0));
        }
    }
}

fn symmetric_steps<T: Real>() {
    let (s, b) = (hostile::<T, SymMatrix<T, 3>>(333, 0), SVector::new([1.0, -2.0, 0.5]).cast());
    let mut inverses = s.clone();
    let plain = Vec::from_iter(inverses.iter_mut().map(|s| symmetric(s, &b)));
    let definite = s.iter().filter(|s| s.cholesky().status().is_ok()).count();
    assert!(0 < definite && definite < plain.iter().filter(|checked| checked.is_ok()).count());
    for engine in &*ENGINES {
        let (mut s, mut x) = (s.clone(), zeroed_vec(s.len()));
        let report = engine.map(Symmetric, (&mut s, Shared(&b), &mut x)).unwrap();
        assert_same::<T, _>(&s, &inverses, engine);
        assert_same::<T, _>(&x, &values(&plain), engine);
        assert_outcomes(&report, &plain, |i| s[i].is_finite() && x[i].is_finite());
    }
}

fn scalar_functions<T: Real>() {
    let edges = edge_values::<T>();
    let (x, y): (Vec<T>, Vec<T>) =
        edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).unzip();
    let mut expected = zeroed_vec(x.len());
    let plain = Vec::from_iter((0..x.len()).map(|i| scalars(&x[i], &y[i], &mut expected[i])));
    for engine in &*ENGINES {
        let mut results = zeroed_vec(x.len());
        let report = engine.map(Scalars, (&x, &y, &mut results)).unwrap();
        assert_same::<T, _>(&results, &expected, engine);
        assert_outcomes(&report, &plain, |i| SVector::new(results[i]).is_finite());
        assert_eq!(report.count(Status::WrongKind), edges.len());
    }
}

#[test]
fn long_operands_may_be_shared_or_not() {
    let mut rng = rng();
    let mut vector = || SVector::from_fn(|_| rng.random::<f32>());
    let tables = Vec::from_iter((0..150).map(|_| std::array::from_fn(|_| vector())));
    let x = Vec::from_iter((0..150).map(|_| vector()));
    for (engine, step) in ENGINES.iter().flat_map(|engine| [(engine, 0), (engine, 1)]) {
        let (mut found, mut expected) = (x.clone(), x.clone());
        expected.iter_mut().enumerate().for_each(|(i, x)| long(&tables[i * step], x).ok().unwrap());
        let report = match step {
            0 => engine.map(Long, (&Shared(tables[0]), &mut found)),
            _ => engine.map(Long, (&tables, &mut found)),
        };
        report.unwrap().all_ok().unwrap();
        assert_same::<f32, _>(&found, &expected, engine);
    }
}

#[test]
fn a_lowered_tolerance_flags_by_the_estimate() {
    let good = SymMatrix::<f32, 3>::identity();
    let s = [good, good * 1e-3 + SymMatrix::repeat(1.0)];
    for builder in [Engine::builder(), Engine::builder().backend(Backend::Cuda).kernels(KERNELS)] {
        let statuses = |tolerance| {
            let engine = builder.clone().tolerance(tolerance).build().unwrap();
            let operands =
                (&mut s.clone(), &Shared(SVector::repeat(1.0)), &mut [SVector::zeros(); 2]);
            engine.map(Symmetric, operands).unwrap().statuses().to_vec()
        };
        assert_eq!(statuses(0.125), [Status::Ok; 2]);
        assert_eq!(statuses(1e-4), [Status::Ok, Status::IllConditioned]);
    }
}

#[test]
fn bad_calls_name_their_cause_and_write_nothing() {
    let mut results = [[5.0f32; 12]; 3];
    for engine in &*ENGINES {
        let error = engine.map(Scalars, (&[1.0; 3], &[1.0; 2], &mut results)).unwrap_err();
        assert_eq!(error.to_string(), "the operand `y` must have 3 elements, not 2");
    }
    let error =
        Engine::new(Backend::Cuda).unwrap().map(Scalars, (&[1.0; 3], &[1.0; 3], &mut results));
    assert!(matches!(error, Err(Error::NoKernels)));
    assert_eq!(results, [[5.0; 12]; 3]);

    let device = Device::new(0).unwrap();
    let error = MapPlan::<_, f64>::new(&device, KERNELS, Long).unwrap_err().to_string();
    assert!(error.contains("it needs `map_kernel!(Long, f64)`"), "{error}");
    let (plan, stream) =
        (MapPlan::new(&device, KERNELS, Scalars).unwrap(), Stream::new(&device).unwrap());
    let (x, mut results) = (upload(&device, &[1.0f32; 3]), upload(&device, &results));
    let mut statuses = DeviceBuffer::zeroed(&device, 3).unwrap();
    let error = plan.map(&stream, (&x, Shared(&x), &mut results), &mut statuses).unwrap_err();
    assert_eq!(error.to_string(), "the operand `y` must have 1 elements, not 3");
    let error = plan.map(&stream, (&x, &x, &mut results), &mut statuses.slice_mut(1..).unwrap());
    assert_eq!(error.unwrap_err().to_string(), "the statuses must have 3 elements, not 2");
    assert_eq!(results.to_vec().unwrap(), [[5.0; 12]; 3]);
}

fn upload<X: Pod + Send + Sync>(device: &Device, items: &[X]) -> DeviceBuffer<X> {
    DeviceBuffer::from_slice(device, items).unwrap()
}

fn a_kalman_step_is_one_lean_launch<T: Real>() {
    const COUNT: usize = 1024;
    let mut rng = rng();
    let mut number = || T::of(rng.random_range(-0.5..0.5));
    let model = Model {
        motion: SMatrix::from_fn(|_, _| number()),
        sensor: SMatrix::from_fn(|_, _| number()),
        motion_noise: SymMatrix::identity(),
        sensor_noise: SymMatrix::identity(),
    };
    let mut x = Vec::from_iter((0..COUNT).map(|_| SVector::from_fn(|_| number())));
    let mut p =
        Vec::from_iter((0..COUNT).map(|_| {
            SymMatrix::identity().similarity(&SMatrix::<T, 6, 6>::from_fn(|_, _| number()))
        }));
    let z = Vec::from_iter((0..COUNT).map(|_| SVector::from_fn(|_| number())));

    let device = Device::new(0).unwrap();
    let (plan, stream) =
        (MapPlan::new(&device, KERNELS, Kalman).unwrap(), Stream::new(&device).unwrap());
    let (on_model, on_z) = (upload(&device, &[model]), upload(&device, &z));
    let (mut on_x, mut on_p) = (upload(&device, &x), upload(&device, &p));
    let mut statuses = DeviceBuffer::zeroed(&device, COUNT).unwrap();
    // The second range breaks the alignment, and ends within a block.
    for range in [0..COUNT, 1..200] {
        let mut step = || {
            let (mut x, mut p) =
                (on_x.slice_mut(range.clone()).unwrap(), on_p.slice_mut(range.clone()).unwrap());
            let operands = (Shared(&on_model), &mut x, &mut p, &on_z.slice(range.clone()).unwrap());
            plan.map(&stream, operands, &mut statuses.slice_mut(range.clone()).unwrap()).unwrap();
            stream.synchronize().unwrap();
        };
        match Probe::find().filter(|_| range.len() == COUNT) {
            Some(probe) => {
                let counts = probe.measure(step).1;
                let least = COUNT
                    * (2 * size_of_val(&x[0]) + 2 * size_of_val(&p[0]) + size_of_val(&z[0]) + 1);
                let traffic =
                    32.0 * (counts.sectors_read + counts.sectors_written) as f64 / least as f64;
                println!("{}: traffic {traffic:.3} of the least, {counts:?}", T::NAME);
                assert_eq!((counts.launches, counts.allocations), (1, 0));
                assert!(traffic < 1.05, "{traffic}");
            }
            None => step(),
        }
        range.for_each(|i| kalman(&model, &mut x[i], &mut p[i], &z[i]).ok().unwrap());
        assert!(on_x.to_vec().unwrap() == x && on_p.to_vec().unwrap() == p);
        assert_eq!(statuses.to_vec().unwrap(), [Status::Ok; COUNT]);
    }
}

batchmat_math::map!(
    struct Smooth;

    fn smooth<T: Number>(_nothing: &(), y: &SVector<T, 90>) -> Checked<SVector<T, 90>, T> {
        SymMatrix::<T, 90>::from_fn(|i, j| if i == j { y[i] } else { T::of(0.0) })
            .cholesky()
            .solve(y)
    }
);

#[test]
fn values_far_larger_than_the_operands_have_room() {
    let (y, mut x) = (vec![SVector::new([4.0f32; 90]); 100], vec![SVector::zeros(); 100]);
    batchmat::map(Smooth, (Shared(&()), &y, &mut x)).unwrap().all_ok().unwrap();
    assert!(x == vec![SVector::new([1.0; 90]); 100]);
}
