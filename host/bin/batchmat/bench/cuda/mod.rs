//! Timing on a GPU: data on the device, then with transfers, then cuBLAS and a copy.

mod cublas;
mod plans;
mod simulator;

use super::operation::Operation;
use super::options::Amount;
use super::row::{COPY, Case, Figure, Row, Time};
use super::workload::Workload;
use super::{Options, Profile, cpu};
use crate::console::note;
use anyhow::{Context, Result, ensure};
use batchmat::cuda::{Device, DeviceBuffer, InvertPlan, PinnedBuffer, Stream};
use batchmat::{Backend, Engine, Real, Strategy};
use cublas::{Cublas, Route};
use plans::OnDevice;
use simulator::Simulator;
use std::time::{Duration, Instant};

/// A large batch runs this long before it is timed, so that the GPU's clocks are up.
const WARM_UP: Duration = Duration::from_millis(50);

pub struct Bench {
    pub profile: Profile,
    simulator: Option<Simulator>,
    cublas: Option<Cublas>,
    stream: Stream,
    engine: Engine,
}

/// One case, and how often to time it.
struct Trial<'a, 'b, T> {
    workload: &'a mut Workload<'b, T>,
    rounds: usize,
    stream: &'a Stream,
}

impl Bench {
    pub fn open() -> Result<Self> {
        let stream = Stream::new(&Device::new(0)?)?;
        let hardware = stream.device().info().name.clone();
        let has_times = !hardware.contains("simulator");
        let (simulator, cublas, default_amounts) = if has_times {
            let cublas = Cublas::load(stream.device())
                .inspect_err(|error| note(format!("WARNING: cuBLAS IS LEFT OUT: {error:#}")));
            let large = Amount::Bytes(1 << 30, "1GiB".into());
            (None, cublas.ok(), vec![large, Amount::Matrices(1), Amount::Matrices(1024)])
        } else {
            (Some(Simulator::load()?), None, vec![Amount::Matrices(256)])
        };
        let profile = Profile { backend: Backend::Cuda, hardware, has_times, default_amounts };
        Ok(Self { profile, simulator, cublas, stream, engine: Engine::new(Backend::Cuda)? })
    }

    pub fn measure<T: Real>(
        &self,
        workload: &mut Workload<'_, T>,
        options: &Options,
    ) -> Result<Vec<Row>> {
        let (case, mut rows) = (workload.case, Vec::new());
        let mut trial = Trial { workload, rounds: options.rounds, stream: &self.stream };
        for strategy in options.strategies_for(case.operation, case.n) {
            let figure = trial.on_device(strategy, self.simulator.as_ref());
            let figure = figure.with_context(|| format!("strategy {strategy}"))?;
            rows.push(case.strategy_row(strategy, figure));
        }
        if self.simulator.is_some() {
            return Ok(rows);
        }
        // These two measure the bus, for which one operation is enough.
        if case.operation == Operation::Invert && options.strategies().contains(&Strategy::Auto) {
            rows.push(case.peer_row("batchmat-pinned", trial.inverse_with_transfers()?));
            let time = cpu::time_engine(&self.engine, trial.workload, options.rounds)?;
            rows.push(case.peer_row("batchmat-host", time));
        }
        if let Some(cublas) = &self.cublas {
            for route in cublas::routes(case.operation, case.n) {
                match trial.by_cublas(cublas, &route) {
                    Ok(time) => rows.push(case.peer_row(route.name, time)),
                    Err(error) => note(format!("warning: no {} for {case}: {error:#}", route.name)),
                }
            }
        }
        rows.push(case.peer_row(COPY, trial.copy()?));
        Ok(rows)
    }
}

impl<T: Real> Trial<'_, '_, T> {
    fn on_device(&mut self, strategy: Strategy, simulator: Option<&Simulator>) -> Result<Figure> {
        let (&Case { operation, count, .. }, stream) = (self.workload.case, self.stream);
        let mut arrays = OnDevice::new(stream.device(), self.workload)?;
        let untimed = |step: Option<Operation>, arrays: &mut OnDevice<T>| {
            step.map_or(Ok(()), |step| arrays.plan(step, strategy)?(stream, arrays))
        };
        untimed(operation.before(), &mut arrays)?;
        let call = arrays.plan(operation, strategy)?;
        let work = |arrays: &mut _| Ok(call(stream, arrays)?);
        let figure = match simulator {
            Some(simulator) => Figure::Counts(simulator.count(stream, || work(&mut arrays))?),
            None => Figure::Time(self.time(stream, &mut arrays, |_| Ok(()), work)?),
        };
        untimed(operation.after(), &mut arrays)?;
        let statuses = arrays.statuses.to_vec()?;
        arrays.x.buffer().copy_to_slice(self.workload.operands(count).x)?;
        self.workload.check(count, |index| !statuses[index].is_ok())?;
        Ok(figure)
    }

    /// Upload, inverse and download in turn, from and to pinned memory.
    fn inverse_with_transfers(&mut self) -> Result<Time> {
        let (&Case { n, count, .. }, stream) = (self.workload.case, self.stream);
        let device = stream.device();
        let plan = InvertPlan::new(device, n, count)?;
        let a = PinnedBuffer::from_slice(device, self.workload.operands(count).a)?;
        let mut x = PinnedBuffer::zeroed(device, a.len())?;
        let mut statuses = PinnedBuffer::zeroed(device, count)?;
        let work = |arrays: &mut OnDevice<T>| {
            stream.upload(&a, arrays.x.buffer_mut())?;
            plan.invert_in_place(stream, &mut arrays.x, &mut arrays.statuses)?;
            stream.download(arrays.x.buffer(), &mut x)?;
            Ok(stream.download(&arrays.statuses, &mut statuses)?)
        };
        let mut arrays = OnDevice::new(device, self.workload)?;
        let time = self.time(stream, &mut arrays, |_| Ok(()), work)?;
        let statuses = statuses.as_slice()?;
        self.workload.operands(count).x.copy_from_slice(x.as_slice()?);
        self.workload.check(count, |index| !statuses[index].is_ok())?;
        Ok(time)
    }

    fn by_cublas(&mut self, cublas: &Cublas, route: &Route) -> Result<Time> {
        let (Route { steps, timed, .. }, count) = (route, self.workload.case.count);
        let mut call = cublas::Call::new(cublas, self.workload)?;
        let time = self.time(
            &cublas.stream,
            &mut call,
            |call| call.restore().and_then(|()| call.queue(&steps[..timed.start])),
            |call| call.queue(&steps[timed.clone()]),
        )?;
        call.queue(&steps[timed.end..])?;
        let infos = call.results(steps[steps.len() - 1], self.workload.operands(count).x)?;
        self.workload.check(count, |index| infos[index] != 0)?;
        Ok(time)
    }

    fn copy(&mut self) -> Result<Time> {
        let (count, stream) = (self.workload.case.count, self.stream);
        let from = DeviceBuffer::from_slice(stream.device(), self.workload.for_copy(count).a)?;
        let mut to = DeviceBuffer::zeroed(stream.device(), from.len())?;
        let time = self.time(stream, &mut to, |_| Ok(()), |to| Ok(stream.copy(&from, to)?))?;
        let host = self.workload.for_copy(count);
        to.copy_to_slice(host.x)?;
        ensure!(host.x == host.a, "the copy is wrong");
        Ok(time)
    }

    /// Times `work` on `stream`, after an untimed `prepare` each time. A large batch is timed by
    /// events. A small one is timed on the host until its work is done, which is its latency.
    fn time<S>(
        &self,
        stream: &Stream,
        state: &mut S,
        mut prepare: impl FnMut(&mut S) -> Result<()>,
        mut work: impl FnMut(&mut S) -> Result<()>,
    ) -> Result<Time> {
        let case = self.workload.case;
        let mut pass = || {
            prepare(state)?;
            stream.synchronize()?;
            if case.is_warm() {
                let began = Instant::now();
                work(state)?;
                stream.synchronize()?;
                Ok(began.elapsed())
            } else {
                let start = stream.record()?;
                work(state)?;
                Ok(stream.record()?.since(&start)?)
            }
        };
        pass()?;
        let began = Instant::now();
        while !case.is_warm() && began.elapsed() < WARM_UP {
            pass()?;
        }
        let clock = if case.is_warm() { "host" } else { "events" };
        Ok(Time { seconds: case.fastest(self.rounds, pass)?, matrices: case.count, clock })
    }
}
