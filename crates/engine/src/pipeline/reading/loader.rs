//! [`FrameLoader`]: reads the frames of one stack onto a device, and keeps some that it has read.

use std::collections::BTreeMap;
use std::ops::Range;

use florastack_align::dust::Blemish;
use florastack_core::Transform;
use florastack_io::{Developing, Entry};

use super::cache::{CacheKey, Eviction, FrameCache};
use super::conform::Comparison;
use super::decoder::{Decoder, GpuUse, Wanted};
use super::frame::{DecodedFrame, DevicePixels, LoadedFrame, Pixels};
use super::overviews::Overviews;
use super::relighting::Relighting;
use super::residency::Residency;
use crate::notice::NamedFrame;
use crate::pipeline::setup::Setup;
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;
use crate::source::arrangement::{Arrangement, Slot};
use crate::source::frame_ref::FrameRef;

/// What decoding is called among the timings.
const DECODING: &str = "read and decode";
/// The frames that are kept between views take at most this part of the budget.
const CACHE_PARTS: usize = 4;
/// They also take at most this many bytes, so that memory does not grow with a long stack.
const MOST_CACHED_BYTES: usize = 768 << 20;

/// The frames of one stack, and the means to read them. Any number of threads may read at once.
pub(crate) struct FrameLoader {
    /// By position, which is the order in which the user gave them.
    frames: Vec<FrameRef>,
    /// The order in which they are stacked, which every `index` here goes by, if it is another.
    arrangement: Option<Arrangement>,
    /// By index, for the frames whose light is uneven.
    relightings: BTreeMap<usize, Relighting>,
    /// Whether another program may still be writing the files.
    unsettled: bool,
    decoder: Decoder,
    cache: FrameCache,
    /// Small copies of the frames, which the first pass leaves here if it is asked to.
    pub overviews: Overviews,
}

/// Whether frames are kept after they have been read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    /// No further picture is expected.
    Nothing,
    /// Further merges are expected, so as many frames are kept as there is spare memory for.
    ForLaterViews,
    /// This frame or its neighbours are likely to be asked for again, at this size or in full.
    ForStepping,
}

impl FrameLoader {
    /// A loader for the files as they are now. One that changes later cannot be read any more.
    pub fn new(mut frames: Vec<FrameRef>) -> Self {
        for frame in &mut frames {
            if let FrameRef::File(entry) = frame {
                entry.pin();
            }
        }
        Self {
            frames,
            arrangement: None,
            relightings: BTreeMap::new(),
            unsettled: false,
            decoder: Decoder::default(),
            cache: FrameCache::default(),
            overviews: Overviews::default(),
        }
    }

    /// A loader for files that another program may still be writing.
    pub fn unsettled(frames: Vec<FrameRef>) -> Self {
        Self {
            frames,
            unsettled: true,
            ..Self::new(Vec::new())
        }
    }

    /// A loader for the same files in another order.
    pub fn arranged(self, arrangement: Arrangement) -> Self {
        Self {
            frames: self.frames,
            arrangement: Some(arrangement),
            decoder: self.decoder,
            ..Self::new(Vec::new())
        }
    }

    /// A loader for the same frames, which evens out the light of some.
    pub fn relit(self, relightings: BTreeMap<usize, Relighting>) -> Self {
        Self {
            relightings,
            overviews: Overviews::default(),
            ..self
        }
    }

    /// The indices of the frames whose light it evens out.
    pub fn relit_frames(&self) -> impl Iterator<Item = usize> {
        self.relightings.keys().copied()
    }

    pub fn arrangement(&self) -> Option<&Arrangement> {
        self.arrangement.as_ref()
    }

    /// All frames by position, whether they are stacked or not.
    pub fn frames(&self) -> &[FrameRef] {
        &self.frames
    }

    /// The frames that are in files, so that one can be followed to a new name.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.frames.iter_mut().filter_map(|frame| match frame {
            FrameRef::File(entry) => Some(entry),
            _ => None,
        })
    }

    /// How many frames are stacked.
    pub fn frame_count(&self) -> usize {
        match &self.arrangement {
            Some(arrangement) => arrangement.slots().len(),
            None => self.frames.len(),
        }
    }

    pub fn slot(&self, index: usize) -> Slot {
        match &self.arrangement {
            Some(arrangement) => arrangement.slots()[index],
            None => Slot {
                position: index,
                focus_step: index,
            },
        }
    }

    /// The index of the frame at `position`, if there is one and it is stacked.
    pub fn index_of(&self, position: usize) -> Option<usize> {
        match &self.arrangement {
            Some(arrangement) => arrangement.index_of(position),
            None => (position < self.frames.len()).then_some(position),
        }
    }

    /// Whether a frame is the first of its focus step, and so no repeat.
    pub fn starts_a_step(&self, index: usize) -> bool {
        index == 0 || self.slot(index - 1).focus_step != self.slot(index).focus_step
    }

    /// How many focus steps start among the frames at `positions`.
    pub fn steps_among(&self, positions: &Range<usize>) -> usize {
        let starts = (0..self.frame_count()).filter(|&index| self.starts_a_step(index));
        let among = starts.filter(|&index| positions.contains(&self.slot(index).position));
        among.count()
    }

    pub fn source(&self, index: usize) -> &FrameRef {
        &self.frames[self.slot(index).position]
    }

    pub fn named(&self, index: usize) -> NamedFrame {
        self.source(index).named(self.slot(index).position)
    }

    /// Adds a frame to the end of the stack.
    pub fn push(&mut self, frame: FrameRef) {
        self.frames.push(frame);
    }

    /// Takes back the last frame that was added.
    pub fn pop(&mut self) {
        self.frames.pop();
    }

    /// Reads a frame and makes it ready to be aligned or merged: it is checked against the
    /// reference frame, turned like it, reduced for a preview, rid of blemishes, and relit.
    pub fn load(
        &self,
        attempt: &Attempt,
        setup: &Setup,
        index: usize,
    ) -> Result<LoadedFrame, Failure> {
        let source = self.source(index);
        let position = self.slot(index).position;
        let comparison = Comparison {
            attempt,
            setup,
            source,
            frame: self.named(index),
            reference: self.named(setup.reference),
        };
        let conformed = comparison.conform(self.decode_for_stacking(attempt, setup, index)?)?;

        let reduction = setup.preview_reduction;
        let pixels = match conformed.pixels {
            DevicePixels::Host(pixels) => {
                DevicePixels::Host(self.filled_and_reduced(attempt, index, pixels, reduction)?)
            }
            // A frame stays on the GPU only if it has no alpha, and is not for a preview.
            resident => resident,
        };
        let pixels = pixels.healed(setup.overlays.blemishes(), attempt, source, position)?;
        let mut pixels = pixels.healed(&setup.blemishes, attempt, source, position)?;
        if let Some(relighting) = self.relightings.get(&index) {
            pixels = DevicePixels::Host(relighting.apply(&pixels.into_host(attempt)?, setup)?);
        }
        let to_reduced = Transform::reduction(reduction);
        Ok(LoadedFrame {
            pixels,
            stored_to_frame: conformed.stored_to_frame.then(to_reduced),
            notices: conformed.notices,
        })
    }

    /// As [`FrameLoader::load_again`], for a merge. The pixels stay on the GPU if they can.
    pub fn load_for_merging(
        &self,
        attempt: &Attempt,
        setup: &Setup,
        index: usize,
        reduction: usize,
        keep: Keep,
    ) -> Result<DevicePixels, Failure> {
        if reduction == 1 && Residency::find(attempt, setup.gpu_format).is_some() {
            return Ok(self.load(attempt, setup, index)?.pixels);
        }
        let pixels = self.load_again(attempt, setup, index, reduction, keep)?;
        Ok(DevicePixels::Host(pixels))
    }

    /// The pixels of [`FrameLoader::load`] on the host, smaller by `reduction`, which is 1 or
    /// even. They come from the frame's overview or from the cache, if either has them.
    pub fn load_again(
        &self,
        attempt: &Attempt,
        setup: &Setup,
        index: usize,
        reduction: usize,
        keep: Keep,
    ) -> Result<Pixels, Failure> {
        attempt.monitor.check()?;
        // What a GPU decoded is not used once that GPU has failed.
        let is_sound = |pixels: &Pixels| !pixels.stem_from_gpu() || attempt.ready_gpu().is_some();
        let cached = |reduction| self.cache.get(CacheKey { index, reduction });
        let known = self.overviews.get(index, reduction);
        if let Some(pixels) = known.or_else(|| cached(reduction)).filter(is_sound) {
            return Ok(pixels);
        }

        let whole = match cached(1).filter(is_sound) {
            Some(pixels) => pixels,
            None => self
                .load(attempt, setup, index)?
                .pixels
                .into_host(attempt)?,
        };
        let budget = &attempt.budget;
        let capacity = (budget.bytes / CACHE_PARTS).min(MOST_CACHED_BYTES);
        let remember = |reduction, pixels: &Pixels, eviction| {
            let key = CacheKey { index, reduction };
            self.cache.insert(key, pixels.clone(), capacity, eviction);
        };
        let is_stepping = keep == Keep::ForStepping && budget.stated_memory.is_none();
        if is_stepping {
            remember(1, &whole, Eviction::LeastRecent);
        }
        let pixels = whole.reduced(reduction);
        if is_stepping {
            remember(reduction, &pixels, Eviction::LeastRecent);
        } else if keep == Keep::ForLaterViews && budget.has_spare_memory {
            remember(reduction, &pixels, Eviction::ForMerging);
        }
        Ok(pixels)
    }

    /// Fills in what a frame's alpha hides, and then makes it smaller by `reduction`. The colour
    /// under a transparent pixel is arbitrary, and would otherwise bleed into its neighbours.
    pub fn filled_and_reduced(
        &self,
        attempt: &Attempt,
        index: usize,
        pixels: Pixels,
        reduction: usize,
    ) -> Result<Pixels, Failure> {
        let hidden = Blemish::hidden_in(pixels.frame());
        let position = self.slot(index).position;
        let filled = pixels.healed(hidden.as_slice(), attempt, self.source(index), position)?;
        Ok(filled.reduced(reduction))
    }

    /// Decodes a frame into the host's memory. `developing` is for a RAW frame.
    pub fn decode(
        &self,
        attempt: &Attempt,
        index: usize,
        developing: Developing,
        gpu_use: GpuUse,
    ) -> Result<DecodedFrame, Failure> {
        attempt.monitor.check()?;
        let wanted = self.wanted(index, developing);
        let decode = || self.decoder.decode(attempt, wanted, gpu_use);
        attempt.timings.time(DECODING, decode)
    }

    /// Decodes a frame where it will be measured and merged.
    fn decode_for_stacking(
        &self,
        attempt: &Attempt,
        setup: &Setup,
        index: usize,
    ) -> Result<DecodedFrame, Failure> {
        let developing = Developing::Shared(setup.metadata.development.unwrap_or_default());
        let Some(mut residency) = Residency::find(attempt, setup.gpu_format) else {
            return self.decode(attempt, index, developing, GpuUse::IfReady);
        };
        attempt.monitor.check()?;
        if self.unsettled {
            residency.keeping_bytes = 0;
        }
        let wanted = self.wanted(index, developing);
        let audited = self.slot(setup.audited).position;
        let decoder = &self.decoder;
        let decode = || decoder.decode_to_stay(attempt, wanted, &residency, audited);
        attempt.timings.time(DECODING, decode)
    }

    fn wanted(&self, index: usize, developing: Developing) -> Wanted<'_> {
        Wanted {
            source: self.source(index),
            position: self.slot(index).position,
            developing,
        }
    }

    /// Spares a probed frame its second decoding, if there is memory to spare and its file will
    /// not change. The frame must be as [`FrameLoader::decode`] gave it.
    pub fn keep_probed(&self, attempt: &Attempt, index: usize, decoded: DecodedFrame) {
        if !self.unsettled {
            let position = self.slot(index).position;
            self.decoder.keep_probed(attempt, position, decoded);
        }
    }
}
