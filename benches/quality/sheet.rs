//! The sheet of crops, with a row for each scene and a column for each picture of it.

use std::path::Path;

use florastack::{Image, Options, write_image};
use florastack_core::{Rect, SampleType, Size, Transform};

/// The side of a crop, in pixels.
const CROP_SIDE: usize = 160;
/// The side of a crop together with the gap to its right and below it.
const CELL_SIDE: usize = CROP_SIDE + 4;
const JPEG_QUALITY: u8 = 92;

pub struct Sheet(Image);

impl Sheet {
    /// A white sheet with room for a grid of crops.
    pub fn new(grid: Size) -> Self {
        let size = grid.rect().enlarged(CELL_SIDE).size();
        let mut sheet = Image::blank(size, 3, SampleType::U8);
        sheet.as_bytes_mut().fill(u8::MAX);
        Self(sheet)
    }

    /// Fills the cell in this column and row with the part of `picture` that starts at `corner` of
    /// the scene, to the nearest pixel.
    pub fn add(
        &mut self,
        cell: [usize; 2],
        picture: &Image,
        to_truth: Transform,
        corner: [i32; 2],
    ) {
        let [left, top] = to_truth.inverse().apply(corner.map(f64::from));
        let mut colours = Vec::new();
        for (x, y) in Rect::new(0, 0, CROP_SIDE as i32, CROP_SIDE as i32).pixels() {
            let column = (left.round() as i32 + x).clamp(0, picture.width() as i32 - 1);
            let row = (top.round() as i32 + y).clamp(0, picture.height() as i32 - 1);
            colours
                .extend((0..3).map(|colour| picture.value(column as usize, row as usize, colour)));
        }
        let crop = Image::of_size(Size::new(CROP_SIDE, CROP_SIDE), colours);
        let [x, y] = cell.map(|place| (place * CELL_SIDE) as i32);
        self.0.paste(&crop.converted(SampleType::U8), x, y);
    }

    pub fn save(&self, path: &Path) {
        let mut options = Options::default();
        options.force = true;
        options.jpeg_quality = JPEG_QUALITY;
        write_image(path, &self.0, &options).expect("the sheet can be written");
    }
}
