//! Placing the stacked tiles of a mosaic, and evening them out.

use std::io;

use florastack_core::{Planes, Point, Rect, Size};
use florastack_mosaic::{
    Correction, Evidence, Hints, Layout, Overviews, Tiles, even_out_light, match_depths, place,
};

use super::finding::Tile;
use super::names::grid_places;
use super::report::{MosaicReport, PlacedBy, TileReport, VERSION};
use super::tile_file::{Heading, Layer, TileFile};
use crate::alignment::Crop;
use crate::error::{Error, ErrorKind};
use crate::monitor::{Monitor, Stage};
use crate::notice::Notice;
use crate::options::Options;

/// One layer of all stacked tiles.
pub(super) struct LayerOfTiles<'a> {
    files: &'a [&'a TileFile],
    layer: Layer,
    monitor: &'a Monitor,
}

impl Tiles for LayerOfTiles<'_> {
    fn count(&self) -> usize {
        self.files.len()
    }

    fn size(&self, tile: usize) -> Size {
        self.files[tile].size()
    }

    fn centre(&self, tile: usize) -> Point {
        self.files[tile].heading.centre
    }

    fn read(&self, tile: usize, rect: Rect) -> io::Result<Planes> {
        let outcome = self
            .monitor
            .check()
            .and_then(|()| self.files[tile].read(self.layer, rect));
        outcome.map_err(io::Error::other)
    }
}

/// The error that [`LayerOfTiles`] passed through the mosaic's code.
pub(super) fn unwrapped(error: io::Error) -> Error {
    error
        .downcast()
        .unwrap_or_else(|other| Error::new(ErrorKind::Unreadable, other.to_string()))
}

/// Stacked tiles whose places are known.
pub(super) struct Joined<'a> {
    /// All tiles, even those that could not be stacked.
    tiles: &'a [Tile],
    /// The first that was stacked, whose metadata the mosaic gets.
    pub first: &'a Tile,
    /// Those that were stacked. The layout and the corrections go by this list.
    files: Vec<&'a TileFile>,
    pub layout: Layout,
    /// The layer that the tiles were placed by, and its corrections.
    guide: Layer,
    guide_corrections: Vec<Correction>,
    pub options: &'a Options,
    pub monitor: &'a Monitor,
}

impl<'a> Joined<'a> {
    /// Places the tiles. Each has one of `outcomes`, of which at least one is a file.
    pub fn new(
        tiles: &'a [Tile],
        outcomes: &'a [Result<TileFile, Error>],
        options: &'a Options,
        monitor: &'a Monitor,
    ) -> Result<Self, Error> {
        monitor.tell(Stage::Placing, 0, 1)?;
        let mut stacked = Vec::new();
        let mut files: Vec<&TileFile> = Vec::new();
        for (tile, outcome) in tiles.iter().zip(outcomes) {
            let Ok(file) = outcome else {
                continue;
            };
            stacked.push(tile);
            files.push(file);
            if file.heading.kind != files[0].heading.kind {
                let cause = format!(
                    "the tiles {} and {} differ in their colours, bit depth, channels or time \
                     points",
                    stacked[0].name, tile.name
                );
                return Err(Error::new(ErrorKind::Mismatch, cause));
            }
        }

        // The channel that most tiles were aligned by has the most to match.
        let votes = |channel: &usize| {
            files
                .iter()
                .filter(|file| file.heading.guide == Some(*channel))
                .count()
        };
        let channels = 0..files[0].heading.kind.axes.channels;
        let guide = Layer::Picture(channels.rev().max_by_key(votes).unwrap_or(0));
        let pictures = LayerOfTiles {
            files: &files,
            layer: guide,
            monitor,
        };
        let overviews = Overviews::of(&pictures).map_err(unwrapped)?;
        let hints = hints(&stacked, &files[0].heading);
        let trims = options.crop == Crop::Common;
        let layout = place(&pictures, &overviews, hints.as_ref(), trims).map_err(unwrapped)?;
        if layout.places.iter().flatten().count() < 2 {
            let cause = "no two tiles share any detail, and no stage positions place them; they \
                         should overlap by a tenth or more";
            return Err(Error::new(ErrorKind::Mismatch, cause));
        }
        let mut guide_corrections = vec![Correction::default(); files.len()];
        if options.match_exposure {
            guide_corrections = even_out_light(&pictures, &overviews, &layout);
        }
        Ok(Self {
            tiles,
            first: stacked[0],
            files,
            layout,
            guide,
            guide_corrections,
            options,
            monitor,
        })
    }

    /// What the first tile's file says, most of which holds for all.
    pub fn heading(&self) -> &Heading {
        &self.files[0].heading
    }

    /// The greatest number of focus steps that any tile has.
    pub fn most_frames(&self) -> usize {
        self.files
            .iter()
            .map(|file| file.heading.frame_count)
            .max()
            .unwrap_or(1)
    }

    pub fn tiles_of(&self, layer: Layer) -> LayerOfTiles<'_> {
        LayerOfTiles {
            files: &self.files,
            layer,
            monitor: self.monitor,
        }
    }

    /// What makes the tiles agree in one layer.
    pub fn corrections(&self, layer: Layer) -> Result<Vec<Correction>, Error> {
        let tiles = self.tiles_of(layer);
        let overviews = || Overviews::of(&tiles).map_err(unwrapped);
        Ok(match layer {
            Layer::Depth(_) => match_depths(&overviews()?, &self.layout),
            _ if layer == self.guide || !self.options.match_exposure => {
                self.guide_corrections.clone()
            }
            Layer::Picture(_) => even_out_light(&tiles, &overviews()?, &self.layout),
        })
    }

    /// The report, without its times.
    pub fn report(&self, outcomes: &[Result<TileFile, Error>]) -> MosaicReport {
        let mut notices = Vec::new();
        let mut tiles = Vec::new();
        let mut stacked = self.layout.places.iter().zip(&self.guide_corrections);
        for (tile, outcome) in self.tiles.iter().zip(outcomes) {
            let mut report = TileReport {
                name: tile.name.clone(),
                placed_by: PlacedBy::Nothing,
                centre: None,
                scale: 1.0,
                gain: 1.0,
                residual: 0.0,
                resumed: false,
                warnings: Vec::new(),
            };
            let mut reason =
                "it shares no detail with the rest, and nothing else tells its place".to_owned();
            match outcome {
                Err(error) => reason = error.to_string(),
                Ok(file) => {
                    report.resumed = file.was_there;
                    report.warnings = file.heading.warnings.clone();
                    if let Some((Some(place), correction)) = stacked.next() {
                        report.placed_by = match place.evidence {
                            Evidence::Pictures | Evidence::Doubtful => PlacedBy::Pictures,
                            Evidence::Lattice => PlacedBy::Grid,
                        };
                        if place.evidence == Evidence::Doubtful {
                            notices.push(Notice::tile_in_doubt(&tile.name));
                        }
                        report.centre = Some(place.to_mosaic.apply(file.heading.centre));
                        report.scale = place.to_mosaic.scale();
                        report.gain = correction.gain();
                        report.residual = place.residual;
                    }
                }
            }
            match report.placed_by {
                PlacedBy::Pictures => {}
                PlacedBy::Grid => notices.push(Notice::tile_placed_by_grid(&tile.name)),
                PlacedBy::Nothing => notices.push(Notice::tile_left_out(&tile.name, &reason)),
            }
            tiles.push(report);
        }
        MosaicReport {
            version: VERSION,
            width: self.layout.size.width,
            height: self.layout.size.height,
            notices,
            corner_gain: self.guide_corrections[0].corner_gain(),
            seconds: 0.0,
            stacking_seconds: 0.0,
            tiles,
        }
    }
}

/// What the stage says of the tiles' places, or else what their names do.
fn hints(tiles: &[&Tile], heading: &Heading) -> Option<Hints> {
    let stage: Option<Vec<Point>> = tiles.iter().map(|tile| tile.stage()).collect();
    // Some programs write the same place for every position.
    if let Some(points) = stage.filter(|points| points.iter().any(|point| *point != points[0])) {
        let [width, height] = heading.pixel_size.unwrap_or([1.0; 2]);
        return Some(Hints {
            points: points
                .into_iter()
                .map(|[x, y]| [x / width, y / height])
                .collect(),
            are_pixels: heading.pixel_size.is_some(),
        });
    }
    let names = Vec::from_iter(tiles.iter().map(|tile| tile.name.as_str()));
    Some(Hints {
        points: grid_places(&names)?,
        are_pixels: false,
    })
}
