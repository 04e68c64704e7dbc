//! An agent's session on a real app, exported, compiled, and run on the sound app and on the broken one.

use uiproof_test_support::{Project, repository};

use super::kit::{ScriptProject, is_thorough};

/// Exports the session, and runs the contract again and again. Gives the test program.
fn export_and_run(project: &Project, parts: &[&str], password: &str) -> std::path::PathBuf {
    project.uiproof(&["export", "kept.rs"]).is(0, &[]);
    project.uiproof(&["close"]);
    let code = project.read("kept.rs");
    println!("{code}");
    assert!(parts.iter().all(|part| code.contains(part)) && !code.contains(password) && !code.contains("@s"), "{code}");
    project.assert_formatted("kept.rs");
    project.uiproof(&["vet", "kept.rs"]).is(0, &[]);
    let tests = project.compile("kept.rs");
    (0..if is_thorough() { 10 } else { 2 }).for_each(|_| drop(project.run(&tests, &[]).is(0, &["1 passed"])));
    tests
}

const BROKEN_DJANGO: &str = "
from site_.settings import *
from django.db.models.signals import pre_save

def refuse(sender, **_):
    if sender.__name__ == 'Group':
        raise RuntimeError('groups cannot be saved')

pre_save.connect(refuse)
";

#[test]
#[ignore = "needs Django; scripts/test runs it"]
fn a_session_on_django_admin_becomes_a_contract() {
    let apps = repository().join("scripts/apps");
    let config = format!("[apps.admin.web]\nrun = '\"{}\" django {{port}}'\n", apps.display());
    let project = Project::new(&config).with("PASSWORD", "corpus-pass");
    project.open(&["/admin/"]);
    let act = |verb: &str, selector: &str, rest: &[&str]| {
        project.uiproof(&[&[verb, &project.find(selector)], rest].concat()).is(0, &[]);
    };
    act("fill", "role=textbox label*=Username", &["admin"]);
    act("fill", "role=textbox label*=Password", &["corpus-pass"]);
    act("click", "role=button label='Log in'", &[]);
    project.uiproof(&["expect", "visible", &project.find("role=heading label='Site administration'")]).is(0, &[]);
    act("click", "role=link label=Add", &[]);
    act("fill", "role=textbox label=Name:", &["Editors"]);
    act("click", "role=button label=Save", &[]);
    let parts = ["#[requires(", r#"secret("PASSWORD")"#, "app.expect(", "was added successfully"];
    let tests = export_and_run(&project, &parts, "corpus-pass");
    project.write("broken.py", BROKEN_DJANGO);
    let here = project.path("").display().to_string();
    let project = project.with("PYTHONPATH", here).with("DJANGO_SETTINGS_MODULE", "broken");
    project.run(tests, &[]).is(101, &["FAIL", "CHECK_FAILED"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Xvfb, AT-SPI and GTK; scripts/test runs it"]
fn a_session_on_a_desktop_app_becomes_a_contract() {
    let project = Project::notes().with("PASSWORD", "correct-horse");
    project.open(&["notes"]);
    project.uiproof(&["fill", &project.find("role=textbox label=Note"), "Buy tea"]).is(0, &[]);
    project.uiproof(&["fill", &project.find("role=textbox label=Password"), "correct-horse"]).is(0, &[]);
    project.uiproof(&["click", &project.find("role=button label=Save")]).is(0, &[]);
    let tests = export_and_run(
        &project,
        &["fn recorded_session(app: &mut Session<Desktop>)", r#"("Saved: Buy tea").visible())]"#],
        "correct-horse",
    );
    project.write("uiproof.toml", project.read("uiproof.toml") + "env = { NOTES_BREAK = '1' }");
    project.run(tests, &[]).is(101, &["FAIL", "CHECK_FAILED"]);
}
