//! From handles to the samples behind them, which for the CPU must be in the host's memory.

use std::sync::Arc;

use florastack_core::graph::{Graph, InvalidGraph};
use florastack_core::{DeviceFrame, DeviceImage, Frame, Images, PlacedFrame, Planes};

/// For each image of a graph: its samples, if it is one of the graph's inputs.
pub(crate) type GivenImages = Vec<Option<Arc<Planes>>>;

fn elsewhere(culprit: &'static str) -> InvalidGraph {
    InvalidGraph {
        culprit,
        rule: "is on another device",
    }
}

/// The samples of an image, or an error if it is on another device.
pub(crate) fn planes(image: &DeviceImage) -> Result<Arc<Planes>, InvalidGraph> {
    match image {
        DeviceImage::Host(planes) => Ok(Arc::clone(planes)),
        DeviceImage::Resident { .. } => Err(elsewhere("image")),
    }
}

/// The samples of a frame, or an error if it is on another device.
pub(crate) fn frame(frame: &DeviceFrame) -> Result<Arc<Frame>, InvalidGraph> {
    match frame {
        DeviceFrame::Host(frame) => Ok(Arc::clone(frame)),
        DeviceFrame::Resident { .. } => Err(elsewhere("frame")),
    }
}

/// The samples of a graph's inputs.
pub(crate) fn given_images(graph: &Graph, inputs: &Images) -> Result<GivenImages, InvalidGraph> {
    let mut given = vec![None; graph.image_count()];
    for input in graph.inputs() {
        given[input.image.index()] = Some(planes(inputs.get(input.name)?)?);
    }
    Ok(given)
}

/// Checks that the CPU can run the frame steps of `graph` on this frame and these inputs.
pub(crate) fn check(
    graph: &Graph,
    inputs: &Images,
    placed: &PlacedFrame,
) -> Result<(), InvalidGraph> {
    placed.check(graph)?;
    inputs.check(graph, placed)?;
    if placed.is_resident() {
        return Err(elsewhere("frame"));
    }
    Ok(())
}
