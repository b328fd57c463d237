//! The modes of capture. The global one binds every thread, so this test has a process of its own.

#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "simulator/gpu.rs"]
mod gpu;

use batchmat_sim::driver::*;
use gpu::*;

#[test]
fn the_modes_of_a_capture_and_of_a_thread_decide_who_may_allocate() {
    start();
    let stream = stream(NON_BLOCKING);
    // The modes are global, thread-local and relaxed: the capture's by row, the thread's by column.
    let own_thread = [[900, 900, 0], [900, 900, 0], [0, 0, 0]];
    let other_thread = [[900, 0, 0], [0, 0, 0], [0, 0, 0]];
    for (capture, thread) in (0..3).flat_map(|capture| (0..3).map(move |thread| (capture, thread)))
    {
        let allocate = || {
            let mut mode = thread as u32;
            ok!(cuThreadExchangeStreamCaptureMode(Some(&mut mode)));
            let code = code!(cuMemAlloc_v2((&mut 0).into(), 4));
            ok!(cuThreadExchangeStreamCaptureMode(Some(&mut mode)));
            code
        };
        for (is_own, codes) in [(true, own_thread), (false, other_thread)] {
            ok!(cuStreamBeginCapture_v2(stream, capture as u32));
            let code = if is_own { allocate() } else { on_another_thread(allocate) };
            assert_eq!(code, codes[capture][thread], "{capture}, {thread}, {is_own}");
            let ended = code!(cuStreamEndCapture(stream, (&mut 0).into()));
            assert_eq!(ended, if code == 0 { 0 } else { 901 });
        }
    }
}
