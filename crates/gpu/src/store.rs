//! The GPU's memory for all but merges: decoded frames, their thumbnails, and the work on those.
//!
//! Each frame needs buffers of the same few sizes, and a driver is slow to make a large one. So
//! they are reused. The store also keeps all that it gives out within the *room* that the budget
//! has for it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use florastack_core::Fault;
use wgpu::Buffer;

use crate::context::Context;

/// Between one power of two and the next, buffers come in this many sizes. So the compressed pixels
/// of one frame mostly fit the buffer of another.
const SIZES_AN_OCTAVE: usize = 16;

/// Lends out buffers, and counts the bytes that are taken.
#[derive(Default)]
pub(crate) struct Store(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    /// The one that was given back longest ago comes first.
    idle: Vec<Buffer>,
    claimed_bytes: usize,
}

/// Some of a store's room, which is free again when this is dropped.
pub(crate) struct Claim {
    bytes: usize,
    store: Arc<Store>,
}

/// A buffer that goes back to its store when it is dropped.
///
/// The GPU's queue keeps its order, so the next borrower cannot overwrite what a dispatch has yet
/// to read, provided that the dispatch has been submitted.
pub(crate) struct LentBuffer {
    pub buffer: Buffer,
    claim: Claim,
}

impl Store {
    /// Takes `bytes` of the room for buffers that the caller makes. It fails with
    /// [`Fault::DoesNotFit`] if more than `room` bytes would then be taken.
    pub fn claim(self: &Arc<Self>, bytes: usize, room: usize) -> Result<Claim, Fault> {
        let mut stock = self.stock();
        let Some(spare_bytes) = room.checked_sub(stock.claimed_bytes + bytes) else {
            let why = "its memory has no room for more beside the merge";
            return Err(Fault::DoesNotFit(why.into()));
        };
        while stock.idle.iter().map(Buffer::size).sum::<u64>() > spare_bytes as u64 {
            stock.idle.remove(0);
        }
        stock.claimed_bytes += bytes;
        Ok(Claim {
            bytes,
            store: Arc::clone(self),
        })
    }

    /// A buffer of at least `bytes`, with arbitrary contents. It fails as [`Store::claim`] does.
    pub fn lend(
        self: &Arc<Self>,
        context: &Context,
        bytes: usize,
        room: usize,
    ) -> Result<LentBuffer, Fault> {
        let step = (bytes.next_power_of_two() / 2 / SIZES_AN_OCTAVE).max(size_of::<u32>());
        let bytes = bytes.max(1).next_multiple_of(step);
        let idle = self.take_idle(bytes);
        let claim = self.claim(bytes, room)?;
        let buffer = match idle {
            Some(buffer) => buffer,
            None => context.storage(bytes)?,
        };
        Ok(LentBuffer { buffer, claim })
    }

    /// Frees the idle buffers.
    pub fn release(&self) {
        self.stock().idle.clear();
    }

    fn take_idle(&self, bytes: usize) -> Option<Buffer> {
        let idle = &mut self.stock().idle;
        let position = idle.iter().rposition(|idle| idle.size() == bytes as u64)?;
        Some(idle.remove(position))
    }

    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.store.stock().claimed_bytes -= self.bytes;
    }
}

impl Drop for LentBuffer {
    fn drop(&mut self) {
        self.claim.store.stock().idle.push(self.buffer.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_stay_within_the_room_and_free_it_when_they_end() {
        let store = Arc::new(Store::default());
        let first = store.claim(60, 100).unwrap();
        assert!(matches!(store.claim(41, 100), Err(Fault::DoesNotFit(_))));
        let _second = store.claim(40, 100).unwrap();
        drop(first);
        assert!(store.claim(60, 100).is_ok());
    }
}
