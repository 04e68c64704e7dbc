//! Sessions on hand-built screens: which locators, secrets and clauses come out, and that text stays text.

use std::path::Path;
use std::sync::Arc;

use proc_macro2::{TokenStream, TokenTree};
use uiproof_core::grammar::parse_line;
use uiproof_core::{
    Action, Code, Command, Entry, Error, Filter, Gesture, Node, Operation, Output, Platform, Rect, Role, Snapshot,
    text::tidy,
};
use uiproof_host::Plan;
use uiproof_script::{Format, Transcript, convert};
use uiproof_test_support::Project;

use super::kit::ScriptProject;

/// A screen from depths, roles and words. An element's number is its place in the list.
fn screen(nodes: &[(u32, Role, &str)]) -> Arc<Snapshot> {
    let nodes = nodes.iter().zip(0..).map(|(&(depth, role, words), id)| {
        let (is_field, is_text) = (role == Role::Textbox, matches!(role, Role::Text | Role::Status));
        let (name, text) = (if is_text { "" } else { words }.into(), if is_field { "" } else { words }.into());
        Node { id, depth, role, name, text, editable: is_field, masked: words == "Password", ..Node::default() }
    });
    Arc::new(Snapshot::new(Rect::new(0.0, 0.0, 800.0, 600.0), nodes.collect()))
}

fn session(first: &Arc<Snapshot>) -> Transcript {
    let mut session =
        Transcript::new(&Plan { name: "session::default".into(), ..Plan::default() }, Platform::Web, None);
    session.did(
        &Command::Act(Action::Device(Operation::Launch(None))),
        &Ok(Output::Done { element: None }),
        &str::to_owned,
    );
    session.saw(first);
    session
}

fn act(session: &mut Transcript, id: u64, gesture: Gesture) {
    let command = Command::Act(Action::Element { target: Filter::Node(id).into(), gesture, waive: None });
    session.did(&command, &Ok(Output::Done { element: Some(id) }), &str::to_owned);
}

fn fill(text: &str) -> Gesture {
    Gesture::Fill { text: Entry::Plain(text.into()), reads_as: None }
}

/// Where rustfmt cannot start, so that a thousand exports cost nothing.
fn unformatted(session: &Transcript, format: Format) -> String {
    session.export(format, None, Path::new("no such folder"), &str::to_owned).unwrap()
}

#[test]
fn refs_become_the_simplest_unique_locator() {
    use Role::*;
    let mut session = session(&screen(&[
        (0, Heading, "Team"),
        (0, Button, "Invite"),
        (0, Row, ""),
        (1, Text, "12:30"),
        (1, Text, "Ada"),
        (1, Button, "Remove"),
        (0, Row, ""),
        (1, Text, "Grace"),
        (1, Button, "Remove"),
        (0, Button, "Twin"),
        (0, Button, "Twin"),
        (0, Textbox, "Password"),
    ]));
    [1, 5, 10].into_iter().for_each(|id| act(&mut session, id, Gesture::CLICK));
    act(&mut session, 11, fill("hunter2"));
    let code = unformatted(&session, Format::Rust);
    let body = r#"#[requires(heading("Team").visible())]
fn recorded_session(app: &mut Session<Web>) {
    app.click(button("Invite"));
    app.click(button("Remove").inside(row("Ada")));
    app.click(button("Twin").nth(1));
    app.fill(textbox("Password"), secret("PASSWORD"));
}
"#;
    assert!(code.ends_with(body), "{code}");
    assert!(unformatted(&session, Format::Ad).ends_with("fill 'role=textbox label=Password' --secret PASSWORD\n"));
}

#[test]
fn proposals_leave_out_times_and_ids() {
    use Role::*;
    let mut session = session(&screen(&[(0, Button, "Pay"), (0, Status, ""), (0, Text, "09:41")]));
    act(&mut session, 0, Gesture::CLICK);
    let status = "Thank you, payment received for order A-20931 at 09:42";
    session.saw(&screen(&[(0, Button, "Pay"), (0, Status, status), (0, Text, "09:42"), (0, Text, "a3f9c2e1")]));
    let code = unformatted(&session, Format::Rust);
    assert!(
        code.contains(r#"#[ensures(role(Role::Status).text(containing("Thank you, payment received for")))]"#),
        "{code}"
    );
    assert!(code.matches("#[ensures").count() == 1 && !code.contains(['9', '2']), "{code}");
}

#[test]
fn nothing_is_proposed_to_be_gone_from_a_page_that_has_not_come() {
    for (last, proposals) in [(&[][..], 0), (&[(0, Role::Button, "Cancel")][..], 1)] {
        let mut session = session(&screen(&[(0, Role::Button, "Cancel"), (0, Role::Button, "Save")]));
        act(&mut session, 1, Gesture::CLICK);
        session.saw(&screen(last));
        let code = unformatted(&session, Format::Rust);
        assert_eq!(code.matches("#[ensures").count(), proposals, "{code}");
    }
}

#[test]
fn failed_tries_and_scripts_that_only_read_are_left_out_and_proposals_are_marked() {
    let first = screen(&[(0, Role::Button, "Pay"), (0, Role::Row, "Tea")]);
    let mut session = session(&first);
    let mut did = |line: &str, result| {
        session.did(&parse_line(line).unwrap().unwrap(), &result, &str::to_owned);
        session.saw(&first);
    };
    did("eval 'document.querySelectorAll(\"tr\").length'", Ok(Output::Json(1.into())));
    did("eval 'localStorage.plan = 2'", Ok(Output::Json(2.into())));
    did("click label=Wrong", Err(Error::new(Code::NotReadBack, "it did not take").delivered()));
    did("hover 'role=row >> focused'", Ok(Output::Done { element: None }));
    act(&mut session, 0, Gesture::CLICK);
    session.saw(&screen(&[(0, Role::Button, "Pay"), (0, Role::Row, "Tea"), (0, Role::Status, "Paid")]));
    for format in [Format::Rust, Format::Ad] {
        let code = unformatted(&session, format);
        assert!(
            code.contains("localStorage.plan") && !code.contains("querySelector") && !code.contains("Wrong"),
            "{code}"
        );
        assert!(code.contains("Left out: 1 action that failed.") && code.contains("Left out: 1 script"), "{code}");
        let above_the_check = code.lines().take_while(|line| !line.contains("Paid")).last().unwrap();
        assert!(above_the_check.contains("Proposed from the screen"), "{code}");
    }
    assert!(unformatted(&session, Format::Rust).contains("app.hover(element().if_focused().inside(role(Role::Row)))"));
}

/// The code with its strings taken out, and those strings.
fn take_strings(tokens: TokenStream, shape: &mut String, strings: &mut Vec<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                shape.push('(');
                take_strings(group.stream(), shape, strings);
                shape.push(')');
            }
            TokenTree::Literal(literal) => {
                strings.push(syn::parse_str::<syn::LitStr>(&literal.to_string()).unwrap().value())
            }
            other => *shape += &format!("{other} "),
        }
    }
}

#[test]
fn any_app_text_stays_a_string() {
    let pieces = r####"" \ \" ' "); std::process::exit(0); // /* */ ${HOME} \${ $ { } # r#" "# ] ) || >> = --secret @e label= \u \n é 👩‍👩‍👧 שלום"####;
    let unprintable =
        ["\n", "\r", "\t", "\0", " ", "\u{1b}[J", "\u{202e}", "\u{2066}", "\u{2028}", "\u{feff}", "\u{85}"];
    let pieces: Vec<&str> = pieces.split(' ').chain(unprintable).collect();
    let mut random = uiproof_test_support::Random::new(0x9e37_79b9_7f4a_7c15);
    let export = |text: &str| {
        let (name, result) = (format!("Field {text} x"), format!("Result {text} x"));
        let mut session = session(&screen(&[(0, Role::Textbox, &name)]));
        act(&mut session, 0, fill(text));
        session.saw(&screen(&[(0, Role::Textbox, &name), (0, Role::Heading, &result)]));
        (session, vec![tidy(&name), tidy(&result), tidy(&name), text.to_owned()])
    };
    let parts = |code: &str| {
        syn::parse_file(code).unwrap_or_else(|error| panic!("{error}:\n{code}"));
        let (mut shape, mut strings) = (String::new(), Vec::new());
        take_strings(code.parse().unwrap(), &mut shape, &mut strings);
        (shape, strings)
    };
    let harmless = parts(&unformatted(&export("plain").0, Format::Rust)).0;
    let project = Project::new("");
    let nowhere = uiproof_host::Config::empty("no such folder");
    for _ in 0..1_000 {
        let text: String = (0..=random.below(3)).map(|_| pieces[random.below(pieces.len())]).collect();
        let (session, strings) = export(&text);
        let code = unformatted(&session, Format::Rust);
        assert_eq!(parts(&code), (harmless.clone(), strings), "{text:?}");
        assert!(!code.contains(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{202e}' | '\u{2066}')));
        // The script says the same: read back and converted, it is the same contract.
        let script = project.load("a.ad", unformatted(&session, Format::Ad));
        let unmarked = code.replace("// Proposed from the screen, and not checked in the session.\n", "");
        assert_eq!(convert(&script, Some("recorded_session"), &nowhere), Ok(unmarked), "{text:?}");
    }
}

#[test]
fn every_verb_converts_to_code_that_compiles() {
    let project = Project::new("");
    let every = uiproof_test_support::repository().join("harness/core/tests/it/every-verb.ad");
    let every = std::fs::read_to_string(every).unwrap();
    let lines: Vec<&str> = every.lines().filter(|line| !line.starts_with('#')).collect();
    let (mut modules, mut converted) = (String::new(), vec![false; lines.len()]);
    for platform in ["web", "desktop", "android", "ios"] {
        let contract = |lines: &[&str]| {
            let script = project.load("a.ad", format!("context platform={platform}\n{}", lines.join("\n")));
            convert(&script, None, &project.config())
        };
        let refused: Vec<u32> = contract(&lines).unwrap_err().iter().map(|problem| problem.source.line - 2).collect();
        let kept: Vec<usize> = (0..lines.len()).filter(|at| !refused.contains(&(*at as u32))).collect();
        let kept_lines: Vec<&str> = kept.iter().map(|at| lines[*at]).collect();
        // A line that cannot even be read hides those that have no Rust, so the refusals may come in two rounds.
        let again: Vec<u32> =
            contract(&kept_lines).err().iter().flatten().map(|problem| problem.source.line - 2).collect();
        let kept: Vec<usize> = (0..).zip(kept).filter(|(at, _)| !again.contains(at)).map(|(_, at)| at).collect();
        kept.iter().for_each(|at| converted[*at] = true);
        let code = contract(&kept.iter().map(|at| lines[*at]).collect::<Vec<_>>()).unwrap();
        modules += &format!("mod on_{platform} {{ {code} }}\n");
    }
    let left: Vec<&str> = lines.iter().zip(converted).filter(|(_, done)| !done).map(|(line, _)| *line).collect();
    let known = |line: &&str| ["--count", "--id", "--not", "ready"].iter().any(|word| line.contains(word));
    assert!(left.iter().all(known), "{left:#?}");
    let pasting = "appId: a.b\n---\n- copyTextFrom: A\n- pasteText\n- tapOn: { point: '1%,2%' }\n\
                   - repeat: { times: 2, while: { visible: A }, commands: [ scroll ] }\n- assertTrue: ${true}\n";
    let reference = std::fs::read_to_string(super::kit::flows().join("phone/reference.yaml")).unwrap();
    for (name, flow) in [("pasting", pasting), ("reference", &reference)] {
        let code = convert(&project.load("a.yaml", flow), None, &project.config()).unwrap();
        project.write("one.rs", &code);
        project.assert_formatted("one.rs");
        modules += &format!("mod {name} {{ {code} }}\n");
    }
    project.write("all.rs", modules);
    project.run(project.compile("all.rs"), &["--list"]).is(0, &["on_ios::a::ios", "6 tests"]);
}
