use super::fill_line;
use crate::op::Blur;
use crate::simd::Work;
use crate::{View, ViewMut, vectorised};

/// See [`Blur`]. Rows are blurred across into a ring, and then down out of it.
pub fn blur(work: &mut Work, blur: Blur, a: View, out: &mut ViewMut) {
    let (rect, radius) = (out.rect(), blur.radius as usize);
    let (width, span) = (rect.width(), 2 * radius + 1);
    vectorised!(work.level, {
        let (line, ring) = work.samples(width + 2 * radius + span * width).split_at_mut(width + 2 * radius);
        for c in 0..out.channels() {
            for (i, y) in (rect.y0 - blur.radius..rect.y1 + blur.radius).enumerate() {
                fill_line(
                    line,
                    rect.x0 - blur.radius,
                    a,
                    #[inline(always)]
                    |held, skip| match blur.squared {
                        0 => held.copy_from_slice(&a.row(c, y)[skip..][..held.len()]),
                        channels => mean_square(a, channels as usize, y, skip, held),
                    },
                );
                convolve(&blur, |k| &line[k..], &mut ring[i % span * width..][..width]);
                if i + 1 >= span {
                    convolve(&blur, |k| &ring[(i + 1 + k) % span * width..], out.row(c, y - blur.radius));
                }
            }
        }
    });
}

#[inline(always)]
fn mean_square(a: View, channels: usize, y: i32, skip: usize, out: &mut [f32]) {
    let share = 1.0 / channels as f32;
    out.fill(0.0);
    for c in 0..channels {
        out.iter_mut().zip(&a.row(c, y)[skip..]).for_each(|(sum, v)| *sum += share * v * v);
    }
}

/// `tap(k)` gives the samples under the filter's `k`th tap.
#[inline(always)]
fn convolve<'a>(blur: &Blur, tap: impl Fn(usize) -> &'a [f32], out: &mut [f32]) {
    let (radius, len, taps) = (blur.radius as usize, out.len(), blur.taps);
    let pair = |k: usize| (&tap(radius - k.min(radius))[..len], &tap(radius + k.min(radius))[..len], taps[k]);
    let (centre, (a, b, v), (c, d, w)) = (pair(0).0, pair(1), pair(2));
    for x in 0..len {
        out[x] = taps[0] * centre[x] + v * (a[x] + b[x]) + w * (c[x] + d[x]);
    }
    // Three distances a sweep spare loads and stores; taps beyond the radius are 0.
    for k in (3..=radius).step_by(3) {
        let ((a, b, u), (c, d, v), (e, f, w)) = (pair(k), pair(k + 1), pair(k + 2));
        for x in 0..len {
            out[x] += u * (a[x] + b[x]) + v * (c[x] + d[x]) + w * (e[x] + f[x]);
        }
    }
}
