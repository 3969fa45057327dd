//! Whether the frames of a stack stay on the GPU from decoding to merging, and how many at once.
//!
//! That follows from the stack and the budget alone, so the same frames are measured by the same
//! device in every run. The exception is a GPU whose room is full, as another stack can make it. A
//! frame that then finds no room goes to the CPU, whose measurements differ by rounding.

use florastack_align::Thumbnail;
use florastack_core::{FrameFormat, Size};
use florastack_gpu::Gpu;

use crate::runtime::attempt::Attempt;

/// The CPU decodes a JPEG of fewer pixels than this sooner than a GPU could be asked.
const FEWEST_PIXELS: usize = 2 << 20;
/// A frame's compressed pixels are taken to need this part of the room of its samples.
const COMPRESSION: usize = 3;
/// A frame's thumbnail and pyramid take this many bytes for each pixel of the thumbnail.
const BYTES_PER_THUMBNAIL_PIXEL: usize = 26;
/// The programs that measure frames take this many, with the pyramids that outlast their frames.
const PROGRAM_BYTES_PER_THUMBNAIL_PIXEL: usize = 130;
/// One frame is being merged while the next two are decoded and aligned.
const FEWEST_FRAMES: usize = 3;
/// This many frames in flight keep a GPU busy.
const MOST_FRAMES: usize = 16;

/// The GPU on which the frames of a stack stay, and how its room is spent.
pub(crate) struct Residency {
    pub gpu: Gpu,
    /// How many frames may be on it at once.
    pub frames: usize,
    /// The bytes in which frames may be kept compressed for further passes.
    pub keeping_bytes: usize,
}

/// Whether a JPEG of this size is worth a GPU's while.
pub(crate) fn is_worth_a_gpu(size: Size) -> bool {
    size.area() >= FEWEST_PIXELS
}

impl Residency {
    /// The residency of a stack with this [`Setup::gpu_format`], if it has one and there is a GPU
    /// with room for enough frames. This then waits for the search for a GPU.
    ///
    /// [`Setup::gpu_format`]: crate::pipeline::setup::Setup::gpu_format
    pub fn find(attempt: &Attempt, gpu_format: Option<FrameFormat>) -> Option<Self> {
        let format = gpu_format?;
        let gpu = attempt.awaited_gpu()?;
        let size = format.size;
        let thumbnail_pixels = size.whole_squares(Thumbnail::factor_for(size)).area();
        let frame_bytes = format.bytes()
            + format.bytes() / COMPRESSION
            + BYTES_PER_THUMBNAIL_PIXEL * thumbnail_pixels;
        let program_bytes = PROGRAM_BYTES_PER_THUMBNAIL_PIXEL * thumbnail_pixels;
        let room = gpu.room().checked_sub(program_bytes)?;
        let frames = (room / frame_bytes).min(MOST_FRAMES);
        if frames < FEWEST_FRAMES {
            return None;
        }
        Some(Self {
            gpu,
            frames,
            // The other half is left to the next stack of a batch, and to the study of layers.
            keeping_bytes: (room - frames * frame_bytes) / 2,
        })
    }
}
