//! What the agreement tests share.

use florastack_stack::Cpu;

/// The oracle.
pub const CPU: Cpu = Cpu::new(florastack_align::patch_sums);

/// Opens any adapter with these options, or records a skip and returns.
#[macro_export]
macro_rules! gpu {
    () => {
        gpu!(florastack_gpu::GpuOptions::any())
    };
    ($options:expr) => {
        match florastack_gpu::Gpu::new($options) {
            Ok(gpu) => gpu,
            Err(why) => florastack_testkit::skip!(Gpu, "{why}"),
        }
    };
}
