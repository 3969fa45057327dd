//! The script for darktable, run in darktable itself.

use super::{AWKWARD, Home, SHARED_LUA, in_repository};
use crate::common::sandbox::Run;
use crate::skip_without;

#[test]
fn darktable_stacks_the_selection_and_groups_the_result_with_it() {
    skip_without!("darktable", "xvfb-run", "xauth", "timeout");
    let home = Home::new();
    let installed = [
        ("tests/plugins/in_darktable.lua", "luarc"),
        (
            "plugins/darktable/florastack.lua",
            "lua/florastack/florastack.lua",
        ),
        (SHARED_LUA, "lua/florastack/florastack_plugins.lua"),
    ];
    for (source, name) in installed {
        let script = std::fs::read(in_repository(source)).unwrap();
        home.sandbox.write(format!("config/{name}"), script);
    }

    // The driver ends darktable with a signal, so its status tells nothing. Without a session bus,
    // this darktable cannot hand over to one that the user has open.
    let run = Run::of(
        home.command("xvfb-run")
            .args(["--auto-servernum", "sh"])
            .arg(in_repository("tests/plugins/start_darktable.sh"))
            .args(["--cachedir", &home.folder("temp")])
            .env("HOME", home.sandbox.path(""))
            .env("LC_ALL", "C.UTF-8")
            .env("GDK_BACKEND", "x11")
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .env("FRAMES", home.frames.join("\n"))
            .env("PROGRAMS", home.folder("programs")),
    );

    // The second stack has the first result in its selection, and finds that result's name taken.
    let mut expected = vec![
        "Sent 3 frames to the app.".to_owned(),
        format!("Stacked 3 frames into {AWKWARD} 9-stacked.tif"),
        format!("Stacked 3 frames into {AWKWARD} 9-stacked-2.tif"),
    ];
    for ending in "9.png 10.png 11.png 9-stacked.tif 9-stacked-2.tif".split(' ') {
        expected.push(format!(
            "{AWKWARD} {ending} is grouped under {AWKWARD} 9-stacked-2.tif"
        ));
    }
    let seen = std::fs::read_to_string(home.sandbox.path("seen.txt")).unwrap_or_default();
    let lines: Vec<&str> = seen.lines().collect();
    assert_eq!(lines, expected, "{}{}", run.stdout, run.stderr);
    assert_eq!(home.frames_in_app(), home.frames);
    home.assert_is_the_stack(&home.photo("9-stacked.tif"));
    home.assert_no_name_was_run();
}
