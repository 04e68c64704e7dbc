//! What a red contract says, and what it leaves behind.

use uiproof_test_support::Ran;

use super::suite::{Message, Suite, TOKEN};

#[test]
fn the_whole_interface_reaches_the_page() {
    Suite::new().run(&["green::"]).ended(0).says("contracts: 10 passed, 0 failed, 0 inconclusive").says("1 ignored");
}

#[test]
fn each_way_of_not_passing_has_its_message() {
    let suite = Suite::new();
    let ran = suite.run(&["red::"]);
    ran.ended(101).says("contracts: 0 passed, 11 failed, 4 inconclusive").says("report.html");
    let listed = suite.run(&["red::", "--list"]).text();
    let names = listed.lines().filter_map(|line| line.strip_suffix(": test"));
    insta::assert_snapshot!("red", names.map(|name| ran.message(name)).collect::<Vec<_>>().join("\n\n"));

    assert!(!ran.text().contains(TOKEN));
    assert_eq!(std::fs::read_to_string(suite.evidence().join(".gitignore")).unwrap(), "*\n");
    // A plain panic leaves the same evidence as a failed check.
    let text = ran.text();
    let folder =
        text.lines().find_map(|line| line.strip_prefix("  evidence  ").filter(|path| path.contains("assertion")));
    for file in ["screenshot.png", "tree.txt", "diff.txt", "logs.txt", "requests.txt", "steps.txt", "journal.jsonl"] {
        assert!(std::path::Path::new(folder.unwrap()).join(file).is_file(), "there is no {file}");
    }
}

#[test]
fn setup_is_awaited_and_its_error_is_inconclusive() {
    let ran = Suite::new().run(&["setup::", "--skip", "green"]);
    ran.ended(101).says("contracts: 2 passed, 0 failed, 4 inconclusive");
    for (name, text) in [
        ("error_not_taken", "`refused` returned an error: the database is down"),
        ("error_taken_unread", "the database is down"),
        ("error_of_a_future", "NoMessage"),
        ("error_inside_ok", "the database is down"),
    ] {
        let message = ran.message(&format!("setup::{name}::web"));
        assert!(
            message.starts_with("INCONCLUSIVE") && message.contains(text) && message.contains("setup.rs:"),
            "{message}"
        );
    }
}

#[test]
fn reads_give_the_real_value_and_no_output_has_it() {
    let suite = Suite::new();
    let ran = suite.run(&["reads::", "--skip", "green"]);
    ran.ended(101).says("contracts: 1 passed, 4 failed, 0 inconclusive");
    for way in
        ["shown(app) = \"", "the closure printed ", "the closure saw ", "the thread saw ", "returned an error: \""]
    {
        ran.says(&format!("{way}token is [redacted]"));
    }
    assert!(!ran.text().contains(TOKEN), "{}", ran.text());
    assert!(suite.evidence_texts().iter().all(|text| !text.contains(TOKEN)));
}

#[test]
fn a_mismatch_is_a_diff_with_colours_only_on_request() {
    let suite = Suite::new();
    let plain = suite.run(&["mismatch_of"]);
    let messages = ["text", "tree"].map(|kind| plain.message(&format!("special::mismatch_of_a_{kind}::web")));
    insta::assert_snapshot!("mismatch", messages.join("\n\n"));

    let mut command = suite.command(&["mismatch_of_a_text"]);
    command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
    Ran::of(command).says("\u{1b}[31m<");
    assert!(suite.evidence_texts().iter().all(|text| !text.contains("[31m")));
}

/// The files in `stored` never change: a new format gets new samples beside them.
#[test]
fn files_of_the_first_formats_still_open() {
    let mut command = Suite::new().command(&["reads_stored_files"]);
    let evidence = uiproof_support::Scratch::new().unwrap();
    command.env("UIPROOF_CONFIG", concat!(env!("CARGO_MANIFEST_DIR"), "/stored/uiproof.toml"));
    command.env("UIPROOF_EVIDENCE", evidence.path());
    Ran::of(command).ended(0).says("1 passed");
}

#[test]
fn a_body_that_hangs_is_ended_by_the_watchdog() {
    Suite::new().run(&["special::hangs"]).ended(101).says("INCONCLUSIVE special::hangs::web").says("DEADLINE_EXCEEDED");
}

#[test]
fn a_page_error_warns_unless_the_config_makes_it_fail() {
    Suite::new().run(&["page_throws"]).ended(0).says("PASS special::page_throws::web").says("missing is not defined");
    let config = format!("page_errors = 'fail'\n[apps.site.web]\ndir = '{}/site'", env!("CARGO_MANIFEST_DIR"));
    Suite::with_config(&config).run(&["page_throws"]).ended(101).says("PAGE_ERROR");
}

#[test]
#[cfg(unix)]
fn what_cannot_start_is_inconclusive() {
    let configs = [
        "[apps.shop.web]\nrun = 'shop --port {port}'\nstart = { home = '/' }",
        "[apps.shop.web]\nrun = 'echo no database >&2; exit 3 # {port}'",
        "[timeouts]\nstart = '1s'\n[apps.shop.web]\nrun = 'sleep 600 # {port}'",
        "[apps.shop.web]\ndir = 'dist'",
        "[apps.shop.android]\npackage = 'com.example.shop'",
    ];
    let mut runs = Vec::from(configs.map(|config| Suite::with_config(config).run(&["shop_opens"])));
    let suite = Suite::new();
    let mut command = suite.command(&["shop_opens"]);
    command.env("UIPROOF_BROWSER", "/no/such/browser");
    runs.push(Ran::of(command));
    let messages =
        runs.iter().map(|ran| ran.ended(101).says("0 failed, 1 inconclusive").message("special::shop_opens::web"));
    insta::assert_snapshot!("unstarted", messages.collect::<Vec<_>>().join("\n\n"));
}
