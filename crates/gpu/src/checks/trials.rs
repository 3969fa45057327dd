//! Running the trials of an operation on the GPU, many to a submission.

use florastack_core::cases::{Trial, largest_error};
use florastack_core::{Device, Fault};

use crate::run::environment::Environment;
use crate::run::whole_images::WholeImages;
use crate::stream::{Copying, Span, Stream};

/// The results of a batch come back in one or two staging buffers of this size.
const STAGING_BYTES: usize = 256 << 10;

/// How far the GPU is from the oracle in one trial.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Difference {
    /// The [`largest_error`] in any sample.
    pub error: f32,
    /// Which trial it is, for messages.
    pub variant: String,
}

/// A stream for trials. Its staging buffers are too small for real frames, so it is not the pool's.
pub(super) fn trial_stream(environment: &Environment) -> Result<Stream, Fault> {
    environment.stream(STAGING_BYTES, Copying::OnThisThread)
}

/// Runs a batch of trials on the GPU and on the oracle.
pub(super) fn differences(
    environment: &Environment,
    oracle: &dyn Device,
    trials: &[Trial],
) -> Result<Vec<Difference>, Fault> {
    // A stray write or a missing dispatch does not take the device out of use here. The cases that
    // run beside this one would then fail too, and nobody could tell which kernel was at fault.
    let run = || match results_on_gpu(environment, trials) {
        Err(wrong @ Fault::Wrong(_)) => Ok(Err(wrong)),
        outcome => outcome.map(Ok),
    };
    let results = environment.context.guarded(run)??;

    let mut differences = Vec::new();
    for (trial, got) in trials.iter().zip(results) {
        differences.push(Difference {
            error: largest_error(&got, trial.run(oracle)?.samples()),
            variant: trial.variant.clone(),
        });
    }
    Ok(differences)
}

/// The samples of each trial's result. All trials share a stream, and none waits for the one before
/// it, since making staging buffers and waiting would take far longer than their kernels do.
fn results_on_gpu(environment: &Environment, trials: &[Trial]) -> Result<Vec<Vec<f32>>, Fault> {
    let mut stream = trial_stream(environment)?;
    let mut runs = Vec::new();
    for trial in trials {
        let mut run = WholeImages::new(environment, &mut stream, trial.graph()?, trial.frames())?;
        run.start(&mut stream, &trial.inputs())?;
        runs.push(run);
    }

    // A trial's frames share one buffer, so its next frame can be uploaded only after a submission.
    // The trials therefore take their frames in step, and one submission serves them all.
    let most_frames = trials.iter().map(|trial| trial.frames().len()).max();
    for position in 0..most_frames.unwrap_or(0) {
        for (trial, run) in trials.iter().zip(&mut runs) {
            if let Some(placed) = trial.frames().get(position) {
                run.add(&mut stream, placed)?;
            }
        }
    }

    let mut spans: Vec<Span> = Vec::new();
    let mut outputs = Vec::new();
    for (trial, run) in trials.iter().zip(&mut runs) {
        run.finish(&mut stream)?;
        spans.push(run.result(trial.graph()?.results()[0].image)?.span());
        outputs.extend(run.outputs());
    }
    let words = stream.check_and_fetch(&spans)?.words;
    environment.guards.check(&mut stream, &outputs)?;

    let mut samples: &[f32] = bytemuck::cast_slice(&words);
    let mut results = Vec::new();
    for span in &spans {
        let (own, later) = samples.split_at(span.bytes.len() / size_of::<f32>());
        results.push(own.to_vec());
        samples = later;
    }
    Ok(results)
}
