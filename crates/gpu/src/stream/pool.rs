//! Lending streams for short pieces of work, such as decoding one frame or measuring it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use florastack_core::Fault;

use super::{Copying, Stream};
use crate::context::Context;
use crate::timing::Timings;

/// The size of their staging buffers. Drivers are slow to make large ones.
const STAGING_BYTES: usize = 2 << 20;

/// The streams of one GPU that no thread is using. There are as many as were ever used at once.
#[derive(Default)]
pub(crate) struct StreamPool {
    idle: Mutex<Vec<Stream>>,
}

impl StreamPool {
    /// A stream with no work on it. One on which anything fails is to be dropped, not given back.
    pub fn borrow(
        &self,
        context: &Arc<Context>,
        timings: Option<Timings>,
    ) -> Result<Stream, Fault> {
        let idle = self.idle().pop();
        match idle {
            Some(mut stream) => {
                // It may last have worked for another stack.
                stream.set_timings(timings);
                Ok(stream)
            }
            None => Stream::new(context, STAGING_BYTES, Copying::OnThisThread, timings),
        }
    }

    /// Takes a stream back, and submits what is left on it.
    pub fn give_back(&self, mut stream: Stream) -> Result<(), Fault> {
        stream.flush()?;
        stream.forget_buffers();
        self.idle().push(stream);
        Ok(())
    }

    /// Frees the streams that are not in use.
    pub fn release(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Stream>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
