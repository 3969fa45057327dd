//! The queue: how the frames are split into stacks, and how each has fared.

use std::path::Path;

use eframe::egui::{
    Align, Align2, Button, CentralPanel, CollapsingHeader, Color32, Frame, Label, Layout, Panel,
    Response, RichText, Role, ScrollArea, Sense, TextEdit, Ui, WidgetInfo, vec2,
};

use super::export_dialog::{show_extras, show_format};
use super::theme::{PANEL, WARNING};
use super::widgets::{action_button, caption, draw_thumbnail, main_button, progress};
use crate::action::Action;
use crate::queue::{Correction, Status};
use crate::state::State;
use crate::wording::{file_name, sentence};

pub fn show(ui: &mut Ui, state: &mut State) {
    let frame = Frame::new().fill(PANEL).inner_margin(10);
    Panel::top("queue heading")
        .frame(frame)
        .show(ui, |ui| show_heading(ui, state));
    Panel::bottom("queue outputs").frame(frame).show(ui, |ui| {
        ui.add_enabled_ui(state.queue.running.is_none(), |ui| show_outputs(ui, state));
    });
    CentralPanel::default()
        .frame(Frame::new().inner_margin(10))
        .show(ui, |ui| {
            if state.queue.stacks.is_empty() {
                ui.weak(
                    "Add a folder. Each folder in it is a stack, and loose frames are split by \
                     time and subject.",
                );
            }
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                let mut corrected = None;
                for index in 0..state.queue.stacks.len() {
                    let card = frame.corner_radius(6);
                    let shown = ui.push_id(index, |ui| {
                        card.show(ui, |ui| show_stack(ui, state, index)).inner
                    });
                    corrected = corrected.or(shown.inner.map(|correction| (index, correction)));
                }
                if let Some((index, correction)) = corrected {
                    state.queue.correct(index, correction);
                }
            });
        });
}

fn show_heading(ui: &mut Ui, state: &mut State) {
    ui.horizontal(|ui| {
        if ui
            .button("Back")
            .on_hover_text("Leave this page. The queue goes on.")
            .clicked()
        {
            state.shows_queue = false;
        }
        ui.heading("Queue");
        match &state.queue.planning {
            Some(job) => progress(ui, job),
            None => action_button(
                ui,
                state,
                Button::new("Add a folder…"),
                Action::AddToQueue,
                "Find its stacks",
            ),
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let queue = &state.queue;
            if queue.running.is_some() {
                if ui.button("Stop").clicked() {
                    state.stop_queue();
                }
                return;
            }
            let has_work = queue
                .stacks
                .iter()
                .any(|stack| !matches!(stack.status, Status::Done(..)));
            let has_names =
                (0..queue.stacks.len()).all(|index| queue.name_trouble(index).is_none());
            ui.add_enabled_ui(
                has_work && has_names && !queue.folder.trim().is_empty(),
                |ui| {
                    action_button(
                        ui,
                        state,
                        main_button("Stack all"),
                        Action::RunQueue,
                        "Make each stack that is not done",
                    );
                },
            );
        });
    });
}

fn show_outputs(ui: &mut Ui, state: &mut State) {
    ui.horizontal(|ui| {
        let label = ui.label("Results go in");
        let field = ui.add(TextEdit::singleline(&mut state.queue.folder).desired_width(420.0));
        field.labelled_by(label.id);
        if ui.button("Browse…").clicked()
            && let Some(folder) = state.choose_folder("Choose the folder for the results")
        {
            state.queue.folder = folder.display().to_string();
        }
        ui.checkbox(&mut state.queue.replaces_files, "Replace files that exist")
            .on_hover_text("A stack whose project has retouching is never replaced");
    });
    show_format(ui, &mut state.preferences.export);
    let form = &mut state.preferences.export;
    let extras = CollapsingHeader::new("Also write").default_open(!form.extras.is_empty());
    extras.show(ui, |ui| show_extras(ui, form));
}

fn show_stack(ui: &mut Ui, state: &mut State, index: usize) -> Option<Correction> {
    let mut correction = None;
    let may_change = state.queue.running.is_none();
    let frames = state.queue.stacks[index].frames.clone();
    ui.horizontal(|ui| {
        for end in [&frames[0], &frames[frames.len() - 1]] {
            thumbnail(ui, state, end, &file_name(end));
        }
        ui.vertical(|ui| {
            ui.horizontal(|ui| {
                let name =
                    TextEdit::singleline(&mut state.queue.stacks[index].name).desired_width(200.0);
                ui.add_enabled(may_change, name)
                    .accessible_name(format!("Name of stack {}", index + 1));
                ui.label(describe(&frames));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.add_enabled_ui(may_change, |ui| {
                        correction = show_corrections(ui, state, index)
                    });
                });
            });
            ui.horizontal(|ui| show_status(ui, state, index));
        });
    });
    if may_change && state.queue.unfolded == Some(index) {
        ui.weak("Click the frame that starts the second stack.");
        ui.horizontal_wrapped(|ui| {
            for (at, frame) in frames.iter().enumerate().skip(1) {
                let picture =
                    thumbnail(ui, state, frame, &format!("Split at {}", file_name(frame)));
                let number = (at + 1).to_string();
                caption(
                    ui.painter(),
                    picture.rect.left_top(),
                    Align2::LEFT_TOP,
                    &number,
                );
                if picture.clicked() {
                    correction = Some(Correction::SplitAt(at));
                }
            }
        });
    }
    correction
}

fn describe(frames: &[impl AsRef<Path>]) -> String {
    match frames {
        [first, .., last] => {
            let count = frames.len();
            format!(
                "{count} frames, {} to {}",
                file_name(first.as_ref()),
                file_name(last.as_ref())
            )
        }
        _ => "One file".into(),
    }
}

fn show_corrections(ui: &mut Ui, state: &mut State, index: usize) -> Option<Correction> {
    let queue = &mut state.queue;
    let mut correction = None;
    if ui
        .button("Remove")
        .on_hover_text("Take it off the queue. Its files stay.")
        .clicked()
    {
        correction = Some(Correction::Remove);
    }
    if ui
        .add_enabled(
            index + 1 < queue.stacks.len(),
            Button::new("Join with next"),
        )
        .clicked()
    {
        correction = Some(Correction::JoinWithNext);
    }
    let is_unfolded = queue.unfolded == Some(index);
    let split = Button::new("Split…").selected(is_unfolded);
    if ui
        .add_enabled(queue.stacks[index].frames.len() > 1, split)
        .clicked()
    {
        queue.unfolded = (!is_unfolded).then_some(index);
    }
    correction
}

fn show_status(ui: &mut Ui, state: &mut State, index: usize) {
    let warn = |ui: &mut Ui, text: &str| {
        ui.add(Label::new(RichText::new(text).color(WARNING)).wrap());
    };
    if let Some(trouble) = state.queue.name_trouble(index) {
        return warn(ui, trouble);
    }
    match (
        state.queue.stacks[index].status.clone(),
        &state.queue.running,
    ) {
        (Status::Running, Some(job)) => progress(ui, job),
        (Status::Failed(cause), _) => warn(ui, &cause),
        (Status::Done(project, warnings), _) => {
            ui.strong("Done");
            action_button(
                ui,
                state,
                Button::new("Open"),
                Action::Open(vec![project]),
                "Look at it, or retouch it",
            );
            if !warnings.is_empty() {
                let all: Vec<String> = warnings.iter().map(|warning| sentence(warning)).collect();
                ui.colored_label(WARNING, format!("Notices: {}", all.len()))
                    .on_hover_text(all.join("\n"));
            }
        }
        _ => {
            ui.weak("Waiting");
        }
    }
}

fn thumbnail(ui: &mut Ui, state: &mut State, file: &Path, name: &str) -> Response {
    let (room, response) = ui.allocate_exact_size(vec2(84.0, 56.0), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
    if ui.is_rect_visible(room) {
        let texture = state.thumbnails.get(ui.ctx(), file);
        draw_thumbnail(ui.painter(), room, texture.as_ref(), Color32::WHITE);
    }
    response.on_hover_text(name)
}
