//! What kind of memory an adapter has, and how much of it a stack may take unless the user says.
//!
//! wgpu does not tell how much memory an adapter has, though Vulkan can be asked behind its back.
//! On Vulkan and DX12 wgpu has a *guard*, which refuses a buffer that would take the process past
//! the system's budget for it, and the merge then takes smaller tiles.
//!
//! Metal and GL have none: wgpu makes whatever buffer the driver grants, and on GL does not even
//! ask whether it was granted. Too much then shows only as paging, or as work that is not done.

use wgpu::{Backend, DeviceType};

/// No GPU is asked for more than this.
const MOST_BYTES: u64 = 16 << 30;
/// A card whose size is known is asked for this many quarters of it. The desktop has the rest.
const CARD_QUARTERS: u64 = 3;
/// A card of unknown size is taken to have this much, if a guard can say otherwise.
const ASSUMED_CARD_BYTES: u64 = 4 << 30;
/// A card with no guard is asked for what one of 2 GB can spare beside the desktop.
const CAUTIOUS_BYTES: u64 = 1536 << 20;
/// A GPU that shares the host's memory is asked for what a machine with 4 GB can spare.
const SHARED_BYTES: u64 = 1 << 30;
/// Apple silicon is asked for one part in this many of its longest buffer. That buffer is a half to
/// three fifths of the machine's memory (4 GiB of 8, and 36 of 64), so this is about a quarter.
const LONGEST_BUFFER_SHARE: u64 = 2;

/// The kinds of GPU memory that are budgeted differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// A card's own, on a backend that has the guard.
    GuardedCard {
        /// Its size, if the backend tells.
        bytes: Option<u64>,
    },
    /// A card's own, or what may be, on a backend that has no guard.
    UnguardedCard,
    /// The host's, which an integrated or an emulated GPU shares.
    Shared,
    /// The host's, on a Mac whose GPU is built to use most of it.
    AppleSilicon {
        /// Metal's `maxBufferLength` in bytes, which is wgpu's only sign of the machine's size.
        longest_buffer: u64,
    },
}

impl Memory {
    /// The memory of an adapter.
    pub fn of(adapter: &wgpu::Adapter) -> Self {
        let max_buffer_size = adapter.limits().max_buffer_size;
        Self::described_as(&adapter.get_info(), max_buffer_size, card_bytes(adapter))
    }

    fn described_as(info: &wgpu::AdapterInfo, max_buffer_size: u64, bytes: Option<u64>) -> Self {
        match (info.backend, info.device_type) {
            (Backend::Vulkan | Backend::Dx12, DeviceType::DiscreteGpu) => {
                Self::GuardedCard { bytes }
            }
            // On Metal, wgpu calls every GPU with unified memory integrated, Intel's and Apple's
            // alike, and gives no vendor. So only a name such as "Apple M2 Max" tells them apart.
            (Backend::Metal, DeviceType::IntegratedGpu) if info.name.starts_with("Apple ") => {
                Self::AppleSilicon {
                    longest_buffer: max_buffer_size,
                }
            }
            // GL cannot tell a card from an integrated GPU. wgpu knows some of the latter by their
            // names, and calls all the rest `Other`.
            (_, DeviceType::DiscreteGpu) | (Backend::Gl, DeviceType::Other) => Self::UnguardedCard,
            _ => Self::Shared,
        }
    }

    /// The bytes that a stack may take if the user states no budget.
    pub fn default_budget(self) -> usize {
        let bytes = match self {
            Self::GuardedCard { bytes } => {
                (bytes.unwrap_or(ASSUMED_CARD_BYTES) / 4 * CARD_QUARTERS).min(MOST_BYTES)
            }
            Self::UnguardedCard => CAUTIOUS_BYTES,
            Self::Shared => SHARED_BYTES,
            Self::AppleSilicon { longest_buffer } => {
                (longest_buffer / LONGEST_BUFFER_SHARE).clamp(CAUTIOUS_BYTES, MOST_BYTES)
            }
        };
        usize::try_from(bytes).unwrap_or(usize::MAX)
    }
}

/// The size of the largest heap of an adapter's own memory, if it is reached through Vulkan.
#[cfg(any(target_os = "linux", windows))]
#[expect(unsafe_code)]
fn card_bytes(adapter: &wgpu::Adapter) -> Option<u64> {
    const VK_MEMORY_HEAP_DEVICE_LOCAL_BIT: u32 = 1;
    // SAFETY: The handles are used for one query that changes nothing, while `adapter` keeps them
    // alive.
    let memory = unsafe {
        let vulkan = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        let instance = vulkan.shared_instance().raw_instance();
        instance.get_physical_device_memory_properties(vulkan.raw_physical_device())
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    let own = heaps.filter(|heap| heap.flags.as_raw() & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT != 0);
    own.map(|heap| heap.size).max()
}

#[cfg(not(any(target_os = "linux", windows)))]
fn card_bytes(_: &wgpu::Adapter) -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use wgpu::Backend::{Dx12, Gl, Metal, Vulkan};
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other};

    use super::*;

    /// The default budget in MiB of an adapter whose longest buffer has this many GiB.
    fn mebibytes(name: &str, backend: Backend, kind: DeviceType, longest_buffer: u64) -> usize {
        let mut info = wgpu::AdapterInfo::new(kind, backend);
        info.name = name.into();
        Memory::described_as(&info, longest_buffer << 30, None).default_budget() >> 20
    }

    #[test]
    fn apple_silicon_gets_about_a_quarter_of_the_machine() {
        assert_eq!(mebibytes("Apple M1", Metal, IntegratedGpu, 4), 2048);
        assert_eq!(mebibytes("Apple M2 Pro", Metal, IntegratedGpu, 8), 4096);
        assert_eq!(mebibytes("Apple M1 Max", Metal, IntegratedGpu, 36), 16384);
    }

    #[test]
    fn other_integrated_gpus_keep_a_small_budget_whatever_their_longest_buffer() {
        assert_eq!(mebibytes("Intel Iris Plus", Metal, IntegratedGpu, 8), 1024);
        assert_eq!(mebibytes("Intel Iris Xe", Vulkan, IntegratedGpu, 8), 1024);
        assert_eq!(mebibytes("Intel Iris Xe", Gl, IntegratedGpu, 2), 1024);
        assert_eq!(mebibytes("llvmpipe", Vulkan, Cpu, 2), 1024);
    }

    #[test]
    fn a_card_of_known_size_keeps_a_quarter_for_the_desktop() {
        let info = wgpu::AdapterInfo::new(DiscreteGpu, Vulkan);
        let budget = |gibibytes: u64| {
            Memory::described_as(&info, 1 << 30, Some(gibibytes << 30)).default_budget() >> 20
        };
        assert_eq!([2, 4, 8, 80].map(budget), [1536, 3072, 6144, 16384]);
    }

    #[test]
    fn a_card_of_unknown_size_is_asked_for_much_only_where_a_guard_can_refuse() {
        assert_eq!(mebibytes("Radeon Pro 560", Dx12, DiscreteGpu, 2), 3072);
        assert_eq!(mebibytes("Radeon Pro 560", Metal, DiscreteGpu, 3), 1536);
        assert_eq!(mebibytes("Radeon Pro 560", Gl, Other, 2), 1536);
    }
}
