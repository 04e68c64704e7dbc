//! What is released stays: the help, the MCP tools and the envelopes are compared with committed listings.
//! After a change that only adds, accept the new listing with `INSTA_UPDATE=always`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use uiproof_core::Platform;
use uiproof_test_support::Project;

use crate::kit::{CliProject, exchange, fixture};

#[test]
fn help() {
    let project = Project::web();
    let overview = project.text("help");
    let tools = overview.split("Tools:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let verbs = uiproof_core::grammar::VERBS.iter().chain(uiproof_core::grammar::CONDITIONS).map(|verb| verb.name);
    let topics = verbs.chain(["selectors"]).chain(tools.map(|line| line.split_whitespace().next().unwrap()));
    let inner = ["journal push", "review accept", "review reject"];
    let lines = topics.map(|topic| format!("help {topic}")).chain(inner.map(|tool| format!("{tool} --help")));
    let pages: String = lines.map(|line| format!("\n$ uiproof {line}\n{}", project.text(&line))).collect();
    insta::assert_snapshot!(overview.clone() + &pages);
}

#[test]
fn mcp_tools() {
    let project = Project::web();
    let mut server = project.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut result = || serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})).unwrap();
    let instructions = result()["instructions"].take();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"})).unwrap();
    let mut listing = json!({"instructions": instructions, "tools": result()["tools"]});
    drop(input);
    assert!(server.wait().unwrap().success());
    listing.sort_all_objects();
    insta::assert_snapshot!(format!("{listing:#}"));
}

#[test]
fn envelopes() {
    let project = Project::web();
    let (_server, port, token) = project.serve();
    let head = format!("POST /v1/command HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}");
    let line = |command: &str| json!({"command": command, "session": "desk"}).to_string();
    let stored = std::fs::read_to_string(fixture("formats/request.json")).unwrap();
    let requests = [line("open"), stored, line("click @s1:e1"), line("ensure visible role=heading"), line("close")];
    let listing = requests.map(|request| {
        let answer = exchange(port, &head, &request);
        let mut reply: Value = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap();
        reply.sort_all_objects();
        let mut text = format!("{reply:#}");
        for varies in [&reply["state"]["url"], &reply["artifacts"][0]["path"], &reply["artifacts"][0]["url"]] {
            text = varies.as_str().map_or(text.clone(), |varies| text.replace(varies, "…"));
        }
        format!("{}\n{}\n{text}\n", request.trim(), answer.lines().next().unwrap())
    });
    insta::assert_snapshot!(listing.join("\n"));
}

/// Adds the path of each key in `value`.
fn shape(value: &Value, path: String, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(keys) => keys.iter().for_each(|(key, inner)| shape(inner, format!("{path}.{key}"), found)),
        Value::Array(items) if items.is_empty() => _ = found.insert(format!("  {path}[]\n")),
        Value::Array(items) => items.iter().for_each(|inner| shape(inner, format!("{path}[]"), found)),
        _ => _ = found.insert(format!("  {path}\n")),
    }
}

#[test]
fn data_of_each_command() {
    let project = Project::web();
    project.write("flows/sound.ad", "open\nensure visible role=heading\n");
    project.write("flows/broken.ad", "open\nensure visible role=slider --within 10ms\n");
    project.write("idle.ad", "open\nclick role=button\n");
    let lines = [
        "open",
        "screenshot one.png",
        "fill 'label=Email' ada",
        "screenshot two.png",
        "eval 'console.log(1), 2'",
        "batch snapshot",
        "find role=heading",
        "get label=Email",
        "logs",
        "network",
        "windows",
        "sessions",
        "devices --platform web",
        "export made.ad",
        "close",
        "replay flows/sound.ad",
        "test flows",
        "vet idle.ad",
        "compare one.png two.png",
        "review",
        "history",
        "capabilities",
        "doctor --platform web",
    ];
    let listing = lines.map(|line| {
        let (reply, mut found) = (project.reply(line).1, BTreeSet::new());
        shape(&reply["data"], "data".into(), &mut found);
        let made: Vec<&str> =
            reply["artifacts"].as_array().unwrap().iter().filter_map(|made| made["kind"].as_str()).collect();
        format!("{line}: {} {made:?}\n{}", reply["error"]["code"].as_str().unwrap_or("ok"), String::from_iter(found))
    });
    insta::assert_snapshot!(listing.concat());
}

#[test]
fn a_verb_and_the_method_of_its_name_have_the_same_platforms() {
    let api = include_str!("../../../uiproof/public-api.txt");
    let session = api.split("\nSession: ").nth(1).unwrap().split("\nSnapshot: ").next().unwrap();
    let others =
        [("dialog", "accept_dialog"), ("type", "type_text"), ("network", "requests"), ("get", "one"), ("find", "all")];
    let for_agents = ["open", "close", "batch", "export", "sessions", "devices", "diff"];
    for verb in uiproof_core::grammar::VERBS.iter().filter(|verb| !for_agents.contains(&verb.name)) {
        let name = others
            .iter()
            .find(|(word, _)| *word == verb.name)
            .map_or(verb.name, |(_, method)| method)
            .replace('-', "_");
        // On a phone, `goto` is `open_link`.
        let names = if name == "goto" { vec!["goto", "open_link"] } else { vec![&name[..]] };
        let mut platforms = Vec::new();
        for name in names {
            let method =
                session.lines().find(|line| line.split(['(', '<']).next() == Some(&format!("    pub fn {name}")));
            let bound = method
                .unwrap_or_else(|| panic!("no method {name}"))
                .split_once("where P: ")
                .map_or("Platform", |(_, bound)| bound);
            let has = |platform: &&Platform| api.contains(&format!("impl {bound} for {platform:?}\n"));
            platforms.extend(Platform::ALL.iter().filter(has).copied());
        }
        assert_eq!(platforms, verb.platforms, "{}", verb.name);
    }
}

/// The command has every platform, so every table of the sample is read.
#[test]
fn a_config_of_the_first_format_still_opens() {
    let config = uiproof_host::Config::load(fixture("../../../tests/e2e/stored/every-platform.toml")).unwrap();
    assert_eq!(config.app_names(), ["editor", "notes", "shop"]);
    assert_eq!(config.apps_with_id("com.example.shop").len(), 2);
}

#[test]
#[cfg(unix)]
fn the_stored_address_of_a_daemon_is_followed() {
    let project = Project::web();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let stored = std::fs::read_to_string(fixture("formats/daemon.json")).unwrap();
    project.write("home/daemon.json", stored.replace("40000", &listener.local_addr().unwrap().port().to_string()));
    let lock = std::fs::File::create(project.path("home/daemon.lock")).unwrap();
    lock.lock().unwrap();
    let client = project.command("sessions").stderr(Stdio::piped()).spawn().unwrap();
    let head = BufReader::new(listener.accept().unwrap().0).lines().map(Result::unwrap);
    let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
    // The project would otherwise wait for this daemon to end.
    std::fs::remove_file(project.path("home/daemon.json")).unwrap();
    assert!(head.contains(&format!("authorization: Bearer {}", "0".repeat(64))), "{head:?}");
    assert_eq!(client.wait_with_output().unwrap().status.code(), Some(3));
}
