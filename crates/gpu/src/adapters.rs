//! Finding adapters, best first.

use florastack_core::catch_quietly;
use wgpu::{Backends, DeviceType};

use crate::memory::Memory;

/// A graphics API through which GPUs are reached.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    /// Its name in reports.
    pub name: &'static str,
    flag: Backends,
}

const fn backend(name: &'static str, flag: Backends) -> Backend {
    Backend { name, flag }
}

/// The backends, in order of preference. To add one, add its row.
pub const BACKENDS: &[Backend] = &[
    backend("Vulkan", Backends::VULKAN),
    backend("Metal", Backends::METAL),
    backend("DX12", Backends::DX12),
    backend("GL", Backends::GL),
];

/// Beyond this share of what the system allows the process on the card, an allocation fails, and
/// the merge takes smaller tiles. Without it some drivers would page to the host's memory, which is
/// far slower than tiling. wgpu has this guard only on DX12, and on Vulkan where the driver has
/// `VK_EXT_memory_budget`.
const SYSTEM_BUDGET_PERCENT: u8 = 85;

/// Parts of the names of emulators. Through GL, wgpu knows an emulator only by a shorter list of
/// names, which lacks softpipe and Microsoft's.
const EMULATORS: [&str; 4] = ["llvmpipe", "softpipe", "swiftshader", "basic render"];

/// One way to reach a GPU.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// Its name, as the driver gives it.
    pub name: String,
    /// The name of one of the [`BACKENDS`].
    pub backend: &'static str,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it only emulates a GPU.
    pub software: bool,
    /// Whether its memory is known to be its own rather than the host's. Through GL it never is.
    pub discrete: bool,
    pub(crate) memory: Memory,
    pub(crate) inner: wgpu::Adapter,
}

impl Adapter {
    fn new(inner: wgpu::Adapter, backend: Backend) -> Self {
        let info = inner.get_info();
        let lowercase_name = info.name.to_lowercase();
        let is_emulator = EMULATORS.iter().any(|name| lowercase_name.contains(name));
        let driver = format!("{} {}", info.driver, info.driver_info);
        Self {
            memory: Memory::of(&inner),
            name: info.name,
            backend: backend.name,
            driver: driver.trim().to_owned(),
            software: info.device_type == DeviceType::Cpu || is_emulator,
            discrete: info.device_type == DeviceType::DiscreteGpu,
            inner,
        }
    }

    /// Whether it is likely to compute faster than the CPU beside it, and not merely to spare it.
    pub fn is_powerful(&self) -> bool {
        !self.software && self.memory != Memory::Shared
    }

    /// The bytes of its memory that a stack may take if the user states no budget.
    pub fn default_budget(&self) -> usize {
        self.memory.default_budget()
    }
}

/// The adapters that `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` allow, best first.
///
/// A backend is started only when the adapters of all before it have been gone through, since
/// starting GL alone can take longer than a stack.
pub fn adapters() -> impl Iterator<Item = Adapter> {
    let allowed = Backends::from_env().unwrap_or(Backends::all());
    let wanted_name = std::env::var("WGPU_ADAPTER_NAME")
        .unwrap_or_default()
        .to_lowercase();
    BACKENDS
        .iter()
        .filter(move |backend| allowed.contains(backend.flag))
        .flat_map(|&backend| adapters_of(backend))
        .filter(move |adapter| adapter.name.to_lowercase().contains(&wanted_name))
}

/// The adapters of one backend: cards with their own memory first, and emulators last.
fn adapters_of(backend: Backend) -> Vec<Adapter> {
    let list = || {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = backend.flag;
        // wgpu's default flags have it check indirect calls, of which there are none here. That
        // also caps `max_buffer_size` at 4 GiB, which would hide a Mac's size from `Memory::of`.
        descriptor.flags = wgpu::InstanceFlags::empty().with_env();
        // By default, DX12 compiles with DXC if it finds `dxcompiler.dll`, which Windows does not
        // come with, and else with FXC. `docs/kernels.md` says what FXC asks of a kernel.
        descriptor.backend_options = wgpu::BackendOptions::from_env_or_default();
        descriptor.memory_budget_thresholds.for_resource_creation = Some(SYSTEM_BUDGET_PERCENT);
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backend.flag))
    };
    let mut found = Vec::new();
    for inner in catch_quietly(list).unwrap_or_default() {
        found.push(Adapter::new(inner, backend));
    }
    found.sort_by_key(|adapter| (adapter.software, !adapter.discrete));
    found
}
