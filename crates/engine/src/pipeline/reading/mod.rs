//! Reading frames: decoding one, and making it like the reference frame.

mod cache;
mod conform;
pub(crate) mod decoder;
pub(crate) mod frame;
pub(crate) mod loader;
pub(crate) mod overviews;
pub(crate) mod relighting;
pub(crate) mod residency;
