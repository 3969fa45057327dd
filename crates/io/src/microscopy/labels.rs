//! What one file's name says about its place on each axis, as `img_t01_z05_c2.tif` does.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Regex, escape};

use super::series::Axis;

/// A word and the number that follows it, or a word alone.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| known_regex(r"(?i)([a-z]+)(?:[_ -]?(\d+(?:\.\d+)?))?"));

/// The names of Micro-Manager 1, which have the time point, the channel and the focus step.
static MICRO_MANAGER: LazyLock<Regex> =
    LazyLock::new(|| known_regex(r"(?i)^img_(?<t>\d{9})_(?<c>.*)_(?<z>\d{3,})$"));

static NUMBER: LazyLock<Regex> = LazyLock::new(|| known_regex(r"\d+"));

/// Words that name a channel by themselves.
const DYES: [&str; 16] = [
    "dapi",
    "hoechst",
    "gfp",
    "egfp",
    "yfp",
    "cfp",
    "rfp",
    "mcherry",
    "fitc",
    "tritc",
    "cy3",
    "cy5",
    "cy7",
    "dic",
    "brightfield",
    "phase",
];

/// The names of a pattern's placeholders.
const PLACEHOLDERS: [&str; 4] = ["p", "t", "c", "z"];

fn known_regex(text: &str) -> Regex {
    Regex::new(text).expect("the expression is part of the program")
}

/// The text that a name has for each axis. It is empty if the name says nothing of that axis.
#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    pub position: String,
    pub time: String,
    pub channel: String,
    pub focus: String,
    /// The name without those, and without its extension.
    pub rest: String,
}

impl Labels {
    /// Reads a name by the conventions that microscopes' programs share.
    pub fn of(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if let Some(labels) = Self::by_pattern(&MICRO_MANAGER, &stem) {
            return labels;
        }
        let mut labels = Self::default();
        let mut end = 0;
        for found in WORD.captures_iter(&stem) {
            let Some(whole) = found.get(0) else {
                continue;
            };
            let Some(word) = found.get(1) else {
                continue;
            };
            let is_dye = |text: &str| DYES.contains(&text.to_lowercase().as_str());
            let axis = axis_of_word(word.as_str());
            let (axis, label, label_end) = match found.get(2) {
                Some(number) if axis != Axis::Unknown => (axis, number.as_str(), whole.end()),
                _ if is_dye(whole.as_str()) => (Axis::Channel, whole.as_str(), whole.end()),
                _ if is_dye(word.as_str()) => (Axis::Channel, word.as_str(), word.end()),
                _ => continue,
            };
            labels.rest += &stem[end..whole.start()];
            labels.add(axis, label);
            end = label_end;
        }
        labels.rest += &stem[end..];
        labels
    }

    /// Reads a name by an expression with groups that are named as the placeholders are.
    pub fn by_pattern(pattern: &Regex, name: &str) -> Option<Self> {
        let found = pattern.captures(name)?;
        let mut labels = Self::default();
        for placeholder in PLACEHOLDERS {
            if let Some(text) = found.name(placeholder)
                && let Some(letter) = placeholder.chars().next()
            {
                labels.add(Axis::of_letter(letter), text.as_str());
            }
        }
        Some(labels)
    }

    pub fn along(&self, axis: Axis) -> &str {
        match axis {
            Axis::Position => &self.position,
            Axis::Time => &self.time,
            Axis::Channel => &self.channel,
            Axis::Focus => &self.focus,
            Axis::Unknown => &self.rest,
        }
    }

    /// Adds to the label of an axis, since a name may have two, such as a well and a site.
    pub fn add(&mut self, axis: Axis, text: &str) {
        let label = match axis {
            Axis::Position => &mut self.position,
            Axis::Time => &mut self.time,
            Axis::Channel => &mut self.channel,
            Axis::Focus => &mut self.focus,
            Axis::Unknown => &mut self.rest,
        };
        if !label.is_empty() {
            label.push(' ');
        }
        // `z1` and `z01` are one step.
        match text.parse::<u64>() {
            Ok(number) => *label += &number.to_string(),
            Err(_) => *label += text,
        }
    }

    /// Takes the last number that has no word before it for the focus step.
    pub fn take_number_as_focus(&mut self) {
        if let Some(range) = NUMBER
            .find_iter(&self.rest)
            .last()
            .map(|found| found.range())
        {
            let number: String = self.rest.drain(range).collect();
            self.add(Axis::Focus, &number);
        }
    }
}

fn axis_of_word(word: &str) -> Axis {
    match word.to_lowercase().as_str() {
        "p" | "pos" | "position" | "s" | "site" | "xy" | "m" | "f" | "tile" => Axis::Position,
        "t" | "tp" | "time" => Axis::Time,
        "c" | "ch" | "chan" | "channel" | "w" => Axis::Channel,
        "z" | "slice" | "plane" => Axis::Focus,
        _ => Axis::Unknown,
    }
}

/// The expression for a user's pattern, such as `img_t{t}_z{z}_c{c}.tif`. It may leave off the
/// extension, and `*` stands for any text. The error says what is wrong with it.
pub(super) fn compile_pattern(pattern: &str) -> Result<Regex, String> {
    let literal = |text: &str| Vec::from_iter(text.split('*').map(escape)).join(".*?");
    let mut pieces = pattern.trim().split('{');
    let mut expression = format!("(?is)^{}", literal(pieces.next().unwrap_or_default()));
    let mut seen = Vec::new();
    for piece in pieces {
        let (name, after) = piece.split_once('}').ok_or("a brace is not closed")?;
        let name = name.to_lowercase();
        if !PLACEHOLDERS.contains(&name.as_str()) || seen.contains(&name) {
            return Err("it may have {z}, {c}, {t} and {p}, each once".to_owned());
        }
        let label = match name.as_str() {
            "z" | "t" => r"-?\d+(?:\.\d+)?",
            _ => ".+?",
        };
        expression += &format!("(?<{name}>{label}){}", literal(after));
        seen.push(name);
    }
    if seen.is_empty() {
        return Err("it has no placeholder, such as {z}".to_owned());
    }
    Regex::new(&(expression + r"(?:\.[a-z0-9]+)?$")).map_err(|error| error.to_string())
}
