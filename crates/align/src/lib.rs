//! Estimating where each frame of a stack lies, and how it was exposed. Apps should use `florastack`: this API
//! follows its needs and may change with any release.
//!
//! Neighbouring frames are compared on their [`Pyramid`]s. Each small patch measures its own shift, discounting what
//! a change of focus or exposure explains; a robust fit turns the shifts into a [`Link`]; links chain into poses.

mod crop;
pub mod dust;
mod fit;
mod flow;
pub mod focus;
mod gain;
mod linear;
mod link;
mod patch;
mod patch_sums;
mod pyramid;
mod start;

pub use crop::common_area;
pub use link::{Align, Link, link};
pub use patch_sums::patch_sums;
pub use pyramid::Pyramid;
pub use start::likeness;
