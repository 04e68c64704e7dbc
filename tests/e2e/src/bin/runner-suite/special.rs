//! Contracts that a test runs one at a time.

use std::sync::atomic::{AtomicUsize, Ordering};

use uiproof::prelude::*;

#[contract(start = "/login")]
#[ensures(button("Sign in").visible())]
fn shop_opens(app: &mut Session<Web>) {}

#[contract(start = "/login")]
fn waits_to_be_killed(app: &mut Session<Web>) {
    app.ensure(button("Sign in").visible());
    println!("ready to be killed");
    loop {
        std::thread::park();
    }
}

#[contract(deadline = "10s")]
fn hangs(app: &mut Session<Web>) {
    app.ensure(button("Save").visible());
    loop {
        std::thread::park();
    }
}

#[contract]
#[ensures(role(Role::Status).text("threw"))]
fn page_throws(app: &mut Session<Web>) {
    app.click(button("Throw"));
}

#[contract]
fn every_other_time(app: &mut Session<Web>) {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let even = RUNS.fetch_add(1, Ordering::Relaxed).is_multiple_of(2);
    app.ensure(holds("the run is even", || even).within(millis(10)));
}

fn press_save(app: &mut Session<Web>) {
    app.goto("/");
    app.click(button("Save"));
}

#[contract(setup(press_save))]
#[case::lax(false)]
#[case::strict(true)]
#[ensures(role(Role::Status).text("saved").within(secs(2)))]
fn mutated(app: &mut Session<Web>, strict: bool) {
    app.check(checkbox("Public"));
    app.click(button("Save"));
    if strict {
        app.ensure(checkbox("Public").checked().within(secs(2)));
    }
}

#[contract(serial = "one at a time")]
#[case(1)]
#[case(2)]
#[case(3)]
fn in_turn(app: &mut Session<Web>, _turn: u8) {
    static INSIDE: AtomicUsize = AtomicUsize::new(0);
    assert_eq!(INSIDE.fetch_add(1, Ordering::SeqCst), 0);
    app.click(button("Save"));
    app.ensure(role(Role::Status).text("saved"));
    INSIDE.fetch_sub(1, Ordering::SeqCst);
}

fn stored_state(app: &mut Session<Web>) {
    app.load_state("state.json");
}

#[contract(app = "site", start = "home", setup(stored_state))]
#[ensures(matches_tree_file("controls.tree"))]
fn reads_stored_files(app: &mut Session<Web>) {
    let stored = app.eval("document.cookie + ' ' + localStorage.theme");
    assert_eq!(stored.as_str(), Some("basket=tea dark"));
}

#[contract(start = "/login")]
#[requires(button("Sign in").visible())]
#[ensures(role(Role::Alert).absent())]
fn outlives_its_server(app: &mut Session<Web>) {
    let address = app.base_url().replace("http://", "");
    std::process::Command::new("sh").args(["-c", r#"kill -s KILL "$(cat server)""#]).status().unwrap();
    app.ensure(holds("the port is closed", || std::net::TcpStream::connect(&address).is_err()));
}

#[contract]
#[ensures(role(Role::List).matches_tree(GROCERIES).within(millis(100)))]
fn mismatch_of_a_tree(app: &mut Session<Web>) {}

const GROCERIES: &str = "list \"Groceries\"\n  listitem\n    button \"Milk → Remove\"\n  link \"More\"";

#[contract]
#[ensures(role(Role::Status).text("nothing now").within(millis(100)))]
fn mismatch_of_a_text(app: &mut Session<Web>) {}
