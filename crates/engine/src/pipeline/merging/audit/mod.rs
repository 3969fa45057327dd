//! The audit: the CPU repeats a small part of a GPU's merge, and must get the same.
//!
//! The self-test shows that a GPU can run each kernel, and its dispatch counter shows that every
//! dispatch of a merge did run. The audit shows that the real work came out right. It has two
//! halves, which together cover every step of a pass:
//!
//! 1. The CPU takes every frame through the frame steps, for a small window of *each accumulator*,
//!    and compares those windows with the GPU's (`replay.rs`). Of a frame that stays on the GPU, it
//!    fetches only what those windows read (`fetcher.rs`).
//! 2. The CPU runs the finishing steps on copies of the GPU's accumulators, for a small window of
//!    *each result*, and compares those with what the GPU delivered (`excerpts.rs`).
//!
//! `compare.rs` says how near is near enough. A GPU that is wrong only outside the windows, while
//! counting every dispatch, is not caught.

mod compare;
mod excerpts;
mod fetcher;
mod replay;

use std::sync::Arc;

use florastack_core::graph::{Graph, Plan, Region};
use florastack_core::{Fault, Images, Merge, MergeRequest, PlacedFrame, Planes, Rect};
use florastack_cpu::Cpu;
use florastack_stack::Pass;

use self::compare::Comparison;
use self::excerpts::Excerpts;
pub(super) use self::fetcher::Fetcher;
use self::replay::{Replays, centre_window};

/// The audit of one merge.
pub(super) struct Audit {
    graph: Arc<Graph>,
    /// The graph's named inputs, on the host.
    inputs: Images,
    replays: Replays,
    /// One more than the greatest index of any frame so far.
    frame_count: usize,
}

impl Audit {
    /// Starts the audit of a merge of `pass` that was begun with `request`.
    pub fn begin(pass: &Pass, request: &MergeRequest, fetcher: Fetcher) -> Result<Self, Fault> {
        let inputs = pass.upload_inputs(&Cpu::new())?;
        Ok(Self {
            graph: Arc::clone(&pass.graph),
            replays: Replays::begin(request, &inputs, fetcher)?,
            inputs,
            frame_count: 0,
        })
    }

    /// Takes a frame that the GPU is given too.
    pub fn add(&mut self, frame: PlacedFrame) -> Result<(), Fault> {
        self.frame_count = self.frame_count.max(frame.index + 1);
        self.replays.add(frame)
    }

    /// Room for the audited part of each result, for a merge that is about to finish `window`.
    pub fn excerpts(&self, window: Rect) -> Excerpts {
        Excerpts::new(&self.graph, centre_window(window))
    }

    /// Checks the GPU's accumulators, and the results that it has delivered into `excerpts`.
    pub fn check(&mut self, merge: &mut dyn Merge, excerpts: Excerpts) -> Result<(), Fault> {
        self.check_accumulators(merge)?;
        self.check_results(merge, excerpts)
    }

    fn check_accumulators(&mut self, merge: &mut dyn Merge) -> Result<(), Fault> {
        let replayed = self.replays.read()?;
        let regions: Vec<Region> = replayed.iter().map(|window| window.region).collect();
        for (on_gpu, on_cpu) in merge.read(&regions)?.iter().zip(&replayed) {
            let comparison = Comparison::new(&self.graph, on_cpu.region.image, self.frame_count);
            if !comparison.agree(on_gpu, &on_cpu.samples) {
                let what = "a sample of the merged frames differs from the CPU's";
                return Err(Fault::Wrong(what.into()));
            }
        }
        Ok(())
    }

    fn check_results(&self, merge: &mut dyn Merge, delivered: Excerpts) -> Result<(), Fault> {
        let window = delivered.window();
        let accumulators = copy_accumulators(&self.graph, merge, window)?;
        let mut on_cpu = Cpu::new().resume(&self.graph, window, &self.inputs, accumulators)?;
        let expected = Excerpts::new(&self.graph, window);
        on_cpu.finish(window, &|piece| expected.copy_from(piece))?;

        let pairs = std::iter::zip(delivered.into_planes(), expected.into_planes());
        for (result, (on_gpu, on_cpu)) in self.graph.results().iter().zip(pairs) {
            let comparison = Comparison::new(&self.graph, result.image, self.frame_count);
            if !comparison.agree(&on_gpu, &on_cpu) {
                let name = result.name;
                let what = format!("a sample of the finished {name} differs from the CPU's");
                return Err(Fault::Wrong(what));
            }
        }
        Ok(())
    }
}

/// The part of each accumulator that the results within `window` depend on, in the order of
/// [`Graph::accumulators`]. The copy of an accumulator that they do not depend on is empty.
fn copy_accumulators(
    graph: &Graph,
    merge: &mut dyn Merge,
    window: Rect,
) -> Result<Vec<Planes>, Fault> {
    let plan = Plan::for_finish(graph, window);
    let needed = graph.accumulators().filter(|&image| plan.needs(image));
    let regions: Vec<Region> = needed.map(|image| plan.region(image)).collect();
    let mut copies = merge.read(&regions)?.into_iter();

    let mut accumulators = Vec::new();
    for image in graph.accumulators() {
        if plan.needs(image) {
            accumulators.extend(copies.next());
        } else {
            accumulators.push(Planes::default());
        }
    }
    Ok(accumulators)
}
