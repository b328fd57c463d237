//! Symmetric matrices that are given by one triangle of a square array.

use super::{AsBatch, AsSymmetric, Input, SymmetricBatch};
use crate::{Error, Field, Result, memory};
use batchmat_math::operand::Source;

macro_rules! triangle {
    ($(#[$doc:meta])* $name:ident, $transposed:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<B>(pub B);

        impl<T: Field, B: AsBatch<T>> AsSymmetric<T> for $name<B> {
            fn as_symmetric(&self) -> Result<SymmetricBatch<T, &[T]>> {
                Err(Error::NotRowMajor)
            }

            fn symmetric_input(&self) -> Result<Input<'_, T>> {
                in_full(self.source_input()?)
            }

            fn source_input(&self) -> Result<(Input<'_, T>, Source)> {
                let input = self.0.batch_input()?;
                // The transpose of a Hermitian matrix is its conjugate.
                let (turns, by_rows) = (input.by_columns, Input { by_columns: false, ..input });
                Ok((by_rows.conjugated_if(turns), if turns { Source::$transposed } else { Source::$name }))
            }
        }
    };
}

triangle! {
    /// Symmetric matrices, given by the lower triangles of square ones. The rest may hold anything.
    ///
    /// It holds a batch or a reference to one, and is an input wherever symmetric matrices are, in
    /// full storage. The calls for positive definite matrices read it where it lies, on a device too.
    /// The others make a copy.
    ///
    /// ```
    /// use batchmat::Lower;
    ///
    /// let (a, mut l) = ([[[4.0, f64::NAN], [2.0, 10.0]]], [[[0.0; 2]; 2]]);
    /// batchmat::cholesky_lower(&Lower(&a), &mut l)?.all_ok()?;
    /// assert_eq!(l, [[[2.0, 0.0], [1.0, 3.0]]]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    Lower, Upper
}

triangle! {
    /// As [`Lower`], for the upper triangles.
    Upper, Lower
}

/// A copy of the matrices of a `source` that is not packed, in full storage.
pub(super) fn in_full<T: Field>((input, source): (Input<'_, T>, Source)) -> Result<Input<'_, T>> {
    let (n, count) = (input.shape.n()?, input.shape.count);
    let mut full = memory::zeroed(count * n * n)?;
    if !full.is_empty() {
        let records = input.data.chunks_exact(input.data.len() / count);
        for (record, matrix) in records.zip(full.chunks_exact_mut(n * n)) {
            for (e, entry) in matrix.iter_mut().enumerate() {
                let position = source.position(n, e / n, e % n);
                *entry = if position == e { record[e] } else { record[position].conjugate() };
            }
        }
    }
    Ok(Input { data: full.into(), factored_by: None, ..input })
}
