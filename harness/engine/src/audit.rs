//! `accessible`: the faults that a tree shows for people who use assistive technology, or who see or aim less well.

use std::collections::HashMap;

use uiproof_core::text::{quote, tidy};
use uiproof_core::{Audit, Code, Error, Fact, Node, Point, Rect, Result, Role, Rule, Snapshot, Unseen};

use crate::resolve;

/// WCAG 2.2, criterion 2.5.8.
const MIN_TARGET: f64 = 24.0;
/// WCAG 2.2, criterion 1.4.3.
const MIN_CONTRAST: f64 = 4.5;
const MIN_CONTRAST_OF_LARGE_TEXT: f64 = 3.0;
/// No Android screen is narrower, in dp.
const NARROWEST_SCREEN: f64 = 320.0;
/// Layout rounds to fractions of a unit.
const ROUNDING: f64 = 0.1;
/// The most findings of one rule that a message lists.
const MAX_LISTED: usize = 50;

struct Finding {
    rule: Rule,
    at: usize,
    what: String,
}

/// `Ok` if the audit finds nothing on a tree that was read completely.
pub(crate) fn judge(audit: &Audit, tree: &Snapshot) -> Result<()> {
    let mut is_covered = vec![audit.root.is_none(); tree.nodes().len()];
    if let Some(root) = &audit.root {
        let at = resolve::one(tree, root)?;
        is_covered[at..tree.descendants(at).end].fill(true);
    }
    for except in &audit.except {
        for at in tree.find_among(except, &|_| true)? {
            is_covered[at..tree.descendants(at).end].fill(false);
        }
    }
    let mut findings: Vec<Finding> =
        (0..tree.nodes().len()).flat_map(|at| of_node(tree, at)).chain(small_targets(tree)).collect();
    findings.retain(|finding| is_covered[finding.at] && !audit.ignored.contains(&finding.rule));
    if findings.is_empty() {
        return resolve::complete(tree).and_then(|()| is_large_at_any_density(audit, tree, &is_covered));
    }
    findings.sort_by_key(|finding| finding.rule as usize);
    let mut message = format!("{} finding{}", findings.len(), if findings.len() == 1 { "" } else { "s" });
    for of_rule in findings.chunk_by(|a, b| a.rule == b.rule) {
        for Finding { rule, at, what } in of_rule.iter().take(MAX_LISTED) {
            message += &format!("\n{rule}: {} {what}", describe(tree, *at));
        }
        if of_rule.len() > MAX_LISTED {
            message += &format!("\n{}: … and {} more", of_rule[0].rule, of_rule.len() - MAX_LISTED);
        }
    }
    Err(Error::new(Code::CheckFailed, message)
        .hint("fix each, or leave out an element with `except` or a rule with `ignore`"))
}

/// Where bounds are in pixels of an unknown density, a target is known to be large enough only if it is at the highest.
fn is_large_at_any_density(audit: &Audit, tree: &Snapshot, is_covered: &[bool]) -> Result<()> {
    let mut gaps = tree.nodes().iter().filter_map(|node| node.unreported.as_ref());
    let Some(gap) = gaps.find(|gap| gap.fact == Fact::Density && !audit.ignored.contains(&Rule::TargetSize)) else {
        return Ok(());
    };
    let density = (tree.viewport.width.min(tree.viewport.height) / NARROWEST_SCREEN).max(1.0);
    let scaled = |own: Rect| Rect::new(own.x / density, own.y / density, own.width / density, own.height / density);
    let dense = tree.with_nodes(|nodes| nodes.iter_mut().for_each(|node| node.bounds = node.bounds.map(scaled)));
    let Some(small) = small_targets(&dense).into_iter().find(|finding| is_covered[finding.at]) else { return Ok(()) };
    Err(Error::new(Code::NotRuledOut, format!("{} may be too small, as {}", describe(tree, small.at), gap.why))
        .hint("measure it, and then leave it out with `except`, or the rule with `ignore`"))
}

/// An element that may have no name, by all else that helps to find it.
fn describe(tree: &Snapshot, at: usize) -> String {
    let node = &tree[at];
    let marks = [("id", &node.test_id), ("to", &node.url)].into_iter().filter(|(_, text)| !text.is_empty());
    let place = node.bounds.map(|bounds| format!("at {:.0},{:.0}", bounds.center().x, bounds.center().y));
    let marks: Vec<String> = marks.map(|(kind, text)| format!("{kind} {}", quote(text))).chain(place).collect();
    format!("{} ({})", resolve::in_context(tree, at), marks.join(", "))
}

fn of_node(tree: &Snapshot, at: usize) -> impl Iterator<Item = Finding> {
    let node = &tree[at];
    let (access, is_named) = (node.access.unwrap_or_default(), || has_name(tree, at));
    let found = |rule, what: &str| Some(Finding { rule, at, what: what.to_owned() });
    let about_name = if access.hidden {
        // What is drawn as nothing is a guard that hands the focus on, as around a dialog.
        let is_reached = access.focusable && !node.inert && matches!(node.unseen, None | Some(Unseen::OffScreen));
        found(Rule::HiddenFocus, "takes the focus, but is hidden from assistive technology").filter(|_| is_reached)
    } else if !node.is_present() {
        None
    } else if is_field(node) {
        found(Rule::FieldLabel, "has no label").filter(|_| !is_named())
    } else if is_target(node) {
        found(Rule::ControlName, "has no name").filter(|_| !is_named())
    } else if node.role == Role::Image {
        // A native control's icon is a node of its own, and needs no name besides the control's.
        let is_icon = || node.access.is_none() && tree.ancestors(at).any(|outer| tree[outer].is_control());
        found(Rule::ImageName, "has no name").filter(|_| tree.label(at).is_empty() && !is_icon())
    } else {
        None
    };
    about_name.into_iter().chain(low_contrast(tree, at))
}

fn is_field(node: &Node) -> bool {
    use Role::*;
    matches!(node.role, Textbox | Searchbox | Combobox | Listbox | Slider | SpinButton | Checkbox | Radio | Switch)
}

/// Whether it is offered as a control. On the web, a pointer in the shape of a hand does not make one.
fn is_target(node: &Node) -> bool {
    is_control_role(node.role) || (node.clickable && node.access.is_none_or(|access| access.focusable))
}

fn is_control_role(role: Role) -> bool {
    Node { role, ..Node::default() }.is_control()
}

fn has_name(tree: &Snapshot, at: usize) -> bool {
    let (node, says) = (&tree[at], |text: &str| !tidy(text).is_empty());
    let is_labelled = || tree.nodes().iter().any(|label| label.label_for == Some(node.id));
    let has_words = || {
        let mut parts = tree.nodes()[at..tree.descendants(at).end].iter();
        parts.any(|part| part.access.is_none_or(|access| !access.hidden) && (says(&part.name) || says(&part.text)))
    };
    // A browser's names are complete. A native screen reader makes one up from a hint, a label or the content.
    says(&node.name)
        || match node.access {
            Some(_) => !is_control_role(node.role) && has_words(),
            None => says(&node.placeholder) || is_labelled() || (!node.editable && has_words()),
        }
}

fn low_contrast(tree: &Snapshot, at: usize) -> Option<Finding> {
    let node = &tree[at];
    let needed =
        if node.access.is_some_and(|access| access.large_text) { MIN_CONTRAST_OF_LARGE_TEXT } else { MIN_CONTRAST };
    let contrast = node.contrast.filter(|contrast| *contrast < needed && node.is_present())?;
    // WCAG exempts what is disabled, and a lone symbol is usually an icon or a separator.
    let is_exempt =
        node.disabled || tree[resolve::control_of(tree, at)].disabled || !node.text.contains(char::is_alphanumeric);
    (!is_exempt).then(|| Finding {
        rule: Rule::Contrast,
        at,
        what: format!("has a contrast of {contrast:.2}, and needs {needed}"),
    })
}

/// The controls that are too small and too near to another: a circle of the least size around each must touch no other
/// control, nor the circle of another small one.
fn small_targets(tree: &Snapshot) -> Vec<Finding> {
    let is_aimed_at = |node: &Node| is_target(node) && node.is_present() && !node.disabled && node.covered_by.is_none();
    let targets: Vec<(usize, Rect)> = (0..tree.nodes().len())
        .filter_map(|at| Some((at, tree[at].bounds.filter(|bounds| is_aimed_at(&tree[at]) && !bounds.is_empty())?)))
        .collect();
    // Targets by the horizontal bands that they come near, so that each is compared with only a few.
    let band = |y: f64| (y.clamp(-1e6, 1e6) / (4.0 * MIN_TARGET)).floor() as i64;
    let mut bands: HashMap<i64, Vec<(usize, Rect)>> = HashMap::new();
    for (at, bounds) in &targets {
        for near in band(bounds.y - MIN_TARGET)..=band(bounds.bottom() + MIN_TARGET) {
            bands.entry(near).or_default().push((*at, *bounds));
        }
    }
    let finding = |(at, own): &(usize, Rect)| {
        let crowds = |(other, bounds): &&(usize, Rect)| {
            // One that lies over or around it is on another layer, or is its row.
            let is_beside = other != at && !bounds.contains(own.center()) && !own.contains(bounds.center());
            let is_near = distance(own.center(), bounds) < MIN_TARGET / 2.0 - ROUNDING
                || (is_small(bounds) && distance(own.center(), &dot(bounds.center())) < MIN_TARGET - ROUNDING);
            is_near && is_beside && scroller(tree, *at) == scroller(tree, *other)
        };
        let (other, _) = bands.get(&band(own.center().y))?.iter().find(crowds)?;
        let what = format!("is {:.0}×{:.0}, and too near to {}", own.width, own.height, tree.describe(*other));
        (!is_in_sentence(tree, *at) && !is_cut_off(tree, *at, own)).then_some(Finding {
            rule: Rule::TargetSize,
            at: *at,
            what,
        })
    };
    targets.iter().filter(|(_, bounds)| is_small(bounds)).filter_map(finding).collect()
}

fn is_small(bounds: &Rect) -> bool {
    bounds.width.min(bounds.height) < MIN_TARGET - ROUNDING
}

fn dot(Point { x, y }: Point) -> Rect {
    Rect::new(x, y, 0.0, 0.0)
}

fn distance(Point { x, y }: Point, to: &Rect) -> f64 {
    (to.x - x).max(x - to.right()).max(0.0).hypot((to.y - y).max(y - to.bottom()).max(0.0))
}

fn scroller(tree: &Snapshot, at: usize) -> Option<usize> {
    tree.ancestors(at).find(|outer| tree[*outer].scrollable)
}

/// Whether it is a link among other words, whose size is set by their line.
fn is_in_sentence(tree: &Snapshot, at: usize) -> bool {
    let is_words =
        |part: usize| tree[part].inline && !tree[part].is_control() && tree.text(part).contains(char::is_alphanumeric);
    let line = tree.ancestors(at).find(|outer| !tree[*outer].inline);
    let outside = |part: &usize| *part != at && !tree.descendants(*part).contains(&at);
    tree[at].inline
        && tree.parent(at).into_iter().chain(line).any(|outer| tree.children(outer).filter(outside).any(is_words))
}

/// Native platforms give only the part of a row that has been scrolled into view.
fn is_cut_off(tree: &Snapshot, at: usize, own: &Rect) -> bool {
    let view = scroller(tree, at).and_then(|outer| tree[outer].bounds).filter(|_| tree[at].access.is_none());
    view.is_some_and(|view| {
        (own.height < MIN_TARGET && (own.y <= view.y || own.bottom() >= view.bottom()))
            || (own.width < MIN_TARGET && (own.x <= view.x || own.right() >= view.right()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(depth: u32, role: Role, name: &str, (y, height): (f64, f64)) -> Node {
        Node { depth, role, name: name.into(), bounds: Some(Rect::new(0.0, y, 200.0, height)), ..Node::default() }
    }

    #[test]
    fn a_native_control_is_named_by_its_content_and_not_by_its_value() {
        let nodes = vec![
            Node { scrollable: true, ..node(0, Role::List, "", (0.0, 400.0)) },
            Node { clickable: true, ..node(1, Role::Generic, "", (0.0, 10.0)) },
            node(2, Role::Image, "", (0.0, 10.0)),
            Node { text: "A row that is half scrolled out".into(), ..node(2, Role::Text, "", (0.0, 10.0)) },
            node(1, Role::Button, "", (10.0, 48.0)),
            Node { editable: true, text: "Ada".into(), ..node(1, Role::Textbox, "", (60.0, 48.0)) },
            Node { editable: true, placeholder: "Email".into(), ..node(1, Role::Textbox, "", (110.0, 48.0)) },
            node(1, Role::Button, "Undo", (158.0, 16.0)),
            node(1, Role::Button, "Alone", (250.0, 16.0)),
            node(1, Role::Image, "", (300.0, 48.0)),
        ];
        let error = judge(&Audit::default(), &Snapshot::new(Rect::new(0.0, 0.0, 400.0, 800.0), nodes)).unwrap_err();
        let found: Vec<&str> = error.message.lines().map(|line| line.split(" in list").next().unwrap()).collect();
        let wanted = [
            r#"control-name: button"#,
            r#"field-label: textbox "Ada""#,
            "image-name: image",
            r#"target-size: button "Undo""#,
        ];
        assert_eq!((found[0], &found[1..]), ("4 findings", &wanted[..]));
    }
}
