//! Keeping frames that have been read, for a caller who renders one view after another.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::frame::Pixels;

/// Which frame an entry holds, and at what size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CacheKey {
    pub index: usize,
    /// The factor by which it is smaller than the frames of the stack.
    pub reduction: usize,
}

struct Entry {
    key: CacheKey,
    pixels: Pixels,
}

impl Entry {
    fn bytes(&self) -> usize {
        self.pixels.frame().format().bytes()
    }
}

/// Which frames make room for a new one.
#[derive(Clone, Copy)]
pub(super) enum Eviction {
    /// Frames of another size go first, and then the last used. A merge reads all frames in the
    /// same order each time. If they do not all fit, dropping the oldest would always drop the one
    /// that is needed next, whereas this way most stay.
    ForMerging,
    /// The frame that has gone unused for longest goes, which suits stepping from frame to frame.
    LeastRecent,
}

/// Frames in the host's memory, in the order in which they were last used.
#[derive(Default)]
pub(super) struct FrameCache(Mutex<Vec<Entry>>);

impl FrameCache {
    pub fn get(&self, key: CacheKey) -> Option<Pixels> {
        let mut entries = self.entries();
        let found = entries.iter().position(|entry| entry.key == key)?;
        entries[found..].rotate_left(1);
        entries.last().map(|entry| entry.pixels.clone())
    }

    /// Keeps a frame, and lets go of others until all together take at most `capacity` bytes.
    pub fn insert(&self, key: CacheKey, pixels: Pixels, capacity: usize, eviction: Eviction) {
        let new = Entry { key, pixels };
        let Some(room_for_others) = capacity.checked_sub(new.bytes()) else {
            return;
        };
        let mut entries = self.entries();
        entries.retain(|entry| entry.key != key);
        while entries.iter().map(Entry::bytes).sum::<usize>() > room_for_others {
            let of_another_size = |entry: &Entry| entry.key.reduction != key.reduction;
            let newest = entries.len() - 1;
            let victim = match eviction {
                Eviction::ForMerging => entries.iter().position(of_another_size).unwrap_or(newest),
                Eviction::LeastRecent => 0,
            };
            entries.remove(victim);
        }
        entries.push(new);
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use florastack_core::{Image, Size};

    use super::*;

    /// Puts a frame of 100 bytes in a cache that has room for three.
    fn insert(cache: &FrameCache, index: usize, reduction: usize, eviction: Eviction) {
        let image = Image::of_size(Size::new(10, 10), vec![0_u8; 100]);
        let pixels = Pixels::decoded_by_cpu(image.into());
        cache.insert(CacheKey { index, reduction }, pixels, 300, eviction);
    }

    fn held(cache: &FrameCache, reduction: usize) -> Vec<usize> {
        let is_held = |&index: &usize| cache.get(CacheKey { index, reduction }).is_some();
        (0..10).filter(is_held).collect()
    }

    #[test]
    fn the_first_frames_of_a_long_stack_stay_until_the_size_changes() {
        let cache = FrameCache::default();
        for index in 0..10 {
            insert(&cache, index, 1, Eviction::ForMerging);
        }
        assert_eq!(held(&cache, 1), [0, 1, 9]);

        for index in 0..2 {
            insert(&cache, index, 4, Eviction::ForMerging);
        }
        assert_eq!(held(&cache, 1), [9]);
        assert_eq!(held(&cache, 4), [0, 1]);
    }

    #[test]
    fn stepping_through_frames_keeps_the_latest() {
        let cache = FrameCache::default();
        for index in 0..10 {
            insert(&cache, index, 1, Eviction::LeastRecent);
        }
        assert_eq!(held(&cache, 1), [7, 8, 9]);
    }
}
