//! Times the whole program, from files to files. It is run by `cargo xtask bench`.
//!
//! For scale it also times decoding the files alone, and any other stacker that is installed.
//!
//! The arguments are `[FRAMES] [FOLDER]`. The JPEGs in the folder are the workload. If it has none,
//! FRAMES synthetic ones of 24 megapixels are made there. With `--all`, there are also rows for
//! other outputs, budgets and inputs. The variable `FLORASTACK` may name another build of the
//! program to time.

#[path = "../common/stackers.rs"]
mod stackers;
mod workloads;

use std::path::{Path, PathBuf};
use std::time::Instant;

use florastack::{Compute, DeviceKind};
use rayon::prelude::*;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

use crate::stackers::{Stacker, installed_peers, list_files};

/// Our own rows show the median of this many runs.
const RUNS: usize = 5;
/// The other stackers are run this many times.
const PEER_RUNS: usize = 1;
const DEFAULT_FRAME_COUNT: usize = 100;

/// One row of the table of results.
#[derive(Clone)]
struct Row {
    name: &'static str,
    /// What is timed. With none, the frames are only read and decoded, in this process.
    stacker: Option<Stacker>,
    frames: PathBuf,
    output: PathBuf,
    /// How many times it is to be run.
    runs: usize,
    /// How long each run has taken.
    seconds: Vec<f64>,
}

impl Row {
    /// A row on the same frames, in which this program is run with some flags.
    fn with_flags(&self, name: &'static str, flags: &[&str]) -> Self {
        Self {
            name,
            stacker: Some(Stacker::ours(flags)),
            ..self.clone()
        }
    }

    fn measure_once(&mut self) {
        // Freeing the result of the run before is no part of a run.
        let _ = std::fs::remove_file(&self.output);
        let start = Instant::now();
        match &self.stacker {
            Some(stacker) => assert!(stacker.stack(&self.frames, &self.output), "{}", self.name),
            None => decode_all(&list_files(&self.frames)),
        }
        self.seconds.push(start.elapsed().as_secs_f64());
    }

    fn median_seconds(&self) -> f64 {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    }
}

fn main() {
    let Some(mut arguments) = stackers::arguments() else {
        return;
    };
    let wants_all = arguments.extract_if(.., |own| own == "--all").count() > 0;
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    let decoding = Row {
        name: "decoding alone",
        stacker: None,
        frames: prepare_frames(&arguments),
        output: scratch.path().join("out.tif"),
        runs: RUNS,
        seconds: Vec::new(),
    };
    let mut rows = rows(&decoding, wants_all);

    // The rows take turns, so that a machine whose speed drifts treats them alike.
    for round in 0..RUNS {
        for row in &mut rows {
            if round < row.runs {
                row.measure_once();
            }
        }
    }

    let threads = rayon::current_num_threads();
    let frame_count = list_files(&decoding.frames).len();
    println!("{frame_count} frames, {threads} threads");
    let decoding_seconds = rows[0].median_seconds();
    for row in &rows {
        let seconds = row.median_seconds();
        let ratio = seconds / decoding_seconds;
        println!(
            "{:28}{seconds:8.2} s{ratio:7.1} x decoding (median of {})",
            row.name, row.runs
        );
    }
}

/// The folder of frames that the arguments name. The frames are made if there are none.
fn prepare_frames(arguments: &[String]) -> PathBuf {
    let count = match arguments.first() {
        Some(count) => count.parse().expect("FRAMES is a number"),
        None => DEFAULT_FRAME_COUNT,
    };
    let folder = match arguments.get(1) {
        Some(folder) => PathBuf::from(folder),
        None => Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("workload-{count}")),
    };
    std::fs::create_dir_all(&folder).expect("the folder can be made");
    if list_files(&folder).is_empty() {
        workloads::write_slope(&folder, count);
    }
    folder
}

/// The rows that this machine can run. `decoding` comes first, and the rest are compared with it.
fn rows(decoding: &Row, wants_all: bool) -> Vec<Row> {
    let mut rows = vec![decoding.clone()];
    let has_gpu = Compute::auto().device().kind == DeviceKind::Gpu;
    if has_gpu {
        rows.push(decoding.with_flags("florastack, GPU", &[]));
    }
    rows.push(decoding.with_flags("florastack, CPU", &["--device", "cpu"]));
    if wants_all {
        rows.extend(other_outputs(decoding));
        rows.extend(budgets(decoding, has_gpu));
        rows.extend(other_inputs(decoding));
    }
    for peer in installed_peers() {
        rows.push(Row {
            name: peer.name,
            stacker: Some(peer.stacker),
            runs: PEER_RUNS,
            ..decoding.clone()
        });
    }
    rows
}

fn other_outputs(plain: &Row) -> Vec<Row> {
    let beside = |file: &str| plain.output.with_file_name(file);
    let to = |name, file| Row {
        output: beside(file),
        ..plain.with_flags(name, &[])
    };
    let with = |name, flag, file| plain.with_flags(name, &[flag, &beside(file).to_string_lossy()]);
    vec![
        to("to a JPEG", "out.jpg"),
        to("to a PNG", "out.png"),
        with("with a depth map", "--depth-map", "depth.png"),
        with("with an HTML report", "--report", "report.html"),
    ]
}

fn budgets(plain: &Row, has_gpu: bool) -> Vec<Row> {
    let mut names = vec!["--memory 600M"];
    if has_gpu {
        names.extend(["--threads 4", "--threads 4 --vram 3G", "--vram 1G"]);
    }
    let row = |name: &'static str| plain.with_flags(name, &Vec::from_iter(name.split(' ')));
    names.into_iter().map(row).collect()
}

/// Rows whose frames are made beside the output, and removed with it.
fn other_inputs(plain: &Row) -> Vec<Row> {
    let row = |name: &'static str, write: &dyn Fn(&Path)| {
        let frames = plain.output.with_file_name(name);
        std::fs::create_dir(&frames).expect("the folder can be made");
        write(&frames);
        Row {
            frames,
            ..plain.with_flags(name, &[])
        }
    };
    let frames = &list_files(&plain.frames);
    vec![
        row("16 layered frames", &workloads::write_layered),
        row("LZW TIFFs", &|to| workloads::write_lzw(frames, to)),
        row("Deflate TIFFs", &|to| workloads::write_deflate(frames, to)),
    ]
}

/// Reads and decodes every file on all cores. This is the least that a stacker on the CPU must do,
/// so there is no colour conversion, and each thread reuses its buffers.
fn decode_all(paths: &[PathBuf]) {
    let files_for_each_thread = paths.len().div_ceil(rayon::current_num_threads());
    paths.par_chunks(files_for_each_thread).for_each(|paths| {
        let mut planes = Default::default();
        for path in paths {
            decode(path, &mut planes);
        }
    });
}

/// Decodes a JPEG into its planes of Y, Cb and Cr.
fn decode(path: &Path, planes: &mut [Vec<u8>; 3]) {
    let bytes = std::fs::read(path).expect("the frame can be read");
    let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
    decoder.decode_headers().expect("it is a JPEG");

    let mut session = decoder.raw_output();
    let layouts = session.layout().expect("it has planes");
    for (plane, layout) in planes.iter_mut().zip(layouts) {
        plane.resize(layout.byte_size, 0);
    }
    session
        .decode_into_planes(&mut planes.each_mut().map(Vec::as_mut_slice))
        .expect("it is sound");
}
