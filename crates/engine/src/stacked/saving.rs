//! Writing a finished picture to a file.

use std::path::Path;
use std::sync::Arc;

use florastack_core::Image;
use florastack_export::scale_bar;
use florastack_io::{Metadata, Output};

use super::result::Stacked;
use crate::error::Error;
use crate::picture_file::check_not_an_input;
use crate::series_file::{PageSource, SeriesFile, check_free, holds_planes};
use crate::source::axes::Axes;

impl Stacked {
    /// Writes the picture, whole or not at all, as its extension says: `tif`, `ome.tif`, `zarr`,
    /// `png`, `jpg`, `exr` or `dng`. Only the first three hold several planes. It has the reference
    /// frame's metadata, and follows the options that it was stacked with.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        check_not_an_input(path, &self.inputs)?;
        holds_planes(path)?;
        check_free(path, self.options().force)?;
        self.save_to(path)
    }

    /// The output at a path that was checked before stacking.
    pub(crate) fn planned_output(&self, path: &Path) -> Output {
        Output::checked_earlier(path, self.options().force)
    }

    /// As [`Stacked::save`], for a path that has been checked.
    pub(crate) fn save_to(&self, path: &Path) -> Result<(), Error> {
        self.save_pages(path, &|index| self.page_at(index))
    }

    /// As [`Stacked::save_to`], with other pages that are like its own.
    pub(crate) fn save_pages(&self, path: &Path, page: PageSource) -> Result<(), Error> {
        let file = self.series_file(path, self.metadata());
        if !self.options().scale_bar {
            return self.write(&file, page);
        }
        let Some([pixel_width, _]) = self.metadata().pixel_size else {
            let cause = "a scale bar needs a pixel size; give it with --pixel-size when stacking";
            return Err(Error::options(cause));
        };
        self.write(&file, &|index| {
            let plane = self.aligned().single_plane(index);
            let white = plane.current_plane().setup.subject.encoding.white;
            let page = Arc::unwrap_or_clone(page(index)?);
            Ok(Arc::new(scale_bar::draw(page, pixel_width, white)))
        })
    }

    /// Writes one picture that is like its pages.
    pub(crate) fn write_one(&self, path: &Path, picture: Image) -> Result<(), Error> {
        let file = SeriesFile {
            axes: Axes::SINGLE,
            ..self.series_file(path, self.metadata())
        };
        let picture = Arc::new(picture);
        self.write(&file, &|_| Ok(Arc::clone(&picture)))
    }

    /// A file with a page for each of its planes.
    pub(crate) fn series_file<'a>(
        &'a self,
        path: &'a Path,
        metadata: &'a Metadata,
    ) -> SeriesFile<'a> {
        let used = self.report().frames.iter().filter(|frame| frame.used);
        SeriesFile {
            path,
            axes: self.axes(),
            metadata,
            options: self.options(),
            frame_count: used.count(),
        }
    }

    pub(crate) fn write(&self, file: &SeriesFile, page: PageSource) -> Result<(), Error> {
        check_not_an_input(file.path, &self.inputs)?;
        let page = |index| {
            self.monitor().check()?;
            page(index)
        };
        self.aligned().resources().on_threads(|| file.write(&page))
    }
}
