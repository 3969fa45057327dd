//! The trials of the JPEG kernels: random coefficients, coded with tables that have short codes and
//! long ones. Their oracle is core's own decoder.

use florastack_core::cases::Random;
use florastack_core::{Fault, Huffman, HuffmanCode, Scan, Size};

use super::trials::{Difference, trial_stream};
use crate::jpeg::UploadedScan;
use crate::kernels::variant::Variant;
use crate::run::environment::Environment;
use crate::stream::{Span, Stream};

/// Every way of halving the chroma: 4:4:4, 4:2:2, 4:4:0 and 4:2:0.
pub(super) const HALVINGS: [[u32; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];
/// The units between restart markers: no markers, intervals of more than one piece, and the least.
const RESTARTS: [usize; 3] = [0, 11, 1];

/// The AC symbols: the end of a block, values of 1 to 6 bits after various runs, and 16 zeros.
const AC_SYMBOLS: [u8; 14] = [
    0x01, 0x02, 0x00, 0x03, 0x11, 0x04, 0x21, 0x12, 0x05, 0x52, 0xf0, 0x06, 0x93, 0xe1,
];
/// The DC symbols: steps of 0 to 6 bits.
const DC_SYMBOLS: [u8; 14] = [0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6];
/// How many codes luma has of each length.
const LUMA_COUNTS: [u8; 16] = [0, 2, 2, 2, 2, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1];
/// Chroma's lengths differ, as they do in files, and that is what tells a unit's blocks apart.
const CHROMA_COUNTS: [u8; 16] = [1, 0, 2, 2, 1, 2, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0];

/// The scan of a JPEG with random contents.
#[derive(Clone, Debug)]
pub struct RandomJpeg {
    size: Size,
    halved: [u32; 2],
    restart: usize,
    data: Vec<u8>,
}

impl RandomJpeg {
    /// The same arguments give the same contents. They are the fields of [`Scan`].
    pub fn new(size: Size, halved: [u32; 2], restart: usize) -> Self {
        let mut jpeg = Self {
            size,
            halved,
            restart,
            data: Vec::new(),
        };
        let mut random = Random::new(size, &jpeg.description());
        jpeg.data = random_data(&jpeg.scan(), &mut random);
        jpeg
    }

    /// The scan, for a decoder.
    pub fn scan(&self) -> Scan<'_> {
        let tables = |counts| [&DC_SYMBOLS, &AC_SYMBOLS].map(|symbols| Huffman { counts, symbols });
        // They differ by component and by coefficient, and are small enough that few samples clip.
        let quantisers = |component: usize| {
            std::array::from_fn(|coefficient| (1 + component + coefficient / 9) as u16)
        };
        Scan {
            size: self.size,
            halved: self.halved,
            quantisers: std::array::from_fn(quantisers),
            tables: [LUMA_COUNTS, CHROMA_COUNTS, CHROMA_COUNTS].map(tables),
            restart: self.restart,
            data: &self.data,
        }
    }

    /// The frame's bytes, as the CPU decodes them.
    pub fn decoded(&self) -> Vec<u8> {
        let scan = self.scan();
        let mut bytes = vec![0; scan.layout().bytes(self.size)];
        scan.decode(usize::MAX, |offset, row| {
            bytes[offset..offset + row.len()].copy_from_slice(&row);
        });
        bytes
    }

    fn description(&self) -> String {
        format!("halved {:?}, restart {}", self.halved, self.restart)
    }
}

/// Coded bytes for a scan with this header, with all their markers.
fn random_data(scan: &Scan, random: &mut Random) -> Vec<u8> {
    let codes = scan
        .tables
        .map(|pair| pair.map(|table| table.codes().collect()));
    let units = scan.units().area();
    let interval_units = if scan.restart == 0 {
        units
    } else {
        scan.restart
    };
    let mut data = Vec::new();
    for (interval, first_unit) in (0..units).step_by(interval_units).enumerate() {
        let end_unit = units.min(first_unit + interval_units);
        let mut bits = Vec::new();
        for _ in first_unit..end_unit {
            for block in 0..scan.blocks_a_unit() {
                push_block(&codes[scan.component_of(block)], random, &mut bits);
            }
        }
        push_bytes(bits, &mut data);

        let end_of_image = 0xd9;
        let restart = 0xd0 + (interval % 8) as u8;
        let is_last = end_unit == units;
        data.extend([0xff, if is_last { end_of_image } else { restart }]);
    }
    data
}

/// Appends the bits of one block, whose component has these DC and AC codes.
fn push_block([dc, ac]: &[Vec<HuffmanCode>; 2], random: &mut Random, bits: &mut Vec<bool>) {
    let mut coefficient = 0;
    while coefficient < 64 {
        let codes = if coefficient == 0 { dc } else { ac };
        let code = codes[random.below(codes.len() as u32) as usize];
        let zeros = usize::from(code.symbol >> 4);
        if coefficient + zeros >= 64 {
            continue;
        }
        for bit in (0..code.length).rev() {
            bits.push(code.bits >> bit & 1 == 1);
        }
        for _ in 0..code.symbol & 15 {
            bits.push(random.below(2) == 1);
        }
        let ends_block = coefficient > 0 && code.symbol == 0;
        if ends_block {
            return;
        }
        coefficient += zeros + 1;
    }
}

/// Appends bits as a file has them: padded with ones, and with a zero after each byte of 0xff.
fn push_bytes(mut bits: Vec<bool>, data: &mut Vec<u8>) {
    bits.resize(bits.len().next_multiple_of(8), true);
    for eight in bits.chunks(8) {
        let byte = eight.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        data.push(byte);
        if byte == 0xff {
            data.push(0);
        }
    }
}

/// Decodes a JPEG with each of the [`RESTARTS`] on the GPU and on the CPU. An error is in steps of
/// a sample, and is infinite if the GPU gave up.
pub(super) fn differences(
    environment: &Environment,
    size: Size,
    halved: [u32; 2],
) -> Result<Vec<Difference>, Fault> {
    let context = &environment.context;
    let jpegs = RESTARTS.map(|restart| RandomJpeg::new(size, halved, restart));
    let mut stream = context.guarded(|| trial_stream(environment))?;

    let mut differences = Vec::new();
    for jpeg in jpegs {
        let mut error = f32::INFINITY;
        let decode = || decode_on_gpu(environment, &mut stream, &jpeg.scan());
        if let Some(got) = context.guarded(decode)? {
            let pairs = got.into_iter().zip(jpeg.decoded());
            let largest = pairs.map(|(got, want)| got.abs_diff(want)).max();
            error = largest.map_or(f32::INFINITY, f32::from);
        }
        differences.push(Difference {
            error,
            variant: jpeg.description(),
        });
    }
    Ok(differences)
}

fn decode_on_gpu(
    environment: &Environment,
    stream: &mut Stream,
    scan: &Scan,
) -> Result<Option<Vec<u8>>, Fault> {
    let Some(uploaded) = UploadedScan::new(environment, stream, scan)? else {
        return Ok(None);
    };
    let Some(decoded) = uploaded.decode(environment, stream)? else {
        return Ok(None);
    };
    let mut bytes = vec![0; uploaded.format.bytes()];
    let samples = Span::new(&decoded.samples.buffer, 0, bytes.len());
    if let Some(probe) = &environment.probe {
        probe.after_dispatch(stream, Variant::of_scan(scan), &samples)?;
    }
    stream.download(&samples, &mut bytes)?;
    Ok(Some(bytes))
}
