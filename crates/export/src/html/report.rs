//! The page that reports on one stack. It shows the result beside any aligned frame, the depth,
//! the warnings, and plots of how the frames moved.

use std::io::Write;

use florastack_core::Size;
use serde_json::{Value, json};

use super::depth_colours::colourise;
use super::template::{after_data, before_data, escaped, jpeg_url};
use crate::depth::Depth;
use crate::error::Error;
use crate::picture::Picture;
use crate::{jpeg, reduce};

const TEMPLATE: &str = include_str!("report.html");

/// The frames on a page have at most this many pixels together. More are shown smaller.
const MAX_FRAME_PIXELS: usize = 100_000_000;

/// No picture on the page has a side longer than this many pixels, beyond which browsers fail.
const MAX_SIDE: usize = 16_000;

/// A report page that is being written.
///
/// Each picture is written as soon as it is encoded, so that few are ever in memory. For each
/// plane, call [`ReportPage::start_plane`] and then [`ReportPage::add_frame`] for each of its
/// frames. Then call [`ReportPage::finish`]. The pictures are members of one JSON object, which is
/// the data for the page's script.
#[derive(Debug)]
pub struct ReportPage<Out> {
    out: Out,
    frame_reduction: usize,
    has_a_plane: bool,
    /// Whether the present plane has a frame yet.
    has_a_frame: bool,
}

/// One frame, encoded for a page. Several threads may each make one while the page is written.
#[derive(Debug)]
pub struct PageFrame {
    url: String,
}

impl PageFrame {
    /// The frame must be aligned with the result, and be smaller by
    /// [`ReportPage::frame_reduction`].
    pub fn encode(frame: Picture) -> Result<Self, Error> {
        let url = jpeg_url(&frame.to_jpeg(1)?);
        Ok(Self { url })
    }
}

/// What a page says about its stack.
#[derive(Clone, Copy, Debug)]
pub struct Heading<'a> {
    /// The name of the stack.
    pub title: &'a str,
    /// The stack's JSON report, from which the page's script takes the warnings, the plots and the
    /// table of frames.
    pub report: &'a Value,
    /// The size of the result.
    pub size: Size,
    /// How many frames will be shown, in all planes.
    pub frame_count: usize,
    /// The frames are shown smaller by this factor, which is 1 or even, or by 2, 4 or more times
    /// it.
    pub least_frame_reduction: usize,
}

impl<Out: Write> ReportPage<Out> {
    /// Starts the page.
    pub fn start(mut out: Out, heading: Heading) -> Result<Self, Error> {
        let Heading {
            title,
            report,
            size,
            ..
        } = heading;
        let mut frame_reduction = frame_reduction(size, heading.frame_count);
        let least = heading.least_frame_reduction;
        if least > 1 {
            frame_reduction = least * frame_reduction.div_ceil(least).next_power_of_two();
        }
        out.write_all(before_data(TEMPLATE).as_bytes())?;
        write!(out, r#"{{"title":{}"#, escaped(&json!(title)))?;
        write!(out, r#","report":{}"#, escaped(report))?;
        write!(out, r#","reduction":{frame_reduction}"#)?;
        write!(out, r#","planes":["#)?;
        Ok(Self {
            out,
            frame_reduction,
            has_a_plane: false,
            has_a_frame: false,
        })
    }

    /// Starts the next channel or time point, with its picture and its depth. An ordinary stack has
    /// one such plane, whose name is not shown.
    pub fn start_plane(&mut self, name: &str, result: Picture, depth: &Depth) -> Result<(), Error> {
        let out = &mut self.out;
        if self.has_a_plane {
            write!(out, "]}},")?;
        }
        self.has_a_plane = true;
        self.has_a_frame = false;
        write!(out, r#"{{"name":{}"#, escaped(&json!(name)))?;
        // No character of a picture's URL needs escaping.
        let (result_jpeg, depth_jpeg) = rayon::join(
            || result.to_jpeg(reduce::factor_to_fit(result.image.size(), MAX_SIDE)),
            || jpeg::encode(&colourise(depth)),
        );
        write!(out, r#","result":"{}""#, jpeg_url(&result_jpeg?))?;
        write!(out, r#","depth":"{}""#, jpeg_url(&depth_jpeg?))?;
        Ok(write!(out, r#","frames":["#)?)
    }

    /// The factor, 1 or even, by which the caller must reduce each frame's width and height. The
    /// caller does it because a frame is cheaper to align once it is small.
    pub fn frame_reduction(&self) -> usize {
        self.frame_reduction
    }

    /// Adds the next frame, or `None` if it was left out of the stack.
    pub fn add_frame(&mut self, frame: Option<PageFrame>) -> Result<(), Error> {
        if self.has_a_frame {
            write!(self.out, ",")?;
        }
        self.has_a_frame = true;
        let Some(PageFrame { url }) = frame else {
            return Ok(write!(self.out, "null")?);
        };
        Ok(write!(self.out, r#""{url}""#)?)
    }

    /// Writes the end of the page.
    pub fn finish(mut self) -> Result<(), Error> {
        Ok(write!(self.out, "]}}]}}{}", after_data(TEMPLATE))?)
    }
}

/// The factor by which `frame_count` frames of this size are reduced to fit on a page.
fn frame_reduction(size: Size, frame_count: usize) -> usize {
    let excess_area = (frame_count * size.area()) as f64 / MAX_FRAME_PIXELS as f64;
    let excess_side = excess_area.sqrt().max(1.0);
    let affordable_side = (size.long_side() as f64 / excess_side) as usize;
    reduce::factor_to_fit(size, affordable_side.clamp(1, MAX_SIDE))
}
