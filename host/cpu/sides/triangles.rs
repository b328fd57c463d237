//! Stored factors as two triangles, with all their swaps made.

use crate::dense::lu::follow_swaps;
use crate::dense::{self, Diagonal, Rows, Triangle, position, positions};
use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result, memory};
use batchmat_math::op::{Algorithm, Problem, Stored};
use batchmat_math::rules::MEDIUM;
use batchmat_math::tile::Position;

/// Up to n = 32, each entry still gets the updates of the plain substitutions, in their order.
pub struct Triangles<T> {
    /// The row of B that the swaps bring to each place.
    pub sources: Vec<usize>,
    /// The factors, with the reciprocals of the pivots on the diagonal.
    pub factors: Rows<T>,
    /// Whether an unknown is divided before the backward pass, as for a small Cholesky factor.
    pub divides_first: bool,
    /// Small factors are stored in another form, and are rearranged here.
    small: Vec<T>,
}

impl<T: Real> Triangles<T> {
    pub fn new(problem: Problem) -> Result<Self> {
        let n = problem.n as usize;
        let small = memory::zeroed(if n <= MEDIUM { n * MEDIUM } else { 0 })?;
        let divides_first = n <= MEDIUM && problem.op.algorithm() == Algorithm::Cholesky;
        // SAFETY: `fill` gives it its rows.
        let factors = unsafe { Rows::new(std::ptr::null(), 0) };
        Ok(Self { sources: memory::zeroed(n)?, factors, divides_first, small })
    }

    pub fn n(&self) -> usize {
        self.sources.len()
    }

    /// L and U.
    pub fn both(&self) -> [Triangle<T>; 2] {
        let diagonal = if self.divides_first { Diagonal::Unit } else { Diagonal::Reciprocals };
        Triangle::of_factors(self.factors.entries(), self.n(), diagonal)
    }

    /// # Safety
    /// The CPU supports `V`, and the factors are those of an n x n matrix for `problem`.
    pub unsafe fn fill<V: Vector<Scalar = T>>(&mut self, stored: Stored<T>, problem: Problem) {
        let (n, has_swaps) = (self.n(), problem.op.algorithm() == Algorithm::Lu);
        let swaps = (0..if has_swaps { n } else { 0 })
            .map(|k| Position::new(k..n, stored.steps[k]).index());
        follow_swaps(&mut self.sources, swaps.clone());
        // SAFETY: the caller's promise. The room has n whole rows.
        unsafe {
            let given = Rows::new(stored.factors.as_ptr(), n);
            self.factors =
                if n > MEDIUM { given } else { Rows::new(self.small.as_mut_ptr(), MEDIUM) };
            if n <= MEDIUM {
                let upper = if has_swaps { given.entries() } else { given.entries().transposed() };
                dense::copy::<V>(upper, self.factors.entries(), [n; 2]);
                with_features!(V, self.rearrange::<V>(given, swaps));
            }
        }
    }

    /// The `given` multipliers are negated, and each has had only the swaps up to its own step.
    #[inline(always)]
    fn rearrange<V: Vector<Scalar = T>>(&self, given: Rows<T>, swaps: impl Iterator<Item = usize>) {
        let (n, own) = (self.n(), self.factors);
        for i in 0..n {
            for w in 0..n.div_ceil(V::LEN) {
                let (columns, upper) = (positions::<V>(w), own.vector::<V>(i, w));
                let is_negated = V::always(self.divides_first) & position::<V>(i).less(columns);
                let lower = given.part::<V>(i, w * V::LEN, n - w * V::LEN);
                let upper = V::select(is_negated, -upper, upper);
                own.set_vector(i, w, V::select(columns.less(position(i)), -lower, upper));
            }
        }
        for (k, other) in swaps.enumerate() {
            for w in 0..k.div_ceil(V::LEN) {
                let is_earlier = positions::<V>(w).less(position(k));
                let (here, there) = (own.vector::<V>(k, w), own.vector::<V>(other, w));
                own.set_vector(k, w, V::blend(is_earlier, there, here));
                own.set_vector(other, w, V::blend(is_earlier, here, there));
            }
        }
    }
}
