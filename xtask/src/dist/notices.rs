//! The licences of the crates that are linked into the program and the app.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::run::{Outcome, cargo, json_items, json_text, read, read_json};

/// A crate's file is taken for a licence if its name, in capitals, starts with one of these. The
/// first is cut short to match both spellings of the word.
const LICENCE_FILE_PREFIXES: [&str; 3] = ["LICEN", "COPYING", "NOTICE"];

/// The licence of each crate from elsewhere that is linked in, with the texts that it ships.
pub fn third_party_notices() -> Outcome<String> {
    let linked = linked_crates()?;
    let metadata = read_json(&mut cargo("metadata --locked --format-version 1"))?;
    let rule = "=".repeat(80);

    let mut notices = String::new();
    for package in json_items(&metadata["packages"]) {
        let name = json_text(&package["name"]);
        let version = json_text(&package["version"]);
        // Our own crates come from no registry, so they have no source.
        if package["source"].is_null() || !linked.contains(&format!("{name} v{version}")) {
            continue;
        }
        let licence = json_text(&package["license"]);
        let repository = json_text(&package["repository"]);
        notices += &format!("{rule}\n{name} {version}: {licence}\n{repository}\n\n");

        let manifest = Path::new(json_text(&package["manifest_path"]));
        for file in licence_files(&manifest.with_file_name(""))? {
            notices += &String::from_utf8_lossy(&fs::read(file)?);
            notices.push('\n');
        }
    }
    Ok(notices)
}

/// The crates that are linked in on this platform, each as `name v1.2.3`. `cargo metadata` alone would
/// also list those of the tests and of other platforms.
fn linked_crates() -> Outcome<BTreeSet<String>> {
    let tree = read(&mut cargo(
        "tree --locked -p florastack-cli -p florastack-app --edges normal --prefix none",
    ))?;
    let mut crates = BTreeSet::new();
    for line in tree.lines() {
        let name_and_version: Vec<&str> = line.split(' ').take(2).collect();
        crates.insert(name_and_version.join(" "));
    }
    Ok(crates)
}

/// The licence files in a crate's `folder`, sorted by name.
fn licence_files(folder: &Path) -> Outcome<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for entry in folder.read_dir()?.flatten() {
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_licence = LICENCE_FILE_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix));
        if is_licence && entry.path().is_file() {
            files.insert(entry.path());
        }
    }
    Ok(files)
}
