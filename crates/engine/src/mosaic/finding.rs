//! Finding the tiles of a mosaic.
//!
//! Each subfolder, video and TIFF of several pages is a tile, or a tile for each of its stage
//! positions. If there are none of those, the pictures in the folder are: those whose names share a
//! row and a column together, or else each by itself.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use florastack_core::Point;
use florastack_io::{Cause, find, has_several_frames, video, zarr};

use super::names::labelled_place;
use crate::error::{Error, ErrorKind};
use crate::monitor::Monitor;
use crate::options::{Options, Prefer};
use crate::source::axes::Axes;
use crate::source::frames::Frames;
use crate::source::hyperstack::Hyperstack;

/// Placing takes memory and time that grow with the number of tiles.
const MOST_TILES: usize = 2500;

/// One stack of a mosaic.
pub(super) struct Tile {
    pub name: String,
    pub files: Vec<PathBuf>,
    /// It is `None` for a video, whose frames are extracted only when their turn comes, and for
    /// files with a fault, which is then met again.
    found: Option<Hyperstack>,
}

impl Tile {
    pub fn frames(&self, options: &Options, monitor: &Monitor) -> Result<Hyperstack, Error> {
        match &self.found {
            Some(hyperstack) => Ok(hyperstack.clone()),
            None => Frames::from_paths(&self.files).find(options, monitor),
        }
    }

    pub fn axes(&self) -> Option<Axes> {
        Some(self.found.as_ref()?.axes)
    }

    /// Where the stage was, in micrometres.
    pub fn stage(&self) -> Option<Point> {
        self.found
            .as_ref()?
            .acquisition
            .as_ref()?
            .positions
            .first()?
            .stage
    }
}

/// The tiles in `input`, of which there are at least two. None is among `outputs`.
pub(super) fn find_tiles(
    input: &Path,
    outputs: &[PathBuf],
    options: &Options,
    monitor: &Monitor,
) -> Result<Vec<Tile>, Error> {
    let finder = Finder { options, monitor };
    let tiles = if input.is_dir() && !zarr::is_group(input) {
        finder.in_folder(input, outputs)?
    } else {
        split(
            &name_of(input),
            Frames::from_path(input).find(options, monitor)?,
        )
    };
    if tiles.len() < 2 {
        let cause = "a mosaic needs two or more tiles, as subfolders, files or stage positions; \
                     use `stack` for one";
        return Err(Error::new(ErrorKind::NoFrames, cause).at(input));
    }
    if tiles.len() > MOST_TILES {
        let cause = format!(
            "there are {} tiles, and the limit is {MOST_TILES}",
            tiles.len()
        );
        return Err(Error::new(ErrorKind::Unsupported, cause).at(input));
    }
    Ok(tiles)
}

struct Finder<'a> {
    options: &'a Options,
    monitor: &'a Monitor,
}

impl Finder<'_> {
    fn in_folder(&self, folder: &Path, outputs: &[PathBuf]) -> Result<Vec<Tile>, Error> {
        let outputs = Vec::from_iter(outputs.iter().filter_map(|path| path.canonicalize().ok()));
        let mut tiles: Vec<Tile> = Vec::new();
        // Any one file of an OME set gives the whole set.
        let mut taken = HashSet::new();
        for path in find::visible(folder).map_err(Error::reading)? {
            self.monitor.check()?;
            // A tile that is named as an output stays a tile, so that it is refused as one.
            let is_ours = find::is_ours(&path) || zarr::is_ours(&path);
            let is_output = is_ours
                && path
                    .canonicalize()
                    .is_ok_and(|path| outputs.contains(&path));
            let holds_a_stack =
                path.is_dir() || video::is_video(&path) || has_several_frames(&path);
            if holds_a_stack && !is_output && !taken.contains(&path) {
                let found = self.tiles_of(&name_of(&path), vec![path])?;
                taken.extend(found.iter().flat_map(|tile| tile.files.clone()));
                tiles.extend(found);
            }
        }
        if tiles.is_empty() {
            return self.of_pictures(folder);
        }
        Ok(tiles)
    }

    fn of_pictures(&self, folder: &Path) -> Result<Vec<Tile>, Error> {
        let prefer_raw = self.options.prefer == Prefer::Raw;
        let listing =
            find::frames(&[folder.to_owned()], prefer_raw, false).map_err(Error::reading)?;
        let files = Vec::from_iter(listing.files.into_iter().map(|file| file.path));

        let places: Option<Vec<_>> = files
            .iter()
            .map(|path| labelled_place(&name_of(path)))
            .collect();
        let mut groups: Vec<(String, Vec<PathBuf>)> = Vec::new();
        if let Some(places) = places
            && self.options.pattern.is_none()
        {
            let mut by_place: BTreeMap<[u64; 2], Vec<PathBuf>> = BTreeMap::new();
            for (place, path) in places.into_iter().zip(files) {
                by_place.entry(place).or_default().push(path);
            }
            let named = |([row, column], files): ([u64; 2], _)| (format!("r{row}c{column}"), files);
            groups.extend(by_place.into_iter().map(named));
        } else {
            let whole = Frames::from_list(&files).find(self.options, self.monitor)?;
            if whole.axes.positions > 1 {
                return Ok(split("position", whole));
            }
            groups.extend(files.into_iter().map(|path| (name_of(&path), vec![path])));
        }
        let mut tiles = Vec::new();
        for (name, files) in groups {
            tiles.extend(self.tiles_of(&name, files)?);
        }
        Ok(tiles)
    }

    /// The tiles in a folder or in some files. There are none in a folder without frames.
    fn tiles_of(&self, name: &str, files: Vec<PathBuf>) -> Result<Vec<Tile>, Error> {
        let mut found = None;
        if !files.iter().any(|path| video::is_video(path)) {
            match Frames::from_paths(&files).find(self.options, self.monitor) {
                Ok(hyperstack) => found = Some(hyperstack),
                Err(error) if error.cause() == Cause::NoFrames.to_string() => return Ok(Vec::new()),
                Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Options) => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        Ok(match found {
            Some(hyperstack) => split(name, hyperstack),
            None => vec![Tile {
                name: name.to_owned(),
                files,
                found: None,
            }],
        })
    }
}

/// A tile for each position. Each has the name that it was given there, or else its number.
fn split(name: &str, hyperstack: Hyperstack) -> Vec<Tile> {
    let has_several = hyperstack.axes.positions > 1;
    let mut tiles = Vec::new();
    for (number, position) in (1..).zip(hyperstack.into_positions()) {
        let mut name = name.to_owned();
        if has_several {
            let own = position
                .acquisition
                .as_ref()
                .and_then(|known| known.positions.first()?.name.clone());
            name = format!("{name} {}", own.unwrap_or(number.to_string()));
        }
        tiles.push(Tile {
            name,
            files: position.inputs.clone(),
            found: Some(position),
        });
    }
    tiles
}

fn name_of(path: &Path) -> String {
    let name = if path.is_dir() {
        path.file_name()
    } else {
        path.file_stem()
    };
    name.unwrap_or_default().to_string_lossy().into_owned()
}
