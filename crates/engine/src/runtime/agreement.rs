//! How near a GPU's measurements must be to the CPU's in an audit.
//!
//! They come in every magnitude, from energies of 1e-8 to weights of 1e25, so each is judged by
//! the size of its own channel. A false alarm costs the user the GPU, and rounding is magnified by
//! high powers and by thresholds. So the tolerance is wide. An image that is lost, stale or
//! misplaced is off by about its whole size.

use florastack_core::{Rect, View};

/// A sample may be off by this share of itself, plus this share of its channel's RMS.
const OWN_SHARE: f64 = 0.02;
/// A channel that is a small difference of large terms holds little but their rounding, which is a
/// few times 1e-7 of them. So any sample may also be off by this share of the largest RMS.
const SHARE_OF_LARGEST: f64 = 1e-5;
/// That goes too where all channels are such differences of working values, as in a blank frame.
const ROUNDING: f64 = 1e-6;
/// Rounding can take a pixel across a threshold, so one in this many may differ by any amount.
const PIXELS_FOR_EACH_OUTLIER: usize = 4;

/// Whether two copies of an image agree within `window`. NaN agrees with nothing.
pub(super) fn measurements_agree(on_gpu: View, on_cpu: View, window: Rect) -> bool {
    let mut sizes = Vec::new();
    for channel in 0..on_cpu.channels {
        let square = |(x, y)| on_cpu.exact(channel, x, y).powi(2);
        let squares: f64 = window.pixels().map(square).sum();
        sizes.push((squares / window.area() as f64).sqrt());
    }
    let floor = ROUNDING + SHARE_OF_LARGEST * sizes.iter().copied().fold(0.0, f64::max);

    let mut outliers = 0;
    for (x, y) in window.pixels() {
        let agrees = |(channel, size): (usize, &f64)| {
            let expected = on_cpu.exact(channel, x, y);
            let error = (on_gpu.exact(channel, x, y) - expected).abs();
            error <= OWN_SHARE * (expected.abs() + size) + floor
        };
        if !sizes.iter().enumerate().all(agrees) {
            outliers += 1;
        }
    }
    outliers <= window.area() / PIXELS_FOR_EACH_OUTLIER
}

#[cfg(test)]
mod tests {
    use florastack_core::{Planes, Size};

    use super::*;

    fn agrees_after(scale: f32, change: impl Fn(usize, f32) -> f32) -> bool {
        let size = Size::new(8, 8);
        let sample = |x: usize, y: usize| scale * ((x * 5 + y * 3) % 7) as f32;
        let on_cpu = Planes::from_fn(size, 1, |_, x, y| sample(x, y));
        let on_gpu = Planes::from_fn(size, 1, |_, x, y| change(y, sample(x, y)));
        measurements_agree(on_gpu.view(), on_cpu.view(), size.rect())
    }

    #[test]
    fn rounding_and_a_few_outliers_pass_at_any_magnitude_and_a_fault_does_not() {
        for scale in [1e-5, 1.0, 1e25] {
            assert!(agrees_after(scale, |_, sample| 1.01 * sample));
            assert!(agrees_after(scale, |row, sample| sample * row.min(1) as f32));
            assert!(!agrees_after(scale, |_, sample| 1.2 * sample));
            assert!(!agrees_after(scale, |_, _| 0.0));
            assert!(!agrees_after(scale, |_, _| f32::NAN));
        }
    }
}
