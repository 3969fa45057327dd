//! A frame that has been read, and where its samples are.

use std::sync::Arc;

use florastack_align::dust::{Blemish, HealError};
use florastack_core::{Device, DeviceFrame, Fault, Frame, FrameFormat, Rect, Transform};
use florastack_gpu::Gpu;
use florastack_io::Metadata;

use crate::error::ErrorKind;
use crate::notice::Notice;
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;
use crate::source::frame_ref::FrameRef;

/// A frame's samples in the host's memory.
#[derive(Clone)]
pub(crate) struct Pixels {
    host: Arc<Frame>,
    /// Whether the samples stem from a GPU's work, and so are only as sound as that GPU.
    stem_from_gpu: bool,
}

impl Pixels {
    pub fn decoded_by_cpu(frame: Frame) -> Self {
        Self {
            host: Arc::new(frame),
            stem_from_gpu: false,
        }
    }

    fn made_by_gpu(host: Arc<Frame>) -> Self {
        Self {
            host,
            stem_from_gpu: true,
        }
    }

    pub fn frame(&self) -> &Arc<Frame> {
        &self.host
    }

    pub fn stem_from_gpu(&self) -> bool {
        self.stem_from_gpu
    }

    /// The samples as any device can read them.
    pub fn on_host(&self) -> DeviceFrame {
        DeviceFrame::Host(Arc::clone(&self.host))
    }

    /// Other samples that the host has made from these.
    pub fn derived(&self, frame: Frame) -> Self {
        Self {
            host: Arc::new(frame),
            stem_from_gpu: self.stem_from_gpu,
        }
    }

    /// A copy that is smaller by `factor`, which is 1 or even.
    pub fn reduced(self, factor: usize) -> Self {
        if factor == 1 {
            return self;
        }
        self.derived(self.host.to_reduced_image(factor).into())
    }

    /// Paints over `blemishes` from their surroundings. The frame is that of `source`, at `index`.
    pub fn healed(
        self,
        blemishes: &[Blemish],
        attempt: &Attempt,
        source: &FrameRef,
        index: usize,
    ) -> Result<Self, Failure> {
        if blemishes.is_empty() {
            return Ok(self);
        }
        let mut frame = Frame::from_shared(self.host);
        let analyser = &attempt.analysis().analyser;
        match analyser.heal(&mut frame, blemishes, &attempt.resources.pool) {
            Ok(()) => Ok(Self {
                host: Arc::new(frame),
                stem_from_gpu: self.stem_from_gpu,
            }),
            Err(HealError::Memory(cause)) => {
                Err(source.error(index, ErrorKind::Memory, cause).into())
            }
            Err(HealError::Device(fault)) => Err(fault.into()),
        }
    }
}

/// A frame's samples on the device that decoded them.
#[derive(Clone)]
pub(crate) enum DevicePixels {
    Host(Pixels),
    Resident { gpu: Box<Gpu>, frame: DeviceFrame },
}

impl DevicePixels {
    pub fn format(&self) -> FrameFormat {
        self.handle().format()
    }

    /// Whether the samples stem from a GPU's work.
    pub fn stem_from_gpu(&self) -> bool {
        match self {
            Self::Host(pixels) => pixels.stem_from_gpu,
            Self::Resident { .. } => true,
        }
    }

    /// The samples where they are.
    pub fn handle(&self) -> DeviceFrame {
        match self {
            Self::Host(pixels) => pixels.on_host(),
            Self::Resident { frame, .. } => frame.clone(),
        }
    }

    /// The samples on the host, to which they are copied if they are on a GPU.
    pub fn into_host(self, attempt: &Attempt) -> Result<Pixels, Fault> {
        match self {
            Self::Host(pixels) => Ok(pixels),
            Self::Resident { gpu, frame } => {
                let copy = gpu.download_frame(&frame, &attempt.resources.pool)?;
                Ok(Pixels::made_by_gpu(copy))
            }
        }
    }

    /// Samples on the host that have been made from these.
    pub fn derived(&self, frame: Frame) -> Pixels {
        match self {
            Self::Host(pixels) => pixels.derived(frame),
            Self::Resident { .. } => Pixels::made_by_gpu(Arc::new(frame)),
        }
    }

    /// As [`Pixels::healed`]. Of a frame on a GPU, only the blemishes go to the host and back.
    pub fn healed(
        self,
        blemishes: &[Blemish],
        attempt: &Attempt,
        source: &FrameRef,
        index: usize,
    ) -> Result<Self, Failure> {
        if blemishes.is_empty() {
            return Ok(self);
        }
        let heal = |pixels: Pixels| pixels.healed(blemishes, attempt, source, index);
        match self {
            Self::Host(pixels) => Ok(Self::Host(heal(pixels)?)),
            Self::Resident { gpu, frame } => {
                let parts: Vec<Rect> = blemishes.iter().map(Blemish::area).collect();
                let pending = gpu.request_parts(&frame, &parts)?;
                let excerpts = Arc::new(pending.wait(&attempt.resources.pool)?);
                let healed = heal(Pixels::made_by_gpu(excerpts))?;
                let frame = gpu.replace_parts(frame, &parts, healed.frame())?;
                Ok(Self::Resident { gpu, frame })
            }
        }
    }
}

/// A frame as its file holds it.
#[derive(Clone)]
pub(crate) struct DecodedFrame {
    pub pixels: DevicePixels,
    /// Whether the file is a JPEG of the kind that a GPU can decode.
    pub is_plain_jpeg: bool,
    pub metadata: Metadata,
}

/// A frame that has been made like the reference frame, and is ready to be aligned or merged.
pub(crate) struct LoadedFrame {
    pub pixels: DevicePixels,
    /// The map from the pixels in its file to those of `pixels`.
    pub stored_to_frame: Transform,
    /// What was found amiss with it.
    pub notices: Vec<Notice>,
}
