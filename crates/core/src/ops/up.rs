use super::{fill_line, rows_from};
use crate::op::Scaled;
use crate::simd::{Work, write_pairs};
use crate::{View, ViewMut, vectorised};

/// `a`, plus `scale` times `b` doubled in size with the filter of [`down`](super::down).
pub fn up(work: &mut Work, Scaled { scale }: Scaled, a: View, b: View, out: &mut ViewMut) {
    let rect = out.rect();
    let pairs = (((rect.x1 - 1) >> 1) - (rect.x0 >> 1) + 1) as usize;
    vectorised!(work.level, {
        let [line, doubled] = work.rows(2 * pairs + 2);
        let (line, doubled) = (&mut line[..pairs + 2], &mut doubled[..2 * pairs]);
        for y in rect.y0..rect.y1 {
            let weights = if y & 1 == 0 { [0.125, 0.75, 0.125] } else { [0.0, 0.5, 0.5] }.map(|w| w * scale);
            for c in 0..out.channels() {
                fill_line(
                    line,
                    (rect.x0 >> 1) - 1,
                    b,
                    #[inline(always)]
                    |held, skip| {
                        let [above, at, below] = rows_from(b, c, (y >> 1) - 1, skip, held.len());
                        for x in 0..held.len() {
                            held[x] = weights[0] * above[x] + weights[1] * at[x] + weights[2] * below[x];
                        }
                    },
                );
                let neighbours = line.iter().zip(&line[1..]).zip(&line[2..]);
                write_pairs(
                    doubled,
                    neighbours.map(|((left, at), right)| [0.125 * (left + right) + 0.75 * at, 0.5 * (at + right)]),
                );
                let terms = a.span(c, y, rect).iter().zip(&doubled[(rect.x0 & 1) as usize..]);
                out.row(c, y).iter_mut().zip(terms).for_each(|(sum, (fine, coarse))| *sum = fine + coarse);
            }
        }
    });
}
