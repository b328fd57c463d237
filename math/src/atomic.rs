//! Numbers that many threads update at once, on the host or in a GPU's global or shared memory.

use crate::{Real, scalar};
use bytemuck::cast;
use core::cell::UnsafeCell;
use core::fmt;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};

/// A `u32`, `i32`, `u64`, `i64`, `f32` or `f64` that threads share. It is laid out as a `T`.
///
/// Each operation is indivisible and relaxed, like CUDA's: it orders no other access. Use a barrier,
/// the end of a kernel or a thread's join for that. On the device it is indivisible among the threads
/// of one GPU.
///
/// A GPU has no atomics on a thread's own variables, so on the device an `Atomic` comes only from a
/// pointer: see [`Atomic::from_ptr`].
///
/// ```
/// use batchmat_math::Atomic;
///
/// let mut bins = [0.0_f32; 4];
/// let shared = Atomic::from_mut_slice(&mut bins);
/// std::thread::scope(|threads| {
///     threads.spawn(|| shared[1].fetch_add(0.5));
///     threads.spawn(|| shared[1].fetch_add(2.0));
/// });
/// assert_eq!(bins, [0.0, 2.5, 0.0, 0.0]);
/// ```
#[repr(transparent)]
pub struct Atomic<T: AtomicValue>(UnsafeCell<T>);

// SAFETY: every access through a shared reference is atomic.
unsafe impl<T: AtomicValue> Sync for Atomic<T> {}

/// The types that an [`Atomic`] holds: `u32`, `i32`, `u64`, `i64` and every [`Real`].
pub trait AtomicValue: sealed::Arithmetic + bytemuck::Pod + Send {}

mod sealed {
    use super::{Atomic, AtomicValue};

    /// How a new value is combined with the old one.
    pub enum Change {
        Add,
        Min,
        Max,
    }

    pub trait Arithmetic: Sized {
        fn fetch(atomic: &Atomic<Self>, change: Change, value: Self) -> Self
        where
            Self: AtomicValue;
    }
}
use sealed::Change;

/// Views `$atomic` as `$cell`, a type of `core::sync::atomic` with the same size.
macro_rules! view {
    ($atomic:expr, $cell:ty) => {
        // SAFETY: the sizes match, `as_ptr` checks the alignment, and all accesses to the value are
        // atomic and of this size.
        unsafe { <$cell>::from_ptr($atomic.as_ptr().cast()) }
    };
}

/// Evaluates `$body` with `$bits` as the unsigned atomic of the same size as `$atomic`.
macro_rules! with_bits {
    ($atomic:expr, |$bits:ident| $body:expr) => {
        if const { size_of::<T>() == size_of::<u32>() } {
            let $bits = view!($atomic, AtomicU32);
            $body
        } else {
            let $bits = view!($atomic, AtomicU64);
            $body
        }
    };
}

#[cfg(not(target_arch = "nvptx64"))]
impl<T: AtomicValue> Atomic<T> {
    /// An atomic that holds `value`. Host only.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Lends `values` to threads as atomics. Host only.
    pub fn from_mut_slice(values: &mut [T]) -> &[Self] {
        // SAFETY: `Self` is laid out as `T`, and the exclusive borrow keeps other accesses away.
        unsafe { &*(core::ptr::from_mut(values) as *const [Self]) }
    }
}

impl<T: AtomicValue> Atomic<T> {
    /// The value at `pointer`, as an atomic.
    ///
    /// # Safety
    ///
    /// For all of `'a`, `pointer` is aligned and valid to read and write, and every unsynchronised
    /// access to it is through an `Atomic<T>`. On the device it points to global or shared memory.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(pointer: *mut T) -> &'a Self {
        // SAFETY: `Self` is laid out as `T`, and the caller vouches for the rest.
        unsafe { &*pointer.cast() }
    }

    #[inline(always)]
    fn as_ptr(&self) -> *mut T {
        const { assert!(align_of::<T>() == size_of::<T>(), "this target aligns the type too loosely") };
        self.0.get()
    }

    /// The value.
    #[inline(always)]
    pub fn load(&self) -> T {
        with_bits!(self, |bits| cast(bits.load(Relaxed)))
    }

    /// Replaces the value.
    #[inline(always)]
    pub fn store(&self, value: T) {
        with_bits!(self, |bits| bits.store(cast(value), Relaxed));
    }

    /// Replaces the value, and returns the old one.
    #[inline(always)]
    pub fn swap(&self, value: T) -> T {
        with_bits!(self, |bits| cast(bits.swap(cast(value), Relaxed)))
    }

    /// Stores `new` if the value has the same bits as `current`. Returns the old value, in `Ok` if
    /// it stored.
    #[inline(always)]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        with_bits!(self, |bits| {
            let old = bits.compare_exchange(cast(current), cast(new), Relaxed, Relaxed);
            old.map(cast).map_err(cast)
        })
    }

    /// Adds `value`, and returns the old value.
    ///
    /// Integers wrap. Floats round to nearest and keep subnormals, but a sum depends on the order
    /// in which the threads arrive.
    #[inline(always)]
    pub fn fetch_add(&self, value: T) -> T {
        T::fetch(self, Change::Add, value)
    }

    /// Keeps the smaller value, and returns the old one. Floats compare as in [`scalar::min`].
    #[inline(always)]
    pub fn fetch_min(&self, value: T) -> T {
        T::fetch(self, Change::Min, value)
    }

    /// Keeps the larger value, and returns the old one. Floats compare as in [`scalar::max`].
    #[inline(always)]
    pub fn fetch_max(&self, value: T) -> T {
        T::fetch(self, Change::Max, value)
    }
}

impl<T: AtomicValue + fmt::Debug> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
}

macro_rules! integers {
    ($($integer:ty: $cell:ty),*) => {$(
        impl AtomicValue for $integer {}

        impl sealed::Arithmetic for $integer {
            #[inline(always)]
            fn fetch(atomic: &Atomic<Self>, change: Change, value: Self) -> Self {
                let cell = view!(atomic, $cell);
                match change {
                    Change::Add => cell.fetch_add(value, Relaxed),
                    Change::Min => cell.fetch_min(value, Relaxed),
                    Change::Max => cell.fetch_max(value, Relaxed),
                }
            }
        }
    )*};
}

integers!(u32: AtomicU32, i32: AtomicI32, u64: AtomicU64, i64: AtomicI64);

impl<T: Real> AtomicValue for T {}

impl<T: Real> sealed::Arithmetic for T {
    /// Writes only to change a bit.
    #[inline(always)]
    fn fetch(atomic: &Atomic<T>, change: Change, value: T) -> T {
        #[cfg(target_arch = "nvptx64")]
        if let Change::Add = change
            && let Some(old) = add_in_hardware(atomic, value)
        {
            return old;
        }
        let mut old = atomic.load();
        loop {
            let new = match change {
                Change::Add => old + value,
                Change::Min => scalar::min(old, value),
                Change::Max => scalar::max(old, value),
            };
            if scalar::to_bits(new) == scalar::to_bits(old) {
                return old;
            }
            match atomic.compare_exchange(old, new) {
                Ok(_) => return old,
                Err(newer) => old = newer,
            }
        }
    }
}

/// Adds with one instruction and returns the old value, unless that could lose a subnormal.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn add_in_hardware<T: Real>(atomic: &Atomic<T>, value: T) -> Option<T> {
    /// On global memory `atom.add.f32` flushes subnormals. An addend of at least 2⁻¹⁰¹ rounds a
    /// subnormal away in any case, and cannot cancel into one.
    const HIDES_SUBNORMALS: f32 = f32::MIN_POSITIVE * (1 << 25) as f32;

    macro_rules! add {
        ($instruction:literal, $class:ident, $float:ty) => {{
            let old: $float;
            // SAFETY: an `Atomic` on the device is aligned, and in global or shared memory.
            unsafe {
                core::arch::asm!(
                    concat!($instruction, " {}, [{}], {};"),
                    out($class) old,
                    in(reg64) atomic.as_ptr(),
                    in($class) cast::<T, $float>(value),
                    options(nostack),
                );
            }
            cast(old)
        }};
    }

    if scalar::is_single::<T>() {
        let exact = cast::<T, f32>(value).abs() >= HIDES_SUBNORMALS;
        exact.then(|| add!("atom.add.f32", reg32, f32))
    } else {
        Some(add!("atom.add.f64", reg64, f64))
    }
}
