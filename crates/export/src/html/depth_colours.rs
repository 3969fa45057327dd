//! The depth in false colours, as the report page shows it.
//!
//! The hue tells the frame. Where the confidence is low the colour fades towards grey, so that the
//! reader can tell measured depth from depth that was filled in.

use florastack_core::{Image, SampleType};
use rayon::prelude::*;

use crate::depth::Depth;

/// The picture is reduced until no side is longer than this many pixels.
const MAX_SIDE: usize = 1600;

/// Evenly spaced sRGB colours from the first frame to the last: the viridis colour map, reversed.
/// The page's key, `#key` in `style.css`, has the same colours.
const RAMP: [[f32; 3]; 5] = [
    [253.0, 231.0, 37.0],
    [94.0, 201.0, 98.0],
    [33.0, 145.0, 140.0],
    [59.0, 82.0, 139.0],
    [68.0, 1.0, 84.0],
];

/// Places on the ramp stop just short of its end, so that each has a next colour to blend with.
const END_OF_RAMP: f32 = 0.9999;

/// The level, of 255, that the colours fade towards.
const GREY: f32 = 128.0;

/// The share of its difference from grey that a colour keeps where the confidence is 0.
const BASE_STRENGTH: f32 = 0.35;

/// The further share that it keeps where the confidence is 1.
const CONFIDENT_STRENGTH: f32 = 0.65;

/// The depth as an 8-bit RGB picture.
pub(super) fn colourise(depth: &Depth) -> Image {
    let full_size = depth.frame_index.size();
    let step = full_size.long_side().div_ceil(MAX_SIDE);
    let size = full_size.whole_squares(step);
    // The maps are smooth at this scale, so one pixel from the middle of each square will do.
    let middle = |square: usize, pixels: usize| (square * step + step / 2).min(pixels - 1);

    let mut picture = Image::blank(size, 3, SampleType::U8);
    let rows = picture.as_bytes_mut().par_chunks_exact_mut(3 * size.width);
    rows.enumerate().for_each(|(row, colours)| {
        let y = middle(row, full_size.height);
        for (column, colour) in colours.as_chunks_mut().0.iter_mut().enumerate() {
            let x = middle(column, full_size.width);
            let along_stack = depth.frame_index.value(x, y, 0) / depth.index_range();
            *colour = depth_colour(along_stack, depth.confidence.value(x, y, 0));
        }
    });
    picture
}

/// The colour of one pixel. `along_stack` runs from 0 at the first frame to 1 at the last.
pub fn depth_colour(along_stack: f32, confidence: f32) -> [u8; 3] {
    let on_ramp = along_stack.clamp(0.0, END_OF_RAMP) * (RAMP.len() - 1) as f32;
    let before = RAMP[on_ramp as usize];
    let after = RAMP[on_ramp as usize + 1];
    let strength = BASE_STRENGTH + CONFIDENT_STRENGTH * confidence;
    std::array::from_fn(|channel| {
        let blended = before[channel] + on_ramp.fract() * (after[channel] - before[channel]);
        (GREY + strength * (blended - GREY)) as u8
    })
}
