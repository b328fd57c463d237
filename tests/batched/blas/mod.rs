//! The dense routines, against nalgebra, on every kind of view.

mod cpu_kernels;
mod entrywise;
mod factor;
mod fixture;
mod fourier;
mod pipeline;
mod product;
mod triangular;
mod views;
