//! The depth and its confidence as pictures that overlay the result.

use florastack_core::{Image, Planes, SampleType};
use florastack_stack::Depth;
use rayon::prelude::*;

use crate::aligned::plane::Plane;

/// The depth, upright and at the size of the picture. Each map is one channel of floats.
#[derive(Clone)]
pub(crate) struct DepthMaps {
    pub index: Image,
    pub confidence: Image,
}

impl DepthMaps {
    /// The maps of a `depth` that covers the whole canvas of `plane`.
    pub fn new(depth: &Depth, plane: &Plane) -> Self {
        Self {
            index: enlarged(&depth.index, depth.scale, plane),
            confidence: enlarged(&depth.confidence, depth.scale, plane),
        }
    }
}

/// Where a pixel of the picture lies along one axis of a map: between two of the map's pixels.
#[derive(Clone, Copy)]
struct Between {
    before: usize,
    after: usize,
    fraction: f32,
}

impl Between {
    fn new(pixel: i32, scale: f32, map_len: usize) -> Self {
        let at = pixel as f32 * scale;
        let before = (at as usize).min(map_len - 1);
        Self {
            before,
            after: (before + 1).min(map_len - 1),
            fraction: at.fract(),
        }
    }
}

/// The map has `scale` pixels for each of the canvas's, and is interpolated bilinearly.
fn enlarged(map: &Planes, scale: f32, plane: &Plane) -> Image {
    let area = plane.geometry.area;
    let size = map.size();
    let column = |x| Between::new(x, scale, size.width);
    let columns: Vec<Between> = (area.x0..area.x1).map(column).collect();
    let map_row = |row: usize| &map.samples()[row * size.width..][..size.width];

    let mut picture = Image::blank(area.size(), 1, SampleType::F32);
    let samples: &mut [f32] = bytemuck::cast_slice_mut(picture.as_bytes_mut());
    let rows = samples.par_chunks_exact_mut(area.width());
    rows.zip(area.y0..area.y1).for_each(|(row, y)| {
        let down = Between::new(y, scale, size.height);
        let mut line = map_row(down.before).to_vec();
        for (value, below) in line.iter_mut().zip(map_row(down.after)) {
            *value += down.fraction * (below - *value);
        }
        for (sample, across) in row.iter_mut().zip(&columns) {
            let left = line[across.before];
            *sample = left + across.fraction * (line[across.after] - left);
        }
    });
    plane.setup.orientation().apply(picture)
}
