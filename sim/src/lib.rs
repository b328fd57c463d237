//! A stand-in for `libcuda.so.1` that interprets PTX and is stricter than a GPU.
//!
//! `ptx` decodes a module, `alu` holds the arithmetic, `exec` runs a launch and [`driver`] is the
//! C interface. docs/testing.md says what is checked and counted.
#![allow(
    clippy::disallowed_methods,
    reason = "it runs on Linux alone, and must not share the math that it tests"
)]

mod alu;
mod config;
pub mod driver;
mod error;
mod exec;
mod memory;
mod ptx;
pub mod tally;

use std::sync::{Mutex, MutexGuard};

/// One register of a warp. Bits above the register's width mean nothing.
type Lanes = [u64; 32];

/// The lanes that `mask` names, lowest first.
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic in a driver call aborts, so no lock is poisoned")
}
