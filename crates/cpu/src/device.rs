//! The CPU as a [`Device`].

use std::sync::Arc;

use florastack_core::graph::{Graph, Plan};
use florastack_core::simd::Level;
use florastack_core::{
    Device, DeviceFrame, DeviceImage, Fault, Frame, Images, Merge, MergeRequest, PlacedFrame,
    Planes, Pool, Program, Rect, Scan, Sink, Size,
};

use crate::host_memory;
use crate::merge::{CpuMerge, MergeLayout};
use crate::program::CpuProgram;
use crate::single_frame;
use crate::tuning::{Tuning, USUAL_TILE};

/// Runs graphs with the operations' fast code, on the threads of rayon's current pool.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    tuning: Tuning,
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl Cpu {
    /// The CPU with its best instruction set.
    pub const fn new() -> Self {
        Self {
            tuning: Tuning {
                tile: USUAL_TILE,
                simd: None,
            },
        }
    }

    /// For tests: the CPU with tiles of about this size, which must not change any result.
    pub fn with_tile(mut self, tile: Size) -> Self {
        self.tuning.tile = tile;
        self
    }

    /// For tests: the CPU with this instruction set.
    pub fn with_simd(mut self, level: Level) -> Self {
        self.tuning.simd = Some(level);
        self
    }

    /// A merge that goes on from copies of another device's accumulators, in the order of
    /// [`Graph::accumulators`]. It takes no frames, and can only finish within `window`.
    pub fn resume(
        &self,
        graph: &Arc<Graph>,
        window: Rect,
        inputs: &Images,
        accumulators: Vec<Planes>,
    ) -> Result<Box<dyn Merge>, Fault> {
        let layout = MergeLayout::for_finishing(self.tuning, Arc::clone(graph), window);
        Ok(Box::new(CpuMerge::new(layout, inputs, accumulators, 1)?))
    }

    /// Runs a graph as a [`Program`] does, for only the part `window` of the canvas. The results
    /// hold at least that part. The inputs and the frames, of which there must be one or more, need
    /// hold only what [`Plan::for_window`] says that it reads.
    pub fn run_within(
        &self,
        graph: &Arc<Graph>,
        window: Rect,
        inputs: &Images,
        frames: &[PlacedFrame],
    ) -> Result<Images, Fault> {
        let plan = Plan::for_window(graph, window, frames.last().and_then(PlacedFrame::mesh));
        CpuProgram::new(self.tuning, Arc::clone(graph)).run_plan(&plan, inputs, frames)
    }

    /// Runs a graph on the request's example alone, and gives `sink` the results within its window
    /// without ever holding them whole. The graph must have no named inputs and no accumulators,
    /// and none of its steps may read a result.
    pub fn render(&self, request: &MergeRequest, sink: Sink) -> Result<(), Fault> {
        self.render_with(request, &Images::NONE, sink)
    }

    /// As [`Cpu::render`], for a graph that has named inputs.
    pub fn render_with(
        &self,
        request: &MergeRequest,
        inputs: &Images,
        sink: Sink,
    ) -> Result<(), Fault> {
        single_frame::render(self.tuning, request, inputs, sink)
    }
}

impl Device for Cpu {
    fn upload(&self, planes: Arc<Planes>) -> Result<DeviceImage, Fault> {
        Ok(DeviceImage::Host(planes))
    }

    fn download(&self, image: &DeviceImage) -> Result<Arc<Planes>, Fault> {
        Ok(host_memory::planes(image)?)
    }

    fn decode(&self, _: &Scan) -> Result<Option<DeviceFrame>, Fault> {
        Ok(None)
    }

    fn download_frame(&self, frame: &DeviceFrame, _: &Pool) -> Result<Arc<Frame>, Fault> {
        Ok(host_memory::frame(frame)?)
    }

    fn compile(&self, graph: Arc<Graph>) -> Result<Arc<dyn Program>, Fault> {
        Ok(Arc::new(CpuProgram::new(self.tuning, graph)))
    }

    fn begin(
        &self,
        request: &MergeRequest,
        inputs: &Images,
        spare_bytes: usize,
    ) -> Result<Box<dyn Merge>, Fault> {
        host_memory::check(&request.graph, inputs, request.example)?;
        let layout = MergeLayout::new(self.tuning, request);
        let accumulators = layout.new_accumulators();
        let batch = layout.batch_within(spare_bytes, request.example);
        let merge = CpuMerge::new(layout, inputs, accumulators, batch)?;
        Ok(Box::new(merge))
    }

    fn host_bytes(&self, request: &MergeRequest) -> usize {
        MergeLayout::new(self.tuning, request).least_bytes(request.example)
    }
}
