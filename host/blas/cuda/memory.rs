//! Views of device buffers, and copies between them and views of host memory.

use crate::blas::view::Extent;
use crate::blas::{Blas, Layout, Place, Region};
use crate::cuda::driver::{Argument, Device, DeviceBuffer};
use crate::precision::Precision;
use crate::{Result, Shape};

impl<T> Extent<T> for DeviceBuffer<T> {
    fn for_reading(&self) -> (Place<'_>, usize) {
        (Place::Device(Argument::read(self)), self.len())
    }

    fn for_writing(&mut self) -> (Place<'_>, usize) {
        let len = self.len();
        (Place::Device(Argument::write(self)), len)
    }
}

/// The start of a region, for a kernel, to which memory elsewhere is null.
pub(crate) fn argument(region: Region<'_>) -> Argument<'_> {
    if let Place::Device(start) = region.place { start } else { Argument::null() }
}

impl Blas {
    /// Copies between any two regions, by way of packed memory if they are on different sides.
    ///
    /// That is one driver copy whatever the strides, and it touches nothing between the entries.
    pub(crate) fn stage(
        &self,
        device: &Device,
        piece: Precision,
        from: Region,
        to: Region,
    ) -> Result<()> {
        let to = to.expect("output", from.shape())?;
        let (cpu, on_device) = match (from.place, to.place) {
            (Place::Host(..), Place::Host(..)) => return Self::cpu().copy_pieces(piece, from, to),
            (Place::Device(_), Place::Device(_)) => return self.copy_pieces(piece, from, to),
            (Place::Device(_), _) => (Self::cpu(), from),
            _ => (Self::cpu(), to),
        };
        let Shape { count, rows, columns } = to.shape();
        if to.geometry.is_empty() {
            return Ok(());
        }
        let order =
            if on_device.geometry.by_columns() { Layout::column_major } else { Layout::row_major };
        let (layout, bytes) = (order(count, rows, columns), to.entry_bytes);
        let words = (layout.required_len() * bytes).div_ceil(size_of::<u64>());
        if let Place::Device(_) = from.place {
            let mut buffer = DeviceBuffer::<u64>::zeroed(device, words)?;
            self.copy_pieces(piece, from, Region::new(buffer.for_writing().0, bytes, layout))?;
            let values = buffer.to_vec()?;
            cpu.copy_pieces(piece, Region::new(Place::reading(&values), bytes, layout), to)
        } else {
            let mut values = vec![0u64; words];
            cpu.copy_pieces(piece, from, Region::new(Place::writing(&mut values), bytes, layout))?;
            let buffer = DeviceBuffer::from_slice(device, &values)?;
            self.copy_pieces(piece, Region::new(buffer.for_reading().0, bytes, layout), to)
        }
    }
}
