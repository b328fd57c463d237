//! The `batchmat` command, run as a user runs it. BATCHMAT_BIN names another copy of it.

mod archives;
mod backends;
mod bench;
mod broadcasting;
mod decompositions;
mod inputs;
mod kinds;
mod operations;
#[cfg(target_os = "linux")]
mod outputs;
mod refusals;
mod streaming;
mod support;
