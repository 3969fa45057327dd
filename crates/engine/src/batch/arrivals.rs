//! Telling where a bracket ends while its frames are still arriving, by the rules that split a
//! card.

use std::path::Path;

use florastack_io::Reading;
use florastack_io::find::Found;

use super::boundary::{MeasuredFrame, same_subject, starts_a_stack};
use super::fingerprint::Fingerprint;
use super::timeline::Timeline;
use crate::runtime::resources::Analysis;

/// Where a frame that has arrived belongs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Belonging {
    ThisBracket,
    NextBracket,
    /// It seems to start the next bracket, but the frame after it may yet show otherwise.
    Doubtful,
}

/// The frames so far of the bracket that is being shot.
pub(crate) struct Arrivals {
    analysis: Analysis,
    reading: Reading,
    files: Vec<Found>,
    /// Those of `files` that are neither strays nor unreadable.
    frames: Vec<MeasuredFrame>,
}

impl Arrivals {
    pub fn new() -> Self {
        Self {
            analysis: Analysis::on_cpu(),
            reading: Reading::default(),
            files: Vec::new(),
            frames: Vec::new(),
        }
    }

    /// Judges the frame at `path`, with the help of the one that `follows` it, and adds it if it is
    /// of this bracket. A file that cannot be read is left for the stack to deal with.
    pub fn judge(&mut self, path: &Path, follows: Option<&Path>) -> Belonging {
        let mut files = self.files.clone();
        let Some(current) = self.measure(path, &mut files) else {
            return Belonging::ThisBracket;
        };
        let index = self.frames.len();
        let mut frames: Vec<&MeasuredFrame> = self.frames.iter().chain([&current]).collect();
        if index > 0 && starts_a_stack(&frames, index, 0, &Timeline::new(&files)) {
            let mut all_files = files.clone();
            let Some(next) = follows.and_then(|path| self.measure(path, &mut all_files)) else {
                return Belonging::Doubtful;
            };
            // A misfire of the flash, or a hand in the way, does not end a bracket.
            let is_stray =
                !same_subject(frames[index - 1], &current) && !same_subject(&current, &next);
            if is_stray {
                frames.pop();
            }
            frames.push(&next);
            if starts_a_stack(&frames, index, 0, &Timeline::new(&all_files)) {
                return Belonging::NextBracket;
            }
            if is_stray {
                self.files = files;
                return Belonging::ThisBracket;
            }
        }
        self.files = files;
        self.frames.push(current);
        Belonging::ThisBracket
    }

    /// Measures a frame, and adds its file to `files`.
    fn measure(&self, path: &Path, files: &mut Vec<Found>) -> Option<MeasuredFrame> {
        let fingerprint = Fingerprint::measure(&self.analysis.analyser, path, &self.reading)?;
        files.push(Found::at(path));
        Some(MeasuredFrame {
            file_index: files.len() - 1,
            fingerprint,
        })
    }
}
