//! [`MemoryPlan`]: how the host's memory budget is spent.
//!
//! A smaller budget first means fewer frames in flight. If that is not enough, the canvas is cut
//! into horizontal *bands*, and the frames are read again for each. Neither changes the picture. A
//! GPU plans its own memory, by cutting a band into tiles. If it decodes the frames itself, it may
//! ask for more bands.

use std::sync::Arc;

use florastack_align::Thumbnail;
use florastack_core::{Device, FrameFormat, MergeRequest, PlacedFrame, Pose, Rect, Size};
use florastack_cpu::Cpu;
use florastack_stack::{MOST_SAMPLED_FRAMES, Pass};

use super::samples::thumbnail_size;
use crate::error::Error;
use crate::pipeline::reading::residency::Residency;
use crate::pipeline::setup::Setup;
use crate::runtime::attempt::{Attempt, Processor};
use crate::runtime::ordered::Pace;

/// The program's code and its small allocations.
const BASE_BYTES: usize = 40 << 20;
/// What a thread keeps from one graph to the next: its stack, its rings of rows at their largest,
/// and images that wait for reuse. About 6 MiB were measured with frames of 12 megapixels.
const BYTES_FOR_EACH_THREAD: usize = 8 << 20;
/// Small frames give work to few threads, so all threads together keep no more than this for each
/// pixel of the canvas.
const THREAD_BYTES_PER_PIXEL: usize = 48;
/// The libraries that were loaded to look for a GPU stay in memory even if none is used.
const SEARCH_BYTES: usize = 64 << 20;
/// What a graphics driver keeps in the host's memory.
const DRIVER_BYTES: usize = 160 << 20;
/// A frame in flight has a thumbnail, a pyramid and their working images, which take this many
/// bytes for each pixel of the thumbnail.
const BYTES_PER_THUMBNAIL_PIXEL: usize = 56;
/// The pyramid of the reference frame, which a result keeps, has two floats for each pixel of the
/// thumbnail and a third more in its further levels.
const KEPT_BYTES_PER_THUMBNAIL_PIXEL: usize = 11;
/// Looking for layers takes this many bytes for each pixel of the thumbnail. Keeping them apart
/// takes more, which is not asked of a stack that may have none.
const STUDY_BYTES_PER_THUMBNAIL_PIXEL: usize = 130;
/// Working out a depth map takes this many bytes for each of its pixels.
const BYTES_PER_DEPTH_PIXEL: usize = 100;
/// Frames in flight take at most this part of the budget.
const IN_FLIGHT_PARTS: usize = 4;
/// With a GPU, this many frames may be ready beyond those that the threads are working on.
const READY_FOR_GPU: usize = 4;
/// A GPU whose memory is limited takes frames in batches, so this many are read meanwhile.
const READY_FOR_LIMITED_GPU: usize = 20;
/// Frames count as small if their thumbnails are reduced by no more than this factor.
const LARGEST_FACTOR_OF_SMALL_FRAMES: usize = 2;
/// A band of fewer rows than this would be nearly all border.
const THINNEST_BAND: usize = 32;
/// A budget must allow the first pass in this many bands. With more, the frames would be read too
/// often to be of use, and a further pass that needs more for each row might not fit at all.
const MOST_BANDS: usize = 12;

/// What one picture of a stack needs of the host's memory, apart from the merge itself.
#[derive(Clone, Copy)]
pub(crate) struct MemoryPlan {
    canvas: Size,
    /// [`Setup::gpu_format`].
    gpu_format: Option<FrameFormat>,
    /// The bytes of one frame in flight.
    frame_bytes: usize,
    /// The bytes of the result, and of the analysis between the passes.
    result_bytes: usize,
    /// The further bytes of a frame that is being decoded.
    decoding_bytes: usize,
    /// The bytes of the first pass on the CPU, in [`MOST_BANDS`].
    least_merge_bytes: usize,
    /// The most that is needed for a while between or after the passes, when no frame is in flight.
    afterwards_bytes: usize,
}

/// The bytes that a finished result holds on to: its picture, and perhaps the depth. The other
/// planes of a hyperstack wait on the disk.
pub(crate) fn kept_bytes(setup: &Setup, has_depth: bool) -> usize {
    let canvas = setup.subject.canvas;
    let pyramid_bytes = KEPT_BYTES_PER_THUMBNAIL_PIXEL * thumbnail_size(canvas).area();
    let mut bytes = setup.picture_bytes() + pyramid_bytes;
    if has_depth {
        bytes += depth_maps_bytes(canvas);
    }
    bytes
}

/// The depth and its confidence, at the size of the picture.
fn depth_maps_bytes(canvas: Size) -> usize {
    2 * size_of::<f32>() * canvas.area()
}

/// What `pass` needs on the CPU for one of [`MOST_BANDS`], from the middle of its area.
fn least_merge_bytes(pass: &Pass) -> usize {
    let size = pass.area.size();
    let rows = size.height.div_ceil(MOST_BANDS).max(THINNEST_BAND);
    let bands: Vec<Rect> = pass.area.tiles(Size::new(size.width, rows)).collect();
    Cpu::new().host_bytes(&MergeRequest {
        graph: Arc::clone(&pass.graph),
        window: bands[(bands.len() - 1) / 2],
        example: &PlacedFrame::pose_only(&Pose::IDENTITY, size, size),
    })
}

/// How the area of a pass is cut.
pub(crate) struct Bands {
    /// The band to merge now.
    pub first: Rect,
    /// The area that is left for later. It is empty if all fits at once.
    pub rest: Rect,
    /// What is left of the budget, which the merge may spend on speed.
    pub spare_bytes: usize,
}

impl MemoryPlan {
    /// The plan for a picture of `frame_count` frames by the method that starts with `first_pass`.
    pub fn new(setup: &Setup, frame_count: usize, first_pass: &Pass) -> Self {
        let subject = &setup.subject;
        let canvas = subject.canvas;
        let thumbnail_pixels = thumbnail_size(canvas).area();

        let sampled_frame_bytes = thumbnail_pixels * subject.colours * size_of::<u16>();
        let sampled_bytes = frame_count.min(MOST_SAMPLED_FRAMES) * sampled_frame_bytes;
        let depth_bytes = match first_pass.depth_shape() {
            Some((pixels, _channels)) => BYTES_PER_DEPTH_PIXEL * pixels.area(),
            None => 0,
        };
        let mut finishing_bytes = setup.turning_bytes();
        if first_pass.depth_shape().is_some() {
            finishing_bytes += depth_maps_bytes(canvas);
        }
        let study_bytes = STUDY_BYTES_PER_THUMBNAIL_PIXEL * thumbnail_pixels;
        Self {
            canvas,
            gpu_format: setup.gpu_format,
            frame_bytes: setup.frame_bytes + BYTES_PER_THUMBNAIL_PIXEL * thumbnail_pixels,
            result_bytes: setup.picture_bytes() + sampled_bytes + depth_bytes,
            decoding_bytes: setup.decoding_bytes,
            least_merge_bytes: least_merge_bytes(first_pass),
            afterwards_bytes: finishing_bytes.max(study_bytes),
        }
    }

    /// The smallest budget with which the CPU makes the picture.
    pub fn least_bytes(&self) -> usize {
        let afterwards = base_bytes(self.canvas) + self.result_bytes + self.afterwards_bytes;
        self.least_while_merging().max(afterwards)
    }

    /// The bytes that are free for a study, when no pass is running.
    pub fn spare_between_passes(&self, attempt: &Attempt) -> usize {
        let taken = base_bytes(self.canvas) + driver_bytes(attempt) + self.result_bytes;
        attempt.budget.bytes.saturating_sub(taken)
    }

    fn least_while_merging(&self) -> usize {
        let reading = self.frame_bytes + self.decoding_bytes;
        base_bytes(self.canvas) + self.result_bytes + reading + self.least_merge_bytes
    }

    /// How many threads read frames, and how far ahead of the merge.
    pub fn pace(&self, attempt: &Attempt) -> Pace {
        let threads = rayon::current_num_threads();
        let mut pace = if let Some(residency) = Residency::find(attempt, self.gpu_format) {
            // The workers mostly wait for the GPU, so there may be more of them than cores.
            let ahead = residency.frames - 1;
            let has_own_threads = attempt.resources.has_own_threads();
            Pace {
                workers: if has_own_threads { threads } else { ahead },
                ahead,
            }
        } else if attempt.expects_gpu() {
            let ready = match attempt.budget.stated_vram {
                Some(_) => READY_FOR_LIMITED_GPU,
                None => READY_FOR_GPU,
            };
            Pace {
                workers: threads,
                ahead: threads + ready,
            }
        } else if threads > 1 {
            // On the CPU, reading is about a quarter of the work, on the same cores as the rest.
            // Aligning takes as long at any size, so for small frames it is most of the work.
            let mut workers = threads.div_ceil(2);
            if Thumbnail::factor_for(self.canvas) <= LARGEST_FACTOR_OF_SMALL_FRAMES {
                workers = threads;
            }
            // Frames are merged two at a time, and the next two must be ready by then.
            Pace {
                workers,
                ahead: workers + 1,
            }
        } else {
            Pace::ONE_AT_A_TIME
        };
        let affordable = attempt.budget.bytes / IN_FLIGHT_PARTS / self.frame_bytes;
        // One of those is the frame that is being merged.
        pace.ahead = pace.ahead.min(affordable.saturating_sub(1));
        // Frames that are read ahead take at most half of what the merge can do without.
        let least_bytes = self.least_while_merging() + driver_bytes(attempt);
        let surplus = attempt.budget.bytes.saturating_sub(least_bytes);
        let reading_bytes = self.frame_bytes + self.decoding_bytes;
        pace.ahead = pace.ahead.min(surplus / 2 / reading_bytes);
        pace
    }

    /// Cuts the window of `request` into the fewest bands that fit the budget.
    pub fn bands(
        &self,
        attempt: &Attempt,
        processor: &Processor,
        request: &MergeRequest,
    ) -> Result<Bands, Error> {
        let area = request.window;
        let other_bytes = self.bytes_beside_merge(attempt, processor);
        let mut rows = area.height();
        if let Some(gpu) = &processor.gpu
            && request.example.is_resident()
        {
            rows = rows.div_ceil(gpu.best_band_count(request));
        }
        loop {
            let bands: Vec<Rect> = area.tiles(Size::new(area.width(), rows)).collect();
            // The middle band needs most, since it has a border on both sides.
            let largest = MergeRequest {
                window: bands[(bands.len() - 1) / 2],
                ..request.clone()
            };
            let needed = other_bytes + processor.device.host_bytes(&largest);
            let budget = &attempt.budget;
            let is_thinnest = rows <= THINNEST_BAND;
            if needed > budget.bytes && is_thinnest {
                // A GPU gives way to the CPU. That goes on if the budget was accepted at the start,
                // since failing now would lose the work that has been done.
                let least = if processor.is_gpu {
                    needed
                } else {
                    self.least_bytes()
                };
                budget.require(least, self.canvas)?;
            }
            if needed <= budget.bytes || is_thinnest {
                let first = bands[0];
                return Ok(Bands {
                    first,
                    rest: Rect {
                        y0: first.y1,
                        ..area
                    },
                    spare_bytes: budget.bytes.saturating_sub(needed),
                });
            }
            // An eighth more bands each time keeps the search short when there must be many.
            let more_bands = bands.len() + bands.len().div_ceil(8);
            rows = area.height().div_ceil(more_bands).min(rows - 1);
        }
    }

    fn bytes_beside_merge(&self, attempt: &Attempt, processor: &Processor) -> usize {
        let pace = self.pace(attempt);
        let in_flight = pace.ahead + 1;
        let being_decoded = pace.workers.min(pace.ahead).max(1);
        let mut bytes = base_bytes(self.canvas) + driver_bytes(attempt) + self.result_bytes;
        bytes += in_flight * self.frame_bytes + being_decoded * self.decoding_bytes;
        if processor.is_gpu {
            // The audit holds on to one more frame.
            bytes += self.frame_bytes;
        }
        bytes
    }
}

/// What the program and its threads take while they work on frames of `canvas`.
pub(crate) fn base_bytes(canvas: Size) -> usize {
    let of_threads = BYTES_FOR_EACH_THREAD * rayon::current_num_threads();
    BASE_BYTES + of_threads.min(THREAD_BYTES_PER_PIXEL * canvas.area())
}

/// What graphics drivers take. One that was loaded stays, whether or not its GPU is used.
pub(crate) fn driver_bytes(attempt: &Attempt) -> usize {
    let compute = &attempt.resources.compute;
    if compute.may_hold_driver() {
        DRIVER_BYTES
    } else if compute.seeks_gpu() {
        SEARCH_BYTES
    } else {
        0
    }
}
