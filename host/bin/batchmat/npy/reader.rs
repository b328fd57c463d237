//! The values of an input file, in C order and in the type of the computation.

use super::fortran::FortranData;
use super::header::Header;
use crate::console::{note, tuple};
use anyhow::{Context, Result, anyhow, ensure};
use batchmat::Field;
use indicatif::HumanBytes;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

/// Values that need converting are read this many at a time, which stays in the cache.
const PIECE: usize = 16 << 10;

/// An open .npy file. Its errors name it.
pub struct Reader {
    pub name: String,
    pub header: Header,
    source: Source,
    /// Loaded by the first read.
    fortran: Option<FortranData>,
}

enum Source {
    File(File),
    Pipe(Box<dyn Read>),
    /// All the data of a pipe.
    Held(Cursor<Vec<u8>>),
}

impl Source {
    fn bytes(&mut self) -> &mut dyn Read {
        match self {
            Self::File(file) => file,
            Self::Pipe(pipe) => pipe,
            Self::Held(data) => data,
        }
    }
}

impl Reader {
    /// Reads and checks the header. `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let open = || {
            let (mut source, length) = if is_stdin {
                (Source::Pipe(Box::new(io::stdin())), None)
            } else {
                let file = File::open(path)?;
                let metadata = file.metadata()?;
                ensure!(!metadata.is_dir(), "it is a folder");
                if metadata.is_file() {
                    (Source::File(file), Some(metadata.len()))
                } else {
                    (Source::Pipe(Box::new(file)), None)
                }
            };
            let header = Header::read(source.bytes())?;
            let reader = Self { name: name.clone(), header, source, fortran: None };
            // A pipe has no length, so its end shows only when it is reached.
            length.map_or(Ok(()), |length| reader.check_length(length))?;
            Ok(reader)
        };
        open().with_context(|| format!("cannot read {name}"))
    }

    /// Fills `values` with the next ones.
    pub fn read<T: Field>(&mut self, values: &mut [T]) -> Result<()> {
        self.convert(values).with_context(|| format!("cannot read {}", self.name))
    }

    /// Prepares for [`Self::seek`], before anything is read.
    pub fn allow_seeking(&mut self) -> Result<()> {
        if matches!(self.source, Source::Pipe(_)) && !self.header.is_fortran {
            let data = self.load_whole("it is a pipe whose matrices repeat", "pass it as a file");
            let data = data.with_context(|| format!("cannot read {}", self.name))?;
            self.source = Source::Held(Cursor::new(data));
        }
        Ok(())
    }

    /// Goes to the value at `position`, after a first read.
    pub fn seek(&mut self, position: usize) -> Result<()> {
        let offset = (position * self.header.element.bytes) as u64;
        match (&mut self.fortran, &mut self.source) {
            (Some(data), _) => data.seek(position),
            (_, Source::Held(data)) => data.set_position(offset),
            (_, Source::File(file)) => {
                let start = SeekFrom::Start(self.header.header_bytes as u64 + offset);
                file.seek(start).with_context(|| format!("cannot read {}", self.name))?;
            }
            (_, Source::Pipe(_)) => unreachable!("seeking is allowed first"),
        }
        Ok(())
    }

    fn convert<T: Field>(&mut self, values: &mut [T]) -> Result<()> {
        let element = self.header.element;
        if element.is_native::<T>() {
            return self.fill(bytemuck::cast_slice_mut(values));
        }
        let mut raw = vec![0; PIECE * element.bytes];
        for piece in values.chunks_mut(PIECE) {
            let raw = &mut raw[..piece.len() * element.bytes];
            self.fill(raw)?;
            element.decode(raw, piece);
        }
        Ok(())
    }

    fn fill(&mut self, raw: &mut [u8]) -> Result<()> {
        if self.header.is_fortran && self.fortran.is_none() {
            let remedy = "save it in C order, with `numpy.ascontiguousarray`";
            let data = self.load_whole("it is in Fortran order", remedy)?;
            self.fortran =
                Some(FortranData::new(data, self.header.element.bytes, &self.header.shape));
        }
        match &mut self.fortran {
            Some(data) => data.fill(raw),
            None => self.source.bytes().read_exact(raw).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => self.truncated("it ends early"),
                _ => error.into(),
            })?,
        }
        Ok(())
    }

    fn load_whole(&mut self, reason: &str, remedy: &str) -> Result<Vec<u8>> {
        let bytes = self.header.data_bytes;
        let mut data = Vec::new();
        data.try_reserve_exact(bytes).ok().with_context(|| {
            format!(
                "{reason}, so all its {} must fit in memory; {remedy}",
                HumanBytes(bytes as u64)
            )
        })?;
        self.source.bytes().take(bytes as u64).read_to_end(&mut data)?;
        ensure!(data.len() == bytes, self.truncated("it ends early"));
        Ok(data)
    }

    fn check_length(&self, file_bytes: u64) -> Result<()> {
        let found = file_bytes.saturating_sub(self.header.header_bytes as u64);
        match found.checked_sub(self.header.data_bytes as u64) {
            None => return Err(self.truncated(&format!("it has {found}"))),
            Some(0) => {}
            Some(extra) => note(format!(
                "warning: {} has {extra} bytes after its first array, which are ignored",
                self.name
            )),
        }
        Ok(())
    }

    fn truncated(&self, found: &str) -> anyhow::Error {
        let (shape, bytes) = (tuple(&self.header.shape), self.header.data_bytes);
        anyhow!("it is truncated: its shape {shape} needs {bytes} bytes of data, but {found}")
    }
}
