//! Running FloraStack's graphs through wgpu, and checking that they ran right. Apps should use
//! `florastack`: this API follows its needs, and may change with any release.
//!
//! A [`Gpu`] is a [`Device`](florastack_core::Device). From the bottom up, it is made of:
//!
//! - `context`: the open wgpu device with its compiled kernels, which `kernel_cache` keeps.
//! - `kernels/`: the bytes that tell a kernel where its images are and what its parameters are.
//! - `stream/`: one thread's uploads, dispatches and downloads, in order.
//! - `store`: the buffers that are reused from frame to frame.
//! - `jpeg/` and `resident`: decoding JPEGs into frames that stay on the GPU, and reaching those.
//! - `run/`: giving a graph's images buffers, cutting a merge into tiles, and dispatching steps.
//! - `checks/`: the self-test and `conformance`, which compare the kernels with another device.
//!
//! Nothing here panics or hangs for a driver's sake. Whatever goes wrong comes back as a
//! [`Fault`](florastack_core::Fault), and a [`Gpu`] that has had one refuses all further work.

mod adapters;
mod allocations;
mod budget;
mod checks;
mod context;
mod gpu;
mod home;
mod jpeg;
mod kernel_cache;
mod kernels;
mod memory;
mod options;
mod pipelines;
mod probe;
mod resident;
mod run;
mod runs;
mod store;
mod stream;
mod timing;

pub use adapters::{Adapter, BACKENDS, Backend, adapters};
pub use checks::{cases, conformance};
pub use gpu::Gpu;
pub use kernels::variant::Variant;
pub use options::{GpuOptions, SourceEdit};
pub use probe::Probe;
pub use resident::{CompressedFrame, PendingParts};
pub use run::tiling::{GpuTiling, MemoryLimits, TileLayout};
pub use timing::Timings;
