//! The scripts that run in every document, bundled from their modules.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde_json::json;

use crate::App;

/// The page script's modules, each after those that it uses when it loads.
const PAGE_SCRIPT: &[&str] = &[
    include_str!("../js/injected/dom.js"),
    include_str!("../js/injected/aria.js"),
    include_str!("../js/injected/colours.js"),
    include_str!("../js/injected/space.js"),
    include_str!("../js/injected/layout.js"),
    include_str!("../js/injected/inventory.js"),
    include_str!("../js/injected/styles.js"),
    include_str!("../js/injected/occluders.js"),
    include_str!("../js/injected/cover.js"),
    include_str!("../js/injected/doubts.js"),
    include_str!("../js/injected/words.js"),
    include_str!("../js/injected/controls.js"),
    include_str!("../js/injected/lists.js"),
    include_str!("../js/injected/bubble.js"),
    include_str!("../js/injected/fields.js"),
    include_str!("../js/injected/screen.js"),
    include_str!("../js/injected/selection.js"),
    include_str!("../js/injected/properties.js"),
    include_str!("../js/injected/tree.js"),
    include_str!("../js/injected/session.js"),
    include_str!("../js/injected/prefilter.js"),
    include_str!("../js/injected/read.js"),
    include_str!("../js/injected/probe.js"),
    include_str!("../js/injected/animations.js"),
    include_str!("../js/injected/updates.js"),
    include_str!("../js/injected/activity.js"),
    include_str!("../js/injected/skipping.js"),
    include_str!("../js/injected/aim.js"),
    include_str!("../js/injected/perform.js"),
    include_str!("../js/injected/typing.js"),
    include_str!("../js/injected/widget.js"),
    include_str!("../js/injected/gestures.js"),
    include_str!("../js/injected/drop.js"),
    include_str!("../js/injected/main.js"),
];
/// The modules of the hooks, in the same order.
const HOOKS: &[&str] = &[
    include_str!("../js/hooks/builtins.js"),
    include_str!("../js/hooks/clock.js"),
    include_str!("../js/hooks/urls.js"),
    include_str!("../js/hooks/causes.js"),
    include_str!("../js/hooks/timers.js"),
    include_str!("../js/hooks/channels.js"),
    include_str!("../js/hooks/streams.js"),
    include_str!("../js/hooks/requests.js"),
    include_str!("../js/hooks/elements.js"),
    include_str!("../js/hooks/intersections.js"),
    include_str!("../js/hooks/main.js"),
    include_str!("../js/validity.js"),
];
const PAGE: &str = include_str!("../js/page.js");

/// Joins modules into one scope, without their comments. An import takes one line, and no two modules share a name.
fn bundle(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines()).map(str::trim_start);
    let is_comment =
        |line: &str| line.starts_with("//") || line.starts_with("* ") || matches!(line, "/**" | "*" | "*/");
    let code = lines.filter(|line| !line.starts_with("import ") && !is_comment(line));
    code.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// An expression that calls a function of `js/page.js` with JSON arguments.
pub(crate) fn page_call(function: &str, arguments: &serde_json::Value) -> String {
    module_call(PAGE, function, arguments)
}

/// An expression that calls a function of a module with JSON arguments.
pub(crate) fn module_call(module: &str, function: &str, arguments: &serde_json::Value) -> String {
    format!("(() => {{{}\nreturn {function}(...{arguments});}})()", bundle(&[module]))
}

/// The scripts of one session.
#[derive(Clone)]
pub(crate) struct Scripts {
    /// The name under which the scripts find each other, and the page script is found. A page cannot guess it.
    pub channel: String,
    app: App,
}

fn new_channel() -> String {
    format!("uiproof{:x}", RandomState::new().hash_one(0))
}

impl Scripts {
    pub fn new(app: &App) -> Self {
        // One name for the process keeps the source the same, so the browser compiles it once.
        static CHANNEL: LazyLock<String> = LazyLock::new(new_channel);
        Scripts { channel: CHANNEL.clone(), app: app.clone() }
    }

    /// For pages that outlive a session. Under the same name, the last session's script would stay, and never greet.
    pub fn apart(app: &App) -> Self {
        Scripts { channel: new_channel(), app: app.clone() }
    }

    /// The source of the page script. `post` is an expression for the function that sends a message to the adapter.
    pub fn page_script(&self, post: &str) -> String {
        static CODE: LazyLock<String> = LazyLock::new(|| bundle(PAGE_SCRIPT));
        let (channel, test_id) = (json!(self.channel), json!(self.app.test_id_attribute));
        format!("(() => {{'use strict';{}\ninstallPageScript({channel}, {test_id}, {post});}})()", *CODE)
    }

    /// The source of the hooks.
    pub fn hooks(&self) -> String {
        static CODE: LazyLock<String> = LazyLock::new(|| bundle(HOOKS));
        let background: Vec<String> = self.app.background.iter().map(|glob| glob_to_regex(glob)).collect();
        let (channel, background) = (json!(self.channel), json!(background));
        format!(
            "(() => {{'use strict';{}\ninstallHooks({channel}, {background});reportSilentValidation({channel});}})()",
            *CODE
        )
    }

    /// Whether the config says that requests to `url` are never awaited.
    pub fn is_background(&self, url: &str) -> bool {
        self.app.background.iter().any(|glob| glob_fits(glob, url))
    }
}

/// In a URL glob `*` stands for anything. One that starts with `/` is a path on any host, with any query.
fn glob_to_regex(glob: &str) -> String {
    let body = glob.split('*').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
    let host = if glob.starts_with('/') { "[a-z]+://[^/]*" } else { "" };
    format!("^{host}{body}([?#].*)?$")
}

pub(crate) fn glob_fits(glob: &str, url: &str) -> bool {
    regex_lite::Regex::new(&glob_to_regex(glob)).is_ok_and(|regex| regex.is_match(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_glob_fits_any_host_and_query_but_no_other_path() {
        assert!(glob_fits("/api/poll", "http://shop.test/api/poll?since=3"));
        assert!(glob_fits("https://*.cdn.test/*", "https://a.cdn.test/x.js"));
        assert!(!glob_fits("/api/poll", "http://shop.test/api/polls"));
        assert!(!glob_fits("/api/poll", "http://shop.test/v2/api/poll"));
    }
}
