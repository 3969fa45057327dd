//! The checks that are made before stacking, so that a mistake in a name costs no work.
//!
//! They are no guarantee, since the disk can change in the meantime. Each file is checked again as
//! it is written.

use std::path::{Path, PathBuf};

use florastack_io::{Format, MOST_LAYERS, video};

use super::extension::{REPORT_EXTENSIONS, has_extension, require_extension};
use super::request::{Outputs, aligned_frame_path};
use crate::error::Error;
use crate::options::Options;
use crate::picture_file::{check_not_an_input, picture_format};
use crate::project::check_replaceable;
use crate::series_file::{check_free, holds_planes, needs_planes};
use crate::source::axes::Axes;

/// Whether the system's usual volumes take `a.tif` and `A.TIF` for one file.
const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// The most parallax, in percent of the picture's width. Eyes cannot fuse even this.
const MOST_STEREO_STRENGTH: f64 = 10.0;

/// What is known of a stack once its frames have been found, before any has been decoded.
pub(super) struct StackOutline<'a> {
    /// The files that must never be replaced.
    pub inputs: &'a [PathBuf],
    pub frame_count: usize,
    pub axes: Axes,
    /// The file that holds the first frame, unless that frame is in memory.
    pub first_file: Option<&'a Path>,
}

/// Checks that the outputs can be made from this stack, and that all of them can be written.
pub(super) fn check_all(
    outputs: &Outputs,
    options: &Options,
    stack: &StackOutline,
) -> Result<(), Error> {
    check_paths(outputs, options, stack.inputs)?;
    check_numbered_paths(outputs, options, stack)?;

    let merge_count = outputs.other_methods.len() + outputs.slab_files(stack.frame_count).len();
    if let Some(path) = &outputs.layers
        && 1 + merge_count + stack.frame_count > MOST_LAYERS
    {
        let cause = format!("a layered file has at most {MOST_LAYERS} layers; use --stride");
        return Err(Error::options(cause).at(path));
    }
    if outputs.project.is_some() && stack.first_file.is_none() {
        return Err(Error::options("a project needs frames that are in files"));
    }
    let pictures = [&outputs.max_projection, &outputs.mean_projection];
    for path in pictures.into_iter().flatten().chain([&outputs.image]) {
        if stack.axes.plane_count() > 1 && !holds_planes(path)? {
            return Err(needs_planes(path, stack.axes));
        }
    }

    // Only a TIFF or a Zarr can state its own pixel size. Whether it does is not known until it is
    // read.
    let file_may_state_pixel_size = stack
        .first_file
        .is_some_and(|path| path.is_dir() || matches!(Format::of(path), Ok(Format::Tiff)));
    if options.scale_bar && options.pixel_size.is_none() && !file_may_state_pixel_size {
        return Err(Error::options(
            "a scale bar needs a pixel size; give it with --pixel-size when stacking",
        ));
    }
    Ok(())
}

/// Checks every path that is known without counting the frames, and makes the folder for the
/// aligned frames. No path may lead to one of `inputs`.
pub(crate) fn check_paths(
    outputs: &Outputs,
    options: &Options,
    inputs: &[PathBuf],
) -> Result<(), Error> {
    if let Some(strength) = outputs.stereo_strength
        && !(strength > 0.0 && strength <= MOST_STEREO_STRENGTH)
    {
        let cause =
            format!("the stereo strength must be above 0 and at most {MOST_STEREO_STRENGTH}");
        return Err(Error::options(cause));
    }
    for path in picture_paths(outputs) {
        holds_planes(&path)?;
    }
    for path in outputs.stereo.iter().chain(&outputs.anaglyph) {
        picture_format(path)?;
    }
    for path in &outputs.reports {
        require_extension(path, REPORT_EXTENSIONS)?;
    }
    if let Some(path) = &outputs.rocking {
        require_extension(path, &["gif", "mp4"])?;
        if has_extension(path, "mp4") {
            video::check_installed().map_err(|cause| Error::writing(cause.at(path)))?;
        }
    }
    if let Some(path) = &outputs.layers {
        require_extension(path, &["psd", "psb"])?;
    }
    if let Some(path) = &outputs.mesh {
        require_extension(path, &["glb", "gltf"])?;
    }

    let mut taken = Vec::new();
    for file in outputs.files(0) {
        let path = &file.path;
        let name = comparable(path, IGNORES_CASE);
        if taken.contains(&name) {
            return Err(Error::options("two outputs have this name").at(path));
        }
        taken.push(name);
        check_writable(path, options, inputs)?;
    }

    if let Some(path) = &outputs.project {
        check_replaceable(path)?;
    }
    if let Some(folder) = &outputs.aligned_frames {
        std::fs::create_dir_all(folder).map_err(|error| Error::unwritable(folder, error))?;
    }
    Ok(())
}

/// A form of `path` in which two spellings of one name are equal. The file need not exist yet, so
/// this is its absolute path, and not its canonical one.
fn comparable(path: &Path, ignores_case: bool) -> Option<PathBuf> {
    let absolute = std::path::absolute(path).ok()?;
    if ignores_case {
        return Some(absolute.to_string_lossy().to_lowercase().into());
    }
    Some(absolute)
}

/// The paths of the pictures that have all planes, other than the slabs and the aligned frames.
fn picture_paths(outputs: &Outputs) -> Vec<PathBuf> {
    let mut paths = vec![outputs.image.clone()];
    for &method in &outputs.other_methods {
        paths.push(outputs.method_path(method));
    }
    paths.extend(outputs.depth_map.clone());
    paths.extend(outputs.confidence_map.clone());
    paths.extend(outputs.max_projection.clone());
    paths.extend(outputs.mean_projection.clone());
    paths
}

/// Checks the paths of the aligned frames and the slabs, whose number follows that of the frames.
fn check_numbered_paths(
    outputs: &Outputs,
    options: &Options,
    stack: &StackOutline,
) -> Result<(), Error> {
    if let Some(folder) = &outputs.aligned_frames
        && folder.is_dir()
    {
        for index in 0..stack.frame_count {
            check_writable(&aligned_frame_path(folder, index), options, stack.inputs)?;
        }
    }
    for slab in outputs.slab_files(stack.frame_count) {
        check_writable(&slab.path, options, stack.inputs)?;
    }
    Ok(())
}

/// Checks that `path` is no input, that it is free or may be replaced, and that its folder can be
/// written to.
fn check_writable(path: &Path, options: &Options, inputs: &[PathBuf]) -> Result<(), Error> {
    check_not_an_input(path, inputs)?;
    check_free(path, options.force)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_only_in_case_are_one_where_the_system_ignores_case() {
        for ignores_case in [false, true] {
            let name = |text| comparable(Path::new(text), ignores_case).unwrap();
            assert_eq!(name("été.tif") == name("./ÉTÉ.TIF"), ignores_case);
            assert_ne!(name("été.tif"), name("ete.tif"));
        }
    }
}
