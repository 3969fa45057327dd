//! What each desktop needs in order to show the app by its name and its icon.

use std::fs;
use std::path::Path;

use crate::run::Outcome;

const ICON: &[u8] = include_bytes!("../../../crates/app/desktop/florastack.png");
const DESKTOP_ENTRY: &str = include_str!("../../../crates/app/desktop/florastack.desktop");
const PROPERTY_LIST: &str = include_str!("../../../crates/app/desktop/Info.plist");

/// Adds those files for the system `os` beside the program `app`. Windows needs none.
pub fn introduce_app(app: &Path, os: &str) -> Outcome {
    match os {
        "windows" => Ok(()),
        "macos" => move_into_bundle(app),
        _ => {
            fs::write(app.with_file_name("florastack.desktop"), DESKTOP_ENTRY)?;
            Ok(fs::write(app.with_file_name("florastack.png"), ICON)?)
        }
    }
}

fn move_into_bundle(app: &Path) -> Outcome {
    let contents = app.with_file_name("FloraStack.app").join("Contents");
    fs::create_dir_all(contents.join("MacOS"))?;
    fs::create_dir_all(contents.join("Resources"))?;
    let properties = PROPERTY_LIST.replace("{version}", env!("CARGO_PKG_VERSION"));
    fs::write(contents.join("Info.plist"), properties)?;
    // `ic08` is the element for a PNG of 256 pixels a side.
    let icons = icns_element(b"icns", &icns_element(b"ic08", ICON));
    fs::write(contents.join("Resources/florastack.icns"), icons)?;
    fs::rename(app, contents.join("MacOS/florastack-app"))?;

    // The editors' plug-ins look for the app beside the program.
    #[cfg(unix)]
    std::os::unix::fs::symlink("FloraStack.app/Contents/MacOS/florastack-app", app)?;
    Ok(())
}

/// An element of Apple's icon format: its type, a length that counts those two, and its content.
fn icns_element(kind: &[u8; 4], content: &[u8]) -> Vec<u8> {
    let len = (kind.len() + size_of::<u32>() + content.len()) as u32;
    [kind, &len.to_be_bytes(), content].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundle_has_the_program_and_the_icon_that_its_properties_name() {
        let folder = tempfile::tempdir().unwrap();
        let app = folder.path().join("florastack-app");
        fs::write(&app, "the program").unwrap();
        introduce_app(&app, "macos").unwrap();

        let contents = folder.path().join("FloraStack.app/Contents");
        let properties = fs::read_to_string(contents.join("Info.plist")).unwrap();
        let property = |key: &str| {
            let (_, rest) = properties.split_once(&format!("<key>{key}</key>")).unwrap();
            rest.split(['<', '>']).nth(2).unwrap()
        };
        assert_eq!(property("CFBundleVersion"), env!("CARGO_PKG_VERSION"));
        let program = contents.join("MacOS").join(property("CFBundleExecutable"));
        assert_eq!(fs::read(program).unwrap(), b"the program");
        let icons = contents
            .join("Resources")
            .join(property("CFBundleIconFile"));
        assert!(fs::read(icons).unwrap().ends_with(ICON));
    }
}
