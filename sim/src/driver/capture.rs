//! Stream capture, and the calls that it forbids to every thread.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::graph::{Graph, Node};
use super::objects::{Objects, objects};
use super::{Handle, Out, context, put};
use crate::error::{
    Error, Result, STREAM_CAPTURE_IMPLICIT, STREAM_CAPTURE_INVALIDATED, ensure, fault,
};

const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

thread_local!(static MODE: Cell<u32> = const { Cell::new(GLOBAL) });

pub(super) struct Capture {
    pub context: Handle,
    origin: Handle,
    thread: usize,
    mode: u32,
    /// `None` once a forbidden call has spoiled it.
    graph: Option<Graph>,
}

/// Where a capturing stream, or an event that it recorded, stands in a capture.
#[derive(Clone)]
pub(super) struct Point {
    capture: Handle,
    /// The nodes that come before.
    after: BTreeSet<usize>,
}

/// Unlike `thread::current`, this also works while thread-locals are destroyed.
fn this_thread() -> usize {
    MODE.with(|mode| std::ptr::from_ref(mode).addr())
}

/// Refuses a call that waits, allocates or loads, where the thread's mode and a capture's forbid it.
pub(super) fn check_allowed(call: &str) -> Result {
    let is_blocking = call.starts_with("cuMem") && !call.contains("Async");
    let words = ["Synchronize", "Query", "ModuleLoad", "ModuleUnload"];
    if MODE.get() == RELAXED || !(is_blocking || words.iter().any(|word| call.contains(word))) {
        return Ok(());
    }
    let forbids = |capture: &Capture| match capture.thread == this_thread() {
        true => capture.mode != RELAXED,
        false => capture.mode == GLOBAL && MODE.get() == GLOBAL,
    };
    objects().spoil(forbids, fault!(STREAM_CAPTURE_UNSUPPORTED, "a stream is capturing"))
}

impl Objects {
    /// Fails with `error` if it concerns any capture, and spoils each that it does.
    pub(super) fn spoil(&mut self, concerns: impl Fn(&Capture) -> bool, error: Error) -> Result {
        let concerned = self.captures.values_mut().filter(|capture| concerns(capture));
        match concerned.map(|capture| capture.graph = None).count() {
            0 => Ok(()),
            _ => Err(error),
        }
    }

    /// Fails with `error` if there is a `point`, and spoils its capture.
    pub(super) fn refuse(&mut self, point: Option<Point>, error: Error) -> Result {
        let Some(point) = point else { return Ok(()) };
        self.captures.entry(point.capture).and_modify(|capture| capture.graph = None);
        Err(error)
    }

    pub(super) fn point_of(&mut self, stream: Handle) -> Result<Option<Point>> {
        Ok(self.current()?.stream(stream)?.captured.clone())
    }

    /// A capture that any use of the default stream would join.
    pub(super) fn blocking_capture(&mut self) -> Result<Option<Point>> {
        let mut blocking = self.current()?.streams.values().filter(|s| !s.is_non_blocking);
        Ok(blocking.find_map(|stream| stream.captured.clone()))
    }

    /// Adds a node after the work of a capturing stream.
    pub(super) fn capture(&mut self, stream: Handle, mut point: Point, node: Node) -> Result {
        let capture = self.captures.get_mut(&point.capture);
        let graph = capture.and_then(|capture| capture.graph.as_mut());
        let graph = graph.ok_or(STREAM_CAPTURE_INVALIDATED)?;
        point.after.insert(graph.len());
        graph.push(node);
        self.current()?.stream(stream)?.captured = Some(point);
        Ok(())
    }

    /// Makes `stream` follow a captured event, which pulls it into that capture.
    pub(super) fn join(&mut self, stream: Handle, mut event: Point) -> Result {
        let is_open = self.captures.contains_key(&event.capture);
        ensure!(is_open, CAPTURED_EVENT, "the event's capture has ended");
        match self.point_of(stream)? {
            Some(own) if own.capture == event.capture => event.after.extend(own.after),
            own => self.refuse(own, fault!(STREAM_CAPTURE_MERGE, "it joins two captures"))?,
        }
        self.current()?.stream(stream)?.captured = Some(event);
        Ok(())
    }
}

driver_calls! {
    fn cuThreadExchangeStreamCaptureMode(mode: Option<&mut u32>) {
        let mode = mode.filter(|mode| **mode <= RELAXED);
        let mode = mode.ok_or_else(|| fault!(INVALID_VALUE, "that is no capture mode"))?;
        *mode = MODE.replace(*mode);
        Ok(())
    }

    fn cuStreamBeginCapture_v2(stream: Handle, mode: u32) {
        ensure!(stream > 1, STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot capture");
        let mut objects = objects();
        ensure!(objects.point_of(stream)?.is_none(), ILLEGAL_STATE, "the stream is capturing already");
        let (capture, context, thread) = (objects.new_handle(), context::current(), this_thread());
        objects.captures.insert(capture, Capture { context, origin: stream, thread, mode, graph: Some(Graph::new()) });
        objects.current()?.stream(stream)?.captured = Some(Point { capture, after: BTreeSet::new() });
        Ok(())
    }

    fn cuStreamIsCapturing(stream: Handle, status: Out<u32>) {
        let mut objects = objects();
        if stream <= 1 && objects.blocking_capture()?.is_some() {
            return Err(STREAM_CAPTURE_IMPLICIT.into());
        }
        let is_spoiled = objects.point_of(stream)?.map(|point| objects.captures[&point.capture].graph.is_none());
        put(status, is_spoiled.map_or(0, |is_spoiled| 1 + u32::from(is_spoiled)))
    }

    fn cuStreamEndCapture(stream: Handle, out: Out<Handle>) {
        let mut objects = objects();
        let end = objects.point_of(stream)?.ok_or_else(|| fault!(ILLEGAL_STATE, "the stream is not capturing"))?;
        let Capture { origin, thread, mode, .. } = objects.captures[&end.capture];
        ensure!(origin == stream, STREAM_CAPTURE_UNMATCHED, "another stream began the capture");
        ensure!(mode == RELAXED || thread == this_thread(), STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
        for stream in objects.current()?.streams.values_mut() {
            stream.captured.take_if(|point| point.capture == end.capture);
        }
        let graph = objects.captures.remove(&end.capture).and_then(|capture| capture.graph);
        let graph = graph.ok_or(STREAM_CAPTURE_INVALIDATED)?;
        ensure!(end.after.len() == graph.len(), STREAM_CAPTURE_UNJOINED, "another stream's work was captured, and not joined");
        objects.add_graph(out, graph)
    }
}
