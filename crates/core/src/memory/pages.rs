//! Memory that comes straight from the system, and goes straight back when it is dropped.

use bytemuck::Zeroable;
use memmap2::MmapMut;

/// Zeroed, page-aligned memory. It is in huge pages where the system has them, which makes
/// touching it for the first time several times cheaper.
pub(super) fn zeroed(bytes: usize) -> std::io::Result<MmapMut> {
    let map = MmapMut::map_anon(bytes)?;
    // This is advice, so its failure changes nothing but speed.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// `len` zeros, in huge pages if there are many. This is for pictures, which must own a `Vec`.
pub(crate) fn zeroed_vec<T: Zeroable>(len: usize) -> Vec<T> {
    let mut zeros = bytemuck::zeroed_vec(len);
    advise_huge_pages(&mut zeros);
    zeros
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn advise_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<libc::c_void>();
    let skipped = start.addr().next_multiple_of(HUGE_PAGE_BYTES) - start.addr();
    let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if len > 0 {
        // SAFETY: The pages lie within `memory`, and the advice changes nothing that they hold.
        unsafe { libc::madvise(start.byte_add(skipped), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut [T]) {}
