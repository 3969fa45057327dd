//! The actions on the open document: its tools, its source, its frames and its view.

use florastack::{Brush, Source};

use crate::action::Action;
use crate::document::{Camera, Document, Edit, Tool};
use crate::job::Job;
use crate::state::{SharpFrames, State};

/// The pointer counts as being in the same place while it is within this many of the screen's
/// pixels.
const SAME_PLACE: f32 = 12.0;

impl State {
    pub(super) fn edit(&mut self, action: &Action) {
        let Some(document) = &mut self.document else {
            return;
        };
        let brush = &mut self.preferences.brush;
        match *action {
            Action::Undo => document.edit(Edit::Undo),
            Action::Redo => document.edit(Edit::Redo),
            Action::Use(tool) => document.tool = tool,
            Action::Resize(factor) => {
                brush.size =
                    (brush.size * factor).clamp(*Brush::SIZES.start(), *Brush::SIZES.end());
            }
            Action::Harden(more) => brush.hardness = (brush.hardness + more).clamp(0.0, 1.0),
            Action::SetOpacity(opacity) => brush.opacity = opacity,
            Action::ToggleDetailBrush => brush.keeps_tone = !brush.keeps_tone,
            Action::Step(by) => {
                let position = document.frame.saturating_add_signed(by);
                document.choose_frame(position.min(document.frame_count() - 1), false);
                document.reveals_frame = true;
                document.bring_source_into_view();
            }
            _ => {
                change_frames(document, action);
                change_view(document, action);
            }
        }
    }

    /// Makes a merge the source, once it has been made.
    pub(super) fn paint_from(&mut self, source: Source) {
        let Some(document) = &self.document else {
            return;
        };
        let retouch = document.retouch.clone();
        self.preparing = Some(Job::start(&self.context, move |reporter| {
            retouch.prepare(&source, &reporter.monitor)?;
            Ok(source)
        }));
    }

    /// Chooses the frame that is sharpest under the pointer, or the next layer that is sharp there.
    pub(super) fn pick_sharp_frame(&mut self) {
        let Some(document) = &self.document else {
            return;
        };
        let Some(place) = document.pointer else {
            return self.inform("Hold the pointer over the picture, and press F.".into());
        };
        let zoom = document.camera.zoom(document.pane);
        if let Some(sharp) = &mut self.sharp_frames
            && sharp.place.distance(place) * zoom < SAME_PLACE
            && sharp.positions[sharp.turn] == document.frame
        {
            sharp.turn = (sharp.turn + 1) % sharp.positions.len();
            return self.choose_sharp_frame();
        }
        let retouch = document.retouch.clone();
        self.picking = Some(Job::start(&self.context, move |_| {
            Ok(SharpFrames {
                place,
                positions: retouch.sharp_frames(place.x as usize, place.y as usize)?,
                turn: 0,
            })
        }));
    }

    fn choose_sharp_frame(&mut self) {
        let Some(sharp) = &self.sharp_frames else {
            return;
        };
        let Some(document) = &mut self.document else {
            return;
        };
        let position = sharp.positions[sharp.turn];
        document.choose_frame(position, false);
        document.reveals_frame = true;
        document.tool = Tool::Brush;
        let number = position + 1;
        let text = match sharp.positions.len() {
            1 => format!("Frame {number} is sharpest here."),
            count => format!(
                "Frame {number} is sharp here: layer {} of {count}. Press F for the next.",
                sharp.turn + 1
            ),
        };
        self.inform(text);
    }

    pub(super) fn take_in_edits(&mut self) {
        let Some(document) = &mut self.document else {
            return;
        };
        let revision = document.revision;
        let mut trouble = document.receive();
        if document.revision != revision {
            self.keeper
                .keep(&document.retouch, document.project.as_deref());
        }
        if let Some(outcome) = self.preparing.as_ref().and_then(Job::outcome) {
            self.preparing = None;
            match outcome {
                Ok(source) => {
                    document.remember(source.clone());
                    document.merged_source = Some(source);
                    document.bring_source_into_view();
                }
                Err(cause) => trouble = Some(cause),
            }
        }
        if let Some(outcome) = self.picking.as_ref().and_then(Job::outcome) {
            self.picking = None;
            match outcome {
                Ok(sharp) => {
                    self.sharp_frames = Some(sharp);
                    self.choose_sharp_frame();
                }
                Err(cause) => trouble = Some(cause),
            }
        }
        if let Some(trouble) = trouble {
            self.complain(trouble);
        }
    }
}

fn change_frames(document: &mut Document, action: &Action) {
    let selection = document.selection();
    let count = document.frame_count();
    let choice = &mut document.recipe.frames;
    match action {
        Action::ToggleFrame if choice.leave_out.contains(&document.frame) => {
            choice
                .leave_out
                .retain(|position| !selection.contains(position));
        }
        Action::ToggleFrame => choice.leave_out.extend(selection),
        Action::KeepOnlySelection => choice
            .leave_out
            .extend((0..selection.start).chain(selection.end..count)),
        Action::UseAllFrames => choice.leave_out.clear(),
        Action::MakeReference => {
            choice.reference = Some(document.frame);
            choice
                .leave_out
                .retain(|&position| position != document.frame);
        }
        Action::Reverse => choice.reverse = !choice.reverse,
        _ => return,
    }
    choice.leave_out.sort_unstable();
    choice.leave_out.dedup();
}

fn change_view(document: &mut Document, action: &Action) {
    let pane = document.pane;
    let camera = &mut document.camera;
    let pointer = document.pointer.map(|place| camera.to_screen(pane) * place);
    let anchor = pointer.unwrap_or(pane.rect.center());
    match *action {
        Action::Zoom(factor) => camera.zoom_to(camera.zoom(pane) * factor, anchor, pane),
        Action::ActualSize => camera.zoom_to(1.0, anchor, pane),
        Action::Fit => *camera = Camera::fitting(camera.picture().size()),
        Action::Compare(comparison) => document.comparison = comparison,
        Action::ToggleOverlay(overlay) if document.overlay == Some(overlay) => {
            document.overlay = None
        }
        Action::ToggleOverlay(overlay) => document.overlay = Some(overlay),
        _ => {}
    }
}
