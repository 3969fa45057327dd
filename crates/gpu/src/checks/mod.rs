//! Comparing the kernels with an *oracle*: another device, which is trusted.

pub mod cases;
pub mod conformance;
mod jpeg_trial;
mod runs_trial;
mod self_test;
mod trials;
