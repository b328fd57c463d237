//! Rewrites a header that NumPy reads into the form that it writes, which is all that `npyz` takes.

use std::ffi::c_long;

/// NumPy's other spellings of the types.
const ALIASES: [(&str, &[&str]); 17] = [
    ("b1", &["?", "bool", "bool_"]),
    ("i1", &["b", "int8", "byte"]),
    ("u1", &["B", "uint8", "ubyte"]),
    ("i2", &["h", "int16", "short"]),
    ("u2", &["H", "uint16", "ushort"]),
    ("i4", &["i", "int32", "intc"]),
    ("u4", &["I", "uint32", "uintc"]),
    ("i8", &["q", "int64", "longlong", "int", "int_", "intp", "p", "n"]),
    ("u8", &["Q", "uint64", "ulonglong", "uint", "uintp", "P", "N"]),
    (if size_of::<c_long>() == 8 { "i8" } else { "i4" }, &["l", "long"]),
    (if size_of::<c_long>() == 8 { "u8" } else { "u4" }, &["L", "ulong"]),
    ("f16", &["g", "longdouble", "float128"]),
    ("f2", &["e", "float16", "half"]),
    ("f4", &["f", "float32", "single"]),
    ("f8", &["d", "float64", "double", "float"]),
    ("c8", &["F", "complex64", "csingle"]),
    ("c16", &["D", "complex128", "cdouble", "complex"]),
];

/// A whole header for this `dictionary`, without Python 2's `2L` and `u'..'`, and with its type's byte order.
pub fn standard_header(dictionary: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(dictionary).replace(['\n', '\r', '\t'], " ");
    // No key or type that we take has a quote in it, so every other piece is a string.
    let mut pieces = Vec::from_iter(text.trim().split(['\'', '"']).map(String::from));
    for index in 0..pieces.len() {
        if index % 2 == 0 {
            let code = pieces[index].strip_suffix('u').unwrap_or(&pieces[index]);
            let is_suffix = |at: usize| code[..at].ends_with(|c: char| c.is_ascii_digit());
            pieces[index] = code
                .char_indices()
                .filter(|&(at, c)| c != 'L' || !is_suffix(at))
                .map(|(_, c)| c)
                .collect();
        } else if index > 2 && pieces[index - 2] == "descr" && pieces[index - 1].trim() == ":" {
            pieces[index] = standard_type(&pieces[index]);
        }
    }
    let text = pieces.join("'") + "\n";
    [b"\x93NUMPY\x03\0", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
}

fn standard_type(descr: &str) -> String {
    let native = if cfg!(target_endian = "big") { '>' } else { '<' };
    let order = descr.chars().next().filter(|order| "<>".contains(*order)).unwrap_or(native);
    let name = descr.strip_prefix(['<', '>', '=', '|']).unwrap_or(descr);
    let code =
        ALIASES.iter().find(|(_, names)| names.contains(&name)).map_or(name, |(code, _)| code);
    format!("{order}{code}")
}
