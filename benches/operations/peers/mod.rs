//! The other libraries.

mod lapack;

use crate::check::Order;
use crate::problem::{Measure, Problem};
use crate::timing::on_slice;
use crate::{installed, name, native};
use anyhow::{Context, Result};
use batchmat::Real;
use libloading::Library;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Peer {
    Mkl,
    Openblas,
    Faer,
    Nalgebra,
}

/// The seconds of one of a peer's ways to a result.
#[derive(Clone)]
pub struct Route {
    pub peer: Peer,
    pub name: String,
    pub seconds: f64,
}

/// Takes a route's name, its storage order, and the work that writes all of its results.
type MeasureIn<'a, T> = &'a mut dyn FnMut(&str, Order, &mut dyn FnMut(&mut [T]));

pub struct Peers(Vec<(Peer, Library)>);

impl Peers {
    pub fn load(peers: &[Peer]) -> Result<Self> {
        let load = |peer| match peer {
            Peer::Mkl => installed::load_mkl(),
            Peer::Openblas => installed::load_openblas(),
            Peer::Faer | Peer::Nalgebra => Ok(native::load("operations-in-crates")?),
        };
        let load =
            |&peer| Ok((peer, load(peer).with_context(|| format!("cannot load {}", name(peer)))?));
        peers.iter().map(load).collect::<Result<_>>().map(Self)
    }

    /// Times every route of every peer. A wrong result is an error.
    pub fn time<T: Real>(&self, problem: Problem<'_, T>) -> Result<Vec<Route>> {
        let mut routes = Vec::new();
        for operation in problem.operation.equivalents() {
            let problem = Problem { operation, ..problem };
            for &(peer, ref library) in &self.0 {
                let mut measure = |route: &str, order, work: &mut dyn FnMut(&mut [T])| {
                    let name = format!("{} {route}", name(peer));
                    let seconds = on_slice(problem, order, |x| {
                        work(x);
                        Ok(())
                    });
                    routes.push(seconds.context(name.clone()).map(|seconds| Route {
                        peer,
                        name,
                        seconds,
                    }));
                };
                if matches!(peer, Peer::Mkl | Peer::Openblas) {
                    lapack::offer(peer, library, problem, &mut measure);
                    continue;
                }
                type Offer<T> = fn(&str, Problem<'_, T>, Measure<'_, T>);
                // SAFETY: the same compiler has built this function, with types from the same source.
                let offer = unsafe { library.get::<Offer<T>>(format!("offer_{}", T::NAME)) }?;
                offer(&name(peer), problem, &mut |route, work| {
                    measure(route, Order::Columns, work)
                });
            }
        }
        routes.into_iter().collect()
    }
}
