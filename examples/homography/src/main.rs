//! Finds many four-point homographies on the CPU and, with the feature `cuda`, on the GPU.
#![forbid(unsafe_code)]

#[cfg(test)]
mod tests;

use batchmat::{Engine, Result};
use homography_kernel::{Homographies, Homography, Quad};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn main() -> Result<()> {
    let (from, to) = (random_quads(2000, 1), random_quads(2000, 2));
    for engine in engines()? {
        let mut maps = vec![Homography::zeros(); from.len()];
        let report = engine.map(Homographies, (&from, &to, &mut maps))?;

        let worst =
            (0..maps.len()).flat_map(|i| misses(&maps[i], from[i], to[i])).fold(0.0, f64::max);
        let (place, flagged) = (engine.backend(), report.flagged().count());
        println!("{place}: {} maps, {flagged} flagged, worst miss {worst:.1e} pixels", maps.len());
    }
    Ok(())
}

fn engines() -> Result<Vec<Engine>> {
    Ok(vec![
        Engine::default(),
        #[cfg(feature = "cuda")]
        Engine::builder().devices([0]).kernels(batchmat::include_kernels!("kernel.ptx")).build()?,
    ])
}

/// Quads whose points are within 200 pixels of the corners of a 1920 x 1080 image.
fn random_quads(count: usize, seed: u64) -> Vec<Quad<f32>> {
    let corners = [[0.0, 0.0], [1920.0, 0.0], [1920.0, 1080.0], [0.0, 1080.0]];
    let mut rng = StdRng::seed_from_u64(seed);
    (0..count)
        .map(|_| corners.map(|point| point.map(|x| x + rng.random_range(-200.0..200.0))))
        .collect()
}

/// The distances in pixels by which the map misses its four targets.
fn misses(map: &Homography<f32>, from: Quad<f32>, to: Quad<f32>) -> [f64; 4] {
    std::array::from_fn(|k| {
        let ([x, y], [u, v]) = (from[k].map(f64::from), to[k].map(f64::from));
        let image = map.cast::<f64>() * batchmat::math::SVector::new([x, y, 1.0]);
        (image[0] / image[2] - u).hypot(image[1] / image[2] - v)
    })
}
