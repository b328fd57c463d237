//! Products with any inner size, and transposed, shared and added operands.

use super::configurations;
use crate::support::inputs::{Source, flatten, packed};
use crate::support::{assert_same_bits, is_blank, label};
use batchmat::math::{SMatrix, SymMatrix};
use batchmat::{AsBatch, Batch, Real, Shared, Status, Storage, SymmetricBatch, Transposed};

for_both_types!(
    sums_are_in_order_and_then_take_the_term,
    similarities_are_in_order_and_then_take_the_term,
    the_matrix_types_add_the_same_bits,
    a_bad_term_is_flagged,
    zeros_keep_their_sign_and_a_nan_stays_in_its_product,
);

/// Rows, inner size, columns and a count, for each kind of kernel and each edge of its blocks.
const SHAPES: [[usize; 4]; 12] = [
    [1, 1, 1, 133],
    [2, 4, 3, 37],
    [3, 3, 3, 21],
    [4, 4, 1, 21],
    [4, 20, 4, 19],
    [6, 6, 6, 35],
    [7, 8, 5, 17],
    [5, 32, 1, 5],
    [3, 33, 2, 18],
    [25, 24, 35, 2],
    [40, 3, 1, 3],
    [7, 270, 33, 2],
];

type Flat<T> = Batch<T, Vec<T>>;

fn batch<T: Real>(source: &mut Source, [rows, columns, count]: [usize; 3]) -> Flat<T> {
    let entries = flatten::<T>((0..count).map(|_| source.normal(rows, columns)));
    Batch::rectangular(entries, rows, columns).unwrap()
}

/// The batch with the `entry` of each matrix, row and column.
fn from_fn<T: Real>(
    [rows, columns, count]: [usize; 3],
    entry: impl Fn(usize, usize, usize) -> T,
) -> Flat<T> {
    let entries = (0..count * rows * columns)
        .map(|e| entry(e / (rows * columns), e / columns % rows, e % columns));
    Batch::rectangular(entries.collect(), rows, columns).unwrap()
}

/// An entry of matrix `m`, or of the only one.
fn at<T: Real>(batch: &Flat<T>, m: usize, i: usize, j: usize) -> T {
    let shape = batch.shape();
    batch.as_slice()[(m % shape.count * shape.rows + i) * shape.columns + j]
}

fn size<T: Real>(batch: &Flat<T>) -> [usize; 3] {
    [batch.shape().rows, batch.shape().columns, batch.shape().count]
}

fn transposed<T: Real>(a: &Flat<T>) -> Flat<T> {
    let [rows, columns, count] = size(a);
    from_fn([columns, rows, count], |m, i, j| at(a, m, j, i))
}

fn first<T: Real>(a: &Flat<T>) -> Flat<T> {
    from_fn([size(a)[0], size(a)[1], 1], |m, i, j| at(a, m, i, j))
}

/// The symmetric matrices with these lower triangles.
fn mirrored<T: Real>(a: &Flat<T>) -> Flat<T> {
    from_fn(size(a), |m, i, j| at(a, m, i.max(j), i.min(j)))
}

/// The definition: a product, fused multiply-adds in order, and then the term.
fn product<T: Real>(a: &Flat<T>, b: &Flat<T>, c: Option<&Flat<T>>) -> Flat<T> {
    let ([rows, n, count], [_, columns, other]) = (size(a), size(b));
    from_fn([rows, columns, count.max(other)], |m, i, j| {
        let start = at(a, m, i, 0) * at(b, m, 0, j);
        let sum = (1..n).fold(start, |sum, k| at(a, m, i, k).mul_add(at(b, m, k, j), sum));
        c.map_or(sum, |c| sum + at(c, m, i, j))
    })
}

/// Factors, a term, and their first matrices.
fn operands<T: Real>([m, n, k, count]: [usize; 4]) -> [[Flat<T>; 3]; 2] {
    let mut source = Source::new(n);
    let all = [[m, n], [n, k], [m, k]].map(|[r, c]| batch::<T>(&mut source, [r, c, count]));
    [all.each_ref().map(first), all]
}

fn sums_are_in_order_and_then_take_the_term<T: Real>() {
    let engines = configurations();
    for shape in SHAPES {
        let [[one_a, one_b, one_c], [a, b, c]] = operands::<T>(shape);
        let (turned_a, turned_b, turned_one) = (transposed(&a), transposed(&b), transposed(&one_a));
        let (plain, sum) = (product(&a, &b, None), product(&a, &b, Some(&c)));
        let (of_one_a, of_one_b) =
            (product(&one_a, &b, Some(&c)), product(&a, &one_b, Some(&one_c)));
        let normal = product(&turned_b, &b, None);
        for engine in &engines {
            let context = format!("{}, {shape:?}", label(engine));
            let check =
                |a: &dyn AsBatch<T>, b: &dyn AsBatch<T>, c: Option<&dyn AsBatch<T>>, expected| {
                    let mut found = from_fn(size(expected), |_, _, _| T::ONE);
                    let report = match c {
                        Some(c) => engine.multiply_add(a, b, c, &mut found),
                        None => engine.multiply(a, b, &mut found),
                    };
                    report.unwrap().all_ok().unwrap();
                    assert_same_bits(found.as_slice(), expected.as_slice(), 1, &context);
                };
            check(&a, &Transposed(&turned_b), None, &plain);
            check(&Transposed(&turned_a), &b, Some(&Transposed(transposed(&c))), &sum);
            check(&Transposed(Shared(&turned_one)), &b, Some(&c), &of_one_a);
            check(&a, &Shared(&one_b), Some(&Shared(&one_c)), &of_one_b);
            check(&Transposed(&b), &b, None, &normal);

            let mut found = c.clone();
            engine.multiply_add_in_place(&a, &b, &mut found).unwrap().all_ok().unwrap();
            assert_same_bits(found.as_slice(), sum.as_slice(), 1, &context);
        }
    }
}

/// The sizes of [`SHAPES`] with A, S, Q and A S Aᵀ + Q, of which A or else S and Q are one matrix.
fn similarities<T: Real>(is_a_shared: bool) -> impl Iterator<Item = [Flat<T>; 4]> {
    SHAPES.into_iter().map(move |[m, n, _, count]| {
        let (mut source, [own, other]) =
            (Source::new(n), if is_a_shared { [1, count] } else { [count, 1] });
        let a = from_fn([m, n, own], |m, i, j| T::of(((m + 3 * i + 7 * j) as f64).sin()));
        let [s, q] = [n, m].map(|n| mirrored(&batch::<T>(&mut source, [n, n, other])));
        let sum = mirrored(&product(&product(&a, &s, None), &transposed(&a), Some(&q)));
        [a, s, q, sum]
    })
}

fn stored<T: Real>(full: &Flat<T>, storage: Storage) -> SymmetricBatch<T, Vec<T>> {
    let (entries, n) = (full.as_slice(), size(full)[0]);
    let entries = if storage == Storage::Full { entries.to_vec() } else { packed(entries, n) };
    SymmetricBatch::new(entries, n, storage).unwrap()
}

fn similarities_are_in_order_and_then_take_the_term<T: Real>() {
    let engines = configurations();
    for (is_a_shared, storage) in [(true, Storage::Full), (false, Storage::Packed)] {
        for [a, s, q, sum] in similarities::<T>(is_a_shared) {
            let [s, q, sum] = [s, q, sum].map(|full| stored(&full, storage));
            for engine in &engines {
                let zeros = vec![T::ZERO; sum.as_slice().len()];
                let zeros = SymmetricBatch::new(zeros, size(&a)[0], storage).unwrap();
                let mut found = if is_a_shared { q.clone() } else { zeros };
                let report = if is_a_shared {
                    engine.similarity_add_in_place(&Shared(&a), &s, &mut found)
                } else {
                    let a = Transposed(transposed(&a));
                    engine.similarity_add(&a, &Shared(&s), &Shared(&q), &mut found)
                };
                report.unwrap().all_ok().unwrap();
                let context = format!("{}, {}", label(engine), a.shape());
                assert_same_bits(found.as_slice(), sum.as_slice(), 1, &context);
            }
        }
    }
}

fn the_matrix_types_add_the_same_bits<T: Real>() {
    let [[a, b, c], _] = operands::<T>([3, 5, 3, 2]);
    let (a, b) = (SMatrix::<T, 3, 5>::from_slice(a.as_slice()), SMatrix::from_slice(b.as_slice()));
    let c = SMatrix::<T, 3, 3>::from_slice(c.as_slice());
    let (s, q) = (SymMatrix::from_product(&b, &a), SymMatrix::from_lower(&c));
    let (mut sums, mut moved) = ([c], [q]);
    batchmat::multiply_add(&Shared(a), &[b], &Shared(c), &mut sums).unwrap().all_ok().unwrap();
    batchmat::similarity_add(&Shared(a), &[s], &Shared(q), &mut moved).unwrap().all_ok().unwrap();
    assert_eq!((sums, moved), ([a * b + c], [s.similarity(&a) + q]));
}

fn a_bad_term_is_flagged<T: Real>() {
    for [m, n] in [[3, 2], [2, 6], [40, 6], [3, 40], [70, 40]] {
        let (a, s) = (from_fn([m, n, 1], |_, _, _| T::ONE), from_fn([n, n, 5], |_, _, _| T::ONE));
        let q = from_fn([m, m, 5], |index, i, j| match (index, i, j) {
            (1, 0, 1) => T::of(2.0),
            (2, 0, 1) | (3, 1, 0) => T::NAN,
            (4, 0, 1) => T::ONE + T::EPSILON,
            _ => T::ONE,
        });
        for engine in configurations() {
            let mut found = q.clone();
            let report = engine.similarity_add_in_place(&Shared(&a), &s, &mut found).unwrap();
            let flagged = [(1, Status::WrongKind), (2, Status::NonFinite), (3, Status::NonFinite)];
            assert_eq!(Vec::from_iter(report.flagged()), flagged, "{}", label(&engine));
            let (found, len) = (found.into_data(), m * m);
            assert!(is_blank(&found[len..4 * len]));
            let sum = T::of((n * n + 1) as f64);
            assert!(found[..len].iter().chain(&found[4 * len..]).all(|&entry| entry == sum));

            let mut found = q.clone();
            let report = engine.multiply_add(&Shared(&a), &Transposed(Shared(&a)), &q, &mut found);
            assert_eq!(Vec::from_iter(report.unwrap().flagged()), flagged[1..]);
        }
    }
}

fn zeros_keep_their_sign_and_a_nan_stays_in_its_product<T: Real>() {
    let engines = configurations();
    for [m, n, k, count] in SHAPES {
        let a = from_fn([m, n, count], |_, _, _| -T::ZERO);
        let b =
            from_fn([n, k, count], |m, i, j| if (m, i, j) == (1, 0, 0) { T::NAN } else { T::ONE });
        let expected = from_fn([m, k, count], |m, _, _| if m == 1 { T::NAN } else { -T::ZERO });
        for engine in &engines {
            for b in [&b as &dyn AsBatch<T>, &Transposed(transposed(&b))] {
                let mut found = from_fn([m, k, count], |_, _, _| T::ONE);
                let report = engine.multiply(&a, b, &mut found).unwrap();
                assert_eq!(Vec::from_iter(report.flagged()), [(1, Status::NonFinite)]);
                assert_same_bits(found.as_slice(), expected.as_slice(), m * k, &label(engine));
            }
        }
    }
}

#[cfg(feature = "cuda")]
mod plans {
    use super::*;
    use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, MultiplyPlan, SimilarityPlan, Stream};

    for_both_types!(factors_may_be_transposed, a_similarity_may_be_transposed);

    fn factors_may_be_transposed<T: Real>() {
        let device = Device::new(0).unwrap();
        let stream = Stream::new(&device).unwrap();
        for shape @ [_, _, columns, count] in SHAPES {
            let [_, [a, b, c]] = operands::<T>(shape);
            let (plain, sum) = (product(&a, &b, None), product(&a, &b, Some(&c)));
            let plan = MultiplyPlan::new(&device, a.shape(), columns).unwrap();
            let [turned_a, turned_b, a, b, mut x, c] =
                [transposed(&a), transposed(&b), a, b, c.clone(), c]
                    .map(|host| DeviceBatch::from_host(&device, &host).unwrap());
            let (turned_a, turned_b) = (Transposed(turned_a), Transposed(turned_b));
            let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
            let check = |x: &DeviceBatch<T>, expected: &Flat<T>| {
                let found = x.buffer().to_vec().unwrap();
                assert_same_bits(&found, expected.as_slice(), 1, &format!("{shape:?}"));
            };
            plan.multiply_add(&stream, &turned_a, &b, &c, &mut x, &mut statuses).unwrap();
            check(&x, &sum);
            plan.multiply(&stream, &a, &turned_b, &mut x, &mut statuses).unwrap();
            check(&x, &plain);
            plan.multiply_add(&stream, &turned_a, &turned_b, &c, &mut x, &mut statuses).unwrap();
            check(&x, &sum);
            let unturned = plan.multiply(&stream, &Transposed(&a), &b, &mut x, &mut statuses);
            assert_eq!(unturned.is_ok(), shape[0] == shape[1]);
        }
    }

    fn a_similarity_may_be_transposed<T: Real>() {
        let device = Device::new(0).unwrap();
        let stream = Stream::new(&device).unwrap();
        for [a, s, q, sum] in similarities::<T>(false) {
            let count = size(&a)[2];
            let copies = |one: &Flat<T>| {
                from_fn([size(one)[0], size(one)[1], count], |m, i, j| at(one, m, i, j))
            };
            let plan = SimilarityPlan::new(&device, a.shape(), Storage::Full).unwrap();
            let [a, s, q, mut x] = [transposed(&a), copies(&s), copies(&q), copies(&q)]
                .map(|host| DeviceBatch::from_host(&device, &host).unwrap());
            let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
            plan.similarity_add(&stream, &Transposed(&a), &s, &q, &mut x, &mut statuses).unwrap();
            let found = x.buffer().to_vec().unwrap();
            assert_same_bits(&found, sum.as_slice(), 1, &a.shape().to_string());
        }
    }
}
