//! The tools, the brush, and what it paints from.

use eframe::egui::{Button, ComboBox, Slider, Ui};
use florastack::{Brush, Method, Source, Stroke};

use super::theme::WARNING;
use super::widgets::{action_button, section_title};
use crate::action::Action;
use crate::document::{Document, Tool};
use crate::state::State;
use crate::wording::source_name;

pub fn show(ui: &mut Ui, state: &mut State) {
    let Some(document) = &state.document else {
        return;
    };
    let tool = document.tool;
    let stroke_count = document.retouch.strokes().len();
    let is_left_out = |stroke: &&Stroke| match stroke.source {
        Source::Frame(position) => !document.report().frames[position].used,
        _ => false,
    };
    let hidden_count = document
        .retouch
        .strokes()
        .iter()
        .filter(is_left_out)
        .count();
    section_title(ui, "Retouch");
    ui.horizontal(|ui| {
        for (name, own, tip) in [
            ("Hand", Tool::Hand, "Drag to move the picture"),
            ("Brush", Tool::Brush, "Paint from the source"),
            ("Eraser", Tool::Eraser, "Go back to the unretouched result"),
        ] {
            let button = Button::selectable(tool == own, name).frame_when_inactive(true);
            action_button(ui, state, button, Action::Use(own), tip);
        }
    });
    show_source(ui, state);
    show_brush(ui, &mut state.preferences.brush);
    ui.horizontal(|ui| {
        action_button(
            ui,
            state,
            Button::new("Undo"),
            Action::Undo,
            "Take back the last stroke",
        );
        action_button(
            ui,
            state,
            Button::new("Redo"),
            Action::Redo,
            "Paint it again",
        );
        match stroke_count {
            1 => ui.weak("1 stroke"),
            count => ui.weak(format!("{count} strokes")),
        };
    });
    if hidden_count > 0 {
        let text = format!("Hidden until their frames are put back: {hidden_count}");
        ui.colored_label(WARNING, text);
    }
}

fn show_source(ui: &mut Ui, state: &mut State) {
    let Some(document) = &mut state.document else {
        return;
    };
    let count = document.frame_count();
    let source = document.source();
    let list = ComboBox::from_label("Paint from")
        .width(172.0)
        .height(320.0)
        .truncate();
    let shown = list
        .selected_text(source_name(&source, count))
        .show_ui(ui, |ui| {
            let frame = Source::Frame(document.frame);
            if ui
                .selectable_label(source == frame, source_name(&frame, count))
                .clicked()
            {
                document.choose_frame(document.frame, false);
            }
            for (title, merges) in [
                ("Earlier results", document.merges.clone()),
                ("Stack now", new_merges(document)),
            ] {
                if !merges.is_empty() {
                    ui.weak(title);
                }
                for merge in merges {
                    if ui
                        .selectable_label(source == merge, source_name(&merge, count))
                        .clicked()
                    {
                        state.actions.push(Action::PaintFrom(merge));
                    }
                }
            }
            if document.anchor.is_none() {
                ui.weak("Shift-click frames to stack a range.");
            }
        });
    shown
        .response
        .on_hover_text("What the brush paints from, and the result is compared with");

    if let Source::Merged { settings, frames } = source
        && frames.len() == count
        && ui.button("Make this the result").clicked()
    {
        document.recipe.settings = settings;
    }
}

/// The merges that could be made to paint from: the selected range, and the other methods.
fn new_merges(document: &Document) -> Vec<Source> {
    let present = document.retouch.stacked().options().merge_settings();
    let mut merges = Vec::new();
    if (2..document.frame_count()).contains(&document.selection().len()) {
        merges.push(Source::Merged {
            settings: present,
            frames: document.selection(),
        });
    }
    for &method in Method::ALL
        .iter()
        .filter(|&&method| method != present.method)
    {
        let mut settings = present;
        settings.method = method;
        merges.push(Source::Merged {
            settings,
            frames: 0..document.frame_count(),
        });
    }
    merges.retain(|merge| !document.merges.contains(merge));
    merges
}

fn show_brush(ui: &mut Ui, brush: &mut Brush) {
    ui.horizontal(|ui| {
        ui.radio_value(&mut brush.keeps_tone, true, "Detail")
            .on_hover_text(
                "Take the source's detail and keep the result's tone, so that no edge shows (D)",
            );
        ui.radio_value(&mut brush.keeps_tone, false, "Copy")
            .on_hover_text("Copy the source as it is (D)");
    });
    ui.spacing_mut().slider_width = 120.0;
    ui.spacing_mut().interact_size.x = 58.0;
    let size = Slider::new(&mut brush.size, Brush::SIZES)
        .logarithmic(true)
        .fixed_decimals(0);
    ui.add(size.suffix(" px").text("Size"))
        .on_hover_text("The keys [ and ]");
    percentage(ui, &mut brush.hardness, "Hardness", "The keys { and }");
    percentage(
        ui,
        &mut brush.opacity,
        "Opacity",
        "The keys 1 to 9, and 0 for 100%",
    );
}

fn percentage(ui: &mut Ui, share: &mut f32, name: &str, tip: &str) {
    let mut percent = (100.0 * *share).round() as u8;
    let slider = Slider::new(&mut percent, 0..=100).suffix("%").text(name);
    if ui.add(slider).on_hover_text(tip).changed() {
        *share = f32::from(percent) / 100.0;
    }
}
