//! Fuzzes the parsers of pictures that are FloraStack's own: TIFF with its LZW, the boxes of HEIF,
//! EXIF, XMP and its sidecars, and a JPEG's markers and scan. Any input may be refused, but none
//! may cause a panic.

#![no_main]

use std::io::Cursor;

use florastack_core::{Image, Scan};
use florastack_fuzz::scratch_file;
use florastack_io::{Exif, Format, Metadata, Reading, encode, open, series};

/// How many of a scan's coding units are decoded. A few reach all of the decoder, and keep each run
/// short.
const CODING_UNITS: usize = 4;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    parse_as_metadata(bytes);
    // The other formats are decoded by other crates, so no time is spent on them.
    let is_tiff = bytes.starts_with(b"II") || bytes.starts_with(b"MM");
    let is_jpeg = bytes.starts_with(&[0xff, 0xd8]);
    let is_heif = bytes.get(4..8) == Some(b"ftyp");
    if is_tiff || is_jpeg || is_heif {
        parse_as_file(bytes);
    }
});

/// Takes `bytes` as an EXIF block, an XMP packet and a sidecar, and writes a TIFF that has them.
fn parse_as_metadata(bytes: &[u8]) {
    let exif = Exif::parse(bytes).unwrap_or_default();
    exif.taken();
    let mut metadata = Metadata {
        exif,
        xmp: Some(bytes.to_vec()),
        ..Metadata::default()
    };
    metadata.focus_distance();
    let _ = metadata.take_sidecar(&String::from_utf8_lossy(bytes));
    let one_pixel = Image::new(1, 1, vec![0_u8]).unwrap();
    let mut file = Cursor::new(Vec::new());
    encode(&mut file, &one_pixel, &metadata, &Format::Tiff.into()).unwrap();
}

/// Writes `bytes` to a file, lists its pages and decodes it.
fn parse_as_file(bytes: &[u8]) {
    let path = scratch_file("picture.tif", bytes);
    let _ = series(&path);

    let reading = Reading::default();
    let Ok(encoded) = open(&path.into(), &reading) else {
        return;
    };
    // Taking the scan where there is one keeps the work in our own JPEG decoder.
    if let Some(jpeg) = encoded.jpeg_scan() {
        decode_start_of_scan(&jpeg.scan);
    } else {
        let _ = encoded.decode(&reading);
    }
}

/// The rows are stored so that one outside the scan's planes is noticed.
fn decode_start_of_scan(scan: &Scan) {
    let mut planes = vec![0; scan.layout().bytes(scan.size)];
    scan.decode(CODING_UNITS, |offset, row| {
        planes[offset..offset + row.len()].copy_from_slice(&row);
    });
}
