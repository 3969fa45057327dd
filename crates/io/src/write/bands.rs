//! Encoding a picture in bands of rows on all cores, and writing them in order.

use std::io;

use rayon::prelude::*;

/// Bands are encoded in batches of this many for each thread. That keeps the threads busy, and
/// bounds the memory held by bands that wait to be written.
const BANDS_PER_THREAD: usize = 4;

/// Calls `encode` with the number of each of `count` bands, and `write` with each outcome in turn.
pub(super) fn encode_in_order<Band: Send>(
    count: usize,
    encode: impl Fn(usize) -> io::Result<Band> + Sync,
    mut write: impl FnMut(Band) -> io::Result<()>,
) -> io::Result<()> {
    let batch = BANDS_PER_THREAD * rayon::current_num_threads();
    let mut write_all = |bands: Vec<io::Result<Band>>| -> io::Result<()> {
        for band in bands {
            write(band?)?;
        }
        Ok(())
    };
    // While this thread writes one batch, the others encode the next.
    let mut encoded = Vec::new();
    for first in (0..count).step_by(batch) {
        let numbers = first..count.min(first + batch);
        let earlier = std::mem::take(&mut encoded);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| encoded = numbers.into_par_iter().map(&encode).collect());
            write_all(earlier)
        })?;
    }
    write_all(encoded)
}
