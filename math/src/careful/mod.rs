//! The careful path, which decides every matrix that the fast path doubts.
//!
//! It inverts the scaled matrix B in `f64`, and judges that inverse Y by its residual I - Y B and by
//! what rounding the input can do. Where `f64` leaves the answer open, it starts again in pairs of
//! `f64`. Each entry gets the same operations in the same order, whoever the workers are.

mod answer;
mod cholesky;
mod eliminate;
mod inverse;
mod judge;
mod multiply;
mod records;
mod scale;
mod solve;
mod wide;
mod written;

pub use cholesky::Definite;
pub use records::{InPlace, Records};

use crate::element::Pair;
use crate::group::Group;
use crate::hint::opaque;
use crate::rules::{Outcome, Range};
use crate::tile::Line;
use crate::{Lanes, Mask, Real, Status};
use core::marker::PhantomData;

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
    /// Something that needs it to be positive definite.
    Definite(Definite),
}

/// The n x n matrices of the room. Pairs take two.
pub const MATRICES: usize = 4;
/// Its n-vectors.
pub const VECTORS: usize = 11;

/// The entries from one column to the next, in strips of this many `rows`. An odd number of strips
/// spreads a row over a cache's sets, and over a GPU's banks.
#[inline(always)]
const fn pitch(n: usize, rows: usize) -> usize {
    (n.div_ceil(rows) | 1) * rows
}

/// The entries that the careful path needs for an n x n matrix, in strips of this many `rows`.
#[inline(always)]
pub const fn room_len(n: usize, rows: usize) -> usize {
    pitch(n, rows) * (MATRICES * n + VECTORS)
}

/// An entry is a `V`, whose lanes are different matrices. The matrices are stored by columns, which the
/// costly loops take in strips `S`: one entry, or else neighbouring rows of a single matrix.
#[derive(Clone, Copy)]
struct Careful<V, S, G> {
    group: G,
    n: usize,
    pitch: usize,
    /// Those of a column.
    strips: usize,
    strip: PhantomData<S>,
    is_single: bool,
    limit: V,
    scaled: Line<V>,
    residual: Line<V>,
    /// The planes of Y.
    inverse: [Line<V>; 2],
    /// The exponents of the row factors and of the column factors.
    rows: Line<V>,
    columns: Line<V>,
    /// Vectors with room for pairs, and vectors of reals.
    wide: [[Line<V>; 2]; 2],
    real: [Line<V>; 5],
}

/// Answers `question` about finite n x n matrices that are stored in `f32` if `is_single`.
///
/// # Safety
/// `room` has [`room_len`] entries, which are the group's own. If `S` is not `V`, then `V` is `f64`, and
/// the room is aligned for `S` and has only ever been used for this n, since it was zeroed.
#[inline(always)]
pub unsafe fn decide<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>>(
    (group, n): (impl Group, usize),
    (question, limit): (Question, f64),
    is_single: bool,
    records: &mut impl Records<V>,
    room: *mut V,
) -> Outcome<V> {
    // SAFETY: every index below stays within its part of the room.
    let room = unsafe { Line::new(room) };
    let careful = Careful::<V, S, _>::new(group, n, room, is_single, V::of(limit));
    let (mut factored, asked, mut question) = (Outcome::exact(), question, question);
    if let Question::Definite(wanted) = asked {
        (factored, question) = (careful.afresh().cholesky(wanted, records), wanted.rest());
    }
    let regular = careful.afresh().load(records);
    let mut outcome =
        Outcome::exact().failed_if(!regular, Status::Singular).unless(factored.failed(), factored);
    let mut open = outcome.is_ok();
    let mut determinant = [V::of(0.0), -V::splat(Real::INFINITY)];
    macro_rules! attempt {
        ($element:ty) => {
            if open.any() {
                let answer = careful.answer::<$element>(question, records, open, factored.error);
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
        Question::Regularity | Question::Definite(Definite::Factors) => {}
        Question::Determinant | Question::LogDeterminant if asked != question => {
            let is_plain = question == Question::Determinant;
            let value = if is_plain { determinant[0].abs() } else { determinant[1] };
            for _ in group.each(0..1) {
                records.set(all, 0, 0, V::select(outcome.is(Status::WrongKind), blank, value));
            }
        }
        Question::Determinant | Question::LogDeterminant => {
            for e in group.each(0..1 + usize::from(question == Question::LogDeterminant)) {
                records.set(all, e, 0, if e == 0 { determinant[0] } else { determinant[1] });
            }
        }
        _ if !outcome.failed().any() => {}
        _ => {
            let columns = match question {
                Question::Solution(columns) => columns,
                Question::Definite(Definite::Whitened { columns }) => columns as usize,
                _ => n,
            };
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

impl<V: Lanes<Scalar = f64>, S, G: Group> Careful<V, S, G> {
    #[inline(always)]
    fn new(group: G, n: usize, room: Line<V>, is_single: bool, limit: V) -> Self {
        let rows = size_of::<S>() / size_of::<V>();
        let pitch = pitch(n, rows);
        let matrix = |index| room.from(index * n * pitch);
        let vector = |index| matrix(MATRICES).from(index * pitch);
        Self {
            group,
            n,
            pitch,
            strips: n.div_ceil(rows),
            strip: PhantomData,
            is_single,
            limit,
            scaled: matrix(0),
            residual: matrix(1),
            inverse: [matrix(2), matrix(3)],
            rows: vector(0),
            columns: vector(1),
            wide: [[vector(2), vector(3)], [vector(4), vector(5)]],
            real: [vector(6), vector(7), vector(8), vector(9), vector(10)],
        }
    }

    /// The same, with no address carried over. On a GPU they would crowd the registers, of which a
    /// user's kernel then has fewer too.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self::new(self.group, opaque(self.n), self.scaled, self.is_single, self.limit)
    }

    /// That of the input's type.
    #[inline(always)]
    fn range(self) -> Range<V> {
        if self.is_single { Range::of::<f32>() } else { Range::of::<f64>() }
    }

    /// The strips from one column to the next.
    #[inline(always)]
    fn strip_pitch(self) -> usize {
        self.strips | 1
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

    #[inline(always)]
    fn size_of_line(self, vector: Line<V>) -> V {
        self.size_of(
            #[inline(always)]
            |i| vector[i],
        )
    }

    /// The largest of the `exponents`.
    #[inline(always)]
    fn highest(self, exponents: Line<V>) -> V {
        let mut highest = exponents[0];
        for i in 1..self.n {
            highest = highest.larger(exponents[i]);
        }
        highest
    }
}
