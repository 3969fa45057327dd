//! The operations of the methods. Each defines what the kernel of the same name must give.

mod blend;
mod clamp;
mod range;
mod shrink;
#[cfg(test)]
mod tests;
mod unveil;
mod weigh;

pub(crate) use blend::blend;
pub(crate) use clamp::clamp;
pub(crate) use range::range;
pub(crate) use shrink::shrink;
pub(crate) use unveil::unveil;
pub(crate) use weigh::weigh;

use florastack_core::ops::guide_position;
use florastack_core::simd::write_pairs;
use florastack_core::{Rect, View};

/// `f` of the mean of the first `colours` channels of `picture`, which is `coarser` levels up, along row `y` of `rect`.
#[inline(always)]
fn of_brightness<'a>(
    picture: View,
    colours: usize,
    coarser: u32,
    rect: Rect,
    y: i32,
    [line, doubled]: [&'a mut [f32]; 2],
    f: impl Fn(f32) -> f32,
) -> &'a [f32] {
    let within = Rect { x0: rect.x0 >> coarser, x1: ((rect.x1 - 1) >> coarser) + 1, ..rect };
    let row = |c: usize| picture.span(c.min(colours - 1), y >> coarser, within);
    let line = &mut line[..within.width()];
    for (v, ((r, g), b)) in line.iter_mut().zip(row(0).iter().zip(row(1)).zip(row(2))) {
        *v = f((r + g + b) * (1.0 / 3.0));
    }
    if coarser == 0 {
        return line;
    }
    write_pairs(doubled, line.iter().map(|&v| [v; 2]));
    &doubled[(rect.x0 & 1) as usize..][..rect.width()]
}

/// Channel `c` of a guide along canvas row `y`, from column `x0` on.
#[inline(always)]
fn guide_row(guide: View, c: usize, scale: f32, x0: i32, y: i32, out: &mut [f32]) {
    let row = guide_position(y, scale);
    let (above, below, fy) =
        (guide.row(c, row.floor() as i32), guide.row(c, row.floor() as i32 + 1), row - row.floor());
    for (x, v) in (x0..).zip(out) {
        let column = guide_position(x, scale);
        let at = |offset: i32| {
            let i = (column.floor() as i32 + offset - guide.rect.x0).clamp(0, above.len() as i32 - 1) as usize;
            above[i] + fy * (below[i] - above[i])
        };
        *v = at(0) + (column - column.floor()) * (at(1) - at(0));
    }
}
