//! A small copy of a frame, on which the host aligns, and looks for dust and occlusion.

use std::sync::Arc;

use crate::simd::Work;
use crate::{Bytes, Frame, Layout, NativePlane, Planes, Pose, SampleType, Size, Tone, Transfer, ops, vectorised};

/// Frames with a longer side than this are reduced...
const WHOLE_UP_TO: usize = 1400;
/// ...to at most this side. A pose from this many pixels is good to a hundredth of one.
const REDUCED_SIDE: usize = 1200;

/// A frame in working values, with each square of `factor` pixels a side averaged.
#[derive(Clone, Debug)]
pub struct Survey {
    /// The colours, then alpha if the frame has it.
    pub planes: Planes,
    /// 1, or an even number.
    pub factor: usize,
    /// How the frame's samples relate to light.
    pub transfer: Transfer,
    /// Whether working values of 1 are clipped.
    pub clips: bool,
}

impl Survey {
    /// The reduction for frames of `size`.
    pub fn factor_for(size: Size) -> usize {
        let factor = size.long_side().div_ceil(REDUCED_SIDE).next_multiple_of(2);
        if size.long_side() <= WHOLE_UP_TO { 1 } else { factor.min(size.width.min(size.height) & !1).max(1) }
    }

    /// Surveys a frame.
    pub fn new(frame: &Frame, tone: &Tone, factor: usize) -> Self {
        let small = (factor > 1).then(|| reduced(frame, factor));
        let frame = small.as_ref().unwrap_or(frame);
        let mut planes = Planes::new(frame.size.rect(), frame.channels());
        ops::convert(&mut Work::default(), frame, tone, &mut planes.view_mut());
        Self { planes, factor, transfer: frame.transfer, clips: tone.clips }
    }

    /// 1 for grey, 3 for colour.
    pub fn colours(&self) -> usize {
        if self.planes.channels() < 3 { 1 } else { 3 }
    }

    /// A pose between surveys of this `factor`, as one between their frames.
    pub fn enlarge(pose: &Pose, factor: usize) -> Pose {
        pose.zoomed(factor as f64, (factor as f64 - 1.0) / 2.0)
    }

    /// The inverse of [`Survey::enlarge`].
    pub fn reduce(pose: &Pose, factor: usize) -> Pose {
        pose.zoomed(1.0 / factor as f64, (1.0 / factor as f64 - 1.0) / 2.0)
    }
}

impl Frame {
    /// A copy that is smaller by an even factor.
    pub fn reduced(&self, factor: usize) -> Self {
        reduced(self, factor)
    }
}

/// The frame reduced by an even factor, in interleaved floats. Pixels that fill no square are dropped.
fn reduced(frame: &Frame, factor: usize) -> Frame {
    let size = Size::new((frame.size.width / factor).max(1), (frame.size.height / factor).max(1));
    let channels = frame.channels();
    let (mut pixels, mut work) = (vec![0.0_f32; size.area() * channels], Work::default());
    let grids: Vec<NativePlane> = frame.layout.planes(frame.size).collect();
    vectorised!(work.level, {
        for (y, row) in pixels.chunks_exact_mut(size.width * channels).enumerate() {
            for (first_channel, grid) in grids.iter().enumerate() {
                let [across, down] = grid.halved.map(|halved| factor >> halved);
                let sums = work.samples((size.width * across).min(grid.size.width) * grid.channels);
                let share = 1.0 / (across * down) as f32;
                if let Layout::Mosaic(mosaic) = frame.layout {
                    for site in 0..4 {
                        let rows = (y * down + site / 2..(y + 1) * down).step_by(2);
                        let unit = add_rows(frame, grid, rows, sums) * 4.0 * share;
                        let colour = mosaic.colours[site] as usize;
                        let scale = mosaic.scale[site] * if colour == 1 { 0.5 } else { 1.0 };
                        for (pixel, square) in row.chunks_exact_mut(3).zip(sums.chunks(across)) {
                            let mean = square.iter().skip(site % 2).step_by(2).sum::<f32>() * unit;
                            pixel[colour] += (mean - mosaic.black[site]) * scale;
                        }
                    }
                    continue;
                }
                let unit = add_rows(frame, grid, y * down..(y + 1) * down, sums) * share;
                for (pixel, square) in row.chunks_exact_mut(channels).zip(sums.chunks(across * grid.channels)) {
                    for c in 0..grid.channels {
                        let (mut sum, mut i) = (0.0, c);
                        while i < square.len() {
                            (sum, i) = (sum + square[i], i + grid.channels);
                        }
                        pixel[first_channel + c] = sum * unit;
                    }
                }
            }
            if matches!(frame.layout, Layout::YCbCr { .. }) {
                for pixel in row.as_chunks_mut::<3>().0 {
                    *pixel = ops::to_rgb(255.0 * pixel[0], 255.0 * pixel[1] - 128.0, 255.0 * pixel[2] - 128.0);
                }
            }
        }
    });
    let (layout, bytes) = (Layout::Interleaved { channels, sample: SampleType::F32 }, Arc::new(Floats(pixels)));
    Frame { size, layout, transfer: frame.transfer, bytes: Bytes::Shared(bytes) }
}

struct Floats(Vec<f32>);

impl AsRef<[u8]> for Floats {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// Sets `sums` to the column sums of these rows, and returns the factor that takes them to where white is 1.
#[inline(always)]
fn add_rows(frame: &Frame, grid: &NativePlane, rows: impl Iterator<Item = usize>, sums: &mut [f32]) -> f32 {
    sums.fill(0.0);
    let sample = frame.layout.sample();
    for y in rows {
        let (row, sums) = (frame.row(grid, y as i32), sums.iter_mut());
        match sample {
            SampleType::U8 => sums.zip(row).for_each(|(sum, &v)| *sum += f32::from(v)),
            SampleType::U16 => {
                sums.zip(row.as_chunks().0).for_each(|(sum, &v)| *sum += f32::from(u16::from_ne_bytes(v)))
            }
            SampleType::F32 => sums.zip(row.as_chunks().0).for_each(|(sum, &v)| *sum += f32::from_ne_bytes(v)),
        }
    }
    1.0 / sample.white()
}
