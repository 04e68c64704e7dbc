//! Dumps from real phones, in the folder that `UIPROOF_SAMPLES` names.

use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;
use uiproof_core::{Code, Filter, Locator, Result, Role, Snapshot, Verdict};
use uiproof_phone::xml;
use uiproof_test_support::Random;
use uiproof_test_support::phones::SHOP;
use uiproof_tests_native::steps::{button, named, text, textbox};

use super::rig::{Rig, Route};

/// Each capture's name and bytes. Without samples there are none, and that is said past the test runner's capture.
fn captures(keep: impl Fn(&str) -> bool) -> Vec<(String, Vec<u8>)> {
    let Some(samples) = std::env::var_os("UIPROOF_SAMPLES").map(PathBuf::from) else {
        let warning = "NOT CHECKED: UIPROOF_SAMPLES is not set, so no capture of a phone was read\n";
        std::io::stderr().write_all(warning.as_bytes()).unwrap();
        return Vec::new();
    };
    let files = ["android", "ios"].into_iter().flat_map(|folder| std::fs::read_dir(samples.join(folder)).unwrap());
    let named = files
        .map(|file| file.unwrap().path())
        .map(|path| (path.strip_prefix(&samples).unwrap().display().to_string(), path));
    let kept: Vec<_> =
        named.filter(|(name, _)| keep(name)).map(|(name, path)| (name, std::fs::read(path).unwrap())).collect();
    assert!(!kept.is_empty(), "{} lacks these captures", samples.display());
    kept
}

fn is_dump(name: &str) -> bool {
    name.ends_with(".xml") || name.contains("wda-source")
}

fn parse(name: &str, bytes: &[u8]) -> Result<Snapshot> {
    if name.starts_with("android") {
        uiproof_phone::android::parse_dump(bytes)
    } else {
        uiproof_phone::ios::parse_dump(bytes)
    }
}

/// The left, top, right and bottom of an element in either platform's XML.
fn edges(tag: xml::Tag<'_, '_>) -> Option<[f64; 4]> {
    if let Some(bounds) = tag.attribute("bounds") {
        return bounds.split(['[', ']', ',']).filter_map(|edge| edge.parse().ok()).collect::<Vec<_>>().try_into().ok();
    }
    let number = |key: &str| tag.attribute(key)?.parse::<f64>().ok();
    let (x, y) = (number("x")?, number("y")?);
    Some([x, y, x + number("width")?, y + number("height")?])
}

/// The label and the middle of each thing that the raw XML calls clickable, read without the adapters.
fn labelled_clickables(bytes: &[u8]) -> Vec<(String, (f64, f64))> {
    let label = |tag: xml::Tag<'_, '_>| {
        ["content-desc", "label", "text"]
            .into_iter()
            .find_map(|key| tag.attribute(key).filter(|words| !words.trim().is_empty()))
            .map(str::to_owned)
    };
    let clickable = |tag: xml::Tag<'_, '_>| {
        let kind = tag.attribute("type").unwrap_or_default();
        let is_field = tag.attribute("class").is_some_and(|class| class.ends_with("EditText"));
        let on_ios = tag.attribute("visible") == Some("true") && (kind.ends_with("Button") || kind.ends_with("Field"));
        let label = match tag.attribute("content-desc").filter(|_| is_field) {
            Some(description) if !description.is_empty() => Some(description.to_owned()),
            // A field's own text is its value.
            _ if is_field => tag.descendants().skip(1).find_map(label),
            _ => label(tag).or_else(|| Some(tag.descendants().filter_map(label).collect::<Vec<_>>().join(" "))),
        };
        let [mut left, mut top, mut right, mut bottom] = edges(tag)?;
        // Compose reports the whole of a button that a scrolling area cuts off. Only the part that shows can be tapped.
        for area in tag.ancestors().filter(|outer| outer.attribute("scrollable") == Some("true")).filter_map(edges) {
            (left, top, right, bottom) = (left.max(area[0]), top.max(area[1]), right.min(area[2]), bottom.min(area[3]));
        }
        let middle = ((left + right) / 2.0, (top + bottom) / 2.0);
        label
            .filter(|label| !label.is_empty() && (on_ios || tag.attribute("clickable") == Some("true")))
            .map(|label| (label, middle))
    };
    xml::read(bytes, |root| Ok(root.descendants().filter_map(clickable).collect())).unwrap()
}

/// The same for WebDriverAgent's JSON.
fn labelled_buttons(element: &Value) -> Vec<(String, (f64, f64))> {
    let side = |name: &str| element["rect"][name].as_f64().unwrap_or_default();
    let middle = (side("x") + side("width") / 2.0, side("y") + side("height") / 2.0);
    let is_button = element["type"] == "Button" || element["traits"].as_str().is_some_and(|all| all.contains("Button"));
    let own = element["label"].as_str().filter(|_| is_button && element["isVisible"] == "1");
    let inner = element["children"].as_array().into_iter().flatten().chain(element.get("value"));
    let inner = inner.filter(|child| child.is_object()).flat_map(labelled_buttons);
    own.map(|label| (label.to_owned(), middle)).into_iter().chain(inner).collect()
}

#[test]
fn every_labelled_clickable_element_is_located() {
    let (dumps, mut located) = (captures(is_dump), 0);
    for (name, bytes) in &dumps {
        let tree = parse(name, bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(!tree.is_blank() && tree.unread().is_none(), "{name}");
        let clickables = match serde_json::from_slice(bytes) {
            Ok(json) => labelled_buttons(&json),
            Err(_) => labelled_clickables(bytes),
        };
        for (label, (x, y)) in clickables {
            let is_there =
                |at: &usize| tree[*at].bounds.is_some_and(|bounds| (bounds.center().x, bounds.center().y) == (x, y));
            let control = (0..tree.nodes().len()).find(|at| {
                tree[*at].is_control() && is_there(at) && tree.label(*at) == uiproof_core::text::tidy(&label)
            });
            let control = control.unwrap_or_else(|| panic!("{name} has no control {label:?}:\n{}", tree.render()));
            assert!(
                tree.find(&Locator::named(tree[control].role, &*label)).unwrap().contains(&control),
                "{name}: {label:?}"
            );
            located += 1;
        }
    }
    println!("{located} elements in {} dumps", dumps.len());
    assert_eq!(located > 0, !dumps.is_empty());
}

#[test]
fn every_toolkit_gives_the_webs_roles_and_names() {
    let holds = |field: &str, value: &str| textbox(field).and(Filter::Value(value.into()));
    let expected = [
        ("compose-dialog", button("Discard").within(Filter::Role(Role::Dialog).into())),
        ("compose-llm-chat", holds("Type a message...", "")),
        ("compose-llm-chat", button("Send").and(Filter::State(uiproof_core::State::Enabled, false))),
        ("flutter-cjk-audio-ui_full", text("未发现设备，请手动输入")),
        ("flutter-cjk-audio-ui_full", button("连接所选")),
        ("rn-fields", textbox("Payee’s name")),
        ("rn-fields", named("Message for the recipient")),
        ("settings-reduced", Locator::named(Role::Heading, "Accessibility")),
        ("uia2-rn-login", holds("username", "alice")),
        ("wda-rn-login", holds("username", "alice")),
        ("wda-rn-login", named("password")),
        ("wda-rn-login", named("loginBtn")),
        ("nku-triage", button("Triage").and(Filter::State(uiproof_core::State::Selected, true))),
        ("clock_Alarm", button("Alarm").and(Filter::State(uiproof_core::State::Selected, true))),
        ("clock_Alarm", Locator::named(Role::Switch, "8:30 AM")),
        ("clock_Alarm", Locator::named(Role::Switch, "9:00 AM")),
        ("shirates-Languages", Locator::named(Role::Heading, "Languages")),
        ("KeyboardScreen", Locator::named(Role::Switch, "Flick Only")),
        ("KeyboardScreen", Locator { nth: Some(13), ..Filter::Role(Role::Switch).into() }),
        ("wda-app-alert", button("Delete").within(Locator::named(Role::Dialog, "Delete draft?"))),
        ("wda-source", text("Scaffold is running.").and(Filter::TestId("placeholder_status".into()))),
        ("wda-source", Locator::named(Role::Heading, "MyPort")),
        ("wda-source", named("!, Open debugger to view warnings.")),
    ];
    for (part, locator) in expected {
        for (name, bytes) in captures(|name| name.contains(part)) {
            let tree = parse(&name, &bytes).unwrap();
            assert_eq!(tree.find(&locator).unwrap().len(), 1, "{locator} in {name}:\n{}", tree.render());
            assert!(tree.find(&button("Delete draft")).unwrap().is_empty(), "it is behind the alert");
        }
    }
}

#[test]
fn a_damaged_dump_is_inconclusive_and_never_panics() {
    let mut random = Random::new(7);
    for (name, bytes) in captures(is_dump) {
        let end = bytes.iter().rposition(|byte| b">}".contains(byte)).unwrap();
        for cut in (0..30).map(|_| random.below(end)).chain([0, end]) {
            assert_eq!(parse(&name, &bytes[..cut]).unwrap_err().code, Code::PartialSnapshot, "{name} cut at {cut}");
        }
        for _ in 0..30 {
            let (mut damaged, at) = (bytes.clone(), random.below(bytes.len()));
            let junk = ["", "\0", "-", "99999999999", "\"", "<", "&#xD83D;", "1e999", "é", "]["][random.below(10)];
            damaged.splice(at..bytes.len().min(at + random.below(4)), junk.bytes());
            match parse(&name, &damaged) {
                Ok(tree) => assert!(!tree.nodes().is_empty()),
                Err(error) => assert_eq!(error.code.verdict(), Verdict::Inconclusive),
            }
        }
    }
}

#[test]
fn lists_of_simulators_and_logs_are_read() {
    for (name, bytes) in captures(|name| name.contains("simctl-devices")) {
        let devices = uiproof_phone::ios::parse_simulators(&bytes).unwrap();
        assert!(devices.iter().any(|device| device.os == "iOS 12.1"), "{name}");
        assert!(devices.iter().all(|device| device.name.starts_with("iP")), "{name}");
    }
    for (name, bytes) in captures(|name| name.contains("logcat")) {
        let log = String::from_utf8_lossy(&bytes);
        let entries = log.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("-----")).count();
        assert_eq!(
            uiproof_phone::android::parse_log(&log).len(),
            if name.contains("threadtime") { entries } else { 0 },
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_real_report_of_a_start_is_understood() {
    for (_, bytes) in captures(|name| name.contains("am-start")) {
        let rig = Rig::start(Route::Dump);
        rig.phone.state().start_report = Some(String::from_utf8(bytes).unwrap());
        let tree = uiproof_tests_native::steps::Steps::tree(&mut rig.launch(SHOP)).unwrap();
        assert_eq!(tree.url, SHOP);
    }
}
