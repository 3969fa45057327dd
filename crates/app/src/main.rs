//! Opens the window of the FloraStack app.

// Without this, Windows opens a console beside the window.
#![windows_subsystem = "windows"]

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use eframe::egui::ViewportBuilder;
use florastack::Compute;
use florastack_app::{App, NativeChooser, Surroundings};

/// The name that the system files the app's settings under.
const APP_ID: &str = "florastack";
const ICON: &[u8] = include_bytes!("../desktop/florastack.png");
const USAGE: &str = "Usage: florastack-app [FOLDER | FILE... | PROJECT | --list FILE]";

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match paths.first().and_then(|first| first.to_str()) {
        Some("-h" | "--help") => println!("{USAGE}"),
        Some("-V" | "--version") => println!("florastack-app {}", env!("CARGO_PKG_VERSION")),
        Some("--list") => return run_list(&paths[1..]),
        _ => return run(paths),
    }
    ExitCode::SUCCESS
}

/// Opens the frames that a list names. An editor's plug-in passes them so, since a command line has
/// no room for hundreds.
fn run_list(arguments: &[PathBuf]) -> ExitCode {
    let [list] = arguments else {
        return fail(USAGE);
    };
    let folder = list.parent().unwrap_or(Path::new(""));
    match std::fs::read(list).map(|content| florastack::paths_in_list(&content, folder)) {
        Ok(paths) if paths.is_empty() => {
            fail(&format!("{}: the list names no frames", list.display()))
        }
        Ok(paths) => run(paths),
        Err(error) => fail(&format!("{}: {error}", list.display())),
    }
}

fn run(paths: Vec<PathBuf>) -> ExitCode {
    let compute = Compute::auto();
    let surroundings = Surroundings {
        compute: compute.clone(),
        data_folder: eframe::storage_dir(APP_ID).unwrap_or(std::env::temp_dir().join(APP_ID)),
        chooser: Box::new(NativeChooser),
    };
    let options = eframe::NativeOptions {
        viewport: ViewportBuilder::default()
            .with_app_id(APP_ID)
            .with_icon(eframe::icon_data::from_png_bytes(ICON).unwrap_or_default())
            .with_inner_size([1280.0, 720.0])
            .with_min_inner_size([960.0, 560.0]),
        ..Default::default()
    };
    let create = |context: &eframe::CreationContext| {
        let mut app = App::new(context, surroundings);
        app.open(paths);
        app
    };
    let outcome = eframe::run_native(
        "FloraStack",
        options,
        Box::new(|context| Ok(Box::new(create(context)))),
    );

    florastack::abandon_outputs();
    compute.stop_searching();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(&format!("The window cannot be opened: {error}")),
    }
}

fn fail(message: &str) -> ExitCode {
    eprintln!("{message}");
    // A program with a window has no console on Windows.
    if cfg!(windows) {
        rfd::MessageDialog::new()
            .set_title("FloraStack")
            .set_description(message)
            .show();
    }
    ExitCode::FAILURE
}
