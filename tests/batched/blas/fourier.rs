//! Fourier transforms, against `rustfft` in f64.

use super::fixture::{Guarded, Rig, STORAGES, positions, rigs};
use crate::support::inputs::Source;
use batchmat::blas::{Along, Complex, Direction};
use batchmat::{Error, Real, Shape};
use batchmat_math::blas::fourier::Roots;
use rand::prelude::*;
use rustfft::FftPlannerScalar;
use std::f64::consts::FRAC_PI_2;

for_both_types!(
    transforms_agree_with_rustfft,
    the_kernels_roots_of_unity_are_accurate,
    bit_reversal
);

/// Lines of `len` entries along `along`, given and read back one line after another.
struct Lines {
    along: Along,
    shape: Shape,
    len: usize,
}

impl Lines {
    fn new(along: Along, count: usize, lines: usize, len: usize) -> Self {
        let (rows, columns) = if along == Along::Rows { (lines, len) } else { (len, lines) };
        Self { along, shape: Shape { count, rows, columns }, len }
    }

    fn index(&self, [m, i, j]: [usize; 3]) -> usize {
        let within = if self.along == Along::Rows { i * self.len + j } else { j * self.len + i };
        m * self.shape.rows * self.shape.columns + within
    }

    fn hold<T: Real>(&self, rig: &Rig, turn: usize, x: &[Complex<f64>]) -> Guarded<Complex<T>> {
        let narrow = |z: Complex<f64>| Complex::new(T::of(z.re), T::of(z.im));
        rig.build(STORAGES[turn % 3], self.shape, |at| narrow(x[self.index(at)]))
    }

    #[track_caller]
    fn check<T: Real>(&self, found: &Guarded<Complex<T>>, exact: &[Complex<f64>], limit: f64) {
        let size = exact.iter().map(|z| z.norm()).fold(0.0, f64::max);
        for (z, at) in found.entries().into_iter().zip(positions(self.shape)) {
            let error = (Complex::new(z.re.to_f64(), z.im.to_f64()) - exact[self.index(at)]).norm();
            assert!(error <= limit * T::EPSILON.to_f64() * size, "{} at {at:?}: {error}", self.len);
        }
    }
}

fn transforms_agree_with_rustfft<T: Real>() {
    // Several rows to a tile, several tiles, a whole tile, and two passes more than a tile.
    let sizes = [
        (2, 3, 1),
        (2, 3, 2),
        (3, 5, 7),
        (1, 3, 45),
        (2, 3, 16),
        (3, 7, 128),
        (1, 2, 2048),
        (1, 1, 8192),
    ];
    for (turn, rig) in rigs().iter().enumerate() {
        for (index, (count, lines, len)) in sizes.into_iter().enumerate() {
            let along = [Along::Rows, Along::Columns][(turn + index) % 2];
            let (lines_of, Source(mut rng)) =
                (Lines::new(along, count, lines, len), Source::new(len));
            let mut part = || f64::from(rng.random_range(-1.0f32..1.0));
            let x: Vec<_> =
                (0..count * lines * len).map(|_| Complex::new(part(), part())).collect();
            let (mut planner, mut exact) = (FftPlannerScalar::new(), x.clone());
            let (direction, plan) = match turn % 3 == index % 3 {
                true => (Direction::Inverse, planner.plan_fft_inverse(len)),
                false => (Direction::Forward, planner.plan_fft_forward(len)),
            };
            plan.process(&mut exact);

            let mut input = lines_of.hold::<T>(rig, turn, &x);
            let mut output = lines_of.hold(rig, turn + index, &x);
            rig.blas.fft(direction, along, &input.view(), &mut output.view_mut()).unwrap();
            lines_of.check(&output, &exact, 6.0);
            if len <= 16 {
                let mut output = lines_of.hold(rig, turn, &x);
                rig.blas
                    .fft_direct(direction, along, &input.view(), &mut output.view_mut())
                    .unwrap();
                lines_of.check(&output, &exact, 6.0);
            }
            match rig.blas.fft_radix2(direction, along, &mut input.view_mut()) {
                Ok(()) => lines_of.check(&input, &exact, 6.0),
                Err(error) => assert!(matches!(error, Error::NotPowerOfTwo(7 | 45))),
            }
        }
        let (x, mut y) = (rig.blank::<Complex<T>>(2, 3, 0), rig.blank(2, 3, 0));
        rig.blas.fft(Direction::Forward, Along::Rows, &x.view(), &mut y.view_mut()).unwrap();
        assert!(y.entries().is_empty());
    }
}

fn the_kernels_roots_of_unity_are_accurate<T: Real>() {
    for len in [1, 2, 37, 64, 1000] {
        for k in 0..len {
            // Small angles keep the rounding of the reference itself under an epsilon.
            let quarters = (4 * k + len / 2) / len;
            let rest = (4 * k) as f64 - (quarters * len) as f64;
            let turned = (-Complex::<f64>::I).powu(quarters as u32);
            let exact = Complex::cis(-FRAC_PI_2 * rest / len as f64) * turned;
            let [re, im] = Roots::new(len, Direction::Forward).get::<T>(k).map(T::to_f64);
            assert!(
                (Complex::new(re, im) - exact).norm() <= 2.0 * T::EPSILON.to_f64(),
                "{k}/{len}"
            );
        }
    }
}

fn bit_reversal<T: Real>() {
    let numbered = |order: [usize; 8]| -> Vec<_> {
        (0..48).map(|e| Complex::new(order[e % 8] as f64, (e / 8) as f64)).collect()
    };
    for (turn, rig) in rigs().iter().enumerate() {
        for along in [Along::Rows, Along::Columns] {
            let lines = Lines::new(along, 2, 3, 8);
            let mut x = lines.hold::<T>(rig, turn, &numbered([0, 1, 2, 3, 4, 5, 6, 7]));
            rig.blas.bit_reverse(along, &mut x.view_mut()).unwrap();
            lines.check(&x, &numbered([0, 4, 2, 6, 1, 5, 3, 7]), 0.0);
        }
        let result =
            rig.blas.bit_reverse(Along::Rows, &mut rig.blank::<Complex<T>>(1, 2, 6).view_mut());
        assert!(matches!(result, Err(Error::NotPowerOfTwo(6))));
    }
}
