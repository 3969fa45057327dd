//! Sharing out the GPU's memory among a merge, the driver, and the *room* for all else.

use crate::memory::Memory;

/// The room takes this many eighths of the budget.
const ROOM_EIGHTHS: usize = 3;
/// A budget below this has no room. It would hold too few frames to gain anything by, and a merge
/// needs all of it.
const LEAST_WITH_ROOM: usize = 900 << 20;
/// The room on a GPU that shares the host's memory.
const SHARED_ROOM_BYTES: usize = 768 << 20;
/// The driver keeps memory of its own on the card, for kernels and commands, and the user's budget
/// covers that too.
const DRIVER_BYTES: usize = 96 << 20;
/// The driver is allowed at most one part in this many, so that a tiny budget leaves room for
/// tiles.
const DRIVER_SHARE: usize = 4;

/// The GPU memory that a stack may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The user's limit in bytes, if there is one.
    pub stated: Option<usize>,
    /// What decides the limit otherwise.
    pub memory: Memory,
}

impl Budget {
    /// The bytes for a merge's images and staging buffers.
    pub fn for_merge(self) -> usize {
        let total = self.total();
        let mut left = total - DRIVER_BYTES.min(total / DRIVER_SHARE);
        if !self.has_room_on_top() {
            left -= self.room();
        }
        left
    }

    /// The bytes for frames that stay on the GPU, and for the programs that measure them.
    pub fn room(self) -> usize {
        if self.has_room_on_top() {
            return SHARED_ROOM_BYTES;
        }
        if self.total() < LEAST_WITH_ROOM {
            return 0;
        }
        self.total() / 8 * ROOM_EIGHTHS
    }

    /// Whether the room lies beside the budget, and is not taken out of it. An integrated GPU's
    /// default is too small to share, and the host's memory lies behind it.
    fn has_room_on_top(self) -> bool {
        self.stated.is_none() && self.memory == Memory::Shared
    }

    fn total(self) -> usize {
        self.stated.unwrap_or(self.memory.default_budget())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: usize = 1 << 30;

    fn by_default(memory: Memory) -> Budget {
        Budget {
            stated: None,
            memory,
        }
    }

    /// The merge, the room and the driver.
    fn all_bytes(budget: Budget) -> usize {
        budget.for_merge() + budget.room() + DRIVER_BYTES
    }

    #[test]
    fn a_card_with_no_guard_keeps_everything_within_a_cautious_figure() {
        let budget = by_default(Memory::UnguardedCard);
        assert_eq!(all_bytes(budget), 1536 << 20);
        assert_eq!(budget.room(), 576 << 20);
    }

    #[test]
    fn only_an_integrated_gpu_has_its_room_beside_its_budget() {
        let integrated = by_default(Memory::Shared);
        assert_eq!(all_bytes(integrated), (1024 + 768) << 20);
        for longest_buffer in [0, 1 << 30, 4 << 30, 36 << 30] {
            let memory = Memory::AppleSilicon { longest_buffer };
            assert_eq!(all_bytes(by_default(memory)), memory.default_budget());
        }
    }

    #[test]
    fn a_stated_budget_holds_for_every_kind_of_memory() {
        let apple = Memory::AppleSilicon {
            longest_buffer: 4 << 30,
        };
        let kinds = [
            Memory::GuardedCard { bytes: None },
            Memory::UnguardedCard,
            Memory::Shared,
            apple,
        ];
        for memory in kinds {
            for bytes in [GIB / 2, 3 * GIB, 24 * GIB] {
                let stated = Some(bytes);
                assert_eq!(all_bytes(Budget { stated, memory }), bytes);
            }
        }
    }
}
