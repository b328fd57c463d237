//! Streams and events.

use super::graph::Node;
use super::objects::{Event, Objects, Stream, find, objects};
use super::queue::{self, Marker};
use super::{Handle, Out, put};
use crate::error::{
    INVALID_HANDLE, INVALID_VALUE, NOT_READY, NOT_SUPPORTED, Result, ensure, fault,
};

const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;
const RECORD_EXTERNAL: u32 = 1;

fn create_stream(stream: Out<Handle>, flags: u32) -> Result {
    ensure!(flags <= NON_BLOCKING, INVALID_VALUE, "unknown flags {flags:#x}");
    let mut objects = objects();
    let handle = objects.new_handle();
    let created = Stream { is_non_blocking: flags == NON_BLOCKING, ..Stream::default() };
    objects.current()?.streams.insert(handle, created);
    put(stream, handle)
}

/// The point that the host waits for, or asks about.
fn end_of(stream: Handle) -> Result<Marker> {
    let mut objects = objects();
    let captured = objects.point_of(stream)?;
    objects.refuse(captured, fault!(STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing"))?;
    objects.end_of(stream)
}

/// An event that was never recorded has nothing before it.
fn recorded(event: Handle) -> Result<Marker> {
    let mut objects = objects();
    let Event { recorded, captured, .. } = objects.event(event)?;
    let (marker, captured) = (recorded.clone().unwrap_or_default(), captured.clone());
    objects.refuse(captured, fault!(CAPTURED_EVENT, "the event was recorded in a capture"))?;
    Ok(marker)
}

impl Objects {
    fn event(&mut self, handle: Handle) -> Result<&mut Event> {
        find(&mut self.current()?.events, handle, "event")
    }

    pub fn record(&mut self, event: Handle, stream: Handle) -> Result {
        let (has_timing, captured) = (self.event(event)?.has_timing, self.point_of(stream)?);
        let queued = captured.is_none().then(|| self.submit(stream, &[], Vec::new(), |_| Ok(())));
        *self.event(event)? = Event { has_timing, recorded: queued.transpose()?, captured };
        Ok(())
    }
}

driver_calls! {
    fn cuStreamCreate(stream: Out<Handle>, flags: u32) {
        create_stream(stream, flags)
    }

    fn cuStreamCreateWithPriority(stream: Out<Handle>, flags: u32, _priority: i32) {
        create_stream(stream, flags)
    }

    fn cuStreamGetFlags(stream: Handle, flags: Out<u32>) {
        put(flags, objects().current()?.stream(stream)?.is_non_blocking.into())
    }

    fn cuStreamDestroy_v2(stream: Handle) {
        ensure!(stream > 1, INVALID_HANDLE, "the default stream cannot be destroyed");
        let mut objects = objects();
        let context = objects.current()?;
        let Stream { is_non_blocking, last_task, .. } = *context.stream(stream)?;
        context.streams.remove(&stream);
        // The stream's work stays queued, and the default stream still has to follow it.
        match last_task.filter(|task| !is_non_blocking && objects.tasks.contains_key(task)) {
            Some(task) => objects.submit(0, &[task], Vec::new(), |_| Ok(())).map(drop),
            None => Ok(()),
        }
    }

    fn cuStreamSynchronize(stream: Handle) {
        queue::wait(&end_of(stream)?)
    }

    fn cuStreamQuery(stream: Handle) {
        queue::poll(&end_of(stream)?)
    }

    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) {
        ensure!(flags == 0, INVALID_VALUE, "unknown flags {flags:#x}");
        let captured = objects().event(event)?.captured.clone();
        if let Some(point) = captured {
            return objects().join(stream, point);
        }
        let Marker { after, status } = recorded(event)?;
        let mut objects = objects();
        let captured = objects.point_of(stream)?;
        objects.refuse(captured, fault!(STREAM_CAPTURE_ISOLATION, "the event is outside the capture"))?;
        let inherit = move |_: &mut _| status.get().map_or(Ok(()), |&code| Err(code.into()));
        objects.submit(stream, &after, Vec::new(), inherit).map(drop)
    }

    fn cuLaunchHostFunc(stream: Handle, function: Option<extern "C" fn(usize)>, data: usize) {
        let function = function.ok_or(INVALID_VALUE)?;
        let call = move |_: &mut _| {
            function(data);
            Ok(())
        };
        objects().submit(stream, &[], Vec::new(), call).map(drop)
    }

    fn cuEventCreate(event: Out<Handle>, flags: u32) {
        ensure!(flags < 8, INVALID_VALUE, "unknown flags {flags:#x}");
        let mut objects = objects();
        let handle = objects.new_handle();
        let created = Event { has_timing: flags & DISABLE_TIMING == 0, recorded: None, captured: None };
        objects.current()?.events.insert(handle, created);
        put(event, handle)
    }

    fn cuEventDestroy_v2(event: Handle) {
        let mut objects = objects();
        let events = &mut objects.current()?.events;
        find(events, event, "event")?;
        events.remove(&event);
        Ok(())
    }

    fn cuEventRecord(event: Handle, stream: Handle) {
        objects().record(event, stream)
    }

    fn cuEventRecordWithFlags(event: Handle, stream: Handle, flags: u32) {
        let mut objects = objects();
        objects.event(event)?;
        match (flags, objects.point_of(stream)?) {
            (0, _) => objects.record(event, stream),
            (RECORD_EXTERNAL, Some(point)) => objects.capture(stream, point, Node::Record(event)),
            _ => Err(fault!(ILLEGAL_STATE, "the flags {flags:#x} are unknown, or need a capture")),
        }
    }

    fn cuEventSynchronize(event: Handle) {
        queue::wait(&recorded(event)?)
    }

    fn cuEventQuery(event: Handle) {
        queue::poll(&recorded(event)?)
    }

    fn cuEventElapsedTime(_milliseconds: Out<f32>, start: Handle, end: Handle) {
        let mut objects = objects();
        for event in [start, end] {
            let event = objects.event(event)?;
            let marker = event.recorded.clone().filter(|_| event.has_timing).ok_or(INVALID_HANDLE)?;
            if !objects.before(&marker).is_empty() {
                return Err(NOT_READY.into());
            }
        }
        // Any number would be made up.
        Err(NOT_SUPPORTED.into())
    }
}
