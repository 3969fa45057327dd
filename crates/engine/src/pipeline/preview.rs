//! The picture as it builds up: a merge of small copies of the frames, beside the real one.
//!
//! It runs on the CPU, so that showing it never holds up a GPU.

use std::sync::Arc;
use std::time::{Duration, Instant};

use florastack_align::Thumbnail;
use florastack_core::graph::Graph;
use florastack_core::{Device, Fault, Image, ImageWriter, Images, Merge, MergeRequest, Rect};
use florastack_cpu::Cpu;
use florastack_stack::{Method, Stacker};

use super::aligning::geometry::UsedFrame;
use super::merging::single_frame::blank_picture;
use super::reading::frame::DevicePixels;
use super::reading::overviews::Overviews;
use super::setup::{Canvas, Setup};
use crate::runtime::attempt::Attempt;

/// Pictures are made no more often than this.
const INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Preview {
    canvas: Canvas,
    graph: Arc<Graph>,
    /// It begins with the first frame.
    merge: Option<Box<dyn Merge>>,
    last_picture: Option<Instant>,
}

impl Preview {
    /// A preview of the overviews' size, if there are overviews, and otherwise of about that size.
    pub fn new(setup: &Setup, overview_reduction: Option<usize>) -> Result<Self, Fault> {
        let size = setup.subject.canvas;
        let halving = if size.short_side() > 1 { 2 } else { 1 };
        let reduction = overview_reduction.unwrap_or(Thumbnail::factor_for(size).max(halving));
        let stacker = Stacker::new(Method::Auto.into(), setup.subject.reduced(reduction));
        Ok(Self {
            canvas: setup.canvas(reduction),
            graph: stacker.first_pass()?.graph,
            merge: None,
            last_picture: None,
        })
    }

    pub fn add(
        &mut self,
        attempt: &Attempt,
        frame: UsedFrame,
        pixels: &DevicePixels,
        overviews: &Overviews,
    ) -> Result<(), Fault> {
        let reduction = self.canvas.reduction;
        let small = match overviews.get(frame.index, reduction) {
            Some(overview) => overview,
            None => pixels.clone().into_host(attempt)?.reduced(reduction),
        };
        let placed = frame.placement.place(small.on_host(), self.canvas);
        let merge = match &mut self.merge {
            Some(merge) => merge,
            none => {
                let request = MergeRequest {
                    graph: Arc::clone(&self.graph),
                    window: self.canvas.size.rect(),
                    example: &placed,
                };
                let spare_bytes = 0;
                none.insert(Cpu::new().begin(&request, &Images::NONE, spare_bytes)?)
            }
        };
        merge.add(&[placed])
    }

    /// Whether it is time for another picture.
    pub fn is_due(&self) -> bool {
        self.last_picture
            .is_none_or(|last| last.elapsed() >= INTERVAL)
    }

    /// The part `area` of the full canvas so far, upright and as a screen shows it.
    pub fn picture(&mut self, setup: &Setup, area: Rect) -> Result<Image, Fault> {
        let window = area.reduced(self.canvas.reduction);
        let mut picture = blank_picture(window.size(), &setup.subject.encoding);
        let writer = ImageWriter::new(&mut picture, window);
        if let Some(merge) = &mut self.merge {
            merge.finish(window, &|piece| writer.write(piece.samples, piece.rect))?;
        }
        drop(writer);
        self.last_picture = Some(Instant::now());
        Ok(setup.for_screen(&setup.orientation().apply(picture)))
    }
}
