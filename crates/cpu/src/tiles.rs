//! Running one stage for a few frames, tile by tile.
//!
//! The threads share out the tiles, and each tile takes all the frames.

use florastack_core::graph::{Graph, ImageId, Plan, Region};
use florastack_core::{Piece, PlacedFrame, Planes, Rect, Sink, View};
use rayon::prelude::*;

use crate::execute::{Target, Task, run_together};
use crate::host_memory::GivenImages;
use crate::stage::{Stage, Tiling};
use crate::tuning::Tuning;

/// Images that are held whole, with an entry for each image of a graph. Most entries are empty.
#[derive(Clone, Default)]
pub(crate) struct HeldImages(Vec<Planes>);

impl HeldImages {
    pub fn new(graph: &Graph) -> Self {
        Self(vec![Planes::default(); graph.image_count()])
    }

    pub fn get(&self, image: ImageId) -> &Planes {
        &self.0[image.index()]
    }

    /// Takes an image out, and leaves its entry empty.
    pub fn take(&mut self, image: ImageId) -> Planes {
        std::mem::take(&mut self.0[image.index()])
    }

    pub fn put(&mut self, image: ImageId, planes: Planes) {
        self.0[image.index()] = planes;
    }
}

/// A frame on its way through the stages.
pub(crate) struct Passage {
    pub placed: PlacedFrame,
    /// Whether the accumulators start with this frame.
    pub is_first: bool,
    /// Its outputs from the stages so far, which later ones read.
    pub carried: HeldImages,
}

impl Passage {
    /// A passage with no frame yet, which is also what finishing stages are run on.
    pub fn new(graph: &Graph) -> Self {
        Self {
            placed: PlacedFrame::default(),
            is_first: true,
            carried: HeldImages::new(graph),
        }
    }
}

/// Which threads do the work.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threads {
    /// Only the one that calls.
    Caller,
    /// All of rayon's current pool.
    Pool,
}

/// Where results go that are not to be held.
#[derive(Clone, Copy)]
pub(crate) struct Delivery<'a> {
    pub sink: Sink<'a>,
    /// The part of the canvas that was asked for.
    pub window: Rect,
}

/// All that is the same for each stage of one run of a graph.
#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    pub given: &'a GivenImages,
    pub tuning: Tuning,
    pub threads: Threads,
    /// Without this, results are held as any other output is.
    pub delivery: Option<Delivery<'a>>,
}

/// An image that a stage writes. It is out of its table meanwhile, so that the threads can share
/// the images that are still in there.
struct Output {
    image: ImageId,
    /// The passage that it belongs to, or `None` for an accumulator, which belongs to all.
    passage: Option<usize>,
    planes: Planes,
}

/// One tile, with its part of each output.
struct Tile<'a> {
    rect: Rect,
    targets: Vec<Target<'a>>,
}

impl Runner<'_> {
    /// Runs a stage for each of `passages`, in order.
    pub fn run(&self, stage: &Stage, passages: &mut [Passage], accumulators: &mut HeldImages) {
        if passages.is_empty() || !stage.is_needed(self.plan) {
            return;
        }
        let tiling = match self.threads {
            Threads::Caller => stage.strips(self.graph, self.plan, self.tuning.tile),
            Threads::Pool => {
                let mesh = passages[0].placed.mesh();
                stage.tiles(self.graph, self.plan, mesh, self.tuning.tile)
            }
        };

        let mut outputs = self.take_outputs(stage, passages, accumulators);
        let tiles = self.split(tiling, &mut outputs);
        let run_tile = |tile| self.run_tile(stage, tile, passages, accumulators);
        match self.threads {
            Threads::Caller => tiles.into_iter().for_each(run_tile),
            Threads::Pool => tiles.into_par_iter().with_max_len(1).for_each(run_tile),
        }

        for output in outputs {
            match output.passage {
                Some(passage) => passages[passage].carried.put(output.image, output.planes),
                None => accumulators.put(output.image, output.planes),
            }
        }
    }

    fn take_outputs(
        &self,
        stage: &Stage,
        passages: &mut [Passage],
        accumulators: &mut HeldImages,
    ) -> Vec<Output> {
        let mut outputs = Vec::new();
        for &image in &stage.outputs {
            if !self.plan.needs(image) || self.is_only_delivered(image) {
                continue;
            }
            if self.graph.is_accumulator(image) {
                outputs.push(Output {
                    image,
                    passage: None,
                    planes: accumulators.take(image),
                });
                continue;
            }
            for (position, passage) in passages.iter_mut().enumerate() {
                let mut planes = passage.carried.take(image);
                planes.reshape(self.plan[image], self.graph.channels(image));
                outputs.push(Output {
                    image,
                    passage: Some(position),
                    planes,
                });
            }
        }
        outputs
    }

    /// Whether an image is a result that goes to the sink as it is made, and is never held whole.
    fn is_only_delivered(&self, image: ImageId) -> bool {
        let mut steps = self.graph.steps().iter();
        self.delivery.is_some()
            && self.graph.is_result(image)
            && !steps.any(|step| step.reads(image))
    }

    fn split<'b>(&self, tiling: Tiling, outputs: &'b mut [Output]) -> Vec<Tile<'b>> {
        let with_no_targets = |rect| Tile {
            rect,
            targets: Vec::new(),
        };
        let mut tiles: Vec<Tile> = tiling
            .area
            .tiles(tiling.tile)
            .map(with_no_targets)
            .collect();
        for output in outputs {
            let image = output.image;
            let whole = output.planes.view_mut();
            let parts = whole.split(tiling.area, tiling.tile, self.graph.level(image));
            for (tile, view) in tiles.iter_mut().zip(parts) {
                let task = output.passage;
                tile.targets.push(Target { image, task, view });
            }
        }
        tiles
    }

    fn run_tile(
        &self,
        stage: &Stage,
        mut tile: Tile,
        passages: &[Passage],
        accumulators: &HeldImages,
    ) {
        let held_for = |position: usize| {
            move |image: ImageId| {
                if let Some(given) = &self.given[image.index()] {
                    return given.view();
                }
                match passages[position].carried.get(image) {
                    carried if carried.rect().is_empty() => accumulators.get(image).view(),
                    carried => carried.view(),
                }
            }
        };
        let lookups: Vec<_> = (0..passages.len()).map(held_for).collect();
        let mut tasks = Vec::new();
        for (passage, held) in passages.iter().zip(&lookups) {
            tasks.push(Task {
                graph: self.graph,
                steps: stage.steps(self.graph),
                simd: self.tuning.simd_level(),
                placed: &passage.placed,
                is_first: passage.is_first,
                held,
            });
        }
        let wanted = stage.wanted(self.graph, self.plan, tile.rect);
        run_together(&tasks, &wanted, &mut tile.targets, |region, samples| {
            self.deliver(region, samples)
        });
    }

    /// Gives the sink a finished region, as far as it is a result within the window.
    pub fn deliver(&self, region: Region, samples: View) {
        let Some(Delivery { sink, window }) = self.delivery else {
            return;
        };
        let rect = region
            .rect
            .intersect(window.at_level(self.graph.level(region.image)));
        for result in self.graph.results() {
            if result.image == region.image && !rect.is_empty() {
                sink(Piece {
                    name: result.name,
                    rect,
                    samples,
                });
            }
        }
    }
}
