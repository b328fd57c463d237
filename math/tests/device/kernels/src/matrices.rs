//! The functions of vectors and matrices.

use crate::{Number, Sink};
use batchmat_math::{SMatrix, SVector, SymMatrix, hint};

/// The size of the matrices that are inverted or factored.
pub const N: usize = 3;

/// `value` after `change`.
#[inline(always)]
fn with<V>(mut value: V, change: impl FnOnce(&mut V)) -> V {
    change(&mut value);
    value
}

/// Building, taking apart and copying, which round nothing.
#[inline(always)]
pub fn parts<T: Number>(data: &[T; 16], sink: &mut impl Sink) {
    type M<T> = SMatrix<T, 2, 3>;
    type Q<T> = SMatrix<T, 3, 3>;
    type S<T> = SymMatrix<T, 3>;
    type V<T> = SVector<T, 3>;
    let (a, q) = (M::from_slice(&data[..6]), Q::from_slice(&data[..9]));
    let (s, v, x) = (S::from_slice(&data[..6]), V::from_slice(&data[10..13]), data[15]);
    let (u, t) = (v.segment::<2>(1), SymMatrix::<T, 2>::from_packed([x, v[0], v[1]]));
    // Indices and strides that the compiler does not know.
    let (one, two, blank) = (hint::opaque(1), hint::opaque(2), [T::ZERO; 12]);
    // SAFETY: `data` and `blank` hold six entries at a stride of two.
    let (read, written) = unsafe {
        let written = with(blank, |to| s.write_strided(to.as_mut_ptr(), two));
        (M::read_strided(data.as_ptr(), two), written)
    };
    record!(sink;
        a, s, v, u, t, read, written, a.shape(), (s.shape(), v.shape()),
        (a[(one, two)], (s[(one, two)], v[two])),
        (M::<T>::zeros(), (S::<T>::zeros(), V::<T>::zeros())),
        (M::repeat(x), (S::repeat(x), V::repeat(x))),
        M::<T>::identity(), S::<T>::identity(), Q::from_diagonal(&v), S::from_diagonal(&v),
        M::from_fn(|i, j| q[(j, i)]), S::from_fn(|i, j| q[(i, j)]), V::from_fn(|i| q[(i, 0)]),
        M::from_rows(&[v, -v]), M::from_columns(&[u, -u, u]),
        S::from_lower(&q), S::from_upper(&q), v.to_column(),
        a.transpose(), s.transpose(), v.transpose(),
        a.row(one), a.column(two), s.row(one), s.column(two), q.diagonal(), s.diagonal(),
        a.row_iter().last(), a.column_iter().nth(1),
        (a.iter().copied().nth(4), s.iter().copied().last()),
        q.block::<1, 2>(two, one), s.block::<1, 2>(0, one), s.diagonal_block::<2>(one),
        with(a, |a| a.set_row(one, &v)), with(a, |a| a.set_column(two, &u)),
        with(q, |q| q.set_block(one, 0, &a)), with(v, |v| v.set_segment(0, &u)),
        with(q, |q| q.set_diagonal(&v)), with(s, |s| s.set_diagonal(&v)),
        with(s, |s| s.set_diagonal_block(one, &t)), with(s, |s| s[(0, two)] = x),
        with(a, |a| a.iter_mut().for_each(|entry| *entry = -*entry)),
        a.map(T::abs), s.map(T::abs), v.map(T::abs), a.zip_map(&read, |_, other| other),
        (a.cast::<f32>(), (s.cast::<f32>(), v.cast::<f32>())), a.cast::<f64>(),
        [a.is_finite(), s.is_finite(), v.is_finite()],
        M::load_strided(data, two), S::load_strided(data, two), M::load_with_strides(data, one, two),
        with(blank, |to| s.store_strided(to, two)),
        with(blank, |to| a.store_with_strides(to, one, two)),
    );
}

/// Sums, products and the closed forms.
#[inline(always)]
pub fn algebra<T: Number>(input: &[SMatrix<T, 4, 4>; 2], sink: &mut impl Sink) {
    let [p, q] = input;
    let (a, b, m) = (p.block::<2, 3>(0, 0), q.block::<2, 3>(0, 0), q.block::<3, 3>(1, 1));
    let (s, t) = (SymMatrix::<T, 3>::from_lower(&p.block(1, 1)), SymMatrix::from_lower(&m));
    let (u, v, x) = (p.row(3).segment::<3>(0), q.row(3).segment::<3>(0), q[(0, 3)]);
    macro_rules! elementwise {
        ($(($a:ident, $b:ident)),*) => {$(record!(sink;
            -$a, $a + $b, $a - $b, $a * x, $a / x, $a.component_mul(&$b),
            with($a, |c| { *c += $b; *c *= x; *c -= $a; *c /= x }),
            $a.dot(&$b), $a.norm_squared(), $a.norm(),
        );)*};
    }
    elementwise!((a, b), (s, t), (u, v));
    record!(sink;
        m + s, s + m, m - s, s - m, [a, b, a].into_iter().sum::<SMatrix<T, 2, 3>>(),
        a * m, a * s, s * m, s * t, a * v, s * v, with(a, |c| { *c *= m; *c *= s }),
        u.outer(&v), u.cross(&v), u.normalize(), u.sum(), m.trace(), s.trace(),
        s.similarity(&a), s.quadratic_form(&v), SymMatrix::from_product(&a, &a.transpose()),
        SymMatrix::from_symmetric_part(&m), p.block::<0, 0>(0, 0).cofactor_determinant(),
    );
    macro_rules! closed_forms {
        ($($n:literal)*) => {$({
            let a = p.block::<$n, $n>(0, 0);
            let s = SymMatrix::from_lower(&a);
            record!(sink;
                [a.cofactor_determinant(), s.cofactor_determinant()], (a.adjugate(), s.adjugate()),
                (a.cofactor_inverse(), s.cofactor_inverse()),
                (a.cofactor_inverse_with_determinant(x), s.cofactor_inverse_with_determinant(x)),
            );
        })*};
    }
    closed_forms!(1 2 3 4);
}

/// What takes one call on a matrix or on its lower triangle.
#[inline(always)]
pub fn inverses<T: Number>(input: &SMatrix<T, N, { N + 2 }>, sink: &mut impl Sink) {
    let a = input.block::<N, N>(0, 0);
    let (s, b) = (SymMatrix::from_lower(&a), input.column(N));
    record!(sink;
        a.solve(&b), a.inverse(), a.symmetric_inverse(), s.inverse(), a.determinant(), a.lu().inverse(),
        (a.lu().status(), a.lu().error_estimate()), a.lu().log_determinant(),
        a.inverse().within(T::EPSILON * T::of(200.0)).is_ok(),
    );
}

/// Its LU factors, with two right-hand sides.
#[inline(always)]
pub fn lu<T: Number>(input: &SMatrix<T, N, { N + 2 }>, sink: &mut impl Sink) {
    let (lu, b) = (input.block::<N, N>(0, 0).lu(), input.block::<N, 2>(0, N));
    record!(sink;
        lu.determinant(), lu.solve(&b),
    );
}

/// The Cholesky factor of its lower triangle.
#[inline(always)]
pub fn cholesky<T: Number>(input: &SMatrix<T, N, { N + 2 }>, sink: &mut impl Sink) {
    let (cholesky, b) =
        (SymMatrix::from_lower(&input.block::<N, N>(0, 0)).cholesky(), input.block::<N, 2>(0, N));
    record!(sink;
        cholesky.solve(&b), cholesky.lower(), (cholesky.status(), cholesky.error_estimate()),
        cholesky.inverse(),
    );
}
