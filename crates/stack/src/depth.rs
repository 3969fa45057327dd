//! From the depth accumulator to a depth map: as measured where there was detail, and filled in
//! from the surroundings elsewhere.

use std::ops::RangeInclusive;
use std::sync::Arc;

use florastack_core::graph::{GraphBuilder, ImageId, MeanChannels};
use florastack_core::{Device, Fault, Planes};
use rayon::prelude::*;

use crate::confidence::{ABOVE_NOISE, Readings};
use crate::one_off::OneOff;
use crate::subject::Subject;

/// The guided filter's regularisation. A difference in brightness below the root of this is not an
/// edge for the depth to follow.
const EDGE_VARIANCE: f32 = 2e-3;
/// The filter's sigma, in the map's pixels, at a smoothing of 1.
const SIGMA: f32 = 1.5;
/// What has been filled in is smoothed over this sigma, in the map's pixels, at a smoothing of 1.
/// Filling alone rises to a point at every lone reading, which would be a spike in a mesh.
const FILLED_SIGMA: f32 = 6.0;

/// Where in the stack each part of the picture is sharp. Both maps cover the whole canvas.
#[derive(Clone, Debug)]
pub struct Depth {
    /// One channel of frame indices, counted from 0. A fraction lies between two frames.
    pub index: Arc<Planes>,
    /// How reliable each index is, from 0 where no frame had sharp detail to 1.
    pub confidence: Arc<Planes>,
    /// The maps' pixels for each of the canvas's, along one side: 0.5 for maps of half the width.
    pub scale: f32,
}

/// A map of indices, and how far each is to be kept: from 0 where it is to be filled in, to 1.
struct Estimate {
    index: ImageId,
    known: ImageId,
}

/// Reads the depth accumulator of this many `frames`. `smoothing` is 1 for the usual amount.
pub(crate) fn from_accumulator(
    device: &dyn Device,
    accumulator: Planes,
    subject: &Subject,
    frames: usize,
    smoothing: f32,
) -> Result<Depth, Fault> {
    let channels = MeanChannels {
        colours: subject.colours,
        has_index: true,
    };
    let indices = extremes(&accumulator, channels.index());
    let mut run = OneOff::new(device, accumulator.size());
    let accumulator = run.input("accumulator", &device.upload(Arc::new(accumulator))?);
    let graph = &mut run.graph;

    let readings = Readings::new(graph, accumulator, channels, subject, frames);
    let index = if smoothing > 0.0 {
        let estimate = guided_filter(graph, &readings, SIGMA * smoothing, &indices);
        filled_smoothly(graph, &estimate, FILLED_SIGMA * smoothing)
    } else {
        graph.fill(readings.index, readings.confidence)
    };
    // Where no frame is sharp, the end of the stack is still the best that there is. So the index
    // stays, and only the confidence falls.
    let confidence = readings.confidence_within_stack(graph, &indices);
    graph.result("index", index);
    graph.result("confidence", confidence);

    let results = run.run()?;
    Ok(Depth {
        index: device.download(results.get("index")?)?,
        confidence: device.download(results.get("confidence")?)?,
        scale: 0.5_f32.powi(subject.detail as i32 + 1),
    })
}

/// The least and the greatest sample of a channel that is never negative.
fn extremes(planes: &Planes, channel: usize) -> RangeInclusive<f32> {
    const NO_EXTREMES: RangeInclusive<f32> = f32::MAX..=0.0;
    let of_row = |y| {
        let mut extremes = NO_EXTREMES;
        for &sample in planes.view().row(channel, y) {
            extremes = widened(extremes, sample..=sample);
        }
        extremes
    };
    let rows = (planes.rect().y0..planes.rect().y1).into_par_iter();
    rows.map(of_row).reduce(|| NO_EXTREMES, widened)
}

fn widened(one: RangeInclusive<f32>, other: RangeInclusive<f32>) -> RangeInclusive<f32> {
    one.start().min(*other.start())..=one.end().max(*other.end())
}

/// Smooths the index within the picture's edges, with the guided filter of He, Sun and Tang: round
/// each pixel, the index is fitted as a line in the brightness.
///
/// ```text
/// slope = covariance(grey, index) / (variance(grey) + EDGE_VARIANCE)
/// out   = mean(index) + slope (grey - mean(grey)), held within `indices`
/// ```
///
/// Stronger detail has more weight in the means, so that an edge's depth reaches over its own halo.
fn guided_filter(
    graph: &mut GraphBuilder,
    readings: &Readings,
    sigma: f32,
    indices: &RangeInclusive<f32>,
) -> Estimate {
    const WEIGHT: usize = 0;
    const GREY: usize = 1;
    const INDEX: usize = 2;
    const GREY_SQUARED: usize = 3;
    const GREY_TIMES_INDEX: usize = 4;

    graph.start_stage();
    let weighted = graph.formula(|pixel| {
        let weight = readings.weight(pixel);
        let grey = pixel.value(readings.grey);
        let index = pixel.value(readings.index);
        vec![
            weight,
            grey * weight,
            index * weight,
            grey * grey * weight,
            grey * index * weight,
        ]
    });
    let sums = graph.smooth(weighted, sigma);

    let index = graph.formula(|pixel| {
        let mean = |channel| pixel.channel(sums, channel) / pixel.channel(sums, WEIGHT);
        let covariance = mean(GREY_TIMES_INDEX) - mean(GREY) * mean(INDEX);
        let variance = mean(GREY_SQUARED) - mean(GREY).squared();
        let slope = covariance / (variance.max(0.0) + EDGE_VARIANCE);
        let fitted = (pixel.value(readings.grey) - mean(GREY)) * slope + mean(INDEX);
        vec![fitted.clamp(*indices.start(), *indices.end())]
    });
    let known =
        graph.formula(|pixel| vec![(pixel.channel(sums, WEIGHT) / ABOVE_NOISE.end).min(1.0)]);
    graph.end_stage();
    Estimate { index, known }
}

/// The estimate where it is known, and a smooth continuation of that elsewhere.
fn filled_smoothly(graph: &mut GraphBuilder, estimate: &Estimate, sigma: f32) -> ImageId {
    let filled = graph.fill(estimate.index, estimate.known);
    let smooth = graph.smooth(filled, sigma);
    graph.formula(|pixel| {
        let smooth = pixel.value(smooth);
        vec![(pixel.value(filled) - smooth) * pixel.value(estimate.known) + smooth]
    })
}
