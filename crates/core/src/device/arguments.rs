//! What a graph is run on: named images, and frames with their places.

use std::sync::Arc;

use super::handle::{DeviceFrame, DeviceImage};
use crate::geometry::mesh::Mesh;
use crate::geometry::pose::Pose;
use crate::geometry::rect::Size;
use crate::graph::{Convert, Graph, InvalidGraph, Op, Thumbnail};
use crate::image::frame::FrameFormat;
use crate::image::layout::colours_among;
use crate::image::tone::Tone;

/// Images by name: the inputs of a graph, or its results.
#[derive(Clone, Debug, Default)]
pub struct Images(Vec<(&'static str, DeviceImage)>);

impl Images {
    /// No images.
    pub const NONE: Self = Self(Vec::new());

    /// These images and one more.
    #[must_use]
    pub fn with(mut self, name: &'static str, image: &DeviceImage) -> Self {
        self.0.push((name, image.clone()));
        self
    }

    /// The image of this name.
    pub fn get(&self, name: &'static str) -> Result<&DeviceImage, InvalidGraph> {
        let found = self.0.iter().find(|(own, _)| *own == name);
        found.map(|(_, image)| image).ok_or(InvalidGraph {
            culprit: name,
            rule: "is missing",
        })
    }

    /// Checks that they are the inputs that `graph` declares, when it is run on `placed`.
    pub fn check(&self, graph: &Graph, placed: &PlacedFrame) -> Result<(), InvalidGraph> {
        for input in graph.inputs() {
            let image = self.get(input.name)?;
            let size = graph.bounds(input.image, placed.mesh()).size();
            if image.size() != size || image.channels() != graph.channels(input.image) {
                return Err(InvalidGraph {
                    culprit: input.name,
                    rule: "has another shape than the graph declares",
                });
            }
        }
        Ok(())
    }
}

/// All that differs from one run of a graph's frame steps to the next.
#[derive(Clone, Debug)]
pub struct PlacedFrame {
    /// The frame's samples. A graph that reads only named images needs none.
    pub frame: Option<DeviceFrame>,
    /// Where the frame lies on the canvas. A graph that does not warp needs none.
    pub mesh: Option<Arc<Mesh>>,
    /// How the frame's samples become working values.
    pub tone: Tone,
    /// The frame's position in focus order, from 0.
    pub index: usize,
    /// A factor on all the frame's weights, which is below 1 if it is noisier than the others.
    pub weight: f32,
}

impl Default for PlacedFrame {
    /// No frame at all, which is what finishing steps are run on.
    fn default() -> Self {
        Self {
            frame: None,
            mesh: None,
            tone: Tone::default(),
            index: 0,
            weight: 1.0,
        }
    }
}

impl PlacedFrame {
    /// A frame to which `pose` leads from a canvas of the size `canvas`.
    pub fn new(frame: DeviceFrame, pose: &Pose, canvas: Size) -> Self {
        let size = frame.format().size;
        Self {
            frame: Some(frame),
            ..Self::pose_only(pose, canvas, size)
        }
    }

    /// A frame for a graph that reads it where it is.
    pub fn in_place(frame: DeviceFrame, tone: Tone) -> Self {
        Self {
            frame: Some(frame),
            tone,
            ..Self::default()
        }
    }

    /// A pose for a graph that warps one of its named images, which has the size `source`.
    pub fn pose_only(pose: &Pose, canvas: Size, source: Size) -> Self {
        Self {
            mesh: Some(Arc::new(Mesh::new(pose, canvas, source))),
            ..Self::default()
        }
    }

    /// The mesh, if there is one.
    pub fn mesh(&self) -> Option<&Mesh> {
        self.mesh.as_deref()
    }

    /// The frame's format, if there is a frame.
    pub fn format(&self) -> Option<FrameFormat> {
        self.frame.as_ref().map(DeviceFrame::format)
    }

    /// Whether it has a frame that is in a device's own memory.
    pub fn is_resident(&self) -> bool {
        matches!(self.frame, Some(DeviceFrame::Resident { .. }))
    }

    /// Checks that it has all that the frame steps of `graph` need.
    pub fn check(&self, graph: &Graph) -> Result<(), InvalidGraph> {
        for step in graph.frame_steps() {
            if let Some(rule) = self.lack(graph, &step.op) {
                let culprit = step.op.name();
                return Err(InvalidGraph { culprit, rule });
            }
        }
        Ok(())
    }

    /// What `op` needs and does not find here, if anything.
    fn lack(&self, graph: &Graph, op: &Op) -> Option<&'static str> {
        if op.needs_mesh() && self.mesh.is_none() {
            return Some("was given no mesh");
        }
        if !op.reads_frame() {
            return None;
        }
        let Some(format) = self.format() else {
            return Some("was given no frame");
        };
        let fits = match *op {
            Op::Convert(Convert { channels }) => {
                colours_among(channels) == format.layout.colours()
                    && self.mesh().is_some_and(|mesh| mesh.frame() == format.size)
            }
            Op::Thumbnail(Thumbnail { factor, channels }) => {
                channels == format.layout.channels()
                    && graph.canvas() == format.size.whole_squares(factor)
            }
            _ => graph.canvas() == format.size,
        };
        if fits {
            None
        } else {
            Some("was given a frame of another size or other colours")
        }
    }
}
