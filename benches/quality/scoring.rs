//! Holding any stacker's result against the truth.
//!
//! Stackers differ in their reference frame, their crop and their exposure. So the truth is first
//! laid over the result by one affine transform, and matched to it by one gain for each colour. The
//! result itself is never resampled.

use std::sync::Arc;

use florastack::Image;
use florastack_align::{Align, Analyser, Pyramid};
use florastack_core::colour::{linear_to_srgb, srgb_to_linear};
use florastack_core::{Frame, Tone, Transform};
use florastack_cpu::Cpu;
use florastack_synth::{Stack, psnr};

/// A result with its place in the scene.
pub struct Scored {
    pub picture: Image,
    /// The map from its pixels to the truth's.
    pub to_truth: Transform,
    /// Its peak signal-to-noise ratio, in dB.
    pub psnr: f64,
}

/// Scores a result. It gives `None` if that does not show the scene.
pub fn score(picture: Image, truth: &Image) -> Option<Scored> {
    let analyser = Analyser::new(Arc::new(Cpu::new()));
    let own = pyramid(&analyser, &picture);
    let pair = analyser.align_pair(&own, &pyramid(&analyser, truth), Align::Affine);
    let pair = pair.ok().filter(|pair| pair.matches)?;

    // Errors are counted at the truth's exposure, so that a darker result gains nothing.
    let mut matched = Vec::new();
    for (x, y) in picture.size().rect().pixels() {
        for (colour, gain) in pair.gain.iter().enumerate() {
            let light = srgb_to_linear(picture.value(x as usize, y as usize, colour));
            matched.push(linear_to_srgb(light / gain));
        }
    }
    let to_truth = pair.pose.canvas_to_frame;
    let psnr = psnr(&Image::of_size(picture.size(), matched), truth, to_truth);
    Some(Scored {
        picture,
        to_truth,
        psnr,
    })
}

fn pyramid(analyser: &Analyser, picture: &Image) -> Pyramid {
    let frame = Frame::from(picture.clone()).into();
    let unreduced = analyser.thumbnail(&frame, &Tone::default(), 1);
    let pyramid = analyser.pyramid(&unreduced.expect("the CPU takes any picture"));
    pyramid.expect("the CPU takes any thumbnail")
}

/// The share of the pixels of a depth map, which counts frames, that are within one frame of the
/// truth. `to_truth` leads from its pixels to the scene's.
pub fn share_of_right_depths(depth: &Image, to_truth: Transform, scene: &Stack) -> f64 {
    let mut right = 0;
    for (x, y) in depth.size().rect().pixels() {
        let [u, v] = to_truth.apply([x.into(), y.into()]);
        let true_depth = scene.depth_at(u.round() as usize, v.round() as usize);
        if (depth.value(x as usize, y as usize, 0) - true_depth).abs() <= 1.0 {
            right += 1;
        }
    }
    f64::from(right) / depth.size().area() as f64
}
