//! Finding what stays put on the sensor while the subject moves and blurs: dust and hot pixels.

use florastack_core::simd::chosen;
use florastack_core::{Blemish, Frame, Layout, Planes, Pose, Rect, SampleType, Survey, vectorised};
use rayon::prelude::*;

use crate::Pyramid;

/// With fewer frames than this, too much of the subject stays put by chance.
pub const FEWEST_PROBES: usize = 3;
/// A hot pixel outshines all of the ring two pixels away by this share of white, in every probe.
const HOT: f32 = 0.08;
/// Its excess in the probe where it is least is at least this share of its most; a glint of the subject fades.
const STEADY: f32 = 0.3;
/// More hot pixels than this share of the frame are a texture that never leaves focus.
const MOST_HOT: f32 = 2e-4;
/// Dust darkens the light by at least this share against its surroundings, in every probe.
const DARKENING: f32 = 0.05;
/// The sigmas of the surroundings that dust is looked for against, in survey pixels.
const SURROUNDINGS: f32 = 8.0;
/// A speck reaches as far as it darkens by this share, within [`LARGEST`] survey pixels of its core.
const RIM: f32 = 0.015;
const LARGEST: usize = 4;

/// Single pixels and pairs that are bright in all `probes`.
pub fn hot_pixels(probes: &[&Frame], white: f32) -> Vec<Blemish> {
    let Some(first) = probes.first().filter(|_| probes.len() >= FEWEST_PROBES) else { return Vec::new() };
    let alike = |probe: &&Frame| probe.size == first.size && probe.layout.sample() == first.layout.sample();
    let (grid, sample) = (first.first_plane(), first.layout.sample());
    if !probes.iter().all(|probe| alike(probe) && probe.first_plane().stride == grid.stride) || grid.size.width < 5 {
        return Vec::new();
    }
    let (step, len) = (2 * grid.channels, (grid.size.width - 4) * grid.channels);
    let excess = |frame: &Frame, i: usize, y: i32| {
        let ring = [(0, -2), (0, 0), (0, 2), (step, -2), (step, 2), (2 * step, -2), (2 * step, 0), (2 * step, 2)];
        let most =
            ring.map(|(dx, dy)| sample.read(frame.row(&grid, y + dy), i + dx)).into_iter().fold(f32::MIN, f32::max);
        (sample.read(frame.row(&grid, y), i + step) - most) / white
    };
    let in_row = |y: i32| {
        let candidates = standing_out(first.row(&grid, y), sample, step, len, HOT * white).into_iter();
        let hot = candidates.filter(move |&i| {
            probes.iter().all(|probe| excess(probe, i, y) > HOT) && {
                let all = || probes.iter().map(|probe| excess(probe, i, y));
                all().fold(f32::MAX, f32::min) > STEADY * all().fold(0.0, f32::max)
            }
        });
        hot.map(move |i| (((i + step) / grid.channels) as i32, y))
    };
    let mut places: Vec<(i32, i32)> = (2..grid.size.height as i32 - 2).into_par_iter().flat_map_iter(in_row).collect();
    places.dedup();
    if places.len() as f32 > (MOST_HOT * first.size.area() as f32).max(64.0) {
        return Vec::new();
    }
    // Demosaicing and compression spread a hot pixel to its neighbours.
    let spread = i32::from(!matches!(first.layout, Layout::Mosaic(_)));
    places
        .into_iter()
        .map(|(x, y)| Blemish::new(Rect::new(x, y, x + 1, y + 1).grown(spread, spread), |_, _| true))
        .collect()
}

/// Each `i` for which sample `i + step` of a row exceeds both `i` and `i + 2 * step` by `margin`.
fn standing_out(row: &[u8], sample: SampleType, step: usize, len: usize, margin: f32) -> Vec<usize> {
    let mut values = vec![0.0; len + 2 * step];
    let mut found = Vec::new();
    vectorised!(chosen().1, {
        match sample {
            SampleType::U8 => values.iter_mut().zip(row).for_each(|(v, &byte)| *v = f32::from(byte) * (1.0 / 255.0)),
            _ => values.iter_mut().enumerate().for_each(|(i, v)| *v = sample.read(row, i)),
        }
        let stands =
            |i: usize| (values[i + step] - margin > values[i]) & (values[i + step] - margin > values[i + 2 * step]);
        for start in (0..len).step_by(64) {
            let end = (start + 64).min(len);
            let triples = values[start..end].iter().zip(&values[start + step..]).zip(&values[start + 2 * step..]);
            if triples.fold(false, |any, ((a, b), c)| any | ((b - margin > *a) & (b - margin > *c))) {
                found.extend((start..end).filter(|&i| stands(i)));
            }
        }
    });
    found
}

/// How much darker than its surroundings each place of each probe is.
pub struct Shadows {
    each: Vec<Planes>,
    /// The least among the probes, on the sensor.
    fixed: Planes,
    factor: usize,
}

impl Shadows {
    /// `None` if no place is dark in all `probes`, which spares the caller their alignment.
    pub fn new(probes: &[&Pyramid]) -> Option<Self> {
        let first = probes
            .first()
            .filter(|first| probes.len() >= FEWEST_PROBES && probes.iter().all(|p| p.size() == first.size()))?;
        let darkness = |probe: &&Pyramid| {
            let light = probe.levels[0].pick(0..1);
            // A closing fills what is small and dark, and leaves edges and slopes as they are.
            let radius = SURROUNDINGS as usize;
            let closed = light.dilated(radius).map(|v| -v).dilated(radius);
            let hollow = light.zip(&closed, |v, closed| 1.0 - (v + 0.005) / (0.005 - closed));
            hollow.zip(
                &light.zip(&light.blurred(SURROUNDINGS), |v, around| 1.0 - (v + 0.005) / (around + 0.005)),
                f32::min,
            )
        };
        let each: Vec<Planes> = probes.par_iter().map(darkness).collect();
        let most = each[1..].iter().fold(each[0].clone(), |most, one| most.zip(one, f32::max));
        let least = each[1..].iter().fold(each[0].clone(), |least, one| least.zip(one, f32::min));
        let fixed =
            least.zip(&most, |least, most| if least > DARKENING && least < STEADY * most { DARKENING } else { least });
        fixed.samples().iter().any(|&v| v > DARKENING).then_some(Self { each, fixed, factor: first.factor })
    }

    /// The shadows that do not move with the subject. `poses` lead from one probe's frame to each of them.
    pub fn dust(&self, poses: &[Pose]) -> Vec<Blemish> {
        let size = self.fixed.size();
        let followed =
            self.each.iter().zip(poses).map(|(one, pose)| one.warped(&Survey::reduce(pose, self.factor), size));
        let Some(moving) = followed.reduce(|least, one| least.zip(&one, f32::min)) else { return Vec::new() };
        let cores = self
            .fixed
            .zip(&moving.dilated(LARGEST), |fixed, moving| f32::from(fixed > DARKENING && fixed > 2.0 * moving));
        let specks = cores.dilated(LARGEST).zip(&self.fixed, |near, fixed| near * f32::from(fixed > RIM)).dilated(1);
        Blemish::groups(size, self.factor, |x, y| specks.samples()[y * size.width + x] > 0.0)
    }
}
