//! A session with secrets in odd places is exported without them, and the export runs.

use uiproof_test_support::Project;

use super::kit::ScriptProject;

const PAGE: &str = r#"<!doctype html><title>Account</title><h1>Account</h1>
<label>Password <input type=password></label> <a href="/password.html">Forgot password?</a>
<button onclick="out.textContent = location.search.endsWith('=zq-7-token') && window.pin == 'zq-pin' ? 'Welcome' : 'No'">Netherlands</button>
<p id=out role=status></p><script>document.cookie = "country=Netherlands"; fetch("/")</script>"#;

#[test]
fn secrets_outside_entered_text_become_variables() {
    let project = Project::new("[apps.site.web]\ndir = 'site'").with("PASSWORD", "password").with("PIN", "zq-pin");
    let secrets = [("ACCESS_TOKEN", "zq-7-token"), ("SECRET", "zq-pin")];
    let project = secrets
        .into_iter()
        .fold(project, |project, (name, value)| project.with(name, value).with(&format!("AD_VAR_{name}"), value));
    project.write("site/index.html", PAGE);
    project.open(&["/?access_token=zq-7-token"]);
    // This value is known to be a secret only one step later.
    project.uiproof(&["eval", "{ window['pin'] = 'zq-pin' }"]).is(0, &[]);
    project.uiproof(&["fill", "role=textbox", "--secret", "PIN"]).is(0, &[]);
    project.uiproof(&["fill", &project.find("role=textbox"), "password"]).is(0, &[]);
    project.uiproof(&["expect", "visible", "role=link label='Forgot password?'"]).is(0, &[]);
    project.uiproof(&["click", &project.find("role=button")]).is(0, &["Welcome"]);
    for file in ["kept.rs", "kept.ad"] {
        project.uiproof(&["export", file]).is(0, &[]);
        let test = project.read(file);
        assert!(!test.contains("zq-") && !test.contains("[redacted]"), "{test}");
        assert!(
            ["Netherlands", "Forgot password?", "Welcome", "PASSWORD"].iter().all(|part| test.contains(part)),
            "{test}"
        );
    }
    project.uiproof(&["close"]);
    project.run(project.compile("kept.rs"), &[]).is(0, &["1 passed"]);
    project.uiproof(&["replay", "kept.ad"]).is(0, &[]);
}

#[test]
fn a_converted_script_reads_its_secret_variables_from_the_environment() {
    let project = Project::new("[apps.site.web]\ndir = 'site'").with("API_TOKEN", "zq-7-token");
    project.write("site/index.html", "<h1>Account</h1><script>document.title = location.search.length</script>");
    project.write("a.ad", "open\ngoto '/?t=${API_TOKEN}'\nensure title 13\n");
    project.uiproof(&["convert", "a.ad", "-o", "a.rs", "-e", "API_TOKEN=zq-7-token"]).is(0, &[]);
    assert!(!project.read("a.rs").contains("zq-"), "{}", project.read("a.rs"));
    project.run(project.compile("a.rs"), &[]).is(0, &["1 passed"]);
}

#[test]
fn copied_text_that_holds_a_secret_is_pasted_as_it_is_and_reaches_no_output() {
    let project = Project::new("[apps.site.web]\ndir = 'site'");
    let page = r#"<p data-testid=shown></p><input aria-label=Code oninput="out.textContent = value == shown ? 'Same' : 'Other'">
<p id=out></p><script>const shown = document.querySelector('p').textContent = 'Use ' + ['zq', 7, 'token'].join('-')</script>"#;
    project.write("site/index.html", page);
    let steps = "- copyTextFrom: { id: shown }\n- tapOn: Code\n- pasteText\n- assertVisible: Same\n";
    project.write("a.yaml", format!("appId: site\n---\n{steps}"));
    let ran = project.uiproof(&["replay", "a.yaml", "-e", "API_TOKEN=zq-7-token", "--json"]).is(0, &[]);
    assert!(!ran.out.contains("zq-") && !ran.err.contains("zq-"), "{}{}", ran.out, ran.err);
    let evidence = std::path::PathBuf::from(ran.json()["artifacts"][0]["path"].as_str().unwrap());
    let files = evidence.read_dir().unwrap().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    let stored: String = files.collect();
    assert!(stored.contains(r#"type \"Use [redacted]\""#) && !stored.contains("zq-"), "{stored}");
}

#[test]
fn keys_that_are_pressed_in_a_password_field_are_secrets() {
    let project = Project::new("[apps.site.web]\ndir = 'site'");
    project.write("site/index.html", "<label>Name <input></label><label>PIN <input type=password></label>");
    project.open(&[]);
    project.uiproof(&["batch", "press label=Name ü", "press label=PIN ж", "press щ", "press Tab"]).is(0, &[]);
    project.uiproof(&["export", "kept.ad"]).is(0, &[]);
    let closed = project.uiproof(&["close", "--json"]).json();
    let evidence = std::path::PathBuf::from(closed["artifacts"][0]["path"].as_str().unwrap());
    for stored in [project.read("kept.ad"), std::fs::read_to_string(evidence.join("journal.jsonl")).unwrap()] {
        assert!(stored.contains('ü') && stored.contains("Tab") && !stored.contains(['ж', 'щ']), "{stored}");
    }
}
