//! Fuzzes the texts that name frames: lists, patterns, the letters of axes, and the names of a
//! microscope's files.

#![no_main]

use std::path::{Path, PathBuf};

use florastack::{Options, paths_in_list};
use florastack_io::series_from_names;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    paths_in_list(bytes, Path::new(""));

    // The first line is the pattern, and the others are the files.
    let text = String::from_utf8_lossy(bytes);
    let mut lines = text.lines();
    let pattern = lines.next().unwrap_or_default();
    let files: Vec<PathBuf> = lines.map(PathBuf::from).collect();
    let _ = series_from_names(&files, Some(pattern));
    let _ = series_from_names(&files, None);
    for key in ["axes", "pattern", "white-balance", "memory"] {
        let _ = Options::default().set(key, pattern);
    }
});
