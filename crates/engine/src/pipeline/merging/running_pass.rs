//! One pass on its way through the frames, for one band of the canvas.

use std::sync::Arc;

use florastack_core::{Fault, Merge, MergeRequest, PlacedFrame, Rect, Sink};
use florastack_stack::Pass;

use super::audit::{Audit, Fetcher};
use super::memory_plan::MemoryPlan;
use crate::pipeline::aligning::geometry::UsedFrame;
use crate::pipeline::reading::frame::DevicePixels;
use crate::pipeline::setup::Canvas;
use crate::runtime::attempt::{Attempt, Processor};
use crate::runtime::failure::Failure;

/// A pass that takes frames one by one.
///
/// It chooses its device and allocates its memory only when the first frame comes. So frames are
/// read while a GPU is still being tested.
pub(crate) struct RunningPass {
    pass: Pass,
    /// What is to be rendered in all. If that does not fit in memory, this run covers only the
    /// first band of it.
    area: Rect,
    canvas: Canvas,
    plan: MemoryPlan,
    started: Option<Started>,
}

/// What a pass has once its first frame has come.
struct Started {
    merge: Box<dyn Merge>,
    /// The part of the area that this run covers.
    band: Rect,
    /// The part that is left to further runs.
    rest: Rect,
    /// Frames that wait for the merge's batch to fill.
    waiting: Vec<PlacedFrame>,
    /// There is an audit exactly if the merge runs on a GPU.
    audit: Option<Audit>,
}

impl RunningPass {
    pub fn new(pass: Pass, area: Rect, canvas: Canvas, plan: MemoryPlan) -> Self {
        Self {
            pass,
            area,
            canvas,
            plan,
            started: None,
        }
    }

    pub fn pass(&self) -> &Pass {
        &self.pass
    }

    pub fn is_on_gpu(&self) -> bool {
        let started = self.started.as_ref();
        started.is_some_and(|started| started.audit.is_some())
    }

    /// The part of the area that is left to further runs. It is empty if there is only one band.
    pub fn rest(&self) -> Rect {
        let started = self.started.as_ref();
        started.map(|started| started.rest).unwrap_or_default()
    }

    /// Merges a frame, now or with the next few.
    pub fn add(
        &mut self,
        attempt: &Attempt,
        frame: UsedFrame,
        pixels: DevicePixels,
    ) -> Result<(), Failure> {
        let mut placed = frame.placement.place(pixels.handle(), self.canvas);
        let started = match self.started.take() {
            Some(started) => started,
            None => {
                let start = || self.start(attempt, &placed, &pixels);
                attempt.timings.time("allocate", start)?
            }
        };
        let started = self.started.insert(started);

        // After this, only the merge and the audit hold the frame, and so decide when it is freed.
        if let Some(audit) = &mut started.audit {
            let for_the_audit = placed.clone();
            attempt.timings.time("audit", || audit.add(for_the_audit))?;
            drop(pixels);
        } else {
            placed.frame = Some(pixels.into_host(attempt)?.on_host());
        }
        started.waiting.push(placed);
        if started.waiting.len() >= started.merge.batch() {
            started.merge_waiting(attempt)?;
        }
        Ok(())
    }

    /// Starts the merge for frames like `example`, which has these `pixels`.
    fn start(
        &self,
        attempt: &Attempt,
        example: &PlacedFrame,
        pixels: &DevicePixels,
    ) -> Result<Started, Failure> {
        let processor = attempt.processor();
        match self.start_on(attempt, &processor, example) {
            // A further pass has maps that must be on a GPU whole. If there is no room for those,
            // the CPU makes this pass alone, and the work of the first is kept.
            Err(Failure::Fault(Fault::DoesNotFit(_)))
                if processor.is_gpu && !self.pass.inputs.is_empty() =>
            {
                let on_host = PlacedFrame {
                    frame: Some(pixels.clone().into_host(attempt)?.on_host()),
                    ..example.clone()
                };
                self.start_on(attempt, &Processor::cpu(), &on_host)
            }
            outcome => outcome,
        }
    }

    fn start_on(
        &self,
        attempt: &Attempt,
        processor: &Processor,
        example: &PlacedFrame,
    ) -> Result<Started, Failure> {
        let mut request = MergeRequest {
            graph: Arc::clone(&self.pass.graph),
            window: self.area,
            example,
        };
        let bands = match self.plan.bands(attempt, processor, &request) {
            Ok(bands) => bands,
            // The CPU needs no driver, so it may fit where a GPU does not.
            Err(error) if processor.is_gpu => {
                return Err(Fault::DoesNotFit(error.to_string()).into());
            }
            Err(error) => return Err(error.into()),
        };
        request.window = bands.first;

        let device = &*processor.device;
        let inputs = self.pass.upload_inputs(device)?;
        let merge = device.begin(&request, &inputs, bands.spare_bytes)?;
        attempt.count_pass();
        let mut audit = None;
        if processor.is_gpu {
            let fetcher = Fetcher {
                gpu: processor.gpu.clone(),
                pool: attempt.resources.pool.clone(),
            };
            audit = Some(Audit::begin(&self.pass, &request, fetcher)?);
        }
        Ok(Started {
            merge,
            band: bands.first,
            rest: bands.rest,
            waiting: Vec::new(),
            audit,
        })
    }

    /// Says that no more frames will come, and frees what only taking frames needs. That makes room
    /// for the results.
    pub fn close(&mut self, attempt: &Attempt) -> Result<(), Fault> {
        let Some(started) = &mut self.started else {
            return Ok(());
        };
        started.merge_waiting(attempt)?;
        let on_gpu = started.audit.is_some();
        if on_gpu {
            attempt.note_gpu_memory();
        }
        started.merge.trim();

        // Handing pages back to the system takes a while, and a GPU need not wait for it.
        let pool = attempt.resources.pool.clone();
        if on_gpu && attempt.budget.has_spare_memory {
            rayon::spawn(move || pool.release());
        } else {
            pool.release();
        }
        Ok(())
    }

    /// Gives `sink` the results of the frames so far, where this run's band meets `window`. They
    /// are sound only if no fault is returned. Unless the pass is closed, more frames may follow.
    pub fn deliver(&mut self, attempt: &Attempt, window: Rect, sink: Sink) -> Result<(), Fault> {
        let Some(started) = &mut self.started else {
            return Ok(());
        };
        started.merge_waiting(attempt)?;
        let window = window.intersect(started.band);
        if window.is_empty() {
            return Ok(());
        }

        let merge = &mut *started.merge;
        let timings = &attempt.timings;
        let Some(audit) = &mut started.audit else {
            return timings.time("collapse", || merge.finish(window, sink));
        };
        let excerpts = audit.excerpts(window);
        timings.time("collapse", || {
            merge.finish(window, &|piece| {
                excerpts.copy_from(piece);
                sink(piece);
            })
        })?;
        timings.time("audit", || audit.check(merge, excerpts))
    }
}

impl Started {
    fn merge_waiting(&mut self, attempt: &Attempt) -> Result<(), Fault> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let frames = std::mem::take(&mut self.waiting);
        attempt.timings.time("merge", || self.merge.add(&frames))
    }
}
