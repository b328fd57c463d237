//! Prints a digest of the bits of each operation up to n = 32, at the best SIMD level. Every processor must print the same.

use batchmat::{Batch, Complex, Engine, Field, Lower, Real, Report};
use rand::prelude::*;

const COUNT: usize = 37;

fn main() -> batchmat::Result<()> {
    let engine = Engine::builder().error_estimates(true).build()?;
    eprintln!("at the level {}", engine.simd_level());
    for n in [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 24, 31, 32] {
        print::<f32>(&engine, "f32", n)?;
        print::<f64>(&engine, "f64", n)?;
        print::<Complex<f32>>(&engine, "c32", n)?;
        print::<Complex<f64>>(&engine, "c64", n)?;
    }
    Ok(())
}

/// Matrices for the fast path, the careful one and each status. No library's rounding enters them.
fn matrices<T: Field>(n: usize, diagonal: f64) -> batchmat::Result<Batch<T, Vec<T>>> {
    let mut rng = StdRng::seed_from_u64(n as u64);
    let entry = |e: usize| {
        let (index, i, j) = (e / (n * n), e / n % n, e % n);
        let mut part = || match index % 8 {
            0 => f64::from(rng.random_range(-1..=1)),
            1 => 1.0 / (i + j + 1) as f64,
            2 => {
                rng.random_range(-1.0..1.0) * f64::from(1 << (i * 7 % 20))
                    / f64::from(1 << (j * 11 % 20))
            }
            3 if index == 3 && i == n / 2 => f64::NAN,
            4 => rng.random_range(-1e-38..1e-38),
            _ => rng.random_range(-1.0..1.0),
        };
        let parts =
            if i == j && diagonal > 0.0 { [part() + diagonal, 0.0] } else { [part(), part()] };
        T::from_parts(Real::from_f64(parts[0]), Real::from_f64(parts[1]))
    };
    Batch::new((0..COUNT * n * n).map(entry).collect(), n)
}

fn print<T: Field>(engine: &Engine, dtype: &str, n: usize) -> batchmat::Result<()> {
    let (a, dominant) = (matrices::<T>(n, 0.0)?, matrices::<T>(n, n as f64)?);
    let (h, b) = (Lower(&dominant), Batch::rectangular(&dominant.as_slice()[..COUNT * n], n, 1)?);
    let (mut x, mut y, mut z) =
        (a.clone(), a.clone(), Batch::rectangular(b.as_slice().to_vec(), n, 1)?);
    let (mut values, mut logarithms) =
        (Batch::rectangular(vec![T::Part::ZERO; COUNT * n], n, 1)?, [[T::zeroed(); 2]; COUNT]);
    macro_rules! show {
        ($call:ident($($argument:expr),*): $($output:expr),+) => {
            let report = engine.$call($($argument),*)?;
            let digest = digest(&report, &[$(bytemuck::cast_slice($output.as_slice())),+]);
            println!("{} {dtype} {n} {digest:016x}", stringify!($call));
        };
    }
    show!(invert(&a, &mut x): x);
    show!(invert_symmetric(&h, &mut x): x);
    show!(solve(&a, &b, &mut z): z);
    show!(solve(&a, &dominant, &mut x): x);
    show!(log_determinant(&a, &mut logarithms): logarithms);
    show!(cholesky_lower(&h, &mut x): x);
    show!(solve_definite(&h, &b, &mut z): z);
    show!(multiply(&a, &dominant, &mut x): x);
    show!(similarity(&a, &h, &mut x): x);
    show!(least_squares(&a, &b, &mut z): z);
    show!(qr(&a, &mut x, &mut y): x, y);
    show!(eigen(&h, &mut values, &mut x): values, x);
    show!(svd(&a, &mut x, &mut values, &mut y): x, values, y);
    Ok(())
}

/// FNV-1a, which unlike the standard library's hashes is the same everywhere.
fn digest(report: &Report, outputs: &[&[u8]]) -> u64 {
    let outcomes = [
        bytemuck::cast_slice(report.statuses()),
        bytemuck::cast_slice(report.error_estimates().unwrap_or_default()),
    ];
    let bytes = outputs.iter().chain(&outcomes).copied().flatten();
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
