//! When a screen that can only be polled last changed, which is all that is known of whether it has settled.

use std::time::{Duration, Instant};

use uiproof_core::{Node, Snapshot};

/// After this long, ticking numbers and moving boxes no longer keep a polled screen from being quiet.
const STRICT_QUIET: Duration = Duration::from_secs(1);

pub(crate) struct Stillness {
    input: Instant,
    any_change: Instant,
    change_of_shape: Instant,
    /// How many readings since the input differed from the one before.
    changes: u32,
}

impl Stillness {
    /// As after input.
    pub fn restarted() -> Self {
        let now = Instant::now();
        Stillness { input: now, any_change: now, change_of_shape: now, changes: 0 }
    }

    pub fn changed(&mut self, old: Option<&Snapshot>, new: &Snapshot) {
        self.any_change = Instant::now();
        self.changes += 1;
        if !old.is_some_and(|old| same_shape(old, new)) {
            self.change_of_shape = Instant::now();
        }
    }

    pub fn lasted(&self, until: Instant) -> Duration {
        let lenient = self.input.elapsed() > STRICT_QUIET;
        until.saturating_duration_since(if lenient { self.change_of_shape } else { self.any_change })
    }

    /// Whether the screen has had time to stay quiet for `window`, and has not. A first window is always waited for,
    /// so that a short deadline can still be met, also on a device where one reading takes longer than that.
    pub fn is_restless(&self, window: Duration) -> bool {
        self.changes > 2 && self.input.elapsed() > 2 * window + STRICT_QUIET
    }
}

/// Whether two trees are the same but for digits and positions.
fn same_shape(a: &Snapshot, b: &Snapshot) -> bool {
    fn words(node: &Node) -> impl Iterator<Item = char> + '_ {
        node.name.chars().chain(node.text.chars()).filter(|c| !c.is_ascii_digit())
    }
    let same = |(a, b): (&Node, &Node)| {
        (a.role, a.checked, a.disabled, &a.unseen) == (b.role, b.checked, b.disabled, &b.unseen)
            && words(a).eq(words(b))
    };
    a.nodes().len() == b.nodes().len() && a.nodes().iter().zip(b.nodes()).all(same)
}
