//! The pixels of a frame that show no subject, in small groups that can be healed one by one.

use florastack_core::{Frame, Rect, Size};

/// A blemish includes this many good pixels on each side, from which it is filled.
const MARGIN: i32 = 4;

/// Bad pixels within a rectangle of a frame.
#[derive(Clone, Debug)]
pub struct Blemish {
    /// The bad pixels and their margin. It may reach beyond the frame's right and bottom edges.
    area: Rect,
    /// For each pixel of `area`, row by row: whether it is bad.
    bad: Vec<bool>,
}

impl Blemish {
    /// The pixels within `bounds` for which `is_bad(x, y)` holds.
    pub fn new(bounds: Rect, is_bad: impl Fn(i32, i32) -> bool) -> Self {
        // Even edges keep the cells of halved chroma and of a mosaic whole.
        let grown = bounds.grown(MARGIN, MARGIN);
        let area = Rect::new(
            grown.x0.max(0) & !1,
            grown.y0.max(0) & !1,
            (grown.x1 + 1) & !1,
            (grown.y1 + 1) & !1,
        );
        let mut bad = Vec::with_capacity(area.area());
        for y in area.y0..area.y1 {
            bad.extend((area.x0..area.x1).map(|x| bounds.contains(x, y) && is_bad(x, y)));
        }
        Self { area, bad }
    }

    /// One blemish for each connected group of the pixels of a map for which `is_marked(x, y)`
    /// holds. Pixels that touch at a corner are connected. The map has `size`, and each of its
    /// pixels stands for a square of the frame with `factor` pixels a side.
    pub fn groups(
        size: Size,
        factor: usize,
        is_marked: impl Fn(usize, usize) -> bool,
    ) -> Vec<Self> {
        let mut ungrouped = Vec::with_capacity(size.area());
        for y in 0..size.height {
            ungrouped.extend((0..size.width).map(|x| is_marked(x, y)));
        }
        let is_bad = |x: i32, y: i32| is_marked(x as usize / factor, y as usize / factor);
        let mut groups = Vec::new();
        for seed in 0..size.area() {
            if ungrouped[seed] {
                let bounds = take_group(&mut ungrouped, size, seed);
                groups.push(Self::new(bounds.enlarged(factor), is_bad));
            }
        }
        groups
    }

    /// The pixels under zero alpha, if the frame has any.
    pub fn hidden_in(frame: &Frame) -> Option<Self> {
        if !frame.layout.has_alpha() {
            return None;
        }
        let plane = frame.first_plane();
        let alpha = plane.channels - 1;
        let sample = frame.layout.sample();
        let is_hidden = |x: i32, y: i32| {
            sample.read(frame.row(&plane, y), x as usize * plane.channels + alpha) <= 0.0
        };
        let whole = frame.size.rect();
        if whole.pixels().any(|(x, y)| is_hidden(x, y)) {
            Some(Self::new(whole, is_hidden))
        } else {
            None
        }
    }

    /// Whether a pixel of the frame is one of the bad ones.
    pub fn contains(&self, x: i32, y: i32) -> bool {
        self.area.contains(x, y)
            && self.row((y - self.area.y0) as usize)[(x - self.area.x0) as usize]
    }

    /// Which pixels are bad in one row of [`Blemish::area`], counted from its top.
    pub(super) fn row(&self, row: usize) -> &[bool] {
        let width = self.area.width();
        &self.bad[row * width..][..width]
    }

    /// The bad pixels and their margin. Its edges are at even coordinates.
    pub fn area(&self) -> Rect {
        self.area
    }
}

/// A flood fill: clears the group that holds the pixel at the index `seed`, and returns its bounds.
fn take_group(ungrouped: &mut [bool], size: Size, seed: usize) -> Rect {
    let mut bounds = Rect::default();
    let mut to_visit = vec![seed];
    ungrouped[seed] = false;
    while let Some(index) = to_visit.pop() {
        let pixel = Rect::pixel((index % size.width) as i32, (index / size.width) as i32);
        bounds = bounds.union(pixel);
        for (x, y) in pixel.grown(1, 1).intersect(size.rect()).pixels() {
            let neighbour = y as usize * size.width + x as usize;
            if ungrouped[neighbour] {
                ungrouped[neighbour] = false;
                to_visit.push(neighbour);
            }
        }
    }
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_that_touch_at_a_corner_are_one_group() {
        let marked = [[5, 5], [6, 6], [19, 0]];
        let groups = Blemish::groups(Size::new(20, 10), 2, |x, y| marked.contains(&[x, y]));
        let areas: Vec<Rect> = groups.iter().map(Blemish::area).collect();
        assert_eq!(areas, [Rect::new(34, 0, 44, 6), Rect::new(6, 6, 18, 18)]);
        assert!(groups[1].contains(10, 11) && groups[1].contains(13, 12));
        assert!(!groups[1].contains(12, 11) && !groups[1].contains(38, 0));
    }
}
