//! An output file, in C order and this machine's byte order.

use crate::destination::{self, Destination, Replaced, Sink};
use anyhow::{Context, Result};
use bytemuck::NoUninit;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use std::io::Write;
use std::path::Path;

/// A .npy file that is being written. Its errors name it.
pub struct Writer {
    failure: String,
    sink: Sink,
}

impl Writer {
    /// Starts an array of `T` at `destination`, which the user calls `path`.
    pub fn create<T: AutoSerialize>(
        path: &Path,
        destination: &Destination,
        shape: &[usize],
    ) -> Result<Self> {
        let failure = format!("cannot write {}", path.display());
        let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
        let options = WriteOptions::new_header_only().dtype(T::default_dtype()).shape(&shape);
        let header = options.writer(Vec::new()).write_header_only()?;
        let mut writer = Self { sink: destination.open().context(failure.clone())?, failure };
        writer.write(&header)?;
        Ok(writer)
    }

    pub fn write(&mut self, values: &[impl NoUninit]) -> Result<()> {
        let sink: &mut dyn Write = match &mut self.sink {
            Sink::Direct(writer) => writer,
            Sink::Draft(file, _) => file,
        };
        sink.write_all(bytemuck::cast_slice(values)).with_context(|| self.failure.clone())
    }

    /// Writes `count` copies of `record`.
    pub fn repeat(&mut self, record: &[impl NoUninit], count: usize) -> Result<()> {
        const AT_ONCE: usize = 1 << 16;
        if record.is_empty() {
            return Ok(());
        }
        let many = record.repeat(AT_ONCE.min(count));
        (0..count)
            .step_by(AT_ONCE)
            .try_for_each(|done| self.write(&many[..record.len() * AT_ONCE.min(count - done)]))
    }
}

/// Puts the files in place, but none until all are safely on the disk. If one then fails, the others go back.
pub fn commit(mut writers: Vec<Writer>) -> Result<()> {
    for Writer { sink, failure } in &mut writers {
        // This brings out any late failure, such as a full disk.
        let synced = match sink {
            Sink::Direct(writer) => writer.flush(),
            Sink::Draft(file, _) => file.sync_all(),
        };
        synced.with_context(|| failure.clone())?;
    }
    let (last, mut replaced) = (writers.len() - 1, Vec::new());
    for (number, Writer { sink, failure }) in writers.into_iter().enumerate() {
        match sink {
            Sink::Direct(_) => {}
            Sink::Draft(file, path) if number == last => {
                destination::commit(file, &path).context(failure)?
            }
            Sink::Draft(file, path) => {
                replaced.push(Replaced::by(file, path, number).context(failure)?)
            }
        }
    }
    replaced.iter_mut().for_each(|it| it.is_final = true);
    Ok(())
}
