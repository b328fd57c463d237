//! The operations whose entries may be real or complex: the decompositions and least squares in either,
//! and those of [`op`](crate::op) in complex numbers.
//!
//! One worker has a matrix in each lane, of any shape and order. A back end moves the records to where it can
//! index them and calls [`Problem::run`], and then gives the doubtful matrices to [`careful::settle`].

pub mod careful;
mod complex;
mod definite;
mod determinant;
mod eigen;
mod general;
mod hermitian;
mod householder;
mod jacobi;
mod least_squares;
mod numbers;
mod product;
mod qr;
mod room;
mod solution;
mod svd;
mod verdict;
mod view;

pub(crate) use product::dot;
pub use room::{Fixed, Room, RoomOf, Size};
pub use view::View;

use crate::careful::Definite;
use crate::op::{self, Op};
use crate::operand::{INPUTS, List, OUTPUT, Operand, Order, Source};
use crate::rules::{LIMIT, Outcome};
use crate::tile::Line;
use crate::{Entry, Lanes};

/// The most that the shorter side of a matrix may be, outside a product. One worker has it all.
pub const LARGEST_SIDE: usize = 512;

/// What is computed from the first operand A. The places of the inputs that it lacks may hold outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
#[expect(missing_docs, reason = "the fields are the sizes and the storage of the operands")]
pub enum Kind {
    /// An operation on complex entries, whose n is the number of columns.
    Complex(Op),
    /// `[A, _, Q, R]`.
    Qr { vectors: bool },
    /// `[A, B, _, X]`.
    LeastSquares { columns: u32 },
    /// `[A, _, V, values]`.
    Eigen { source: Source, vectors: bool },
    /// `[A, U, Vᴴ, values]`.
    Svd { vectors: bool },
}

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[expect(missing_docs, reason = "they are named after their files")]
pub enum Algorithm {
    Inverse,
    General,
    Definite,
    Product,
    Qr,
    LeastSquares,
    Eigen,
    Svd,
}

impl Algorithm {
    /// Each at the index of its number, which can be a constant parameter.
    pub const ALL: [Self; 8] = [
        Self::Inverse,
        Self::General,
        Self::Definite,
        Self::Product,
        Self::Qr,
        Self::LeastSquares,
        Self::Eigen,
        Self::Svd,
    ];

    /// Whether any of its problems may need the careful path.
    pub const fn may_doubt(self) -> bool {
        matches!(self, Self::Inverse | Self::General | Self::Definite | Self::LeastSquares)
    }

    /// Whether it is compiled for entries of so many `parts`, and for this constant size or else 0.
    pub const fn is_compiled(self, parts: usize, size: usize, largest: Largest) -> bool {
        match self {
            Self::Inverse => parts == 2 && size <= largest.inverse && size != 1,
            Self::Definite => parts == 2 && size <= largest.definite_solve && size != 1,
            Self::General | Self::Product => parts == 2 && size == 0,
            Self::Qr => size == 0,
            Self::LeastSquares => {
                size == 0 || parts == 1 && size <= largest.least_squares && size != 1
            }
            Self::Eigen | Self::Svd => {
                size == 0 || parts == 1 && size <= largest.jacobi && size != 1
            }
        }
    }
}

/// The largest constant sizes at which a back end has kernels, or 0.
#[derive(Clone, Copy, Debug)]
pub struct Largest {
    /// That of a complex inverse.
    pub inverse: usize,
    /// That of a complex positive definite solve.
    pub definite_solve: usize,
    /// That of real eigenvectors and SVDs.
    pub jacobi: usize,
    /// The columns of real least squares, and also the most of its right-hand sides.
    pub least_squares: usize,
    /// The bytes of a real, which set the rows that it is padded to.
    pub real_bytes: usize,
}

/// The rows of least squares at a constant size, in `f32` and in `f64`. Its matrix then fits a GPU's registers.
const PADDED_ROWS: [usize; 2] = [24, 20];

/// An operation at a size, and how its operands lie. It is a kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Problem {
    /// The operation.
    pub kind: Kind,
    /// The rows of A.
    pub rows: u32,
    /// Its columns.
    pub columns: u32,
    /// The error from which a result is not ok.
    pub limit: f32,
    /// Whether each operand is column-major.
    pub by_columns: List<bool>,
    /// Whether each input is read as its conjugates.
    pub conjugated: [bool; INPUTS],
    /// Whether each input is one record for the whole batch.
    pub shared: [bool; INPUTS],
}

impl Kind {
    /// What it starts from.
    #[inline(always)]
    pub const fn algorithm(self) -> Algorithm {
        match self {
            Self::Complex(op) => match op.algorithm() {
                op::Algorithm::GaussJordan => Algorithm::Inverse,
                op::Algorithm::Lu | op::Algorithm::Ldlt => Algorithm::General,
                op::Algorithm::Cholesky => Algorithm::Definite,
                op::Algorithm::Product => Algorithm::Product,
            },
            Self::Qr { .. } => Algorithm::Qr,
            Self::LeastSquares { .. } => Algorithm::LeastSquares,
            Self::Eigen { .. } => Algorithm::Eigen,
            Self::Svd { .. } => Algorithm::Svd,
        }
    }

    /// Whether operand `o` is an output.
    #[inline(always)]
    pub const fn writes(self, o: usize) -> bool {
        o == OUTPUT
            || o > 0 && matches!(self, Self::Qr { .. } | Self::Eigen { .. } | Self::Svd { .. })
    }

    /// Whether the output may be the first input. Its record then stays as it is for a doubtful matrix.
    #[inline(always)]
    pub fn replaces_input(self) -> bool {
        match self {
            Self::Complex(Op::Invert | Op::InvertSymmetric { .. }) => true,
            Self::Complex(Op::Cholesky { source, wanted: Definite::Inverse { storage } }) => {
                source == storage.into()
            }
            _ => false,
        }
    }

    /// Whether operand `o` is real, whatever the entries are.
    #[inline(always)]
    pub const fn is_real(self, o: usize) -> bool {
        o == OUTPUT && matches!(self, Self::Eigen { .. } | Self::Svd { .. })
    }

    /// Whether the fast path may leave a matrix to the careful one.
    #[inline(always)]
    pub const fn may_doubt(self) -> bool {
        match self {
            Self::Complex(op) => op.question().is_some(),
            _ => self.algorithm().may_doubt(),
        }
    }
}

impl Problem {
    /// One whose operands are row-major, with the default limit.
    #[inline(always)]
    pub const fn new(kind: Kind, rows: usize, columns: usize) -> Self {
        let (by_columns, none) = ([false; _], [false; INPUTS]);
        Self {
            kind,
            rows: rows as u32,
            columns: columns as u32,
            limit: LIMIT as f32,
            by_columns,
            conjugated: none,
            shared: none,
        }
    }

    /// The shorter side of A.
    #[inline(always)]
    pub const fn steps(self) -> usize {
        if self.rows < self.columns { self.rows as usize } else { self.columns as usize }
    }

    /// The constant size of the kernel that takes it, or 0. See [`Algorithm::is_compiled`].
    pub const fn fixed_size(self, parts: usize, largest: Largest) -> usize {
        let is_square = self.rows == self.columns;
        let is_served = match self.kind {
            Kind::Complex(op @ Op::Cholesky { wanted, .. }) => {
                matches!(wanted, Definite::Solution { .. }) && !op.has_factors()
            }
            Kind::Complex(Op::Expand { .. }) => false,
            Kind::LeastSquares { columns } => {
                let most_rows = PADDED_ROWS[largest.real_bytes / size_of::<f64>()] as u32;
                self.columns <= self.rows
                    && self.rows <= most_rows
                    && columns as usize <= largest.least_squares
            }
            _ => is_square,
        };
        if is_served && self.kind.algorithm().is_compiled(parts, self.steps(), largest) {
            self.steps()
        } else {
            0
        }
    }

    /// The operands as they lie. Each stride is the number of entries in a record.
    #[inline(always)]
    pub fn operands(self) -> List<Operand> {
        let (m, n, k, none) =
            (self.rows as usize, self.columns as usize, self.steps(), Operand::NONE);
        let general = Operand::general;
        let optional =
            |wanted: bool, rows, columns| if wanted { general(rows, columns) } else { none };
        let mut operands = match self.kind {
            Kind::Complex(op) => op::Problem::new(op, n, self.limit).operands(),
            Kind::Qr { vectors } => [general(m, n), none, optional(vectors, m, k), general(k, n)],
            Kind::LeastSquares { columns } => {
                [general(m, n), general(m, columns as usize), none, general(n, columns as usize)]
            }
            Kind::Eigen { source, vectors } => {
                [source.operand(n), none, optional(vectors, n, n), general(n, 1)]
            }
            Kind::Svd { vectors } => {
                [general(m, n), optional(vectors, m, k), optional(vectors, k, n), general(k, 1)]
            }
        };
        for o in 0..OUTPUT + 1 {
            operands[o].order = if self.by_columns[o] { Order::Columns } else { operands[o].order };
        }
        operands
    }

    /// The real numbers in each operand's record, for entries of so many `parts`.
    #[inline(always)]
    pub fn record_lens(self, parts: usize) -> List<usize> {
        let (operands, mut lens) = (self.operands(), [0; _]);
        for o in 0..OUTPUT + 1 {
            lens[o] = operands[o].stride * if self.kind.is_real(o) { 1 } else { parts };
        }
        lens
    }

    /// The entries that [`Problem::run`] needs beside the records.
    #[inline(always)]
    pub const fn room_len(self) -> usize {
        let (m, n, k) = (self.rows as usize, self.columns as usize, self.steps());
        match self.kind {
            Kind::Complex(Op::Multiply { .. }) => 0,
            Kind::Complex(Op::Similarity { rows, .. }) => n + rows as usize,
            Kind::Eigen { .. } | Kind::Svd { .. } => m * n + k * k + 4 * (m + n),
            Kind::Complex(_) => n * n + 4 * n + 2,
            Kind::Qr { .. } | Kind::LeastSquares { .. } => m * n + 4 * (m + n),
        }
    }

    #[inline(always)]
    fn views<E: Entry>(self, records: List<Line<E::Part>>) -> List<View<E>> {
        let (operands, [a, b, c]) = (self.operands(), self.conjugated);
        let view = |o: usize, is_conjugated| View::new(records[o], operands[o], is_conjugated);
        [view(0, a), view(1, b), view(2, c), view(OUTPUT, false)]
    }

    /// Runs the fast path on the `records` of a matrix. The output of an inverse may be its input, and that of a
    /// product its term.
    ///
    /// `ALGORITHM` is the number of the problem's, so that no other is compiled, and `size` is [`Problem::steps`].
    #[inline(always)]
    pub fn run<V: Lanes, E: Entry<Part = V>, const ALGORITHM: usize>(
        self,
        size: impl Size,
        records: List<Line<V>>,
        room: Room<V>,
    ) -> Outcome<V> {
        let (views, limit) = (self.views::<E>(records), V::of(self.limit.into()));
        let ([a, b, c, x], values) =
            (views, View::<V>::new(records[OUTPUT], views[OUTPUT].operand, false));
        let vectors = matches!(
            self.kind,
            Kind::Qr { vectors: true }
                | Kind::Eigen { vectors: true, .. }
                | Kind::Svd { vectors: true }
        );
        let call = || {
            let Kind::Complex(op) = self.kind else { unreachable!() };
            complex::Call { op, size, limit, records, views }
        };
        if const { ALGORITHM == Algorithm::Inverse as usize } {
            call().invert(room)
        } else if const { ALGORITHM == Algorithm::General as usize } {
            call().general(room)
        } else if const { ALGORITHM == Algorithm::Definite as usize } {
            call().definite(room)
        } else if const { ALGORITHM == Algorithm::Product as usize } {
            call().product(room)
        } else if const { ALGORITHM == Algorithm::Qr as usize } {
            qr::run((size, limit), a, (vectors.then_some(c), x), room)
        } else if const { ALGORITHM == Algorithm::LeastSquares as usize } {
            least_squares::run((size, limit), [a, b, x], room)
        } else if const { ALGORITHM == Algorithm::Eigen as usize } {
            eigen::run((size, limit), a, (vectors.then_some(c), values), room)
        } else {
            svd::run((size, limit), a, (vectors.then_some([b, c]), values), room)
        }
    }

    /// [`Problem::run`] in the kernel of an `ALGORITHM` and a constant size. Unless that is 0, the `room` is not used.
    #[inline(always)]
    pub fn run_compiled<V: Lanes, E: Entry<Part = V>, const ALGORITHM: usize, const N: usize>(
        self,
        records: List<Line<V>>,
        room: Room<V>,
    ) -> Outcome<V> {
        if const { N == 0 } {
            return self.run::<V, E, ALGORITHM>(self.steps(), records, room);
        }
        let problem = self.fixed(Algorithm::ALL[ALGORITHM], N);
        macro_rules! with_rows {
            ($rows:tt, $padded:tt) => {{
                let mut own = RoomOf::<E, $rows, N>::uninit();
                problem.run::<V, E, ALGORITHM>(Fixed::<N, $padded>, records, Room::within(&mut own))
            }};
        }
        if const { ALGORITHM != Algorithm::LeastSquares as usize } {
            with_rows!(N, 0)
        } else if const { size_of::<V::Scalar>() == size_of::<f32>() } {
            with_rows!({ PADDED_ROWS[0] }, { PADDED_ROWS[0] })
        } else {
            with_rows!({ PADDED_ROWS[1] }, { PADDED_ROWS[1] })
        }
    }

    /// The same problem for such a kernel, with what the compiler then knows of it.
    #[inline(always)]
    pub fn fixed(self, algorithm: Algorithm, n: usize) -> Self {
        if n == 0 {
            return self;
        }
        let kind = match (algorithm, self.kind) {
            (Algorithm::Inverse, _) => Kind::Complex(Op::Invert),
            (
                Algorithm::Definite,
                Kind::Complex(op @ Op::Cholesky { wanted: Definite::Solution { .. }, .. }),
            ) if !op.has_factors() => self.kind,
            (Algorithm::LeastSquares, Kind::LeastSquares { .. }) => {
                return Self { columns: n as u32, ..self };
            }
            (Algorithm::Eigen, Kind::Eigen { .. }) | (Algorithm::Svd, Kind::Svd { .. }) => {
                self.kind
            }
            _ => unreachable!(),
        };
        Self { kind, rows: n as u32, columns: n as u32, ..self }
    }
}
