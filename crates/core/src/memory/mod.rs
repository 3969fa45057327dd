//! Large buffers that are reused, because the system is slow to hand out fresh pages.

pub(crate) mod pages;
pub(crate) mod pool;
pub(crate) mod storage;
