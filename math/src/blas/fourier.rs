//! Fourier transforms of the rows of complex matrices, whose entries are `[real, imaginary]`.

use super::{Array, Geometry, Items, Routine};
use crate::Real;
use crate::group::Group;
use core::f64::consts::FRAC_PI_2;

/// The sign of a transform's exponent. Neither direction divides by the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Direction {
    /// yₖ = Σⱼ xⱼ exp(-2πi jk / n).
    Forward,
    /// yₖ = Σⱼ xⱼ exp(2πi jk / n).
    Inverse,
}

/// The n-th roots of unity, computed as they are needed, so that a call needs no table.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Roots {
    n: usize,
    /// A quarter turn over n.
    unit: f64,
    direction: Direction,
}

impl Roots {
    /// The roots that a transform of length `n` uses.
    pub fn new(n: usize, direction: Direction) -> Self {
        Self { n, unit: FRAC_PI_2 / n as f64, direction }
    }

    /// Root number `k`, which is below n.
    #[inline(always)]
    pub fn get<T: Real>(self, k: usize) -> [T; 2] {
        // Whole quarter turns come off in integers, so the angle keeps its relative accuracy.
        let past = |eighths: usize| usize::from(8 * k >= eighths * self.n);
        let quarters = past(1) + past(3) + past(5) + past(7);
        let rest = (4 * k).wrapping_sub(quarters * self.n) as i64;
        let [cos, sin] = cos_sin(T::of(rest as f64 * self.unit));
        let [cos, sin] = if quarters & 1 == 0 { [cos, sin] } else { [-sin, cos] };
        let [cos, sin] = if quarters & 2 == 0 { [cos, sin] } else { [-cos, -sin] };
        [cos, if self.direction == Direction::Forward { -sin } else { sin }]
    }
}

/// Taylor series, with the terms that matter up to π/4.
#[inline(always)]
fn cos_sin<T: Real>(angle: T) -> [T; 2] {
    let terms: u32 = if size_of::<T>() == 4 { 5 } else { 8 };
    let (square, mut cos, mut sin) = (angle * angle, T::ONE, T::ONE);
    for term in (1..terms + 1).rev() {
        let even = f64::from(2 * term);
        cos = (square * T::of(-1.0 / (even * (even - 1.0)))).mul_add(cos, T::ONE);
        sin = (square * T::of(-1.0 / (even * (even + 1.0)))).mul_add(sin, T::ONE);
    }
    [cos, sin * angle]
}

#[inline(always)]
fn times<T: Real>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.mul_add(c, -(b * d)), a.mul_add(d, b * c)]
}

/// `index` with its lowest `bits` bits in reverse order.
#[inline(always)]
pub fn reversed(index: usize, bits: u32) -> usize {
    index.reverse_bits().unbounded_shr(usize::BITS - bits)
}

/// For `[x, y]`: transforms each row by the defining sum.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Direct(pub Roots);

impl Routine<2> for Direct {
    const NAME: &'static str = "fourier_direct";

    #[inline(always)]
    fn items(self, [_, y]: [Geometry; 2]) -> Items {
        Items::entries(y)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, _: impl Group, [x, y]: [Array; 2], [m, row, k]: [usize; 3]) {
        let (n, mut sum, mut power) = (self.0.n, [T::ZERO; 2], 0);
        for j in 0..n {
            // SAFETY: the row has n entries.
            let term = times(unsafe { x.matrix::<[T; 2]>(m).get(row, j) }, self.0.get(power));
            sum = [sum[0] + term[0], sum[1] + term[1]];
            power += k;
            power -= if power < n { 0 } else { n };
        }
        // SAFETY: the entry is this item's.
        unsafe { y.matrix(m).set(row, k, sum) };
    }
}

/// For `[x, y]`, which may be the same: puts each row of 2^`bits` entries in bit-reversed order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Reversal {
    /// The base-2 logarithm of the length.
    pub bits: u32,
}

impl Routine<2> for Reversal {
    const NAME: &'static str = "fourier_reversal";

    #[inline(always)]
    fn items(self, [_, y]: [Geometry; 2]) -> Items {
        Items::entries(y)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, _: impl Group, [x, y]: [Array; 2], [m, row, j]: [usize; 3]) {
        let (x, y, mirror) = (x.matrix::<[T; 2]>(m), y.matrix(m), reversed(j, self.bits));
        if j <= mirror {
            // SAFETY: the item of the smaller index has both entries.
            unsafe {
                // Whole arrays would pass through a GPU thread's stack.
                let ([a, b], [c, d]) = (x.get(row, j), x.get(row, mirror));
                y.set(row, j, [c, d]);
                y.set(row, mirror, [a, b]);
            }
        }
    }
}

/// For `[x]`, in bit-reversed order: joins neighbouring transforms of 2^`level` entries.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pass {
    /// The roots of the whole row's length, which is a power of two.
    pub roots: Roots,
    /// The number of passes before this one.
    pub level: u32,
}

impl Pass {
    /// Does butterfly number `pair`, on the entries whose addresses `at` gives.
    ///
    /// # Safety
    /// The two entries exist, and nothing else is using them.
    #[inline(always)]
    pub unsafe fn butterfly<T: Real>(self, pair: usize, at: impl Fn(usize) -> *mut [T; 2]) {
        let half = 1 << self.level;
        let k = pair & (half - 1);
        let (low, high) = (at(2 * pair - k), at(2 * pair - k + half));
        let root = self.roots.get(k * (self.roots.n >> (self.level + 1)));
        // SAFETY: the caller vouches for the entries.
        unsafe {
            let (even, odd) = (*low, times(*high, root));
            *low = [even[0] + odd[0], even[1] + odd[1]];
            *high = [even[0] - odd[0], even[1] - odd[1]];
        }
    }
}

impl Routine<1> for Pass {
    const NAME: &'static str = "fourier_pass";

    #[inline(always)]
    fn items(self, [x]: [Geometry; 1]) -> Items {
        Items::entries(Geometry { columns: x.columns / 2, ..x })
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, _: impl Group, [x]: [Array; 1], [m, row, pair]: [usize; 3]) {
        // SAFETY: each entry of the row is in one pair.
        unsafe { self.butterfly::<T>(pair, |j| x.matrix(m).at(row, j)) }
    }
}
