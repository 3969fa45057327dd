//! Typed handles to images and frames that are on a device.
//!
//! A handle tells an image's size and channels, but not its samples: for those it must be given to
//! [`Device::download`](crate::Device::download). Handles are cheap to clone, what they stand for
//! never changes, and its memory is freed with the last of them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use crate::geometry::rect::Size;
use crate::image::frame::{Frame, FrameFormat};
use crate::image::planes::Planes;

/// A device's record of what it holds in memory of its own, by [`Allocation::id`].
pub trait Allocator: Send + Sync {
    /// Frees an allocation whose last handle has been dropped.
    fn free(&self, id: u64);
}

/// A piece of a device's own memory. This crate knows only its number.
#[derive(Debug)]
pub struct Allocation {
    id: u64,
    owner: Weak<dyn Allocator>,
}

impl Allocation {
    /// An allocation that `owner` is to keep under its [`Allocation::id`].
    pub fn new(owner: Weak<dyn Allocator>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            owner,
        }
    }

    /// A number that no other allocation in the process has. So a device can tell a handle that is
    /// not its own.
    pub fn id(&self) -> u64 {
        self.id
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.upgrade() {
            owner.free(self.id);
        }
    }
}

/// A whole image of `f32` samples on a device.
#[derive(Clone, Debug)]
pub enum DeviceImage {
    /// It is in the host's memory, where the CPU works.
    Host(Arc<Planes>),
    /// It is in a device's own memory, laid out as [`Planes`] are.
    Resident {
        /// Its size in pixels.
        size: Size,
        /// The samples of a pixel.
        channels: usize,
        /// Where it is.
        allocation: Arc<Allocation>,
    },
}

impl DeviceImage {
    /// Its size in pixels.
    pub fn size(&self) -> Size {
        match self {
            Self::Host(planes) => planes.size(),
            Self::Resident { size, .. } => *size,
        }
    }

    /// Whether it is in a device's own memory.
    pub fn is_resident(&self) -> bool {
        matches!(self, Self::Resident { .. })
    }

    /// The samples of a pixel.
    pub fn channels(&self) -> usize {
        match self {
            Self::Host(planes) => planes.channels(),
            Self::Resident { channels, .. } => *channels,
        }
    }
}

/// A frame, in its file's own samples, where a device can read it.
#[derive(Clone, Debug)]
pub enum DeviceFrame {
    /// It is in the host's memory. Every device takes such a frame. A GPU sends up only the part
    /// that each tile reads, so that a frame need not fit in its memory.
    Host(Arc<Frame>),
    /// It is in the memory of the device that decoded it.
    Resident {
        /// How its bytes are to be read.
        format: FrameFormat,
        /// Where they are.
        allocation: Arc<Allocation>,
    },
}

impl DeviceFrame {
    /// Its size, layout and transfer.
    pub fn format(&self) -> FrameFormat {
        match self {
            Self::Host(frame) => frame.format(),
            Self::Resident { format, .. } => *format,
        }
    }
}

impl From<Frame> for DeviceFrame {
    fn from(frame: Frame) -> Self {
        Self::Host(Arc::new(frame))
    }
}
