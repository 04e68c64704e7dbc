//! Packs the page script and the hooks into one script for the page's own world, as plain WebDriver has no other.

use crate::script::Scripts;

/// What the page script takes from `js/embed.js` in place of the page's own.
const BUILT_INS: &str = "{Map, Set, WeakMap, WeakSet, Promise, MutationObserver, JSON, performance, setTimeout, requestAnimationFrame, MessageChannel}";

/// A script that starts the page script and the hooks. With `late`, the page's own scripts have run before it.
pub(super) fn embedding(scripts: &Scripts, late: bool) -> String {
    let code = [include_str!("../../js/standard.js"), include_str!("../../js/embed.js")].concat();
    let (name, page_script, hooks) = (&scripts.channel, scripts.page_script("post"), scripts.hooks());
    let parts =
        format!("pageScript: (post, {BUILT_INS}) => {page_script}, hooks: () => {hooks}, watchLeaving, possibleHosts");
    format!("(() => {{{}\nembed('{name}', {late}, {{{parts}}});}})()", code.replace("export function", "function"))
}
