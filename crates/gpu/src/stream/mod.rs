//! A *stream*: one thread's uploads, dispatches and downloads, which take effect in the order in
//! which they are asked for. Any number of streams may share a device.

mod dispatches;
mod mapping;
mod pool;
mod staging;
mod submitter;

use std::sync::Arc;

use florastack_core::{Fault, Size};
use wgpu::{Buffer, BufferUsages};

pub(crate) use dispatches::Dispatch;
pub(crate) use pool::StreamPool;
pub(crate) use staging::{Copying, Fetch, Rows, STAGING_BUFFERS, Span};

use crate::context::Context;
use crate::timing::Timings;
use dispatches::{Batch, COUNTER_BYTES, MOST_WORK};
use staging::Staging;
use submitter::Submitter;

/// An upload of no more bytes than this rides along with the next submission, which is cheaper than
/// a submission of its own.
const FEW_BYTES: usize = 256 << 10;

/// What the GPU's kernels have counted on one stream, and some further words that came with that.
pub(crate) struct Counted {
    /// How many JPEG blocks have been decoded since the last check.
    pub jpeg_blocks: u32,
    /// The words of the spans that were asked for, one after another.
    pub words: Vec<u32>,
}

/// One thread's ordered work for the GPU.
pub(crate) struct Stream {
    submitter: Submitter,
    staging: Staging,
    batch: Batch,
    /// What the counter of JPEG blocks stood at when it was last read. It wraps round.
    jpeg_blocks: u32,
}

impl Stream {
    /// A stream whose staging buffers each have `staging_bytes`. With `timings`, it waits after
    /// each batch of dispatches to read their times.
    pub fn new(
        context: &Arc<Context>,
        staging_bytes: usize,
        copying: Copying,
        timings: Option<Timings>,
    ) -> Result<Self, Fault> {
        Ok(Self {
            staging: Staging::new(staging_bytes, copying, timings),
            batch: Batch::new(context)?,
            submitter: Submitter::new(Arc::clone(context)),
            jpeg_blocks: 0,
        })
    }

    /// Makes its staging buffers now, so that no later transfer can run out of memory.
    pub fn allocate_staging(&mut self) -> Result<(), Fault> {
        self.staging.allocate(&self.submitter.context)
    }

    pub fn context(&self) -> &Context {
        &self.submitter.context
    }

    /// Changes where its times are added up, if anywhere.
    pub fn set_timings(&mut self, timings: Option<Timings>) {
        self.staging.timings = timings;
    }

    /// Runs a kernel. A very large region is cut into bands, so that no submission takes long.
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<(), Fault> {
        let width = dispatch.region.width();
        let tile_rows = dispatch.kernel.tile[1] as usize;
        let row_work = width * dispatch.effort;
        let band_rows = (MOST_WORK / row_work).max(1).next_multiple_of(tile_rows);
        for band in dispatch.region.tiles(Size::new(width, band_rows)) {
            self.batch.push(&self.submitter.context, dispatch, band)?;
            if self.batch.is_full() {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Copies whole words to `target`, from the byte `offset` on.
    pub fn upload(&mut self, target: &Buffer, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        if bytes.len() > FEW_BYTES {
            let one_row = Rows {
                count: 1,
                stride: bytes.len(),
                row: &|_| bytes,
            };
            return self.upload_rows(target, offset, &one_row);
        }
        // This write goes ahead of the next submission, so what must precede it is submitted first.
        if self.batch.uses(target) || self.submitter.has_commands() {
            self.flush()?;
        }
        let queue = &self.context().queue;
        queue.write_buffer(target, offset as u64, bytes);
        Ok(())
    }

    /// A new buffer that holds these whole words.
    pub fn new_buffer_with(&mut self, bytes: &[u8]) -> Result<Buffer, Fault> {
        let buffer = self.context().storage(bytes.len())?;
        self.upload(&buffer, 0, bytes)?;
        Ok(buffer)
    }

    /// Copies rows to `target`, from the byte `offset` on.
    pub fn upload_rows(
        &mut self,
        target: &Buffer,
        offset: usize,
        rows: &Rows,
    ) -> Result<(), Fault> {
        if rows.bytes() > FEW_BYTES {
            self.flush()?;
            let submitter = &mut self.submitter;
            return self.staging.upload(submitter, target, offset, rows);
        }
        let mut bytes = Vec::with_capacity(rows.bytes());
        for row in 0..rows.count {
            bytes.extend_from_slice((rows.row)(row));
            bytes.resize((row + 1) * rows.stride, 0);
        }
        self.upload(target, offset, &bytes)
    }

    /// Sets all of a buffer to zero.
    pub fn clear(&mut self, buffer: &Buffer) -> Result<(), Fault> {
        self.flush()?;
        self.submitter.encoder().clear_buffer(buffer, 0, None);
        Ok(())
    }

    /// Copies `source` to `target`, from the byte `offset` on.
    pub fn copy(&mut self, source: &Span, target: &Buffer, offset: usize) -> Result<(), Fault> {
        // Copies that follow one another share a submission.
        if !self.batch.is_empty() {
            self.flush()?;
        }
        let start = source.bytes.start as u64;
        let len = source.bytes.len() as u64;
        let encoder = self.submitter.encoder();
        encoder.copy_buffer_to_buffer(&source.buffer, start, target, offset as u64, len);
        Ok(())
    }

    /// Fills `out` with the bytes of `source`, which has as many.
    pub fn download(&mut self, source: &Span, out: &mut [u8]) -> Result<(), Fault> {
        self.flush()?;
        self.staging.download(&mut self.submitter, source, out)
    }

    /// Gives `take` the bytes of `source` piece by piece, in order. Each piece is a whole number of
    /// `unit`s, one of which must fit in a staging buffer.
    pub fn download_pieces(
        &mut self,
        source: &Span,
        unit: usize,
        take: impl FnMut(&[u8]),
    ) -> Result<(), Fault> {
        self.flush()?;
        let submitter = &mut self.submitter;
        self.staging.download_pieces(submitter, source, unit, take)
    }

    /// Waits for all work so far, and checks by the dispatch counter that every dispatch ran. It
    /// fetches the small `spans` in the same round trip.
    pub fn check_and_fetch(&mut self, spans: &[Span]) -> Result<Counted, Fault> {
        let fetch = self.start_fetching(spans)?;
        self.finish_fetching(fetch)
    }

    /// The first half of [`Stream::check_and_fetch`], which submits all and need not wait. Once it
    /// has returned, other streams may overwrite the spans. This one must take no further work
    /// before [`Stream::finish_fetching`].
    pub fn start_fetching(&mut self, spans: &[Span]) -> Result<Fetch, Fault> {
        if !self.batch.is_empty() {
            self.flush()?;
        }
        let mut wanted = vec![Span::new(&self.batch.counters, 0, COUNTER_BYTES)];
        wanted.extend_from_slice(spans);
        self.staging.start_fetching(&mut self.submitter, &wanted)
    }

    /// The second half of [`Stream::check_and_fetch`].
    pub fn finish_fetching(&mut self, fetch: Fetch) -> Result<Counted, Fault> {
        let mut counters = self.staging.finish_fetching(self.context(), fetch)?;
        let words = counters.split_off(COUNTER_BYTES / size_of::<u32>());

        let ran = counters[0];
        let recorded = self.batch.recorded;
        if ran != recorded {
            return Err(Fault::Wrong(format!("{ran} of {recorded} dispatches ran")));
        }
        let blocks_before = std::mem::replace(&mut self.jpeg_blocks, counters[1]);
        Ok(Counted {
            jpeg_blocks: self.jpeg_blocks.wrapping_sub(blocks_before),
            words,
        })
    }

    /// Lets go of the buffers that have been bound, so that those which nothing else holds are
    /// freed.
    pub fn forget_buffers(&mut self) {
        self.batch.forget_buffers();
    }

    /// Lets go of one of those buffers.
    pub fn forget_buffer(&mut self, buffer: &Buffer) {
        self.batch.forget_buffer(buffer);
    }

    /// Submits all work so far, without waiting for it.
    pub fn flush(&mut self) -> Result<(), Fault> {
        let kernels = self.batch.kernels();
        if !kernels.is_empty() {
            if let Some(timings) = self.staging.timings.clone()
                && self.context().has_timestamps()
            {
                return self.run_timed(&kernels, &timings);
            }
            self.batch.record(&mut self.submitter, None);
        }
        if self.submitter.has_commands() {
            self.submitter.submit()?;
        }
        Ok(())
    }

    /// Submits the batch, whose dispatches run `kernels`, and adds the time of each to `timings`.
    fn run_timed(&mut self, kernels: &[&str], timings: &Timings) -> Result<(), Fault> {
        // Each dispatch has a timestamp at its start and one at its end.
        let mut ticks = vec![[0_u64; 2]; kernels.len()];
        let count = 2 * kernels.len() as u32;
        let context = self.context();
        let timestamps = context.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count,
        });
        let bytes = size_of_val(&ticks[..]);
        let resolved =
            context.buffer(bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?;
        let seconds_a_tick = f64::from(context.queue.get_timestamp_period()) * 1e-9;

        self.batch.record(&mut self.submitter, Some(&timestamps));
        let encoder = self.submitter.encoder();
        encoder.resolve_query_set(&timestamps, 0..count, &resolved, 0);

        // This download is a cost of measuring, so it is not itself measured.
        self.set_timings(None);
        let source = Span::new(&resolved, 0, bytes);
        let out = bytemuck::cast_slice_mut(&mut ticks);
        self.staging.download(&mut self.submitter, &source, out)?;
        self.set_timings(Some(timings.clone()));

        for (kernel, [start, end]) in kernels.iter().zip(ticks) {
            let seconds = end.saturating_sub(start) as f64 * seconds_a_tick;
            timings.add(&format!("kernel {kernel}"), seconds);
        }
        Ok(())
    }
}
