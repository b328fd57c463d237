//! The products of host batches.

use super::Engine;
use crate::batch::Input;
use crate::cpu::{AnySide, Kernels, PRODUCT};
use crate::task::{Task, dimension};
use crate::{AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Field, Report, Result};
use batchmat_math::op::Op;

const LEFT: &str = "left operand";
const RIGHT: &str = "right operand";
const SYMMETRIC: &str = "symmetric operand";
const TERM: &str = "added term";

impl Engine {
    /// Writes the product of each m x n matrix of `a` and the matching n x k matrix of `b`.
    ///
    /// It has the bits of `a * b` on the matrix types.
    ///
    /// ```
    /// use batchmat::Transposed;
    ///
    /// # let engine = batchmat::Engine::default();
    /// let (a, mut normal) = ([[[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]], [[[0.0; 2]; 2]]);
    /// engine.multiply(&Transposed(&a), &a, &mut normal)?.all_ok()?;
    /// assert_eq!(normal, [[[3.0, 3.0], [3.0, 5.0]]]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn multiply<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        product: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, b, mut product) = (a.batch_input()?, b.batch_input()?, product.batch_output()?);
        self.call(product_task(&a, &b, false)?, [(LEFT, &a), (RIGHT, &b)], &mut product)
    }

    /// Writes A B + C for the matching matrices of `a`, `b` and `c`, with the bits of `a * b + c`.
    pub fn multiply_add<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        c: &(impl AsBatch<T> + ?Sized),
        result: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, b, c) = (a.batch_input()?, b.batch_input()?, c.batch_input()?);
        let inputs = [(LEFT, &a), (RIGHT, &b), (TERM, &c)];
        self.call(product_task(&a, &b, true)?, inputs, &mut result.batch_output()?)
    }

    /// Adds A B to each matrix of `c`. One that is flagged becomes NaN.
    pub fn multiply_add_in_place<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        c: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, b, mut c) = (a.batch_input()?, b.batch_input()?, c.batch_output()?);
        self.call(product_task(&a, &b, true)?, [(LEFT, &a), (RIGHT, &b)], &mut c)
    }

    /// Writes A S Aᵀ for each m x n matrix of `a` and the matching symmetric matrix of `s`.
    ///
    /// The result is stored as `s` is, and is symmetric bit for bit.
    pub fn similarity<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        s: &(impl AsSymmetric<T> + ?Sized),
        result: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, s, mut result) =
            (a.batch_input()?, s.symmetric_input()?, result.symmetric_output()?);
        self.call(similarity_task(&a, &s, false)?, [(LEFT, &a), (SYMMETRIC, &s)], &mut result)
    }

    /// Writes A S Aᵀ + Q, with the bits of `s.similarity(&a) + q`. The symmetric Q is stored as S is.
    ///
    /// ```
    /// use batchmat::Shared;
    /// use batchmat::math::SymMatrix;
    ///
    /// # let engine = batchmat::Engine::default();
    /// let (f, q) = ([[1.0, 1.0], [0.0, 1.0]], SymMatrix::<f32, 2>::identity());
    /// let (p, mut predicted) = (vec![q; 100], vec![q; 100]);
    /// engine.similarity_add(&Shared(f), &p, &Shared(q), &mut predicted)?.all_ok()?;
    /// assert_eq!(predicted[99].as_slice(), [3.0, 1.0, 2.0]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn similarity_add<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        s: &(impl AsSymmetric<T> + ?Sized),
        q: &(impl AsSymmetric<T> + ?Sized),
        result: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, s, q) = (a.batch_input()?, s.symmetric_input()?, q.symmetric_input()?);
        let inputs = [(LEFT, &a), (SYMMETRIC, &s), (TERM, &q)];
        self.call(similarity_task(&a, &s, true)?, inputs, &mut result.symmetric_output()?)
    }

    /// Adds A S Aᵀ to each symmetric matrix of `q`. One that is flagged becomes NaN.
    pub fn similarity_add_in_place<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        s: &(impl AsSymmetric<T> + ?Sized),
        q: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, s, mut q) = (a.batch_input()?, s.symmetric_input()?, q.symmetric_output()?);
        self.call(similarity_task(&a, &s, true)?, [(LEFT, &a), (SYMMETRIC, &s)], &mut q)
    }
}

// A transposed batch in host memory is a column-major one, which the job tells the back end of.

fn product_task<T: Field>(
    a: &Input<'_, T>,
    b: &Input<'_, T>,
    adds: bool,
) -> Result<(Task, Kernels)> {
    let [rows, columns] = [a.shape.rows, b.shape.columns].map(dimension);
    task::<T>(Op::Multiply { rows, columns, transposed: [false; 2], adds }, a.shape.columns)
}

fn similarity_task<T: Field>(
    a: &Input<'_, T>,
    s: &Input<'_, T>,
    adds: bool,
) -> Result<(Task, Kernels)> {
    let (rows, storage) = (dimension(a.shape.rows), s.storage);
    task::<T>(Op::Similarity { rows, storage, transposed: false, adds }, a.shape.columns)
}

fn task<T: Field>(op: Op, n: usize) -> Result<(Task, Kernels)> {
    Ok((Task::new::<T>(op, n)?, Kernels::of::<T, PRODUCT, AnySide>()))
}
