//! One array of an .npz file.

use anyhow::{Context, Result, bail};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use zip::ZipArchive;

/// The names that an error lists.
const MOST_NAMES: usize = 20;

/// Whether a file that starts so is an archive.
pub fn is_archive(start: &[u8]) -> bool {
    matches!(start, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..])
}

pub fn is_archive_file(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && is_archive(&start)
}

/// The file and the array of `FILE:NAME`, unless a file has all that as its name.
pub fn split_name(path: &Path) -> (&Path, Option<&str>) {
    let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
    let mut splits =
        text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
    splits.find(|(file, _)| file.exists()).unwrap_or((path, None))
}

/// The bytes of the array of this name, or of the only one, and their number. The last read tests their checksum.
pub fn open(
    file: impl Read + Seek + Send + 'static,
    name: Option<&str>,
) -> Result<(Box<dyn Read + Send>, u64)> {
    let archive = ZipArchive::new(file).context("it is a damaged or truncated .npz file")?;
    let entries = archive.file_names().collect::<Result<Vec<_>, _>>()?;
    // Folders, and what macOS adds, are not arrays.
    let arrays = entries.iter().enumerate().filter(|(_, entry)| !entry.starts_with("__MACOSX/"));
    let arrays = Vec::from_iter(
        arrays.filter_map(|(index, entry)| Some((index, entry.strip_suffix(".npy")?))),
    );
    let names = || {
        let names =
            Vec::from_iter(arrays.iter().take(MOST_NAMES).map(|(_, name)| format!("{name:?}")));
        names.join(", ") + if arrays.len() > MOST_NAMES { " and more" } else { "" }
    };
    let index = match (name, &arrays[..]) {
        (_, []) => bail!("it is an archive without any .npy file"),
        (None, [(index, _)]) => *index,
        (None, _) => bail!("it holds the arrays {}; choose one, as in FILE.npz:NAME", names()),
        (Some(name), _) => {
            let named = |name: &str| arrays.iter().find(|(_, own)| *own == name);
            let found = named(name).or_else(|| named(name.strip_suffix(".npy")?));
            found.with_context(|| format!("it has no array {name:?}, only {}", names()))?.0
        }
    };
    // The array borrows it, and is read until the program ends.
    let array = Box::leak(Box::new(archive)).by_index(index)?;
    let length = array.size();
    Ok((Box::new(array), length))
}
