//! `cargo xtask dist`, which packs a release for this platform: an archive, and a Python wheel.
//!
//! The archive has the program and the app, with the man page, shell completions, the manual, the
//! plug-ins for editors, and the licences.

mod desktop;
mod notices;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use crate::run::{Outcome, cargo, command, read, show, target_folder, workspace_root};

/// These files and folders are copied from the workspace's root.
const DOCUMENTS: [&str; 7] = [
    "README.md",
    "CHANGELOG.md",
    "LICENSE-MIT",
    "LICENSE-APACHE",
    "NOTICE.md",
    "docs",
    "plugins",
];

/// Each shell, and the name that it expects a file of completions to have.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "florastack.bash"),
    ("zsh", "_florastack"),
    ("fish", "florastack.fish"),
    ("powershell", "florastack.ps1"),
];

pub fn run() -> Outcome {
    show(&mut cargo(
        "build --locked --release -p florastack-cli -p florastack-app --bins",
    ))?;

    let dist = target_folder().join("dist");
    let name = format!("florastack-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    gather_files(&dist.join(&name))?;

    // With `-a`, tar chooses the format by the extension. The tar of Windows can write a zip.
    let extension = if cfg!(windows) { "zip" } else { "tar.gz" };
    let archive = format!("{name}.{extension}");
    let mut tar = command("tar", "-a -c -f");
    show(tar.args([&archive, &name]).current_dir(&dist))?;
    println!("{}", dist.join(archive).display());

    let mut maturin = command(
        "maturin",
        "build --release --locked -m crates/python/Cargo.toml",
    );
    show(maturin.arg("--out").arg(&dist)).map_err(|error| {
        format!("the wheel was not made: {error}. It needs `pip install maturin`").into()
    })
}

/// Makes `folder` anew, with all that goes into the archive.
fn gather_files(folder: &Path) -> Outcome {
    // On a first run there is nothing to remove.
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder.join("completions"))?;

    let program = copy_program("florastack", folder)?;
    let app = copy_program("florastack-app", folder)?;
    desktop::introduce_app(&app, OS)?;
    for document in DOCUMENTS {
        copy_all(&workspace_root().join(document), &folder.join(document))?;
    }
    for (shell, file) in COMPLETIONS {
        let script = read(command(&program, "completions").arg(shell))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    let man_page = read(&mut command(&program, "man"))?;
    fs::write(folder.join("florastack.1"), man_page)?;
    let notices = notices::third_party_notices()?;
    Ok(fs::write(folder.join("THIRD-PARTY.txt"), notices)?)
}

/// Copies a program that has been built into `folder`, and returns the copy's path.
fn copy_program(name: &str, folder: &Path) -> Outcome<PathBuf> {
    let file_name = format!("{name}{EXE_SUFFIX}");
    let copy = folder.join(&file_name);
    fs::copy(target_folder().join("release").join(file_name), &copy)?;
    Ok(copy)
}

/// Copies a file, or a folder with all that it holds.
fn copy_all(from: &Path, to: &Path) -> Outcome {
    if from.is_file() {
        fs::copy(from, to)?;
        return Ok(());
    }
    fs::create_dir(to)?;
    for entry in from.read_dir()? {
        let name = entry?.file_name();
        copy_all(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}
