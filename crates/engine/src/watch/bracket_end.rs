//! Noticing that the next bracket has begun, although the folder never went idle.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::inbox::Arrival;
use crate::batch::arrivals::{Arrivals, Belonging};

/// Watches for the end of one bracket.
pub(super) struct BracketEnd {
    arrivals: Arrivals,
    /// When the whole watch began.
    started: SystemTime,
    idle: Duration,
    /// When the last frame of this bracket was written.
    last_written: Option<SystemTime>,
    /// A frame that cannot be judged until another has come. It is not measured again until then.
    doubtful: Option<PathBuf>,
}

impl BracketEnd {
    pub fn new(started: SystemTime, idle: Duration) -> Self {
        Self {
            arrivals: Arrivals::new(),
            started,
            idle,
            last_written: None,
            doubtful: None,
        }
    }

    /// Where a settled frame belongs, given the one that `follows` it.
    pub fn judge(&mut self, frame: &Arrival, follows: Option<&Arrival>) -> Belonging {
        if self.was_idle_before(frame) {
            return Belonging::NextBracket;
        }
        let follows = follows.filter(|next| next.settled);
        if follows.is_none() && self.doubtful.as_ref() == Some(&frame.path) {
            return Belonging::Doubtful;
        }
        let belonging = self
            .arrivals
            .judge(&frame.path, follows.map(|next| &*next.path));
        match belonging {
            Belonging::ThisBracket => self.last_written = frame.modified,
            Belonging::Doubtful => self.doubtful = Some(frame.path.clone()),
            Belonging::NextBracket => {}
        }
        belonging
    }

    /// Whether the folder went idle before this frame came, unseen because a result was being made.
    /// Times from before the watch tell nothing, since a file may have been moved here with them.
    fn was_idle_before(&self, frame: &Arrival) -> bool {
        let Some(last) = self.last_written else {
            return false;
        };
        let Some(written) = frame.modified else {
            return false;
        };
        last > self.started
            && written
                .duration_since(last)
                .is_ok_and(|gap| gap > self.idle)
    }
}
