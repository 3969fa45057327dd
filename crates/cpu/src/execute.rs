//! Taking one tile of a few frames through a stage, in memory that stays in the thread's cache.
//!
//! The frames go down the tile together, each just behind the one before. So a row of an
//! accumulator comes from main memory once, and is still in the cache for the other frames.

use std::cell::RefCell;

use florastack_core::graph::{Graph, ImageId, MOST_INPUTS, Region, Step};
use florastack_core::ops::Inputs;
use florastack_core::simd::{Level, Work};
use florastack_core::{PlacedFrame, Rect, View, ViewMut};

use crate::dispatch;
use crate::ring::Ring;
use crate::schedule::{Schedule, Turn};

/// The memory that a thread reuses from one tile to the next.
#[derive(Default)]
struct Scratch {
    work: Work,
    /// One for each frame.
    progress: Vec<Progress>,
}

/// How far one frame has come down a tile.
#[derive(Default)]
struct Progress {
    schedule: Schedule,
    turns_taken: usize,
    /// For each step: the row after the last that it has computed.
    rows_done: Vec<i32>,
    /// For each step: the latest rows of its output.
    rings: Vec<Ring>,
}

impl Progress {
    fn next_turn(&self) -> Option<Turn> {
        self.schedule.turns.get(self.turns_taken).copied()
    }
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// One tile's part of an image that is held whole: an accumulator, or an output of a stage.
pub(crate) struct Target<'a> {
    pub image: ImageId,
    /// The position of the task that it belongs to, or `None` for an accumulator, which all share.
    pub task: Option<usize>,
    pub view: ViewMut<'a>,
}

/// The steps of one stage, and the frame that they are to work on.
pub(crate) struct Task<'a> {
    pub graph: &'a Graph,
    pub steps: &'a [Step],
    pub simd: Level,
    pub placed: &'a PlacedFrame,
    /// Whether the accumulators start with this frame.
    pub is_first: bool,
    /// Gives the samples of an image that no step of this stage makes.
    pub held: &'a dyn Fn(ImageId) -> View<'a>,
}

/// Computes the `wanted` pixels for each of `tasks`, which all have the same steps. Those of an
/// image that has a target go there, and each pixel of an accumulator takes the frames in their
/// order. `deliver` gets the other pixels, a few rows at a time.
pub(crate) fn run_together(
    tasks: &[Task],
    wanted: &[Region],
    targets: &mut [Target],
    mut deliver: impl FnMut(Region, View),
) {
    // The scratch is taken out, in case `deliver` comes to run other tasks on this thread.
    let mut scratch = SCRATCH.take();
    let Scratch { work, progress } = &mut scratch;
    if progress.len() < tasks.len() {
        progress.resize_with(tasks.len(), Progress::default);
    }
    let progress = &mut progress[..tasks.len()];
    for (task, own) in tasks.iter().zip(&mut *progress) {
        task.prepare(wanted, own);
    }

    while progress.iter().any(|own| own.next_turn().is_some()) {
        for (position, task) in tasks.iter().enumerate() {
            let (earlier, later) = progress.split_at_mut(position);
            let own = &mut later[0];
            // The first frame goes ahead by about one turn of each step, and the others catch up.
            let end_of_lead = own.turns_taken + task.steps.len();
            while let Some(turn) = own.next_turn() {
                let output = task.steps[turn.step].output;
                let must_wait = match earlier.last() {
                    Some(ahead) => {
                        task.graph.is_accumulator(output)
                            && ahead.rows_done[turn.step] < turn.rows.y1
                    }
                    None => own.turns_taken == end_of_lead,
                };
                if must_wait {
                    break;
                }
                let target = targets.iter_mut().find(|target| {
                    target.image == output && target.task.is_none_or(|owner| owner == position)
                });
                let is_delivered = target.is_none();
                task.take_turn(turn, own, target, work);
                if is_delivered && let Some(piece) = wanted_part(wanted, output, turn.rows) {
                    deliver(piece, own.rings[turn.step].view());
                }
            }
        }
    }
    SCRATCH.set(scratch);
}

impl Task<'_> {
    /// Makes the schedule, and gives each step a ring with as many rows as that needs.
    fn prepare(&self, wanted: &[Region], progress: &mut Progress) {
        let schedule = &mut progress.schedule;
        schedule.make(self.graph, self.steps, wanted, self.placed.mesh());
        progress.turns_taken = 0;
        progress.rows_done.clear();
        if progress.rings.len() < self.steps.len() {
            progress.rings.resize_with(self.steps.len(), Ring::default);
        }
        for (position, step) in self.steps.iter().enumerate() {
            let strip = &schedule.strips[position];
            let channels = self.graph.channels(step.output);
            progress.rings[position].start(strip.rect, channels, strip.rows_held);
            progress.rows_done.push(strip.rect.y0);
        }
    }

    /// Computes the rows of a turn into the step's `target`, or into its ring if it has none.
    fn take_turn(
        &self,
        Turn { step, rows }: Turn,
        progress: &mut Progress,
        target: Option<&mut Target>,
        work: &mut Work,
    ) {
        let (earlier_rings, later_rings) = progress.rings.split_at_mut(step);
        let ring = &mut later_rings[0];
        let views = self.input_views(step, &progress.schedule, earlier_rings);
        let inputs = Inputs {
            views: &views[..self.steps[step].inputs.len()],
            placed: self.placed,
            is_first: self.is_first,
        };
        work.level = self.simd;
        let mut compute =
            |out: &mut ViewMut| dispatch::compute(&self.steps[step].op, &inputs, work, out);

        match target {
            Some(target) if !self.is_read_within(step) => compute(&mut target.view.within(rows)),
            Some(target) => {
                compute(&mut ring.advance(rows.height()));
                target.view.within(rows).copy_from(ring.view());
            }
            None => compute(&mut ring.advance(rows.height())),
        }
        progress.turns_taken += 1;
        progress.rows_done[step] = rows.y1;
    }

    /// The inputs of a step, in their order, and then filling.
    fn input_views<'b>(
        &'b self,
        step: usize,
        schedule: &Schedule,
        rings: &'b [Ring],
    ) -> [(ImageId, View<'b>); MOST_INPUTS] {
        let step = &self.steps[step];
        let mut views = [(step.output, View::default()); MOST_INPUTS];
        for (entry, input) in views.iter_mut().zip(&step.inputs) {
            let view = match schedule.maker(input.image) {
                Some(maker) => rings[maker].view(),
                None => (self.held)(input.image),
            };
            *entry = (input.image, view);
        }
        views
    }

    /// Whether a later step of the stage reads this step's output. That step may need a halo of it
    /// beyond the tile, so it must go through a ring.
    fn is_read_within(&self, step: usize) -> bool {
        let output = self.steps[step].output;
        self.steps[step + 1..]
            .iter()
            .any(|later| later.reads(output))
    }
}

/// What is wanted of these rows of an image, if anything.
fn wanted_part(wanted: &[Region], image: ImageId, rows: Rect) -> Option<Region> {
    let region = wanted.iter().find(|region| region.image == image)?;
    let rect = region.rect.intersect(rows);
    if rect.is_empty() {
        return None;
    }
    Some(Region { image, rect })
}
