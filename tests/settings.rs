//! Flags, presets, alignment files, the help, and progress for other programs.

use std::collections::BTreeSet;

use florastack::{Image, SampleType};
use florastack_synth::{Size, Spec};
use serde_json::Value;

use crate::common::pictures::{map_samples, psnr_between};
use crate::common::sandbox::Sandbox;
use crate::common::stacks::{frames_of, slope};

#[test]
fn flags_go_on_top_of_a_preset() {
    let sandbox = Sandbox::with_frames(slope(4));
    // The preset is as Notepad saves it, with a byte order mark and Windows's line endings.
    sandbox.write(
        "preset.toml",
        "\u{feff}version = 1\r\nmethod = 'average'\r\nbit_depth = 8\r\nradius = 3 # wide\r\n",
    );
    let from_preset = sandbox.stack("in --preset preset.toml --radius 5");
    let from_flags = sandbox.stack("in --method average --bit-depth 8 --radius 5");
    assert!(from_preset == from_flags);
}

#[test]
fn a_wrong_preset_is_named_with_what_is_wrong_in_it() {
    let sandbox = Sandbox::with_frames(slope(4));
    for (preset, phrase) in [
        ("metod = 'auto'", "`metod`"),
        ("radius = -1", "`radius` must be"),
        ("version = 2", "version 2"),
        ("[", "TOML"),
    ] {
        sandbox.write("preset.toml", preset);
        sandbox
            .run("stack in -o none.tif --preset preset.toml")
            .assert_wrong_usage()
            .saying(&["preset.toml", phrase]);
    }
}

#[test]
fn a_wrong_value_is_refused_at_once_with_its_flag_and_what_is_allowed() {
    // There is no folder `in`, so the value is refused before the frames are looked for.
    let sandbox = Sandbox::new();
    for (flag, value, allowed) in [
        ("--method", "best", "auto, pyramid, depth-map, average"),
        ("--radius", "0.2", "from 0.3 to 64"),
        ("--radius", "nan", "from 0.3 to 64"),
        ("--smoothing", "null", "a number from 0 to 32"),
        ("--denoise", "-1", "from 0 to 32"),
        ("--reference", "0", "from 1 to"),
        ("--range", "3", "FIRST:LAST"),
        ("--range", "0:4", "from 1 to"),
        ("--range", "1:x", "a whole number"),
        ("--stride", "1e1", "a whole number"),
        ("--jpeg-quality", "300", "from 1 to 100"),
        ("--step-size", "0", "from 0.000001 to"),
        ("--pixel-size", "1,5", "a number from 0.000001 to"),
        ("--memory", "lots", "512M"),
        ("--vram", "0", "512M"),
        ("--threads", "1025", "from 1 to 1024"),
        ("--slab", "4:x", "10:3"),
        ("--idle", "-1", "seconds"),
        ("--device", "abacus", "auto, cpu, gpu"),
        ("--progress", "loud", "auto, json, none"),
    ] {
        sandbox
            .run(&format!("watch in -o none.tif {flag}={value}"))
            .assert_wrong_usage()
            .saying(&[flag, allowed]);
    }
}

#[test]
fn a_wrong_value_is_an_error_event_for_a_program_that_reads_json() {
    for flags in ["--radius 99 --progress json", "--progress=json --radius 99"] {
        let run = Sandbox::new().run(&format!("stack in -o none.tif {flags}"));
        let event: Value = serde_json::from_str(&run.assert_wrong_usage().stderr).unwrap();
        assert_eq!(event["event"], "error");
        let message = event["message"].as_str().unwrap();
        assert!(
            message.ends_with("`radius` must be from 0.3 to 64, not 99"),
            "{message}"
        );
    }
}

#[test]
fn a_loaded_alignment_gives_the_same_picture_and_must_fit() {
    let sandbox = Sandbox::with_frames(Spec {
        shake: 3.0,
        ..slope(5)
    });
    let original = sandbox.stack("in --save-alignment saved.json");
    assert!(sandbox.stack("in --load-alignment saved.json") == original);

    sandbox
        .run("stack in -o none.tif --load-alignment saved.json --range 1:4")
        .assert_fails()
        .saying(&["saved.json", "for 5 frames", "has 4"]);

    let wider = Spec {
        size: Size::new(250, 160),
        ..slope(5)
    };
    sandbox.write_frames("wider", &frames_of(&wider.render()));
    sandbox
        .run("stack wider -o none.tif --load-alignment saved.json")
        .assert_fails()
        .saying(&["saved.json", "240 x 160", "250 x 160"]);

    let saved = sandbox.text("saved.json");
    let from_a_later_release = saved.replace("\"version\": 1", "\"version\": 2");
    let with_an_absurd_pose = saved.replacen("1.0", "1e300", 1);
    let cut_short = saved[..99].to_owned();
    for broken in [from_a_later_release, with_an_absurd_pose, cut_short] {
        sandbox.write("broken.json", broken);
        sandbox
            .run("stack in -o none.tif --load-alignment broken.json")
            .assert_fails()
            .saying(&["broken.json"]);
    }
}

fn negative(image: &Image) -> Image {
    map_samples(image, |sample| 1.0 - sample.value)
}

#[test]
fn another_light_overlays_exactly_with_the_same_choices() {
    // Negatives stand in for the same subject under another light, such as ultraviolet.
    let frames = frames_of(&slope(5).render());
    let negatives: Vec<Image> = frames
        .iter()
        .map(|frame| negative(frame).converted(SampleType::U8))
        .collect();
    let sandbox = Sandbox::new();
    sandbox.write_frames("in", &frames);
    sandbox.write_frames("negatives", &negatives);

    let original = sandbox.stack("in --save-alignment a.json --same-choices --no-match-exposure");
    let overlay = sandbox.stack("negatives --load-alignment a.json --no-match-exposure");

    assert!(psnr_between(&negative(&overlay), &original) > 85.0);
}

#[test]
fn progress_for_programs_is_all_json() {
    // A stack of one frame gives a warning.
    let run = Sandbox::with_frames(slope(1))
        .run("stack in -o out.tif --progress json --timings")
        .assert_succeeds();

    let mut kinds = Vec::new();
    for line in run.stderr.lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        kinds.push(event["event"].clone());
    }
    kinds.dedup();
    assert_eq!(kinds, ["progress", "warning", "timings", "done"]);
}

#[test]
fn a_preview_is_small() {
    let sandbox = Sandbox::with_frames(Spec {
        size: Size::new(1600, 120),
        ..slope(3)
    });
    let width = sandbox.stack("in --preview").width();
    assert!((780..=800).contains(&width), "{width}");
}

/// The words in a text that are long flags, without what follows their names.
fn flags_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    let is_flag = |word: &&str| word.starts_with("--") && !word.starts_with("---");
    words.filter(is_flag).collect()
}

#[test]
fn the_command_reference_has_every_command_and_flag_and_no_others() {
    let manual = include_str!("../docs/commands.md");
    let sandbox = Sandbox::new();
    let mut all_help = sandbox.run("--help").assert_succeeds().stdout;
    let (_, commands) = all_help.split_once("Commands:\n").unwrap();
    let lines = commands.lines().take_while(|line| !line.is_empty());
    let mut commands: Vec<String> = lines
        .filter_map(|line| Some(line.split_whitespace().next()?.to_owned()))
        .collect();
    commands.retain(|command| command != "help");
    for command in commands {
        assert!(
            manual.contains(&format!("florastack {command}")),
            "{command}"
        );
        all_help += &sandbox.run(&format!("{command} --help")).stdout;
    }
    assert_eq!(flags_in(manual), flags_in(&all_help));
}

#[test]
fn help_opens_with_examples_and_there_are_a_man_page_and_completions() {
    let sandbox = Sandbox::new();
    for arguments in ["--help", "stack --help", "batch --help", "watch --help"] {
        let help = sandbox.run(arguments).assert_succeeds().stdout;
        assert!(help.starts_with("Examples:"));
    }
    // In roff, a hyphen is escaped.
    assert!(sandbox.run("man").stdout.contains(r"\-\-depth\-map"));
    assert!(
        sandbox
            .run("completions bash")
            .stdout
            .contains("--depth-map")
    );
    sandbox.run("stack").assert_wrong_usage();
}

#[test]
fn the_demo_writes_before_and_after() {
    let sandbox = Sandbox::new();
    sandbox
        .run("demo")
        .assert_succeeds()
        .saying(&["14 frames", "before-and-after.jpg"]);

    let comparison = sandbox.image("florastack-demo/before-and-after.jpg");
    let result = sandbox.image("florastack-demo/stacked.tif");
    assert!(comparison.width() > 2 * result.width());
}
