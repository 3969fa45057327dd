//! Frames that stay on the GPU: decoding them there, and reaching parts of them from the host.

use std::sync::Arc;

use florastack_core::graph::InvalidGraph;
use florastack_core::{Bytes, DeviceFrame, Fault, Frame, FrameFormat, Lease, Pool, Rect, Scan};

use crate::allocations::DecodedFrame;
use crate::jpeg::UploadedScan;
use crate::run::environment::Environment;
use crate::runs::Runs;
use crate::stream::{Fetch, Span, Stream};

/// The compressed pixels of a JPEG on a GPU. They can be decoded any number of times, with no work
/// on the host, and take a fraction of the decoded frame's memory.
pub struct CompressedFrame(UploadedScan);

impl CompressedFrame {
    /// The GPU's memory that it takes, in bytes.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// Parts of a frame that are on their way to the host.
pub struct PendingParts {
    environment: Environment,
    stream: Stream,
    fetch: Fetch,
    runs: Runs,
    format: FrameFormat,
}

impl PendingParts {
    /// A frame in a buffer from `pool` that has the samples which converting those parts reads.
    /// All its other samples are arbitrary.
    pub fn wait(mut self, pool: &Pool) -> Result<Frame, Fault> {
        let mut bytes = room_on_host(pool, self.format)?;
        self.environment.context.guarded(|| {
            let packed = self.stream.finish_fetching(self.fetch)?.words;
            self.runs.spread(bytemuck::cast_slice(&packed), &mut bytes);
            self.environment.streams.give_back(self.stream)
        })?;
        Ok(Frame::new(self.format, Bytes::Pooled(bytes)))
    }
}

pub(crate) fn upload_scan(
    environment: &Environment,
    scan: &Scan,
) -> Result<Option<CompressedFrame>, Fault> {
    let uploaded = environment.on_stream(|stream| UploadedScan::new(environment, stream, scan))?;
    Ok(uploaded.map(CompressedFrame))
}

pub(crate) fn decode(
    environment: &Environment,
    CompressedFrame(scan): &CompressedFrame,
) -> Result<Option<DeviceFrame>, Fault> {
    let decoded = environment.on_stream(|stream| scan.decode(environment, stream))?;
    Ok(decoded.map(|frame| environment.allocations.add_frame(frame, scan.format)))
}

/// Fetches all of a frame, and checks that its first units arrived.
pub(crate) fn download(
    environment: &Environment,
    frame: &DeviceFrame,
    pool: &Pool,
) -> Result<Frame, Fault> {
    let decoded = behind(environment, frame)?;
    let mut bytes = room_on_host(pool, frame.format())?;
    let whole = Span::new(&decoded.samples.buffer, 0, bytes.len());
    environment.on_stream(|stream| stream.download(&whole, &mut bytes))?;
    if let Some(first_units) = &decoded.first_units {
        first_units.check_frame(&bytes)?;
    }
    Ok(Frame::new(frame.format(), Bytes::Pooled(bytes)))
}

pub(crate) fn request_parts(
    environment: &Environment,
    frame: &DeviceFrame,
    parts: &[Rect],
) -> Result<PendingParts, Fault> {
    let decoded = behind(environment, frame)?;
    let runs = Runs::of_parts(frame.format(), parts);
    let mut stream = environment.borrow_stream()?;
    let packed = runs.pack_on(&mut stream, &decoded.samples.buffer)?;
    let fetch = stream.start_fetching(&[packed])?;
    stream.forget_buffers();
    Ok(PendingParts {
        environment: environment.clone(),
        stream,
        fetch,
        runs,
        format: frame.format(),
    })
}

pub(crate) fn replace_parts(
    environment: &Environment,
    frame: &DeviceFrame,
    parts: &[Rect],
    source: &Frame,
) -> Result<DeviceFrame, Fault> {
    let samples = Arc::clone(&behind(environment, frame)?.samples);
    let runs = Runs::of_parts(frame.format(), parts);
    environment.on_stream(|stream| {
        runs.spread_on(stream, &runs.pack(&source.bytes), &samples.buffer)?;
        stream.check_and_fetch(&[])
    })?;
    let changed = DecodedFrame {
        samples,
        first_units: None,
    };
    Ok(environment.allocations.add_frame(changed, frame.format()))
}

/// The frame behind a handle.
fn behind(
    environment: &Environment,
    frame: &DeviceFrame,
) -> Result<Arc<DecodedFrame>, InvalidGraph> {
    match frame {
        DeviceFrame::Resident { allocation, .. } => environment.allocations.frame(allocation),
        DeviceFrame::Host(_) => Err(InvalidGraph {
            culprit: "frame",
            rule: "is not on the GPU",
        }),
    }
}

fn room_on_host(pool: &Pool, format: FrameFormat) -> Result<Lease, Fault> {
    pool.take(format.bytes()).map_err(|error| {
        let why = format!("the host has no room for one of its frames ({error})");
        Fault::DoesNotFit(why)
    })
}
