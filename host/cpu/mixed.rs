//! Multiplies matrices of mixed sizes by their rows of a vector, in one pass over them.

use super::{Cpu, GRAIN_BYTES};
use crate::mixed_sizes::{Record, Section};
use crate::precision::Precision;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::level::for_vector;
use crate::simd::prefetch::fetch_all;
use crate::simd::strided::{Strided, starts};
use crate::simd::unroll;
use crate::simd::vector::{Vector, with_features};
use crate::{MixedSizes, Real, Status};
use batchmat_math::Lanes;
use batchmat_math::rules::is_finite;
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::iter::ParallelIterator;

/// Consecutive sections, and their parts of the arrays.
struct Part<'a> {
    sizes: &'a MixedSizes,
    precision: Precision,
    sections: &'a [Section],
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
            sections: sizes.sections(),
            a,
            r,
            z,
            statuses,
        })
    }

    #[cfg_attr(not(precompiled), inline)]
    fn multiply_part(&self, all: Part<'_>) {
        let kernel = for_vector!(multiply, self.level, all.precision);
        // SAFETY: this CPU supports `self.level`.
        let work = |part| unsafe { kernel(part) };
        if self.threads == 1 || all.a.len() < GRAIN_BYTES {
            return work(all);
        }
        self.in_pool(|| rayon::iter::split(all, halve).for_each(work))
    }
}

fn halve(mut part: Part<'_>) -> (Part<'_>, Option<Part<'_>>) {
    let Part { sizes, precision, .. } = part;
    if part.sections.len() < 2 || part.a.len() < GRAIN_BYTES {
        return (part, None);
    }
    let (sections, a, r, z, statuses);
    (part.sections, sections) = part.sections.split_at(part.sections.len() / 2);
    let kept = part.sections[0].matrices.start..sections[0].matrices.start;
    let bytes = |record| sizes.len(record, &kept) * precision.bytes();
    (part.a, a) = part.a.split_at(bytes(Record::Matrix));
    (part.r, r) = part.r.split_at(bytes(Record::Vector));
    (part.z, z) = part.z.split_at_mut(bytes(Record::Vector));
    (part.statuses, statuses) = part.statuses.split_at_mut(kept.len());
    (part, Some(Part { sizes, precision, sections, a, r, z, statuses }))
}

/// # Safety
/// The CPU has the vectors `V`.
unsafe fn multiply<V: Vector>(Part { sizes, sections, a, r, z, mut statuses, .. }: Part<'_>) {
    let (mut a, mut r, mut z) = (cast_slice(a), cast_slice(r), cast_slice_mut(z));
    let _mode = DefaultFloatMode::enter();
    for section in sections {
        let (matrices, own_a, own_r, own_z, own_statuses);
        matrices = &section.matrices;
        let rows = sizes.len(Record::Vector, matrices);
        (own_a, a) = a.split_at(sizes.len(Record::Matrix, matrices));
        ((own_r, r), (own_z, z)) = (r.split_at(rows), z.split_at_mut(rows));
        (own_statuses, statuses) = statuses.split_at_mut(matrices.len());
        // SAFETY: the caller has checked the CPU.
        if unsafe { with_features!(V, multiply_section::<V>(section, own_a, own_r, own_z)) } {
            continue;
        }
        for (index, status) in matrices.clone().zip(own_statuses) {
            let first = sizes.len(Record::Vector, &(matrices.start..index));
            let product = &mut own_z[first..][..sizes.row_range(index).len()];
            if !all_finite(product) {
                product.fill(Real::NAN);
                *status = Status::NonFinite;
            }
        }
    }
}

#[inline(always)]
fn all_finite<T: Real>(values: &[T]) -> bool {
    values.iter().fold(true, |finite, &value| finite & is_finite(value))
}

/// Writes the products, and says whether all are finite.
#[inline(always)]
fn multiply_section<V: Vector>(
    section: &Section,
    a: &[V::Scalar],
    r: &[V::Scalar],
    z: &mut [V::Scalar],
) -> bool {
    // The order of the reads hides their direction from the CPU, so each asks for as much further on.
    let mut next_a = a.as_ptr().wrapping_add(a.len().min(Section::ELEMENTS));
    let (mut next_r, mut next_z) = (r.as_ptr_range().end, z.as_ptr_range().end);
    let mut offsets = &section.offsets[..];
    'runs: for &(n, count) in &section.runs {
        let run;
        (run, offsets) = offsets.split_at(count);
        let run = run.iter().map(|offsets| offsets.map(usize::from));
        unroll!(N in [1 2 3 4 5 6 7 8] if true, {
            if n == N {
                for [element, row] in run {
                    fetch(&mut next_a, N * N);
                    fetch(&mut next_r, N);
                    fetch(&mut next_z, N);
                    by_entries::<_, N>(&a[element..][..N * N], &r[row..][..N], &mut z[row..][..N]);
                }
                continue 'runs;
            }
        });
        for [element, row] in run {
            fetch(&mut next_r, n);
            fetch(&mut next_z, n);
            by_tiles::<V>(&a[element..][..n * n], &r[row..][..n], &mut z[row..][..n], next_a);
            next_a = next_a.wrapping_add(n * n);
        }
    }
    all_finite(z)
}

#[inline(always)]
fn fetch<T>(next: &mut *const T, len: usize) {
    fetch_all(*next, len);
    *next = next.wrapping_add(len);
}

#[inline(always)]
fn by_entries<T: Real, const N: usize>(a: &[T], r: &[T], z: &mut [T]) {
    let mut sums = [T::ZERO; N];
    for i in 0..N {
        sums[i] = a[i * N] * r[0];
        for k in 1..N {
            sums[i] = Lanes::mul_add(a[i * N + k], r[k], sums[i]);
        }
    }
    z.copy_from_slice(&sums);
}

/// The same with a row in each lane, so that each sum keeps its order.
#[inline(always)]
fn by_tiles<V: Vector>(
    a: &[V::Scalar],
    r: &[V::Scalar],
    z: &mut [V::Scalar],
    next: *const V::Scalar,
) {
    let n = r.len();
    let (a, mut z) = (Strided::new(a, n, n, n), Strided::new(z, 1, n, n));
    let (whole, rest) = (n - n % V::LEN, n % V::LEN);
    for row in starts::<V>(n) {
        // Adding this changes no product, so the first needs no step of its own.
        let (mut sum, mut next) = (V::of(-0.0), next.wrapping_add(row * n));
        for (t, r) in r.chunks_exact(V::LEN).enumerate() {
            fetch(&mut next, V::LEN * V::LEN);
            let tile = a.load_transposed::<V>(row, t * V::LEN);
            for k in 0..V::LEN {
                sum = tile[k].mul_add(V::splat(r[k]), sum);
            }
        }
        if rest > 0 {
            fetch(&mut next, rest * V::LEN.min(n));
            let column = n.saturating_sub(V::LEN);
            let tile = a.load_transposed::<V>(row, column);
            unroll!(K in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] if K < V::LEN, {
                if (whole..n).contains(&(column + K)) {
                    sum = tile[K].mul_add(V::splat(r[column + K]), sum);
                }
            });
        }
        z.store(0, row, sum);
    }
}
