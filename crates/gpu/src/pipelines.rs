//! Compiling the kernels for one device, and the bindings that they all share.

use std::sync::OnceLock;

use florastack_core::Fault;
use florastack_shaders::{KERNELS, Kernel, MOST_INPUTS};
use wgpu::{BindingType, BufferBindingType, ComputePipeline};

use crate::kernel_cache::KernelCache;
use crate::options::{GpuOptions, SourceEdit};

/// The room for a dispatch's job, and that for its parameters. It is a multiple of any adapter's
/// alignment for uniforms, which every backend keeps to a power of two up to 256.
pub(crate) const UNIFORM_BYTES: usize = 256;
/// A kernel binds its inputs, its output and the dispatch counter.
pub(crate) const STORAGE_BINDINGS: usize = MOST_INPUTS + 2;

/// The kernels of one device, each of which is compiled when it is first needed.
pub(crate) struct Pipelines {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    edit: Option<SourceEdit>,
    pub cache: Option<KernelCache>,
    /// In the order of [`KERNELS`].
    compiled: Vec<OnceLock<ComputePipeline>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, options: &GpuOptions) -> Self {
        let cache_folder = options.cache_folder.as_deref();
        Self {
            device: device.clone(),
            layout: shared_layout(device),
            edit: options.edit.clone(),
            cache: cache_folder.and_then(|folder| KernelCache::open(device, folder)),
            compiled: KERNELS.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The layout of every kernel's bindings.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// The compiled kernel. Different kernels may be compiled by different threads at once.
    pub fn get(&self, kernel: &Kernel) -> Result<&ComputePipeline, Fault> {
        match KERNELS.iter().position(|known| known.name == kernel.name) {
            Some(position) => Ok(self.compiled[position].get_or_init(|| self.compile(kernel))),
            None => Err(no_kernel(kernel.name)),
        }
    }

    fn compile(&self, kernel: &Kernel) -> ComputePipeline {
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&self.layout)],
            immediate_size: 0,
        };
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(kernel.name),
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            module: &self.module(kernel),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                // Every kernel writes its shared memory before it reads it.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: self.cache.as_ref().map(|cache| &cache.pipelines),
        };
        // The backend's compiler runs here. If it refuses the kernel, wgpu still returns a
        // pipeline, and tells the device's error callback, which takes the device out of use.
        self.device.create_compute_pipeline(&descriptor)
    }

    #[expect(unsafe_code)]
    fn module(&self, kernel: &Kernel) -> wgpu::ShaderModule {
        let mut source = kernel.source();
        if let Some(edit) = &self.edit
            && edit.kernel == kernel.name
        {
            edit.apply(&mut source);
        }
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(kernel.name),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: Bounds checks stay on. Every loop in the kernels counts towards a fixed end, or
        // in the JPEG kernels takes at least one bit of a finite piece at each turn. So none needs
        // the counter that wgpu would add to make it end.
        unsafe { self.device.create_shader_module_trusted(descriptor, checks) }
    }
}

/// The kernel of this name, or the fault that says that a GPU cannot do this operation.
pub(crate) fn kernel_named(name: &str) -> Result<&'static Kernel, Fault> {
    florastack_shaders::kernel(name).ok_or_else(|| no_kernel(name))
}

fn no_kernel(name: &str) -> Fault {
    Fault::DoesNotFit(format!("it has no kernel for the operation `{name}`"))
}

/// The bindings of all kernels: the job, the parameters, the inputs, the output and the counter.
fn shared_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    // The uniforms of many dispatches lie in one buffer, and each dispatch gives its offsets.
    let uniform = BindingType::Buffer {
        ty: BufferBindingType::Uniform,
        has_dynamic_offset: true,
        min_binding_size: wgpu::BufferSize::new(UNIFORM_BYTES as u64),
    };
    let storage = |read_only| BindingType::Buffer {
        ty: BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let mut types = vec![uniform; 2];
    types.extend([storage(true); MOST_INPUTS]);
    types.extend([storage(false); 2]);

    let mut entries = Vec::new();
    for (binding, ty) in (0..).zip(types) {
        entries.push(wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        });
    }
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
