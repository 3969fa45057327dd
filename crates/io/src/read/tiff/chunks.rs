//! From strips and tiles to one interleaved picture of all the page's samples.

use florastack_core::{Lease, Pool, SampleType};

use super::codec;
use super::colour::{PALETTE, YCBCR};
use super::form::Form;
use crate::Cause;
use crate::ifd::{Container, Directory, tag};
use crate::read::{Reading, buffer, jpeg};

/// No compression here packs more than this many bytes into one, so a file that claims more is refused unread.
const BEST_RATIO: u64 = 4096;

pub(super) fn assemble(form: &Form, directory: &Directory, container: &Container, pool: &Pool) -> Result<Lease, Cause> {
    if form.photometric == YCBCR && form.compression != codec::JPEG {
        return Err(Cause::convert("TIFF in YCbCr without JPEG compression"));
    }
    let (sample, grid, row_bytes) = (form.sample(), form.grid(), form.row_bytes());
    if (row_bytes * form.chunk.height.max(form.size.height)) as u64 > BEST_RATIO * container.bytes.len() as u64 {
        return Err(Cause::corrupt("it is truncated"));
    }
    let mut out = buffer(pool, form.size, form.samples, sample)?;
    let mut chunk = pool.take(row_bytes * form.chunk.height)?;
    let (step, native) = (form.samples / form.planes(), form.is_native(container));
    let mut values = vec![0_u64; form.chunk.width * step];
    for (i, &(offset, len)) in form.chunks.iter().enumerate().take(grid.area() * form.planes()) {
        let (plane, x0, y0) =
            (i / grid.area(), i % grid.width * form.chunk.width, i % grid.area() / grid.width * form.chunk.height);
        let (width, height) =
            (form.chunk.width.min(form.size.width - x0), form.chunk.height.min(form.size.height - y0));
        let packed = container.slice(offset, len.min((container.bytes.len() as u64).saturating_sub(offset)))?;
        let chunk = &mut chunk[..row_bytes * height];
        match form.compression {
            codec::JPEG => expand_jpeg(form, directory, packed, chunk, pool)?,
            other if form.reversed_bits => {
                codec::expand(other, &Vec::from_iter(packed.iter().map(|byte| byte.reverse_bits())), chunk)?
            }
            other => codec::expand(other, packed, chunk)?,
        }
        for (y, row) in (y0..).zip(chunk.chunks_exact_mut(row_bytes)) {
            let out = &mut out[((y * form.size.width + x0) * form.samples + plane) * sample.bytes()..];
            if native && form.predictor == 1 && !form.planar {
                let len = width * step * sample.bytes();
                out[..len].copy_from_slice(&row[..len]);
                continue;
            }
            unpack(form, container.big_endian, step, row, &mut values);
            store(form, &values[..width * step], form.planes(), out);
        }
    }
    Ok(out)
}

fn expand_jpeg(form: &Form, directory: &Directory, packed: &[u8], out: &mut [u8], pool: &Pool) -> Result<(), Cause> {
    // The shared tables are a JPEG of their own: its end marker and the chunk's start marker go.
    let tables = directory.0.get(&tag::JPEG_TABLES).and_then(|tables| tables.bytes.strip_suffix(&[0xff, 0xd9]));
    // Adobe's marker says that the components are not YCbCr.
    let plain: &[u8] = if form.photometric == YCBCR { &[] } else { b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0" };
    let file = [tables.unwrap_or(&[0xff, 0xd8]), plain, packed.get(2..).unwrap_or_default()].concat();
    let image = jpeg::decode(&file, &Reading { pool: pool.clone(), ..Reading::default() })?.frame.to_image();
    let fits = image.width() * image.channels() == form.row_bytes() && form.bits == 8;
    let pixels = image.as_bytes().get(..out.len()).filter(|_| fits);
    out.copy_from_slice(pixels.ok_or_else(|| Cause::convert("TIFF with this form of JPEG compression"))?);
    Ok(())
}

/// The bits of each sample of a row, with prediction undone.
fn unpack(form: &Form, big_endian: bool, step: usize, row: &mut [u8], values: &mut [u64]) {
    let (bits, count, push) = (form.bits, values.len(), |sum: u64, &byte: &u8| sum << 8 | u64::from(byte));
    if form.predictor == 3 && bits.is_multiple_of(8) {
        (step..row.len()).for_each(|i| row[i] = row[i].wrapping_add(row[i - step]));
        values.iter_mut().enumerate().for_each(|(i, value)| *value = row[i..].iter().step_by(count).fold(0, push));
        return;
    }
    match bits {
        8 => values.iter_mut().zip(&*row).for_each(|(value, &byte)| *value = byte.into()),
        16 => {
            let read = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            values.iter_mut().zip(row.as_chunks().0).for_each(|(value, &pair)| *value = read(pair).into());
        }
        24 | 32 | 64 => {
            for (value, bytes) in values.iter_mut().zip(row.chunks_exact(bits / 8)) {
                *value = if big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) };
            }
        }
        _ => {
            for (i, value) in values.iter_mut().enumerate() {
                let end = ((i + 1) * bits).div_ceil(8);
                *value = row[i * bits / 8..end].iter().fold(0, push) >> (8 * end - (i + 1) * bits) & mask(bits);
            }
        }
    }
    if form.predictor == 2 {
        (step..count).for_each(|i| values[i] = values[i].wrapping_add(values[i - step]) & mask(bits));
    }
}

fn mask(bits: usize) -> u64 {
    u64::MAX >> (64 - bits)
}

/// Writes each value to every `stride`th sample of `out`, scaled to the full range of its type.
fn store(form: &Form, values: &[u64], stride: usize, out: &mut [u8]) {
    let (sample, bits) = (form.sample(), form.bits);
    let exact = form.photometric == PALETTE || bits == 8 * sample.bytes();
    let (sign, scale) = (u64::from(form.signed) << (bits - 1), 1.0 / mask(bits) as f64);
    let whole = |value: u64| {
        if exact { value ^ sign } else { ((value ^ sign) as f64 * scale * f64::from(sample.white()) + 0.5) as u64 }
    };
    let real = |value: u64| match bits {
        _ if !form.float => ((value ^ sign) as f64 * scale) as f32,
        16 => half::f16::from_bits(value as u16).to_f32(),
        32 => f32::from_bits(value as u32),
        _ => f64::from_bits(value) as f32,
    };
    match sample {
        SampleType::U8 => out.iter_mut().step_by(stride).zip(values).for_each(|(out, &v)| *out = whole(v) as u8),
        SampleType::U16 => {
            out.as_chunks_mut()
                .0
                .iter_mut()
                .step_by(stride)
                .zip(values)
                .for_each(|(out, &v)| *out = (whole(v) as u16).to_ne_bytes());
        }
        _ => out
            .as_chunks_mut()
            .0
            .iter_mut()
            .step_by(stride)
            .zip(values)
            .for_each(|(out, &v)| *out = real(v).to_ne_bytes()),
    }
}
