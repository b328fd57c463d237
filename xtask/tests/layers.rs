//! The host's imports point one way.

use std::fs;
use std::path::Path;

/// Each module may name those of earlier layers. The others, such as `error`, are in the first.
const LAYERS: [&[&str]; 11] = [
    &["simd", "precision"],
    &["dense"],
    &["cuda::driver"],
    &["blas"],
    &["task", "job", "map_job", "field_job"],
    &["blas2"],
    &["cpu"],
    &["batch"],
    &["cuda", "interop"],
    &["engine"],
    &["functions"],
];

fn layer(path: &str) -> usize {
    let is_within = |module: &&str| format!("{path}::").starts_with(&format!("{module}::"));
    LAYERS.iter().position(|modules| modules.iter().any(is_within)).unwrap_or(0)
}

/// The start of each path from the crate's root in `source`, with one level of braces expanded.
fn paths(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_path = |text: &str| {
        let in_path = |&c: &char| c.is_alphanumeric() || c == '_' || c == ':';
        text.trim_start().chars().take_while(in_path).collect()
    };
    let expanded = |rest: &str| match rest.strip_prefix('{').and_then(|list| list.split_once('}')) {
        Some((list, _)) => list.split(',').map(first_path).collect(),
        None => vec![first_path(rest)],
    };
    code.split("crate::").skip(1).flat_map(expanded).collect()
}

fn check(folder: &Path, prefix: &str, faults: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let module = format!("{prefix}{}", file.file_stem().unwrap().display());
        if module == "bin" {
            continue;
        } else if file.is_dir() {
            check(&file, &format!("{module}::"), faults);
        } else {
            let source = fs::read_to_string(&file).unwrap().replace("pub(in crate::", "");
            let upward = paths(&source).into_iter().filter(|path| layer(path) > layer(&module));
            faults.extend(upward.map(|path| format!("{module} uses {path}")));
        }
    }
}

#[test]
fn no_module_uses_a_later_layer() {
    let mut faults = Vec::new();
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../host"), "", &mut faults);
    assert!(faults.is_empty(), "{faults:#?}");
}
