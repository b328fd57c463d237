mod bare;
mod cholesky;
mod foreign;
mod graphs;
mod plans;
mod ranges;
mod shared;
mod streams;

// cust's other functions come from the driver itself, which `LIBRARY_PATH` may lead to.
#[link(name = "libcuda.so.1", modifiers = "+verbatim")]
unsafe extern "C" {}
