//! Widgets that lie over others in the same window.
//!
//! The hit tests of GTK 3 and Qt name the lowest of the widgets at a point, and GTK 4's names none. But all three paint
//! siblings in the order of the tree, so a later one lies over an earlier one. A control is opaque. Whether a plain panel
//! is, only the pixels tell.

use uiproof_core::text::quote;
use uiproof_core::{Rect, Result, Role, Unseen};
use uiproof_support::pixels::Pixels;
use uiproof_support::words;

use super::atspi::Toolkit;
use super::translate::name;
use super::tree::subtree;
use super::walk::Item;

/// More siblings than this are the entries of a list, which do not overlap.
const MAX_SIBLINGS: usize = 200;

fn is_opaque(role: Role) -> bool {
    use Role::*;
    matches!(role, Button | Combobox | Textbox | SpinButton | Table | Tree | Listbox)
}

pub(super) fn draws_words(item: &Item) -> bool {
    use Role::*;
    // The other roles leave their words to their children, if they have any.
    let keeps_them = matches!(item.role, Text | Heading | Button | Checkbox | Radio | Link | Cell);
    (keeps_them || item.children.is_empty() && words::are_drawn_by(item.role))
        && !item.text.as_ref().unwrap_or(&item.name).trim().is_empty()
}

pub(super) fn holds(outer: Rect, inner: Rect) -> bool {
    outer.intersection(&inner) == Some(inner)
}

/// The part of an element that is in view.
pub(super) fn shown_area(item: &Item) -> Option<Rect> {
    let area = item.bounds.filter(|_| item.unseen.is_none() && !item.scrolled_out)?;
    area.intersection(&item.clip.unwrap_or(area))
}

/// Notes what lies over each element, and marks those that cannot be seen for it.
/// `photograph` gives the pixels of an area of an element's window, if nothing else lies over that.
pub(super) fn find(
    items: &mut [Item],
    toolkit: Toolkit,
    photograph: impl Fn(&[Item], usize, Rect) -> Result<Option<Pixels>>,
) -> Result<()> {
    // AccessKit's order is that in which the app declares its widgets.
    if toolkit == Toolkit::AccessKit {
        return Ok(());
    }
    for parent in 1..items.len() {
        if !(2..=MAX_SIBLINGS).contains(&items[parent].children.len()) || items[parent].row_based {
            continue;
        }
        let is_layer = |at: &&usize| {
            items[**at].in_popup == items[parent].in_popup
                && !matches!(items[**at].role, Role::ScrollBar | Role::Tooltip)
        };
        let layers = items[parent].children.iter().filter(is_layer);
        let layers = Vec::from_iter(layers.filter_map(|at| Some((*at, shown_area(&items[*at])?))));
        for (place, (upper, upper_area)) in layers.iter().enumerate() {
            for (lower, lower_area) in &layers[..place] {
                if let Some(overlap) =
                    upper_area.intersection(lower_area).filter(|area| area.width.min(area.height) > 4.0)
                {
                    items[*lower].overlaid.push(overlap);
                    let pixels = |items: &[Item]| photograph(items, *lower, overlap);
                    lay_over(items, (*lower, *upper, overlap), toolkit, &pixels)?;
                }
            }
        }
    }
    Ok(())
}

fn lay_over(
    items: &mut [Item],
    (lower, upper, overlap): (usize, usize, Rect),
    toolkit: Toolkit,
    photograph: &dyn Fn(&[Item]) -> Result<Option<Pixels>>,
) -> Result<()> {
    let in_overlap = |items: &[Item], top: usize| -> Vec<(usize, Rect)> {
        let parts = subtree(items, top).into_iter().filter(|at| items[*at].in_popup == items[top].in_popup);
        let parts = parts.filter_map(|at| Some((at, shown_area(&items[at])?)));
        parts.filter(|(_, area)| area.intersection(&overlap).is_some()).collect()
    };
    let describe = |item: &Item| match (item.role, name(item, toolkit)) {
        (Role::Generic, name) if name.is_empty() => "a panel".to_owned(),
        (Role::Generic, name) => format!("group {}", quote(&name)),
        (role, name) => format!("{role} {}", quote(&name)),
    };
    let above = in_overlap(items, upper);
    let opaque = above.iter().filter(|(at, _)| is_opaque(items[*at].role));
    let opaque = Vec::from_iter(opaque.map(|(at, area)| (*area, describe(&items[*at]))));
    let drawn_above =
        Vec::from_iter(above.iter().filter(|(at, _)| items[*at].role != Role::Generic).map(|(_, area)| *area));
    let mut picture = None;
    for (at, area) in in_overlap(items, lower) {
        let covers = opaque.iter().filter(|(cover, _)| cover.intersection(&area).is_some());
        items[at].covers.extend(covers.cloned());
        let mut hider = opaque.iter().find(|(cover, _)| holds(*cover, area)).map(|(_, name)| name.clone());
        if hider.is_none() && holds(overlap, area) && draws_words(&items[at]) {
            if picture.is_none() {
                picture = Some(photograph(items)?);
            }
            let is_blank = picture.iter().flatten().any(|pixels| pixels.is_one_colour(area, &drawn_above));
            hider = is_blank.then(|| describe(&items[upper]));
        }
        items[at].unseen = hider.map(Unseen::Behind);
    }
    Ok(())
}
