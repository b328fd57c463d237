//! Where an output goes, and how it gets there without harming what is there now.

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{self, Path, PathBuf};

const STANDARD_OUTPUT: [&str; 4] = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];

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
    Draft(AtomicWriteFile),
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
                Sink::Draft(AtomicWriteFile::open(path)?)
            }
        })
    }
}
