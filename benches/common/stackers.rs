//! The stackers that the benchmarks compare: this program, and any *peer* that is installed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use florastack_testkit::has_program;

/// Hugin's aligner is to follow the change of scale, crop the frames, and keep their order.
const ALIGNING_FLAGS: [&str; 3] = ["-m", "-C", "--use-given-order"];
/// With these flags enfuse merges by sharpness alone, as its manual advises for focus stacks.
const ENFUSE_FLAGS: [&str; 5] = [
    "--exposure-weight=0",
    "--saturation-weight=0",
    "--contrast-weight=1",
    "--hard-mask",
    "--contrast-window-size=9",
];

/// A way to turn a folder of frames into one picture.
#[derive(Clone)]
pub enum Stacker {
    /// `florastack stack` with these flags. The variable `FLORASTACK` may name another build.
    Ours(Vec<String>),
    /// Petteri Aimonen's focus-stack, with its default settings.
    FocusStack,
    /// enfuse, after Hugin's `align_image_stack`.
    Enfuse,
}

/// A stacker from elsewhere.
pub struct Peer {
    pub name: &'static str,
    pub stacker: Stacker,
}

/// The peers that can be run here. Each of the others is named on standard error.
pub fn installed_peers() -> Vec<Peer> {
    let mut peers = Vec::new();
    for (name, stacker, programs) in [
        ("focus-stack", Stacker::FocusStack, &["focus-stack"][..]),
        ("enfuse", Stacker::Enfuse, &["enfuse", "align_image_stack"]),
    ] {
        match programs.iter().find(|program| !has_program(program)) {
            Some(missing) => eprintln!("{name} is left out, since `{missing}` is not installed"),
            None => peers.push(Peer { name, stacker }),
        }
    }
    peers
}

impl Stacker {
    /// This program with some flags.
    pub fn ours(flags: &[&str]) -> Self {
        Self::Ours(flags.iter().map(|&flag| flag.to_owned()).collect())
    }

    /// Stacks the frames in `folder`, and says whether that worked.
    pub fn stack(&self, folder: &Path, output: &Path) -> bool {
        match self {
            Self::Ours(flags) => {
                let this_build = env!("CARGO_BIN_EXE_florastack").into();
                let mut command =
                    Command::new(std::env::var_os("FLORASTACK").unwrap_or(this_build));
                command.arg("stack").arg(folder).arg("-o").arg(output);
                succeeds(command.arg("--force").args(flags))
            }
            Self::FocusStack => {
                let mut command = Command::new("focus-stack");
                command.arg(format!("--output={}", output.display()));
                succeeds(command.args(list_files(folder)))
            }
            Self::Enfuse => align_and_enfuse(folder, output),
        }
    }
}

fn align_and_enfuse(folder: &Path, output: &Path) -> bool {
    let aligned = tempfile::tempdir().expect("there is a temporary folder");
    let mut aligning = Command::new("align_image_stack");
    aligning.args(ALIGNING_FLAGS);
    aligning.arg("-a").arg(aligned.path().join("frame"));
    if !succeeds(aligning.args(list_files(folder))) {
        return false;
    }
    let mut merging = Command::new("enfuse");
    merging.args(ENFUSE_FLAGS).arg("-o").arg(output);
    succeeds(merging.args(list_files(aligned.path())))
}

fn succeeds(command: &mut Command) -> bool {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
}

/// The files in a folder, in the order of their names.
pub fn list_files(folder: &Path) -> Vec<PathBuf> {
    florastack_io::find::visible(folder).expect("the folder can be read")
}

/// The arguments that the benchmark was given, or `None` if it is not to run. `cargo test
/// --all-targets` starts benchmarks too, but only `cargo bench` passes them `--bench`.
pub fn arguments() -> Option<Vec<String>> {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    let position = arguments.iter().position(|own| own == "--bench")?;
    arguments.remove(position);
    Some(arguments)
}
