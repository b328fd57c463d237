//! Inverts matrices that cudarc owns, on cudarc's stream, without a copy or a wait between the two libraries.

use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};
use cudarc::driver::{CudaContext, DevicePtrMut};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The inverses of 2x2 `matrices`, and the codes of their statuses.
fn invert(matrices: &[[f32; 4]]) -> Result<(Vec<f32>, Vec<u8>)> {
    let (count, theirs) = (matrices.len(), CudaContext::new(0)?.new_stream()?);
    let (mut entries, mut codes) =
        (theirs.clone_htod(matrices.as_flattened())?, theirs.alloc_zeros::<u8>(count)?);

    // Both libraries use the device's primary context.
    let device = Device::new(0)?;
    let plan = InvertPlan::<f32>::new(&device, 2, count)?;
    {
        // When the guards drop, cudarc notes that the stream has written the memory.
        let ((a, _a_guard), (s, _s_guard)) =
            (entries.device_ptr_mut(&theirs), codes.device_ptr_mut(&theirs));
        // SAFETY: the memory and the stream outlive the work, all of which is on that stream. Zero is a status.
        let (stream, buffer, mut statuses) = unsafe {
            let stream = Stream::from_raw(&device, theirs.cu_stream().cast())?;
            (
                stream,
                DeviceBuffer::from_raw(&device, a, 4 * count)?,
                DeviceBuffer::from_raw(&device, s, count)?,
            )
        };
        plan.invert_in_place(&stream, &mut DeviceBatch::new(buffer, 2, 2)?, &mut statuses)?;
    }
    Ok((theirs.clone_dtoh(&entries)?, theirs.clone_dtoh(&codes)?))
}

fn main() -> Result<()> {
    let (inverses, codes) = invert(&[[0.0, 2.0, 4.0, 0.0], [1.0, 2.0, 2.0, 4.0]])?;
    println!("inverses {inverses:?}, statuses {codes:?}");
    Ok(())
}

#[test]
fn cudarc_reads_the_inverses_and_the_statuses() {
    let (inverses, codes) = invert(&[[0.0, 2.0, 4.0, 0.0], [1.0, 2.0, 2.0, 4.0]]).unwrap();
    assert_eq!(
        (&inverses[..4], &codes[..]),
        (&[0.0, 0.25, 0.5, 0.0][..], &[0, batchmat::Status::Singular as u8][..])
    );
}
