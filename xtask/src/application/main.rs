//! A user's program, which `cargo xtask check-install` builds against the packages.

use batchmat::{Backend, Engine};
use nalgebra::Matrix2;

fn main() -> batchmat::Result<()> {
    let engine = Engine::new(if cfg!(feature = "cuda") { Backend::Cuda } else { Backend::Cpu })?;
    let mut matrices = vec![Matrix2::new(0.0, 2.0, 4.0, 0.0); 100];
    engine.invert_in_place(&mut matrices)?.all_ok()?;
    assert_eq!(matrices, [Matrix2::new(0.0, 0.25, 0.5, 0.0); 100]);
    Ok(())
}
