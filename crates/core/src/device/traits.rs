//! The interface of a device, and its two ways of running a graph.
//!
//! A [`Program`] runs a graph on whole images and leaves the results on the device. It is for small
//! images, such as thumbnails. A [`Merge`] runs a graph over a stream of full-sized frames, cuts
//! the work into tiles to fit the memory, and hands the results to the host piece by piece.

use std::sync::Arc;

use super::arguments::{Images, PlacedFrame};
use super::fault::Fault;
use super::handle::{DeviceFrame, DeviceImage};
use crate::geometry::rect::Rect;
use crate::graph::{Graph, Region};
use crate::image::frame::Frame;
use crate::image::planes::Planes;
use crate::image::view::View;
use crate::jpeg::scan::Scan;
use crate::memory::pool::Pool;

/// Something that holds images and runs graphs: the CPU, or a GPU.
pub trait Device: Send + Sync {
    /// Puts a whole image on the device. For the CPU this copies nothing.
    fn upload(&self, planes: Arc<Planes>) -> Result<DeviceImage, Fault>;

    /// The samples of an image that is on this device. For the CPU this copies nothing.
    fn download(&self, image: &DeviceImage) -> Result<Arc<Planes>, Fault>;

    /// Decodes a JPEG into the device's own memory. It gives `None` if it would rather not, and the
    /// caller then decodes the file as usual: so it does when it is short of room, when the data
    /// is damaged, and always if it is the CPU.
    fn decode(&self, scan: &Scan) -> Result<Option<DeviceFrame>, Fault>;

    /// The samples of a frame that this device can read, in a buffer from `pool` if they must move.
    fn download_frame(&self, frame: &DeviceFrame, pool: &Pool) -> Result<Arc<Frame>, Fault>;

    /// Prepares a graph to be run many times. A run fails with [`Fault::DoesNotFit`] if the
    /// device lacks one of the graph's operations, or the room.
    fn compile(&self, graph: Arc<Graph>) -> Result<Arc<dyn Program>, Fault>;

    /// Starts a merge. `inputs` are the graph's named images, which must be on this device. Beyond
    /// [`Device::host_bytes`], it may spend `spare_bytes` of the host's memory on being faster.
    fn begin(
        &self,
        request: &MergeRequest,
        inputs: &Images,
        spare_bytes: usize,
    ) -> Result<Box<dyn Merge>, Fault>;

    /// The least of the host's memory that such a merge needs, in bytes.
    fn host_bytes(&self, request: &MergeRequest) -> usize;
}

/// A graph that a device has compiled. Any number of threads may run it at once.
pub trait Program: Send + Sync {
    /// Runs the frame steps for each of `frames`, and then the finishing steps, and returns the
    /// results whole. With no frames the frame steps run once, on the named images alone.
    fn run(&self, inputs: &Images, frames: &[PlacedFrame]) -> Result<Images, Fault>;
}

/// What a [`Merge`] is to do.
#[derive(Clone, Debug)]
pub struct MergeRequest<'a> {
    /// The graph, whose results are accumulators or come from its finishing steps.
    pub graph: Arc<Graph>,
    /// The part of the canvas in which results will be asked for.
    pub window: Rect,
    /// A frame like those to come, by which buffers are sized.
    pub example: &'a PlacedFrame,
}

/// A finished part of one of a graph's results.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// The result's name.
    pub name: &'static str,
    /// The pixels that are being delivered, on the result's own grid.
    pub rect: Rect,
    /// Samples that include those pixels, and perhaps others that are not finished.
    pub samples: View<'a>,
}

impl Piece<'_> {
    /// Copies what `target` holds of the piece into it.
    pub fn copy_into(&self, target: &mut Planes) {
        target.view_mut().within(self.rect).copy_from(self.samples);
    }
}

/// Takes finished pieces, from any thread and in any order.
pub type Sink<'a> = &'a (dyn Fn(Piece) + Sync);

/// A graph that is being run over a stream of frames.
pub trait Merge: Send {
    /// How many frames [`Merge::add`] can take at once. Fuller batches are faster.
    fn batch(&self) -> usize;

    /// Runs the frame steps for up to [`Merge::batch`] frames.
    fn add(&mut self, frames: &[PlacedFrame]) -> Result<(), Fault>;

    /// Makes the results within `window`, which is a part of the one that was asked for at the
    /// start. The accumulators stay as they are, so more frames may be added afterwards.
    fn finish(&mut self, window: Rect, sink: Sink) -> Result<(), Fault>;

    /// Copies of parts of the accumulators, in the order asked for. Each must be among the pixels
    /// that the results depend on. The audit compares these with the CPU's.
    fn read(&mut self, regions: &[Region]) -> Result<Vec<Planes>, Fault>;

    /// Frees what only [`Merge::add`] needs, to make room for the results. If more frames are
    /// added afterwards, that is allocated again.
    fn trim(&mut self) {}
}
