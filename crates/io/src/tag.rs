//! The numbers of TIFF's tags, and of the values that they take.

pub const SUBFILE: u16 = 254;
pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const BITS: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const FILL_ORDER: u16 = 266;
pub const DESCRIPTION: u16 = 270;
pub const MAKE: u16 = 271;
pub const MODEL: u16 = 272;
pub const STRIP_OFFSETS: u16 = 273;
pub const ORIENTATION: u16 = 274;
pub const SAMPLES: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
pub const STRIP_BYTES: u16 = 279;
pub const X_RESOLUTION: u16 = 282;
pub const Y_RESOLUTION: u16 = 283;
pub const PLANAR: u16 = 284;
pub const RESOLUTION_UNIT: u16 = 296;
pub const SOFTWARE: u16 = 305;
pub const DATE: u16 = 306;
pub const ARTIST: u16 = 315;
pub const PREDICTOR: u16 = 317;
pub const PALETTE: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const TILE_OFFSETS: u16 = 324;
pub const TILE_BYTES: u16 = 325;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
pub const JPEG_TABLES: u16 = 347;
pub const XMP: u16 = 700;
pub const COPYRIGHT: u16 = 33432;
pub const EXIF: u16 = 34665;
pub const ICC: u16 = 34675;
pub const GPS: u16 = 34853;
pub const TAKEN: u16 = 36867;
pub const TAKEN_FRACTION: u16 = 37521;
pub const PIXELS_ACROSS: u16 = 40962;
pub const PIXELS_DOWN: u16 = 40963;
pub const DNG_VERSION: u16 = 50706;

/// Of [`COMPRESSION`].
pub mod compression {
    pub const NONE: u64 = 1;
    pub const LZW: u64 = 5;
    pub const JPEG: u64 = 7;
    pub const DEFLATE: u64 = 8;
    pub const PACK_BITS: u64 = 32773;
    pub const OLD_DEFLATE: u64 = 32946;
}

/// Of [`PHOTOMETRIC`].
pub mod photometric {
    pub const WHITE_IS_ZERO: u64 = 0;
    pub const BLACK_IS_ZERO: u64 = 1;
    pub const RGB: u64 = 2;
    pub const PALETTE: u64 = 3;
    pub const INKS: u64 = 5;
    pub const YCBCR: u64 = 6;
    pub const CIE_LAB: u64 = 8;
    pub const ICC_LAB: u64 = 9;
    pub const ITU_LAB: u64 = 10;
}

/// Of [`FILL_ORDER`].
pub mod fill_order {
    pub const LOW_BIT_FIRST: u64 = 2;
}

/// Of [`PLANAR`].
pub mod planar {
    pub const INTERLEAVED: u64 = 1;
    pub const SEPARATE: u64 = 2;
}

/// Of [`PREDICTOR`].
pub mod predictor {
    pub const NONE: u64 = 1;
    pub const HORIZONTAL: u64 = 2;
    pub const FLOATING: u64 = 3;
}

/// Of [`EXTRA_SAMPLES`].
pub mod extra {
    pub const UNSPECIFIED: u64 = 0;
    pub const PREMULTIPLIED: u64 = 1;
    pub const ALPHA: u64 = 2;
}

/// Of [`SAMPLE_FORMAT`].
pub mod format {
    pub const UNSIGNED: u64 = 1;
    pub const SIGNED: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const UNDEFINED: u64 = 4;
}
