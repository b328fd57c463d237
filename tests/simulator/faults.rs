//! Each driver call fails in turn.

use crate::probe;
use batchmat::blas::{Blas, Layout, View};
use batchmat::cuda::{
    Device, DeviceBatch, DeviceBuffer, InvertPlan, MixedInvertPlan, PinnedBuffer, Stream,
};
use batchmat::{Backend, Engine, Error, MixedSizes, Result, Strategy};
use std::collections::BTreeSet;

const OUT_OF_MEMORY: u32 = 2;
const LAUNCH_FAILED: u32 = 719;

const A: [[f32; 2]; 2] = [[0.0, 2.0], [4.0, 0.0]];
const X: [[f32; 2]; 2] = [[0.0, 0.25], [0.5, 0.0]];

fn has_context() -> bool {
    let mut context = std::ptr::null_mut();
    // SAFETY: it only writes `context`.
    unsafe { cust::sys::cuCtxGetCurrent(&mut context) };
    !context.is_null()
}

/// Runs `program`, which checks its own results, once for each call that it makes. Gives the steps
/// that the errors name. It may also succeed, if the call was in a drop or could be made up for.
fn sweep(code: u32, program: impl Fn() -> Result<()>) -> BTreeSet<&'static str> {
    let mut steps = BTreeSet::new();
    for call in 1.. {
        probe().fail_call(call, code);
        let (outcome, counts) = probe().measure(&program);
        let is_past_the_end = probe().cancel_failure();
        assert_eq!(counts.faults, 0, "call {call}: {}", probe().last_fault());
        assert_eq!(counts.created, counts.released, "call {call} leaks: {outcome:?}");
        assert!(!has_context(), "call {call} leaves a context current");
        match outcome {
            Ok(()) if is_past_the_end => break,
            Ok(()) => {}
            Err(error @ Error::Cuda { step, .. }) if !is_past_the_end => {
                assert!(error.to_string().starts_with(&format!("CUDA failed while {step}: ")));
                steps.insert(step);
            }
            Err(error) => panic!("call {call}: {error}"),
        }
    }
    steps
}

fn assert_names(steps: &BTreeSet<&str>, expected: &[&str]) {
    for step in expected {
        assert!(steps.contains(step), "no error names `{step}`: {steps:?}");
    }
}

#[test]
fn an_engine_survives_each_failure_and_leaves_every_matrix_whole() {
    // Just enough for two chunks.
    let count = 8200;
    let program = || {
        let engine = Engine::builder().backend(Backend::Cuda).threads(1).build()?;
        let mut a = vec![A; count];
        let outcome = engine.invert_in_place(&mut a).and_then(|report| report.all_ok());
        assert!(a.iter().all(|&matrix| matrix == X || outcome.is_err() && matrix == A));
        if outcome.is_err() {
            let mut again = [A];
            engine.invert_in_place(&mut again).unwrap().all_ok().unwrap();
            assert_eq!(again, [X]);
        }
        outcome
    };
    assert_eq!(probe().measure(program).1.launches, 2 * 2);
    let allocating = ["allocating device memory", "allocating pinned memory"];
    let steps = sweep(LAUNCH_FAILED, program);
    assert_names(&steps, &allocating);
    assert_names(&steps, &["starting the driver", "opening the device", "creating a stream"]);
    assert_names(&steps, &["loading a module", "queuing an upload", "launching a kernel"]);
    assert_names(&steps, &["queuing a download", "waiting for a stream"]);
    let steps = sweep(OUT_OF_MEMORY, program);
    assert!(allocating.iter().all(|step| !steps.contains(step)), "smaller chunks make up for it");
}

#[test]
fn plans_streams_and_buffers_survive_each_failure() {
    let program = || {
        let device = Device::new(0)?;
        let (own, owner) = (Stream::new(&device)?, Stream::new(&device)?);
        // SAFETY: `owner` outlives it.
        let borrowed = unsafe { Stream::from_raw(&device, owner.as_raw())? };
        let mut host = PinnedBuffer::from_slice(&device, A.as_flattened())?;
        let mut a = DeviceBatch::from_host(&device, &[X])?;
        let mut statuses = DeviceBuffer::zeroed(&device, 1)?;
        own.upload(&host, a.buffer_mut())?;
        InvertPlan::new(&device, 2, 1)?.invert_in_place(&borrowed, &mut a, &mut statuses)?;
        own.download(a.buffer(), &mut host)?;
        let event = own.record()?;
        event.is_reached()?;
        event.synchronize()?;
        assert_eq!(host.as_slice()?, X.as_flattened());

        let mixed = MixedInvertPlan::new(&device, &MixedSizes::new([2])?)?;
        mixed.invert_in_place(&borrowed, a.buffer_mut(), &mut statuses)?;
        let (mut entries, layout) = ([0.0; 4], Layout::row_major(1, 2, 2));
        let from = View::new(a.buffer(), layout)?;
        Blas::cuda(&own).transfer(&from, &mut View::new_mut(&mut entries, layout)?)?;
        assert_eq!(entries, A.as_flattened());
        // This is still queued when everything is dropped.
        own.upload(&host, a.buffer_mut())
    };
    let steps = sweep(LAUNCH_FAILED, program);
    assert_names(&steps, &["ordering two streams", "recording an event", "waiting for an event"]);
    assert_names(&steps, &["copying to the device", "copying from the device", "queuing a copy"]);

    // A code that neither the driver nor cust has a name for.
    probe().fail_named("cuLaunchKernel", 4321);
    assert!(program().unwrap_err().to_string().ends_with("(code 4321)"));
}

#[test]
fn the_blas2_pipeline_survives_each_failure() {
    // Its many modules stay loaded, or the sweep would take minutes.
    let device = Device::new(0).unwrap();
    let plan = || InvertPlan::<f32>::with_strategy(&device, 2, 1, Strategy::Blas2);
    drop(plan().unwrap());
    let steps = sweep(LAUNCH_FAILED, || {
        let (stream, mut a) = (Stream::new(&device)?, DeviceBatch::from_host(&device, &[A])?);
        plan()?.invert_in_place(&stream, &mut a, &mut DeviceBuffer::zeroed(&device, 1)?)?;
        assert_eq!(a.buffer().to_vec()?, X.as_flattened());
        Ok(())
    });
    assert_names(&steps, &["finding a kernel", "launching a kernel"]);
}
