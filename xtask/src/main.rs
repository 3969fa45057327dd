//! FloraStack's development commands, which are run as `cargo xtask COMMAND`.
//!
//! They are written in Rust, not as shell scripts, so that they work alike on every platform. The
//! alias is in `.cargo/config.toml`.

mod ci;
mod circles;
mod coverage;
mod dist;
mod layering;
mod mentions;
mod ports;
mod python;
mod run;
mod tally;

use std::io::Write;
use std::process::ExitCode;

use florastack_shaders::translate::TARGETS;
use florastack_shaders::{KERNELS, kernel};

use crate::run::{Outcome, cargo, show};

const HELP: &str = "\
cargo xtask COMMAND

  ci                       formatting, lints, layering, documentation and every test
  circles                  only the check that no files of a crate import each other in a circle
  ports [--all-targets]    lints for macOS and Windows, from any system (needs rustup target add)
  coverage                 line coverage, against a floor for each crate (needs cargo-llvm-cov)
  bench [FRAMES] [FOLDER]  the whole process, beside decoding alone and any peer; --all adds rows
  quality [--pairs FOLDER] the pictures of each method and any peer, against the truth
  shader KERNEL TARGET     a kernel as spirv, msl, hlsl, glsl or wgsl, to standard output
  dist                     an archive and a Python wheel for this platform, in target/dist";

const EXIT_WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments.as_slice() {
        ["ci"] => ci::run(),
        ["circles"] => circles::check(),
        ["ports", rest @ ..] => ports::run(rest),
        ["coverage"] => coverage::run(),
        ["bench", rest @ ..] => {
            show(cargo("bench -p florastack-cli --bench process --").args(rest))
        }
        ["quality", rest @ ..] => {
            show(cargo("bench -p florastack-cli --bench quality --").args(rest))
        }
        ["shader", name, target] => print_shader(name, target),
        ["dist"] => dist::run(),
        _ => {
            eprintln!("{HELP}");
            return ExitCode::from(EXIT_WRONG_USAGE);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Prints the kernel `name` in the shading language `target`.
fn print_shader(name: &str, target: &str) -> Outcome {
    let Some(kernel) = kernel(name) else {
        let names: Vec<&str> = KERNELS.iter().map(|kernel| kernel.name).collect();
        let kernels = names.join(", ");
        let targets = TARGETS.join(", ");
        return Err(format!("the kernels are {kernels}; the targets are {targets}").into());
    };
    let code = if target == "wgsl" {
        kernel.source().into_bytes()
    } else {
        kernel.translate(target)?
    };
    std::io::stdout().write_all(&code)?;
    Ok(())
}
