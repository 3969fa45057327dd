//! The first trip through the frames, in which each is read, aligned and merged in turn.
//!
//! A folder and a camera drive the same [`FirstPass`]. They differ only in how many frames they
//! give it at a time, and in what order.

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Instant;

use florastack_core::{Fault, Image, ImageWriter, Piece};
use florastack_stack::{PICTURE, Stacker};

use super::aligning::advice::advice;
use super::aligning::aligner::Aligner;
use super::aligning::geometry::{FrameOutcome, Geometry, UsedFrame};
use super::aligning::glances::Glances;
use super::arrival::{Arrival, Task};
use super::merging::memory_plan::MemoryPlan;
use super::merging::renderer::HeadStart;
use super::merging::running_pass::RunningPass;
use super::merging::samples::Samples;
use super::merging::single_frame::blank_picture;
use super::preview::Preview;
use super::reading::loader::FrameLoader;
use super::setup::Setup;
use crate::error::{Error, ErrorKind};
use crate::notice::Notice;
use crate::options::Options;
use crate::runtime::attempt::Attempt;
use crate::runtime::critical_path;
use crate::runtime::failure::Failure;
use crate::runtime::ordered::{Pace, in_order};

/// The first pass of one stack, as far as it has come.
pub(crate) struct FirstPass {
    setup: Arc<Setup>,
    skip_bad: bool,
    plan: MemoryPlan,
    aligner: Aligner,
    glances: Glances,
    /// The merge of the aligned frames. There is none if they are only to be aligned.
    merging: Option<HeadStart>,
    /// The factor by which overviews are smaller than the frames, if they are to be kept.
    overview_reduction: Option<usize>,
    /// The small merge that the monitor is shown, once it has had a frame.
    preview: Option<Preview>,
    /// What was noticed about single frames, in the order in which they came.
    notices: Vec<Notice>,
    /// How many frames have been dealt with in full.
    done: usize,
}

/// What the first pass leaves once it has had every frame.
pub(crate) struct Aligned {
    pub setup: Arc<Setup>,
    pub geometry: Geometry,
    pub notices: Vec<Notice>,
    pub head_start: Option<HeadStart>,
}

impl FirstPass {
    /// A pass that aligns and merges frames at `frame_count` focus steps.
    pub fn new(setup: Setup, options: &Options, frame_count: usize) -> Result<Self, Fault> {
        Self::with_room_for(setup, options, frame_count, frame_count)
    }

    /// A pass for a stack that has `frame_count` frames so far, and may get any number more.
    pub fn for_open_end(
        setup: Setup,
        options: &Options,
        frame_count: usize,
    ) -> Result<Self, Fault> {
        Self::with_room_for(setup, options, frame_count, usize::MAX)
    }

    fn with_room_for(
        setup: Setup,
        options: &Options,
        frame_count: usize,
        most_frames: usize,
    ) -> Result<Self, Fault> {
        let stacker = Stacker::new(options.settings(), setup.subject);
        let pass = stacker.first_pass()?;
        let plan = MemoryPlan::new(&setup, most_frames, &pass);
        let canvas = setup.canvas(1);
        // The crop is not known until the last frame is aligned, so the whole canvas is merged.
        let merging = HeadStart {
            pass: RunningPass::new(pass, canvas.size.rect(), canvas, plan),
            samples: Samples::new(stacker.sample_stride(frame_count)),
        };
        let setup = Arc::new(setup);
        Ok(Self {
            aligner: Aligner::new(Arc::clone(&setup), options),
            glances: Glances::new(setup.reference),
            notices: setup.notices.clone(),
            setup,
            skip_bad: options.skip_bad,
            plan,
            merging: Some(merging),
            overview_reduction: None,
            preview: None,
            done: 0,
        })
    }

    /// The same pass, which is to align frames and not merge them.
    pub fn without_merging(self) -> Self {
        Self {
            merging: None,
            ..self
        }
    }

    /// The same pass, which leaves overviews with the loader if there is a `reduction` for them.
    pub fn with_overviews(self, reduction: Option<usize>) -> Self {
        Self {
            overview_reduction: reduction,
            ..self
        }
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// What has been seen of the focus and the exposure of each frame.
    pub fn glances(&self) -> &Glances {
        &self.glances
    }

    /// The places of the frames so far.
    pub fn geometry(&self) -> &Geometry {
        self.aligner.geometry()
    }

    /// How many frames it has had.
    pub fn frames_done(&self) -> usize {
        self.done
    }

    /// The pace at which the memory allows frames to be read.
    pub fn pace(&self, attempt: &Attempt) -> Pace {
        // This may wait for the GPU that is to decode them.
        let pace = || self.plan.pace(attempt);
        attempt.timings.time(critical_path::WAITING, pace)
    }

    /// Whether it can take further frames after an error, for a stack that now has `frame_count`.
    /// It cannot if a frame was aligned and then not merged, or if it has used one that is gone.
    pub fn can_go_on_with(&self, frame_count: usize) -> bool {
        let order = self.aligner.geometry().order();
        order.len() == self.done
            && self.setup.reference < frame_count
            && order.iter().all(|&index| index < frame_count)
    }

    /// Reads, aligns and merges the frames at `indices`. The reference frame must be the first of
    /// all, and every other frame must come after those between it and the reference frame.
    /// `after_each` is told how many frames have been done.
    pub fn add_frames(
        &mut self,
        attempt: &Attempt,
        loader: &FrameLoader,
        indices: &[usize],
        pace: Pace,
        after_each: impl Fn(usize) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        let setup = Arc::clone(&self.setup);
        let read = |task: Task| (task.index, task.run(attempt, loader, &setup));
        let mut idle_since = Instant::now();
        let tasks = self.tasks(loader, indices);
        in_order(tasks, pace, read, |(index, arrival)| {
            let timings = &attempt.timings;
            timings.add(critical_path::WAITING, idle_since.elapsed().as_secs_f64());
            let take = || self.take(attempt, loader, index, arrival);
            timings.time(critical_path::MERGING, take)?;
            self.done += 1;
            idle_since = Instant::now();
            let is_last = Some(&index) == indices.last();
            if let Some(preview) = &mut self.preview
                && (is_last || preview.is_due())
            {
                let area = self.aligner.geometry().area;
                attempt.monitor.show(preview.picture(&setup, area)?);
            }
            Ok(after_each(self.done)?)
        })
    }

    /// Places and merges a frame, or leaves it out if it could not be read and may be skipped.
    fn take(
        &mut self,
        attempt: &Attempt,
        loader: &FrameLoader,
        index: usize,
        arrival: Result<Arrival, Failure>,
    ) -> Result<(), Failure> {
        match arrival {
            Ok(arrival) => self.place_and_merge(attempt, loader, arrival),
            Err(Failure::Error(error)) if self.may_skip(index, &error) => {
                self.aligner.leave_out(index, error.cause());
                let notice = Notice::frame_left_out(&loader.named(index), error.cause());
                self.notices.push(notice);
                Ok(())
            }
            Err(failure) => Err(failure),
        }
    }

    /// A task for each frame, connected to that of its neighbour on the side of the reference frame
    /// if that is among them too. The workers can then align all pairs at once.
    fn tasks(&self, loader: &FrameLoader, indices: &[usize]) -> Vec<Task> {
        let reference = self.setup.reference;
        let mut tasks: Vec<Task> = Vec::new();
        for &index in indices {
            let is_neighbour = |task: &&mut Task| {
                task.index.abs_diff(index) == 1
                    && task.index.abs_diff(reference) < index.abs_diff(reference)
            };
            let mut from_neighbour = None;
            if let Some(neighbour) = tasks.iter_mut().rfind(is_neighbour) {
                let (sender, receiver) = channel();
                neighbour.to_neighbours.push(sender);
                from_neighbour = Some(receiver);
            }
            let slot = loader.slot(index);
            let wants_step = |merging: &HeadStart| merging.samples.wants(slot.focus_step);
            let wants_step = self.merging.as_ref().is_some_and(wants_step);
            tasks.push(Task {
                index,
                slot,
                wants_sample: wants_step && loader.starts_a_step(index),
                overview_reduction: self.overview_reduction,
                from_neighbour,
                to_neighbours: Vec::new(),
            });
        }
        tasks
    }

    fn may_skip(&self, index: usize, error: &Error) -> bool {
        let is_the_frames_fault = !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Memory);
        self.skip_bad && is_the_frames_fault && index != self.setup.reference
    }

    fn place_and_merge(
        &mut self,
        attempt: &Attempt,
        loader: &FrameLoader,
        arrival: Arrival,
    ) -> Result<(), Failure> {
        let index = arrival.observation.index;
        let named = loader.named(index);
        let analyser = &attempt.analysis().analyser;
        let sharpness = arrival.observation.sharpness.clone();
        let pyramid = Arc::clone(&arrival.observation.pyramid);
        let outcome = self.aligner.add(analyser, arrival.observation)?;
        let geometry = self.aligner.geometry();
        self.glances.add(index, &pyramid, &sharpness, geometry);
        drop(pyramid);
        let placement = match outcome {
            FrameOutcome::Used(placement) => placement,
            FrameOutcome::LeftOut { reason } => {
                self.notices.push(Notice::frame_left_out(&named, &reason));
                return Ok(());
            }
        };
        if placement.has_odd_exposure {
            let [_, green_gain, _] = placement.gain;
            let notice = Notice::exposure_differs(&named, green_gain);
            self.notices.push(notice);
        }
        self.notices.extend(arrival.loaded.notices);

        let Some(HeadStart { pass, samples }) = &mut self.merging else {
            return Ok(());
        };
        let frame = UsedFrame {
            index,
            placement: &placement,
        };
        if attempt.monitor.wants_previews() {
            let preview = match &mut self.preview {
                Some(preview) => preview,
                none => none.insert(Preview::new(&self.setup, self.overview_reduction)?),
            };
            preview.add(attempt, frame, &arrival.loaded.pixels, &loader.overviews)?;
        }
        if let Some(sample) = arrival.sample {
            samples.add(sample, frame, self.setup.canvas(1));
        }
        pass.add(attempt, frame, arrival.loaded.pixels)
    }

    /// Whether [`FirstPass::picture_so_far`] can give a picture, memory permitting.
    pub fn makes_a_picture(&self) -> bool {
        let merging = self.merging.as_ref();
        merging.is_some_and(|merging| merging.pass.pass().has_picture())
    }

    /// The merge of the frames so far, as it lies on the canvas. There is none if the method's
    /// first pass makes no picture, or if it covers only a band.
    pub fn picture_so_far(&mut self, attempt: &Attempt) -> Result<Option<Image>, Fault> {
        let Some(HeadStart { pass, .. }) = &mut self.merging else {
            return Ok(None);
        };
        if !pass.pass().has_picture() || !pass.rest().is_empty() {
            return Ok(None);
        }
        let area = self.aligner.geometry().area;
        let mut picture = blank_picture(area.size(), &self.setup.subject.encoding);
        let writer = ImageWriter::new(&mut picture, area);
        pass.deliver(attempt, area, &|piece: Piece| {
            if piece.name == PICTURE {
                writer.write(piece.samples, piece.rect);
            }
        })?;
        drop(writer);
        self.setup.overlays.draw(&mut picture, area, 1);
        Ok(Some(picture))
    }

    /// Ends the pass, which must have had every frame of `loader`.
    pub fn finish(self, loader: &FrameLoader, options: &Options) -> Aligned {
        let mut geometry = self.aligner.into_geometry();
        let mut notices = self.notices;
        notices.sort_by_key(|notice| notice.frames.first().copied());
        notices.extend(advice(&self.setup, &geometry, loader, &options.leave_out));
        geometry.forget_profiles();
        Aligned {
            setup: self.setup,
            geometry,
            notices,
            head_start: self.merging,
        }
    }
}
