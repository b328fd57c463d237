//! SIMD vectors: the arithmetic of [`Number`], and the data movement that the kernels need.

#[cfg(target_arch = "aarch64")]
pub mod arm;
#[cfg(unoptimized)]
pub mod plain;
#[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
mod wrap;
#[cfg(target_arch = "x86_64")]
pub mod x86;

use super::unroll;
use batchmat_math::{Number, Real};
use bytemuck::Zeroable;

/// Evaluates `$work` inside the unsafe [`Vector::with_features`] of `$vector`.
macro_rules! with_features {
    ($vector:ty, $work:expr) => {
        <$vector as $crate::simd::vector::Vector>::with_features(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use with_features;

/// The most lanes that a vector has.
pub const MAX_LEN: usize = 16;

/// A vector of one instruction set, laid out as its lanes.
///
/// Its methods execute those instructions. That is sound because users cannot name the types, and the
/// back end's only way to reach them is through the unsafe [`Vector::with_features`].
pub trait Vector: Number + Send + Sync {
    /// The shortest vector of the instruction set, whose operations take the least time.
    type Narrow: Vector<Scalar = Self::Scalar>;
    /// The vector of `f64` that is as long.
    type Double: Vector<Scalar = f64>;

    const LEN: usize = size_of::<Self>() / size_of::<Self::Scalar>();
    /// How many of them the instruction set has.
    const REGISTERS: usize = 32;
    /// Whether [`Vector::load_first`] costs about as little as a whole load.
    const MASKS_LOADS: bool = false;

    /// Calls `work`, which must be inlined, with the instruction set enabled.
    ///
    /// # Safety
    /// The CPU supports the instruction set.
    unsafe fn with_features<R>(work: impl FnOnce() -> R) -> R;

    /// Round `round` of a transposition, on two vectors half a tile apart.
    #[inline(always)]
    fn zip(self, other: Self, _round: u32) -> [Self; 2] {
        self.interleave(other)
    }

    /// The lanes of both in turn.
    fn interleave(self, other: Self) -> [Self; 2];

    /// The even lanes of both, and the odd ones.
    fn deinterleave(self, other: Self) -> [Self; 2];

    /// The largest high word of a lane, as an integer. The low words must be zero.
    fn largest_word(self) -> u32;

    /// What [`Vector::look_up`] takes, in every lane, for the element `index` of its table.
    #[inline(always)]
    fn position(index: usize) -> Self {
        let (mut position, words) = (Self::zeroed(), size_of::<Self::Scalar>() / 4);
        let all: &mut [u32] = bytemuck::must_cast_slice_mut(std::slice::from_mut(&mut position));
        for (w, word) in all.iter_mut().enumerate() {
            *word = (index * words + w % words) as u32;
        }
        position
    }

    /// For each 32-bit word of `positions`, the word that it numbers in `table`.
    #[inline(always)]
    fn look_up(table: &[Self], mut positions: Self) -> Self {
        let table: &[u32] = bytemuck::cast_slice(table);
        for word in bytemuck::cast_slice_mut::<Self, u32>(std::slice::from_mut(&mut positions)) {
            *word = table[*word as usize];
        }
        positions
    }

    /// The lanes in `f64`, as many as a vector holds from the start of this `half` on.
    #[inline(always)]
    fn widened(self, half: usize) -> Self::Double {
        let mut wide = Self::Double::zeroed();
        for lane in 0..Self::Double::LEN {
            wide.lanes_mut()[lane] = self.lanes()[half * Self::Double::LEN + lane].to_f64();
        }
        wide
    }

    /// Up to `LEN` values, followed by zeros.
    #[inline(always)]
    fn load_first(values: &[Self::Scalar]) -> Self {
        let mut vector = Self::zeroed();
        vector.lanes_mut()[..values.len()].copy_from_slice(values);
        vector
    }

    /// Stores fewer than `LEN` lanes.
    #[inline(always)]
    fn store_first(self, values: &mut [Self::Scalar]) {
        values.copy_from_slice(&self.lanes()[..values.len()]);
    }

    #[inline(always)]
    fn lanes(&self) -> &[Self::Scalar] {
        scalars(std::slice::from_ref(self))
    }

    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [Self::Scalar] {
        scalars_mut(std::slice::from_mut(self))
    }
}

/// The lanes of consecutive vectors.
#[inline(always)]
pub fn scalars<V: Vector>(vectors: &[V]) -> &[V::Scalar] {
    bytemuck::must_cast_slice(vectors)
}

#[inline(always)]
pub fn scalars_mut<V: Vector>(vectors: &mut [V]) -> &mut [V::Scalar] {
    bytemuck::must_cast_slice_mut(vectors)
}

/// Transposes the square in the first `V::LEN` vectors.
#[inline(always)]
pub fn transpose<V: Vector>(mut tile: [V; MAX_LEN]) -> [V; MAX_LEN] {
    // Written out, so that the tile stays in registers.
    unroll!(ROUND in [0 1 2 3] if 1 << ROUND < V::LEN, {
        let old = tile;
        for i in 0..V::LEN / 2 {
            [tile[2 * i], tile[2 * i + 1]] = old[i].zip(old[i + V::LEN / 2], ROUND as u32);
        }
    });
    tile
}

impl<T: Real> Vector for T {
    type Narrow = Self;
    type Double = f64;

    #[inline(always)]
    unsafe fn with_features<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        [self, other]
    }

    #[inline(always)]
    fn deinterleave(self, other: Self) -> [Self; 2] {
        [self, other]
    }

    #[inline(always)]
    fn largest_word(self) -> u32 {
        self.high_word()
    }
}
