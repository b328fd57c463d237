//! Times every CPU operation through every interface, on one thread, beside MKL, OpenBLAS, faer and
//! nalgebra. `cargo bench --bench operations -- --help` has the options.

mod cell;
mod check;
mod inputs;
#[path = "../installed.rs"]
mod installed;
#[path = "../native.rs"]
mod native;
mod operation;
mod options;
mod ours;
mod peers;
mod problem;
mod tables;
mod timing;

use anyhow::{Context, Result, ensure};
use cell::Cell;
use clap::ValueEnum;
use operation::Kind;
use options::{Options, Type};
use ours::{Float, Interface, Ours, Time};
use peers::{Peer, Peers};
use problem::{Operation, Problem};
use rand::prelude::*;

struct Run {
    options: Options,
    ours: Ours,
    peers: Peers,
    cells: Vec<Cell>,
    /// Whether any route has failed, other than by refusing its operands.
    has_failed: bool,
}

fn main() -> Result<()> {
    let options = Options::read();
    let (sizes, types) = (options.sizes(), options.types.clone());
    println!("--seed {}, sizes {sizes:?}", options.seed);
    let (ours, peers) = (Ours::new(&options.interfaces)?, Peers::load(&options.peers)?);
    let mut run = Run { options, ours, peers, cells: Vec::new(), has_failed: false };
    for element in types {
        for &n in &sizes {
            eprintln!("Timing {} at n = {n}", name(element));
            match element {
                Type::F32 => run.size::<f32>(element, n)?,
                Type::F64 => run.size::<f64>(element, n)?,
            }
        }
    }
    tables::print(&run.options, &run.cells);
    ensure!(!run.has_failed, "some routes failed; they are named above the tables");
    Ok(())
}

impl Run {
    fn size<T: Float>(&mut self, element: Type, n: usize) -> Result<()> {
        let count = ((usize::from(self.options.mebibytes) << 20) / (n * n * size_of::<T>())).max(4);
        let mut rng = SmallRng::seed_from_u64(self.options.seed ^ (n as u64) << 32);
        let mut random = |kind| inputs::random::<T>(&mut rng, kind, n, count);
        let kinds = [Kind::General, Kind::Symmetric, Kind::Definite, Kind::Vector];
        let [firsts, seconds] = [(); 2].map(|()| kinds.map(&mut random));
        let problem = |operation: Operation| {
            let (a, b) = operation.inputs();
            let b = b.map_or(&[][..], |b| &seconds[b as usize]);
            Problem { operation, n, a: &firsts[a as usize], b }
        };

        // Timed beside each operation, so that a busy moment does not spoil a whole column.
        let (first_cell, mut inverse) = (self.cells.len(), f64::INFINITY);
        for operation in self.options.operations.clone() {
            let time = self.ours.time(Interface::Engine, problem(Operation::Invert))?;
            inverse = inverse.min(time.context("the engine has an inverse")?.whole / count as f64);
            self.operation(element, problem(operation))?;
        }
        self.cells[first_cell..].iter_mut().for_each(|cell| cell.inverse = inverse);
        Ok(())
    }

    fn operation<T: Float>(&mut self, element: Type, problem: Problem<'_, T>) -> Result<()> {
        let Problem { operation, n, .. } = problem;
        let place = format!("{} in {} at n = {n}", name(operation), T::NAME);
        let (mut routes, mut copies) = (Vec::new(), Vec::new());
        let mut ours: Vec<_> =
            self.options.interfaces.iter().map(|&each| (each, Vec::new())).collect();
        for _ in 0..self.options.rounds.get() {
            ours.retain_mut(|(interface, times): &mut (_, Vec<Time>)| {
                let time = self.ours.time(*interface, problem).inspect_err(|error| {
                    println!("- {place}, through {}: {error}", name(*interface));
                    self.has_failed |= !error.is::<batchmat::Error>();
                });
                time.ok().flatten().map(|time| times.push(time)).is_some()
            });
            match self.peers.time(problem) {
                Ok(timed) => routes.extend(timed),
                Err(error) => {
                    println!("- {place}, by {error:#}");
                    self.has_failed = true;
                    return Ok(());
                }
            }
            copies.extend(operation.is_light().then(|| timing::copy(problem)).transpose()?);
        }

        routes.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        let Some(best) = routes.first() else { return Ok(()) };
        let (mkl, count) =
            (routes.iter().find(|route| route.peer == Peer::Mkl), problem.count() as f64);
        for (interface, times) in ours {
            let least =
                |part: fn(&Time) -> f64| times.iter().map(part).fold(f64::INFINITY, f64::min);
            let with_files = |seconds: f64| (seconds + least(|time| time.files)) / count;
            self.cells.push(Cell {
                operation,
                element,
                n,
                interface,
                ours: least(|time| time.whole) / count,
                inverse: f64::NAN,
                route: best.name.clone(),
                peer: with_files(best.seconds),
                mkl: mkl.map(|route| with_files(route.seconds)),
                copy: copies.iter().copied().reduce(f64::min).map(with_files),
            });
        }
        Ok(())
    }
}

/// What the command line calls it.
fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
