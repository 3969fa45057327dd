//! The means by which work is done: devices, threads and memory. Nothing here knows about stacking.
//!
//! [`Resources`](resources::Resources) last as long as a stack or anything made from it. An
//! [`Attempt`](attempt::Attempt) lasts for one call, which it repeats on the CPU if a GPU fails.

pub(crate) mod address_space;
mod agreement;
pub(crate) mod attempt;
pub(crate) mod audited_gpu;
pub(crate) mod budget;
pub(crate) mod critical_path;
pub(crate) mod failure;
pub(crate) mod ordered;
pub(crate) mod resources;
