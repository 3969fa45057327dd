//! Warnings as data. The wording of every warning is made here, and nowhere else.

use std::fmt::Display;
use std::path::Path;

use florastack_core::Fault;
use serde::Serialize;

use crate::region::Region;

/// What a [`Notice`] is about. In JSON it is in lower case with hyphens, such as `focus-gap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoticeCode {
    /// Some of the files that were found were passed over, or were put in another order.
    FileSelection,
    /// A file of a watched folder could not be used, and never became a frame.
    FileLeftOut,
    /// A frame's file has a flaw that did not stop it from being read.
    FileFlawed,
    /// A frame is not in the result.
    FrameLeftOut,
    /// A frame has a slightly different size from the reference frame.
    SizeDiffers,
    /// A frame is much darker or brighter than the others, and was matched to them.
    ExposureDiffers,
    /// The white balance is not the one that was asked for.
    WhiteBalance,
    /// Only one frame could be used, so nothing was merged.
    SingleFrame,
    /// The focus jumps between two frames.
    FocusGap,
    /// The focus steps are too wide throughout the stack.
    WideSteps,
    /// Part of the subject would be sharp before the first frame.
    StartsLate,
    /// Part of the subject would be sharp after the last frame.
    EndsEarly,
    /// A part of the result is sharp in no frame. [`Notice::region`] says which.
    NeverSharp,
    /// Parts of the subject moved on their own. [`Notice::region`] says where.
    SubjectMoved,
    /// The frames were not in focus order, and were put in it.
    Reordered,
    /// Some frames have the focus of others.
    RepeatedFrames,
    /// Each focus step was shot at several exposures, of which only one is used.
    ExposureBrackets,
    /// The light varies across the frame from shot to shot, and was evened out.
    UnevenLight,
    /// There was too little memory to keep near and far surfaces apart.
    LayersLeftAlone,
    /// A GPU could not be opened, or failed the self-test.
    GpuRejected,
    /// The GPU failed during the stack, which was then made on the CPU.
    RestartedOnCpu,
    /// A layered file was too large for a PSD, and is in the large format under that name.
    LargeLayeredFile,
    /// A file holds only one plane of a hyperstack, since its format has no room for more.
    OnePlaneOnly,
    /// A tile of a mosaic could not be placed, and is not in it.
    TileLeftOut,
    /// A tile of a mosaic has too little detail to be matched, and lies where its neighbours
    /// suggest.
    TilePlacedByGrid,
    /// What a tile of a mosaic shares with its neighbours is contradictory, so it may be misplaced.
    TileInDoubt,
}

impl NoticeCode {
    /// Whether it is about one merge of the frames, and so does not hold for the next.
    pub(crate) fn is_about_merging(self) -> bool {
        matches!(
            self,
            Self::LayersLeftAlone | Self::GpuRejected | Self::RestartedOnCpu
        )
    }
}

/// Something that the user should know about a stack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Notice {
    /// What it is about, for a program to match on.
    pub code: NoticeCode,
    /// What happened, in plain words. The wording may change from release to release.
    pub message: String,
    /// The frames that it is about, as positions in [`Report::frames`](crate::Report::frames).
    /// It is empty for a notice about the whole stack.
    pub frames: Vec<usize>,
    /// The part of the result that it is about, or `None` if it is about no part in particular.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
}

/// A frame as a message refers to it.
pub(crate) struct NamedFrame {
    /// Its position in the stack, from 0.
    pub index: usize,
    /// Its path, or its number if it has none.
    pub name: String,
}

impl Notice {
    fn new(code: NoticeCode, frames: &[&NamedFrame], message: String) -> Self {
        Self {
            code,
            message,
            frames: frames.iter().map(|frame| frame.index).collect(),
            region: None,
        }
    }

    fn about_positions(code: NoticeCode, frames: Vec<usize>, message: String) -> Self {
        Self {
            frames,
            ..Self::new(code, &[], message)
        }
    }

    fn within(self, region: Option<Region>) -> Self {
        Self { region, ..self }
    }

    /// `note` is the file finder's account of what it did.
    pub(crate) fn file_selection(note: String) -> Self {
        Self::new(NoticeCode::FileSelection, &[], note)
    }

    pub(crate) fn file_left_out(path: &Path, cause: &str) -> Self {
        let message = format!("{} is left out: {cause}", path.display());
        Self::new(NoticeCode::FileLeftOut, &[], message)
    }

    pub(crate) fn tile_left_out(name: &str, reason: &str) -> Self {
        let message = format!("the tile {name} is left out: {reason}");
        Self::new(NoticeCode::TileLeftOut, &[], message)
    }

    pub(crate) fn tile_in_doubt(name: &str) -> Self {
        let message = format!(
            "the tile {name} may be misplaced, since it matches its neighbours in ways that \
             contradict each other; a wider overlap or stage positions would help"
        );
        Self::new(NoticeCode::TileInDoubt, &[], message)
    }

    pub(crate) fn tile_placed_by_grid(name: &str) -> Self {
        let message = format!(
            "the tile {name} cannot be matched with the rest, and lies where the stage or the grid \
             of its neighbours puts it"
        );
        Self::new(NoticeCode::TilePlacedByGrid, &[], message)
    }

    pub(crate) fn one_plane_only(path: &Path) -> Self {
        let message = format!(
            "{} shows only one channel and time point; only a picture or a map in a .tif or a \
             .zarr holds them all",
            path.display()
        );
        Self::new(NoticeCode::OnePlaneOnly, &[], message)
    }

    pub(crate) fn large_layered_file(path: &Path) -> Self {
        let message = format!(
            "{} is too large for a PSD, and is in Photoshop's large format; end its name in .psb \
             to open it there",
            path.display()
        );
        Self::new(NoticeCode::LargeLayeredFile, &[], message)
    }

    /// `flaw` is the reader's account of what it found.
    pub(crate) fn file_flawed(frame: &NamedFrame, flaw: &str) -> Self {
        let message = format!("{}: {flaw}", frame.name);
        Self::new(NoticeCode::FileFlawed, &[frame], message)
    }

    pub(crate) fn frame_left_out(frame: &NamedFrame, reason: &str) -> Self {
        let message = format!("{} is left out: {reason}", frame.name);
        Self::new(NoticeCode::FrameLeftOut, &[frame], message)
    }

    /// `mismatch` is the error that a larger difference would have been.
    pub(crate) fn size_differs(frame: &NamedFrame, mismatch: impl Display) -> Self {
        let message = format!("{mismatch}; it is stacked all the same");
        Self::new(NoticeCode::SizeDiffers, &[frame], message)
    }

    /// `gain` is the factor that the frame's light was multiplied by.
    pub(crate) fn exposure_differs(frame: &NamedFrame, gain: f32) -> Self {
        let stops = gain.log2().abs();
        let way = if gain > 1.0 { "darker" } else { "brighter" };
        let name = &frame.name;
        let message = format!("{name} is {stops:.1} stops {way} than the others, and was matched");
        Self::new(NoticeCode::ExposureDiffers, &[frame], message)
    }

    pub(crate) fn daylight_balance(reference: &NamedFrame) -> Self {
        let message = format!(
            "{} records no white balance that can be right, so daylight is used; \
             give another with --white-balance",
            reference.name
        );
        Self::new(NoticeCode::WhiteBalance, &[reference], message)
    }

    pub(crate) fn balance_not_applied() -> Self {
        let message = "the white balance is left as it is, since only RAW frames can take another";
        Self::new(NoticeCode::WhiteBalance, &[], message.into())
    }

    pub(crate) fn single_frame(frame: &NamedFrame) -> Self {
        let message = "there is only one frame, so the result is that frame";
        Self::new(NoticeCode::SingleFrame, &[frame], message.into())
    }

    pub(crate) fn focus_gap(before: &NamedFrame, after: &NamedFrame) -> Self {
        let message = format!(
            "focus gap: the focus jumps between {} and {}, so what lies between may be soft; \
             shoot that part again",
            before.name, after.name
        );
        Self::new(NoticeCode::FocusGap, &[before, after], message)
    }

    pub(crate) fn wide_steps() -> Self {
        let message = "the focus steps are too wide, so there may be soft bands; \
                       shoot with smaller steps or a smaller aperture";
        Self::new(NoticeCode::WideSteps, &[], message.into())
    }

    pub(crate) fn starts_late(first: &NamedFrame, region: Option<Region>) -> Self {
        let message = format!(
            "the subject runs past the first frame, {}; \
             start the focus earlier to get all of it sharp",
            first.name
        );
        Self::new(NoticeCode::StartsLate, &[first], message).within(region)
    }

    pub(crate) fn ends_early(last: &NamedFrame, region: Option<Region>) -> Self {
        let message = format!(
            "the subject runs past the last frame, {}; \
             carry the focus further to get all of it sharp",
            last.name
        );
        Self::new(NoticeCode::EndsEarly, &[last], message).within(region)
    }

    /// `nearest` is the frame at the end of the stack that the region lies beyond.
    pub(crate) fn never_sharp(nearest: &NamedFrame, region: Region) -> Self {
        let message = format!(
            "the region of {} x {} pixels at {}, {} is sharp in no frame; \
             carry the focus beyond {} to get it sharp",
            region.width, region.height, region.x, region.y, nearest.name
        );
        Self::new(NoticeCode::NeverSharp, &[nearest], message).within(Some(region))
    }

    /// `moved` are the positions of the frames that differ so from a neighbour.
    pub(crate) fn subject_moved(moved: Vec<usize>, region: Region) -> Self {
        let message = format!(
            "parts of the subject moved between frames, within the {} x {} pixels at {}, {}; \
             look there for doubled outlines",
            region.width, region.height, region.x, region.y
        );
        Self::about_positions(NoticeCode::SubjectMoved, moved, message).within(Some(region))
    }

    /// `first` and `last` are the ends of the order that was found.
    pub(crate) fn reordered(first: &NamedFrame, last: &NamedFrame) -> Self {
        let message = format!(
            "the frames are not one sweep, and were put in focus order, from {} to {}",
            first.name, last.name
        );
        Self::new(NoticeCode::Reordered, &[first, last], message)
    }

    /// `repeats` are the positions of all but the first frame of each focus step.
    pub(crate) fn repeated_frames(repeats: Vec<usize>) -> Self {
        let message = match repeats.len() {
            1 => "one frame repeats the focus of another; both are used".to_owned(),
            count => format!("{count} frames repeat the focus of others; all are used"),
        };
        Self::about_positions(NoticeCode::RepeatedFrames, repeats, message)
    }

    /// `set_aside` are the positions of the frames of the exposures that are not used.
    pub(crate) fn exposure_brackets(set_aside: Vec<usize>) -> Self {
        let message = format!(
            "each focus step has several exposures, so {} frames are left out; \
             the middle exposure is used, unless --reference names a frame of another",
            set_aside.len()
        );
        Self::about_positions(NoticeCode::ExposureBrackets, set_aside, message)
    }

    /// `relit` are the positions of the frames that were changed.
    pub(crate) fn uneven_light(relit: Vec<usize>) -> Self {
        let message = format!(
            "the light varies across the frame from shot to shot, and was evened out in {} of them",
            relit.len()
        );
        Self::about_positions(NoticeCode::UnevenLight, relit, message)
    }

    /// `budget` is the bytes of memory with which they would have been kept apart.
    pub(crate) fn layers_left_alone(budget: usize) -> Self {
        let message = format!(
            "far detail may show through near parts, since keeping them apart needs a memory \
             budget of at least {}M",
            budget.div_ceil(1 << 20)
        );
        Self::new(NoticeCode::LayersLeftAlone, &[], message)
    }

    pub(crate) fn gpu_rejected(adapter: &str, reason: &str) -> Self {
        let message = format!("{adapter} is not used, since {reason}");
        Self::new(NoticeCode::GpuRejected, &[], message)
    }

    pub(crate) fn restarted_on_cpu(fault: &Fault) -> Self {
        let message = format!("the GPU failed, so the stack was restarted on the CPU: {fault}");
        Self::new(NoticeCode::RestartedOnCpu, &[], message)
    }
}
