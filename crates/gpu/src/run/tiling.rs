//! Fitting a merge into a budget of GPU memory, and into the adapter's limit on one buffer.

use florastack_core::graph::{Graph, Plan};
use florastack_core::{DeviceFrame, Fault, MergeRequest, Rect, Size};

use super::guards::Guards;
use super::slots::{Slots, most_bytes};
use crate::context::BLOCK_BYTES;
use crate::stream::STAGING_BUFFERS;

/// With staging buffers this large, the cost of a submission vanishes beside that of its copy.
const MOST_STAGING_BYTES: usize = 16 << 20;
/// No staging buffer is smaller than a page.
const LEAST_STAGING_BYTES: usize = 4096;
/// The staging buffers together take at most one part in this many of the budget.
const STAGING_SHARE: usize = 8;
/// Each kind of memory may have a block that is nearly empty, and small buffers leave gaps.
const WASTED_BYTES: usize = 5 * BLOCK_BYTES;
/// Moving a byte of the accumulators to the host and back costs about as much as computing this
/// many bytes of images, once a batch of frames has shared the trip.
const SPILL_COST: usize = 4;
/// Tiles much smaller than their own border would multiply the work past all use.
const SHORTEST_SIDE: usize = 64;
/// So would more tiles than this, and planning them would itself take long.
const MOST_TILES: usize = 4096;
/// Decoding one pixel of a JPEG costs about as much as computing this many bytes of images.
const DECODING_COST: usize = 30;
/// A merge whose frames are on the GPU is cut into at most this many bands.
const MOST_BANDS: usize = 12;
/// A band that needs more tiles than this is nearly all border.
const MOST_TILES_A_BAND: usize = 32;

/// What a tiling must fit in.
#[derive(Clone, Copy, Debug)]
pub struct MemoryLimits {
    /// The most bytes in all.
    pub budget: usize,
    /// The most bytes in one buffer.
    pub largest_buffer: usize,
}

/// One way of cutting up a merge.
#[derive(Clone, Copy, Debug)]
pub struct TileLayout {
    /// The size of a tile. Those at the right and at the bottom may be smaller.
    pub tile: Size,
    /// Whether the tiles take turns in one set of accumulators, and wait on the host in between.
    /// Otherwise each has a set of its own on the GPU.
    pub spills: bool,
}

/// How a merge is cut up.
///
/// Each tile is a small merge of its own, with all the border that it needs. Every pixel goes
/// through the same arithmetic as it would untiled, so the tiles meet without a seam.
#[derive(Clone, Debug)]
pub struct GpuTiling {
    /// The parts of the window.
    pub tiles: Vec<Rect>,
    /// See [`TileLayout::spills`].
    pub spills: bool,
    /// The GPU memory that it takes, in bytes.
    pub bytes: usize,
    /// By tile.
    pub(super) plans: Vec<Plan>,
    /// The size of each staging buffer.
    pub(super) staging_bytes: usize,
    /// The size of the largest buffer.
    largest_buffer: usize,
    /// The bytes of the accumulators of all tiles.
    accumulated_bytes: usize,
    /// A measure of the time that one frame takes, in bytes of images that are computed.
    cost: usize,
}

impl GpuTiling {
    /// The fastest tiling within the limits. It tries ever smaller tiles, with and without spills.
    pub fn within(request: &MergeRequest, limits: MemoryLimits) -> Result<Self, Fault> {
        // Spilling makes frames wait for their batch, and the GPU has no room for many.
        if matches!(request.example.frame, Some(DeviceFrame::Resident { .. }))
            && let Some(tiling) = tiling_without_spills(request, limits)
        {
            return Ok(tiling);
        }

        let mut best: Option<Self> = None;
        for tile in tile_sizes(request.window.size()) {
            let layout = |spills| TileLayout { tile, spills };
            let resident = Self::new(request, layout(false), limits.budget);
            // Smaller tiles only cost more, and so does spilling.
            let is_hopeless = best.as_ref().is_some_and(|best| best.cost <= resident.cost);
            if is_hopeless || resident.tiles.len() > MOST_TILES {
                break;
            }
            if resident.fits(limits) {
                return Ok(resident);
            }
            let spilling = Self::new(request, layout(true), limits.budget);
            if spilling.fits(limits) && best.as_ref().is_none_or(|best| spilling.cost < best.cost) {
                best = Some(spilling);
            }
        }
        let mebibytes = limits.budget >> 20;
        best.ok_or_else(|| Fault::DoesNotFit(format!("no tile fits {mebibytes} MiB of GPU memory")))
    }

    /// The tiling with this layout, whose staging buffers suit a budget of `budget` bytes.
    pub fn new(request: &MergeRequest, layout: TileLayout, budget: usize) -> Self {
        let graph = &*request.graph;
        let mesh = request.example.mesh();
        let tiles: Vec<Rect> = request.window.tiles(layout.tile).collect();
        let mut plans = Vec::new();
        let mut accumulated_bytes = 0;
        let mut cost = 0;
        for &tile in &tiles {
            let plan = Plan::for_window(graph, tile, mesh);
            accumulated_bytes += plan.bytes(graph, graph.accumulators());
            cost += plan.bytes(graph, graph.frame_steps().iter().map(|step| step.output));
            plans.push(plan);
        }

        let slots = Slots::new(graph, &plans, request.example, Guards::Off);
        let one_set: Vec<usize> = graph
            .accumulators()
            .map(|image| most_bytes(graph, &plans, image))
            .collect();
        let staging_bytes = staging_bytes(graph, &plans, budget);
        let mut bytes = slots.all_bytes().sum::<usize>()
            + input_bytes(request)
            + STAGING_BUFFERS * staging_bytes
            + WASTED_BYTES;
        if layout.spills {
            bytes += one_set.iter().sum::<usize>();
            cost += SPILL_COST * accumulated_bytes;
        } else {
            bytes += accumulated_bytes;
        }

        Self {
            largest_buffer: slots.all_bytes().chain(one_set).max().unwrap_or(0),
            spills: layout.spills,
            tiles,
            bytes,
            plans,
            staging_bytes,
            accumulated_bytes,
            cost,
        }
    }

    /// The bytes of the accumulators that wait on the host.
    pub(crate) fn spilled_bytes(&self) -> usize {
        if self.spills {
            self.accumulated_bytes
        } else {
            0
        }
    }

    /// The host's memory that it takes, in bytes, on a GPU that has memory of its own.
    pub(crate) fn bytes_beside_card(&self) -> usize {
        self.spilled_bytes() + STAGING_BUFFERS * self.staging_bytes
    }

    fn fits(&self, limits: MemoryLimits) -> bool {
        self.bytes <= limits.budget && self.largest_buffer <= limits.largest_buffer
    }
}

/// The number of bands of rows in which a merge takes least time without spilling, if each frame is
/// decoded again for each band. It is 1 if there is no such number.
pub(crate) fn best_band_count(request: &MergeRequest, limits: MemoryLimits) -> usize {
    let window = request.window;
    let decoding_cost = DECODING_COST * request.graph.canvas().area();
    let mut best_count = 1;
    let mut best_cost = usize::MAX;
    for count in 1..=MOST_BANDS {
        // The middle band needs most, since it has a border on both sides.
        let size = Size::new(window.width(), window.height().div_ceil(count));
        let Some(middle) = window.tiles(size).nth((count - 1) / 2) else {
            break;
        };
        let band = MergeRequest {
            window: middle,
            ..request.clone()
        };
        let Some(tiling) = tiling_without_spills(&band, limits) else {
            continue;
        };
        let cost = count * (tiling.cost + decoding_cost);
        if cost >= best_cost {
            break;
        }
        best_count = count;
        best_cost = cost;
    }
    best_count
}

/// The tiling with the largest tiles whose accumulators all stay on the GPU, if it has only a few.
fn tiling_without_spills(request: &MergeRequest, limits: MemoryLimits) -> Option<GpuTiling> {
    for tile in tile_sizes(request.window.size()) {
        let layout = TileLayout {
            tile,
            spills: false,
        };
        let tiling = GpuTiling::new(request, layout, limits.budget);
        if tiling.fits(limits) {
            return Some(tiling);
        }
        if tiling.tiles.len() > MOST_TILES_A_BAND {
            break;
        }
    }
    None
}

/// The sizes of tile that are worth trying, largest first. Each cuts the window about evenly.
fn tile_sizes(window: Size) -> Vec<Size> {
    let mut sizes = Vec::new();
    let mut side = window.long_side();
    while side >= window.long_side().clamp(1, SHORTEST_SIDE) {
        let evenly = |len: usize| len.div_ceil(len.div_ceil(side).max(1)).max(1);
        sizes.push(Size::new(evenly(window.width), evenly(window.height)));
        side = side * 7 / 8;
    }
    sizes.dedup();
    sizes
}

/// The bytes of the images that the caller supplies, which are on the GPU whole.
fn input_bytes(request: &MergeRequest) -> usize {
    let graph = &request.graph;
    let mut samples = 0;
    for input in graph.inputs() {
        let bounds = graph.bounds(input.image, request.example.mesh());
        samples += bounds.area() * graph.channels(input.image);
    }
    samples * size_of::<f32>()
}

/// The size of each staging buffer: no larger than is of use, and no smaller than any image's row.
fn staging_bytes(graph: &Graph, plans: &[Plan], budget: usize) -> usize {
    let mut largest_image = 0;
    let mut longest_row = LEAST_STAGING_BYTES;
    for plan in plans {
        for image in graph.images() {
            let bytes = plan.bytes(graph, [image]);
            largest_image = largest_image.max(bytes);
            longest_row = longest_row.max(bytes / plan[image].height().max(1));
        }
    }
    let affordable = budget / STAGING_SHARE / STAGING_BUFFERS;
    affordable
        .min(MOST_STAGING_BYTES)
        .min(largest_image)
        .max(longest_row)
}
