//! Scoring a published set of pairs, which has no truth, by the measure Q_AB/F of Xydeas and
//! Petrović (2000): how much of the frames' edges the result keeps. It counts noise as edges too.

use std::f64::consts::FRAC_PI_2;
use std::path::Path;

use florastack::{Image, read_image};

use crate::stackers::{Stacker, list_files};

/// The pairs are aligned already, and the measure is taken on whole pictures of 8 bits.
const FLAGS: [&str; 8] = [
    "--device",
    "cpu",
    "--align",
    "none",
    "--crop",
    "none",
    "--bit-depth",
    "8",
];
/// The weights of red, green and blue in the luma of BT.601.
const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

/// The answer of Sobel's filter at one pixel.
struct Edge {
    strength: f64,
    /// From minus to plus a quarter turn, in radians.
    angle: f64,
}

/// The mean score of the pairs that the subfolders of `folder` hold.
pub fn mean_score(folder: &Path, scratch: &Path) -> f64 {
    let output = scratch.join("pair.png");
    let edges_in = |path: &Path| edges(&read_image(path).expect("the picture can be read"));
    let mut pairs = list_files(folder);
    pairs.retain(|path| path.is_dir());
    assert!(
        !pairs.is_empty(),
        "the folder has a subfolder for each pair"
    );

    let mut scores = 0.0;
    for pair in &pairs {
        assert!(Stacker::ours(&FLAGS).stack(pair, &output), "{pair:?}");
        let of_result = edges_in(&output);
        let mut kept = 0.0;
        let mut all = 0.0;
        for frame in list_files(pair) {
            for (own, result) in edges_in(&frame).iter().zip(&of_result) {
                kept += own.strength * share_kept(own, result);
                all += own.strength;
            }
        }
        scores += kept / all;
    }
    scores / pairs.len() as f64
}

/// How well an edge of a frame survives in the result, from 0 to 1. The numbers are the paper's.
fn share_kept(own: &Edge, result: &Edge) -> f64 {
    let mut strength = 1.0;
    if own.strength != result.strength {
        strength = own.strength.min(result.strength) / own.strength.max(result.strength);
    }
    let direction = 1.0 - (own.angle - result.angle).abs() / FRAC_PI_2;
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    0.9994 * sigmoid(15.0 * (strength - 0.5)) * 0.9879 * sigmoid(22.0 * (direction - 0.8))
}

/// The edges of a picture's luma, in whole steps of 8 bits. It is taken to be black beyond its rim.
fn edges(picture: &Image) -> Vec<Edge> {
    let whole = picture.size().rect();
    let luma = |x: i32, y: i32| {
        if !whole.contains(x, y) {
            return 0.0;
        }
        let part = |colour| LUMA[colour] * f64::from(picture.value(x as usize, y as usize, colour));
        (255.0 * (part(0) + part(1) + part(2))).round()
    };
    let edge_at = |(x, y)| {
        let column = |x| luma(x, y - 1) + 2.0 * luma(x, y) + luma(x, y + 1);
        let row = |y| luma(x - 1, y) + 2.0 * luma(x, y) + luma(x + 1, y);
        let across = column(x + 1) - column(x - 1);
        let up = row(y - 1) - row(y + 1);
        Edge {
            strength: f64::hypot(across, up),
            angle: if across == 0.0 {
                FRAC_PI_2
            } else {
                (up / across).atan()
            },
        }
    };
    whole.pixels().map(edge_at).collect()
}
