//! The filters against their textbook forms. The cases show that the fast code follows the
//! definitions, and these tests show that the definitions mean what they should.

use std::f64::consts::PI;

use florastack_core::graph::{Contrast, Grid, Up, Warp};
use florastack_core::{PlacedFrame, Planes, Size, Transform};
use florastack_testkit::assert_close;

use crate::common::{Experiment, noise};

const SIZES: [Size; 4] = [
    Size::new(67, 21),
    Size::new(1, 9),
    Size::new(40, 1),
    Size::new(2, 2),
];
const CANVAS: Grid = Grid::Level(0);
const COARSER: Grid = Grid::Level(1);
/// A sample takes under 40 roundings of 6e-8, on values below 1.
const ROUNDING: f64 = 3e-6;

/// A separable filter round one pixel.
struct Filter<Weight> {
    centre: [i32; 2],
    reach: i32,
    /// The weight along an axis (0 across, 1 down) at an offset from the centre.
    weight: Weight,
}

impl<Weight: Fn(usize, i32) -> f64> Filter<Weight> {
    /// The weighted mean of one channel.
    fn mean(&self, image: &Planes, channel: usize) -> f64 {
        let [x, y] = self.centre;
        let mut sum = 0.0;
        let mut total = 0.0;
        for j in -self.reach..=self.reach {
            for i in -self.reach..=self.reach {
                let weight = (self.weight)(0, i) * (self.weight)(1, j);
                sum += weight * image.view().exact(channel, x + i, y + j);
                total += weight;
            }
        }
        sum / total
    }
}

fn binomial(offset: i32) -> f64 {
    let weights = [6.0, 4.0, 1.0];
    *weights.get(offset.unsigned_abs() as usize).unwrap_or(&0.0)
}

/// One sample of `coarse` at twice its size.
fn doubled(coarse: &Planes, channel: usize, x: i32, y: i32) -> f64 {
    let filter = Filter {
        centre: [x / 2, y / 2],
        reach: 1,
        weight: |axis: usize, offset: i32| binomial(2 * offset - [x, y][axis] % 2),
    };
    filter.mean(coarse, channel)
}

/// One sample of `image` under a Gaussian that is cut off at 2.5 sigmas.
fn gaussian(image: &Planes, sigma: f32, channel: usize, centre: [i32; 2]) -> f64 {
    let filter = Filter {
        centre,
        reach: (2.5 * sigma).ceil() as i32,
        weight: |_, offset: i32| (-0.5 * (f64::from(offset) / f64::from(sigma)).powi(2)).exp(),
    };
    filter.mean(image, channel)
}

/// A square of zeros with a 1 in the middle.
fn dot(side: usize) -> Planes {
    let middle = side / 2;
    Planes::from_fn(Size::new(side, side), 1, |_, x, y| {
        f32::from(x == middle && y == middle)
    })
}

#[test]
fn a_blur_is_a_gaussian_convolution_plus_its_base() {
    for (size, sigma) in SIZES.into_iter().zip([3.2, 1.0, 2.0, 0.3]) {
        let picture = noise(size, 3, 0);
        let blurred = |channel, x, y| gaussian(&picture, sigma, channel, [x, y]);

        let mut alone = Experiment::new(size);
        let image = alone.given("image", CANVAS, &picture);
        let result = alone.graph.blur(image, sigma);
        alone.expect(result, ROUNDING, blurred);

        let fine = noise(size, 3, 1);
        let mut onto_fine = Experiment::new(size);
        let image = onto_fine.given("image", CANVAS, &picture);
        let base = onto_fine.given("base", CANVAS, &fine);
        let result = onto_fine.graph.blur_onto(image, sigma, 0.3, base);
        onto_fine.expect(result, ROUNDING, |channel, x, y| {
            0.3 * blurred(channel, x, y) + fine.view().exact(channel, x, y)
        });

        let coarse = noise(size.reduced(2), 3, 2);
        let mut onto_coarse = Experiment::new(size);
        let image = onto_coarse.given("image", CANVAS, &picture);
        let base = onto_coarse.given("base", COARSER, &coarse);
        let result = onto_coarse.graph.blur_onto_coarser(image, sigma, base);
        onto_coarse.expect(result, ROUNDING, |channel, x, y| {
            blurred(channel, x, y) + doubled(&coarse, channel, x, y)
        });
    }
}

#[test]
fn box_passes_have_the_gaussians_variance() {
    let picture = dot(101);
    let mut experiment = Experiment::new(picture.size());
    let image = experiment.given("image", CANVAS, &picture);
    let result = experiment.graph.blur(image, 7.3);
    for outcome in experiment.outcomes(result) {
        let mut variances = [0.0; 2];
        for (x, y) in picture.rect().pixels() {
            for (variance, at) in variances.iter_mut().zip([x, y]) {
                *variance += outcome.planes.view().exact(0, x, y) * f64::from(at - 50).powi(2);
            }
        }
        // Each weight is good to about 1e-6 of itself, and so is the sigma.
        assert_close(&variances.map(|sum| sum.sqrt() as f32), &[7.3; 2], 1e-4);
    }
}

#[test]
fn pyramid_steps_use_the_binomial_filter() {
    for size in SIZES {
        let picture = noise(size, 3, 0);
        let mut halving = Experiment::new(size);
        let image = halving.given("image", CANVAS, &picture);
        let result = halving.graph.down(image);
        halving.expect(result, ROUNDING, |channel, x, y| {
            let filter = Filter {
                centre: [2 * x, 2 * y],
                reach: 2,
                weight: |_, offset| binomial(offset),
            };
            filter.mean(&picture, channel)
        });

        let halved = noise(size.reduced(2), 3, 1);
        let mut doubling = Experiment::new(size);
        let up = Up {
            coarse: doubling.given("coarse", COARSER, &halved),
            fine: Some(doubling.given("fine", CANVAS, &picture)),
            channels: 3,
        };
        let result = doubling.graph.add(up);
        doubling.expect(result, ROUNDING, |channel, x, y| {
            picture.view().exact(channel, x, y) + doubled(&halved, channel, x, y)
        });
    }
}

#[test]
fn contrast_is_the_mean_square_of_the_detail() {
    for (size, colours) in SIZES.into_iter().zip([3, 1, 3, 1]) {
        let picture = noise(size, 3, 0);
        let halved = noise(size.reduced(2), 3, 1);
        for has_coarser in [false, true] {
            let mut experiment = Experiment::new(size);
            let image = experiment.given("image", CANVAS, &picture);
            let coarser = experiment.given("coarser", COARSER, &halved);
            let result = experiment.graph.add(Contrast {
                image,
                coarser: has_coarser.then_some(coarser),
                colours,
            });
            experiment.expect(result, ROUNDING, |_, x, y| {
                let mut squares = 0.0;
                for colour in 0..colours {
                    let coarse = f64::from(has_coarser) * doubled(&halved, colour, x, y);
                    squares += (picture.view().exact(colour, x, y) - coarse).powi(2);
                }
                squares / colours as f64
            });
        }
    }
}

fn lanczos(distance: f64) -> f64 {
    let sinc = |t: f64| (PI * t).sin() / (PI * t);
    if distance == 0.0 {
        1.0
    } else if distance.abs() < 3.0 {
        sinc(distance) * sinc(distance / 3.0)
    } else {
        0.0
    }
}

#[track_caller]
fn expect_warp(
    picture: &Planes,
    canvas_to_frame: Transform,
    tolerance: f64,
    want: impl Fn(usize, i32, i32) -> f64,
) {
    let size = picture.size();
    let mut experiment = Experiment::new(size);
    let source = experiment.given("source", Grid::Source, picture);
    let placed = PlacedFrame::pose_only(&canvas_to_frame.into(), size, size);
    experiment.frames.push(placed);
    let result = experiment.graph.add(Warp { source });
    experiment.expect(result, tolerance, want);
}

#[test]
fn a_warp_is_lanczos_resampling() {
    let stretch = Transform([1.07, 0.0, -2.3, 0.0, 0.96, 1.6, 0.0, 0.0, 1.0]);
    for size in SIZES {
        let picture = noise(size, 3, 0);
        // Twelve weights are each within 1.2e-4, and act on differences from the mean of up to 0.5.
        expect_warp(&picture, stretch, 8e-4, |channel, x, y| {
            let at = stretch.apply([x.into(), y.into()]);
            let filter = Filter {
                centre: at.map(|coordinate| coordinate.floor() as i32),
                reach: 3,
                weight: |axis: usize, offset: i32| {
                    lanczos(at[axis].floor() + f64::from(offset) - at[axis])
                },
            };
            filter.mean(&picture, channel)
        });
    }
}

#[test]
fn a_warp_by_whole_pixels_copies_exactly() {
    for size in SIZES {
        let picture = noise(size, 3, 0);
        let shifted = |channel, x: i32, y: i32| picture.view().exact(channel, x + 3, y - 1);
        expect_warp(&picture, Transform::shift(3.0, -1.0), 0.0, shifted);
    }
}

#[test]
fn a_warp_follows_its_definition_when_turned_far_or_reaching_far_beyond_the_frame() {
    let size = Size::new(230, 40);
    let picture = noise(size, 3, 0);
    let similarity =
        |scale, angle, shift| Transform::similarity([115.0, 20.0], scale, angle, shift);
    for canvas_to_frame in [
        similarity(1.0, 0.0, [-90.4, 0.3]),
        similarity(1.0, 0.0, [90.4, -0.3]),
        similarity(2.0, 0.0, [0.2, 0.0]),
        similarity(0.8, 0.6, [3.0, 1.0]),
    ] {
        let mut experiment = Experiment::new(size);
        let source = experiment.given("source", Grid::Source, &picture);
        let placed = PlacedFrame::pose_only(&canvas_to_frame.into(), size, size);
        experiment.frames.push(placed);
        let result = experiment.graph.add(Warp { source });
        let outcomes = experiment.outcomes(result);
        // These displacements reach 128 pixels, which is twice what the case `warp` allows for.
        for fast in &outcomes[1..] {
            assert_close(fast.planes.samples(), outcomes[0].planes.samples(), 2e-4);
        }
    }
}

#[test]
fn a_gap_is_filled_from_its_surroundings() {
    let size = Size::new(60, 40);
    let mask = Planes::from_fn(size, 1, |_, x, _| f32::from(!(10..50).contains(&x)));
    let values = mask.map(|known| if known > 0.0 { 3.0 } else { -100.0 });
    let mut experiment = Experiment::new(size);
    let image = experiment.given("image", CANVAS, &values);
    let known = experiment.given("known", CANVAS, &mask);
    let result = experiment.graph.fill(image, known);
    // An unknown value has a weight of 1e-9, beside known ones that may be as light as 1e-4.
    experiment.expect(result, 1e-2, |_, _, _| 3.0);
}

#[test]
fn a_dilation_reaches_exactly_its_radius() {
    let picture = dot(31);
    let mut experiment = Experiment::new(picture.size());
    let image = experiment.given("image", CANVAS, &picture);
    let result = experiment.graph.dilate(image, 6);
    experiment.expect(result, 0.0, |_, x, y| {
        f64::from((x - 15).abs() <= 6 && (y - 15).abs() <= 6)
    });
}

#[test]
fn the_host_smooths_as_a_graph_does() {
    let picture = noise(SIZES[0], 2, 0);
    for sigma in [1.5, 12.0] {
        let on_host = picture.blurred(sigma);
        let mut experiment = Experiment::new(picture.size());
        let image = experiment.given("image", CANVAS, &picture);
        let result = experiment.graph.smooth(image, sigma);
        // There are up to five steps, on each side.
        experiment.expect(result, 10.0 * ROUNDING, |channel, x, y| {
            on_host.view().exact(channel, x, y)
        });
    }
}
