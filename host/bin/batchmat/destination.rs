//! Where an output goes, and how it gets there without harming what is there now.

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{self, Path, PathBuf};
use std::process;

const STANDARD_OUTPUT: [&str; 4] = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];

/// A draft's name has 8 bytes more, and file systems take 255.
const LONGEST_NAME: usize = 247;

/// What an output's path leads to. Two names for one place compare equal.
#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    StandardOutput,
    /// A device or a pipe, which must be written to and not replaced.
    Special(PathBuf),
    /// A regular file, new or old, with every link resolved.
    File(PathBuf),
}

/// An open destination. A file stays as it was unless this is committed.
pub enum Sink {
    Direct(Box<dyn Write>),
    /// On Linux it has no name until then, so that even a kill leaves nothing behind.
    Draft(AtomicWriteFile, PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> Result<Self> {
        if STANDARD_OUTPUT.iter().any(|name| path == Path::new(name)) {
            return Ok(Self::StandardOutput);
        }
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("it is a folder"),
            Ok(found) if found.is_file() => Ok(Self::File(fs::canonicalize(path)?)),
            Ok(_) => Ok(Self::Special(path.to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::new_file(path),
            Err(error) => Err(error.into()),
        }
    }

    fn new_file(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        if let Ok(target) = fs::read_link(path) {
            return Self::of(&folder.join(target));
        }
        ensure!(!path.to_string_lossy().ends_with(path::is_separator), "it names a folder");
        let folder = fs::canonicalize(folder)
            .with_context(|| format!("cannot open the folder {}", folder.display()))?;
        Ok(Self::File(folder.join(path.file_name().context("it names a folder")?)))
    }

    /// Whether what is written to both would be mixed up or lost.
    pub fn collides_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::StandardOutput, file @ Self::File(_))
            | (file @ Self::File(_), Self::StandardOutput) => {
                Handle::stdout().is_ok_and(|output| file.is_file(&output))
            }
            _ => self == other && *self != Self::Special("/dev/null".into()),
        }
    }

    /// Whether it is this open file, under any of its names.
    pub fn is_file(&self, file: &Handle) -> bool {
        matches!(self, Self::File(path) if Handle::from_path(path).is_ok_and(|own| own == *file))
    }

    pub fn open(&self) -> Result<Sink> {
        let open_existing = |path| File::options().write(true).open(path);
        Ok(match self {
            Self::StandardOutput => {
                ensure!(
                    !io::stdout().is_terminal(),
                    "it is a terminal; redirect it, or name a file"
                );
                Sink::Direct(Box::new(io::stdout()))
            }
            Self::Special(path) => Sink::Direct(Box::new(open_existing(path)?)),
            Self::File(path) => {
                // A rename would replace even a write-protected file.
                if path.exists() {
                    open_existing(path)?;
                }
                ensure!(
                    path.file_name().is_some_and(|name| name.len() <= LONGEST_NAME),
                    "its name has more than {LONGEST_NAME} bytes"
                );
                Sink::Draft(AtomicWriteFile::open(path)?, path.clone())
            }
        })
    }
}

/// Puts the `draft` of `path` in place.
pub fn commit(draft: AtomicWriteFile, path: &Path) -> io::Result<()> {
    let identity = Handle::from_file(draft.as_file().try_clone()?)?;
    draft.commit().inspect_err(|_| {
        // A draft whose rename fails is left under a random hidden name.
        let entries = path
            .parent()
            .and_then(|folder| fs::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten();
        let hidden = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
        for stray in
            hidden.map(|entry| entry.path()).filter(|stray| stray != path && stray.is_file())
        {
            if Handle::from_path(&stray).is_ok_and(|found| found == identity) {
                let _ = fs::remove_file(stray);
            }
        }
    })
}

/// What was at a path before a draft took its place. It goes back when this is dropped, unless that is final.
pub struct Replaced {
    path: PathBuf,
    /// Where the old file is now, if there was one.
    old: Option<PathBuf>,
    pub is_final: bool,
}

impl Replaced {
    /// Commits the draft of `path`. Each that is open at a time has its own `number`.
    pub fn by(draft: AtomicWriteFile, path: PathBuf, number: usize) -> io::Result<Self> {
        let old = path
            .is_file()
            .then(|| path.with_file_name(format!(".batchmat-{}-{number}", process::id())));
        old.as_ref().map_or(Ok(()), |old| fs::rename(&path, old))?;
        // If the commit fails, only an old file has to go back.
        let mut this = Self { is_final: old.is_none(), path, old };
        commit(draft, &this.path)?;
        this.is_final = false;
        Ok(this)
    }
}

impl Drop for Replaced {
    fn drop(&mut self) {
        let _ = match (&self.old, self.is_final) {
            (Some(old), true) => fs::remove_file(old),
            (Some(old), false) => fs::rename(old, &self.path),
            (None, true) => Ok(()),
            (None, false) => fs::remove_file(&self.path),
        };
    }
}
