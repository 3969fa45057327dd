//! A picture in memory, as callers hand it over and get it back.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::colour::Transfer;
use super::sample::SampleType;
use crate::geometry::rect::{Rect, Size};
use crate::memory::pages::zeroed_vec;

/// Interleaved samples, row by row from the top left.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Samples {
    /// 255 is white.
    U8(Vec<u8>),
    /// 65535 is white.
    U16(Vec<u16>),
    /// 1 is white; values may lie beyond it, and below 0.
    F32(Vec<f32>),
}

impl From<Vec<u8>> for Samples {
    fn from(samples: Vec<u8>) -> Self {
        Self::U8(samples)
    }
}

impl From<Vec<u16>> for Samples {
    fn from(samples: Vec<u16>) -> Self {
        Self::U16(samples)
    }
}

impl From<Vec<f32>> for Samples {
    fn from(samples: Vec<f32>) -> Self {
        Self::F32(samples)
    }
}

/// Samples that do not make an image of the stated shape.
#[derive(Debug, thiserror::Error)]
#[error("{samples} samples do not make a {width} x {height} image of 1 to 4 channels")]
#[non_exhaustive]
pub struct ShapeError {
    width: usize,
    height: usize,
    samples: usize,
}

impl ShapeError {
    /// The number of channels of an image of `size` whose samples take `bytes` in all, if that is
    /// a whole number from 1 to 4.
    pub(crate) fn check(size: Size, sample: SampleType, bytes: usize) -> Result<usize, Self> {
        let area = size.width.checked_mul(size.height);
        if let Some(one_channel) = area.and_then(|area| area.checked_mul(sample.bytes()))
            && one_channel > 0
            && bytes.is_multiple_of(one_channel)
            && (1..=4).contains(&(bytes / one_channel))
        {
            return Ok(bytes / one_channel);
        }
        Err(Self {
            width: size.width,
            height: size.height,
            samples: bytes / sample.bytes(),
        })
    }
}

/// A picture: grey, grey and alpha, RGB, or RGB and alpha. Alpha is not premultiplied.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    size: Size,
    samples: Samples,
    transfer: Transfer,
}

impl Image {
    /// An image of 1 to 4 channels, whichever the number of samples implies. Whole numbers are
    /// taken to be display-encoded, and floats to be linear; see [`Image::with_transfer`].
    pub fn new(
        width: usize,
        height: usize,
        samples: impl Into<Samples>,
    ) -> Result<Self, ShapeError> {
        let image = Self {
            size: Size::new(width, height),
            samples: samples.into(),
            transfer: Transfer::Display,
        };
        let sample = image.sample_type();
        ShapeError::check(image.size, sample, image.as_bytes().len())?;
        Ok(image.with_transfer(sample.usual_transfer()))
    }

    /// As [`Image::new`], for samples that are known to fit.
    #[doc(hidden)]
    pub fn of_size(size: Size, samples: impl Into<Samples>) -> Self {
        Self::new(size.width, size.height, samples).expect("the caller made samples for this size")
    }

    /// An image whose samples are all zero.
    #[doc(hidden)]
    pub fn blank(size: Size, channels: usize, sample: SampleType) -> Self {
        let len = size.area() * channels;
        match sample {
            SampleType::U8 => Self::of_size(size, zeroed_vec::<u8>(len)),
            SampleType::U16 => Self::of_size(size, zeroed_vec::<u16>(len)),
            SampleType::F32 => Self::of_size(size, zeroed_vec::<f32>(len)),
        }
    }

    /// The width and the height.
    #[doc(hidden)]
    pub fn size(&self) -> Size {
        self.size
    }

    /// The samples' bytes in the machine's order, for writing.
    #[doc(hidden)]
    pub fn as_bytes_mut(&mut self) -> &mut [u8] {
        match &mut self.samples {
            Samples::U8(samples) => samples,
            Samples::U16(samples) => bytemuck::cast_slice_mut(samples),
            Samples::F32(samples) => bytemuck::cast_slice_mut(samples),
        }
    }

    /// States how the samples relate to light. They are not changed.
    #[must_use]
    pub fn with_transfer(self, transfer: Transfer) -> Self {
        Self { transfer, ..self }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.size.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.size.height
    }

    /// The samples of a pixel: 1 to 4.
    pub fn channels(&self) -> usize {
        self.as_bytes().len() / self.sample_type().bytes() / self.size.area()
    }

    /// How the samples relate to light.
    pub fn transfer(&self) -> Transfer {
        self.transfer
    }

    /// The type of the samples.
    pub fn sample_type(&self) -> SampleType {
        match self.samples {
            Samples::U8(_) => SampleType::U8,
            Samples::U16(_) => SampleType::U16,
            Samples::F32(_) => SampleType::F32,
        }
    }

    /// The samples.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The samples, without a copy.
    pub fn into_samples(self) -> Samples {
        self.samples
    }

    /// The samples' bytes, in the machine's order.
    pub fn as_bytes(&self) -> &[u8] {
        match &self.samples {
            Samples::U8(samples) => samples,
            Samples::U16(samples) => bytemuck::cast_slice(samples),
            Samples::F32(samples) => bytemuck::cast_slice(samples),
        }
    }

    /// One sample, scaled so that white is 1.
    ///
    /// # Panics
    /// If the position or the channel is outside the image.
    #[inline]
    pub fn value(&self, x: usize, y: usize, channel: usize) -> f32 {
        let channels = self.channels();
        assert!(x < self.size.width && channel < channels);
        self.sample_type().read(
            self.as_bytes(),
            (y * self.size.width + x) * channels + channel,
        )
    }

    /// Copies `other`, which has the same channels and samples, so that its top left pixel lands at
    /// `x`, `y`. What falls outside this picture is left off.
    #[doc(hidden)]
    pub fn paste(&mut self, other: &Self, x: i32, y: i32) {
        let shared = other.size.rect().shifted(x, y).intersect(self.size.rect());
        if shared.is_empty() {
            return;
        }
        let pixel_bytes = self.channels() * self.sample_type().bytes();
        let len = shared.width() * pixel_bytes;
        for row in (shared.y0..).take(shared.height()) {
            let from = (row - y) as usize * other.size.width + (shared.x0 - x) as usize;
            let to = row as usize * self.size.width + shared.x0 as usize;
            let source = &other.as_bytes()[from * pixel_bytes..][..len];
            self.as_bytes_mut()[to * pixel_bytes..][..len].copy_from_slice(source);
        }
    }

    /// A black picture of another size, with the same kind of samples.
    #[doc(hidden)]
    pub fn blank_like(&self, size: Size) -> Self {
        Self::blank(size, self.channels(), self.sample_type()).with_transfer(self.transfer())
    }

    /// A copy of the part `rect`, which is black where that lies outside the picture.
    #[doc(hidden)]
    pub fn part(&self, rect: Rect) -> Self {
        let mut part = self.blank_like(rect.size());
        part.paste(self, -rect.x0, -rect.y0);
        part
    }

    /// The same picture in samples of another type. Whole numbers are rounded and clipped, and the
    /// transfer stays as it is.
    #[must_use]
    pub fn converted(&self, to: SampleType) -> Self {
        let samples = match &self.samples {
            Samples::U8(samples) => convert(samples, |sample| f32::from(sample) / 255.0, to),
            Samples::U16(samples) => convert(samples, |sample| f32::from(sample) / 65535.0, to),
            Samples::F32(samples) => convert(samples, |sample| sample, to),
        };
        Self { samples, ..*self }
    }

    /// The samples as floats where white is 1, each multiplied by `factor`.
    #[doc(hidden)]
    #[must_use]
    pub fn scaled(&self, factor: f32) -> Self {
        let samples = match &self.samples {
            Samples::F32(samples) => mapped(samples, |sample| sample * factor),
            _ => return self.converted(SampleType::F32).scaled(factor),
        };
        Self::of_size(self.size, samples)
    }
}

/// `samples` in another type. `read` scales one so that white is 1.
fn convert<T: Copy + Sync>(
    samples: &[T],
    read: impl Fn(T) -> f32 + Sync,
    to: SampleType,
) -> Samples {
    match to {
        SampleType::U8 => Samples::U8(mapped(samples, |sample| (read(sample) * 255.0 + 0.5) as u8)),
        SampleType::U16 => Samples::U16(mapped(samples, |sample| {
            (read(sample) * 65535.0 + 0.5) as u16
        })),
        SampleType::F32 => Samples::F32(mapped(samples, read)),
    }
}

/// What `change` makes of each sample. The work is shared among all cores.
fn mapped<From: Copy + Sync, To: Zeroable + Send>(
    samples: &[From],
    change: impl Fn(From) -> To + Sync,
) -> Vec<To> {
    const SAMPLES_A_TASK: usize = 1 << 18;
    let mut changed = zeroed_vec(samples.len());
    let targets = changed.par_chunks_mut(SAMPLES_A_TASK);
    let tasks = targets.zip(samples.par_chunks(SAMPLES_A_TASK));
    tasks.for_each(|(targets, sources)| {
        for (target, &source) in targets.iter_mut().zip(sources) {
            *target = change(source);
        }
    });
    changed
}

impl AsRef<[u8]> for Image {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}
