//! Measuring a frame, so that a folder of loose frames can be split into stacks.
//!
//! The split asks two things about a pair of frames: whether they show the same subject, and how
//! far the focus moved between them. A fingerprint answers both in a few kilobytes, so those of a
//! whole memory card can be held at once.

use std::path::Path;

use florastack_align::focus::Profile;
use florastack_align::{Analyser, Pyramid, Thumbnail, likeness};
use florastack_core::{Pose, Tone};
use florastack_io::{Glance, Reading};

/// Frames with a lower [`likeness`] show different subjects. Neighbours in a stack are near 1.
const MIN_LIKENESS: f32 = 0.5;

/// Frames of one stack differ in width by at most one part in this many.
const WIDTH_TOLERANCE_PARTS: usize = 50;

/// Focal lengths that differ by more than this factor are those of another lens or zoom setting.
/// Some lenses report the few per cent by which focusing changes theirs.
const MOST_FOCAL_RATIO: f64 = 1.1;

/// What is kept of a frame to compare it with others.
pub(super) struct Fingerprint {
    /// The width in pixels of the picture that was measured, which may be a reduced one.
    width: usize,
    /// Only the coarsest level of the frame's pyramid.
    thumbnail: Pyramid,
    /// How sharp the frame is at each place of a coarse grid.
    sharpness: Profile,
    focal_length: Option<f64>,
    f_number: Option<f64>,
    /// How far away the lens was focused in metres, if the camera recorded it.
    pub subject_distance: Option<f64>,
    /// Whether only a RAW file's preview was read, so that the frame itself may be damaged.
    pub is_of_preview: bool,
}

impl Fingerprint {
    /// Glances at a file and measures it, or returns `None` if it cannot be read.
    pub fn measure(analyser: &Analyser, path: &Path, reading: &Reading) -> Option<Self> {
        let Glance {
            picture,
            is_preview,
        } = florastack_io::glance(path, reading).ok()?;
        let size = picture.frame.size;
        let factor = Thumbnail::factor_for(size);
        let thumbnail = analyser.thumbnail(&picture.frame.into(), &Tone::default(), factor);
        let pyramid = analyser.pyramid(&thumbnail.ok()?).ok()?;
        Some(Self {
            width: size.width,
            sharpness: analyser.sharpness(&pyramid).ok()?.profile(&Pose::IDENTITY),
            thumbnail: pyramid.coarsest(),
            focal_length: picture.metadata.exif.focal_length(),
            f_number: picture.metadata.exif.f_number(),
            subject_distance: picture.metadata.focus_distance(),
            is_of_preview: is_preview,
        })
    }

    /// Whether this frame and a later one show the same subject, at about the same size and through
    /// the same lens.
    pub fn shows_same_subject(&self, later: &Self) -> bool {
        if let Some(one) = self.focal_length
            && let Some(other) = later.focal_length
            && one.max(other) > MOST_FOCAL_RATIO * one.min(other)
        {
            return false;
        }
        self.width.abs_diff(later.width) <= self.width / WIDTH_TOLERANCE_PARTS
            && likeness(&self.thumbnail, &later.thumbnail) >= MIN_LIKENESS
    }

    /// Whether both frames state their aperture, and it differs.
    pub fn differs_in_aperture(&self, other: &Self) -> bool {
        let apertures = self.f_number.zip(other.f_number);
        apertures.is_some_and(|(one, other)| one != other)
    }

    /// How far the focus moved between two frames: the mean absolute difference of the logarithms
    /// of their sharpness. Short steps add up to about the long one.
    pub fn focus_distance(&self, other: &Self) -> f32 {
        self.sharpness.distance(&other.sharpness)
    }
}
