//! Seeded synthetic focus stacks with their truth, for FloraStack's demo, tests and benchmarks.
//!
//! A scene is a few painted layers at different depths. Each frame blurs them by their distance
//! from focus, lays them over each other in linear light, and passes the result through an
//! imperfect camera. The truth is the same scene with every layer in focus and no such faults.
//!
//! The tests' thresholds were measured on exactly these pixels. Drawing random numbers in another
//! order, or one more or fewer of them, paints a different scene.

mod aperture;
mod camera;
mod defocus;
mod paint;
mod random;
mod scenes;
mod score;
mod spec;
mod twigs;

pub use camera::Stack;
pub use florastack_core::Size;
pub use score::psnr;
pub use spec::{Scene, Spec};
