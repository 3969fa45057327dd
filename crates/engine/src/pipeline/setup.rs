//! What is settled before the first frame is merged, and holds for every frame of a stack.

use florastack_align::dust::{Blemish, Overlays};
use florastack_align::{Align, Pyramid};
use florastack_core::{FrameFormat, Image, Orientation, SampleType, Size, Tone};
use florastack_export::Picture;
use florastack_io::Metadata;
use florastack_stack::Subject;

use crate::alignment::Crop;
use crate::notice::Notice;

/// The working value of middle grey, at which noise is reported.
const MIDDLE_GREY: f32 = 0.5;

/// The canvas that frames are merged on: the stack's own, or a smaller copy of it.
#[derive(Clone, Copy)]
pub(crate) struct Canvas {
    pub size: Size,
    /// The factor by which it, and each frame, is smaller than the stack's own: 1, or even.
    pub reduction: usize,
    /// The tone of a frame that needs no gain.
    pub tone: Tone,
}

/// What all frames of a stack are held to. `probing/` makes it.
pub(crate) struct Setup {
    /// The index of the reference frame, whose geometry, exposure and metadata the result has.
    pub reference: usize,
    /// The reference frame's metadata.
    pub metadata: Metadata,
    /// The coarsest level of the reference frame's thumbnail.
    pub pyramid: Pyramid,
    /// The type of the samples in its file.
    pub stored_sample: SampleType,
    /// The reference frame's size in its file. The canvas is this divided by `preview_reduction`.
    pub stored_size: Size,
    /// The reference frame's format, if it is a JPEG that is best decoded by a GPU and left there.
    pub gpu_format: Option<FrameFormat>,
    /// The index of a frame that the CPU decodes too, to check a GPU's decoding. It is the last of
    /// the probed frames that a GPU can decode, and so is known to be readable.
    pub audited: usize,
    /// The bytes that one decoded frame takes.
    pub frame_bytes: usize,
    /// The further bytes that are needed while one is being decoded.
    pub decoding_bytes: usize,
    /// The factor by which every frame is made smaller for a preview, or else 1.
    pub preview_reduction: usize,
    /// What a method must know of the frames: the canvas, the noise, the scale of the detail, and
    /// how the result is encoded.
    pub subject: Subject,
    /// The tone of a frame that needs no gain.
    pub tone: Tone,
    /// Whether the first frame is focused nearest, if the frames' metadata tells.
    pub recorded_near_first: Option<bool>,
    /// Dust and hot pixels, which are painted over in every frame.
    pub blemishes: Vec<Blemish>,
    /// What was drawn on every frame. It is painted over too, and drawn again on merged pictures.
    pub overlays: Overlays,
    pub align: Align,
    pub crop: Crop,
    /// What the user should know about all this.
    pub notices: Vec<Notice>,
}

impl Setup {
    /// The canvas, smaller by `reduction`, which is 1 or even.
    pub fn canvas(&self, reduction: usize) -> Canvas {
        Canvas {
            size: self.subject.canvas.reduced(reduction),
            reduction,
            tone: self.tone,
        }
    }

    /// The standard deviation of one frame's noise at middle grey, where white is 1.
    pub fn noise(&self) -> f32 {
        self.subject.noise.deviation_at(MIDDLE_GREY)
    }

    /// How the reference frame is turned in its file. The canvas is turned the same way.
    pub fn orientation(&self) -> Orientation {
        self.metadata.exif.orientation()
    }

    /// The bytes of a picture of the whole canvas.
    pub fn picture_bytes(&self) -> usize {
        let subject = &self.subject;
        subject.canvas.area() * subject.channels() * subject.encoding.sample.bytes()
    }

    /// The bytes of the copy that turning such a picture upright makes, if it needs turning.
    pub fn turning_bytes(&self) -> usize {
        if self.orientation() == Orientation::default() {
            return 0;
        }
        self.picture_bytes()
    }

    /// A picture of the frames, with what is needed to tell its colours.
    pub fn described<'a>(&'a self, image: &'a Image) -> Picture<'a> {
        Picture {
            image,
            metadata: &self.metadata,
            white: self.tone.white,
        }
    }

    /// A picture of the frames as a screen shows it: 8-bit sRGB, with three channels.
    pub fn for_screen(&self, image: &Image) -> Image {
        self.described(image).for_screen()
    }

    /// Develops a picture of RAW frames to sRGB, with samples of the type given or else of 16 bits.
    /// A picture of other frames is returned as it is.
    pub fn developed(&self, image: Image, sample: Option<SampleType>) -> Image {
        match self.metadata.development {
            Some(development) => development.develop(&image, sample.unwrap_or(SampleType::U16)),
            None => image,
        }
    }
}
