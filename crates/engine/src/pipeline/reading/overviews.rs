//! *Overviews*: small copies of all frames, from which small views are made without reading a file.
//!
//! They are the thumbnails that the frames were aligned on, so they cost next to no time. Together
//! they have a fixed share of memory, and are made smaller still if there are too many to fit it.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use florastack_align::Thumbnail;
use florastack_core::graph::Encoding;
use florastack_core::{Fault, Image, SampleType};

use super::frame::{DevicePixels, Pixels};
use crate::pipeline::setup::Setup;
use crate::runtime::attempt::Attempt;
use crate::runtime::budget::Budget;

/// All overviews together take at most this many bytes.
const MOST_BYTES: usize = 256 << 20;
/// They also take at most this part of the budget, which fits in what that leaves to the system.
const BUDGET_PARTS: usize = 16;

/// The overviews of one stack.
#[derive(Default)]
pub(crate) struct Overviews(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// The factor by which they are smaller than the frames. It is even.
    reduction: Option<usize>,
    by_index: HashMap<usize, Pixels>,
}

/// The factor by which the overviews of `frame_count` frames are to be smaller than the frames. It
/// is `None` if there are to be none: small frames are quickly read again, and a stated budget has
/// no room for them.
pub(crate) fn overview_reduction(
    setup: &Setup,
    frame_count: usize,
    budget: &Budget,
) -> Option<usize> {
    let canvas = setup.subject.canvas;
    let mut reduction = Thumbnail::factor_for(canvas);
    if budget.stated_memory.is_some() || reduction == 1 {
        return None;
    }
    let pixel_bytes = setup.subject.encoding.channels * sample_type(setup).bytes();
    let room = MOST_BYTES.min(budget.bytes / BUDGET_PARTS);
    while frame_count * pixel_bytes * canvas.whole_squares(reduction).area() > room {
        reduction *= 2;
        if reduction > canvas.short_side() {
            return None;
        }
    }
    Some(reduction)
}

/// Whole numbers will do unless the frames can be brighter than white.
fn sample_type(setup: &Setup) -> SampleType {
    if setup.tone.clips {
        SampleType::U16
    } else {
        SampleType::F32
    }
}

/// The overview of the frame that has these `pixels` and this `thumbnail`.
pub(crate) fn overview(
    attempt: &Attempt,
    setup: &Setup,
    pixels: &DevicePixels,
    thumbnail: &Thumbnail,
    reduction: usize,
) -> Result<Pixels, Fault> {
    let encoding = Encoding {
        sample: sample_type(setup),
        channels: thumbnail.image.channels(),
        transfer: thumbnail.transfer,
        white: [setup.tone.white; 3],
    };
    let working = attempt.analysis().device.download(&thumbnail.image)?;
    let small = pixels.derived(Image::from_working(working.view(), encoding).into());
    if reduction == thumbnail.factor {
        return Ok(small);
    }
    let smaller = small.frame().to_reduced_image(reduction / thumbnail.factor);
    Ok(pixels.derived(smaller.converted(encoding.sample).into()))
}

impl Overviews {
    /// Keeps the overview of a frame. All must be smaller than the frames by the same `reduction`.
    pub fn keep(&self, index: usize, overview: Pixels, reduction: usize) {
        let mut kept = self.kept();
        kept.reduction = Some(reduction);
        kept.by_index.insert(index, overview);
    }

    /// The factor by which they are smaller than the frames, if there are any.
    pub fn reduction(&self) -> Option<usize> {
        self.kept().reduction
    }

    /// A frame that is smaller by `reduction`, if that can be made from its overview.
    pub fn get(&self, index: usize, reduction: usize) -> Option<Pixels> {
        let kept = self.kept();
        let own_reduction = kept.reduction?;
        if reduction != own_reduction && !reduction.is_multiple_of(2 * own_reduction) {
            return None;
        }
        let overview = kept.by_index.get(&index)?.clone();
        drop(kept);
        Some(overview.reduced(reduction / own_reduction))
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
