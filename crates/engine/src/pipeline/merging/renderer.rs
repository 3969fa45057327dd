//! Making one merged picture: the method's first pass, its analysis, and its further passes.

use std::ops::Range;
use std::time::Instant;

use florastack_align::Thumbnail;
use florastack_core::{
    Fault, Image, ImageWriter, Piece, Planes, PlanesWriter, Rect, SampleType, Sink,
};
use florastack_stack::{
    Choices, DEPTH, DepthEvidence, Findings, Pass, SampleEvidence, Settings, Stacker, SurfaceDepth,
};

use super::memory_plan::MemoryPlan;
use super::running_pass::RunningPass;
use super::samples::{Samples, sample, thumbnail_size};
use super::single_frame::blank_picture;
use crate::monitor::Stage;
use crate::pipeline::aligning::geometry::{Geometry, UsedFrame};
use crate::pipeline::reading::frame::DevicePixels;
use crate::pipeline::reading::loader::{FrameLoader, Keep};
use crate::pipeline::setup::{Canvas, Setup};
use crate::runtime::attempt::Attempt;
use crate::runtime::critical_path;
use crate::runtime::failure::Failure;
use crate::runtime::ordered::{in_order, side_by_side};

/// On a GPU, the study of layers takes up to about this many bytes for each pixel of a thumbnail.
const STUDY_BYTES_ON_GPU: usize = 1400;

/// Which merged picture of a stack is wanted. It says nothing about which part of that picture.
#[derive(Clone)]
pub(crate) struct PictureSpec {
    pub settings: Settings,
    /// The used frames among those at these positions are merged.
    pub frames: Range<usize>,
    /// The factor by which the picture is smaller than the stack's canvas: 1, or even.
    pub reduction: usize,
    /// The type of the picture's samples.
    pub sample: SampleType,
    /// Choices from an alignment file, for the canvas at its full size.
    pub stored_choices: Option<Choices>,
    /// The stride of the sampled frames, if it is not to follow from their number. A camera's stack
    /// chose its stride before that number was known.
    pub sample_stride: Option<usize>,
}

/// A first pass that every frame has been through already, while it was being aligned.
pub(crate) struct HeadStart {
    pub pass: RunningPass,
    pub samples: Samples,
}

/// A picture as it lies on the canvas, with what was found in making it.
pub(crate) struct Rendered {
    pub picture: Image,
    pub findings: Findings,
    pub on_gpu: bool,
}

/// The frames of a stack with their places, which is all that any picture is made from.
#[derive(Clone, Copy)]
pub(crate) struct PlacedFrames<'a> {
    pub loader: &'a FrameLoader,
    pub setup: &'a Setup,
    pub geometry: &'a Geometry,
}

/// The making of one picture.
pub(crate) struct Renderer<'a> {
    attempt: &'a Attempt,
    stack: PlacedFrames<'a>,
    spec: &'a PictureSpec,
    keep: Keep,
    /// The frames to merge, in order. There is at least one.
    used: Vec<UsedFrame<'a>>,
    canvas: Canvas,
    stacker: Stacker,
    first_pass: Pass,
    plan: MemoryPlan,
}

impl<'a> Renderer<'a> {
    /// At least one of the frames of `spec` must be a used one.
    pub fn new(
        attempt: &'a Attempt,
        stack: PlacedFrames<'a>,
        spec: &'a PictureSpec,
        keep: Keep,
    ) -> Result<Self, Fault> {
        let mut subject = stack.setup.subject.reduced(spec.reduction);
        subject.encoding.sample = spec.sample;
        let mut settings = spec.settings;
        settings.radius = settings.radius.map(|sigma| sigma / spec.reduction as f32);
        let stacker = Stacker::new(settings, subject);
        let first_pass = stacker.first_pass()?;
        Ok(Self {
            attempt,
            stack,
            spec,
            keep,
            used: stack.geometry.used_among(&spec.frames),
            canvas: stack.setup.canvas(spec.reduction),
            plan: MemoryPlan::new(stack.setup, stack.loader.frame_count(), &first_pass),
            stacker,
            first_pass,
        })
    }

    /// Makes the part `window` of the picture, with all the analysis that the method calls for.
    /// That analysis covers the whole canvas, whatever the window.
    pub fn render(&self, window: Rect, head_start: Option<HeadStart>) -> Result<Rendered, Failure> {
        let started = Instant::now();
        let mut begun = None;
        let samples = match head_start {
            Some(HeadStart { pass, samples }) => {
                begun = Some(pass);
                samples
            }
            None => self.read_samples()?,
        };
        let mut picture = blank_picture(window.size(), &self.stacker.subject().encoding);
        let writer = ImageWriter::new(&mut picture, window);

        let run_first_pass = || self.run_first_pass(window, begun, &writer);
        let study_samples = || self.study_samples(samples);
        // The study keeps few cores busy, so it runs beside the pass if there is memory for both.
        let (first, from_samples) = if self.attempt.budget.has_spare_memory {
            side_by_side(run_first_pass, study_samples)
        } else {
            let first = run_first_pass()?;
            (Ok(first), study_samples())
        };
        let FirstPassOutcome { depth, on_gpu } = first?;
        let mut from_samples = from_samples?;
        let surface_depth = from_samples.surface_depth.take();
        let findings = self.study_depth(depth, surface_depth)?.and(from_samples);

        let timings = &self.attempt.timings;
        timings.add(critical_path::FINISHING, started.elapsed().as_secs_f64());
        for pass in &findings.passes {
            let paint = || self.paint(pass, window, &writer);
            timings.time(critical_path::REFINING, paint)?;
        }
        drop(writer);
        let overlays = &self.stack.setup.overlays;
        overlays.draw(&mut picture, window, self.spec.reduction);
        Ok(Rendered {
            picture,
            findings,
            on_gpu,
        })
    }

    /// Makes the part `window` of the picture, given the `further` passes that an earlier
    /// [`Renderer::render`] found for the same spec. Only what that part depends on is computed.
    pub fn render_again(&self, window: Rect, further: &[Pass]) -> Result<Image, Failure> {
        let mut picture = blank_picture(window.size(), &self.stacker.subject().encoding);
        let writer = ImageWriter::new(&mut picture, window);
        let is_painted_over = further.iter().any(|pass| pass.area.covers(window));
        if !is_painted_over {
            self.paint(&self.first_pass, window, &writer)?;
        }
        for pass in further {
            self.paint(pass, window, &writer)?;
        }
        drop(writer);
        let overlays = &self.stack.setup.overlays;
        overlays.draw(&mut picture, window, self.spec.reduction);
        Ok(picture)
    }

    /// Paints the first pass's picture, if it has one, and gathers its depth, if it has that.
    fn run_first_pass(
        &self,
        window: Rect,
        begun: Option<RunningPass>,
        writer: &ImageWriter,
    ) -> Result<FirstPassOutcome, Failure> {
        let pass = &self.first_pass;
        let mut area = window;
        let mut depth = None;
        if let Some((pixels, channels)) = pass.depth_shape() {
            area = self.canvas.size.rect();
            depth = Some(Planes::new(pixels, channels));
        }

        let depth_writer = depth.as_mut().map(PlanesWriter::new);
        let on_gpu = self.run(pass, area, begun, &|piece: Piece| match &depth_writer {
            Some(depth) if piece.name == DEPTH => depth.write(piece.samples, piece.rect),
            _ => writer.write(piece.samples, piece.rect),
        })?;
        drop(depth_writer);
        Ok(FirstPassOutcome { depth, on_gpu })
    }

    /// Runs a pass where its area meets `window`, and writes its picture.
    fn paint(&self, pass: &Pass, window: Rect, writer: &ImageWriter) -> Result<(), Failure> {
        let area = pass.area.intersect(window);
        self.run(pass, area, None, &|piece: Piece| {
            if piece.name != DEPTH {
                writer.write(piece.samples, piece.rect);
            }
        })?;
        Ok(())
    }

    /// Runs a pass over `area`, band by band, and says whether a GPU did the work. `begun` is the
    /// run for the first band, if that has had its frames already.
    fn run(
        &self,
        pass: &Pass,
        area: Rect,
        mut begun: Option<RunningPass>,
        sink: Sink,
    ) -> Result<bool, Failure> {
        let attempt = self.attempt;
        let mut remaining = area;
        let mut on_gpu = false;
        while !remaining.is_empty() {
            let mut running = match begun.take() {
                Some(running) => running,
                None => self.merge_frames(pass, remaining)?,
            };
            running.close(attempt)?;
            running.deliver(attempt, remaining, sink)?;
            attempt.monitor.check()?;
            remaining = remaining.intersect(running.rest());
            on_gpu = running.is_on_gpu();
            attempt.timings.time("free", || drop(running));
        }
        Ok(on_gpu)
    }

    /// Reads the frames, and takes them through a pass for as much of `area` as fits in memory.
    fn merge_frames(&self, pass: &Pass, area: Rect) -> Result<RunningPass, Failure> {
        let attempt = self.attempt;
        let mut running = RunningPass::new(pass.clone(), area, self.canvas, self.plan);
        let mut done = 0;
        let load = |&frame: &UsedFrame<'a>| (frame, self.load(frame));
        let merge =
            |(frame, pixels): (UsedFrame, Result<DevicePixels, Failure>)| -> Result<(), Failure> {
                running.add(attempt, frame, pixels?)?;
                done += 1;
                Ok(attempt
                    .monitor
                    .tell(Stage::Refining, done, self.used.len())?)
            };
        in_order(&self.used, self.plan.pace(attempt), load, merge)?;
        Ok(running)
    }

    fn load(&self, frame: UsedFrame) -> Result<DevicePixels, Failure> {
        let PlacedFrames { loader, setup, .. } = self.stack;
        let reduction = self.spec.reduction;
        loader.load_for_merging(self.attempt, setup, frame.index, reduction, self.keep)
    }

    /// Reads the frames that the method wants samples of, which may be none.
    fn read_samples(&self) -> Result<Samples, Failure> {
        let loader = self.stack.loader;
        let steps = loader.steps_among(&self.spec.frames);
        let usual_stride = self.stacker.sample_stride(steps);
        let stride = usual_stride.map(|usual| self.spec.sample_stride.unwrap_or(usual));
        let mut samples = Samples::new(stride);
        let mut wanted = self.used.clone();
        wanted.retain(|frame| {
            loader.starts_a_step(frame.index) && samples.wants(frame.placement.slot.focus_step)
        });

        let factor = Thumbnail::factor_for(self.canvas.size);
        let read = |frame: UsedFrame<'a>| -> Result<_, Failure> {
            let pixels = self.load(frame)?.handle();
            let analysis = self.attempt.analysis();
            let thumbnail = analysis
                .analyser
                .thumbnail(&pixels, &self.canvas.tone, factor)?;
            Ok((frame, sample(analysis, &thumbnail)?))
        };
        in_order(wanted, self.plan.pace(self.attempt), read, |outcome| {
            outcome.map(|(frame, sample)| samples.add(sample, frame, self.canvas))
        })?;
        Ok(samples)
    }

    fn study_samples(&self, samples: Samples) -> Result<Findings, Fault> {
        // Repeats are never sampled, and the samples lack nothing without them.
        let is_no_repeat = |frame: &&UsedFrame| self.stack.loader.starts_a_step(frame.index);
        let evidence = SampleEvidence {
            samples: samples.into_frames(),
            frames_used: self.used.iter().filter(is_no_repeat).count(),
            thumbnail_size: thumbnail_size(self.canvas.size),
            factor: Thumbnail::factor_for(self.canvas.size),
            spare_bytes: self.plan.spare_between_passes(self.attempt),
        };
        let study = || {
            let bytes = STUDY_BYTES_ON_GPU * evidence.thumbnail_size.area();
            let device = self.attempt.device_for_study(bytes);
            self.stacker.study_samples(&device, evidence)
        };
        self.attempt.timings.time("layers", study)
    }

    fn study_depth(
        &self,
        accumulator: Option<Planes>,
        surface_depth: Option<SurfaceDepth>,
    ) -> Result<Findings, Fault> {
        let Some(accumulator) = accumulator else {
            return Ok(Findings::default());
        };
        let mut choices = self.spec.stored_choices.clone();
        if let Some(choices) = &mut choices {
            choices.scale *= self.spec.reduction as f32;
        }
        let evidence = DepthEvidence {
            accumulator,
            frames_used: self.used.len(),
            frame_count: self.stack.loader.frames().len(),
            choices,
            surface_depth,
        };
        let device = &self.attempt.analysis().device;
        let study = || self.stacker.study_depth(device, evidence);
        self.attempt.timings.time("depth", study)
    }
}

/// What the first pass leaves, apart from its picture.
struct FirstPassOutcome {
    /// The depth accumulator of the whole canvas, if the pass has one.
    depth: Option<Planes>,
    on_gpu: bool,
}
