//! The list of all operations.

use super::declarations::analysis::{Collect, HotPixels, Light, PatchSums, Peaks, Sum};
use super::declarations::blending::Blend;
use super::declarations::declaration::Declaration;
use super::declarations::filters::{Add, BlockSums, Blur, BoxBlur, Contrast, Dilate, Down, Up};
use super::declarations::formula::Formula;
use super::declarations::frames::{Convert, Quantise, Thumbnail, Warp};
use super::declarations::merging::{Clamp, Correct, Range, Shrink};
use super::declarations::network::{Convolve, Pack, Unpack};

/// Makes the enum [`Op`] from each operation's struct and name.
macro_rules! operations {
    ($($operation:ident: $name:literal,)*) => {
        /// One operation with its inputs and parameters.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Op {
            $(
                #[doc = concat!("See [`", stringify!($operation), "`].")]
                $operation($operation),
            )*
        }

        impl Op {
            /// The names of all operations.
            pub const NAMES: &[&str] = &[$($name),*];

            /// Its name, which is also that of its file, of its case, and of its kernel.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$operation(_) => $name,)*
                }
            }

            pub(super) fn declaration(&self) -> &dyn Declaration {
                match self {
                    $(Self::$operation(operation) => operation,)*
                }
            }
        }

        $(
            impl From<$operation> for Op {
                fn from(operation: $operation) -> Self {
                    Self::$operation(operation)
                }
            }
        )*
    };
}

operations! {
    Convert: "convert",
    Thumbnail: "thumbnail",
    Warp: "warp",
    Quantise: "quantise",

    Add: "add",
    Blur: "blur",
    BoxBlur: "box_blur",
    Down: "down",
    Up: "up",
    Contrast: "contrast",
    Dilate: "dilate",
    BlockSums: "block_sums",
    Formula: "formula",

    Blend: "blend",
    Range: "range",
    Clamp: "clamp",
    Shrink: "shrink",
    Correct: "correct",

    Convolve: "convolve",
    Pack: "pack",
    Unpack: "unpack",

    Light: "light",
    PatchSums: "patch_sums",
    HotPixels: "hot_pixels",
    Collect: "collect",
    Sum: "sum",
    Peaks: "peaks",
}

impl Op {
    /// Whether its output is an accumulator, which each frame updates in place.
    pub fn accumulates(&self) -> bool {
        self.declaration().accumulates()
    }

    /// Whether it reads the frame's own samples.
    pub fn reads_frame(&self) -> bool {
        self.declaration().grid_from_frame().is_some()
    }

    /// If it reads the frame: that frame's pixels for each of its output's, along one axis.
    pub fn frame_reduction(&self) -> usize {
        match self {
            Self::Thumbnail(op) => op.factor,
            Self::HotPixels(_) => HotPixels::SIDE as usize,
            _ => 1,
        }
    }

    /// Whether it needs the frame's mesh: to warp, or to know the size of the frame's grid.
    pub fn needs_mesh(&self) -> bool {
        matches!(self, Self::Convert(_) | Self::Warp(_))
    }
}
