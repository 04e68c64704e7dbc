//! Masks: the parts of a picture that a comparison leaves out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uiproof_core::{Code, Error, Locator, Mask, Node, Rect, Result, Role, Snapshot, Unseen};

use crate::elements::relative;
use crate::patch::{Patch, without};

/// The masks of one picture, in logical units from its top left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Masks {
    /// What each mask hides, by the mask's description.
    masks: BTreeMap<String, Vec<Rect>>,
    /// Where a dialog lies over a masked element, and is compared all the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Rect>,
}

impl Masks {
    /// Finds `masks` in `tree`, for a picture of `frame` that has `scale` pixels to the unit.
    pub fn find(masks: &[Mask], volatile: &[Rect], tree: &Snapshot, frame: Rect, scale: f64) -> Result<Masks> {
        let patch = |rect: &Rect| Patch::around(&relative(*rect, frame), scale);
        let whole = Patch::nearest(&relative(frame, frame), scale);
        let mut found = BTreeMap::from([("system".to_owned(), volatile.iter().map(patch).collect::<Vec<_>>())]);
        let mut dialogs = Vec::new();
        for mask in masks {
            match mask {
                Mask::Rect(rect @ Rect { x, y, width, height }) => {
                    let (name, patch) = (format!("{x},{y} {width}×{height}"), Patch::around(rect, scale));
                    if !patch.touches(whole) || !(x + y + width + height).is_finite() {
                        let size = format!("{:.0}×{:.0}", frame.width, frame.height);
                        return Err(Error::new(
                            Code::InvalidArgs,
                            format!("the mask {name} covers nothing of the {size} picture"),
                        )
                        .hint("give x, y, width and height in logical units from the picture's top left"));
                    }
                    found.insert(name, vec![patch]);
                }
                Mask::Element(locator) => {
                    let hidden = found.entry(locator.to_string()).or_default();
                    for (at, bounds) in matches(tree, locator)? {
                        let above: Vec<Patch> =
                            lying_over(tree, at).map(|over| patch(&over).within(patch(&bounds))).collect();
                        if tree[at].unseen.is_none() {
                            hidden.extend(without(vec![patch(&bounds)], &above));
                        }
                        dialogs.extend(above);
                    }
                }
            }
        }
        let all: Vec<Patch> = found.values().flatten().copied().collect();
        if without(vec![whole], &all).is_empty() {
            return Err(Error::new(
                Code::InvalidArgs,
                "the masks cover the whole picture, so nothing would be compared",
            )
            .hint("mask only what changes by itself"));
        }
        let rects = |patches: Vec<Patch>| {
            patches
                .into_iter()
                .filter(|patch| patch.touches(whole))
                .map(|patch| patch.within(whole).to_rect(scale))
                .collect()
        };
        found.retain(|name, patches| name != "system" || !patches.is_empty());
        let masks = found.into_iter().map(|(name, patches)| (name, rects(patches))).collect();
        Ok(Masks { masks, dialogs: rects(without(dialogs, &all)) })
    }

    /// Everything that is hidden.
    pub fn rects(&self) -> impl Iterator<Item = Rect> + '_ {
        self.masks.values().flatten().copied()
    }

    /// What to leave out against an `earlier` picture: each of today's masks, where it is and where it was.
    pub fn against(&self, earlier: &Masks, scale: f64) -> Vec<Patch> {
        let patch = |rect: &Rect| Patch::around(rect, scale);
        let hidden =
            self.masks.iter().flat_map(|(name, now)| now.iter().chain(earlier.masks.get(name).into_iter().flatten()));
        let dialogs: Vec<Patch> = self.dialogs.iter().chain(&earlier.dialogs).map(patch).collect();
        without(hidden.map(patch).collect(), &dialogs)
    }
}

/// What a mask matches, also behind a dialog.
fn matches(tree: &Snapshot, locator: &Locator) -> Result<Vec<(usize, Rect)>> {
    let drawn = |node: &Node| matches!(node.unseen, None | Some(Unseen::Behind(_)));
    let found = tree.find_among(locator, &drawn)?;
    let placed: Vec<_> = found.into_iter().filter_map(|at| Some((at, tree[at].bounds?))).collect();
    if placed.is_empty() {
        return Err(Error::new(Code::InvalidArgs, format!("the mask {locator} matches nothing"))
            .nearest(tree.nearest(locator, 3).into_iter().map(|at| tree.line(at)).collect())
            .hint("correct the locator, or remove the mask"));
    }
    Ok(placed)
}

/// The bounds of the dialogs, menus and other proven covers that are not beneath the node at `masked`.
fn lying_over(tree: &Snapshot, masked: usize) -> impl Iterator<Item = Rect> + '_ {
    use Role::{Alert, AlertDialog, Dialog, Keyboard, Menu, Tooltip};
    let lies_over = move |at: &usize| {
        let node = &tree[*at];
        let related = *at == masked || tree.descendants(*at).contains(&masked) || tree.descendants(masked).contains(at);
        let beneath = node.unseen.is_some() || node.inert && !tree[masked].inert;
        let floats = node.modal || matches!(node.role, Alert | AlertDialog | Dialog | Keyboard | Menu | Tooltip);
        let named = || {
            tree[masked]
                .covered_by
                .as_ref()
                .is_some_and(|cover| !tree.label(*at).is_empty() && *cover == tree.describe(*at))
        };
        !related && !beneath && (floats || named())
    };
    (0..tree.nodes().len()).filter(lies_over).filter_map(|at| tree[at].bounds)
}
