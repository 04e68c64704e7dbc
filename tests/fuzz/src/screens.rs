//! The parsers of what a device shows, and of what that is compared with.

use std::time::Duration;

use uiproof_core::grammar::Call;
use uiproof_core::text::fold;
use uiproof_core::view::{self, Options};
use uiproof_core::{Check, Clause, Command, Condition, Node, Rect, Role, Snapshot, TreeSource, Verdict};
use uiproof_engine::{Engine, Settings};
use uiproof_phone::{android, ios};
use uiproof_test_support::StillScreen;

use crate::Parser;

const ANDROID: &str = include_str!("../seeds/android.xml");

pub fn android_screen() -> Snapshot {
    android::parse_dump(ANDROID.as_bytes()).unwrap()
}

/// An engine that waits for nothing.
pub fn engine_on(screen: Snapshot) -> Engine {
    let settings = Settings { check_time: Duration::ZERO, action_time: Duration::ZERO, ..Settings::default() };
    Engine::new(Box::new(StillScreen::new(screen)), settings)
}

/// Tree patterns.
pub fn patterns() -> Parser {
    let seeds = [
        "# uiproof tree 1\ntextbox \"Email\" = \"a@b\"\nswitch /wi.fi/ [checked]\nbutton \"Save\" [enabled]",
        "- document:\n  - list\n    text \"Tea \\u0026 honey\"\n\ttext /\\d+ €/",
        include_str!("../../e2e/stored/controls.tree"),
    ];
    let screen = android_screen();
    Parser::new(&seeds, move |bytes| {
        let pattern = TreeSource::Inline(String::from_utf8_lossy(bytes).into_owned());
        let condition = Condition::MatchesTree { root: None, pattern };
        let check = Command::Check(Check { clause: Clause::Ensure, condition, within: None });
        engine_on(screen.clone()).run(&check, None).map_or_else(|error| error.code.verdict() == Verdict::Fail, |_| true)
    })
}

/// What phones and their tools print: screens, logs and lists of simulators. No escape code in a screen is shown.
pub fn dumps() -> Parser {
    let seeds = [
        ANDROID,
        include_str!("../seeds/ios.json"),
        include_str!("../seeds/ios.xml"),
        "1700000000.123  41  42 E AndroidRuntime: FATAL EXCEPTION: main\n01-02 03:04:05.678 1 2 I Tag:x",
        r#"{"devices":{"com.apple.CoreSimulator.SimRuntime.iOS-17-5":
            [{"udid":"A1","name":"iPhone 15","state":"Booted","isAvailable":true}]}}"#,
    ];
    Parser::new(&seeds, |bytes| {
        let trees = Vec::from_iter([android::parse_dump(bytes), ios::parse_dump(bytes)].into_iter().flatten());
        for tree in &trees {
            assert!(!(tree.render() + &view::snapshot(tree, &Options::screen(1)).text).contains('\u{1b}'));
        }
        let log = android::parse_log(&String::from_utf8_lossy(bytes));
        !trees.is_empty() || !log.is_empty() || ios::parse_simulators(bytes).is_ok()
    })
}

/// A text field that shows `shown`, and a date field whose segments show its words.
fn form(shown: &str, placeholder: &str) -> Snapshot {
    let node = |role, depth, name: &str| Node { role, depth, name: name.into(), ..Node::default() };
    let field =
        |role, depth, name, value: &str| Node { value: Some(value.into()), editable: true, ..node(role, depth, name) };
    let text = Node { placeholder: placeholder.into(), ..field(Role::Textbox, 1, "Text", shown) };
    let mut nodes = vec![node(Role::Document, 0, ""), text, node(Role::Group, 1, "Date")];
    for (word, max) in shown.split(' ').zip([12.0, 31.0, 9999.0, 12.0, 59.0, 1.0]) {
        let mut segment = field(Role::SpinButton, 2, "", word);
        segment.widget.max = Some(max);
        nodes.push(segment);
    }
    let viewport = Rect::new(0.0, 0.0, 800.0, 600.0);
    for (number, node) in (1..).zip(&mut nodes) {
        (node.id, node.bounds) = (number, Some(viewport));
    }
    Snapshot::new(viewport, nodes)
}

/// Numbers, masks and dates, as `fill` reads them back. An input is what is entered, what is then shown, and the
/// placeholder, on a line each. A text field that has lost a letter or a digit other than 0 is never accepted.
pub fn fields() -> Parser {
    let seeds = [
        "-1234.5\n(1.234,50 €)\n",
        "5551234567\n+1 (555) 123-4567\n",
        "42\nINV-42 kg\nINV-__ kg",
        "2027-03-15T13:30\n03 15 2027 01 30 PM\n",
    ];
    Parser::new(&seeds, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let [entered, shown, placeholder] = Vec::from_iter(text.splitn(3, '\n'))[..] else { return false };
        let fills = |target: &str| {
            let arguments = serde_json::json!({ "target": target, "text": entered });
            let fill = Call::from_json("fill", arguments.as_object().unwrap()).and_then(|call| call.command());
            fill.and_then(|fill| engine_on(form(shown, placeholder)).run(&fill, None)).is_ok()
        };
        let is_kept = fills("label=Text");
        let (wanted, shown) = (fold(entered), fold(shown));
        let (mut wanted, mut shown) = (wanted.chars().filter(|c| c.is_alphanumeric() && *c != '0'), shown.chars());
        assert!(!is_kept || wanted.all(|letter| shown.any(|c| c == letter)), "a lost character went unseen");
        is_kept || fills("label=Date")
    })
}
