//! The working format: rectangles of `f32` samples, in which each row holds one channel after another.

use std::marker::PhantomData;

use crate::storage::Storage;
use crate::{Rect, Size};

/// Owned samples for a rectangle of a plane.
#[derive(Debug)]
pub struct Planes {
    rect: Rect,
    channels: usize,
    storage: Storage,
}

impl Default for Planes {
    fn default() -> Self {
        Self::new(Rect::default(), 0)
    }
}

impl Clone for Planes {
    fn clone(&self) -> Self {
        self.view().to_planes(self.rect)
    }
}

impl Planes {
    /// All zeros.
    pub fn new(rect: Rect, channels: usize) -> Self {
        Self { rect, channels, storage: Storage::new(rect.area() * channels, true) }
    }

    /// With arbitrary samples, for a caller that writes them all.
    pub fn unset(rect: Rect, channels: usize) -> Self {
        Self { rect, channels, storage: Storage::new(rect.area() * channels, false) }
    }

    /// A whole plane whose sample in channel `c` at `(x, y)` is `value(c, x, y)`.
    pub fn from_fn(size: Size, channels: usize, mut value: impl FnMut(usize, usize, usize) -> f32) -> Self {
        let mut planes = Self::unset(size.rect(), channels);
        for (i, row) in planes.samples_mut().chunks_exact_mut(size.width.max(1)).enumerate() {
            let (c, y) = (i % channels, i / channels);
            row.iter_mut().enumerate().for_each(|(x, sample)| *sample = value(c, x, y));
        }
        planes
    }

    /// Reuses the memory for another shape, growing it if need be. The samples are then arbitrary.
    pub fn reshape(&mut self, rect: Rect, channels: usize) {
        let samples = rect.area() * channels;
        if self.storage.get().len() < samples {
            // The slack spares a new allocation for each slightly larger shape.
            self.storage = Storage::new(samples + samples / 16, false);
        }
        (self.rect, self.channels) = (rect, channels);
    }

    /// The part of the plane that is held.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// The size of that part.
    pub fn size(&self) -> Size {
        self.rect.size()
    }

    /// Samples a pixel.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// All samples, row by row.
    #[inline]
    pub fn samples(&self) -> &[f32] {
        &self.storage.get()[..self.rect.area() * self.channels]
    }

    /// All samples, row by row.
    #[inline]
    pub fn samples_mut(&mut self) -> &mut [f32] {
        &mut self.storage.get_mut()[..self.rect.area() * self.channels]
    }

    /// For reading.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View::new(self.samples(), self.rect, self.channels)
    }

    /// For writing.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let (rect, channels) = (self.rect, self.channels);
        ViewMut::new(self.samples_mut(), rect, channels)
    }
}

/// Borrowed samples for a rectangle of a plane. A read beyond an edge takes the edge.
#[derive(Clone, Copy, Debug, Default)]
pub struct View<'a> {
    samples: &'a [f32],
    /// The part of the plane that is held.
    pub rect: Rect,
    /// Samples a pixel; 0 stands for an input that is switched off.
    pub channels: usize,
}

impl<'a> View<'a> {
    /// Views `samples`, which hold `rect` row by row.
    #[inline]
    pub fn new(samples: &'a [f32], rect: Rect, channels: usize) -> Self {
        Self { samples, rect, channels }
    }

    /// All samples, row by row.
    pub fn samples(&self) -> &'a [f32] {
        self.samples
    }

    /// All that is held of row `y` in channel `c`.
    #[inline(always)]
    pub fn row(&self, c: usize, y: i32) -> &'a [f32] {
        &self.onward(c, y)[..self.rect.width()]
    }

    /// As [`View::row`], with whatever follows it in memory, so that whole vectors can be read near its end.
    #[inline(always)]
    pub fn onward(&self, c: usize, y: i32) -> &'a [f32] {
        let y = (y.min(self.rect.y1 - 1) - self.rect.y0).max(0) as usize;
        &self.samples[(y * self.channels + c) * self.rect.width()..]
    }

    /// The columns of `within` in row `y` of channel `c`. They must be held.
    #[inline(always)]
    pub fn span(&self, c: usize, y: i32, within: Rect) -> &'a [f32] {
        &self.row(c, y)[(within.x0 - self.rect.x0) as usize..][..within.width()]
    }

    /// One sample.
    #[inline(always)]
    pub fn at(&self, c: usize, x: i32, y: i32) -> f32 {
        self.row(c, y)[(x.min(self.rect.x1 - 1) - self.rect.x0).max(0) as usize]
    }

    /// The bilinear value between samples.
    #[inline]
    pub fn between(&self, c: usize, x: f32, y: f32) -> f32 {
        let (fx, fy) = (x.floor(), y.floor());
        let (ix, iy) = (fx as i32, fy as i32);
        let along = |y| self.at(c, ix, y) + (x - fx) * (self.at(c, ix.saturating_add(1), y) - self.at(c, ix, y));
        let top = along(iy);
        top + (y - fy) * (along(iy.saturating_add(1)) - top)
    }

    /// A copy of `rect`, which must be held.
    pub fn to_planes(&self, rect: Rect) -> Planes {
        let mut copy = Planes::unset(rect, self.channels);
        copy.view_mut().copy_from(*self);
        copy
    }
}

/// Sole access to a rectangle of a plane, whose other parts other threads may be writing.
#[derive(Debug)]
pub struct ViewMut<'a> {
    /// The sample at the top left of `rect`, in channel 0.
    origin: *mut f32,
    /// Samples from one channel's row to the next.
    stride: usize,
    rect: Rect,
    channels: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: a view stands for a set of `&mut [f32]` rows, which are `Send`.
#[expect(unsafe_code)]
unsafe impl Send for ViewMut<'_> {}

impl<'a> ViewMut<'a> {
    /// Views `samples`, which hold `rect` row by row.
    #[inline]
    pub fn new(samples: &'a mut [f32], rect: Rect, channels: usize) -> Self {
        assert_eq!(samples.len(), rect.area() * channels);
        Self { origin: samples.as_mut_ptr(), stride: rect.width(), rect, channels, borrow: PhantomData }
    }

    /// The part of the plane that may be written.
    #[inline(always)]
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// Samples a pixel.
    #[inline(always)]
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Row `y` of channel `c`.
    #[inline(always)]
    pub fn row(&mut self, c: usize, y: i32) -> &mut [f32] {
        let [row] = self.rows(c, y);
        row
    }

    /// Row `y` of `N` channels from `first` on.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub fn rows<const N: usize>(&mut self, first: usize, y: i32) -> [&mut [f32]; N] {
        assert!(first < self.channels && N <= self.channels - first && !self.rect.is_empty());
        assert!((self.rect.y0..self.rect.y1).contains(&y));
        let row = (y - self.rect.y0) as usize * self.channels + first;
        // SAFETY: the assertions keep these rows inside `rect`. That lies inside the borrowed samples and, by `part`,
        // overlaps no other view. Rows of different channels are `stride >= width` apart.
        std::array::from_fn(|c| unsafe {
            std::slice::from_raw_parts_mut(self.origin.add((row + c) * self.stride), self.rect.width())
        })
    }

    /// One view for each of the tiles that `area.tiles(tile)` gives, taken to pyramid level `level`. A view holds
    /// what this one does of its tile, which may be nothing.
    pub fn split(self, area: Rect, tile: Size, level: u32) -> impl Iterator<Item = ViewMut<'a>> {
        // Tiles are disjoint, and `at_level` rounds shared edges alike, so they stay so.
        area.tiles(tile).map(move |tile| self.part(tile.at_level(level)))
    }

    /// The same view, for a shorter time.
    pub fn reborrow(&mut self) -> ViewMut<'_> {
        self.part(self.rect)
    }

    /// Copies the pixels that both hold.
    pub fn copy_from(&mut self, from: View) {
        let both = self.rect.intersect(from.rect);
        if both.is_empty() {
            return;
        }
        let left = (both.x0 - self.rect.x0) as usize;
        for y in both.y0..both.y1 {
            for c in 0..self.channels {
                self.row(c, y)[left..][..both.width()].copy_from_slice(from.span(c, y, both));
            }
        }
    }

    /// The caller must consume or borrow `self` mutably, and ask for disjoint parts.
    fn part(&self, rect: Rect) -> Self {
        let rect = rect.intersect(self.rect);
        let offset =
            (rect.y0 - self.rect.y0) as usize * self.channels * self.stride + (rect.x0 - self.rect.x0) as usize;
        Self { origin: self.origin.wrapping_add(offset), rect, ..*self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_views_reach_each_sample_once() {
        let mut planes = Planes::new(Rect::new(2, 1, 11, 9), 2);
        for mut part in planes.view_mut().split(Rect::new(0, 0, 30, 30), Size::new(7, 5), 1) {
            let rect = part.rect();
            for y in (rect.y0..rect.y1).filter(|_| !rect.is_empty()) {
                part.rows::<2>(0, y).into_iter().flatten().for_each(|sample| *sample += 1.0);
            }
        }
        assert!(planes.samples().iter().all(|&visits| visits == 1.0));
    }
}
