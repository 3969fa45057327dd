//! The self-test runs every variant of every kernel that a stack can dispatch, and notices a fault
//! in any of them.

use std::collections::BTreeSet;

use florastack_core::graph::{Encoding, Graph};
use florastack_core::{Fault, FrameFormat, Layout, Mosaic, SampleType, Transfer};
use florastack_gpu::cases::{Effort, RandomJpeg};
use florastack_gpu::{Gpu, Probe, Variant};
use florastack_stack::{Method, Settings, Subject, example_passes};
use rayon::prelude::*;

use crate::support::{CPU, SIZE, case_of, frames_of, results, slope};

const SAMPLE_TYPES: [SampleType; 3] = [SampleType::U8, SampleType::U16, SampleType::F32];
const TRANSFERS: [Transfer; 2] = [Transfer::Display, Transfer::Linear];
const HALVINGS: [[u32; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];
const BAYER_PATTERNS: [[u32; 4]; 4] = [[0, 1, 1, 2], [1, 0, 2, 1], [1, 2, 0, 1], [2, 1, 1, 0]];
/// At each detail level, these lead to narrow blurs, wide ones and box blurs.
const RADII: [Option<f32>; 6] = [
    None,
    Some(0.5),
    Some(3.0),
    Some(6.0),
    Some(24.0),
    Some(60.0),
];

/// Every format in which a frame can reach a device.
fn all_formats() -> Vec<FrameFormat> {
    let format = |layout, transfer| FrameFormat {
        size: SIZE,
        layout,
        transfer,
    };
    let mut formats = Vec::new();
    for halved in HALVINGS {
        formats.push(format(Layout::YCbCr { halved }, Transfer::Display));
    }
    for colours in BAYER_PATTERNS {
        let mosaic = Mosaic {
            colours,
            black: [0.0; 4],
            scale: [1.0; 4],
            clip: [1.0; 3],
        };
        formats.push(format(Layout::Mosaic(mosaic), Transfer::Linear));
    }
    for channels in 1..=4 {
        for sample in SAMPLE_TYPES {
            let layout = Layout::Interleaved { channels, sample };
            formats.extend(TRANSFERS.map(|transfer| format(layout, transfer)));
        }
    }
    formats
}

/// A subject for each count of channels on the canvas.
fn plain_subjects() -> Vec<Subject> {
    let mut subjects = Vec::new();
    for colours in [1, 3] {
        for coverage in [false, true] {
            subjects.push(Subject {
                coverage,
                ..Subject::typical(SIZE, colours)
            });
        }
    }
    subjects
}

/// Every way in which a subject's picture can be stored.
fn all_encodings(subject: &Subject) -> Vec<Encoding> {
    let mut encodings = Vec::new();
    for channels in subject.colours..=subject.channels() {
        for sample in SAMPLE_TYPES {
            encodings.extend(TRANSFERS.map(|transfer| Encoding {
                sample,
                channels,
                transfer,
                ..subject.encoding
            }));
        }
    }
    encodings
}

/// All settings that lead to other steps. The method is not among them, since [`example_passes`]
/// goes through the methods itself.
fn all_settings() -> Vec<Settings> {
    let mut all = Vec::new();
    for radius in RADII {
        for denoise in [0.0, 1.0] {
            all.extend([false, true].map(|depth| Settings {
                radius,
                denoise,
                depth,
                ..Method::Auto.into()
            }));
        }
    }
    all
}

/// The variants of a graph on frames of each of those `formats` that have these colours.
fn variants_of(graph: &Graph, formats: &[FrameFormat], colours: usize) -> BTreeSet<Variant> {
    let mut variants = BTreeSet::new();
    for &format in formats {
        if format.layout.colours() == colours {
            variants.extend(Variant::all_of(graph, format).unwrap());
        }
    }
    variants
}

/// Every variant that any stack can dispatch.
///
/// A frame's format affects only the step that converts it, and the encoding only the last steps.
/// So those two are each varied alone, and all the rest in every combination.
fn variants_of_all_stacks() -> BTreeSet<Variant> {
    let formats = all_formats();
    let usual = Settings::from(Method::Auto);
    let mut variants = BTreeSet::new();
    for subject in plain_subjects() {
        let mut add = |settings: &Settings, subject: Subject, formats: &[FrameFormat]| {
            for example in example_passes(settings, &subject, 6).unwrap() {
                variants.extend(variants_of(&example.pass.graph, formats, subject.colours));
            }
        };
        add(&usual, subject, &formats);

        let fits = |format: &&FrameFormat| format.layout.colours() == subject.colours;
        let one_format = [*formats.iter().find(fits).unwrap()];
        for encoding in all_encodings(&subject) {
            let stored_so = Subject {
                encoding,
                ..subject
            };
            add(&usual, stored_so, &one_format);
        }
        for settings in all_settings() {
            for detail in 0..=Subject::COARSEST_DETAIL {
                add(&settings, Subject { detail, ..subject }, &one_format);
            }
        }
    }
    for halved in HALVINGS {
        for restart in [0, 5] {
            let jpeg = RandomJpeg::new(SIZE, halved, restart);
            variants.insert(Variant::of_scan(&jpeg.scan()));
        }
    }
    variants
}

/// The same GPU, watched by `probe`.
pub(crate) fn probed(gpu: &Gpu, probe: &Probe) -> Gpu {
    let mut gpu = gpu.clone();
    gpu.probe = Some(probe.clone());
    gpu
}

/// The variants that the self-test dispatches.
pub(crate) fn self_tested(gpu: &Gpu) -> BTreeSet<Variant> {
    let probe = Probe::default();
    probed(gpu, &probe).self_test(&CPU).unwrap();
    probe.seen()
}

#[test]
fn the_self_test_runs_every_variant_that_a_stack_can_dispatch() {
    let tested = self_tested(&gpu!());
    let dispatched = variants_of_all_stacks();
    let untested: Vec<&Variant> = dispatched.difference(&tested).collect();
    assert!(untested.is_empty(), "{untested:#?}");

    // The other kernels measure frames. `measuring.rs` shows the same of them.
    let merging = [
        "convert",
        "demosaic",
        "warp",
        "jpeg_warp",
        "quantise",
        "add",
        "blur",
        "box_blur",
        "down",
        "up",
        "contrast",
        "blend",
        "range",
        "clamp",
        "shrink",
        "correct",
        "jpeg_blocks",
    ];
    let reached: BTreeSet<&str> = dispatched.iter().map(|variant| variant.kernel).collect();
    assert_eq!(reached, BTreeSet::from(merging));
}

/// The test above reads variants off graphs, so this shows that those are the ones that run.
#[test]
fn a_merge_dispatches_the_variants_of_its_graph() {
    let gpu = gpu!();
    let frames = &frames_of(slope())[..1];
    let format = frames[0].frame.as_ref().unwrap().format();
    let subject = Subject::typical(SIZE, 3);
    for example in example_passes(&Method::Auto.into(), &subject, frames.len()).unwrap() {
        let probe = Probe::default();
        results(&probed(&gpu, &probe), &example.pass, frames);
        let expected = Variant::all_of(&example.pass.graph, format).unwrap();
        assert_eq!(probe.seen(), expected, "{}", example.name);
    }
}

/// The self-test is every case's quick check. A whole one for each variant would take minutes on an
/// emulated GPU, so only the case that judges the variant's kernel is run.
#[test]
fn a_fault_in_any_variant_fails_its_part_of_the_self_test() {
    let gpu = gpu!();
    let is_missed = |variant: &Variant| {
        let faulty = probed(&gpu, &Probe::spoiling(variant.clone()));
        let outcome = case_of(variant.kernel).check(&faulty, &CPU, Effort::Quick);
        !matches!(outcome, Err(Fault::Wrong(_)))
    };
    let variants = self_tested(&gpu);
    let missed: Vec<Variant> = variants.into_par_iter().filter(is_missed).collect();
    assert!(missed.is_empty(), "{missed:#?}");
    // Each fault was found by itself, and not because an earlier one had broken the device.
    assert_eq!(gpu.fault(), None);
}

#[test]
fn a_fault_in_one_variant_fails_the_whole_self_test() {
    let variants = self_tested(&gpu!());
    for (kernel, case) in [("blend", "`blend`"), ("jpeg_blocks", "`jpeg`")] {
        let last = variants.iter().rfind(|variant| variant.kernel == kernel);
        let probe = Probe::spoiling(last.unwrap().clone());
        let gpu = probed(&gpu!(), &probe);
        let message = gpu.self_test(&CPU).unwrap_err();
        assert!(message.contains(case), "{message}");
        assert!(gpu.fault().is_some());
    }
}
