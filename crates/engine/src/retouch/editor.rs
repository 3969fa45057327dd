//! [`Retouch`]: a result, the strokes on it, and their history.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use florastack_core::{Image, Rect, Size};
use florastack_retouch::{Mask, Patch, Segment};

use super::depth::painted_maps;
use super::paints::{Paints, is_usable, whole_stack};
use super::tiles::Tile;
use crate::error::Error;
use crate::monitor::{Monitor, Stage};
use crate::options::MergeSettings;
use crate::region::Region;
use crate::stacked::Stacked;
use crate::stroke::{Source, Stroke, check_point};

/// A result that is being retouched, by painting on it from its frames.
///
/// Strokes are applied in floats at full size, and can all be undone. Each call that paints returns
/// the region that it may have changed. If it fails, nothing has changed. Clones are cheap, and go
/// their own ways. Of a microscope's file, only the plane that is [shown](Stacked::showing) is
/// painted.
///
/// ```
/// # use florastack::*;
/// # let frames = vec![Image::new(64, 48, vec![90_u8; 3072])?; 4];
/// let mut retouch = Retouch::new(Compute::CPU.stack(frames, &Options::default())?);
/// let line = vec![[10.0, 10.0], [40.0, 30.0]];
/// retouch.paint(Stroke::new(Source::Frame(2), Brush::default(), line))?;
/// let picture = retouch.finish().into_image();
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Retouch {
    stacked: Arc<Stacked>,
    strokes: Vec<Stroke>,
    /// The strokes that were undone, with the next to be redone last.
    undone: Vec<Stroke>,
    /// The tiles that any stroke touches.
    painted: BTreeMap<Tile, Arc<Patch>>,
    /// The tiles of the last stroke, while that can be extended.
    wet: Option<BTreeMap<Tile, WetTile>>,
    pub(super) paints: Paints,
}

/// A tile of the stroke that is being made.
#[derive(Clone)]
struct WetTile {
    before: Arc<Patch>,
    mask: Mask,
}

impl Retouch {
    /// Starts with no strokes.
    pub fn new(stacked: Stacked) -> Self {
        Self {
            stacked: Arc::new(stacked),
            strokes: Vec::new(),
            undone: Vec::new(),
            painted: BTreeMap::new(),
            wet: None,
            paints: Paints::default(),
        }
    }

    /// Paints `strokes` on a result, and tells `monitor` of each.
    pub(crate) fn with_strokes(
        mut self,
        strokes: &[Stroke],
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        for (done, stroke) in strokes.iter().enumerate() {
            monitor.tell(Stage::Retouching, done, strokes.len())?;
            stroke.check(self.stacked.aligned().frame_count())?;
            let mut painted = std::mem::take(&mut self.painted);
            self.apply(stroke, self.tiles_of(stroke), &mut painted, monitor)?;
            self.painted = painted;
            self.strokes.push(stroke.clone());
        }
        Ok(self)
    }

    /// The result as it was before any stroke.
    pub fn stacked(&self) -> &Stacked {
        &self.stacked
    }

    /// The strokes, from the first to the last.
    pub fn strokes(&self) -> &[Stroke] {
        &self.strokes
    }

    /// Whether there is a stroke that [`Retouch::redo`] would bring back.
    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }

    /// Adds a stroke, and forgets those that were undone.
    pub fn paint(&mut self, stroke: Stroke) -> Result<Option<Region>, Error> {
        stroke.check(self.stacked.aligned().frame_count())?;
        let changed = self.push(stroke)?;
        self.undone.clear();
        Ok(changed)
    }

    /// Continues the stroke that was last painted to a further point, as a pointer moves.
    pub fn extend(&mut self, point: [f32; 2]) -> Result<Option<Region>, Error> {
        check_point(point)?;
        let stroke = match self.strokes.last() {
            Some(stroke) if self.wet.is_some() => stroke,
            _ => return Err(Error::options("there is no stroke to extend")),
        };
        let from = stroke.points[stroke.points.len() - 1];
        let step = Stroke::new(stroke.source.clone(), stroke.brush, vec![from, point]);
        let mut wet = self.wet.take().unwrap_or_default();
        let changed = self.spread(&step, &[Segment { from, to: point }], &mut wet);
        self.wet = Some(wet);
        if changed.is_ok()
            && let Some(stroke) = self.strokes.last_mut()
        {
            stroke.points.push(point);
        }
        changed
    }

    /// Takes back the last stroke, if there is one.
    pub fn undo(&mut self) -> Result<Option<Region>, Error> {
        let Some((last, earlier)) = self.strokes.split_last() else {
            return Ok(None);
        };
        let stale = self.tiles_of(last);
        let mut painted = self.painted.clone();
        painted.retain(|tile, _| !stale.contains(tile));
        for stroke in &earlier.to_vec() {
            let mut tiles = self.tiles_of(stroke);
            tiles.retain(|tile| stale.contains(tile));
            self.apply(stroke, tiles, &mut painted, &Monitor::default())?;
        }
        self.painted = painted;
        self.wet = None;
        self.undone.extend(self.strokes.pop());
        let rects = stale.iter().map(|tile| tile.rect(self.size()));
        Ok(rects.reduce(Rect::union).map(Region::of))
    }

    /// Brings back the stroke that was last undone, if there is one.
    pub fn redo(&mut self) -> Result<Option<Region>, Error> {
        let Some(stroke) = self.undone.last() else {
            return Ok(None);
        };
        let changed = self.push(stroke.clone())?;
        self.undone.pop();
        Ok(changed)
    }

    /// Merges the frames of `source` now, so that showing it or painting from it need not wait. The
    /// last three merges are kept, and clones share them.
    pub fn prepare(&self, source: &Source, monitor: &Monitor) -> Result<(), Error> {
        self.paints.merges.picture(&self.stacked, source, monitor)?;
        Ok(())
    }

    /// The same strokes on the result of other settings. The frames are not aligned again, and the
    /// present result is kept as a [merged source](Source::Merged).
    pub fn remerge(&self, settings: MergeSettings, monitor: &Monitor) -> Result<Self, Error> {
        let mut remerged = Self::new(self.stacked.remerge(settings, monitor)?);
        remerged.paints = self.paints.for_another_result();
        let present = Arc::clone(self.stacked.shown_page());
        remerged
            .paints
            .merges
            .keep(whole_stack(&self.stacked), present);
        remerged.undone = self.undone.clone();
        remerged.with_strokes(&self.strokes, monitor)
    }

    /// The result with the strokes in its picture and its depth, ready to be saved.
    pub fn finish(&self) -> Stacked {
        let mut page = Arc::clone(self.stacked.shown_page());
        for patch in self.painted.values() {
            patch.write_into(Arc::make_mut(&mut page));
        }
        let depth = painted_maps(&self.stacked, &self.strokes);
        self.stacked.retouched(page, depth, &self.strokes)
    }

    /// The part `rect` of the picture, with the strokes.
    pub(super) fn patch(&self, rect: Rect) -> Patch {
        let mut patch = Patch::of(self.page(), rect);
        for tile in Tile::covering(rect) {
            if let Some(painted) = self.painted.get(&tile) {
                patch.copy_from(painted, rect);
            }
        }
        patch
    }

    pub(super) fn page(&self) -> &Image {
        self.stacked.shown_page()
    }

    fn size(&self) -> Size {
        self.page().size()
    }

    fn tiles_of(&self, stroke: &Stroke) -> Vec<Tile> {
        if !is_usable(&stroke.source, &self.stacked) {
            return Vec::new();
        }
        Tile::touched(&stroke.brush, &stroke.segments(), self.size())
    }

    /// Paints a stroke and makes it the last, which can then be extended.
    fn push(&mut self, stroke: Stroke) -> Result<Option<Region>, Error> {
        let mut wet = BTreeMap::new();
        let changed = self.spread(&stroke, &stroke.segments(), &mut wet)?;
        self.wet = Some(wet);
        self.strokes.push(stroke);
        Ok(changed)
    }

    /// Adds `segments` of `stroke` to the masks of its `wet` tiles, and paints those again from
    /// what they were before the stroke.
    fn spread(
        &mut self,
        stroke: &Stroke,
        segments: &[Segment],
        wet: &mut BTreeMap<Tile, WetTile>,
    ) -> Result<Option<Region>, Error> {
        let tiles = self.tiles_of(stroke);
        let monitor = Monitor::default();
        let paints = self.paints.get(&self.stacked, stroke, &tiles, &monitor)?;
        let page = self.stacked.shown_page();
        let mut all_changed = Rect::default();
        for (tile, paint) in tiles.into_iter().zip(paints) {
            let rect = paint.rect();
            let unpainted = || Arc::new(Patch::of(page, rect));
            let patch = self.painted.entry(tile).or_insert_with(unpainted);
            let wet_tile = wet.entry(tile).or_insert_with(|| WetTile {
                before: Arc::clone(patch),
                mask: Mask::new(rect),
            });
            let mut changed = Rect::default();
            for &segment in segments {
                changed = changed.union(wet_tile.mask.add(&stroke.brush, segment));
            }
            let patch = Arc::make_mut(patch);
            patch.copy_from(&wet_tile.before, changed);
            patch.paint(&paint, &wet_tile.mask, changed);
            all_changed = all_changed.union(changed);
        }
        Ok((!all_changed.is_empty()).then(|| Region::of(all_changed)))
    }

    /// Paints a finished stroke on some `tiles`, among those that are `painted`.
    fn apply(
        &mut self,
        stroke: &Stroke,
        tiles: Vec<Tile>,
        painted: &mut BTreeMap<Tile, Arc<Patch>>,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let paints = self.paints.get(&self.stacked, stroke, &tiles, monitor)?;
        let segments = stroke.segments();
        for (tile, paint) in tiles.into_iter().zip(paints) {
            let unpainted = || Arc::new(Patch::of(self.page(), paint.rect()));
            let patch = painted.entry(tile).or_insert_with(unpainted);
            let mask = Mask::of_stroke(&stroke.brush, &segments, paint.rect());
            Arc::make_mut(patch).paint(&paint, &mask, mask.rect());
        }
        Ok(())
    }
}

impl fmt::Debug for Retouch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Retouch")
            .field("strokes", &self.strokes.len())
            .finish_non_exhaustive()
    }
}
