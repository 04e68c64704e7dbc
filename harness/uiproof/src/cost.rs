//! What a screen costs to read: in time for a test, and in tokens for a model.

use std::fmt;
use std::time::{Duration, Instant};

use uiproof_core::view::{self, Options};

use crate::{Platform, Session, Snapshot};

/// [`Session::cost`] takes this many snapshots, or as many as begin within [`MAX_TIME`].
const ROUNDS: usize = 15;
const MAX_TIME: Duration = Duration::from_secs(3);

/// One of the ways in which an agent is shown a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// What is on screen, within 1,500 tokens, as `uiproof snapshot` shows it.
    Screen,
    /// Every control and text that is drawn, covered or not, uncut, as with `--all`.
    All,
    /// The controls that are on screen, as with `-i`.
    Interactive,
    /// Three levels of the whole screen, with counts, as with `--skeleton`.
    Skeleton,
}

impl Snapshot {
    /// The text that an agent gets for this screen. Its wording may change from one version to the next.
    pub fn view(&self, view: View) -> String {
        let options = match view {
            View::Screen => Options::screen,
            View::All => Options::all,
            View::Interactive => Options::interactive,
            View::Skeleton => Options::skeleton,
        };
        view::snapshot(&self.tree, &options(1)).text
    }
}

/// What a screen costs to read. It prints as one line.
#[derive(Clone)]
pub struct Cost {
    time: Duration,
    snapshot: Snapshot,
}

impl Cost {
    /// The median time of a snapshot.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// An estimate of a view's o200k tokens, which errs on the high side. For another tokenizer, or an exact
    /// count, take the text from [`Snapshot::view`].
    pub fn tokens(&self, view: View) -> usize {
        view::tokens(&self.snapshot.view(view))
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [all, screen, interactive, skeleton] =
            [View::All, View::Screen, View::Interactive, View::Skeleton].map(|view| self.tokens(view));
        write!(f, "{} in {:.1?}; ", view::count(self.snapshot.elements().len(), "element"), self.time)?;
        write!(f, "tokens: {all} all, {screen} screen, {interactive} interactive, {skeleton} skeleton")
    }
}

impl fmt::Debug for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cost({self})")
    }
}

impl<P: Platform> Session<P> {
    /// Lets the app settle, and then times up to 15 snapshots, for about 3 s at most. It is a read, and no check.
    ///
    /// ```no_run
    /// # use uiproof::prelude::*;
    /// # fn body(app: &mut Session<Web>) {
    /// let cost = app.cost();
    /// println!("{:?}, {} tokens", cost.time(), cost.tokens(View::Screen));
    /// app.ensure(tokens_at_most(2_000));
    /// # }
    /// ```
    #[track_caller]
    pub fn cost(&self) -> Cost {
        let mut snapshot = self.snapshot();
        let (began, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || (times.len() < ROUNDS && began.elapsed() < MAX_TIME) {
            let round = Instant::now();
            snapshot = self.snapshot();
            times.push(round.elapsed());
        }
        times.sort_unstable();
        Cost { time: times[times.len() / 2], snapshot }
    }
}
