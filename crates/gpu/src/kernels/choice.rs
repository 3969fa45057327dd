//! Which kernel computes an operation.

use florastack_core::graph::{Graph, ImageId, Op, Step};
use florastack_core::{Fault, FrameFormat, Layout};
use florastack_shaders::Kernel;

use super::formula::Assembly;
use crate::pipelines::kernel_named;

/// This kernel reads the frame itself, in place of its operation's input.
pub(crate) const JPEG_WARP: &str = "jpeg_warp";

/// The kernel for a step of `graph`, when it is run on a frame of this format. It has the name of
/// the step's operation, except that mosaics, JPEGs and adapters with subgroups have some kernels
/// of their own. It is `None` if the kernel of a later step does this one's work too.
///
/// It fails with [`Fault::DoesNotFit`] if there is no such kernel. So it does for the thumbnails of
/// frames that are no JPEGs: those are on the host, and are reduced there sooner than sent.
pub(crate) fn kernel_for(
    graph: &Graph,
    step: &Step,
    format: Option<FrameFormat>,
    has_subgroups: bool,
) -> Result<Option<&'static Kernel>, Fault> {
    let layout = format.map(|format| format.layout);
    let is_jpeg = matches!(layout, Some(Layout::YCbCr { .. }));
    let name = match &step.op {
        Op::Convert(_) if matches!(layout, Some(Layout::Mosaic(_))) => "demosaic",
        Op::Convert(_) if is_jpeg && is_only_warped(graph, step.output) => return Ok(None),
        Op::Warp(op) if is_jpeg && is_only_warped(graph, op.source) => JPEG_WARP,
        Op::Thumbnail(op) if is_jpeg && op.factor > 1 => "jpeg_thumbnail",
        Op::PatchSums(_) if has_subgroups => "patch_sums_subgroup",
        op => op.name(),
    };
    kernel_named(name).map(Some)
}

/// Whether an image is the converted frame, and nothing but a warp wants it.
fn is_only_warped(graph: &Graph, image: ImageId) -> bool {
    let maker = graph.maker(image).map(|step| &step.op);
    let mut readers = graph.steps().iter().filter(|step| step.reads(image));
    matches!(maker, Some(Op::Convert(_)))
        && !graph.is_result(image)
        && readers.all(|step| matches!(step.op, Op::Warp(_)))
}

/// The steps that some result depends on, last first. No others are ever dispatched.
pub(crate) fn needed_steps(graph: &Graph) -> Vec<&Step> {
    let mut needed: Vec<&Step> = Vec::new();
    for step in graph.steps().iter().rev() {
        if graph.is_result(step.output) || needed.iter().any(|later| later.reads(step.output)) {
            needed.push(step);
        }
    }
    needed
}

/// Fails with [`Fault::DoesNotFit`] if no kernel can do one of the graph's steps, on frames of
/// this format.
pub(crate) fn check_kernels_exist(graph: &Graph, format: Option<FrameFormat>) -> Result<(), Fault> {
    for step in needed_steps(graph) {
        kernel_for(graph, step, format, false)?;
        if let Op::Formula(formula) = &step.op {
            Assembly::of(formula)?;
        }
    }
    Ok(())
}
