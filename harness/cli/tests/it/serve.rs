//! `uiproof serve` with the command line as its remote client, and what such a caller cannot reach.

use uiproof_test_support::Project;

use crate::kit::{CliProject, exchange};

#[test]
fn a_remote_caller_drives_the_app_and_reaches_nothing_else() {
    let mut host = Project::web();
    host.set("HOST_ONLY", "not for callers");
    host.write("private.json", "{}");
    host.write("uiproof.toml", "[apps.desk.web]\ndir = \"site\"\n[apps.tool.desktop]\nrun = \"touch\"\n");
    let (_server, port, token) = host.serve();
    let mut caller = Project::new("");
    caller.set("UIPROOF_REMOTE", format!("http://127.0.0.1:{port}"));
    caller.set("UIPROOF_TOKEN", "not-the-token-of-this-server");
    caller.refused("open desk", "UNAUTHORIZED", 3);
    caller.set("UIPROOF_TOKEN", &token);

    caller.ok("open desk");
    caller.ok("screenshot here.png");
    assert!(std::fs::read(caller.path("here.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(!host.path("here.png").exists());

    let private = host.path("private.json").display().to_string();
    for line in [
        "open 'touch made' --platform desktop --session s".to_owned(),
        "open --app 'touch made' --platform desktop --session s".to_owned(),
        "open ./made --app tool --platform desktop --session s".to_owned(),
        format!("open file://{private} --session s"),
        format!("upload role=button {private}"),
        "load-state ../../private.json".to_owned(),
        format!("save-state {private}"),
        "batch 'screenshot ../journal.png'".to_owned(),
        format!("ensure matches-tree {private} --file"),
        "ensure looks-like home".to_owned(),
    ] {
        caller.refused(&line, "POLICY_DENIED", 3);
    }
    assert_ne!(caller.reply("open ./made --app tool --session s").0, 0);
    assert!(!host.path("made").exists());
    caller.refused("fill label=Email --secret HOST_ONLY", "SECRET_MISSING", 3);

    #[cfg(unix)]
    std::os::unix::fs::symlink(&private, host.path("evidence/files/link.json")).unwrap();
    let headers = format!("HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}");
    for path in ["../private.json", "%2e%2e/private.json", &private, "files/link.json"] {
        assert!(
            exchange(port, &format!("GET /v1/artifacts/{path} {headers}"), "").starts_with("HTTP/1.1 404"),
            "{path}"
        );
    }
    let from_file = serde_json::json!({ "command": format!("snapshot --from {private}") }).to_string();
    for body in [r#"{"command":"open","folder":"site"}"#, &from_file] {
        assert!(exchange(port, &format!("POST /v1/command {headers}"), body).contains("POLICY_DENIED"), "{body}");
    }
    assert!(exchange(port, &format!("POST /v1/command {headers}"), "{").starts_with("HTTP/1.1 400"));

    caller.ok("ensure visible role=heading");
    caller.ok("export here.ad");
    assert!(std::fs::read_to_string(caller.path("here.ad")).unwrap().contains("visible 'role=heading'"));
    caller.refused("export here.ad", "INVALID_ARGS", 2);
    let (exit, closed) = caller.reply("close");
    assert_eq!((exit, &closed["error"]["code"]), (3, &"POLICY_DENIED".into()), "{closed}");
    let evidence = closed["artifacts"][0]["url"].as_str().unwrap();
    assert!(exchange(port, &format!("GET {evidence} {headers}"), "").contains("journal"));
}

#[test]
fn a_weak_token_is_refused() {
    let mut project = Project::web();
    project.set("UIPROOF_TOKEN", "short");
    assert_eq!(project.command("serve --listen 127.0.0.1:0").output().unwrap().status.code(), Some(2));
}
