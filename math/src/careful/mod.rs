//! The careful path, which decides every matrix that the fast path doubts.
//!
//! It inverts the scaled matrix B in `f64`, and judges that inverse Y by its residual I - Y B and by
//! what rounding the input can do. Where `f64` leaves the answer open, it starts again in pairs of
//! `f64`. Each entry gets the same operations in the same order, whoever the workers are.

mod answer;
mod invert;
mod judge;
mod records;
mod scale;

pub use records::{InPlace, Records};

use crate::element::{Element, Pair};
use crate::group::Group;
use crate::rules::{Outcome, Range};
use crate::tile::Line;
use crate::{Lanes, Mask, Real, Status};

/// What is asked of the first operand A.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Only the outcome of its factors.
    Regularity,
    /// Its inverse.
    Inverse,
    /// Its inverse, made symmetric.
    SymmetricInverse,
    /// A⁻¹ B, for a second operand B of this many columns.
    Solution(usize),
    /// Its determinant.
    Determinant,
    /// The sign and the logarithm of that.
    LogDeterminant,
}

/// The n x n matrices of the room. Pairs take two.
pub const MATRICES: usize = 4;
/// Its n-vectors.
pub const VECTORS: usize = 11;

/// The `f64` lanes that the careful path needs for an n x n matrix.
#[inline(always)]
pub const fn room_len(n: usize) -> usize {
    n * (MATRICES * n + VECTORS)
}

/// The matrices are stored by columns, and a worker keeps the same rows.
#[derive(Clone, Copy)]
struct Careful<V, G> {
    group: G,
    n: usize,
    is_single: bool,
    range: Range<V>,
    limit: V,
    scaled: Line<V>,
    residual: Line<V>,
    inverse: Line<V>,
    /// The exponents of the row factors and of the column factors.
    rows: Line<V>,
    columns: Line<V>,
    /// Vectors with room for pairs, and vectors of reals.
    wide: [Line<V>; 2],
    real: [Line<V>; 5],
}

/// Answers `question` about finite n x n matrices that are stored in `f32` if `is_single`.
///
/// # Safety
/// `room` has [`room_len`] lanes, which are the group's own.
#[inline(always)]
pub unsafe fn decide<V: Lanes<Scalar = f64>>(
    (group, n): (impl Group, usize),
    (question, limit): (Question, f64),
    is_single: bool,
    records: &mut impl Records<V>,
    room: *mut V,
) -> Outcome<V> {
    // SAFETY: every index below stays within its part of the room.
    let room = unsafe { Line::new(room) };
    let vector = |index: usize| room.from(n * (MATRICES * n + index));
    let careful = Careful {
        group,
        n,
        is_single,
        range: if is_single { Range::of::<f32>() } else { Range::of::<f64>() },
        limit: V::of(limit),
        scaled: room,
        residual: room.from(n * n),
        inverse: room.from(2 * n * n),
        rows: vector(0),
        columns: vector(1),
        wide: [vector(2), vector(4)],
        real: core::array::from_fn(|index| vector(6 + index)),
    };

    let mut open = careful.load(records);
    let mut outcome = Outcome::exact().failed_if(!open, Status::Singular);
    let mut determinant = [V::of(0.0), -V::splat(Real::INFINITY)];
    macro_rules! attempt {
        ($element:ty) => {
            if open.any() {
                let answer = careful.answer::<$element>(question, records, open);
                outcome = outcome.unless(open, answer.outcome);
                for e in 0..2 {
                    determinant[e] = V::select(open, answer.determinant[e], determinant[e]);
                }
                open = open & !answer.is_final;
            }
        };
    }
    attempt!(V);
    attempt!(Pair<V>);
    let _ = open;

    let (all, blank) = (!V::never(), V::splat(Real::NAN));
    match question {
        Question::Regularity => {}
        Question::Determinant | Question::LogDeterminant => {
            for e in group.each(0..1 + usize::from(question == Question::LogDeterminant)) {
                records.set(all, e, 0, if e == 0 { determinant[0] } else { determinant[1] });
            }
        }
        _ if !outcome.failed().any() => {}
        _ => {
            let columns = if let Question::Solution(columns) = question { columns } else { n };
            let is_symmetric = question == Question::SymmetricInverse;
            for i in group.each(0..n) {
                for j in 0..if is_symmetric { i + 1 } else { columns } {
                    records.set(outcome.failed(), i, j, blank);
                    if is_symmetric {
                        records.set(outcome.failed(), j, i, blank);
                    }
                }
            }
        }
    }
    outcome
}

/// The memory of `line`, as elements. The room has space for pairs wherever they are used.
#[inline(always)]
fn elements<W: Element>(line: Line<W::Real>) -> Line<W> {
    // SAFETY: an element is one or two reals.
    unsafe { Line::new(line.as_ptr().cast()) }
}

/// Whether an element has twice the precision of its reals.
#[inline(always)]
const fn is_pair<W: Element>() -> bool {
    size_of::<W>() > size_of::<W::Real>()
}

impl<V: Lanes<Scalar = f64>, G: Group> Careful<V, G> {
    /// Sets `target` to `start` plus the `entry`s of `matrix` times the vector that `factor` gives.
    #[inline(always)]
    fn multiply<M: Copy, W: Element<Real = V>>(
        self,
        mut target: Line<W>,
        start: impl Fn(usize) -> W,
        (matrix, entry): (Line<M>, impl Fn(M) -> W),
        factor: impl Fn(usize) -> W,
    ) {
        let (group, n) = (self.group, self.n);
        for i in group.each(0..n) {
            target[i] = start(i);
        }
        // Four columns share a load and a store of the target.
        for k in 0..n / 4 {
            let (columns, k) = (matrix.from(4 * k * n), 4 * k);
            let factors = [factor(k), factor(k + 1), factor(k + 2), factor(k + 3)];
            for i in group.share(0..n) {
                let mut sum = target[i];
                for q in 0..4 {
                    sum = entry(columns[q * n + i]).times_plus(factors[q], sum);
                }
                target[i] = sum;
            }
        }
        for k in n - n % 4..n {
            let (column, factor) = (matrix.from(k * n), factor(k));
            for i in group.share(0..n) {
                target[i] = entry(column[i]).times_plus(factor, target[i]);
            }
        }
        group.sync();
    }

    /// The size of the vector whose entries `entry` gives.
    #[inline(always)]
    fn size_of(self, mut entry: impl FnMut(usize) -> V) -> V {
        let mut size = V::of(0.0);
        for i in self.group.each(0..self.n) {
            size = size.or_size_of(entry(i));
        }
        self.group.largest(size)
    }
}
