//! The *paint* of a source: what a tile becomes under a brush at full strength.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use florastack_core::{Image, Rect, SampleType};
use florastack_retouch::{Patch, ToneGrid, with_tone_of};
use rayon::prelude::*;

use super::tiles::Tile;
use crate::aligned::plane::FrameSpec;
use crate::error::Error;
use crate::monitor::Monitor;
use crate::pipeline::reading::frame::Pixels;
use crate::pipeline::reading::loader::Keep;
use crate::region::Region;
use crate::runtime::failure::Failure;
use crate::stacked::Stacked;
use crate::stroke::{Source, Stroke};

/// The paints of this many tiles are kept. Each takes up to a megabyte.
const MOST_PAINTS: usize = 128;
/// This many merged pictures are kept. Each is as large as the result.
const MOST_MERGES: usize = 3;

/// The merged pictures that can be painted from, with the last used at the back. They are upright,
/// and like the result's page. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Merges(Arc<Mutex<VecDeque<Merge>>>);

struct Merge {
    source: Source,
    picture: Arc<Image>,
}

impl Merges {
    pub fn get(&self, source: &Source) -> Option<Arc<Image>> {
        let mut merges = self.merges();
        let found = merges.iter().position(|merge| merge.source == *source)?;
        let merge = merges.remove(found)?;
        let picture = Arc::clone(&merge.picture);
        merges.push_back(merge);
        Some(picture)
    }

    pub fn keep(&self, source: Source, picture: Arc<Image>) {
        let mut merges = self.merges();
        merges.retain(|merge| merge.source != source);
        if merges.len() == MOST_MERGES {
            merges.pop_front();
        }
        merges.push_back(Merge { source, picture });
    }

    /// The whole picture of a source other than a frame. A merge is made if it is not kept.
    pub fn picture(
        &self,
        stacked: &Stacked,
        source: &Source,
        monitor: &Monitor,
    ) -> Result<Arc<Image>, Error> {
        let page = stacked.shown_page();
        let Source::Merged { settings, frames } = source else {
            return Ok(Arc::clone(page));
        };
        if *source == whole_stack(stacked) {
            return Ok(Arc::clone(page));
        }
        if let Some(picture) = self.get(source) {
            return Ok(picture);
        }
        let aligned = stacked.aligned().with_settings(*settings)?;
        let plane = aligned.current_plane();
        let spec = plane.merged_spec(settings.method, frames.clone())?;
        let mut attempt = aligned.attempt(monitor);
        attempt.budget.deduct(stacked.kept_bytes());
        let area = plane.geometry.area;
        let merged = attempt
            .with_restart(|attempt| plane.merge(attempt, &spec, area, None, Keep::Nothing))?;
        let picture = Arc::new(plane.setup.orientation().apply(merged.picture));
        self.keep(source.clone(), Arc::clone(&picture));
        Ok(picture)
    }

    fn merges(&self) -> MutexGuard<'_, VecDeque<Merge>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The source that has the picture of `stacked`, and will still have it once the settings change.
pub(super) fn whole_stack(stacked: &Stacked) -> Source {
    Source::Merged {
        settings: stacked.options().merge_settings(),
        frames: 0..stacked.aligned().frame_count(),
    }
}

/// Whether any frame of `source` is in the stack. A stroke from one that is left out paints
/// nothing.
pub(super) fn is_usable(source: &Source, stacked: &Stacked) -> bool {
    let aligned = stacked.aligned();
    match source {
        Source::Result => true,
        Source::Frame(position) => aligned.is_used(*position),
        Source::Merged { frames, .. } => frames.clone().any(|position| aligned.is_used(position)),
    }
}

/// The paints for one result.
#[derive(Clone, Default)]
pub(super) struct Paints {
    pub merges: Merges,
    /// The last used is at the back.
    recent: VecDeque<RecentPaint>,
    /// The frame that was last painted from, with its position.
    frame: Option<(usize, Pixels)>,
}

#[derive(Clone)]
struct RecentPaint {
    source: Source,
    keeps_tone: bool,
    tile: Tile,
    paint: Arc<Patch>,
}

/// A source that is ready to be read at any place.
enum Opened {
    Frame(FrameSpec, Pixels),
    Picture(Arc<Image>),
}

impl Paints {
    /// The paints for another result of the same aligned frames.
    pub fn for_another_result(&self) -> Self {
        Self {
            recent: VecDeque::new(),
            ..self.clone()
        }
    }

    /// The paint of `stroke` for each of `tiles`. Its source must be [usable](is_usable).
    pub fn get(
        &mut self,
        stacked: &Stacked,
        stroke: &Stroke,
        tiles: &[Tile],
        monitor: &Monitor,
    ) -> Result<Vec<Arc<Patch>>, Error> {
        let source = &stroke.source;
        let keeps_tone = stroke.brush.keeps_tone;
        let mut paints = Vec::new();
        for &tile in tiles {
            let is_wanted = |recent: &RecentPaint| {
                recent.tile == tile && recent.keeps_tone == keeps_tone && recent.source == *source
            };
            let found = self.recent.iter().rposition(is_wanted);
            paints.push(
                found
                    .and_then(|at| self.recent.remove(at))
                    .map(|recent| recent.paint),
            );
        }

        if paints.iter().any(Option::is_none) {
            let opened = self.open(stacked, source, monitor)?;
            stacked.aligned().attempt(monitor).with_restart(|_| {
                let missing = paints.par_iter_mut().zip(tiles);
                let missing = missing.filter(|(paint, _)| paint.is_none());
                missing.try_for_each(|(paint, &tile)| {
                    *paint = Some(Arc::new(opened.paint(stacked, tile, keeps_tone)?));
                    Ok(())
                })
            })?;
        }

        let paints: Vec<Arc<Patch>> = paints.into_iter().flatten().collect();
        for (&tile, paint) in tiles.iter().zip(&paints) {
            if self.recent.len() == MOST_PAINTS {
                self.recent.pop_front();
            }
            self.recent.push_back(RecentPaint {
                source: source.clone(),
                keeps_tone,
                tile,
                paint: Arc::clone(paint),
            });
        }
        Ok(paints)
    }

    fn open(
        &mut self,
        stacked: &Stacked,
        source: &Source,
        monitor: &Monitor,
    ) -> Result<Opened, Error> {
        let &Source::Frame(position) = source else {
            return Ok(Opened::Picture(
                self.merges.picture(stacked, source, monitor)?,
            ));
        };
        let spec = FrameSpec {
            index: position,
            reduction: 1,
            sample: SampleType::F32,
        };
        let pixels = match self.frame.take() {
            Some((held, pixels)) if held == position => pixels,
            _ => {
                let plane = stacked.aligned().current_plane();
                let mut attempt = stacked.aligned().attempt(monitor);
                attempt.with_restart(|attempt| plane.load(attempt, spec, Keep::ForStepping))?
            }
        };
        self.frame = Some((position, pixels.clone()));
        Ok(Opened::Frame(spec, pixels))
    }
}

impl Opened {
    fn paint(&self, stacked: &Stacked, tile: Tile, keeps_tone: bool) -> Result<Patch, Failure> {
        let result = stacked.shown_page();
        let rect = tile.rect(result.size());
        if !keeps_tone {
            return self.read(stacked, rect);
        }
        let grid = ToneGrid::new(result.size());
        let surroundings = grid.surroundings(rect);
        let source = self.read(stacked, surroundings)?;
        Ok(with_tone_of(
            &Patch::of(result, surroundings),
            &source,
            rect,
            grid,
        ))
    }

    /// The part `rect` of the upright source.
    fn read(&self, stacked: &Stacked, rect: Rect) -> Result<Patch, Failure> {
        match self {
            Self::Picture(picture) => Ok(Patch::of(picture, rect)),
            Self::Frame(spec, pixels) => {
                let plane = stacked.aligned().current_plane();
                let zoom = stacked.aligned().zoom(1.0)?;
                let window = zoom.window(zoom.locate(Some(Region::of(rect)))?);
                let part = plane.draw(*spec, pixels, window)?;
                Ok(Patch::placed(&plane.setup.orientation().apply(part), rect))
            }
        }
    }
}
