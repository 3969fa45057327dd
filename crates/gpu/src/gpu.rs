//! A GPU as a [`Device`].

use std::sync::Arc;

use florastack_core::graph::Graph;
use florastack_core::{
    Device, DeviceFrame, DeviceImage, Fault, Frame, Images, Merge, MergeRequest, Planes, Pool,
    Program, Rect, Scan,
};

use crate::adapters::{Adapter, adapters};
use crate::allocations::Allocations;
use crate::budget::Budget;
use crate::context::Context;
use crate::kernels::choice::check_kernels_exist;
use crate::options::GpuOptions;
use crate::probe::Probe;
use crate::resident::{self, CompressedFrame, PendingParts};
use crate::run::environment::Environment;
use crate::run::guards::Guards;
use crate::run::merge::GpuMerge;
use crate::run::program::GpuProgram;
use crate::run::tiling::{GpuTiling, MemoryLimits, TileLayout, best_band_count};
use crate::store::Store;
use crate::stream::StreamPool;
use crate::timing::Timings;

/// An open adapter. Clones share it and the images on it, but each has its own settings.
///
/// Where a graph takes named images, it also takes ones that are on the host, and uploads them.
/// A program hands its small results to the host at once, and leaves the others on the GPU.
#[derive(Clone)]
pub struct Gpu {
    context: Arc<Context>,
    allocations: Arc<Allocations>,
    streams: Arc<StreamPool>,
    store: Arc<Store>,
    /// The most GPU memory that a stack may take, in bytes.
    pub budget: Option<usize>,
    /// Collects the time of each kernel and transfer, at the cost of a wait after each submission.
    pub timings: Option<Timings>,
    /// Whether each output is filled with NaN beforehand, and has guard words that are checked.
    pub checked: bool,
    /// For tests: how merges are cut up, whatever the budget.
    pub tiles: Option<TileLayout>,
    /// For tests: notes the variants of the kernels that are dispatched, and may spoil one.
    pub probe: Option<Probe>,
}

impl Gpu {
    /// Opens an adapter. It fails with [`Fault::DoesNotFit`] if the adapter lacks something that
    /// the kernels need.
    pub fn open(adapter: Adapter, options: GpuOptions) -> Result<Self, Fault> {
        Ok(Self {
            context: Arc::new(Context::open(adapter, options)?),
            allocations: Arc::default(),
            streams: Arc::default(),
            store: Arc::default(),
            budget: None,
            timings: None,
            checked: false,
            tiles: None,
            probe: None,
        })
    }

    /// Opens the best adapter that `options` allow, without testing it.
    pub fn new(options: GpuOptions) -> Result<Self, String> {
        let is_allowed = |adapter: &Adapter| options.software || !adapter.software;
        let adapter = adapters().find(is_allowed).ok_or("no adapter was found")?;
        Self::open(adapter, options).map_err(|fault| fault.to_string())
    }

    /// The adapter that was opened.
    pub fn adapter(&self) -> &Adapter {
        &self.context.adapter
    }

    /// Whether reductions use subgroup operations.
    pub fn has_subgroups(&self) -> bool {
        self.context.has_subgroups()
    }

    /// What went wrong, if anything has. It then refuses all work.
    pub fn fault(&self) -> Option<Fault> {
        self.context.fault()
    }

    /// Takes it out of use.
    pub fn condemn(&self, fault: Fault) {
        self.context.condemn(fault);
    }

    /// For tests: loses the device, as a driver's reset would.
    pub fn lose(&self) {
        self.context.device.destroy();
    }

    /// The bytes of GPU memory that are held at present, if the backend tells. Only Vulkan and DX12
    /// do.
    pub fn memory_in_use(&self) -> Option<usize> {
        let report = self.context.device.generate_allocator_report()?;
        Some(report.total_reserved_bytes as usize)
    }

    /// Frees the buffers that wait to be used again.
    pub fn free_idle_buffers(&self) -> Result<(), Fault> {
        self.streams.release();
        self.store.release();
        // wgpu frees a dropped buffer only once the work that uses it has finished.
        self.context.guarded(|| self.context.wait(None))
    }

    /// The bytes of its budget that are for frames which stay on it, and for programs. Merges have
    /// the rest.
    pub fn room(&self) -> usize {
        self.budget().room()
    }

    /// Sends up a JPEG's compressed pixels. It gives `None` if there is no room for them, or if
    /// they are damaged.
    pub fn upload_scan(&self, scan: &Scan) -> Result<Option<CompressedFrame>, Fault> {
        self.if_it_fits(|| resident::upload_scan(&self.environment(), scan))
    }

    /// Decodes them. It gives `None` if there is no room for the frame, or if they are damaged.
    pub fn decompress(&self, compressed: &CompressedFrame) -> Result<Option<DeviceFrame>, Fault> {
        self.if_it_fits(|| resident::decode(&self.environment(), compressed))
    }

    /// Asks for some parts of a frame that is on this GPU, without waiting for them. The frame may
    /// be dropped meanwhile.
    pub fn request_parts(
        &self,
        frame: &DeviceFrame,
        parts: &[Rect],
    ) -> Result<PendingParts, Fault> {
        self.allocating(|| resident::request_parts(&self.environment(), frame, parts))
    }

    /// The frame with the samples of `source` in those `parts` that [`Gpu::request_parts`] gave for
    /// it. They are changed in place, so there must be no other handle to the frame.
    pub fn replace_parts(
        &self,
        frame: DeviceFrame,
        parts: &[Rect],
        source: &Frame,
    ) -> Result<DeviceFrame, Fault> {
        self.allocating(|| resident::replace_parts(&self.environment(), &frame, parts, source))
    }

    /// The rows of an image that cross `part`, and no others.
    pub fn download_rows(&self, image: &DeviceImage, part: Rect) -> Result<Arc<Planes>, Fault> {
        let home = match image {
            DeviceImage::Host(planes) => return Ok(Arc::clone(planes)),
            DeviceImage::Resident { allocation, .. } => self.allocations.image(allocation)?,
        };
        let rows = Rect::new(home.rect.x0, part.y0, home.rect.x1, part.y1);
        let mut planes = Planes::unset(rows, home.channels);
        let bytes = bytemuck::cast_slice_mut(planes.samples_mut());
        let source = home.span_of_rows(rows);
        let environment = self.environment();
        self.allocating(|| environment.on_stream(|stream| stream.download(&source, bytes)))?;
        Ok(Arc::new(planes))
    }

    /// Into how many bands of rows a merge is best cut, if its frames are decoded here again for
    /// each band. That is cheaper than moving accumulators to the host and back.
    pub fn best_band_count(&self, request: &MergeRequest) -> usize {
        best_band_count(request, self.limits())
    }

    /// How a merge would be cut up.
    pub fn tiling(&self, request: &MergeRequest) -> Result<GpuTiling, Fault> {
        self.tiling_within(request, self.limits().budget)
    }

    pub(crate) fn environment(&self) -> Environment {
        Environment {
            context: Arc::clone(&self.context),
            allocations: Arc::clone(&self.allocations),
            streams: Arc::clone(&self.streams),
            store: Arc::clone(&self.store),
            room: self.room(),
            timings: self.timings.clone(),
            guards: if self.checked {
                Guards::On
            } else {
                Guards::Off
            },
            probe: self.probe.clone(),
        }
    }

    fn budget(&self) -> Budget {
        Budget {
            stated: self.budget,
            memory: self.adapter().memory,
        }
    }

    fn limits(&self) -> MemoryLimits {
        MemoryLimits {
            budget: self.budget().for_merge(),
            largest_buffer: self.context.largest_buffer,
        }
    }

    /// The tiling of a merge that may take `budget` bytes.
    fn tiling_within(&self, request: &MergeRequest, budget: usize) -> Result<GpuTiling, Fault> {
        check_kernels_exist(&request.graph, request.example.format())?;
        request.example.check(&request.graph)?;
        let limits = MemoryLimits {
            budget,
            ..self.limits()
        };
        match self.tiles {
            Some(layout) => Ok(GpuTiling::new(request, layout, limits.budget)),
            None => GpuTiling::within(request, limits),
        }
    }

    /// Runs `work`, which allocates. If the memory runs out, this frees what it can and gives
    /// `None`.
    fn try_allocating<T>(
        &self,
        work: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        match self.context.guarded(work) {
            Err(Fault::OutOfMemory) if self.fault().is_none() => {
                self.free_idle_buffers()?;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Runs `work`, and once more if the memory runs out, since that may be a passing failure.
    fn allocating<T>(&self, mut work: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
        match self.try_allocating(&mut work)? {
            Some(outcome) => Ok(outcome),
            None => self.try_allocating(work)?.ok_or(Fault::OutOfMemory),
        }
    }

    /// Runs `work`, which the CPU can do instead if there is no room for it.
    fn if_it_fits<T>(
        &self,
        work: impl FnMut() -> Result<Option<T>, Fault>,
    ) -> Result<Option<T>, Fault> {
        match self.allocating(work) {
            Err(Fault::OutOfMemory | Fault::DoesNotFit(_)) if self.fault().is_none() => Ok(None),
            outcome => outcome,
        }
    }
}

impl Device for Gpu {
    fn upload(&self, planes: Arc<Planes>) -> Result<DeviceImage, Fault> {
        let environment = self.environment();
        let upload = || environment.on_stream(|stream| environment.upload(stream, &planes));
        Ok(self.allocations.add_image(self.allocating(upload)?, None))
    }

    fn download(&self, image: &DeviceImage) -> Result<Arc<Planes>, Fault> {
        self.download_rows(image, image.size().rect())
    }

    fn decode(&self, scan: &Scan) -> Result<Option<DeviceFrame>, Fault> {
        match self.upload_scan(scan)? {
            Some(compressed) => self.decompress(&compressed),
            None => Ok(None),
        }
    }

    fn download_frame(&self, frame: &DeviceFrame, pool: &Pool) -> Result<Arc<Frame>, Fault> {
        if let DeviceFrame::Host(frame) = frame {
            return Ok(Arc::clone(frame));
        }
        let download = || resident::download(&self.environment(), frame, pool);
        Ok(Arc::new(self.allocating(download)?))
    }

    fn compile(&self, graph: Arc<Graph>) -> Result<Arc<dyn Program>, Fault> {
        self.context.check()?;
        Ok(Arc::new(GpuProgram::new(self.environment(), graph)))
    }

    fn begin(
        &self,
        request: &MergeRequest,
        inputs: &Images,
        spare_bytes: usize,
    ) -> Result<Box<dyn Merge>, Fault> {
        inputs.check(&request.graph, request.example)?;
        let allocate = |tiling: &GpuTiling| {
            let environment = self.environment();
            GpuMerge::new(environment, request, inputs, tiling.clone(), spare_bytes)
        };

        // The first failure may be a passing one, so the first tiling is tried twice.
        let mut tiling = self.tiling(request)?;
        if let Some(merge) = self.try_allocating(|| allocate(&tiling))? {
            return Ok(Box::new(merge));
        }
        loop {
            if let Some(merge) = self.try_allocating(|| allocate(&tiling))? {
                return Ok(Box::new(merge));
            }
            if self.tiles.is_some() {
                return Err(Fault::OutOfMemory);
            }
            // The card has less than was thought, so each further tiling is a third smaller.
            let smaller = self.tiling_within(request, tiling.bytes / 3 * 2);
            tiling = smaller.map_err(|_| Fault::OutOfMemory)?;
        }
    }

    fn host_bytes(&self, request: &MergeRequest) -> usize {
        match self.tiling(request) {
            Ok(tiling) if self.adapter().discrete => tiling.bytes_beside_card(),
            Ok(tiling) => tiling.spilled_bytes() + tiling.bytes + self.room(),
            // The merge will not begin, so it needs nothing.
            Err(_) => 0,
        }
    }
}
