//! Runs each Rust block of the manual, among the values that its page speaks of.
#![allow(unused_variables, dead_code, reason = "a block may show a value without using it")]

use batchmat::cuda::*;
use batchmat::{Engine, MixedSizes, Result};

macro_rules! block {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
    };
}

fn gpu() -> Result<(Device, Stream)> {
    let device = Device::new(0)?;
    Stream::new(&device).map(|stream| (device, stream))
}

#[test]
fn blocks_that_stand_alone() -> Result<()> {
    block!("README-1");
    block!("README-2");
    block!("README-3");
    block!("interop-1");
    block!("math-1");
    block!("routines-1");
    Ok(())
}

#[test]
fn the_library() -> Result<()> {
    let ((device, stream), count, live) = (gpu()?, 3, 2);
    let mut matrices = vec![batchmat::math::SMatrix::<f32, 5, 5>::identity() * 4.0; count];
    block!("library-1");
    block!("library-2");
    assert_eq!(matrices[2][(4, 4)], 0.25);

    let (a, mut x) =
        (DeviceBatch::from_host(&device, &matrices)?, DeviceBatch::from_host(&device, &matrices)?);
    let (plan, mut statuses) =
        (InvertPlan::new(&device, 5, count)?, DeviceBuffer::zeroed(&device, count)?);
    block!("library-3");
    x.copy_to_host(&mut matrices)?;
    assert_eq!([matrices[1][(0, 0)], matrices[2][(0, 0)]], [4.0, 0.25]);
    Ok(())
}

#[test]
fn mixed_sizes() -> Result<()> {
    let ((device, stream), engine) = (gpu()?, Engine::default());
    let doubling = |n: usize| (0..n * n).map(move |e| if e % (n + 1) == 0 { 2.0f32 } else { 0.0 });
    let (mut blocks, r, mut z) =
        (Vec::from_iter([3, 17, 3, 32].into_iter().flat_map(doubling)), [1.0; 55], [0.0; 55]);
    let (a, mut x) =
        (DeviceBuffer::from_slice(&device, &blocks)?, DeviceBuffer::zeroed(&device, blocks.len())?);
    let mut statuses = DeviceBuffer::zeroed(&device, 4)?;
    block!("sizes-1");
    assert_eq!((z, x.to_vec()?), ([0.5; 55], blocks));
    Ok(())
}

#[test]
fn a_kernel_by_hand() -> Result<()> {
    let (device, stream) = gpu()?;
    let mut values = DeviceBuffer::from_slice(&device, &[1.0f32, 3.0])?;
    block!("kernels-1");
    assert_eq!(values.to_vec()?, [2.0, 6.0]);
    Ok(())
}
