//! Multiplies matrices of mixed sizes by their rows of a vector, in one pass over them.

use super::{Cpu, GRAIN_BYTES};
use crate::batch::Record;
use crate::precision::Precision;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::level::for_vector;
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{Vector, with_features};
use crate::{MixedSizes, Real, Status};
use batchmat_math::Lanes;
use batchmat_math::rules::is_finite;
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::iter::ParallelIterator;

/// Consecutive matrices, one for each status.
struct Part<'a> {
    sizes: &'a MixedSizes,
    precision: Precision,
    first: usize,
    a: &'a [u8],
    r: &'a [u8],
    z: &'a mut [u8],
    statuses: &'a mut [Status],
}

impl Cpu {
    /// The slices have the lengths that `sizes` gives, and the statuses are all ok.
    pub fn multiply_mixed<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: &[T],
        r: &[T],
        z: &mut [T],
        statuses: &mut [Status],
    ) {
        let (a, r, z) = (cast_slice(a), cast_slice(r), cast_slice_mut(z));
        self.multiply_part(Part {
            sizes,
            precision: Precision::of::<T>(),
            first: 0,
            a,
            r,
            z,
            statuses,
        })
    }

    fn multiply_part(&self, all: Part<'_>) {
        // Unoptimised vector code takes minutes to compile.
        let kernel: unsafe fn(Part<'_>) = if cfg!(unoptimized) {
            if all.precision == Precision::Single { multiply::<f32> } else { multiply::<f64> }
        } else {
            for_vector!(multiply, self.level, all.precision)
        };
        // SAFETY: this CPU supports `self.level`.
        let work = |part| unsafe { kernel(part) };
        let divided = |all| rayon::iter::split(all, halve).for_each(work);
        match &self.pool {
            _ if self.threads == 1 || all.a.len() < GRAIN_BYTES => work(all),
            Some(pool) => pool.install(|| divided(all)),
            None => divided(all),
        }
    }
}

/// Divides a part where the halves have about as many elements.
fn halve(mut part: Part<'_>) -> (Part<'_>, Option<Part<'_>>) {
    let Part { sizes, precision, first, .. } = part;
    if part.statuses.len() < 2 || part.a.len() < GRAIN_BYTES {
        return (part, None);
    }
    let middle = sizes.start(Record::Matrix, first) + part.a.len() / precision.bytes() / 2;
    let middle = sizes.first_from(middle).min(first + part.statuses.len() - 1);
    let bytes =
        |record| (sizes.start(record, middle) - sizes.start(record, first)) * precision.bytes();
    let (a, r, z, statuses);
    (part.a, a) = part.a.split_at(bytes(Record::Matrix));
    (part.r, r) = part.r.split_at(bytes(Record::Vector));
    (part.z, z) = part.z.split_at_mut(bytes(Record::Vector));
    (part.statuses, statuses) = part.statuses.split_at_mut(middle - first);
    (part, Some(Part { sizes, precision, first: middle, a, r, z, statuses }))
}

/// # Safety
/// The CPU has the vectors `V`.
unsafe fn multiply<V: Vector>(part: Part<'_>) {
    #[inline(always)]
    fn body<V: Vector>(Part { sizes, first, a, r, z, statuses, .. }: Part<'_>) {
        let (mut a, mut r, mut z) = (cast_slice(a), cast_slice(r), cast_slice_mut(z));
        for (index, status) in (first..).zip(statuses) {
            let n = sizes.row_range(index).len();
            let (matrix, vector, product);
            ((matrix, a), (vector, r)) = (a.split_at(n * n), r.split_at(n));
            (product, z) = z.split_at_mut(n);
            let finite = match n {
                1 => by_entries::<_, 1>(matrix, vector, product),
                2 => by_entries::<_, 2>(matrix, vector, product),
                3 => by_entries::<_, 3>(matrix, vector, product),
                4 => by_entries::<_, 4>(matrix, vector, product),
                5 => by_entries::<_, 5>(matrix, vector, product),
                6 => by_entries::<_, 6>(matrix, vector, product),
                7 => by_entries::<_, 7>(matrix, vector, product),
                8 => by_entries::<_, 8>(matrix, vector, product),
                _ => by_tiles::<V>(matrix, vector, product),
            };
            if !finite {
                product.fill(Real::NAN);
                *status = Status::NonFinite;
            }
        }
    }
    let _mode = DefaultFloatMode::enter();
    // SAFETY: the caller has checked the CPU.
    unsafe { with_features!(V, body::<V>(part)) }
}

/// Writes the product, and says whether it is finite.
#[inline(always)]
fn by_entries<T: Real, const N: usize>(a: &[T], r: &[T], z: &mut [T]) -> bool {
    let (a, r, z, mut finite) = (&a[..N * N], &r[..N], &mut z[..N], true);
    for i in 0..N {
        let mut sum = a[i * N] * r[0];
        for k in 1..N {
            sum = Lanes::mul_add(a[i * N + k], r[k], sum);
        }
        (z[i], finite) = (sum, finite & is_finite(sum));
    }
    finite
}

/// The same with a row in each lane, so that each sum keeps its order.
#[inline(always)]
fn by_tiles<V: Vector>(a: &[V::Scalar], r: &[V::Scalar], z: &mut [V::Scalar]) -> bool {
    let n = r.len();
    let (a, mut z) = (Strided::new(a, n, n, n), Strided::new(z, 1, n, n));
    let mut finite = !V::never();
    for row in starts::<V>(n) {
        // Adding this changes no product, so the first needs no step of its own.
        let (mut sum, mut done) = (V::of(-0.0), 0);
        for column in starts::<V>(n) {
            let tile = a.load_transposed::<V>(row, column);
            let end = n.min(column + V::LEN);
            for k in 0..V::LEN {
                if (done..end).contains(&(column + k)) {
                    sum = tile[k].mul_add(V::splat(r[column + k]), sum);
                }
            }
            done = end;
        }
        z.store(0, row, sum);
        finite = finite & is_finite(sum);
    }
    !batchmat_math::Mask::any(!finite)
}
