//! The start of a file: what it holds, or what it is if it is not a .npy file.

use super::dialect::standard_header;
use super::element::{Element, STRUCTURED};
use crate::console::tuple;
use anyhow::{Context, Result, anyhow, bail, ensure};
use npyz::{NpyHeader, Order};
use std::io::{self, Read};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The magic, the version and, in every version, the header's length.
const PREFIX_BYTES: usize = 12;
/// Only a structured type needs more than this many bytes or brackets. The parser would allocate
/// any length that a file claims, and takes exponential time on nested brackets.
const MOST_BYTES: usize = 1 << 16;
const MOST_BRACKETS: usize = 4;
/// NumPy's own limit.
const MOST_DIMENSIONS: usize = 64;

#[derive(Debug)]
pub struct Header {
    pub element: Element,
    pub shape: Vec<usize>,
    pub is_fortran: bool,
    pub header_bytes: usize,
    pub data_bytes: usize,
}

impl Header {
    /// Reads up to the first byte of data.
    pub fn read(source: &mut dyn Read) -> Result<Self> {
        let text = read_text(source)?;
        let dictionary = &text[if text[MAGIC.len()] == 1 { 10 } else { PREFIX_BYTES }..];
        let parsed = NpyHeader::from_reader(&standard_header(dictionary)[..]).map_err(|error| {
            // A syntax error goes on to quote the header over several lines.
            let message = error.to_string();
            let cause = message.lines().next().and_then(|line| line.split(":  -->").next());
            match cause.unwrap_or_default() {
                cause if cause.starts_with("invalid type string") => {
                    anyhow!("it does not hold real numbers of a known type ({cause})")
                }
                cause => anyhow!("its header is damaged: {cause}"),
            }
        })?;
        let element = Element::of(&parsed.dtype())?;
        let shape = parsed.shape().iter().map(|&length| usize::try_from(length));
        let shape: Vec<_> = shape.collect::<Result<_, _>>().context("its shape is too large")?;
        ensure!(shape.len() <= MOST_DIMENSIONS, "it has {} dimensions", shape.len());
        ensure!(fits_a_file(&shape), "its shape {} is larger than any file", tuple(&shape));
        Ok(Self {
            element,
            is_fortran: parsed.order() == Order::Fortran,
            header_bytes: text.len(),
            data_bytes: shape.iter().product::<usize>() * element.bytes,
            shape,
        })
    }
}

/// With this, no product of the dimensions overflows, even as f64 or beside a zero.
pub fn fits_a_file(shape: &[usize]) -> bool {
    let bound = shape.iter().try_fold(8usize, |bytes, &each| bytes.checked_mul(each.max(1)));
    bound.is_some_and(|bytes| isize::try_from(bytes).is_ok())
}

fn read_text(source: &mut dyn Read) -> Result<Vec<u8>> {
    const TRUNCATED: &str = "it is truncated inside its header";
    let mut text = Vec::new();
    extend_to(PREFIX_BYTES, &mut text, source)?;
    ensure!(!text.is_empty(), "it is empty");
    if !text.starts_with(MAGIC) && !MAGIC.starts_with(&text) {
        extend_to(512, &mut text, source)?;
        bail!(other_format(&text));
    }
    let length = match text[MAGIC.len().min(text.len())..] {
        [1, _, a, b, _, _] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [2 | 3, _, a, b, c, d] => (u32::from_le_bytes([a, b, c, d]) as usize).saturating_add(12),
        [major, minor, _, _, _, _] => bail!("its .npy version is {major}.{minor}, not 1 to 3"),
        _ => bail!(TRUNCATED),
    };
    extend_to(length.min(MOST_BYTES), &mut text, source)?;
    let dictionary = &text[PREFIX_BYTES..];
    let brackets = dictionary.iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(!dictionary.windows(2).take(16).any(|pair| pair == b"[("), STRUCTURED);
    ensure!(length <= MOST_BYTES, "its header is damaged: it claims {length} bytes");
    ensure!(text.len() >= length, TRUNCATED);
    ensure!(brackets <= MOST_BRACKETS, "its header is damaged: it has {brackets} brackets");
    Ok(text)
}

/// Reads until `bytes` has `length`, or the source ends.
fn extend_to(length: usize, bytes: &mut Vec<u8>, source: &mut dyn Read) -> io::Result<usize> {
    source.take(length.saturating_sub(bytes.len()) as u64).read_to_end(bytes)
}

/// What a file that starts with these bytes is, and how to convert it.
fn other_format(start: &[u8]) -> &'static str {
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    let is_utf16 = matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    match start {
        [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it, or pipe it in with `zcat`",
        _ if is_utf16 || start.iter().all(is_text) => {
            "it is CSV or other text, not a .npy file; convert it with `numpy.save(\"a.npy\", \
             numpy.loadtxt(\"a.csv\", delimiter=\",\").reshape(-1, n, n))`"
        }
        _ => "it is not a .npy file; write it with `numpy.save`",
    }
}
