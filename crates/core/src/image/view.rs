//! Borrowed rectangles of `f32` samples, through which operations read and write.
//!
//! A view is addressed in the coordinates of the whole image, whatever part of it is held. So an
//! operation works the same on a tile, on a few rows in a ring buffer, and on the whole.

use std::marker::PhantomData;

use crate::geometry::rect::{Rect, Size};
use crate::simd::{Floats, Simd, SimdBase, load, load_part, prefetch, store};

/// A rectangle of samples, for reading. A read beyond an edge of the rectangle takes the edge.
#[derive(Clone, Copy, Debug, Default)]
pub struct View<'a> {
    samples: &'a [f32],
    rows: RowLayout,
    /// The part of the image that is held.
    pub rect: Rect,
    /// The samples of a pixel.
    pub channels: usize,
}

/// Where a view's rows lie among its samples. All three numbers count samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowLayout {
    /// From one channel of a row to the next channel of that row.
    pub stride: usize,
    /// Where the topmost row starts.
    pub first: usize,
    /// In a ring buffer, rows that would start here or later go on from the start of the samples.
    pub wrap: usize,
}

impl<'a> View<'a> {
    /// Views `samples`, which hold `rect` row by row. For an operation to read them,
    /// [`SLACK`](crate::simd::SLACK) more must follow.
    #[inline]
    pub fn new(samples: &'a [f32], rect: Rect, channels: usize) -> Self {
        let rows = RowLayout {
            stride: rect.width(),
            first: 0,
            wrap: usize::MAX,
        };
        Self::with_layout(samples, rect, channels, rows)
    }

    /// As [`View::new`], for rows that are padded or that lie in a ring buffer.
    #[inline]
    pub fn with_layout(samples: &'a [f32], rect: Rect, channels: usize, rows: RowLayout) -> Self {
        Self {
            samples,
            rows,
            rect,
            channels,
        }
    }

    /// The samples from one channel of a row to the next channel of that row.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.rows.stride
    }

    /// All that is held of one channel of row `y`.
    #[inline(always)]
    pub fn row(&self, channel: usize, y: i32) -> &'a [f32] {
        &self.onward(channel, self.rect.x0, y)[..self.rect.width()]
    }

    /// One channel of row `y` from column `x`, which must be held, with whatever follows it in
    /// memory. A loop over vectors can therefore run past the row's end.
    #[inline(always)]
    pub fn onward(&self, channel: usize, x: i32, y: i32) -> &'a [f32] {
        let rows_above = (y.min(self.rect.y1 - 1) - self.rect.y0).max(0) as usize;
        let mut row = self.rows.first + rows_above * self.channels * self.rows.stride;
        if row >= self.rows.wrap {
            row -= self.rows.wrap;
        }
        &self.samples[row + channel * self.rows.stride + (x - self.rect.x0) as usize..]
    }

    /// One channel of row `y`, in the columns of `within`, which must be held.
    #[inline(always)]
    pub fn span(&self, channel: usize, y: i32, within: Rect) -> &'a [f32] {
        &self.row(channel, y)[(within.x0 - self.rect.x0) as usize..][..within.width()]
    }

    /// One sample.
    #[inline(always)]
    pub fn at(&self, channel: usize, x: i32, y: i32) -> f32 {
        let column = (x.min(self.rect.x1 - 1) - self.rect.x0).max(0) as usize;
        self.row(channel, y)[column]
    }

    /// One sample as an `f64`, which is what the operations' definitions compute in.
    pub fn exact(&self, channel: usize, x: i32, y: i32) -> f64 {
        self.at(channel, x, y).into()
    }

    /// The bilinear interpolation of the four samples round `(x, y)`.
    #[inline]
    pub fn between(&self, channel: usize, x: f32, y: f32) -> f32 {
        let column = x.floor() as i32;
        let row = y.floor() as i32;
        let along_row = |row: i32| {
            let left = self.at(channel, column, row);
            let right = self.at(channel, column.saturating_add(1), row);
            left + (x - x.floor()) * (right - left)
        };
        let above = along_row(row);
        let below = along_row(row.saturating_add(1));
        above + (y - y.floor()) * (below - above)
    }
}

/// Sole access to a rectangle of an image, whose other parts other threads may be writing.
///
/// Tiles that lie side by side interleave in memory, so they cannot be slices. That is why this
/// holds a pointer.
#[derive(Debug)]
pub struct ViewMut<'a> {
    /// The sample at the top left of `rect`, in channel 0.
    origin: *mut f32,
    /// The samples from one channel of a row to the next channel of that row.
    stride: usize,
    rect: Rect,
    channels: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: a view stands for a set of `&mut [f32]` rows, which are `Send`.
#[expect(unsafe_code)]
unsafe impl Send for ViewMut<'_> {}

impl<'a> ViewMut<'a> {
    /// Views `samples`, which hold `rect` row by row, with `stride` samples from one channel of a
    /// row to the next.
    #[inline]
    pub fn new(samples: &'a mut [f32], rect: Rect, channels: usize, stride: usize) -> Self {
        let row = channels.checked_mul(stride);
        assert!(stride >= rect.width());
        assert_eq!(
            row.and_then(|row| row.checked_mul(rect.height())),
            Some(samples.len())
        );
        Self {
            origin: samples.as_mut_ptr(),
            stride,
            rect,
            channels,
            borrow: PhantomData,
        }
    }

    /// The part of the image that may be written.
    #[inline(always)]
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// The samples of a pixel.
    #[inline(always)]
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// One channel of row `y`.
    #[inline(always)]
    pub fn row(&mut self, channel: usize, y: i32) -> &mut [f32] {
        let [row] = self.rows(channel, y);
        row
    }

    /// `N` channels of row `y`, from channel `first` on.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub fn rows<const N: usize>(&mut self, first: usize, y: i32) -> [&mut [f32]; N] {
        assert!(first < self.channels && N <= self.channels - first && !self.rect.is_empty());
        assert!((self.rect.y0..self.rect.y1).contains(&y));
        let first_row = (y - self.rect.y0) as usize * self.channels + first;
        // SAFETY: the assertions keep these rows inside `rect`. That lies inside the borrowed
        // samples and, by `part`, overlaps no other view. The rows of different channels are
        // `stride` apart, which is at least their length.
        std::array::from_fn(|channel| unsafe {
            let start = self.origin.add((first_row + channel) * self.stride);
            std::slice::from_raw_parts_mut(start, self.rect.width())
        })
    }

    /// Changes row `y` vector by vector, in all of the view's `CHANNELS` at once. `change` is also
    /// given the place in the row. This is for accumulators, which come from main memory, so it
    /// also asks for the row below to be fetched into the cache.
    #[inline(always)]
    pub fn update<S: Simd, const CHANNELS: usize>(
        &mut self,
        simd: S,
        y: i32,
        change: impl Fn(usize, &mut [Floats<S>; CHANNELS]),
    ) {
        let lanes = Floats::<S>::LEN;
        let width = self.rect.width();
        let row_to_row = self.channels * self.stride;
        let rows = self.rows::<CHANNELS>(0, y);
        let mut vectors = [Floats::<S>::splat(simd, 0.0); CHANNELS];

        let mut x = 0;
        while x + lanes <= width {
            for channel in 0..CHANNELS {
                prefetch(rows[channel].as_ptr().wrapping_add(row_to_row + x));
                vectors[channel] = load(simd, rows[channel], x);
            }
            change(x, &mut vectors);
            for channel in 0..CHANNELS {
                vectors[channel].store_slice(&mut rows[channel][x..x + lanes]);
            }
            x += lanes;
        }
        if x < width {
            for channel in 0..CHANNELS {
                vectors[channel] = load_part(simd, &rows[channel][x..]);
            }
            change(x, &mut vectors);
            for channel in 0..CHANNELS {
                store::<S>(vectors[channel], rows[channel], x);
            }
        }
    }

    /// Splits it into one view for each tile of `area.tiles(tile)`, taken to pyramid level
    /// `level`. Each view holds what this one holds of its tile, which may be nothing.
    pub fn split(self, area: Rect, tile: Size, level: u32) -> impl Iterator<Item = ViewMut<'a>> {
        // Tiles do not overlap, and `at_level` rounds a shared edge alike for both, so the parts
        // do not overlap either.
        area.tiles(tile)
            .map(move |tile| self.part(tile.at_level(level)))
    }

    /// A view of what it holds of `rect`.
    pub fn within(&mut self, rect: Rect) -> ViewMut<'_> {
        self.part(rect)
    }

    /// Copies the pixels that both views hold.
    pub fn copy_from(&mut self, from: View) {
        let both = self.rect.intersect(from.rect);
        if both.is_empty() {
            return;
        }
        let left = (both.x0 - self.rect.x0) as usize;
        for y in both.y0..both.y1 {
            for channel in 0..self.channels {
                let target = &mut self.row(channel, y)[left..][..both.width()];
                target.copy_from_slice(from.span(channel, y, both));
            }
        }
    }

    /// The caller must consume `self` or borrow it mutably, and ask for parts that do not overlap.
    fn part(&self, rect: Rect) -> Self {
        let rect = rect.intersect(self.rect);
        let rows_above = (rect.y0 - self.rect.y0) as usize;
        let columns_before = (rect.x0 - self.rect.x0) as usize;
        let offset = rows_above * self.channels * self.stride + columns_before;
        Self {
            origin: self.origin.wrapping_add(offset),
            rect,
            ..*self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_views_reach_each_sample_once() {
        let rect = Rect::new(2, 1, 11, 9);
        let mut visits = vec![0.0; 2 * rect.area()];
        let whole = ViewMut::new(&mut visits, rect, 2, rect.width());
        for mut part in whole.split(Rect::new(0, 0, 30, 30), Size::new(7, 5), 1) {
            let rect = part.rect();
            if rect.is_empty() {
                continue;
            }
            for y in rect.y0..rect.y1 {
                for sample in part.rows::<2>(0, y).into_iter().flatten() {
                    *sample += 1.0;
                }
            }
        }
        assert!(visits.iter().all(|&count| count == 1.0));
    }
}
