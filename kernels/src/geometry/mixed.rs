//! Matrices of mixed sizes.

/// The threads that copy a record into or out of the groups of one size.
pub const LANES: usize = 16;

/// A record's first word and its length, and then its first word and its index in the groups.
pub type Place = [usize; 4];

/// The threads of a block that multiplies, and the most rows that it stages.
pub const THREADS: usize = 128;
/// The most elements that it stages. A larger matrix has a block to itself, and stays where it is.
pub const STAGED: usize = 4096;

/// The first matrix, row and element of a block's consecutive matrices.
pub type Span = [usize; 3];

/// Where a staged matrix, or a row of it, lies in its span.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The first element.
    pub element: usize,
    /// The matrix's first row.
    pub row: usize,
    /// Its size.
    pub n: usize,
}

impl Slot {
    /// The slot in one word, so that reading it costs little beside a small matrix.
    #[inline(always)]
    pub fn pack(self) -> u32 {
        (self.element << 16 | self.row << 8 | self.n) as u32
    }

    /// The reverse.
    #[inline(always)]
    pub fn unpack(word: u32) -> Self {
        let word = word as usize;
        Self { element: word >> 16, row: word >> 8 & 0xff, n: word & 0xff }
    }
}

/// The place of a staged element. The gaps spread rows of an even length over the banks.
#[inline(always)]
pub const fn padded(element: u32, bytes: usize) -> u32 {
    element + element / (128 / bytes as u32)
}

/// The shared memory for a slot, an entry of the vector and a sum per row, and then `elements`.
pub const fn shared_bytes(elements: usize, bytes: usize) -> usize {
    THREADS * size_of::<u32>() + (2 * THREADS + padded(elements as u32, bytes) as usize) * bytes
}
