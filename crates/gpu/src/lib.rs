//! Running FloraStack's recipes through wgpu, and checking that they ran right. Apps should use `florastack`: this API
//! follows its needs and may change with any release.
//!
//! Nothing here panics or hangs for a driver's sake: whatever goes wrong comes back as a
//! [`Fault`](florastack_core::Fault), and a [`Gpu`] that has had one refuses all further work.

mod adapters;
pub mod cases;
mod compositor;
pub mod conformance;
mod context;
mod gpu;
mod job;
mod jpeg;
mod jpeg_stream;
mod resident;
mod stream;
mod tiling;
mod timing;
mod workspace;

pub use adapters::{Adapter, BACKENDS, GpuOptions, adapters};
pub use gpu::Gpu;
pub use job::shared_layouts;
pub use tiling::GpuTiling;
pub use timing::Timings;
