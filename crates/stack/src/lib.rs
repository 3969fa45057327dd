//! FloraStack's stacking methods on the CPU: the reference that defines each result, and the fallback. Apps should
//! use `florastack`: this API follows its needs and may change with any release.

mod compositor;
mod cpu;
pub mod depth;
mod execute;
pub mod occlusion;
mod ops;
pub mod probe;
mod schedule;
mod stage;

pub use cpu::{Cpu, PatchSums};
