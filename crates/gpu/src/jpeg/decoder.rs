//! The two halves of decoding a JPEG: uploading its scan and finding where each piece starts, and
//! then making the samples. The second half can be done again without the first.

use std::cell::RefCell;
use std::sync::Arc;

use florastack_core::{Fault, FrameFormat, Scan, Size, Transfer};
use wgpu::Buffer;

use super::coded::prepare;
use super::first_units::FirstUnits;
use crate::allocations::DecodedFrame;
use crate::kernels::job::Job;
use crate::kernels::jpeg::JpegParams;
use crate::pipelines::kernel_named;
use crate::run::environment::Environment;
use crate::store::LentBuffer;
use crate::stream::{Dispatch, Span, Stream};

/// A piece that starts out of step is nearly always in step by its end, so each round settles all
/// but a few per cent of what is left. A scan that is still unsettled after these goes to the CPU.
const SYNC_ROUNDS: usize = 16;
/// The words of the record that the kernels keep for each piece.
const RECORD_WORDS: usize = 10;

thread_local! {
    /// The kernels' input on the host. A thread that reads one frame after another reuses it.
    static WORDS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// The compressed pixels of a JPEG on the GPU, with the record of each piece.
pub(crate) struct UploadedScan {
    pub format: FrameFormat,
    coded: LentBuffer,
    records: LentBuffer,
    parameters: JpegParams,
    /// How many blocks of samples it must come to.
    blocks: usize,
    first_units: Arc<FirstUnits>,
}

impl UploadedScan {
    /// Uploads `scan`, and starts the search for its pieces. Damaged data gives `None`.
    pub fn new(
        environment: &Environment,
        stream: &mut Stream,
        scan: &Scan,
    ) -> Result<Option<Self>, Fault> {
        let Some(first_units) = FirstUnits::decode(scan) else {
            return Ok(None);
        };
        WORDS.with_borrow_mut(|words| {
            let Some(parameters) = prepare(scan, words) else {
                return Ok(None);
            };
            let bytes: &[u8] = bytemuck::cast_slice(words);
            let record_bytes = parameters.pieces as usize * RECORD_WORDS * size_of::<u32>();
            let uploaded = Self {
                format: FrameFormat {
                    size: scan.size,
                    layout: scan.layout(),
                    transfer: Transfer::Display,
                },
                coded: environment.lend(bytes.len())?,
                records: environment.lend(record_bytes)?,
                parameters,
                blocks: scan.units().area() * scan.blocks_a_unit(),
                first_units: Arc::new(first_units),
            };
            stream.upload(&uploaded.coded.buffer, 0, bytes)?;
            uploaded.find_pieces(stream)?;
            Ok(Some(uploaded))
        })
    }

    /// The GPU's memory that it takes, in bytes.
    pub fn bytes(&self) -> usize {
        (self.coded.buffer.size() + self.records.buffer.size()) as usize
    }

    /// Makes the samples, and checks the start of them against the CPU's. It gives `None` if the
    /// data is damaged, or did not fall into step.
    pub fn decode(
        &self,
        environment: &Environment,
        stream: &mut Stream,
    ) -> Result<Option<DecodedFrame>, Fault> {
        let samples = environment.lend(self.format.bytes())?;
        let mut blocks = self.dispatch("jpeg_blocks", &samples.buffer)?;
        blocks.inputs[1] = Some(self.records.buffer.clone());
        stream.dispatch(&blocks)?;

        let mut spans = Vec::new();
        for range in self.first_units.ranges() {
            spans.push(Span::new(&samples.buffer, range.start, range.len()));
        }
        let counted = stream.check_and_fetch(&spans)?;
        if counted.jpeg_blocks as usize != self.blocks {
            return Ok(None);
        }
        let fetched = bytemuck::cast_slice(&counted.words);
        self.first_units.check_ranges(fetched)?;
        Ok(Some(DecodedFrame {
            samples: Arc::new(samples),
            first_units: Some(Arc::clone(&self.first_units)),
        }))
    }

    /// Fills in the record of each piece.
    fn find_pieces(&self, stream: &mut Stream) -> Result<(), Fault> {
        let records = &self.records.buffer;
        stream.clear(records)?;
        let sync = self.dispatch("jpeg_sync", records)?;
        for _ in 0..SYNC_ROUNDS {
            stream.dispatch(&sync)?;
        }
        stream.dispatch(&Dispatch {
            // One workgroup does it all.
            region: Size::new(1, 1).rect(),
            ..self.dispatch("jpeg_starts", records)?
        })
    }

    /// A run of one of the JPEG kernels on all pieces.
    fn dispatch<'a>(&'a self, kernel: &str, out: &'a Buffer) -> Result<Dispatch<'a>, Fault> {
        Ok(Dispatch {
            kernel: kernel_named(kernel)?,
            region: Size::new(self.parameters.pieces as usize, 1).rect(),
            effort: 1,
            job: Job::default(),
            parameters: bytemuck::bytes_of(&self.parameters),
            inputs: [Some(self.coded.buffer.clone()), None, None, None],
            out,
        })
    }
}
