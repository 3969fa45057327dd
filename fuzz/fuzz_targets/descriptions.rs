//! Fuzzes the descriptions of a microscope's axes: those of OME, ImageJ and tifffile in a TIFF, and
//! that of an OME-Zarr.

#![no_main]

use std::io::Cursor;

use florastack_fuzz::scratch_file;
use florastack_io::{series, zarr};
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::Gray8;
use tiff::tags::Tag;

const PAGES: usize = 6;
const ZARR_ARRAY: &str = r#"{"zarr_format": 2, "shape": [2, 3, 2, 2], "chunks": [1, 1, 2, 2],
    "dtype": "|u1", "compressor": null, "fill_value": 0, "order": "C", "filters": null}"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(file) = tiff_described_as(text) {
        let _ = series(&scratch_file("described.ome.tif", &file));
    }
    if text.starts_with('{') {
        scratch_file("described.zarr/.zgroup", br#"{"zarr_format": 2}"#);
        scratch_file("described.zarr/0/.zarray", ZARR_ARRAY.as_bytes());
        let attributes = scratch_file("described.zarr/.zattrs", text.as_bytes());
        let _ = zarr::read(&attributes.with_file_name(""));
    }
});

/// A TIFF of a few tiny pages. There is none if its encoder refuses the text.
fn tiff_described_as(text: &str) -> Option<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).ok()?;
    for number in 0..PAGES {
        let mut page = encoder.new_image::<Gray8>(2, 2).ok()?;
        if number == 0 {
            page.encoder().write_tag(Tag::ImageDescription, text).ok()?;
        }
        page.write_data(&[0; 4]).ok()?;
    }
    Some(file.into_inner())
}
