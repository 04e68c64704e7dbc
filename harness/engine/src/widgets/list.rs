//! `select` on a list that the app draws: open it, search or scroll for each option, click it, take back the earlier
//! choices, and close it.

use std::collections::BTreeSet;
use std::sync::Arc;

use uiproof_core::text::{fold, quote};
use uiproof_core::{Code, Direction, Entry, Error, Extent, Gesture, Result, Role, Snapshot};

use super::input::{if_supported, key};
use super::kind::Kind;
use super::options::{Options, is_chosen, lineage};
use crate::act::{Actor, MAX_SCROLLS};
use crate::choices::{Wanted, chip_list, chips, holds_options, is_cross, is_inner_text, is_option, shown_choices};
use crate::read_back::Control;
use crate::target::target_at;

impl Actor<'_> {
    /// Unless it is to be done `by_hand`, the adapter has already chosen.
    pub(super) fn select(&mut self, mut control: Control<'_>, names: &[String], by_hand: bool) -> Result<()> {
        let mut wanted = Wanted { names: names.iter().map(|name| fold(name)).collect(), listed: BTreeSet::new() };
        if by_hand {
            self.scope.extent = Extent::Whole;
            let tree = self.look()?;
            (control.at, control.before) = (control.require(&tree)?, tree.clone());
            (self.draft.before, self.draft.target) = (Some(tree.clone()), Some(control.at));
            let mut list = List::new(self, &control, tree, wanted);
            if list.choose(names)? {
                return Ok(());
            }
            wanted = list.wanted;
        }
        let check = |tree: &Snapshot, at: usize| {
            wanted.is_shown(&control.before, tree, at).map_err(|shown| {
                let all = if names.is_empty() { "nothing".into() } else { quote(&names.join(", ")) };
                control.not_shown(format!("show {all}"), crate::read_back::brief(&shown))
            })
        };
        let extent = if by_hand { Extent::Whole } else { Extent::Candidates };
        control.read_back(self.observer, extent, check, |words| wanted.is_in(words)).map(drop)
    }
}

struct List<'a, 'b> {
    actor: &'a mut Actor<'b>,
    control: &'a Control<'a>,
    /// The latest tree.
    tree: Arc<Snapshot>,
    options: Options,
    wanted: Wanted,
    /// Whether the list has said that it takes several choices. Only then is a mark a choice, and not a highlight.
    takes_several: bool,
    /// Whether the control has been seen to say that it is expanded. Some never do.
    says_when_open: bool,
    /// Whether the last option that was clicked is a command, which leaves nothing to read back.
    is_command: bool,
}

impl<'a, 'b> List<'a, 'b> {
    fn new(actor: &'a mut Actor<'b>, control: &'a Control<'a>, tree: Arc<Snapshot>, wanted: Wanted) -> Self {
        let node = control.node();
        let options = match node.expanded {
            _ if holds_options(&tree, control.at) => Options::Inside,
            Some(true) => Options::Anywhere,
            // Typing may have opened a list that does not say so.
            None if node.focused && node.editable && node.value.as_deref() != Some("") => Options::Anywhere,
            _ => Options::after(&tree),
        };
        let mut list = List {
            actor,
            control,
            tree,
            options,
            wanted,
            takes_several: false,
            says_when_open: false,
            is_command: false,
        };
        list.note_options();
        list
    }

    /// Makes the choice. True if nothing is left for the control to show.
    fn choose(&mut self, names: &[String]) -> Result<bool> {
        // A list that takes only so many choices needs the room.
        for other in self.shown() {
            if !self.wanted.names.contains(&other) && self.has_chip(&other) {
                self.remove_chip(&other)?;
            }
        }
        for name in names {
            self.turn_on(name, &Gesture::CLICK)?;
        }
        // In some lists a plain click replaces the choice.
        if let [earlier @ .., last] = names
            && self.is_marked(last)
        {
            for name in earlier {
                if !self.is_marked(name) && !self.find(name)?.is_empty() {
                    self.turn_on(name, &adding_click()?)?;
                }
            }
        }
        if names.is_empty() {
            self.open()?;
        }
        self.turn_off_others()?;
        let at = self.control.find(&self.tree);
        let shows_other = at.is_some_and(|at| self.wanted.shows_other(&self.tree, at));
        let mut is_done = self.is_command && !shows_other && !self.is_open();
        // A button such as "Columns" or a summary such as "3 chosen" never shows the choice, so the marks must do.
        let is_unshown =
            !shows_other && at.is_some_and(|at| self.wanted.is_shown(&self.control.before, &self.tree, at).is_err());
        let is_button = !matches!(self.control.node().role, Role::Combobox | Role::Textbox | Role::Searchbox);
        if is_unshown && !is_done && !self.is_inline() && (self.takes_several || is_button) {
            self.open()?;
            let marked = self.options.marked(&self.tree, self.control, &self.wanted);
            is_done = self.is_open() && marked.iter().collect::<BTreeSet<_>>() == self.wanted.names.iter().collect();
        }
        self.close()?;
        Ok(is_done)
    }

    fn look(&mut self) -> Result<()> {
        self.tree = self.actor.look()?;
        self.note_options();
        Ok(())
    }

    /// As `look`, when the list may have closed and other things may have appeared.
    fn look_after_choice(&mut self) -> Result<()> {
        self.tree = self.actor.look()?;
        if self.is_open() {
            self.note_options();
        }
        Ok(())
    }

    fn note_options(&mut self) {
        let tree = &self.tree;
        self.says_when_open |= self.control.find(tree).is_some_and(|at| tree[at].expanded == Some(true));
        let (options, names): (Vec<_>, Vec<_>) =
            self.options.with_names(tree, self.control, &self.wanted).into_iter().unzip();
        self.wanted.listed.extend(names);
        let says_several =
            |at: usize| tree[at].widget.multiple || matches!(tree[at].role, Role::MenuItemCheckbox | Role::Checkbox);
        self.takes_several |= self.control.node().widget.multiple
            || options
                .first()
                .is_some_and(|first| lineage(tree, *first).chain(tree.descendants(*first)).any(says_several));
    }

    fn is_inline(&self) -> bool {
        matches!(self.options, Options::Inside)
    }

    fn is_open(&self) -> bool {
        let Some(at) = self.control.find(&self.tree) else { return false };
        let said = self.tree[at].expanded == Some(true);
        // What a choice has brought up elsewhere is no list, even if it repeats that choice.
        let is_listed = |(at, name): &(usize, String)| {
            self.wanted.listed.contains(name) && (is_option(&self.tree[*at]) || !self.wanted.names.contains(name))
        };
        let is_drawn = || self.options.with_names(&self.tree, self.control, &self.wanted).iter().any(is_listed);
        self.is_inline() || said || (!self.says_when_open && is_drawn())
    }

    fn find(&self, name: &str) -> Result<Vec<usize>> {
        self.options.named(&self.tree, self.control, name)
    }

    fn is_marked(&self, name: &str) -> bool {
        self.find(name).is_ok_and(|found| found.iter().any(|at| is_chosen(&self.tree, self.control, *at)))
    }

    /// The folded choices that the control shows.
    fn shown(&self) -> Vec<String> {
        self.control.find(&self.tree).map(|at| shown_choices(&self.tree, at, &self.wanted.listed)).unwrap_or_default()
    }

    fn has_chip(&self, name: &str) -> bool {
        let chips = self.control.find(&self.tree).map(|at| chips(&self.tree, at)).unwrap_or_default();
        chips.iter().any(|chip| chip.remove.is_some() && fold(&self.tree[chip.words].text) == fold(name))
    }

    fn send_to_control(&mut self, gesture: &Gesture) -> Result<()> {
        self.actor.send_to_control(self.control, self.tree.clone(), gesture)?;
        self.look()
    }

    fn open(&mut self) -> Result<()> {
        if self.is_open() {
            return Ok(());
        }
        self.options = Options::after(&self.tree);
        let find = |tree: &Snapshot| self.control.require(tree).map(|at| part_that_opens(tree, at));
        let wanted = format!("to open {}", self.control.name());
        self.actor.send_to((self.control, self.tree.clone()), (&Gesture::CLICK, &wanted), find)?;
        self.look()?;
        // A click on a field that takes text may only place the caret.
        if self.options.all(&self.tree, self.control).is_empty() && !self.is_open() && self.control.node().editable {
            if_supported(self.send_to_control(&Gesture::Press(key("ArrowDown"))))?;
        }
        Ok(())
    }

    /// Closes a list that would be in the way of the next step, unless it has a button of its own, such as Apply.
    fn close(&mut self) -> Result<()> {
        let tree = self.tree.clone();
        let is_own_button = |at: &usize| {
            tree[*at].role == Role::Button
                && tree.text(*at).chars().any(char::is_alphanumeric)
                && !self.wanted.listed.contains(&fold(&tree.label(*at)))
                && tree.ancestors(*at).any(|up| tree[up].role == Role::Dialog && !self.control.was_inside(tree[up].id))
        };
        if self.is_inline() || !self.is_open() || self.options.parts(&tree, self.control).iter().any(is_own_button) {
            return Ok(());
        }
        if_supported(self.actor.press(&tree, "Escape")).map(drop)
    }

    /// Sees that an option is chosen.
    fn turn_on(&mut self, name: &str, click: &Gesture) -> Result<()> {
        let lists_chips = self.control.find(&self.tree).is_some_and(|at| chip_list(&self.tree, at).is_some());
        if self.has_chip(name) || (lists_chips && self.is_chip(&fold(name))) {
            return Ok(());
        }
        let was_shown = self.shown().contains(&fold(name));
        self.bring_up(name)?;
        let is_typed = self.control.node().editable && self.control.node().value.as_deref() != Some("");
        if self.is_marked(name) && (self.takes_several || self.is_inline() || (was_shown && !is_typed)) {
            return Ok(());
        }
        self.click(name, click)?;
        // A list that marks nothing has taken the click for a wish to remove the choice.
        if was_shown && self.control.find(&self.tree).is_some() && !self.shown().contains(&fold(name)) && !is_typed {
            self.bring_up(name)?;
            self.click(name, click)?;
        }
        Ok(())
    }

    fn click(&mut self, name: &str, click: &Gesture) -> Result<()> {
        let find = |tree: &Snapshot| self.options.one(tree, self.control, name);
        let is_command = find(&self.tree).is_ok_and(|at| {
            let option = lineage(&self.tree, at).find(|up| is_option(&self.tree[*up])).unwrap_or(at);
            matches!(self.tree[option].role, Role::MenuItem | Role::Link | Role::Button)
        });
        self.actor.send_to((self.control, self.tree.clone()), (click, &format!("to choose {}", quote(name))), find)?;
        self.is_command = is_command && self.control.node().role != Role::Combobox;
        self.look_after_choice()
    }

    /// Opens the list, and searches or scrolls it until it draws an option. If it never does, the click says so.
    fn bring_up(&mut self, name: &str) -> Result<()> {
        self.open()?;
        if !self.find(name)?.is_empty() {
            return Ok(());
        }
        let is_declared = self.says_when_open
            || self.options.all(&self.tree, self.control).iter().any(|at| is_option(&self.tree[*at]));
        if Kind::of(&self.control.before, self.control.at) == Kind::Button
            && self.control.node().expanded.is_none()
            && !is_declared
        {
            let message = format!("`select` does not work on {}: a click on it opened no list", self.control.name());
            return Err(Error::new(Code::InvalidArgs, message).hint("use `click`"));
        }
        // A field that had the whole name typed into it would show that name even if the choice were lost.
        let start = name.char_indices().last().map_or("", |(at, _)| name[..at].trim_end());
        if self.control.node().editable && !start.is_empty() && self.search(start)? && !self.find(name)?.is_empty() {
            return Ok(());
        }
        if self.search(name)? {
            // A list may search by something other than the names, and one that is still loading has nothing to scroll.
            if !self.find(name)?.is_empty() || !self.waited_in_vain(name)? {
                return Ok(());
            }
            self.search("")?;
        }
        for direction in [Direction::Down, Direction::Up] {
            self.scroll_for(name, direction)?;
        }
        Ok(())
    }

    /// Gives the results of a search some time to come. True if they did not.
    fn waited_in_vain(&mut self, name: &str) -> Result<bool> {
        let until = self.actor.observer.device.within(self.actor.observer.settings.load_time);
        while self.find(name)?.is_empty() && !until.passed() {
            self.actor.observer.wait(crate::observer::POLL)?;
            self.look()?;
        }
        Ok(self.find(name)?.is_empty())
    }

    /// Types into the control, or into a field that its list has brought up. False if there is neither.
    fn search(&mut self, text: &str) -> Result<bool> {
        let field = |tree: &Snapshot| {
            let own = self.control.find(tree).into_iter().flat_map(|at| at..tree.descendants(at).end);
            let is_open_anywhere = matches!(self.options, Options::Anywhere);
            let parts =
                self.options.parts(tree, self.control).into_iter().filter(|at| !is_open_anywhere || tree[*at].focused);
            parts.chain(own).find(|at| tree[*at].editable && tree[*at].is_present())
        };
        if field(&self.tree).is_none() {
            return Ok(false);
        }
        let gesture = Gesture::Fill { text: Entry::Plain(text.into()), reads_as: None };
        let find =
            |tree: &Snapshot| field(tree).ok_or_else(|| Error::new(Code::TargetMissing, "no field to search in"));
        self.actor.send_to(
            (self.control, self.tree.clone()),
            (&gesture, &format!("to search for {}", quote(text))),
            find,
        )?;
        self.look().map(|()| true)
    }

    /// Scrolls a list that draws only the options in view, until it draws this one or its end is reached.
    fn scroll_for(&mut self, name: &str, direction: Direction) -> Result<()> {
        let drawn = |list: &Self| -> Vec<_> {
            let place = |at: usize| (list.tree.label(at), list.tree[at].bounds);
            list.options.all(&list.tree, list.control).into_iter().map(place).collect()
        };
        let mut unmoved = 0;
        for _ in 0..MAX_SCROLLS {
            let tree = self.tree.clone();
            let mut in_view = self.options.all(&tree, self.control);
            in_view.retain(|at| tree[*at].is_on_screen());
            // One more try after the end seems reached lets a list that loads lazily grow.
            let (Some(middle), true) = (in_view.get(in_view.len() / 2), unmoved < 2 && self.find(name)?.is_empty())
            else {
                return Ok(());
            };
            let (before, target) = (drawn(self), target_at(&tree, *middle, None)?);
            let scrolled =
                self.actor.send(&tree, &[], |adapter, deadline| adapter.scroll(Some(target), direction, deadline));
            if !if_supported(scrolled.map(drop))? {
                return Ok(());
            }
            self.look()?;
            unmoved = if drawn(self) == before { unmoved + 1 } else { 0 };
        }
        Err(Error::new(Code::LimitExceeded, format!("no option {} in {MAX_SCROLLS} screens of the list", quote(name)))
            .hint("narrow the list first, or scroll it and `click` the option"))
    }

    /// Takes back the earlier choices of a list that takes several. Each is tried once, and reading back does the rest.
    fn turn_off_others(&mut self) -> Result<()> {
        let mut tried = self.wanted.names.clone();
        let has_all =
            |list: &Self| list.wanted.names.iter().all(|name| list.is_marked(name) || list.shown().contains(name));
        if self.takes_several && !has_all(self) {
            self.open()?;
        }
        if self.control.find(&self.tree).is_none() || !(self.takes_several || has_all(self)) {
            return Ok(());
        }
        loop {
            let marked = if self.takes_several {
                self.options.marked(&self.tree, self.control, &self.wanted)
            } else {
                Vec::new()
            };
            let shown = self.shown().into_iter().filter(|name| {
                self.has_chip(name) || self.wanted.listed.contains(name) || self.takes_several && self.is_chip(name)
            });
            let Some(other) = marked.into_iter().chain(shown).find(|name| !tried.contains(name)) else { return Ok(()) };
            self.turn_off(&other)?;
            tried.push(other);
        }
    }

    fn is_chip(&self, name: &str) -> bool {
        self.chip(&self.tree, name).is_some()
    }

    fn chip(&self, tree: &Snapshot, name: &str) -> Option<crate::choices::Chip> {
        chips(tree, self.control.find(tree)?).into_iter().find(|chip| fold(&tree[chip.words].text) == name)
    }

    fn remove_chip(&mut self, name: &str) -> Result<()> {
        let find = |list: &Self| list.chip(&list.tree, name).and_then(|chip| chip.remove);
        // An open list may cover the chips, or shut off all but itself.
        if find(self).is_some_and(|at| self.tree[at].inert || self.tree[at].covered_by.is_some()) {
            self.close()?;
            self.look_after_choice()?;
        }
        let Some(at) = find(self) else { return Ok(()) };
        // A chip that is one button is removed with a key.
        let is_whole_chip = fold(&self.tree.text(at)).contains(name);
        let gesture = if is_whole_chip { Gesture::Press(key("Delete")) } else { Gesture::CLICK };
        let id = self.tree[at].id;
        let find =
            |tree: &Snapshot| tree.position(id).ok_or_else(|| Error::new(Code::TargetMissing, "no button for that"));
        let wanted = format!("to remove {}", quote(name));
        self.actor.send_to((self.control, self.tree.clone()), (&gesture, &wanted), find)?;
        self.look_after_choice()
    }

    fn turn_off(&mut self, name: &str) -> Result<()> {
        if self.has_chip(name) && !self.is_marked(name) {
            return self.remove_chip(name);
        }
        if self.wanted.names.is_empty() && !self.takes_several && !self.is_chip(name) {
            return Err(Error::new(Code::InvalidArgs, format!("{} takes exactly one choice", self.control.name()))
                .hint("name an option, or click the button that clears it"));
        }
        self.bring_up(name)?;
        if self.find(name)?.is_empty() {
            return Ok(());
        }
        self.click(name, &Gesture::CLICK)?;
        // Where a plain click replaces the choice, it has made this the only one.
        if self.is_inline() && self.is_marked(name) {
            self.click(name, &adding_click()?)?;
        }
        Ok(())
    }
}

/// Where to click a drop-down. With chips inside it, a point that is picked blindly may be on the cross that removes one.
fn part_that_opens(tree: &Snapshot, control: usize) -> usize {
    let parts = || tree.descendants(control).filter(|at| tree[*at].is_present() && is_inner_text(tree, control, *at));
    if !parts().any(|at| is_cross(&tree[at].text)) {
        return control;
    }
    let words = || parts().find(|at| tree[*at].text.chars().any(char::is_alphanumeric) && !is_cross(&tree[*at].text));
    parts().find(|at| tree[*at].editable).or_else(words).unwrap_or(control)
}

/// The click that adds to a choice or takes from it, where a plain one replaces it.
fn adding_click() -> Result<Gesture> {
    Ok(Gesture::Click { button: uiproof_core::Button::Left, count: 1, modifiers: vec!["Mod".parse()?] })
}
