//! The lens: blurring each layer by its distance from focus, and laying the layers over each other.
//!
//! A tilted layer needs another blur in every row of every frame. So that this is cheap, each layer
//! is blurred once by a few fixed amounts, and any other blur is a mix of the two nearest.
//! Or else rays are traced through the `aperture`, and the blurs only close the gaps between them.

use florastack_core::{Planes, Rect};
use rayon::prelude::*;

use crate::aperture::{self, RADIUS_IN_SIGMAS, RAY_WIDTH, RAYS};
use crate::paint::{COLOURS, Depth, Layer, OPACITY, Point};
use crate::spec::Spec;

/// The sigmas of the fixed Gaussian blurs, in pixels. No layer is blurred by more than the last.
const SIGMAS: [f32; 7] = [0.0, 0.7, 1.4, 2.8, 5.6, 11.2, 22.4];

/// Where the lens is focused.
#[derive(Clone, Copy)]
pub(crate) enum Focus {
    /// The focus is that of the frame with this index.
    Frame(usize),
    /// Every layer is sharp, as in the truth.
    Everywhere,
}

/// A scene that is ready to be seen at any focus.
pub(crate) struct BlurredScene {
    spec: Spec,
    /// The layers, from far to near.
    layers: Vec<BlurredLayer>,
}

impl BlurredScene {
    pub fn new(spec: Spec, layers: Vec<Layer>) -> Self {
        let sigmas = sigmas_needed(&spec);
        let layers = layers
            .into_iter()
            .map(|layer| BlurredLayer::new(layer, spec.softness, sigmas))
            .collect();
        Self { spec, layers }
    }

    /// The part `area` of the scene in linear light, as the lens shows it at this focus.
    pub fn render(&self, area: Rect, focus: Focus) -> Planes {
        let mut picture = Planes::new(area, COLOURS);
        for y in area.y0..area.y1 {
            if self.spec.traces_rays && matches!(focus, Focus::Frame(_)) {
                self.trace_row(&mut picture, y, focus);
                continue;
            }
            for (number, layer) in self.layers.iter().enumerate() {
                let depth = self.depth_of(number, y);
                let sigma = self.sigma_at(depth, focus).abs();
                layer.composite_row(&mut picture, y, sigma, self.sway_of(number, focus));
            }
        }
        picture
    }

    /// Fills row `y` of `picture` with the mean of what each point of the aperture sees.
    fn trace_row(&self, picture: &mut Planes, y: i32, focus: Focus) {
        let area = picture.rect();
        let mut opacity = vec![0.0; area.width()];
        let mut light = opacity.clone();
        for ray in 0..RAYS {
            let crossing = aperture::crossing(ray);
            // The share of the ray that has come past the nearer layers, at each pixel.
            let mut passing = vec![1.0 / RAYS as f32; area.width()];
            for (number, layer) in self.layers.iter().enumerate().rev() {
                let sigma = self.sigma_at(self.depth_of(number, y), focus);
                let radius = RADIUS_IN_SIGMAS * sigma;
                let start = Point {
                    x: (area.x0 - self.sway_of(number, focus)) as f32 + radius * crossing.x,
                    y: y as f32 + radius * crossing.y,
                };
                let samples = layer.blurred_by_at_most(RAY_WIDTH * sigma.abs()).view();
                for colour in 0..COLOURS {
                    aperture::shifted_row(samples, colour, start, &mut light);
                    let mut view = picture.view_mut();
                    let sums = view.row(colour, y).iter_mut();
                    for ((sum, light), share) in sums.zip(&light).zip(&passing) {
                        *sum += share * light;
                    }
                }
                aperture::shifted_row(samples, OPACITY, start, &mut opacity);
                for (share, opacity) in passing.iter_mut().zip(&opacity) {
                    *share *= 1.0 - opacity;
                }
            }
        }
    }

    /// The frame in which the surface that shows at a pixel of the truth is sharpest.
    pub fn depth_at(&self, x: i32, y: i32) -> f32 {
        let shows = |layer: &BlurredLayer| layer.blurs[0].view().at(OPACITY, x, y) > 0.5;
        let number = self.layers.iter().rposition(shows).unwrap_or(0);
        self.depth_of(number, y) * (self.spec.frames - 1) as f32
    }

    /// The depth of a layer in one row. A layer that sways lies flat in the focus of one frame, so
    /// that there is only one place where it is sharp.
    fn depth_of(&self, number: usize, y: i32) -> f32 {
        let depth = self.layers[number].depth;
        let height = self.spec.size.height;
        if number == 0 || self.spec.sway == 0.0 {
            return depth.at_row(y, height);
        }
        let steps = (self.spec.frames - 1) as f32;
        (depth.at_row(height as i32 / 2, height) * steps).round() / steps
    }

    /// The whole pixels by which a layer has swung to the right. Each has a pace of its own, and
    /// the backdrop, whose `number` is 0, stays still.
    fn sway_of(&self, number: usize, focus: Focus) -> i32 {
        let Focus::Frame(index) = focus else {
            return 0;
        };
        let sharpest_frame = self.depth_of(number, 0) * (self.spec.frames - 1) as f32;
        let pace = (number as f32).sqrt();
        (self.spec.sway * (pace * (index as f32 - sharpest_frame)).sin()).round() as i32
    }

    /// The sigma of the blur at `depth`, in pixels. It is negative in front of the focus.
    fn sigma_at(&self, depth: f32, focus: Focus) -> f32 {
        match focus {
            Focus::Everywhere => 0.0,
            Focus::Frame(index) => {
                let sharpest_frame = depth * (self.spec.frames - 1) as f32;
                self.spec.aperture * (sharpest_frame - index as f32)
            }
        }
    }
}

/// The start of [`SIGMAS`] that reaches the stack's widest blur. Mixing needs at least two.
fn sigmas_needed(spec: &Spec) -> &'static [f32] {
    let widest = spec.aperture * spec.frames as f32;
    match SIGMAS.iter().position(|&sigma| sigma >= widest) {
        Some(last) => &SIGMAS[..=last.max(1)],
        None => &SIGMAS,
    }
}

/// One layer at each of the fixed blurs.
struct BlurredLayer {
    depth: Depth,
    /// Item `i` is blurred by `SIGMAS[i]`, on top of the lens's softness.
    blurs: Vec<Planes>,
}

impl BlurredLayer {
    fn new(layer: Layer, softness: f32, sigmas: &[f32]) -> Self {
        let in_focus = layer.planes.blurred(softness);
        Self {
            depth: layer.depth,
            blurs: sigmas
                .par_iter()
                .map(|&sigma| in_focus.blurred(sigma))
                .collect(),
        }
    }

    /// The widest of its fixed blurs that is no wider than `sigma`.
    fn blurred_by_at_most(&self, sigma: f32) -> &Planes {
        let wider = SIGMAS[..self.blurs.len()].partition_point(|&fixed| fixed <= sigma);
        &self.blurs[wider - 1]
    }

    /// Lays row `y` of the layer, blurred by `sigma` and moved right by `shift`, over that row of
    /// `picture`. This is the "over" operator for premultiplied colour.
    fn composite_row(&self, picture: &mut Planes, y: i32, sigma: f32, shift: i32) {
        let count = self.blurs.len();
        let wider = SIGMAS[..count]
            .partition_point(|&fixed| fixed <= sigma)
            .min(count - 1);
        let narrower = wider - 1;

        // The variance of a mix of two blurs is the same mix of their variances.
        let low_variance = SIGMAS[narrower].powi(2);
        let high_variance = SIGMAS[wider].powi(2);
        let weight = ((sigma * sigma - low_variance) / (high_variance - low_variance)).min(1.0);

        let area = picture.rect();
        let blurred_row = |channel: usize| {
            let narrow = self.blurs[narrower].view().row(channel, y);
            let wide = self.blurs[wider].view().row(channel, y);
            (area.x0..area.x1).map(move |x| {
                let column = (x - shift).clamp(0, narrow.len() as i32 - 1) as usize;
                narrow[column] + weight * (wide[column] - narrow[column])
            })
        };
        let mut view = picture.view_mut();
        for channel in 0..COLOURS {
            let layer_row = blurred_row(channel).zip(blurred_row(OPACITY));
            for (behind, (light, opacity)) in view.row(channel, y).iter_mut().zip(layer_row) {
                *behind = *behind * (1.0 - opacity) + light;
            }
        }
    }
}
