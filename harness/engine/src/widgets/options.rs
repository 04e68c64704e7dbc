//! Finding the options of a list that the app draws. They may be anywhere on the screen, and need have no role.

use std::collections::{HashMap, HashSet};

use uiproof_core::text::{fold, quote};
use uiproof_core::{Code, Error, Filter, Node, NodeId, Result, Role, Snapshot};

use crate::choices::{Wanted, chip_list, chips, drawn_words, is_inner_text, is_marked, is_option};
use crate::read_back::Control;
use crate::resolve;

/// Tells a list's options from the rest of the screen.
pub(super) enum Options {
    /// They lie inside the control.
    Inside,
    /// They appeared when it was opened. These nodes could be seen before that.
    Appeared(HashSet<NodeId>),
    /// It was open from the start, so they are known only by their roles and their words.
    Anywhere,
}

impl Options {
    /// For a list that is closed on `tree`.
    pub fn after(tree: &Snapshot) -> Options {
        Options::Appeared(tree.nodes().iter().filter(|node| node.unseen.is_none()).map(|node| node.id).collect())
    }

    /// The positions of all that may be part of the list.
    pub fn parts(&self, tree: &Snapshot, control: &Control<'_>) -> Vec<usize> {
        let at = control.find(tree);
        let present = |part: &usize| tree[*part].is_present();
        if let Options::Inside = self {
            return at.map(|at| tree.descendants(at).filter(present).collect()).unwrap_or_default();
        }
        // What shows the choices is no option.
        let shown = |at: usize| {
            let chips = chips(tree, at).into_iter().flat_map(|chip| [chip.words].into_iter().chain(chip.remove));
            let inner = tree.descendants(at).filter(|inner| is_inner_text(tree, at, *inner));
            chips.chain(drawn_words(tree, at)).chain(inner).chain([at]).collect::<Vec<_>>()
        };
        let shown = at.map(shown).unwrap_or_default();
        let is_listed = |part: usize| lineage(tree, part).any(|up| is_option(&tree[up]));
        let is_new = |part: usize| !matches!(self, Options::Appeared(before) if before.contains(&tree[part].id));
        let chosen = at.and_then(|at| chip_list(tree, at)).map_or(0..0, |list| list..tree.descendants(list).end);
        (0..tree.nodes().len())
            .filter(present)
            .filter(|part| !chosen.contains(part))
            .filter(|part| is_new(*part) && (is_listed(*part) || !shown.contains(part)))
            .collect()
    }

    /// The options that are drawn: those with an option's role, or if there are none, all words.
    pub fn all(&self, tree: &Snapshot, control: &Control<'_>) -> Vec<usize> {
        let parts = self.parts(tree, control);
        let mut with_role: Vec<usize> = parts.iter().copied().filter(|at| is_option(&tree[*at])).collect();
        if !matches!(self, Options::Inside) {
            // Other lists, tabs and radio buttons may be on the screen too, or come with a choice.
            let list_of = |at: usize| {
                tree.ancestors(at).find(|up| matches!(tree[*up].role, Role::Listbox | Role::Menu | Role::Tree))
            };
            let is_usual = |at: usize| !matches!(tree[at].role, Role::Radio | Role::Tab | Role::TreeItem);
            with_role.retain(|at| is_usual(*at) || !matches!(self, Options::Anywhere));
            let middle = control.node().bounds.unwrap_or_default().center();
            let distance = |at: usize| {
                tree[at].bounds.map_or(0.0, |own| (own.center().x - middle.x).hypot(own.center().y - middle.y))
            };
            let nearest = with_role.iter().copied().min_by_key(|at| (!is_usual(*at), distance(*at) as u64));
            with_role.retain(|at| {
                nearest.is_some_and(|nearest| (list_of(*at), is_usual(*at)) == (list_of(nearest), is_usual(nearest)))
            });
        }
        if !with_role.is_empty() || matches!(self, Options::Anywhere) {
            return with_role;
        }
        parts.into_iter().filter(|at| tree[*at].text.chars().any(char::is_alphanumeric)).collect()
    }

    /// The options with this name. One with an option's role goes before other words.
    pub fn named(&self, tree: &Snapshot, control: &Control<'_>, name: &str) -> Result<Vec<usize>> {
        let parts = self.parts(tree, control);
        let ids: HashSet<NodeId> = parts.iter().map(|at| tree[*at].id).collect();
        let mut found = tree.find_among(&Filter::Name(name.into()).into(), &|node: &Node| ids.contains(&node.id))?;
        if found.is_empty() {
            // An option's name may say more than its text, and a style may add to both.
            let says_it = |at: usize| {
                [Some(tree.text(at)), tree[at].widget.own_words.clone()]
                    .iter()
                    .flatten()
                    .any(|text| fold(text) == fold(name))
            };
            found.extend(parts.iter().filter(|at| is_option(&tree[**at]) && says_it(**at)));
        }
        let rank = |at: &usize| match lineage(tree, *at).position(|up| is_option(&tree[up])) {
            Some(0) => 0,
            Some(_) => 1,
            None if lineage(tree, *at).any(|up| matches!(tree[up].role, Role::Cell | Role::ListItem)) => 2,
            None => 3,
        };
        let best = found.iter().map(rank).min();
        Ok(found.into_iter().filter(|at| Some(rank(at)) == best).collect())
    }

    /// The one option with this name.
    pub fn one(&self, tree: &Snapshot, control: &Control<'_>, name: &str) -> Result<usize> {
        match self.named(tree, control, name)?[..] {
            [at] => Ok(at),
            [] => {
                resolve::complete(tree)?;
                let drawn = self.all(tree, control).into_iter().take(5).map(|at| tree.describe(at)).collect();
                Err(Error::new(Code::TargetMissing, format!("no option {}", quote(name))).nearest(drawn))
            }
            ref several => Err(Error::new(Code::AmbiguousTarget, format!("{} options {}", several.len(), quote(name)))
                .hint("open the list, and `click` the one that is meant")),
        }
    }

    /// The options that are drawn, with their folded names. What a style adds to an option comes and goes, so it counts
    /// only if it is asked for or tells two options apart.
    pub fn with_names(&self, tree: &Snapshot, control: &Control<'_>, wanted: &Wanted) -> Vec<(usize, String)> {
        let all = self.all(tree, control);
        let own = |at: usize| tree[at].widget.own_words.as_deref().map_or_else(|| fold(&tree.label(at)), fold);
        let mut uses: HashMap<String, usize> = HashMap::new();
        for at in &all {
            *uses.entry(own(*at)).or_default() += 1;
        }
        let name = |at: usize| {
            let (whole, own) = (fold(&tree.label(at)), own(at));
            if wanted.names.contains(&whole) || uses[&own] > 1 { whole } else { own }
        };
        all.into_iter().map(|at| (at, name(at))).collect()
    }

    /// The folded names of the options that are marked as chosen.
    pub fn marked(&self, tree: &Snapshot, control: &Control<'_>, wanted: &Wanted) -> Vec<String> {
        let named = self.with_names(tree, control, wanted).into_iter();
        named.filter(|(at, _)| is_chosen(tree, control, *at)).map(|(_, name)| name).collect()
    }
}

/// Whether an option's mark says that it is chosen. Where the choices have a list of their own, it may be a highlight.
pub(super) fn is_chosen(tree: &Snapshot, control: &Control<'_>, option: usize) -> bool {
    is_marked(tree, option) && control.find(tree).is_none_or(|at| chip_list(tree, at).is_none())
}

pub(super) fn lineage(tree: &Snapshot, at: usize) -> impl Iterator<Item = usize> + '_ {
    std::iter::once(at).chain(tree.ancestors(at))
}
