//! What a kernel is told: the Rust side of the structs that the WGSL reads.
//!
//! Each `#[repr(C)]` struct here has a twin in `shaders/`, whose comments explain the fields. The
//! tests in `layouts.rs` check that the two agree in every name and offset.

pub(crate) mod choice;
pub(crate) mod formula;
pub(crate) mod frame;
pub(crate) mod job;
pub(crate) mod jpeg;
#[cfg(test)]
mod layouts;
pub(crate) mod parameters;
pub(crate) mod variant;
