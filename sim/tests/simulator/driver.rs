//! The rules of streams, contexts and launches, and injected failures.

use std::ptr::null;

use batchmat_sim::driver::*;
use batchmat_sim::tally::*;

use crate::gpu::*;

#[test]
fn work_runs_only_when_something_waits_for_it() {
    start();
    let (address, writer, reader, done) =
        (one(), stream(NON_BLOCKING), stream(NON_BLOCKING), event());
    ok!(cuMemsetD32Async(address, 2, 1, writer));
    ok!(cuEventRecord(done, writer));
    ok!(cuMemsetD32Async(address, 3, 1, writer));
    assert_eq!((download(address, 1)[0], read_on(reader, address)), (1, 1));
    ok!(cuStreamWaitEvent(reader, done, 0));
    assert_eq!(read_on(reader, address), 2);
    ok!(cuStreamDestroy_v2(writer));
    ok!(cuCtxSynchronize());
    assert_eq!(read_on(reader, address), 3);
}

#[test]
fn the_default_stream_orders_blocking_streams_only() {
    start();
    let (address, blocking) = (one(), stream(0));
    ok!(cuMemcpyHtoD_v2(address, [2, 0, 0, 0].as_ptr(), 4));
    assert_eq!((read_on(stream(NON_BLOCKING), address), read_on(blocking, address)), (1, 2));
    ok!(cuMemsetD8Async(address, 3, 1, blocking));
    ok!(cuStreamDestroy_v2(blocking));
    assert_eq!(download(address, 1), [3]);
}

#[test]
fn polling_makes_progress_and_no_time_is_invented() {
    start();
    let (address, stream, done) = (one(), stream(NON_BLOCKING), event());
    ok!(cuMemsetD32Async(address, 2, 1, stream));
    ok!(cuEventRecord(done, stream));
    let elapsed = || code!(cuEventElapsedTime((&mut 0.0).into(), done, done));
    assert_eq!(elapsed(), 600);
    assert_eq!([(); 3].map(|()| code!(cuEventQuery(done))), [600, 600, 0]);
    assert_eq!((download(address, 1)[0], elapsed()), (2, 801));
}

#[test]
fn freeing_what_queued_work_uses_is_a_fault() {
    let queued = || {
        start();
        let ((module, function), address, stream) = (load("", "STORE;"), one(), stream(0));
        assert_eq!(launch(function, [1; 3], [1; 3], 0, stream, address), 0);
        (module, function, address, stream)
    };
    let (_, _, address, stream) = queued();
    assert_eq!((code!(cuMemFree_v2(address)), code!(cuStreamSynchronize(stream))), (700, 700));
    let (module, _, _, stream) = queued();
    assert_eq!((code!(cuModuleUnload(module)), code!(cuStreamSynchronize(stream))), (700, 700));

    let (module, function, address, stream) = queued();
    ok!(cuStreamSynchronize(stream));
    assert_eq!([(); 2].map(|()| code!(cuMemFree_v2(address))), [0, 1]);
    ok!(cuModuleUnload(module));
    assert_eq!(launch(function, [1; 3], [1; 3], 0, 0, 0), 400);
    ok!(cuMemFree_v2(upload(&[1])));
}

#[test]
fn a_fault_ends_its_context_for_every_stream_and_thread() {
    start();
    let (faulty, other) = (stream(NON_BLOCKING), stream(NON_BLOCKING));
    assert_eq!(launch(load("", "STORE;").1, [1; 3], [1; 3], 0, faulty, 8), 0);
    assert_eq!(code!(cuStreamSynchronize(faulty)), 700);
    let later = on_another_thread(|| {
        [code!(cuStreamSynchronize(other)), code!(cuMemAlloc_v2((&mut 0).into(), 4))]
    });
    assert_eq!(later, [700; 2]);

    start();
    for (injected, later) in [(999, 0), (719, 719)] {
        batchmat_sim_fail_call(1, injected);
        assert_eq!([(); 2].map(|()| code!(cuCtxSynchronize())), [injected, later]);
    }
}

#[test]
fn launches_keep_to_the_limits() {
    start();
    let (_, function) = load("", "");
    let try_launch = |grid, block, shared| launch(function, grid, block, shared, 0, 0);
    assert_eq!(try_launch([0, 1, 1], [1; 3], 0), 1);
    assert_eq!(try_launch([1, 65536, 1], [1; 3], 0), 1);
    assert_eq!(try_launch([1; 3], [33, 32, 1], 0), 1);
    assert_eq!(try_launch([1; 3], [1, 1, 65], 0), 1);
    assert_eq!(try_launch([1; 3], [1024, 1, 1], 44 << 10), 0);
    assert_eq!(try_launch([1; 3], [1; 3], 45 << 10), 1);
    assert_eq!(code!(cuFuncSetAttribute(function, 8, 61 << 10)), 1);
    ok!(cuFuncSetAttribute(function, 8, 60 << 10));
    assert_eq!(try_launch([1; 3], [1; 3], 45 << 10), 0);
    assert_eq!(count(c"launches"), 2);
}

#[test]
fn calls_need_the_right_current_context() {
    start();
    let (old_stream, address) = (stream(0), one());
    get(|popped| code!(cuCtxPopCurrent_v2(popped)));
    assert_eq!(code!(cuMemAlloc_v2((&mut 0).into(), 4)), 201);
    let primary = get(|context| code!(cuDevicePrimaryCtxRetain(context, 0)));
    ok!(cuCtxPushCurrent_v2(primary));
    assert_eq!((code!(cuStreamSynchronize(old_stream)), code!(cuMemFree_v2(address))), (400, 1));
    allocate(4);
    assert_eq!(count(c"live_allocations"), 2);
    ok!(cuDevicePrimaryCtxRelease_v2(0));
    assert_eq!((code!(cuCtxSynchronize()), count(c"live_allocations")), (709, 1));
}

#[test]
fn copies_check_their_ranges_and_follow_pitches() {
    start();
    let address = upload(&[0, 1, 2, 3, 4, 5]);
    assert_eq!(code!(cuMemsetD32_v2(address, 0, 7)), 1);
    assert_eq!(code!(cuMemcpyDtoD_v2(allocate(23), address, 24)), 1);
    assert_eq!(code!(cuMemAlloc_v2((&mut 0).into(), 1 << 40)), 2);
    let mut pinned = std::ptr::null_mut::<u8>();
    ok!(cuMemAllocHost_v2((&mut pinned).into(), 16));
    let side = |memory_type, x, pitch| Copy2dSide {
        x,
        y: 0,
        memory_type,
        host: null(),
        device: address,
        array: 0,
        pitch,
    };
    let to = Copy2dSide { host: pinned, ..side(1, 0, 8) };
    ok!(cuMemcpy2D_v2(Some(&Copy2d { from: side(2, 4, 12), to, width: 8, height: 2 })));
    assert_eq!(code!(pinned.cast::<[u32; 4]>().read()), [1, 2, 4, 5]);
    ok!(cuMemFreeHost(pinned));
}

#[test]
fn failures_are_injected_once_and_in_one_thread() {
    start();
    let version = || code!(cuDriverGetVersion((&mut 0).into()));
    batchmat_sim_fail_call(2, 999);
    assert_eq!(std::thread::spawn(move || [version(), version()]).join().unwrap(), [0, 0]);
    assert_eq!([version(), version(), version()], [0, 999, 0]);
    code!(batchmat_sim_fail_named(c"cuMemAlloc".as_ptr(), 2));
    assert_eq!((version(), code!(cuMemAlloc_v2((&mut 0).into(), 4))), (0, 2));
    assert!(!batchmat_sim_cancel_failure());
    assert_eq!((count(c"allocations"), count(c"faults")), (0, 0));
}
