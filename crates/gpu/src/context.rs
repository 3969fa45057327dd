//! An open device, with the only calls that wait for it or allocate on it.
//!
//! wgpu reports trouble in several ways. A device that is lost during a submission is silent but
//! for a callback. Loss during a wait panics, and so does running out of memory outside an error
//! scope. Here each of those becomes a [`Fault`], and the first one takes the device out of use.
//!
//! On Metal, wgpu never reads whether a command buffer succeeded, so one that failed seems to have
//! finished. Only the dispatch counter and the audit notice that.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use florastack_core::{Fault, catch_quietly};
use wgpu::{Buffer, BufferUsages, Features};

use crate::adapters::Adapter;
use crate::options::GpuOptions;
use crate::pipelines::{Pipelines, STORAGE_BINDINGS};

/// Each wait is for a few submissions, which take milliseconds on a GPU. So one that takes this
/// long has hung.
const TIMEOUT: Duration = Duration::from_secs(15);
/// An emulated GPU, perhaps on a busy machine, is given much longer.
const SOFTWARE_TIMEOUT: Duration = Duration::from_secs(300);
/// Small buffers share blocks of this size, and larger ones have their own. So little memory is
/// held that is not in use.
pub(crate) const BLOCK_BYTES: usize = 4 << 20;
/// The most threads in any kernel's workgroup.
const WORKGROUP_THREADS: u32 = 256;
/// The most shared memory that any kernel's workgroup uses, which `warp` does.
const WORKGROUP_BYTES: u32 = 16 << 10;

/// A wgpu device with its kernels, and what has gone wrong with it.
pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pipelines: Pipelines,
    pub adapter: Adapter,
    pub options: GpuOptions,
    /// The most bytes that one buffer may have.
    pub largest_buffer: usize,
    /// The first thing that went wrong.
    fault: Arc<OnceLock<Fault>>,
}

impl Context {
    /// Fails with [`Fault::DoesNotFit`] if the adapter lacks something that the kernels need.
    pub fn open(adapter: Adapter, options: GpuOptions) -> Result<Self, Fault> {
        check_abilities(&adapter)?;
        let limits = adapter.inner.limits();
        let mut wanted_features = Features::TIMESTAMP_QUERY | Features::PIPELINE_CACHE;
        if !options.no_subgroups {
            // DX12 offers this only with DXC, so FXC never sees a kernel that needs it.
            wanted_features |= Features::SUBGROUP;
        }
        let block_bytes = BLOCK_BYTES as u64;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.inner.features() & wanted_features,
            required_limits: limits.clone(),
            // Only Vulkan and DX12 have blocks. On Metal and GL, each buffer is the driver's own.
            memory_hints: wgpu::MemoryHints::Manual {
                suballocated_device_memory_block_size: block_bytes..block_bytes,
            },
            ..Default::default()
        };
        let request = || pollster::block_on(adapter.inner.request_device(&descriptor));
        let (device, queue) = catch_quietly(request)
            .map_err(Fault::Lost)?
            .map_err(|error| Fault::Refused(error.to_string()))?;

        let fault = record_faults(&device);
        // Kernels count bytes in an `i32`.
        let largest_buffer = limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size)
            .min(i32::MAX as u64);
        Ok(Self {
            pipelines: Pipelines::new(&device, &options),
            largest_buffer: largest_buffer as usize,
            device,
            queue,
            adapter,
            options,
            fault,
        })
    }

    /// What went wrong, if anything has.
    pub fn fault(&self) -> Option<Fault> {
        self.fault.get().cloned()
    }

    /// Fails if anything has gone wrong.
    pub fn check(&self) -> Result<(), Fault> {
        match self.fault() {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }

    /// Takes the device out of use, and returns the first fault that it had. Its kernels may be to
    /// blame, so they are not kept for the next run.
    pub fn condemn(&self, fault: Fault) -> Fault {
        if let Some(cache) = &self.pipelines.cache {
            cache.discard();
        }
        self.fault.get_or_init(|| fault).clone()
    }

    /// Runs calls into wgpu, which may panic when the device is lost. A fault takes the device out
    /// of use, unless it only means that the work was too large or made no sense.
    pub fn guarded<T>(&self, calls: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        self.check()?;
        let outcome = catch_quietly(calls).unwrap_or_else(|panic| Err(Fault::Lost(panic)));
        match outcome {
            Ok(_) | Err(Fault::OutOfMemory | Fault::DoesNotFit(_) | Fault::Invalid(_)) => {
                self.check()?;
                outcome
            }
            Err(fault) => Err(self.condemn(fault)),
        }
    }

    /// Waits until a submission has finished, or with `None` until all have.
    pub fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<(), Fault> {
        self.check()?;
        let poll = |timeout| {
            self.device.poll(wgpu::PollType::Wait {
                submission_index: submission.clone(),
                timeout: Some(timeout),
            })
        };
        let start = Instant::now();
        poll_until(self.timeout(), || start.elapsed(), poll)?;
        self.check()
    }

    /// How long a wait may take before the device counts as hung.
    pub fn timeout(&self) -> Duration {
        if self.adapter.software {
            SOFTWARE_TIMEOUT
        } else {
            TIMEOUT
        }
    }

    /// A buffer of at least `bytes`, in whole words.
    pub fn buffer(&self, bytes: usize, usage: BufferUsages) -> Result<Buffer, Fault> {
        if bytes > self.largest_buffer {
            let why = format!("a buffer of {bytes} bytes is past the adapter's limit");
            return Err(Fault::DoesNotFit(why));
        }
        // Each thread has its own error scopes, so this one hears of no other thread's buffers.
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes.max(1).next_multiple_of(size_of::<u32>()) as u64,
            usage,
            mapped_at_creation: false,
        });
        match pollster::block_on(scope.pop()) {
            Some(_) => Err(Fault::OutOfMemory),
            None => Ok(buffer),
        }
    }

    /// A buffer that kernels read and write.
    pub fn storage(&self, bytes: usize) -> Result<Buffer, Fault> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.buffer(bytes, usage)
    }

    /// Whether the kernels may use subgroup operations.
    pub fn has_subgroups(&self) -> bool {
        self.device.features().contains(Features::SUBGROUP)
    }

    /// Whether the GPU can time its own dispatches.
    pub fn has_timestamps(&self) -> bool {
        self.device.features().contains(Features::TIMESTAMP_QUERY)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // wgpu's own drop waits for the queue without limit. It panics if work is left, and aborts
        // the process on any error but a loss. So a device that has failed is leaked.
        if self.guarded(|| self.wait(None)).is_err() {
            std::mem::forget(self.queue.clone());
            std::mem::forget(self.device.clone());
        }
    }
}

/// Calls `poll` with the time that is left, until it succeeds or `elapsed` reaches `timeout`.
///
/// One call is not enough on GL. There wgpu cuts a timeout down to what fits an `i32` of
/// nanoseconds, and so gives up after 2.1 seconds, whatever it was asked for.
fn poll_until(
    timeout: Duration,
    elapsed: impl Fn() -> Duration,
    poll: impl Fn(Duration) -> Result<wgpu::PollStatus, wgpu::PollError>,
) -> Result<(), Fault> {
    loop {
        let left = timeout.saturating_sub(elapsed());
        if left.is_zero() {
            return Err(Fault::Hung);
        }
        match poll(left) {
            Ok(_) => return Ok(()),
            Err(wgpu::PollError::Timeout) => continue,
            Err(other) => return Err(Fault::Lost(other.to_string())),
        }
    }
}

/// Checks that an adapter can run the kernels.
fn check_abilities(adapter: &Adapter) -> Result<(), Fault> {
    let limits = adapter.inner.limits();
    let flags = adapter.inner.get_downlevel_capabilities().flags;
    let is_able = flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        && limits.max_storage_buffers_per_shader_stage as usize >= STORAGE_BINDINGS
        && limits.max_compute_invocations_per_workgroup >= WORKGROUP_THREADS
        && limits.max_compute_workgroup_storage_size >= WORKGROUP_BYTES;
    if !is_able {
        let why = "the adapter has no compute shaders, or too small ones";
        return Err(Fault::DoesNotFit(why.into()));
    }

    // On Linux, wgpu asks for OpenGL 3.3. Mesa then gives its newest version, but NVIDIA gives
    // exactly that one, and compute shaders came with 4.3. On Windows it asks for the newest. It
    // reports `GL_VERSION` as the driver's description, which so starts with the version.
    let is_version = |version: &&str| adapter.driver.starts_with(version);
    if adapter.backend == "GL" && ["3.", "4.0", "4.1", "4.2"].iter().any(is_version) {
        let why = format!("OpenGL {} has no compute shaders", adapter.driver);
        return Err(Fault::DoesNotFit(why));
    }
    Ok(())
}

/// Has wgpu's callbacks put the first fault that they hear of in the cell that is returned.
fn record_faults(device: &wgpu::Device) -> Arc<OnceLock<Fault>> {
    let fault = Arc::new(OnceLock::new());

    // A loss during a submission shows nowhere else: later maps succeed, with stale bytes.
    let on_loss = Arc::clone(&fault);
    device.set_device_lost_callback(move |_, why| {
        on_loss.get_or_init(|| Fault::Lost(why));
    });

    let on_error = Arc::clone(&fault);
    device.on_uncaptured_error(Arc::new(move |error| {
        on_error.get_or_init(|| fault_of(&error));
    }));
    fault
}

fn fault_of(error: &wgpu::Error) -> Fault {
    if matches!(error, wgpu::Error::OutOfMemory { .. }) {
        return Fault::OutOfMemory;
    }
    let message = error.to_string();
    let on_one_line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    Fault::Refused(on_one_line)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Waits, by a clock of its own, for work of this many seconds on a backend whose polls give up
    /// after two.
    fn wait_for_work(seconds: u64) -> Result<(), Fault> {
        let clock = Cell::new(Duration::ZERO);
        let poll = |timeout: Duration| {
            clock.set(clock.get() + timeout.min(Duration::from_secs(2)));
            if clock.get() < Duration::from_secs(seconds) {
                return Err(wgpu::PollError::Timeout);
            }
            Ok(wgpu::PollStatus::WaitSucceeded)
        };
        poll_until(Duration::from_secs(15), || clock.get(), poll)
    }

    #[test]
    fn a_device_is_hung_after_the_whole_timeout_and_not_when_one_poll_gives_up() {
        assert_eq!(wait_for_work(1), Ok(()));
        assert_eq!(wait_for_work(15), Ok(()));
        assert_eq!(wait_for_work(16), Err(Fault::Hung));
    }
}
