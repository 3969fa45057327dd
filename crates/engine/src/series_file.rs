//! Writing a picture that may have several planes: as a TIFF, an OME-TIFF or an OME-Zarr. The
//! planes are asked for one at a time.

use std::io;
use std::path::Path;
use std::sync::Arc;

use florastack_core::{Image, Rect, Size};
use florastack_io::{
    Cause, FolderOutput, Format, Metadata, Output, Pictures, Writing, as_stored, zarr,
};

use crate::error::Error;
use crate::options::Options;
use crate::picture_file::{encoder_settings, picture_format};
use crate::source::axes::Axes;

/// Gives the page of the plane at an index.
pub(crate) type PageSource<'a> = &'a (dyn Fn(usize) -> Result<Arc<Image>, Error> + Sync);

/// Whether a file of this name can hold several planes. It is an error if nothing can be written
/// under that name.
pub(crate) fn holds_planes(path: &Path) -> Result<bool, Error> {
    Ok(zarr::is_named_so(path) || picture_format(path)? == Format::Tiff)
}

/// Checks that `path` is free or may be replaced, and that its folder can be written to.
pub(crate) fn check_free(path: &Path, force: bool) -> Result<(), Error> {
    if zarr::is_named_so(path) {
        return FolderOutput::new(path, force)
            .map(drop)
            .map_err(Error::writing);
    }
    Output::new(path, force).map(drop).map_err(Error::writing)
}

/// A picture that is to be written, at a path that has been checked.
pub(crate) struct SeriesFile<'a> {
    pub path: &'a Path,
    pub axes: Axes,
    pub metadata: &'a Metadata,
    /// They say how it is saved.
    pub options: &'a Options,
    /// How many frames made each plane.
    pub frame_count: usize,
}

impl SeriesFile<'_> {
    /// How its samples are encoded. An OME-Zarr has those that a TIFF would.
    pub fn settings(&self) -> Writing {
        let by_name = Writing::for_name(self.path).unwrap_or(Format::Tiff.into());
        Writing {
            frames: self.frame_count,
            planes: self.axes.counts(),
            is_ome: by_name.is_ome,
            ..encoder_settings(by_name.format, self.options)
        }
    }

    pub fn write(&self, page: PageSource) -> Result<(), Error> {
        if self.axes.plane_count() > 1 && !holds_planes(self.path)? {
            return Err(needs_planes(self.path, self.axes));
        }
        let writing = self.settings();
        if zarr::is_named_so(self.path) {
            return self.write_zarr(page, &writing);
        }
        let page = |index| page(index).map_err(carried);
        let output = Output::checked_earlier(self.path, self.options.force);
        let written = output.write(|file| match writing.format {
            Format::Tiff => florastack_io::encode_pages(file, page, self.metadata, &writing),
            _ => florastack_io::encode(file, &*page(0)?, self.metadata, &writing),
        });
        written.map_err(unloaded)
    }

    fn write_zarr(&self, source: PageSource, writing: &Writing) -> Result<(), Error> {
        let output = FolderOutput::new(self.path, self.options.force).map_err(Error::writing)?;
        let mut pages = WholePages {
            source,
            metadata: self.metadata,
            writing,
            present: None,
        };
        let written =
            output.write(|folder| zarr::write(folder, &mut pages, self.metadata, writing.planes));
        written.map_err(unloaded)
    }
}

/// The refusal of a name that cannot hold these planes.
pub(crate) fn needs_planes(path: &Path, axes: Axes) -> Error {
    let cause = format!(
        "the input has {} channels, time points or positions, which only a .tif or a .zarr can \
         hold",
        axes.plane_count()
    );
    Error::options(cause).at(path)
}

/// Wraps an error that is met while a file is being written, so that it can pass through the
/// writer.
pub(crate) fn carried(error: Error) -> Cause {
    io::Error::other(error).into()
}

/// The error of a writer, or the one that it [`carried`].
pub(crate) fn unloaded(error: florastack_io::Error) -> Error {
    if let Cause::System(system) = &error.cause
        && let Some(carried) = system
            .get_ref()
            .and_then(|inner| inner.downcast_ref::<Error>())
    {
        return carried.clone();
    }
    Error::writing(error)
}

/// Pages that are in memory one at a time, for a writer that takes tiles.
struct WholePages<'a> {
    source: PageSource<'a>,
    metadata: &'a Metadata,
    writing: &'a Writing,
    present: Option<Arc<Image>>,
}

impl Pictures for WholePages<'_> {
    fn start_plane(&mut self, index: usize) -> Result<Size, Cause> {
        self.present = None;
        let page = (self.source)(index).map_err(carried)?;
        Ok(self.present.insert(page).size())
    }

    fn render(&self, rect: Rect) -> Result<Image, Cause> {
        let page = self.present.as_ref().ok_or(Cause::NoFrames)?;
        Ok(as_stored(&page.part(rect), self.metadata, self.writing).0)
    }
}
