use super::configurations;
use crate::support::inputs::{Source, flatten, packed};
use crate::support::{assert_same_bits, engines, label};
use batchmat::math::{SMatrix, SymMatrix};
use batchmat::{Batch, Engine, Real, Report, Shared, Storage, SymmetricBatch, Transposed};

for_both_types!(
    a_shared_matrix_solves_as_its_copies_do,
    a_shared_right_hand_side_is_as_its_copies,
    a_sole_shared_input_is_repeated,
);

/// A size, the columns of B and a count, for each kind of kernel.
const SYSTEMS: [[usize; 3]; 8] = [
    [1, 1, 300],
    [3, 1, 203],
    [4, 3, 70],
    [9, 1, 37],
    [16, 2, 19],
    [10, 300, 3],
    [40, 1, 3],
    [130, 1, 2],
];

/// Kinds of [`Source::assorted`]: good, not finite, singular, and in mixed units.
const KINDS: [usize; 4] = [11, 0, 2, 7];

/// Checks that two calls give the same bits, statuses and estimates.
#[track_caller]
fn same<T: Real>(engine: &Engine, found: (Vec<T>, Report), expected: &(Vec<T>, Report)) {
    let context = format!("{}, {} elements", label(engine), found.0.len());
    assert_eq!(found.1.statuses(), expected.1.statuses(), "{context}");
    assert_same_bits(&found.0, &expected.0, 1, &context);
    let [found, expected] = [&found.1, &expected.1].map(|it| it.error_estimates().unwrap());
    assert_same_bits(found, expected, 1, &context);
}

/// What `call` writes to a batch of this shape.
fn written<T: Real>(
    [rows, columns, count]: [usize; 3],
    call: impl FnOnce(&mut Batch<T, Vec<T>>) -> batchmat::Result<Report>,
) -> (Vec<T>, Report) {
    let mut x = Batch::rectangular(vec![T::ONE; count * rows * columns], rows, columns).unwrap();
    let report = call(&mut x).unwrap();
    (x.into_data(), report)
}

fn a_shared_matrix_solves_as_its_copies_do<T: Real>() {
    for engine in configurations() {
        for shape @ [n, columns, count] in SYSTEMS {
            let mut source = Source::new(n);
            let mut b = flatten::<T>((0..count).map(|_| source.normal(n, columns)));
            b[n * columns] = T::NAN;
            let b = Batch::rectangular(b, n, columns).unwrap();
            for &kind in &KINDS[..if n <= 16 { 4 } else { 1 }] {
                let one = Batch::new(flatten::<T>([source.assorted::<T>(n, kind)]), n).unwrap();
                let copies = Batch::new(one.as_slice().repeat(count), n).unwrap();
                let expected = written(shape, |x| engine.solve(&copies, &b, x));
                same(&engine, written(shape, |x| engine.solve(&Shared(&one), &b, x)), &expected);
                if n <= 4 {
                    let (factors, _) = engine.factor(&Shared(&one)).unwrap();
                    let found = written(shape, |x| engine.solve_factored(&factors, &b, x));
                    same(&engine, found, &expected);
                    let found = written(shape, |x| engine.solve(&Transposed(Shared(&one)), &b, x));
                    let expected = written(shape, |x| engine.solve(&Transposed(&copies), &b, x));
                    same(&engine, found, &expected);
                }
            }
        }
    }
}

fn a_shared_right_hand_side_is_as_its_copies<T: Real>() {
    for engine in configurations() {
        for shape @ [n, columns, count] in SYSTEMS {
            let mut source = Source::new(n);
            let kind = |m: usize| if n <= 16 { KINDS[m % 4] } else { KINDS[0] };
            let a = flatten::<T>((0..count).map(|m| source.assorted::<T>(n, kind(m))));
            let (a, b) = (Batch::new(a, n).unwrap(), flatten::<T>([source.normal(n, columns)]));
            let copies = Batch::rectangular(b.repeat(count), n, columns).unwrap();
            let b = Shared(Batch::rectangular(b, n, columns).unwrap());
            let expected = written(shape, |x| engine.solve(&a, &copies, x));
            same(&engine, written(shape, |x| engine.solve(&a, &b, x)), &expected);
        }
    }
}

fn a_sole_shared_input_is_repeated<T: Real>() {
    let (n, count) = (3, 5);
    for engine in configurations() {
        for kind in KINDS {
            let one = Batch::new(flatten::<T>([Source::new(kind).assorted::<T>(n, kind)]), n);
            let one = Shared(one.unwrap());
            let copies = Batch::new(one.0.as_slice().repeat(count), n).unwrap();
            let shape = [n, n, count];
            let expected = written(shape, |x| engine.invert(&copies, x));
            same(&engine, written(shape, |x| engine.invert(&one, x)), &expected);
            let expected = written(shape, |x| engine.solve(&copies, &copies, x));
            same(&engine, written(shape, |x| engine.solve(&one, &one, x)), &expected);

            let (mut found, mut expected) = (vec![T::ONE; count], vec![T::ONE; count]);
            let reports =
                [engine.determinant(&one, &mut found), engine.determinant(&copies, &mut expected)];
            let [first, second] = reports.map(Result::unwrap);
            same(&engine, (found, first), &(expected, second));
        }
        let full = flatten::<T>([Source::new(n).covariance(n, n)]);
        let one = SymMatrix::<T, 3>::from_slice(&packed(&full, n));
        let mut inverses = [one; 4];
        engine.invert_symmetric(&Shared(one), &mut inverses).unwrap().all_ok().unwrap();
        assert_eq!(inverses, [one.inverse().ok().unwrap(); 4]);
    }
}

#[test]
fn a_shared_matrix_reaches_every_thread_and_chunk() {
    let a = SMatrix::from([[2.0, 0.0], [1.0, 1.0]]);
    let b = Vec::from_iter((0..20_000).map(|m| [[f64::from(2 * m)], [f64::from(m + 1)]]));
    for engine in configurations() {
        let mut x = vec![[[0.0]; 2]; b.len()];
        engine.solve(&Shared(a), &b, &mut x).unwrap().all_ok().unwrap();
        assert!((0..).zip(&x).all(|(m, x)| *x == [[f64::from(m)], [1.0]]), "{}", label(&engine));
    }
}

#[test]
fn bad_shapes_name_the_operand_and_write_nothing() {
    let (one, b, two) = ([[1.0f32, 0.0], [0.0, 1.0]], [[[1.0f32]; 2]; 3], vec![1.0f32; 8]);
    let packed = SymmetricBatch::new(&two[..3], 2, Storage::Packed).unwrap();
    for engine in engines() {
        let (mut x, mut squares) = ([[[7.0f32]; 2]; 3], [[[7.0f32; 2]; 2]; 3]);
        let (two, (unshared, _)) = (Batch::new(&two, 2).unwrap(), engine.factor(&[one]).unwrap());
        let errors = [
            engine.solve(&[one], &b, &mut x),
            engine.solve_factored(&unshared, &b, &mut x),
            engine.solve(&Shared(two), &b, &mut x),
            engine.determinant(&Shared(two), &mut [0.0; 2]),
            engine.factor(&Shared(two)).map(|(_, report)| report),
            engine.solve(&[one; 3], &Shared([[1.0]; 3]), &mut x),
            engine.solve(&Shared(one), &b, &mut x[..2]),
            engine.multiply(&Shared(one), &Transposed(&b), &mut squares),
            engine.multiply_add(&Shared(one), &b, &b[..2], &mut x),
            engine.multiply_add(&Shared(one), &b, &Shared(one), &mut x),
            engine.similarity_add(&[one; 3], &Shared(one), &Shared(packed), &mut squares),
        ];
        assert_eq!(
            errors.map(|error| error.unwrap_err().to_string()),
            [
                "the right-hand side must have the shape (1, 2, 1), not (3, 2, 1)",
                "the right-hand side must have the shape (1, 2, 1), not (3, 2, 1)",
                "the input must have the shape (1, 2, 2), not (2, 2, 2)",
                "the input must have the shape (1, 2, 2), not (2, 2, 2)",
                "the input must have the shape (1, 2, 2), not (2, 2, 2)",
                "the right-hand side must have the shape (1, 2, 1), not (1, 3, 1)",
                "the output must have the shape (3, 2, 1), not (2, 2, 1)",
                "the right operand must have the shape (3, 2, 2), not (3, 1, 2)",
                "the added term must have the shape (3, 2, 1), not (2, 2, 1)",
                "the added term must have the shape (1, 2, 1), not (1, 2, 2)",
                "the symmetric input, output and any added term must be all packed or all full",
            ]
        );
        assert_eq!((x, squares), ([[[7.0]; 2]; 3], [[[7.0; 2]; 2]; 3]));
        let report = engine.solve(&Shared(one), &b[..0], &mut x[..0]).unwrap();
        assert_eq!(report.statuses(), []);
    }
}
