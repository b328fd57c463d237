//! The same bits on the matrix types, in `map`, and from shared and column-major operands.

use super::*;
use batchmat::math::{Checks, ComplexSquare, Eigen, Number, SMatrix, SVector, Svd, SymMatrix, map};
use batchmat::{Adjoint, Error, Lower, Shared, Status, Transposed, Upper};
use bytemuck::{bytes_of, cast_slice};

for_types!([f32 f64 c64]: shared_and_turned_inputs_change_no_bit, every_form_has_one_decomposition);

fn typed<T: Field, X: bytemuck::Pod>(batch: &Batch<T, Vec<T>>) -> Vec<X> {
    cast_slice(batch.as_slice()).to_vec()
}

/// Random matrices, of which one is so nearly singular that it takes the careful path.
fn sample<T: Field>(m: usize, n: usize) -> Vec<Wide> {
    let rng = &mut rng(m + n);
    let mut all = Vec::from_iter((0..21).map(|_| random::<T>(m, n, rng)));
    all[5] = Wide::repeat(m, n, real(1.0)) + &all[5] * real(epsilon::<T>() * 200.0);
    all
}

map!(
    struct Geometry;

    fn geometry<T: Number>(
        a: &SMatrix<T, 4, 3>,
        b: &SVector<T, 4>,
        x: &mut SVector<T, 3>,
        eigen: &mut Eigen<T, 3>,
        svd: &mut Svd<T, 4, 3, 3>,
    ) -> Checks<T> {
        let mut checks = Checks::new();
        *eigen = checks.take(SymMatrix::from_product(&a.transpose(), a).eigen());
        *svd = checks.take(a.svd());
        *x = checks.take(a.least_squares(b));
        checks
    }
);

map!(
    struct Detect;

    fn detect<T: Number>(
        h: &SMatrix<Complex<T>, 3, 3>,
        y: &mut SVector<Complex<T>, 3>,
    ) -> Checks<T> {
        let mut checks = Checks::new();
        *y = checks.take(h.solve(y));
        checks
    }
);

#[test]
fn real_matrix_types_and_map_have_the_bits_of_a_batch() {
    let (a, b): (Vec<SMatrix<f32, 4, 3>>, Vec<SVector<f32, 4>>) =
        (typed(&batch::<f32>(&sample::<f32>(4, 3))), typed(&batch::<f32>(&sample::<f32>(4, 1))));
    let grams = Vec::from_iter(a.iter().map(|a| SymMatrix::from_product(&a.transpose(), a)));
    let (engine, [mut x, mut w, mut s]) = (&ENGINES[0], [[SVector::zeros(); 21]; 3]);
    let ([mut v, mut vh, mut r], [mut u, mut q]) =
        ([[SMatrix::zeros(); 21]; 3], [[SMatrix::zeros(); 21]; 2]);
    let report = engine.least_squares(&a, &b, &mut x).unwrap();
    engine.eigen(&grams, &mut w, &mut v).unwrap().all_ok().unwrap();
    engine.svd(&a, &mut u, &mut s, &mut vh).unwrap().all_ok().unwrap();
    engine.qr(&a, &mut q, &mut r).unwrap().all_ok().unwrap();
    let (mut mapped, mut eigens, mut svds) =
        (x.map(|x| -x), bytemuck::zeroed_vec(21), bytemuck::zeroed_vec(21));
    let statuses = batchmat::map(Geometry, (&a, &b, &mut mapped, &mut eigens, &mut svds)).unwrap();
    assert_eq!((statuses.statuses(), mapped), (report.statuses(), x));
    for i in 0..21 {
        let (eigen, svd) =
            (Eigen { values: w[i], vectors: v[i] }, Svd { u: u[i], values: s[i], vh: vh[i] });
        assert_eq!((eigens[i], svds[i]), (eigen, svd));
        assert_eq!((grams[i].eigen().ok(), a[i].svd().ok()), (Ok(eigen), Ok(svd)));
        assert_eq!(a[i].least_squares(&b[i]).into_parts(), (x[i], report.statuses()[i]));
        assert_eq!(a[i].qr().ok().map(|qr| (qr.q, qr.r)), Ok((q[i], r[i])));
        assert_eq!(a[i].transpose().wide_svd().ok().map(|it| it.vh), Ok(u[i].transpose()));
    }
}

#[test]
fn complex_matrix_types_and_map_have_the_bits_of_a_batch() {
    type C = Complex<f64>;
    let (a, b): (Vec<SMatrix<C, 3, 3>>, Vec<SVector<C, 3>>) =
        (typed(&batch::<C>(&sample::<C>(3, 3))), typed(&batch::<C>(&sample::<C>(3, 1))));
    let (engine, [mut inverses, mut grams], [mut x, mut mapped]) =
        (&ENGINES[0], [(); 2].map(|()| a.clone()), [(); 2].map(|()| b.clone()));
    let (inverted, solved) =
        (engine.invert(&a, &mut inverses).unwrap(), engine.solve(&a, &b, &mut x).unwrap());
    engine.multiply(&Adjoint(&a), &a, &mut grams).unwrap().all_ok().unwrap();
    assert_eq!(batchmat::map(Detect, (&a, &mut mapped)).unwrap().statuses(), solved.statuses());
    assert_eq!(bytes(&mapped), bytes(&x));
    for i in 0..21 {
        let (inverse, status) = a[i].inverse().into_parts();
        assert_eq!((bytes_of(&inverse), status), (bytes_of(&inverses[i]), inverted.statuses()[i]));
        assert_eq!(bytes_of(&(a[i].adjoint() * a[i])), bytes_of(&grams[i]));
    }
}

fn shared_and_turned_inputs_change_no_bit<T: Field>() {
    let (matrices, b) = (sample::<T>(4, 4), batch::<T>(&sample::<T>(4, 2)));
    for (engine, a) in
        ENGINES.iter().flat_map(|engine| [(engine, &matrices[0]), (engine, &matrices[5])])
    {
        let (copies, turned) = (batch::<T>(&vec![a.clone(); 21]), batch::<T>(&[a.adjoint()]));
        let forms: [&dyn batchmat::AsBatch<T>; 2] = [&copies, &Adjoint(Shared(&turned))];
        let [expected, found] = forms.map(|a| {
            let ([mut x, mut y], [mut q, mut r]) =
                ([(); 2].map(|()| output(21, 4, 2)), [(); 2].map(|()| output(21, 4, 4)));
            let reports = [
                engine.least_squares(a, &b, &mut x),
                engine.solve(a, &b, &mut y),
                engine.qr(a, &mut q, &mut r),
            ];
            (
                [x, y, q, r].map(|it| bits(&it).to_vec()),
                reports.map(|it| it.unwrap().statuses().to_vec()),
            )
        });
        assert!(found == expected, "{}", label(engine));
    }
}

/// The default form has GPU code of its own, and a matrix whose twins are equal takes a shorter way.
fn every_form_has_one_decomposition<T: Field>() {
    for (engine, n) in ENGINES.iter().flat_map(|engine| [2, 3, 4, 5].map(|n| (engine, n))) {
        let a = sample::<T>(n, n)[0].hermitian_part();
        let mut copies = vec![a.clone(); 21];
        copies[20][(0, 1)] *= real(1.0 + 8.0 * epsilon::<T>());
        let [one, lower, upper] =
            [a.clone(), a.lower_triangle(), a.upper_triangle()].map(|a| batch::<T>(&vec![a; 21]));
        let (mixed, single) = (batch::<T>(&copies), batch::<T>(&[a]));
        let eigen = |a: &dyn batchmat::AsSymmetric<T>| {
            let (mut values, mut vectors) = (output(21, n, 1), output(21, n, n));
            let report = engine.eigen(a, &mut values, &mut vectors).unwrap();
            report.all_ok().unwrap();
            (wide(&values).remove(19), wide(&vectors).remove(19))
        };
        let forms: [&dyn batchmat::AsSymmetric<T>; 5] =
            [&mixed, &Lower(&lower), &Upper(&upper), &Lower(Adjoint(&upper)), &Shared(&single)];
        assert!(forms.iter().all(|&a| eigen(a) == eigen(&one)), "{}, n = {n}", label(engine));

        let a = sample::<T>(n, n).remove(1);
        let svd = |a: &dyn batchmat::AsBatch<T>| {
            let (mut u, mut values, mut vh) =
                (output(21, n, n), output(21, n, 1), output(21, n, n));
            engine.svd(a, &mut u, &mut values, &mut vh).unwrap().all_ok().unwrap();
            (wide(&u), wide(&values), wide(&vh))
        };
        let expected = svd(&batch::<T>(&vec![a.clone(); 21]));
        assert!(svd(&Adjoint(&batch::<T>(&vec![a.adjoint(); 21]))) == expected, "n = {n}");
        assert!(svd(&Shared(&batch::<T>(&[a]))) == expected, "n = {n}");
    }
}

#[cfg(all(feature = "nalgebra", feature = "ndarray"))]
#[test]
fn other_libraries_have_complex_batches() {
    let a = random::<Complex<f64>>(4, 3, &mut rng(1));
    for engine in ENGINES.iter() {
        let (mut q, mut r) = (vec![Wide::zeros(4, 3)], ndarray::Array3::zeros((1, 3, 3)));
        engine
            .qr(&[nalgebra::Matrix4x3::from_column_slice(a.as_slice())], &mut q, &mut r)
            .unwrap()
            .all_ok()
            .unwrap();
        assert!(size(&(&q[0] * Wide::from_row_slice(3, 3, r.as_slice().unwrap()) - &a)) < 1e-14);
    }
}

#[test]
fn a_lower_tolerance_flags_more() {
    let (a, one) = ([[[Complex::new(2.0f32, 0.0)]]], [[[2.0f32]]]);
    let factors = ENGINES[0].cholesky(&a).unwrap().0;
    let strict = Engine::builder().tolerance(1e-9).build().unwrap();
    assert_eq!(
        strict.cholesky_lower(&factors, &mut a.clone()).unwrap().statuses(),
        [Status::IllConditioned]
    );
    assert_eq!(
        strict.singular_values(&one, &mut [[0.0]]).unwrap().statuses(),
        [Status::IllConditioned]
    );
}

#[test]
fn bad_shapes_are_errors() {
    let (engine, a) = (&ENGINES[0], [[[1.0f32; 2]; 3]]);
    let message = |result: batchmat::Result<Report>| result.unwrap_err().to_string();
    assert_eq!(
        message(engine.qr(&a, &mut [[[0.0; 3]; 3]], &mut [[[0.0; 2]; 2]])),
        "the output Q must have the shape (1, 3, 2), not (1, 3, 3)"
    );
    assert_eq!(
        message(engine.least_squares(&Transposed(&a), &[[0.0; 3]], &mut [[0.0; 3]])),
        "the right-hand side must have the shape (1, 2, 1), not (1, 3, 1)"
    );
    assert!(matches!(
        engine.eigenvalues(&output::<f32>(1, 3, 2), &mut [[0.0; 2]]),
        Err(Error::NotSquare(_))
    ));
    assert!(matches!(
        engine.singular_values(&output::<f32>(0, 513, 600), &mut output(0, 513, 1)),
        Err(Error::ShortSide { .. })
    ));
    assert!(matches!(
        engine.invert_in_place(&mut output::<Complex<f32>>(0, 513, 513)),
        Err(Error::Size { .. })
    ));
}
