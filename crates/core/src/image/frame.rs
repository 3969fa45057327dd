//! A decoded frame, in the samples that its file held.
//!
//! Frames stay in this form until an operation reads them, since it is several times smaller than
//! floats: a JPEG of 24 million pixels takes 48 MB, and 288 MB as floats.

use std::ops::Deref;
use std::sync::Arc;

use super::colour::Transfer;
use super::layout::{Layout, NativePlane};
use crate::geometry::rect::Size;
use crate::memory::pool::{Lease, Pool};

/// The memory behind a frame.
pub enum Bytes {
    /// A buffer that a decoder filled.
    Pooled(Lease),
    /// Memory that is somebody else's, such as a caller's image.
    Shared(Arc<dyn AsRef<[u8]> + Send + Sync>),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Pooled(lease) => lease,
            Self::Shared(owner) => (**owner).as_ref(),
        }
    }
}

impl Bytes {
    /// The bytes, for writing. Shared ones are first copied into a buffer from `pool`.
    pub fn make_mut(&mut self, pool: &Pool) -> std::io::Result<&mut [u8]> {
        if let Self::Shared(_) = self {
            let mut copy = pool.take(self.len())?;
            copy.copy_from_slice(self);
            *self = Self::Pooled(copy);
        }
        match self {
            Self::Pooled(lease) => Ok(lease),
            Self::Shared(_) => unreachable!("shared bytes were replaced above"),
        }
    }
}

/// All that must be known to read a frame's bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameFormat {
    /// The size in pixels.
    pub size: Size,
    /// How the samples are arranged.
    pub layout: Layout,
    /// How the samples relate to light.
    pub transfer: Transfer,
}

impl FrameFormat {
    /// The bytes that a frame of this format takes.
    pub fn bytes(&self) -> usize {
        self.layout.bytes(self.size)
    }
}

/// One photograph of a stack.
pub struct Frame {
    /// The size in pixels.
    pub size: Size,
    /// How the samples are arranged.
    pub layout: Layout,
    /// How the samples relate to light.
    pub transfer: Transfer,
    /// The samples, in the machine's byte order. There are at least `layout.bytes(size)` bytes.
    pub bytes: Bytes,
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Frame").field(&self.format()).finish()
    }
}

impl AsRef<[u8]> for Frame {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Frame {
    /// A frame of this format in these bytes.
    pub fn new(format: FrameFormat, bytes: Bytes) -> Self {
        Self {
            size: format.size,
            layout: format.layout,
            transfer: format.transfer,
            bytes,
        }
    }

    /// A frame of its own with the same samples. Nothing is copied until they are written to, and
    /// not even then if `shared` was the only handle.
    pub fn from_shared(shared: Arc<Self>) -> Self {
        match Arc::try_unwrap(shared) {
            Ok(frame) => frame,
            Err(shared) => Self::new(shared.format(), Bytes::Shared(shared)),
        }
    }

    /// Its size, layout and transfer.
    pub fn format(&self) -> FrameFormat {
        FrameFormat {
            size: self.size,
            layout: self.layout,
            transfer: self.transfer,
        }
    }

    /// The colours, and alpha if there is any.
    pub fn channels(&self) -> usize {
        self.layout.channels()
    }

    /// The frame's first plane: its luma, its mosaic, or all of its interleaved samples.
    pub fn first_plane(&self) -> NativePlane {
        self.layout.plane(self.size, 0)
    }

    /// Whether it has the format and the samples of `other`. Their padding may differ.
    pub fn has_samples_of(&self, other: &Self) -> bool {
        if self.format() != other.format() {
            return false;
        }
        self.layout.planes(self.size).all(|plane| {
            let len = plane.size.width * plane.channels * self.layout.sample().bytes();
            let mut rows = 0..plane.size.height as i32;
            rows.all(|y| self.row(&plane, y)[..len] == other.row(&plane, y)[..len])
        })
    }

    /// Row `y` of one of the frame's planes. A row beyond an edge is the edge's.
    #[inline(always)]
    pub fn row(&self, plane: &NativePlane, y: i32) -> &[u8] {
        let y = (y.max(0) as usize).min(plane.size.height - 1);
        &self.bytes[plane.offset + y * plane.stride..][..plane.stride]
    }

    /// One sample of one of the frame's planes, where the type's largest value is 1. A pixel
    /// beyond an edge is the edge's.
    pub fn sample(&self, plane: &NativePlane, channel: usize, x: i32, y: i32) -> f32 {
        let x = (x.max(0) as usize).min(plane.size.width - 1);
        let index = x * plane.channels + channel;
        self.layout.sample().read(self.row(plane, y), index)
    }
}
