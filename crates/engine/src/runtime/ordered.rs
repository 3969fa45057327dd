//! Making things on several threads, a bounded number ahead, and using them in order.
//!
//! This is how frames are streamed. Worker threads read the next few while the calling thread
//! merges one, and the bound keeps memory from growing with the length of the stack.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

/// How much is done at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// How many threads make things.
    pub workers: usize,
    /// How many things may be made or in the making, beside the one in use.
    pub ahead: usize,
}

impl Pace {
    /// The calling thread makes each thing just before it uses it.
    pub const ONE_AT_A_TIME: Self = Self {
        workers: 0,
        ahead: 0,
    };
}

/// A task that waits for a worker.
struct Assignment<Task, Product> {
    task: Task,
    reply: Sender<Product>,
}

/// What the workers share.
struct Queue<Task, Product> {
    assignments: Mutex<Receiver<Assignment<Task, Product>>>,
    /// Once this is set, the remaining tasks are dropped and not done.
    abandoned: AtomicBool,
}

/// Calls `make` on each task, and `take` on each product in the order of the tasks, until `take`
/// fails. Tasks start in order too, so one may wait for an earlier one without a deadlock.
pub(crate) fn in_order<Task: Send, Product: Send, Error>(
    tasks: impl IntoIterator<Item = Task>,
    pace: Pace,
    make: impl Fn(Task) -> Product + Sync,
    mut take: impl FnMut(Product) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut tasks = tasks.into_iter();
    if pace.ahead == 0 {
        return tasks.try_for_each(|task| take(make(task)));
    }

    let (assignments, receiver) = channel();
    let queue = Queue {
        assignments: Mutex::new(receiver),
        abandoned: AtomicBool::new(false),
    };
    std::thread::scope(|scope| {
        for _ in 0..pace.workers.clamp(1, pace.ahead) {
            scope.spawn(|| queue.work(&make));
        }
        // This closure owns the sending end. When it is dropped, the workers run out of work, which
        // is what lets the scope end.
        let mut assign_next = move || {
            let task = tasks.next()?;
            let (reply, product) = channel();
            assignments.send(Assignment { task, reply }).ok()?;
            Some(product)
        };

        let first_few = std::iter::from_fn(&mut assign_next).take(pace.ahead);
        let mut awaited: VecDeque<Receiver<Product>> = first_few.collect();
        while let Some(next) = awaited.pop_front() {
            // A product is missing only if its worker panicked, which the scope then passes on.
            let Ok(product) = next.recv() else {
                break;
            };
            awaited.extend(assign_next());
            if let Err(error) = take(product) {
                queue.abandoned.store(true, Ordering::Relaxed);
                return Err(error);
            }
        }
        Ok(())
    })
}

impl<Task, Product> Queue<Task, Product> {
    /// The life of one worker.
    fn work(&self, make: impl Fn(Task) -> Product) {
        while let Some(Assignment { task, reply }) = self.next() {
            if !self.abandoned.load(Ordering::Relaxed) {
                // If nobody waits for the product any more, it is simply dropped.
                let _ = reply.send(make(task));
            }
        }
    }

    fn next(&self) -> Option<Assignment<Task, Product>> {
        let assignments = self.assignments.lock();
        let assignments = assignments.unwrap_or_else(PoisonError::into_inner);
        assignments.recv().ok()
    }
}

/// Runs `here` on this thread while `beside` runs on another.
pub(crate) fn side_by_side<Here, Beside: Send>(
    here: impl FnOnce() -> Here,
    beside: impl FnOnce() -> Beside + Send,
) -> (Here, Beside) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(beside);
        let from_here = here();
        match thread.join() {
            Ok(from_beside) => (from_here, from_beside),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
