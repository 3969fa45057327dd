//! Running a graph on whole images, with all but the small results left on the GPU.

use std::sync::{Arc, Mutex, PoisonError};

use florastack_core::graph::Graph;
use florastack_core::{DeviceImage, Fault, Images, PlacedFrame, Planes, Program};

use super::environment::Environment;
use super::guards::Guards;
use super::whole_images::WholeImages;
use crate::home::Home;
use crate::kernels::choice::check_kernels_exist;
use crate::store::Claim;
use crate::stream::{Fetch, Span, Stream};

/// A result of up to this many bytes goes to the host with the run's one round trip. Further work
/// on so small an image is done there sooner than the GPU could be asked.
const SMALL_RESULT_BYTES: usize = 256 << 10;

/// A graph that is run on the GPU. Any number of threads may run it at once.
pub(crate) struct GpuProgram {
    environment: Environment,
    graph: Arc<Graph>,
    /// One set of buffers serves all runs, because the GPU's queue takes them one after another
    /// anyway. A run holds the lock until it has been submitted, and not while it waits.
    buffers: Mutex<Option<Buffers>>,
}

struct Buffers {
    images: WholeImages,
    _room: Claim,
}

/// A run that has been submitted.
struct Submitted {
    /// The results that stay on the GPU.
    large: Images,
    /// The other results, by name, with room for the samples that `fetch` brings in this order.
    small: Vec<(&'static str, Planes)>,
    fetch: Fetch,
}

impl GpuProgram {
    pub fn new(environment: Environment, graph: Arc<Graph>) -> Self {
        Self {
            environment,
            graph,
            buffers: Mutex::default(),
        }
    }

    fn allocate(&self, stream: &mut Stream, frames: &[PlacedFrame]) -> Result<Buffers, Fault> {
        let environment = &self.environment;
        check_kernels_exist(&self.graph, frames[0].format())?;
        let room = environment.claim(WholeImages::bytes(&self.graph, &frames[0]))?;
        Ok(Buffers {
            images: WholeImages::new(environment, stream, &self.graph, frames)?,
            _room: room,
        })
    }

    fn submit(
        &self,
        stream: &mut Stream,
        inputs: &Images,
        frames: &[PlacedFrame],
    ) -> Result<Submitted, Fault> {
        let mut kept = self.buffers.lock().unwrap_or_else(PoisonError::into_inner);
        // They are put back only after a run that went well, and are otherwise freed.
        let mut buffers = match kept.take() {
            Some(buffers) => buffers,
            None => self.allocate(stream, frames)?,
        };
        let images = &mut buffers.images;
        images.start(stream, inputs)?;
        for placed in frames {
            images.add(stream, placed)?;
        }
        images.finish(stream)?;
        if self.environment.guards == Guards::On {
            Guards::On.check(stream, &images.outputs())?;
        }
        let submitted = self.take_results(stream, images)?;
        *kept = Some(buffers);
        Ok(submitted)
    }

    /// Copies the results out of the buffers that the next run will overwrite.
    fn take_results(&self, stream: &mut Stream, images: &WholeImages) -> Result<Submitted, Fault> {
        let mut large = Images::NONE;
        let mut small = Vec::new();
        let mut small_spans: Vec<Span> = Vec::new();
        for result in self.graph.results() {
            let made = images.result(result.image)?;
            let span = made.span();
            if span.bytes.len() <= SMALL_RESULT_BYTES {
                small.push((result.name, Planes::unset(made.rect, made.channels)));
                small_spans.push(span);
                continue;
            }
            let loan = self.environment.lend(span.bytes.len())?;
            stream.copy(&span, &loan.buffer, 0)?;
            let copy = Home {
                buffer: loan.buffer.clone(),
                offset: 0,
                ..made
            };
            let handle = self.environment.allocations.add_image(copy, Some(loan));
            large = large.with(result.name, &handle);
        }
        Ok(Submitted {
            large,
            small,
            fetch: stream.start_fetching(&small_spans)?,
        })
    }
}

impl Submitted {
    /// Waits for the run, and checks that all its dispatches ran.
    fn wait(self, stream: &mut Stream) -> Result<Images, Fault> {
        let words = stream.finish_fetching(self.fetch)?.words;
        let mut samples: &[f32] = bytemuck::cast_slice(&words);
        let mut results = self.large;
        for (name, mut planes) in self.small {
            let (own, later) = samples.split_at(planes.samples().len());
            planes.samples_mut().copy_from_slice(own);
            results = results.with(name, &DeviceImage::Host(Arc::new(planes)));
            samples = later;
        }
        Ok(results)
    }
}

impl Program for GpuProgram {
    fn run(&self, inputs: &Images, frames: &[PlacedFrame]) -> Result<Images, Fault> {
        let no_frame = [PlacedFrame::default()];
        let frames = if frames.is_empty() { &no_frame } else { frames };
        for placed in frames {
            placed.check(&self.graph)?;
            inputs.check(&self.graph, placed)?;
        }
        let environment = &self.environment;
        let run = |stream: &mut Stream| self.submit(stream, inputs, frames)?.wait(stream);
        environment.context.guarded(|| environment.on_stream(run))
    }
}
