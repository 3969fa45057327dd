//! [`Range`]: the least and the greatest value that any frame has had at each pixel.
//!
//! ```text
//! code     = (picture - LOWEST) STEPS, held between 0 and CODES - 1
//! least    = min(least, floor(code))          where the frame covers the pixel at all
//! greatest = max(greatest, ceil(code))
//! out      = least CODES + greatest
//! ```

use florastack_core::graph::Range;
use florastack_core::ops::Inputs;
use florastack_core::simd::{
    Floats, Select, Simd, SimdBase, SimdFloat, Work, dispatch, load, whole_vectors,
};
use florastack_core::{ViewMut, colours_among, inlined};

/// The two codes in one sample of the accumulator.
#[derive(Clone, Copy, Debug)]
pub struct Bounds<T> {
    /// The code of the least value.
    pub least: T,
    /// The code of the greatest value.
    pub greatest: T,
}

/// Defines the codes in one sample of the accumulator.
pub fn define_bounds(packed: f64) -> Bounds<f64> {
    let codes = f64::from(Range::CODES);
    Bounds {
        least: (packed / codes).floor(),
        greatest: packed % codes,
    }
}

/// Defines one pixel.
pub fn define(op: &Range, inputs: &Inputs, x: i32, y: i32, pixel: &mut [f64]) {
    let picture = inputs.view(op.picture);
    let (colours, rest) = pixel.split_at_mut(colours_among(picture.channels));
    if inputs.is_first {
        colours.fill(Range::EMPTY.into());
    }
    if let [greatest_coverage] = rest {
        let coverage = picture.exact(colours.len(), x, y);
        *greatest_coverage = greatest_coverage.max(coverage);
        if coverage <= 0.0 {
            return;
        }
    }
    let codes = f64::from(Range::CODES);
    for (colour, packed) in colours.iter_mut().enumerate() {
        let above_lowest = picture.exact(colour, x, y) - f64::from(Range::LOWEST);
        let code = (above_lowest * f64::from(Range::STEPS)).clamp(0.0, codes - 1.0);
        let bounds = define_bounds(*packed);
        *packed = bounds.least.min(code.floor()) * codes + bounds.greatest.max(code.ceil());
    }
}

/// The codes in a vector of the accumulator's samples.
#[inline(always)]
pub(super) fn unpack<S: Simd>(packed: Floats<S>) -> Bounds<Floats<S>> {
    let least = (packed * (1.0 / Range::CODES)).floor();
    Bounds {
        least,
        greatest: least.mul_add(-Range::CODES, packed),
    }
}

/// Computes a view.
pub fn compute(op: &Range, inputs: &Inputs, work: &mut Work, out: &mut ViewMut) {
    match out.channels() {
        1 => dispatch!(work.level, simd => widen::<_, 1>(simd, op, inputs, out)),
        2 => dispatch!(work.level, simd => widen::<_, 2>(simd, op, inputs, out)),
        3 => dispatch!(work.level, simd => widen::<_, 3>(simd, op, inputs, out)),
        _ => dispatch!(work.level, simd => widen::<_, 4>(simd, op, inputs, out)),
    }
}

#[inline(always)]
fn widen<S: Simd, const CHANNELS: usize>(simd: S, op: &Range, inputs: &Inputs, out: &mut ViewMut) {
    let rect = out.rect();
    let picture = inputs.view(op.picture);
    let colours = colours_among(CHANNELS);
    let len = whole_vectors(rect.width());

    for y in rect.y0..rect.y1 {
        let mut rows = [&[][..]; CHANNELS];
        for (channel, row) in rows.iter_mut().enumerate() {
            *row = &picture.onward(channel, rect.x0, y)[..len];
            if inputs.is_first {
                let nothing_seen = if channel < colours { Range::EMPTY } else { 0.0 };
                out.row(channel, y).fill(nothing_seen);
            }
        }
        inlined!(out.update::<S, CHANNELS>(simd, y, |x, ranges| {
            let mut coverage = Floats::<S>::splat(simd, 1.0);
            if colours < CHANNELS {
                coverage = load(simd, rows[colours], x);
                ranges[colours] = ranges[colours].max(coverage);
            }
            for colour in 0..colours {
                let widened = including::<S>(ranges[colour], load(simd, rows[colour], x));
                ranges[colour] = coverage.simd_gt(0.0).select(widened, ranges[colour]);
            }
        }));
    }
}

/// A vector of the accumulator's samples, with their bounds widened to include `value`.
#[inline(always)]
fn including<S: Simd>(packed: Floats<S>, value: Floats<S>) -> Floats<S> {
    let code = value.mul_add(Range::STEPS, -Range::LOWEST * Range::STEPS);
    let code = code.max(0.0).min(Range::CODES - 1.0);
    let bounds = unpack::<S>(packed);
    let least = bounds.least.min(code.floor());
    let greatest = bounds.greatest.max(code.ceil());
    least.mul_add(Range::CODES, greatest)
}
