//! Getting the audited parts of a frame to the host, without holding up the GPU.

use florastack_core::{DeviceFrame, Fault, PlacedFrame, Pool, Rect};
use florastack_gpu::{Gpu, PendingParts};

/// The means to reach frames that are on the GPU.
#[derive(Clone)]
pub(in crate::pipeline::merging) struct Fetcher {
    /// There is none for a device that stands in for a GPU, whose frames are all on the host.
    pub gpu: Option<Gpu>,
    pub pool: Pool,
}

/// A frame whose audited parts are on the host, or on their way there.
pub(super) struct Fetched {
    placed: PlacedFrame,
    pending: Option<PendingParts>,
    pool: Pool,
}

impl Fetcher {
    /// Asks for `parts` of a frame, unless the host has all of it. This does not wait, and holds no
    /// frame on the GPU.
    pub(super) fn request(
        &self,
        mut placed: PlacedFrame,
        parts: &[Rect],
    ) -> Result<Fetched, Fault> {
        let is_resident = |frame: &mut DeviceFrame| matches!(frame, DeviceFrame::Resident { .. });
        let mut pending = None;
        if let Some(gpu) = &self.gpu
            && let Some(frame) = placed.frame.take_if(is_resident)
        {
            pending = Some(gpu.request_parts(&frame, parts)?);
        }
        Ok(Fetched {
            placed,
            pending,
            pool: self.pool.clone(),
        })
    }
}

impl Fetched {
    /// Whether the parts have to come from the GPU.
    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// The frame on the host. Only the parts that were asked for are sure to be right.
    pub fn wait(mut self) -> Result<PlacedFrame, Fault> {
        if let Some(pending) = self.pending {
            self.placed.frame = Some(pending.wait(&self.pool)?.into());
        }
        Ok(self.placed)
    }
}
