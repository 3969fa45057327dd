//! The trials of the general filters.

use super::trial::{Trial, TrialBuilder, WIDE};
use crate::device::arguments::PlacedFrame;
use crate::geometry::rect::Size;
use crate::graph::{Add, Base, BlockSums, Blur, Contrast, Dilate, Down, Gaussian, Shape, Up};

pub(super) fn add(size: Size) -> Vec<Trial> {
    let trial = |(channels, scale)| {
        let mut builder = TrialBuilder::new(size, format!("{channels} channels, times {scale}"));
        let base = builder.picture("base", 0, channels);
        let term = builder.picture("term", 0, channels);
        builder.ending_in(Add { base, term, scale })
    };
    [(1, 1.0), (1, -0.5), (3, 1.0)].map(trial).into()
}

pub(super) fn blur(size: Size) -> Vec<Trial> {
    let mut trials = Vec::new();
    // The fast code and the kernel each have one form for radii up to 5, and one for the rest.
    for (channels, sigma) in [(1, 2.0), (1, 3.2), (1, 0.0), (2, 1.0), (3, 1.8), (4, 2.5)] {
        for base_level in [None, Some(0), Some(1)] {
            let variant = format!("{channels} channels, sigma {sigma}, base {base_level:?}");
            let mut builder = TrialBuilder::new(size, variant);
            let image = builder.picture("image", 0, channels);
            let base = match base_level {
                None => Base::Nothing,
                Some(0) => Base::SameLevel(builder.picture("base", 0, channels)),
                Some(_) => Base::Coarser(builder.picture("base", 1, channels)),
            };
            trials.push(builder.ending_in(Blur {
                image,
                weights: Gaussian::new(sigma),
                base,
            }));
        }
    }
    trials
}

pub(super) fn box_blur(size: Size) -> Vec<Trial> {
    let trial = |(channels, sigma)| {
        let mut builder = TrialBuilder::new(size, format!("{channels} channels, sigma {sigma}"));
        let image = builder.picture("image", 0, channels);
        let blurred = builder.graph.blur(image, sigma);
        builder.with_result(blurred)
    };
    [(1, 6.5), (3, 3.3)].map(trial).into()
}

pub(super) fn down(size: Size) -> Vec<Trial> {
    let trial = |channels| {
        let mut builder = TrialBuilder::new(size, format!("{channels} channels"));
        let image = builder.picture("image", 0, channels);
        builder.ending_in(Down { image })
    };
    (1..=4).map(trial).collect()
}

pub(super) fn up(size: Size) -> Vec<Trial> {
    let mut trials = Vec::new();
    for channels in [1, 3] {
        // An input that is an accumulator has two channels more than are made.
        for coarse_channels in [channels, channels + 2] {
            for fine_channels in [None, Some(channels), Some(channels + 2)] {
                let variant = format!("{channels} of {coarse_channels}, onto {fine_channels:?}");
                let mut builder = TrialBuilder::new(size, variant);
                let coarse = builder.picture("coarse", 1, coarse_channels);
                let fine = fine_channels.map(|channels| builder.picture("fine", 0, channels));
                trials.push(builder.ending_in(Up {
                    coarse,
                    fine,
                    channels,
                }));
            }
        }
    }
    trials
}

pub(super) fn contrast(size: Size) -> Vec<Trial> {
    let mut trials = Vec::new();
    for colours in [1, 3] {
        // A frame may have coverage. Detail that is already blended has an accumulator's channels.
        for (extra_channels, has_coarser) in [(0, true), (1, true), (2, false)] {
            let channels = colours + extra_channels;
            let mut builder = TrialBuilder::new(size, format!("{colours} of {channels} channels"));
            let image = builder.picture("image", 0, channels);
            let mut coarser = None;
            if has_coarser {
                coarser = Some(builder.picture("coarser", 1, channels));
            }
            trials.push(builder.ending_in(Contrast {
                image,
                coarser,
                colours,
            }));
        }
    }
    trials
}

pub(super) fn dilate(size: Size) -> Vec<Trial> {
    let trial = |(channels, radius)| {
        let mut builder = TrialBuilder::new(size, format!("{channels} channels, radius {radius}"));
        let image = builder.picture("image", 0, channels);
        builder.ending_in(Dilate { image, radius })
    };
    [(1, 1), (1, 8), (2, 4)].map(trial).into()
}

pub(super) fn block_sums(size: Size) -> Vec<Trial> {
    let trial = |(channels, levels)| {
        let mut builder = TrialBuilder::new(size, format!("{channels} channels, {levels} levels"));
        let image = builder.drawn("image", Shape::on_canvas(channels), |random, _| {
            random.multiple(&WIDE, 64.0)
        });
        builder.ending_in(BlockSums { image, levels })
    };
    [(1, 1), (2, 5), (1, 6)].map(trial).into()
}

pub(super) fn formula(size: Size) -> Vec<Trial> {
    vec![
        every_instruction(size),
        joining(size, 3),
        // This is more images than a kernel can bind.
        joining(size, 6),
    ]
}

/// A formula that takes one channel from each of `count` images.
fn joining(size: Size, count: usize) -> Trial {
    let mut builder = TrialBuilder::new(size, format!("{count} images"));
    let mut images = Vec::new();
    for name in ["a", "b", "c", "d", "e", "f"].into_iter().take(count) {
        images.push(builder.picture(name, 0, 2));
    }
    let result = builder.graph.formula(|pixel| {
        let second_channel = |&image| pixel.channel(image, 1);
        images.iter().map(second_channel).collect()
    });
    builder.with_result(result)
}

/// A formula that has every kind of instruction.
fn every_instruction(size: Size) -> Trial {
    let mut builder = TrialBuilder::new(size, "every instruction");
    let pair = builder.picture("pair", 0, 2);
    let triple = builder.picture("triple", 0, 3);
    builder.run_on(PlacedFrame {
        index: 3,
        ..PlacedFrame::default()
    });
    let result = builder.graph.formula(|pixel| {
        let first = pixel.channel(pair, 0);
        let second = pixel.channel(pair, 1);
        let positive = first + 0.5;
        vec![
            (first - second) * pixel.frame_index() / positive,
            first.min(second).max(0.25),
            positive.sqrt() + positive.powf(2.4),
            positive.ln(),
            first.is_below(second),
            pixel.chosen_channel(triple, 2.0 * second),
        ]
    });
    builder.with_result(result)
}
