//! Runs a user's function on device memory: the one place that knows its kernel's parameters.

use super::{Argument, Device, Kernel, Launch, Stream};
use crate::{Real, Result};
use batchmat_kernels::geometry::map::Layout;
use batchmat_math::map::{MOST_OPERANDS, Map, Record};
use std::fmt;

/// The PTX of a crate that has `map_kernel!`s. It comes from [`include_kernels!`](crate::include_kernels!).
#[derive(Clone, Copy)]
pub struct MapKernels(&'static str);

impl MapKernels {
    /// # Safety
    /// `batchmat-builder` has compiled `ptx`, with this version of `batchmat-kernels`.
    pub const unsafe fn from_ptx(ptx: &'static str) -> Self {
        Self(ptx)
    }

    /// The text.
    pub const fn ptx(self) -> &'static str {
        self.0
    }
}

impl fmt::Debug for MapKernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapKernels").finish_non_exhaustive()
    }
}

/// The [`MapKernels`](crate::cuda::MapKernels) that the build script has written to this file in `OUT_DIR`.
#[macro_export]
macro_rules! include_kernels {
    ($file:literal) => {{
        const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/", $file));
        // SAFETY: what the build script compiles is part of the program, as what it links is.
        unsafe { $crate::cuda::MapKernels::from_ptx(PTX) }
    }};
}

/// A user's function, without its type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    name: &'static str,
    element: &'static str,
    pub records: &'static [Record],
    layout: &'static Layout,
}

impl Function {
    pub fn of<F: Map, T: Real>() -> Self {
        Self {
            name: F::NAME,
            element: T::NAME,
            records: F::RECORDS,
            layout: const { &Layout::of::<F>(size_of::<T>()) },
        }
    }
}

/// The kernel of a function, ready to launch.
#[derive(Debug)]
pub(crate) struct MapLauncher {
    kernel: Kernel,
    layout: &'static Layout,
    multiprocessors: usize,
}

impl MapLauncher {
    pub fn new(device: &Device, MapKernels(ptx): MapKernels, function: Function) -> Result<Self> {
        let Function { name, element, layout, .. } = function;
        let kernel = Kernel::embedded(device, ptx, &format!("map_{name}_{element}"));
        let kernel = kernel.map_err(|error| {
            error.with_detail(&format!("it needs `map_kernel!({name}, {element})`"))
        })?;
        Ok(Self { kernel, layout, multiprocessors: device.multiprocessors() })
    }

    /// Queues the function on `count` items. With each operand comes whether it is shared.
    ///
    /// # Safety
    /// The operands have the function's records, and `outcomes` a status and, unless that is null, an
    /// estimate for each item. What is written is given for writing, and is apart from the rest.
    pub unsafe fn queue<'a>(
        &self,
        stream: &Stream,
        (count, limit): (usize, f32),
        operands: impl Iterator<Item = (Argument<'a>, bool)>,
        outcomes: [Argument<'a>; 2],
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let (mut arguments, mut shared) = ([Argument::null(); MOST_OPERANDS + 3], 0);
        for (o, (argument, is_shared)) in operands.enumerate() {
            (arguments[o], shared) = (argument, shared | u32::from(is_shared) << o);
        }
        let (call, tiling) = self.layout.call(count, limit, shared, self.multiprocessors);
        arguments[MOST_OPERANDS..].copy_from_slice(&[
            outcomes[0],
            outcomes[1],
            Argument::value(&call),
        ]);
        let launch =
            Launch::tiled(count.div_ceil(tiling.matrices), tiling.threads, tiling.shared_bytes);
        // SAFETY: these are the kernel's parameters and its tiling.
        unsafe { self.kernel.launch(stream, launch, arguments) }
    }
}
