//! Global memory: device allocations, pinned host memory and the variables of modules.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use memmap2::{MmapOptions, MmapRaw};

use crate::error::{OUT_OF_MEMORY, Result, ensure, fault};
use crate::lock;

/// Fills memory whose unwritten state is not tracked, so that nothing can rely on zeros.
pub const POISON: u8 = 0xa5;

/// Device addresses lie above every host address and are never reused.
static NEXT_ADDRESS: AtomicU64 = AtomicU64::new(1 << 56);
static ALLOCATIONS: Mutex<BTreeMap<u64, Arc<Allocation>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Device,
    Pinned,
    Constant,
}

pub struct Allocation {
    pub range: Range<u64>,
    pub place: Place,
    pub storage: Mutex<Storage>,
}

/// Bytes, and which of them have been written.
pub struct Storage {
    /// Both halves in one block: the data, then a flag per byte.
    block: MmapRaw,
}

impl Storage {
    /// Zeros that count as unwritten. Pages cost nothing until they are touched.
    pub fn new(size: usize) -> Result<Self> {
        let both = size.max(1).checked_mul(2).ok_or(OUT_OF_MEMORY)?;
        let block = MmapOptions::new().len(both).no_reserve_swap().map_anon();
        Ok(Self { block: block.map_err(|_| OUT_OF_MEMORY)?.into() })
    }

    /// The data and the flags of `length` bytes from `offset`.
    #[inline]
    pub fn span(&mut self, offset: usize, length: usize) -> (&mut [u8], &mut [u8]) {
        let size = self.block.len() / 2;
        assert!(offset <= size && length <= size - offset);
        // SAFETY: the two ranges are initialised, disjoint and inside the block. Only they are
        // borrowed, because the host may be using the rest of a pinned block.
        unsafe {
            let at =
                |start| std::slice::from_raw_parts_mut(self.block.as_mut_ptr().add(start), length);
            (at(offset), at(size + offset))
        }
    }
}

impl Allocation {
    pub fn size(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }

    pub fn holds(&self, address: u64, length: usize) -> bool {
        self.range.contains(&address) && length as u64 <= self.range.end - address
    }

    /// Calls `f` with the data and the flags of a range that this allocation holds.
    pub fn with<T>(
        &self,
        address: u64,
        length: usize,
        f: impl FnOnce(&mut [u8], &mut [u8]) -> T,
    ) -> T {
        let mut storage = lock(&self.storage);
        let (data, written) = storage.span((address - self.range.start) as usize, length);
        f(data, written)
    }
}

pub fn allocate(size: usize, place: Place) -> Result<Arc<Allocation>> {
    let mut storage = Storage::new(size)?;
    let start = if place == Place::Pinned {
        let (data, written) = storage.span(0, size);
        data.fill(POISON);
        written.fill(1);
        storage.block.as_mut_ptr().expose_provenance() as u64
    } else {
        // The driver promises 256 bytes of alignment; give no more. The gap catches overruns.
        let span = (size as u64).next_multiple_of(512) + (1 << 32);
        NEXT_ADDRESS.fetch_add(span, Ordering::Relaxed) + 256
    };
    let range = start..start + size as u64;
    let allocation = Arc::new(Allocation { range, place, storage: Mutex::new(storage) });
    lock(&ALLOCATIONS).insert(start, Arc::clone(&allocation));
    Ok(allocation)
}

pub fn free(allocation: &Allocation) {
    lock(&ALLOCATIONS).remove(&allocation.range.start);
}

/// The live allocation that `address` points into.
pub fn containing(address: u64) -> Option<Arc<Allocation>> {
    let allocations = lock(&ALLOCATIONS);
    let (_, allocation) = allocations.range(..=address).next_back()?;
    allocation.range.contains(&address).then(|| Arc::clone(allocation))
}

/// The live allocation that holds all `length` bytes from `address`.
pub fn find(address: u64, length: usize) -> Result<Arc<Allocation>> {
    let allocation = containing(address).ok_or_else(|| {
        fault!(ILLEGAL_ADDRESS, "{address:#x} is out of bounds of every live allocation")
    })?;
    ensure!(
        allocation.holds(address, length),
        ILLEGAL_ADDRESS,
        "{length} bytes at offset {} are out of bounds of an allocation of {}",
        address - allocation.range.start,
        allocation.size()
    );
    Ok(allocation)
}
