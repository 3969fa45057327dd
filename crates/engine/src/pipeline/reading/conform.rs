//! Holding a frame against the reference frame: is it of the same kind, turned the same way, and
//! of the same size?

use std::fmt;

use florastack_align::{Thumbnail, likeness};
use florastack_core::{Fault, Frame, Orientation, Size, Transfer, Transform};

use super::frame::{DecodedFrame, DevicePixels, LoadedFrame, Pixels};
use crate::error::{Error, ErrorKind};
use crate::notice::{NamedFrame, Notice};
use crate::pipeline::setup::Setup;
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;
use crate::source::frame_ref::FrameRef;

/// A side may differ from the reference frame's by this many pixels, but by no more than a quarter.
const SLIGHT_PIXELS: usize = 16;
/// It may also differ by this share, if that is more.
const SLIGHT_SHARE: f64 = 0.02;

/// The comparison of one frame with the reference frame.
pub(super) struct Comparison<'a> {
    pub attempt: &'a Attempt,
    pub setup: &'a Setup,
    pub source: &'a FrameRef,
    pub frame: NamedFrame,
    pub reference: NamedFrame,
}

impl Comparison<'_> {
    /// The frame, turned like the reference frame. It is an error if the two cannot be stacked.
    pub fn conform(&self, decoded: DecodedFrame) -> Result<LoadedFrame, Failure> {
        self.check_kind(&decoded)?;

        let flaws = decoded.metadata.warnings.iter();
        let notices = flaws.map(|flaw| Notice::file_flawed(&self.frame, flaw));
        let mut loaded = LoadedFrame {
            notices: notices.collect(),
            pixels: decoded.pixels,
            stored_to_frame: Transform::IDENTITY,
        };
        self.turn_if_needed(&mut loaded, decoded.metadata.exif.orientation())?;

        let size = loaded.pixels.format().size;
        let wanted = self.setup.stored_size;
        if size != wanted {
            let mismatch = self.mismatch(format_args!("{size} pixels"), wanted);
            if !are_nearly_equal(size, wanted) {
                return Err(mismatch.into());
            }
            let notice = Notice::size_differs(&self.frame, mismatch);
            loaded.notices.push(notice);
        }
        Ok(loaded)
    }

    fn check_kind(&self, decoded: &DecodedFrame) -> Result<(), Error> {
        let format = decoded.pixels.format();
        let own = Kind {
            is_raw: decoded.metadata.development.is_some(),
            colours: format.layout.colours(),
            transfer: format.transfer,
        };
        let wanted = Kind {
            is_raw: self.setup.metadata.development.is_some(),
            colours: self.setup.subject.colours,
            transfer: self.setup.subject.encoding.transfer,
        };
        if own != wanted {
            return Err(self.mismatch(own, wanted));
        }
        Ok(())
    }

    /// Deals with a frame whose orientation tag is not the reference frame's.
    ///
    /// There are two causes. A camera that points straight down flips its tag at random, while its
    /// pixels stay as they are. An editor changes the tag and turns the pixels too. Where the size
    /// does not tell which happened, the frame is taken whichever way it looks more like the
    /// reference frame.
    fn turn_if_needed(&self, loaded: &mut LoadedFrame, own: Orientation) -> Result<(), Fault> {
        if own == self.setup.orientation() {
            return Ok(());
        }
        let to_canvas = self.setup.orientation().inverse();
        let stored_size = loaded.pixels.format().size;
        let upright_size = own.size(stored_size);
        if !are_nearly_equal(to_canvas.size(upright_size), self.setup.stored_size) {
            return Ok(());
        }

        let as_stored = loaded.pixels.clone().into_host(self.attempt)?;
        let upright = own.apply(as_stored.frame().to_image());
        let turned = as_stored.derived(Frame::from(to_canvas.apply(upright)));
        let fits_as_it_is = are_nearly_equal(stored_size, self.setup.stored_size);
        if !fits_as_it_is || self.likeness(&turned)? > self.likeness(&as_stored)? {
            loaded.pixels = DevicePixels::Host(turned);
            let stored_to_upright = own.transform(stored_size);
            loaded.stored_to_frame = stored_to_upright.then(to_canvas.transform(upright_size));
        }
        Ok(())
    }

    /// How much a frame looks like the reference frame, up to 1.
    fn likeness(&self, pixels: &Pixels) -> Result<f32, Fault> {
        let analyser = &self.attempt.analysis().analyser;
        let factor = Thumbnail::factor_for(self.setup.stored_size);
        let thumbnail = analyser.thumbnail(&pixels.on_host(), &self.setup.tone, factor)?;
        let pyramid = analyser.pyramid(&thumbnail)?;
        Ok(likeness(&self.setup.pyramid, &pyramid))
    }

    fn mismatch(&self, own: impl fmt::Display, wanted: impl fmt::Display) -> Error {
        let cause = format!("it is {own}, and {} is {wanted}", self.reference.name);
        self.source
            .error(self.frame.index, ErrorKind::Mismatch, cause)
    }
}

/// What all frames of a stack must have in common.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    is_raw: bool,
    colours: usize,
    transfer: Transfer,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_raw {
            return formatter.write_str("RAW");
        }
        let colours = if self.colours == 1 {
            "grey"
        } else {
            "in colour"
        };
        formatter.write_str(colours)?;
        if self.transfer == Transfer::Linear {
            formatter.write_str(" in linear light")?;
        }
        Ok(())
    }
}

/// Whether a frame of `size` can be stacked with a reference frame of the size `wanted`. Editors
/// and RAW converters often trim a few pixels.
fn are_nearly_equal(size: Size, wanted: Size) -> bool {
    let is_close = |side: usize, wanted: usize| {
        let by_pixels = SLIGHT_PIXELS.min(wanted / 4);
        let by_share = (SLIGHT_SHARE * wanted as f64) as usize;
        side.abs_diff(wanted) <= by_pixels.max(by_share)
    };
    is_close(size.width, wanted.width) && is_close(size.height, wanted.height)
}
