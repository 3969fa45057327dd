//! Moving bytes to and from the GPU through rings of reused *staging buffers*.
//!
//! The host fills or empties one of them while the GPU copies another. On a card that takes 29 GB/s
//! this way, wgpu's own `write_buffer` takes 4.6 GB/s, since it makes a new buffer at each call.

use std::collections::VecDeque;
use std::ops::Range;

use florastack_core::Fault;
use rayon::prelude::*;
use wgpu::{Buffer, BufferUsages, MapMode, WriteOnly};

use super::mapping::Mapping;
use super::submitter::Submitter;
use crate::context::Context;
use crate::timing::Timings;

/// The host fills one buffer, the GPU copies one, and the third covers the delay of mapping.
const UPLOAD_BUFFERS: usize = 3;
/// The host empties one buffer while the GPU fills the other.
const DOWNLOAD_BUFFERS: usize = 2;
/// How many staging buffers a stream has.
pub(crate) const STAGING_BUFFERS: usize = UPLOAD_BUFFERS + DOWNLOAD_BUFFERS;
/// One thread copies this many bytes at a time.
const COPY_BYTES: usize = 1 << 20;

/// Some bytes of a buffer on the GPU. Both ends are multiples of 4.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub buffer: Buffer,
    pub bytes: Range<usize>,
}

impl Span {
    pub fn new(buffer: &Buffer, start: usize, len: usize) -> Self {
        Self {
            buffer: buffer.clone(),
            bytes: start..start + len,
        }
    }
}

/// Rows of bytes on the host, which are to lie `stride` bytes apart on the GPU.
pub(crate) struct Rows<'a> {
    pub count: usize,
    /// This is a multiple of 4. A row may be shorter, and the rest is then arbitrary.
    pub stride: usize,
    /// The bytes of the row with this number.
    pub row: &'a (dyn Fn(usize) -> &'a [u8] + Sync),
}

impl Rows<'_> {
    /// The bytes that they take on the GPU.
    pub fn bytes(&self) -> usize {
        self.count * self.stride
    }

    /// Fills `part` with their bytes from `start` on.
    fn copy_into(&self, mut part: WriteOnly<[u8]>, start: usize) {
        let mut done = 0;
        while done < part.len() {
            let row = (self.row)((start + done) / self.stride);
            let skipped = (start + done) % self.stride;
            let bytes = row.get(skipped..).unwrap_or_default();
            let len = bytes.len().min(part.len() - done);
            part.slice(done..done + len).copy_from_slice(&bytes[..len]);
            done += self.stride - skipped;
        }
    }
}

/// Which threads copy bytes on the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Copying {
    /// Only the stream's own, which suits streams of which many run at once.
    OnThisThread,
    /// Those of rayon's pool.
    InParallel,
}

/// A copy from the GPU that has been asked for.
struct Arrival {
    mapping: Mapping,
    len: usize,
}

/// Some words that are on their way from the GPU.
pub(crate) struct Fetch {
    /// Those that have come already, if there were too many for one staging buffer.
    words: Vec<u32>,
    rest: Arrival,
}

/// The staging buffers of one stream, each of which is made when it is first needed.
pub(super) struct Staging {
    /// The size of each.
    buffer_bytes: usize,
    /// The one that was submitted longest ago comes first.
    uploads: VecDeque<Mapping>,
    downloads: Vec<Buffer>,
    copying: Copying,
    pub timings: Option<Timings>,
}

impl Staging {
    pub fn new(buffer_bytes: usize, copying: Copying, timings: Option<Timings>) -> Self {
        Self {
            buffer_bytes: buffer_bytes.next_multiple_of(wgpu::MAP_ALIGNMENT as usize),
            uploads: VecDeque::new(),
            downloads: Vec::new(),
            copying,
            timings,
        }
    }

    /// Makes all the buffers now, so that no later call can run out of memory.
    pub fn allocate(&mut self, context: &Context) -> Result<(), Fault> {
        while self.uploads.len() < UPLOAD_BUFFERS {
            self.uploads.push_back(self.new_upload_buffer(context)?);
        }
        self.download_buffer(context, DOWNLOAD_BUFFERS - 1)?;
        Ok(())
    }

    fn new_upload_buffer(&self, context: &Context) -> Result<Mapping, Fault> {
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        let buffer = context.buffer(self.buffer_bytes, usage)?;
        Ok(Mapping::request(buffer, MapMode::Write, None))
    }

    /// The upload buffer whose turn it is. It must be put at the back of the ring after its use.
    fn next_upload_buffer(&mut self, context: &Context) -> Result<Mapping, Fault> {
        if self.uploads.len() == UPLOAD_BUFFERS
            && let Some(oldest) = self.uploads.pop_front()
        {
            return Ok(oldest);
        }
        self.new_upload_buffer(context)
    }

    /// The download buffer that takes the piece with this number.
    fn download_buffer(&mut self, context: &Context, piece: usize) -> Result<Buffer, Fault> {
        let turn = piece % DOWNLOAD_BUFFERS;
        while self.downloads.len() <= turn {
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            self.downloads
                .push(context.buffer(self.buffer_bytes, usage)?);
        }
        Ok(self.downloads[turn].clone())
    }

    /// Copies `rows` to `target`, from the byte `offset` on.
    pub fn upload(
        &mut self,
        submitter: &mut Submitter,
        target: &Buffer,
        offset: usize,
        rows: &Rows,
    ) -> Result<(), Fault> {
        for start in (0..rows.bytes()).step_by(self.buffer_bytes) {
            let len = self.buffer_bytes.min(rows.bytes() - start);
            let mapping = self.next_upload_buffer(&submitter.context)?;
            let buffer = self.timed("upload: waiting", || mapping.wait(&submitter.context))?;
            self.timed("upload", || self.fill(&buffer, rows, start..start + len))?;
            buffer.unmap();

            let to = (offset + start) as u64;
            let encoder = submitter.encoder();
            encoder.copy_buffer_to_buffer(&buffer, 0, target, to, len as u64);
            let submission = submitter.submit()?;
            let mapping = Mapping::request(buffer, MapMode::Write, Some(submission));
            self.uploads.push_back(mapping);
        }
        Ok(())
    }

    /// Gives `take` the bytes of `source` piece by piece, in order. Each piece is a whole number of
    /// `unit`s.
    pub fn download_pieces(
        &mut self,
        submitter: &mut Submitter,
        source: &Span,
        unit: usize,
        mut take: impl FnMut(&[u8]),
    ) -> Result<(), Fault> {
        let piece_bytes = self.buffer_bytes / unit * unit;
        if piece_bytes == 0 {
            let why = "a row is longer than a staging buffer";
            return Err(Fault::DoesNotFit(why.into()));
        }
        let mut arrivals = VecDeque::new();
        let starts = source.bytes.clone().step_by(piece_bytes);
        for (piece, start) in starts.enumerate() {
            let buffer = &self.download_buffer(&submitter.context, piece)?;
            // The oldest piece is in the buffer whose turn has come again.
            if arrivals.len() == DOWNLOAD_BUFFERS
                && let Some(oldest) = arrivals.pop_front()
            {
                self.receive(&submitter.context, oldest, &mut take)?;
            }
            let len = piece_bytes.min(source.bytes.end - start);
            let encoder = submitter.encoder();
            encoder.copy_buffer_to_buffer(&source.buffer, start as u64, buffer, 0, len as u64);
            arrivals.push_back(send_for(submitter, buffer, len)?);
        }
        for arrival in arrivals {
            self.receive(&submitter.context, arrival, &mut take)?;
        }
        Ok(())
    }

    /// Fills `out` with the bytes of `source`, which has as many.
    pub fn download(
        &mut self,
        submitter: &mut Submitter,
        source: &Span,
        out: &mut [u8],
    ) -> Result<(), Fault> {
        let copying = self.copying;
        let mut done = 0;
        self.download_pieces(submitter, source, size_of::<u32>(), |piece| {
            let target = &mut out[done..done + piece.len()];
            done += piece.len();
            match copying {
                Copying::OnThisThread => target.copy_from_slice(piece),
                Copying::InParallel => target
                    .par_chunks_mut(COPY_BYTES)
                    .zip(piece.par_chunks(COPY_BYTES))
                    .for_each(|(to, from)| to.copy_from_slice(from)),
            }
        })
    }

    /// Asks for the words of some small spans, one after another. As many as fit in a staging
    /// buffer share one round trip to the GPU, and this does not wait for the last of those.
    pub fn start_fetching(
        &mut self,
        submitter: &mut Submitter,
        spans: &[Span],
    ) -> Result<Fetch, Fault> {
        let buffer = &self.download_buffer(&submitter.context, 0)?;
        let mut words = Vec::new();
        let mut filled = 0;
        for span in spans {
            let mut from = span.bytes.start;
            while from < span.bytes.end {
                if filled == self.buffer_bytes {
                    let rest = send_for(submitter, buffer, filled)?;
                    words = self.finish_fetching(&submitter.context, Fetch { words, rest })?;
                    filled = 0;
                }
                let len = (span.bytes.end - from).min(self.buffer_bytes - filled);
                submitter.encoder().copy_buffer_to_buffer(
                    &span.buffer,
                    from as u64,
                    buffer,
                    filled as u64,
                    len as u64,
                );
                from += len;
                filled += len;
            }
        }
        let rest = send_for(submitter, buffer, filled)?;
        Ok(Fetch { words, rest })
    }

    /// Waits for the words that were asked for.
    pub fn finish_fetching(&self, context: &Context, fetch: Fetch) -> Result<Vec<u32>, Fault> {
        let Fetch { mut words, rest } = fetch;
        let append = |bytes: &[u8]| words.extend(bytemuck::cast_slice::<_, u32>(bytes));
        self.receive(context, rest, append)?;
        Ok(words)
    }

    /// Writes the bytes `part` of `rows` to the start of a mapped buffer.
    fn fill(&self, buffer: &Buffer, rows: &Rows, part: Range<usize>) -> Result<(), Fault> {
        let mut view = buffer
            .get_mapped_range_mut(..part.len() as u64)
            .map_err(|error| Fault::Lost(error.to_string()))?;
        let mut rest = view.slice(..);
        let mut chunks = Vec::new();
        for start in part.clone().step_by(COPY_BYTES) {
            let (chunk, after) = rest.split_at(COPY_BYTES.min(part.end - start));
            chunks.push((chunk, start));
            rest = after;
        }
        let copy = |(chunk, start)| rows.copy_into(chunk, start);
        match self.copying {
            Copying::OnThisThread => chunks.into_iter().for_each(copy),
            Copying::InParallel => chunks.into_par_iter().for_each(copy),
        }
        Ok(())
    }

    /// Waits for a copy from the GPU, and gives `take` its bytes.
    fn receive(
        &self,
        context: &Context,
        arrival: Arrival,
        take: impl FnOnce(&[u8]),
    ) -> Result<(), Fault> {
        let buffer = self.timed("read-back: waiting", || arrival.mapping.wait(context))?;
        let view = buffer
            .get_mapped_range(..arrival.len as u64)
            .map_err(|error| Fault::Lost(error.to_string()))?;
        self.timed("read-back", || take(&view));
        drop(view);
        buffer.unmap();
        Ok(())
    }

    fn timed<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        match &self.timings {
            Some(timings) => timings.time(name, work),
            None => work(),
        }
    }
}

/// Submits the copies that fill the first `len` bytes of `buffer`, and asks for it to be mapped.
fn send_for(submitter: &mut Submitter, buffer: &Buffer, len: usize) -> Result<Arrival, Fault> {
    let submission = submitter.submit()?;
    let mapping = Mapping::request(buffer.clone(), MapMode::Read, Some(submission));
    Ok(Arrival { mapping, len })
}
