//! What a stack and everything that is made from it share: devices, threads and buffers.

use std::sync::Arc;

use florastack_align::Analyser;
use florastack_core::{Device, Pool};
use florastack_cpu::Cpu;
use florastack_stack::{NoiseMeter, Sampler};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::compute::Compute;
use crate::error::Error;
use crate::options::Options;

/// The long-lived means of a stack. Clones share them.
#[derive(Clone)]
pub(crate) struct Resources {
    /// What merges run on.
    pub compute: Compute,
    /// Buffers for frames, which are reused from one frame to the next.
    pub pool: Pool,
    /// For as long as no GPU is in use.
    pub analysis: Arc<Analysis>,
    /// Threads of its own, if the options ask for another number than rayon's current pool has.
    threads: Option<Arc<ThreadPool>>,
    thread_count: usize,
}

/// The compiled graphs that measure frames, as opposed to merging them.
pub(crate) struct Analysis {
    /// What they run on.
    pub device: Arc<dyn Device>,
    /// For thumbnails, alignment and dust.
    pub analyser: Analyser,
    pub noise_meter: NoiseMeter,
    /// For the frames that are kept small for the search for occlusion.
    pub sampler: Sampler,
}

impl Analysis {
    pub fn on_cpu() -> Self {
        Self::new(Arc::new(Cpu::new()))
    }

    pub fn new(device: Arc<dyn Device>) -> Self {
        Self {
            analyser: Analyser::new(Arc::clone(&device)),
            noise_meter: NoiseMeter::new(Arc::clone(&device)),
            sampler: Sampler::new(Arc::clone(&device)),
            device,
        }
    }
}

impl Resources {
    pub fn new(compute: &Compute, options: &Options) -> Result<Self, Error> {
        let mut threads = None;
        if let Some(count) = options.threads
            && count != rayon::current_num_threads()
        {
            let pool = ThreadPoolBuilder::new().num_threads(count).build();
            let refused = |error| Error::options(format!("the threads cannot be started: {error}"));
            threads = Some(Arc::new(pool.map_err(refused)?));
        }
        Ok(Self {
            compute: compute.clone(),
            pool: Pool::default(),
            analysis: Arc::new(Analysis::on_cpu()),
            threads,
            thread_count: options.threads.unwrap_or_else(rayon::current_num_threads),
        })
    }

    /// How many threads may work at once.
    pub fn thread_count(&self) -> usize {
        self.thread_count
    }

    /// Whether the options ask for another number of threads than there would be anyway.
    pub fn has_own_threads(&self) -> bool {
        self.threads.is_some()
    }

    /// Runs `work` so that whatever it does in parallel is done on these threads.
    pub fn on_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }
}
