//! Which kernel computes an operation.

use florastack_core::graph::{Graph, Op, Step};
use florastack_core::{Fault, FrameFormat, Layout};
use florastack_shaders::Kernel;

use super::formula::Assembly;
use crate::pipelines::kernel_named;

/// The kernel for `op`, when it is run on a frame of this format. It has the operation's name,
/// except that mosaics, JPEGs' thumbnails and adapters with subgroups have kernels of their own.
///
/// It fails with [`Fault::DoesNotFit`] if there is none. So it does for the thumbnails of frames
/// that are no JPEGs: those are in the host's memory, and are reduced there sooner than sent.
pub(crate) fn kernel_for(
    op: &Op,
    format: Option<FrameFormat>,
    has_subgroups: bool,
) -> Result<&'static Kernel, Fault> {
    let layout = format.map(|format| format.layout);
    kernel_named(match (op, layout) {
        (Op::Convert(_), Some(Layout::Mosaic(_))) => "demosaic",
        (Op::Thumbnail(op), Some(Layout::YCbCr { .. })) if op.factor > 1 => "jpeg_thumbnail",
        (Op::PatchSums(_), _) if has_subgroups => "patch_sums_subgroup",
        _ => op.name(),
    })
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
        kernel_for(&step.op, format, false)?;
        if let Op::Formula(formula) = &step.op {
            Assembly::of(formula)?;
        }
    }
    Ok(())
}
