//! Collecting the pieces that a merge delivers, from any thread, into a whole image.

use std::sync::{Mutex, PoisonError};

use crate::geometry::rect::{Rect, Size};
use crate::image::picture::Image;
use crate::image::planes::Planes;
use crate::image::sample::SampleType;
use crate::image::view::{View, ViewMut};
use crate::ops::quantise::NO_FRACTION;
use crate::simd::chosen;
use crate::vectorised;

/// A picture that several threads fill, piece by piece. It only changes the numbers' type and
/// order: a [`Quantise`](crate::graph::Quantise) step has rounded them already.
pub struct ImageWriter<'a> {
    /// Each row has a lock of its own, so threads seldom wait.
    rows: Vec<Mutex<&'a mut [u8]>>,
    area: Rect,
    channels: usize,
    sample: SampleType,
}

impl<'a> ImageWriter<'a> {
    /// A writer for `image`, which is to show the part `area` of the canvas.
    pub fn new(image: &'a mut Image, area: Rect) -> Self {
        let channels = image.channels();
        let sample = image.sample_type();
        let row_bytes = area.width() * channels * sample.bytes();
        let rows = image.as_bytes_mut().chunks_exact_mut(row_bytes);
        Self {
            rows: rows.map(Mutex::new).collect(),
            area,
            channels,
            sample,
        }
    }

    /// Writes the part `rect` of `quantised`, as far as it lies within the picture.
    pub fn write(&self, quantised: View, rect: Rect) {
        let rect = rect.intersect(self.area);
        if rect.is_empty() {
            return;
        }
        let skip = (rect.x0 - self.area.x0) as usize * self.channels * self.sample.bytes();
        // This is a plain `as`, in a form that vectorises.
        let whole = |number: f32| (number + NO_FRACTION).to_bits();
        vectorised!(chosen().level, {
            for y in rect.y0..rect.y1 {
                let mut channels = [&[][..]; 4];
                let channels = &mut channels[..self.channels];
                for (channel, row) in channels.iter_mut().enumerate() {
                    *row = quantised.span(channel, y, rect);
                }
                let row = &self.rows[(y - self.area.y0) as usize];
                let bytes = &mut row.lock().unwrap_or_else(PoisonError::into_inner)[skip..];
                match self.sample {
                    SampleType::U8 => interleave(channels, bytes, |number| [whole(number) as u8]),
                    SampleType::U16 => {
                        interleave(channels, bytes, |number| {
                            (whole(number) as u16).to_ne_bytes()
                        });
                    }
                    SampleType::F32 => interleave(channels, bytes, f32::to_ne_bytes),
                }
            }
        });
    }
}

#[inline(always)]
fn interleave<const BYTES: usize>(
    channels: &[&[f32]],
    bytes: &mut [u8],
    encode: impl Fn(f32) -> [u8; BYTES],
) {
    let samples = bytes.as_chunks_mut::<BYTES>().0;
    // RGB has a loop of its own, whose fixed stride lets the compiler vectorise it.
    if let [reds, greens, blues] = channels {
        let colours = reds.iter().zip(*greens).zip(*blues);
        for (pixel, ((&red, &green), &blue)) in samples.as_chunks_mut().0.iter_mut().zip(colours) {
            *pixel = [encode(red), encode(green), encode(blue)];
        }
        return;
    }
    for (channel, numbers) in channels.iter().enumerate() {
        for (pixel, &number) in samples.chunks_exact_mut(channels.len()).zip(*numbers) {
            pixel[channel] = encode(number);
        }
    }
}

/// An image of floats that several threads fill, piece by piece.
pub struct PlanesWriter<'a> {
    /// Each row has a lock of its own, so threads seldom wait.
    rows: Vec<Mutex<ViewMut<'a>>>,
    area: Rect,
}

impl<'a> PlanesWriter<'a> {
    /// A writer for all of `planes`.
    pub fn new(planes: &'a mut Planes) -> Self {
        let area = planes.rect();
        let rows = planes.view_mut().split(area, Size::new(area.width(), 1), 0);
        Self {
            rows: rows.map(Mutex::new).collect(),
            area,
        }
    }

    /// Writes the part `rect` of `samples`, as far as it lies within the image.
    pub fn write(&self, samples: View, rect: Rect) {
        let rect = rect.intersect(self.area);
        for y in rect.y0..rect.y1 {
            let row = &self.rows[(y - self.area.y0) as usize];
            let mut row = row.lock().unwrap_or_else(PoisonError::into_inner);
            row.within(rect).copy_from(samples);
        }
    }
}
