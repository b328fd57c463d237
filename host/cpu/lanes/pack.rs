//! Moves a pack of records into SIMD lanes and back.

use crate::job::Job;
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};
use batchmat_math::operand::{INPUTS, List, SOA_TILE};
use batchmat_math::rules::Outcome;
use batchmat_math::{Mask, Real, Status};
use std::marker::PhantomData;

/// The matrices of a job that share vectors. Lanes past the end of the job repeat the last matrix.
#[derive(Clone, Copy)]
pub struct Pack<V> {
    first: usize,
    /// The number of matrices.
    pub live: usize,
    vector: PhantomData<V>,
}

impl<V: Vector> Pack<V> {
    #[inline(always)]
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).step_by(V::LEN).map(move |first| Self {
            first,
            live: V::LEN.min(count - first),
            vector: PhantomData,
        })
    }

    /// What follows the pack in an array with records of `len` elements, over n steps.
    ///
    /// `usual_len` sets how much is fetched. As a constant, it saves a loop in every step.
    #[inline(always)]
    pub fn ahead(self, array: *const V::Scalar, [len, usual_len]: [usize; 2], n: usize) -> Ahead {
        Ahead::of(array.wrapping_add(self.first * len), V::LEN * usual_len, n)
    }

    /// Reads the pack's records of a constant size.
    ///
    /// A whole pack takes constant addresses, and drops the shuffles that carry nothing.
    #[inline(always)]
    pub fn load<const R: usize, const C: usize>(
        self,
        array: &[V::Scalar],
        matrix: &mut [[V; C]; R],
    ) {
        if self.live != V::LEN {
            // A copy, so that `matrix` can live in registers.
            let mut partial = [[V::zeroed(); C]; R];
            self.load_any(array, partial.as_flattened_mut());
            *matrix = partial;
        } else if const { divides_a_vector::<V>(R * C) } {
            load_short(&array[self.first * R * C..], matrix.as_flattened_mut());
        } else {
            load(&array[self.first * R * C..], V::LEN, matrix.as_flattened_mut(), |_| ());
        }
    }

    /// Writes the pack's records of a constant size.
    #[inline(always)]
    pub fn store<const R: usize, const C: usize>(
        self,
        array: &mut [V::Scalar],
        matrix: &[[V; C]; R],
    ) {
        if self.live != V::LEN {
            let partial = *matrix;
            self.store_any(array, partial.as_flattened());
        } else if const { divides_a_vector::<V>(R * C) } {
            store_short(&mut array[self.first * R * C..], matrix.as_flattened());
        } else {
            store(&mut array[self.first * R * C..], V::LEN, matrix.as_flattened(), |_| ());
        }
    }

    /// Reads the pack's records, with element e going to `record[places[e]]`. It is compiled once.
    #[inline(never)]
    pub fn load_placed(self, array: &[V::Scalar], record: &mut [V], places: &[u16]) {
        let len = record.len();
        assert!(len >= V::LEN);
        let rows = Strided::new(&array[self.first * len..], self.live, len, len);
        // SAFETY: see `Vector`.
        unsafe {
            with_features!(V, {
                for start in starts::<V>(len) {
                    let (places, tile) =
                        (&places[start..][..V::LEN], rows.load_transposed(0, start));
                    for column in 0..V::LEN {
                        record[usize::from(places[column]).min(len - 1)] = tile[column];
                    }
                }
            })
        }
    }

    /// The pack that lies `matrices` further on, for prefetching.
    #[inline(always)]
    pub fn skip(self, matrices: usize) -> Self {
        Self { first: self.first + matrices, ..self }
    }

    /// Reads the pack's matrices from a structure of arrays.
    #[inline(always)]
    pub fn load_soa<const N: usize>(self, array: &[V::Scalar], matrix: &mut [[V; N]; N]) {
        let entries = Strided::new(&array[self.soa_start(N)..], N * N, SOA_TILE, V::LEN);
        for (e, entry) in matrix.as_flattened_mut().iter_mut().enumerate() {
            *entry = entries.load(e, 0);
        }
    }

    /// Writes the pack's matrices to a structure of arrays.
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

    /// Reads the pack's records, of `record.len()` elements each. It is compiled once.
    #[inline(never)]
    pub fn load_any(self, array: &[V::Scalar], record: &mut [V]) {
        let records = &array[self.first * record.len()..];
        // SAFETY: see `Vector`.
        unsafe { with_features!(V, load(records, self.live, record, |_| ())) }
    }

    /// Writes the pack's records, of `record.len()` elements each. It is compiled once.
    #[inline(never)]
    pub fn store_any(self, array: &mut [V::Scalar], record: &[V]) {
        let records = &mut array[self.first * record.len()..];
        // SAFETY: see `Vector`.
        unsafe { with_features!(V, store(records, self.live, record, |_| ())) }
    }

    /// As [`Pack::load_any`], while fetching a later pack.
    #[inline(never)]
    pub fn load_fetching(self, array: &[V::Scalar], record: &mut [V]) {
        let records = &array[self.first * record.len()..];
        let progress = fetching::<V>(records.as_ptr(), record.len());
        // SAFETY: see `Vector`.
        unsafe { with_features!(V, load(records, self.live, record, progress)) }
    }

    /// As [`Pack::store_any`], while fetching a later pack.
    #[inline(never)]
    pub fn store_fetching(self, array: &mut [V::Scalar], record: &[V]) {
        let records = &mut array[self.first * record.len()..];
        let progress = fetching::<V>(records.as_ptr(), record.len());
        // SAFETY: see `Vector`.
        unsafe { with_features!(V, store(records, self.live, record, progress)) }
    }

    /// Records the outcomes. The job's statuses start as ok.
    #[inline(always)]
    pub fn report(self, job: &mut Job<'_>, outcome: Outcome<V>) {
        if (!outcome.is_ok()).any() || !job.errors.is_empty() {
            let (codes, errors) = (&outcome.code.lanes()[..self.live], outcome.error.lanes());
            report_lanes(job, self.first, codes, errors);
            if outcome.is_doubtful().any() {
                job.note_doubtful(self.first..self.first + self.live);
            }
        }
    }

    /// Reports on n x n inverses, and leaves in `output` those that are ok, and NaN for those that
    /// have failed. A doubtful one's record, which may be its input, stays as it is.
    ///
    /// `store` writes every lane as the pack that it gets, in the array that it gets.
    #[inline(always)]
    pub fn finish(
        self,
        (job, outcome): (&mut Job<'_>, Outcome<V>),
        (output, spare): (&mut [V::Scalar], &mut Vec<V::Scalar>),
        (n, is_soa): (usize, bool),
        store: impl FnOnce(Self, &mut [V::Scalar]),
    ) {
        let output = &mut output[if is_soa { self.soa_start(n) } else { self.first * n * n }..];
        let is_flagged = (!outcome.is_ok()).any();
        if outcome.is_ok().any() {
            if is_flagged && spare.is_empty() {
                std::hint::cold_path();
                spare.resize(SOA_TILE * n * n, V::Scalar::ZERO);
            }
            store(Self { first: 0, ..self }, if is_flagged { spare } else { output });
        }
        self.report(job, outcome);
        if is_flagged {
            merge(&job.statuses[self.first..][..self.live], spare, output, (n * n, is_soa));
        }
    }
}

/// Room for a pack's records. Those of shared inputs are filled, once for all packs.
#[inline(always)]
pub fn records<V: Vector>(job: &Job<'_>) -> List<Vec<V>> {
    let mut records = job.task.operands().map(|operand| bytemuck::zeroed_vec(operand.stride));
    for o in (0..INPUTS).filter(|&o| job.task.is_shared(o)) {
        for (lanes, &value) in records[o].iter_mut().zip(job.input(o)) {
            *lanes = V::splat(value);
        }
    }
    records
}

/// Copies the records of `len` entries that are ok, and blanks those that have failed.
#[cold]
fn merge<T: Real>(statuses: &[Status], from: &[T], to: &mut [T], (len, is_soa): (usize, bool)) {
    let has_failed = |status: Status| status as u8 > Status::IllConditioned as u8;
    if !is_soa && statuses.iter().fold(true, |all, &status| all & has_failed(status)) {
        return to[..statuses.len() * len].fill(T::NAN);
    }
    for (lane, &status) in statuses.iter().enumerate() {
        match status {
            Status::IllConditioned => {}
            _ if is_soa => {
                for e in (0..len).map(|e| e * SOA_TILE + lane) {
                    to[e] = if status.is_ok() { from[e] } else { T::NAN };
                }
            }
            Status::Ok => to[lane * len..][..len].copy_from_slice(&from[lane * len..][..len]),
            _ => to[lane * len..][..len].fill(T::NAN),
        }
    }
}

#[inline(always)]
fn load<V: Vector>(records: &[V::Scalar], count: usize, lanes: &mut [V], progress: impl Fn(usize)) {
    let len = lanes.len();
    let rows = Strided::new(records, count, len, len);
    for start in starts::<V>(len) {
        progress(start);
        let tile = rows.load_transposed::<V>(0, start);
        for (column, &vector) in tile[..V::LEN].iter().enumerate() {
            if column < len {
                lanes[start + column] = vector;
            }
        }
    }
}

#[inline(always)]
fn store<V: Vector>(
    records: &mut [V::Scalar],
    count: usize,
    lanes: &[V],
    progress: impl Fn(usize),
) {
    let len = lanes.len();
    let mut rows = Strided::new(records, count, len, len);
    for start in starts::<V>(len) {
        progress(start);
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

/// Asks for as much of a later pack as the square at each start takes of this one.
#[inline(always)]
fn fetching<V: Vector>(records: *const V::Scalar, len: usize) -> impl Fn(usize) {
    let later = records.wrapping_add(V::LEN * len);
    #[inline(always)]
    move |start| fetch(&[Ahead::of(later.wrapping_add(start * V::LEN), V::LEN * V::LEN, 1)], 0)
}

/// Whether a vector holds several whole records, so that a pack takes fewer loads and shuffles.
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

#[inline(never)]
fn report_lanes<T: Real>(job: &mut Job<'_>, first: usize, codes: &[T], errors: &[T]) {
    for (status, &code) in job.statuses[first..].iter_mut().zip(codes) {
        *status = Outcome { code, error: code }.status();
    }
    for (estimate, error) in job.errors.iter_mut().skip(first).zip(&errors[..codes.len()]) {
        *estimate = error.to_f64() as f32;
    }
}
