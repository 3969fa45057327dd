//! Pages to look at in a browser: the report on one stack, and the index and the contact sheet of a
//! batch.
//!
//! Each page is one file that fetches nothing, so it can be sent to someone as it is. The layout
//! and the script are in the `.html` templates beside this file. The Rust code only supplies the
//! data, as JSON with the pictures embedded in it.

mod depth_colours;
mod index;
mod report;
mod sheet;
mod template;

pub use self::depth_colours::depth_colour;
pub use self::index::{IndexCard, IndexPage, relative_url};
pub use self::report::{Heading, PageFrame, ReportPage};
pub use self::sheet::{ContactSheet, SheetFrame};
