//! Files that users have stored must open whole in every later release, and the files that their
//! scripts read must keep every field.
//!
//! The files in `tests/stored` are never edited. The project, the plan and the ledger are those of
//! version 0.2.0, and are opened by the tests of those formats. The rest are those of 0.1.0. The
//! report, the batch's index, its summary and its one picture were written by that version's
//! program, from folders like those that these tests make.

use florastack::{Alignment, Method, Options};
use serde_json::Value;

use crate::common::sandbox::{Sandbox, stored};
use crate::common::stacks::{frames_of, tiny_slope};

fn stored_text(name: &str) -> String {
    std::fs::read_to_string(stored(name)).unwrap()
}

fn stored_json(name: &str) -> Value {
    serde_json::from_str(&stored_text(name)).unwrap()
}

#[test]
fn a_stored_preset_opens_whole() {
    let preset = Options::from_preset(stored("preset-1.toml")).unwrap();
    assert_eq!(preset.method, Method::DepthMap);
    assert_eq!(preset.memory, Some(512 << 20));
    assert_eq!(preset.last, Some(40));
    assert_eq!(preset.dust_mask, Some(stored("dust.png")));
}

#[test]
fn a_stored_alignment_opens_whole() {
    let alignment = Alignment::load(stored("alignment-1.json")).unwrap();
    let written_again: Value = serde_json::from_str(&alignment.to_json()).unwrap();
    assert_eq!(written_again, stored_json("alignment-1.json"));
}

/// The type of a JSON value. Integers are told from other numbers, as they are by many parsers.
fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a float",
        Value::Number(_) => "an integer",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

/// Asserts that `new` has every field and item of `old`, at any depth, with the same JSON type. It
/// may have more. `path` says where in the document the two values are.
fn assert_keeps_fields(old: &Value, new: Option<&Value>, path: &str) {
    let Some(new) = new else {
        panic!("{path} is no longer written");
    };
    assert_eq!(json_type(new), json_type(old), "the type of {path}");
    match old {
        Value::Object(fields) => {
            for (name, field) in fields {
                assert_keeps_fields(field, new.get(name), &format!("{path}.{name}"));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                assert_keeps_fields(item, new.get(index), &format!("{path}[{index}]"));
            }
        }
        _ => {}
    }
}

#[test]
fn the_report_keeps_every_field() {
    // A frame that is left out, the depth and the timings fill the fields that are otherwise empty.
    let sandbox = Sandbox::with_frames(tiny_slope(4));
    sandbox.write("in/f1.png", "broken");
    sandbox.stack("in --skip-bad --depth-map depth.png --timings");
    let report = sandbox.report();

    // The names of the timings are documented as free to change, so only their type is held.
    let mut old = stored_json("report-1.json");
    old["timings"].as_object_mut().unwrap().clear();
    assert_keeps_fields(&old, Some(&report), "report");
    assert_eq!(report["version"], old["version"]);

    let timings = report["timings"].as_object().unwrap();
    assert!(!timings.is_empty());
    assert!(timings.values().all(Value::is_f64));
}

/// A sandbox whose folder `card` has three stacks. `ant` is made with a warning, since it has only
/// one frame. `bee` fails, since its second frame is broken. `moth` is sound.
fn card() -> Sandbox {
    let frames = frames_of(&tiny_slope(3).render());
    let sandbox = Sandbox::new();
    sandbox.write_frames("card/ant", &frames[..1]);
    sandbox.write_frames("card/bee", &frames);
    sandbox.write("card/bee/f2.png", "broken");
    sandbox.write_frames("card/moth", &frames);
    sandbox
}

/// A summary table, as one JSON object for each row with the text under each heading.
fn parse_summary(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let headings = reader.headers().unwrap().clone();
    let mut rows = Vec::new();
    for record in reader.records() {
        rows.push(headings.iter().zip(&record.unwrap()).collect::<Value>());
    }
    Value::Array(rows)
}

#[test]
fn a_batchs_index_and_summary_keep_every_field() {
    let sandbox = card();
    sandbox
        .run("batch card -o out --report out/index.json")
        .assert_fails();

    let old_index = stored_json("batch-index-1.json");
    let index = sandbox.json("out/index.json");
    assert_keeps_fields(&old_index, Some(&index), "index");
    assert_eq!(index["version"], old_index["version"]);

    let old_summary = parse_summary(&stored_text("summary-1.csv"));
    let summary = parse_summary(&sandbox.text("out/summary.csv"));
    assert_keeps_fields(&old_summary, Some(&summary), "summary");
    // The wording of errors and warnings may change, but the facts may not.
    for row in 0..3 {
        for heading in ["name", "status", "frames", "first", "last", "output"] {
            assert_eq!(
                summary[row][heading], old_summary[row][heading],
                "{heading}"
            );
        }
    }
}

#[test]
fn a_batch_resumes_from_a_stored_summary() {
    // Of the earlier run's pictures, only that of `ant` is left. The broken frame is now sound.
    let sandbox = card();
    let old_picture = std::fs::read(stored("batch-result-1.tif")).unwrap();
    sandbox.write("out/ant.tif", &old_picture);
    sandbox.write("out/summary.csv", stored_text("summary-1.csv"));
    sandbox.write("card/bee/f2.png", sandbox.bytes("card/moth/f2.png"));

    // A summary.csv that was not recognised would be refused as someone else's file.
    sandbox
        .run("batch card -o out")
        .assert_succeeds()
        .saying(&["Stacked 2, skipped 1 finished, failed 0"]);

    assert!(sandbox.bytes("out/ant.tif") == old_picture);
    let old_summary = parse_summary(&stored_text("summary-1.csv"));
    let summary = parse_summary(&sandbox.text("out/summary.csv"));
    for row in summary.as_array().unwrap() {
        assert_eq!(row["status"], "done", "{row}");
    }
    // `ant` was not stacked again, so its warning can only have come from the stored summary.
    assert_ne!(old_summary[0]["warnings"], "");
    assert_eq!(summary[0]["warnings"], old_summary[0]["warnings"]);
}
