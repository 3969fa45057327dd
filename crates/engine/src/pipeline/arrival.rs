//! A worker thread's part of the first pass: it reads one frame, measures it, and aligns it to its
//! neighbour.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use florastack_align::{Pyramid, Thumbnail};
use florastack_core::Fault;
use florastack_stack::SampledFrame;

use super::aligning::aligner::Observation;
use super::merging::samples::sample;
use super::reading::frame::LoadedFrame;
use super::reading::loader::FrameLoader;
use super::reading::overviews::overview;
use super::setup::Setup;
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;
use crate::source::arrangement::Slot;

/// What a worker thread is to do for one frame.
pub(super) struct Task {
    pub index: usize,
    pub slot: Slot,
    pub wants_sample: bool,
    pub overview_reduction: Option<usize>,
    /// The way to get the pyramid of the frame's neighbour from the worker that reads that.
    pub from_neighbour: Option<Receiver<Arc<Pyramid>>>,
    /// The ways to hand this frame's pyramid on. The reference frame has two neighbours.
    pub to_neighbours: Vec<Sender<Arc<Pyramid>>>,
}

/// A frame with all that a worker could find out about it.
pub(super) struct Arrival {
    pub loaded: LoadedFrame,
    pub observation: Observation,
    pub sample: Option<SampledFrame>,
}

impl Task {
    /// Reads and measures the frame, and aligns it to its neighbour if that can be read.
    pub fn run(
        self,
        attempt: &Attempt,
        loader: &FrameLoader,
        setup: &Setup,
    ) -> Result<Arrival, Failure> {
        let loaded = loader.load(attempt, setup, self.index)?;
        let measure = || self.measure(attempt, loader, setup, loaded);
        let mut arrival = attempt.timings.time("thumbnail", measure)?;
        let pyramid = &arrival.observation.pyramid;
        for neighbour in self.to_neighbours {
            // The neighbour's task is gone if its own frame could not be read.
            let _ = neighbour.send(Arc::clone(pyramid));
        }

        if let Some(from_neighbour) = self.from_neighbour
            && let Ok(neighbour) = from_neighbour.recv()
        {
            let analyser = &attempt.analysis().analyser;
            let align = || analyser.align_pair(&neighbour, pyramid, setup.align);
            arrival.observation.step = Some(attempt.timings.time("align", align)?);
        }
        Ok(arrival)
    }

    fn measure(
        &self,
        attempt: &Attempt,
        loader: &FrameLoader,
        setup: &Setup,
        loaded: LoadedFrame,
    ) -> Result<Arrival, Fault> {
        let analysis = attempt.analysis();
        let analyser = &analysis.analyser;
        let factor = Thumbnail::factor_for(setup.subject.canvas);
        let thumbnail = analyser.thumbnail(&loaded.pixels.handle(), &setup.tone, factor)?;
        if let Some(reduction) = self.overview_reduction {
            let small = overview(attempt, setup, &loaded.pixels, &thumbnail, reduction)?;
            loader.overviews.keep(self.index, small, reduction);
        }
        let pyramid = analyser.pyramid(&thumbnail)?;
        let pyramid = Arc::new(pyramid.with_detail_size(1 << setup.subject.detail));
        let mut sampled = None;
        if self.wants_sample {
            sampled = Some(sample(analysis, &thumbnail)?);
        }
        Ok(Arrival {
            observation: Observation {
                index: self.index,
                slot: self.slot,
                size: loaded.pixels.format().size,
                stored_to_frame: loaded.stored_to_frame,
                sharpness: analyser.sharpness(&pyramid)?,
                pyramid,
                step: None,
            },
            loaded,
            sample: sampled,
        })
    }
}
