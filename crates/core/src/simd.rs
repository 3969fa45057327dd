//! One source for every instruction set: the level is chosen at run time, and rows may have any length.
//!
//! Most operations are plain loops over rows, which the compiler vectorises once for each level. A function that is
//! to take part must be `#[inline(always)]` and be entered through [`vectorised!`](crate::vectorised).

use std::sync::OnceLock;

pub use fearless_simd::prelude::*;
pub use fearless_simd::{Level, dispatch};

/// The widest vector of `f32` that `S` has.
pub type Floats<S> = <S as Simd>::f32s;

/// No level has more lanes than this.
pub const MOST_LANES: usize = 16;

/// Evaluates an expression in code compiled for `level`.
#[macro_export]
macro_rules! vectorised {
    ($level:expr, $body:expr) => {
        $crate::simd::dispatch!($level, _simd => $body)
    };
}

/// The levels that this processor can run, by name, best last.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let all = [
        ("sse2", best.as_sse2().map(Level::Sse2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("avx512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let all = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
    all.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// The level that `FLORASTACK_SIMD` names, if this processor has it; else the best.
pub fn chosen() -> (&'static str, Level) {
    static CHOSEN: OnceLock<(&str, Level)> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let (levels, wanted) = (levels(), std::env::var("FLORASTACK_SIMD").unwrap_or_default());
        let named = levels.iter().find(|(name, _)| *name == wanted);
        named.or(levels.last()).copied().unwrap_or(("portable", Level::new()))
    })
}

/// The lesser value. Unlike `f32::min` it gives NaN no thought, and is one instruction.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The greater value; see [`lesser`].
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// 0 up to `from`, 1 from `to` on, and a smooth step between.
#[inline(always)]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = lesser(greater((value - from) * (1.0 / (to - from)), 0.0), 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// In its low bits, `value * white` clipped and rounded: adding 2^23 leaves a whole number in the mantissa.
#[inline(always)]
pub fn rounded(value: f32, white: f32) -> u32 {
    (lesser(greater(value, 0.0), 1.0) * white + 8_388_608.0).to_bits()
}

/// Writes each pair to two neighbouring samples of `out`. Joined into one number they vectorise, and apart they do not.
#[inline(always)]
pub fn write_pairs(out: &mut [f32], pairs: impl Iterator<Item = [f32; 2]>) {
    for (out, pair) in bytemuck::cast_slice_mut::<f32, u8>(out).as_chunks_mut::<8>().0.iter_mut().zip(pairs) {
        let [low, high] = if cfg!(target_endian = "little") { pair } else { [pair[1], pair[0]] };
        *out = (u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32).to_ne_bytes();
    }
}

/// The vector at `row[i..]`, with zeros past the row's end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &[f32], i: usize) -> Floats<S> {
    match row.get(i..i + Floats::<S>::LEN) {
        Some(lanes) => Floats::<S>::from_slice(simd, lanes),
        None => Floats::<S>::from_slice(simd, &padded_tail(row, i)[..Floats::<S>::LEN]),
    }
}

#[cold]
#[inline(never)]
fn padded_tail(row: &[f32], i: usize) -> [f32; MOST_LANES] {
    let (mut lanes, tail) = ([0.0; MOST_LANES], row.get(i..).unwrap_or_default());
    lanes[..tail.len()].copy_from_slice(tail);
    lanes
}

/// A thread's instruction set and its reused working rows.
#[derive(Debug)]
pub struct Work {
    /// What operations are run with.
    pub level: Level,
    samples: Vec<f32>,
}

impl Default for Work {
    fn default() -> Self {
        Self::new(chosen().1)
    }
}

impl Work {
    /// Working space for operations at `level`.
    pub fn new(level: Level) -> Self {
        Self { level, samples: Vec::new() }
    }

    /// `N` rows of arbitrary values, each `len` long and then two vectors more.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self, len: usize) -> [&mut [f32]; N] {
        let len = len.next_multiple_of(MOST_LANES) + 2 * MOST_LANES;
        let mut rows = self.samples(N * len).chunks_exact_mut(len);
        std::array::from_fn(|_| rows.next().unwrap_or_default())
    }

    /// `len` arbitrary values.
    #[inline(always)]
    pub fn samples(&mut self, len: usize) -> &mut [f32] {
        if self.samples.len() < len + MOST_LANES {
            self.samples.resize(len + MOST_LANES, 0.0);
        }
        // A vector that straddles two cache lines costs two accesses.
        let skip = self.samples.as_ptr().align_offset(MOST_LANES * size_of::<f32>()).min(MOST_LANES);
        &mut self.samples[skip..][..len]
    }
}
