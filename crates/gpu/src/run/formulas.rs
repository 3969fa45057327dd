//! Giving the kernel `formula` its program and its images.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use florastack_core::Fault;
use florastack_core::graph::{Formula, Graph, ImageId, InvalidGraph, Op, Plan};
use florastack_shaders::MOST_INPUTS;
use wgpu::Buffer;

use super::guards::Guards;
use crate::home::Home;
use crate::kernels::formula::{Assembly, FormulaParams};
use crate::stream::Stream;

/// The kernel has a binding for each of this many images. The last one takes any further ones too.
const IMAGE_BINDINGS: usize = MOST_INPUTS - 1;

/// The formulas of one graph.
#[derive(Default)]
pub(super) struct Formulas {
    /// By the index of the image that each makes.
    programs: HashMap<usize, UploadedProgram>,
    /// The images that share the last binding are copied here, one after another.
    gathered: Option<Buffer>,
}

struct UploadedProgram {
    assembly: Assembly,
    buffer: Buffer,
}

/// What one dispatch of a formula reads.
pub(super) struct FormulaArguments {
    /// In the order of the kernel's inputs.
    pub inputs: [Option<Buffer>; MOST_INPUTS],
    pub parameters: FormulaParams,
}

impl Formulas {
    /// The arguments of the formula that makes `output`. `home_of` tells where an image is.
    pub fn arguments(
        &mut self,
        stream: &mut Stream,
        formula: &Formula,
        output: ImageId,
        home_of: impl Fn(ImageId) -> Result<Home, InvalidGraph>,
    ) -> Result<FormulaArguments, Fault> {
        let program = match self.programs.entry(output.index()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let assembly = Assembly::of(formula)?;
                let buffer =
                    stream.new_buffer_with(bytemuck::cast_slice(&assembly.instructions))?;
                unknown.insert(UploadedProgram { assembly, buffer })
            }
        };
        let mut arguments = FormulaArguments {
            inputs: [Some(program.buffer.clone()), None, None, None],
            parameters: FormulaParams {
                instructions: program.assembly.instructions.len() as i32,
                ..FormulaParams::default()
            },
        };
        let mut homes = Vec::new();
        for &image in &program.assembly.images {
            homes.push(home_of(image)?);
        }
        if homes.len() > IMAGE_BINDINGS {
            self.gather(stream, &mut homes[IMAGE_BINDINGS - 1..])?;
        }

        for (area, home) in arguments.parameters.images.iter_mut().zip(&homes) {
            *area = home.area();
        }
        for (input, home) in arguments.inputs[1..].iter_mut().zip(homes) {
            *input = Some(home.buffer);
        }
        Ok(arguments)
    }

    /// Copies some images into one buffer, and changes their `homes` to the copies.
    fn gather(&mut self, stream: &mut Stream, homes: &mut [Home]) -> Result<(), Fault> {
        let bytes = homes.iter().map(|home| home.span().bytes.len()).sum();
        let gathered = match &mut self.gathered {
            Some(buffer) => buffer,
            none => none.insert(stream.context().storage(bytes)?),
        };
        Guards::Off.grow(stream, gathered, bytes)?;

        let mut offset = 0;
        for home in homes {
            let source = home.span();
            stream.copy(&source, gathered, offset)?;
            home.buffer = gathered.clone();
            home.offset = offset;
            offset += source.bytes.len();
        }
        Ok(())
    }
}

/// The most bytes that any formula of `graph` gathers, for the images of `plan`.
pub(super) fn gathered_bytes(graph: &Graph, plan: &Plan) -> usize {
    let mut most = 0;
    for step in graph.steps() {
        if matches!(step.op, Op::Formula(_)) && step.inputs.len() > IMAGE_BINDINGS {
            let sharers = step.inputs[IMAGE_BINDINGS - 1..].iter();
            most = most.max(plan.bytes(graph, sharers.map(|input| input.image)));
        }
    }
    most
}
