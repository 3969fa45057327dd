//! The FloraStack desktop app. This is a library only so that its tests can drive it.
//!
//! It holds no stacking logic: all that it does, it does through `florastack`'s public API. The
//! window's own thread never waits for that. It starts work on other threads, and takes in what
//! they have done at the start of each frame.
//!
//! | Part | Its job |
//! |---|---|
//! | `app.rs` | One frame of the window: take in news, draw, and perform the user's actions |
//! | `state.rs` | All that the app knows |
//! | `action.rs` | What the user can ask for, with the names and keys of each |
//! | `work/` | Performing those: opening, merging again, saving, exporting and queueing |
//! | `ui/` | The panels and dialogs. They show the state, and add actions to it |
//! | `document/` | An open stack: its editing thread, its tiles on the screen, and the camera |
//! | `job.rs` | Long work on a thread of its own, with progress and cancellation |
//! | `recovery.rs` | The copy of unsaved work that outlives a crash |

mod action;
mod app;
mod chooser;
mod document;
mod export_form;
mod job;
mod preferences;
mod queue;
mod recovery;
mod state;
mod texture;
mod thumbnails;
mod ui;
mod wording;
mod work;

pub use app::App;
pub use chooser::{Choice, Chooser, NativeChooser};
pub use document::Shown;
pub use state::Surroundings;
