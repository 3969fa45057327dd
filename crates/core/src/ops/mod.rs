//! The basic operations on the CPU. Each defines what the kernel of the same name must give.
//!
//! An operation fills all of its output view. Its inputs must hold what [`Op::reads`](crate::Op::reads) names.

mod add;
mod blur;
mod box_blur;
mod convert;
mod demosaic;
mod down;
#[cfg(test)]
mod tests;
mod up;
mod warp;

pub use add::add;
pub use blur::blur;
pub use box_blur::box_blur;
pub use convert::convert;
pub(crate) use convert::to_rgb;
pub use down::down;
pub use up::up;
pub use warp::warp;

use crate::View;

/// Where canvas column or row `v` lies in a guide that has `scale` pixels for each of the canvas's.
#[inline(always)]
pub fn guide_position(v: i32, scale: f32) -> f32 {
    (v as f32 + 0.5) * scale - 0.5
}

/// Fills `line`, which stands for the columns from `x0` on. `fill` gets the part of it that `source` holds, and how
/// far into the source's rows that starts; the rest repeats the edges.
#[inline(always)]
fn fill_line(line: &mut [f32], x0: i32, source: View, fill: impl FnOnce(&mut [f32], usize)) {
    let from = (source.rect.x0 - x0).max(0) as usize;
    let to = ((source.rect.x1 - x0) as usize).min(line.len());
    fill(&mut line[from..to], (x0 - source.rect.x0).max(0) as usize);
    let (first, last) = (line[from], line[to - 1]);
    line[..from].fill(first);
    line[to..].fill(last);
}

/// `N` rows of channel `c` from `y` down, each cut to `len` samples after `skip`.
#[inline(always)]
fn rows_from<const N: usize>(source: View<'_>, c: usize, y: i32, skip: usize, len: usize) -> [&[f32]; N] {
    let mut rows = [&[][..]; N];
    for (k, row) in rows.iter_mut().enumerate() {
        *row = &source.row(c, y + k as i32)[skip..][..len];
    }
    rows
}
