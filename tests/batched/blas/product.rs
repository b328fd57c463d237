//! gemm, gemv and ger. Integer entries make every answer exact.

use super::fixture::{STORAGES, each, integers, rigs};
use crate::support::inputs::Source;
use batchmat::Real;

for_both_types!(gemm, gemv_plain_and_transposed, rank_one_updates, zero_factors_read_nothing);

fn gemm<T: Real>() {
    // Entry by entry, within a tile, and past a tile or a panel in each direction.
    let sizes = [
        (9, 3, 5, 2),
        (2, 1, 9, 7),
        (3, 7, 7, 7),
        (2, 17, 1, 19),
        (2, 67, 37, 33),
        (1, 197, 3, 70),
        (1, 18, 259, 17),
    ];
    for (index, (count, rows, depth, columns)) in sizes.into_iter().enumerate() {
        let mut source = Source::new(index);
        let [a, b, c] = [(rows, depth), (depth, columns), (rows, columns)]
            .map(|(rows, columns)| integers(&mut source, count, rows, columns));
        let expected = each(count, |m| &a[m] * &b[m] * 2.0 - &c[m] * 3.0);
        for (turn, rig) in rigs().iter().enumerate() {
            let left = rig.hold_in(STORAGES[(turn + index) % 3], &a);
            let right = rig.hold_in(STORAGES[(turn + index / 2) % 3], &b);
            let mut result = rig.hold(&c);
            let (alpha, beta) = (T::of(2.0), T::of(-3.0));
            rig.blas
                .gemm(alpha, &left.view(), &right.view(), beta, &mut result.view_mut())
                .unwrap();
            assert_eq!(result.matrices(), expected, "size {index}, rig {turn}");
            if turn < STORAGES.len() {
                let plain = &mut rig.blank(count, rows, columns);
                rig.blas
                    .gemm(T::ONE, &left.view(), &right.view(), T::ZERO, &mut plain.view_mut())
                    .unwrap();
                assert_eq!(
                    plain.matrices(),
                    each(count, |m| &a[m] * &b[m]),
                    "size {index}, rig {turn}"
                );
            }
        }
    }
}

fn gemv_plain_and_transposed<T: Real>() {
    for rig in rigs() {
        for (rows, columns) in [(1, 1), (5, 3), (1, 41), (35, 71)] {
            let mut source = Source::new(rows);
            let [a, x, y] = [(rows, columns), (columns, 1), (1, rows)]
                .map(|(rows, columns)| integers(&mut source, 3, rows, columns));
            let (matrix, mut u, mut v) = (rig.hold::<T>(&a), rig.hold(&x), rig.hold(&y));
            rig.blas
                .gemv(T::of(2.0), &matrix.view(), &u.view(), -T::ONE, &mut v.view_mut())
                .unwrap();
            let y = each(3, |m| (&a[m] * &x[m]).transpose() * 2.0 - &y[m]);
            assert_eq!(v.matrices(), y);
            let transposed = matrix.view().transposed();
            rig.blas.gemv(T::ONE, &transposed, &v.view(), T::ONE, &mut u.view_mut()).unwrap();
            assert_eq!(u.matrices(), each(3, |m| (&y[m] * &a[m]).transpose() + &x[m]));
        }
    }
}

fn rank_one_updates<T: Real>() {
    for rig in rigs() {
        for (rows, columns) in [(1, 1), (0, 3), (7, 5), (19, 37)] {
            let mut source = Source::new(rows);
            let [a, x, y] = [(rows, columns), (rows, 1), (1, columns)]
                .map(|(rows, columns)| integers(&mut source, 3, rows, columns));
            let (mut matrix, u, v) = (rig.hold::<T>(&a), rig.hold(&x), rig.hold(&y));
            rig.blas.rank_one_update(&u.view(), &v.view(), &mut matrix.view_mut()).unwrap();
            assert_eq!(matrix.matrices(), each(3, |m| &a[m] + &x[m] * &y[m]));
            rig.blas.ger(T::of(-3.0), &u.view(), &v.view(), &mut matrix.view_mut()).unwrap();
            assert_eq!(matrix.matrices(), each(3, |m| &a[m] - &x[m] * &y[m] * 2.0));
        }
    }
}

fn zero_factors_read_nothing<T: Real>() {
    for rig in rigs() {
        for n in [3, 21] {
            let (blas, a, two) = (&rig.blas, integers(&mut Source::new(n), 2, n, n), T::of(2.0));
            let (held, nans) = (rig.hold::<T>(&a), rig.blank::<T>(2, n, n));
            let (held, nans, mut c) = (held.view(), nans.view(), rig.blank(2, n, n));
            let squares = |times: f64| each(2, |m| &a[m] * &a[m] * times);

            blas.gemm(T::ONE, &held, &held, T::ZERO, &mut c.view_mut()).unwrap();
            assert_eq!(c.matrices(), squares(1.0));
            blas.gemm(T::ZERO, &nans, &nans, two, &mut c.view_mut()).unwrap();
            let (line, none) = (nans.column(0).unwrap(), nans.columns(..0).unwrap());
            blas.ger(T::ZERO, &line, &line, &mut c.view_mut()).unwrap();
            assert_eq!(c.matrices(), squares(2.0));

            // With nothing to sum, BLAS's gemm still scales, and its gemv does not.
            blas.gemm(T::NAN, &none, &none.transposed(), two, &mut c.view_mut()).unwrap();
            let mut y = c.view_mut().column(0).unwrap();
            blas.gemv(T::ONE, &none, &line.rows(..0).unwrap(), two, &mut y).unwrap();
            assert_eq!(c.matrices(), squares(4.0));

            let mut y = rig.blank(2, n, 1);
            blas.gemv(T::ONE, &held, &held.column(1).unwrap(), T::ZERO, &mut y.view_mut()).unwrap();
            assert_eq!(y.matrices(), each(2, |m| &a[m] * a[m].columns(1, 1)));
        }
    }
}
