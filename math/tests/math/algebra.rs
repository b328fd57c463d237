//! Sums, products and norms.

use crate::support::{Float, assert_close, matrix, packed, random, reference, rng, vector};
use batchmat_math::{SMatrix, SVector, SymMatrix};

for_both_types!(
    elementwise_operators,
    mixed_sums,
    reductions,
    products_match_nalgebra,
    products_round_in_the_stated_order,
    every_shape_has_the_bits_of_plain_sums,
    empty_sums_are_zero,
);

fn elementwise_operators<T: Float>() {
    macro_rules! check {
        ($make:expr) => {{
            let make = $make;
            let (a, b, two) = (make([2, -4, 6]), make([1, 5, -3]), T::of(2.0));
            assert_eq!(-a, make([-2, 4, -6]));
            assert_eq!(a + b, make([3, 1, 3]));
            assert_eq!(a - b, make([1, -9, 9]));
            assert_eq!(a * two, make([4, -8, 12]));
            assert_eq!(a / two, make([1, -2, 3]));
            assert_eq!(a.component_mul(&b), make([2, -20, -18]));
            assert_eq!(make([5, -3, 9]), [a, b, a].into_iter().sum());
            assert_eq!(3.0 * a.cast::<f32>(), make([6, -12, 18]).cast());
            assert_eq!(3.0 * a.cast::<f64>(), make([6, -12, 18]).cast());

            let mut c = a;
            c += b;
            c *= T::of(4.0);
            c -= a;
            c /= two;
            assert_eq!(c, make([5, 4, 3]));

            assert!(c.is_finite());
            for bad in [T::NAN, -T::INFINITY] {
                c.as_mut_slice()[2] = bad;
                assert!(!c.is_finite());
            }
        }};
    }
    check!(vector::<T, 3>);
    check!(|row: [i32; 3]| matrix::<T, 1, 3>([row]));
    check!(|entries: [i32; 3]| packed::<T, 2>(&entries));
}

fn mixed_sums<T: Float>() {
    let (mut a, s) = (matrix::<T, 2, 2>([[10, 20], [30, 40]]), packed::<T, 2>(&[1, 2, 3]));
    assert_eq!([a + s, s + a], [matrix([[11, 22], [32, 43]]); 2]);
    assert_eq!([a - s, -(s - a)], [matrix([[9, 18], [28, 37]]); 2]);
    a += s * T::of(3.0);
    a -= s;
    assert_eq!(a, matrix([[12, 24], [34, 46]]));
}

fn reductions<T: Float>() {
    let (u, v) = (vector::<T, 3>([2, 3, 6]), vector([1, -5, 4]));
    assert_eq!([u.dot(&v), u.norm_squared(), u.norm(), v.sum()], [11.0, 49.0, 7.0, 0.0].map(T::of));
    assert_eq!(u.cross(&v), vector([42, -2, -13]));
    assert_eq!(u.outer(&vector([1, -1])), matrix([[2, -2], [3, -3], [6, -6]]));
    assert_eq!(vector::<T, 2>([0, -4]).normalize(), vector([0, -1]));

    let a = matrix::<T, 2, 2>([[1, 2], [4, 10]]);
    assert_eq!([a.trace(), a.norm(), a.dot(&a.transpose())], [11.0, 11.0, 117.0].map(T::of));
    let s = packed::<T, 2>(&[1, 2, 4]);
    assert_eq!([s.trace(), s.norm(), s.dot(&packed(&[1, 1, 0]))], [5.0; 3].map(T::of));
    assert_eq!(s.quadratic_form(&vector([3, 1])), T::of(25.0));
}

fn products_match_nalgebra<T: Float>() {
    let rng = &mut rng();
    for _ in 0..20 {
        let (a, b) = (random::<T, 2, 5>(rng), random::<T, 5, 3>(rng));
        let square = random::<T, 5, 5>(rng);
        let (s, t) = (SymMatrix::from_lower(&square), SymMatrix::from_upper(&square));
        let v = random::<T, 5, 1>(rng).column(0);
        let (ra, rb, rv) = (reference(a), reference(b), reference(v.to_column()));
        let (rs, rt) = (reference(s.to_matrix()), reference(t.to_matrix()));

        // Five terms under 1: the partial sums are under 1 to 5, and each is rounded once.
        let limit = 15.0;
        assert_close(a * b, &(&ra * &rb), limit);
        assert_close(a * s, &(&ra * &rs), limit);
        assert_close(s * b, &(&rs * &rb), limit);
        assert_close(s * t, &(&rs * &rt), limit);
        assert_close((a * v).to_column(), &(&ra * &rv), limit);
        assert_close((s * v).to_column(), &(&rs * &rv), limit);
        let gram = SymMatrix::from_product(&a, &a.transpose());
        assert_close(gram.to_matrix(), &(&ra * ra.transpose()), limit);
        assert_close(s.similarity(&a).to_matrix(), &(&ra * &rs * ra.transpose()), 10.0 * limit);

        let mut c = a;
        c *= square;
        c *= s;
        assert_close(c, &(&ra * reference(square) * &rs), 10.0 * limit);
    }
}

fn products_round_in_the_stated_order<T: Float>() {
    let rng = &mut rng();
    let fused =
        |a: SVector<T, 3>, b: SVector<T, 3>| a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]));
    for _ in 0..20 {
        let (a, s) = (random::<T, 2, 3>(rng), SymMatrix::from_lower(&random::<T, 3, 3>(rng)));
        let left = SMatrix::from_fn(|i, j| fused(a.row(i), s.column(j)));
        assert_eq!(a * s, left);
        assert_eq!(s.similarity(&a), SymMatrix::from_fn(|i, j| fused(left.row(i), a.row(j))));
    }
}

fn empty_sums_are_zero<T: Float>() {
    assert_eq!(SMatrix::<T, 2, 0>::zeros() * SMatrix::<T, 0, 1>::zeros(), matrix([[0], [0]]));
    assert_eq!(SymMatrix::<T, 0>::zeros().trace(), T::ZERO);
}

/// The sizes leave every count of spare lanes in a vector, and pass the largest that uses vectors.
fn every_shape_has_the_bits_of_plain_sums<T: Float>() {
    fn plain<T: Float, const R: usize, const K: usize, const C: usize>(
        a: SMatrix<T, R, K>,
        b: SMatrix<T, K, C>,
    ) -> SMatrix<T, R, C> {
        SMatrix::from_fn(|i, j| {
            (1..K).fold(a[(i, 0)] * b[(0, j)], |sum, k| a[(i, k)].mul_add(b[(k, j)], sum))
        })
    }
    fn check<T: Float, const R: usize, const K: usize, const C: usize>() {
        let rng = &mut rng();
        let (a, b, c) = (random::<T, R, K>(rng), random::<T, K, C>(rng), random::<T, K, R>(rng));
        let s = SymMatrix::<T, K>::from_lower(&random(rng));
        assert_eq!(a * b, plain(a, b));
        assert_eq!((a * s, s * b), (plain(a, s.into()), plain(s.into(), b)));
        assert_eq!(SymMatrix::from_product(&a, &c), SymMatrix::from_lower(&plain(a, c)));
        assert_eq!(
            s.similarity(&a),
            SymMatrix::from_lower(&plain(plain(a, s.into()), a.transpose()))
        );
    }
    check::<T, 1, 1, 1>();
    check::<T, 2, 3, 5>();
    check::<T, 3, 2, 7>();
    check::<T, 7, 4, 1>();
    check::<T, 5, 6, 2>();
    check::<T, 8, 8, 8>();
    check::<T, 3, 9, 6>();
}
