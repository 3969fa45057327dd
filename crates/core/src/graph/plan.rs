//! Which part of each image a part of the results depends on.
//!
//! All tiling rests on this. A tile computes every pixel that its results depend on, with the same
//! arithmetic as the whole image would, so tiles meet without a seam however the work is cut.

use super::shape::ImageId;
use super::steps::{Graph, Step};
use crate::geometry::mesh::Mesh;
use crate::geometry::rect::Rect;

/// Some pixels of one of a graph's images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The image.
    pub image: ImageId,
    /// The pixels, on that image's own grid.
    pub rect: Rect,
}

impl Graph {
    /// The part of each result that belongs to `window`, which is a part of the canvas.
    pub fn results_within(&self, window: Rect) -> impl Iterator<Item = Region> {
        self.results().iter().map(move |result| Region {
            image: result.image,
            rect: window.at_level(self.level(result.image)),
        })
    }
}

/// For each image of a graph, the pixels that are needed. They are none for an image that is not.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    rects: Vec<Rect>,
}

impl std::ops::Index<ImageId> for Plan {
    type Output = Rect;

    #[inline]
    fn index(&self, image: ImageId) -> &Rect {
        &self.rects[image.index()]
    }
}

impl Plan {
    /// What all steps need in order to give the results whole. `mesh` is that of the frame.
    pub fn for_whole(graph: &Graph, mesh: Option<&Mesh>) -> Self {
        let whole_results = graph.results().iter().map(|result| Region {
            image: result.image,
            rect: graph.bounds(result.image, mesh),
        });
        let mut plan = Self::default();
        plan.trace(graph, graph.steps(), whole_results, mesh);
        plan
    }

    /// What all steps need in order to give the results within `window` of the canvas.
    pub fn for_window(graph: &Graph, window: Rect, mesh: Option<&Mesh>) -> Self {
        let mut plan = Self::default();
        plan.trace(graph, graph.steps(), graph.results_within(window), mesh);
        plan
    }

    /// What the finishing steps alone need for the results within `window` of the canvas.
    pub fn for_finish(graph: &Graph, window: Rect) -> Self {
        let mut plan = Self::default();
        plan.trace(
            graph,
            graph.finish_steps(),
            graph.results_within(window),
            None,
        );
        plan
    }

    /// Replaces the plan by what `steps` need in order to give the `wanted` pixels. It follows each
    /// input's footprint, from the last step back to the first.
    pub fn trace(
        &mut self,
        graph: &Graph,
        steps: &[Step],
        wanted: impl IntoIterator<Item = Region>,
        mesh: Option<&Mesh>,
    ) {
        self.rects.clear();
        self.rects.resize(graph.image_count(), Rect::default());
        for region in wanted {
            self.need(region.image, region.rect);
        }
        for step in steps.iter().rev() {
            let out = self[step.output];
            if out.is_empty() {
                continue;
            }
            for input in &step.inputs {
                let size = graph.bounds(input.image, mesh).size();
                self.need(input.image, input.footprint.reads(out, mesh).clamped(size));
            }
        }
    }

    /// Whether any pixel of an image is needed.
    pub fn needs(&self, image: ImageId) -> bool {
        !self[image].is_empty()
    }

    /// What is needed of an image.
    pub fn region(&self, image: ImageId) -> Region {
        Region {
            image,
            rect: self[image],
        }
    }

    /// The pixels of the frame that lie under what is needed. Converting them reads a few more.
    pub fn frame_part(&self, graph: &Graph) -> Rect {
        let mut part = Rect::default();
        for step in graph.steps() {
            if step.op.reads_frame() && self.needs(step.output) {
                part = part.union(self[step.output].enlarged(step.op.frame_reduction()));
            }
        }
        part
    }

    /// The bytes that the needed parts of these images take.
    pub fn bytes(&self, graph: &Graph, images: impl IntoIterator<Item = ImageId>) -> usize {
        let samples = |image| self[image].area() * graph.channels(image);
        images.into_iter().map(samples).sum::<usize>() * size_of::<f32>()
    }

    fn need(&mut self, image: ImageId, rect: Rect) {
        if !rect.is_empty() {
            let needed = &mut self.rects[image.index()];
            *needed = needed.union(rect);
        }
    }
}
