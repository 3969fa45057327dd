//! `florastack watch`, which stacks frames as they arrive in a folder.

use std::path::{Path, PathBuf};

use florastack::{BatchEntry, BatchStatus, Watch};
use serde_json::json;

use super::batch::print_problems;
use crate::args::WatchArgs;
use crate::failure::Failure;
use crate::progress;

pub fn run(args: &WatchArgs) -> Result<(), Failure> {
    let monitor = progress::start_watch(args.settings.running.progress);
    let options = args.settings.to_options()?;
    if options.first > 1 || options.last.is_some() || options.stride > 1 || options.reverse {
        progress::warning("watch takes every frame, and ignores --range, --stride and --reverse");
    }
    let output = args.output.as_deref().unwrap_or(Path::new("."));
    let picture = args.template.as_deref().unwrap_or(output);
    let outputs = args
        .more_outputs
        .to_outputs(picture, args.settings.other_methods());
    let compute = args.settings.running.open_device()?;

    let mut watch = Watch::new(&args.folder);
    watch.idle = args.idle;
    watch.count = args.count.map(|count| count as usize);
    watch.preview = Some(preview_path(args, output));

    if args.template.is_some() {
        let mut tally = Tally::default();
        let on_bracket = |entry: &BatchEntry| tally.report(entry);
        watch.run_brackets(&compute, &options, output, &outputs, &monitor, on_bracket)?;
        return tally.conclude();
    }
    let stacked = watch.run(&compute, &options, &outputs, &monitor)?;
    progress::summarise(stacked.report(), output);
    // The result may lack frames that were still to come, and a script must be able to tell.
    if monitor.is_watch_stopped() {
        return Err(Failure::Interrupted);
    }
    Ok(())
}

/// Unless `--preview-file` names another, the preview of `beetle.tif` is `beetle-preview.jpg`, and
/// that of a folder of results is `preview.jpg` in it.
fn preview_path(args: &WatchArgs, output: &Path) -> PathBuf {
    if let Some(path) = &args.preview_file {
        return path.clone();
    }
    if args.template.is_some() {
        return output.join("preview.jpg");
    }
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push("-preview.jpg");
    output.with_file_name(name)
}

/// How the brackets of a watch have fared so far.
#[derive(Default)]
struct Tally {
    done: usize,
    failed: usize,
}

impl Tally {
    fn report(&mut self, entry: &BatchEntry) {
        print_problems(std::slice::from_ref(entry));
        let frames = entry.frames.len();
        let message = match entry.status {
            BatchStatus::Failed => {
                self.failed += 1;
                return;
            }
            BatchStatus::Snapshot => format!("{}: a snapshot, left alone", entry.name),
            _ => {
                self.done += 1;
                format!("Stacked {frames} frames: {}", entry.output.display())
            }
        };
        let fields = json!({
            "name": entry.name,
            "status": entry.status,
            "frames": frames,
            "output": entry.output.to_string_lossy(),
        });
        progress::bracket(&message, fields);
    }

    fn conclude(self) -> Result<(), Failure> {
        let Self { done, failed } = self;
        let message = format!("Stacked {done}, failed {failed}");
        progress::done(&message, json!({"done": done, "failed": failed}));
        if failed > 0 {
            let total = done + failed;
            return Err(Failure::Failed(format!(
                "{failed} of {total} stacks failed"
            )));
        }
        Ok(())
    }
}
