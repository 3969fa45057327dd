//! The plug-in for Lightroom, run in Lua 5.1 against the stand-in for the SDK in this folder.

use std::path::Path;
use std::process::Command;

use florastack_testkit::{Need, has_program, record_skip};
use serde_json::{Value, json};

use super::{AWKWARD, Home, SHARED_LUA, in_repository, wait_until};
use crate::common::encode::png;
use crate::common::sandbox::Run;
use crate::common::stacks::tiny_slope;

/// Lightroom has this version of Lua.
const LUA: &str = "lua5.1";
const PLUGIN: &str = "plugins/lightroom/FloraStack.lrplugin";

const STACK: &str = "Stack with FloraStack";
const OPEN: &str = "Open in FloraStack";

/// A use of the Lightroom plug-in, as the steps that `in_lightroom.lua` knows.
struct Lightroom(Command);

impl Lightroom {
    /// Lightroom with the plug-in installed and set up. Without Lua, this records a skip.
    fn start(home: &Home) -> Option<Self> {
        if !has_program(LUA) {
            record_skip(Need::Tool, &format!("{LUA} is not installed"));
            return None;
        }
        let mut command = home.command(LUA);
        command.arg(in_repository("tests/plugins/in_lightroom.lua"));
        command.arg("plugin").arg(in_repository(PLUGIN));
        command.arg("home").arg(home.sandbox.path(""));
        let lightroom = Self(command)
            .step("temp", &home.folder("temp"))
            .step("pick_folder", &home.folder("programs"));
        Some(lightroom)
    }

    fn step(mut self, name: &str, value: &str) -> Self {
        self.0.args([name, value]);
        self
    }

    fn select(mut self, paths: &[String]) -> Self {
        for path in paths {
            self = self.step("select", path);
        }
        self
    }

    fn run(mut self) -> Run {
        Run::of(&mut self.0)
    }

    /// Chooses a menu item, and returns what came of all the steps.
    #[track_caller]
    fn choose(self, title: &str) -> Outcome {
        let run = self.step("choose", title).run().assert_succeeds();
        Outcome(serde_json::from_str(&run.stdout).unwrap())
    }
}

/// What `in_lightroom.lua` printed.
struct Outcome(Value);

impl Outcome {
    /// The text of the dialogs of this style.
    fn said(&self, style: &str) -> String {
        let mut text = String::new();
        for dialog in self.0["dialogs"].as_array().unwrap() {
            if dialog["style"] == style {
                text += dialog["text"].as_str().unwrap();
            }
        }
        text
    }

    /// Asserts that no error was shown, and that just these files came into the catalogue.
    #[track_caller]
    fn assert_added(&self, expected: &[&str]) {
        assert_eq!(self.said("critical"), "");
        let mut added = Vec::new();
        for photo in self.0["added"].as_array().unwrap() {
            added.push(photo["path"].as_str().unwrap());
        }
        assert_eq!(added, expected);
    }

    /// Asserts that an error with `phrase` in it was shown, and that the catalogue is as it was.
    #[track_caller]
    fn assert_fails_saying(&self, phrase: &str) {
        let said = self.said("critical");
        assert!(said.contains(phrase), "no `{phrase}` in: {said}");
        assert_eq!(self.0["added"], json!([]));
    }
}

#[test]
fn lightroom_gets_the_result_beside_the_frames_whatever_their_names() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };
    let mut selection = home.frames.clone();
    selection.reverse();

    let outcome = lightroom.select(&selection).choose(STACK);

    let result = home.photo("9-stacked.tif");
    outcome.assert_added(&[&result]);
    assert_eq!(outcome.0["added"][0]["neighbour"], home.frames[0]);
    assert_eq!(outcome.0["added"][0]["position"], "above");
    assert_eq!(outcome.0["selected"], json!([result]));
    assert_eq!(outcome.0["lists"], json!([home.frames]));
    assert!(home.temporary_files().is_empty());
    home.assert_is_the_stack(&result);
    home.assert_no_name_was_run();
}

#[test]
fn a_name_that_a_file_the_catalogue_or_another_stack_has_is_passed_over() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };
    home.sandbox.write(home.photo("9-stacked.tif"), "mine");

    let outcome = lightroom
        .step("import", &home.photo("9-stacked-2.tif"))
        .select(&home.frames)
        .step("choose", STACK)
        .choose(STACK);

    let third = home.photo("9-stacked-3.tif");
    let fourth = home.photo("9-stacked-4.tif");
    outcome.assert_added(&[&third, &fourth]);
    assert_eq!(home.sandbox.text(&home.photo("9-stacked.tif")), "mine");
}

#[test]
fn a_stack_that_fails_shows_the_programs_error_and_leaves_nothing() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };
    for frame in &home.frames {
        home.sandbox.write(frame, "not a picture");
    }

    let outcome = lightroom.select(&home.frames).choose(STACK);

    outcome.assert_fails_saying("error: ");
    assert_eq!(home.sandbox.names(&home.folder("photos")).len(), 3);
    assert!(home.temporary_files().is_empty());
}

#[test]
fn the_programs_warnings_are_shown_with_the_result() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };
    let mut black = tiny_slope(3).render().frame(0);
    black.as_bytes_mut().fill(0);
    home.sandbox.write(home.photo("12.png"), png(&black));

    let outcome = lightroom
        .select(&home.frames)
        .step("select", &home.photo("12.png"))
        .choose(STACK);

    outcome.assert_added(&[&home.photo("9-stacked.tif")]);
    assert!(outcome.said("warning").contains(" 12.png"));
}

#[test]
fn a_busy_catalogue_is_reported_with_where_the_result_is() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };

    let outcome = lightroom
        .step("catalogue", "busy")
        .select(&home.frames)
        .choose(STACK);

    let result = home.photo("9-stacked.tif");
    outcome.assert_fails_saying(&format!("The result is saved as {result}"));
    assert!(Path::new(&result).exists());
}

#[test]
fn nothing_is_stacked_when_nothing_is_selected() {
    let home = Home::new();
    let Some(mut lightroom) = Lightroom::start(&home) else {
        return;
    };
    for frame in &home.frames {
        lightroom = lightroom.step("import", frame);
    }

    let outcome = lightroom.choose(STACK);

    outcome.assert_fails_saying("Select at least two frames");
    assert_eq!(outcome.0["commands"], json!([]));
}

#[test]
fn a_missing_program_is_reported_with_where_to_set_its_folder() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };

    let outcome = lightroom
        .step("type_folder", &home.folder("photos"))
        .select(&home.frames)
        .choose(STACK);

    outcome.assert_fails_saying("florastack was not found");
    outcome.assert_fails_saying("Plug-in Manager");
    home.assert_no_name_was_run();
}

#[test]
fn the_app_gets_each_frame_once_in_the_order_of_shooting_and_is_not_waited_for() {
    let home = Home::new();
    let Some(mut lightroom) = Lightroom::start(&home) else {
        return;
    };
    // The camera's counter starts again in the middle of the stack.
    let selection = [
        ("0001.NEF", "30"),
        ("0001.JPG", "30"),
        ("9998.NEF", "10"),
        ("9999.NEF", "20"),
        ("9999.NEF", "20"),
        ("9998-stacked.dng", "20"),
    ];
    for (ending, time) in selection {
        lightroom = lightroom
            .step("select", &home.photo(ending))
            .step("shot_at", time);
    }

    // The folder is typed as it might be pasted from a shell.
    let outcome = lightroom
        .step("type_folder", &format!(" \"~/programs {AWKWARD}/\" "))
        .step("select_video", &home.photo("0002.MOV"))
        .choose(OPEN);

    outcome.assert_added(&[]);
    let expected = ["9998.NEF", "9999.NEF", "0001.NEF"].map(|ending| home.photo(ending));
    assert_eq!(home.frames_in_app(), expected);
    let warnings = outcome.said("warning");
    assert!(warnings.contains("a video is left out"));
    assert!(warnings.contains("an earlier result is left out"));

    // The list is there for as long as the app is open.
    assert_eq!(home.temporary_files().len(), 1);
    home.sandbox.write("close", "");
    wait_until(|| home.temporary_files().is_empty());
    home.assert_no_name_was_run();
}

#[test]
fn on_windows_names_are_quoted_for_cmd_and_raw_frames_give_a_dng() {
    let home = Home::new();
    let Some(lightroom) = Lightroom::start(&home) else {
        return;
    };

    let outcome = lightroom
        .step("system", "windows")
        .step("temp", r"C:\Zoë %OS%\Temp\")
        .step("type_folder", r"C:\Apps (x86) & more")
        .step("select", r"D:\花 ^!a! & %PATH%\1.CR3")
        .step("select", r"D:\花 ^!a! & %PATH%\2.CR3")
        .step("choose", OPEN)
        .choose(STACK);

    outcome.assert_added(&[r"D:\花 ^!a! & %PATH%\1-stacked.dng"]);
    assert_eq!(
        outcome.0["commands"][0],
        r#"""C:\Zoë "^%"OS"^%"\Temp\florastack-1000-1.cmd"""#
    );
    let lines = [
        r#"if not exist "C:\Apps (x86) & more\florastack-app.exe" exit /b 1"#,
        r#"if not exist "C:\Apps (x86) & more\florastack.exe" exit /b 1"#,
        concat!(
            r#"start "" "C:\Apps (x86) & more\florastack-app.exe""#,
            r#" --list "C:\Zoë %%OS%%\Temp\florastack-1000-3.list""#,
        ),
        concat!(
            r#""C:\Apps (x86) & more\florastack.exe" stack"#,
            r#" --list "C:\Zoë %%OS%%\Temp\florastack-1000-5.list""#,
            r#" -o "D:\花 ^!a! & %%PATH%%\1-stacked.dng""#,
            r#" 2>"C:\Zoë %%OS%%\Temp\florastack-1000-6.log""#,
        ),
    ];
    let start = "@echo off\r\nsetlocal DisableDelayedExpansion\r\nchcp 65001 >nul\r\n";
    let expected = lines.map(|line| format!("{start}{line}\r\nexit /b %errorlevel%\r\n"));
    assert_eq!(outcome.0["batch_files"], json!(expected));
}

#[test]
fn the_stand_in_refuses_what_the_sdk_forbids() {
    let mistakes = [
        ("catalogue:addPhoto('a.tif')", "within withWriteAccessDo"),
        ("tasks.execute('true')", "within a task"),
        (
            "tasks.startAsyncTask(function() assert(pcall(tasks.execute, 'true')) end)",
            "yield across",
        ),
        ("os.execute('true')", "os has no execute"),
        ("import('LrNothing')", "has no LrNothing"),
    ];
    let imports = "local tasks = import('LrTasks')
        local catalogue = import('LrApplication').activeCatalog()";
    let home = Home::new();
    for (mistake, refusal) in mistakes {
        let Some(lightroom) = Lightroom::start(&home) else {
            return;
        };
        home.sandbox
            .write("mistake.lua", format!("{imports}\n{mistake}"));
        let run = lightroom.step("script", "mistake.lua").run();
        run.assert_fails().saying(&[refusal]);
    }
}

#[test]
fn what_the_plug_ins_take_for_raw_the_program_does_too() {
    let source = std::fs::read_to_string(in_repository(SHARED_LUA)).unwrap();
    let (_, rest) = source.split_once("RAW_EXTENSION_LIST = \"").unwrap();
    let (extensions, _) = rest.split_once('"').unwrap();
    for extension in extensions.split(' ') {
        let name = format!("frame.{extension}");
        assert!(florastack_io::find::is_raw(Path::new(&name)), "{name}");
    }
}
