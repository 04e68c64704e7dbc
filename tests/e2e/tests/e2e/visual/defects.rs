//! Planted defects in three apps are found and named with default settings, and unchanged runs raise no alarm.

use uiproof_core::{Action, Command, Entry, Filter, Gesture, Locator, Operation, Role};

use super::kit::*;

/// For each of the three apps. `UIPROOF_THOROUGH` asks for the long form.
fn unchanged_runs() -> usize {
    if std::env::var_os("UIPROOF_THOROUGH").is_some() { 17 } else { 2 }
}

fn try_app(source: &str, start: &str, prepare: impl Fn(&mut Session), defects: &[(&str, &str)]) {
    let (project, look) = (project_for(source), look("app"));
    let open = || {
        let mut session = project.open_page(start, (1280, 720));
        prepare(&mut session);
        session
    };
    project.accept(open(), &look);
    open().finds(&look, defects);
    for _ in 0..unchanged_runs() {
        open().check(&look).unwrap();
    }
}

fn third_party() -> String {
    format!("dir = '{}'", uiproof_test_support::repository().join("target/apps/www").display())
}

fn act(session: &mut Session, target: Locator, gesture: Gesture) {
    session.run(Command::Act(Action::Element { target, gesture, waive: None })).unwrap();
}

fn fill(session: &mut Session, target: Locator, text: &str) {
    act(session, target, Gesture::Fill { text: Entry::Plain(text.to_owned()), reads_as: None });
}

fn enter(session: &mut Session) {
    session.run(Command::Act(Action::Device(Operation::Press("Enter".parse().unwrap())))).unwrap();
}

#[test]
fn the_example_shop() {
    let source = format!("run = '\"{}\" --port {{port}}'", uiproof_test_support::program("shop").display());
    let sign_in = |session: &mut Session| {
        fill(session, Locator::named(Role::Textbox, "Email"), "member@example.test");
        fill(session, Locator::named(Role::Textbox, "Password"), "correct-horse");
        enter(session);
    };
    let defects = [
        ("h1 { translate: 2px }", r#"heading "Home" is 2 px further right"#),
        ("img { translate: 0 2px }", r#"image "Avatar" is 2 px lower"#),
        ("nav { gap: 26px }", r#"link "Products" is 2 px further left"#),
        ("img { width: 66px }", r#"image "Avatar" is 2 px wider"#),
        ("h1 { color: #141414 }", r#"heading "Home" changed colour"#),
        ("nav a:last-child { color: #1b7558 }", r#"link "Cart" changed colour"#),
        ("nav { background: #fafafa }", "changed colour from #ffffff to #fafafa"),
        ("h1: Home -> Hone", r#"heading "Home" now reads "Hone""#),
        ("main p: . -> ,", r#"now reads "Signed in as member@example,test""#),
        ("img { visibility: hidden }", r#"image "Avatar" is missing"#),
        ("h1 { clip-path: inset(0 calc(100% - 60px) 0 0) }", r#"part of heading "Home" is missing or cut off"#),
        ("main p { white-space: nowrap; overflow: hidden; width: 200px }", r#""Signed in as member@example.test""#),
    ];
    try_app(&source, "/login", sign_in, &defects);
}

#[test]
#[ignore = "needs `scripts/apps install todomvc`; scripts/test runs it"]
fn todomvc() {
    let add_items = |session: &mut Session| {
        for item in ["Water the plants", "Call the plumber"] {
            fill(session, Filter::Css("#new-todo".to_owned()).into(), item);
            enter(session);
        }
    };
    let defects = [
        ("h1 { translate: 0 -2px }", r#"heading "todos" is 2 px higher"#),
        ("#todo-list li:last-child label { translate: 2px }", r#""Call the plumber" is 2 px further right"#),
        ("#filters li:last-child a { position: relative; top: 2px }", r#"link "Completed" is 2 px lower"#),
        ("#todo-list li:first-child label { color: #575757 }", r#""Water the plants" changed colour"#),
        ("#filters li:nth-child(2) a { color: #8d756f }", r#"link "Active" changed colour"#),
        ("#todo-list: plants -> plant5", r#"now reads "Water the plant5""#),
        ("#info: edit -> exit", r#"now reads "Double-click to exit a todo""#),
        ("#todo-count: 2 -> 3", r#"now reads "3"#),
        ("#toggle-all { visibility: hidden }", "checkbox"),
        ("#todo-list li:last-child .toggle::after { visibility: hidden }", "checkbox"),
        (
            "#todo-list li:first-child label { clip-path: inset(0 65% 0 0) }",
            r#""Water the plants" is missing or cut off"#,
        ),
        ("#filters .selected { font-weight: normal }", r#""All""#),
    ];
    try_app(&third_party(), "/todomvc/examples/vanillajs/", add_items, &defects);
}

mod thorough {
    use super::*;

    #[test]
    #[ignore = "needs `scripts/apps install swagger`; scripts/thorough runs it"]
    fn swagger_ui() {
        let loaded = |session: &mut Session| {
            let first = Locator { nth: Some(0), ..Filter::Css(".opblock-summary-method".to_owned()).into() };
            session.run(Command::Read(uiproof_core::Read::One(first))).unwrap();
        };
        let defects = [
            ("select { translate: 2px }", "is 2 px further right"),
            (".info .link { position: relative; top: 2px }", r#"star-trek.json" is 2 px lower"#),
            ("select { padding-right: 42px }", "2 px wider"),
            (".opblock-post .opblock-summary-method { background: #4fd096 }", "changed colour from #49cc90 to #4fd096"),
            (".info .url { color: #4088e2 }", r#"star-trek.json" changed colour"#),
            (".servers-title: Servers -> Servors", r#""Servers" now reads "Servors""#),
            (".info .title: STAPI -> STAPL", r#"now reads "STAPL"#),
            (".version: 1.0.0 -> 1.0.8", "1.0.8"),
            (".expand-operation svg { visibility: hidden }", r#"button "Collapse operation" is missing"#),
            ("select { background-image: none }", "part of combobox"),
            (".servers-title { display: inline-block; clip-path: inset(0 25% 0 0) }", r#""Servers""#),
        ];
        try_app(&third_party(), "/swagger.html", loaded, &defects);
    }
}
