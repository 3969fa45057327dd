//! The outputs that are made from the picture and its depth: maps, the mesh and the page.
//!
//! `florastack_export` makes their content, and knows nothing of stacks or files. This file
//! describes a [`Stacked`] in that crate's terms, and saves what comes back.

use std::io;
use std::path::Path;
use std::sync::Arc;

use florastack_core::Image;
use florastack_export::html::{Heading, PageFrame, ReportPage};
use florastack_export::maps;
use florastack_export::mesh::{self, Container};
use florastack_export::{Depth, FocusDirection, Picture};
use rayon::prelude::*;
use serde_json::json;

use super::extension::has_extension;
use super::map_format::{DepthFormat, map_bit_depth, map_metadata};
use super::request::Outputs;
use super::writing::write_streamed;
use crate::error::Error;
use crate::monitor::Stage;
use crate::options::{BitDepth, Direction, Options};
use crate::series_file::{SeriesFile, holds_planes};
use crate::source::axes::Axes;
use crate::stacked::Stacked;

/// A function that makes one output from a stack, and writes it at a path.
type Writer = fn(&Path, &Stacked) -> Result<(), Error>;

/// Those of the maps and the mesh that `outputs` asks for, each with its writer.
pub(super) fn wanted_files(outputs: &Outputs) -> impl Iterator<Item = (&Path, Writer)> {
    let all: [(_, Writer); _] = [
        (&outputs.depth_map, write_depth_map),
        (&outputs.confidence_map, write_confidence_map),
        (&outputs.mesh, write_mesh),
    ];
    all.into_iter()
        .filter_map(|(path, write)| Some((path.as_deref()?, write)))
}

/// Writes the report page. Its frames are the overviews, or else are read once more.
pub(super) fn write_report_page(path: &Path, stacked: &Stacked, title: &str) -> Result<(), Error> {
    write_streamed(path, stacked, |file| {
        fill_report_page(file, path, stacked, title)
    })
}

fn fill_report_page(
    file: impl io::Write,
    path: &Path,
    stacked: &Stacked,
    title: &str,
) -> Result<(), Error> {
    let naming_the_page = |error| Error::exporting(error).at(path);
    let report = json!(stacked.report());
    let axes = stacked.axes();
    let used = stacked.report().frames.iter().filter(|frame| frame.used);
    let overviews = &stacked.aligned().current_plane().loader.overviews;
    let heading = Heading {
        title,
        report: &report,
        size: stacked.shown_page().size(),
        frame_count: used.count() * axes.plane_count(),
        least_frame_reduction: overviews.reduction().unwrap_or(1),
    };
    let mut page = ReportPage::start(file, heading).map_err(naming_the_page)?;
    let frame_count = stacked.report().frames.len();
    // Overviews are small, so there is room to work on many at once.
    let resources = stacked.aligned().resources();
    let frames_at_once = match overviews.reduction() {
        Some(_) => 2 * resources.thread_count(),
        None => 1,
    };
    for index in 0..axes.plane_count() {
        with_plane(stacked, index, |plane| {
            let name = plane_name(plane);
            page.start_plane(&name, picture_of(plane), &depth_of(plane)?)
                .map_err(naming_the_page)?;
            let reduction = page.frame_reduction();
            for first in (0..frame_count).step_by(frames_at_once) {
                stacked.monitor().tell(Stage::Writing, first, frame_count)?;
                let positions = (first..frame_count.min(first + frames_at_once)).into_par_iter();
                let encode = |position| page_frame(plane, position, reduction, path);
                let frames: Vec<_> = resources.on_threads(|| positions.map(encode).collect());
                for frame in frames {
                    page.add_frame(frame?).map_err(naming_the_page)?;
                }
            }
            Ok(())
        })?;
    }
    page.finish().map_err(naming_the_page)
}

/// The frame at `position` for the page at `path`, unless it was left out of the stack.
fn page_frame(
    stacked: &Stacked,
    position: usize,
    reduction: usize,
    path: &Path,
) -> Result<Option<PageFrame>, Error> {
    let Some(image) = &stacked.aligned_page(stacked.aligned(), position, reduction)? else {
        return Ok(None);
    };
    let frame = PageFrame::encode(Picture {
        image,
        ..picture_of(stacked)
    });
    frame
        .map(Some)
        .map_err(|error| Error::exporting(error).at(path))
}

/// Runs `work` on the result as it shows the plane at `index`.
fn with_plane<T>(
    stacked: &Stacked,
    index: usize,
    work: impl FnOnce(&Stacked) -> Result<T, Error>,
) -> Result<T, Error> {
    if index == stacked.aligned().current() {
        return work(stacked);
    }
    work(&stacked.showing(stacked.axes().plane_at(index))?)
}

/// The shown plane in words, such as `GFP, time point 3`.
fn plane_name(stacked: &Stacked) -> String {
    let axes = stacked.axes();
    let plane = stacked.aligned().plane_index();
    let names = stacked
        .report()
        .hyperstack
        .as_ref()
        .map(|report| &report.channel_names);
    let name = names.and_then(|names| names[plane.channel].clone());
    let mut parts = vec![name.unwrap_or(format!("Channel {}", plane.channel + 1))];
    if axes.times > 1 {
        parts.push(format!("time point {}", plane.time + 1));
    }
    if axes.positions > 1 {
        parts.push(format!("position {}", plane.position + 1));
    }
    parts.join(", ")
}

fn picture_of(stacked: &Stacked) -> Picture<'_> {
    Picture {
        image: stacked.shown_page(),
        metadata: stacked.metadata(),
        white: stacked.white(),
    }
}

fn depth_of(stacked: &Stacked) -> Result<Depth<'_>, Error> {
    let missing = || Error::options("the depth was not made");
    let report = stacked.report();
    // Where the direction was neither stated nor found, the first frame is taken to be the nearest.
    let direction = match report.direction {
        Direction::NearToFar | Direction::Auto => FocusDirection::NearToFar,
        Direction::FarToNear => FocusDirection::FarToNear,
    };
    let steps = report.frames.iter().filter_map(|frame| frame.focus_step);
    Ok(Depth {
        frame_index: stacked.depth().ok_or_else(missing)?,
        confidence: stacked.confidence().ok_or_else(missing)?,
        frame_count: steps.max().unwrap_or(0) + 1,
        direction,
    })
}

/// Writes the depth in the unit that [`Outputs::depth_map`] promises.
fn write_depth_map(path: &Path, stacked: &Stacked) -> Result<(), Error> {
    let format = DepthFormat::of(path, stacked.metadata().step, stacked.options());
    write_map(path, format.bit_depth, stacked, |plane| {
        Ok(maps::depth_map(&depth_of(plane)?, format.unit))
    })
}

fn write_confidence_map(path: &Path, stacked: &Stacked) -> Result<(), Error> {
    let bit_depth = map_bit_depth(path, stacked.options().bit_depth);
    write_map(path, bit_depth, stacked, |plane| {
        Ok(depth_of(plane)?.confidence.clone())
    })
}

/// Writes what `map_of` makes of each plane, or of the shown one if the format has room for no
/// more.
fn write_map(
    path: &Path,
    bit_depth: BitDepth,
    stacked: &Stacked,
    map_of: impl Fn(&Stacked) -> Result<Image, Error> + Sync,
) -> Result<(), Error> {
    let options = Options {
        bit_depth,
        ..stacked.options().clone()
    };
    let metadata = map_metadata(stacked.metadata());
    let mut file = SeriesFile {
        options: &options,
        ..stacked.series_file(path, &metadata)
    };
    if !holds_planes(path)? {
        file.axes = Axes::SINGLE;
        return stacked.write(&file, &|_| map_of(stacked).map(Arc::new));
    }
    stacked.write(&file, &|index| {
        with_plane(stacked, index, &map_of).map(Arc::new)
    })
}

fn write_mesh(path: &Path, stacked: &Stacked) -> Result<(), Error> {
    let container = if has_extension(path, "glb") {
        Container::Binary
    } else {
        Container::Json
    };
    let bytes = mesh::encode(&picture_of(stacked), &depth_of(stacked)?, container)
        .map_err(Error::exporting)?;
    let output = stacked.planned_output(path);
    output.write_bytes(&bytes).map_err(Error::writing)
}
