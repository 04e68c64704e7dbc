//! `fill` on a slider or spin button that the app draws: it is moved with the keys, and read after each one.

use std::sync::Arc;

use uiproof_core::text::{fold, quote};
use uiproof_core::{Code, Entry, Error, Extent, Gesture, Node, Result, Role, Snapshot};

use super::input::key;
use crate::act::Actor;
use crate::formatting::survives;
use crate::read_back::{Control, brief};

const MAX_PRESSES: usize = 1000;
/// From this many steps away, the page keys are tried.
const FAR: f64 = 15.0;

/// The keys that raise and lower a value.
type Keys = (&'static str, &'static str);
const ACROSS: Keys = ("ArrowRight", "ArrowLeft");
const UPRIGHT: Keys = ("ArrowUp", "ArrowDown");
const PAGES: Keys = ("PageUp", "PageDown");

pub(super) fn number_of(node: &Node) -> Option<f64> {
    node.widget.now.or_else(|| node.value.as_deref()?.trim().parse().ok())
}

fn are_equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1.0)
}

/// Whether a slider stands at a number, or says these words.
fn stands_at(node: &Node, wanted: &str) -> bool {
    let is_its_number = wanted.trim().parse().ok().zip(number_of(node)).is_some_and(|(a, b)| are_equal(a, b));
    is_its_number || node.value.as_deref().is_some_and(|shown| survives(wanted, shown))
}

impl Actor<'_> {
    /// Unless it is to be done `by_hand`, the adapter has already set the value.
    pub(super) fn set_slider(
        &mut self,
        control: &Control<'_>,
        (text, reads_as): (&Entry, Option<&str>),
        by_hand: bool,
    ) -> Result<()> {
        let wanted = text.expose();
        if by_hand {
            let tree = self.look()?;
            let mut slider = Slider { actor: self, control, tree, presses: 0 };
            let keys = if control.node().role == Role::Slider { [ACROSS, UPRIGHT] } else { [UPRIGHT, ACROSS] };
            for keys in keys {
                let moved = match wanted.trim().parse::<f64>().ok().filter(|number| number.is_finite()) {
                    Some(number) => slider.go_to_number(number, keys)?,
                    None => slider.go_to_words(wanted, keys)?,
                };
                if moved {
                    break;
                }
            }
        }
        let holds = |node: &Node| match reads_as {
            Some(shown) => node.value.as_deref().map(fold) == Some(fold(shown)),
            None => stands_at(node, wanted),
        };
        let check = |tree: &Snapshot, at: usize| match holds(&tree[at]) {
            true => Ok(()),
            false => Err(control
                .not_shown(
                    format!("read {}", reads_as.map_or(format!("{text:?}"), quote)),
                    brief(tree[at].value.as_deref().unwrap_or_default()),
                )
                .hint("give a value that lies on one of its steps; if it does, the control did not follow the input")),
        };
        control.read_back(self.observer, Extent::Candidates, check, |words| survives(wanted, words)).map(drop)
    }
}

struct Slider<'a, 'b> {
    actor: &'a mut Actor<'b>,
    control: &'a Control<'a>,
    tree: Arc<Snapshot>,
    presses: usize,
}

impl Slider<'_, '_> {
    fn node(&self) -> Result<&Node> {
        self.control.require(&self.tree).map(|at| &self.tree[at])
    }

    fn number(&self) -> Result<f64> {
        number_of(self.node()?).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("{} does not say which number it stands at", self.control.name()))
                .hint("give its value in the words that it shows, or click at a position on its track")
        })
    }

    /// Presses a key, and says whether the value changed.
    fn press(&mut self, name: &'static str) -> Result<bool> {
        self.presses += 1;
        if self.presses > MAX_PRESSES {
            return Err(Error::new(Code::LimitExceeded, format!("the value was not reached with {MAX_PRESSES} keys"))
                .hint("click at a position on the track first"));
        }
        let reading = |node: &Node| (node.value.clone(), node.widget.now);
        let was = reading(self.node()?);
        let actor = &mut *self.actor;
        actor.send_to_control(self.control, self.tree.clone(), &Gesture::Press(key(name)))?;
        self.tree =
            actor.observer.observe(&actor.scope, actor.observer.device.within(actor.observer.settings.action_time))?;
        if self.node().map(reading).ok().is_none_or(|now| now == was) {
            self.tree = self.actor.look()?;
        }
        Ok(reading(self.node()?) != was)
    }

    /// Presses a key, and gives how far the number moved.
    fn step(&mut self, name: &'static str) -> Result<f64> {
        let was = self.number()?;
        self.press(name)?;
        Ok(self.number()? - was)
    }

    /// Goes as near as the steps allow. False if these keys do nothing.
    fn go_to_number(&mut self, wanted: f64, (up, down): Keys) -> Result<bool> {
        if are_equal(self.number()?, wanted) {
            return Ok(true);
        }
        // Right-to-left and inverted sliders swap the keys, which the first one that works shows.
        let (first, second) = if wanted > self.number()? { (up, down) } else { (down, up) };
        let (pressed, step) = match self.step(first)? {
            0.0 => (second, self.step(second)?),
            step => (first, step),
        };
        if step == 0.0 {
            return Ok(false);
        }
        let arrows = if (pressed == up) == (step > 0.0) { (up, down) } else { (down, up) };
        if (wanted - self.number()?).abs() > FAR * step.abs() {
            self.approach(wanted, PAGES)?;
        }
        self.approach(wanted, arrows).map(|()| true)
    }

    /// Presses toward a number while one more press would come nearer.
    fn approach(&mut self, wanted: f64, (up, down): Keys) -> Result<()> {
        let mut size = 0.0;
        loop {
            let left = wanted - self.number()?;
            if are_equal(self.number()?, wanted) || left.abs() <= size / 2.0 {
                return Ok(());
            }
            let step = self.step(if left > 0.0 { up } else { down })?;
            if step * left <= 0.0 || step.abs() > left.abs() {
                return Ok(());
            }
            // The steps of the arrows may be uneven, so those go on until they arrive or pass.
            size = if (up, down) == PAGES { step.abs() } else { 0.0 };
        }
    }

    /// Goes through the values, to one end and then to the other, until one has these words.
    fn go_to_words(&mut self, wanted: &str, (up, down): Keys) -> Result<bool> {
        let mut moved = false;
        for name in [up, down] {
            let start = self.node()?.value.clone();
            while !stands_at(self.node()?, wanted) && self.press(name)? {
                moved = true;
                // A spin button may go round.
                if self.node()?.value == start {
                    return Ok(true);
                }
            }
        }
        Ok(moved || stands_at(self.node()?, wanted))
    }
}
