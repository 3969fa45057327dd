//! What every other FloraStack crate builds on. Apps should use `florastack`: this API follows its
//! needs, and may change with any release.
//!
//! - Pixels are a [`Frame`] as a file holds them, [`Planes`] of floats while they are worked on,
//!   and an [`Image`] when a caller has them.
//! - All work on pixels is a [`graph`] of operations. [`ops`] defines the basic ones and has their
//!   fast code for the CPU, and [`cases`] is what any implementation of one is tested on.
//! - A [`Device`], which is the CPU or a GPU, holds images and runs graphs.
//!
//! `docs/architecture.md` follows one frame through all of it.

pub mod cases;
mod device;
mod geometry;
pub mod graph;
mod host;
mod image;
mod jpeg;
mod memory;
pub mod ops;
mod quiet;
pub mod simd;

pub use self::image::colour::{self, Transfer};
pub use self::image::frame::{Bytes, Frame, FrameFormat};
pub use self::image::highlights;
pub use self::image::layout::{Layout, Mosaic, NativePlane, colours_among};
pub use self::image::picture::{Image, Samples, ShapeError};
pub use self::image::planes::Planes;
pub use self::image::sample::SampleType;
pub use self::image::shared::SharedImage;
pub use self::image::tone::{Curve, Tone};
pub use self::image::view::{RowLayout, View, ViewMut};

pub use device::arguments::{Images, PlacedFrame};
pub use device::cache::ProgramCache;
pub use device::fault::Fault;
pub use device::handle::{Allocation, Allocator, DeviceFrame, DeviceImage};
pub use device::traits::{Device, Merge, MergeRequest, Piece, Program, Sink};
pub use geometry::mesh::{Field, Mesh};
pub use geometry::orientation::Orientation;
pub use geometry::pose::{Flow, Pose};
pub use geometry::rect::{Rect, Size};
pub use geometry::transform::{Point, Transform};
pub use host::maps;
pub use host::writer::{ImageWriter, PlanesWriter};
pub use jpeg::scan::{Huffman, HuffmanCode, Scan, ZIGZAG};
pub use memory::pool::{Lease, Pool};
pub use quiet::catch_quietly;
