//! The depth as a picture to be saved, in a unit that suits the file.
//!
//! The confidence needs no such step: [`Depth::confidence`] already runs from black to white.

use florastack_core::Image;

use crate::depth::Depth;

/// What the samples of a depth map measure. In every unit, the first frame is at 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DepthUnit {
    /// The last frame is at 1, which is white. This suits a file of whole numbers.
    WholeStack,
    /// Each frame is 1 further than the one before. This needs a file of floats.
    Frames,
    /// Micrometres on the subject. This needs a file of floats.
    Micrometres {
        /// The focus step from one frame to the next, in micrometres.
        step: f64,
    },
}

impl DepthUnit {
    /// How many of it there are from one frame to the next, if the last is `range` from the first.
    pub fn per_frame(self, range: f32) -> f32 {
        match self {
            Self::WholeStack => 1.0 / range.max(1.0),
            Self::Frames => 1.0,
            Self::Micrometres { step } => step as f32,
        }
    }
}

/// The depth in `unit`, as one channel of floats.
pub fn depth_map(depth: &Depth, unit: DepthUnit) -> Image {
    let units_per_frame = unit.per_frame(depth.index_range());
    depth.frame_index.scaled(units_per_frame)
}
