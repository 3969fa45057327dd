//! Merging every frame on the CPU too, for a small window of each accumulator.
//!
//! There are two windows. One lies in the centre, where the subject usually is, and covers the fine
//! pyramid levels. A pixel of a coarse level depends on a large part of each frame, so the window
//! that covers all levels lies in a corner, where three quarters of that part are beyond the edges.
//!
//! The replays run on threads of their own, a few frames behind the GPU, which so does not wait.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use florastack_core::graph::{Graph, Plan, Region};
use florastack_core::{Device, Fault, Images, Merge, MergeRequest, PlacedFrame, Planes, Rect};
use florastack_cpu::Cpu;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::fetcher::{Fetched, Fetcher};

/// A window reaches this many pixels of the canvas to each side of its middle.
const WINDOW_RADIUS: i32 = 16;
/// The centre window covers the accumulators up to this many levels above the finest one.
const CENTRE_LEVELS: u32 = 1;
/// The windows have too few tiles to keep more threads than this busy.
const MOST_THREADS: usize = 4;
/// The parts of this many frames may be on their way from the GPU before the oldest is waited for.
const MOST_PENDING: usize = 3;

/// The audited window in the middle of `area`.
pub(super) fn centre_window(area: Rect) -> Rect {
    let middle = Rect::pixel(area.x0.midpoint(area.x1), area.y0.midpoint(area.y1));
    middle.grown(WINDOW_RADIUS, WINDOW_RADIUS).intersect(area)
}

/// The audited window in the top left corner of `area`. It is widened, where need be, to hold a
/// pixel of pyramid level `coarsest`.
fn corner_window(area: Rect, coarsest: u32) -> Rect {
    let corner = Rect::pixel(area.x0, area.y0);
    let window = corner.grown(2 * WINDOW_RADIUS, 2 * WINDOW_RADIUS);
    let coarse_pixel = corner.reduced(1 << coarsest).on_canvas(coarsest);
    window.intersect(area).union(coarse_pixel)
}

/// The CPU's merge of one window.
struct Replay {
    merge: Box<dyn Merge>,
    /// The parts of the accumulators that both it and the GPU compute.
    regions: Vec<Region>,
}

/// The part of a graph that one replay runs, and where.
struct Coverage {
    graph: Arc<Graph>,
    window: Rect,
}

impl Coverage {
    /// The pixels that it reads of a frame.
    fn part_of(&self, frame: &PlacedFrame) -> Rect {
        Plan::for_window(&self.graph, self.window, frame.mesh()).frame_part(&self.graph)
    }
}

/// What the CPU found in a part of one accumulator.
pub(super) struct ReplayedWindow {
    pub region: Region,
    pub samples: Planes,
}

/// The replays of one merge.
pub(super) struct Replays {
    coverages: [Coverage; 2],
    fetcher: Fetcher,
    /// The frames that the replays have yet to be started on, oldest first.
    waiting: VecDeque<Fetched>,
    threads: ThreadPool,
    /// The replays are handed to the threads with each frame, and come back through this.
    returning: Receiver<Result<Vec<Replay>, Fault>>,
}

impl Replays {
    /// Starts the replays of a merge that was begun with `request`.
    pub fn begin(request: &MergeRequest, inputs: &Images, fetcher: Fetcher) -> Result<Self, Fault> {
        let graph = &*request.graph;
        let on_gpu = Plan::for_window(graph, request.window, request.example.mesh());
        let computed = graph.accumulators().filter(|&image| on_gpu.needs(image));
        let levels: Vec<u32> = computed.map(|image| graph.level(image)).collect();
        let finest = levels.iter().copied().min().unwrap_or(0);
        let coarsest = levels.iter().copied().max().unwrap_or(0);

        let coverage = |window: Rect, up_to_level: u32| {
            let is_covered = |image| on_gpu.needs(image) && graph.level(image) <= up_to_level;
            Coverage {
                graph: Arc::new(graph.ending_in_accumulators(is_covered)),
                window,
            }
        };
        let coverages = [
            coverage(centre_window(request.window), finest + CENTRE_LEVELS),
            coverage(corner_window(request.window, coarsest), coarsest),
        ];
        let parts = coverages.each_ref().map(|own| own.part_of(request.example));
        let example = fetcher.request(request.example.clone(), &parts)?.wait()?;

        let mut replays = Vec::new();
        for Coverage { graph, window } in &coverages {
            let part = MergeRequest {
                graph: Arc::clone(graph),
                window: *window,
                example: &example,
            };
            replays.push(Replay {
                regions: shared_regions(graph, *window, &on_gpu),
                merge: Cpu::new().begin(&part, inputs, 0)?,
            });
        }
        Ok(Self {
            coverages,
            fetcher,
            waiting: VecDeque::new(),
            threads: start_threads()?,
            returning: returned_at_once(replays),
        })
    }

    /// Takes the next frame. One that is on the host is not made to wait, since it holds memory.
    pub fn add(&mut self, frame: PlacedFrame) -> Result<(), Fault> {
        let parts = self.coverages.each_ref().map(|own| own.part_of(&frame));
        let fetched = self.fetcher.request(frame, &parts)?;
        let may_wait = if fetched.is_pending() {
            MOST_PENDING
        } else {
            0
        };
        self.waiting.push_back(fetched);
        self.replay_all_but(may_wait)
    }

    /// Starts the replays on the waiting frames, apart from the `newest` few.
    fn replay_all_but(&mut self, newest: usize) -> Result<(), Fault> {
        while self.waiting.len() > newest
            && let Some(oldest) = self.waiting.pop_front()
        {
            self.replay(oldest)?;
        }
        Ok(())
    }

    /// Waits until the replays are done with the frame before, and starts them on this one.
    fn replay(&mut self, fetched: Fetched) -> Result<(), Fault> {
        let mut replays = self.wait()?;
        let (reply, returning) = channel();
        self.returning = returning;
        self.threads.spawn(move || {
            let outcome = fetched.wait().and_then(|frame| {
                let frames = [frame];
                let add = |replay: &mut Replay| replay.merge.add(&frames);
                replays.par_iter_mut().try_for_each(add)
            });
            // Nobody listens if the merge has been abandoned.
            let _ = reply.send(outcome.map(|()| replays));
        });
        Ok(())
    }

    /// The audited parts of the accumulators, after all frames so far.
    pub fn read(&mut self) -> Result<Vec<ReplayedWindow>, Fault> {
        self.replay_all_but(0)?;
        let mut replays = self.wait()?;
        let mut windows = Vec::new();
        for Replay { merge, regions } in &mut replays {
            let copies = self.threads.install(|| merge.read(regions))?;
            for (&region, samples) in regions.iter().zip(copies) {
                windows.push(ReplayedWindow { region, samples });
            }
        }
        self.returning = returned_at_once(replays);
        Ok(windows)
    }

    fn wait(&self) -> Result<Vec<Replay>, Fault> {
        // They fail to come back only if they panicked.
        let unaudited = |_| Fault::DoesNotFit("its work could not be audited".into());
        self.returning.recv().map_err(unaudited)?
    }
}

/// The parts of a replay's accumulators within `window` that the GPU's merge has too.
fn shared_regions(replayed: &Graph, window: Rect, on_gpu: &Plan) -> Vec<Region> {
    let mut regions = Vec::new();
    for Region { image, rect } in replayed.results_within(window) {
        let rect = rect.intersect(on_gpu[image]);
        if !rect.is_empty() {
            regions.push(Region { image, rect });
        }
    }
    regions
}

fn returned_at_once(replays: Vec<Replay>) -> Receiver<Result<Vec<Replay>, Fault>> {
    let (reply, returning) = channel();
    // This cannot fail, since the receiver is at hand.
    let _ = reply.send(Ok(replays));
    returning
}

fn start_threads() -> Result<ThreadPool, Fault> {
    ThreadPoolBuilder::new()
        .num_threads(rayon::current_num_threads().min(MOST_THREADS))
        // Without a handler, a panic on these threads would abort the process.
        .panic_handler(drop)
        .build()
        .map_err(|error| Fault::DoesNotFit(format!("its work cannot be audited: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_corner_window_has_a_pixel_of_every_level() {
        for area in [Rect::new(0, 0, 5, 3), Rect::new(130, 1001, 900, 1040)] {
            let window = corner_window(area, 7);
            for level in 0..=7 {
                let shared = window.at_level(level).intersect(area.reduced(1 << level));
                assert!(!shared.is_empty(), "{area:?} at level {level}");
            }
        }
    }
}
