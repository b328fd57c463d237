//! What is to be computed. The crate in `crates/` includes this file too.

/// What is timed. Every matrix is n x n, and a solve has one right-hand side unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A⁻¹.
    Invert,
    /// The symmetric inverse, of input that happens to be positive definite.
    InvertPositive,
    /// The symmetric inverse, of indefinite input.
    InvertIndefinite,
    /// The inverse of input that is known to be positive definite.
    InvertDefinite,
    /// L with L Lᵀ = A.
    Cholesky,
    /// A⁻¹ b, for a positive definite A.
    SolveDefinite,
    /// A⁻¹ b, for a symmetric indefinite A.
    SolveSymmetric,
    /// A⁻¹ b.
    Solve,
    /// A⁻¹ B, with n right-hand sides.
    SolveMany,
    /// Stored LU factors.
    Factor,
    /// A⁻¹ b from those.
    SolveFactored,
    /// The sign and log|det A|.
    LogDeterminant,
    /// A B.
    Multiply,
    /// A B Aᵀ, for a symmetric B.
    Similarity,
    /// L and U in place of A.
    Getrf,
}

/// An operation and its inputs, whose matrices lie end to end.
#[derive(Clone, Copy)]
pub struct Problem<'a, T> {
    /// What is computed.
    pub operation: Operation,
    /// The size of the matrices.
    pub n: usize,
    /// The first input.
    pub a: &'a [T],
    /// The second input, or nothing.
    pub b: &'a [T],
}

/// Takes the name of a peer's route, and the work that writes all of its results by columns.
pub type Measure<'a, T> = &'a mut dyn FnMut(&str, &mut dyn FnMut(&mut [T]));

impl<'a, T> Problem<'a, T> {
    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.a.len() / (self.n * self.n)
    }

    /// The columns of the second input.
    pub fn columns(&self) -> usize {
        self.b.len() / (self.count() * self.n)
    }

    /// Calls `work` on the inputs and the result of each item.
    #[inline(always)]
    pub fn each(&self, x: &mut [T], mut work: impl FnMut(&'a [T], &'a [T], &mut [T])) {
        let (a_len, b_len) = (self.n * self.n, self.n * self.columns());
        for (index, x) in x.chunks_exact_mut(x.len() / self.count()).enumerate() {
            work(&self.a[index * a_len..][..a_len], &self.b[index * b_len..][..b_len], x);
        }
    }
}

/// The sign and the logarithm of a determinant, with as few logarithms as the range allows.
#[inline(always)]
pub fn sign_and_log(is_odd: bool, pivots: impl Iterator<Item = f64>) -> [f64; 2] {
    let (mut product, mut log) = (if is_odd { -1.0f64 } else { 1.0 }, 0.0);
    for pivot in pivots {
        product *= pivot;
        if !(1e-150..1e150).contains(&product.abs()) {
            (product, log) = (product.signum(), log + product.abs().ln());
        }
    }
    [product.signum(), log + product.abs().ln()]
}
