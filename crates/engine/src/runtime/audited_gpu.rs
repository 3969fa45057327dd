//! A GPU for the graphs that measure frames, with the CPU beside it to check and to stand in.
//!
//! A graph runs where its inputs are, so nothing is moved for its sake. The first run of each graph
//! on the GPU, and a sample of the later ones, is *audited*: the CPU computes a corner of every
//! result too, and must get the same. What the GPU has no room or no kernel for, the CPU does.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use florastack_core::graph::{Graph, Plan};
use florastack_core::{
    Device, DeviceFrame, DeviceImage, Fault, Frame, Images, Merge, MergeRequest, PlacedFrame,
    Planes, Pool, Program, Rect, Scan, Size,
};
use florastack_cpu::Cpu;
use florastack_gpu::Gpu;

use super::agreement::measurements_agree;
use super::ordered::side_by_side;

/// One in this many runs of a graph is audited.
const RUNS_FOR_EACH_AUDIT: usize = 32;
/// The audited corner has at least this many pixels a side.
const LEAST_CORNER_SIDE: usize = 8;

/// Where a graph runs if all its inputs are in the host's memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostInputs {
    StayOnCpu,
    /// This suits graphs that do much work on each pixel.
    GoToGpu,
}

/// The GPU and the CPU as one device. Merges on it run on the CPU.
#[derive(Clone)]
pub(crate) struct AuditedGpu {
    pub gpu: Gpu,
    pub host_inputs: HostInputs,
    /// Buffers for the frames that the CPU needs to see.
    pub pool: Pool,
}

impl Device for AuditedGpu {
    /// The image moves only once a graph that reads it runs on the GPU.
    fn upload(&self, planes: Arc<Planes>) -> Result<DeviceImage, Fault> {
        Ok(DeviceImage::Host(planes))
    }

    fn download(&self, image: &DeviceImage) -> Result<Arc<Planes>, Fault> {
        self.gpu.download(image)
    }

    fn decode(&self, scan: &Scan) -> Result<Option<DeviceFrame>, Fault> {
        self.gpu.decode(scan)
    }

    fn download_frame(&self, frame: &DeviceFrame, pool: &Pool) -> Result<Arc<Frame>, Fault> {
        self.gpu.download_frame(frame, pool)
    }

    fn compile(&self, graph: Arc<Graph>) -> Result<Arc<dyn Program>, Fault> {
        Ok(Arc::new(AuditedProgram {
            device: self.clone(),
            on_cpu: Cpu::new().compile(Arc::clone(&graph))?,
            on_gpu: self.gpu.compile(Arc::clone(&graph))?,
            graph,
            runs_on_gpu: AtomicUsize::new(0),
        }))
    }

    fn begin(
        &self,
        request: &MergeRequest,
        inputs: &Images,
        spare_bytes: usize,
    ) -> Result<Box<dyn Merge>, Fault> {
        Cpu::new().begin(request, inputs, spare_bytes)
    }

    fn host_bytes(&self, request: &MergeRequest) -> usize {
        Cpu::new().host_bytes(request)
    }
}

struct AuditedProgram {
    device: AuditedGpu,
    graph: Arc<Graph>,
    on_cpu: Arc<dyn Program>,
    on_gpu: Arc<dyn Program>,
    runs_on_gpu: AtomicUsize,
}

impl Program for AuditedProgram {
    fn run(&self, inputs: &Images, frames: &[PlacedFrame]) -> Result<Images, Fault> {
        let no_frame = [PlacedFrame::default()];
        let frames = if frames.is_empty() { &no_frame } else { frames };
        if !self.belongs_on_gpu(inputs, frames) {
            return self.on_cpu.run(inputs, frames);
        }
        match self.run_on_gpu(inputs, frames) {
            Err(Fault::DoesNotFit(_) | Fault::OutOfMemory) if self.device.gpu.fault().is_none() => {
                self.download_and_run_on_cpu(inputs, frames)
            }
            outcome => outcome,
        }
    }
}

impl AuditedProgram {
    fn belongs_on_gpu(&self, inputs: &Images, frames: &[PlacedFrame]) -> bool {
        let is_resident = |name| inputs.get(name).is_ok_and(DeviceImage::is_resident);
        let mut names = self.graph.inputs().iter().map(|input| input.name);
        self.device.host_inputs == HostInputs::GoToGpu
            || names.any(is_resident)
            || frames.iter().any(PlacedFrame::is_resident)
    }

    fn run_on_gpu(&self, inputs: &Images, frames: &[PlacedFrame]) -> Result<Images, Fault> {
        let earlier_runs = self.runs_on_gpu.fetch_add(1, Ordering::Relaxed);
        if !earlier_runs.is_multiple_of(RUNS_FOR_EACH_AUDIT) {
            return self.on_gpu.run(inputs, frames);
        }
        for placed in frames {
            placed.check(&self.graph)?;
            inputs.check(&self.graph, placed)?;
        }
        let corner = audited_corner(&self.graph);
        let (expected, results) = side_by_side(
            || self.compute_corner_on_cpu(corner, inputs, frames),
            || self.on_gpu.run(inputs, frames),
        );
        let results = results?;
        self.compare(corner, &results, &expected?)?;
        Ok(results)
    }

    /// The results within `corner`, from copies of only what they depend on.
    fn compute_corner_on_cpu(
        &self,
        corner: Rect,
        inputs: &Images,
        frames: &[PlacedFrame],
    ) -> Result<Images, Fault> {
        let AuditedGpu { gpu, pool, .. } = &self.device;
        let graph = &self.graph;
        let mut parts_read = vec![Rect::default(); graph.inputs().len()];
        let mut frames_on_host = frames.to_vec();
        for placed in &mut frames_on_host {
            let plan = Plan::for_window(graph, corner, placed.mesh());
            for (part, input) in parts_read.iter_mut().zip(graph.inputs()) {
                *part = part.union(plan[input.image]);
            }
            if let Some(frame @ DeviceFrame::Resident { .. }) = &placed.frame {
                let pending = gpu.request_parts(frame, &[plan.frame_part(graph)])?;
                placed.frame = Some(pending.wait(pool)?.into());
            }
        }
        let mut inputs_on_host = Images::NONE;
        for (input, part) in graph.inputs().iter().zip(parts_read) {
            let rows = gpu.download_rows(inputs.get(input.name)?, part)?;
            inputs_on_host = inputs_on_host.with(input.name, &DeviceImage::Host(rows));
        }
        Cpu::new().run_within(graph, corner, &inputs_on_host, &frames_on_host)
    }

    fn compare(&self, corner: Rect, results: &Images, expected: &Images) -> Result<(), Fault> {
        let graph = &self.graph;
        for (result, region) in graph.results().iter().zip(graph.results_within(corner)) {
            let name = result.name;
            let gpu = &self.device.gpu;
            let on_gpu = gpu.download_rows(results.get(name)?, region.rect)?;
            let on_cpu = Cpu::new().download(expected.get(name)?)?;
            if !measurements_agree(on_gpu.view(), on_cpu.view(), region.rect) {
                let what = format!("a sample of the measurement `{name}` differs from the CPU's");
                return Err(Fault::Wrong(what));
            }
        }
        Ok(())
    }

    fn download_and_run_on_cpu(
        &self,
        inputs: &Images,
        frames: &[PlacedFrame],
    ) -> Result<Images, Fault> {
        let AuditedGpu { gpu, pool, .. } = &self.device;
        let mut inputs_on_host = Images::NONE;
        for input in self.graph.inputs() {
            let planes = gpu.download(inputs.get(input.name)?)?;
            inputs_on_host = inputs_on_host.with(input.name, &DeviceImage::Host(planes));
        }
        let mut frames_on_host = frames.to_vec();
        for frame in frames_on_host
            .iter_mut()
            .flat_map(|placed| &mut placed.frame)
        {
            *frame = DeviceFrame::Host(gpu.download_frame(frame, pool)?);
        }
        self.on_cpu.run(&inputs_on_host, &frames_on_host)
    }
}

/// The part of the canvas that is audited. It holds a whole pixel of each result. In a corner,
/// three quarters of what filters read lie beyond the edges, and so cost nothing.
fn audited_corner(graph: &Graph) -> Rect {
    let mut side = LEAST_CORNER_SIDE;
    for result in graph.results() {
        side = side.max(1 << graph.level(result.image));
    }
    Size::new(side, side)
        .rect()
        .intersect(graph.canvas().rect())
}

#[cfg(test)]
mod tests {
    use florastack_core::graph::{GraphBuilder, Shape};
    use florastack_gpu::{GpuOptions, SourceEdit};
    use florastack_testkit::{assert_close, skip};

    use super::*;

    /// An image of this size stays on the GPU.
    const SIZE: Size = Size::new(301, 299);

    fn blur_twice(device: &dyn Device) -> Result<DeviceImage, Fault> {
        let mut graph = GraphBuilder::new(SIZE);
        let image = graph.input("image", Shape::on_canvas(1));
        let blurred = graph.blur(image, 1.0);
        graph.result("blurred", blurred);
        let program = device.compile(graph.build()?)?;

        let pattern = |_, x: usize, y: usize| ((x * x + 3 * y) % 17) as f32 / 16.0;
        let mut image = device.upload(Arc::new(Planes::from_fn(SIZE, 1, pattern)))?;
        for _ in 0..2 {
            let results = program.run(&Images::NONE.with("image", &image), &[])?;
            image = results.get("blurred")?.clone();
        }
        Ok(image)
    }

    fn audited(options: GpuOptions) -> Result<AuditedGpu, String> {
        Ok(AuditedGpu {
            gpu: Gpu::new(options)?,
            host_inputs: HostInputs::GoToGpu,
            pool: Pool::default(),
        })
    }

    #[test]
    fn a_graph_runs_on_the_gpu_if_it_is_sent_there_and_has_room_and_gives_the_same_anywhere() {
        let sent = match audited(GpuOptions::any()) {
            Ok(device) => device,
            Err(why) => skip!(Gpu, "{why}"),
        };
        let mut not_sent = sent.clone();
        not_sent.host_inputs = HostInputs::StayOnCpu;
        let mut with_no_room = sent.clone();
        with_no_room.gpu.budget = Some(64 << 20);

        let cpu = Cpu::new();
        let expected = cpu.download(&blur_twice(&cpu).unwrap()).unwrap();
        for (device, is_resident) in [(sent, true), (not_sent, false), (with_no_room, false)] {
            let image = blur_twice(&device).unwrap();
            assert_eq!(image.is_resident(), is_resident);
            // This is the tolerance of the case `blur`, for each of the two runs.
            let planes = device.download(&image).unwrap();
            assert_close(planes.samples(), expected.samples(), 2.0 * 8e-6);
        }
    }

    #[test]
    fn a_kernel_that_reads_the_wrong_columns_fails_the_audit() {
        let edit = SourceEdit {
            kernel: "blur",
            text: "clamp(x - area.x0,".into(),
            replacement: "clamp(x + 3 - area.x0,".into(),
        };
        let options = GpuOptions {
            edit: Some(edit),
            ..GpuOptions::any()
        };
        match audited(options) {
            Ok(device) => assert!(matches!(blur_twice(&device), Err(Fault::Wrong(_)))),
            Err(why) => skip!(Gpu, "{why}"),
        }
    }
}
