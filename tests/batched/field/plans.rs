//! The plans have the bits of the CPU.

use super::*;
use batchmat::cuda::*;
use batchmat::{Adjoint, Lower, Shape, Shared, Storage};

for_types!([f64 c32]: plans_match_the_engine);

fn plans_match_the_engine<T: Field>() {
    let (device, engine) = (Device::new(0).unwrap(), &ENGINES[0]);
    let stream = Stream::new(&device).unwrap();
    // Of the last two, a block's shared memory holds only a few, and none.
    for (count, m, n) in [(67, 3, 3), (5, 7, 4), (19, 60, 6), (2, 900, 2)] {
        let rng = &mut rng(m);
        let a = batch::<T>(&Vec::from_iter((0..count).map(|_| random::<T>(m, n, rng))));
        let (b, shape) =
            (batch::<T>(&[random::<T>(m, 1, rng)]), Shape { count: count + 1, ..a.shape() });
        let (own_a, own_b) = (
            DeviceBatch::from_host(&device, &a).unwrap(),
            DeviceBatch::from_host(&device, &b).unwrap(),
        );
        let room = |rows, columns| {
            (
                output::<T>(count, rows, columns),
                DeviceBatch::<T>::zeroed(&device, Shape { count, rows, columns }).unwrap(),
            )
        };
        let (mut tall, mut square, mut gram, mut x) =
            (room(m, n), room(n, n), room(n, n), room(n, 1));
        let mut values = (
            output::<T::Part>(count, n, 1),
            DeviceBatch::zeroed(&device, Shape { count, rows: n, columns: 1 }).unwrap(),
        );
        let statuses = &mut DeviceBuffer::zeroed(&device, count).unwrap();
        macro_rules! check {
            ($expected:expr, $queued:expr, $($pair:ident),*) => {
                $queued.unwrap();
                assert_eq!(statuses.to_vec().unwrap(), $expected.unwrap().statuses());
                $(assert_eq!(bytes(&$pair.1.buffer().to_vec().unwrap()), bits(&$pair.0));)*
            };
        }

        let plan = LeastSquaresPlan::new(&device, shape, 1).unwrap();
        check!(
            engine.least_squares(&a, &Shared(&b), &mut x.0),
            plan.least_squares(&stream, &own_a, &Shared(&own_b), &mut x.1, &mut *statuses),
            x
        );
        let plan = QrPlan::new(&device, shape).unwrap();
        check!(
            engine.qr(&a, &mut tall.0, &mut square.0),
            plan.qr(&stream, &own_a, &mut tall.1, &mut square.1, &mut *statuses),
            tall,
            square
        );
        assert!(plan.qr_upper(&stream, &own_a, &mut x.1, &mut *statuses).is_err());
        let plan = SvdPlan::new(&device, shape).unwrap();
        check!(
            engine.svd(&a, &mut tall.0, &mut values.0, &mut square.0),
            plan.svd(&stream, &own_a, &mut tall.1, &mut values.1, &mut square.1, &mut *statuses),
            tall,
            values,
            square
        );
        let plan = MultiplyPlan::new(&device, Shape { count, rows: n, columns: m }, n).unwrap();
        check!(
            engine.multiply(&Adjoint(&a), &a, &mut gram.0),
            plan.multiply(&stream, &Adjoint(&own_a), &own_a, &mut gram.1, &mut *statuses),
            gram
        );
        let plan = EigenPlan::new(&device, n, count, Storage::Full).unwrap();
        check!(
            engine.eigen(&Lower(&gram.0), &mut values.0, &mut square.0),
            plan.eigen(&stream, &Lower(&gram.1), &mut values.1, &mut square.1, &mut *statuses),
            values,
            square
        );
        let (plan, first) =
            (SolvePlan::new(&device, n, n, count).unwrap(), batch::<T>(&wide(&gram.0)[..1]));
        let mut solved = room(n, n);
        check!(
            engine.solve(&Shared(&first), &square.0, &mut solved.0),
            plan.solve(
                &stream,
                &Shared(gram.1.slice(..1).unwrap()),
                &square.1,
                &mut solved.1,
                &mut *statuses
            ),
            solved
        );
        let plan = InvertPlan::new(&device, n, count).unwrap();
        check!(
            engine.invert_in_place(&mut gram.0),
            plan.invert_in_place(&stream, &mut gram.1, &mut *statuses),
            gram
        );
    }
}
