//! A round aperture, as the rays that are traced through it.
//!
//! Each point of the aperture sees the scene from a slightly different place. From there, a layer
//! is shifted in proportion to its distance from focus, and hides other parts of what lies behind
//! it. A frame is the mean of those views.

use std::f32::consts::PI;

use florastack_core::View;

use crate::paint::Point;

/// The rays for each pixel.
pub(crate) const RAYS: usize = 64;
/// A disc's radius is this many times the standard deviation of its points along one axis.
pub(crate) const RADIUS_IN_SIGMAS: f32 = 2.0;
/// Each ray stands for a patch of the aperture with this share of its sigma. Blurring the layer by
/// that much closes the gaps between the rays.
pub(crate) const RAY_WIDTH: f32 = 0.2;

/// Where a ray crosses an aperture of radius 1. The rays come in opposite pairs, which lie on
/// Vogel's spiral. So they cover the disc evenly, and their mean is its centre.
pub(crate) fn crossing(ray: usize) -> Point {
    let golden_angle = PI * (3.0 - 5_f32.sqrt());
    let pair = (ray / 2) as f32;
    let distance = ((pair + 0.5) / (RAYS / 2) as f32).sqrt();
    let angle = pair * golden_angle / 2.0 + (ray % 2) as f32 * PI;
    Point { x: 0.0, y: 0.0 }.towards(angle, distance)
}

/// Fills `out` with one channel of `image` along a row that starts at `start`, between its pixels.
pub(crate) fn shifted_row(image: View, channel: usize, start: Point, out: &mut [f32]) {
    let left = start.x.floor();
    let top = start.y.floor();
    let above = image.row(channel, top as i32);
    let below = image.row(channel, top as i32 + 1);
    let column = |x: i32| {
        let x = x.clamp(0, image.rect.x1 - 1) as usize;
        above[x] + (start.y - top) * (below[x] - above[x])
    };
    let mut before = column(left as i32);
    for (value, x) in out.iter_mut().zip(left as i32 + 1..) {
        let after = column(x);
        *value = before + (start.x - left) * (after - before);
        before = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rays_are_centred_and_have_the_spread_of_a_disc_along_both_axes() {
        let mean = |of: fn(Point) -> f32| {
            (0..RAYS).map(|ray| of(crossing(ray))).sum::<f32>() / RAYS as f32
        };
        assert!(mean(|point| point.x).abs() < 1e-5 && mean(|point| point.y).abs() < 1e-5);
        let variance = RADIUS_IN_SIGMAS.powi(-2);
        assert!((mean(|point| point.x * point.x) - variance).abs() < 0.01);
        assert!((mean(|point| point.y * point.y) - variance).abs() < 0.01);
    }
}
