//! `florastack watch`, on a folder that a camera is filling.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use florastack_synth::{Scene, Size, Spec};

use crate::common::encode::jpeg;
use crate::common::sandbox::{Run, Sandbox};
use crate::common::stacks::{frames_of, score_by_report, slope};

/// Writes a file in two halves with a pause after each, as a camera on a slow cable does.
fn write_slowly(path: &Path, bytes: &[u8], pause: Duration) {
    let mut file = File::create(path).unwrap();
    for half in bytes.chunks(bytes.len() / 2 + 1) {
        file.write_all(half).unwrap();
        std::thread::sleep(pause);
    }
}

#[test]
fn a_writer_that_pauses_in_mid_file_gives_what_stack_does() {
    const MIDDLE_FRAME: usize = 4;
    // A live stack takes its exposure from the first frame, so flicker would lower its score.
    let spec = Spec {
        flicker: 0.0,
        ..Spec::new(Scene::Slope, Size::new(360, 240), 8)
    };
    let scene = spec.render();
    let sandbox = Sandbox::new();
    sandbox.write("in/notes.txt", "");

    let watcher = sandbox.spawn("watch in -o live.tif --count 8 --idle 120 --report live.json");
    for (index, frame) in frames_of(&scene).iter().enumerate() {
        // During the long pause, the program sees half a file that has stopped growing.
        let pause = Duration::from_millis(if index % 3 == 0 { 400 } else { 20 });
        write_slowly(
            &sandbox.path(format!("in/{index}.jpg")),
            &jpeg(frame, None),
            pause,
        );
    }
    let run = Run::from(watcher.wait_with_output().unwrap());
    run.assert_succeeds().saying(&["8 frames"]);

    let live_report = sandbox.json("live.json");
    let live = score_by_report(
        &sandbox.image("live.tif"),
        &live_report,
        &scene,
        MIDDLE_FRAME,
    );
    let stacked_afterwards = sandbox.stack("in");
    let afterwards = score_by_report(&stacked_afterwards, &sandbox.report(), &scene, MIDDLE_FRAME);
    assert!(live > afterwards - 0.5, "{live} dB against {afterwards}");
    assert_eq!(live_report["passes"], 1);
    assert!(sandbox.image("live-preview.jpg").width() > 340);
}

#[test]
fn frames_that_are_written_under_one_name_and_renamed_are_each_taken_once() {
    let frames = frames_of(&slope(5).render());
    let sandbox = Sandbox::new();
    sandbox.write("in/notes.txt", "");

    let watcher = sandbox.spawn("watch in -o live.tif --count 5 --idle 20 --report live.json");
    let passing_name = sandbox.path("in/capture.jpg");
    let mut final_names = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        let pause = Duration::from_millis(500);
        write_slowly(&passing_name, &jpeg(frame, None), pause);
        let name = format!("shot{index}.jpg");
        std::fs::rename(&passing_name, sandbox.path("in").join(&name)).unwrap();
        final_names.push(name);
    }
    Run::from(watcher.wait_with_output().unwrap()).assert_succeeds();

    assert_eq!(stacked_names(&sandbox, "live.json"), final_names);
}

/// The names of the files in a JSON report, in their order.
fn stacked_names(sandbox: &Sandbox, report: &str) -> Vec<String> {
    let mut names = Vec::new();
    for frame in sandbox.json(report)["frames"].as_array().unwrap() {
        let path = Path::new(frame["path"].as_str().unwrap());
        names.push(path.file_name().unwrap().display().to_string());
    }
    names
}

#[test]
fn frames_that_come_out_of_turn_or_are_copied_and_deleted_are_each_taken_once() {
    let sandbox = Sandbox::with_frames(slope(5));
    sandbox.write("tethered/notes.txt", "");
    let watcher =
        sandbox.spawn("watch tethered -o live.tif --count 5 --idle 20 --report live.json");
    let pause = Duration::from_millis(500);
    for number in [1, 2, 5, 3, 4] {
        let bytes = sandbox.bytes(&format!("in/f{number}.png"));
        if number == 2 {
            sandbox.write("tethered/capture.png", &bytes);
            std::thread::sleep(pause);
        }
        sandbox.write(format!("tethered/f{number}.png"), bytes);
        std::thread::sleep(pause);
        if number == 2 {
            std::fs::remove_file(sandbox.path("tethered/capture.png")).unwrap();
        }
    }
    Run::from(watcher.wait_with_output().unwrap()).assert_succeeds();

    assert_eq!(stacked_names(&sandbox, "live.json"), sandbox.names("in"));
    assert!(sandbox.image("live.tif") == sandbox.stack("in"));
}

#[test]
fn it_ends_when_idle_and_a_file_that_stays_broken_is_an_error() {
    let sandbox = Sandbox::with_frames(slope(5));
    sandbox
        .run("watch in -o in/out.tif --idle 0.3")
        .assert_succeeds()
        .saying(&["5 frames"]);

    sandbox.write("in/f3.png", &sandbox.bytes("in/f3.png")[..999]);
    sandbox
        .run("watch in -o out.tif --idle 0.3")
        .assert_fails()
        .saying(&["f3.png"]);
    sandbox
        .run("watch in -o out.tif --idle 0.3 --skip-bad")
        .assert_succeeds()
        .saying(&["f3.png is left out", "4 frames"]);
}

#[test]
fn flags_that_select_frames_are_ignored_with_a_warning() {
    let sandbox = Sandbox::new();
    for (index, frame) in frames_of(&slope(3).render()).iter().enumerate() {
        sandbox.write(format!("in/{index}.jpg"), jpeg(frame, None));
    }
    let run = sandbox.run("watch in -o live.tif --count 3 --stride 2");
    run.assert_succeeds()
        .saying(&["ignores --range, --stride and --reverse", "3 frames"]);
}
