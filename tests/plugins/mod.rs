//! The plug-ins for photo editors, with the real program behind them.
//!
//! This file has the user's files that the tests of both editors work on. The app is replaced by a
//! shell script.

#![cfg(unix)]

mod darktable;
mod lightroom;

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::common::encode::png;
use crate::common::sandbox::{PROGRAM, Sandbox};
use crate::common::stacks::{frames_of, tiny_slope};

const SHARED_LUA: &str = "plugins/lightroom/FloraStack.lrplugin/florastack_plugins.lua";

/// A shell that read this name as anything but text would split it, or make the file `ran`.
const AWKWARD: &str = "-Zoë's \"花\" $(touch ran) `touch ran`; $HOME & 100%s {name} *";

/// This stands in for the app. It copies its list, and then stays open until the test writes the
/// file `close`, or for 30 s.
const APP: &str = r#"#!/bin/sh
test "$1" = --list && cp "$2" copying && mv copying app.list
for _ in $(seq 600); do
    if test -e close || ! test -e app.list; then exit; fi
    sleep 0.05
done
"#;

fn in_repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !condition() {
        assert!(Instant::now() < deadline, "it did not happen in time");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A user's files, in which every folder and every frame has an awkward name.
struct Home {
    sandbox: Sandbox,
    /// The absolute paths of three frames, in focus order.
    frames: Vec<String>,
}

impl Home {
    fn new() -> Self {
        let mut home = Self {
            sandbox: Sandbox::new(),
            frames: Vec::new(),
        };
        // By their bytes, these numbers would sort in another order.
        for (number, frame) in (9..).zip(frames_of(&tiny_slope(3).render())) {
            let path = home.photo(&format!("{number}.png"));
            home.sandbox.write(&path, png(&frame));
            home.frames.push(path);
        }

        let programs = PathBuf::from(home.folder("programs"));
        let app = programs.join("florastack-app");
        home.sandbox.write(&app, APP);
        std::fs::set_permissions(&app, Permissions::from_mode(0o755)).unwrap();
        symlink(PROGRAM, programs.join("florastack")).unwrap();
        std::fs::create_dir(home.folder("temp")).unwrap();
        home
    }

    /// The absolute path of the folder for `purpose`. Links in it are resolved, as darktable
    /// resolves them.
    fn folder(&self, purpose: &str) -> String {
        let root = self.sandbox.path("").canonicalize().unwrap();
        format!("{}/{purpose} {AWKWARD}", root.display())
    }

    /// The absolute path of the file among the frames whose name has this ending.
    fn photo(&self, ending: &str) -> String {
        format!("{}/{AWKWARD} {ending}", self.folder("photos"))
    }

    fn temporary_files(&self) -> Vec<String> {
        self.sandbox.names(&self.folder("temp"))
    }

    /// A command for an editor. The stacks that it starts find no GPU, so that a test means the
    /// same on every machine.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.sandbox.path(""));
        command.env("WGPU_ADAPTER_NAME", "no such adapter");
        command
    }

    /// Waits for the app to start, and returns the frames that it was given.
    fn frames_in_app(&self) -> Vec<String> {
        wait_until(|| self.sandbox.path("app.list").exists());
        let list = self.sandbox.text("app.list");
        list.split_terminator('\0').map(str::to_owned).collect()
    }

    /// Asserts that the file at `path` has the picture that the program makes of the frames.
    #[track_caller]
    fn assert_is_the_stack(&self, path: &str) {
        self.sandbox.write("frames.txt", self.frames.join("\n"));
        let expected = self.sandbox.stack("--list frames.txt");
        assert_eq!(self.sandbox.image(path).as_bytes(), expected.as_bytes());
    }

    #[track_caller]
    fn assert_no_name_was_run(&self) {
        assert!(!self.sandbox.path("ran").exists());
    }
}
