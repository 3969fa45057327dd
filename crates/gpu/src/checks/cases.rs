//! The cases of the kernels, which serve the self-test, `conformance` and the agreement tests.
//!
//! They are those of [`florastack_core::cases`] whose operations have a kernel, and one each for
//! copying runs and decoding JPEGs. The inputs, and the argument for each tolerance, are there.

use florastack_core::cases::{ALL_SIZES, CASES, Trial, USUAL_SIZE};
use florastack_core::{Device, Fault, Size};
use florastack_shaders::KERNELS;
use rayon::prelude::*;

pub use super::jpeg_trial::RandomJpeg;
pub use super::trials::Difference;
use super::{jpeg_trial, runs_trial, trials};
use crate::gpu::Gpu;
use crate::run::environment::Environment;
use crate::run::guards::Guards;

/// One thread runs this many trials at a time. Fewer would mean more round trips to the GPU, and
/// more would leave threads idle while the largest case runs.
const TRIALS_A_BATCH: usize = 12;
/// These cases have dozens of variants, so the self-test gives them a smaller canvas.
const LARGE_CASES: [&str; 4] = ["convert", "quantise", "blend", "light"];
/// That canvas. It spans more than one of their workgroups each way, and fills none exactly.
const SMALL_SIZE: Size = Size::new(71, 19);

/// How many sizes a case is run at. Every variant is run at each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// One size that spans several workgroups. This is what the self-test does.
    Quick,
    /// Also sizes of one pixel across or down, and a power of two.
    Thorough,
}

#[derive(Clone, Copy, Debug)]
enum Trials {
    Operation(fn(Size) -> Vec<Trial>),
    Runs,
    Jpeg,
}

/// One comparison of kernels with an oracle.
#[derive(Clone, Debug)]
pub struct Case {
    /// The name of its kernel, or `jpeg`.
    pub name: &'static str,
    /// The kernels that it judges.
    pub kernels: Vec<&'static str>,
    /// The largest error that the arithmetic allows.
    pub tolerance: f32,
    trials: Trials,
}

/// Every case, in the order of the kernels.
pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for kernel in KERNELS {
        let operation = kernel.name.trim_end_matches("_subgroup");
        if let Some(case) = CASES.iter().find(|case| case.name == operation) {
            cases.push(Case {
                name: kernel.name,
                kernels: vec![kernel.name],
                tolerance: case.tolerance,
                trials: Trials::Operation(case.trials),
            });
        }
    }
    cases.push(Case {
        name: "copy_runs",
        kernels: vec!["copy_runs"],
        // It only copies.
        tolerance: 0.0,
        trials: Trials::Runs,
    });
    cases.push(Case {
        name: "jpeg",
        kernels: vec!["jpeg_sync", "jpeg_starts", "jpeg_blocks"],
        // It works in whole numbers throughout.
        tolerance: 0.0,
        trials: Trials::Jpeg,
    });
    cases
}

impl Case {
    /// Whether its kernel is the one that a GPU uses only when it has no subgroups.
    pub fn needs_no_subgroups(&self) -> bool {
        florastack_shaders::kernel(&format!("{}_subgroup", self.name)).is_some()
    }

    /// Whether this GPU would use the case's kernels.
    pub fn runs_on(&self, gpu: &Gpu) -> bool {
        if gpu.has_subgroups() {
            !self.needs_no_subgroups()
        } else {
            florastack_shaders::kernel(self.name).is_none_or(|kernel| !kernel.subgroups)
        }
    }

    /// The trial in which the GPU is farthest from the oracle. Outputs have guard words.
    pub fn worst(
        &self,
        gpu: &Gpu,
        oracle: &dyn Device,
        effort: Effort,
    ) -> Result<Difference, Fault> {
        let environment = Environment {
            guards: Guards::On,
            timings: None,
            // The trials are too small to count against a budget.
            room: usize::MAX,
            ..gpu.environment()
        };
        let mut worst = Difference::default();
        for &size in self.sizes(effort) {
            for batch in self.run_at(&environment, oracle, size) {
                for difference in batch? {
                    if difference.error > worst.error {
                        worst = difference;
                    }
                }
            }
        }
        Ok(worst)
    }

    /// Fails with [`Fault::Wrong`] if any trial's error is past the tolerance.
    pub fn check(&self, gpu: &Gpu, oracle: &dyn Device, effort: Effort) -> Result<(), Fault> {
        let Difference { error, variant } = self.worst(gpu, oracle, effort)?;
        let tolerance = self.tolerance;
        if error > tolerance {
            let why = format!("an error of {error:e}, where {tolerance:e} is allowed: {variant}");
            return Err(Fault::Wrong(why));
        }
        Ok(())
    }

    fn sizes(&self, effort: Effort) -> &'static [Size] {
        match effort {
            Effort::Quick if LARGE_CASES.contains(&self.name) => &[SMALL_SIZE],
            Effort::Quick => &[USUAL_SIZE],
            Effort::Thorough => &ALL_SIZES,
        }
    }

    /// Runs every variant at one size, in parallel batches, and returns the outcome of each batch.
    fn run_at(
        &self,
        environment: &Environment,
        oracle: &dyn Device,
        size: Size,
    ) -> Vec<Result<Vec<Difference>, Fault>> {
        match self.trials {
            Trials::Operation(make_trials) => make_trials(size)
                .par_chunks(TRIALS_A_BATCH)
                .map(|batch| trials::differences(environment, oracle, batch))
                .collect(),
            Trials::Runs => vec![runs_trial::difference(environment, size).map(|one| vec![one])],
            Trials::Jpeg => jpeg_trial::HALVINGS
                .into_par_iter()
                .map(|halved| jpeg_trial::differences(environment, size, halved))
                .collect(),
        }
    }
}
