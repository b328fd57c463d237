//! Host tests of `batchmat-math`, against exact answers, `std` and nalgebra.

/// Runs each named function, generic over the scalar, as one test for `f32` and one for `f64`.
macro_rules! for_both_types {
    ($($test:ident),* $(,)?) => { for_both_types!(#[cfg(true)] $($test),*); };
    (against_std: $($test:ident),*) => {
        for_both_types!(#[cfg_attr(all(windows, target_env = "gnu"), ignore = "MinGW's functions are no reference")] $($test),*);
    };
    (#[$attribute:meta] $($test:ident),*) => {$(
        mod $test {
            #[test]
            #[$attribute]
            fn f32() {
                super::$test::<f32>();
            }
            #[test]
            #[$attribute]
            fn f64() {
                super::$test::<f64>();
            }
        }
    )*};
}

mod algebra;
mod atomic;
mod checks;
mod cofactor;
mod convergence;
mod elementary;
mod factor;
mod scalar;
mod storage;
mod support;
