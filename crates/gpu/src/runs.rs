//! Moving small parts of a frame between the GPU and the host, as *runs* of words.
//!
//! The kernel `copy_runs` packs the runs into one buffer, or spreads them out from one. The two
//! functions that do the same on the host are also what the kernel is tested against.

use std::ops::Range;

use florastack_core::{Fault, FrameFormat, Rect, Size};
use wgpu::Buffer;

use crate::kernels::frame::UploadRegion;
use crate::kernels::job::Job;
use crate::pipelines::kernel_named;
use crate::stream::{Dispatch, Span, Stream};

const WORD: usize = size_of::<u32>();
/// The kernel's workgroups lie in rows of this many, since one row could not hold enough.
const RUNS_A_ROW: usize = 256;

/// Some ranges of a frame's bytes, each of which is whole words. They may overlap.
pub(crate) struct Runs(Vec<Range<usize>>);

#[derive(Clone, Copy)]
enum Direction {
    Packing,
    Spreading,
}

impl Runs {
    /// All that converting these pixels of a frame reads.
    pub fn of_parts(format: FrameFormat, parts: &[Rect]) -> Self {
        let mut runs = Vec::new();
        for &part in parts {
            for region in UploadRegion::for_converting(format, part) {
                for row in 0..region.rect.height() {
                    let bytes = region.row_in_frame(row);
                    runs.push(bytes.start / WORD * WORD..bytes.end.next_multiple_of(WORD));
                }
            }
        }
        Self(runs)
    }

    /// The runs of `frame`, one after another.
    pub fn pack(&self, frame: &[u8]) -> Vec<u8> {
        let mut packed = Vec::with_capacity(self.packed_bytes());
        for run in &self.0 {
            packed.extend_from_slice(&frame[run.clone()]);
        }
        packed
    }

    /// Puts runs that lie one after another in their places in `frame`.
    pub fn spread(&self, mut packed: &[u8], frame: &mut [u8]) {
        for run in &self.0 {
            let (own, later) = packed.split_at(run.len());
            frame[run.clone()].copy_from_slice(own);
            packed = later;
        }
    }

    /// [`Runs::pack`] on the GPU, into a new buffer.
    pub fn pack_on(&self, stream: &mut Stream, frame: &Buffer) -> Result<Span, Fault> {
        let packed = stream.context().storage(self.packed_bytes())?;
        self.copy(stream, Direction::Packing, frame, &packed)?;
        Ok(Span::new(&packed, 0, self.packed_bytes()))
    }

    /// [`Runs::spread`] into a frame on the GPU.
    pub fn spread_on(
        &self,
        stream: &mut Stream,
        packed: &[u8],
        frame: &Buffer,
    ) -> Result<(), Fault> {
        let packed = stream.new_buffer_with(packed)?;
        self.copy(stream, Direction::Spreading, &packed, frame)
    }

    fn packed_bytes(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    fn copy(
        &self,
        stream: &mut Stream,
        direction: Direction,
        source: &Buffer,
        out: &Buffer,
    ) -> Result<(), Fault> {
        let mut list = vec![self.0.len() as u32];
        let mut packed_start = 0;
        for run in &self.0 {
            let entry = match direction {
                Direction::Packing => [run.start, packed_start, run.len()],
                Direction::Spreading => [packed_start, run.start, run.len()],
            };
            list.extend(entry.map(|bytes| (bytes / WORD) as u32));
            packed_start += run.len();
        }
        let list = stream.new_buffer_with(bytemuck::cast_slice(&list))?;
        stream.dispatch(&Dispatch {
            kernel: kernel_named("copy_runs")?,
            region: Size::new(RUNS_A_ROW, self.0.len().div_ceil(RUNS_A_ROW)).rect(),
            effort: 1,
            job: Job::default(),
            parameters: &[],
            inputs: [Some(list), Some(source.clone()), None, None],
            out,
        })
    }
}
