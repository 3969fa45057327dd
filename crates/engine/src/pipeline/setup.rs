//! What is settled before the first frame is merged, from a few frames across the stack.

use std::sync::Arc;

use florastack_align::dust::{FEWEST_PROBES, Shadows, Sparks, hot_pixels};
use florastack_align::{Pyramid, likeness, link};
use florastack_core::methods::Subject;
use florastack_core::simd::{chosen, greater};
use florastack_core::{Blemish, Frame, Layout, Pose, SampleType, Size, Survey, Tone, Transfer, vectorised};
use florastack_io::{Decoded, Metadata};
use florastack_stack::probe::{Probe, measure};
use rayon::prelude::*;

use super::{Job, Stop};
use crate::compute::CPU;
use crate::{Align, Crop, Error, ErrorKind, Stage};

/// Deeper stacks than this are probed at their quarters too.
const DEEP: usize = 16;
/// With less memory than this for each, probes are not read at once: their size is not yet known.
const PROBE_BYTES: usize = 1 << 30;
/// A frame whose brightness is off by this factor makes a poor reference.
const ODD_EXPOSURE: f32 = 1.4;
/// A preview is reduced by the largest even factor that leaves at least this many pixels a side.
const PREVIEW_SIDE: usize = 750;
/// See [`likeness`].
const ALIKE: f32 = 0.5;

/// What all frames of a stack are held to.
pub(crate) struct Setup {
    pub reference: usize,
    /// The reference frame's.
    pub metadata: Metadata,
    pub pyramid: Arc<Pyramid>,
    /// Of the reference frame as it is stored.
    pub stored: Size,
    pub transfer: Transfer,
    pub subject: Subject,
    /// Of a frame with no gain.
    pub tone: Tone,
    /// What a preview divides each frame's size by; else 1.
    pub reduction: usize,
    pub survey: Size,
    pub blemishes: Vec<Blemish>,
    /// Whether the result has alpha, and the type of its samples.
    pub alpha: bool,
    pub sample: SampleType,
    pub frame_bytes: usize,
    pub align: Align,
    pub crop: Crop,
}

/// All that is kept of a probed frame.
struct Digest {
    index: usize,
    metadata: Metadata,
    stored: Size,
    size: Size,
    layout: Layout,
    transfer: Transfer,
    bytes: usize,
    tone: Tone,
    pyramid: Arc<Pyramid>,
    probe: Probe,
    sparks: Option<Sparks>,
}

impl Setup {
    /// Takes the reference frame from the middle, unless the options name it.
    pub fn probe(job: &Job) -> Result<Self, Stop> {
        let (count, options) = (job.items.len(), &job.options);
        options.alignment.as_ref().map_or(Ok(()), |alignment| alignment.check(count, None))?;
        let stated = options
            .alignment
            .as_ref()
            .map(|alignment| alignment.settings().0)
            .or(options.reference.map(|number| number - 1));
        if let Some(index) = stated.filter(|&index| index >= count) {
            return Err(
                Error::options(format!("the reference is frame {}, and the stack has {count}", index + 1)).into()
            );
        }
        Self::with_reference(job, stated, count / 2)
    }

    /// Takes the `stated` reference frame, or else the sound one nearest to `preferred`.
    pub fn with_reference(job: &Job, stated: Option<usize>, preferred: usize) -> Result<Self, Stop> {
        let (count, options) = (job.items.len(), &job.options);
        let mut digests = digests(job, stated, preferred)?;
        let chosen = match stated {
            Some(index) => digests.iter().position(|digest| digest.index == index).unwrap_or(0),
            None => {
                let soundness = |digest: &Digest| {
                    (soundness(digest, &digests), std::cmp::Reverse(digest.index.abs_diff(preferred)))
                };
                (0..digests.len()).max_by_key(|&i| soundness(&digests[i])).unwrap_or(0)
            }
        };
        digests.swap(0, chosen);
        let (first, alpha) = (&digests[0], digests.iter().any(|digest| digest.layout.has_alpha()));
        let kin = |digest: &&Digest| {
            digest.size == first.size
                && digest.layout.colours() == first.layout.colours()
                && exposed_alike(digest, first)
        };
        let mut probes: Vec<&Digest> =
            digests.iter().filter(|digest| digest.index == first.index || kin(digest)).collect();
        probes.sort_by_key(|digest| digest.index);
        let (noise, detail) = measure(&Vec::from_iter(probes.iter().map(|digest| &digest.probe)));

        let stored = options
            .alignment
            .as_ref()
            .map(|alignment| alignment.check(count, Some(first.size)).map(|()| alignment.settings()));
        let (_, align, crop) = stored.transpose()?.unwrap_or((0, options.align, options.crop));
        let reduction = first.stored.width / first.size.width;
        let mut blemishes = options
            .dust_mask
            .as_ref()
            .map(|path| marked(path, first.stored, reduction))
            .transpose()?
            .unwrap_or_default();
        if options.dust {
            blemishes.extend(found_blemishes(&probes, align)?);
        }
        let (float, raw) = (first.layout.sample() == SampleType::F32, first.metadata.development.is_some());
        // A RAW stack stays in the camera's linear colours, which 8 bits cannot hold, until it is developed.
        let sample = options.bit_depth.sample().filter(|_| !first.metadata.scene_linear);
        Ok(Self {
            reference: first.index,
            metadata: first.metadata.clone(),
            pyramid: Arc::clone(&first.pyramid),
            stored: first.stored,
            transfer: first.transfer,
            subject: Subject {
                canvas: first.size,
                colours: first.layout.colours(),
                coverage: alpha || crop == Crop::None,
                detail,
                noise,
            },
            tone: first.tone,
            survey: first.pyramid.size(),
            sample: sample.unwrap_or(if float && !raw { SampleType::F32 } else { SampleType::U16 }),
            frame_bytes: first.bytes,
            reduction,
            blemishes,
            alpha,
            align,
            crop,
        })
    }

    /// Frame pixels for each of a survey's.
    pub fn factor(&self) -> usize {
        Survey::factor_for(self.subject.canvas)
    }
}

/// The probes that can be read; at least one. The others' errors come when their turn does.
fn digests(job: &Job, stated: Option<usize>, preferred: usize) -> Result<Vec<Digest>, Stop> {
    let last = job.items.len() - 1;
    let (middle, quarters) = (job.items.len() / 2, [last / 4, last - last / 4].into_iter().filter(|_| last >= DEEP));
    let places = [middle.saturating_sub(1), middle, (middle + 1).min(last), 0, last].into_iter().chain(quarters);
    let mut places: Vec<usize> = places.chain(stated).collect();
    places.sort_unstable();
    places.dedup();
    let at_once = (job.budget / PROBE_BYTES).max(1);
    let read = |places: &[usize], white: Option<f32>| {
        let mut outcomes = Vec::new();
        for group in places.chunks(at_once) {
            job.monitor.tell(Stage::Preparing, outcomes.len(), places.len())?;
            outcomes.par_extend(group.par_iter().map(|&index| (index, digest(job, index, white))));
        }
        let mut found = Vec::new();
        for (index, outcome) in outcomes {
            match outcome {
                Ok(digest) => found.push(digest),
                Err(Stop::Error(error))
                    if job.options.skip_bad && Some(index) != stated && error.kind() != ErrorKind::Memory => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(found)
    };
    let mut found = read(&places, None)?;
    if found.is_empty() {
        let readable = (0..=last).find_map(|index| digest(job, index, None).ok());
        found.push(readable.map_or_else(|| digest(job, preferred, None), Ok)?);
    }
    // Each took its own brightest sample for white; now all take the brightest of them.
    let white = found.iter().map(|digest| digest.tone.white).fold(0.0, f32::max);
    let dimmer = Vec::from_iter(found.extract_if(.., |digest| digest.tone.white != white).map(|digest| digest.index));
    found.extend(read(&dimmer, Some(white))?);
    found.sort_by_key(|digest| digest.index);
    Ok(found)
}

fn digest(job: &Job, index: usize, white: Option<f32>) -> Result<Digest, Stop> {
    let Decoded { mut frame, metadata } = job.read(index, None)?;
    let (stored, bytes, layout) = (frame.size, frame.layout.bytes(frame.size), frame.layout);
    let reduction = if job.options.preview {
        ((stored.long_side() / PREVIEW_SIDE).min(stored.width.min(stored.height)) & !1).clamp(1, 256)
    } else {
        1
    };
    job.prepare(index, &mut frame, reduction, &[])?;
    let raw = metadata.development.is_some();
    let white = white.unwrap_or_else(|| {
        if raw || layout.sample() == SampleType::U8 { 1.0 } else { white_of(&frame, layout.sample()) }
    });
    let tone = Tone { white, clips: white == 1.0 && layout.sample() != SampleType::F32 && !raw, ..Tone::default() };
    let pyramid = || Arc::new(Pyramid::new(&Survey::new(&frame, &tone, Survey::factor_for(frame.size))));
    let others = || (Probe::new(&frame, &tone, frame.size), job.options.dust.then(|| Sparks::new(&frame, white)));
    let (pyramid, (probe, sparks)) = rayon::join(pyramid, others);
    let (size, transfer) = (frame.size, frame.transfer);
    if reduction == 1 && !layout.has_alpha() {
        job.keep_for_stream(index, Decoded { frame, metadata: metadata.clone() });
    }
    Ok(Digest { index, metadata, stored, size, layout, transfer, bytes, tone, pyramid, probe, sparks })
}

/// The least power of two that holds the frame's colours, which were stored as `stored`: 1/16 for 12 bits in 16.
fn white_of(frame: &Frame, stored: SampleType) -> f32 {
    let (grid, sample, colours) = (frame.first_plane(), frame.layout.sample(), frame.layout.colours());
    let row_peak = |y: usize| {
        let row = frame.row(&grid, y as i32);
        vectorised!(
            chosen().1,
            match sample {
                SampleType::U16 if grid.channels == colours =>
                    f32::from(row.as_chunks().0.iter().fold(0, |most, &v| u16::from_ne_bytes(v).max(most))) / 65535.0,
                _ => (0..grid.size.width * grid.channels)
                    .filter(|i| i % grid.channels < colours)
                    .fold(0.0, |most, i| greater(most, sample.read(row, i).abs())),
            }
        )
    };
    // A few rows are passed over, for hot pixels and glints.
    let mut peaks: Vec<f32> =
        (0..grid.size.height).into_par_iter().step_by(grid.size.height.div_ceil(512)).map(row_peak).collect();
    let peak = florastack_core::maps::quantile(&mut peaks, 0.9);
    // A picture that is merely dark keeps the usual white, and so does one with a few highlights beyond it.
    match peak.log2().ceil().exp2() {
        _ if peak == 0.0 => 2_f32.powi(-100),
        white if (0.125..=2.0).contains(&white) => 1.0,
        white if stored == SampleType::U16 => white.max(1.0 / 256.0),
        white => white,
    }
}

fn exposed_alike(one: &Digest, other: &Digest) -> bool {
    (1.0 / ODD_EXPOSURE..ODD_EXPOSURE)
        .contains(&((one.pyramid.brightness() + 1e-6) / (other.pyramid.brightness() + 1e-6)))
}

/// Whether at least half of the probes share its size and kind, whether they share its exposure, and whether any shows
/// its subject.
fn soundness(digest: &Digest, all: &[Digest]) -> [bool; 4] {
    let most = |alike: &dyn Fn(&Digest) -> bool| 2 * all.iter().filter(|other| alike(other)).count() >= all.len();
    let mut others = all.iter().filter(|other| other.index != digest.index && other.size == digest.size);
    [
        most(&|other| {
            other.size == digest.size
                && (other.layout.colours(), other.transfer) == (digest.layout.colours(), digest.transfer)
        }),
        digest.pyramid.brightness().abs() > 1e-4,
        others.any(|other| likeness(&digest.pyramid, &other.pyramid) > ALIKE),
        most(&|other| exposed_alike(digest, other)),
    ]
}

fn found_blemishes(probes: &[&Digest], align: Align) -> Result<Vec<Blemish>, Stop> {
    let pyramids: Vec<&Pyramid> = probes.iter().map(|digest| &*digest.pyramid).collect();
    let profiles: Vec<_> = pyramids
        .par_iter()
        .map(|pyramid| florastack_align::focus::Sharpness::new(pyramid).profile(&Pose::IDENTITY))
        .collect();
    // In frames that hardly differ, the subject's own specks stay put too.
    if probes.len() < FEWEST_PROBES || profiles.iter().all(|profile| profile.distance(&profiles[0]) < 0.05) {
        return Ok(Vec::new());
    }
    let mut blemishes = hot_pixels(&Vec::from_iter(probes.iter().filter_map(|digest| digest.sparks.as_ref())));
    if let Some(shadows) = Shadows::new(&pyramids).filter(|_| align != Align::None) {
        let middle = pyramids[pyramids.len() / 2].rough();
        let links = pyramids.par_iter().map(|pyramid| link(&middle, &pyramid.rough(), Align::Similarity, &CPU));
        let poses = links.map(|link| link.map(|link| if link.matches { link.pose } else { Pose::IDENTITY }));
        blemishes.extend(shadows.dust(&poses.collect::<Result<Vec<_>, _>>()?));
    }
    Ok(blemishes)
}

/// The dust in a user's mask: whichever of its light and dark pixels are fewer.
fn marked(path: &std::path::Path, size: Size, reduction: usize) -> Result<Vec<Blemish>, Error> {
    let mask =
        florastack_io::read(&path.to_owned().into(), &Default::default()).map_err(Error::reading)?.frame.to_image();
    if mask.size() != size {
        return Err(Error::new(
            ErrorKind::Mismatch,
            format!("the dust mask has {} pixels, and the frames {size}", mask.size()),
        )
        .at(path));
    }
    let (light, size) = (
        |x: usize, y: usize| mask.value(x * reduction, y * reduction, 0) > 0.5,
        Size::new(size.width / reduction, size.height / reduction),
    );
    let mostly_light = 2 * (0..size.area()).filter(|i| light(i % size.width, i / size.width)).count() > size.area();
    Ok(Blemish::groups(size, 1, |x, y| light(x, y) != mostly_light))
}
