//! Every call that gives a status, behind one signature.

mod batched;
mod matrix_types;

use std::fmt;
use std::ops::Range;

use batchmat::{Engine, EngineBuilder, Real, Status, Strategy};

use crate::{Matrix, Precision, Problem};

/// The most right-hand sides in one call.
pub(crate) const MOST_COLUMNS: usize = 3;

/// What a call computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Output {
    Inverse,
    Solution,
    /// The Cholesky factor L.
    Lower,
    /// L⁻¹ B.
    Whitened,
    Determinant,
    /// The sign and the logarithm.
    LogDeterminant,
    /// Only their status can be seen.
    Factors,
    /// Only its verdict on symmetry matters.
    Similarity,
}

/// The matrices that a call takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input {
    General,
    /// Both triangles, which the call compares.
    BothTriangles,
    /// One triangle, so a matrix that is not symmetric cannot be given.
    Packed,
    /// One triangle of a matrix that should be positive definite.
    Definite,
    /// Both triangles of such a matrix.
    BothOfDefinite,
}

macro_rules! calls {
    ($($call:ident: $name:literal, $input:ident -> $output:ident;)*) => {
        /// A call of an engine, or a method of a matrix type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Call {
            $(#[doc = concat!("`", $name, "`")] $call,)*
        }

        impl Call {
            /// Every call: an engine's, then those of the matrix types.
            pub const ALL: &[Self] = &[$(Self::$call),*];

            fn signature(self) -> (&'static str, Input, Output) {
                match self {
                    $(Self::$call => ($name, Input::$input, Output::$output),)*
                }
            }
        }
    };
}

calls! {
    Invert: "invert", General -> Inverse;
    InvertInPlace: "invert_in_place", General -> Inverse;
    Blas2: "invert, blas2", General -> Inverse;
    Blas2InPlace: "invert_in_place, blas2", General -> Inverse;
    InvertFull: "invert_symmetric, full", BothTriangles -> Inverse;
    InvertPacked: "invert_symmetric, packed", Packed -> Inverse;
    Solve: "solve", General -> Solution;
    Factor: "factor", General -> Factors;
    SolveFactored: "solve_factored", General -> Solution;
    Determinant: "determinant", General -> Determinant;
    LogDeterminant: "log_determinant", General -> LogDeterminant;
    SolveSymmetric: "solve_symmetric", BothTriangles -> Solution;
    Cholesky: "cholesky", BothOfDefinite -> Factors;
    Lower: "cholesky_lower", BothOfDefinite -> Lower;
    SolveDefinite: "solve_definite", BothOfDefinite -> Solution;
    Whiten: "whiten", BothOfDefinite -> Whitened;
    InvertDefinite: "invert_definite_in_place", BothOfDefinite -> Inverse;
    DeterminantDefinite: "determinant_definite", BothOfDefinite -> Determinant;
    LogDeterminantDefinite: "log_determinant_definite", BothOfDefinite -> LogDeterminant;
    Similarity: "similarity", BothTriangles -> Similarity;
    MatrixInverse: "a.inverse", General -> Inverse;
    MatrixSymmetricInverse: "a.symmetric_inverse", BothTriangles -> Inverse;
    SymMatrixInverse: "s.inverse", Packed -> Inverse;
    MatrixSolve: "a.solve", General -> Solution;
    MatrixDeterminant: "a.determinant", General -> Determinant;
    MatrixLogDeterminant: "a.log_determinant", General -> LogDeterminant;
    LuSolve: "lu.solve", General -> Solution;
    LuInverse: "lu.inverse", General -> Inverse;
    LuDeterminant: "lu.determinant", General -> Determinant;
    CholeskySolve: "cholesky.solve", Definite -> Solution;
    CholeskyInverse: "cholesky.inverse", Definite -> Inverse;
    CholeskyLower: "cholesky.lower", Definite -> Lower;
    CholeskyWhiten: "cholesky.whiten", Definite -> Whitened;
    CholeskyDeterminant: "cholesky.determinant", Definite -> Determinant;
    CholeskyLogDeterminant: "cholesky.log_determinant", Definite -> LogDeterminant;
}

impl Call {
    /// The sizes at which the matrix types are compiled.
    pub const FIXED_SIZES: [usize; 4] = [2, 3, 5, 9];

    pub(crate) fn input(self) -> Input {
        self.signature().1
    }

    pub(crate) fn output(self) -> Output {
        self.signature().2
    }

    /// Whether it is a method of a matrix type, which no engine's settings reach.
    pub fn is_method(self) -> bool {
        self >= Self::MatrixInverse
    }

    /// Whether it takes right-hand sides.
    pub fn solves(self) -> bool {
        matches!(self.output(), Output::Solution | Output::Whitened)
    }

    /// Whether its result has an error to compare with its estimate.
    pub fn has_estimate(self) -> bool {
        !matches!(self.output(), Output::Factors | Output::Similarity)
    }

    /// Whether the problem can be put to it.
    pub fn takes(self, problem: &Problem) -> bool {
        let takes_size = match self {
            Self::Similarity => problem.n() <= 32,
            _ => !self.is_method() || Self::FIXED_SIZES.contains(&problem.n()),
        };
        let has_both_triangles = !matches!(self.input(), Input::Packed | Input::Definite);
        takes_size && (has_both_triangles || problem.is_symmetric())
    }

    /// The columns of B for each run: every one alone, since a bad one hides the rest, then groups.
    pub fn column_ranges(self, columns: usize) -> Vec<Range<usize>> {
        if !self.solves() {
            return std::iter::once(0..0).collect();
        }
        let groups = (0..columns).step_by(MOST_COLUMNS).map(|j| j..columns.min(j + MOST_COLUMNS));
        (0..columns).map(|j| j..j + 1).chain(groups.filter(|group| group.len() > 1)).collect()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.signature().0)
    }
}

/// What a call gave for one problem.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The result, row by row, with both triangles.
    pub values: Vec<f64>,
    /// The status.
    pub status: Status,
    /// The reported estimate of the error.
    pub estimate: f64,
}

/// The same bits.
impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        let bits = |answer: &Self| {
            Vec::from_iter(answer.values.iter().chain([&answer.estimate]).map(|x| x.to_bits()))
        };
        self.status == other.status && bits(self) == bits(other)
    }
}

/// An engine for each strategy that rounds in its own way.
pub struct Engines {
    default: Engine,
    blas2: Engine,
}

impl Engines {
    /// Engines with these settings, which report their estimates.
    pub fn new(settings: EngineBuilder) -> Self {
        let settings = settings.error_estimates(true);
        let build = |strategy| settings.clone().strategy(strategy).build().expect("no engine");
        Self { default: build(Strategy::Auto), blas2: build(Strategy::Blas2) }
    }

    /// Puts one or more problems of one type and size to `call`, as one batch.
    pub fn run(&self, call: Call, problems: &[&Problem], columns: Range<usize>) -> Vec<Answer> {
        if call.is_method() {
            let run = |problem: &&Problem| matrix_types::run(call, problem, columns.clone());
            return problems.iter().map(run).collect();
        }
        let is_blas2 = matches!(call, Call::Blas2 | Call::Blas2InPlace);
        let engine = if is_blas2 { &self.blas2 } else { &self.default };
        let run = match problems[0].precision {
            Precision::F32 => batched::run::<f32>,
            Precision::F64 => batched::run::<f64>,
        };
        run(engine, call, problems, columns).unwrap_or_else(|error| panic!("{call}: {error}"))
    }
}

/// The entries of some columns, row by row.
fn row_major(matrix: &Matrix, columns: Range<usize>) -> impl Iterator<Item = f64> {
    (0..matrix.nrows()).flat_map(move |i| columns.clone().map(move |j| matrix[(i, j)]))
}

/// The logarithm of a determinant that cannot be negative, after its sign.
fn with_sign<T: Real>(logarithm: T) -> Vec<T> {
    let sign = if logarithm.to_f64().is_nan() {
        T::NAN
    } else {
        T::of(f64::from(logarithm > -T::INFINITY))
    };
    vec![sign, logarithm]
}
