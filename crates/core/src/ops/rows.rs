//! Pieces that the fast code of several operations is made of.
//!
//! A separable filter first combines some rows of its input into one scratch *line*, and then
//! filters along that line. Scratch lines come from [`Work::rows`](crate::simd::Work::rows), so
//! they have room for the last vector to run over.

use std::ops::Range;

use crate::image::view::View;
use crate::simd::{Floats, MOST_LANES, Simd, SimdBase, as_blocks, load, map, whole_vectors};

/// Some rows of one channel of an image. Where the image does not hold a column or a row, its edge
/// repeats.
pub(super) struct Rows<'a, const N: usize> {
    pub image: View<'a>,
    pub channel: usize,
    pub columns: Range<i32>,
    pub ys: [i32; N],
}

impl<const N: usize> Rows<'_, N> {
    /// Fills `line` with `combine` of the rows' samples in each column.
    #[inline(always)]
    pub fn combine<S: Simd>(
        self,
        simd: S,
        line: &mut [f32],
        combine: impl Fn([Floats<S>; N]) -> Floats<S>,
    ) {
        let Self {
            image,
            channel,
            columns,
            ys,
        } = self;
        let first_held = columns.start.max(image.rect.x0);
        let start = (first_held - columns.start) as usize;
        let end = (columns.end.min(image.rect.x1) - columns.start) as usize;
        let mut rows = [&[][..]; N];
        for k in 0..N {
            rows[k] = image.onward(channel, first_held, ys[k]);
        }
        let held = &mut line[start..][..whole_vectors(end - start)];
        map(simd, rows, held, combine);

        let left_edge = line[start];
        let right_edge = line[end - 1];
        line[..start].fill(left_edge);
        line[end..columns.len()].fill(right_edge);
    }
}

/// Doubles a line's length. For each of `count` samples from `line[1]` on, `pair` takes it between
/// its two neighbours, and gives the two samples of `out` that stand for it.
#[inline(always)]
pub fn double_line<S: Simd>(
    simd: S,
    line: &[f32],
    count: usize,
    out: &mut [f32],
    pair: impl Fn([Floats<S>; 3]) -> [Floats<S>; 2],
) {
    let lanes = Floats::<S>::LEN;
    let blocks = count.div_ceil(MOST_LANES);
    let befores = as_blocks(line, blocks);
    let owns = as_blocks(&line[1..], blocks);
    let afters = as_blocks(&line[2..], blocks);
    let targets = &mut out.as_chunks_mut::<{ 2 * MOST_LANES }>().0[..blocks];
    for i in 0..blocks {
        for lane in (0..MOST_LANES).step_by(lanes) {
            let neighbourhood = [
                load(simd, &befores[i], lane),
                load(simd, &owns[i], lane),
                load(simd, &afters[i], lane),
            ];
            let [even, odd] = pair(neighbourhood);
            let (first, second) = even.interleave(odd);
            first.store_slice(&mut targets[i][2 * lane..][..lanes]);
            second.store_slice(&mut targets[i][2 * lane + lanes..][..lanes]);
        }
    }
}
