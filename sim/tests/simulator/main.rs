//! Tests of the simulator through its C interface, with PTX written for each.

mod capture;
mod control;
mod driver;
mod faults;
mod gpu;
mod instructions;
