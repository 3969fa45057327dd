//! The Lanczos-3 filter along one line, for [`Warp`](crate::graph::Warp).
//!
//! ```text
//! value(p) = Σ L(p - k) sample(k) / Σ L(p - k)     over the six whole k that are nearest to p
//! L(d)     = sinc(d) sinc(d / 3)
//! ```

use crate::geometry::mesh::Mesh;
use crate::simd::{Floats, Simd, SimdBase, SimdFloat, SimdMask, load, store};

/// How many samples the filter reads.
pub(super) const TAPS: usize = 2 * Mesh::TAPS_A_SIDE as usize;
/// The first tap lies this far before the sample at or just before the position.
pub(super) const FIRST_TAP: i32 = 1 - Mesh::TAPS_A_SIDE;

/// The filter has no sines, which GPUs compute badly. For a position with the fraction `f`, each
/// weight is that of linear interpolation plus `f (1 - f)` times a cubic in `f - 1/2`. That is
/// within 1.2e-4 of normalised Lanczos-3.
///
/// These are the coefficients of the cubics for the first three taps, lowest power first. The other
/// three mirror them. The even columns sum to 0, so the weights sum to 1; and a position with no
/// fraction copies its sample exactly.
const CUBICS: [[f32; 4]; 3] = [
    [0.097_954, -0.255_133, 0.029_413, 0.200_011],
    [-0.543_454, 0.723_316, 0.107_163, -0.427_312],
    [0.445_5, -1.344_049, -0.136_576, 0.714_242],
];

/// The filtered value at `position` of a line whose whole positions have these samples.
pub(super) fn interpolate(position: f64, sample: impl Fn(i32) -> f64) -> f64 {
    let whole = position.floor();
    let mut sum = 0.0;
    for tap in 0..TAPS {
        sum += define_weight(tap, position - whole) * sample(whole as i32 + FIRST_TAP + tap as i32);
    }
    sum
}

/// The weight of one of the six taps, for a position with this fraction.
fn define_weight(tap: usize, fraction: f64) -> f64 {
    if tap >= TAPS / 2 {
        return define_weight(TAPS - 1 - tap, 1.0 - fraction);
    }
    let t = fraction - 0.5;
    let [c0, c1, c2, c3] = CUBICS[tap].map(f64::from);
    let cubic = c0 + t * (c1 + t * (c2 + t * c3));
    let linear = if tap == 2 { 1.0 - fraction } else { 0.0 };
    linear + fraction * (1.0 - fraction) * cubic
}

/// The samples under the taps, for a *span*: some pixels of a line whose displacements have the
/// same whole part.
pub(super) struct Taps<'a> {
    /// For each tap: its samples from the span's first pixel on, in channel 0.
    pub samples: [&'a [f32]; TAPS],
    /// The distance from one channel's samples to the next one's.
    pub stride: usize,
    /// The span must end after this many pixels. A vector more can be read.
    pub longest: usize,
}

/// Fills each channel's line of `targets` with the values at these `displacements`. `taps_from`
/// takes the first pixel of a span, and the whole part of its displacement.
#[inline(always)]
pub(super) fn resample<'a, S: Simd, const CHANNELS: usize>(
    simd: S,
    displacements: &[f32],
    targets: &mut [&mut [f32]; CHANNELS],
    taps_from: impl Fn(usize, i32) -> Taps<'a>,
) {
    let mut x = 0;
    while x < targets[0].len() {
        let taps = taps_from(x, displacements[x].floor() as i32);
        x = resample_span(simd, displacements, taps, x, targets);
    }
}

/// Fills the span that begins at the pixel `start`, and returns its end. The last vector runs over
/// that end, and the next span then writes over what is wrong in it.
#[inline(always)]
fn resample_span<S: Simd, const CHANNELS: usize>(
    simd: S,
    displacements: &[f32],
    mut taps: Taps,
    start: usize,
    targets: &mut [&mut [f32]; CHANNELS],
) -> usize {
    let lanes = Floats::<S>::LEN;
    let len = targets[0].len();
    let end = len.min(start + taps.longest);
    // With one length for all taps, the compiler makes one check of bounds do for the six.
    let readable = (CHANNELS - 1) * taps.stride + end - start + lanes;
    for samples in &mut taps.samples {
        *samples = &samples[..readable];
    }
    let whole = displacements[start].floor();

    let mut x = start;
    while x < end {
        let shifts = load(simd, displacements, x);
        let weights = weights::<S>(shifts - whole - 0.5);
        let mut sums = [weights[0]; CHANNELS];
        for (channel, sum) in sums.iter_mut().enumerate() {
            let at = channel * taps.stride + x - start;
            *sum *= load(simd, taps.samples[0], at);
            for (tap, &weight) in weights.iter().enumerate().skip(1) {
                *sum = load(simd, taps.samples[tap], at).mul_add(weight, *sum);
            }
        }
        for channel in 0..CHANNELS {
            store::<S>(sums[channel], targets[channel], x);
        }

        let beyond_span = shifts.floor().simd_ne(whole).to_bitmask();
        if beyond_span != 0 {
            // A span has at least one pixel, even if its displacement is not a number.
            return (x + beyond_span.trailing_zeros() as usize).clamp(start + 1, end);
        }
        // Only the span's first vector is not aligned.
        x = (x / lanes + 1) * lanes;
    }
    end
}

/// The taps' weights for a position that is `t` past the middle between two samples. A tap and its
/// mirror image share the part of their cubic that is even in `t`, and negate the odd part.
#[inline(always)]
fn weights<S: Simd>(t: Floats<S>) -> [Floats<S>; TAPS] {
    let square = t * t;
    let bump = -square + 0.25;
    let mut weights = [t; TAPS];
    for (tap, [c0, c1, c2, c3]) in CUBICS.into_iter().enumerate() {
        let mut even = square.mul_add(c2, c0);
        let mut odd = square.mul_add(c3, c1);
        if tap == 2 {
            // The middle taps also have the weights of linear interpolation, `1/2 - t`.
            even = bump.mul_add(even, 0.5);
            odd = bump.mul_add(odd, -1.0);
        } else {
            even *= bump;
            odd *= bump;
        }
        weights[tap] = t.mul_add(odd, even);
        weights[TAPS - 1 - tap] = (-t).mul_add(odd, even);
    }
    weights
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn the_weights_are_those_of_lanczos_3() {
        let sinc = |t: f64| {
            if t == 0.0 {
                1.0
            } else {
                (PI * t).sin() / (PI * t)
            }
        };
        for step in 0..100 {
            let fraction = f64::from(step) / 100.0;
            let lanczos = |tap: usize| {
                let distance = f64::from(FIRST_TAP) + tap as f64 - fraction;
                sinc(distance) * sinc(distance / 3.0)
            };
            let total: f64 = (0..TAPS).map(lanczos).sum();
            for tap in 0..TAPS {
                let error = define_weight(tap, fraction) - lanczos(tap) / total;
                assert!(error.abs() < 1.25e-4, "tap {tap} at {fraction}: {error}");
            }
        }
    }
}
