//! The tests that need an adapter. They need no files, so the built program can be copied to a
//! machine with another GPU and run there.

#[macro_use]
mod support;

mod canaries;
mod jpeg;
mod kernel_cache;
mod kernels;
mod measuring;
mod methods;
mod programs;
mod sharing;
mod tiling;
mod variants;
