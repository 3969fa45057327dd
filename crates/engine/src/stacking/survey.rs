//! What one channel of a microscope's stack has in it, as told by a look at a few of its frames.

use florastack_io::Reading;
use rayon::prelude::*;

use crate::source::frame_ref::FrameRef;
use crate::source::look::Look;

/// Neighbours that are less alike than this have nothing to be aligned by.
const LEAST_LIKENESS: f64 = 0.3;

/// What is known of one channel at one time point.
pub(super) struct Survey {
    /// How much of the picture has structure that neighbouring frames share, up to 1. It is `None`
    /// if the channel is blank, only noise, or a single picture, and so can align nothing.
    pub structure: Option<f64>,
    /// The frames that would only darken the result, since nothing was taken there.
    pub empty_frames: Vec<usize>,
}

impl Survey {
    pub fn of(frames: &[FrameRef]) -> Self {
        let mut survey = Self {
            structure: None,
            empty_frames: Vec::new(),
        };
        if frames.len() < 2 {
            return survey;
        }
        for thirds in [1, 2] {
            let first = (thirds * (frames.len() - 1) / 3).min(frames.len() - 2);
            let (Some(one), Some(next)) =
                rayon::join(|| Look::at(&frames[first]), || Look::at(&frames[first + 1]))
            else {
                continue;
            };
            // Some programs fill a channel that has no focus steps with copies of its one frame.
            if !one.is_same_as(&next)
                && one.likeness(&next) >= LEAST_LIKENESS
                && one.shows_something()
            {
                let shared = one.shared_structure(&next) / 2.0;
                survey.structure = Some(survey.structure.unwrap_or(0.0) + shared);
            }
        }
        let is_blank: Vec<bool> = frames.par_iter().map(is_blank).collect();
        survey.empty_frames = (0..frames.len())
            .filter(|&position| is_blank[position])
            .collect();
        if survey.structure.is_none()
            && let Some(only) = only_picture(frames)
        {
            survey.empty_frames = (0..frames.len())
                .filter(|&position| position != only)
                .collect();
        }
        if survey.empty_frames.len() == frames.len() {
            survey.empty_frames.clear();
        }
        survey
    }
}

/// Whether all pixels of a frame are the same, as in one that was never taken.
fn is_blank(frame: &FrameRef) -> bool {
    let Ok(decoded) = frame.read(0, &Reading::default()) else {
        return false;
    };
    let picture = decoded.frame.into_image();
    let bytes = picture.as_bytes();
    let pixel_bytes = picture.channels() * picture.sample_type().bytes();
    bytes[pixel_bytes..] == bytes[..bytes.len() - pixel_bytes]
}

/// The one frame that shows more than noise, if there is exactly one.
fn only_picture(frames: &[FrameRef]) -> Option<usize> {
    let shows_something =
        |&position: &usize| Look::at(&frames[position]).is_none_or(|look| look.shows_something());
    let pictures: Vec<usize> = (0..frames.len())
        .into_par_iter()
        .filter(shows_something)
        .take_any(2)
        .collect();
    match pictures[..] {
        [only] => Some(only),
        _ => None,
    }
}
