//! What views accept, what they name, and how they are copied.

use super::fixture::{STORAGES, each, integers, rigs};
use crate::support::inputs::Source;
use batchmat::blas::{Blas, Complex, Layout, View};
use batchmat::{Error, Shape};
use bytemuck::Pod;
use rand::prelude::*;
use std::collections::HashSet;
use std::fmt::Debug;

#[test]
fn a_view_lies_within_its_memory() {
    let data = [0.0f32; 24];
    let fits = Layout::row_major(2, 3, 3).leading_dimension(4).offset(1);
    assert!(View::new(&data, fits).is_ok());
    let error = View::new(&data, fits.offset(2)).unwrap_err();
    assert_eq!(error.to_string(), "the view needs memory of 25 entries, but has 24");
    assert!(matches!(
        View::new(&data, Layout::column_major(1, 3, 2).leading_dimension(2)),
        Err(Error::LeadingDimension { found: 2, least: 3 })
    ));
    for huge in [
        fits.offset(usize::MAX),
        fits.batch_stride(usize::MAX),
        fits.leading_dimension(1 << 63),
        Layout::row_major(1 << 32, 1 << 16, 1 << 16),
    ] {
        assert!(matches!(View::new(&data, huge), Err(Error::ViewBounds { .. })), "{huge:?}");
    }
    assert!(View::new(&data[..0], Layout::row_major(5, 0, 3).offset(99)).is_ok());
}

#[test]
fn the_entries_of_an_output_are_distinct() {
    let (mut rng, mut data, mut accepted) = (StdRng::seed_from_u64(1), [0u32; 200], 0);
    for _ in 0..2000 {
        let [count, rows, columns] = [(); 3].map(|()| rng.random_range(1..4));
        let (leading, stride) = (rng.random_range(columns..12), rng.random_range(0..30));
        let layout =
            Layout::row_major(count, rows, columns).leading_dimension(leading).batch_stride(stride);
        let places = super::fixture::positions(Shape { count, rows, columns });
        let distinct: HashSet<_> = places.map(|[m, i, j]| m * stride + i * leading + j).collect();
        assert!(View::new(&data, layout).is_ok());
        match View::new_mut(&mut data, layout) {
            Ok(_) => {
                assert_eq!(distinct.len(), count * rows * columns, "{layout:?}");
                accepted += 1;
            }
            Err(error) => assert!(matches!(error, Error::ViewOverlap) && stride < rows * leading),
        }
    }
    assert!((1000..2000).contains(&accepted));
}

#[test]
fn a_part_must_exist() {
    let data = [0.0; 12];
    let view = View::new(&data, Layout::row_major(2, 2, 3)).unwrap();
    let error = view.columns(1..4).unwrap_err();
    assert_eq!(error.to_string(), "1..4 is not a range of the view's 3 columns");
    assert!(view.row(2).is_err() && view.column(usize::MAX).is_err());
    assert!(view.matrices(3..).is_err() && view.split_rows(3).is_err());
    assert_eq!(view.rows(2..).unwrap().shape(), Shape { count: 2, rows: 0, columns: 3 });
}

#[test]
fn parts_of_one_matrix_are_inputs_and_outputs_at_once() {
    let a = integers(&mut Source::new(0), 3, 5, 7);
    for rig in rigs() {
        let mut held = rig.hold::<f32>(&a);
        let mut whole = held.view_mut().matrices(1..).unwrap();
        let (top, bottom) = whole.reborrow().split_rows(2).unwrap();
        let (left, mut corner) = bottom.split_columns(2).unwrap();
        rig.blas.gemm(-1.0, &left, &top.columns(2..).unwrap(), 1.0, &mut corner).unwrap();
        rig.blas.fill(0.5, &mut whole.diagonal()).unwrap();
        let expected = each(3, |m| {
            let mut a = a[m].clone();
            if m > 0 {
                let product = a.view((2, 0), (3, 2)) * a.view((0, 2), (2, 5));
                a.view_mut((2, 2), (3, 5)).zip_apply(&product, |entry, term| *entry -= term);
                a.fill_diagonal(0.5);
            }
            a
        });
        assert_eq!(held.matrices(), expected);
    }
}

fn check_copies<T: Pod + PartialEq + Debug + Send + Sync>(value: impl Fn(usize) -> T) {
    let (rigs, shape) = (rigs(), Shape { count: 3, rows: 5, columns: 7 });
    let (host, entry) = (&rigs[0], |[m, i, j]: [usize; 3]| value(100 * m + 10 * i + j));
    for (rig, storage) in rigs.iter().flat_map(|rig| STORAGES.map(|storage| (rig, storage))) {
        let source = host.build(storage, shape, entry);
        let (mut there, mut moved) = (rig.blank(3, 5, 7), rig.build(storage, shape, |_| value(0)));
        let mut back = host.build(rig.storage, shape, |_| value(0));
        rig.blas.transfer(&source.view(), &mut there.view_mut()).unwrap();
        rig.blas.copy(&there.view(), &mut moved.view_mut()).unwrap();
        rig.blas.transfer(&moved.view(), &mut back.view_mut()).unwrap();
        for copy in [there, moved, back] {
            assert_eq!(copy.entries(), source.entries());
        }
    }
}

#[test]
fn views_are_copied_between_any_storages_and_sides() {
    check_copies(|x| x as f32);
    check_copies(|x| x as f64);
    // As floats, these are signalling NaNs.
    check_copies(|x| 0x7f80_0001 + x as u32);
    check_copies(|x| Complex::new(x as f32, -0.5));
    check_copies(|x| Complex::new(0.25, x as f64));
}

#[test]
fn a_bad_shape_is_named_before_anything_is_written() {
    for rig in rigs() {
        let (blas, a) = (&rig.blas, rig.blank::<f64>(2, 3, 4));
        let ones = each(2, |_| nalgebra::DMatrix::repeat(3, 3, 1.0));
        let (mut c, mut words) = (rig.hold::<f64>(&ones), rig.blank::<u32>(2, 2, 1));
        let mut info = rig.blank::<u32>(2, 1, 1);
        let errors = [
            blas.gemm(1.0, &a.view(), &a.view(), 0.0, &mut c.view_mut()),
            blas.copy(&a.view(), &mut c.view_mut()),
            blas.gemv(1.0, &a.view(), &a.view(), 0.0, &mut c.view_mut()),
            blas.scal(&a.view(), &mut c.view_mut()),
            blas.getrf(&mut c.view_mut(), &mut words.view_mut(), &mut info.view_mut()),
            blas.getrs(&a.view(), &words.view(), &mut c.view_mut()),
        ];
        assert_eq!(
            errors.map(|result| result.unwrap_err().to_string()),
            [
                "the second input must have the shape (2, 4, 4), not (2, 3, 4)",
                "the output must have the shape (2, 3, 4), not (2, 3, 3)",
                "the input vector must have one row or one column, not the shape (2, 3, 4)",
                "the scalar must have the shape (2, 1, 1), not (2, 3, 4)",
                "the pivots must have the shape (2, 3, 1), not (2, 2, 1)",
                "the input's matrices must be square, but it has the shape (2, 3, 4)",
            ]
        );
        assert_eq!(c.matrices(), ones);
    }
}

#[cfg(feature = "cuda")]
#[test]
fn each_back_end_takes_only_its_own_memory() {
    let rigs = rigs();
    let (cpu, gpu) = (&rigs[0], rigs.last().unwrap());
    for (rig, other) in [(cpu, gpu), (gpu, cpu)] {
        let result = rig.blas.clear(&mut other.blank::<f32>(1, 2, 2).view_mut());
        assert!(matches!(result, Err(Error::WrongMemory)));
    }
}

#[test]
fn the_cpu_divides_a_large_batch() {
    let (count, blas) = (20_011, Blas::cpu());
    let factors: Vec<f64> = (0..count).map(|m| m as f64).collect();
    let mut x = vec![2.0; count * 3];
    let scalars = View::new(&factors, Layout::vectors(count, 1)).unwrap();
    blas.scal(&scalars, &mut View::new_mut(&mut x, Layout::vectors(count, 3)).unwrap()).unwrap();
    assert!(x.iter().enumerate().all(|(e, &x)| x == (e / 3 * 2) as f64));
}
