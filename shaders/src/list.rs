//! The list of all kernels.

use crate::kernel::{Access, Input, Kernel};

/// The tile of a workgroup of 64 x 4 threads, each of which computes one pixel.
const EACH_PIXEL: [u32; 2] = [64, 4];
/// The tile of such a workgroup if each thread computes a strip of four rows.
const EACH_STRIP: [u32; 2] = [64, 16];
/// The tile of a workgroup that shares 128 columns of 8 rows, 16 columns of which are border.
const SHARED_ROWS: [u32; 2] = [112, 8];
/// A workgroup of a JPEG kernel takes 256 pieces of the coded bits.
const EACH_PIECE: [u32; 2] = [256, 1];

/// The kernel in the file `$name.wgsl`, which uses the listed files from `shared/`.
macro_rules! kernel {
    ($name:literal, $tile:expr, $inputs:expr, [$($shared:literal),*]) => {
        Kernel {
            name: $name,
            tile: $tile,
            subgroups: false,
            inputs: &$inputs,
            files: &[
                $(include_str!(concat!("../shared/", $shared, ".wgsl")),)*
                include_str!(concat!("../", $name, ".wgsl")),
            ],
        }
    };
}

const fn image(name: &'static str) -> Input {
    Input {
        name,
        access: Access::Image,
    }
}

const fn enlarged(name: &'static str) -> Input {
    Input {
        name,
        access: Access::Enlarged,
    }
}

const fn words(name: &'static str) -> Input {
    Input {
        name,
        access: Access::Words,
    }
}

/// Every kernel.
pub const KERNELS: &[Kernel] = &[
    kernel!(
        "convert",
        EACH_PIXEL,
        [words("frame")],
        ["images", "frame", "ycbcr", "each_pixel"]
    ),
    kernel!(
        "demosaic",
        [32, 32],
        [words("frame")],
        ["images", "frame", "each_group"]
    ),
    kernel!(
        "jpeg_thumbnail",
        EACH_PIXEL,
        [words("frame")],
        ["images", "frame", "ycbcr", "each_pixel"]
    ),
    kernel!(
        "warp",
        SHARED_ROWS,
        [image("source"), image("mesh")],
        ["images", "lanczos", "each_group"]
    ),
    kernel!(
        "jpeg_warp",
        SHARED_ROWS,
        [words("frame"), image("mesh")],
        ["images", "frame", "ycbcr", "lanczos", "each_group"]
    ),
    kernel!(
        "quantise",
        EACH_PIXEL,
        [image("picture")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "add",
        EACH_PIXEL,
        [image("base"), image("term")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "blur",
        SHARED_ROWS,
        [image("image"), enlarged("base")],
        ["images", "each_group"]
    ),
    kernel!(
        "box_blur",
        EACH_PIXEL,
        [image("image")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "down",
        EACH_STRIP,
        [image("image")],
        ["images", "each_strip"]
    ),
    kernel!(
        "up",
        EACH_STRIP,
        [enlarged("coarse"), image("fine")],
        ["images", "each_strip"]
    ),
    kernel!(
        "contrast",
        EACH_STRIP,
        [image("image"), enlarged("coarser")],
        ["images", "each_strip"]
    ),
    kernel!(
        "dilate",
        EACH_PIXEL,
        [image("image")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "block_sums",
        EACH_PIXEL,
        [image("image")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "formula",
        EACH_PIXEL,
        [
            words("program"),
            words("first"),
            words("second"),
            words("others")
        ],
        ["images", "each_pixel"]
    ),
    kernel!(
        "blend",
        EACH_STRIP,
        [
            image("picture"),
            enlarged("coarser"),
            image("energy"),
            image("guide")
        ],
        ["images", "noise", "guide", "each_strip"]
    ),
    kernel!(
        "range",
        EACH_PIXEL,
        [image("picture")],
        ["images", "bounds", "each_pixel"]
    ),
    kernel!(
        "clamp",
        EACH_PIXEL,
        [image("picture"), image("range")],
        ["images", "bounds", "each_pixel"]
    ),
    kernel!(
        "shrink",
        EACH_PIXEL,
        [image("blended"), image("energy"), image("coarser")],
        ["images", "noise", "each_pixel"]
    ),
    kernel!(
        "correct",
        EACH_PIXEL,
        [image("picture"), image("broad"), image("guide")],
        ["images", "guide", "each_pixel"]
    ),
    kernel!(
        "convolve",
        EACH_PIXEL,
        [image("image"), image("table")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "pack",
        EACH_PIXEL,
        [image("image")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "unpack",
        EACH_PIXEL,
        [image("coarse"), image("fine")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "collect",
        EACH_PIXEL,
        [image("image")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "sum",
        EACH_PIXEL,
        [image("image")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "peaks",
        EACH_PIXEL,
        [image("energies")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "light",
        EACH_PIXEL,
        [image("picture")],
        ["images", "each_pixel"]
    ),
    kernel!(
        "patch_sums",
        [1, 1],
        [image("reference"), image("moving")],
        ["images", "reduce_tree", "each_group"]
    ),
    Kernel {
        name: "patch_sums_subgroup",
        subgroups: true,
        ..kernel!(
            "patch_sums",
            [1, 1],
            [image("reference"), image("moving")],
            ["images", "reduce_subgroup", "each_group"]
        )
    },
    kernel!(
        "copy_runs",
        [1, 1],
        [words("runs"), words("source")],
        ["each_group"]
    ),
    kernel!(
        "jpeg_sync",
        EACH_PIECE,
        [words("coded")],
        ["jpeg", "each_group"]
    ),
    kernel!(
        "jpeg_starts",
        EACH_PIECE,
        [words("coded")],
        ["jpeg", "each_group"]
    ),
    kernel!(
        "jpeg_blocks",
        EACH_PIECE,
        [words("coded"), words("records")],
        ["jpeg", "each_group"]
    ),
];

/// The kernel of this name.
pub fn kernel(name: &str) -> Option<&'static Kernel> {
    KERNELS.iter().find(|kernel| kernel.name == name)
}
