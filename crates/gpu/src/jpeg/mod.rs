//! Decoding JPEGs on the GPU, into the same planes that the CPU's decoder gives, bit for bit.
//!
//! `shaders/shared/jpeg.wgsl` explains how thousands of threads share one Huffman-coded scan.

mod coded;
mod decoder;
mod first_units;

pub(crate) use decoder::UploadedScan;
pub(crate) use first_units::FirstUnits;
