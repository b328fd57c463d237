//! Applying a block preconditioner is one launch that reads each block once.

use crate::probe;
use batchmat::cuda::{Device, DeviceBuffer, MixedMultiplyPlan, Stream};
use batchmat::{MixedSizes, Real, Result};
use std::ops::RangeInclusive;

fn check<T: Real>(range: RangeInclusive<usize>, most: f64) -> Result<()> {
    let device = &Device::new(0)?;
    let sizes = MixedSizes::new((0..400).map(|m| range.start() + m * 7 % range.clone().count()))?;
    let (stream, plan) = (Stream::new(device)?, MixedMultiplyPlan::<T>::new(device, &sizes)?);
    let zeros = |len| DeviceBuffer::zeroed(device, len);
    let (a, r, mut z) = (zeros(sizes.elements())?, zeros(sizes.rows())?, zeros(sizes.rows())?);
    let mut statuses = DeviceBuffer::zeroed(device, sizes.count())?;

    let (queued, queuing) =
        probe().measure(|| plan.multiply(&stream, &a, &r, &mut z, &mut statuses));
    assert_eq!((queuing.launches, queuing.waits, queuing.created), (1, 0, 0));
    let (_, running) = probe().measure(|| stream.synchronize().unwrap());
    let least = (sizes.elements() + 2 * sizes.rows()) * size_of::<T>() + sizes.count();
    let ratio = (32 * (running.sectors_read + running.sectors_written)) as f64 / least as f64;
    assert!((1.0..most).contains(&ratio), "{} n = {range:?}: {ratio}", T::NAME);
    queued
}

#[test]
fn a_mixed_product_is_one_launch_that_moves_each_block_once() -> Result<()> {
    // The plan's tables count too, and weigh more beside small blocks.
    for (range, most) in [(2..=6, 1.4), (1..=32, 1.12), (32..=32, 1.06)] {
        check::<f32>(range.clone(), most)?;
        check::<f64>(range, most)?;
    }
    Ok(())
}
