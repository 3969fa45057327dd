//! Putting the results of a hyperstack's planes together into one [`Stacked`].

use std::sync::Arc;

use super::result::Stacked;
use super::store::PlaneStore;
use crate::error::{Error, ErrorKind};
use crate::source::axes::Axes;

/// The planes so far. Only the first stays in memory.
pub(crate) struct Gathering {
    axes: Axes,
    first: Option<Stacked>,
    /// There is none for a single plane.
    store: Option<PlaneStore>,
}

impl Gathering {
    pub fn new(axes: Axes) -> Self {
        Self {
            axes,
            first: None,
            store: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// About how much memory it holds on to, in bytes.
    pub fn held_bytes(&self) -> usize {
        self.first.as_ref().map_or(0, Stacked::kept_bytes)
    }

    /// Adds the result of the next plane.
    pub fn add(&mut self, plane: Stacked) -> Result<(), Error> {
        let kind = |stacked: &Stacked| (stacked.page.channels(), stacked.page.sample_type());
        if self
            .first
            .as_ref()
            .is_some_and(|first| kind(first) != kind(&plane))
        {
            let cause = "its colours or its bit depth differ from the first channel's, and one \
                         file cannot hold both; stack them apart, or give --bit-depth if that is \
                         all";
            let frames = plane.aligned.current_plane().loader.frames();
            let reference = plane.report.reference;
            return Err(frames[reference].error(reference, ErrorKind::Mismatch, cause));
        }
        if self.axes.plane_count() > 1 {
            let store = match &mut self.store {
                Some(store) => store,
                none => none.insert(PlaneStore::new()?),
            };
            store.add(&plane.page, plane.depth.as_ref())?;
        }
        let Some(first) = &mut self.first else {
            self.first = Some(plane);
            return Ok(());
        };
        plane.aligned.current_plane().forget();
        first.aligned.append(plane.aligned, self.axes);
        first.report.include(plane.report);
        Ok(())
    }

    pub fn finish(self) -> Result<Stacked, Error> {
        let nothing = || Error::new(ErrorKind::NoFrames, "there are no frames");
        let mut stacked = self.first.ok_or_else(nothing)?;
        stacked.store = self.store.map(Arc::new);
        Ok(stacked)
    }
}
