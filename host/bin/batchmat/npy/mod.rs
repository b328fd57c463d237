//! NumPy's .npy and .npz files, read and written a chunk at a time. `npyz` handles their headers.

mod archive;
mod dialect;
mod element;
mod fortran;
mod header;
mod reader;
mod writer;

pub use header::fits_a_file;
pub use reader::Reader;
pub use writer::{Writer, commit};
