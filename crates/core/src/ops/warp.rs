//! Lanczos-3 in two one-dimensional passes: down each frame column to where the canvas row crosses it, then along
//! that row. Near the identity, long runs of pixels share a whole offset, so neither pass gathers.

use crate::simd::{Floats, MOST_LANES, Simd, SimdBase, SimdFloat, SimdMask, Work, dispatch, greater, lesser, load};
use crate::{Mesh, View, ViewMut};

const TAPS: usize = 2 * Mesh::TAPS_A_SIDE as usize;
const CELL: usize = 1 << Mesh::SHIFT;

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
    dispatch!(work.level, simd => warp_rows(simd, work, mesh, a, out));
}

#[inline(always)]
fn warp_rows<S: Simd>(simd: S, work: &mut Work, mesh: &Mesh, a: View, out: &mut ViewMut) {
    let (rect, channels, read) = (out.rect(), out.channels(), mesh.footprint(out.rect()));
    let (width, columns) = (rect.width(), read.width());
    let [shifts, crossings, wholes, result, w0, w1, w2, w3, w4, w5, l0, l1, l2, l3] =
        work.rows(width.max(columns) + 2 * (CELL + MOST_LANES));
    let (mut weights, mut lines) = ([w0, w1, w2, w3, w4, w5], [l0, l1, l2, l3]);
    for y in rect.y0..rect.y1 {
        let crossings = displacements(mesh, 1, y, read.x0, columns, crossings);
        weigh_taps(crossings, wholes, &mut weights);
        let mut from = 0;
        while from < columns {
            let (to, top) = (run_end(simd, wholes, from, columns), y + wholes[from] as i32 - 2);
            for (c, line) in lines.iter_mut().enumerate().take(channels) {
                let mut taps = [&[][..]; TAPS];
                for (k, tap) in taps.iter_mut().enumerate() {
                    *tap = &a.row(c, top + k as i32)[(read.x0 - a.rect.x0) as usize + from..];
                }
                filter(simd, taps, &weights, from, to, line);
            }
            from = to;
        }

        let shifts = displacements(mesh, 0, y, rect.x0, width, shifts);
        weigh_taps(shifts, wholes, &mut weights);
        for (c, line) in lines.iter().enumerate().take(channels) {
            let mut from = 0;
            while from < width {
                let to = run_end(simd, wholes, from, width);
                let left = rect.x0 - read.x0 + wholes[from] as i32 - 2;
                if left + from as i32 >= 0 && left + (to + TAPS - 1) as i32 <= columns as i32 {
                    let line = &line[(left + from as i32) as usize..];
                    let taps = [line, &line[1..], &line[2..], &line[3..], &line[4..], &line[5..]];
                    filter(simd, taps, &weights, from, to, result);
                } else {
                    filter_at_edge(&line[..columns], left, &weights, from, to, result);
                }
                from = to;
            }
            out.row(c, y).copy_from_slice(&result[..width]);
        }

        if channels.is_multiple_of(2) {
            let frame = mesh.frame();
            let inside = |at: f32, len: usize| lesser(greater(lesser(at + 1.0, len as f32 - at), 0.0), 1.0);
            for (x, (coverage, shift)) in (rect.x0..).zip(out.row(channels - 1, y).iter_mut().zip(shifts)) {
                let column = x + shift.floor() as i32;
                let crossing = crossings[(column.clamp(read.x0, read.x1 - 1) - read.x0) as usize];
                let within = inside(x as f32 + shift, frame.width) * inside(y as f32 + crossing, frame.height);
                *coverage = lesser(greater(*coverage, 0.0), 1.0) * within;
            }
        }
    }
}

/// Channel `c` of the mesh along row `y`, for `len` columns from `x0`.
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
    &room[skip..][..len]
}

/// Splits displacements into whole offsets and the weights that their fractions give the taps.
#[inline(always)]
fn weigh_taps(displacements: &[f32], wholes: &mut [f32], [w0, w1, w2, w3, w4, w5]: &mut [&mut [f32]; TAPS]) {
    wholes.iter_mut().zip(displacements).for_each(|(whole, d)| *whole = d.floor());
    for (k, (near, far)) in [(w0, w5), (w1, w4), (w2, w3)].into_iter().enumerate() {
        let ([c0, c1, c2, c3], linear) = (CUBICS[k], if k == 2 { 1.0 } else { 0.0 });
        for ((near, far), (d, whole)) in near.iter_mut().zip(far.iter_mut()).zip(displacements.iter().zip(&*wholes)) {
            let f = d - whole;
            let (t, bump) = (f - 0.5, f * (1.0 - f));
            let (even, odd) = (c0 + c2 * (t * t), t * (c1 + c3 * (t * t)));
            (*near, *far) = (linear * (1.0 - f) + bump * (even + odd), linear * f + bump * (even - odd));
        }
    }
}

/// Where the run of equal values that starts at `from` ends.
#[inline(always)]
fn run_end<S: Simd>(simd: S, values: &[f32], from: usize, len: usize) -> usize {
    let mut at = from;
    while at < len {
        let equal = load(simd, values, at).simd_eq(values[from]).to_bitmask().trailing_ones() as usize;
        if equal < Floats::<S>::LEN {
            return (at + equal).clamp(from + 1, len);
        }
        at += Floats::<S>::LEN;
    }
    len
}

/// Fills `out[from..to]` from taps that start at `from`. It writes whole vectors: the next run replaces the excess.
#[inline(always)]
fn filter<S: Simd>(
    simd: S,
    taps: [&[f32]; TAPS],
    weights: &[&mut [f32]; TAPS],
    from: usize,
    to: usize,
    out: &mut [f32],
) {
    let lanes = Floats::<S>::LEN;
    let len = (to - from).next_multiple_of(lanes);
    if taps[TAPS - 1].len() < len {
        let whole = len - lanes;
        filter_vectors(simd, taps, weights, from, &mut out[from..][..whole]);
        let mut sum = Floats::<S>::splat(simd, 0.0);
        for k in 0..TAPS {
            sum = load(simd, taps[k], whole).mul_add(load(simd, weights[k], from + whole), sum);
        }
        sum.store_slice(&mut out[from + whole..][..lanes]);
    } else {
        filter_vectors(simd, taps, weights, from, &mut out[from..][..len]);
    }
}

#[inline(always)]
fn filter_vectors<S: Simd>(simd: S, taps: [&[f32]; TAPS], weights: &[&mut [f32]; TAPS], from: usize, out: &mut [f32]) {
    let (lanes, len) = (Floats::<S>::LEN, out.len());
    let mut terms = [(&[][..], &[][..]); TAPS];
    for k in 0..TAPS {
        terms[k] = (&taps[k][..len], &weights[k][from..][..len]);
    }
    let mut x = 0;
    while x + lanes <= len {
        let mut sum = Floats::<S>::splat(simd, 0.0);
        for (tap, weight) in terms {
            let tap = Floats::<S>::from_slice(simd, &tap[x..x + lanes]);
            sum = tap.mul_add(Floats::<S>::from_slice(simd, &weight[x..x + lanes]), sum);
        }
        sum.store_slice(&mut out[x..x + lanes]);
        x += lanes;
    }
}

/// As [`filter`], for a run whose taps, at `left + x` and on, reach beyond `line`.
fn filter_at_edge(line: &[f32], left: i32, weights: &[&mut [f32]; TAPS], from: usize, to: usize, out: &mut [f32]) {
    for x in from..to {
        let tap = |k: usize| line[(left + (x + k) as i32).clamp(0, line.len() as i32 - 1) as usize];
        out[x] = (0..TAPS).map(|k| tap(k) * weights[k][x]).sum();
    }
}
