//! Running a graph over a stream of frames: the CPU's [`Merge`].
//!
//! The first stage works at full size, and has tiles enough for all cores. The later ones work on
//! coarse levels, and have too few. So they run one batch behind: while a batch of frames goes
//! through the first stage, the batch before it goes through the rest.

use std::sync::Arc;

use florastack_core::graph::{Graph, ImageId, InvalidGraph, Plan, Region};
use florastack_core::{Fault, Images, Merge, MergeRequest, PlacedFrame, Planes, Rect, Sink};
use rayon::prelude::*;

use crate::host_memory::{self, GivenImages};
use crate::schedule::Schedule;
use crate::stage::{Stage, Stages};
use crate::tiles::{Delivery, HeldImages, Passage, Runner, Threads};
use crate::tuning::Tuning;

/// More frames at once than this would save less traffic to the accumulators than the images that
/// they carry between stages cost.
const LARGEST_BATCH: usize = 2;
/// One batch is in the first stage, and one in the later stages.
const BATCHES_UNDER_WAY: usize = 2;

/// What a merge will compute, worked out before anything is allocated.
pub(crate) struct MergeLayout {
    graph: Arc<Graph>,
    plan: Plan,
    stages: Stages,
    tuning: Tuning,
}

impl MergeLayout {
    pub fn new(tuning: Tuning, request: &MergeRequest) -> Self {
        let graph = Arc::clone(&request.graph);
        let plan = Plan::for_window(&graph, request.window, request.example.mesh());
        let mut stages = Stages::new(&graph);
        stages.frame.retain(|stage| stage.is_needed(&plan));
        Self {
            graph,
            plan,
            stages,
            tuning,
        }
    }

    /// The layout of a merge that takes no frames, and only finishes `window`.
    pub fn for_finishing(tuning: Tuning, graph: Arc<Graph>, window: Rect) -> Self {
        let plan = Plan::for_finish(&graph, window);
        let mut stages = Stages::new(&graph);
        stages.frame.clear();
        Self {
            graph,
            plan,
            stages,
            tuning,
        }
    }

    /// Room for each accumulator, in the order of [`Graph::accumulators`].
    pub fn new_accumulators(&self) -> Vec<Planes> {
        let allocate = |image| Planes::new(self.plan[image], self.graph.channels(image));
        self.graph.accumulators().map(allocate).collect()
    }

    /// The memory that the merge needs in order to take one frame at a time.
    pub fn least_bytes(&self, example: &PlacedFrame) -> usize {
        let accumulators = self.plan.bytes(&self.graph, self.graph.accumulators());
        accumulators + self.bytes_for_each_frame(example)
    }

    /// How many frames a batch can have if there are `spare_bytes` beyond the least.
    pub fn batch_within(&self, spare_bytes: usize, example: &PlacedFrame) -> usize {
        let further_frames = spare_bytes / self.bytes_for_each_frame(example).max(1);
        further_frames.saturating_add(1).min(LARGEST_BATCH)
    }

    fn bytes_for_each_frame(&self, example: &PlacedFrame) -> usize {
        self.carried_bytes() + self.ring_bytes(example) * rayon::current_num_threads()
    }

    /// The memory of the images that a frame carries between stages.
    fn carried_bytes(&self) -> usize {
        let outputs = self.stages.frame.iter().flat_map(|stage| &stage.outputs);
        let carried = outputs.filter(|&&image| !self.graph.is_accumulator(image));
        BATCHES_UNDER_WAY * self.plan.bytes(&self.graph, carried.copied())
    }

    /// The memory of one thread's rings for one frame in the first stage, which has the widest.
    fn ring_bytes(&self, example: &PlacedFrame) -> usize {
        let Some(stage) = self.stages.frame.first() else {
            return 0;
        };
        let graph = &*self.graph;
        let tiling = stage.tiles(graph, &self.plan, example.mesh(), self.tuning.tile);
        let tile = tiling.area.tiles(tiling.tile).next().unwrap_or_default();
        let wanted = stage.wanted(graph, &self.plan, tile);
        let mut schedule = Schedule::default();
        schedule.make(graph, stage.steps(graph), &wanted, example.mesh());
        schedule.bytes(graph, stage.steps(graph))
    }
}

/// Some frames that go through the stages together.
struct Batch {
    /// One for each frame that a batch can have. Their images are reused from batch to batch.
    passages: Vec<Passage>,
    /// How many of them have a frame.
    len: usize,
}

impl Batch {
    fn new(graph: &Graph, capacity: usize) -> Self {
        Self {
            passages: (0..capacity).map(|_| Passage::new(graph)).collect(),
            len: 0,
        }
    }

    fn frames(&mut self) -> &mut [Passage] {
        &mut self.passages[..self.len]
    }
}

pub(crate) struct CpuMerge {
    layout: MergeLayout,
    inputs: Images,
    given: GivenImages,
    accumulators: HeldImages,
    /// The batch that the next frames go into.
    leading: Batch,
    /// The batch that has been through the first stage, and not yet through the rest.
    trailing: Batch,
    frames_added: usize,
}

impl CpuMerge {
    /// A merge into these `accumulators`, which takes `batch` frames at a time.
    pub fn new(
        layout: MergeLayout,
        inputs: &Images,
        accumulators: Vec<Planes>,
        batch: usize,
    ) -> Result<Self, Fault> {
        let graph = &*layout.graph;
        let mut held = HeldImages::new(graph);
        for (image, planes) in graph.accumulators().zip(accumulators) {
            held.put(image, planes);
        }
        Ok(Self {
            inputs: inputs.clone(),
            given: host_memory::given_images(graph, inputs)?,
            accumulators: held,
            leading: Batch::new(graph, batch),
            trailing: Batch::new(graph, batch),
            frames_added: 0,
            layout,
        })
    }

    /// Checks that a region of an accumulator is among the pixels that this merge keeps.
    fn check_held(&self, region: Region) -> Result<(), InvalidGraph> {
        let held = self.accumulators.get(region.image).rect();
        if held.covers(region.rect) {
            return Ok(());
        }
        Err(InvalidGraph {
            culprit: "merge",
            rule: "was asked for pixels beyond its window",
        })
    }

    /// Takes the leading batch through the first stage and the trailing one through the rest. The
    /// leading one then trails.
    fn advance(&mut self) {
        let runner = Runner {
            graph: &self.layout.graph,
            plan: &self.layout.plan,
            given: &self.given,
            tuning: self.layout.tuning,
            threads: Threads::Pool,
            delivery: None,
        };
        let Some((first, later)) = self.layout.stages.frame.split_first() else {
            return;
        };

        // The two sides write different accumulators, so each can have a table of its own.
        let mut first_accumulators = HeldImages::new(runner.graph);
        move_images(
            &first.outputs,
            &mut self.accumulators,
            &mut first_accumulators,
        );
        let mut run_first = || runner.run(first, self.leading.frames(), &mut first_accumulators);
        if later.is_empty() {
            // A lone tile then stays on this thread. `join` would queue it behind the pool's work.
            run_first();
        } else {
            let run_later = || {
                for stage in later {
                    runner.run(stage, self.trailing.frames(), &mut self.accumulators);
                }
            };
            rayon::join(run_later, run_first);
        }
        move_images(
            &first.outputs,
            &mut first_accumulators,
            &mut self.accumulators,
        );

        // A frame's samples are let go of as soon as no stage is left to read them.
        for passage in &mut self.trailing.passages {
            passage.placed.frame = None;
        }
        if !reads_frame(runner.graph, later) {
            for passage in &mut self.leading.passages {
                passage.placed.frame = None;
            }
        }
        std::mem::swap(&mut self.leading, &mut self.trailing);
        self.leading.len = 0;
    }
}

fn move_images(images: &[ImageId], from: &mut HeldImages, to: &mut HeldImages) {
    for &image in images {
        to.put(image, from.take(image));
    }
}

fn reads_frame(graph: &Graph, stages: &[Stage]) -> bool {
    let mut steps = stages.iter().flat_map(|stage| stage.steps(graph));
    steps.any(|step| step.op.reads_frame())
}

impl Merge for CpuMerge {
    fn batch(&self) -> usize {
        self.leading.passages.len()
    }

    fn add(&mut self, frames: &[PlacedFrame]) -> Result<(), Fault> {
        for placed in frames {
            host_memory::check(&self.layout.graph, &self.inputs, placed)?;
        }
        for batch in frames.chunks(self.batch()) {
            for (passage, placed) in self.leading.passages.iter_mut().zip(batch) {
                passage.placed = placed.clone();
                passage.is_first = self.frames_added == 0;
                self.frames_added += 1;
            }
            self.leading.len = batch.len();
            self.advance();
        }
        Ok(())
    }

    fn finish(&mut self, window: Rect, sink: Sink) -> Result<(), Fault> {
        // With no frames leading, this lets the trailing ones catch up.
        self.advance();
        let graph = &*self.layout.graph;
        let plan = Plan::for_finish(graph, window);
        for image in graph.accumulators() {
            self.check_held(plan.region(image))?;
        }
        let runner = Runner {
            graph,
            plan: &plan,
            given: &self.given,
            tuning: self.layout.tuning,
            threads: Threads::Pool,
            delivery: Some(Delivery { sink, window }),
        };
        let mut passages = [Passage::new(graph)];
        for stage in &self.layout.stages.finish {
            runner.run(stage, &mut passages, &mut self.accumulators);
        }

        // Results that are held whole, as accumulators are, have not been delivered yet.
        for Region { image, rect } in graph.results_within(window) {
            for held in [self.accumulators.get(image), passages[0].carried.get(image)] {
                let pieces = rect.intersect(held.rect()).tiles(self.layout.tuning.tile);
                let deliver = |rect| runner.deliver(Region { image, rect }, held.view());
                pieces.collect::<Vec<_>>().into_par_iter().for_each(deliver);
            }
        }
        Ok(())
    }

    fn read(&mut self, regions: &[Region]) -> Result<Vec<Planes>, Fault> {
        self.advance();
        let mut copies = Vec::new();
        for &region in regions {
            self.check_held(region)?;
            let accumulator = self.accumulators.get(region.image);
            copies.push(Planes::copy_of(accumulator.view(), region.rect));
        }
        Ok(copies)
    }

    fn trim(&mut self) {
        self.advance();
        let batch = self.batch();
        self.leading = Batch::new(&self.layout.graph, batch);
        self.trailing = Batch::new(&self.layout.graph, batch);
    }
}
