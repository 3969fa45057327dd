use super::demosaic::demosaic;
use crate::simd::{Work, greater, lesser, write_pairs};
use crate::{Frame, Layout, NativePlane, Rect, SampleType, Tone, ViewMut, vectorised};

/// The frame's samples as working values, and its alpha (or 1) if `out` has a channel for it.
pub fn convert(work: &mut Work, frame: &Frame, tone: &Tone, out: &mut ViewMut) {
    let (rect, colours) = (out.rect(), frame.layout.colours());
    let curves = [0, 1, 2].map(|c| tone.curve(c, frame.transfer));
    let mut grids = frame.layout.planes(frame.size);
    let (Some(first), chroma) = (grids.next(), grids.next().zip(grids.next())) else { return };
    if let Layout::Mosaic(mosaic) = &frame.layout {
        demosaic(work, frame, &first, mosaic, out);
    }
    vectorised!(work.level, {
        for y in rect.y0..rect.y1 {
            match (frame.layout, chroma) {
                (Layout::Interleaved { sample, .. }, _) => unpack(frame.row(&first, y), sample, first.channels, y, out),
                (_, Some((blue, red))) => {
                    let [line, cb, cr] = work.rows(rect.width() + 4);
                    let (cb, cr) = (enlarge(frame, &blue, rect, y, line, cb), enlarge(frame, &red, rect, y, line, cr));
                    row_to_rgb(&frame.row(&first, y)[rect.x0 as usize..], cb, cr, out.rows(0, y));
                }
                _ => {}
            }
            for (c, curve) in curves.iter().enumerate().take(colours) {
                curve.apply(out.row(c, y));
            }
            if out.channels() > colours && !frame.layout.has_alpha() {
                out.row(colours, y).fill(1.0);
            }
        }
    });
}

#[inline(always)]
fn unpack(row: &[u8], sample: SampleType, channels: usize, y: i32, out: &mut ViewMut) {
    let row = &row[out.rect().x0 as usize * channels * sample.bytes()..];
    match sample {
        SampleType::U8 => unpack_as(row, channels, y, out, |[v]| f32::from(v) * (1.0 / 255.0)),
        SampleType::U16 => unpack_as(row, channels, y, out, |v| f32::from(u16::from_ne_bytes(v)) * (1.0 / 65535.0)),
        SampleType::F32 => unpack_as(row, channels, y, out, f32::from_ne_bytes),
    }
}

#[inline(always)]
fn unpack_as<const N: usize>(row: &[u8], channels: usize, y: i32, out: &mut ViewMut, read: impl Fn([u8; N]) -> f32) {
    let samples = row.as_chunks::<N>().0;
    if channels == 3 {
        let [r, g, b] = out.rows(0, y);
        for (((r, g), b), pixel) in r.iter_mut().zip(g).zip(b).zip(samples.as_chunks::<3>().0) {
            (*r, *g, *b) = (read(pixel[0]), read(pixel[1]), read(pixel[2]));
        }
    } else if channels == 1 {
        out.row(0, y).iter_mut().zip(samples).for_each(|(v, &sample)| *v = read(sample));
    } else {
        for c in 0..channels.min(out.channels()) {
            out.row(c, y).iter_mut().zip(samples.chunks_exact(channels)).for_each(|(v, pixel)| *v = read(pixel[c]));
        }
    }
}

/// Row `y` of a chroma plane at full resolution, less 128: linear between sample centres, as libjpeg does it.
#[inline(always)]
fn enlarge<'a>(
    frame: &Frame,
    grid: &NativePlane,
    rect: Rect,
    y: i32,
    line: &mut [f32],
    out: &'a mut [f32],
) -> &'a [f32] {
    let (near, far) = if grid.halved[1] == 0 { (y, y) } else { (y >> 1, (y >> 1) + 2 * (y & 1) - 1) };
    let (near, far) = (frame.row(grid, near), frame.row(grid, far));
    let mix = |near: u8, far: u8| 0.75 * f32::from(near) + 0.25 * f32::from(far) - 128.0;
    let (x0, x1) = ((rect.x0 >> grid.halved[0]) as usize, ((rect.x1 - 1) >> grid.halved[0]) as usize + 1);
    let target = if grid.halved[0] == 0 { &mut out[..] } else { &mut line[1..] };
    target.iter_mut().zip(near[x0..x1].iter().zip(&far[x0..x1])).for_each(|(v, (&near, &far))| *v = mix(near, far));
    if grid.halved[0] == 0 {
        return out;
    }
    let (before, after) = (x0.saturating_sub(1), x1.min(grid.size.width - 1));
    (line[0], line[x1 - x0 + 1]) = (mix(near[before], far[before]), mix(near[after], far[after]));
    let neighbours = line[..x1 - x0].iter().zip(&line[1..]).zip(&line[2..]);
    write_pairs(out, neighbours.map(|((left, at), right)| [0.75 * at + 0.25 * left, 0.75 * at + 0.25 * right]));
    &out[(rect.x0 & 1) as usize..]
}

#[inline(always)]
fn row_to_rgb(luma: &[u8], cb: &[f32], cr: &[f32], [r, g, b]: [&mut [f32]; 3]) {
    for (((r, g), b), ((&luma, cb), cr)) in r.iter_mut().zip(g).zip(b).zip(luma.iter().zip(cb).zip(cr)) {
        [*r, *g, *b] = to_rgb(luma.into(), *cb, *cr);
    }
}

/// JFIF's matrix, from 8-bit luma and centred chroma to colours of 0 to 1.
#[inline(always)]
pub(crate) fn to_rgb(luma: f32, cb: f32, cr: f32) -> [f32; 3] {
    let unit = |v: f32| lesser(greater(v * (1.0 / 255.0), 0.0), 1.0);
    [unit(luma + 1.402 * cr), unit(luma - 0.344_136 * cb - 0.714_136 * cr), unit(luma + 1.772 * cb)]
}
