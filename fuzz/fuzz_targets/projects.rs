//! Fuzzes the reading of projects, alignment files and presets. What is read must be written again.

#![no_main]

use florastack::{Alignment, Options, Project};
use florastack_fuzz::scratch_file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = scratch_file("stored", bytes);
    let _ = Options::from_preset(&path);
    if let Ok(alignment) = Alignment::load(&path) {
        Alignment::from_json(&alignment.to_json()).unwrap();
    }
    if let Ok(project) = Project::load(&path) {
        let _ = project.preview();
        project.save(&path).unwrap();
        Project::load(&path).unwrap();
    }
});
