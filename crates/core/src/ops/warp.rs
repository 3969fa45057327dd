//! [`Warp`]: an image resampled onto the canvas with a Lanczos-3 filter.
//!
//! It works in two one-dimensional passes, through the two fields of the frame's [`Mesh`]:
//!
//! ```text
//! crossing(u, y) = Σ L(y + down(u, y) - v) source(u, v)         down each column u of the frame
//! out(x, y)      = Σ L(x + across(x, y) - u) crossing(u, y)     along each row y of the canvas
//! ```
//!
//! `L` is the filter of `lanczos.rs`, which has six taps. Near the identity, long runs of pixels
//! share the whole part of their displacement, so both passes load plain vectors and never gather.
//!
//! Coverage is also held between 0 and 1, and falls to 0 over the pixel beyond the frame's edge.

use super::inputs::Inputs;
use super::lanczos::{FIRST_TAP, Taps, interpolate, resample};
use crate::geometry::mesh::{Field, Mesh};
use crate::geometry::rect::Size;
use crate::graph::Warp;
use crate::image::view::{View, ViewMut};
use crate::simd::{
    Floats, MOST_LANES, SLACK, Simd, SimdBase, Work, dispatch, lesser, saturate, whole_vectors,
};

/// The distance between a mesh's nodes, in pixels.
const CELL: usize = 1 << Mesh::SHIFT;

/// Defines one pixel.
pub fn define(op: &Warp, inputs: &Inputs, x: i32, y: i32, pixel: &mut [f64]) {
    let source = inputs.view(op.source);
    let mesh = inputs.mesh();
    let frame = mesh.frame();
    let within_frame = |u: i32| u.clamp(0, frame.width as i32 - 1);
    let row_at = |u: i32| f64::from(y) + define_displacement(mesh, Field::Down, within_frame(u), y);
    let column = f64::from(x) + define_displacement(mesh, Field::Across, x, y);

    for (channel, out) in pixel.iter_mut().enumerate() {
        let crossing = |u: i32| interpolate(row_at(u), |v| source.exact(channel, u, v));
        *out = interpolate(column, crossing);
    }
    if let [_, coverage] | [_, _, _, coverage] = pixel {
        let inside = |at: f64, len: usize| (at + 1.0).min(len as f64 - at).clamp(0.0, 1.0);
        let row = row_at(column.floor() as i32);
        *coverage =
            coverage.clamp(0.0, 1.0) * inside(column, frame.width) * inside(row, frame.height);
    }
}

/// One of the mesh's fields, bilinear between its nodes.
fn define_displacement(mesh: &Mesh, field: Field, x: i32, y: i32) -> f64 {
    let fraction = |at: i32| (at as usize % CELL) as f64 / CELL as f64;
    let along_row = |row: i32| {
        let nodes = &mesh.row(field, row)[x as usize / CELL..];
        f64::from(nodes[0]) * (1.0 - fraction(x)) + f64::from(nodes[1]) * fraction(x)
    };
    let row = y >> Mesh::SHIFT;
    along_row(row) * (1.0 - fraction(y)) + along_row(row + 1) * fraction(y)
}

/// Computes a view.
pub fn compute(op: &Warp, inputs: &Inputs, work: &mut Work, out: &mut ViewMut) {
    let source = inputs.view(op.source);
    let mesh = inputs.mesh();
    // All channels share each pixel's weights, so the loops are compiled for each count of them.
    match out.channels() {
        1 => dispatch!(work.level, simd => warp::<_, 1>(simd, source, mesh, work, out)),
        2 => dispatch!(work.level, simd => warp::<_, 2>(simd, source, mesh, work, out)),
        3 => dispatch!(work.level, simd => warp::<_, 3>(simd, source, mesh, work, out)),
        _ => dispatch!(work.level, simd => warp::<_, 4>(simd, source, mesh, work, out)),
    }
}

/// A line of crossings repeats each of its ends this many times, which is room for a vector's taps.
const MARGIN: usize = 2 * MOST_LANES;

/// A run of pixels in one row of the canvas, with one field's displacement at each.
#[derive(Clone, Copy)]
struct Run<'a> {
    /// The first column: of the frame for [`Field::Down`], and of the canvas for [`Field::Across`].
    x0: i32,
    y: i32,
    len: usize,
    /// The last is repeated for one vector more.
    displacements: &'a [f32],
}

#[inline(always)]
fn warp<S: Simd, const CHANNELS: usize>(
    simd: S,
    source: View,
    mesh: &Mesh,
    work: &mut Work,
    out: &mut ViewMut,
) {
    let rect = out.rect();
    let read = mesh.footprint(rect);
    // Starting on a whole vector of the source keeps the loads aligned.
    let first_column = read.x0 - (read.x0 - source.rect.x0) % Floats::<S>::LEN as i32;
    let column_count = (read.x1 - first_column) as usize;
    let stride = whole_vectors(rect.width().max(column_count) + 2 * (CELL + MARGIN)) + SLACK;
    let (displacements, crossings) = work
        .samples((2 + CHANNELS) * stride)
        .split_at_mut(2 * stride);
    let (across, down) = displacements.split_at_mut(stride);

    for y in rect.y0..rect.y1 {
        let columns = Run::new(mesh, Field::Down, first_column, y, column_count, down);
        filter_columns::<S, CHANNELS>(simd, source, columns, crossings);

        let pixels = Run::new(mesh, Field::Across, rect.x0, y, rect.width(), across);
        let mut targets = out.rows::<CHANNELS>(0, y);
        filter_row::<S, CHANNELS>(simd, crossings, columns, pixels, &mut targets);
        if CHANNELS.is_multiple_of(2) {
            fade_coverage(mesh.frame(), columns, pixels, targets[CHANNELS - 1]);
        }
    }
}

/// The first pass. `crossings` has a line for each channel, which gets a [`MARGIN`] on both sides.
#[inline(always)]
fn filter_columns<S: Simd, const CHANNELS: usize>(
    simd: S,
    source: View,
    columns: Run,
    crossings: &mut [f32],
) {
    let stride = crossings.len() / CHANNELS;
    let mut lines = crossings.chunks_exact_mut(stride);
    let mut targets: [_; CHANNELS] = std::array::from_fn(|_| {
        let line = lines.next().unwrap_or_default();
        &mut line[MARGIN..][..columns.len]
    });
    resample(simd, columns.displacements, &mut targets, |x, offset| {
        let first_row = columns.y + offset + FIRST_TAP;
        let row = |tap: usize| source.onward(0, columns.x0 + x as i32, first_row + tap as i32);
        Taps {
            samples: std::array::from_fn(row),
            stride: source.stride(),
            longest: columns.len - x,
        }
    });
    for line in crossings.chunks_exact_mut(stride) {
        let left_edge = line[MARGIN];
        let right_edge = line[MARGIN + columns.len - 1];
        line[..MARGIN].fill(left_edge);
        line[MARGIN + columns.len..][..MARGIN].fill(right_edge);
    }
}

/// The second pass, along the lines that the first made for these `columns`.
#[inline(always)]
fn filter_row<S: Simd, const CHANNELS: usize>(
    simd: S,
    crossings: &[f32],
    columns: Run,
    pixels: Run,
    targets: &mut [&mut [f32]; CHANNELS],
) {
    let first_tap = pixels.x0 - columns.x0 + FIRST_TAP + MARGIN as i32;
    let right_margin = MARGIN + columns.len;
    resample(simd, pixels.displacements, targets, |x, offset| {
        // Pixels whose taps lie beyond an end of the line read the margin there, a few at a time.
        let wanted = first_tap + x as i32 + offset;
        let start = wanted.clamp(0, right_margin as i32) as usize;
        let longest = if wanted < 0 {
            MOST_LANES
        } else {
            right_margin + MOST_LANES - start
        };
        Taps {
            samples: std::array::from_fn(|tap| &crossings[start + tap..]),
            stride: crossings.len() / CHANNELS,
            longest,
        }
    });
}

/// Holds a row's coverage between 0 and 1, and fades it out over the pixel beyond the frame.
#[inline(always)]
fn fade_coverage(frame: Size, columns: Run, pixels: Run, coverage: &mut [f32]) {
    let inside = |at: f32, len: usize| saturate(lesser(at + 1.0, len as f32 - at));
    let across = &pixels.displacements[..pixels.len];
    for (i, (coverage, displacement)) in coverage.iter_mut().zip(across).enumerate() {
        let column = (pixels.x0 + i as i32) as f32 + displacement;
        *coverage = saturate(*coverage) * inside(column, frame.width);
    }

    // Only rows near the top or the bottom need the next loop, which does not vectorise.
    let down = &columns.displacements[..columns.len];
    let inside_at = |displacement: f32| inside(pixels.y as f32 + displacement, frame.height);
    let mut leaves_frame = false;
    for &displacement in down {
        leaves_frame |= inside_at(displacement) < 1.0;
    }
    if leaves_frame {
        for (x, (coverage, displacement)) in (pixels.x0..).zip(coverage.iter_mut().zip(across)) {
            let column = x + displacement.floor() as i32 - columns.x0;
            *coverage *= inside_at(down[column.clamp(0, down.len() as i32 - 1) as usize]);
        }
    }
}

impl<'a> Run<'a> {
    /// Interpolates a field along `len` pixels of row `y` from column `x0`, into `scratch`.
    #[inline(always)]
    fn new(mesh: &Mesh, field: Field, x0: i32, y: i32, len: usize, scratch: &'a mut [f32]) -> Self {
        let above = mesh.row(field, y >> Mesh::SHIFT);
        let below = mesh.row(field, (y >> Mesh::SHIFT) + 1);
        let fraction = (y as usize % CELL) as f32 / CELL as f32;
        let node = |i: usize| above[i] + fraction * (below[i] - above[i]);

        // Whole cells are filled, so the run starts part of the way into the first.
        let skip = x0 as usize % CELL;
        let cells = &mut scratch.as_chunks_mut::<CELL>().0[..(skip + len).div_ceil(CELL)];
        for (i, cell) in (x0 as usize / CELL..).zip(cells) {
            let left = node(i);
            let rise = node(i + 1) - left;
            for (k, displacement) in cell.iter_mut().enumerate() {
                *displacement = left + k as f32 / CELL as f32 * rise;
            }
        }
        let last = scratch[skip + len - 1];
        scratch[skip + len..][..MOST_LANES].fill(last);
        Self {
            x0,
            y,
            len,
            displacements: &scratch[skip..],
        }
    }
}
