//! Splitting a folder of loose frames, such as a camera's memory card, into stacks.
//!
//! The frames are measured, and then gone through in order. `boundary.rs` says where a new stack
//! starts. A picture that is left by itself is a snapshot.

use std::ops::Range;

use florastack_io::find::Found;
use florastack_io::{Entry, Reading};
use rayon::prelude::*;

use super::boundary::{MeasuredFrame, plainly_starts_a_stack, same_subject, starts_a_stack};
use super::fingerprint::Fingerprint;
use super::timeline::Timeline;
use crate::error::Error;
use crate::monitor::{Monitor, Stage};
use crate::runtime::resources::Analysis;

/// Files are measured in groups of this many for each thread. Between groups, progress is reported
/// and the work can be cancelled.
const FILES_PER_THREAD: usize = 2;

/// A run of neighbouring files that belong together.
pub(super) struct Group {
    /// Their indices among all the files.
    pub files: Range<usize>,
    /// Whether it is a single picture. A file that cannot be read is never taken for one.
    pub is_snapshot: bool,
}

/// Who put some files together in a folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gathered {
    /// They are whatever was shot, so every sign of a new stack counts.
    ByCamera,
    /// They are most likely one stack, and are split only where that is plainly not so.
    ByPerson,
}

/// Splits `files` into stacks and snapshots. Every file is in one group.
///
/// A file that cannot be read, and lies between two stacks, stays with the stack that it is nearer
/// to in time.
pub(super) fn find_groups(
    files: &[Found],
    gathered: Gathered,
    monitor: &Monitor,
) -> Result<Vec<Group>, Error> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let timeline = Timeline::new(files);
    if gathered == Gathered::ByPerson && !timeline.runs_on_with_a_pause() {
        return Ok(vec![Group {
            files: 0..files.len(),
            is_snapshot: false,
        }]);
    }
    let measured = measure_all(files, monitor)?;
    let mut is_readable = vec![false; files.len()];
    for frame in &measured {
        is_readable[frame.file_index] = true;
    }
    let frames = without_strays(&measured);
    let starts_a_stack = match gathered {
        Gathered::ByCamera => starts_a_stack,
        Gathered::ByPerson => plainly_starts_a_stack,
    };

    let mut bounds = vec![0];
    // Like `index`, this counts in `frames` and not in `files`.
    let mut stack_start = 0;
    for index in 1..frames.len() {
        if starts_a_stack(&frames, index, stack_start, &timeline) {
            let from = frames[index - 1].file_index;
            let to = frames[index].file_index;
            bounds.extend(timeline.cuts(from, to, &is_readable));
            stack_start = index;
        }
    }
    bounds.push(files.len());

    let mut groups = Vec::new();
    for pair in bounds.windows(2) {
        let first = pair[0];
        let end = pair[1];
        groups.push(Group {
            files: first..end,
            is_snapshot: end - first == 1 && is_sound(files, first, &measured),
        });
    }
    Ok(groups)
}

/// Whether the frame in a file can be read. If only its preview has been, it is now read whole.
fn is_sound(files: &[Found], file_index: usize, measured: &[MeasuredFrame]) -> bool {
    let Some(frame) = measured.iter().find(|frame| frame.file_index == file_index) else {
        return false;
    };
    let entry = Entry::from(files[file_index].path.clone());
    !frame.fingerprint.is_of_preview || florastack_io::read(&entry, &Reading::default()).is_ok()
}

/// Measures the files in parallel, and leaves out those that cannot be read.
fn measure_all(files: &[Found], monitor: &Monitor) -> Result<Vec<MeasuredFrame>, Error> {
    let reading = Reading::default();
    let analyser = Analysis::on_cpu().analyser;
    let measure = |file_index: usize| {
        Some(MeasuredFrame {
            file_index,
            fingerprint: Fingerprint::measure(&analyser, &files[file_index].path, &reading)?,
        })
    };
    let group_size = FILES_PER_THREAD * rayon::current_num_threads();
    let mut frames = Vec::new();
    for start in (0..files.len()).step_by(group_size) {
        monitor.tell(Stage::Preparing, start, files.len())?;
        let end = (start + group_size).min(files.len());
        frames.par_extend((start..end).into_par_iter().filter_map(measure));
    }
    Ok(frames)
}

/// Leaves out each frame that is like neither of its neighbours, such as a misfire of the flash or
/// a hand in the way. If there is a stack round it, it must not cut that in three.
fn without_strays(frames: &[MeasuredFrame]) -> Vec<&MeasuredFrame> {
    (0..frames.len())
        .into_par_iter()
        .filter(|&index| !is_stray(frames, index))
        .map(|index| &frames[index])
        .collect()
}

fn is_stray(frames: &[MeasuredFrame], index: usize) -> bool {
    let has_two_neighbours = index > 0 && index + 1 < frames.len();
    has_two_neighbours
        && !same_subject(&frames[index - 1], &frames[index])
        && !same_subject(&frames[index], &frames[index + 1])
}
