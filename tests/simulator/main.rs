//! What only the simulator can show: counts of launches, waits and memory traffic, and faults.

mod big_data;
mod blas;
mod counts;
mod faults;
mod mixed;
mod queuing;
mod workload;

use batchmat_sim_probe::Probe;

// cust's other functions come from the driver itself, which `LIBRARY_PATH` may lead to.
#[link(name = "libcuda.so.1", modifiers = "+verbatim")]
unsafe extern "C" {}

fn probe() -> &'static Probe {
    Probe::find().expect("these tests need the simulator: run them under `cargo xtask sim`")
}
