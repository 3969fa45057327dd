//! The table behind the handles to images and frames that are on a GPU.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use florastack_core::graph::InvalidGraph;
use florastack_core::{Allocation, Allocator, DeviceFrame, DeviceImage, FrameFormat};

use crate::home::Home;
use crate::jpeg::FirstUnits;
use crate::store::LentBuffer;

/// A frame that was decoded on the GPU, and stays there.
pub(crate) struct DecodedFrame {
    /// The frame's bytes, laid out as on the host.
    pub samples: Arc<LentBuffer>,
    /// What a download must start with, unless parts of the frame have been replaced.
    pub first_units: Option<Arc<FirstUnits>>,
}

enum Held {
    Image {
        home: Home,
        /// If its buffer is the store's, this keeps it from being lent again.
        _loan: Option<LentBuffer>,
    },
    Frame(Arc<DecodedFrame>),
}

/// What one GPU holds for its callers, by [`Allocation::id`]. An entry goes with its last handle.
#[derive(Default)]
pub(crate) struct Allocations {
    table: Mutex<HashMap<u64, Held>>,
}

impl Allocations {
    /// A handle to a whole image, which nothing may write from here on.
    pub fn add_image(self: &Arc<Self>, home: Home, loan: Option<LentBuffer>) -> DeviceImage {
        DeviceImage::Resident {
            size: home.rect.size(),
            channels: home.channels,
            allocation: self.add(Held::Image { home, _loan: loan }),
        }
    }

    /// A handle to a decoded frame.
    pub fn add_frame(self: &Arc<Self>, frame: DecodedFrame, format: FrameFormat) -> DeviceFrame {
        DeviceFrame::Resident {
            format,
            allocation: self.add(Held::Frame(Arc::new(frame))),
        }
    }

    /// The image behind a handle.
    pub fn image(&self, allocation: &Allocation) -> Result<Home, InvalidGraph> {
        match self.table().get(&allocation.id()) {
            Some(Held::Image { home, .. }) => Ok(home.clone()),
            _ => Err(elsewhere("image")),
        }
    }

    /// The frame behind a handle.
    pub fn frame(&self, allocation: &Allocation) -> Result<Arc<DecodedFrame>, InvalidGraph> {
        match self.table().get(&allocation.id()) {
            Some(Held::Frame(frame)) => Ok(Arc::clone(frame)),
            _ => Err(elsewhere("frame")),
        }
    }

    fn add(self: &Arc<Self>, held: Held) -> Arc<Allocation> {
        let owner: Weak<Self> = Arc::downgrade(self);
        let allocation = Allocation::new(owner);
        self.table().insert(allocation.id(), held);
        Arc::new(allocation)
    }

    fn table(&self) -> MutexGuard<'_, HashMap<u64, Held>> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Allocator for Allocations {
    fn free(&self, id: u64) {
        self.table().remove(&id);
    }
}

fn elsewhere(culprit: &'static str) -> InvalidGraph {
    InvalidGraph {
        culprit,
        rule: "is on another device",
    }
}
