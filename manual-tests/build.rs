//! Writes each Rust block of the manual to PAGE-NUMBER.rs, unless it quotes code that is compiled elsewhere.

use std::path::{Path, PathBuf};
use std::{env, fs};

const QUOTED: [&str; 8] = [
    "examples/cudarc.rs",
    "examples/homography/Cargo.toml",
    "examples/homography/build.rs",
    "examples/homography/kernel/Cargo.toml",
    "examples/homography/kernel/src/lib.rs",
    "examples/homography/src/main.rs",
    "examples/homography/src/tests.rs",
    "manual-tests/kernel/src/lib.rs",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (root, out_dir) = (Path::new(".."), PathBuf::from(env::var("OUT_DIR")?));
    let read = |path: &Path| {
        println!("cargo::rerun-if-changed={}", path.display());
        fs::read_to_string(path)
    };
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let quoted =
        squeezed(&QUOTED.iter().map(|path| read(&root.join(path))).collect::<Result<String, _>>()?);
    let tests = read(Path::new("main.rs"))?;
    println!("cargo::rerun-if-changed=../docs");
    let pages = fs::read_dir(root.join("docs"))?.map(|entry| entry.map(|entry| entry.path()));
    for page in pages.chain([Ok(root.join("README.md"))]) {
        let Some(page) = Some(page?).filter(|path| path.is_file()) else { continue };
        let (text, stem) = (read(&page)?, page.file_stem().unwrap_or_default().display());
        let blocks =
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        let code =
            blocks.filter(|(language, _)| language.starts_with("rust") || *language == "toml");
        let unquoted = code
            .filter(|(_, code)| !code.split("\n\n").all(|part| quoted.contains(&squeezed(part))));
        for (number, (_, code)) in (1..).zip(unquoted) {
            let name = format!("{stem}-{number}");
            assert!(tests.contains(&format!("block!({name:?})")), "no test runs {name}:\n{code}");
            fs::write(out_dir.join(name + ".rs"), format!("{{\n{code}}}"))?;
        }
    }
    #[cfg(feature = "cuda")]
    batchmat_builder::PtxBuilder::new("kernel").copy_to(out_dir.join("kernel.ptx")).build()?;
    Ok(())
}
