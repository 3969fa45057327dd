//! Looking for a GPU that passes the self-test, on a thread of its own.
//!
//! Loading a driver and compiling the kernels takes a good part of a second. The first frames are
//! read meanwhile, and a stack waits for the outcome only when it has work for a GPU.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use florastack_core::catch_quietly;
use florastack_cpu::Cpu;
use florastack_gpu::{Adapter, Gpu, GpuOptions, adapters};

use crate::runtime::address_space::AddressSpace;

/// The self-test has too little work for more threads than this.
const MOST_SELF_TEST_THREADS: usize = 8;
/// A search that is stopped is waited for this long at most, in case its driver hangs.
const LONGEST_WAIT_TO_STOP: Duration = Duration::from_secs(15);

/// One search, which is shared by all clones of a [`Compute`](crate::Compute).
/// Dropping it stops it.
pub(crate) struct Search {
    state: Arc<State>,
    /// The process in which it was started, once it has been.
    started_in: OnceLock<u32>,
}

/// What a search shares with its thread.
struct State {
    /// Whether an adapter that only emulates a GPU will do.
    accepts_software: bool,
    /// Once this is set, no further adapter is opened or tested.
    stopped: AtomicBool,
    outcome: OnceLock<SearchOutcome>,
}

/// What a search found.
#[derive(Default)]
pub(crate) struct SearchOutcome {
    /// The first GPU that passed the self-test. It may have failed since.
    pub gpu: Option<Gpu>,
    /// The adapters that were tried before it.
    pub passed_over: Vec<PassedOver>,
    /// The time until the last adapter that was tried had been opened.
    pub opening_seconds: f64,
    /// The time that compiling its kernels and testing them then took.
    pub testing_seconds: f64,
}

/// An adapter that is not used.
pub(crate) struct PassedOver {
    /// Its name, with its graphics API.
    pub name: String,
    /// How it failed, or `None` if it was not tried because it only emulates a GPU.
    pub failure: Option<String>,
}

impl Search {
    pub fn new(accepts_software: bool) -> Self {
        let state = State {
            accepts_software,
            stopped: AtomicBool::new(false),
            outcome: OnceLock::new(),
        };
        Self {
            state: Arc::new(state),
            started_in: OnceLock::new(),
        }
    }

    /// Starts the search in the background, unless it has been started already.
    pub fn start(&self) {
        self.started_in.get_or_init(|| {
            if AddressSpace::limited(None).is_some_and(|space| !space.has_room_for_driver()) {
                self.state.outcome.get_or_init(without_driver);
                return std::process::id();
            }
            let state = Arc::clone(&self.state);
            let spawned = std::thread::Builder::new().spawn(move || state.run());
            if spawned.is_err() {
                self.state.run();
            }
            std::process::id()
        });
    }

    /// Waits for the search to end.
    pub fn wait(&self) -> &SearchOutcome {
        self.start();
        self.state.outcome.wait()
    }

    /// The outcome, if the search has ended.
    pub fn outcome(&self) -> Option<&SearchOutcome> {
        self.state.outcome.get()
    }

    /// Ends the search after its present step, and waits for that. With Mesa, a process that exits
    /// while a thread loads the driver can hang on the loader's lock, or abort.
    pub fn stop(&self) {
        // A process that was forked has no copy of the thread.
        if self.started_in.get() != Some(&std::process::id()) {
            return;
        }
        self.state.stopped.store(true, Ordering::Relaxed);
        let start = Instant::now();
        // The thread holds the only other reference, and lets go of it last of all.
        while Arc::strong_count(&self.state) > 1 && start.elapsed() < LONGEST_WAIT_TO_STOP {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The outcome where there is no room to load a driver.
fn without_driver() -> SearchOutcome {
    let any = PassedOver {
        name: "the graphics driver".into(),
        failure: Some("`ulimit -v` leaves it less than 3G of addresses".into()),
    };
    SearchOutcome {
        passed_over: vec![any],
        ..SearchOutcome::default()
    }
}

impl State {
    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    fn run(&self) {
        self.outcome.get_or_init(|| self.try_adapters());
    }

    /// Tries the adapters in turn, best first.
    fn try_adapters(&self) -> SearchOutcome {
        let start = Instant::now();
        let mut outcome = SearchOutcome::default();
        for adapter in adapters() {
            if self.is_stopped() {
                break;
            }
            let name = full_name(&adapter);
            if adapter.software && !self.accepts_software {
                let failure = None;
                outcome.passed_over.push(PassedOver { name, failure });
                continue;
            }

            let mut options = GpuOptions::default();
            // An emulated GPU's start is a small part of its time, and not worth a file.
            if !adapter.software {
                options.cache_folder = cache_folder();
            }
            let opened = Gpu::open(adapter, options);
            outcome.opening_seconds = start.elapsed().as_secs_f64();
            let tested = match opened {
                Ok(_) if self.is_stopped() => break,
                Ok(gpu) => self_test(&gpu).map(|()| gpu),
                Err(fault) => Err(format!("it cannot be opened: {fault}")),
            };
            outcome.testing_seconds = start.elapsed().as_secs_f64() - outcome.opening_seconds;

            match tested {
                Ok(gpu) => {
                    outcome.gpu = Some(gpu);
                    break;
                }
                Err(reason) => {
                    let failure = Some(reason);
                    outcome.passed_over.push(PassedOver { name, failure });
                }
            }
        }
        outcome
    }
}

/// FloraStack's part of the folder that the system has for the user's caches.
fn cache_folder() -> Option<PathBuf> {
    let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some(folders.cache_dir().join("florastack"))
}

/// An adapter's name, with its graphics API.
pub(crate) fn full_name(adapter: &Adapter) -> String {
    format!("{} ({})", adapter.name, adapter.backend)
}

fn self_test(gpu: &Gpu) -> Result<(), String> {
    // Stacks wait for the search, so it must come to an end even if the driver causes a panic.
    let test = || catch_quietly(|| gpu.self_test(&Cpu::new())).flatten();

    // The test needs threads of its own, since those of the shared pool may all be waiting for it.
    let threads = rayon::current_num_threads().min(MOST_SELF_TEST_THREADS);
    match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(test),
        Err(_) => test(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_that_is_dropped_leaves_no_thread_in_the_driver() {
        let accepts_software = true;
        let search = Search::new(accepts_software);
        search.start();
        let state = Arc::downgrade(&search.state);
        drop(search);
        assert_eq!(state.strong_count(), 0);
    }
}
