//! Approximate equality, entry by entry.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};

macro_rules! approximate {
    ([$($sizes:tt)*] $type:ty, $bound:path, $wider:path) => {
        impl<T: $bound + AbsDiffEq<Epsilon = T>, $($sizes)*> AbsDiffEq for $type {
            type Epsilon = T;

            fn default_epsilon() -> T {
                T::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: T) -> bool {
                self.as_slice().abs_diff_eq(other.as_slice(), epsilon)
            }
        }

        impl<T: $bound + RelativeEq<Epsilon = T>, $($sizes)*> RelativeEq for $type {
            fn default_relative_epsilon() -> T {
                T::default_relative_epsilon()
            }

            fn default_max_relative() -> T {
                T::default_max_relative()
            }

            fn relative_eq(&self, other: &Self, epsilon: T, max_relative: T) -> bool {
                self.as_slice().relative_eq(other.as_slice(), epsilon, max_relative)
            }
        }

        impl<T: $bound + UlpsEq<Epsilon = T>, $($sizes)*> UlpsEq for $type {
            fn default_max_ulps() -> u32 {
                T::default_max_ulps()
            }

            fn ulps_eq(&self, other: &Self, epsilon: T, max_ulps: u32) -> bool {
                self.as_slice().ulps_eq(other.as_slice(), epsilon, max_ulps)
            }
        }
    };
}

super::for_each_type!(approximate);
