//! Tracks with known parameters, and the hits that they leave.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;
use track_fit_kernel::{BENDING, Hits, PLANES, RESOLUTION, SCATTERING, SPACING};

/// The true state at the last plane.
pub type Truth = [f64; 5];

/// Tracks of either charge and 2 to 20 GeV.
pub fn simulate(count: usize) -> (Vec<Hits<f32>>, Vec<Truth>) {
    let mut rng = StdRng::seed_from_u64(1);
    (0..count).map(|_| one_track(&mut rng)).unzip()
}

fn one_track(rng: &mut StdRng) -> (Hits<f32>, Truth) {
    let [mut x, mut y, mut slope_x, mut slope_y] =
        [10.0, 10.0, 0.1, 0.1].map(|limit: f64| rng.random_range(-limit..limit));
    let q_over_p = if rng.random() { 1.0 } else { -1.0 } / rng.random_range(2.0..20.0);
    let mut noise = |width: f64| width * rng.sample::<f64, _>(StandardNormal);
    let mut hits = [[0.0; 2]; PLANES];
    for (plane, hit) in hits.iter_mut().enumerate() {
        if plane > 0 {
            slope_x += noise(SCATTERING) * q_over_p;
            slope_y += noise(SCATTERING) * q_over_p;
            let turn = BENDING * q_over_p * SPACING;
            x += (slope_x + turn / 2.0) * SPACING;
            y += slope_y * SPACING;
            slope_x += turn;
        }
        *hit = [x, y].map(|position| (position + noise(RESOLUTION)) as f32);
    }
    (hits, [x, y, slope_x, slope_y, q_over_p])
}
