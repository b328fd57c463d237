//! cuBLAS's calls on one case. It gets the same matrices, in its own order: by columns.

use super::route::Step;
use super::{Cublas, PLAIN, TRANSPOSED, expect_success};
use crate::bench::workload::Workload;
use anyhow::{Context, Result};
use batchmat::Real;
use batchmat::cuda::{Device, DeviceBuffer};
use rayon::prelude::*;
use std::ffi::c_int;
use std::ptr;

pub struct Call<'a, T> {
    cublas: &'a Cublas,
    n: usize,
    count: usize,
    /// A and B as they were before any step overwrote them.
    inputs: [DeviceBuffer<T>; 2],
    /// A, B and X.
    arrays: [Array<T>; 3],
    pivots: DeviceBuffer<c_int>,
    infos: DeviceBuffer<c_int>,
}

struct Array<T> {
    values: DeviceBuffer<T>,
    /// Of each matrix.
    addresses: DeviceBuffer<u64>,
}

impl<T: Real> Array<T> {
    fn new(device: &Device, count: usize, len: usize) -> Result<Self> {
        let values = DeviceBuffer::<T>::zeroed(device, count * len)?;
        let address = |index| values.address() + (index * len * size_of::<T>()) as u64;
        let addresses: Vec<_> = (0..count).into_par_iter().map(address).collect();
        Ok(Self { addresses: DeviceBuffer::from_slice(device, &addresses)?, values })
    }
}

/// Turns `count` records between the two orders. Only n x n ones differ in them.
fn transpose<T: Real>(values: &mut [T], n: usize, count: usize) {
    if values.len() == count * n * n {
        values.par_chunks_mut(n * n).for_each(|matrix| {
            (0..n).for_each(|i| (0..i).for_each(|j| matrix.swap(i * n + j, j * n + i)));
        });
    }
}

impl<'a, T: Real> Call<'a, T> {
    pub fn new(cublas: &'a Cublas, workload: &mut Workload<'_, T>) -> Result<Self> {
        let (case, device) = (workload.case, cublas.stream.device());
        let (n, count) = (case.n, case.count);
        c_int::try_from(count * n).context("it counts pivots with 32 bits")?;
        let upload = |values: &[T]| {
            let mut values = Vec::from_par_iter(values.par_iter().copied());
            transpose(&mut values, n, count);
            DeviceBuffer::from_slice(device, &values)
        };
        let host = workload.operands(count);
        let [a, b, x] = case.operation.lens(n).map(|len| Array::new(device, count, len));
        Ok(Self {
            cublas,
            n,
            count,
            inputs: [upload(host.a)?, upload(host.b)?],
            arrays: [a?, b?, x?],
            pivots: DeviceBuffer::zeroed(device, count * n)?,
            infos: DeviceBuffer::zeroed(device, count)?,
        })
    }

    /// Queues fresh copies of A and B.
    pub fn restore(&mut self) -> Result<()> {
        let mut pairs = self.inputs.iter().zip(&mut self.arrays);
        Ok(pairs
            .try_for_each(|(input, array)| self.cublas.stream.copy(input, &mut array.values))?)
    }

    pub fn queue(&self, steps: &[Step]) -> Result<()> {
        let (handle, routines) = (self.cublas.handle, self.cublas.routines::<T>());
        let columns = self.arrays[1].values.len() / (self.count * self.n);
        let [n, count, columns] = [self.n, self.count, columns].map(|size| size as c_int);
        let [a, b, x] = self.arrays.each_ref().map(|array| array.addresses.address());
        let (pivots, infos) = (self.pivots.address(), self.infos.address());
        let gemm = |order, arrays: [usize; 3]| {
            let [left, right, product] = arrays.map(|o| self.arrays[o].values.address());
            let (scalars, stride) = ([T::ONE, T::ZERO], i64::from(n).pow(2));
            let [one, zero] = scalars.each_ref().map(|scalar| ptr::from_ref(scalar).cast());
            // SAFETY: as below. The routes with products have n x n matrices in every array.
            unsafe {
                (routines.gemm)(
                    handle, PLAIN, order, n, n, n, one, left, n, stride, right, n, stride, zero,
                    product, n, stride, count,
                )
            }
        };
        steps.iter().try_for_each(|step| {
            // SAFETY: each array has the length that cuBLAS documents, and `self` waits for the
            // stream before it reads or frees one.
            let code = unsafe {
                match step {
                    Step::Matinv => (routines.matinv)(handle, n, a, n, x, n, infos, count),
                    Step::Getrf => (routines.getrf)(handle, n, a, n, pivots, infos, count),
                    Step::Getri => (routines.getri)(handle, n, a, n, pivots, x, n, infos, count),
                    Step::Getrs => (routines.getrs)(
                        handle, PLAIN, n, columns, a, n, pivots, b, n, &mut 0, count,
                    ),
                    Step::Gemm => gemm(PLAIN, [0, 1, 2]),
                    Step::GemmTransposed => gemm(TRANSPOSED, [2, 0, 1]),
                }
            };
            expect_success(format_args!("{step:?}"), code)
        })
    }

    /// Reads what `last` wrote into `x`, and returns each matrix's `info`: nonzero if it is singular.
    pub fn results(&self, last: Step, x: &mut [T]) -> Result<Vec<c_int>> {
        self.cublas.stream.synchronize()?;
        match last {
            Step::Getrf => self.determinants(x)?,
            Step::Getrs | Step::GemmTransposed => self.arrays[1].values.copy_to_slice(x)?,
            Step::Matinv | Step::Getri | Step::Gemm => self.arrays[2].values.copy_to_slice(x)?,
        }
        transpose(x, self.n, self.count);
        Ok(self.infos.to_vec()?)
    }

    /// cuBLAS leaves the product of the pivots to its caller.
    fn determinants(&self, x: &mut [T]) -> Result<()> {
        let (n, factors, pivots) = (self.n, self.arrays[0].values.to_vec()?, self.pivots.to_vec()?);
        let matrices = factors.par_chunks(n * n).zip(pivots.par_chunks(n));
        x.par_iter_mut().zip(matrices).for_each(|(determinant, (factors, rows))| {
            let signs = rows.iter().zip(1..).map(|(&row, k)| if row == k { 1.0 } else { -1.0 });
            let diagonal = factors.iter().step_by(n + 1).zip(signs);
            *determinant = T::from_f64(diagonal.map(|(u, sign)| u.to_f64() * sign).product());
        });
        Ok(())
    }
}

impl<T> Drop for Call<'_, T> {
    fn drop(&mut self) {
        // The buffers know nothing of the work that cuBLAS queued.
        let _ = self.cublas.stream.synchronize();
    }
}
