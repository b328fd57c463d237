//! Stream capture, and graphs of one stream's work.
//!
//! Every mode acts as the thread-local one, to spare parallel tests.

use std::cell::Cell;

use super::objects::{Objects, find, objects};
use super::queue::Work;
use super::{Handle, Out, put};
use crate::error::{Result, STREAM_CAPTURE_INVALIDATED, ensure, fault};

/// Each piece of work, with the addresses and the module that it may use.
pub(super) type Graph = Vec<(Vec<u64>, Work)>;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Capture {
    None,
    Active,
    Invalidated,
}

thread_local!(static CAPTURE: Cell<Capture> = const { Cell::new(Capture::None) });

/// Refuses a call that waits, allocates or loads while this thread captures, which spoils the graph.
///
/// Events are refused too, since graphs across streams are not simulated.
pub(super) fn check_allowed(call: &str) -> Result {
    if CAPTURE.get() == Capture::None {
        return Ok(());
    }
    let is_blocking_copy = call.starts_with("cuMem") && !call.contains("Async");
    let words = ["Synchronize", "Query", "ModuleLoad", "ModuleUnload", "EventRecord", "WaitEvent"];
    if is_blocking_copy || words.iter().any(|word| call.contains(word)) {
        CAPTURE.set(Capture::Invalidated);
        return Err(fault!(STREAM_CAPTURE_UNSUPPORTED, "a stream is capturing"));
    }
    Ok(())
}

impl Objects {
    fn add_graph(&mut self, out: Out<Handle>, graph: Graph) -> Result {
        let handle = self.new_handle();
        self.current()?.graphs.insert(handle, graph);
        put(out, handle)
    }

    fn graph(&mut self, handle: Handle) -> Result<Graph> {
        find(&mut self.current()?.graphs, handle, "graph").cloned()
    }
}

fn destroy(graph: Handle) -> Result {
    let mut objects = objects();
    objects.graph(graph)?;
    objects.current()?.graphs.remove(&graph);
    Ok(())
}

driver_calls! {
    fn cuStreamBeginCapture_v2(stream: Handle, _mode: u32) {
        ensure!(stream > 1, STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot capture");
        ensure!(CAPTURE.get() == Capture::None, NOT_SUPPORTED, "this thread is capturing already");
        objects().current()?.stream(stream)?.captured = Some(Graph::new());
        CAPTURE.set(Capture::Active);
        Ok(())
    }

    fn cuStreamIsCapturing(stream: Handle, status: Out<u32>) {
        let is_capturing = objects().current()?.stream(stream)?.captured.is_some();
        put(status, if is_capturing { (CAPTURE.get() as u32).max(1) } else { 0 })
    }

    fn cuStreamEndCapture(stream: Handle, graph: Out<Handle>) {
        let mut objects = objects();
        let captured = objects.current()?.stream(stream)?.captured.take();
        let captured = captured.ok_or_else(|| fault!(INVALID_VALUE, "the stream is not capturing"))?;
        match CAPTURE.replace(Capture::None) {
            Capture::Active => objects.add_graph(graph, captured),
            _ => Err(STREAM_CAPTURE_INVALIDATED.into()),
        }
    }

    fn cuGraphInstantiateWithFlags(executable: Out<Handle>, graph: Handle, _flags: u64) {
        let mut objects = objects();
        let graph = objects.graph(graph)?;
        objects.add_graph(executable, graph)
    }

    fn cuGraphLaunch(executable: Handle, stream: Handle) {
        let mut objects = objects();
        objects.graph(executable)?.into_iter().try_for_each(|(uses, work)| {
            objects.submit(stream, &[], uses, move |traffic| work(traffic)).map(drop)
        })
    }

    fn cuGraphDestroy(graph: Handle) {
        destroy(graph)
    }

    fn cuGraphExecDestroy(executable: Handle) {
        destroy(executable)
    }
}
