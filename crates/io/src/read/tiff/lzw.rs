//! A decoder for TIFF's LZW that is quick on photographs.
//!
//! In a photograph of 16 bits, a code stands for little more than one byte, so all the time goes
//! into the work for each code. The crates for LZW are made for long strings, and take three times
//! as long over such data. Here a code costs one look-up and one store of eight bytes, with no
//! branch that depends on the picture. `weezl` is what it is tested against.

/// This code empties the table.
const CLEAR: usize = 256;
/// This code ends the data.
const END: usize = 257;
/// The codes below this one stand for single bytes, or are those two.
const FIRST_STRING: usize = 258;
/// Codes start with this many bits, and grow with the table.
const NARROWEST_CODE: usize = 9;
const WIDEST_CODE: usize = 12;
const CODES: usize = 1 << WIDEST_CODE;
/// The table itself holds this many bytes of each string. A longer one is copied from where it
/// first came in the output.
const HEAD_BYTES: usize = size_of::<u64>();

/// The strings that the codes stand for.
pub(super) struct LzwTable {
    /// Each string's first bytes, with the first in the lowest bits.
    heads: [u64; CODES],
    lens: [u16; CODES],
    /// Where each starts in the output.
    starts: [usize; CODES],
}

impl LzwTable {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            heads: std::array::from_fn(|code| code as u64),
            lens: [1; CODES],
            starts: [0; CODES],
        })
    }

    /// Fills `out`. It gives `None` if the data is damaged, or ends too soon.
    pub fn expand(&mut self, stored: &[u8], out: &mut [u8]) -> Option<()> {
        let mut bits_read = 0;
        let mut filled = 0;
        let mut code_bits = NARROWEST_CODE;
        let mut next_code = FIRST_STRING;
        // Each code starts a new string, whose last byte is the first of the next code's string.
        // Where there is no such string, the entry of `CLEAR` is completed instead, to no effect.
        let mut incomplete = CLEAR;

        while filled < out.len() {
            let code = read_code(stored, bits_read, code_bits)?;
            bits_read += code_bits;
            if code == CLEAR {
                code_bits = NARROWEST_CODE;
                next_code = FIRST_STRING;
                incomplete = CLEAR;
                continue;
            }
            if code == END || code >= next_code {
                return None;
            }
            self.complete(incomplete, self.heads[code] as u8);
            let len = self.write_string(code, out, filled);

            incomplete = CLEAR;
            if next_code < CODES {
                incomplete = next_code;
                self.heads[incomplete] = self.heads[code];
                self.lens[incomplete] = len as u16 + 1;
                self.starts[incomplete] = filled;
                next_code += 1;
            }
            // TIFF widens its codes one sooner than they need to.
            if next_code == 1 << code_bits && code_bits < WIDEST_CODE {
                code_bits += 1;
            }
            filled += len;
        }
        Some(())
    }

    #[inline(always)]
    fn complete(&mut self, code: usize, last_byte: u8) {
        let place = usize::from(self.lens[code]) - 1;
        if place < HEAD_BYTES {
            self.heads[code] |= u64::from(last_byte) << (8 * place);
        }
    }

    /// Writes a code's string at `out[filled..]`, as far as it fits, and returns its whole length.
    /// Some bytes after it may be overwritten too.
    #[inline(always)]
    fn write_string(&self, code: usize, out: &mut [u8], filled: usize) -> usize {
        let len = usize::from(self.lens[code]);
        let head = self.heads[code].to_le_bytes();
        if len <= HEAD_BYTES
            && let Some(target) = out[filled..].first_chunk_mut()
        {
            *target = head;
            return len;
        }
        let fitting = len.min(out.len() - filled);
        if len <= HEAD_BYTES {
            out[filled..][..fitting].copy_from_slice(&head[..fitting]);
            return len;
        }
        // The newest string ends with its own first byte, so its last byte is copied last.
        let start = self.starts[code];
        let last = fitting - 1;
        out.copy_within(start..start + last, filled);
        out[filled + last] = out[start + last];
        len
    }
}

/// The code of `code_bits` that follows the first `bits_read`, highest bit first.
#[inline(always)]
fn read_code(stored: &[u8], bits_read: usize, code_bits: usize) -> Option<usize> {
    let rest = stored.get(bits_read / 8..)?;
    let skipped = bits_read % 8;
    let bytes = match rest.first_chunk() {
        Some(&bytes) => bytes,
        None if skipped + code_bits > 8 * rest.len() => return None,
        None => std::array::from_fn(|place| rest.get(place).copied().unwrap_or(0)),
    };
    let code = (u32::from_be_bytes(bytes) << skipped) >> (32 - code_bits);
    Some(code as usize % CODES)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use weezl::BitOrder;

    use super::*;

    fn compressed(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = weezl::encode::Encoder::with_tiff_size_switch(BitOrder::Msb, 8);
        encoder.encode(bytes).unwrap()
    }

    /// Runs of one byte make long strings, and single bytes fill the table several times over.
    fn runs() -> impl Strategy<Value = Vec<u8>> {
        let byte = prop_oneof![any::<u8>(), 0_u8..3];
        let len = prop_oneof![30 => Just(1_usize), 1 => 1_usize..100];
        prop::collection::vec((byte, len), 1..12_000).prop_map(|runs| {
            let expanded = |(byte, len)| std::iter::repeat_n(byte, len);
            runs.into_iter().flat_map(expanded).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_start_of_the_bytes_comes_back_and_no_more(bytes in runs(), share in 0.0..1.0) {
            let stored = compressed(&bytes);
            let mut table = LzwTable::new();
            for len in [bytes.len(), (share * bytes.len() as f64) as usize] {
                let mut out = vec![0; len];
                prop_assert_eq!(table.expand(&stored, &mut out), Some(()));
                prop_assert!(out == bytes[..len]);
            }
            prop_assert_eq!(table.expand(&stored, &mut vec![0; bytes.len() + 1]), None);
            let cut_short = &stored[..stored.len() / 2];
            prop_assert_eq!(table.expand(cut_short, &mut vec![0; bytes.len()]), None);
        }

        #[test]
        fn damaged_data_gives_what_weezl_does_or_nothing(bytes in runs(), place: usize, flip: u8) {
            let mut stored = compressed(&bytes);
            let place = place % stored.len();
            stored[place] ^= flip;
            let mut out = vec![0; bytes.len()];
            if LzwTable::new().expand(&stored, &mut out).is_some() {
                let mut expected = Vec::new();
                let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8);
                let _ = decoder.into_vec(&mut expected).decode(&stored);
                prop_assert!(expected.starts_with(&out));
            }
        }
    }
}
