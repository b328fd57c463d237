use super::{agree, configurations, few};
use crate::support::inputs::{Source, flatten, packed};
use crate::support::reference::{matrices, relative_error};
use crate::support::{assert_same_bits, is_blank};
use batchmat::math::{SMatrix, SymMatrix};
use batchmat::{Batch, Engine, Real, Status, Storage, SymmetricBatch};

for_both_types!(
    products_match_nalgebra_everywhere,
    similarities_match_nalgebra_everywhere,
    the_matrix_types_give_the_same_bits,
    bad_operands_are_flagged,
    a_bad_operand_spares_its_neighbours,
);

/// Rows, inner size and columns. The last ones are too long for a GPU thread, or for shared memory.
fn shapes() -> impl Iterator<Item = [usize; 3]> {
    let each_size = (1..=32).map(|n| [n, n, n]);
    let oblong = [
        [2, 5, 1],
        [5, 2, 7],
        [20, 4, 4],
        [1, 16, 3],
        [37, 10, 2],
        [11, 17, 40],
        [70, 3, 2],
        [140, 32, 9],
    ];
    each_size.chain(oblong)
}

fn products_match_nalgebra_everywhere<T: Real>() {
    for [m, n, k] in shapes() {
        let (mut source, count) = (Source::new(n), few(n.max(m)));
        let a = flatten::<T>((0..count).map(|_| source.integers(m, n, 99, 1.0)));
        let b = flatten::<T>((0..count).map(|_| source.integers(n, k, 99, 1.0)));
        let exact =
            flatten::<T>(matrices(&a, m, n).iter().zip(matrices(&b, n, k)).map(|(a, b)| a * b));
        let (a, b) = (Batch::rectangular(a, m, n).unwrap(), Batch::rectangular(b, n, k).unwrap());
        agree(&configurations(), m * k, |engine| {
            let mut c = Batch::rectangular(vec![T::NAN; exact.len()], m, k).unwrap();
            let report = engine.multiply(&a, &b, &mut c).unwrap();
            assert_eq!(c.as_slice(), exact);
            (c.into_data(), report)
        });
    }
}

fn similarities_match_nalgebra_everywhere<T: Real>() {
    let engines = configurations();
    for [m, n, _] in shapes() {
        let (mut source, count) = (Source::new(n), few(n.max(m)) / 2);
        let a = flatten::<T>((0..count).map(|_| source.normal(m, n)));
        let s = flatten::<T>((0..count).map(|_| source.covariance(n, n)));
        let similarity = |engine: &Engine, s: &[T], storage: Storage| {
            let mut result =
                SymmetricBatch::new(vec![T::NAN; count * storage.len(m)], m, storage).unwrap();
            let (a, s) = (
                Batch::rectangular(&a, m, n).unwrap(),
                SymmetricBatch::new(s, n, storage).unwrap(),
            );
            let report = engine.similarity(&a, &s, &mut result).unwrap();
            report.all_ok().unwrap();
            (result.into_data(), report)
        };
        agree(&engines, m * m, |engine| similarity(engine, &s, Storage::Full));

        let full = similarity(&engines[0], &s, Storage::Full).0;
        for ((a, s), found) in
            matrices(&a, m, n).iter().zip(matrices(&s, n, n)).zip(matrices(&full, m, m))
        {
            assert_eq!(found, found.transpose());
            assert!(relative_error(&found, &(a * s * a.transpose())) < 20.0 * T::EPSILON.to_f64());
        }
        for engine in &engines {
            let found = similarity(engine, &packed(&s, n), Storage::Packed).0;
            assert_same_bits(&found, &packed(&full, m), 1, "packed");
        }
    }
}

fn the_matrix_types_give_the_same_bits<T: Real>() {
    let mut source = Source::new(1);
    let a = SMatrix::<T, 2, 5>::from_slice(&flatten([source.normal(2, 5)]));
    let b = SMatrix::<T, 5, 5>::from_slice(&flatten([source.normal(5, 5)]));
    let s = SymMatrix::from_lower(&b);
    for engine in configurations() {
        let (mut product, mut moved) = ([a], [SymMatrix::<T, 2>::identity()]);
        let (mut inverse, mut weights, mut solution) = ([b], [s], [a.transpose()]);
        let reports = [
            engine.multiply(&[a], &[b], &mut product),
            engine.similarity(&[a], &[s], &mut moved),
            engine.invert_in_place(&mut inverse),
            engine.invert_symmetric_in_place(&mut weights),
            engine.solve(&[b], &[a.transpose()], &mut solution),
        ];
        reports.into_iter().for_each(|report| report.unwrap().all_ok().unwrap());
        assert_eq!((product[0], moved[0]), (a * b, s.similarity(&a)));
        assert_eq!((Ok(inverse[0]), Ok(weights[0])), (b.inverse().ok(), s.inverse().ok()));
        assert_eq!(Ok(solution[0]), b.solve(&a.transpose()).ok());
    }
}

fn bad_operands_are_flagged<T: Real>() {
    let (zero, one) = (T::ZERO, T::ONE);
    for engine in configurations() {
        let a = [[[one, zero]], [[one, zero]], [[T::MAX, zero]], [[one, zero]]];
        let s = [one, T::INFINITY, one, zero].map(|corner| [[T::of(2.0), corner], [one, one]]);
        let mut result = [[[zero]]; 4];
        let report = engine.similarity(&a, &s, &mut result).unwrap();
        assert_eq!(
            report.statuses(),
            [Status::Ok, Status::NonFinite, Status::NonFinite, Status::WrongKind]
        );
        assert!(result[0] == [[T::of(2.0)]] && is_blank(result[1..].as_flattened().as_flattened()));

        let mut product = [[[zero; 2]]; 4];
        let report = engine.multiply(&a, &s, &mut product).unwrap();
        assert_eq!(
            report.statuses(),
            [Status::Ok, Status::NonFinite, Status::NonFinite, Status::Ok]
        );
        assert!(is_blank(product[1..3].as_flattened().as_flattened()));
    }
}

fn a_bad_operand_spares_its_neighbours<T: Real>() {
    for (m, n) in [(4, 4), (3, 6), (12, 12), (20, 13), (32, 32)] {
        let mut source = Source::new(n);
        let mut a = flatten::<T>((0..5).map(|_| source.normal(m, n)));
        let mut s = flatten::<T>((0..5).map(|_| source.covariance(n, n)));
        (a[2 * m * n - 1], s[4 * n * n - n - 1]) = (T::NAN, T::of(1e3));
        let (a, s) = (
            Batch::rectangular(a, m, n).unwrap(),
            SymmetricBatch::new(s, n, Storage::Full).unwrap(),
        );
        agree(&configurations(), m * m, |engine| {
            let mut result =
                SymmetricBatch::new(vec![T::ONE; 5 * m * m], m, Storage::Full).unwrap();
            let report = engine.similarity(&a, &s, &mut result).unwrap();
            assert_eq!(
                Vec::from_iter(report.flagged()),
                [(1, Status::NonFinite), (3, Status::WrongKind)]
            );
            let result = result.into_data();
            assert!(result.chunks(m * m).map(is_blank).eq([false, true, false, true, false]));
            (result, report)
        });
    }
}
