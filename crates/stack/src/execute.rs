//! Taking one tile through a list of steps, in memory that stays in the thread's cache.

use std::cell::RefCell;

use florastack_core::simd::Work;
use florastack_core::{Plan, PlaneId, Planes, Recipe, Rect, Role, Shot, Step, View, ViewMut};

use crate::Cpu;

/// A thread's working memory.
#[derive(Default)]
pub(crate) struct Bench {
    work: Work,
    plan: Plan,
    buffers: Vec<Planes>,
    /// Buffers that hold nothing needed; the last was in use most recently, so it is the likeliest to be in cache.
    idle: Vec<usize>,
    /// The buffer of each plane.
    homes: Vec<Option<usize>>,
}

impl Bench {
    pub fn with<T>(f: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static BENCH: RefCell<Bench> = RefCell::default());
        BENCH.with_borrow_mut(f)
    }

    /// Computes the `wanted` pixels. `outside` gives the planes that no step here makes, unless the recipe does.
    /// Accumulators among `targets` are updated in place; other targets get a copy.
    #[expect(clippy::too_many_arguments)]
    pub fn run<'a>(
        &mut self,
        cpu: &Cpu,
        recipe: &'a Recipe,
        steps: &[Step],
        shot: &Shot,
        wanted: impl Iterator<Item = (PlaneId, Rect)> + Clone,
        outside: &dyn Fn(PlaneId) -> Option<View<'a>>,
        targets: &mut [(PlaneId, ViewMut)],
    ) {
        self.plan.trace(recipe, steps, wanted.clone(), shot);
        self.homes.clear();
        self.homes.resize(recipe.planes.len(), None);
        self.idle.clear();
        self.idle.extend((0..self.buffers.len()).rev());
        for (i, step) in steps.iter().enumerate() {
            let (id, region) = (step.output, self.plan[step.output]);
            if region.is_empty() {
                continue;
            }
            let target = targets.iter_mut().find(|(plane, _)| *plane == id).map(|(_, view)| view);
            let home = self.idle.pop().unwrap_or_else(|| {
                self.buffers.push(Planes::default());
                self.buffers.len() - 1
            });
            let mut buffer = std::mem::take(&mut self.buffers[home]);
            let inputs = step.inputs.map(|input| match input.map(|id| (id, self.homes[id], &recipe.planes[id].role)) {
                None => View::default(),
                Some((_, Some(home), _)) => self.buffers[home].view(),
                Some((_, None, Role::Given(samples))) => samples.view(),
                Some((id, None, _)) => outside(id).unwrap_or_default(),
            });
            let in_place = target.is_some() && matches!(recipe.planes[id].role, Role::Accumulator);
            match target {
                Some(accumulator) if in_place => cpu.run(&mut self.work, &step.op, shot, inputs, accumulator),
                copy => {
                    buffer.reshape(region, recipe.planes[id].channels);
                    cpu.run(&mut self.work, &step.op, shot, inputs, &mut buffer.view_mut());
                    copy.into_iter().for_each(|copy| copy.copy_from(buffer.view()));
                }
            }
            self.buffers[home] = buffer;
            if in_place {
                self.idle.push(home);
            } else {
                self.homes[id] = Some(home);
            }
            for input in step.inputs.into_iter().flatten() {
                let read_later = steps[i + 1..].iter().any(|later| later.inputs.contains(&Some(input)));
                if !read_later && wanted.clone().all(|(plane, _)| plane != input) {
                    self.idle.extend(self.homes[input].take());
                }
            }
        }
    }

    /// A plane that the last run was asked for; it has no channels if that run did not make it.
    pub fn view(&self, plane: PlaneId) -> View<'_> {
        self.homes[plane].map(|home| self.buffers[home].view()).unwrap_or_default()
    }
}
