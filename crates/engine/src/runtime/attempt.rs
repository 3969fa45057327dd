//! One call's work, which is tried on the GPU and repeated on the CPU if the GPU fails.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use florastack_core::{Device, Fault};
use florastack_cpu::Cpu;
use florastack_gpu::{Gpu, Timings};

use super::audited_gpu::{AuditedGpu, HostInputs};
use super::budget::Budget;
use super::failure::Failure;
use super::resources::{Analysis, Resources};
use crate::error::{Error, ErrorKind};
use crate::monitor::Monitor;
use crate::options::Options;

/// The means and the records of one call.
pub(crate) struct Attempt {
    pub resources: Resources,
    pub budget: Budget,
    pub monitor: Monitor,
    /// Seconds by activity. They are always taken, but reported only if `times_kernels` is set.
    pub timings: Timings,
    pub started: Instant,
    /// [`Options::timings`].
    times_kernels: bool,
    may_use_gpu: bool,
    /// The fault after which the GPU was given up.
    gpu_fault: Option<Fault>,
    /// It is made once the GPU is ready, with this attempt's budget and clock.
    analysis_with_gpu: OnceLock<Analysis>,
    tally: Tally,
}

/// What the report tells of the work since the last restart.
#[derive(Default)]
struct Tally {
    passes: AtomicUsize,
    /// The most bytes that were seen in use on the GPU.
    gpu_memory: AtomicUsize,
}

/// The device that merges frames.
pub(crate) struct Processor {
    pub device: Arc<dyn Device>,
    /// Whether it is a GPU, whose work must be audited.
    pub is_gpu: bool,
    /// The same device, for the calls that only a real GPU has.
    pub gpu: Option<Gpu>,
}

impl Processor {
    pub fn cpu() -> Self {
        Self {
            device: Arc::new(Cpu::new()),
            is_gpu: false,
            gpu: None,
        }
    }
}

impl Attempt {
    pub fn new(resources: &Resources, options: &Options, monitor: &Monitor) -> Self {
        let compute = &resources.compute;
        Self {
            resources: resources.clone(),
            budget: Budget::new(options),
            monitor: monitor.clone(),
            timings: Timings::default(),
            started: Instant::now(),
            times_kernels: options.timings,
            // A GPU that failed in an earlier call is not tried, so it causes no restart here.
            may_use_gpu: compute.expects_gpu() || compute.stand_in().is_some(),
            gpu_fault: None,
            analysis_with_gpu: OnceLock::new(),
            tally: Tally::default(),
        }
    }

    /// A new attempt with its own clock and tally, which still knows of the GPU's failure, if any.
    pub fn afresh(&self, options: &Options) -> Self {
        let mut fresh = Self::new(&self.resources, options, &self.monitor);
        fresh.may_use_gpu &= self.may_use_gpu;
        fresh.gpu_fault = self.gpu_fault.clone();
        fresh
    }

    /// Runs `work`, and once more without the GPU if that fails in it. So `work` must keep nothing
    /// from a run that ended in a fault.
    pub fn with_restart<T: Send>(
        &mut self,
        mut work: impl FnMut(&Self) -> Result<T, Failure> + Send,
    ) -> Result<T, Error> {
        loop {
            match self.resources.on_threads(|| work(self)) {
                Ok(done) => return Ok(done),
                Err(Failure::Error(error)) => return Err(error),
                Err(Failure::Fault(fault)) if self.may_use_gpu => self.give_up_gpu(fault),
                // Short of a bug, the CPU fails only for want of memory.
                Err(Failure::Fault(fault)) => {
                    return Err(Error::new(ErrorKind::Memory, fault.to_string()));
                }
            }
        }
    }

    fn give_up_gpu(&mut self, fault: Fault) {
        self.resources.compute.blame(&fault);
        self.may_use_gpu = false;
        self.gpu_fault = Some(fault);
        self.analysis_with_gpu = OnceLock::new();
        self.tally = Tally::default();
    }

    /// The fault that made the work start again on the CPU, if there was one.
    pub fn gpu_fault(&self) -> Option<&Fault> {
        self.gpu_fault.as_ref()
    }

    /// The means to measure frames where they are: on the GPU if they stay there, and otherwise on
    /// the CPU. This never waits.
    pub fn analysis(&self) -> &Analysis {
        if let Some(analysis) = self.analysis_with_gpu.get() {
            return analysis;
        }
        match self.ready_gpu() {
            Some(gpu) => {
                let analysis = || Analysis::new(self.audited(gpu, HostInputs::StayOnCpu));
                self.analysis_with_gpu.get_or_init(analysis)
            }
            None => &self.resources.analysis,
        }
    }

    /// The device for much work on small images, which take `bytes` in all. This waits for the
    /// search for a GPU.
    pub fn device_for_study(&self, bytes: usize) -> Arc<dyn Device> {
        match self.awaited_gpu() {
            Some(gpu) if gpu.adapter().is_powerful() && gpu.room() >= bytes => {
                self.audited(gpu, HostInputs::GoToGpu)
            }
            _ => Arc::new(Cpu::new()),
        }
    }

    fn audited(&self, gpu: Gpu, host_inputs: HostInputs) -> Arc<dyn Device> {
        Arc::new(AuditedGpu {
            gpu,
            host_inputs,
            pool: self.resources.pool.clone(),
        })
    }

    /// Whether frames will probably be merged on a GPU. This never waits.
    pub fn expects_gpu(&self) -> bool {
        self.may_use_gpu && self.resources.compute.expects_gpu()
    }

    /// The GPU, if it may be used and has passed its self-test by now. This never waits.
    pub fn ready_gpu(&self) -> Option<Gpu> {
        if !self.may_use_gpu {
            return None;
        }
        let gpu = self.resources.compute.ready_gpu()?;
        Some(self.configured(gpu))
    }

    /// The device to merge on. This waits for the search for a GPU.
    pub fn processor(&self) -> Processor {
        if self.may_use_gpu
            && let Some(device) = self.resources.compute.stand_in()
        {
            return Processor {
                device,
                is_gpu: true,
                gpu: None,
            };
        }
        match self.awaited_gpu() {
            Some(gpu) => Processor {
                device: Arc::new(gpu.clone()),
                is_gpu: true,
                gpu: Some(gpu),
            },
            None => Processor::cpu(),
        }
    }

    /// The GPU, once the search for it has ended. One that has failed since this attempt began is
    /// returned all the same. It refuses its first call, and so whatever it has done for this
    /// attempt is done again.
    pub fn awaited_gpu(&self) -> Option<Gpu> {
        if !self.may_use_gpu {
            return None;
        }
        let wait = || self.resources.compute.wait_for_search();
        let outcome = self.timings.time("start-up: waiting", wait)?;
        Some(self.configured(outcome.gpu.as_ref()?))
    }

    /// The GPU with this attempt's budget and clock.
    fn configured(&self, gpu: &Gpu) -> Gpu {
        let mut gpu = gpu.clone();
        gpu.budget = self.budget.for_gpu(gpu.adapter());
        gpu.timings = self.times_kernels.then(|| self.timings.clone());
        gpu
    }

    /// Records that the frames are being gone through once more.
    pub fn count_pass(&self) {
        self.tally.passes.fetch_add(1, Ordering::Relaxed);
    }

    pub fn passes(&self) -> usize {
        self.tally.passes.load(Ordering::Relaxed)
    }

    /// Records how much of the GPU's memory is in use at this moment.
    pub fn note_gpu_memory(&self) {
        if let Some(bytes) = self.ready_gpu().and_then(|gpu| gpu.memory_in_use()) {
            self.tally.gpu_memory.fetch_max(bytes, Ordering::Relaxed);
        }
    }

    /// The most GPU memory that was noted, in bytes.
    pub fn gpu_memory(&self) -> Option<usize> {
        let bytes = self.tally.gpu_memory.load(Ordering::Relaxed);
        (bytes > 0).then_some(bytes)
    }
}
