//! [`Decoder`]: turns the files of one stack into samples, on the GPU where that helps, and spares
//! frames a second decoding where there is memory for that.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use florastack_core::{Device, DeviceFrame, Fault, Size};
use florastack_gpu::{CompressedFrame, Gpu};
use florastack_io::{Decoded, Developing, Encoded, JpegScan, Metadata, Reading};

use super::frame::{DecodedFrame, DevicePixels, Pixels};
use super::residency::{Residency, is_worth_a_gpu};
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;
use crate::source::frame_ref::FrameRef;

/// A probed frame is kept if it takes at most this part of the budget. At most eight are probed.
const PROBED_FRAME_PARTS: usize = 64;
/// Of the frames that stay on the GPU, the CPU decodes one in this many too, to check them.
const FRAMES_FOR_EACH_AUDIT: usize = 128;
/// The CPU decodes a few JPEGs of fewer pixels than this in the time that a GPU takes to start.
const FEWEST_PIXELS_TO_WAIT: usize = 12 << 20;

/// One frame that is to be decoded.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub source: &'a FrameRef,
    /// Its place among the frames as the user gave them.
    pub position: usize,
    /// How it is developed if it is a RAW frame.
    pub developing: Developing,
}

/// When a GPU decodes a JPEG whose samples are wanted on the host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GpuUse {
    /// Only if it has passed its self-test by then.
    IfReady,
    /// A large frame waits for that. This is sooner if the CPU has more frames than threads.
    Awaited,
}

/// What is kept from the decoding of one stack's frames, by position.
#[derive(Default)]
pub(super) struct Decoder {
    /// Frames that were decoded for probing, until the first pass takes them.
    probed: Mutex<HashMap<usize, DecodedFrame>>,
    /// Frames that stay on the GPU, compressed, for further passes.
    on_gpu: Mutex<HashMap<usize, Arc<KeptOnGpu>>>,
    /// The frames that have been checked against the CPU's decoding.
    audited: Mutex<HashSet<usize>>,
}

struct KeptOnGpu {
    compressed: CompressedFrame,
    metadata: Metadata,
}

impl Decoder {
    /// A frame's samples on the host. A GPU may decode them, since both give the same.
    pub fn decode(
        &self,
        attempt: &Attempt,
        wanted: Wanted,
        gpu_use: GpuUse,
    ) -> Result<DecodedFrame, Failure> {
        if let Some(decoded) = lock(&self.probed).remove(&wanted.position) {
            return Ok(decoded);
        }
        let reading = reading(attempt, wanted);
        let Some(encoded) = open(wanted, &reading)? else {
            let decoded = wanted.source.read(wanted.position, &reading)?;
            return Ok(on_host(decoded, false));
        };
        let jpeg = encoded.jpeg_scan();
        let is_plain_jpeg = jpeg.is_some();
        if let Some(JpegScan { scan, metadata }) = jpeg
            && let Some(gpu) = gpu_for_decoding(attempt, gpu_use, scan.size)
            && let Some(frame) = gpu.decode(&scan)?
        {
            let mut decoded = resident(&gpu, frame, metadata);
            decoded.pixels = DevicePixels::Host(decoded.pixels.into_host(attempt)?);
            return Ok(decoded);
        }
        let decoded = decode_on_cpu(wanted, &encoded, &reading)?;
        Ok(on_host(decoded, is_plain_jpeg))
    }

    /// A frame's samples on the GPU, or on the host if the GPU cannot decode this one. The frame
    /// at the position `audited` is among those that the CPU decodes too.
    pub fn decode_to_stay(
        &self,
        attempt: &Attempt,
        wanted: Wanted,
        residency: &Residency,
        audited: usize,
    ) -> Result<DecodedFrame, Failure> {
        let gpu = &residency.gpu;
        let kept = lock(&self.on_gpu).get(&wanted.position).cloned();
        if let Some(kept) = kept
            && let Some(frame) = gpu.decompress(&kept.compressed)?
        {
            return Ok(resident(gpu, frame, kept.metadata.clone()));
        }

        let reading = reading(attempt, wanted);
        let Some(encoded) = open(wanted, &reading)? else {
            return self.decode(attempt, wanted, GpuUse::IfReady);
        };
        let probed = lock(&self.probed).remove(&wanted.position);
        let by_cpu = || match probed {
            Some(probed) if !probed.pixels.stem_from_gpu() => Ok(probed),
            _ => decode_on_cpu(wanted, &encoded, &reading).map(|decoded| on_host(decoded, false)),
        };
        let Some(decoded) = self.upload_and_decode(wanted, &encoded, residency)? else {
            return by_cpu();
        };
        if self.is_due_for_audit(wanted.position, audited) {
            let by_cpu = by_cpu()?;
            let compare = || compare_decodings(attempt, &decoded, by_cpu);
            attempt.timings.time("audit", compare)?;
        }
        Ok(decoded)
    }

    /// Decodes a JPEG on the GPU, and keeps it there compressed if it fits. This gives `None` for
    /// any other file, if the GPU has no room, or if the data is damaged.
    fn upload_and_decode(
        &self,
        wanted: Wanted,
        encoded: &Encoded,
        residency: &Residency,
    ) -> Result<Option<DecodedFrame>, Fault> {
        let gpu = &residency.gpu;
        let Some(JpegScan { scan, metadata }) = encoded.jpeg_scan() else {
            return Ok(None);
        };
        let Some(compressed) = gpu.upload_scan(&scan)? else {
            return Ok(None);
        };
        let Some(frame) = gpu.decompress(&compressed)? else {
            return Ok(None);
        };
        let mut on_gpu = lock(&self.on_gpu);
        let kept_bytes: usize = on_gpu.values().map(|kept| kept.compressed.bytes()).sum();
        if kept_bytes + compressed.bytes() <= residency.keeping_bytes {
            let kept = KeptOnGpu {
                compressed,
                metadata: metadata.clone(),
            };
            on_gpu.insert(wanted.position, Arc::new(kept));
        }
        Ok(Some(resident(gpu, frame, metadata)))
    }

    /// Whether a frame is in the audit's sample, and has not had its turn. The sample includes the
    /// frame at the position `audited`.
    fn is_due_for_audit(&self, position: usize, audited: usize) -> bool {
        let distance = position.abs_diff(audited);
        distance.is_multiple_of(FRAMES_FOR_EACH_AUDIT) && lock(&self.audited).insert(position)
    }

    /// Spares a probed frame its second decoding, if there is memory to spare. The frame must be as
    /// [`Decoder::decode`] gave it.
    pub fn keep_probed(&self, attempt: &Attempt, position: usize, decoded: DecodedFrame) {
        let budget = &attempt.budget;
        let is_small = decoded.pixels.format().bytes() <= budget.bytes / PROBED_FRAME_PARTS;
        // A RAW frame must be decoded again, with the development of the reference frame.
        let is_raw = decoded.metadata.development.is_some();
        if budget.has_spare_memory && is_small && !is_raw {
            lock(&self.probed).insert(position, decoded);
        }
    }
}

fn lock<T>(kept: &Mutex<T>) -> MutexGuard<'_, T> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The GPU that is to decode a JPEG of this size for the host, if any.
fn gpu_for_decoding(attempt: &Attempt, gpu_use: GpuUse, size: Size) -> Option<Gpu> {
    if !is_worth_a_gpu(size) {
        return None;
    }
    let gpu = if gpu_use == GpuUse::Awaited && size.area() >= FEWEST_PIXELS_TO_WAIT {
        attempt.awaited_gpu()
    } else {
        attempt.ready_gpu()
    };
    gpu.filter(|gpu| !gpu.adapter().software)
}

fn reading(attempt: &Attempt, wanted: Wanted) -> Reading {
    Reading {
        pool: attempt.resources.pool.clone(),
        developing: wanted.developing,
        helpers: attempt.resources.thread_count() - 1,
    }
}

/// Opens a frame's file, if it has one of its own.
fn open(wanted: Wanted, reading: &Reading) -> Result<Option<Encoded>, Failure> {
    let FrameRef::File(entry) = wanted.source else {
        return Ok(None);
    };
    match florastack_io::open(entry, reading) {
        Ok(encoded) => Ok(Some(encoded)),
        Err(error) => Err(wanted.source.reading_error(wanted.position, error).into()),
    }
}

fn decode_on_cpu(wanted: Wanted, encoded: &Encoded, reading: &Reading) -> Result<Decoded, Failure> {
    let naming_the_frame = |error| wanted.source.reading_error(wanted.position, error).into();
    encoded.decode(reading).map_err(naming_the_frame)
}

fn on_host(decoded: Decoded, is_plain_jpeg: bool) -> DecodedFrame {
    DecodedFrame {
        pixels: DevicePixels::Host(Pixels::decoded_by_cpu(decoded.frame)),
        is_plain_jpeg,
        metadata: decoded.metadata,
    }
}

fn resident(gpu: &Gpu, frame: DeviceFrame, metadata: Metadata) -> DecodedFrame {
    DecodedFrame {
        pixels: DevicePixels::Resident {
            gpu: Box::new(gpu.clone()),
            frame,
        },
        is_plain_jpeg: true,
        metadata,
    }
}

/// Fails unless the GPU and the CPU have decoded a JPEG alike, to the last bit.
fn compare_decodings(
    attempt: &Attempt,
    by_gpu: &DecodedFrame,
    by_cpu: DecodedFrame,
) -> Result<(), Fault> {
    let by_gpu = by_gpu.pixels.clone().into_host(attempt)?;
    let by_cpu = by_cpu.pixels.into_host(attempt)?;
    if !by_gpu.frame().has_samples_of(by_cpu.frame()) {
        return Err(Fault::Wrong("a decoded JPEG differs from the CPU's".into()));
    }
    Ok(())
}
