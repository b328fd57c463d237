//! Graphs. A launch queues the nodes one after another, in the order of their capture.

use super::objects::{Objects, find, objects};
use super::queue::Work;
use super::{Handle, Out, put};
use crate::error::Result;

pub(super) type Graph = Vec<Node>;

#[derive(Clone)]
pub(super) enum Node {
    /// With the addresses and the module that it may use.
    Work(Vec<u64>, Work),
    /// Each launch records this event.
    Record(Handle),
}

impl Objects {
    pub(super) fn add_graph(&mut self, out: Out<Handle>, graph: Graph) -> Result {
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
    fn cuGraphInstantiateWithFlags(executable: Out<Handle>, graph: Handle, _flags: u64) {
        let mut objects = objects();
        let graph = objects.graph(graph)?;
        objects.add_graph(executable, graph)
    }

    fn cuGraphLaunch(executable: Handle, stream: Handle) {
        let mut objects = objects();
        objects.graph(executable)?.into_iter().try_for_each(|node| match node {
            Node::Work(uses, work) => objects.submit(stream, &[], uses, move |traffic| work(traffic)).map(drop),
            Node::Record(event) => objects.record(event, stream),
        })
    }

    fn cuGraphDestroy(graph: Handle) {
        destroy(graph)
    }

    fn cuGraphExecDestroy(executable: Handle) {
        destroy(executable)
    }
}
