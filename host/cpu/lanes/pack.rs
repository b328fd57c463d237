//! Moves a pack of records into SIMD lanes and back.

use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::records::{
    fetching, load, load_any, load_whole, splat, store, store_any, store_whole,
};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{Vector, with_features};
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
        } else {
            load_whole(&array[self.first * R * C..], matrix.as_flattened_mut(), |_| ());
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
        } else {
            store_whole(&mut array[self.first * R * C..], matrix.as_flattened(), |_| ());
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

    /// Reads the pack's records, of `record.len()` elements each.
    #[inline(always)]
    pub fn load_any(self, array: &[V::Scalar], record: &mut [V]) {
        load_any(&array[self.first * record.len()..], self.live, record)
    }

    /// Writes the pack's records, of `record.len()` elements each.
    #[inline(always)]
    pub fn store_any(self, array: &mut [V::Scalar], record: &[V]) {
        store_any(&mut array[self.first * record.len()..], self.live, record)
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
            report_lanes((job.statuses, job.errors), self.first, codes, errors);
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
        splat(job.input(o), &mut records[o]);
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

#[inline(never)]
pub fn report_lanes<T: Real>(
    (statuses, estimates): (&mut [Status], &mut [f32]),
    first: usize,
    codes: &[T],
    errors: &[T],
) {
    for (status, &code) in statuses[first..].iter_mut().zip(codes) {
        *status = Outcome { code, error: code }.status();
    }
    for (estimate, error) in estimates.iter_mut().skip(first).zip(&errors[..codes.len()]) {
        *estimate = error.to_f64() as f32;
    }
}
