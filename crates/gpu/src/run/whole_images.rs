//! The buffers in which a graph is run on whole images, and the order of its steps.

use std::sync::Arc;

use florastack_core::graph::{Graph, ImageId, Plan};
use florastack_core::{Fault, Images, PlacedFrame};
use wgpu::Buffer;

use super::environment::Environment;
use super::formulas::gathered_bytes;
use super::guards::Guards;
use super::slots::Slots;
use super::workspace::{Turn, Workspace};
use crate::home::Home;
use crate::stream::Stream;

/// The buffers in which a graph is run on whole images.
pub(crate) struct WholeImages {
    graph: Arc<Graph>,
    workspace: Workspace,
    /// What is needed of each image, given the latest frame.
    plan: Plan,
    /// Whether this run has had no frame yet.
    is_empty: bool,
}

impl WholeImages {
    /// Allocates room for running `graph` on frames like the first of `frames`.
    pub fn new(
        environment: &Environment,
        stream: &mut Stream,
        graph: &Arc<Graph>,
        frames: &[PlacedFrame],
    ) -> Result<Self, Fault> {
        let example = frames.first().cloned().unwrap_or_default();
        let plan = Plan::for_whole(graph, example.mesh());
        let plans = std::slice::from_ref(&plan);
        let mut workspace = Workspace::new(environment, stream, graph, plans, &example)?;
        for image in graph.accumulators() {
            let bytes = plan.bytes(graph, [image]);
            let buffer = environment.guards.allocate(stream, bytes)?;
            workspace.place(image, &buffer, plan[image]);
        }
        Ok(Self {
            graph: Arc::clone(graph),
            is_empty: true,
            workspace,
            plan,
        })
    }

    /// The bytes that [`WholeImages::new`] and a run take, for frames like `example`.
    pub fn bytes(graph: &Graph, example: &PlacedFrame) -> usize {
        let plan = Plan::for_whole(graph, example.mesh());
        let slots = Slots::new(graph, std::slice::from_ref(&plan), example, Guards::Off);
        let accumulated_bytes = plan.bytes(graph, graph.accumulators());
        slots.all_bytes().sum::<usize>() + accumulated_bytes + gathered_bytes(graph, &plan)
    }

    /// Starts a run on these named images.
    pub fn start(&mut self, stream: &mut Stream, inputs: &Images) -> Result<(), Fault> {
        self.is_empty = true;
        self.workspace.set_inputs(stream, inputs)
    }

    /// Puts the frame steps for one frame on `stream`.
    pub fn add(&mut self, stream: &mut Stream, placed: &PlacedFrame) -> Result<(), Fault> {
        self.plan = Plan::for_whole(&self.graph, placed.mesh());
        let turn = Turn {
            placed,
            is_first: self.is_empty,
        };
        self.is_empty = false;
        let steps = self.graph.frame_steps();
        self.workspace.run(stream, steps, &self.plan, turn)
    }

    /// Puts the finishing steps on `stream`. If no frame has been added, the frame steps first run
    /// once on the named images alone.
    pub fn finish(&mut self, stream: &mut Stream) -> Result<(), Fault> {
        let no_frame = PlacedFrame::default();
        if self.is_empty {
            self.add(stream, &no_frame)?;
        }
        let turn = Turn {
            placed: &no_frame,
            is_first: false,
        };
        let steps = self.graph.finish_steps();
        self.workspace.run(stream, steps, &self.plan, turn)?;
        self.workspace.forget_inputs();
        Ok(())
    }

    /// Where a result is. The next run overwrites it.
    pub fn result(&self, image: ImageId) -> Result<Home, Fault> {
        Ok(self.workspace.home(image)?)
    }

    /// The buffers that the steps have written.
    pub fn outputs(&self) -> Vec<Buffer> {
        self.workspace.outputs()
    }
}
