//! Looking in the probed frames for a scale bar or text that was drawn on all of them.

use florastack_align::dust::Overlays;
use florastack_io::Developing;

use super::frame_stats::{FrameStats, Prober};
use crate::pipeline::reading::decoder::GpuUse;
use crate::pipeline::reading::frame::Pixels;
use crate::runtime::failure::Failure;

/// The overlays that `reference` shares with the outermost of the other `probes`.
pub(super) fn find_overlays(
    prober: &Prober,
    reference: &FrameStats,
    probes: &[&FrameStats],
) -> Result<Overlays, Failure> {
    let mut others = probes.iter().filter(|stats| stats.index != reference.index);
    let Some(first) = others.next() else {
        return Ok(Overlays::default());
    };
    let Some(last) = others.next_back() else {
        return Ok(Overlays::default());
    };
    // Nothing draws on a camera's RAW data.
    if reference.is_raw() {
        return Ok(Overlays::default());
    }
    let analyser = &prober.attempt.analysis().analyser;
    let parts = analyser.steady_edges([&reference.pyramid, &first.pyramid, &last.pyramid])?;
    if parts.is_empty() {
        return Ok(Overlays::default());
    }

    let white = reference.tone.white;
    let reference = read_again(prober, reference)?;
    let first = read_again(prober, first)?;
    let last = read_again(prober, last)?;
    Ok(Overlays::find(
        reference.frame(),
        &[first.frame(), last.frame()],
        white,
        &parts,
    ))
}

/// The pixels that a frame was probed with. If the loader had kept them, it still does.
fn read_again(prober: &Prober, stats: &FrameStats) -> Result<Pixels, Failure> {
    let Prober {
        attempt,
        loader,
        options,
        ..
    } = prober;
    let developing = Developing::Own(options.white_balance);
    let decoded = loader.decode(attempt, stats.index, developing, GpuUse::IfReady)?;
    let pixels = decoded.pixels.clone().into_host(attempt)?;
    loader.keep_probed(attempt, stats.index, decoded);
    loader.filled_and_reduced(attempt, stats.index, pixels, stats.reduction)
}
