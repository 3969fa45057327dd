//! Each kernel against the plain scalar function that defines its operation. The inputs, and the
//! argument for each tolerance, are in [`florastack_core::cases`].

use florastack_cpu::Reference;
use florastack_gpu::cases::{self, Effort};
use florastack_gpu::conformance::{self, Verdict};
use florastack_shaders::KERNELS;
use florastack_testkit::skip;

use crate::support::{CPU, using};

fn assert_follows_its_definition(name: &str) {
    let is_named = |case: &cases::Case| case.name == name;
    let case = cases::all().into_iter().find(is_named).unwrap();
    let gpu = gpu!(using(case.kernels[0]));
    if !case.runs_on(&gpu) {
        skip!(Feature, "{} has no subgroups", gpu.adapter().name);
    }
    assert_eq!(case.check(&gpu, &Reference, Effort::Thorough), Ok(()));
}

/// Makes a test of each case, and one that the cases are these and have these tolerances.
macro_rules! agreement {
    ($($name:ident: $tolerance:expr,)*) => {
        $(
            #[test]
            fn $name() {
                assert_follows_its_definition(stringify!($name));
            }
        )*

        /// No case can go, or have its tolerance widened, without a change here.
        #[test]
        fn the_cases_and_their_tolerances_are_pinned() {
            let mut listed = Vec::new();
            for case in cases::all() {
                listed.push((case.name, case.tolerance));
            }
            assert_eq!(listed, [$((stringify!($name), $tolerance)),*]);
        }
    };
}

agreement! {
    convert: 8e-6,
    demosaic: 4e-5,
    jpeg_thumbnail: 8e-6,
    warp: 1e-4,
    jpeg_warp: 1.2e-4,
    quantise: 5e-7,
    add: 0.0,
    blur: 8e-6,
    box_blur: 2e-5,
    down: 4e-6,
    up: 4e-6,
    contrast: 8e-6,
    dilate: 0.0,
    block_sums: 0.0,
    formula: 5e-6,
    blend: 6e-5,
    range: 0.0,
    clamp: 0.0,
    shrink: 3e-6,
    correct: 2e-6,
    convolve: 8e-6,
    pack: 0.0,
    unpack: 0.0,
    collect: 0.0,
    sum: 0.0,
    peaks: 2e-6,
    light: 8e-6,
    patch_sums: 5e-5,
    patch_sums_subgroup: 5e-5,
    copy_runs: 0.0,
    jpeg: 0.0,
}

#[test]
fn every_kernel_has_a_case() {
    let cases = cases::all();
    let judged: Vec<&str> = cases.into_iter().flat_map(|case| case.kernels).collect();
    let all: Vec<&str> = KERNELS.iter().map(|kernel| kernel.name).collect();
    assert_eq!(judged, all);
}

#[test]
fn the_self_test_passes() {
    assert_eq!(gpu!().self_test(&CPU), Ok(()));
}

#[test]
fn every_adapter_conforms() {
    let gpu = gpu!();
    let report = conformance::run(&CPU);
    assert!(report.passed(), "{report:#?}");

    // An adapter that supported nothing would also have passed.
    let has_passed = |name| {
        let mut outcomes = report.outcomes.iter();
        outcomes.any(|outcome| outcome.case == name && outcome.verdict == Verdict::Pass)
    };
    for case in cases::all() {
        assert!(has_passed(case.name) || !case.runs_on(&gpu), "{case:?}");
    }
}
