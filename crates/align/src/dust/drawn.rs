//! Telling drawn shapes from the subject, at the frames' full size.
//!
//! What a program has drawn is of one colour, the same in every frame, and has a sharp outline
//! whatever the focus. A blown highlight or a black backdrop has such a colour too, but its outline
//! blurs. Shapes are traced by flood filling, so only they and their surroundings are read.

use florastack_core::{Frame, NativePlane, Rect, SampleType};
use rayon::prelude::*;

/// Lossy compression moves a pure colour, such as white or black, by up to this share of white.
const COMPRESSION_ERROR: f32 = 0.08;
/// Across an outline the colour changes by at least this share of white, in every frame.
const LEAST_STEP: f32 = 0.15;
/// It does so within this many pixels, which allows for a smoothed edge.
const STEP_WIDTH: i32 = 2;
/// This share of a shape's outline is such a step. The rest may lie on a subject of like colour.
const LEAST_SHARP_SHARE: f32 = 0.7;
/// A shape of fewer pixels than this could be a defect of the sensor.
const FEWEST_PIXELS: usize = 16;
/// No shape covers more than this share of the frame.
const LARGEST_SHARE: f32 = 0.2;
/// Only this many parts are searched at once, so that their seeds take little memory.
const PARTS_AT_ONCE: usize = 128;

const DIRECTIONS: [[i32; 2]; 4] = [[1, 0], [-1, 0], [0, 1], [0, -1]];

/// The pixels of one drawn shape.
pub(super) type Shape = Vec<[i32; 2]>;

/// The colour of a shape, in the channels of a frame's first plane.
struct Ink {
    channels: [f32; 4],
    /// How far a sample of the shape may be from it.
    tolerance: f32,
}

/// The drawn shapes that reach into any of `parts`. There must be frames, all of one format,
/// whose samples reach `white`.
pub(super) fn shapes(frames: &[&Frame], white: f32, parts: &[Rect]) -> Vec<Shape> {
    let size = frames[0].size;
    let tracer = Tracer {
        frames,
        white,
        plane: frames[0].first_plane(),
        whole: size.rect(),
    };
    let mut visited = Visited {
        flags: vec![false; size.area()],
        width: size.width,
    };
    let seeds_in = |part: &Rect| tracer.seeds(part.intersect(tracer.whole));
    let mut shapes = Vec::new();
    for group in parts.chunks(PARTS_AT_ONCE) {
        // Nearly all the time goes into ruling out the subject's pixels, which all threads can do.
        let seeds: Vec<Vec<[i32; 2]>> = group.par_iter().map(seeds_in).collect();
        for seed in seeds.into_iter().flatten() {
            if visited.insert(seed) {
                shapes.extend(tracer.shape_at(seed, &mut visited));
            }
        }
    }
    shapes
}

/// The pixels that a flood has reached.
struct Visited {
    /// One for each pixel, row by row.
    flags: Vec<bool>,
    width: usize,
}

impl Visited {
    /// Marks a pixel, and says whether it is new.
    fn insert(&mut self, [x, y]: [i32; 2]) -> bool {
        let flag = &mut self.flags[y as usize * self.width + x as usize];
        !std::mem::replace(flag, true)
    }
}

struct Tracer<'a> {
    frames: &'a [&'a Frame],
    white: f32,
    plane: NativePlane,
    whole: Rect,
}

impl Tracer<'_> {
    /// The pixels of `part` that could be on a shape's outline: they have ink, and a step beside it.
    fn seeds(&self, part: Rect) -> Vec<[i32; 2]> {
        let mut seeds = Vec::new();
        for y in part.y0..part.y1 {
            for x in self.steady_columns(part, y) {
                if let Some(ink) = self.ink_at([x, y])
                    && DIRECTIONS
                        .iter()
                        .any(|&way| self.is_step([x, y], way, &ink))
                {
                    seeds.push([x, y]);
                }
            }
        }
        seeds
    }

    /// The columns of `part` at which row `y` could have ink, to judge by its first channel alone.
    /// That is quick to tell, and rules out nearly every pixel of a photograph.
    fn steady_columns(&self, part: Rect, y: i32) -> Vec<i32> {
        let values_in = |frame: &Frame| self.first_channel(frame, part, y);
        let first = values_in(self.frames[0]);
        let mut is_steady = vec![true; first.len()];
        for frame in &self.frames[1..] {
            for ((steady, value), other) in is_steady.iter_mut().zip(&first).zip(values_in(frame)) {
                let from_pure = value.abs().min((value - self.white).abs());
                *steady &= (from_pure <= COMPRESSION_ERROR * self.white) | (other == *value);
            }
        }
        let mut columns = Vec::new();
        for (x, steady) in (part.x0..).zip(is_steady) {
            if steady {
                columns.push(x);
            }
        }
        columns
    }

    /// A frame's first channel along row `y` of `part`.
    fn first_channel(&self, frame: &Frame, part: Rect, y: i32) -> Vec<f32> {
        let row = frame.row(&self.plane, y);
        let indices = (part.x0..part.x1).map(|x| x as usize * self.plane.channels);
        // The choice of type is made once for the row, and not at each sample.
        match frame.layout.sample() {
            SampleType::U8 => indices.map(|i| SampleType::U8.read(row, i)).collect(),
            SampleType::U16 => indices.map(|i| SampleType::U16.read(row, i)).collect(),
            other => indices.map(|i| other.read(row, i)).collect(),
        }
    }

    /// The shape that has `seed` on its outline, if its ink makes one.
    fn shape_at(&self, seed: [i32; 2], visited: &mut Visited) -> Option<Shape> {
        let ink = self.ink_at(seed)?;
        let most_pixels = (LARGEST_SHARE * self.whole.area() as f32) as usize;
        let mut shape = vec![seed];
        let mut outline = 0_u32;
        let mut sharp_outline = 0_u32;
        let mut done = 0;
        while let Some(&[x, y]) = shape.get(done) {
            done += 1;
            for way in DIRECTIONS {
                let next = [x + way[0], y + way[1]];
                if !self.whole.contains(next[0], next[1]) {
                    continue;
                }
                if !self.has_ink(next, &ink) {
                    outline += 1;
                    sharp_outline += u32::from(self.is_step([x, y], way, &ink));
                } else if visited.insert(next) {
                    shape.push(next);
                }
            }
        }
        let is_sharp = sharp_outline as f32 >= LEAST_SHARP_SHARE * outline as f32;
        (is_sharp && (FEWEST_PIXELS..=most_pixels).contains(&shape.len())).then_some(shape)
    }

    /// The colour that a pixel has in every frame: nearly, if it is a pure one, or else exactly.
    fn ink_at(&self, [x, y]: [i32; 2]) -> Option<Ink> {
        let mut channels = [0.0; 4];
        for (channel, value) in channels.iter_mut().enumerate().take(self.plane.channels) {
            *value = self.frames[0].sample(&self.plane, channel, x, y);
        }
        let pure = Ink {
            channels: channels
                .map(|value| (value / self.white).round().clamp(0.0, 1.0) * self.white),
            tolerance: COMPRESSION_ERROR * self.white,
        };
        let exact = Ink {
            channels,
            tolerance: 0.0,
        };
        [pure, exact]
            .into_iter()
            .find(|ink| self.has_ink([x, y], ink))
    }

    fn has_ink(&self, pixel: [i32; 2], ink: &Ink) -> bool {
        let is_alike = |frame: &&Frame| self.difference(frame, pixel, ink) <= ink.tolerance;
        self.frames.iter().all(is_alike)
    }

    /// Whether every frame has another colour than `ink` just beyond a pixel, in one direction.
    fn is_step(&self, [x, y]: [i32; 2], way: [i32; 2], ink: &Ink) -> bool {
        let differs = |frame: &&Frame| {
            (1..=STEP_WIDTH).any(|distance| {
                let beyond = [x + distance * way[0], y + distance * way[1]];
                self.whole.contains(beyond[0], beyond[1])
                    && self.difference(frame, beyond, ink) >= LEAST_STEP * self.white
            })
        };
        self.frames.iter().all(differs)
    }

    /// The greatest difference from `ink` among a pixel's channels.
    fn difference(&self, frame: &Frame, [x, y]: [i32; 2], ink: &Ink) -> f32 {
        let of = |channel| (frame.sample(&self.plane, channel, x, y) - ink.channels[channel]).abs();
        (0..self.plane.channels).map(of).fold(0.0, f32::max)
    }
}
