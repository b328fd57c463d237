//! The factorisations: the host's bits for any matrix, and nalgebra's values for good ones.

use crate::matrices::{mirrored, reference};
use crate::table::{Bits, Entries, Row, run};
use crate::{edge_values, rng};
use batchmat_math::{SMatrix, Status};
use math_on_device_kernels::Number;
use math_on_device_kernels::matrices::{N, cholesky, inverses, lu};
use nalgebra::DMatrix;
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

for_both_types!(good_matrices, hard_matrices);

type Input<T> = SMatrix<T, N, { N + 2 }>;

/// A general, a symmetric and a positive definite matrix in turn, so that a warp diverges.
fn good<T: Number>(k: usize, rng: &mut StdRng) -> Input<T> {
    let mut input = Input::from_fn(|_, _| T::of(rng.random_range(-1.0..1.0)));
    let a = input.block::<N, N>(0, 0);
    let kinds = [a, a + a.transpose(), a * a.transpose() + SMatrix::identity()];
    input.set_block(0, 0, &kinds[k % 3]);
    input
}

fn on_both_sides<T: Number>(inputs: &[Input<T>]) -> Vec<Row> {
    let name = |table: &str| format!("{table}_{}", T::NAME);
    let rows = run(&name("inverses"), inverses, inputs, Bits::Same).into_iter();
    let rows = rows.zip(run(&name("lu"), lu, inputs, Bits::Same));
    let rows = rows.zip(run(&name("cholesky"), cholesky, inputs, Bits::Same));
    rows.map(|((inverses, lu), cholesky)| inverses.and(lu).and(cholesky)).collect()
}

impl Row {
    /// Asserts that `call` is ok and within a relative `tolerance`, or else of the wrong kind.
    #[track_caller]
    fn checked(&mut self, call: &str, (expected, tolerance): (Option<impl Entries>, f64)) {
        let words = self.take(call);
        let [value @ .., status, _estimate] = &words[..] else { panic!("{call} has no status") };
        let (expected, expected_status) = match expected {
            Some(expected) => (expected.entries(), Status::Ok),
            None => (vec![f64::NAN; value.len()], Status::WrongKind),
        };
        assert_eq!(Status::from_code(*status as u8), expected_status, "{call}");
        let size = expected.iter().map(|x| x * x).sum::<f64>().sqrt();
        self.assert_close(call, value, &expected, tolerance * size);
    }
}

fn good_matrices<T: Number>() {
    let (rng, epsilon) = (&mut rng(), T::EPSILON.to_f64());
    let inputs: Vec<_> = (0..96).map(|k| good::<T>(k, rng)).collect();
    for (input, mut row) in inputs.iter().zip(on_both_sides(&inputs)) {
        let (a, b) = (reference(&input.block::<N, N>(0, 0)), reference(&input.block::<N, 2>(0, N)));
        let s = mirrored(a.clone());
        let invert = |a: &DMatrix<f64>| {
            let inverse = a.clone().try_inverse().unwrap();
            let tolerance = 4.0 * epsilon * a.norm() * inverse.norm();
            (inverse, tolerance)
        };
        let ((x, general), (y, symmetric)) = (invert(&a), invert(&s));
        let (det, cholesky) = (a.determinant(), s.clone().cholesky());
        expect!(row.checked;
            a.inverse() => (Some(&x), general),
            a.symmetric_inverse() => ((a == s).then_some(&y), symmetric),
            s.inverse() => (Some(&y), symmetric),
            lu.solve(&b) => (Some(&x * &b), general),
            a.solve(&b) => (Some(&x * b.columns(0, 1)), general),
            a.lu().inverse() => (Some(&x), general),
            lu.determinant() => (Some(det), general),
            a.determinant() => (Some(det), general),
            a.lu().log_determinant() => (Some([det.signum(), det.abs().ln()]), general),
            cholesky.lower() => (cholesky.as_ref().map(|factor| factor.l()), symmetric),
            cholesky.solve(&b) => (cholesky.as_ref().map(|factor| factor.solve(&b)), symmetric),
            cholesky.inverse() => (cholesky.as_ref().map(|factor| factor.inverse()), symmetric),
        );
        let calls = [
            "(a.lu().status(), a.lu().error_estimate())",
            "(cholesky.status(), cholesky.error_estimate())",
        ];
        let outcomes = calls.map(|call| row.take(call)).concat();
        assert_eq!([outcomes[0], outcomes[2]], [0.0, if cholesky.is_some() { 0.0 } else { 4.0 }]);
        assert_eq!([outcomes[1] < 0.125, outcomes[3] < 0.125], [true, cholesky.is_some()]);
        let estimate = input.block::<N, N>(0, 0).inverse().error_estimate().to_f64();
        expect!(row.exact;
            a.inverse().within(T::EPSILON * T::of(200.0)).is_ok() => estimate <= 200.0 * epsilon,
        );
        row.finish();
    }
}

/// The host's tests hold such matrices to their answers, so equal bits are enough.
fn hard_matrices<T: Number>() {
    let (edges, rng) = (edge_values::<T>(), &mut rng());
    let mut inputs = Vec::new();
    for k in 0..960 {
        let mut input = good::<T>(k, rng);
        let mut units = || [(); N + 2].map(|()| T::of(10_f64.powf(rng.random_range(-6.0..6.0))));
        let (rows, columns) = (units(), units());
        match k / 3 % 6 {
            // Sparse and in mixed units, which takes the careful path.
            0 => {
                let band = |i: usize, j| T::of(f64::from(i.abs_diff(j) < 2));
                input = Input::from_fn(|i, j| input[(i, j)] * band(i, j) * rows[i] * columns[j]);
            }
            1 => input = Input::from_fn(|i, j| input[(i, j)] * (rows[i] * rows[j])),
            2 => input = input.map(|x| T::of(x.to_f64().round())),
            3 => input *= *edges.choose(rng).unwrap(),
            4 => input.set_row(N - 1, &(input.row(0) * T::of(0.3) + input.row(1))),
            _ => {
                let (i, j, x) = (rng.random_range(0..N), rng.random_range(0..N), edges.choose(rng));
                [input[(i, j)], input[(j, i)]] = [*x.unwrap(); 2];
            }
        }
        inputs.push(input);
    }
    let mut seen = Vec::new();
    for mut row in on_both_sides(&inputs) {
        let calls = ["a.inverse()", "a.symmetric_inverse()"];
        seen.extend(calls.map(|call| Status::from_code(row.take(call)[N * N] as u8)));
    }
    assert!(Status::ALL.iter().all(|status| seen.contains(status)));
}
