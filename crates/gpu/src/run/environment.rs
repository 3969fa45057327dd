//! What a running graph needs of the GPU that it runs on.

use std::sync::Arc;

use florastack_core::{Fault, Planes};

use super::guards::Guards;
use crate::allocations::Allocations;
use crate::context::Context;
use crate::home::Home;
use crate::probe::Probe;
use crate::store::{Claim, LentBuffer, Store};
use crate::stream::{Copying, Stream, StreamPool};
use crate::timing::Timings;

/// The device, and the settings that its [`Gpu`](crate::Gpu) had when the work began.
#[derive(Clone)]
pub(crate) struct Environment {
    pub context: Arc<Context>,
    pub allocations: Arc<Allocations>,
    pub streams: Arc<StreamPool>,
    pub store: Arc<Store>,
    /// The bytes that the store may give out.
    pub room: usize,
    pub timings: Option<Timings>,
    pub guards: Guards,
    pub probe: Option<Probe>,
}

impl Environment {
    /// A new stream, whose staging buffers each have `staging_bytes`.
    pub fn stream(&self, staging_bytes: usize, copying: Copying) -> Result<Stream, Fault> {
        Stream::new(&self.context, staging_bytes, copying, self.timings.clone())
    }

    /// A stream from the pool. It is to be given back there unless its work fails.
    pub fn borrow_stream(&self) -> Result<Stream, Fault> {
        self.streams.borrow(&self.context, self.timings.clone())
    }

    /// Does some work on a stream from the pool, and submits it.
    pub fn on_stream<T>(
        &self,
        work: impl FnOnce(&mut Stream) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut stream = self.borrow_stream()?;
        let outcome = work(&mut stream)?;
        self.streams.give_back(stream)?;
        Ok(outcome)
    }

    /// See [`Store::lend`].
    pub fn lend(&self, bytes: usize) -> Result<LentBuffer, Fault> {
        self.store.lend(&self.context, bytes, self.room)
    }

    /// See [`Store::claim`].
    pub fn claim(&self, bytes: usize) -> Result<Claim, Fault> {
        self.store.claim(bytes, self.room)
    }

    /// Puts an image in a new buffer.
    pub fn upload(&self, stream: &mut Stream, planes: &Planes) -> Result<Home, Fault> {
        let bytes = bytemuck::cast_slice(planes.samples());
        let home = Home {
            buffer: self.guards.allocate(stream, bytes.len())?,
            offset: self.guards.offset(),
            rect: planes.rect(),
            channels: planes.channels(),
        };
        stream.upload(&home.buffer, home.offset, bytes)?;
        Ok(home)
    }
}
