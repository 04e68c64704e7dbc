//! What the policy refuses, and what it asks a person about.

use std::path::Path;
use std::time::Duration;

use tempfile::tempdir;
use uiproof_core::*;
use uiproof_engine::Engine;
use uiproof_evidence::{Config, History, Policy, Question, Run};

use crate::fake_device::*;

pub fn agent(fake: &FakeDevice, evidence: &Path, policy: &str) -> Engine {
    fake.open_as(evidence, &Config::default(), &table(policy), Run { agent: true, ..run("session") })
}

fn act(engine: &mut Engine, action: Action) -> Option<Code> {
    engine.run(&Command::Act(action), None).err().map(|error| error.code)
}

pub fn next_question(evidence: &Path) -> Question {
    let deadline = Deadline::after(Duration::from_secs(60));
    loop {
        if let Some(question) = Question::waiting(evidence).pop() {
            return question;
        }
        assert!(!deadline.passed(), "nothing was asked");
        std::thread::yield_now();
    }
}

// The fake has no network: these addresses are only ever parsed.
#[test]
fn with_no_policy_an_agent_keeps_to_loopback_and_the_configured_apps() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let mut engine = agent(&fake, evidence.path(), "{}");
    let allowed =
        ["/a?b=http://c", "http://localhost:1/", "HTTP://127.0.0.1", "http://[::1]:8", "https://App.example.test./x"];
    for url in allowed {
        assert_eq!(act(&mut engine, Action::Device(Operation::Goto(url.into()))), None, "{url}");
    }
    for url in [
        "file:///notes.txt",
        " FILE:notes.txt",
        "fi\tle:///notes.txt",
        "view-source:file:///notes.txt",
        "javascript:go()",
        "data:text/html,x",
        "chrome://version",
        "http://other.example.test",
        "http:other.example.test",
        "//other.example.test",
        "/\\other.example.test",
        "http://localhost@other.example.test",
        "http://other.example.test\\@localhost",
        "http://other.example.test#@localhost",
        "http://localhost.example.test",
        "http://127.0.0.1.example.test",
        "https://app.example.test:8443",
    ] {
        for go in [Operation::Goto, Operation::NewWindow, |url| Operation::Launch(Some(url))] {
            assert_eq!(act(&mut engine, Action::Device(go(url.into()))), Some(Code::PolicyDenied), "{url}");
        }
    }
    assert_eq!(fake.app().inputs, allowed.len());
    assert_eq!(act(&mut engine, Action::Device(Operation::SaveState("uiproof.TOML".into()))), Some(Code::PolicyDenied));
    assert_eq!(Policy::default().domains(false, &[]), None, "a contract is bounded only by a written policy");
}

#[test]
fn a_list_of_domains_replaces_the_default() {
    let evidence = tempdir().unwrap();
    let mut engine = agent(&FakeDevice::new(), evidence.path(), r#"{"domains": ["*.Shop.test", "pay.test:8443"]}"#);
    let mut goes = |url: &str| act(&mut engine, Action::Device(Operation::Goto(url.into()))).is_none();
    assert!(goes("https://a.b.shop.test:1") && goes("https://pay.test:8443"));
    for url in ["https://myshop.test", "https://pay.test", "http://localhost", "https://app.example.test"] {
        assert!(!goes(url), "{url}");
    }
}

#[test]
fn a_refusal_is_journalled_and_inconclusive_even_when_forgiven() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let mut engine = agent(&fake, evidence.path(), r#"{"max_steps": 3}"#);
    let mark = engine.mark();
    play(&mut engine, "click 'label=Save'").unwrap();
    play(&mut engine, "snapshot").unwrap();
    play(&mut engine, "click 'label=Save'").unwrap();
    assert_eq!(play(&mut engine, "click 'label=Save'").unwrap_err().message, "the session has used up its 3 steps");
    engine.forgive(mark);
    let run = journal(&engine.finish());
    assert_eq!((fake.app().inputs, &*run.steps[4].status), (2, "inconclusive"));
    assert_eq!((run.end.verdict, run.end.error.unwrap().code), (Verdict::Inconclusive, Code::PolicyDenied));
}

#[test]
fn a_session_ends_at_its_time() {
    let evidence = tempdir().unwrap();
    let outcome = |policy| conclude(agent(&FakeDevice::new(), evidence.path(), policy), "Save");
    assert_eq!(outcome(r#"{"max_time": "0s"}"#).error.unwrap().code, Code::PolicyDenied);
    assert_eq!(outcome(r#"{"max_time": "1H"}"#).error, None);
}

#[test]
fn devices_and_apps_must_be_on_their_lists() {
    let policy: Policy = table(r#"{"devices": ["pixel 8", "web"], "apps": ["shop"], "domains": []}"#);
    let phone = |name: &str| DeviceInfo { platform: Platform::Android, name: name.into(), ..DeviceInfo::default() };
    assert!(policy.admit_device(&phone("Pixel 8")).is_ok() && policy.admit_device(FakeDevice::new().device()).is_ok());
    assert!(policy.admit_app(Some("shop")).is_ok());
    let unbounded_browser = policy.admit_device(&DeviceInfo::default());
    for refused in [
        policy.admit_device(&phone("Pixel 9")),
        policy.admit_app(Some("bank")),
        policy.admit_app(None),
        unbounded_browser,
    ] {
        assert_eq!(refused.unwrap_err().code, Code::PolicyDenied);
    }
}

#[test]
fn a_policy_that_would_not_work_is_refused_when_it_is_read() {
    for (json, why) in [
        (r#"{"domains": ["https://shop.test/"]}"#, "is not a domain"),
        (r#"{"domains": ["*"]}"#, "is not a domain"),
        (r#"{"domain": []}"#, "unknown field"),
        (r#"{"max_time": "soon"}"#, "is not a time"),
        (r#"{"confirm": ["css=.danger"]}"#, "cannot be used in `confirm`"),
        (r#"{"confirm": ["role=buton"]}"#, "buton"),
    ] {
        let error = serde_json::from_str::<Policy>(json).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn no_way_to_a_guarded_element_goes_unasked() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let mut engine =
        agent(&fake, evidence.path(), r#"{"confirm": ["role=button label=Delete"], "confirm_time": "0s"}"#);
    let delete = fake.app().nodes[2].bounds;
    fake.app().nodes.insert(3, Node { depth: 1, bounds: delete, ..node(5, Role::Image, "Bin") });
    fake.app().nodes.push(Node { label_for: Some(2), ..node(6, Role::Text, "Remove") });
    fake.app().nodes.push(Node { bounds: delete, ..node(7, Role::Group, "Card") });
    let on = |name: &str, gesture| Action::Element { target: Filter::Name(name.into()).into(), gesture, waive: None };
    let key = |name: &str| name.parse::<Chord>().unwrap();
    let center = delete.unwrap().center();
    for action in [
        on("Delete", Gesture::CLICK),
        on("Delete", Gesture::Press(key("Space"))),
        on("Bin", Gesture::CLICK),
        on("Remove", Gesture::CLICK),
        on("Card", Gesture::CLICK),
        on("Token", Gesture::Press(key("Enter"))),
        on("Token", Gesture::Type(Entry::Plain("\t ".into()))),
        Action::Drag {
            from: Locator::named(Role::Button, "Save"),
            to: Locator::named(Role::Button, "Delete"),
            hold: None,
        },
        Action::Device(Operation::ClickAt(center)),
        Action::Device(Operation::Swipe { from: center, to: center, duration: Duration::ZERO }),
        Action::Device(Operation::Press(key("Alt+d"))),
        Action::Device(Operation::Evaluate("go()".into())),
        Action::Device(Operation::Goto("javascript:go()".into())),
    ] {
        assert_eq!(act(&mut engine, action.clone()), Some(Code::PolicyDenied), "{action:?}");
    }
    fake.app().nodes[2].focused = true;
    assert_eq!(act(&mut engine, Action::Device(Operation::Press(key("Space")))), Some(Code::PolicyDenied));
    assert_eq!(fake.app().inputs, 0);
    for harmless in
        [on("Save", Gesture::CLICK), on("Delete", Gesture::Hover), Action::Device(Operation::Press(key("Tab")))]
    {
        assert_eq!(act(&mut engine, harmless.clone()), None, "{harmless:?}");
    }
}

#[test]
fn a_person_approves_one_action_at_a_time() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let mut engine = agent(&fake, evidence.path(), r#"{"confirm": ["label=Delete", "label=Password"]}"#);
    for (line, approved) in
        [("click 'label=Delete'", true), ("click 'label=Delete'", false), ("fill 'label=Password' zq-pw", false)]
    {
        let before = fake.app().inputs;
        let result = std::thread::scope(|scope| {
            let waiting = scope.spawn(|| play(&mut engine, line));
            let question = next_question(evidence.path());
            let inputs = fake.app().inputs;
            question.answer(approved).unwrap();
            assert!(inputs == before && !question.action.contains("zq-pw"), "{question:?}");
            assert!(question.answer(true).is_err(), "a question is answered once");
            waiting.join().unwrap()
        });
        assert_eq!((result.is_ok(), fake.app().inputs), (approved, 1));
    }
    let run = journal(&engine.finish());
    assert!(run.steps[1].notes[0].starts_with("approved by") && run.steps[2].notes[0].starts_with("refused by"));
    let history = History::read(&[evidence.path().into()], Duration::from_secs(3600)).unwrap();
    assert_eq!((history.contracts[0].approved, history.contracts[0].rejected), (1, 2));
}
