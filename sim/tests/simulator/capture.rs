//! Stream capture. One in the global mode would disturb parallel tests, so `tests/global_capture.rs` has that.

use batchmat_sim::driver::*;

use crate::gpu::*;

const THREAD_LOCAL: u32 = 1;
const RELAXED: u32 = 2;

fn end(stream: Handle) -> u32 {
    code!(cuStreamEndCapture(stream, (&mut 0).into()))
}

fn instantiate(stream: Handle) -> Handle {
    let graph = get(|graph| code!(cuStreamEndCapture(stream, graph)));
    get(|out| code!(cuGraphInstantiateWithFlags(out, graph, 0)))
}

#[test]
fn captured_work_runs_only_with_its_graph_and_a_wait_spoils_the_capture() {
    start();
    let (address, stream) = (one(), stream(NON_BLOCKING));
    ok!(cuStreamBeginCapture_v2(stream, THREAD_LOCAL));
    ok!(cuMemsetD32Async(address, 2, 1, stream));
    let executable = instantiate(stream);
    assert_eq!(read_on(stream, address), 1);
    ok!(cuGraphLaunch(executable, stream));
    assert_eq!(read_on(stream, address), 2);

    for mode in [THREAD_LOCAL, RELAXED] {
        ok!(cuStreamBeginCapture_v2(stream, mode));
        assert_eq!(code!(cuStreamSynchronize(stream)), 900);
        assert_eq!((code!(cuMemsetD32Async(address, 2, 1, stream)), end(stream)), (901, 901));
    }
}

#[test]
fn no_thread_may_wait_for_a_context_or_a_default_stream_that_holds_a_capture() {
    start();
    let wait_for_context: fn() -> u32 = || code!(cuCtxSynchronize());
    let wait_for_default: fn() -> u32 = || code!(cuStreamSynchronize(0));
    for (flags, call, codes) in [
        (NON_BLOCKING, wait_for_context, (900, 901)),
        (NON_BLOCKING, wait_for_default, (0, 0)),
        (0, wait_for_default, (906, 901)),
    ] {
        let stream = stream(flags);
        ok!(cuStreamBeginCapture_v2(stream, RELAXED));
        assert_eq!((on_another_thread(call), end(stream)), codes);
    }
}

#[test]
fn a_captured_event_pulls_a_stream_in_until_it_is_joined() {
    start();
    let (address, [origin, other], event) = (one(), [NON_BLOCKING; 2].map(stream), event());
    let fork = || {
        ok!(cuStreamBeginCapture_v2(origin, RELAXED));
        ok!(cuEventRecord(event, origin));
        ok!(cuStreamWaitEvent(other, event, 0));
        ok!(cuMemsetD32Async(address, 2, 1, other));
    };
    fork();
    assert_eq!((end(other), end(origin)), (903, 904));
    fork();
    assert_eq!((on_another_thread(|| code!(cuEventQuery(event))), end(origin)), (907, 901));
    fork();
    ok!(cuEventRecord(event, other));
    ok!(cuStreamWaitEvent(origin, event, 0));
    let executable = instantiate(origin);
    assert_eq!(read_on(other, address), 1);
    ok!(cuGraphLaunch(executable, other));
    assert_eq!(read_on(other, address), 2);

    ok!(cuEventRecord(event, other));
    ok!(cuStreamBeginCapture_v2(origin, RELAXED));
    assert_eq!((code!(cuStreamWaitEvent(origin, event, 0)), end(origin)), (905, 901));
}

#[test]
fn each_launch_records_an_external_event() {
    start();
    let (address, stream, event) = (one(), stream(NON_BLOCKING), event());
    assert_eq!(code!(cuEventRecordWithFlags(event, stream, 1)), 401);
    ok!(cuStreamBeginCapture_v2(stream, THREAD_LOCAL));
    ok!(cuMemsetD32Async(address, 2, 1, stream));
    ok!(cuEventRecordWithFlags(event, stream, 1));
    let executable = instantiate(stream);
    ok!(cuGraphLaunch(executable, stream));
    assert_eq!(download(address, 1), [1]);
    ok!(cuEventSynchronize(event));
    assert_eq!(download(address, 1), [2]);
    ok!(cuEventDestroy_v2(event));
    assert_eq!(code!(cuGraphLaunch(executable, stream)), 400);
}
