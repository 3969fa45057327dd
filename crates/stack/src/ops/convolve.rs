//! [`Convolve`]: one layer of a convolutional network.
//!
//! ```text
//! out[c](x, y) = bias[c] + Σ weight[c, k, i, j] image[k](x + i, y + j)    i, j = -radius to radius
//! ```
//!
//! The image is 0 beyond its edges. If the layer rectifies, a negative sum becomes 0.

use florastack_core::graph::Convolve;
use florastack_core::ops::Inputs;
use florastack_core::simd::{
    Floats, MOST_LANES, Simd, SimdBase, SimdFloat, Work, dispatch, load, store,
};
use florastack_core::{Rect, Size, View, ViewMut};

const BLOCK: usize = Convolve::BLOCK;

/// Defines one pixel.
pub fn define(op: &Convolve, inputs: &Inputs, x: i32, y: i32, pixel: &mut [f64]) {
    let image = inputs.view(op.image);
    let table = inputs.view(op.table);
    let around = Rect::pixel(x, y).grown(op.radius, op.radius);
    for (channel, out) in pixel.iter_mut().enumerate() {
        let block = op.first + channel / BLOCK * op.numbers_a_block(image.channels);
        let mut number = block + channel % BLOCK;
        *out = table.exact(number, 0, 0);
        for image_channel in 0..image.channels {
            for (u, v) in around.pixels() {
                number += BLOCK;
                if image.rect.covers(Rect::pixel(u, v)) {
                    *out += table.exact(number, 0, 0) * image.exact(image_channel, u, v);
                }
            }
        }
        if op.rectifies {
            *out = out.max(0.0);
        }
    }
}

/// Each channel of a block is summed in this many vectors at once. With the vectors that are
/// loaded and one weight, that fills AVX2's 16 registers.
const VECTORS: usize = 3;
/// A row is computed in *runs* of this many pixels.
const RUN: usize = VECTORS * MOST_LANES;
/// A *line* holds what a run reads of one row of one channel, and is whole cache lines long.
const LINE: usize = RUN + MOST_LANES;

/// Computes a view.
pub fn compute(op: &Convolve, inputs: &Inputs, work: &mut Work, out: &mut ViewMut) {
    dispatch!(work.level, simd => convolve(simd, op, inputs, work, out));
}

#[inline(always)]
fn convolve<S: Simd>(simd: S, op: &Convolve, inputs: &Inputs, work: &mut Work, out: &mut ViewMut) {
    // If this were a constant, the compiler would unroll the loop over the columns, and then run
    // out of registers for the sums.
    let side = op.side();
    let rect = out.rect();
    let image = inputs.view(op.image);
    let table = &inputs.view(op.table).onward(0, 0, 0)[op.first..op.end(image.channels)];
    let lines = work.samples(image.channels * side * LINE).as_chunks_mut().0;
    let lanes = Floats::<S>::LEN;
    let floor = if op.rectifies { 0.0 } else { f32::MIN };

    for run in rect.tiles(Size::new(RUN, 1)) {
        match op.radius {
            0 => read_lines::<1>(image, run, lines),
            _ => read_lines::<3>(image, run.grown(1, 1), lines),
        }
        let skip = (run.x0 - rect.x0) as usize;
        let blocks = table.chunks_exact(op.numbers_a_block(image.channels));
        for (block, numbers) in blocks.enumerate() {
            let mut rows = out.rows::<BLOCK>(block * BLOCK, run.y0);
            for start in (0..run.width()).step_by(VECTORS * lanes) {
                let sums = sum_block(simd, numbers, lines, side, start);
                for (row, sums) in rows.iter_mut().zip(sums) {
                    for (vector, sum) in sums.into_iter().enumerate() {
                        store::<S>(sum.max(floor), row, skip + start + vector * lanes);
                    }
                }
            }
        }
    }
}

/// Copies the pixels `wanted` into a line for each channel and row. Copying them once spares the
/// sums every test for an edge.
#[inline(always)]
fn read_lines<const SIDE: usize>(image: View, wanted: Rect, lines: &mut [[f32; LINE]]) {
    let held = wanted.intersect(image.rect);
    let skip = (held.x0 - wanted.x0) as usize;
    let is_inside = held == wanted && wanted.width() == RUN + SIDE - 1;
    for (channel, lines) in lines.chunks_exact_mut(SIDE).enumerate() {
        for (y, line) in (wanted.y0..).zip(lines) {
            if is_inside {
                // A copy of a fixed length is a few vector moves, and no call.
                let samples = &image.onward(channel, held.x0, y)[..RUN + SIDE - 1];
                line[..RUN + SIDE - 1].copy_from_slice(samples);
                continue;
            }
            line.fill(0.0);
            if (held.y0..held.y1).contains(&y) {
                line[skip..][..held.width()].copy_from_slice(image.span(channel, y, held));
            }
        }
    }
}

/// The sums of one block, whose `numbers` these are, for the pixels of a run from `start` on.
#[inline(always)]
fn sum_block<S: Simd>(
    simd: S,
    numbers: &[f32],
    lines: &[[f32; LINE]],
    side: usize,
    start: usize,
) -> [[Floats<S>; VECTORS]; BLOCK] {
    let lanes = Floats::<S>::LEN;
    let (biases, weights) = numbers.split_at(BLOCK);
    let mut sums = [[Floats::<S>::splat(simd, 0.0); VECTORS]; BLOCK];
    for channel in 0..BLOCK {
        sums[channel] = [Floats::<S>::splat(simd, biases[channel]); VECTORS];
    }
    let weights = weights.as_chunks::<BLOCK>().0.chunks_exact(side);
    for (line, weights) in lines.iter().zip(weights) {
        for (window, weights) in line[start..].windows(VECTORS * lanes).zip(weights) {
            let samples = [
                load(simd, window, 0),
                load(simd, window, lanes),
                load(simd, window, 2 * lanes),
            ];
            for channel in 0..BLOCK {
                let weight = Floats::<S>::splat(simd, weights[channel]);
                for (sum, sample) in sums[channel].iter_mut().zip(samples) {
                    *sum = sample.mul_add(weight, *sum);
                }
            }
        }
    }
    sums
}
