//! What one dispatch of a step reads, as it is put together.

use florastack_core::graph::{Graph, InvalidGraph, Op};
use florastack_shaders::{Kernel, MOST_INPUTS};
use wgpu::Buffer;

use crate::home::Home;
use crate::kernels::job::Area;
use crate::kernels::parameters::parameters_of;

/// A plain filter takes about this many multiplications and additions for each pixel.
const PLAIN_OPERATIONS: usize = 64;

/// A kernel, with its inputs and its parameters.
pub(super) struct Arguments {
    pub kernel: &'static Kernel,
    /// In the order of the kernel's inputs.
    pub buffers: [Option<Buffer>; MOST_INPUTS],
    /// What each of those buffers holds.
    pub areas: [Area; MOST_INPUTS],
    pub parameters: Vec<u8>,
}

impl Arguments {
    /// The arguments of the kernel for `op`, with no inputs yet.
    pub fn new(kernel: &'static Kernel, op: &Op) -> Self {
        Self {
            kernel,
            buffers: Default::default(),
            areas: Default::default(),
            parameters: parameters_of(op),
        }
    }

    /// Makes an image the kernel's input of this name.
    pub fn bind(&mut self, name: &'static str, home: Home) -> Result<(), InvalidGraph> {
        let position = self.kernel.input_position(name).ok_or(InvalidGraph {
            culprit: name,
            rule: "is not an input of its operation's kernel",
        })?;
        self.areas[position] = home.area();
        self.buffers[position] = Some(home.buffer);
        Ok(())
    }
}

/// About how many times as long as a plain filter an operation of `graph` takes for each pixel.
pub(super) fn effort(graph: &Graph, op: &Op) -> usize {
    let operations = match op {
        Op::Convolve(layer) => layer.end(graph.channels(layer.image)) - layer.first,
        // Interpreting an instruction takes several times as long as doing it.
        Op::Formula(formula) => 8 * formula.instructions().len(),
        _ => 0,
    };
    (operations / PLAIN_OPERATIONS).max(1)
}
