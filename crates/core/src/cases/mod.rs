//! The one list of *cases*, on which any two ways of computing an operation are compared.
//!
//! The CPU's fast code and each kernel are tested on them against the operations' definitions. A
//! GPU's self-test and `florastack conformance` run the same cases against the CPU.
//!
//! A case has a [`Trial`] for each *variant* of its operation: each combination of modes, optional
//! inputs and channel counts that a stack can ask for. A trial's inputs are seeded random numbers.
//! Its error is the largest difference in any sample, divided by the right value where that is
//! above 1.
//!
//! In the arguments for the tolerances, "a rounding" is 6e-8 of the value that is rounded. Inputs
//! lie between -0.25 and 1.75, and a wrong tap or channel moves a random picture by 1e-2 or more.
//! When two sides disagree, find which is wrong. Never widen a tolerance to pass.

mod analysis;
mod filters;
mod frames;
mod merging;
mod network;
mod trial;

pub use trial::{Random, Trial, largest_error};

use crate::geometry::rect::Size;

/// One comparison of an operation with its definition.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The name of its operation. `demosaic` is the part of `convert` that reads mosaics,
    /// `jpeg_thumbnail` is the part of `thumbnail` that reduces a JPEG's planes, and `jpeg_warp` is
    /// `convert` and then `warp` on those planes.
    pub name: &'static str,
    /// The largest error that the arithmetic allows.
    pub tolerance: f32,
    /// Makes a trial of each variant, on a canvas of the given size.
    pub trials: fn(Size) -> Vec<Trial>,
}

/// A canvas that spans several vectors and several workgroups, and fills none exactly.
pub const USUAL_SIZE: Size = Size::new(131, 37);
/// That size, sizes of one pixel across or down, and one that is a power of two.
pub const ALL_SIZES: [Size; 5] = [
    USUAL_SIZE,
    Size::new(1, 45),
    Size::new(67, 1),
    Size::new(1, 1),
    Size::new(32, 64),
];

const fn case(name: &'static str, tolerance: f32, trials: fn(Size) -> Vec<Trial>) -> Case {
    Case {
        name,
        tolerance,
        trials,
    }
}

/// Every case.
pub const CASES: &[Case] = &[
    // A sample takes under ten roundings. The shoulder's slope, up to 8, multiplies them, and so
    // does the slope of the root near black, up to 10; but never both at once.
    case("convert", 8e-6, frames::convert),
    // Gradients are differences of values up to 2, each good to 4 roundings. The mix of the two
    // directions can turn over within a gradient of 1e-3, while they differ by about as much. That
    // leaves 30 roundings of 2, times 10 for the root. The ramp of a highlight has a slope of up
    // to 16, but acts only near white, where the root's slope is 0.6.
    case("demosaic", 4e-5, frames::demosaic),
    // Sums of whole numbers are exact. A sum of 36 floats goes through 10 additions, whose
    // roundings the mean scales down with it, and `convert`'s ten follow. The same slopes multiply
    // all 20.
    case("thumbnail", 2e-5, frames::thumbnail),
    // The sums are of whole numbers, and exact. A mean takes up to 3 roundings, the matrix 3 more,
    // and `convert`'s ten follow. The shoulder's slope, up to 8, multiplies all 16.
    case("jpeg_thumbnail", 8e-6, frames::jpeg_thumbnail),
    // A displacement of up to 64 pixels takes 4 roundings of 4e-6 along each axis, and the
    // picture's slope is up to 3 a pixel. The 12 products of the filter add a hundredth of that.
    case("warp", 1e-4, frames::warp),
    // This is the error of `warp`, and that of `convert` through weights whose magnitudes total
    // under 2.5.
    case("jpeg_warp", 1.2e-4, frames::jpeg_warp),
    // A float takes 4 roundings a side. Those move a whole number by under 0.02, and the inputs
    // keep 0.1 away from any tie, so whole numbers must be the same: one off is an error of 1.5e-5.
    case("quantise", 5e-7, frames::quantise),
    // A product with a power of two is exact. So there is one rounding, fused or not, and IEEE 754
    // says which way it goes.
    case("add", 0.0, filters::add),
    // Two sums of 17 products and the 14 roundings of `up` make 54 a side, on values below 2.
    case("blur", 8e-6, filters::blur),
    // There are six passes of up to 15 products each. At worst, each one's errors come through the
    // later ones undiminished.
    case("box_blur", 2e-5, filters::box_blur),
    // The weights are exact and total 1, and each side has 14 roundings of values below 2.
    case("down", 4e-6, filters::down),
    // The weights and the count of roundings are as for `down`.
    case("up", 4e-6, filters::up),
    // A difference of up to 2 is good to 14 roundings of 2 a side. Its square's slope is at most 2
    // below 1, and twice the square above. The mean adds 5 roundings.
    case("contrast", 8e-6, filters::contrast),
    // It only chooses among its inputs.
    case("dilate", 0.0, filters::dilate),
    // The inputs are multiples of 1/64, so a sum of up to 4,096 of them is exact in any order.
    case("block_sums", 0.0, filters::block_sums),
    // No output is more than 8 instructions deep, and none subtracts values that have been rounded.
    // A power or a logarithm takes about 30 roundings where it goes through `log2`, as WGSL's does.
    case("formula", 5e-6, filters::formula),
    // The base of a weight takes 16 roundings, and the eighth power multiplies them by 8. That is
    // 1.5e-5 between the sides, and at most half of that in a share. Each of 4 frames adds 22
    // roundings of a value up to 4. A share on the very edge of negligible, 1e-6, may be passed
    // over by one side alone. The guides hold multiples of 1/64, so the gates are exact.
    case("blend", 6e-5, merging::blend),
    // The frames hold multiples of 1/8192, so every step is exact.
    case("range", 0.0, merging::range),
    // A bound is a whole number times a power of two, so every step is exact.
    case("clamp", 0.0, merging::clamp),
    // The share that is kept is good to 12 roundings of 1, and multiplies a value below 2.
    case("shrink", 3e-6, merging::shrink),
    // The guide holds multiples of 1/64, so interpolating it is exact. A difference, a product and
    // a sum of values below 4 follow, which is 12 roundings of 1 a side.
    case("correct", 2e-6, merging::correct),
    // There are 27 products of up to 0.175, and as many partial sums, which stay below 2. That is
    // at most 59 roundings of 1 a side.
    case("convolve", 8e-6, network::convolve),
    // It only copies.
    case("pack", 0.0, network::pack),
    // It copies, or makes one sum, and IEEE 754 says how that is rounded.
    case("unpack", 0.0, network::unpack),
    // The curve takes 12 roundings. The validity's slope is 50, on a difference that is good to one
    // rounding of 1, as is the width of the step that it is divided by.
    case("light", 8e-6, analysis::light),
    // 256 products of up to 0.25 are added in another order, through partial sums of up to 20 on
    // each side, which are 16 deep at the most. Their total may be near 0.
    case("patch_sums", 5e-5, analysis::patch_sums),
    // An excess is a difference and a quotient: 2 roundings. A wrong bit in a mask is an error of
    // 1.5e-5 or more.
    case("hot_pixels", 3e-7, analysis::hot_pixels),
    // It only copies.
    case("collect", 0.0, analysis::collect),
    // The frames hold multiples of 1/8192, so their sum is exact.
    case("sum", 0.0, analysis::sum),
    // The energies are multiples of 1/64, so every comparison is exact. The prominence is one
    // division, and the smooth step adds 6 roundings of values up to 3.
    case("peaks", 2e-6, analysis::peaks),
];

/// The case of this name.
pub fn named(name: &str) -> Option<&'static Case> {
    CASES.iter().find(|case| case.name == name)
}
