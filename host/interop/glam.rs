//! glam's matrices, which are column-major, and its vectors.

use super::{copied, written_back};
use crate::Matrix;
use crate::batch::{batches, in_full_storage, shared};
use crate::cpu::Exactly;
use glam::{
    DMat2, DMat3, DMat4, DVec2, DVec3, DVec4, Mat2, Mat3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4,
};
use std::slice::from_ref;

macro_rules! packed {
    ($($element:ty, $n:literal: $matrix:ty, $vector:ty;)*) => {$(
        impl Matrix<$element> for $matrix {
            const ROWS: usize = $n;
            const COLUMNS: usize = $n;
            const BY_COLUMNS: bool = true;
        }

        impl Matrix<$element> for $vector {
            const ROWS: usize = $n;
            const COLUMNS: usize = 1;
        }

        in_full_storage!($element, [] [$matrix], Exactly<$n>);
        shared!(symmetric, $element, [] $matrix, from_ref);
    )*};
}

packed! {
    f32, 2: Mat2, Vec2;
    f32, 3: Mat3, Vec3;
    f32, 4: Mat4, Vec4;
    f64, 2: DMat2, DVec2;
    f64, 3: DMat3, DVec3;
    f64, 4: DMat4, DVec4;
}

/// These pad each column to four entries, so they are copied.
macro_rules! padded {
    ($($type:ty, $columns:literal: $to_array:path, $from_slice:path;)*) => {$(
        batches! {
            impl[] for [$type], of f32, Exactly<3>;
            read |all| copied(all.iter().flat_map($to_array).collect(), (3, $columns), true);
            write |all| written_back(all, |all, elements| {
                for (one, entries) in all.iter_mut().zip(elements.chunks(3 * $columns)) {
                    *one = $from_slice(entries);
                }
            });
        }
        in_full_storage!(f32, [] [$type], Exactly<3>);
        shared!(either, f32, [] $type, from_ref);
    )*};
}

padded! {
    Mat3A, 3: Mat3A::to_cols_array, Mat3A::from_cols_slice;
    Vec3A, 1: Vec3A::to_array, Vec3A::from_slice;
}
