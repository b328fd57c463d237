//! What an operation sees of its arguments: matrices end to end, by rows or by columns.

use super::Batch;
use crate::transpose::transpose_each;
use crate::{Backend, Error, Field, Result, Shape, Storage, memory};
use batchmat_math::operand::{Operand, Order};
use std::borrow::Cow;

/// An argument's elements, and how they are arranged.
pub struct Matrices<D> {
    pub(crate) data: D,
    pub(crate) shape: Shape,
    pub(crate) storage: Storage,
    pub(crate) by_columns: bool,
    /// Whether its entries are complex, and stand for their conjugates.
    pub(crate) is_conjugated: bool,
    /// Whether its one matrix serves the whole batch.
    pub(crate) is_shared: bool,
    /// The back end that has made it, if it is stored factors.
    pub(crate) factored_by: Option<Backend>,
}

/// An argument that is read. It is a copy if its matrices do not lie end to end.
pub type Input<'a, T> = Matrices<Cow<'a, [T]>>;
/// An argument that is written.
pub type Output<'a, T> = Matrices<Target<'a, T>>;

impl<D> Matrices<D> {
    pub(crate) fn new(data: D, shape: Shape, by_columns: bool) -> Self {
        // A vector is the same in both orders.
        let by_columns = by_columns && shape.rows > 1 && shape.columns > 1;
        Self {
            data,
            shape,
            storage: Storage::Full,
            by_columns,
            is_conjugated: false,
            is_shared: false,
            factored_by: None,
        }
    }

    /// Checks that the argument called `name` is this `operand` for `count` items.
    #[inline]
    pub(crate) fn expect(&self, name: &'static str, operand: Operand, count: usize) -> Result<()> {
        let (Operand { rows, columns, order, .. }, count) =
            (operand, if self.is_shared { 1 } else { count });
        self.shape.expect(name, Shape { count, rows, columns })?;
        let storage = if order == Order::Packed { Storage::Packed } else { Storage::Full };
        if self.storage == storage { Ok(()) } else { Err(Error::MixedStorage) }
    }
}

impl<'a, T: Field> Input<'a, T> {
    pub(crate) fn of(batch: Batch<T, &'a [T]>, by_columns: bool) -> Self {
        Self::new(batch.into_data().into(), batch.shape(), by_columns)
    }

    /// The elements by rows, if they lie so in the caller's memory.
    pub(crate) fn into_batch(self) -> Result<Batch<T, &'a [T]>> {
        match self.data {
            Cow::Borrowed(data) if !self.by_columns && !self.is_conjugated => {
                Batch::rectangular(data, self.shape.rows, self.shape.columns)
            }
            _ => Err(Error::NotRowMajor),
        }
    }

    /// The same, read as its conjugates if it `changes`.
    pub(crate) fn conjugated_if(self, changes: bool) -> Self {
        Self { is_conjugated: self.is_conjugated != (changes && T::PARTS > 1), ..self }
    }

    /// The elements by rows, copied if need be.
    pub(crate) fn into_rows(mut self) -> Result<Cow<'a, [T]>> {
        if self.is_conjugated {
            self.data.to_mut().iter_mut().for_each(|entry| *entry = entry.conjugate());
        }
        if !self.by_columns {
            return Ok(self.data);
        }
        let mut rows = memory::zeroed(self.data.len())?;
        transpose_each(&self.data, &mut rows, (self.shape.columns, self.shape.rows));
        Ok(rows.into())
    }
}

impl<'a, T: Field> Output<'a, T> {
    pub(crate) fn of(batch: Batch<T, &'a mut [T]>, by_columns: bool) -> Self {
        let shape = batch.shape();
        Self::new(Target::Direct(batch.into_data()), shape, by_columns)
    }

    /// The elements by rows, if they lie so in the caller's memory.
    pub(crate) fn into_batch(self) -> Result<Batch<T, &'a mut [T]>> {
        match self.data {
            Target::Direct(data) if !self.by_columns => {
                Batch::rectangular(data, self.shape.rows, self.shape.columns)
            }
            _ => Err(Error::NotRowMajor),
        }
    }

    /// The elements, in the argument's own order.
    pub(crate) fn elements(&mut self) -> &mut [T] {
        match &mut self.data {
            Target::Direct(elements) => elements,
            Target::Copied(copy) => &mut copy.elements,
        }
    }

    /// Has `write` give every element, by rows.
    pub(crate) fn fill_rows(mut self, write: impl FnOnce(&mut [T]) -> Result<()>) -> Result<()> {
        if !self.by_columns {
            return write(self.elements());
        }
        let size = (self.shape.rows, self.shape.columns);
        let mut rows = memory::zeroed(self.elements().len())?;
        write(&mut rows)?;
        transpose_each(&rows, self.elements(), size);
        Ok(())
    }
}

/// The memory of an [`Output`].
pub enum Target<'a, T> {
    Direct(&'a mut [T]),
    Copied(WrittenBack<'a, T>),
}

type WriteBack<'a, T> = Box<dyn FnMut(&[T]) + 'a>;

/// A copy of an argument, which goes back to it when dropped.
pub struct WrittenBack<'a, T> {
    pub(crate) elements: Vec<T>,
    pub(crate) write_back: WriteBack<'a, T>,
}

impl<T> Drop for WrittenBack<'_, T> {
    fn drop(&mut self) {
        (self.write_back)(&self.elements);
    }
}
