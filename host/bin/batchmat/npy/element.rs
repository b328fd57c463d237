//! The number types of a file, and their conversion to the type of the computation.

use anyhow::{Result, bail};
use batchmat::{Field, Real};
use npyz::{DType, Endianness, TypeChar};

pub const STRUCTURED: &str =
    "it holds structured records, not real numbers; save one field, as in `a[\"name\"]`";

/// How a file stores one number.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    /// A boolean, an integer, a float or a complex pair of them.
    kind: TypeChar,
    /// 1, 2, 4, 8 or 16.
    pub bytes: usize,
    is_swapped: bool,
}

impl Element {
    /// The element that `dtype` describes, or why it is not a number that we can read.
    pub fn of(dtype: &DType) -> Result<Self> {
        let DType::Plain(plain) = dtype else { bail!(STRUCTURED) };
        let (kind, bytes) = (plain.type_char(), plain.size_field() as usize);
        match kind {
            TypeChar::Bool | TypeChar::Int | TypeChar::Uint => {}
            TypeChar::Float if bytes <= 8 => {}
            TypeChar::Complex if bytes <= 16 => {}
            TypeChar::Float => bail!(
                "it holds long doubles (float128), whose format depends on the machine that wrote \
                 them; convert them with `a.astype(numpy.float64)`"
            ),
            TypeChar::Complex => bail!(
                "it holds complex long doubles (complex256), whose format depends on the machine that wrote \
                 them; convert them with `a.astype(numpy.complex128)`"
            ),
            TypeChar::ByteStr | TypeChar::UnicodeStr => bail!(
                "it holds text ({plain}), not numbers; convert it with `a.astype(numpy.float64)`"
            ),
            TypeChar::Object => bail!(
                "it holds pickled Python objects, not numbers; convert them with \
                 `numpy.stack(a).astype(numpy.float64)`"
            ),
            TypeChar::DateTime | TypeChar::TimeDelta => {
                bail!("it holds dates or times ({plain}), not numbers")
            }
            _ => bail!("it holds raw bytes ({plain}), not numbers"),
        }
        let is_swapped = bytes > 1 && plain.endianness() != Endianness::of_machine();
        Ok(Self { kind, bytes, is_swapped })
    }

    /// Whether it is computed in f32 and not in f64.
    pub fn is_single(self) -> bool {
        self.kind == TypeChar::Float && self.bytes <= 4 || self.is_complex() && self.bytes == 8
    }

    pub fn is_complex(self) -> bool {
        self.kind == TypeChar::Complex
    }

    /// Whether the file's bytes are already values of `T`.
    pub fn is_native<T: Field>(self) -> bool {
        let kind = if T::PARTS == 1 { TypeChar::Float } else { TypeChar::Complex };
        self.kind == kind && self.bytes == size_of::<T>() && !self.is_swapped
    }

    /// Fills `values` from the bytes of as many elements. They are complex if these are.
    pub fn decode<T: Field>(self, raw: &[u8], values: &mut [T]) {
        macro_rules! from {
            ($stored:ty, $widen:expr) => {
                for (value, &(mut bytes)) in
                    values.iter_mut().zip(raw.as_chunks::<{ size_of::<$stored>() }>().0)
                {
                    if self.is_swapped {
                        bytes.reverse();
                    }
                    *value = T::from_real(Real::from_f64($widen(<$stored>::from_ne_bytes(bytes))));
                }
            };
        }
        match (self.kind, self.bytes) {
            (TypeChar::Complex, _) => {
                let part = Self { kind: TypeChar::Float, bytes: self.bytes / 2, ..self };
                part.decode::<T::Part>(raw, bytemuck::cast_slice_mut(values))
            }
            (TypeChar::Bool, _) => from!(u8, |byte| f64::from(byte != 0)),
            (TypeChar::Int, 1) => from!(i8, f64::from),
            (TypeChar::Int, 2) => from!(i16, f64::from),
            (TypeChar::Int, 4) => from!(i32, f64::from),
            (TypeChar::Int, _) => from!(i64, |integer| integer as f64),
            (TypeChar::Uint, 1) => from!(u8, f64::from),
            (TypeChar::Uint, 2) => from!(u16, f64::from),
            (TypeChar::Uint, 4) => from!(u32, f64::from),
            (TypeChar::Uint, _) => from!(u64, |integer| integer as f64),
            (_, 2) => from!(half::f16, f64::from),
            (_, 4) => from!(f32, f64::from),
            _ => from!(f64, f64::from),
        }
    }
}
