//! Definiteness, the Cholesky factor L and L⁻¹ B, from U D Uᵀ in pairs of `f64`.
//!
//! Wherever the matrix proves regular, that precision leaves the pivots' signs right, and the results
//! good to their last rounding.

use super::scale::{NONE, exponent_or_none};
use super::wide::{Wide, spread};
use super::{Careful, Question, Records};
use crate::element::{Element, Pair};
use crate::group::Group;
use crate::operand::Storage;
use crate::rules::{Outcome, diagonal_scale, exponent, smallest_safe, times_power_of_two};
use crate::{Lanes, Status};

/// Brings a subnormal diagonal entry into the normal range. It is an even power of two.
const BOOST: f64 = (1u128 << 120) as f64;
/// The error from rounding two pairs, a root and a quotient.
const ROUNDINGS: f64 = 2.0 * f64::EPSILON;

/// What is wanted of a positive definite matrix A = L Lᵀ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
#[expect(missing_docs, reason = "the fields are the columns of B and the storage of the result")]
pub enum Definite {
    /// Only the outcome of its factors.
    Factors,
    /// L.
    Lower,
    /// L⁻¹ B.
    Whitened { columns: u32 },
    /// A⁻¹ B.
    Solution { columns: u32 },
    /// Its inverse.
    Inverse { storage: Storage },
    /// Its determinant.
    Determinant,
    /// The logarithm of that.
    LogDeterminant,
}

impl Definite {
    /// What is still to be asked once the matrix is known to be definite.
    #[inline(always)]
    pub(super) fn rest(self) -> Question {
        match self {
            Self::Factors | Self::Lower | Self::Whitened { .. } => Question::Definite(self),
            Self::Solution { columns } => Question::Solution(columns as usize),
            Self::Inverse { .. } => Question::SymmetricInverse,
            Self::Determinant => Question::Determinant,
            Self::LogDeterminant => Question::LogDeterminant,
        }
    }
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// Factors the matrix, and writes L or L⁻¹ B if one is `wanted`. The error is that of storing it.
    #[inline(always)]
    pub(super) fn cholesky(self, wanted: Definite, records: &mut impl Records<V>) -> Outcome<V> {
        self.afresh().load_symmetric_part(records);
        let mut positive = !V::never();
        for k in 0..self.n {
            positive = positive & V::of(0.0).less(self.afresh().eliminate_definite(k));
        }
        let mut outcome = Outcome { error: V::of(ROUNDINGS), ..Outcome::exact() };
        match wanted {
            Definite::Lower => self.afresh().write_lower(records),
            Definite::Whitened { columns } => {
                for j in 0..columns as usize {
                    outcome = outcome.and(self.afresh().write_whitened(j, records));
                }
            }
            _ => {}
        }
        outcome.failed_if(!positive, Status::WrongKind)
    }

    /// Loads the lower triangle of (A + Aᵀ) / 2, scaled by its diagonal.
    #[inline(always)]
    fn load_symmetric_part(self, records: &impl Records<V>) {
        let Self { group, n, pitch, mut rows, .. } = self;
        let (y, half) = (Wide::<Pair<V>>::new(self.inverse), Pair::from_real(V::of(0.5)));
        for i in group.each(0..n) {
            let entry = records.get(0, i, i).abs();
            let boost = V::select(entry.less(smallest_safe()), V::of(BOOST), V::of(1.0));
            rows[i] = exponent(diagonal_scale(entry * boost)) + exponent(boost) * V::of(0.5);
        }
        for i in group.each(0..n) {
            for j in 0..n {
                let own = times_power_of_two(records.get(0, i, j), rows[i] + rows[j]);
                let twin = times_power_of_two(records.get(0, j, i), rows[i] + rows[j]);
                let mean =
                    half.times_plus(Pair::from_real(own), Pair::from_real(twin * V::of(0.5)));
                y.set(j * pitch + i, mean);
            }
        }
    }

    /// Makes step `k`, which leaves its own column as it is, and returns its pivot.
    #[inline(always)]
    fn eliminate_definite(self, k: usize) -> V {
        let (y, rows) = (Wide::<Pair<V>>::new(self.inverse), size_of::<S>() / size_of::<V>());
        let (column, pivot) = (y.from(k * self.pitch), y.get(k * self.pitch + k));
        let reciprocal = spread::<_, S>(pivot.reciprocal());
        for s in self.group.each((k + 1) / rows..self.strips) {
            // The correction makes a quotient exact where it can be, so equal rows cancel.
            let entry = column.strips::<S>().get(s);
            let quotient = entry.times(reciprocal);
            let rest = (-quotient).times_plus(spread::<_, S>(pivot), entry);
            let multiplier = -rest.times_plus(reciprocal, quotient);
            for j in k + 1..self.n.min((s + 1) * rows) {
                let target = y.from(j * self.pitch).strips::<S>();
                target.set(s, multiplier.times_plus(spread::<_, S>(column.get(j)), target.get(s)));
            }
        }
        pivot.rounded()
    }

    #[inline(always)]
    fn write_lower(self, records: &mut impl Records<V>) {
        let Self { group, n, pitch, rows, inverse: [y, _], .. } = self;
        for i in group.each(0..n) {
            for j in 0..n {
                let root = y[j * pitch + j].sqrt();
                let entry = if j < i { y[j * pitch + i] / root } else { root };
                let entry = if j > i { V::of(0.0) } else { times_power_of_two(entry, -rows[i]) };
                records.set(!V::never(), i, j, entry);
            }
        }
    }

    /// Writes column `j` of L⁻¹ B, and returns the outcome of storing it.
    #[inline(always)]
    fn write_whitened(self, j: usize, records: &mut impl Records<V>) -> Outcome<V> {
        let Self { group, n, pitch, rows, real: [mut scaled, ..], .. } = self;
        let (y, z) = (Wide::<Pair<V>>::new(self.inverse), Wide::<Pair<V>>::new(self.wide[0]));
        let mut shift = V::of(NONE);
        for i in 0..n {
            shift = shift.larger(exponent_or_none(records.get(1, i, j)) + rows[i]);
        }
        for i in group.each(0..n) {
            z.set(i, Pair::from_real(times_power_of_two(records.get(1, i, j), rows[i] - shift)));
        }
        for k in 0..n {
            let known = -z.get(k).times(y.get(k * pitch + k).reciprocal());
            for i in group.each(k + 1..n) {
                z.set(i, y.get(k * pitch + i).times_plus(known, z.get(i)));
            }
        }
        for i in group.each(0..n) {
            scaled[i] = z.high[i] / y.high[i * pitch + i].sqrt();
            records.set(!V::never(), i, j, times_power_of_two(scaled[i], shift));
        }
        let [mut size, mut lost] = [V::of(0.0); 2];
        for i in 0..n {
            size = size.larger(scaled[i].abs());
            lost = lost.larger(self.range().lost(scaled[i], shift));
        }
        let (error, leaves) = self.range().judge(times_power_of_two(size, shift), lost, self.limit);
        // A zero column has an exact result.
        let is_zero = shift.less(V::of(NONE / 2.0));
        Outcome { error: error + V::of(ROUNDINGS), ..Outcome::exact() }
            .failed_if(leaves, Status::NonFinite)
            .unless(is_zero, Outcome::exact())
    }

    /// How far the factors of either triangle may be from those of the symmetric part.
    #[inline(always)]
    pub(super) fn asymmetry(self, records: &impl Records<V>) -> V {
        let Self { group, n, rows, columns, real: [mut sums, product, ..], .. } = self;
        for i in group.each(0..n) {
            sums[i] = V::of(0.0);
            for j in 0..n {
                let difference = records.get(0, i, j) - records.get(0, j, i);
                sums[i] = sums[i] + times_power_of_two(difference.abs(), rows[i] + columns[j]);
            }
        }
        self.afresh().multiply_magnitudes(product, self.inverse[0], sums);
        self.size_of_line(product)
    }
}
