//! Conditions that are not about one element. For those that are, see [`Locate`](crate::Locate).

use std::path::PathBuf;

use uiproof_core::{self as core, TreeSource};

use crate::condition::Private;
use crate::per_platform::PerPlatform;
use crate::{Accessible, Answer, Condition, Look, Pattern, RequestPattern};

fn plain(condition: core::Condition) -> Condition<'static> {
    Condition::new(PerPlatform::new(condition))
}

/// The page has this address. A string that starts with `/` is compared with the path, and with the query
/// too if it has one.
pub fn url(address: impl Into<Pattern>) -> Condition<'static> {
    plain(core::Condition::Url(address.into().0))
}

/// The page or window has this title.
pub fn title(title: impl Into<Pattern>) -> Condition<'static> {
    plain(core::Condition::Title(title.into().0))
}

/// A request to this address was answered. The address is compared as in [`url`].
///
/// ```
/// # use uiproof::prelude::*;
/// let saved: Condition = response("/api/orders").method("POST").status(201).into();
/// ```
pub fn response(address: impl Into<Pattern>) -> crate::Response {
    crate::Response { method: None, url: address.into().0, status: None }
}

/// The page sent a request to this address, whether or not an answer came. The address is compared as in [`url`].
///
/// ```
/// # use uiproof::prelude::*;
/// let ordered: Condition = request("/api/orders").method("POST").json(r#"{"seats": 3}"#).into();
/// ```
pub fn request(address: impl Into<Pattern>) -> RequestPattern {
    RequestPattern(core::RequestPattern::to(address.into().0))
}

/// The app logged such a line: to the console, to logcat, or to a desktop app's output.
pub fn log(line: impl Into<Pattern>) -> Condition<'static> {
    plain(core::Condition::Log(line.into().0))
}

/// The page threw, and nothing caught it. It is meant for `never`.
pub fn page_error() -> Condition<'static> {
    plain(core::Condition::PageError)
}

/// A request failed, or was answered with a status of 400 or more. It is meant for `never`.
pub fn http_error() -> Condition<'static> {
    plain(core::Condition::HttpError)
}

/// `test` returns true, or another [`Answer`] that says so. It is asked again until the deadline, and counts as a
/// check, which `assert!` cannot.
///
/// ```no_run
/// # use uiproof::prelude::*;
/// # fn orders() -> usize { 1 }
/// # fn body(app: &mut Session<Web>) {
/// app.ensure(holds("the order is stored", || orders() == 1));
/// # }
/// ```
pub fn holds<'a, A: Answer>(label: impl Into<String>, mut test: impl FnMut() -> A + 'a) -> Condition<'a> {
    Condition { probe: Some(Box::new(move || test().holds(Private))), ..plain(core::Condition::Holds(label.into())) }
}

/// [`holds`] for async code, which runs on the same tokio runtime as `setup`.
///
/// ```no_run
/// # use uiproof::prelude::*;
/// # async fn orders() -> std::io::Result<usize> { Ok(1) }
/// # fn body(app: &mut Session<Web>) {
/// app.ensure(holds_async("the order is stored", || async { orders().await.map(|count| count == 1) }));
/// # }
/// ```
pub fn holds_async<'a, A: Answer>(label: impl Into<String>, mut test: impl AsyncFnMut() -> A + 'a) -> Condition<'a> {
    holds(label, move || crate::session::block_on(test()))
}

/// The screen's tree fits `pattern`, which is written as a [`Snapshot`](crate::Snapshot) prints.
pub fn matches_tree(pattern: impl Into<String>) -> Condition<'static> {
    plain(core::Condition::MatchesTree { root: None, pattern: TreeSource::Inline(pattern.into()) })
}

/// [`matches_tree`], with the pattern in a file. A relative path starts beside `uiproof.toml`.
pub fn matches_tree_file(file: impl Into<PathBuf>) -> Condition<'static> {
    plain(core::Condition::MatchesTree { root: None, pattern: TreeSource::File(file.into()) })
}

/// The screen breaks no [`Rule`](crate::Rule) of accessibility. A failure lists each finding with its element.
///
/// ```
/// # use uiproof::prelude::*;
/// let usable: Condition = accessible().except(id("map")).ignore(Rule::Contrast).into();
/// ```
pub fn accessible() -> Accessible {
    Accessible(PerPlatform::new(core::Audit::default()))
}

/// The whole screen, as [`View::All`](crate::View::All) shows it to a model, costs at most this many tokens.
/// They are counted as by [`Cost::tokens`](crate::Cost::tokens).
pub fn tokens_at_most(most: usize) -> Condition<'static> {
    plain(core::Condition::Tokens(most))
}

/// The screen looks like the baseline of this name. A new or differing picture is inconclusive until a person
/// has reviewed it.
pub fn looks_like(baseline: impl Into<String>) -> Look {
    Look::new(core::VisualCheck { name: baseline.into(), ..Default::default() })
}

/// The screen looks like a PNG from a design tool. A relative path starts beside `uiproof.toml`.
pub fn matches_design(png: impl Into<String>) -> Look {
    Look::new(core::VisualCheck { name: png.into(), design: true, ..Default::default() })
}
