//! The results that are unique, against faer's in `Complex<f64>`.

use super::*;
use faer::linalg::solvers::{DenseSolveCore, Solve, SolveLstsq};
use faer::{MatRef, Side};

for_types!([f32 f64 c32 c64]: square_problems_agree, tall_problems_agree);

type Theirs<'a> = MatRef<'a, Complex<f64>>;

fn theirs(a: &Wide) -> Theirs<'_> {
    MatRef::from_column_major_slice(a.as_slice(), a.nrows(), a.ncols())
}

fn ours(a: Theirs<'_>) -> Wide {
    Wide::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)])
}

fn column(values: Vec<f64>) -> Wide {
    Wide::from_iterator(values.len(), 1, values.into_iter().map(real))
}

/// Enough matrices for whole packs of lanes, rounded to the type.
fn drawn_by<T: Field>(mut draw: impl FnMut() -> Wide) -> Vec<Wide> {
    wide(&batch::<T>(&Vec::from_iter((0..17).map(|_| draw()))))
}

/// Checks what `call` writes in every configuration against the `expected` results of well-conditioned problems.
#[track_caller]
fn assert_agrees<X: Field>(
    expected: impl Iterator<Item = Wide>,
    call: impl Fn(&Engine, &mut Batch<X, Vec<X>>) -> batchmat::Result<Report>,
) {
    let expected = Vec::from_iter(expected);
    let (found, report) = agreed(|engine| {
        let mut x = output(expected.len(), expected[0].nrows(), expected[0].ncols());
        let report = call(engine, &mut x).unwrap();
        (vec![wide(&x)], report)
    });
    report.all_ok().unwrap();
    for (found, expected) in found[0].iter().zip(&expected) {
        assert!(
            size(&(found - expected)) <= 100.0 * epsilon::<X>() * size(expected),
            "{found} for {expected}"
        );
    }
}

fn square_problems_agree<T: Field>() {
    for n in [1, 2, 3, 4, 5, 7, 8, 11] {
        let rng = &mut rng(n);
        let spectrum = diagonal(&Vec::from_iter((0..n).map(|i| 1.0 + i as f64 / 4.0)));
        let general = drawn_by::<T>(|| orthonormal::<T>(n, n, rng) * &spectrum);
        let definite = drawn_by::<T>(|| {
            let q = orthonormal::<T>(n, n, rng);
            (&q * &spectrum * q.adjoint()).hermitian_part()
        });
        let sides = drawn_by::<T>(|| random::<T>(n, 2, rng));
        let [a, h, b] = [&general, &definite, &sides].map(|all| batch::<T>(all));

        let inverses = general.iter().map(|a| ours(theirs(a).partial_piv_lu().inverse().as_ref()));
        assert_agrees(inverses, |engine, x| engine.invert(&a, x));
        let solve = |(h, b)| ours(theirs(h).llt(Side::Lower).unwrap().solve(theirs(b)).as_ref());
        assert_agrees(definite.iter().zip(&sides).map(solve), |engine, x| {
            engine.solve_definite(&h, &b, x)
        });
        let values = definite
            .iter()
            .map(|h| column(theirs(h).self_adjoint_eigenvalues(Side::Lower).unwrap()));
        assert_agrees::<T::Part>(values, |engine, x| engine.eigenvalues(&h, x));
    }
}

fn tall_problems_agree<T: Field>() {
    for (m, n) in [(2, 2), (3, 3), (7, 2), (20, 3), (21, 3), (24, 4), (25, 4), (40, 7)] {
        let rng = &mut rng(m);
        let spectrum = diagonal(&Vec::from_iter((0..n).map(|i| 1.0 + i as f64 / 4.0)));
        let tall =
            drawn_by::<T>(|| orthonormal::<T>(m, n, rng) * &spectrum * orthonormal::<T>(n, n, rng));
        let sides = drawn_by::<T>(|| random::<T>(m, 4, rng));
        let (a, b) = (batch::<T>(&tall), batch::<T>(&sides));

        let fit = |(a, b)| ours(theirs(a).qr().solve_lstsq(theirs(b)).as_ref());
        assert_agrees(tall.iter().zip(&sides).map(fit), |engine, x| {
            engine.least_squares(&a, &b, x)
        });
        let upper = |a| {
            let r = ours(theirs(a).qr().thin_R());
            Wide::from_fn(n, n, |i, j| r[(i, j)] * r[(i, i)].conj() / r[(i, i)].norm())
        };
        assert_agrees(tall.iter().map(upper), |engine, x| engine.qr_upper(&a, x));
        let values = tall.iter().map(|a| column(theirs(a).singular_values().unwrap()));
        assert_agrees::<T::Part>(values, |engine, x| engine.singular_values(&a, x));
    }
}
