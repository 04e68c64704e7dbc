//! Whether a condition holds on one snapshot, or of one event. Nothing here waits.

use std::path::Path;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{
    Claim, Code, Condition, Error, Fact, Locator, Pattern, Result, Snapshot, State, Stream, Verdict, view,
};

use crate::events::{AppEvent, stream_of};
use crate::resolve::{self, control_of, in_context};
use crate::tree_pattern::TreePattern;
use crate::unreported;
use crate::{absence, audit, choices, negation, paint, pop_up, property};

fn failed(found: impl Into<String>) -> Error {
    Error::new(Code::CheckFailed, found)
}

fn shown(text: &str) -> String {
    quote(&shorten(text, 300))
}

fn unless(holds: bool, found: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(failed(found())) }
}

/// Whether the condition is about events, and not about the screen.
pub(crate) fn is_about_events(condition: &Condition) -> bool {
    stream_of(condition) != Stream::Screen
}

/// Whether the condition says that something is not there, which only a settled screen can show.
pub(crate) fn is_absence(condition: &Condition) -> bool {
    match condition {
        Condition::Element { claim, .. } => matches!(claim, Claim::Absent | Claim::Gone | Claim::Count(0)),
        Condition::Not(inner) => !is_absence(inner),
        _ => matches!(condition, Condition::Tokens(_) | Condition::Accessible(_)),
    }
}

/// Refuses a malformed pattern at once. One that is only used when something comes to be compared might never be.
pub(crate) fn validate(condition: &Condition) -> Result<()> {
    match condition {
        Condition::Element {
            claim: Claim::Text(pattern) | Claim::Value(pattern) | Claim::Property(_, Some(pattern)),
            ..
        }
        | Condition::Response { url: pattern, .. }
        | Condition::Url(pattern)
        | Condition::Title(pattern)
        | Condition::Log(pattern) => pattern.matcher().map(drop),
        Condition::Request(pattern) => pattern.validate(),
        Condition::Not(inner) if matches!(**inner, Condition::Looks(_)) => Err(Error::new(
            Code::InvalidArgs,
            "`not` cannot take a picture: one that differs is unknown until it is reviewed",
        )
        .hint("give the other look a baseline of its own")),
        Condition::Not(inner) => validate(inner),
        _ => Ok(()),
    }
}

/// Whether a condition can be seen to hold on a partial tree that was read for something else.
pub(crate) fn is_local(condition: &Condition) -> bool {
    match condition {
        Condition::Element { claim: Claim::Count(_), .. } => false,
        Condition::Element { target, .. } => target.is_local(),
        _ => matches!(condition, Condition::Url(_) | Condition::Title(_)),
    }
}

/// Whether a condition is only that something was there, which a part of a polled screen can show.
pub(crate) fn is_shown_by_a_part(condition: &Condition) -> bool {
    is_local(condition)
        && matches!(
            condition,
            Condition::Element { claim: Claim::Visible | Claim::Text(_) | Claim::Is(State::OnScreen, true), .. }
        )
}

/// Whether a partial tree lacks what the condition needs: the words around a field that may have its value drawn there,
/// or any element with a role that the app may never give.
pub(crate) fn needs_whole(condition: &Condition, tree: &Snapshot) -> bool {
    let is_value = matches!(condition.positive(), Condition::Element { claim: Claim::Value(_), .. });
    tree.partial
        && ((is_value && tree.nodes().iter().any(choices::is_searchable)) || absence::has_twin(condition, tree))
}

/// `Ok` when the condition holds on `tree`. Otherwise the error says what was found, or why it cannot be known.
pub(crate) fn on_tree(condition: &Condition, tree: &Snapshot, root: &Path) -> Result<()> {
    let result = match condition {
        Condition::Element { target, claim } => element(target, claim, tree),
        Condition::Url(url) => unless(url_fits(url, &tree.url)?, || shown(&tree.url)),
        Condition::Title(title) => unless(title.matcher()?.matches(&tree.title), || shown(&tree.title)),
        Condition::Ready { elements, .. } => ready(elements, tree),
        Condition::MatchesTree { root: scope, pattern } => {
            let pattern = TreePattern::load(pattern, root)?;
            let scope = scope.as_ref().map(|scope| resolve::one(tree, scope)).transpose();
            scope.and_then(|scope| match pattern.differences(tree, scope) {
                differences if differences.is_empty() => Ok(()),
                differences => {
                    resolve::complete(tree).and(Err(failed(format!("another tree\n{}", differences.join("\n")))))
                }
            })
        }
        Condition::Accessible(wanted) => audit::judge(wanted, tree),
        Condition::Not(inner) => negation::on_tree(inner, tree, root),
        Condition::Tokens(most) => {
            let tokens = view::tokens(&view::snapshot(tree, &view::Options::all(0)).text);
            // What could not be read may cost more.
            unless(tokens <= *most, || format!("{tokens} tokens")).and_then(|()| resolve::complete(tree))
        }
        _ => Err(Error::new(Code::InvalidArgs, format!("{condition} cannot be judged on a tree"))),
    };
    result.map_err(|mut error| {
        if error.code.verdict() == Verdict::Fail {
            error.code = Code::CheckFailed;
        }
        error
    })
}

fn element(target: &Locator, claim: &Claim, tree: &Snapshot) -> Result<()> {
    let wanted = match claim {
        Claim::Absent | Claim::Gone => 0,
        Claim::Count(count) => *count,
        _ => return of_drawn(target, claim, tree, resolve::one(tree, target)?),
    };
    let found = resolve::seen(tree, target)?;
    if found.len() <= wanted {
        // What could not be read may hold more of them.
        resolve::complete(tree)?;
        pop_up::hides_no_match(tree, target, &found)?;
    }
    if found.len() == wanted {
        return Ok(());
    }
    Err(match found.as_slice() {
        [at] if wanted == 0 => failed(format!("{}, still there", tree.describe(*at))),
        _ => failed(found.len().to_string()).nearest(found.iter().take(5).map(|at| in_context(tree, *at)).collect()),
    })
}

fn of_drawn(target: &Locator, claim: &Claim, tree: &Snapshot, at: usize) -> Result<()> {
    of_one(claim, tree, at).and_then(|()| paint::is_all_shown((target, claim), tree, at))
}

fn of_one(claim: &Claim, tree: &Snapshot, at: usize) -> Result<()> {
    let node = &tree[at];
    match claim {
        Claim::Is(State::Enabled, _) => unreported::is_known(tree, control_of(tree, at), Fact::Enabled)?,
        Claim::Text(_) | Claim::Value(_) => {
            unreported::is_known(tree, at, Fact::Words)?;
            unreported::is_known(tree, control_of(tree, at), Fact::Value)?
        }
        _ => {}
    }
    match claim {
        Claim::Is(state, has) => {
            let at = if matches!(state, State::Checked | State::Enabled) { control_of(tree, at) } else { at };
            let actual = state.of(&tree[at]);
            unless(actual == Some(*has), || match actual {
                Some(actual) => format!("{}, {}", tree.describe(at), state.word(actual)),
                None => format!("{}, neither {} nor {}", tree.line(at), state.word(true), state.word(false)),
            })
        }
        Claim::Text(text) => {
            let (words, wanted) = (tree.text(at), text.strict_matcher()?);
            match node.value.as_deref().filter(|_| words.is_empty() && !node.masked) {
                Some(value) => unless(wanted.matches(value), || shown(value)),
                None => unless(tree.has_text(at, &wanted), || shown(&words)),
            }
        }
        Claim::Value(_) if node.masked => Err(Error::new(Code::Unsupported, "a masked field, whose value is not read")
            .hint("check what the app does with it; `fill` has already compared its length")),
        Claim::Value(value) => choices::has_value(tree, control_of(tree, at), value),
        Claim::Property(wanted, value) => property::judge(node, wanted, value.as_ref()),
        Claim::Visible | Claim::Absent | Claim::Gone | Claim::Count(_) => Ok(()),
    }
}

/// Reports every element that is not ready. A fault that was seen outranks one that cannot be known.
fn ready(elements: &[(String, Locator)], tree: &Snapshot) -> Result<()> {
    let mut problems = Vec::new();
    for (name, locator) in elements {
        let found = resolve::one(tree, locator).and_then(|at| match &tree[at].covered_by {
            Some(cover) => Err(failed(format!("covered by {cover}"))),
            None => unless(!tree[at].inert, || "shut off by a modal dialog".into()),
        });
        match found {
            Err(error) if resolve::may_change(&error) => {
                problems.push((format!("{name}: {locator}: {}", error.message), error))
            }
            other => other?,
        }
    }
    let Some((_, worst)) = problems.iter().rev().max_by_key(|(_, error)| error.code.verdict()) else { return Ok(()) };
    let lines: Vec<&str> = problems.iter().map(|(line, _)| line.as_str()).collect();
    let mut error = worst.clone();
    error.message = format!("{} of {} elements not ready\n{}", lines.len(), elements.len(), lines.join("\n"));
    Err(error)
}

/// What makes a `never` condition hold on `tree`, if anything. Any match counts, however many there are.
pub(crate) fn violation(condition: &Condition, tree: &Snapshot, root: &Path) -> Result<Option<String>> {
    let holds = |result: Result<()>| match result {
        Ok(()) => Ok(true),
        Err(error) if resolve::may_change(&error) => Ok(false),
        Err(error) => Err(error),
    };
    match condition {
        _ if is_about_events(condition) => Ok(None),
        Condition::Element {
            target,
            claim: claim @ (Claim::Visible | Claim::Is(..) | Claim::Text(_) | Claim::Value(_) | Claim::Property(..)),
        } => {
            for at in tree.find_among(target, &|node| node.unseen.is_none())? {
                if holds(of_drawn(target, claim, tree, at))? {
                    return Ok(Some(tree.describe(at)));
                }
            }
            Ok(None)
        }
        _ => Ok(holds(on_tree(condition, tree, root))?.then(|| format!("it was so at {}", shown(&tree.url)))),
    }
}

/// The event in words, if it is what the condition describes.
pub(crate) fn event_fits(condition: &Condition, event: &AppEvent) -> Result<Option<String>> {
    let fits = match (condition, event) {
        (Condition::Response { method, url, status }, AppEvent::Request(request)) => {
            request.status.is_some_and(|actual| status.is_none_or(|status| status == actual))
                && method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
                && url_fits(url, &request.url)?
        }
        (Condition::Request(pattern), AppEvent::Sent(request)) => {
            url_fits(&pattern.url, &request.url)? && pattern.fits(request)?
        }
        (Condition::HttpError, AppEvent::Request(request)) => request.is_error(),
        (Condition::Log(line), AppEvent::Log(logged)) => line.matcher()?.matches(&logged.text),
        (Condition::PageError, AppEvent::PageError(_)) => true,
        _ => false,
    };
    Ok(fits.then(|| in_words(event)))
}

pub(crate) fn in_words(event: &AppEvent) -> String {
    match event {
        AppEvent::Log(line) => shown(&line.text),
        AppEvent::PageError(text) => shown(text.lines().next().unwrap_or_default()),
        AppEvent::Sent(request) => uiproof_core::text::printable(&format!("{} {}", request.method, request.url)),
        AppEvent::Request(request) => request.to_string(),
        AppEvent::Missed(_, why) => why.clone(),
    }
}

/// A path is compared with the URL's path, and with its query and fragment only if it names them.
pub(crate) fn url_fits(pattern: &Pattern, url: &str) -> Result<bool> {
    let Pattern::Whole(wanted) = pattern else { return Ok(pattern.matcher()?.matches(url)) };
    let after_host = uiproof_core::address::after_host(url);
    let Some(mut actual) = after_host.as_deref().filter(|_| wanted.starts_with('/')) else {
        return Ok(url == wanted || url.strip_suffix('/') == Some(wanted));
    };
    if !wanted.contains('#') {
        let ends: &[char] = if wanted.contains('?') { &['#'] } else { &['#', '?'] };
        actual = actual.split(ends).next().unwrap_or(actual);
    }
    Ok(actual == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_ignores_only_what_it_does_not_name() {
        let fits = |wanted: &str| url_fits(&wanted.into(), "http://shop.test/cart?page=2#top").unwrap();
        assert!(fits("/cart") && fits("/cart?page=2") && fits("/cart?page=2#top"));
        assert!(!fits("/car") && !fits("/cart?page=3") && !fits("/") && !fits("http://shop.test/cart"));
    }
}
