//! Notes where and how the CPU kernels are compiled and, with the feature `cuda`, embeds the kernels' PTX.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(precompiled, unoptimized)");
    let is_optimized = std::env::var("OPT_LEVEL")? != "0";
    if !is_optimized {
        println!("cargo::rustc-cfg=unoptimized");
    }
    // A debug build that optimises this crate may well not optimise the one that would compile the kernels.
    if cfg!(feature = "precompiled") || is_optimized && std::env::var("PROFILE")? == "debug" {
        println!("cargo::rustc-cfg=precompiled");
    }
    #[cfg(feature = "cuda")]
    kernels::embed()?;
    Ok(())
}

#[cfg(feature = "cuda")]
mod kernels {
    use batchmat_builder::PtxBuilder;
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    const HAS_FIELD: bool = cfg!(any(feature = "cli", feature = "cuda-full"));

    /// Writes the table of modules.
    pub fn embed() -> Result<()> {
        let out_dir = PathBuf::from(env::var("OUT_DIR")?);
        // `cargo xtask package` puts it there. A checkout has none.
        let mut folder = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("packaged-ptx");
        if !folder.is_dir() {
            folder = out_dir.join("ptx");
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            let builder = PtxBuilder::new(kernel_crate(&out_dir)?);
            if HAS_FIELD { builder.feature("field") } else { builder }.write_built_in(&folder)?;
        }
        let mut rows = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default();
            if HAS_FIELD || !name.to_string_lossy().contains("_field_") {
                rows.push(format!("({name:?}, include_str!({path:?})),\n"));
            }
        }
        rows.sort();
        Ok(fs::write(out_dir.join("modules.rs"), format!("&[\n{}]\n", rows.concat()))?)
    }

    /// The folder of the kernels' manifest.
    ///
    /// A packaged one would have cargo look for `batchmat-math` in the registry, and write a lock
    /// file beside the source. So it gets a stand-in that names the sources of this build.
    fn kernel_crate(out_dir: &Path) -> Result<PathBuf> {
        let kernels = Path::new(batchmat_kernels::SOURCE_DIR);
        if !kernels.join("Cargo.toml.orig").exists() {
            return Ok(kernels.into());
        }
        let (library, math) = (kernels.join("src/lib.rs"), batchmat_kernels::MATH_SOURCE_DIR);
        let manifest = format!(
            "package = {{ name = 'batchmat-kernels', edition = '2024' }}\n\
             lib.path = {library:?}\n\
             features = {{ entries = [], f32 = ['entries'], f64 = ['entries'], field = [] }}\n\
             dependencies = {{ batchmat-math.path = {math:?}, cuda_std_macros = '0.2' }}\n\
             workspace = {{}}\n"
        );
        // Cargo watches it, and would run this script at every build if it were always new.
        let path = out_dir.join("Cargo.toml");
        if fs::read_to_string(&path).ok().as_ref() != Some(&manifest) {
            fs::write(path, manifest)?;
        }
        Ok(out_dir.into())
    }
}
