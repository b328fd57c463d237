//! The CPU's own kernels: in lanes and one matrix at a time, on both sides of each size where they change.

use super::fixture::{Rig, STORAGES, assert_close, each, integers, rigs};
use crate::support::inputs::Source;
use crate::support::reference::Dense;
use batchmat::Real;
use batchmat::blas::{Diagonal, Layout, Triangle, View};

for_both_types!(
    getrf_has_the_bits_of_its_steps,
    solves_and_inverses_match_nalgebra,
    a_triangle_alone_counts,
    matrices_that_lie_end_to_end_give_the_same,
);

/// Enough for a whole pack and a part of one.
const COUNT: usize = 19;

fn on_cpu() -> impl Iterator<Item = Rig> {
    rigs().into_iter().take(STORAGES.len())
}

/// LAPACK's unblocked algorithm. Returns the pivots and the info.
fn factor_by_steps<T: Real>(a: &mut [Vec<T>]) -> (Vec<u32>, u32) {
    let (mut pivots, mut info) = (Vec::new(), 0);
    for k in 0..a.len().min(a[0].len()) {
        let larger =
            |best: usize, i: usize| if a[i][k].abs() > a[best][k].abs() { i } else { best };
        let row = (k..a.len()).fold(k, larger);
        a.swap(k, row);
        pivots.push(row as u32 + 1);
        if a[k][k] == T::ZERO && info == 0 {
            info = k as u32 + 1;
        }
        let (top, divisor) = (a[k].clone(), if a[k][k] == T::ZERO { T::ONE } else { a[k][k] });
        for row in &mut a[k + 1..] {
            row[k] /= divisor;
            (k + 1..top.len()).for_each(|j| row[j] = row[k].mul_add(-top[j], row[j]));
        }
    }
    (pivots, info)
}

fn getrf_has_the_bits_of_its_steps<T: Real>() {
    let small = [(1, 1), (3, 3), (8, 5), (5, 8), (17, 17), (32, 32)].map(|size| (size, COUNT));
    let large =
        [(2, 2), (9, 9), (33, 33), (70, 21), (21, 70), (50, 2), (100, 100)].map(|it| (it, 1));
    let cases = small.into_iter().chain(large).chain([((40, 40), COUNT)]);
    for (index, ((rows, columns), count)) in cases.enumerate() {
        let mut source = Source::new(index);
        for (turn, rig) in on_cpu().enumerate() {
            let a = each(count, |m| match (m + turn) % 5 {
                // Ties and zero pivots, and then ties in all but the last bits.
                0 => source.integers(rows, columns, 1, 0.3),
                1 => source.integers(rows, columns, 9, 1.0).map(|x| 1.0 + x * T::EPSILON.to_f64()),
                2 => source.normal(rows, columns),
                3 => source.normal(rows, columns).map(|x| if x > 2.0 { f64::NAN } else { x }),
                _ => source.normal(rows, columns).map(|x| if x > 2.0 { f64::INFINITY } else { x }),
            });
            let (mut held, steps) = (rig.hold::<T>(&a), rows.min(columns));
            let (mut pivots, mut info) = (rig.blank(count, steps, 1), rig.blank(count, 1, 1));
            rig.blas
                .getrf(&mut held.view_mut(), &mut pivots.view_mut(), &mut info.view_mut())
                .unwrap();
            let (found, pivots, info) = (held.entries(), pivots.entries(), info.entries());
            for (m, a) in a.iter().enumerate() {
                let row = |i| Vec::from_iter(a.row(i).iter().map(|&x| T::from_f64(x)));
                let mut expected = Vec::from_iter((0..rows).map(row));
                let context = format!("{rows}x{columns}, #{m}");
                let own = (pivots[m * steps..][..steps].to_vec(), info[m]);
                assert_eq!(own, factor_by_steps(&mut expected), "{context}");
                let text = |all: &[T]| format!("{all:?}");
                let found = &found[m * rows * columns..][..rows * columns];
                assert_eq!(text(found), text(&expected.concat()), "{context}");
            }
        }
    }
}

fn solves_and_inverses_match_nalgebra<T: Real>() {
    for (n, columns, count) in [
        (3, 7, COUNT),
        (11, 1, COUNT),
        (12, 12, COUNT),
        (32, 2, COUNT),
        (5, 1, 1),
        (49, 1, 2),
        (70, 65, 2),
    ] {
        let (mut source, limit) = (Source::new(n), 8.0 + 2.0 * n as f64);
        let mut a = each(count, |_| source.well_conditioned(n).map(|x| T::from_f64(x).to_f64()));
        let (b, mut inverse) = (integers(&mut source, count, n, columns), a.clone());
        assert!(inverse.iter_mut().all(Dense::try_inverse_mut));
        for rig in on_cpu() {
            let (blas, mut factors) = (&rig.blas, rig.hold::<T>(&a));
            let (mut pivots, mut info) = (rig.blank(count, n, 1), rig.blank(count, 1, 1));
            blas.getrf(&mut factors.view_mut(), &mut pivots.view_mut(), &mut info.view_mut())
                .unwrap();
            let (mut x, mut y) = (rig.hold(&b), rig.hold_in(STORAGES[n % 3], &b));
            blas.getrs(&factors.view(), &pivots.view(), &mut x.view_mut()).unwrap();
            assert_close::<T>(&x.matrices(), &each(count, |m| &inverse[m] * &b[m]), limit);
            blas.getrs_transposed(&factors.view(), &pivots.view(), &mut y.view_mut()).unwrap();
            assert_close::<T>(&y.matrices(), &each(count, |m| inverse[m].tr_mul(&b[m])), limit);
        }

        // A singular matrix keeps its factors, among neighbours that do not.
        a[count - 1].fill(0.0);
        inverse[count - 1].fill(0.0);
        for rig in on_cpu() {
            let (mut x, mut work) = (rig.hold::<T>(&a), rig.blank(count, n, 1));
            let (mut pivots, mut info) = (rig.blank(count, n, 1), rig.blank(count, 1, 1));
            rig.blas
                .getrf(&mut x.view_mut(), &mut pivots.view_mut(), &mut info.view_mut())
                .unwrap();
            let (work, flags) = (&mut work.view_mut(), &mut info.view_mut());
            rig.blas.getri(&mut x.view_mut(), &pivots.view(), work, flags).unwrap();
            assert_close::<T>(&x.matrices(), &inverse, limit);
        }
    }
}

fn a_triangle_alone_counts<T: Real>() {
    let forms =
        [Triangle::Lower, Triangle::Upper].map(|it| [(it, Diagonal::Unit), (it, Diagonal::Stored)]);
    for (n, columns, count) in [(7, 5, COUNT), (9, 1, 1), (21, 13, 5), (53, 1, 2), (53, 70, 1)] {
        for (rig, &(triangle, diagonal)) in on_cpu()
            .collect::<Vec<_>>()
            .iter()
            .flat_map(|rig| forms.as_flattened().iter().map(move |it| (rig, it)))
        {
            let is_stored = |i, j| {
                if i == j {
                    diagonal == Diagonal::Stored
                } else {
                    (i < j) == (triangle == Triangle::Upper)
                }
            };
            // Every step of solving for integers is exact.
            let mut source = Source::new(n);
            let a = each(count, |_| {
                source.integers(n, n, 9, 1.0).map(|x| if x == 0.0 { 3.0 } else { x })
            });
            let filled = |m: usize, rest: fn(bool) -> f64| {
                a[m].map_with_location(|i, j, x| if is_stored(i, j) { x } else { rest(i == j) })
            };
            let x = integers(&mut source, count, n, columns);
            let mut b = rig.hold::<T>(&each(count, |m| filled(m, f64::from) * &x[m]));
            let held = rig.hold(&each(count, |m| filled(m, |_| f64::NAN)));
            rig.blas.trsm(triangle, diagonal, &held.view(), &mut b.view_mut()).unwrap();
            assert_eq!(b.matrices(), x, "n = {n}, {triangle:?}, {diagonal:?}");
        }
    }
}

fn matrices_that_lie_end_to_end_give_the_same<T: Real>() {
    let rig = on_cpu().next().unwrap();
    for (n, layout) in [2, 6, 20]
        .into_iter()
        .flat_map(|n| [(n, Layout::row_major(COUNT, n, n)), (n, Layout::column_major(COUNT, n, n))])
    {
        let (mut source, blas) = (Source::new(n), &rig.blas);
        let mut padded = rig.hold::<T>(&each(COUNT, |_| source.normal(n, n)));
        let (mut memory, mut work) = (vec![T::ZERO; COUNT * n * n], rig.blank(COUNT, n, 1));
        let mut dense = View::new_mut(&mut memory, layout).unwrap();
        blas.copy(&padded.view(), &mut dense).unwrap();
        for a in [&mut padded.view_mut(), &mut dense.reborrow()] {
            let (mut pivots, mut info) = (rig.blank(COUNT, n, 1), rig.blank(COUNT, 1, 1));
            blas.getrf(a, &mut pivots.view_mut(), &mut info.view_mut()).unwrap();
            blas.getri(a, &pivots.view(), &mut work.view_mut(), &mut info.view_mut()).unwrap();
        }
        let mut found = rig.blank::<T>(COUNT, n, n);
        blas.copy(&dense, &mut found.view_mut()).unwrap();
        assert_eq!(found.entries(), padded.entries(), "{layout:?}");
    }
}
