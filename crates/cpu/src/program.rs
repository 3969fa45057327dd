//! Running a graph on whole images: the CPU's [`Program`].

use std::sync::Arc;

use florastack_core::graph::{Graph, Op, Plan};
use florastack_core::{DeviceImage, Fault, Images, PlacedFrame, Planes, Program};

use crate::host_memory;
use crate::stage::{Stage, Stages};
use crate::tiles::{HeldImages, Passage, Runner, Threads};
use crate::tuning::Tuning;

/// One run on a canvas of up to this many pixels stays on the thread that calls. Such runs come
/// from workers that each have a frame of their own, and would only queue behind the merge's tiles.
/// A network does too much work on each pixel for that.
const MOST_PIXELS_FOR_ONE_THREAD: usize = 3 << 20;

/// A graph with its stages worked out.
pub(crate) struct CpuProgram {
    graph: Arc<Graph>,
    stages: Stages,
    tuning: Tuning,
}

impl CpuProgram {
    pub fn new(tuning: Tuning, graph: Arc<Graph>) -> Self {
        Self {
            stages: Stages::new(&graph),
            graph,
            tuning,
        }
    }

    /// Computes what `plan` needs, for at least one frame. The inputs must hold what it reads.
    pub fn run_plan(
        &self,
        plan: &Plan,
        inputs: &Images,
        frames: &[PlacedFrame],
    ) -> Result<Images, Fault> {
        let graph = &*self.graph;
        let has_network = graph
            .steps()
            .iter()
            .any(|step| matches!(step.op, Op::Convolve(_)));
        let is_small = frames.len() == 1
            && graph.canvas().area() <= MOST_PIXELS_FOR_ONE_THREAD
            && !has_network;
        let runner = Runner {
            graph,
            plan,
            given: &host_memory::given_images(graph, inputs)?,
            tuning: self.tuning,
            threads: if is_small {
                Threads::Caller
            } else {
                Threads::Pool
            },
            delivery: None,
        };
        let mut accumulators = HeldImages::new(graph);
        for image in graph.accumulators() {
            accumulators.put(image, Planes::unset(plan[image], graph.channels(image)));
        }

        let mut passage = Passage::new(graph);
        for (position, placed) in frames.iter().enumerate() {
            passage.placed = placed.clone();
            passage.is_first = position == 0;
            run_stages(runner, &self.stages.frame, &mut passage, &mut accumulators);
        }
        passage.placed = PlacedFrame::default();
        run_stages(runner, &self.stages.finish, &mut passage, &mut accumulators);
        Ok(collect_results(graph, passage.carried, accumulators))
    }
}

impl Program for CpuProgram {
    fn run(&self, inputs: &Images, frames: &[PlacedFrame]) -> Result<Images, Fault> {
        let no_frame = [PlacedFrame::default()];
        let frames = if frames.is_empty() { &no_frame } else { frames };
        for placed in frames {
            host_memory::check(&self.graph, inputs, placed)?;
        }
        let plan = Plan::for_whole(&self.graph, frames[frames.len() - 1].mesh());
        self.run_plan(&plan, inputs, frames)
    }
}

/// Runs some stages in order, and frees each image as soon as it has been read for the last time.
fn run_stages(
    runner: Runner,
    stages: &[Stage],
    passage: &mut Passage,
    accumulators: &mut HeldImages,
) {
    for stage in stages {
        runner.run(stage, std::slice::from_mut(passage), accumulators);
        for &image in &stage.last_reads {
            drop(passage.carried.take(image));
        }
    }
}

fn collect_results(graph: &Graph, mut carried: HeldImages, mut accumulators: HeldImages) -> Images {
    // One image may be a result under two names.
    let mut handles: Vec<Option<DeviceImage>> = vec![None; graph.image_count()];
    let mut results = Images::NONE;
    for result in graph.results() {
        let handle = handles[result.image.index()].get_or_insert_with(|| {
            let planes = if graph.is_accumulator(result.image) {
                accumulators.take(result.image)
            } else {
                carried.take(result.image)
            };
            DeviceImage::Host(Arc::new(planes))
        });
        results = results.with(result.name, handle);
    }
    results
}
