//! The host memory that a user's function works on.

use crate::Status;
use crate::bound::{Bound, HostItems};

/// A function's operands for a run of items. Each has a record per status, unless it is shared.
pub(crate) struct MapJob<'a> {
    pub limit: f32,
    pub operands: Vec<Bound<HostItems<'a>>>,
    /// All ok at the start.
    pub statuses: &'a mut [Status],
    /// Empty unless the error estimates are wanted.
    pub errors: &'a mut [f32],
}

impl MapJob<'_> {
    pub fn count(&self) -> usize {
        self.statuses.len()
    }

    /// Fills an operand, if it is written.
    #[cfg(feature = "cuda")]
    pub fn write(&mut self, o: usize, from: &[u8]) {
        if let HostItems::Written(items) = &mut self.operands[o].memory {
            items.copy_from_slice(from);
        }
    }

    /// Takes off the first `count` items, or all that are left.
    pub fn take(&mut self, count: usize) -> Self {
        const FITS: &str = "each operand has a record per status";
        let count = count.min(self.count());
        let operands = self.operands.iter_mut().map(|operand| {
            let bytes = ..count * operand.item_bytes;
            let memory = match &mut operand.memory {
                HostItems::Read(item) if operand.is_shared => HostItems::Read(item),
                HostItems::Read(items) => HostItems::Read(items.split_off(bytes).expect(FITS)),
                HostItems::Written(items) => {
                    HostItems::Written(items.split_off_mut(bytes).expect(FITS))
                }
            };
            Bound { memory, ..*operand }
        });
        Self {
            operands: operands.collect(),
            statuses: self.statuses.split_off_mut(..count).expect(FITS),
            errors: self.errors.split_off_mut(..count).unwrap_or_default(),
            ..*self
        }
    }
}
