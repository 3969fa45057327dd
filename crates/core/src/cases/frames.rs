//! The trials of the operations that read frames, place them, and make a picture's samples.

use super::trial::{Random, Trial, TrialBuilder, UNIT, WIDE};
use crate::device::arguments::PlacedFrame;
use crate::geometry::pose::{Flow, Pose};
use crate::geometry::rect::Size;
use crate::geometry::transform::Transform;
use crate::graph::{Convert, Encoding, Grid, Quantise, Shape, Thumbnail, Warp};
use crate::image::colour::Transfer;
use crate::image::frame::FrameFormat;
use crate::image::layout::{Layout, Mosaic, colours_among};
use crate::image::planes::Planes;
use crate::image::sample::SampleType;
use crate::image::tone::Tone;

const SAMPLE_TYPES: [SampleType; 3] = [SampleType::U8, SampleType::U16, SampleType::F32];
const TRANSFERS: [Transfer; 2] = [Transfer::Display, Transfer::Linear];

/// A JPEG's planes, with each way of halving the chroma.
fn jpeg_formats(size: Size) -> Vec<FrameFormat> {
    let format = |halved| FrameFormat {
        size,
        layout: Layout::YCbCr { halved },
        transfer: Transfer::Display,
    };
    [[0, 0], [1, 0], [0, 1], [1, 1]].map(format).into()
}

/// Every format of frame but a mosaic.
pub(super) fn plain_formats(size: Size) -> Vec<FrameFormat> {
    let mut formats = jpeg_formats(size);
    for channels in 1..=4 {
        for sample in SAMPLE_TYPES {
            formats.extend(TRANSFERS.map(|transfer| FrameFormat {
                size,
                layout: Layout::Interleaved { channels, sample },
                transfer,
            }));
        }
    }
    formats
}

/// The four Bayer patterns.
pub(super) fn mosaic_formats(size: Size) -> Vec<FrameFormat> {
    let patterns = [[0, 1, 1, 2], [1, 2, 0, 1], [2, 1, 1, 0], [1, 0, 2, 1]];
    let white_balance = [2.0, 1.0, 1.5];
    let format = |colours: [u32; 4]| FrameFormat {
        size,
        layout: Layout::Mosaic(Mosaic {
            colours,
            black: [0.03, 0.031, 0.029, 0.032],
            scale: colours.map(|colour| white_balance[colour as usize]),
            clip: white_balance.map(|factor| 0.95 * factor),
        }),
        transfer: Transfer::Linear,
    };
    patterns.map(format).into()
}

/// A tone that brightens one colour, darkens one, and leaves the third. `turn` says which does
/// what, so that grey frames meet all three.
fn tone(format: FrameFormat, turn: usize) -> Tone {
    let mut gain = [1.3, 1.0, 0.6];
    gain.rotate_left(turn % 3);
    Tone {
        gain,
        white: if turn.is_multiple_of(4) { 0.8 } else { 1.0 },
        clips: format.transfer == Transfer::Display,
    }
}

pub(super) fn convert(size: Size) -> Vec<Trial> {
    conversions(plain_formats(size))
}

pub(super) fn demosaic(size: Size) -> Vec<Trial> {
    conversions(mosaic_formats(size))
}

/// Each format, without and with a channel for coverage.
fn conversions(formats: Vec<FrameFormat>) -> Vec<Trial> {
    let mut trials = Vec::new();
    for format in formats {
        let colours = format.layout.colours();
        for channels in [colours, colours + 1] {
            let variant = format!("{:?}, {:?}, to {channels}", format.layout, format.transfer);
            let mut builder = TrialBuilder::new(format.size, variant);
            let frame = builder.random_frame(format);
            builder.run_on(PlacedFrame {
                tone: tone(format, trials.len()),
                ..PlacedFrame::new(frame, &Pose::IDENTITY, format.size)
            });
            trials.push(builder.ending_in(Convert { channels }));
        }
    }
    trials
}

pub(super) fn thumbnail(size: Size) -> Vec<Trial> {
    let mut trials = Vec::new();
    for format in [plain_formats(size), mosaic_formats(size)].concat() {
        // With a factor of 1 it is `convert`, so a mosaic would need the tolerance of `demosaic`.
        let factors: &[usize] = match format.layout {
            Layout::Mosaic(_) => &[2, 6],
            Layout::YCbCr { .. } => &[1],
            Layout::Interleaved { .. } => &[1, 2, 6],
        };
        for &factor in factors {
            trials.push(reduction(format, factor, trials.len() / 2));
        }
    }
    trials
}

pub(super) fn jpeg_thumbnail(size: Size) -> Vec<Trial> {
    let mut trials = Vec::new();
    for format in jpeg_formats(size) {
        // A square's rows are less than a word long, or straddle words.
        for factor in [2, 6] {
            trials.push(reduction(format, factor, trials.len()));
        }
    }
    trials
}

/// The thumbnail of one frame. `turn` is that of its [`tone`].
fn reduction(format: FrameFormat, factor: usize, turn: usize) -> Trial {
    let variant = format!("{:?}, {:?}, by {factor}", format.layout, format.transfer);
    let mut builder = TrialBuilder::new(format.size.whole_squares(factor), variant);
    let frame = builder.random_frame(format);
    builder.run_on(PlacedFrame::in_place(frame, tone(format, turn)));
    let channels = format.layout.channels();
    builder.ending_in(Thumbnail { factor, channels })
}

/// Some poses, by name, that between them take every way through a warp.
fn poses() -> [(&'static str, Pose); 3] {
    let similarity =
        |scale, angle| Transform::similarity([60.0, 20.0], scale, angle, [1.37, -2.61]);
    let mut bent = Pose::from(similarity(0.9, 0.1));
    bent.canvas_to_frame.0[6] = 1e-4;
    bent.flow = Some(Flow::from_fn(0.0, 16.0, Size::new(9, 4), |[x, y]| {
        [(0.1 * y).sin(), (0.05 * x).cos()]
    }));
    [
        ("near the identity", similarity(1.013, 0.004).into()),
        // This reads more columns than a workgroup of the kernel shares.
        ("magnified", similarity(1.3, -0.05).into()),
        ("bent", bent),
    ]
}

pub(super) fn jpeg_warp(size: Size) -> Vec<Trial> {
    let poses = poses();
    let mut trials = Vec::new();
    for format in jpeg_formats(Size::new(size.width + 2, size.height + 1)) {
        for channels in [3, 4] {
            let (name, pose) = &poses[trials.len() % poses.len()];
            let variant = format!("{:?} to {channels}, {name}", format.layout);
            let mut builder = TrialBuilder::new(size, variant);
            let frame = builder.random_frame(format);
            builder.run_on(PlacedFrame {
                // With so little gain, working values are no steeper than those of the case `warp`.
                tone: Tone {
                    gain: [1.1, 1.0, 0.6],
                    ..Tone::default()
                },
                ..PlacedFrame::new(frame, pose, size)
            });
            let warped = builder.graph.frame(channels);
            trials.push(builder.with_result(warped));
        }
    }
    trials
}

pub(super) fn warp(size: Size) -> Vec<Trial> {
    let poses = poses();
    let mut trials = Vec::new();
    for channels in 1..=4 {
        for (extra, (name, pose)) in poses.iter().enumerate() {
            let mut builder = TrialBuilder::new(size, format!("{channels} channels, {name}"));
            let source_size = Size::new(size.width + extra, size.height + extra % 2);
            let planes = Planes::from_fn(source_size, channels, |channel, _, _| {
                let is_coverage = channel == colours_among(channels);
                builder
                    .random
                    .within(if is_coverage { &UNIT } else { &WIDE })
            });
            let source = builder.given("source", Grid::Source, planes);
            builder.run_on(PlacedFrame::pose_only(pose, size, source_size));
            trials.push(builder.ending_in(Warp { source }));
        }
    }
    trials
}

pub(super) fn quantise(size: Size) -> Vec<Trial> {
    let mut trials = Vec::new();
    // A picture may have coverage that the result drops.
    for (given, channels) in [(1, 1), (2, 1), (2, 2), (3, 3), (4, 3), (4, 4)] {
        for sample in SAMPLE_TYPES {
            for transfer in TRANSFERS {
                let encoding = Encoding {
                    sample,
                    channels,
                    transfer,
                    white: [0.9, 1.0, 0.6],
                };
                let mut builder =
                    TrialBuilder::new(size, format!("{given} channels to {encoding:?}"));
                let picture =
                    builder.drawn("picture", Shape::on_canvas(given), |random, channel| {
                        away_from_ties(random, &encoding, channel)
                    });
                trials.push(builder.ending_in(Quantise { picture, encoding }));
            }
        }
    }
    trials
}

/// A working value that is quantised to within 0.4 of a whole number, or that is clipped.
fn away_from_ties(random: &mut Random, encoding: &Encoding, channel: usize) -> f32 {
    let largest = encoding.sample.white();
    let number = random.multiple(&(-0.1..1.1), largest) + random.within(&(-0.4..0.4)) / largest;
    if channel >= encoding.colours() {
        return number;
    }
    let curve = Tone::default().curve(channel, encoding.transfer);
    curve.define(f64::from(number) / f64::from(encoding.white[channel])) as f32
}
