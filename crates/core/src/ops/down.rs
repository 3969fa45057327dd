use super::{fill_line, rows_from};
use crate::simd::Work;
use crate::{View, ViewMut, vectorised};

/// The next pyramid level: every other sample of `a` after a 1-4-6-4-1 filter.
pub fn down(work: &mut Work, a: View, out: &mut ViewMut) {
    let (rect, width) = (out.rect(), out.rect().width());
    vectorised!(work.level, {
        let [line, even, odd] = work.rows(2 * width + 4);
        let (line, even, odd) = (&mut line[..2 * width + 4], &mut even[..width + 2], &mut odd[..width + 2]);
        for y in rect.y0..rect.y1 {
            for c in 0..out.channels() {
                fill_line(
                    line,
                    2 * rect.x0 - 2,
                    a,
                    #[inline(always)]
                    |held, skip| filter(rows_from(a, c, 2 * y - 2, skip, held.len()), held),
                );
                for ((even, odd), pair) in even.iter_mut().zip(odd.iter_mut()).zip(line.as_chunks::<2>().0) {
                    (*even, *odd) = (pair[0], pair[1]);
                }
                filter([even, odd, &even[1..], &odd[1..], &even[2..]], out.row(c, y));
            }
        }
    });
}

#[inline(always)]
fn filter([a, b, c, d, e]: [&[f32]; 5], out: &mut [f32]) {
    let len = out.len();
    let (a, b, c, d, e) = (&a[..len], &b[..len], &c[..len], &d[..len], &e[..len]);
    for x in 0..len {
        out[x] = 0.0625 * (a[x] + e[x]) + 0.25 * (b[x] + d[x]) + 0.375 * c[x];
    }
}
