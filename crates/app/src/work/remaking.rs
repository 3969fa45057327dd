//! Making the result again, after the user has changed its settings or its frames.

use eframe::egui::Rect;
use florastack::{MergeSettings, Region, Retouch, View};

use crate::document::{Document, Recipe};
use crate::job::{Job, Reporter, Trouble};
use crate::state::{Remaking, State};

/// A quick look at other settings.
struct Look {
    zoom: f64,
    region: Region,
    /// The part of the full picture that it shows, unless it shows all.
    part: Option<Rect>,
}

impl State {
    /// Starts to make the result by the document's recipe, unless it is so made or being so made.
    pub fn follow_recipe(&mut self) {
        let Some(document) = &self.document else {
            return;
        };
        let recipe = document.recipe.clone();
        if recipe == Recipe::of(&document.retouch) {
            self.remaking = None;
            return;
        }
        let is_under_way = self
            .remaking
            .as_ref()
            .is_some_and(|remaking| remaking.recipe == recipe);
        if is_under_way || document.is_editing() {
            return;
        }
        let retouch = document.retouch.clone();
        let look = quick_look(document);
        let wanted = recipe.clone();
        let work = move |reporter: &Reporter| remake(retouch, &wanted, look, reporter);
        let job = Job::start(&self.context, work);
        self.remaking = Some(Remaking { recipe, job });
        self.preparing = None;
        self.picking = None;
        self.sharp_frames = None;
    }

    /// Goes back to the recipe that the result has.
    pub(super) fn give_up_remaking(&mut self) {
        self.remaking = None;
        if let Some(document) = &mut self.document {
            document.recipe = Recipe::of(&document.retouch);
        }
    }

    pub(super) fn take_in_remaking(&mut self) {
        let Some(remaking) = &self.remaking else {
            return;
        };
        let Some(document) = &mut self.document else {
            return;
        };
        // The user may be dragging a slider on to another value.
        if remaking.recipe != document.recipe {
            return;
        }
        match remaking.job.outcome() {
            None => {}
            Some(Ok(retouch)) => {
                document.replace_result(&self.context, retouch);
                self.keeper
                    .keep(&document.retouch, document.project.as_deref());
                self.preferences.settings = for_other_stacks(document.recipe.settings);
                self.remaking = None;
                self.picking = None;
                self.sharp_frames = None;
            }
            Some(Err(trouble)) => {
                self.give_up_remaking();
                self.complain(trouble);
            }
        }
    }
}

/// The direction belongs to one stack, whereas the rest is a matter of taste.
fn for_other_stacks(mut settings: MergeSettings) -> MergeSettings {
    settings.direction = MergeSettings::default().direction;
    settings
}

/// A look that is much quicker than the whole result: a close-up if the screen shows one, and
/// otherwise all of it small. A picture that is small already needs none.
fn quick_look(document: &Document) -> Option<Look> {
    let levels = &document.tiles().levels;
    let camera = document.camera;
    if camera.is_close_up(document.pane) {
        let level = levels.for_zoom(camera.zoom(document.pane));
        let region = level.covering(camera.visible(document.pane))?;
        return Some(Look {
            zoom: level.zoom,
            region,
            part: Some(level.in_picture(region)),
        });
    }
    let coarse = levels.coarse();
    (coarse.zoom < 1.0).then_some(Look {
        zoom: coarse.zoom,
        region: coarse.whole(),
        part: None,
    })
}

fn remake(
    mut retouch: Retouch,
    recipe: &Recipe,
    look: Option<Look>,
    reporter: &Reporter,
) -> Result<Retouch, Trouble> {
    let present = Recipe::of(&retouch);
    let monitor = &reporter.monitor;
    if recipe.plane != present.plane {
        retouch = Retouch::new(retouch.stacked().showing(recipe.plane)?);
    }
    if recipe.frames != present.frames {
        retouch = retouch.restack(&recipe.frames, &reporter.monitor_with_previews())?;
    } else if recipe.settings != present.settings {
        let aligned = retouch.stacked().aligned().with_settings(recipe.settings)?;
        if let Some(look) = look {
            let view = View::result().at_zoom(look.zoom).within(look.region);
            reporter.show(
                &aligned.render_with(&view.for_screen(), monitor)?,
                look.part,
            );
        }
    }
    if recipe.settings != present.settings {
        retouch = retouch.remerge(recipe.settings, monitor)?;
    }
    Ok(retouch)
}
