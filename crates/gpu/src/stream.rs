//! One thread's ordered work for the GPU: uploads, dispatches and read-backs, written once for all kernels.
//!
//! Bytes go through a few reused staging buffers, so that the host fills one while the GPU copies another.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use florastack_core::Fault;
use rayon::prelude::*;
use wgpu::{Buffer, BufferUsages, MapMode, SubmissionIndex, WriteOnly};

use crate::Timings;
use crate::context::Context;
use crate::job::{JOB_BYTES, Job, PARAMS_BYTES};

/// Staging buffers for uploads and for read-backs.
const RINGS: [usize; 2] = [3, 2];
/// All staging buffers of a stream.
pub(crate) const STAGES: usize = RINGS[0] + RINGS[1];
/// A submission ends after this many dispatches, or this many pixels of them: a tenth of a second on the slowest GPU
/// worth using, where a desktop's watchdog allows two seconds.
const MOST_DISPATCHES: usize = 64;
const MOST_PIXELS: usize = 64 << 20;
/// The host runs at most this many submissions ahead, so that no wait is long.
const MOST_IN_FLIGHT: usize = 8;
/// No more bytes than this ride along with the next submission, rather than having their own.
const FEW_BYTES: usize = 256 << 10;
/// One thread copies this many bytes at a time.
const COPY_BYTES: usize = 1 << 20;

/// A staging buffer that is mapped, or will be when its submission is done.
struct Stage {
    buffer: Buffer,
    submission: Option<SubmissionIndex>,
    mapped: Receiver<bool>,
}

struct Dispatch {
    kernel: &'static str,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 2],
}

pub(crate) struct Stream {
    pub context: Arc<Context>,
    /// The size of each staging buffer.
    stage_bytes: usize,
    uploads: VecDeque<Stage>,
    downloads: Vec<Buffer>,
    encoder: Option<wgpu::CommandEncoder>,
    in_flight: VecDeque<SubmissionIndex>,
    uniforms: Buffer,
    placeholder: Buffer,
    /// The dispatches that signed, and the JPEG blocks that were written.
    ledger: Buffer,
    dispatched: u32,
    bindings: HashMap<[Buffer; 4], wgpu::BindGroup>,
    /// Not yet submitted: their uniforms, and their pixels.
    pending: (Vec<Dispatch>, Vec<u8>, usize),
    timings: Option<Timings>,
    /// Whether copies may use rayon's pool.
    parallel: bool,
}

impl Stream {
    pub fn new(
        context: Arc<Context>,
        stage_bytes: usize,
        timings: Option<Timings>,
        parallel: bool,
    ) -> Result<Self, Fault> {
        let stage_bytes = stage_bytes.next_multiple_of(8);
        let ring =
            |count: usize, usage| (0..count).map(|_| context.buffer(stage_bytes, usage)).collect::<Result<Vec<_>, _>>();
        let uploads = ring(RINGS[0], BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?;
        let stream = Self {
            uploads: uploads.into_iter().map(|buffer| Stage::map(buffer, MapMode::Write, None)).collect(),
            downloads: ring(RINGS[1], BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
            uniforms: context
                .buffer(MOST_DISPATCHES * (JOB_BYTES + PARAMS_BYTES), BufferUsages::UNIFORM | BufferUsages::COPY_DST)?,
            placeholder: context.storage(64)?,
            ledger: context.storage(8)?,
            stage_bytes,
            encoder: None,
            in_flight: VecDeque::new(),
            dispatched: 0,
            bindings: HashMap::new(),
            pending: Default::default(),
            context,
            timings,
            parallel,
        };
        let filling = [stream.context.options.placeholder.unwrap_or(f32::NAN); 16];
        stream.context.queue.write_buffer(&stream.placeholder, 0, bytemuck::cast_slice(&filling));
        Ok(stream)
    }

    /// Copies `rows` rows to `target` from byte `offset` on, each in `stride` bytes. Both are multiples of 4.
    pub fn upload<'a>(
        &mut self,
        target: &Buffer,
        offset: usize,
        [rows, stride]: [usize; 2],
        row: impl Fn(usize) -> &'a [u8] + Sync,
    ) -> Result<(), Fault> {
        self.encode_pending()?;
        for start in (0..rows * stride).step_by(self.stage_bytes) {
            let (len, Some(stage)) = (self.stage_bytes.min(rows * stride - start), self.uploads.pop_front()) else {
                break;
            };
            let buffer = self.timed("upload: waiting", || stage.ready(&self.context))?;
            let mut view = buffer.get_mapped_range_mut(..len as u64).map_err(|error| Fault::Lost(error.to_string()))?;
            let (mut rest, mut parts) = (view.slice(..), Vec::new());
            for at in (start..start + len).step_by(COPY_BYTES) {
                let (part, after) = rest.split_at(COPY_BYTES.min(start + len - at));
                parts.push((at, part));
                rest = after;
            }
            let fill = |(at, part)| gather(part, at, stride, &row);
            self.timed("upload", || {
                if self.parallel { parts.into_par_iter().for_each(fill) } else { parts.into_iter().for_each(fill) }
            });
            drop(view);
            buffer.unmap();
            self.encoder().copy_buffer_to_buffer(&buffer, 0, target, (offset + start) as u64, len as u64);
            let submission = self.submit()?;
            self.uploads.push_back(Stage::map(buffer, MapMode::Write, Some(submission)));
        }
        Ok(())
    }

    /// Copies whole words to `target` from byte `offset` on.
    pub fn upload_all(&mut self, target: &Buffer, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        if bytes.len() > FEW_BYTES {
            return self.upload(target, offset, [1, bytes.len()], |_| bytes);
        }
        // The write goes ahead of the next submission, so what came before it must be submitted first.
        self.encode_pending()?;
        self.context.queue.write_buffer(target, offset as u64, bytes);
        Ok(())
    }

    /// Reads `bytes` of `source`, and gives `take` each piece with its offset in them. A piece is a whole number of
    /// `unit`s, which must fit a staging buffer.
    pub fn download(
        &mut self,
        source: &Buffer,
        bytes: Range<usize>,
        unit: usize,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Result<(), Fault> {
        self.encode_pending()?;
        let step = self.stage_bytes / unit * unit;
        if step == 0 {
            return Err(Fault::DoesNotFit("a row is longer than a staging buffer".into()));
        }
        let (mut starts, mut coming) = (bytes.clone().step_by(step), VecDeque::new());
        loop {
            while let Some((buffer, start)) =
                self.downloads.last().cloned().and_then(|buffer| Some((buffer, starts.next()?)))
            {
                self.downloads.pop();
                let len = step.min(bytes.end - start) as u64;
                self.encoder().copy_buffer_to_buffer(source, start as u64, &buffer, 0, len);
                let submission = self.submit()?;
                coming.push_back((Stage::map(buffer, MapMode::Read, Some(submission)), start, len));
            }
            let Some((stage, start, len)) = coming.pop_front() else { return Ok(()) };
            let buffer = self.timed("read-back: waiting", || stage.ready(&self.context))?;
            let view = buffer.get_mapped_range(..len).map_err(|error| Fault::Lost(error.to_string()))?;
            self.timed("read-back", || take(start - bytes.start, &view));
            drop(view);
            buffer.unmap();
            self.downloads.push(buffer);
        }
    }

    /// Fills `out` from `source`, from byte `offset` on.
    pub fn download_all(&mut self, source: &Buffer, offset: usize, out: &mut [u8]) -> Result<(), Fault> {
        let parallel = self.parallel;
        self.download(source, offset..offset + out.len(), 4, |at, piece| match &mut out[at..][..piece.len()] {
            out if parallel => {
                out.par_chunks_mut(COPY_BYTES).zip(piece.par_chunks(COPY_BYTES)).for_each(|(a, b)| a.copy_from_slice(b))
            }
            out => out.copy_from_slice(piece),
        })
    }

    /// The first and the last `bytes` of each buffer.
    pub fn ends(&mut self, buffers: &[&Buffer], bytes: usize) -> Result<Vec<u32>, Fault> {
        let mut words = vec![0; 2 * buffers.len() * bytes / 4];
        let gathered = self.context.storage(size_of_val(&words[..]))?;
        self.encode_pending()?;
        let ends = buffers.iter().flat_map(|buffer| [0, buffer.size() - bytes as u64].map(|from| (buffer, from)));
        for (to, (buffer, from)) in (0..).step_by(bytes).zip(ends) {
            self.encoder().copy_buffer_to_buffer(buffer, from, &gathered, to, bytes as u64);
        }
        self.download_all(&gathered, 0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
    }

    pub fn clear(&mut self, buffer: &Buffer) -> Result<(), Fault> {
        self.encode_pending()?;
        self.encoder().clear_buffer(buffer, 0, None);
        Ok(())
    }

    /// Runs a kernel over the job's region.
    pub fn dispatch(
        &mut self,
        kernel: &str,
        job: Job,
        parameters: &[u8],
        inputs: [Option<&Buffer>; 3],
        out: &Buffer,
    ) -> Result<(), Fault> {
        let context = Arc::clone(&self.context);
        let (kernel, pipeline) = context.kernel(kernel)?;
        let [a, b, c] = inputs.map(|input| input.unwrap_or(&self.placeholder).clone());
        let bindings = self.bind([a, b, c, out.clone()]);
        let [x0, y0, x1, y1] = job.region;
        let band = (MOST_PIXELS / (x1 - x0) as usize).next_multiple_of(kernel.tile[1] as usize).max(1);
        for top in (y0..y1).step_by(band) {
            let job = Job { region: [x0, top, x1, y1.min(top.saturating_add(band as i32))], ..job };
            let size = [x1 - x0, job.region[3] - top].map(|len| len as u32);
            let (dispatches, uniforms, pixels) = &mut self.pending;
            for (bytes, room) in [(bytemuck::bytes_of(&job), JOB_BYTES), (parameters, PARAMS_BYTES)] {
                uniforms.extend(bytes.iter().copied().chain(std::iter::repeat(0)).take(room));
            }
            let groups = [0, 1].map(|axis| size[axis].div_ceil(kernel.tile[axis]));
            dispatches.push(Dispatch {
                kernel: kernel.name,
                pipeline: pipeline.clone(),
                bindings: bindings.clone(),
                groups,
            });
            *pixels += size[0] as usize * size[1] as usize;
            if dispatches.len() == MOST_DISPATCHES || *pixels >= MOST_PIXELS {
                self.encode_pending()?;
            }
        }
        Ok(())
    }

    /// Checks that every dispatch so far ran, and returns the running count of JPEG blocks.
    pub fn audit(&mut self) -> Result<u32, Fault> {
        let mut counts = [0_u32; 2];
        self.download_all(&self.ledger.clone(), 0, bytemuck::cast_slice_mut(&mut counts))?;
        if counts[0] != self.dispatched {
            return Err(Fault::Wrong(format!("{} of {} dispatches ran", counts[0], self.dispatched)));
        }
        Ok(counts[1])
    }

    /// Lets go of the buffers that have been bound, one of which is being replaced.
    pub fn forget_buffers(&mut self) {
        self.bindings.clear();
    }

    /// Submits the dispatches so far.
    pub fn encode_pending(&mut self) -> Result<(), Fault> {
        let (dispatches, uniforms, _) = std::mem::take(&mut self.pending);
        if dispatches.is_empty() {
            return Ok(());
        }
        self.context.queue.write_buffer(&self.uniforms, 0, &uniforms);
        self.dispatched = self.dispatched.wrapping_add(dispatches.len() as u32);
        let clocked =
            self.timings.is_some() && self.context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * dispatches.len() as u32,
        };
        let clock = clocked.then(|| self.context.device.create_query_set(&descriptor));
        // Timestamps are taken round passes, so each dispatch then has its own.
        let per_pass = if clocked { 1 } else { dispatches.len() };
        for (first, group) in (0..).step_by(per_pass).zip(dispatches.chunks(per_pass)) {
            let timestamp_writes = clock.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * first),
                end_of_pass_write_index: Some(2 * first + 1),
            });
            let mut pass =
                self.encoder().begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for (i, dispatch) in (first..).zip(group) {
                let at = i * (JOB_BYTES + PARAMS_BYTES) as u32;
                pass.set_pipeline(&dispatch.pipeline);
                pass.set_bind_group(0, &dispatch.bindings, &[at, at + JOB_BYTES as u32]);
                pass.dispatch_workgroups(dispatch.groups[0], dispatch.groups[1], 1);
            }
        }
        match clock {
            Some(clock) => self.read_clock(&clock, &dispatches),
            None => self.submit().map(drop),
        }
    }

    fn read_clock(&mut self, clock: &wgpu::QuerySet, dispatches: &[Dispatch]) -> Result<(), Fault> {
        let mut ticks = vec![[0_u64; 2]; dispatches.len()];
        let resolved =
            self.context.buffer(size_of_val(&ticks[..]), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?;
        self.encoder().resolve_query_set(clock, 0..2 * ticks.len() as u32, &resolved, 0);
        let timings = self.timings.take();
        self.download_all(&resolved, 0, bytemuck::cast_slice_mut(&mut ticks))?;
        let period = f64::from(self.context.queue.get_timestamp_period()) * 1e-9;
        for (timings, (dispatch, [start, end])) in timings.iter().cycle().zip(dispatches.iter().zip(ticks)) {
            timings.add(&format!("kernel {}", dispatch.kernel), end.saturating_sub(start) as f64 * period);
        }
        self.timings = timings;
        Ok(())
    }

    fn timed<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        match &self.timings {
            Some(timings) => timings.time(name, work),
            None => work(),
        }
    }

    fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.encoder.get_or_insert_with(|| self.context.device.create_command_encoder(&Default::default()))
    }

    fn submit(&mut self) -> Result<SubmissionIndex, Fault> {
        let submission = self.context.queue.submit(self.encoder.take().map(wgpu::CommandEncoder::finish));
        let submission = submission.ok_or_else(|| Fault::Lost("a submission was refused".into()))?;
        self.in_flight.push_back(submission.clone());
        if self.in_flight.len() > MOST_IN_FLIGHT {
            self.context.wait(self.in_flight.pop_front())?;
        }
        self.context.fault().map_or(Ok(submission), Err)
    }

    fn bind(&mut self, buffers: [Buffer; 4]) -> wgpu::BindGroup {
        let bindings = self.bindings.entry(buffers).or_insert_with_key(|buffers| {
            let uniform = |bytes: usize| {
                let size = wgpu::BufferSize::new(bytes as u64);
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.uniforms, offset: 0, size })
            };
            let storage = buffers.iter().chain([&self.ledger]).map(Buffer::as_entire_binding);
            let resources = [uniform(JOB_BYTES), uniform(PARAMS_BYTES)].into_iter().chain(storage);
            let entries = Vec::from_iter(
                (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }),
            );
            self.context.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.context.layout,
                entries: &entries,
            })
        });
        bindings.clone()
    }
}

impl Stage {
    fn map(buffer: Buffer, mode: MapMode, submission: Option<SubmissionIndex>) -> Self {
        let (done, mapped) = channel();
        buffer.map_async(mode, .., move |outcome| done.send(outcome.is_ok()).unwrap_or(()));
        Self { buffer, submission, mapped }
    }

    /// The buffer, once it is mapped.
    fn ready(self, context: &Context) -> Result<Buffer, Fault> {
        let start = std::time::Instant::now();
        let mut outcome = self.mapped.try_recv().ok();
        while outcome.is_none() && start.elapsed() < context.patience() {
            context.wait(self.submission.clone())?;
            // Another thread's poll may be the one that runs the callback.
            outcome = self.mapped.recv_timeout(std::time::Duration::from_micros(200)).ok();
        }
        match outcome {
            Some(true) => context.fault().map_or(Ok(self.buffer), Err),
            Some(false) => Err(Fault::Lost("a buffer could not be mapped".into())),
            None => Err(Fault::Hung),
        }
    }
}

/// Fills `part` with the bytes from `at` on of rows that lie `stride` apart. The padding is left as it is.
fn gather<'a>(mut part: WriteOnly<[u8]>, at: usize, stride: usize, row: &impl Fn(usize) -> &'a [u8]) {
    let mut done = 0;
    while done < part.len() {
        let (bytes, skip) = (row((at + done) / stride), (at + done) % stride);
        let bytes = bytes.get(skip..).unwrap_or_default();
        let len = bytes.len().min(part.len() - done);
        part.slice(done..done + len).copy_from_slice(&bytes[..len]);
        done += stride - skip;
    }
}
