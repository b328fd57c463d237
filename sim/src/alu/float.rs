//! Floating-point instructions.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::round::{self, Rounding};
use super::{Operation, compare, comparison, lanewise, scalar};
use crate::ptx::opcode::Opcode;

pub trait Float:
    Copy
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + 'static
{
    const SIGN: u64;
    const ONE: Self;
    fn read(bits: u64) -> Self;
    /// The bits that a GPU gives for this result: in f32, every NaN is 0x7fffffff.
    fn result(self) -> u64;
    fn nearest(value: f64) -> Self;
    fn nearest_to_integer(value: i128) -> Self;
    fn mul_add(self, b: Self, c: Self) -> Self;
    fn sqrt(self) -> Self;
    fn next_up(self) -> Self;
    fn is_nan(self) -> bool;
    fn is_subnormal(self) -> bool;
}

macro_rules! float {
    ($float:ident, $bits:ident, $nan:expr) => {
        impl Float for $float {
            const SIGN: u64 = 1 << ($bits::BITS - 1);
            const ONE: Self = 1.0;
            #[inline(always)]
            fn read(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }
            #[inline(always)]
            fn result(self) -> u64 {
                if self.is_nan() { $nan(self) } else { self.to_bits() }.into()
            }
            fn nearest(value: f64) -> Self {
                value as Self
            }
            fn nearest_to_integer(value: i128) -> Self {
                value as Self
            }
            #[inline(always)]
            fn mul_add(self, b: Self, c: Self) -> Self {
                self.mul_add(b, c)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }
            fn next_up(self) -> Self {
                self.next_up()
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                self.is_nan()
            }
            fn is_subnormal(self) -> bool {
                self.is_subnormal()
            }
        }
    };
}

float!(f32, u32, |_| 0x7fff_ffff_u32);
float!(f64, u64, f64::to_bits);

/// What `.ftz` does to a value.
pub fn flush<F: Float>(bits: u64) -> u64 {
    if F::read(bits).is_subnormal() { bits & F::SIGN } else { bits }
}

/// What `.sat` does to a value.
pub fn saturate<F: Float>(bits: u64) -> u64 {
    let value: f64 = F::read(bits).into();
    F::nearest(if value > 0.0 { value.min(1.0) } else { 0.0 }).result()
}

pub fn operation<F: Float>(opcode: &mut Opcode) -> Option<Operation> {
    let flushes = opcode.take("ftz");
    let mut operation = if opcode.take_any(&["approx", "full"]).is_some() {
        approximate::<F>(opcode.name, flushes)?
    } else {
        match opcode.take_with(Rounding::parse) {
            None => unrounded::<F>(opcode)?,
            Some(Rounding::Nearest) => nearest::<F>(opcode.name)?,
            Some(rounding) => directed::<F>(opcode.name, rounding)?,
        }
    };
    if flushes {
        operation = operation.after(flush::<F>);
    }
    if flushes && opcode.name != "setp" {
        operation = operation.then(flush::<F>);
    }
    Some(if opcode.take("sat") { operation.then(saturate::<F>) } else { operation })
}

fn nearest<F: Float>(name: &str) -> Option<Operation> {
    Some(match name {
        "add" => lanewise(|[a, b]| (F::read(a) + F::read(b)).result()),
        "sub" => lanewise(|[a, b]| (F::read(a) - F::read(b)).result()),
        "mul" => lanewise(|[a, b]| (F::read(a) * F::read(b)).result()),
        "div" => lanewise(|[a, b]| (F::read(a) / F::read(b)).result()),
        "fma" | "mad" => lanewise(|[a, b, c]| F::read(a).mul_add(F::read(b), F::read(c)).result()),
        "rcp" => lanewise(|[a]| (F::ONE / F::read(a)).result()),
        "sqrt" => lanewise(|[a]| F::read(a).sqrt().result()),
        _ => return None,
    })
}

fn directed<F: Float>(name: &str, mode: Rounding) -> Option<Operation> {
    Some(match name {
        "add" => scalar(move |[a, b]| round::fma(mode, F::read(a), F::ONE, F::read(b)).result()),
        "sub" => scalar(move |[a, b]| round::fma(mode, F::read(a), F::ONE, -F::read(b)).result()),
        "mul" => scalar(move |[a, b]| round::mul(mode, F::read(a), F::read(b)).result()),
        "div" => scalar(move |[a, b]| round::div(mode, F::read(a), F::read(b)).result()),
        "fma" | "mad" => {
            scalar(move |[a, b, c]| round::fma(mode, F::read(a), F::read(b), F::read(c)).result())
        }
        "rcp" => scalar(move |[a]| round::div(mode, F::ONE, F::read(a)).result()),
        "sqrt" => scalar(move |[a]| round::sqrt(mode, F::read(a)).result()),
        _ => return None,
    })
}

fn unrounded<F: Float>(opcode: &mut Opcode) -> Option<Operation> {
    Some(match opcode.name {
        "add" | "sub" | "mul" => nearest::<F>(opcode.name)?,
        // In f64 a NaN passes through with its sign.
        "abs" => {
            lanewise(|[a]| F::read(if F::read(a).is_nan() { a } else { a & !F::SIGN }).result())
        }
        "neg" => lanewise(|[a]| F::read(a ^ F::SIGN).result()),
        "copysign" => lanewise(|[sign, value]| sign & F::SIGN | value & !F::SIGN),
        "min" | "max" => {
            let (is_max, keeps_nan) = (opcode.name == "max", opcode.take("NaN"));
            lanewise(move |[a, b]| {
                let (x, y) = (F::read(a), F::read(b));
                // Of two zeros, the negative one is the smaller.
                let is_less = (x < y) | (x == y) & (a & F::SIGN != 0);
                let has_nan = x.is_nan() | y.is_nan();
                let takes_x = if has_nan { x.is_nan() == keeps_nan } else { is_less != is_max };
                if takes_x { x } else { y }.result()
            })
        }
        "setp" => {
            let test = opcode.take_with(comparison)?;
            lanewise(move |[a, b]| compare(test, F::read(a), F::read(b)))
        }
        "testp" => {
            let test: fn(F) -> bool = match opcode.take_with(Some)? {
                "finite" => |x| x.into().is_finite(),
                "infinite" => |x| x.into().is_infinite(),
                "number" => |x| !x.is_nan(),
                "notanumber" => F::is_nan,
                // The ISA counts zeros as normal.
                "normal" => |x| x.into().is_finite() && !x.is_subnormal(),
                "subnormal" => F::is_subnormal,
                _ => return None,
            };
            scalar(move |[a]| test(F::read(a)).into())
        }
        _ => return None,
    })
}

/// A GPU's approximations are not correctly rounded, so these are not either.
fn approximate<F: Float>(name: &str, flushes: bool) -> Option<Operation> {
    let is_double = size_of::<F>() == 8;
    let function: fn(f64) -> f64 = match (name, is_double) {
        ("rcp", _) => f64::recip,
        ("rsqrt", _) => |x| x.sqrt().recip(),
        ("sqrt", false) => f64::sqrt,
        ("sin", false) => f64::sin,
        ("cos", false) => f64::cos,
        ("ex2", false) => f64::exp2,
        ("lg2", false) => f64::log2,
        ("tanh", false) => f64::tanh,
        ("div", false) => {
            return Some(scalar(|[a, b]| {
                round::farther::<F>(F::read(a).into() / F::read(b).into()).result()
            }));
        }
        _ => return None,
    };
    // The flushing f64 forms work on the upper word alone.
    let kept = if is_double && flushes { u64::MAX << 32 } else { u64::MAX };
    Some(scalar(move |[a]| round::farther::<F>(function(F::read(a & kept).into())).result() & kept))
}
