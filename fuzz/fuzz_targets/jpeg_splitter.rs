//! Fuzzes the splitting of a JPEG's scan into the pieces that a GPU decodes. That code is private
//! to the gpu crate, and reaching it through there would need a GPU, so its files are included.

#![no_main]

#[path = "../../crates/gpu/src/jpeg/coded.rs"]
mod coded;
#[path = "../../crates/gpu/src/jpeg/first_units.rs"]
#[expect(dead_code)]
mod first_units;
#[path = "../../crates/gpu/src/kernels"]
mod kernels {
    pub mod jpeg;
}

use florastack_fuzz::scratch_file;
use florastack_io::{Reading, open};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = scratch_file("split.jpg", bytes);
    let Ok(encoded) = open(&path.into(), &Reading::default()) else {
        return;
    };
    let Some(jpeg) = encoded.jpeg_scan() else {
        return;
    };
    let mut words = Vec::new();
    if let Some(parameters) = coded::prepare(&jpeg.scan, &mut words) {
        assert!(parameters.bits_at < parameters.pieces_at);
        assert!((parameters.pieces_at as usize) < words.len());
    }
    if let Some(first_units) = first_units::FirstUnits::decode(&jpeg.scan) {
        let frame_bytes = jpeg.scan.layout().bytes(jpeg.scan.size);
        assert!(
            first_units
                .ranges()
                .iter()
                .all(|range| range.end <= frame_bytes)
        );
    }
});
