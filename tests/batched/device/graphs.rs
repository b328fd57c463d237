//! CUDA graphs of our calls, and other libraries' captures beside them.

use super::bare::*;
use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, PinnedBuffer, Stream};
use batchmat::{Backend, Engine, Shape, Strategy};
use cust::sys::CUstreamCaptureMode::*;
use cust::sys::*;
use std::ptr::null_mut;

struct Graph(CUgraphExec);

impl Graph {
    /// What `work` queues on `stream`. It panics if that spoils the capture.
    fn capture(stream: &Stream, mode: CUstreamCaptureMode, work: impl FnOnce()) -> Self {
        let (mut graph, mut executable) = (null_mut(), null_mut());
        driver!(cuStreamBeginCapture_v2(stream.as_raw().cast(), mode));
        work();
        driver!(cuStreamEndCapture(stream.as_raw().cast(), &mut graph));
        driver!(cuGraphInstantiateWithFlags(&mut executable, graph, 0));
        driver!(cuGraphDestroy(graph));
        Self(executable)
    }

    fn of(stream: &Stream, work: impl FnOnce()) -> Self {
        Self::capture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, work)
    }

    fn launch(&self, stream: &Stream) {
        driver!(cuGraphLaunch(self.0, stream.as_raw().cast()));
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this is the only handle, and the driver lets queued launches finish.
        unsafe { cuGraphExecDestroy(self.0) };
    }
}

#[test]
fn a_captured_graph_runs_at_each_launch_and_not_before() {
    let cases =
        [(3, Strategy::Auto), (9, Strategy::Auto), (129, Strategy::Auto), (3, Strategy::Blas2)];
    in_own_context(|device| {
        let (own, other, raw) =
            (Stream::new(device).unwrap(), Stream::new(device).unwrap(), raw_stream());
        for ((n, strategy), stream) in
            cases.into_iter().zip([own, borrow(device, raw)].iter().cycle())
        {
            let diagonal =
                |d: f32| Vec::from_iter((0..n * n).map(|e| if e % (n + 1) == 0 { d } else { 0.0 }));
            let plan = InvertPlan::with_strategy(device, n, 1, strategy).unwrap();
            let mut host = PinnedBuffer::from_slice(device, &diagonal(2.0)).unwrap();
            let mut a = DeviceBatch::zeroed(device, Shape::square(1, n)).unwrap();
            let mut statuses = DeviceBuffer::zeroed(device, 1).unwrap();
            // Work that we have not seen finish must not spoil the capture.
            other.upload(&host, a.buffer_mut()).unwrap();

            let graph = Graph::of(stream, || {
                stream.upload(&host, a.buffer_mut()).unwrap();
                plan.invert_in_place(stream, &mut a, &mut statuses).unwrap();
                stream.download(a.buffer(), &mut host).unwrap();
            });

            assert_eq!(host.as_slice().unwrap(), diagonal(2.0));
            for (d, on) in [(4.0, stream), (8.0, &other)] {
                host.as_mut_slice().unwrap().copy_from_slice(&diagonal(d));
                graph.launch(on);
                assert_eq!(host.as_slice().unwrap(), diagonal(1.0 / d), "{strategy}, n = {n}");
            }
            // This is still queued when the buffers are dropped.
            graph.launch(&other);
        }
    });
}

#[test]
fn work_from_before_a_capture_is_waited_for_outside_it() {
    in_own_context(|device| {
        let [other, own] = [(); 2].map(|()| Stream::new(device).unwrap());
        let source = DeviceBuffer::from_slice(device, &[7u8]).unwrap();
        // The handle of `own` is given out after the work in the first round, and before it later.
        for stream in [&own, &own, &borrow(device, raw_stream())] {
            let [mut copied, mut read, mut result, mut captured] =
                [(); 4].map(|()| DeviceBuffer::zeroed(device, 1).unwrap());
            stream.copy(&source, &mut copied).unwrap();
            stream.copy(&source, &mut read).unwrap();
            Graph::of(stream, || {
                stream.copy(&source, &mut captured).unwrap();
                other.copy(&copied, &mut result).unwrap();
                assert_eq!([result.to_vec().unwrap(), read.to_vec().unwrap()], [[7]; 2]);
            });
            assert_eq!(captured.to_vec().unwrap(), [0]);
        }
    });
}

#[test]
fn an_event_takes_a_second_stream_into_a_capture_and_back() {
    in_own_context(|device| {
        let [origin, branch] = [(); 2].map(|()| Stream::new(device).unwrap());
        let source = DeviceBuffer::from_slice(device, &[7u8]).unwrap();
        let mut copy = DeviceBuffer::zeroed(device, 1).unwrap();
        let graph = Graph::of(&origin, || {
            branch.wait_for(&origin.record().unwrap()).unwrap();
            branch.copy(&source, &mut copy).unwrap();
            origin.wait_for(&branch.record().unwrap()).unwrap();
        });
        assert_eq!(copy.to_vec().unwrap(), [0]);
        graph.launch(&origin);
        assert_eq!(copy.to_vec().unwrap(), [7]);
    });
}

#[test]
fn another_librarys_capture_outlasts_engines_and_buffers() {
    batchmat_sim_probe::in_own_process(&[], || {
        let (_context, device) = (cust::quick_init().unwrap(), Device::new(0).unwrap());
        let stream = Stream::new(&device).unwrap();
        let source = DeviceBuffer::from_slice(&device, &[7u8]).unwrap();
        let mut once_captured = DeviceBuffer::zeroed(&device, 1).unwrap();
        let graph = Graph::of(&stream, || stream.copy(&source, &mut once_captured).unwrap());
        graph.launch(&stream);

        let ours = move || {
            let (engine, mut a) = (Engine::new(Backend::Cuda).unwrap(), [[[4f32]]]);
            engine.invert_in_place(&mut a).unwrap().all_ok().unwrap();
            assert_eq!(a, [[[0.25]]]);
            drop(engine);
            assert_eq!(once_captured.to_vec().unwrap(), [7]);
            drop(once_captured);
        };
        // The strictest kind: it binds every thread, and rules out the default stream.
        let mut blocking = null_mut();
        driver!(cuStreamCreate(&mut blocking, 0));
        Graph::capture(&borrow(&device, blocking), CU_STREAM_CAPTURE_MODE_GLOBAL, || {
            driver!(cuMemsetD8Async(source.address(), 0, 1, blocking));
            std::thread::spawn(ours).join().unwrap();
        });
    });
}
