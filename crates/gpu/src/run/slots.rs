//! Sharing buffers among the images of a graph that are not needed at the same time.
//!
//! It is the linear scan by which compilers allocate registers. A shared buffer is a *slot*.

use florastack_core::graph::{Graph, Grid, ImageId, Plan, Step};
use florastack_core::{DeviceFrame, PlacedFrame};

use super::guards::Guards;
use crate::kernels::choice::kernel_for;
use crate::kernels::frame::UploadRegion;

/// A frame's pose is not known beforehand, so the buffers on its own grid get room for this much
/// more than the example needs. One that turns out too small is replaced.
const FOOTPRINT_SLACK: f64 = 1.25;

/// The buffers that a graph needs, apart from those of its accumulators and its inputs.
#[derive(Clone, Debug)]
pub(super) struct Slots {
    /// By image: the slot that it is made in. Accumulators and inputs have none.
    pub of_image: Vec<Option<usize>>,
    /// By slot: its size.
    pub bytes: Vec<usize>,
    /// The size of the buffer for a frame's own samples.
    pub frame_bytes: usize,
    /// The size of the buffer for a frame's mesh.
    pub mesh_bytes: usize,
}

impl Slots {
    /// Slots that have room for each of `plans`, on frames like `example`. With guards, each image
    /// has a slot of its own, so that it starts as poison and ends at its guard words.
    pub fn new(graph: &Graph, plans: &[Plan], example: &PlacedFrame, guards: Guards) -> Self {
        let mut slots = Self {
            of_image: vec![None; graph.image_count()],
            bytes: Vec::new(),
            frame_bytes: frame_bytes(graph, plans, example),
            mesh_bytes: example.mesh().map_or(0, |mesh| size_of_val(mesh.nodes())),
        };
        let mut idle = Vec::new();
        for (position, step) in graph.steps().iter().enumerate() {
            if !step.op.accumulates() {
                let mut needed = 0;
                if !is_always_fused(graph, step, example) {
                    needed = image_bytes(graph, plans, example, step.output);
                }
                let slot = slots.take(&mut idle, needed);
                slots.of_image[step.output.index()] = Some(slot);
            }
            if guards == Guards::On {
                continue;
            }
            let later_steps = &graph.steps()[position + 1..];
            for input in &step.inputs {
                let is_read_later = later_steps.iter().any(|later| later.reads(input.image));
                if let Some(slot) = slots.of_image[input.image.index()]
                    && !is_read_later
                    && !graph.is_result(input.image)
                    && !idle.contains(&slot)
                {
                    idle.push(slot);
                }
            }
        }
        slots
    }

    /// The sizes of all the buffers.
    pub fn all_bytes(&self) -> impl Iterator<Item = usize> {
        let others = [self.frame_bytes, self.mesh_bytes];
        self.bytes.iter().copied().chain(others)
    }

    /// Takes the smallest `idle` slot that has the bytes that are `needed`. Failing that, it
    /// enlarges the largest one, or makes a new one.
    fn take(&mut self, idle: &mut Vec<usize>, needed: usize) -> usize {
        let misfit = |&slot: &usize| {
            let is_too_small = self.bytes[slot] < needed;
            (is_too_small, self.bytes[slot].abs_diff(needed))
        };
        let Some(slot) = idle.iter().copied().min_by_key(misfit) else {
            self.bytes.push(needed);
            return self.bytes.len() - 1;
        };
        idle.retain(|&other| other != slot);
        self.bytes[slot] = self.bytes[slot].max(needed);
        slot
    }
}

/// The bytes of an image in that one of `plans` which needs most of it.
pub(super) fn most_bytes(graph: &Graph, plans: &[Plan], image: ImageId) -> usize {
    let in_each = plans.iter().map(|plan| plan.bytes(graph, [image]));
    in_each.max().unwrap_or(0)
}

/// Whether a later step's kernel does this step's work on every frame, so that its output is never
/// stored. Only frames that the GPU decoded are sure to be of the example's kind.
fn is_always_fused(graph: &Graph, step: &Step, example: &PlacedFrame) -> bool {
    let is_resident = matches!(example.frame, Some(DeviceFrame::Resident { .. }));
    is_resident && matches!(kernel_for(graph, step, example.format(), false), Ok(None))
}

/// The room that an image's slot must have.
fn image_bytes(graph: &Graph, plans: &[Plan], example: &PlacedFrame, image: ImageId) -> usize {
    let needed = most_bytes(graph, plans, image);
    if graph.shape(image).grid != Grid::Source {
        return needed;
    }
    let samples = graph.bounds(image, example.mesh()).area() * graph.channels(image);
    with_slack(needed, samples * size_of::<f32>())
}

/// The room for the part of a frame's own samples that any of `plans` reads. A frame that is on the
/// GPU already needs none.
fn frame_bytes(graph: &Graph, plans: &[Plan], example: &PlacedFrame) -> usize {
    let Some(DeviceFrame::Host(frame)) = &example.frame else {
        return 0;
    };
    let format = frame.format();
    let mut needed = 0;
    for plan in plans {
        let part = plan.frame_part(graph);
        if !part.is_empty() {
            needed = needed.max(UploadRegion::bytes_for_converting(format, part));
        }
    }
    let whole = UploadRegion::bytes_for_converting(format, format.size.rect());
    with_slack(needed, whole)
}

fn with_slack(needed: usize, whole: usize) -> usize {
    ((needed as f64 * FOOTPRINT_SLACK) as usize).min(whole)
}
