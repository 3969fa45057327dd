//! Vector code that is written once for every instruction set, on the `fearless_simd` crate.
//!
//! The instruction set, which that crate calls a *SIMD level*, is chosen at run time. An
//! operation's fast code takes one of two forms:
//!
//! - Plain loops inside [`vectorised!`](crate::vectorised), which the compiler vectorises.
//! - Explicit vectors inside [`dispatch!`], usually through [`map`] or [`update`].
//!
//! Only code that is inlined into those macros is compiled for the chosen instruction set. So each
//! function that takes part must be `#[inline(always)]`, and each call that passes a closure over
//! vectors must be wrapped in [`inlined!`](crate::inlined). A miss costs speed, not correctness.

use std::sync::OnceLock;

pub use fearless_simd::prelude::*;
pub use fearless_simd::{Level, dispatch};

/// The widest vector of `f32` that the instruction set `S` has.
pub type Floats<S> = <S as Simd>::f32s;

/// No instruction set has more lanes of `f32` than this.
pub const MOST_LANES: usize = 16;
/// At least this many readable samples follow each row that an operation is given, so that its
/// loops can end on whole vectors.
pub const SLACK: usize = 4 * MOST_LANES;
/// The bytes of a cache line.
pub(crate) const CACHE_LINE: usize = 64;

/// Evaluates an expression in code that is compiled for the SIMD level `level`.
#[macro_export]
macro_rules! vectorised {
    ($level:expr, $body:expr) => {
        $crate::simd::dispatch!($level, _simd => $body)
    };
}

/// Makes a call whose last argument is a closure, and marks that closure `#[inline(always)]`.
///
/// Written out, the attribute would put every argument of the call on a line of its own.
#[macro_export]
macro_rules! inlined {
    ($($name:ident).+ $(::<$($generic:ty),+>)? ($($arguments:tt)+)) => {
        $crate::inlined!(@call [$($name).+ $(::<$($generic),+>)?] [] $($arguments)+)
    };
    // The arguments move into the brackets one by one, until only the closure is left.
    (@call [$($function:tt)+] [$($before:expr,)*] $closure:expr $(,)?) => {
        $($function)+($($before,)* #[inline(always)] $closure)
    };
    (@call $function:tt [$($before:expr,)*] $next:expr, $($rest:tt)+) => {
        $crate::inlined!(@call $function [$($before,)* $next,] $($rest)+)
    };
}

/// An instruction set that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    /// Its name in reports and in `FLORASTACK_SIMD`, such as `avx2`.
    pub name: &'static str,
    /// The proof that it can be run, which the macros take.
    pub level: Level,
}

/// The instruction sets that this processor can run, best last.
pub fn instruction_sets() -> Vec<InstructionSet> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let candidates = [
        ("sse2", best.as_sse2().map(Level::Sse2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("avx512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(target_arch = "aarch64")]
    let candidates = [("neon", Some(best))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let candidates = [("portable", Some(best))];

    let mut sets = Vec::new();
    for (name, level) in candidates {
        if let Some(level) = level {
            sets.push(InstructionSet { name, level });
        }
    }
    sets
}

/// The instruction set that `FLORASTACK_SIMD` names, if this processor has it, and else the best.
pub fn chosen() -> InstructionSet {
    static CHOSEN: OnceLock<InstructionSet> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let sets = instruction_sets();
        let wanted = std::env::var("FLORASTACK_SIMD").unwrap_or_default();
        let named = sets.iter().find(|set| set.name == wanted);
        named.or(sets.last()).copied().unwrap_or(InstructionSet {
            name: "portable",
            level: Level::new(),
        })
    })
}

/// The lesser value. Unlike `f32::min` it gives NaN no thought, and so is one instruction.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The greater value. Unlike `f32::max` it gives NaN no thought, and so is one instruction.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `value` held between 0 and 1.
#[inline(always)]
pub fn saturate(value: f32) -> f32 {
    lesser(greater(value, 0.0), 1.0)
}

/// 0 up to `from`, 1 from `to` on, and Hermite's cubic between them, as in WGSL.
#[inline(always)]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = saturate((value - from) * (1.0 / (to - from)));
    t * t * (3.0 - 2.0 * t)
}

/// The least length from `len` up that is a whole number of vectors in every instruction set.
#[inline(always)]
pub fn whole_vectors(len: usize) -> usize {
    len.next_multiple_of(MOST_LANES)
}

/// The vector that starts at `row[x]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &[f32], x: usize) -> Floats<S> {
    Floats::<S>::from_slice(simd, &row[x..x + Floats::<S>::LEN])
}

/// A vector that starts with the few samples of `part`, and goes on with zeros.
#[inline(always)]
pub(crate) fn load_part<S: Simd>(simd: S, part: &[f32]) -> Floats<S> {
    let mut padded = [0.0; MOST_LANES];
    padded[..part.len()].copy_from_slice(part);
    load(simd, &padded, 0)
}

/// Writes a vector from `row[x]` on, or as much of it as fits in the row.
#[inline(always)]
pub fn store<S: Simd>(vector: Floats<S>, row: &mut [f32], x: usize) {
    match row.get_mut(x..x + Floats::<S>::LEN) {
        Some(lanes) => vector.store_slice(lanes),
        None => store_part(vector.to_array().as_ref(), row, x),
    }
}

#[inline(always)]
fn store_part(lanes: &[f32], row: &mut [f32], x: usize) {
    let end = row.get_mut(x..).unwrap_or_default();
    end.copy_from_slice(&lanes[..end.len()]);
}

/// Fills `out` with `combine` of the vectors at the same place in each of `inputs`. Each input must
/// be as long as `out`, rounded up to a whole vector.
#[inline(always)]
pub fn map<S: Simd, const N: usize>(
    simd: S,
    inputs: [&[f32]; N],
    out: &mut [f32],
    combine: impl Fn([Floats<S>; N]) -> Floats<S>,
) {
    inlined!(update(simd, inputs, out, |_, vectors| combine(vectors)));
}

/// As [`map`], where `change` is also given what `out` holds.
#[inline(always)]
pub fn update<S: Simd, const N: usize>(
    simd: S,
    inputs: [&[f32]; N],
    out: &mut [f32],
    change: impl Fn(Floats<S>, [Floats<S>; N]) -> Floats<S>,
) {
    let lanes = Floats::<S>::LEN;
    let mut vectors = [Floats::<S>::splat(simd, 0.0); N];
    let (blocks, rest) = out.as_chunks_mut::<MOST_LANES>();
    let mut input_blocks = [&[][..]; N];
    for k in 0..N {
        input_blocks[k] = as_blocks(inputs[k], blocks.len());
    }
    for i in 0..blocks.len() {
        for lane in (0..MOST_LANES).step_by(lanes) {
            for k in 0..N {
                vectors[k] = load(simd, &input_blocks[k][i], lane);
            }
            let old = load(simd, &blocks[i], lane);
            change(old, vectors).store_slice(&mut blocks[i][lane..lane + lanes]);
        }
    }

    // The samples that fill no block go through a padded copy.
    let start = blocks.len() * MOST_LANES;
    for (x, part) in (start..).step_by(lanes).zip(rest.chunks_mut(lanes)) {
        for k in 0..N {
            vectors[k] = load(simd, inputs[k], x);
        }
        let new = change(load_part(simd, part), vectors);
        store_part(new.to_array().as_ref(), part, 0);
    }
}

/// The first `count` *blocks* of a row, each of which is a whole number of vectors in every
/// instruction set. A loop over the blocks of several rows needs no checks of bounds, which would
/// otherwise be a third of a simple loop's instructions.
#[inline(always)]
pub fn as_blocks(row: &[f32], count: usize) -> &[[f32; MOST_LANES]] {
    &row.as_chunks().0[..count]
}

/// Asks for the memory at an address to be brought into the cache.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[expect(unsafe_code)]
pub(crate) fn prefetch<T>(at: *const T) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction. It is a hint, which reads nothing and faults at no
    // address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(at.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn prefetch<T>(_: *const T) {}

/// What a thread runs operations with: an instruction set, and scratch memory that it reuses.
#[derive(Debug)]
pub struct Work {
    /// The instruction set.
    pub level: Level,
    scratch: Vec<f32>,
}

impl Default for Work {
    fn default() -> Self {
        Self::new(chosen().level)
    }
}

impl Work {
    /// For operations in the instruction set `level`.
    pub fn new(level: Level) -> Self {
        Self {
            level,
            scratch: Vec::new(),
        }
    }

    /// `N` scratch rows of arbitrary values, each of `len` samples and then [`SLACK`] more.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self, len: usize) -> [&mut [f32]; N] {
        let len = whole_vectors(len) + SLACK;
        let mut rows = self.samples(N * len).chunks_exact_mut(len);
        std::array::from_fn(|_| rows.next().unwrap_or_default())
    }

    /// `len` scratch samples of arbitrary values.
    #[inline(always)]
    pub fn samples(&mut self, len: usize) -> &mut [f32] {
        let start = make_aligned_room(&mut self.scratch, len);
        &mut self.scratch[start..][..len]
    }
}

/// Grows `samples` to hold `len` from the start of a cache line, and returns the index of that
/// start. A vector that straddles two cache lines would cost two accesses.
#[inline(always)]
pub fn make_aligned_room(samples: &mut Vec<f32>, len: usize) -> usize {
    if samples.len() < len + MOST_LANES {
        samples.resize(len + MOST_LANES, 0.0);
    }
    samples.as_ptr().align_offset(CACHE_LINE).min(MOST_LANES)
}
