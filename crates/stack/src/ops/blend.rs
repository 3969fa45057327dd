use florastack_core::op::Blend;
use florastack_core::simd::{Work, greater, lesser};
use florastack_core::{Shot, View, ViewMut, vectorised};

use super::guide_row;

/// See [`Blend`]. A running mean, unlike a running sum, stays within the range of `f32` whatever the weights.
pub(crate) fn blend(work: &mut Work, op: Blend, shot: &Shot, [a, b, guide]: [View; 3], out: &mut ViewMut) {
    let (rect, colours, index) = (out.rect(), op.colours as usize, shot.index as f32);
    vectorised!(work.level, {
        let [weights, shares] = work.rows(rect.width());
        let (weights, shares) = (&mut weights[..rect.width()], &mut shares[..rect.width()]);
        for y in rect.y0..rect.y1 {
            if b.channels > 0 {
                weights.copy_from_slice(b.span(0, y, rect));
            } else if a.channels > colours {
                weights.iter_mut().zip(a.span(colours, y, rect)).for_each(|(w, covered)| *w = covered * covered);
            } else {
                weights.fill(1.0);
            }
            if op.gate != Blend::GATE_OPEN {
                guide_row(guide, 0, op.guide_scale, rect.x0, y, shares);
                weights.iter_mut().zip(&*shares).for_each(|(w, at)| *w *= gate(&op, (at - index) / op.width));
            }
            if shot.trust != 1.0 {
                weights.iter_mut().for_each(|w| *w *= shot.trust);
            }
            if shot.first {
                (0..out.channels()).for_each(|c| out.row(c, y).fill(0.0));
            }

            let mut counts = false;
            for ((share, &weight), total) in shares.iter_mut().zip(&*weights).zip(out.row(colours, y)) {
                let matters = weight > Blend::NEGLIGIBLE * *total;
                let sum = if matters { *total + weight } else { *total };
                (*share, *total) = (if matters { weight / sum } else { 0.0 }, sum);
                counts |= matters;
            }
            if !counts {
                continue;
            }
            for c in 0..colours {
                let terms = a.span(c, y, rect).iter().zip(&*shares);
                out.row(c, y).iter_mut().zip(terms).for_each(|(mean, (v, share))| *mean += share * (v - *mean));
            }
            for (squares, share) in out.row(colours + 1, y).iter_mut().zip(&*shares) {
                *squares = *squares * (1.0 - share) * (1.0 - share) + share * share;
            }
            if out.channels() > colours + 2 {
                out.row(colours + 2, y)
                    .iter_mut()
                    .zip(&*shares)
                    .for_each(|(mean, share)| *mean += share * (index - *mean));
            }
        }
    });
}

/// What a frame counts for, when the guide's index is `ahead` half-widths after its own.
#[inline(always)]
fn gate(op: &Blend, ahead: f32) -> f32 {
    if op.gate == Blend::GATE_BEFORE {
        lesser(greater(0.5 + 0.5 * ahead, 0.0), 1.0)
    } else {
        greater(1.0 - ahead.abs(), 0.0) + Blend::LAST_RESORT / (1.0 + ahead * ahead * ahead * ahead)
    }
}
