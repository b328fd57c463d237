//! Finds the normals of a point cloud: at each point, the direction in which its neighbours spread least.

use batchmat::math::{Checks, Number, SMatrix, SVector, SymMatrix, map};
use rand::prelude::*;

const NEIGHBOURS: usize = 12;

map!(
    struct Normal;

    fn normal<T: Number>(
        points: &[SVector<T, 3>; NEIGHBOURS],
        normal: &mut SVector<T, 3>,
    ) -> Checks<T> {
        let mut checks = Checks::new();
        let centre = points.iter().copied().sum::<SVector<T, 3>>() / T::of(NEIGHBOURS as f64);
        let offsets = SMatrix::<T, 3, NEIGHBOURS>::from_fn(|i, j| points[j][i] - centre[i]);
        let spread = SymMatrix::from_product(&offsets, &offsets.transpose());
        *normal = checks.take(spread.eigen()).vectors.column(0);
        checks
    }
);

fn main() -> batchmat::Result<()> {
    // On a unit sphere, each point is its own normal.
    let mut rng = SmallRng::seed_from_u64(1);
    let mut random = || SVector::<f32, 3>::from_fn(|_| rng.random_range(-1.0..1.0));
    let points = Vec::from_iter((0..100_000).map(|_| random().normalize()));
    let patches = Vec::from_iter(
        points
            .iter()
            .map(|&point| [(); NEIGHBOURS].map(|()| (point + random() * 0.01).normalize())),
    );

    let mut normals = vec![SVector::zeros(); points.len()];
    batchmat::map(Normal, (&patches, &mut normals))?.all_ok()?;

    let worst = points
        .iter()
        .zip(&normals)
        .map(|(point, normal)| point.cross(normal).norm())
        .fold(0.0, f32::max);
    println!("{} normals, each within {:.1} degrees", normals.len(), worst.asin().to_degrees());
    Ok(())
}
