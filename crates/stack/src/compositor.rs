//! A stack in progress on the CPU.
//!
//! The steps run stage by stage. Within a stage, each tile goes through all steps, for several frames while its part
//! of the accumulators is in cache. Only the planes that cross from one stage to another are held whole.

use std::ops::Range;
use std::sync::Arc;

use florastack_core::{Compositor, Fault, Plan, PlaneId, Planes, Recipe, Rect, Shot, Sink, Size, Step};
use rayon::prelude::*;

use crate::Cpu;
use crate::execute::Task;
use crate::schedule::Schedule;

/// More frames at once than this save no more traffic to the accumulators than they cost in planes between stages.
const LARGEST_BATCH: usize = 2;
/// A tile is at least this many times as tall as its halo, which is computed twice.
const HALOS_A_TILE: usize = 8;
/// Within that limit, tiles are made lower until each thread has this many, so that all finish at about one time.
const TILES_A_THREAD: usize = 6;

/// Steps that a tile goes through together.
struct Stage {
    steps: Range<usize>,
    /// The planes that outlast the stage.
    outputs: Vec<PlaneId>,
}

pub(crate) struct CpuCompositor {
    cpu: Cpu,
    recipe: Arc<Recipe>,
    plan: Plan,
    frame_stages: Vec<Stage>,
    finish_stages: Vec<Stage>,
    /// By plane: the accumulators.
    kept: Vec<Planes>,
    /// By shot of the batch and plane: what crosses between stages.
    crossing: Vec<Vec<Planes>>,
}

impl CpuCompositor {
    /// A compositor that has allocated nothing yet.
    pub fn plan(cpu: Cpu, recipe: Arc<Recipe>, window: Rect, example: &Shot) -> Self {
        let (steps, mut start) = (recipe.steps(), 0);
        let outlasts = |id: PlaneId, later: &[Step]| {
            recipe.results.contains(&id) || later.iter().any(|step| step.inputs.contains(&Some(id)))
        };
        let stages = steps.chunk_by(|a, b| a.stage == b.stage).map(|stage| {
            let range = start..start + stage.len();
            start = range.end;
            let outputs = stage.iter().map(|step| step.output).filter(|&id| outlasts(id, &steps[start..])).collect();
            Stage { steps: range, outputs }
        });
        let (frame_stages, finish_stages) = stages.partition(|stage| stage.steps.start < recipe.frame_steps().len());
        Self {
            cpu,
            plan: Plan::for_window(&recipe, window, example),
            frame_stages,
            finish_stages,
            kept: vec![Planes::default(); recipe.planes.len()],
            crossing: Vec::new(),
            recipe,
        }
    }

    /// The memory that it needs to take one shot at a time.
    pub fn least_bytes(&self, example: &Shot) -> usize {
        let mut schedule = Schedule::default();
        let bench = self.frame_stages.first().map_or(0, |stage| {
            let (area, tile) = self.tiling(stage, &self.plan, example);
            let tile = area.tiles(tile).next().unwrap_or_default();
            let steps = &self.recipe.steps()[stage.steps.clone()];
            schedule.make(&self.recipe, steps, &self.wanted(stage, &self.plan, tile), example);
            schedule.bytes(&self.recipe, steps)
        });
        self.plan.bytes(&self.recipe, self.recipe.accumulators())
            + self.crossing_bytes()
            + bench * rayon::current_num_threads()
    }

    /// Allocates the accumulators, and chooses a batch that `spare` more bytes allow.
    pub fn allocate(&mut self, spare: usize) {
        for id in self.recipe.accumulators() {
            self.kept[id] = Planes::new(self.plan[id], self.recipe.planes[id].channels);
        }
        let batch = (spare / self.crossing_bytes().max(1)).saturating_add(1).min(LARGEST_BATCH);
        self.crossing = vec![vec![Planes::default(); self.recipe.planes.len()]; batch];
    }

    fn crossing_bytes(&self) -> usize {
        let outputs = self.frame_stages.iter().flat_map(|stage| stage.outputs.iter().copied());
        self.plan.bytes(&self.recipe, outputs.filter(|&id| !self.is_accumulator(id)))
    }

    fn is_accumulator(&self, id: PlaneId) -> bool {
        matches!(self.recipe.planes[id].role, florastack_core::Role::Accumulator)
    }

    /// The pixels of the stage's outputs that belong to a tile of the canvas.
    fn wanted(&self, stage: &Stage, plan: &Plan, tile: Rect) -> Vec<(PlaneId, Rect)> {
        stage.outputs.iter().map(|&id| (id, tile.at_level(self.recipe.planes[id].level).intersect(plan[id]))).collect()
    }

    /// The part of the canvas that the stage's outputs span, and the size of a tile there.
    fn tiling(&self, stage: &Stage, plan: &Plan, shot: &Shot) -> (Rect, Size) {
        let level = |id: PlaneId| self.recipe.planes[id].level;
        let needed = stage.outputs.iter().filter(|&&id| !plan[id].is_empty());
        let area = needed.fold(Rect::default(), |area, &id| area.union(plan[id].on_canvas(level(id))));
        let steps = &self.recipe.steps()[stage.steps.clone()];
        let finest = steps.iter().map(|step| level(step.output)).min().unwrap_or(0);
        let (mut probe, middle) = (Plan::default(), (area.y0 + area.y1) / 2);
        probe.trace(&self.recipe, steps, self.wanted(stage, plan, Rect { y0: middle, y1: area.y1, ..area }), shot);
        let on_canvas = steps.iter().map(|step| step.output).filter(|&id| level(id) == finest && !probe[id].is_empty());
        let on_canvas = on_canvas.filter(|&id| !matches!(self.recipe.planes[id].role, florastack_core::Role::Source));
        let halo = on_canvas.map(|id| ((middle >> finest) - probe[id].y0).max(0) as usize).max().unwrap_or(0);
        let (least, tile, size) = (halo.max(1) * HALOS_A_TILE, self.cpu.tile, area.at_level(finest).size());
        let width = tile.width * least.div_ceil(Cpu::TILE.width);
        let shared = size.height * size.width.div_ceil(width) / (TILES_A_THREAD * rayon::current_num_threads());
        let height = shared.max(least).min(tile.height * least.div_ceil(Cpu::TILE.height));
        (area, Size::new(width << finest, height << finest))
    }

    /// Runs a stage for `shots`, each with its own `crossing` planes. With a `sink`, results go there tile by tile.
    fn run(
        &self,
        stage: &Stage,
        plan: &Plan,
        shots: &[Shot],
        kept: &mut [Planes],
        crossing: &mut [Vec<Planes>],
        sink: Option<(Sink, Rect)>,
    ) {
        let (recipe, (area, size)) = (&*self.recipe, self.tiling(stage, plan, &shots[0]));
        let steps = &recipe.steps()[stage.steps.clone()];
        let sunk = |id: PlaneId| sink.is_some() && recipe.results.contains(&id);
        // The outputs are taken out of their tables, so that the inputs there can be shared while these are written.
        let mut outputs: Vec<(Option<usize>, PlaneId, Planes)> = Vec::new();
        for &id in stage.outputs.iter().filter(|&&id| !plan[id].is_empty() && !sunk(id)) {
            if self.is_accumulator(id) {
                outputs.push((None, id, std::mem::take(&mut kept[id])));
                continue;
            }
            for (shot, table) in crossing.iter_mut().enumerate().take(shots.len()) {
                table[id].reshape(plan[id], recipe.planes[id].channels);
                outputs.push((Some(shot), id, std::mem::take(&mut table[id])));
            }
        }
        let mut tiles: Vec<(Rect, Vec<_>)> = area.tiles(size).map(|tile| (tile, Vec::new())).collect();
        for (shot, id, planes) in &mut outputs {
            let parts = planes.view_mut().split(area, size, recipe.planes[*id].level);
            tiles.iter_mut().zip(parts).for_each(|((_, views), part)| views.push((*shot, *id, part)));
        }
        tiles.into_par_iter().with_max_len(1).for_each(|(tile, views)| {
            let (wanted, mut accumulators, mut copies) = (self.wanted(stage, plan, tile), Vec::new(), Vec::new());
            for (shot, id, view) in views {
                match shot {
                    Some(shot) => copies.push(((shot, id), view)),
                    None => accumulators.push((id, view)),
                }
            }
            for (i, shot) in shots.iter().enumerate() {
                let outside = |id| Some(if self.is_accumulator(id) { &kept[id] } else { &crossing[i][id] }.view());
                let task = Task { cpu: &self.cpu, recipe, steps, shot, outside: &outside };
                task.run(&wanted, &mut accumulators, |id, view, piece| {
                    let own = copies.iter_mut().filter(|(key, _)| *key == (i, id));
                    own.for_each(|(_, copy)| copy.within(piece).copy_from(view));
                    let result = recipe.results.iter().position(|&result| result == id);
                    if let Some(((sink, window), position)) = sink.zip(result) {
                        sink(position, view, piece.intersect(window.at_level(recipe.planes[id].level)));
                    }
                });
            }
        });
        for (shot, id, planes) in outputs {
            *shot.map_or(&mut kept[id], |shot| &mut crossing[shot][id]) = planes;
        }
    }
}

impl Compositor for CpuCompositor {
    fn batch(&self) -> usize {
        self.crossing.len()
    }

    fn add(&mut self, shots: &[Shot]) -> Result<(), Fault> {
        let (mut kept, mut crossing) = (std::mem::take(&mut self.kept), std::mem::take(&mut self.crossing));
        for stage in self.frame_stages.iter().filter(|_| !shots.is_empty()) {
            self.run(stage, &self.plan, shots, &mut kept, &mut crossing, None);
        }
        (self.kept, self.crossing) = (kept, crossing);
        Ok(())
    }

    fn finish(&mut self, window: Rect, sink: Sink) -> Result<(), Fault> {
        let (plan, mut kept) = (Plan::for_finish(&self.recipe, window), std::mem::take(&mut self.kept));
        let mut crossing = [vec![Planes::default(); kept.len()]];
        for stage in &self.finish_stages {
            self.run(stage, &plan, &[Shot::none()], &mut kept, &mut crossing, Some((sink, window)));
        }
        for (position, &id) in self.recipe.results.iter().enumerate().filter(|&(_, &id)| self.is_accumulator(id)) {
            let bands: Vec<_> = window.at_level(self.recipe.planes[id].level).tiles(self.cpu.tile).collect();
            bands.into_par_iter().for_each(|piece| sink(position, kept[id].view(), piece));
        }
        self.kept = kept;
        Ok(())
    }

    fn accumulators(&mut self, window: Rect) -> Result<Vec<(PlaneId, Planes)>, Fault> {
        let plan = Plan::for_finish(&self.recipe, window);
        let needed = self.recipe.accumulators().filter(|&id| !plan[id].is_empty());
        Ok(needed.map(|id| (id, self.kept[id].view().to_planes(plan[id]))).collect())
    }

    fn trim(&mut self) {
        self.crossing.iter_mut().flatten().for_each(|planes| *planes = Planes::default());
    }
}
