//! Saving the document as a project.

use std::path::PathBuf;

use florastack::Project;

use crate::action::Action;
use crate::chooser::Choice;
use crate::job::{Job, Trouble};
use crate::state::{Saving, State};
use crate::wording::file_name;

impl State {
    /// Saves the document under its name, or asks for one. `then` is done if that succeeds.
    pub fn save(&mut self, then: Option<Action>) {
        match self
            .document
            .as_ref()
            .and_then(|document| document.project.clone())
        {
            Some(path) => self.save_at(path, then),
            None => self.save_as(then),
        }
    }

    pub(super) fn save_as(&mut self, then: Option<Action>) {
        let Some(document) = &self.document else {
            return;
        };
        let usual = document.stem.with_added_extension(Project::EXTENSION);
        let suggestion = document.project.clone().unwrap_or(usual);
        let Some(mut path) = self
            .surroundings
            .chooser
            .choose(Choice::NewFile { suggestion })
            .pop()
        else {
            return;
        };
        if !path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case(Project::EXTENSION))
        {
            path.add_extension(Project::EXTENSION);
            // The dialog has asked about replacing only the name that was typed.
            if path.exists() {
                let name = file_name(&path);
                return self.complain(Trouble(format!(
                    "{name} exists already. Choose that very name to replace it."
                )));
            }
        }
        self.save_at(path, then);
    }

    fn save_at(&mut self, path: PathBuf, then: Option<Action>) {
        let Some(document) = &self.document else {
            return;
        };
        let retouch = document.retouch.clone();
        let file = path.clone();
        self.saving = Some(Saving {
            path,
            revision: document.revision,
            then,
            job: Job::start(&self.context, move |_| {
                Ok(Project::of(&retouch)?.save(file)?)
            }),
        });
    }

    pub(super) fn take_in_saving(&mut self) {
        if let Some(trouble) = self.keeper.trouble() {
            self.complain(trouble);
        }
        let Some(outcome) = self.saving.as_ref().and_then(|saving| saving.job.outcome()) else {
            return;
        };
        let Some(saving) = self.saving.take() else {
            return;
        };
        let Some(document) = &mut self.document else {
            return;
        };
        if let Err(Trouble(cause)) = outcome {
            return self.complain(Trouble(format!("The project was not saved. {cause}")));
        }
        document.saved_revision = saving.revision;
        document.stem = saving.path.with_extension("");
        document.project = Some(saving.path.clone());
        self.keeper.discard();
        if document.is_modified() {
            self.keeper.keep(&document.retouch, Some(&saving.path));
        }
        self.inform(format!("Saved {}", saving.path.display()));
        self.preferences.note_recent(&[saving.path]);
        self.actions.extend(saving.then);
    }
}
