//! Keeping near things opaque.
//!
//! A lens sees round a thin near object when it is focused behind it, so both surfaces are sharp at the same pixels,
//! and a blend by sharpness lets the far one show through. This module finds such places on surveys of the frames,
//! tells which surface is the near one, and works out the guide for a second pass that lays it over the other.

mod layers;
mod matte;

use std::sync::Arc;

use florastack_core::{Planes, Pose, Size, Survey, Tone, Transfer};
use rayon::prelude::*;

/// At most this many frames, evenly spread, are kept for the search.
pub const MOST_WITNESSES: usize = 24;

/// A frame's survey with its place in the stack.
pub struct Witness {
    index: usize,
    pose: Pose,
    size: Size,
    /// Working values from 0 to [`Witness::RANGE`], in the order of [`Planes`].
    samples: Vec<u16>,
}

impl Witness {
    const RANGE: f32 = 2.0;

    /// Keeps the survey of frame `index`. `pose` leads from the reference frame's survey to this one.
    pub fn new(index: usize, survey: &Survey, pose: Pose, tone: &Tone) -> Self {
        let (size, view) = (survey.planes.size(), survey.planes.view());
        let (mut samples, mut row) = (Vec::with_capacity(size.area() * survey.colours()), vec![0.0; size.width]);
        let curves = [0, 1, 2].map(|c| Tone { white: 1.0, ..*tone }.curve(c, survey.transfer));
        for (y, c) in (0..size.height as i32).flat_map(|y| (0..survey.colours()).map(move |c| (y, c))) {
            row.iter_mut()
                .zip(view.row(c, y))
                .for_each(|(v, &working)| *v = survey.transfer.sample_from_working(working));
            curves[c].apply(&mut row);
            samples.extend(row.iter().map(|v| (v * (65535.0 / Self::RANGE) + 0.5) as u16));
        }
        Self { index, pose, size, samples }
    }

    /// The survey on the canvas.
    fn picture(&self, canvas: Size) -> Planes {
        let mut planes = Planes::new(self.size.rect(), self.samples.len() / self.size.area());
        planes
            .samples_mut()
            .iter_mut()
            .zip(&self.samples)
            .for_each(|(v, &code)| *v = f32::from(code) * (Self::RANGE / 65535.0));
        planes.warped(&self.pose, canvas)
    }
}

/// Where and how one surface hides another, on the surveys' grid.
pub struct Occlusion {
    /// Whether the frames go from near to far.
    pub near_first: bool,
    /// See [`Unveil`](florastack_core::op::Unveil).
    pub guide: Arc<Planes>,
    /// How much of the second pass each pixel takes, from 0 to 1.
    pub zone: Planes,
}

/// Looks for occlusion among `witnesses`, on a reference survey of size `canvas`. `near_first` states the focus
/// direction; without it, nothing is found unless the frames tell it.
pub fn find(
    mut witnesses: Vec<Witness>,
    canvas: Size,
    transfer: Transfer,
    near_first: Option<bool>,
) -> Option<Occlusion> {
    witnesses.sort_by_key(|witness| witness.index);
    let energy = |witness: &Witness| witness.picture(canvas).detail().mean_of(|v| v * v).blurred(layers::RADIUS);
    let energies: Vec<Planes> = witnesses.par_iter().map(energy).collect();
    let layers = layers::find(&energies, near_first)?;
    matte::solve(&witnesses, &energies, &layers, transfer)
}
