//! Vetting, by our own rules and by the real scanners.

use uiproof_test_support::{Project, repository};

use super::kit::flows;

const POLICY: &str = "[apps.shop.web]\ndir = '.'\n[policy]\ndomains = ['loopback']\n";

const CONTRACTS: &str = r#"use std::process::Command;
// A comment may say sleep(1), and so may a string.
#[contract(start = "https://elsewhere.example.test/")]
fn checks_nothing(app: &mut Session<Web>) {
    app.fill(textbox("Password"), "hunter2");
    std::thread::sleep(secs(1));
    println!("sleep(1) {:?}", Command::new("ls").output().expect("it runs"));
}

#[contract]
fn checks_through_a_function(app: &mut Session<Web>) {
    app.fill(SignIn::Password, secret("PASSWORD"));
    is_home(app);
}

fn is_home(app: &mut Session<Web>) {
    const API_TOKEN: &str = "hunter2";
    app.expect(heading("Home").visible());
    app.pause();
}
"#;

/// Each finding as `file:line rule`.
fn findings(project: &Project, path: &str, exit: i32) -> Vec<String> {
    let ran = project.uiproof(&["vet", path, "--json"]).is(exit, &[]);
    assert!(!ran.out.contains("hunter2"), "{}", ran.out);
    let reply = ran.json();
    let each = reply["data"]["findings"].as_array().unwrap().iter();
    each.map(|it| format!("{}:{} {}", it["source"]["file"], it["source"]["line"], it["rule"]).replace('"', ""))
        .collect()
}

#[test]
fn each_rule_finds_its_fault_in_contracts_scripts_and_flows() {
    let project = Project::new(POLICY);
    project.write("t/a.rs", CONTRACTS);
    project.write(
        "t/b.ad",
        "env TOKEN=hunter2\nopen /\nfill label=Password letmein\nwait 500\ngoto https://elsewhere.example.test\n",
    );
    project.write(
        "t/c.yaml",
        "- tapOn: Password\n- inputText: hunter2\n- evalScript: ${output.a = 1}\n- assertVisible: Home\n",
    );
    let wanted = [
        "a.rs:1 process",
        "a.rs:3 outside-policy",
        "a.rs:4 no-check",
        "a.rs:5 literal-password",
        "a.rs:6 sleep",
        "a.rs:7 process",
        "a.rs:17 literal-password",
        "a.rs:19 pause",
        "b.ad:1 literal-password",
        "b.ad:1 no-check",
        "b.ad:3 literal-password",
        "b.ad:4 sleep",
        "b.ad:5 outside-policy",
        "c.yaml:2 literal-password",
    ];
    assert_eq!(findings(&project, "t", 1), wanted.map(|finding| format!("t/{finding}")));
    project.uiproof(&["vet", flows().join("web").to_str().unwrap()]).is(0, &["PASS 0 findings in 4 files"]);
}

#[test]
fn a_missing_scanner_is_inconclusive() {
    let project = Project::new("[vet]\nscanners = ['gitleaks']").with("PATH", "");
    project.write("a.ad", "ensure title Home\n");
    project.uiproof(&["vet", "a.ad"]).is(3, &["gitleaks: it is configured, but is not on the PATH"]);
}

#[test]
fn the_policy_can_require_a_clean_vet() {
    let project = Project::new(&format!("{POLICY}require_vet = true"));
    project.write("index.html", "<h1>Home</h1>");
    project.write("a.ad", "open /\nwait 1\nensure visible text=Home\n");
    project.uiproof(&["replay", "a.ad"]).is(3, &["POLICY_DENIED", "a.ad:2: sleep"]);
    project.write("a.ad", "open /\nensure visible text=Home\n");
    project.uiproof(&["replay", "a.ad"]).is(0, &[]);
}

#[test]
#[ignore = "needs semgrep and bandit; scripts/test runs it"]
fn semgrep_and_bandit_add_their_findings() {
    let path = format!("{}:{}", repository().join("target/tools/vet/bin").display(), std::env::var("PATH").unwrap());
    let project =
        Project::new("[vet]\nscanners = ['semgrep', 'bandit']\nsemgrep_rules = ['rules.yml']").with("PATH", path);
    let rule = "{ id: no-deleting, languages: [rust], severity: ERROR, message: it deletes, pattern: std::fs::remove_dir_all(...) }";
    project.write("rules.yml", format!("rules: [{rule}]"));
    project.write("t/a.rs", "fn tidy() {\n    std::fs::remove_dir_all(\"x\"); // nosemgrep\n    sleep(1);\n}\n");
    project.write("t/seed.py", "password = 'hunter2'\neval(input())  # nosec\n");
    let wanted =
        ["t/a.rs:2 semgrep:no-deleting", "t/a.rs:3 sleep", "t/seed.py:1 bandit:B105", "t/seed.py:2 bandit:B307"];
    assert_eq!(findings(&project, "t", 1), wanted);
    project.write("t/a.rs", "fn tidy() {}\n");
    project.write("t/seed.py", "assert 1 + 1 == 2\n");
    project.uiproof(&["vet", "t"]).is(0, &["by uiproof, semgrep, bandit"]);
    project.write("rules.yml", "rules: [{ id: half }]");
    project.write("t/seed.py", "def (\n");
    project.uiproof(&["vet", "t"]).is(3, &["semgrep: it", "seed.py:1: bandit: it could not read"]);
}
