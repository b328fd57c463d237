//! The values of an input file, in C order and in the type of the computation.

use super::archive;
use super::fortran::FortranData;
use super::header::Header;
use crate::console::{note, tuple};
use anyhow::{Context, Result, anyhow, bail, ensure};
use batchmat::Field;
use indicatif::HumanBytes;
use same_file::Handle;
use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom, Take};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Values that need converting are read this many at a time, which stays in the cache.
const PIECE: usize = 16 << 10;

/// How long a pipe may stay open after its array, before it counts as having no more.
const PATIENCE: Duration = Duration::from_millis(200);

/// An open array. Its errors name it.
pub struct Reader {
    pub name: String,
    pub header: Header,
    /// The file that has it, under any of its names.
    pub file: Option<Handle>,
    /// What else that file has.
    rest: Option<Rest>,
    source: Source,
    /// All the data of a stream whose matrices repeat.
    held: Option<Cursor<Vec<u8>>>,
    /// Loaded by the first read.
    fortran: Option<FortranData>,
}

#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Archive,
    Bytes(u64),
}

enum Source {
    File(File),
    /// A pipe or an array of an archive, up to the end of the data.
    Stream(Take<Box<dyn Read + Send>>),
}

impl Reader {
    /// Reads and checks the header. `-` is standard input, and `FILE:NAME` an array of an archive.
    pub fn open(path: &Path) -> Result<Self> {
        let name = if path == Path::new("-") {
            "standard input".into()
        } else {
            path.display().to_string()
        };
        Self::open_as(path, name.clone()).with_context(|| format!("cannot read {name}"))
    }

    fn open_as(path: &Path, name: String) -> Result<Self> {
        let (path, array) = archive::split_name(path);
        let (mut regular, mut length, mut identity) = (None, None, None);
        let mut stream: Box<dyn Read + Send> = if path == Path::new("-") {
            identity = Handle::stdin().ok();
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            ensure!(!metadata.is_dir(), "it is a folder");
            if metadata.is_file() {
                (regular, length) = (Some(file.try_clone()?), Some(metadata.len()));
                identity = Some(Handle::from_file(file.try_clone()?)?);
            }
            Box::new(file)
        };
        let mut start = Vec::new();
        stream.by_ref().take(4).read_to_end(&mut start)?;
        let is_archive = archive::is_archive(&start);
        if is_archive {
            let bytes;
            (stream, bytes) = match regular.take() {
                Some(file) => archive::open(BufReader::new(file), array)?,
                // Its index is at its end.
                None => stream
                    .read_to_end(&mut start)
                    .map(|_| archive::open(Cursor::new(start), array))??,
            };
            length = Some(bytes);
        } else {
            ensure!(
                array.is_none(),
                "{} is not an .npz file, so its arrays have no names",
                path.display()
            );
            stream = Box::new(Cursor::new(start).chain(stream));
        }
        let header = Header::read(&mut stream)?;
        let source = regular
            .map_or_else(|| Source::Stream(stream.take(header.data_bytes as u64)), Source::File);
        let mut reader =
            Self { name, header, file: identity, rest: None, source, held: None, fortran: None };
        // A pipe has no length, so its end shows only when it is reached.
        let extra = length.map_or(Ok(0), |length| reader.bytes_after_data(length))?;
        reader.rest = if is_archive {
            Some(Rest::Archive)
        } else {
            (extra > 0).then_some(Rest::Bytes(extra))
        };
        Ok(reader)
    }

    /// Checks that a .npy file can replace what is at `path`, and lose no other array.
    pub fn expect_replaceable(path: &Path) -> Result<()> {
        let file = archive::split_name(path).0;
        ensure!(
            !archive::is_archive_file(file),
            "{} is an .npz archive; name a .npy file",
            file.display()
        );
        match path.is_file().then(|| Self::open(path)) {
            Some(Ok(Self { rest: Some(Rest::Bytes(bytes)), .. })) => {
                bail!(
                    "that would destroy the {bytes} bytes after its first array; name another file"
                )
            }
            _ => Ok(()),
        }
    }

    /// Tests an archive's checksum, and warns of what follows the array.
    pub fn finish(self) -> Result<()> {
        let has_more = match (self.source, self.rest) {
            (Source::Stream(stream), Some(Rest::Archive)) => {
                let drained = io::copy(&mut stream.into_inner(), &mut io::sink());
                drained.with_context(|| format!("cannot read {}: it is damaged", self.name))?;
                false
            }
            (Source::Stream(stream), _) => {
                let (sender, receiver) = mpsc::channel();
                let unread = stream.limit();
                let mut next = stream.into_inner().take(unread + 1);
                thread::spawn(move || {
                    sender.send(
                        io::copy(&mut next, &mut io::sink()).is_ok_and(|bytes| bytes > unread),
                    )
                });
                receiver.recv_timeout(PATIENCE) == Ok(true)
            }
            (Source::File(_), rest) => rest.is_some(),
        };
        if has_more {
            note(format!(
                "warning: {} has more bytes after its first array, which are ignored",
                self.name
            ));
        }
        Ok(())
    }

    fn bytes(&mut self) -> &mut dyn Read {
        match (&mut self.held, &mut self.source) {
            (Some(data), _) => data,
            (_, Source::File(file)) => file,
            (_, Source::Stream(stream)) => stream,
        }
    }

    /// Fills `values` with the next ones.
    pub fn read<T: Field>(&mut self, values: &mut [T]) -> Result<()> {
        self.convert(values).with_context(|| format!("cannot read {}", self.name))
    }

    /// Prepares for [`Self::seek`], before anything is read.
    pub fn allow_seeking(&mut self) -> Result<()> {
        if matches!(self.source, Source::Stream(_)) && !self.header.is_fortran {
            let data = self.load_whole(
                "it is a pipe or in an archive, and its matrices repeat",
                "pass it as a .npy file",
            );
            let data = data.with_context(|| format!("cannot read {}", self.name))?;
            self.held = Some(Cursor::new(data));
        }
        Ok(())
    }

    /// Goes to the value at `position`, after a first read.
    pub fn seek(&mut self, position: usize) -> Result<()> {
        let offset = (position * self.header.element.bytes) as u64;
        match (&mut self.fortran, &mut self.held, &mut self.source) {
            (Some(data), ..) => data.seek(position),
            (_, Some(data), _) => data.set_position(offset),
            (.., Source::File(file)) => {
                let start = SeekFrom::Start(self.header.header_bytes as u64 + offset);
                file.seek(start).with_context(|| format!("cannot read {}", self.name))?;
            }
            (.., Source::Stream(_)) => unreachable!("seeking is allowed first"),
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
            None => self.bytes().read_exact(raw).map_err(|error| match error.kind() {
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
        self.bytes().take(bytes as u64).read_to_end(&mut data)?;
        ensure!(data.len() == bytes, self.truncated("it ends early"));
        Ok(data)
    }

    fn bytes_after_data(&self, file_bytes: u64) -> Result<u64> {
        let found = file_bytes.saturating_sub(self.header.header_bytes as u64);
        found
            .checked_sub(self.header.data_bytes as u64)
            .ok_or_else(|| self.truncated(&format!("it has {found}")))
    }

    fn truncated(&self, found: &str) -> anyhow::Error {
        let (shape, bytes) = (tuple(&self.header.shape), self.header.data_bytes);
        anyhow!("it is truncated: its shape {shape} needs {bytes} bytes of data, but {found}")
    }
}
