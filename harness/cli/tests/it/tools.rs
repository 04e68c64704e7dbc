//! The commands that need no session.

use uiproof_test_support::Project;

use crate::kit::{CliProject, fixture, said};

#[test]
fn the_reference_page_is_what_the_table_gives() {
    let written = std::fs::read_to_string(fixture("../../../docs/commands.md")).unwrap().replace("\r\n", "\n");
    let fresh = Project::web().text("capabilities --markdown");
    assert!(written == fresh, "run `uiproof capabilities --markdown > docs/commands.md`");
}

#[test]
fn help_the_guide_and_completions_name_every_verb() {
    let project = Project::web();
    for page in ["help", "skills", "capabilities", "completions bash"].map(|line| project.text(line)) {
        assert!(uiproof_core::grammar::VERBS.iter().all(|verb| page.contains(verb.name)), "{page}");
    }
    assert!(project.text("fill --help").contains("--secret VARIABLE"));
    assert!(project.text("help serve").contains("--listen"));
}

#[test]
fn the_lines_in_the_guide_parse() {
    let guide = Project::web().text("skills");
    let lines: Vec<&str> =
        guide.lines().filter_map(|line| line.strip_prefix("uiproof ")?.split("   #").next()).collect();
    assert!(lines.len() >= 5);
    for line in lines {
        uiproof_core::grammar::Call::from_words(&uiproof_core::grammar::split_words(line).unwrap()).unwrap();
    }
}

#[test]
fn bad_usage_exits_2_and_starts_no_daemon() {
    let project = Project::web();
    assert!(project.refused("docter", "INVALID_ARGS", 2)["hint"].as_str().unwrap().contains("doctor"));
    project.refused("click", "INVALID_ARGS", 2);
    project.refused("snapshot --session ../up", "INVALID_ARGS", 2);
    project.refused("snapshot --from missing.xml", "INVALID_ARGS", 2);
    assert_eq!(project.text("sessions"), "no sessions\n");
    assert!(project.daemon().is_none());
}

#[test]
fn doctor_says_what_is_missing() {
    let mut project = Project::web();
    assert!(project.text("doctor --platform web").starts_with("web: ready"));
    project.set("PATH", "");
    let (exit, reply) = project.reply("doctor --platform ios");
    assert!(exit == 3 && reply["data"]["text"].as_str().unwrap().contains("fix: "), "{reply}");
}

#[test]
fn a_saved_dump_is_shown() {
    let project = Project::web();
    let button =
        r#"<node class="android.widget.Button" text="Pay" enabled="true" clickable="true" bounds="[0,0][90,40]"/>"#;
    let screen =
        format!(r#"<node class="android.widget.FrameLayout" enabled="true" bounds="[0,0][400,800]">{button}</node>"#);
    project.write("dump.xml", format!("<hierarchy rotation=\"0\">{screen}</hierarchy>"));
    assert!(project.text("snapshot --from dump.xml").contains("button \"Pay\""));
    project.write("cut.xml", "<hierarchy><node");
    assert_ne!(project.reply("snapshot --from cut.xml").0, 0);
}

#[test]
fn init_adds_three_things_and_overwrites_none() {
    let project = Project::web();
    assert!(said(&project.command("init").output().unwrap()).contains("cargo new"));
    std::fs::remove_file(project.path("uiproof.toml")).unwrap();
    project.write("Cargo.toml", "[package]\nname = \"desk\" # ours\n");
    assert!(said(&project.command("init --dir site").output().unwrap()).contains("--git URL"));
    project.text("init --dir site --git file:///uiproof");
    let manifest = std::fs::read_to_string(project.path("Cargo.toml")).unwrap();
    assert!(manifest.contains("# ours") && manifest.contains("[dev-dependencies]\nuiproof = { git = "), "{manifest}");
    assert!(project.text("open").contains("heading \"Sign in\""));
    assert_eq!(project.text("init --url http://localhost:1").matches("kept").count(), 3);
}

#[test]
fn init_writes_the_projects_own_dev_server() {
    for (manifest, file, text, wanted) in [
        ("[package.metadata.leptos]", "index.html", "", "cargo leptos serve"),
        ("", "index.html", "<link data-trunk rel=rust>", "trunk serve --port {port}"),
        ("[dependencies]\nyew = \"0.21\"", "index.html", "", "trunk serve --port {port}"),
        ("", "Dioxus.toml", "", "dx run --platform web --port {port}"),
        ("", "package.json", "\u{feff}{\"devDependencies\": {\"vite\": \"8\"}}", "vite --port {port}"),
        ("", "index.html", "", "cargo run -- --port {port}"),
    ] {
        let project = Project::web();
        std::fs::remove_file(project.path("uiproof.toml")).unwrap();
        project.write("Cargo.toml", format!("[package]\nname = \"desk\"\n{manifest}\n"));
        project.write(file, text);
        project.text("init --git file:///uiproof");
        let config = std::fs::read_to_string(project.path("uiproof.toml")).unwrap();
        assert!(config.contains(wanted), "{config}");
        uiproof_host::Config::load(project.path("uiproof.toml")).map(drop).unwrap();
    }
}
