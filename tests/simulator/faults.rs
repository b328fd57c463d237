//! Each driver call fails in turn.

use crate::probe;
use batchmat::blas::{Blas, Layout, View};
use batchmat::cuda::{
    Device, DeviceBatch, DeviceBuffer, InvertPlan, MixedInvertPlan, PinnedBuffer, Stream,
};
use batchmat::{Backend, Engine, Error, MixedSizes, Result, Strategy};
use batchmat_sim_probe::in_own_process;
use cust::sys::*;
use std::collections::BTreeSet;

const OUT_OF_MEMORY: u32 = 2;
/// It ends the context.
const LAUNCH_FAILED: u32 = 719;
const UNKNOWN: u32 = 999;

const A: [[f32; 2]; 2] = [[0.0, 2.0], [4.0, 0.0]];
const X: [[f32; 2]; 2] = [[0.0, 0.25], [0.5, 0.0]];

/// The thread's current context, and whether it has the default mode of capture.
fn thread_state() -> (CUcontext, bool) {
    const DEFAULT: CUstreamCaptureMode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL;
    let (mut context, mut mode) = (std::ptr::null_mut(), DEFAULT);
    // SAFETY: they only write their arguments.
    unsafe { (cuCtxGetCurrent(&mut context), cuThreadExchangeStreamCaptureMode(&mut mode)) };
    (context, mode == DEFAULT)
}

/// Runs `program`, which checks its own results, once for each call that it makes. Gives the steps
/// that the errors name. It may also succeed, if the call was in a drop or could be made up for.
fn sweep(code: u32, program: impl Fn() -> Result<()>) -> BTreeSet<&'static str> {
    sweep_between(code, || (), program, |()| ())
}

/// The same, with steps before and after each run that do not fail.
fn sweep_between<T>(
    code: u32,
    before: impl Fn() -> T,
    program: impl Fn() -> Result<()>,
    after: impl Fn(T),
) -> BTreeSet<&'static str> {
    let mut steps = BTreeSet::new();
    for call in 1.. {
        let ((outcome, is_past_the_end), counts) = probe().measure(|| {
            let (prepared, state) = (before(), thread_state());
            probe().fail_call(call, code);
            let (outcome, is_past_the_end) = (program(), probe().cancel_failure());
            assert_eq!(thread_state(), state, "call {call} leaves the thread changed");
            after(prepared);
            (outcome, is_past_the_end)
        });
        assert_eq!(counts.faults, 0, "call {call}: {}", probe().last_fault());
        assert_eq!(counts.created, counts.released, "call {call} leaks: {outcome:?}");
        match outcome {
            Ok(()) if is_past_the_end => break,
            Ok(()) => {}
            Err(error @ Error::Cuda { step, .. }) if !is_past_the_end => {
                assert!(error.to_string().starts_with(&format!("CUDA failed while {step}: ")));
                assert_eq!(error.is_fatal(), code == LAUNCH_FAILED, "call {call}: {error}");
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
    let steps = sweep(UNKNOWN, program);
    assert_names(&steps, &allocating);
    assert_names(&steps, &["starting the driver", "opening the device", "creating a stream"]);
    assert_names(&steps, &["loading a module", "queuing an upload", "launching a kernel"]);
    assert_names(&steps, &["queuing a download", "waiting for an event"]);
    let steps = sweep(OUT_OF_MEMORY, program);
    assert!(allocating.iter().all(|step| !steps.contains(step)), "smaller chunks make up for it");
}

#[test]
fn a_fault_ends_the_gpu_for_the_process_and_says_so() {
    in_own_process(&[], || {
        let (engine, mut a) = (Engine::new(Backend::Cuda).unwrap(), vec![A; 8200]);
        probe().fail_named("cuEventSynchronize", LAUNCH_FAILED);
        let errors = [(); 2].map(|()| engine.invert_in_place(&mut a).unwrap_err());
        assert!(a.iter().all(|&matrix| matrix == A));
        drop(engine);
        for error in errors.into_iter().chain([Engine::new(Backend::Cuda).unwrap_err()]) {
            let advice = "(code 719); this process cannot use the GPU any more, so restart it";
            assert!(error.is_fatal() && error.to_string().ends_with(advice), "{error}");
        }
        Engine::default().invert_in_place(&mut a).unwrap().all_ok().unwrap();
    });
}

#[test]
fn plans_streams_and_buffers_survive_each_failure() {
    let work_on = |device: Device| {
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
    let program = || work_on(Device::new(0)?);
    let steps = sweep(UNKNOWN, program);
    assert_names(&steps, &["ordering two streams", "recording an event", "waiting for an event"]);
    assert_names(&steps, &["copying to the device", "copying from the device", "queuing a copy"]);

    let create = || {
        let mut context = std::ptr::null_mut();
        // SAFETY: it only writes `context`.
        unsafe { cuCtxCreate_v2(&mut context, 0, 0) };
        context
    };
    // SAFETY: each run has a context to end, which outlives it.
    let in_context = || work_on(unsafe { Device::from_current_context()? });
    // SAFETY: nothing that was made in it is left.
    let destroy = |context| _ = unsafe { cuCtxDestroy_v2(context) };
    assert_names(&sweep_between(LAUNCH_FAILED, create, in_context, destroy), &["queuing a copy"]);

    // A code that neither the driver nor cust has a name for.
    for function in
        ["cuLaunchKernel", "cuMemAlloc", "cuMemAllocHost", "cuModuleGetFunction", "cuDeviceGetName"]
    {
        probe().fail_named(function, 4321);
        assert!(program().unwrap_err().to_string().ends_with("(code 4321)"), "{function}");
    }
}

#[test]
fn the_blas2_pipeline_survives_each_failure() {
    // Its many modules stay loaded, or the sweep would take minutes.
    let device = Device::new(0).unwrap();
    let plan = || InvertPlan::<f32>::with_strategy(&device, 2, 1, Strategy::Blas2);
    let invert_on = |stream: &Stream| {
        let mut a = DeviceBatch::from_host(&device, &[A])?;
        plan()?.invert_in_place(stream, &mut a, &mut DeviceBuffer::zeroed(&device, 1)?)?;
        assert_eq!(a.buffer().to_vec()?, X.as_flattened());
        Ok(())
    };
    // A module holds the stream of its last launch until its next one.
    let lasting = Stream::new(&device).unwrap();
    let let_go = |()| invert_on(&lasting).unwrap();
    let_go(());
    let steps = sweep_between(UNKNOWN, || (), || invert_on(&Stream::new(&device)?), let_go);
    assert_names(&steps, &["finding a kernel", "launching a kernel"]);
}
