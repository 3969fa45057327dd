//! The buffers of a graph's images, and the dispatch of its steps.

use std::sync::Arc;

use florastack_core::graph::{Graph, ImageId, InvalidGraph, Op, Plan, Step};
use florastack_core::{DeviceFrame, DeviceImage, Fault, Images, Mesh, PlacedFrame, Rect};
use florastack_shaders::Kernel;
use wgpu::Buffer;

use super::arguments::{Arguments, effort};
use super::environment::Environment;
use super::formulas::Formulas;
use super::slots::Slots;
use crate::home::Home;
use crate::kernels::choice::{JPEG_WARP, kernel_for};
use crate::kernels::frame::{FrameParams, UploadRegion};
use crate::kernels::job::Job;
use crate::kernels::parameters::{WarpParams, to_bytes};
use crate::kernels::variant::Variant;
use crate::stream::{Dispatch, Rows, Stream};

/// A mesh is an image with a channel for the displacements across, and one for those down.
const MESH_CHANNELS: usize = 2;

/// The frame that steps are run on.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    pub placed: &'a PlacedFrame,
    /// Whether the accumulators start with it.
    pub is_first: bool,
}

/// The buffers in which one graph is run.
pub(super) struct Workspace {
    environment: Environment,
    graph: Arc<Graph>,
    /// By image: where it is at present. The owner of the workspace places the accumulators.
    homes: Vec<Option<Home>>,
    /// By image: which of the slots it is made in.
    slot_of_image: Vec<Option<usize>>,
    slots: Vec<Buffer>,
    /// For the part of a frame's own samples that is being converted.
    frame_buffer: Buffer,
    mesh_buffer: Buffer,
    formulas: Formulas,
}

impl Workspace {
    /// Allocates room for each of `plans`, on frames like `example`.
    pub fn new(
        environment: &Environment,
        stream: &mut Stream,
        graph: &Arc<Graph>,
        plans: &[Plan],
        example: &PlacedFrame,
    ) -> Result<Self, Fault> {
        let guards = environment.guards;
        let sizes = Slots::new(graph, plans, example, guards);
        let mut slots = Vec::new();
        for &bytes in &sizes.bytes {
            slots.push(guards.allocate(stream, bytes)?);
        }
        Ok(Self {
            frame_buffer: guards.allocate(stream, sizes.frame_bytes)?,
            mesh_buffer: guards.allocate(stream, sizes.mesh_bytes)?,
            formulas: Formulas::default(),
            environment: environment.clone(),
            graph: Arc::clone(graph),
            homes: vec![None; graph.image_count()],
            slot_of_image: sizes.of_image,
            slots,
        })
    }

    /// Takes the graph's named images. Any that are still on the host are uploaded.
    pub fn set_inputs(&mut self, stream: &mut Stream, inputs: &Images) -> Result<(), Fault> {
        let environment = &self.environment;
        for input in self.graph.inputs() {
            let home = match inputs.get(input.name)? {
                DeviceImage::Resident { allocation, .. } => {
                    environment.allocations.image(allocation)?
                }
                DeviceImage::Host(planes) => environment.upload(stream, planes)?,
            };
            self.homes[input.image.index()] = Some(home);
        }
        Ok(())
    }

    /// Lets go of the graph's named images.
    pub fn forget_inputs(&mut self) {
        for input in self.graph.inputs() {
            self.homes[input.image.index()] = None;
        }
    }

    /// Has `buffer` hold the part `rect` of an image from here on.
    pub fn place(&mut self, image: ImageId, buffer: &Buffer, rect: Rect) {
        let home = self.home_in(buffer, rect, self.graph.channels(image));
        self.homes[image.index()] = Some(home);
    }

    /// Where an image is at present.
    pub fn home(&self, image: ImageId) -> Result<Home, InvalidGraph> {
        home_among(&self.homes, image)
    }

    /// The buffers that the steps have written.
    pub fn outputs(&self) -> Vec<Buffer> {
        let mut buffers = Vec::new();
        for step in self.graph.steps() {
            if let Some(home) = &self.homes[step.output.index()] {
                buffers.push(home.buffer.clone());
            }
        }
        buffers
    }

    /// Puts on `stream` the dispatches that compute what `plan` needs of `steps`.
    pub fn run(
        &mut self,
        stream: &mut Stream,
        steps: &[Step],
        plan: &Plan,
        turn: Turn,
    ) -> Result<(), Fault> {
        // The mesh goes up first, so that no upload comes between the dispatches.
        if let Some(mesh) = turn.placed.mesh() {
            let nodes = bytemuck::cast_slice(mesh.nodes());
            let guards = self.environment.guards;
            guards.grow(stream, &mut self.mesh_buffer, nodes.len())?;
            stream.upload(&self.mesh_buffer, guards.offset(), nodes)?;
        }
        let format = turn.placed.format();
        let has_subgroups = stream.context().has_subgroups();
        for step in steps {
            if plan.needs(step.output)
                && let Some(kernel) = kernel_for(&self.graph, step, format, has_subgroups)?
            {
                self.place_in_slot(stream, step.output, plan)?;
                let arguments = self.arguments(stream, step, kernel, plan, turn.placed)?;
                self.dispatch(stream, step, arguments, plan[step.output], turn)?;
            }
        }
        Ok(())
    }

    /// Gives an image its slot, unless it is an accumulator.
    fn place_in_slot(
        &mut self,
        stream: &mut Stream,
        image: ImageId,
        plan: &Plan,
    ) -> Result<(), Fault> {
        if let Some(slot) = self.slot_of_image[image.index()] {
            let bytes = plan.bytes(&self.graph, [image]);
            let guards = self.environment.guards;
            guards.grow(stream, &mut self.slots[slot], bytes)?;
            self.place(image, &self.slots[slot].clone(), plan[image]);
        }
        Ok(())
    }

    /// Computes the pixels `region` of a step's output.
    fn dispatch(
        &mut self,
        stream: &mut Stream,
        step: &Step,
        arguments: Arguments,
        region: Rect,
        turn: Turn,
    ) -> Result<(), Fault> {
        let placed = turn.placed;
        let out = self.home(step.output)?;
        stream.dispatch(&Dispatch {
            kernel: arguments.kernel,
            region,
            effort: effort(&self.graph, &step.op),
            job: Job {
                inputs: arguments.areas,
                out: out.area(),
                frame_index: placed.index as f32,
                frame_weight: placed.weight,
                is_first: turn.is_first.into(),
                ..Job::default()
            },
            parameters: &arguments.parameters,
            inputs: arguments.buffers,
            out: &out.buffer,
        })?;

        if let Some(probe) = &self.environment.probe {
            let format = placed.format();
            let variant = Variant::of_step(arguments.kernel.name, &self.graph, step, format);
            probe.after_dispatch(stream, variant, &out.span())?;
        }
        Ok(())
    }

    /// Gathers all that a step's kernel reads.
    fn arguments(
        &mut self,
        stream: &mut Stream,
        step: &Step,
        kernel: &'static Kernel,
        plan: &Plan,
        placed: &PlacedFrame,
    ) -> Result<Arguments, Fault> {
        let mut arguments = Arguments::new(kernel, &step.op);
        if let Op::Formula(formula) = &step.op {
            let home_of = |image| home_among(&self.homes, image);
            let formulas = &mut self.formulas;
            let bound = formulas.arguments(stream, formula, step.output, home_of)?;
            arguments.buffers = bound.inputs;
            arguments.parameters = to_bytes(bound.parameters);
            return Ok(arguments);
        }

        if let Op::Warp(_) = step.op
            && let Some(mesh) = placed.mesh()
        {
            self.bind_mesh(&mut arguments, mesh)?;
        }
        match &placed.frame {
            Some(frame) if step.op.reads_frame() || kernel.name == JPEG_WARP => {
                let part = plan.frame_part(&self.graph);
                let regions = self.bind_frame(stream, &mut arguments, frame, part)?;
                let factor = step.op.frame_reduction();
                let parameters = FrameParams::new(frame.format(), &placed.tone, &regions, factor);
                arguments.parameters = to_bytes(parameters);
            }
            _ => {
                for input in &step.inputs {
                    arguments.bind(input.name, self.home(input.image)?)?;
                }
            }
        }
        Ok(arguments)
    }

    fn bind_mesh(&self, arguments: &mut Arguments, mesh: &Mesh) -> Result<(), InvalidGraph> {
        let size = mesh.frame();
        arguments.parameters = to_bytes(WarpParams {
            frame_size: [size.width as i32, size.height as i32],
        });
        let home = self.home_in(&self.mesh_buffer, mesh.grid().rect(), MESH_CHANNELS);
        arguments.bind("mesh", home)
    }

    /// Binds the samples that converting `region` reads, and returns how they lie in their buffer.
    /// They are uploaded, unless the GPU decoded the frame itself.
    fn bind_frame(
        &mut self,
        stream: &mut Stream,
        arguments: &mut Arguments,
        frame: &DeviceFrame,
        region: Rect,
    ) -> Result<Vec<UploadRegion>, Fault> {
        let format = frame.format();
        let frame = match frame {
            DeviceFrame::Host(frame) => frame,
            DeviceFrame::Resident { allocation, .. } => {
                let decoded = self.environment.allocations.frame(allocation)?;
                let home = Home {
                    offset: 0,
                    ..self.home_in(&decoded.samples.buffer, region, 1)
                };
                arguments.bind("frame", home)?;
                return Ok(UploadRegion::whole_frame(format));
            }
        };

        let guards = self.environment.guards;
        let bytes = UploadRegion::bytes_for_converting(format, region);
        guards.grow(stream, &mut self.frame_buffer, bytes)?;
        let parts = UploadRegion::for_converting(format, region);
        for part in &parts {
            let rows = Rows {
                count: part.rect.height(),
                stride: part.stride,
                row: &|row| &frame.bytes[part.row_in_frame(row)],
            };
            stream.upload_rows(&self.frame_buffer, guards.offset() + part.offset, &rows)?;
        }
        arguments.bind("frame", self.home_in(&self.frame_buffer, region, 1))?;
        Ok(parts)
    }

    fn home_in(&self, buffer: &Buffer, rect: Rect, channels: usize) -> Home {
        Home {
            buffer: buffer.clone(),
            offset: self.environment.guards.offset(),
            rect,
            channels,
        }
    }
}

fn home_among(homes: &[Option<Home>], image: ImageId) -> Result<Home, InvalidGraph> {
    homes[image.index()].clone().ok_or(InvalidGraph {
        culprit: "image",
        rule: "is read before it is made",
    })
}
