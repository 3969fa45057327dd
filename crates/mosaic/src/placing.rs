//! Where all tiles lie, what each one's place rests on, and the extent of the mosaic.

use std::io;

use florastack_core::{Point, Rect, Size, Transform};

use crate::fit::{Fit, Tie};
use crate::lattice::Hints;
use crate::linking::{Neighbourhood, find_links};
use crate::links::SharedPoint;
use crate::tiles::{Overviews, Tiles};

/// Tiles are only shifted, unless scaling and turning them leaves this many times less error.
const WORTH_SCALING: f64 = 1.5;

/// A tile is on an edge of the mosaic if it ends within this share of its size from that edge.
const EDGE_SHARE: f64 = 0.25;

/// A mosaic has at most this many times the area of its tiles, and fewer pixels a side than this.
const MOST_SPREAD: f64 = 20.0;
const MOST_SIDE: f64 = 1e8;

/// What a tile's place rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// What it shares with its neighbours.
    Pictures,
    /// The same, but much of that contradicts the rest.
    Doubtful,
    /// Only the stage or the grid.
    Lattice,
}

/// Where one tile lies.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// From its pixels to the mosaic's.
    pub to_mosaic: Transform,
    /// What that rests on.
    pub evidence: Evidence,
    /// The root mean square distance in pixels by which its points miss its neighbours'.
    pub residual: f64,
    pub(crate) size: Size,
}

impl Place {
    /// The left, top, right and bottom of its pixels' centres in the mosaic. For a tile that is
    /// turned, `pick` chooses between the outer and the inner of two corners.
    fn sides(&self, pick: fn(f64, f64) -> f64) -> [f64; 4] {
        let right = self.size.width as f64 - 1.0;
        let bottom = self.size.height as f64 - 1.0;
        let [top_left, top_right, bottom_left, bottom_right] =
            [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]]
                .map(|corner| self.to_mosaic.apply(corner));
        [
            pick(top_left[0], bottom_left[0]),
            pick(top_left[1], top_right[1]),
            -pick(-top_right[0], -bottom_right[0]),
            -pick(-bottom_left[1], -bottom_right[1]),
        ]
    }

    /// The pixels of the mosaic that it may reach.
    pub(crate) fn outer(&self) -> Rect {
        let [left, top, right, bottom] = self.sides(f64::min).map(|side| side.round() as i32);
        Rect::new(left, top, right + 1, bottom + 1)
    }

    /// Those that it surely covers.
    pub(crate) fn inner(&self) -> Rect {
        // A pixel reaches half a pixel beyond its centre, and this stays clear of that.
        let [left, top, right, bottom] = self.sides(f64::max);
        let first = |side: f64| (side - 0.4).ceil() as i32;
        let end = |side: f64| (side + 0.4).floor() as i32 + 1;
        Rect::new(first(left), first(top), end(right), end(bottom))
    }
}

/// Where all tiles lie.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The size of the mosaic.
    pub size: Size,
    /// It is `None` for a tile that cannot be placed. At least one can.
    pub places: Vec<Option<Place>>,
}

/// Places the tiles. With `trims`, the mosaic ends where its ragged edges begin.
pub fn place(
    tiles: &dyn Tiles,
    overviews: &Overviews,
    hints: Option<&Hints>,
    trims: bool,
) -> io::Result<Layout> {
    let mut places = fit_places(tiles, &find_links(tiles, overviews, hints)?);
    // A repeating pattern matches in many places. The stage is then the better witness.
    let is_doubtful = |place: &&Place| place.evidence == Evidence::Doubtful;
    let doubtful = places.iter().flatten().filter(is_doubtful).count();
    if 2 * doubtful > tiles.count()
        && let Some(by_stage) = hints.and_then(Neighbourhood::of_stage)
    {
        places = fit_places(tiles, &by_stage);
    }
    check_spread(&places)?;
    // The first tile is put on whole pixels, so that it at least is not interpolated.
    let first = places.iter().flatten().next();
    let [x, y] = first.map_or([0.0; 2], |place| place.to_mosaic.apply([0.0; 2]));
    shift_all(&mut places, [-x, -y]);
    let extent = extent(&places, trims);
    shift_all(&mut places, [-extent.x0, -extent.y0].map(f64::from));
    Ok(Layout {
        size: extent.size(),
        places,
    })
}

fn fit_places(tiles: &dyn Tiles, neighbourhood: &Neighbourhood) -> Vec<Option<Place>> {
    let (ties, evidence) = tie_together(tiles, neighbourhood);
    let placed = Vec::from_iter((0..tiles.count()).filter(|&tile| evidence[tile].is_some()));
    let shifted = Fit::new(tiles, &ties, &placed, false);
    let scaled = Fit::new(tiles, &ties, &placed, true);
    let is_worth_scaling = shifted.error(|_| true) > WORTH_SCALING * scaled.error(|_| true);
    let fit = if is_worth_scaling { scaled } else { shifted };

    let mut places = Vec::new();
    for (tile, mut evidence) in evidence.into_iter().enumerate() {
        if fit.is_in_doubt(tile) {
            evidence = Some(Evidence::Doubtful);
        }
        places.push(evidence.map(|evidence| Place {
            to_mosaic: fit.transform(tile),
            evidence,
            residual: fit.error(|tie| tie.tiles.contains(&tile)),
            size: tiles.size(tile),
        }));
    }
    places
}

/// Fails if the tiles lie so far apart that the mosaic would be nearly all black.
fn check_spread(places: &[Option<Place>]) -> io::Result<()> {
    let placed = || places.iter().flatten();
    let span = |axis: usize| {
        let sides = placed().map(|place| place.sides(f64::min));
        let least = sides
            .clone()
            .map(|sides| sides[axis])
            .fold(f64::MAX, f64::min);
        sides.map(|sides| sides[axis + 2]).fold(f64::MIN, f64::max) - least + 1.0
    };
    let covered: f64 = placed().map(|place| place.size.area() as f64).sum();
    let [width, height] = [span(0), span(1)];
    if (0.0..=MOST_SPREAD * covered).contains(&(width * height)) && width.max(height) < MOST_SIDE {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "the tiles would be spread over {width:.0} x {height:.0} pixels, and so are not one \
         picture; check --pixel-size, or use `stack` to keep the positions apart"
    )))
}

fn shift_all(places: &mut [Option<Place>], [x, y]: Point) {
    for place in places.iter_mut().flatten() {
        place.to_mosaic = place.to_mosaic.then(Transform::shift(x, y));
    }
}

fn extent(places: &[Option<Place>], trims: bool) -> Rect {
    let placed = || places.iter().flatten();
    let whole = placed().fold(Rect::default(), |all, place| all.union(place.outer()));
    let mut trimmed = whole;
    for inner in placed().map(Place::inner) {
        let is_near = |one: i32, other: i32, side: usize| {
            f64::from(one.abs_diff(other)) < EDGE_SHARE * side as f64
        };
        if is_near(inner.x0, whole.x0, inner.width()) {
            trimmed.x0 = trimmed.x0.max(inner.x0);
        }
        if is_near(inner.y0, whole.y0, inner.height()) {
            trimmed.y0 = trimmed.y0.max(inner.y0);
        }
        if is_near(inner.x1, whole.x1, inner.width()) {
            trimmed.x1 = trimmed.x1.min(inner.x1);
        }
        if is_near(inner.y1, whole.y1, inner.height()) {
            trimmed.y1 = trimmed.y1.min(inner.y1);
        }
    }
    if trims && !trimmed.is_empty() {
        trimmed
    } else {
        whole
    }
}

/// The ties between the tiles that can be placed, and what each tile's place rests on.
fn tie_together(
    tiles: &dyn Tiles,
    neighbourhood: &Neighbourhood,
) -> (Vec<Tie>, Vec<Option<Evidence>>) {
    let mut ties = Vec::new();
    for link in &neighbourhood.links {
        for &point in &link.points {
            ties.push(Tie {
                tiles: [link.first, link.second],
                point,
                is_seen: true,
            });
        }
    }
    let by_pictures = groups(tiles.count(), &ties);
    if let Some(lattice) = &neighbourhood.lattice {
        for [first, second] in lattice.hints.neighbours() {
            if by_pictures[first] != by_pictures[second]
                && let Some(offset) = lattice.offset(first, second)
            {
                let centre = tiles.centre(first);
                let point = SharedPoint {
                    in_first: [centre[0] + offset[0], centre[1] + offset[1]],
                    in_second: tiles.centre(second),
                };
                ties.push(Tie {
                    tiles: [first, second],
                    point,
                    is_seen: false,
                });
            }
        }
    }

    let by_any = groups(tiles.count(), &ties);
    let main = largest(&by_any);
    ties.retain(|tie| by_any[tie.tiles[0]] == main);
    let of_main = (0..tiles.count()).filter(|&tile| by_any[tile] == main);
    let core = largest(&Vec::from_iter(of_main.map(|tile| by_pictures[tile])));
    let evidence = |tile: usize| {
        if by_pictures[tile] == core {
            return Some(Evidence::Pictures);
        }
        (by_any[tile] == main).then_some(Evidence::Lattice)
    };
    let evidence = (0..tiles.count()).map(evidence).collect();
    (ties, evidence)
}

/// For each tile, the first of all those that it is tied to, directly or not.
fn groups(count: usize, ties: &[Tie]) -> Vec<usize> {
    let mut groups = Vec::from_iter(0..count);
    for tie in ties {
        let [one, other] = tie.tiles.map(|tile| groups[tile]);
        if one == other {
            continue;
        }
        for group in groups.iter_mut().filter(|group| **group == one.max(other)) {
            *group = one.min(other);
        }
    }
    groups
}

/// The group that comes most often, and of several such the first.
fn largest(groups: &[usize]) -> usize {
    let members = |group: &usize| groups.iter().filter(|other| *other == group).count();
    groups
        .iter()
        .copied()
        .rev()
        .max_by_key(members)
        .unwrap_or(0)
}
