//! Telling apart the ways through a kernel, so that the self-test can be shown to take them all.

use std::collections::BTreeSet;

use florastack_core::graph::{Base, Blend, Blur, Gate, Graph, Op, Step, Weight};
use florastack_core::{Fault, FrameFormat, Layout, Scan};

use super::choice::{JPEG_WARP, kernel_for, needed_steps};

/// The kernel `blur` has one form for radii up to this, and one for the rest.
pub(super) const NARROW_RADIUS: i32 = 5;

/// A kernel, with all that its branches and its loops over channels depend on, other than the
/// samples and the numbers that it is given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    /// The kernel's name.
    pub kernel: &'static str,
    /// Its modes, optional inputs and channel counts, in words.
    pub modes: String,
}

impl Variant {
    /// The variants that a graph dispatches for frames of this format, on a GPU with no subgroups.
    pub fn all_of(graph: &Graph, format: FrameFormat) -> Result<BTreeSet<Self>, Fault> {
        let mut variants = BTreeSet::new();
        for step in needed_steps(graph) {
            if let Some(kernel) = kernel_for(graph, step, Some(format), false)? {
                variants.insert(Self::of_step(kernel.name, graph, step, Some(format)));
            }
        }
        Ok(variants)
    }

    /// The variant of the JPEG kernels that decodes a scan. It goes by the name of the last.
    pub fn of_scan(scan: &Scan) -> Self {
        Self {
            kernel: "jpeg_blocks",
            modes: format!("halved {:?}, restarts {}", scan.halved, scan.restart > 0),
        }
    }

    /// The variant of a kernel that has no other.
    pub fn only(kernel: &'static str) -> Self {
        Self {
            kernel,
            modes: String::new(),
        }
    }

    pub(crate) fn of_step(
        kernel: &'static str,
        graph: &Graph,
        step: &Step,
        format: Option<FrameFormat>,
    ) -> Self {
        let mut modes = Vec::new();
        if !takes_any_channels(&step.op) {
            modes.push(format!("{} channels", graph.channels(step.output)));
        }
        match &step.op {
            Op::Convert(_) | Op::Thumbnail(_) => modes.extend(format.map(frame_modes)),
            Op::Warp(_) if kernel == JPEG_WARP => modes.extend(format.map(frame_modes)),
            Op::Light(op) => {
                let given = graph.channels(op.picture);
                modes.push(format!("from {given}, {:?}, {}", op.transfer, op.clips));
            }
            Op::Quantise(op) => {
                let encoding = op.encoding;
                modes.push(format!("{:?}, {:?}", encoding.sample, encoding.transfer));
            }
            Op::Blur(op) => modes.push(blur_modes(op)),
            Op::BoxBlur(op) => modes.push(format!("{:?}", op.axis)),
            Op::Contrast(op) => modes.push(format!("{} colours", op.colours)),
            Op::Blend(op) => modes.push(blend_modes(op, graph)),
            Op::Convolve(op) => modes.push(format!("{} {}", op.radius, op.rectifies)),
            _ => {}
        }
        // These tell which of the optional inputs are there.
        for input in &step.inputs {
            modes.push(input.name.to_owned());
        }
        // All inputs of a formula have one name, and it reads any number of them alike.
        modes.dedup();
        Self {
            kernel,
            modes: modes.join(", "),
        }
    }
}

/// Whether the operation's kernel does the same for each of any number of channels. That number is
/// then one of those that it is given, as a radius is.
fn takes_any_channels(op: &Op) -> bool {
    matches!(
        op,
        Op::Formula(_)
            | Op::Dilate(_)
            | Op::BlockSums(_)
            | Op::Collect(_)
            | Op::Sum(_)
            | Op::Convolve(_)
            | Op::Pack(_)
            | Op::Unpack(_)
    )
}

fn frame_modes(format: FrameFormat) -> String {
    match format.layout {
        Layout::Mosaic(mosaic) => format!("sites {:?}, {:?}", mosaic.colours, format.transfer),
        layout => format!("{layout:?}, {:?}", format.transfer),
    }
}

fn blur_modes(op: &Blur) -> String {
    let is_narrow = op.weights.radius <= NARROW_RADIUS;
    let base_is_coarser = matches!(op.base, Base::Coarser(_));
    format!("narrow {is_narrow}, coarser base {base_is_coarser}")
}

fn blend_modes(op: &Blend, graph: &Graph) -> String {
    let weight = match op.weight {
        Weight::Coverage => "coverage".to_owned(),
        Weight::Sharpness(sharpness) => format!("power {}", sharpness.power),
    };
    let gate = match op.gate {
        Gate::Open => "open",
        Gate::Within(_) => "within",
        Gate::Nearest(_) => "nearest",
    };
    let given = graph.channels(op.picture);
    format!("from {given} channels, by {weight}, gate {gate}")
}
