//! Runs `batchmat-math` and the intrinsics as PTX, against the host's bits and against references.

/// Runs each named function, generic over the scalar, as one test for `f32` and one for `f64`.
macro_rules! for_both_types {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn f32() {
                super::$test::<f32>();
            }
            #[test]
            fn f64() {
                super::$test::<f64>();
            }
        }
    )*};
}

#[macro_use]
mod table;

mod atomics;
mod factors;
mod intrinsics;
mod map;
mod matrices;
mod numbers;

use batchmat::cuda::{Device, Kernel, Module, Stream};
use batchmat_math::Real;
use rand::{SeedableRng, rngs::StdRng};
use std::sync::LazyLock;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The device, a new stream and the kernel called `name`.
fn load(name: &str) -> (Device, Stream, Kernel) {
    static LOADED: LazyLock<(Device, Module)> = LazyLock::new(|| {
        let device = Device::new(0).unwrap();
        let module = Module::from_ptx(&device, PTX).unwrap();
        (device, module)
    });
    let (device, module) = &*LOADED;
    (device.clone(), Stream::new(device).unwrap(), module.kernel(name).unwrap())
}

fn rng() -> StdRng {
    StdRng::seed_from_u64(7)
}

/// Zeros, subnormals, halves, the limits of the integers, infinities and NaNs, with both signs.
fn edge_values<T: Real>() -> Vec<T> {
    let ordinary = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 7.0, 100.0, 8_388_609.0, 1e30].map(T::of);
    let powers = [31, 32, 63, 64].map(|exponent| T::of(2_f64.powi(exponent)));
    let under_half = T::of(0.5) - T::EPSILON / T::of(4.0);
    let smallest = T::MIN_POSITIVE * T::EPSILON;
    let extreme = [under_half, smallest, T::MIN_POSITIVE, T::MAX, T::INFINITY, T::NAN];
    ordinary.into_iter().chain(powers).chain(extreme).flat_map(|x| [x, -x]).collect()
}
