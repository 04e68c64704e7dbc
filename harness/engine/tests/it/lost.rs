//! What was not observed, or is not known, is never a pass.

use std::sync::Arc;

use uiproof_core::*;

use crate::scripted::{App, node, tree};

fn missed(what: Stream) -> Event {
    Event::Missed { what, why: "too many".into() }
}

fn update(nodes: Vec<Node>) -> Event {
    Event::Update(TreeUpdate { tree: Arc::new(tree(nodes)), document: 0, removed: Vec::new(), patches: Vec::new() })
}

fn unread_frame() -> Node {
    Node { unread: Some("it runs no script".into()), ..node(2, Role::Frame, "Payment") }
}

#[test]
fn lost_events_make_only_a_never_of_their_kind_inconclusive() {
    let clauses = [
        (Stream::Screen, "never visible role=alert"),
        (Stream::Logs, "never log oops"),
        (Stream::Requests, "never http-error"),
    ];
    for (watched, clause) in clauses {
        for (lost, _) in clauses {
            let mut app = App::new();
            assert_eq!(app.run(clause), None);
            app.script().events.push(missed(lost));
            assert_eq!(app.finish(), (lost == watched).then_some(Code::PartialSnapshot), "{clause} without {lost:?}");
        }
    }
}

#[test]
fn a_line_that_may_have_been_lost_is_not_said_to_be_missing() {
    let mut app = App::new();
    assert_eq!(app.attempt("ensure log ready"), Some(Code::CheckFailed));
    app.script().events.push(missed(Stream::Logs));
    assert_eq!(app.attempt("ensure log ready"), Some(Code::PartialSnapshot));
    // The clause covers what the page has logged since the last action.
    app.run("never log oops");
    assert_eq!(app.finish(), Some(Code::PartialSnapshot));
}

#[test]
fn a_watch_that_cannot_be_kept_is_not_forgiven() {
    let mut app = App::new();
    assert_eq!(app.run("never value role=textbox hunter2"), None);
    app.script().nodes.push(Node { masked: true, ..node(2, Role::Textbox, "Password") });
    assert_eq!(app.attempt("click role=button"), Some(Code::Unsupported));
    assert_eq!(app.finish(), Some(Code::Unsupported));
}

#[test]
fn an_action_with_an_unknown_effect_is_not_forgiven() {
    let after = |code| {
        let mut app = App::new();
        app.script().gesture_error = Some(Error::new(code, "scripted"));
        assert_eq!(app.attempt("click role=button"), Some(code));
        app.finish()
    };
    for code in [Code::DeliveryUnknown, Code::ConnectionLost, Code::DeadlineExceeded] {
        assert_eq!(after(code), Some(code));
    }
    assert_eq!(after(Code::Unsupported), None);
}

#[test]
fn a_frame_that_was_unreadable_for_a_while_makes_never_inconclusive() {
    let passing = |frame: Node| {
        let mut app = App::new();
        app.run("never visible role=alert");
        app.script().events.push(update(vec![frame]));
        app.finish()
    };
    assert_eq!(passing(unread_frame()), Some(Code::PartialSnapshot));
    assert_eq!(passing(Node { unread_for_now: true, ..unread_frame() }), None);
    assert_eq!(passing(Node { unseen: Some(Unseen::Hidden), ..unread_frame() }), None);
}

#[test]
fn a_partly_read_screen_shows_a_match_but_not_their_number() {
    let mut app = App::new();
    app.script().nodes.push(unread_frame());
    let buttons = || Locator::from(Filter::Role(Role::Button));
    assert!(app.engine.run(&Command::Read(Read::All(buttons())), None).is_ok());
    assert_eq!(app.engine.run(&Command::Read(Read::Count(buttons())), None).unwrap_err().code, Code::PartialSnapshot);
}

#[test]
fn a_pass_says_when_never_was_sampled() {
    let sampled = |mut app: App, clause: &str| {
        app.run(clause);
        let outcome = app.engine.finish();
        assert_eq!(outcome.verdict, Verdict::Pass);
        outcome.sampled
    };
    assert!(sampled(App::with(&[]), "never visible role=alert"));
    assert!(!sampled(App::with(&[Capability::Logs]), "never log oops"));
    assert!(!sampled(App::new(), "never visible role=alert"));
}

#[test]
fn a_pattern_that_every_text_fits_is_refused() {
    let lines = [
        "ensure text role=button '' --containing",
        "ensure text role=button ' ' --containing",
        "ensure title '' --regex",
        "never log '' --containing",
        "never log '(' --regex",
    ];
    for line in lines {
        let refusal = grammar::parse_line(line).map_or_else(|error| Some(error.code), |_| App::new().run(line));
        assert_eq!(refusal, Some(Code::InvalidArgs), "{line}");
    }
}

#[test]
fn text_for_a_field_that_was_not_found_is_recorded_by_its_length() {
    let mut app = App::new();
    assert_eq!(app.run("fill label=Pasword hunter2"), Some(Code::TargetMissing));
    let said = format!("{:?} {:?}", app.script().recorded, app.engine.actions());
    assert!(said.contains("•••••••") && !said.contains("hunter2"), "{said}");
}

#[test]
fn an_update_that_was_read_for_something_else_proves_no_count() {
    let passing = |line: &str| {
        let mut app = App::new();
        let mut partial = tree(vec![node(7, Role::Alert, "Sent")]);
        partial.partial = true;
        let update = TreeUpdate { tree: Arc::new(partial), document: 0, removed: Vec::new(), patches: Vec::new() };
        app.script().events.push(Event::Update(update));
        app.run(line)
    };
    assert_eq!(passing("expect visible role=alert"), None);
    assert_eq!(passing("expect count role=alert 1"), Some(Code::CheckFailed));
    assert_eq!(passing("expect visible 'role=alert nth=0'"), Some(Code::CheckFailed));
}
