mod bare;
mod cholesky;
mod foreign;
mod graphs;
mod plans;
mod ranges;
mod shared;
mod streams;
