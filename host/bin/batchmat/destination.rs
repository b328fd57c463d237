//! Where an output goes, and how it gets there without harming what is there now.

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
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
        self == other && *self != Self::Special("/dev/null".into())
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

/// What was at a path before a draft took its place. It goes back when this is dropped, unless that is final.
pub struct Replaced {
    path: PathBuf,
    /// A second name of the old file, if there was one.
    old: Option<PathBuf>,
    pub is_final: bool,
}

impl Replaced {
    /// Commits the draft of `path`. Each that is open at a time has its own `number`.
    pub fn by(draft: AtomicWriteFile, path: PathBuf, number: usize) -> io::Result<Self> {
        let old = path
            .is_file()
            .then(|| path.with_file_name(format!(".batchmat-{}-{number}", process::id())));
        // Until the commit, only the second name is to go.
        let mut this = Self { path, old, is_final: true };
        if let Some(old) = &this.old {
            // Not every file system has links.
            fs::hard_link(&this.path, old).or_else(|_| fs::copy(&this.path, old).map(drop))?;
        }
        draft.commit()?;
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
