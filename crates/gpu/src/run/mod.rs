//! Running graphs on the GPU.
//!
//! A `Workspace` gives each image of a graph a buffer, and dispatches the steps. A merge drives one
//! tile by tile (`merge.rs`, by the plan of `tiling.rs`), and a program drives one on whole images
//! (`program.rs`).

mod accumulators;
mod arguments;
pub(crate) mod environment;
mod formulas;
pub(crate) mod guards;
pub(crate) mod merge;
pub(crate) mod program;
mod slots;
pub(crate) mod tiling;
pub(crate) mod whole_images;
mod workspace;
