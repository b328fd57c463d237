mod foreign;
mod plans;
mod streams;
