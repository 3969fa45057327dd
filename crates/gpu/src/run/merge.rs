//! A merge in progress on the GPU, tile by tile.

use std::sync::Arc;

use florastack_core::graph::{Graph, ImageId, InvalidGraph, Plan, Region};
use florastack_core::{
    DeviceFrame, Fault, Images, Merge, MergeRequest, Piece, PlacedFrame, Planes, Rect, Sink, Size,
    View,
};
use rayon::prelude::*;

use super::accumulators::Accumulators;
use super::environment::Environment;
use super::tiling::GpuTiling;
use super::workspace::{Turn, Workspace};
use crate::stream::{Copying, Stream};

/// When tiles spill, each trip to the GPU is shared by up to this many frames. More would save
/// little.
const LARGEST_BATCH: usize = 36;
/// One thread hands the sink this many rows of a result at a time.
const PIECE_ROWS: usize = 8;

/// A graph that is being run over a stream of frames.
pub(crate) struct GpuMerge {
    environment: Environment,
    graph: Arc<Graph>,
    /// The handles are kept so that each frame can be checked against their sizes.
    inputs: Images,
    /// The parts of the window.
    tiles: Vec<Rect>,
    stream: Stream,
    workspace: Workspace,
    accumulators: Accumulators,
    batch: usize,
    is_empty: bool,
}

impl GpuMerge {
    /// Allocates all that the merge needs. The host has `spare_bytes` for frames that wait.
    pub fn new(
        environment: Environment,
        request: &MergeRequest,
        inputs: &Images,
        tiling: GpuTiling,
        spare_bytes: usize,
    ) -> Result<Self, Fault> {
        let graph = &request.graph;
        let example = request.example;
        let plans = tiling.plans;
        let mut stream = environment.stream(tiling.staging_bytes, Copying::InParallel)?;
        stream.allocate_staging()?;
        let mut workspace = Workspace::new(&environment, &mut stream, graph, &plans, example)?;
        workspace.set_inputs(&mut stream, inputs)?;
        let guards = environment.guards;
        let accumulators = Accumulators::new(&mut stream, guards, graph, plans, tiling.spills)?;

        let mut batch = 1;
        if let Some(frame) = &example.frame
            && tiling.spills
        {
            let spare_frames = spare_bytes / frame.format().bytes().max(1);
            batch = spare_frames.saturating_add(1).min(LARGEST_BATCH);
        }
        Ok(Self {
            graph: Arc::clone(graph),
            inputs: inputs.clone(),
            tiles: tiling.tiles,
            is_empty: true,
            environment,
            stream,
            workspace,
            accumulators,
            batch,
        })
    }

    /// Runs `work`, in which wgpu may fail in any of its ways.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let context = Arc::clone(&self.environment.context);
        context.guarded(|| work(self))
    }

    fn bring(&mut self, tile: usize) -> Result<(), Fault> {
        let workspace = &mut self.workspace;
        self.accumulators.bring(&mut self.stream, workspace, tile)
    }

    fn add_to_tile(&mut self, tile: usize, frames: &[PlacedFrame]) -> Result<(), Fault> {
        self.bring(tile)?;
        self.accumulators.mark_changed();
        let graph = &*self.graph;
        let steps = graph.frame_steps();
        let held = self.accumulators.plan(tile);
        let mut plan = Plan::default();
        for (position, placed) in frames.iter().enumerate() {
            // What the tile needs of the frame depends on the frame's pose.
            let wanted = graph.accumulators().map(|image| held.region(image));
            plan.trace(graph, steps, wanted, placed.mesh());
            let turn = Turn {
                placed,
                is_first: self.is_empty && position == 0,
            };
            self.workspace.run(&mut self.stream, steps, &plan, turn)?;
            // The caller may drop a decoded frame once this returns, and its buffer is then reused.
            self.stream.flush()?;
        }
        Ok(())
    }

    /// Lets go of the buffers of those frames that are on the GPU. The store no longer counts a
    /// buffer that it has dropped, so one that stayed bound here would lie outside the budget.
    fn let_go_of(&mut self, frames: &[PlacedFrame]) -> Result<(), Fault> {
        for placed in frames {
            if let Some(DeviceFrame::Resident { allocation, .. }) = &placed.frame {
                let decoded = self.environment.allocations.frame(allocation)?;
                self.stream.forget_buffer(&decoded.samples.buffer);
            }
        }
        Ok(())
    }

    /// Makes and delivers the results within `part`, which lies in one tile.
    fn finish_part(&mut self, tile: usize, part: Rect, sink: Sink) -> Result<(), Fault> {
        self.bring(tile)?;
        let graph = Arc::clone(&self.graph);
        let plan = Plan::for_finish(&graph, part);
        let no_frame = Turn {
            placed: &PlacedFrame::default(),
            is_first: false,
        };
        let steps = graph.finish_steps();
        self.workspace
            .run(&mut self.stream, steps, &plan, no_frame)?;

        for (result, region) in graph.results().iter().zip(graph.results_within(part)) {
            self.read_bands(region, |samples| {
                deliver(result.name, samples, region.rect, sink);
            })?;
        }
        Ok(())
    }

    /// Gives `take` the rows of the tile in place that cross `wanted`, in bands of whole rows.
    fn read_bands(&mut self, wanted: Region, mut take: impl FnMut(View)) -> Result<(), Fault> {
        if wanted.rect.is_empty() {
            return Ok(());
        }
        let home = self.workspace.home(wanted.image)?;
        let held = home.rect.intersect(wanted.rect);
        if held.is_empty() {
            return Ok(());
        }
        let rows = home.span_of_rows(held);
        let mut band = Rect::new(home.rect.x0, held.y0, home.rect.x1, held.y0);
        self.stream
            .download_pieces(&rows, home.row_bytes(), |bytes| {
                band.y0 = band.y1;
                band.y1 += (bytes.len() / home.row_bytes()) as i32;
                take(View::new(bytemuck::cast_slice(bytes), band, home.channels));
            })
    }

    /// The tiles from which a region of an accumulator is read. Tiles overlap by their borders, so
    /// one is often enough.
    fn tiles_holding(&self, region: Region) -> Result<Vec<usize>, InvalidGraph> {
        let mut tiles = Vec::new();
        let mut held_by_all = Rect::default();
        for tile in self.accumulators.tiles_in_turn() {
            let held = self.held_part(tile, region.image).intersect(region.rect);
            if region.rect.is_empty() || held == region.rect {
                return Ok(vec![tile]);
            }
            if !held.is_empty() {
                tiles.push(tile);
                held_by_all = held_by_all.union(held);
            }
        }
        if held_by_all != region.rect {
            return Err(InvalidGraph {
                culprit: "region",
                rule: "is not within an accumulator of the merge",
            });
        }
        Ok(tiles)
    }

    /// What a tile keeps of an image from frame to frame.
    fn held_part(&self, tile: usize, image: ImageId) -> Rect {
        if self.graph.is_accumulator(image) {
            self.accumulators.plan(tile)[image]
        } else {
            Rect::default()
        }
    }

    /// Waits for all work so far, and checks the dispatch counter and any guard words.
    fn check(&mut self) -> Result<(), Fault> {
        let outputs = self.workspace.outputs();
        self.environment.guards.check(&mut self.stream, &outputs)
    }
}

/// Hands `sink` what a band of a result has of `wanted`, from several threads.
fn deliver(name: &'static str, samples: View, wanted: Rect, sink: Sink) {
    let finished = samples.rect.intersect(wanted);
    let piece_size = Size::new(finished.width(), PIECE_ROWS);
    let rects: Vec<Rect> = finished.tiles(piece_size).collect();
    rects.into_par_iter().for_each(|rect| {
        sink(Piece {
            name,
            rect,
            samples,
        });
    });
}

impl Merge for GpuMerge {
    fn batch(&self) -> usize {
        self.batch
    }

    fn add(&mut self, frames: &[PlacedFrame]) -> Result<(), Fault> {
        if frames.is_empty() {
            return Ok(());
        }
        for placed in frames {
            placed.check(&self.graph)?;
            self.inputs.check(&self.graph, placed)?;
        }
        self.guarded(|merge| {
            for tile in merge.accumulators.tiles_in_turn() {
                merge.add_to_tile(tile, frames)?;
            }
            merge.is_empty = false;
            merge.let_go_of(frames)
        })
    }

    fn finish(&mut self, window: Rect, sink: Sink) -> Result<(), Fault> {
        self.guarded(|merge| {
            for tile in merge.accumulators.tiles_in_turn() {
                let part = merge.tiles[tile].intersect(window);
                if !part.is_empty() {
                    merge.finish_part(tile, part, sink)?;
                }
            }
            merge.check()
        })
    }

    fn read(&mut self, regions: &[Region]) -> Result<Vec<Planes>, Fault> {
        let mut sources = Vec::new();
        let mut copies = Vec::new();
        for &region in regions {
            sources.push(self.tiles_holding(region)?);
            copies.push(Planes::new(region.rect, self.graph.channels(region.image)));
        }
        self.guarded(|merge| {
            // Each tile is brought at most once, since bringing it may mean a trip to the host.
            for tile in merge.accumulators.tiles_in_turn() {
                for (position, copy) in copies.iter_mut().enumerate() {
                    if sources[position].contains(&tile) {
                        merge.bring(tile)?;
                        let region = regions[position];
                        merge.read_bands(region, |band| copy.view_mut().copy_from(band))?;
                    }
                }
            }
            merge.check()
        })?;
        Ok(copies)
    }
}
