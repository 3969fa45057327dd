//! From the statistics of the probed frames to the stack's [`Setup`].

use std::sync::Arc;

use florastack_align::Pyramid;
use florastack_align::dust::{DustProbe, Overlays};
use florastack_core::graph::Encoding;
use florastack_core::{FrameFormat, SampleType};
use florastack_io::WhiteBalance;
use florastack_stack::{NoiseProbe, Subject, measure_noise};

use super::direction::recorded_near_first;
use super::dust_mask::marked_dust;
use super::frame_stats::{FrameStats, Prober};
use super::overlays::find_overlays;
use super::reference::{are_exposed_alike, choose_reference};
use super::sidecars::take_sidecars;
use crate::alignment::Crop;
use crate::error::Error;
use crate::notice::Notice;
use crate::options::Options;
use crate::pipeline::reading::loader::FrameLoader;
use crate::pipeline::reading::residency::is_worth_a_gpu;
use crate::pipeline::setup::Setup;
use crate::runtime::attempt::Attempt;
use crate::runtime::failure::Failure;

/// Which frame is to be the reference frame.
#[derive(Clone, Copy)]
pub(crate) enum ReferenceChoice {
    /// The one at this position, whatever it is like.
    Exactly(usize),
    /// The sound probed frame that is nearest to this position.
    Near(usize),
}

/// Probes a whole stack. The reference frame is from its middle, unless the options name it.
pub(crate) fn probe_stack(
    attempt: &Attempt,
    loader: &FrameLoader,
    options: &Options,
) -> Result<Setup, Failure> {
    let count = loader.frame_count();
    let mut stated = options.reference.map(|number| number - 1);
    if let Some(alignment) = &options.alignment {
        alignment.check(count, None)?;
        stated = Some(alignment.reference());
    }
    let choice = match stated {
        None => ReferenceChoice::Near(count / 2),
        Some(index) if index < count => ReferenceChoice::Exactly(index),
        Some(index) => {
            let number = index + 1;
            let cause = format!("the reference is frame {number}, and the stack has {count}");
            return Err(Error::options(cause).into());
        }
    };
    let mut setup = probe(attempt, loader, options, choice)?;
    setup.subject.is_pair = count == 2;
    Ok(setup)
}

/// Probes the frames that `loader` has, of which there is at least one.
pub(crate) fn probe(
    attempt: &Attempt,
    loader: &FrameLoader,
    options: &Options,
    choice: ReferenceChoice,
) -> Result<Setup, Failure> {
    let (ReferenceChoice::Exactly(position) | ReferenceChoice::Near(position)) = choice;
    let required = matches!(choice, ReferenceChoice::Exactly(_)).then_some(position);
    let prober = Prober {
        attempt,
        loader,
        options,
        required,
    };
    let all = prober.measure_all(position)?;

    let reference = match all.iter().find(|stats| Some(stats.index) == required) {
        Some(stats) => stats,
        None => choose_reference(&all, position),
    };
    let comparable = comparable_with(reference, &all);

    let mut align = options.align;
    let mut crop = options.crop;
    if let Some(alignment) = &options.alignment {
        alignment.check(loader.frame_count(), Some(reference.size))?;
        align = alignment.align();
        crop = alignment.crop();
    }

    let mut blemishes = Vec::new();
    if let Some(path) = &options.dust_mask {
        blemishes = marked_dust(path, reference.stored.size, reference.reduction)?;
    }
    let mut overlays = Overlays::default();
    if options.dust {
        overlays = find_overlays(&prober, reference, &comparable)?;
        let probes = comparable.iter().map(|stats| DustProbe {
            pyramid: &stats.pyramid,
            hot_pixels: stats.hot_pixels.as_ref(),
        });
        let analyser = &attempt.analysis().analyser;
        blemishes.extend(analyser.find_blemishes(&probes.collect::<Vec<_>>(), align)?);
    }

    let mut metadata = reference.metadata.clone();
    if let Some(acquisition) = &options.acquisition {
        metadata.pixel_size = metadata.pixel_size.or(acquisition.scale.pixel_size);
        metadata.step = metadata.step.or(acquisition.scale.step);
        metadata.acquisition = Some(Arc::clone(acquisition));
    }
    let mut notices = Vec::from_iter(balance_notice(reference, loader, options));
    if let Some(origin) = loader.source(reference.index).origin() {
        for flaw in take_sidecars(origin.path, &mut metadata) {
            notices.push(Notice::file_flawed(&loader.named(reference.index), &flaw));
        }
    }

    let noise_probes: Vec<&NoiseProbe> = comparable.iter().map(|stats| &stats.noise).collect();
    let measured = measure_noise(&noise_probes);
    let has_alpha = all.iter().any(|stats| stats.stored.layout.has_alpha());
    let last_jpeg = all.iter().rfind(|stats| stats.is_plain_jpeg);
    Ok(Setup {
        reference: reference.index,
        metadata,
        pyramid: Pyramid::clone(&reference.pyramid).coarsest(),
        stored_sample: reference.stored.layout.sample(),
        stored_size: reference.stored.size,
        gpu_format: gpu_format(reference),
        audited: last_jpeg.unwrap_or(reference).index,
        frame_bytes: reference.stored.bytes(),
        decoding_bytes: loader
            .source(reference.index)
            .decoding_bytes(reference.stored),
        preview_reduction: reference.reduction,
        subject: Subject {
            canvas: reference.size,
            colours: reference.colours(),
            coverage: has_alpha || crop == Crop::None,
            detail: measured.detail,
            noise: measured.noise,
            // A live stack is probed before its other frames have been shot.
            is_pair: false,
            encoding: result_encoding(reference, has_alpha, options),
        },
        tone: reference.tone,
        recorded_near_first: recorded_near_first(&all),
        blemishes,
        overlays,
        align,
        crop,
        notices,
    })
}

/// See [`Setup::gpu_format`]. The frames of a preview are reduced on the host.
fn gpu_format(reference: &FrameStats) -> Option<FrameFormat> {
    let can_stay =
        reference.is_plain_jpeg && reference.reduction == 1 && is_worth_a_gpu(reference.size);
    can_stay.then_some(reference.stored)
}

/// The notice for a white balance that is not the one that the options ask for.
fn balance_notice(
    reference: &FrameStats,
    loader: &FrameLoader,
    options: &Options,
) -> Option<Notice> {
    match reference.metadata.development {
        Some(development) if development.lacks_as_shot_balance => {
            Some(Notice::daylight_balance(&loader.named(reference.index)))
        }
        None if options.white_balance != WhiteBalance::AsShot => {
            Some(Notice::balance_not_applied())
        }
        _ => None,
    }
}

/// The frames whose noise and dust say something about the reference frame's, itself included.
fn comparable_with<'a>(reference: &FrameStats, all: &'a [FrameStats]) -> Vec<&'a FrameStats> {
    let mut comparable = Vec::new();
    for stats in all {
        let is_alike = stats.size == reference.size
            && stats.colours() == reference.colours()
            && are_exposed_alike(stats, reference);
        if is_alike || stats.index == reference.index {
            comparable.push(stats);
        }
    }
    comparable
}

/// How the result is stored: on the frames' own scale, and for RAW frames in the camera's colours.
fn result_encoding(reference: &FrameStats, has_alpha: bool, options: &Options) -> Encoding {
    let has_floats = reference.stored.layout.sample() == SampleType::F32 && !reference.is_raw();
    let sample = match options.bit_depth.sample() {
        // 8 bits cannot hold a camera's linear colours. The bit depth applies when they are
        // developed.
        Some(sample) if !reference.metadata.scene_linear => sample,
        _ if has_floats => SampleType::F32,
        _ if options.keeps_values() && !reference.is_raw() => reference.stored.layout.sample(),
        _ => SampleType::U16,
    };
    // RAW frames are decoded with their white balance applied, which is taken off again here.
    let balance = match reference.metadata.development {
        Some(development) => development.balance,
        None => [1.0; 3],
    };
    Encoding {
        sample,
        channels: reference.colours() + usize::from(has_alpha),
        transfer: reference.stored.transfer,
        white: balance.map(|factor| reference.tone.white / factor),
    }
}

#[cfg(test)]
mod tests {
    use florastack_io::Entry;
    use florastack_synth::{Scene, Size, Spec};

    use super::*;
    use crate::compute::Compute;
    use crate::monitor::Monitor;
    use crate::picture_file::write_image;
    use crate::runtime::resources::Resources;
    use crate::source::frame_ref::FrameRef;

    #[test]
    fn the_audited_frame_is_one_that_can_be_read() {
        let options = Options {
            skip_bad: true,
            ..Options::default()
        };
        let resources = Resources::new(&Compute::CPU, &options).unwrap();
        let attempt = Attempt::new(&resources, &options, &Monitor::default());
        let folder = tempfile::tempdir().unwrap();
        let scene = Spec::new(Scene::Slope, Size::new(120, 80), 4).render();
        let mut paths = Vec::new();
        for index in 0..4 {
            paths.push(folder.path().join(format!("{index}.jpg")));
            write_image(&paths[index], &scene.frame(index), &options).unwrap();
        }
        let audited = || {
            let entries = paths.iter().cloned().map(Entry::from);
            let loader = FrameLoader::new(entries.map(FrameRef::File).collect());
            let setup = probe_stack(&attempt, &loader, &options);
            setup.ok().map(|setup| setup.audited)
        };
        assert_eq!(audited(), Some(3));

        let whole = std::fs::read(&paths[3]).unwrap();
        std::fs::write(&paths[3], &whole[..whole.len() / 2]).unwrap();
        assert_eq!(audited(), Some(2));
    }
}
