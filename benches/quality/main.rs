//! Compares the pictures of each method, and of any other stacker that is installed, with the truth
//! of the project's own scenes. It is run by `cargo xtask quality`.
//!
//! It prints the table that `docs/methods.md` gives. The frames, the results and a sheet of crops
//! stay in the folder that it names. With `--pairs FOLDER`, it scores a set of pairs instead.

mod pairs;
mod scenes;
mod scoring;
mod sheet;
#[path = "../common/stackers.rs"]
mod stackers;

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use florastack::{Image, read_image};
use florastack_core::{Size, Transform};
use florastack_synth::Stack;
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::RGB8;

use crate::scenes::Subject;
use crate::scoring::{Scored, score, share_of_right_depths};
use crate::sheet::Sheet;
use crate::stackers::{Stacker, installed_peers};

/// The default comes first.
const METHODS: [&str; 4] = ["auto", "pyramid", "depth-map", "average"];

/// One stacker, with its score on each scene so far. It has none where it failed.
struct Row {
    name: &'static str,
    stacker: Stacker,
    scores: Vec<Option<f64>>,
}

impl Row {
    fn new(name: &'static str, stacker: Stacker) -> Self {
        Self {
            name,
            stacker,
            scores: Vec::new(),
        }
    }
}

fn main() {
    let Some(arguments) = stackers::arguments() else {
        return;
    };
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("quality");
    std::fs::create_dir_all(&folder).expect("the folder can be made");
    match arguments.as_slice() {
        [] => compare_on_scenes(&folder),
        [flag, pairs] if flag == "--pairs" => {
            println!("Q_AB/F: {:.4}", pairs::mean_score(pairs.as_ref(), &folder));
        }
        _ => panic!("the only argument is --pairs FOLDER"),
    }
}

fn compare_on_scenes(folder: &Path) {
    let mut rows = Vec::new();
    for method in METHODS {
        let stacker = Stacker::ours(&["--device", "cpu", "--method", method]);
        rows.push(Row::new(method, stacker));
    }
    for peer in installed_peers() {
        rows.push(Row::new(peer.name, peer.stacker));
    }

    let subjects = scenes::all();
    let mut sheet = Sheet::new(Size::new(rows.len() + 2, subjects.len()));
    let mut right_depths = Vec::new();
    for (number, subject) in subjects.iter().enumerate() {
        eprintln!("{}", subject.name);
        let scene = subject.spec.render();
        let truth = scene.truth();
        let frames = folder.join(subject.name);
        let middle_frame = write_frames(&scene, &frames);
        let mut show = |column, picture: &Image, to_truth| {
            sheet.add([column, number], picture, to_truth, subject.crop_corner);
        };
        show(0, &middle_frame, Transform::IDENTITY);
        show(rows.len() + 1, &truth, Transform::IDENTITY);
        for (column, row) in (1..).zip(&mut rows) {
            let output = folder.join(format!("{}-{}.tif", subject.name, row.name));
            let scored = stack_and_score(&row.stacker, &frames, &output, &truth);
            if let Some(scored) = &scored {
                show(column, &scored.picture, scored.to_truth);
            }
            row.scores.push(scored.map(|scored| scored.psnr));
        }
        right_depths.push(score_depth(&scene, &frames, &truth));
    }

    print_table(&subjects, &rows, &right_depths);
    let path = folder.join("crops.jpg");
    sheet.save(&path);
    let names: Vec<&str> = rows.iter().map(|row| row.name).collect();
    let names = names.join(", ");
    println!(
        "\n{} shows one frame, {names} and the truth.",
        path.display()
    );
}

/// Writes a scene's frames to `folder`, and returns the middle one.
fn write_frames(scene: &Stack, folder: &Path) -> Image {
    std::fs::create_dir_all(folder).expect("the folder can be made");
    let count = scene.spec().frames;
    let mut frames: Vec<Image> = (0..count).map(|index| scene.frame(index)).collect();
    for (index, frame) in frames.iter().enumerate() {
        // The program would pass over a picture that it has written itself.
        let path = folder.join(format!("{index:02}.tif"));
        let file = File::create(path).expect("the frame can be made");
        TiffEncoder::new(BufWriter::new(file))
            .expect("the header can be written")
            .write_image::<RGB8>(
                frame.width() as u32,
                frame.height() as u32,
                frame.as_bytes(),
            )
            .expect("the frame can be written");
    }
    frames.swap_remove(count / 2)
}

fn stack_and_score(
    stacker: &Stacker,
    frames: &Path,
    output: &Path,
    truth: &Image,
) -> Option<Scored> {
    if !stacker.stack(frames, output) {
        return None;
    }
    score(read_image(output).ok()?, truth)
}

/// The share of the default method's depth map that is within a frame of the truth.
fn score_depth(scene: &Stack, frames: &Path, truth: &Image) -> Option<f64> {
    let path = frames.with_extension("exr");
    let stacker = Stacker::ours(&["--device", "cpu", "--depth-map", path.to_str()?]);
    let scored = stack_and_score(&stacker, frames, &frames.with_extension("tif"), truth)?;
    let depth = read_image(path).ok()?;
    Some(share_of_right_depths(&depth, scored.to_truth, scene))
}

fn print_table(subjects: &[Subject], rows: &[Row], right_depths: &[Option<f64>]) {
    let names: Vec<&str> = subjects.iter().map(|subject| subject.name).collect();
    println!("| PSNR in dB | {} | mean |", names.join(" | "));
    println!("{}|", "|---".repeat(subjects.len() + 2));
    for row in rows {
        print_row(row.name, &row.scores, 1);
    }
    print_row("Share of the depth within a frame", right_depths, 2);
}

/// Prints some figures and their mean, with so many decimal `places`.
fn print_row(name: &str, figures: &[Option<f64>], places: usize) {
    let sum: Option<f64> = figures.iter().copied().sum();
    let mean = sum.map(|sum| sum / figures.len() as f64);
    print!("| {name} |");
    for figure in figures.iter().chain([&mean]) {
        match figure {
            Some(figure) => print!(" {figure:.places$} |"),
            None => print!(" failed |"),
        }
    }
    println!();
}
