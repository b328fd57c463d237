//! Fits simulated tracks on the CPU and, with the feature `cuda`, on the GPU.
#![forbid(unsafe_code)]

mod simulation;
#[cfg(test)]
mod tests;

use batchmat::{Engine, Result};
use simulation::{Truth, simulate};
use track_fit_kernel::{Fit, PLANES, Track};

const PARAMETERS: [&str; 5] = ["x", "y", "dx/dz", "dy/dz", "q/p"];
const DEGREES_OF_FREEDOM: f64 = (2 * PLANES - PARAMETERS.len()) as f64;

fn main() -> Result<()> {
    let (hits, truths) = simulate(2000);
    for engine in engines()? {
        let mut tracks = vec![Track::default(); hits.len()];
        let flagged = engine.map(Fit, (&hits, &mut tracks))?.flagged().count();

        let (place, (chi2, _)) = (engine.backend(), chi2_per_degree(&tracks));
        println!("{place}: {} tracks, {flagged} flagged, mean chi2/ndf {chi2:.3}", tracks.len());
        for (k, name) in PARAMETERS.iter().enumerate() {
            let (mean, width) = pulls(&tracks, &truths, k);
            println!("  pull of {name:<5}  mean {mean:+.3}  width {width:.3}");
        }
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

/// The mean and the standard deviation.
fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

/// The moments of parameter `k`'s error over its predicted error: 0 and 1 for a right fit.
fn pulls(tracks: &[Track<f32>], truths: &[Truth], k: usize) -> (f64, f64) {
    moments(tracks.iter().zip(truths).map(|(track, truth)| {
        (f64::from(track.state[k]) - truth[k]) / f64::from(track.covariance[(k, k)]).sqrt()
    }))
}

fn chi2_per_degree(tracks: &[Track<f32>]) -> (f64, f64) {
    moments(tracks.iter().map(|track| f64::from(track.chi2) / DEGREES_OF_FREEDOM))
}
