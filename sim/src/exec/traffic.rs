//! What a warp's memory request costs.

use crate::{Lanes, lanes};

/// Sorts the `unit`-byte pieces that the lanes in `mask` start in, and gives each once.
fn distinct(
    addresses: &Lanes,
    mask: u32,
    unit: u64,
    scratch: &mut Lanes,
) -> impl Iterator<Item = u64> {
    let pieces = &mut scratch[..mask.count_ones() as usize];
    pieces.iter_mut().zip(lanes(mask)).for_each(|(piece, lane)| *piece = addresses[lane] / unit);
    pieces.sort_unstable();
    pieces.chunk_by(u64::eq).map(|equal| equal[0])
}

/// The 32-byte sectors touched. An aligned access never straddles two.
pub fn sectors(addresses: &Lanes, mask: u32) -> u64 {
    distinct(addresses, mask, 32, &mut [0; 32]).count() as u64
}

/// The passes that a request to global memory takes through the level-1 cache: one per line.
pub fn lines(addresses: &Lanes, mask: u32) -> u64 {
    distinct(addresses, mask, 128, &mut [0; 32]).count() as u64
}

/// The passes over the 32 four-byte banks of shared memory, and how many of them are conflicts.
///
/// Accesses of 8 and 16 bytes are served by half and quarter warps, or by twice as many lanes if
/// those come in pairs with one address. Lanes that share a word share a pass.
pub fn bank_passes(addresses: &Lanes, mask: u32, size: usize) -> (u64, u64) {
    let is_paired = |distance: usize| {
        let agrees = |lane: usize| addresses[lane] == addresses[lane ^ distance];
        lanes(mask).all(|lane| mask >> (lane ^ distance) & 1 == 0 || agrees(lane))
    };
    let phase_lanes = match size {
        ..=4 => 32,
        _ if is_paired(1) || is_paired(2) => 256 / size,
        _ => 128 / size,
    };
    let phase = |first| mask & u32::MAX >> (32 - phase_lanes) << first;
    let passes = |mask| {
        // The later words of a wide access conflict exactly when its first does.
        let mut words = [0; 32];
        let is_clean = lanes(mask).all(|lane| {
            let word = addresses[lane] / 4;
            let earlier = std::mem::replace(&mut words[word as usize % 32], word);
            earlier == 0 || earlier == word
        });
        if is_clean {
            return 1;
        }
        let mut passes = [0; 32];
        distinct(addresses, mask, 4, &mut words).for_each(|word| passes[word as usize % 32] += 1);
        passes.into_iter().max().unwrap_or(1)
    };
    let phases = (0..32).step_by(phase_lanes).map(phase).filter(|&mask| mask != 0).map(passes);
    phases.fold((0, 0), |(all, conflicts), passes| (all + passes, conflicts + passes - 1))
}
