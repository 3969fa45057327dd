//! Lanczos-3 in two one-dimensional passes: down each frame column to where the canvas row crosses it, then along
//! that row. Near the identity, long runs of pixels share a whole offset, so neither pass gathers.

use crate::simd::{Floats, MOST_LANES, Simd, SimdBase, SimdFloat, SimdMask, Work, dispatch, greater, lesser, load};
use crate::{Mesh, Size, View, ViewMut};

const TAPS: usize = 2 * Mesh::TAPS_A_SIDE as usize;
const CELL: usize = 1 << Mesh::SHIFT;
/// A line repeats each end this many times: room for a vector's taps.
const MARGIN: usize = 2 * MOST_LANES;

/// Normalised Lanczos-3 weights are those of linear interpolation plus `f (1 - f)` times a cubic in `f - 1/2`, to
/// 1.2e-4. These are the cubics of the first three taps; the others mirror them. The even columns sum to 0, so the
/// weights sum to 1, and a whole offset copies its sample exactly. No sine is needed, which GPUs compute badly.
const CUBICS: [[f32; 4]; 3] = [
    [0.097_954, -0.255_133, 0.029_413, 0.200_011],
    [-0.543_454, 0.723_316, 0.107_163, -0.427_312],
    [0.445_5, -1.344_049, -0.136_576, 0.714_242],
];

/// `a` resampled onto the canvas. Of 2 or 4 channels the last is coverage, which falls to 0 beyond the frame.
pub fn warp(work: &mut Work, mesh: &Mesh, a: View, out: &mut ViewMut) {
    match out.channels() {
        1 => dispatch!(work.level, simd => warp_rows::<_, 1>(simd, work, mesh, a, out)),
        2 => dispatch!(work.level, simd => warp_rows::<_, 2>(simd, work, mesh, a, out)),
        3 => dispatch!(work.level, simd => warp_rows::<_, 3>(simd, work, mesh, a, out)),
        _ => dispatch!(work.level, simd => warp_rows::<_, 4>(simd, work, mesh, a, out)),
    }
}

#[inline(always)]
fn warp_rows<S: Simd, const C: usize>(simd: S, work: &mut Work, mesh: &Mesh, a: View, out: &mut ViewMut) {
    let (rect, read, lanes) = (out.rect(), mesh.footprint(out.rect()), Floats::<S>::LEN);
    let (width, columns, skip) = (rect.width(), read.width(), (read.x0 - a.rect.x0) as usize);
    let [shifts, crossings, l0, l1, l2, l3] = work.rows(width.max(columns) + 2 * (CELL + MARGIN));
    let mut lines = [l0, l1, l2, l3];
    for y in rect.y0..rect.y1 {
        let crossings = displacements(mesh, 1, y, read.x0, columns, crossings);
        let (mut x, mut rows, mut held) = (0, [[&[][..]; TAPS]; C], f32::MAX);
        while x < columns {
            let (whole, count, weights) = taps(simd, crossings, x);
            if whole != held {
                for (c, k) in (0..C).flat_map(|c| (0..TAPS).map(move |k| (c, k))) {
                    rows[c][k] = &a.onward(c, y + whole as i32 + k as i32 - 2)[skip..];
                }
                held = whole;
            }
            for c in 0..C {
                let mut sum = load(simd, rows[c][0], x) * weights[0];
                for k in 1..TAPS {
                    sum = load(simd, rows[c][k], x).mul_add(weights[k], sum);
                }
                sum.store_slice(&mut lines[c][MARGIN + x..][..lanes]);
            }
            x += count;
        }
        for line in lines.iter_mut().take(C) {
            let (first, last) = (line[MARGIN], line[MARGIN + columns - 1]);
            line[..MARGIN].fill(first);
            line[MARGIN + columns..][..MARGIN].fill(last);
        }

        let (shifts, targets, mut x) = (displacements(mesh, 0, y, rect.x0, width, shifts), out.rows::<C>(0, y), 0);
        while x < width {
            let (whole, count, weights) = taps(simd, shifts, x);
            // A vector that lies wholly beyond an end of the line reads the margin there, wherever it is.
            let left =
                (rect.x0 - read.x0 + x as i32 + whole as i32 - 2 + MARGIN as i32).clamp(0, (MARGIN + columns) as i32);
            for c in 0..C {
                let line = &lines[c][left as usize..][..lanes + TAPS - 1];
                let mut sum = Floats::<S>::from_slice(simd, &line[..lanes]) * weights[0];
                for k in 1..TAPS {
                    sum = Floats::<S>::from_slice(simd, &line[k..k + lanes]).mul_add(weights[k], sum);
                }
                match targets[c].get_mut(x..x + lanes) {
                    Some(target) => sum.store_slice(target),
                    None => targets[c][x..].copy_from_slice(&sum.as_slice()[..width - x]),
                }
            }
            x += count;
        }

        if C.is_multiple_of(2) {
            cover(mesh.frame(), [rect.x0, y], &shifts[..width], (read.x0, &crossings[..columns]), targets[C - 1]);
        }
    }
}

/// For the vector of displacements at `x`: the first one's whole part, how many from the first on share it, and the
/// taps' weights. All lanes are filtered with that offset, and the next vector starts where it no longer holds.
#[inline(always)]
fn taps<S: Simd>(simd: S, displacements: &[f32], x: usize) -> (f32, usize, [Floats<S>; TAPS]) {
    let (d, whole) = (Floats::<S>::from_slice(simd, &displacements[x..x + Floats::<S>::LEN]), displacements[x].floor());
    // Going no further than the next multiple of the vector's length keeps most loads and stores aligned.
    let count = (d.floor().simd_eq(whole).to_bitmask().trailing_ones() as usize)
        .clamp(1, Floats::<S>::LEN - x % Floats::<S>::LEN);
    let (f, one) = (d - whole, Floats::<S>::splat(simd, 1.0));
    let (t, bump) = (f - 0.5, f * (one - f));
    let mut weights = [f; TAPS];
    for (k, [c0, c1, c2, c3]) in CUBICS.into_iter().enumerate() {
        let (even, odd) = ((t * t).mul_add(c2, c0), t * (t * t).mul_add(c3, c1));
        (weights[k], weights[TAPS - 1 - k]) = (bump * (even + odd), bump * (even - odd));
    }
    (weights[2], weights[3]) = (weights[2] + (one - f), weights[3] + f);
    (whole, count, weights)
}

/// Holds a row's coverage to 0 to 1, and fades it out over the pixel beyond the frame. `crossings` start at a column.
#[inline(always)]
fn cover(frame: Size, [x0, y]: [i32; 2], shifts: &[f32], (first, crossings): (i32, &[f32]), coverage: &mut [f32]) {
    let inside = |at: f32, len: usize| lesser(greater(lesser(at + 1.0, len as f32 - at), 0.0), 1.0);
    for (x, (coverage, shift)) in coverage.iter_mut().zip(shifts).enumerate() {
        *coverage = lesser(greater(*coverage, 0.0), 1.0) * inside((x0 + x as i32) as f32 + shift, frame.width);
    }
    if crossings.iter().fold(false, |any, crossing| any | (inside(y as f32 + crossing, frame.height) < 1.0)) {
        for (x, (coverage, shift)) in (x0..).zip(coverage.iter_mut().zip(shifts)) {
            let column = (x + shift.floor() as i32 - first).clamp(0, crossings.len() as i32 - 1);
            *coverage *= inside(y as f32 + crossings[column as usize], frame.height);
        }
    }
}

/// Channel `c` of the mesh along row `y`, for `len` columns from `x0`; arbitrary values follow.
#[inline(always)]
fn displacements<'a>(mesh: &Mesh, c: usize, y: i32, x0: i32, len: usize, room: &'a mut [f32]) -> &'a [f32] {
    let (nodes, skip) = (mesh.nodes(), x0 as usize % CELL);
    let (above, below) = (nodes.row(c, y >> Mesh::SHIFT), nodes.row(c, (y >> Mesh::SHIFT) + 1));
    let node = |i: usize| above[i] + (y as usize % CELL) as f32 / CELL as f32 * (below[i] - above[i]);
    let cells = room.as_chunks_mut::<CELL>().0.iter_mut().take((skip + len).div_ceil(CELL));
    for (i, cell) in (x0 as usize / CELL..).zip(cells) {
        let (left, rise) = (node(i), node(i + 1) - node(i));
        cell.iter_mut().enumerate().for_each(|(k, d)| *d = left + k as f32 / CELL as f32 * rise);
    }
    &room[skip..]
}
