//! The questions that must be answered before anything else.

use std::path::{Path, PathBuf};

use eframe::egui::{Align, Context, Grid, Id, Key, Layout, Modal, Modifiers, ScrollArea, Ui};
use florastack::Project;

use super::export_dialog;
use super::widgets::main_button;
use crate::action::{Action, menus};
use crate::export_form::{format_of, with_format};
use crate::state::{Dialog, Origin, State, Stuck};

/// What the pointer does, and the keys that are in no menu.
const OTHER_CONTROLS: [(&str, &str); 6] = [
    ("Zoom", "Wheel, or pinch"),
    ("Move the picture", "Drag with Space, or the right button"),
    ("Fit or 100%", "Double-click with the hand"),
    ("Select a range of frames", "Shift-click in the strip"),
    ("Opacity", "1 to 9, and 0 for 100%"),
    ("Step through frames", "Any arrow key"),
];

/// Which of a dialog's buttons the user has pressed.
#[derive(PartialEq)]
enum Answer {
    /// The main one, or Enter.
    Yes,
    /// The one that gives something up.
    Other,
    /// The one that changes nothing, or Escape.
    Cancel,
}

/// The words on a dialog's buttons.
#[derive(Clone, Copy)]
struct Buttons<'a> {
    yes: &'a str,
    other: Option<&'a str>,
    cancel: Option<&'a str>,
}

impl<'a> Buttons<'a> {
    const CLOSE: Self = Self {
        yes: "OK",
        other: None,
        cancel: None,
    };

    fn or_cancel(yes: &'a str) -> Self {
        Self {
            yes,
            other: None,
            cancel: Some("Cancel"),
        }
    }
}

pub fn show(context: &Context, state: &mut State) {
    let Some(dialog) = state.dialog.take() else {
        return show_recovery(context, state);
    };
    let still_open = match dialog {
        Dialog::Unsaved { then } => ask_to_save(context, state, then),
        Dialog::StillWriting => ask_to_stop_writing(context, state),
        Dialog::Export { path } => ask_about_export(context, state, path),
        Dialog::Replace { picture, existing } => ask_to_replace(context, state, picture, existing),
        Dialog::Stuck { origin, stuck } => ask_about_frames(context, state, origin, stuck),
        Dialog::Keys => ask(context, "Keys and pointer", Buttons::CLOSE, show_keys)
            .is_none()
            .then_some(dialog),
        Dialog::About => ask(context, "About FloraStack", Buttons::CLOSE, show_about)
            .is_none()
            .then_some(dialog),
    };
    state.dialog = state.dialog.take().or(still_open);
}

/// Shows a dialog, and returns the answer once there is one.
fn ask(
    context: &Context,
    title: &str,
    buttons: Buttons,
    body: impl FnOnce(&mut Ui),
) -> Option<Answer> {
    let modal = Modal::new(Id::unique(title)).show(context, |ui| {
        ui.set_width(500.0);
        ui.heading(title);
        ui.add_space(4.0);
        body(ui);
        ui.add_space(10.0);
        let size = [ui.available_width(), 26.0].into();
        let row = Layout::right_to_left(Align::Center);
        ui.allocate_ui_with_layout(size, row, |ui| show_buttons(ui, buttons))
            .inner
    });
    let is_pressed = |key| context.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    let has_focus = context.memory(|memory| memory.focused().is_some());
    let answer = modal
        .inner
        .or_else(|| is_pressed(Key::Escape).then_some(Answer::Cancel));
    let answer = answer.or_else(|| (!has_focus && is_pressed(Key::Enter)).then_some(Answer::Yes));
    if answer.is_some() {
        context.request_repaint();
    }
    answer
}

fn show_buttons(ui: &mut Ui, buttons: Buttons) -> Option<Answer> {
    let mut answer = None;
    if ui
        .add(main_button(buttons.yes).min_size([80.0, 24.0].into()))
        .clicked()
    {
        answer = Some(Answer::Yes);
    }
    for (name, own) in [
        (buttons.cancel, Answer::Cancel),
        (buttons.other, Answer::Other),
    ] {
        if name.is_some_and(|name| ui.button(name).clicked()) {
            answer = Some(own);
        }
    }
    answer
}

fn ask_to_save(context: &Context, state: &mut State, then: Action) -> Option<Dialog> {
    let buttons = Buttons {
        other: Some("Don't save"),
        ..Buttons::or_cancel("Save")
    };
    let answer = ask(context, "Save your work first?", buttons, |ui| {
        ui.label("This stack has strokes or settings that are in no project yet.");
    });
    match answer {
        None => return Some(Dialog::Unsaved { then }),
        Some(Answer::Yes) => state.save(Some(then)),
        Some(Answer::Other) => state.perform(then),
        Some(Answer::Cancel) => {}
    }
    None
}

fn ask_to_stop_writing(context: &Context, state: &mut State) -> Option<Dialog> {
    let answer = ask(
        context,
        "Files are still being made",
        Buttons::or_cancel("Stop and quit"),
        |ui| {
            ui.label("The files that are finished are kept, and no file is left half written.");
        },
    );
    if answer == Some(Answer::Yes) {
        state.exporting = None;
        state.stop_queue();
        state.actions.push(Action::Quit);
    }
    answer.is_none().then_some(Dialog::StillWriting)
}

fn ask_about_export(context: &Context, state: &mut State, mut path: String) -> Option<Dialog> {
    let form = |ui: &mut Ui| export_dialog::show(ui, state, &mut path);
    let Some(answer) = ask(
        context,
        "Export the picture",
        Buttons::or_cancel("Export"),
        form,
    ) else {
        return Some(Dialog::Export { path });
    };
    if answer == Answer::Yes {
        let mut picture = PathBuf::from(path.trim());
        if format_of(&picture).is_none() {
            picture = with_format(&picture, &state.preferences.export.extension);
        }
        // A bare name means the folder that was offered.
        let folder = state
            .document
            .as_ref()
            .and_then(|document| document.stem.parent());
        state.export(folder.unwrap_or(Path::new("")).join(picture), false);
    }
    None
}

fn ask_to_replace(
    context: &Context,
    state: &mut State,
    picture: PathBuf,
    existing: PathBuf,
) -> Option<Dialog> {
    let answer = ask(
        context,
        "Replace the file?",
        Buttons::or_cancel("Replace"),
        |ui| {
            ui.label(format!("{} exists already.", existing.display()));
            if !state.preferences.export.extras.is_empty() {
                ui.label("Any other file of this export that exists is replaced too.");
            }
        },
    );
    match answer {
        None => Some(Dialog::Replace { picture, existing }),
        Some(Answer::Yes) => {
            state.export(picture, true);
            None
        }
        Some(_) => Some(Dialog::Export {
            path: picture.display().to_string(),
        }),
    }
}

fn ask_about_frames(
    context: &Context,
    state: &mut State,
    origin: Origin,
    stuck: Box<Stuck>,
) -> Option<Dialog> {
    let are_missing = !stuck.missing.is_empty();
    let answer = if are_missing {
        ask(
            context,
            "Some frames are missing",
            Buttons::or_cancel("Find their folder…"),
            |ui| {
                show_files(ui, &stuck.missing);
            },
        )
    } else {
        ask(
            context,
            "Some frames have changed",
            Buttons::or_cancel("Use them anyway"),
            |ui| {
                ui.label(
                    "They are not the files that the project was saved with, so the picture may \
                     differ.",
                );
                show_files(ui, &stuck.changed);
            },
        )
    };
    match answer {
        None => return Some(Dialog::Stuck { origin, stuck }),
        Some(Answer::Yes) if are_missing => {
            let Some(folder) = state.choose_folder("Choose the folder that has the frames") else {
                return Some(Dialog::Stuck { origin, stuck });
            };
            state.open_mended(origin, stuck.project, |project| {
                project.find_files_in(folder)
            });
        }
        Some(Answer::Yes) => {
            state.open_mended(origin, stuck.project, Project::accept_changed_files)
        }
        Some(_) => state.give_up_opening(origin),
    }
    None
}

fn show_files(ui: &mut Ui, files: &[PathBuf]) {
    ScrollArea::vertical()
        .max_height(200.0)
        .auto_shrink([false, true])
        .show(ui, |ui| {
            for file in files {
                ui.label(file.display().to_string());
            }
        });
}

/// Offers the work that an earlier run left, until the user has decided about it.
fn show_recovery(context: &Context, state: &mut State) {
    if !state.offers_recovery {
        return;
    }
    let Some(copy) = state.left_copies.last() else {
        return;
    };
    let buttons = Buttons {
        yes: "Bring it back",
        other: Some("Discard it"),
        cancel: Some("Ask me next time"),
    };
    let answer = ask(context, "There is unsaved work", buttons, |ui| {
        ui.label("FloraStack ended before this was saved:");
        ui.strong(&copy.description);
    });
    match answer {
        Some(Answer::Yes) => {
            state.actions.push(Action::Recover);
            state.offers_recovery = false;
        }
        Some(Answer::Other) => state
            .left_copies
            .pop()
            .into_iter()
            .for_each(|copy| copy.discard()),
        Some(Answer::Cancel) => state.offers_recovery = false,
        None => {}
    }
}

fn show_keys(ui: &mut Ui) {
    ScrollArea::vertical()
        .max_height(400.0)
        .auto_shrink([false, true])
        .show(ui, |ui| {
            Grid::new("keys")
                .striped(true)
                .min_col_width(230.0)
                .show(ui, |ui| {
                    for (name, how) in OTHER_CONTROLS {
                        ui.label(name);
                        ui.strong(how);
                        ui.end_row();
                    }
                    for command in menus().into_iter().flat_map(|menu| menu.groups).flatten() {
                        if let Some(shortcut) = command.shortcut {
                            ui.label(command.name);
                            ui.strong(ui.ctx().format_shortcut(&shortcut));
                            ui.end_row();
                        }
                    }
                });
        });
}

fn show_about(ui: &mut Ui) {
    ui.label(concat!("Version ", env!("CARGO_PKG_VERSION")));
    ui.label("FloraStack is free software, under the MIT or the Apache 2.0 licence.");
    ui.label("It reads RAW files through rawler, which is under the GNU LGPL 2.1.");
    ui.label("It is based in part on the work of the Independent JPEG Group.");
}
