//! Fuzzes the reading of a batch's plan, and of the ledger in its folder of results.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use florastack::{Batch, Monitor, Options};
use florastack_fuzz::scratch_file;

/// A card with the names that `tests/stored/plan-1.txt` has. A plan reads no pixels.
static CARD: LazyLock<PathBuf> = LazyLock::new(|| {
    for folder in ["100CANON", "101CANON"] {
        for number in 1..=13 {
            scratch_file(&format!("card/DCIM/{folder}/IMG_{number:02}.JPG"), b"");
        }
    }
    scratch_file("card/.mark", b"").with_file_name("")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_ledger = bytes.starts_with(b"{");
    let ledger = if is_ledger {
        bytes
    } else {
        br#"{"version": 1}"#
    };
    let results = scratch_file("results/.florastack-batch.json", ledger).with_file_name("");
    let plan = if is_ledger {
        b"version 1\nstack all: DCIM/100CANON"
    } else {
        bytes
    };
    let mut batch = Batch::new(&*CARD, results);
    batch.plan_file = Some(scratch_file("plan.txt", plan));
    let _ = batch.plan(&Options::default(), &Monitor::default());
});
