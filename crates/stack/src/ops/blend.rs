//! [`Blend`]: adds one frame to a running weighted mean.
//!
//! ```text
//! sharpness = SCALE (energy + noise(brightness)) / (1 + glare brightness), at most MOST
//! weight    = max(sharpness coverage², LEAST) ^ power * gate * the frame's own weight
//! share     = weight / (total + weight)
//!
//! total    += weight
//! mean     += share (picture - up(coarser) - mean)
//! squares   = (1 - share)² squares + share²
//! index    += share (the frame's index - index)
//! ```
//!
//! With [`Weight::Coverage`], the first factor of the weight is `coverage²` alone. A running mean,
//! unlike a running sum, stays within the range of `f32` whatever the weights are.

use florastack_core::graph::{Blend, MeanChannels, Sharpness, Weight};
use florastack_core::ops::Inputs;
use florastack_core::ops::up::{enlarged, enlarged_row};
use florastack_core::simd::{
    Floats, Select, Simd, SimdBase, SimdFloat, Work, dispatch, greater, load, map, whole_vectors,
};
use florastack_core::{ViewMut, inlined};

use super::brightness::{Brightness, define_noise};
use super::gate;

/// Defines one pixel.
pub fn define(op: &Blend, inputs: &Inputs, x: i32, y: i32, pixel: &mut [f64]) {
    let weight = define_weight(op, inputs, x, y)
        * gate::define(op.gate, inputs, x, y)
        * f64::from(inputs.placed.weight);
    let total = pixel[op.mean.total()];
    if weight <= f64::from(Blend::NEGLIGIBLE) * total {
        return;
    }
    let share = weight / (total + weight);

    pixel[op.mean.total()] = total + weight;
    for (colour, mean) in pixel.iter_mut().enumerate().take(op.mean.colours) {
        let mut value = inputs.view(op.picture).exact(colour, x, y);
        if let Some(coarser) = inputs.optional(op.coarser) {
            value -= enlarged(coarser, colour, x, y);
        }
        *mean += share * (value - *mean);
    }
    let squares = &mut pixel[op.mean.squares()];
    *squares = (1.0 - share).powi(2) * *squares + share * share;
    if op.mean.has_index {
        let index = &mut pixel[op.mean.index()];
        *index += share * (inputs.placed.index as f64 - *index);
    }
}

fn define_weight(op: &Blend, inputs: &Inputs, x: i32, y: i32) -> f64 {
    let picture = inputs.view(op.picture);
    let mut coverage = 1.0;
    if picture.channels > op.mean.colours {
        coverage = picture.exact(op.mean.colours, x, y);
    }
    let Weight::Sharpness(weight) = op.weight else {
        return coverage * coverage;
    };
    let brightness = brightness(op, inputs).define(x, y);
    let energy = inputs.view(weight.energy).exact(0, x, y) + define_noise(weight.noise, brightness);
    let dimming = 1.0 + f64::from(weight.glare) * brightness.max(0.0);
    let sharpness = (f64::from(Sharpness::SCALE) * energy / dimming).min(Sharpness::MOST.into());
    let covered = (sharpness * coverage * coverage).max(Sharpness::LEAST.into());
    covered.powi(weight.power as i32)
}

#[inline(always)]
fn brightness<'a>(op: &Blend, inputs: &Inputs<'a>) -> Brightness<'a> {
    Brightness {
        picture: inputs.view(op.coarser.unwrap_or(op.picture)),
        colours: op.mean.colours,
        levels_coarser: op.coarser.is_some().into(),
    }
}

/// Computes a view.
pub fn compute(op: &Blend, inputs: &Inputs, work: &mut Work, out: &mut ViewMut) {
    dispatch!(work.level, simd => blend(simd, op, inputs, work, out));
}

/// One row of a frame, as it is added to the accumulator. Each part goes on to a whole vector.
struct FrameRow<'a> {
    y: i32,
    weights: &'a [f32],
    /// For each colour: the picture.
    fine: [&'a [f32]; 3],
    /// For each colour: the coarser level enlarged, or zeros if there is none.
    coarse: [&'a [f32]; 3],
    /// The frame's index.
    index: f32,
}

#[inline(always)]
fn blend<S: Simd>(simd: S, op: &Blend, inputs: &Inputs, work: &mut Work, out: &mut ViewMut) {
    let rect = out.rect();
    let picture = inputs.view(op.picture);
    let brightness = brightness(op, inputs);
    let frame_weight = inputs.placed.weight;

    let [weights, ones, line, red, green, blue, others @ ..] = work.rows::<14>(rect.width() + 2);
    let [
        noise_line,
        noise_doubled,
        scale_line,
        scale_doubled,
        for_gate @ ..,
    ] = others;
    let mut for_gate = for_gate;
    let weights = &mut weights[..whole_vectors(rect.width())];
    let mut doubled = [red, green, blue];
    ones.fill(1.0);
    if op.coarser.is_none() {
        for row in &mut doubled {
            row.fill(0.0);
        }
    }

    // These two depend only on the brightness, so each row of them may serve two of the output's.
    let mut noise: &[f32] = &[];
    let mut scale: &[f32] = &[];
    for y in rect.y0..rect.y1 {
        let coverage = if picture.channels > op.mean.colours {
            picture.onward(op.mean.colours, rect.x0, y)
        } else {
            &*ones
        };
        if let Weight::Sharpness(weight) = op.weight {
            if y == rect.y0 || !brightness.repeats_at(y) {
                let noise_at = |brightness| weight.noise.energy(brightness);
                let scale_at =
                    |brightness| Sharpness::SCALE / (1.0 + weight.glare * greater(brightness, 0.0));
                noise = brightness.map_row(simd, rect, y, noise_line, noise_doubled, noise_at);
                scale = brightness.map_row(simd, rect, y, scale_line, scale_doubled, scale_at);
            }
            let energy = inputs.view(weight.energy).onward(0, rect.x0, y);
            let rows = [energy, noise, scale, coverage];
            inlined!(map(simd, rows, weights, |values| {
                sharpness_weight::<S>(weight.power, values) * frame_weight
            }));
        } else {
            inlined!(map(simd, [coverage], weights, |[covered]| {
                let square = covered * covered;
                square * frame_weight
            }));
        }

        let row_weights = &mut weights[..rect.width()];
        gate::apply(op.gate, inputs, rect.x0, y, &mut for_gate, row_weights);
        if inputs.is_first {
            for channel in 0..out.channels() {
                out.row(channel, y).fill(0.0);
            }
        }
        if !any_counts(row_weights, out.row(op.mean.total(), y)) {
            continue;
        }

        let mut row = FrameRow {
            y,
            weights,
            fine: [&[]; 3],
            coarse: [&[]; 3],
            index: inputs.placed.index as f32,
        };
        for (colour, doubled) in doubled.iter_mut().enumerate().take(op.mean.colours) {
            row.fine[colour] = picture.onward(colour, rect.x0, y);
            row.coarse[colour] = match inputs.optional(op.coarser) {
                Some(coarser) => enlarged_row(simd, coarser, colour, rect, y, line, doubled),
                None => doubled,
            };
        }
        match (op.mean.colours, op.mean.has_index) {
            (1, false) => add_row::<S, 1, 3>(simd, row, out),
            (1, true) => add_row::<S, 1, 4>(simd, row, out),
            (_, false) => add_row::<S, 3, 5>(simd, row, out),
            (_, true) => add_row::<S, 3, 6>(simd, row, out),
        }
    }
}

#[inline(always)]
fn sharpness_weight<S: Simd>(power: u32, values: [Floats<S>; 4]) -> Floats<S> {
    let [energy, noise, scale, coverage] = values;
    let sharpness = ((energy + noise) * scale).min(Sharpness::MOST);
    let mut weight = (sharpness * (coverage * coverage)).max(Sharpness::LEAST);
    for exponent in [2, 4, 8] {
        if exponent <= power {
            weight *= weight;
        }
    }
    weight
}

/// Whether any of a row's weights is more than negligible. In a deep stack many rows are far out of
/// focus, and then only the totals have to be read.
#[inline(always)]
fn any_counts(weights: &[f32], totals: &[f32]) -> bool {
    // The search stops only between stretches of pixels, so that each stretch is done in vectors.
    const STRETCH: usize = 128;
    for (weights, totals) in weights.chunks(STRETCH).zip(totals.chunks(STRETCH)) {
        let mut counts = false;
        for (&weight, &total) in weights.iter().zip(totals) {
            counts |= weight > Blend::NEGLIGIBLE * total;
        }
        if counts {
            return true;
        }
    }
    false
}

/// Adds a row to an accumulator with this many colours among this many channels. One sweep does all
/// channels, so that the wait for main memory is spent on arithmetic.
#[inline(always)]
fn add_row<S: Simd, const COLOURS: usize, const CHANNELS: usize>(
    simd: S,
    mut row: FrameRow,
    out: &mut ViewMut,
) {
    let channels = MeanChannels::plain(COLOURS);
    // With one length for all rows, the loop needs only one check of bounds.
    for colour in 0..COLOURS {
        row.fine[colour] = &row.fine[colour][..row.weights.len()];
        row.coarse[colour] = &row.coarse[colour][..row.weights.len()];
    }
    let zero = Floats::<S>::splat(simd, 0.0);

    inlined!(out.update::<S, CHANNELS>(simd, row.y, |x, means| {
        let weight = load(simd, row.weights, x);
        let total = means[channels.total()];
        let counts = weight.simd_gt(total * Blend::NEGLIGIBLE);
        let sum = total + weight;
        let share = counts.select(weight / sum, zero);
        means[channels.total()] = counts.select(sum, total);

        for (colour, mean) in means.iter_mut().enumerate().take(COLOURS) {
            let value = load(simd, row.fine[colour], x) - load(simd, row.coarse[colour], x);
            *mean = share.mul_add(value - *mean, *mean);
        }
        let rest = share - 1.0;
        let squares = &mut means[channels.squares()];
        *squares = (rest * rest).mul_add(*squares, share * share);
        if let Some(index) = means.get_mut(channels.index()) {
            *index = share.mul_add(-*index + row.index, *index);
        }
    }));
}
