//! TIFF's compression schemes, and the decoders of the lossless ones.
//!
//! Each decoder fills a buffer of the length that a strip or tile must have. It is an error if the
//! data runs out first, and any data that is left over is ignored.

use flate2::{Decompress, FlushDecompress};
use weezl::decode::Decoder;
use weezl::{BitOrder, LzwStatus};

use super::lzw::LzwTable;
use crate::error::Cause;
use crate::ifd::directory::Directory;
use crate::ifd::tag::{self, compression};

/// The symbols that TIFF's LZW codes stand for are bytes.
const LZW_SYMBOL_BITS: u8 = 8;

/// A compression scheme that can be read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Compression {
    None,
    Lzw,
    Deflate,
    PackBits,
    Jpeg,
}

impl Compression {
    /// Reads a page's scheme from its directory. One that cannot be read is refused by name.
    pub fn read(directory: &Directory) -> Result<Self, Cause> {
        match directory.number(tag::COMPRESSION) {
            None | Some(compression::NONE) => Ok(Self::None),
            Some(compression::LZW) => Ok(Self::Lzw),
            Some(compression::DEFLATE | compression::OLD_DEFLATE) => Ok(Self::Deflate),
            Some(compression::PACK_BITS) => Ok(Self::PackBits),
            Some(compression::JPEG) => Ok(Self::Jpeg),
            Some(other) => Err(Cause::Unsupported {
                kind: format!("TIFF with {} compression", unsupported_name(other)),
                advice: "save the frames with LZW, Deflate or none",
            }),
        }
    }
}

fn unsupported_name(code: u64) -> String {
    let name = match code {
        2..=4 => "CCITT fax",
        6 => "old-style JPEG",
        33003 | 33005 | 34712 => "JPEG 2000",
        34676 | 34677 => "SGILog",
        34925 => "LZMA",
        50000 => "Zstandard",
        50001 => "WebP",
        _ => return format!("number {code}"),
    };
    name.to_owned()
}

pub(super) fn copy_uncompressed(stored: &[u8], out: &mut [u8]) -> Result<(), Cause> {
    let needed = stored.get(..out.len()).ok_or_else(truncated)?;
    out.copy_from_slice(needed);
    Ok(())
}

/// The decoders that have tables to set up. A strip can be as little as one row, so they are kept
/// from one to the next.
#[derive(Default)]
pub(super) struct Decoders {
    deflate: Option<Decompress>,
    lzw: Option<Box<LzwTable>>,
    old_lzw: Option<Decoder>,
}

impl Decoders {
    pub fn expand_deflate(&mut self, stored: &[u8], out: &mut [u8]) -> Result<(), Cause> {
        let has_zlib_header = true;
        let new = || Decompress::new(has_zlib_header);
        let decoder = self.deflate.get_or_insert_with(new);
        decoder.reset(has_zlib_header);
        let outcome = decoder.decompress(stored, out, FlushDecompress::Finish);
        if outcome.is_err() || decoder.total_out() < out.len() as u64 {
            return Err(truncated());
        }
        Ok(())
    }

    pub fn expand_lzw(&mut self, stored: &[u8], out: &mut [u8]) -> Result<(), Cause> {
        // The data starts with the clear code, 256. Files from before TIFF 6 put the low bits of
        // each code first, so theirs starts with a zero byte.
        if stored.first() == Some(&0) {
            return self.expand_old_lzw(stored, out);
        }
        let table = self.lzw.get_or_insert_with(LzwTable::new);
        table.expand(stored, out).ok_or_else(truncated)
    }

    fn expand_old_lzw(&mut self, mut stored: &[u8], mut out: &mut [u8]) -> Result<(), Cause> {
        let new = || Decoder::new(BitOrder::Lsb, LZW_SYMBOL_BITS);
        let decoder = self.old_lzw.get_or_insert_with(new);
        decoder.reset();
        while !out.is_empty() {
            let progress = decoder.decode_bytes(stored, out);
            stored = &stored[progress.consumed_in..];
            out = &mut out[progress.consumed_out..];
            let can_continue = matches!(progress.status, Ok(LzwStatus::Ok));
            if !out.is_empty() && !can_continue {
                return Err(truncated());
            }
        }
        Ok(())
    }
}

/// Expands PackBits, a run-length code in which each run starts with a signed byte `n`.
///
/// If `n` is 0 or more, the next `n + 1` bytes are copied. If it is negative, the next byte is
/// repeated `1 - n` times, except that -128 does nothing.
pub(super) fn expand_pack_bits(mut stored: &[u8], mut out: &mut [u8]) -> Result<(), Cause> {
    while !out.is_empty() {
        let header = stored.split_off_first().ok_or_else(truncated)?;
        let header = header.cast_signed();
        if header == i8::MIN {
            continue;
        }
        let run_len = usize::from(header.unsigned_abs()) + 1;
        let (run, rest) = out.split_at_mut(run_len.min(out.len()));
        if header >= 0 {
            let literals = stored.split_off(..run_len).ok_or_else(truncated)?;
            run.copy_from_slice(&literals[..run.len()]);
        } else {
            let repeated = stored.split_off_first().ok_or_else(truncated)?;
            run.fill(*repeated);
        }
        out = rest;
    }
    Ok(())
}

fn truncated() -> Cause {
    Cause::corrupt("a strip or tile is truncated")
}
