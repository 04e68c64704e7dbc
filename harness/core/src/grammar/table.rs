//! The one table of verbs. Parsing, help, tool schemas, `capabilities` and the docs are all made from it.
//! The rows for actions on an element are in `gesture.rs`, and those of what only phones do in `phone.rs`.

use std::sync::LazyLock;

use crate::Platform::{Android, Desktop, Ios, Web};
use crate::gesture::{ELEMENT_VERBS, SECRET};
use crate::phone::PHONE_VERBS;
use crate::verb::{
    ALL, Form, Group, NOT_DESKTOP, PHONES, POINTER, Param, TARGET, Verb, WEB, param, switch, value, verbs, word,
};

/// The command with this name, in any letter case.
pub fn verb_named(name: &str) -> Option<&'static Verb> {
    let lower = name.to_ascii_lowercase();
    let name = match lower.as_str() {
        "tap" => "click",
        "longpress" => "long-press",
        "dblclick" => "double-click",
        other => other,
    };
    VERBS.iter().find(|verb| verb.name == name)
}

const CONTAINING: Param = switch("containing", "a part of the text is enough");
const REGEX: Param = switch("regex", "the text is a regular expression");
const BUDGET: Param = value("budget", "N", "most tokens in the reply (1500)");
const WHOLE_PAGE: Param = switch("whole-page", "also what is scrolled out");
const NOT: Param = switch("not", "the opposite");
const CONDITION: Param = param("condition", Form::Condition, "such as: visible 'text=Saved'");
const CHECK: &[Param] = &[CONDITION, value("within", "TIME", "how long to wait (5s; 20s on phones)")];

/// Every command, in the order of the help.
pub static VERBS: LazyLock<Vec<Verb>> =
    LazyLock::new(|| [SESSION_VERBS, ELEMENT_VERBS, APP_VERBS, PHONE_VERBS, CHECK_VERBS].concat());

const SESSION_VERBS: &[Verb] = verbs! {
    Session {
        "open" ALL, "Start the app afresh and show its screen", &[
            param("target", Form::Optional, "URL, path, start or app in uiproof.toml, package or program"),
            value("platform", "NAME", "web, desktop, android or ios"),
            value("device", "NAME", "a name from `devices`"),
            value("app", "NAME", "an app in uiproof.toml"),
            value("viewport", "WxH", "the size of the page"),
            switch("headed", "show the browser; on the user's desktop, use the real pointer and keys"),
            BUDGET,
        ];
        "close" ALL, "End the session; gives its verdict and evidence folder", &[];
        "batch" ALL, "Run several command lines, stopping at the first error", &[
            param("lines", Form::Many, "one command each"),
        ];
        "export" ALL, "Write the session so far as a Rust contract or a script", &[
            param("file", Form::Optional, "a new .rs or .ad file; without one it is printed"),
            value("as", "FORMAT", "rust or ad"),
            value("name", "NAME", "the test's name"),
        ];
        "sessions" ALL, "List the open sessions", &[];
        "devices" ALL, "List the browsers, desktops and phones", &[value("platform", "NAME", "only this platform")];
    }
    Read {
        "snapshot" ALL, "Show what is on screen, with refs", &[
            switch("interactive", "only controls"),
            switch("all", "everything, scrolled out or not, with no budget"),
            switch("skeleton", "three levels, with counts"),
            value("root", "TARGET", "only what is inside this, scrolled out or not"),
            value("after", "REF", "go on after this element"),
            BUDGET,
            value("from", "FILE", "read a saved Android or iOS dump"),
        ];
        "diff" ALL, "Show what changed since the last reply", &[BUDGET];
        "find" ALL, "List every match, scrolled out or not, with refs", &[
            param("target", Form::Required, "selector, or words to look for"),
            BUDGET,
        ];
        "get" ALL, "Read one element's whole text, value and states", &[
            TARGET,
            value("attribute", "NAME", "read this attribute instead"),
            BUDGET,
        ];
        "screenshot" ALL, "Take a picture", &[
            param("file", Form::Optional, "where to save the PNG"),
            OF,
            WHOLE_PAGE,
            switch("refs", "label each control with its number"),
        ];
        "logs" ALL, "Show the app's latest log lines", &[BUDGET];
        "network" WEB, "Show the latest requests", &[BUDGET];
        "windows" POINTER, "List windows, tabs and pop-ups", &[];
        "clipboard" ALL, "Read the clipboard", &[];
    }
};

const APP_VERBS: &[Verb] = verbs! {
    Device {
        "goto" NOT_DESKTOP, "Go to a URL, path or deep link", &[word("url")];
        "back" &[Web, Android], "Go back", &[];
        "forward" WEB, "Go forward", &[];
        "reload" WEB, "Load the page again", &[];
        "home" PHONES, "Go to the home screen", &[];
        "hide-keyboard" PHONES, "Put the keyboard away", &[];
        "click-at" ALL, "Click bare coordinates, unverified", &[word("x"), word("y")];
        "swipe" ALL, "Swipe between two points", &[
            word("x1"), word("y1"), word("x2"), word("y2"),
            param("time", Form::Optional, "300ms by default"),
        ];
        "dialog" NOT_DESKTOP, "Answer a browser or system dialog", &[
            param("answer", Form::Required, "accept or dismiss"),
            param("text", Form::Optional, "the reply to a prompt"),
        ];
        "set-clipboard" ALL, "Put text on the clipboard", &[word("text")];
        "new-window" WEB, "Open a tab and switch to it", &[word("url")];
        "switch-window" POINTER, "Switch to the window with this title or URL", &[
            word("window"), CONTAINING, REGEX,
            switch("id", "it is an id from `windows`"),
        ];
        "close-window" POINTER, "Close the current window", &[];
        "move-window" &[Desktop], "Move the window", &[word("x"), word("y")];
        "resize" POINTER, "Set the size of the page or window", &[param("size", Form::Required, "such as 800x600")];
        "rotate" NOT_DESKTOP, "Turn the screen", &[
            param("orientation", Form::Required, "portrait, landscape-left, landscape-right or portrait-upside-down"),
        ];
        "set-theme" NOT_DESKTOP, "Set the colour scheme", &[param("theme", Form::Required, "light or dark")];
        "grant" NOT_DESKTOP, "Give the app a permission", &[word("permission")];
        "revoke" NOT_DESKTOP, "Take a permission away", &[word("permission")];
        "terminate" &[Desktop, Android, Ios], "Stop the app", &[];
        "install" PHONES, "Install an app", &[word("file")];
        "clear-data" PHONES, "Delete what the app has stored", &[];
        "stub" WEB, "Answer requests in place of the server", &[
            param("url", Form::Required, "a glob"),
            value("status", "N", "200 by default"),
            value("body", "TEXT", "the answer"),
            value("type", "MIME", "application/json by default"),
            switch("fail", "make the requests fail"),
            param("header", Form::Values("TEXT"), "a header of the answer, such as 'Retry-After: 7'"),
            value("delay", "TIME", "hold the answer back"),
            value("method", "NAME", "only requests with this method"),
            value("times", "N", "only this many requests"),
        ];
        "unstub" WEB, "Remove stubs", &[param("url", Form::Optional, "the glob that they were given; without one, all")];
        "set-offline" &[Web, Android], "Cut the page or phone off from the network", &[param("state", Form::Required, "on or off")];
        "set-header" WEB, "Add a header to the requests for the app", &[word("name"), word("text"), SECRET];
        "set-basic-auth" WEB, "Answer the app's HTTP authentication", &[
            word("user"),
            param("text", Form::Required, "the password"),
            SECRET,
        ];
        "set-cookie" WEB, "Set a cookie for the app", &[word("name"), word("text"), SECRET];
        "set-position" NOT_DESKTOP, "Put the browser or phone at a place on earth", &[word("latitude"), word("longitude")];
        "add-init-script" WEB, "Run JavaScript before each new page's own", &[word("script")];
        "set-clock" WEB, "Fix the page's clock", &[param("time", Form::Required, "milliseconds since 1970")];
        "advance-clock" WEB, "Move the page's clock on, and run its timers", &[param("time", Form::Required, "such as 90s or 15m")];
        "eval" WEB, "Evaluate JavaScript in the page", &[word("script")];
        "save-state" WEB, "Save cookies and storage", &[word("file")];
        "load-state" WEB, "Load cookies and storage", &[word("file")];
        "download" WEB, "Wait for the next download", &[param("file", Form::Optional, "where to keep it")];
    }
};

const CHECK_VERBS: &[Verb] = verbs! {
    Check {
        "ensure" ALL, "Check that a condition holds once the app has settled", CHECK;
        "expect" ALL, "Wait until a condition holds, if only for a moment", CHECK;
        "require" ALL, "State a precondition; unmet, the verdict is inconclusive", CHECK;
        "never" ALL, "Forbid a condition from now until the session closes", &[CONDITION];
    }
};

const OF: Param = value("of", "TARGET", "only this element");
const MASK: Param = param("mask", Form::Values("TARGET"), "ignore an element, or the area x,y,width,height");
const TOLERANCE: Param = value("tolerance", "N", "the colour distance that is forgiven");

/// Every condition that a check can take.
pub const CONDITIONS: &[Verb] = verbs! {
    Condition {
        "visible" ALL, "A person could see it, scrolling if need be", &[TARGET];
        "absent" ALL, "Nothing matches", &[TARGET];
        "gone" ALL, "Nothing matches, and something did before", &[TARGET];
        "on-screen" ALL, "It is seen without scrolling", &[TARGET, NOT];
        "enabled" ALL, "It takes input", &[TARGET];
        "disabled" ALL, "It refuses input", &[TARGET];
        "checked" ALL, "It is on", &[TARGET];
        "unchecked" ALL, "It is off", &[TARGET];
        "expanded" ALL, "It is open", &[TARGET];
        "collapsed" ALL, "It is closed", &[TARGET];
        "selected" ALL, "It is the chosen one", &[TARGET, NOT];
        "focused" ALL, "It has the keyboard", &[TARGET, NOT];
        "editable" ALL, "It takes typed text", &[TARGET, NOT];
        "text" ALL, "It shows this text", &[TARGET, word("text"), CONTAINING, REGEX];
        "value" ALL, "It holds this value", &[TARGET, word("text"), CONTAINING, REGEX];
        "attribute" ALL, "It has this attribute, and with a text, that value", &[
            TARGET, word("name"), param("text", Form::Optional, ""), CONTAINING, REGEX,
        ];
        "style" WEB, "A computed CSS property has this value", &[TARGET, word("name"), word("text"), CONTAINING, REGEX];
        "count" ALL, "This many match", &[TARGET, word("count")];
        "url" WEB, "The page has this URL or path", &[word("text"), CONTAINING, REGEX];
        "title" ALL, "The page or window has this title", &[word("text"), CONTAINING, REGEX];
        "response" WEB, "A response came from this URL or path", &[
            word("text"), CONTAINING, REGEX,
            value("method", "NAME", "such as POST"),
            value("status", "N", "such as 200"),
        ];
        "request" WEB, "A request was sent to this URL or path", &[
            word("text"), CONTAINING, REGEX,
            value("method", "NAME", "such as POST"),
            param("header", Form::Values("TEXT"), "it has this header, such as 'X-Tenant: acme'"),
            param("field", Form::Values("TEXT"), "its form has this field, such as seats=3"),
            value("json-body", "JSON", "its body has these keys and values"),
            value("body", "TEXT", "its body holds this text"),
        ];
        "log" ALL, "The app logged such a line", &[word("text"), CONTAINING, REGEX];
        "page-error" WEB, "The page threw, and nothing caught it", &[];
        "http-error" WEB, "A request failed, or got a status of 400 or more", &[];
        "ready" ALL, "Each element is found once, visible and uncovered", &[
            word("screen"),
            param("elements", Form::Many, "a name and a selector for each"),
        ];
        "matches-tree" ALL, "The tree fits a pattern", &[
            word("pattern"),
            switch("file", "the pattern is the name of a file"),
            value("root", "TARGET", "only what is inside this"),
        ];
        "accessible" ALL, "Controls and pictures have names, targets are large enough, text has contrast", &[
            value("root", "TARGET", "only what is inside this"),
            param("except", Form::Values("TARGET"), "leave this out"),
            param("ignore", Form::Values("RULE"), "leave out a rule, by the name that its findings have"),
        ];
        "not" ALL, "The condition is known not to hold", &[CONDITION];
        "tokens-at-most" ALL, "`snapshot --all` costs at most this many tokens", &[word("count")];
        "looks-like" ALL, "The picture matches its baseline", &[word("name"), OF, WHOLE_PAGE, MASK, TOLERANCE];
        "matches-design" ALL, "The picture matches one from a design tool", &[
            param("name", Form::Required, "the design's PNG file"),
            OF, WHOLE_PAGE, MASK, TOLERANCE,
            value("nodes", "FILE", "the design frame's node JSON"),
        ];
    }
};
