//! The hidden file in which a batch notes what it wrote, and from what.
//!
//! Only this can tell an outdated result, which may be replaced, from one that the user has edited:
//! an editor keeps the tags that say who made a picture. Where the ledger leaves any doubt, the
//! file is not replaced.

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind as IoErrorKind;
use std::path::{Path, PathBuf};

use florastack_io::Output;
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use crate::content::Content;
use crate::error::{Error, ErrorKind};

const FILE_NAME: &str = ".florastack-batch.json";
const VERSION: u32 = 1;

/// What is known of one output.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    /// What it holds, such as the picture or the depth map.
    pub role: String,
    /// The [`Recipe::id`] of its stack.
    pub recipe: u32,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum State {
    /// There was no such file, and it was about to be written. The run may have been killed.
    Begun,
    Written(Content),
    /// The stack has no such file, as when the frame for it was left out.
    Omitted,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    version: u32,
    /// How many frames each stack had, by its name. Its slabs and aligned frames follow from that.
    frame_counts: BTreeMap<String, usize>,
    recipes: Vec<Recipe>,
    /// By their paths from the output folder.
    files: BTreeMap<String, Record>,
}

/// The ledger of one output folder.
pub(super) struct Ledger {
    folder: PathBuf,
    stored: Stored,
}

impl Ledger {
    /// Reads the ledger of `folder`. It is empty if there is none yet.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        let mut stored = Stored::default();
        match std::fs::read(&path) {
            Ok(bytes) => stored = parse(&bytes).map_err(|error| error.at(&path))?,
            Err(error) if error.kind() == IoErrorKind::NotFound || !folder.is_dir() => {}
            Err(error) => return Err(Error::unreadable(&path, error)),
        }
        stored.version = VERSION;
        let folder = folder.to_owned();
        Ok(Self { folder, stored })
    }

    pub fn save(&self) -> Result<(), Error> {
        let text = format!("{:#}\n", serde_json::json!(self.stored));
        let output = Output::checked_earlier(&self.folder.join(FILE_NAME), true);
        output.write_bytes(text.as_bytes()).map_err(Error::writing)
    }

    pub fn record(&self, path: &Path) -> Option<&Record> {
        self.stored.files.get(&self.key(path))
    }

    pub fn set_record(&mut self, path: &Path, record: Record) {
        self.stored.files.insert(self.key(path), record);
    }

    pub fn recipe(&self, id: u32) -> Option<&Recipe> {
        self.stored.recipes.iter().find(|recipe| recipe.id == id)
    }

    /// The recipes by which a file has been written.
    pub fn fulfilled_recipes(&self) -> Vec<&Recipe> {
        let mut fulfilled = HashSet::new();
        for record in self.stored.files.values() {
            if let State::Written(_) = record.state {
                fulfilled.insert(record.recipe);
            }
        }
        let recipes = self.stored.recipes.iter();
        recipes
            .filter(|recipe| fulfilled.contains(&recipe.id))
            .collect()
    }

    pub fn stack_count(&self) -> usize {
        self.stored.frame_counts.len()
    }

    /// Adds a recipe, and drops those that no file was made by.
    pub fn add_recipe(&mut self, new: &Recipe) {
        let records = self.stored.files.values();
        let used: HashSet<u32> = records.map(|record| record.recipe).collect();
        let recipes = &mut self.stored.recipes;
        recipes.retain(|recipe| recipe.id != new.id && used.contains(&recipe.id));
        recipes.push(new.clone());
    }

    pub fn frame_count(&self, stack_name: &str) -> Option<usize> {
        self.stored.frame_counts.get(stack_name).copied()
    }

    pub fn set_frame_count(&mut self, stack_name: &str, count: usize) {
        let name = stack_name.to_owned();
        self.stored.frame_counts.insert(name, count);
    }

    /// The folder may be moved, even to another system, so its paths are relative and use `/`.
    fn key(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.folder).unwrap_or(path);
        let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
        parts.join("/")
    }
}

fn parse(bytes: &[u8]) -> Result<Stored, Error> {
    let refusal = |reason: &str| {
        let cause = format!("{reason}; delete it, and the results that are there will be kept");
        Error::new(ErrorKind::Unsupported, cause)
    };
    let stored: Stored = serde_json::from_slice(bytes)
        .map_err(|error| refusal(&format!("this record of a batch cannot be read ({error})")))?;
    if stored.version != VERSION {
        return Err(refusal("this record of a batch is of another version"));
    }
    let mut counts = stored.frame_counts.values();
    if counts.any(|&count| count > florastack_io::limits::FRAMES) {
        return Err(refusal("this record of a batch has too long a stack"));
    }
    Ok(stored)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_stored_ledger_opens_whole() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let bytes = std::fs::read(root.join("tests/stored/ledger-1.json")).unwrap();
        let as_stored: Value = serde_json::from_slice(&bytes).unwrap();
        assert_eq!(json!(parse(&bytes).unwrap()), as_stored);
    }
}
