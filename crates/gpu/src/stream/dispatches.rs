//! Collecting dispatches into batches, each of which becomes one submission.

use std::collections::HashMap;

use florastack_core::{Fault, Rect};
use florastack_shaders::{Kernel, MOST_INPUTS};
use wgpu::{BindGroup, BindingResource, Buffer, BufferUsages, ComputePass, QuerySet};

use super::submitter::Submitter;
use crate::context::Context;
use crate::kernels::job::Job;
use crate::pipelines::UNIFORM_BYTES;

/// A batch ends after this many dispatches, which is what its buffer of uniforms has room for.
const MOST_DISPATCHES: usize = 64;
/// A batch also ends after the work of a plain filter on this many pixels. That takes a tenth of a
/// second on the slowest GPU worth using, where a desktop's watchdog allows two seconds.
pub(super) const MOST_WORK: usize = 64 << 20;
/// The uniforms of one dispatch are its job and its parameters.
const DISPATCH_BYTES: usize = 2 * UNIFORM_BYTES;
/// The counters are that of dispatches and that of JPEG blocks.
pub(super) const COUNTER_BYTES: usize = 2 * size_of::<u32>();
/// The floats in the buffer that is bound to inputs which are left out.
const PLACEHOLDER_SAMPLES: usize = 16;

/// One run of a kernel.
pub(crate) struct Dispatch<'a> {
    pub kernel: &'static Kernel,
    /// The output pixels to compute. For a JPEG kernel, each is one piece of the coded bits.
    pub region: Rect,
    /// How many times as long as one of a plain filter each of those takes. It is at least 1.
    pub effort: usize,
    /// The job, whose own region is replaced by that one.
    pub job: Job,
    pub parameters: &'a [u8],
    /// In the order of the kernel's inputs.
    pub inputs: [Option<Buffer>; MOST_INPUTS],
    pub out: &'a Buffer,
}

/// The buffers that differ from one dispatch to the next: its inputs, and then its output.
type Buffers = Vec<Buffer>;

/// A dispatch that waits in the batch.
struct Waiting {
    kernel: &'static str,
    pipeline: wgpu::ComputePipeline,
    buffers: Buffers,
    bindings: BindGroup,
    workgroups: [u32; 2],
}

impl Waiting {
    /// Records it as the dispatch at this position in its batch.
    fn record(&self, pass: &mut ComputePass, position: usize) {
        let job_at = position * DISPATCH_BYTES;
        let parameters_at = job_at + UNIFORM_BYTES;
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[job_at as u32, parameters_at as u32]);
        pass.dispatch_workgroups(self.workgroups[0], self.workgroups[1], 1);
    }
}

/// The dispatches of one stream that have not been submitted yet, and what they all bind.
pub(super) struct Batch {
    waiting: Vec<Waiting>,
    waiting_uniforms: Vec<u8>,
    waiting_work: usize,
    uniforms: Buffer,
    placeholder: Buffer,
    /// The kernels add to these as they run.
    pub counters: Buffer,
    /// How many dispatches have been recorded. It wraps round as the dispatch counter does.
    pub recorded: u32,
    /// Every frame binds the same buffers, so the bind groups are kept.
    bind_groups: HashMap<Buffers, BindGroup>,
}

impl Batch {
    pub fn new(context: &Context) -> Result<Self, Fault> {
        // A kernel that wrongly reads an input which is left out gets NaN, and that shows.
        let filling = [context.options.placeholder.unwrap_or(f32::NAN); PLACEHOLDER_SAMPLES];
        let filling: &[u8] = bytemuck::cast_slice(&filling);
        let placeholder = context.storage(filling.len())?;
        context.queue.write_buffer(&placeholder, 0, filling);

        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Ok(Self {
            waiting: Vec::new(),
            waiting_uniforms: Vec::new(),
            waiting_work: 0,
            uniforms: context.buffer(MOST_DISPATCHES * DISPATCH_BYTES, usage)?,
            placeholder,
            // wgpu fills every new buffer with zeros.
            counters: context.storage(COUNTER_BYTES)?,
            recorded: 0,
            bind_groups: HashMap::new(),
        })
    }

    /// Adds the part `band` of a dispatch's region. The batch must not be full.
    pub fn push(
        &mut self,
        context: &Context,
        dispatch: &Dispatch,
        band: Rect,
    ) -> Result<(), Fault> {
        let kernel = dispatch.kernel;
        let mut buffers = Buffers::new();
        for input in &dispatch.inputs {
            buffers.push(input.as_ref().unwrap_or(&self.placeholder).clone());
        }
        buffers.push(dispatch.out.clone());

        let waiting = Waiting {
            kernel: kernel.name,
            pipeline: context.pipelines.get(kernel)?.clone(),
            bindings: self.bind_group(context, &buffers),
            buffers,
            workgroups: [
                (band.width() as u32).div_ceil(kernel.tile[0]),
                (band.height() as u32).div_ceil(kernel.tile[1]),
            ],
        };
        self.waiting.push(waiting);
        self.push_uniform(bytemuck::bytes_of(&dispatch.job.within(band)));
        self.push_uniform(dispatch.parameters);
        self.waiting_work += band.area() * dispatch.effort;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Whether it must be submitted before another dispatch is added.
    pub fn is_full(&self) -> bool {
        self.waiting.len() == MOST_DISPATCHES || self.waiting_work >= MOST_WORK
    }

    /// The names of the waiting dispatches' kernels, in order.
    pub fn kernels(&self) -> Vec<&'static str> {
        self.waiting.iter().map(|waiting| waiting.kernel).collect()
    }

    /// Whether a waiting dispatch reads or writes `buffer`.
    pub fn uses(&self, buffer: &Buffer) -> bool {
        let binds_it = |waiting: &Waiting| waiting.buffers.contains(buffer);
        self.waiting.iter().any(binds_it)
    }

    /// Drops the bind groups, which keep their buffers alive.
    pub fn forget_buffers(&mut self) {
        self.bind_groups.clear();
    }

    /// Drops only those bind groups which keep `buffer` alive.
    pub fn forget_buffer(&mut self, buffer: &Buffer) {
        self.bind_groups.retain(|bound, _| !bound.contains(buffer));
    }

    /// Records the waiting dispatches. They must be submitted before any more are recorded, since
    /// the next ones overwrite their uniforms. If there are `timestamps`, each dispatch writes two.
    pub fn record(&mut self, submitter: &mut Submitter, timestamps: Option<&QuerySet>) {
        let queue = &submitter.context.queue;
        // wgpu makes this write ahead of the next submission on the queue, from whichever thread.
        queue.write_buffer(&self.uniforms, 0, &self.waiting_uniforms);
        match timestamps {
            Some(timestamps) => self.record_timed(submitter.encoder(), timestamps),
            None => {
                let mut pass = submitter.encoder().begin_compute_pass(&Default::default());
                for (position, waiting) in self.waiting.iter().enumerate() {
                    waiting.record(&mut pass, position);
                }
            }
        }
        self.recorded = self.recorded.wrapping_add(self.waiting.len() as u32);
        self.waiting.clear();
        self.waiting_uniforms.clear();
        self.waiting_work = 0;
    }

    /// Timestamps are taken round passes, so here each dispatch has a pass of its own.
    fn record_timed(&self, encoder: &mut wgpu::CommandEncoder, query_set: &QuerySet) {
        for (position, waiting) in self.waiting.iter().enumerate() {
            let timestamps = wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * position as u32),
                end_of_pass_write_index: Some(2 * position as u32 + 1),
            };
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: None,
                timestamp_writes: Some(timestamps),
            });
            waiting.record(&mut pass, position);
        }
    }

    fn push_uniform(&mut self, bytes: &[u8]) {
        let end = self.waiting_uniforms.len() + UNIFORM_BYTES;
        self.waiting_uniforms.extend_from_slice(bytes);
        self.waiting_uniforms.resize(end, 0);
    }

    fn bind_group(&mut self, context: &Context, buffers: &Buffers) -> BindGroup {
        if let Some(known) = self.bind_groups.get(buffers) {
            return known.clone();
        }
        let uniform = BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.uniforms,
            offset: 0,
            size: wgpu::BufferSize::new(UNIFORM_BYTES as u64),
        });
        let mut resources = vec![uniform; 2];
        resources.extend(buffers.iter().map(Buffer::as_entire_binding));
        resources.push(self.counters.as_entire_binding());

        let mut entries = Vec::new();
        for (binding, resource) in (0..).zip(resources) {
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let group = context
            .device
            .create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: context.pipelines.layout(),
                entries: &entries,
            });
        self.bind_groups.insert(buffers.clone(), group.clone());
        group
    }
}
