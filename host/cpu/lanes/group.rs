//! Moves a group of records into SIMD lanes and back.

use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, transpose};
use batchmat_math::layout::SOA_TILE;
use batchmat_math::recipe::Verdict;
use batchmat_math::{Mask, Real};
use std::marker::PhantomData;

/// The matrices of a job that share vectors. Lanes past the end of the job repeat the last matrix.
#[derive(Clone, Copy)]
pub struct Group<V> {
    first: usize,
    live: usize,
    vector: PhantomData<V>,
}

impl<V: Vector> Group<V> {
    #[inline(always)]
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).step_by(V::LEN).map(move |first| Self {
            first,
            live: V::LEN.min(count - first),
            vector: PhantomData,
        })
    }

    /// What follows the group in an array with records of `len` elements, over n steps.
    ///
    /// `usual_len` sets how much is fetched. As a constant, it saves a loop in every step.
    #[inline(always)]
    pub fn ahead(self, array: &[V::Scalar], [len, usual_len]: [usize; 2], n: usize) -> Ahead {
        Ahead::of(array.as_ptr().wrapping_add(self.first * len), V::LEN * usual_len, n)
    }

    /// Reads the group's records of a constant size.
    ///
    /// A whole group takes constant addresses, and drops the shuffles that carry nothing.
    #[inline(always)]
    pub fn load<const R: usize, const C: usize>(
        self,
        array: &[V::Scalar],
        matrix: &mut [[V; C]; R],
    ) {
        if self.live == V::LEN {
            let (records, lanes) = (&array[self.first * R * C..], matrix.as_flattened_mut());
            let is_short = const { divides_a_vector::<V>(R * C) };
            return if is_short {
                load_short(records, lanes)
            } else {
                load(records, V::LEN, lanes)
            };
        }
        // A copy, so that `matrix` can live in registers.
        let mut partial = [[V::zeroed(); C]; R];
        self.load_any(array, partial.as_flattened_mut());
        *matrix = partial;
    }

    /// Writes the group's records of a constant size.
    #[inline(always)]
    pub fn store<const R: usize, const C: usize>(
        self,
        array: &mut [V::Scalar],
        matrix: &[[V; C]; R],
    ) {
        if self.live == V::LEN {
            let (records, lanes) = (&mut array[self.first * R * C..], matrix.as_flattened());
            let is_short = const { divides_a_vector::<V>(R * C) };
            return if is_short {
                store_short(records, lanes)
            } else {
                store(records, V::LEN, lanes)
            };
        }
        let partial = *matrix;
        self.store_any(array, partial.as_flattened());
    }

    /// Reads the group's records, with element e going to `record[places[e]]`. It is compiled once.
    #[inline(never)]
    pub fn load_placed(self, array: &[V::Scalar], record: &mut [V], places: &[u16]) {
        let len = record.len();
        assert!(len >= V::LEN);
        let rows = Strided::new(&array[self.first * len..], self.live, len, len);
        // SAFETY: see `Vector`.
        unsafe {
            V::with_features(
                #[inline(always)]
                || {
                    for start in starts::<V>(len) {
                        let (places, tile) =
                            (&places[start..][..V::LEN], rows.load_transposed(0, start));
                        for column in 0..V::LEN {
                            record[usize::from(places[column]).min(len - 1)] = tile[column];
                        }
                    }
                },
            )
        }
    }

    /// The group's part of an array whose records have `len` elements.
    #[inline(always)]
    pub fn of(self, array: &mut [V::Scalar], len: usize) -> &mut [V::Scalar] {
        &mut array[self.first * len..][..self.live * len]
    }

    /// The group that lies `matrices` further on, for prefetching.
    #[inline(always)]
    pub fn skip(self, matrices: usize) -> Self {
        Self { first: self.first + matrices, ..self }
    }

    /// Reads the group's matrices from a structure of arrays.
    #[inline(always)]
    pub fn load_soa<const N: usize>(self, array: &[V::Scalar], matrix: &mut [[V; N]; N]) {
        let entries = Strided::new(&array[self.soa_start(N)..], N * N, SOA_TILE, V::LEN);
        for (e, entry) in matrix.as_flattened_mut().iter_mut().enumerate() {
            *entry = entries.load(e, 0);
        }
    }

    /// Writes the group's matrices to a structure of arrays.
    #[inline(always)]
    pub fn store_soa<const N: usize>(self, array: &mut [V::Scalar], matrix: &[[V; N]; N]) {
        let mut entries = Strided::new(&mut array[self.soa_start(N)..], N * N, SOA_TILE, V::LEN);
        for (e, &entry) in matrix.as_flattened().iter().enumerate() {
            entries.store(e, 0, entry);
        }
    }

    #[inline(always)]
    fn soa_start(self, n: usize) -> usize {
        self.first / SOA_TILE * SOA_TILE * n * n + self.first % SOA_TILE
    }

    /// Reads the group's records, of `record.len()` elements each. It is compiled once.
    #[inline(never)]
    pub fn load_any(self, array: &[V::Scalar], record: &mut [V]) {
        let records = &array[self.first * record.len()..];
        // SAFETY: see `Vector`.
        unsafe {
            V::with_features(
                #[inline(always)]
                || load(records, self.live, record),
            )
        }
    }

    /// Writes the group's records, of `record.len()` elements each. It is compiled once.
    #[inline(never)]
    pub fn store_any(self, array: &mut [V::Scalar], record: &[V]) {
        let records = &mut array[self.first * record.len()..];
        // SAFETY: see `Vector`.
        unsafe {
            V::with_features(
                #[inline(always)]
                || store(records, self.live, record),
            )
        }
    }

    /// Records the verdicts. The job's statuses start as ok.
    #[inline(always)]
    pub fn report(self, job: &mut Job<'_>, verdict: Verdict<V>) {
        if (!verdict.is_ok()).any() || !job.errors.is_empty() {
            report_lanes(
                job,
                self.first,
                &verdict.code.lanes()[..self.live],
                verdict.error.lanes(),
            );
        }
    }
}

#[inline(always)]
fn load<V: Vector>(records: &[V::Scalar], count: usize, lanes: &mut [V]) {
    let len = lanes.len();
    let rows = Strided::new(records, count, len, len);
    for start in starts::<V>(len) {
        let tile = rows.load_transposed::<V>(0, start);
        for (column, &vector) in tile[..V::LEN].iter().enumerate() {
            if column < len {
                lanes[start + column] = vector;
            }
        }
    }
}

#[inline(always)]
fn store<V: Vector>(records: &mut [V::Scalar], count: usize, lanes: &[V]) {
    let len = lanes.len();
    let mut rows = Strided::new(records, count, len, len);
    for start in starts::<V>(len) {
        let mut tile = [V::zeroed(); MAX_LEN];
        for column in 0..V::LEN {
            tile[column] = lanes[start + column.min(len - 1)];
        }
        let tile = transpose(tile);
        for lane in 0..V::LEN {
            rows.store(lane, start, tile[lane]);
        }
    }
}

/// Whether a vector holds several whole records, so that a group takes fewer loads and shuffles.
const fn divides_a_vector<V: Vector>(len: usize) -> bool {
    len < V::LEN && len.is_power_of_two()
}

#[inline(always)]
fn load_short<V: Vector>(records: &[V::Scalar], lanes: &mut [V]) {
    let (len, mut tile) = (lanes.len(), [V::zeroed(); MAX_LEN]);
    let vectors = Strided::new(records, len, V::LEN, V::LEN);
    for v in 0..len {
        tile[v] = vectors.load(v, 0);
    }
    for _ in 0..len.ilog2() {
        let old = tile;
        for v in 0..len / 2 {
            [tile[v], tile[v + len / 2]] = old[2 * v].deinterleave(old[2 * v + 1]);
        }
    }
    lanes.copy_from_slice(&tile[..len]);
}

#[inline(always)]
fn store_short<V: Vector>(records: &mut [V::Scalar], lanes: &[V]) {
    let (len, mut tile) = (lanes.len(), [V::zeroed(); MAX_LEN]);
    tile[..len].copy_from_slice(lanes);
    for _ in 0..len.ilog2() {
        let old = tile;
        for v in 0..len / 2 {
            [tile[2 * v], tile[2 * v + 1]] = old[v].interleave(old[v + len / 2]);
        }
    }
    let mut vectors = Strided::new(records, len, V::LEN, V::LEN);
    for v in 0..len {
        vectors.store(v, 0, tile[v]);
    }
}

#[cold]
fn report_lanes<T: Real>(job: &mut Job<'_>, first: usize, codes: &[T], errors: &[T]) {
    for (lane, (&code, &error)) in codes.iter().zip(errors).enumerate() {
        job.report(first + lane, Verdict { code, error });
    }
}
