//! What every other FloraStack crate builds on. Apps should use `florastack`: this API follows its needs and may
//! change with any release.
//!
//! A stacking method is a [`Recipe`]: a list of [`Op`]s over [`Planes`] of `f32`. A [`Device`] runs recipes, and a
//! [`Plan`] tells it which part of each plane a part of the result needs.

mod canvas;
pub mod colour;
mod device;
mod frame;
mod geometry;
mod heal;
mod image;
mod interop;
pub mod maps;
mod mesh;
pub mod methods;
pub mod op;
pub mod ops;
mod orientation;
mod plan;
mod planes;
mod pool;
mod pose;
mod quiet;
mod recipe;
mod ring;
mod scan;
mod shared_image;
pub mod simd;
mod storage;
mod survey;
mod view;

pub use self::image::{Image, Samples, ShapeError};

pub use canvas::{Canvas, Encoding};
pub use colour::{Tone, Transfer};
pub use device::{Compositor, Device, Fault, Shot, Sink};
pub use frame::{Bytes, Frame, Layout, Mosaic, NativePlane, SampleType};
pub use geometry::{Point, Rect, Size, Transform};
pub use heal::Blemish;
pub use mesh::Mesh;
pub use op::Op;
pub use orientation::Orientation;
pub use plan::Plan;
pub use planes::Planes;
pub use pool::{Lease, Pool};
pub use pose::{Flow, Pose};
pub use quiet::catch_quietly;
pub use recipe::{Plane, PlaneId, Recipe, Role, Step};
pub use ring::Ring;
pub use scan::{Huffman, Scan, ZIGZAG};
pub use shared_image::SharedImage;
pub use survey::Survey;
pub use view::{View, ViewMut};
