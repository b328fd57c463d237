//! Inverts 3x3 matrices, and so has no kernel for anything else. `cargo xtask test` holds its size.

fn main() -> batchmat::Result<()> {
    let mut matrices = vec![[[2.0f32, 0.0, 0.0], [0.0, 0.0, 4.0], [0.0, 8.0, 0.0]]; 1000];
    batchmat::invert_in_place(&mut matrices)?.all_ok()?;
    println!("{:?}", matrices[0]);
    Ok(())
}
