//! Reading the frames that are probed, and keeping only what is measured on them.

use std::sync::Arc;

use florastack_align::dust::HotPixelCandidates;
use florastack_align::{Pyramid, Thumbnail};
use florastack_core::{Fault, FrameFormat, SampleType, Size, Tone};
use florastack_io::{Developing, Metadata};
use florastack_stack::NoiseProbe;
use rayon::prelude::*;

use super::white_level::white_level;
use crate::error::ErrorKind;
use crate::monitor::Stage;
use crate::options::Options;
use crate::pipeline::reading::decoder::GpuUse;
use crate::pipeline::reading::frame::{DecodedFrame, DevicePixels, Pixels};
use crate::pipeline::reading::loader::FrameLoader;
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;

/// A stack of more frames than this is probed at its quarters too.
const DEEP_STACK_FRAMES: usize = 16;
/// The frames' size is not yet known, so as many are read at once as the budget has this for.
const BYTES_FOR_EACH_PROBE: usize = 1 << 30;
/// A preview is reduced by the largest even factor that leaves its long side this many pixels.
const PREVIEW_SIDE: usize = 750;
/// No preview is reduced by more than this.
const MOST_PREVIEW_REDUCTION: usize = 256;

/// All that is kept of a probed frame.
pub(super) struct FrameStats {
    pub index: usize,
    pub metadata: Metadata,
    /// The frame's format as it was decoded.
    pub stored: FrameFormat,
    /// Whether its file is a JPEG of the kind that a GPU can decode.
    pub is_plain_jpeg: bool,
    /// The factor by which it was made smaller for a preview, or else 1.
    pub reduction: usize,
    /// Its size after that.
    pub size: Size,
    pub tone: Tone,
    pub pyramid: Arc<Pyramid>,
    pub noise: NoiseProbe,
    /// They are there if the options ask for dust to be found.
    pub hot_pixels: Option<HotPixelCandidates>,
}

impl FrameStats {
    pub fn colours(&self) -> usize {
        self.stored.layout.colours()
    }

    pub fn is_raw(&self) -> bool {
        self.metadata.development.is_some()
    }
}

/// The reading of the probed frames of one stack.
pub(super) struct Prober<'a> {
    pub attempt: &'a Attempt,
    pub loader: &'a FrameLoader,
    pub options: &'a Options,
    /// A frame that must be probed, and must be readable even if bad frames are skipped.
    pub required: Option<usize>,
}

impl Prober<'_> {
    /// The statistics of the probed frames that can be read, by index. There is at least
    /// one. If bad frames are skipped, the others are reported when their turn comes in the stack.
    /// If no frame at all can be read, the error is that of the frame at `blamed`.
    pub fn measure_all(&self, blamed: usize) -> Result<Vec<FrameStats>, Failure> {
        let mut all = self.measure_each(&self.positions(), None)?;
        if all.is_empty() {
            let mut indices = 0..self.loader.frame_count();
            match indices.find_map(|index| self.measure(index, None).ok()) {
                Some(stats) => all.push(stats),
                None => all.push(self.measure(blamed, None)?),
            }
        }

        // Each frame found its own white. All must have the same, so the dimmer ones are measured
        // again with the brightest.
        let white = all.iter().map(|stats| stats.tone.white).fold(0.0, f32::max);
        let dimmer = all.extract_if(.., |stats| stats.tone.white != white);
        let dimmer: Vec<usize> = dimmer.map(|stats| stats.index).collect();
        all.extend(self.measure_each(&dimmer, Some(white))?);
        all.sort_by_key(|stats| stats.index);
        Ok(all)
    }

    /// The ends of the stack, which differ most, and three neighbours in its middle, which are the
    /// candidates for the reference frame.
    fn positions(&self) -> Vec<usize> {
        let count = self.loader.frame_count();
        let last = count - 1;
        let middle = count / 2;
        let mut positions = vec![0, last];
        positions.extend([middle.saturating_sub(1), middle, last.min(middle + 1)]);
        if count > DEEP_STACK_FRAMES {
            positions.extend([last / 4, last - last / 4]);
        }
        positions.extend(self.required);
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    fn measure_each(
        &self,
        positions: &[usize],
        white: Option<f32>,
    ) -> Result<Vec<FrameStats>, Failure> {
        let at_once = (self.attempt.budget.bytes / BYTES_FOR_EACH_PROBE).max(1);
        let mut outcomes = Vec::new();
        // The last frame goes first, so that the CPU decodes it while a GPU starts.
        let backwards: Vec<usize> = positions.iter().rev().copied().collect();
        for group in backwards.chunks(at_once) {
            let monitor = &self.attempt.monitor;
            monitor.tell(Stage::Preparing, outcomes.len(), positions.len())?;
            outcomes.par_extend(group.par_iter().map(|&index| self.measure(index, white)));
        }
        outcomes.reverse();

        let mut all = Vec::new();
        for (&index, outcome) in positions.iter().zip(outcomes) {
            let may_skip = self.options.skip_bad && self.required != Some(index);
            match outcome {
                Ok(stats) => all.push(stats),
                Err(Failure::Error(error)) if may_skip && error.kind() != ErrorKind::Memory => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(all)
    }

    /// Reads and measures one frame. It finds its own white level unless one is given.
    fn measure(&self, index: usize, white: Option<f32>) -> Result<FrameStats, Failure> {
        let attempt = self.attempt;
        let developing = Developing::Own(self.options.white_balance);
        let gpu_use = self.gpu_use(index);
        let decoded = self.loader.decode(attempt, index, developing, gpu_use)?;
        let is_plain_jpeg = decoded.is_plain_jpeg;
        let metadata = decoded.metadata;
        let pixels = decoded.pixels.into_host(attempt)?;
        let stored = pixels.frame().format();
        let mut reduction = 1;
        if self.options.preview {
            reduction = preview_reduction(stored.size);
        }
        let pixels = self
            .loader
            .filled_and_reduced(attempt, index, pixels, reduction)?;

        let is_raw = metadata.development.is_some();
        let tone = self.tone_of(&pixels, stored.layout.sample(), is_raw, white);
        let frame = pixels.on_host();
        let size = pixels.frame().size;
        let analysis = attempt.analysis();
        let make_pyramid = || {
            let factor = Thumbnail::factor_for(size);
            let thumbnail = analysis.analyser.thumbnail(&frame, &tone, factor)?;
            analysis.analyser.pyramid(&thumbnail)
        };
        let measure_noise = || analysis.noise_meter.probe(&frame, &tone);
        let find_hot_pixels = || -> Result<_, Fault> {
            if !self.options.dust {
                return Ok(None);
            }
            Ok(Some(analysis.analyser.hot_pixel_candidates(&frame, &tone)?))
        };
        let (pyramid, (noise, hot_pixels)) =
            rayon::join(make_pyramid, || rayon::join(measure_noise, find_hot_pixels));

        let is_as_decoded = reduction == 1 && !stored.layout.has_alpha();
        if is_as_decoded {
            let decoded = DecodedFrame {
                pixels: DevicePixels::Host(pixels),
                is_plain_jpeg,
                metadata: metadata.clone(),
            };
            self.loader.keep_probed(attempt, index, decoded);
        }
        Ok(FrameStats {
            index,
            metadata,
            stored,
            is_plain_jpeg,
            reduction,
            size,
            tone,
            pyramid: Arc::new(pyramid?),
            noise: noise?,
            hot_pixels: hot_pixels?,
        })
    }

    /// The last frame never waits for a GPU, since the audit needs the CPU's decoding of it.
    fn gpu_use(&self, index: usize) -> GpuUse {
        let is_last = index + 1 == self.loader.frame_count();
        if is_last || self.positions().len() <= self.attempt.resources.thread_count() {
            GpuUse::IfReady
        } else {
            GpuUse::Awaited
        }
    }

    /// The tone of a frame with no gain, whose samples were stored as `stored`.
    fn tone_of(
        &self,
        pixels: &Pixels,
        stored: SampleType,
        is_raw: bool,
        white: Option<f32>,
    ) -> Tone {
        // A RAW frame has been scaled to its white level already, and 8 bits are always used in
        // full.
        let white = match white {
            Some(white) => white,
            None if is_raw || stored == SampleType::U8 => 1.0,
            None => white_level(pixels.frame(), stored, self.options.keeps_values()),
        };
        Tone {
            white,
            clips: white == 1.0 && stored != SampleType::F32 && !is_raw,
            ..Tone::default()
        }
    }
}

fn preview_reduction(size: Size) -> usize {
    let most = (size.long_side() / PREVIEW_SIDE).min(size.short_side());
    let even = most - most % 2;
    even.clamp(1, MOST_PREVIEW_REDUCTION)
}
