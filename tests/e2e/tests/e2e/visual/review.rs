//! `uiproof review` and `uiproof compare`, as a user runs them.

use std::path::Path;

use uiproof_test_support::Project;

use super::kit::*;

/// Runs some of a user's checks, which must exit with `code`, and gives what they printed.
#[track_caller]
fn checks(project: &Project, which: &str, code: i32) -> String {
    project.run(env!("CARGO_BIN_EXE_checkout-looks"), &[which]).ended(code).text()
}

#[track_caller]
fn uiproof(project: &Project, line: &str, code: i32) -> String {
    project.uiproof(&line.split(' ').collect::<Vec<_>>()).ended(code).text()
}

fn edit_page(folder: &Path, old: &str, new: &str) {
    let page = folder.join("design/checkout.html");
    std::fs::write(&page, std::fs::read_to_string(&page).unwrap().replace(old, new)).unwrap();
}

#[test]
fn a_picture_is_accepted_then_rejected_and_each_decision_is_journalled() {
    let project = checkout();
    let here = project.root();
    assert!(checks(&project, "screen", 3).contains("uiproof review accept checkout"));
    assert!(!here.join("baselines").exists());
    assert!(uiproof(&project, "review", 0).contains("-light  new"));
    assert!(uiproof(&project, "review accept chekout", 2).contains("did you mean `checkout`"));
    uiproof(&project, "review accept checkout", 0);
    checks(&project, "screen", 0);

    edit_page(here, "margin-top: 24px", "margin-top: 28px");
    assert!(checks(&project, "screen", 3).contains(r#"button "Pay now" is 4 px lower"#));
    let listed: serde_json::Value = serde_json::from_str(&uiproof(&project, "review --json", 0)).unwrap();
    assert!(["expected", "actual", "diff"].iter().all(|which| listed["data"]["pictures"][0][which].is_string()));
    uiproof(&project, "review reject --all --reason cramped", 0);
    assert!(checks(&project, "screen", 1).contains("rejected: cramped"));

    let days = std::fs::read_dir(here.join("evidence/history")).unwrap();
    let history: String = days.map(|day| std::fs::read_to_string(day.unwrap().path()).unwrap()).collect();
    assert_eq!([r#""approved":true"#, r#""approved":false"#].map(|note| history.matches(note).count()), [1, 1]);
}

#[test]
fn pictures_from_ci_are_accepted_and_unused_baselines_are_listed() {
    let (ci, project) = (checkout(), checkout());
    let here = project.root();
    checks(&ci, "parts", 3);
    std::fs::rename(ci.root().join("evidence"), here.join("download")).unwrap();
    assert!(uiproof(&project, "review accept --all --from download", 0).starts_with("accepted whole-checkout/"));
    checks(&project, "parts", 3);
    assert!(uiproof(&project, "review accept --all", 0).starts_with("accepted pay-button/"));
    checks(&project, "parts", 0);
    assert_eq!(uiproof(&project, "review", 0), "no picture awaits review\n");

    std::fs::rename(here.join("baselines/pay-button"), here.join("baselines/old-button")).unwrap();
    assert!(uiproof(&project, "review", 0).replace('\\', "/").starts_with("unused: baselines/old-button/"));
    uiproof(&project, "review --from nowhere", 2);
}

#[test]
#[ignore = "needs the font Liberation Sans; scripts/test runs it"]
fn a_deviation_from_a_design_is_signed_off_with_a_reason() {
    let project = checkout();
    let here = project.root();
    edit_page(here, "#2563eb", "#1d4ed8");
    checks(&project, "design", 3);
    assert!(uiproof(&project, "review accept --all", 0).contains("needs `--reason`"));
    uiproof(&project, "review accept design/checkout@2x.png", 2);
    uiproof(&project, "review accept design/checkout@2x.png --reason contrast", 0);
    checks(&project, "design", 0);
}

#[test]
fn compare_tells_by_its_exit_code() {
    let project = checkout();
    let here = &project.root().join("design");
    uiproof(&project, "compare design/checkout@1x.png design/checkout@1x.png", 0);
    assert!(
        uiproof(&project, "compare design/checkout@2x.png design/checkout@1x.png --diff design/diff.png", 3)
            .contains("differ")
    );
    assert!(here.join("diff.png").is_file());
    uiproof(&project, "compare --design design/checkout@3x.png design/checkout@1x.png", 0);
    assert!(uiproof(&project, "compare design/checkout.json design/checkout@1x.png", 2).contains("holds JSON"));
    assert!(uiproof(&project, "compare absent.png design/checkout@1x.png --json", 2).contains("does not exist"));
    assert!(
        uiproof(&project, "compare design/checkout@2x.png design/checkout@1x.png --diff design/checkout@1x.png", 2)
            .contains("overwrite")
    );
}

#[test]
fn the_examples_in_the_manual_are_the_checks_that_run_here() {
    let manual = std::fs::read_to_string(uiproof_test_support::repository().join("docs/visual.md")).unwrap();
    let examples: Vec<_> = manual.lines().filter(|line| line.starts_with("app.")).collect();
    assert_eq!(examples.len(), 5);
    assert!(examples.iter().all(|line| include_str!("../../../src/bin/checkout-looks.rs").contains(line.trim_end())));
}
