//! A glance at a large JPEG or a RAW file gives the picture without decoding all of it.

use florastack_core::{Image, Size};
use florastack_io::{Error, Glance, Reading, glance, read};
use jpeg_encoder::{ColorType, SamplingFactor};
use proptest::prelude::*;

use crate::support::{fixed_cases, jpeg_with, plain_jpeg};

/// Stripes of colour under a fine pattern, so that blocks need many coefficients. No sample is near
/// enough to black or white to be clipped in decoding.
fn picture(size: Size) -> Image {
    let mut samples = Vec::new();
    for index in 0..3 * size.area() {
        let stripe = (index / 3 % size.width / 16) * (index % 3 + 1) * 7 % 80;
        samples.push((64 + stripe + index * index % 41) as u8);
    }
    Image::of_size(size, samples)
}

fn glance_at(name: &str, file: &[u8]) -> Result<Glance, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, file).unwrap();
    glance(&path, &Reading::default())
}

proptest! {
    #![proptest_config(fixed_cases(8))]

    #[test]
    fn each_sample_is_the_mean_of_a_block(
        width in 4000..4020_usize,
        height in 16..40_usize,
        luma_blocks_across in 1..=2_u8,
        luma_blocks_down in 1..=2_u8,
        restart_interval in 0..4_u16,
    ) {
        let sampling = SamplingFactor::from_factors(luma_blocks_across, luma_blocks_down).unwrap();
        let file = jpeg_with(&picture(Size::new(width, height)), ColorType::Rgb, |encoder| {
            encoder.set_sampling_factor(sampling);
            encoder.set_restart_interval(restart_interval);
        });
        let small = glance_at("frame.jpg", &file).unwrap().picture.frame;
        prop_assert_eq!(small.size, Size::new(width.div_ceil(8), height.div_ceil(8)));

        let whole = florastack_io::decode(file, &Reading::default()).unwrap().frame;
        let small_planes = small.layout.planes(small.size);
        for (small_plane, plane) in small_planes.zip(whole.layout.planes(whole.size)) {
            let whole_blocks = Size::new(plane.size.width / 8, plane.size.height / 8);
            for (column, row) in whole_blocks.rect().pixels() {
                let mut sum = 0.0;
                for (x, y) in Size::new(8, 8).rect().pixels() {
                    sum += f32::from(whole.row(&plane, 8 * row + y)[(8 * column + x) as usize]);
                }
                let mean = f32::from(small.row(&small_plane, row)[column as usize]);
                // Each side is rounded to whole numbers once, by at most a half.
                prop_assert!((mean - sum / 64.0).abs() <= 1.0, "{mean} for {}", sum / 64.0);
            }
        }
    }

    #[test]
    fn a_jpeg_with_a_piece_cut_out_is_refused_if_reading_it_is(place in 0.1..0.8_f64) {
        let mut file = plain_jpeg(&picture(Size::new(4000, 16)), ColorType::Rgb);
        let start = (place * file.len() as f64) as usize;
        file.drain(start..start + file.len() / 10);

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("frame.jpg");
        std::fs::write(&path, file).unwrap();
        let reading = Reading::default();
        prop_assert_eq!(glance(&path, &reading).is_ok(), read(&path.into(), &reading).is_ok());
    }
}

#[test]
fn a_raw_file_is_seen_through_its_first_large_preview() {
    let mut file = b"FUJIFILMCCD-RAW \xff\xd8\xff no picture".to_vec();
    for width in [160, 1200, 1600] {
        file.extend(plain_jpeg(&picture(Size::new(width, 16)), ColorType::Rgb));
    }
    let seen = glance_at("shot.raf", &file).unwrap();
    assert!(seen.is_preview);
    assert_eq!(seen.picture.frame.size, Size::new(1200, 16));
}
