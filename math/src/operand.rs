//! Where the entries of an operation's batches lie.

use core::hint::select_unpredictable as select;

/// The matrices that are interleaved, entry by entry, in a structure of arrays.
pub const SOA_TILE: usize = 32;

/// The most operands that an operation reads.
pub const INPUTS: usize = 3;
/// The place of the term that is added to a product.
pub const TERM: usize = 2;
/// The place of the output in a list of operands, after the inputs.
pub const OUTPUT: usize = INPUTS;

/// Something for each operand of an operation.
pub type List<X> = [X; INPUTS + 1];

/// Which entries of a symmetric matrix are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Storage {
    /// All of them. A matrix whose mirrored entries differ is of the wrong kind.
    Full,
    /// The lower triangle.
    Packed,
}

impl Storage {
    /// The entries that an n x n matrix has.
    #[inline(always)]
    pub const fn len(self, n: usize) -> usize {
        match self {
            Self::Full => n * n,
            Self::Packed => n * (n + 1) / 2,
        }
    }

    /// The position of an entry of the lower triangle.
    #[inline(always)]
    pub const fn position(self, n: usize, (row, column): (usize, usize)) -> usize {
        match self {
            Self::Full => row * n + column,
            Self::Packed => row * (row + 1) / 2 + column,
        }
    }
}

/// How a record gives a symmetric matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Source {
    /// In [`Storage::Full`].
    Full,
    /// In [`Storage::Packed`].
    Packed,
    /// By the lower triangle of a square.
    Lower,
    /// By the upper one.
    Upper,
    /// In full, before its Cholesky factors.
    Factors,
}

impl Source {
    /// The position of any entry of an n x n matrix.
    #[inline(always)]
    pub fn position(self, n: usize, i: usize, j: usize) -> usize {
        let is_mirrored = self == select(j > i, Self::Lower, Self::Upper);
        let square = select(is_mirrored, j * n + i, i * n + j);
        select(self == Self::Packed, Storage::Packed.position(n, lower(i, j)), square)
    }
}

impl From<Storage> for Source {
    #[inline(always)]
    fn from(storage: Storage) -> Self {
        if storage == Storage::Full { Self::Full } else { Self::Packed }
    }
}

/// The index of an entry's twin in the lower triangle.
#[inline(always)]
pub fn lower(i: usize, j: usize) -> (usize, usize) {
    (i.max(j), i.min(j))
}

/// The order of a matrix's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Order {
    /// Row by row.
    Rows,
    /// Column by column.
    Columns,
    /// The lower triangle, row by row.
    Packed,
    /// Row by row, in a structure of arrays.
    Interleaved,
    /// Row by row, with the lower triangle standing for both.
    Lower,
    /// The same with the upper one.
    Upper,
}

/// A batch of matrices, without its address and its count. A record is what one matrix takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Operand {
    /// The rows of a matrix.
    pub rows: usize,
    /// Its columns.
    pub columns: usize,
    /// The elements from one record to the next: none, if one record serves the whole batch.
    pub stride: usize,
    /// The order within a record.
    pub order: Order,
}

impl Operand {
    /// What stands for an input that an operation does not have.
    pub const NONE: Self = Self::general(0, 0);

    /// Row-major matrices that lie end to end.
    #[inline(always)]
    pub const fn general(rows: usize, columns: usize) -> Self {
        Self { rows, columns, stride: rows * columns, order: Order::Rows }
    }

    /// The same, but column-major if they are `transposed`.
    #[inline(always)]
    pub const fn oriented(rows: usize, columns: usize, transposed: bool) -> Self {
        let order = if transposed { Order::Columns } else { Order::Rows };
        Self { order, ..Self::general(rows, columns) }
    }

    /// Symmetric n x n matrices that lie end to end.
    #[inline(always)]
    pub const fn symmetric(n: usize, storage: Storage) -> Self {
        let order = if matches!(storage, Storage::Packed) { Order::Packed } else { Order::Rows };
        Self { rows: n, columns: n, stride: storage.len(n), order }
    }

    /// The position of a matrix's first element in the batch.
    #[inline(always)]
    pub fn start(self, matrix: usize) -> usize {
        let lane = if self.order == Order::Interleaved { matrix % SOA_TILE } else { 0 };
        (matrix - lane) * self.stride + lane
    }

    /// The position of an entry, from its matrix's start.
    #[inline(always)]
    pub fn position(self, i: usize, j: usize) -> usize {
        match self.order {
            Order::Rows => i * self.columns + j,
            Order::Columns => j * self.rows + i,
            Order::Packed => Storage::Packed.position(self.rows, lower(i, j)),
            Order::Interleaved => (i * self.columns + j) * SOA_TILE,
            Order::Lower => i.max(j) * self.columns + i.min(j),
            Order::Upper => i.min(j) * self.columns + i.max(j),
        }
    }
}
