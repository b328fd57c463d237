//! Small products of scalars on x86-64, with a piece of a row in each 128-bit vector.
//!
//! A call to a function that is compiled for fused multiply-adds would cost more than such a product, in
//! copies and in stalled loads. Assembly lets the caller hold those instructions behind a test.

use super::multiplier::Multiplier;
use crate::Lanes;
use crate::element::dispatch::{emulated, has_fused_instructions};
use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};
use core::arch::asm;
use core::arch::x86_64::{__m128, __m128d};
use core::mem::transmute_copy;

/// Whether it takes a product with these sizes. Without optimisation, written-out loops only cost time.
pub(super) const fn takes<T: Lanes>([rows, inner, columns]: [usize; 3]) -> bool {
    let fits = matches!((rows, inner, columns), (1..=8, 1..=8, 1..=8));
    fits && size_of::<T>() == size_of::<T::Scalar>() && !cfg!(debug_assertions)
}

/// Writes out a loop. The compiler would leave some rolled, and their matrices in memory.
macro_rules! unrolled {
    ($i:ident in $len:expr, $body:block) => {
        unrolled!(@each [0 1 2 3 4 5 6 7] $i, $len, $body)
    };
    (@each [$($value:literal)*] $i:ident, $len:expr, $body:block) => {{$(
        if const { $value < $len } {
            let $i = core::convert::identity::<usize>($value);
            $body
        }
    )*}};
}

/// Exists only where the CPU has fused multiply-adds.
#[derive(Clone, Copy)]
pub(super) struct ByRows(());

/// What `fast` makes of the operands, or else `plain`.
#[inline(always)]
pub(super) fn run<T: Lanes, A: Pod, B: Pod, R: Pod>(
    (a, b): (&A, &B),
    fast: impl FnOnce(ByRows, &A, &B) -> R,
    plain: impl FnOnce(&A, &B) -> R,
) -> R {
    if has_fused_instructions() {
        return in_vectors::<T, _>(&fast(ByRows(()), a, b));
    }
    core::hint::cold_path();
    // Copies, so that the operands need no address.
    let (a, b) = (in_vectors::<T, _>(a), in_vectors::<T, _>(b));
    in_vectors::<T, _>(&emulated(
        #[inline(always)]
        || plain(&a, &b),
    ))
}

/// A copy that passes through vectors, so that the arms of the test meet in few registers.
#[inline(always)]
fn in_vectors<T: Lanes, X: Pod>(from: &X) -> X {
    let (mut to, from) = (X::zeroed(), cast_slice::<u8, T>(bytes_of(from)));
    let numbers = cast_slice_mut::<u8, T>(bytes_of_mut(&mut to));
    unrolled!(high in size_of::<X>().div_ceil(128), {
        unrolled!(low in 8, {
            let (first, width) = ((8 * high + low) * width::<T>(), width::<T>());
            if first + width <= from.len() {
                let vector = Vector::from_fn(#[inline(always)] |lane| from[first + lane]).pinned();
                unrolled!(lane in self::width::<T>(), { numbers[first + lane] = vector.0[lane] });
            }
        });
    });
    unrolled!(back in size_of::<X>() % 16 / size_of::<T>(), {
        numbers[from.len() - 1 - back] = from[from.len() - 1 - back];
    });
    to
}

#[inline(always)]
const fn width<T>() -> usize {
    if size_of::<T>() == size_of::<f32>() { 4 } else { 2 }
}

/// The lanes of a vector, twice over if there are two.
#[derive(Clone, Copy)]
struct Vector<T>([T; 4]);

/// Applies an instruction for `f32` or `f64` to the vectors. Its result replaces the first.
macro_rules! instruction {
    ($single:literal or $double:literal, $($vector:ident),*) => {
        if const { size_of::<T>() == size_of::<f32>() } {
            instruction!(@as __m128, $single, $($vector),*)
        } else {
            instruction!(@as __m128d, $double, $($vector),*)
        }
    };
    (@as $type:ty, $text:literal, $first:ident $(, $other:ident)*) => {{
        // SAFETY: both are plain data of at least 16 bytes, and `Vector` has at most 32. The instruction
        // computes one register from others, and is either none or comes with a `ByRows`.
        unsafe {
            let mut first: $type = transmute_copy(&$first);
            asm!($text, inout(xmm_reg) first, $(in(xmm_reg) transmute_copy::<_, $type>(&$other),)*
                options(pure, nomem, nostack, preserves_flags));
            transmute_copy(&[first; 2])
        }
    }};
}

impl<T: Lanes> Vector<T> {
    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> T) -> Self {
        Self([lane(0), lane(1), lane(2 % width::<T>()), lane(3 % width::<T>())])
    }

    /// The same, which must now be in a register.
    #[inline(always)]
    fn pinned(self) -> Self {
        instruction!("/* {} */" or "/* {} */", self)
    }

    #[inline(always)]
    fn times(self, factor: Self, _: ByRows) -> Self {
        instruction!("vmulps {0}, {0}, {1}" or "vmulpd {0}, {0}, {1}", self, factor)
    }

    #[inline(always)]
    fn plus_product(self, one: Self, other: Self, _: ByRows) -> Self {
        instruction!("vfmadd231ps {}, {}, {}" or "vfmadd231pd {}, {}, {}", self, one, other)
    }
}

impl ByRows {
    #[inline(always)]
    fn by_rows<T: Lanes, const R: usize, const K: usize, const C: usize>(
        self,
        (left, right): (impl Fn(usize, usize) -> T, impl Fn(usize, usize) -> T),
        is_lower: bool,
        mut store: impl FnMut(usize, usize, T),
    ) {
        let zero = Vector([T::of(0.0); 4]);
        unrolled!(piece in C.div_ceil(width::<T>()), {
            let (first, mut rows) = (piece * width::<T>(), [zero; K]);
            unrolled!(k in K, {
                rows[k] = Vector::from_fn(#[inline(always)] |lane| right(k, first + lane % (C - first)));
            });
            unrolled!(i in R, {
                let (mut sum, end) = (zero, if is_lower { i + 1 } else { C });
                unrolled!(k in K, {
                    let factor = Vector([left(i, k); 4]);
                    sum = if k == 0 { factor.times(rows[k], self) } else { sum.plus_product(factor, rows[k], self) };
                });
                unrolled!(lane in width::<T>(), {
                    if first + lane < end {
                        store(i, first + lane, sum.0[lane]);
                    }
                });
            });
        });
    }
}

impl Multiplier for ByRows {
    #[inline(always)]
    fn multiply<T: Lanes, const R: usize, const K: usize, const C: usize>(
        self,
        (left, right): (impl Fn(usize, usize) -> T, impl Fn(usize, usize) -> T),
        is_lower: bool,
        mut store: impl FnMut(usize, usize, T),
    ) {
        if const { C > 1 } {
            return self.by_rows::<T, R, K, C>((left, right), is_lower, store);
        }
        // A column is the row of the transposed product.
        self.by_rows::<T, C, K, R>(
            (
                #[inline(always)]
                |i, k| right(k, i),
                #[inline(always)]
                |k, j| left(j, k),
            ),
            false,
            #[inline(always)]
            |i, j, sum| store(j, i, sum),
        );
    }
}
