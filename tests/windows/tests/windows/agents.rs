//! The command line with its daemon, and MCP. All output is captured, as an agent's is.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use uiproof_support::PidFile;
use uiproof_test_support::{program, wait_until};

use crate::kit::{browser_runs, leaves_nothing, project, shop_runs};

#[test]
fn open_returns_while_its_session_lives_on() {
    let project = project().with("UIPROOF_IDLE", "2m");
    // `uiproof` has the pipes to `cmd` only as stray handles, which the daemon must not inherit either.
    let (uiproof, words) = (program("uiproof"), ["open", "/login", "--app", "shop", ">opened.txt", "2>&1"]);
    project.run("cmd", &[&["/C", uiproof.to_str().unwrap()][..], &words].concat()).ended(0);
    assert!(project.read("opened.txt").contains("Sign in"));
    project.ok("fill label=Email member@example.test");
    project.ok("ensure value label=Email member@example.test");
    project.refused("ensure visible text=Never --within 1s", "CHECK_FAILED", 1);
    project.ok("screenshot shot.png");
    assert_eq!(project.reply("close").0, 1);
    leaves_nothing(&project);
}

#[test]
fn a_killed_daemon_takes_its_browser_and_app_with_it() {
    let project = project().with("UIPROOF_IDLE", "2m");
    assert!(project.text("open /login --app shop").contains("Sign in"));
    assert!(shop_runs(&project) && browser_runs(&project));
    let pid = project.daemon().unwrap()["pid"].as_u64().unwrap() as u32;
    assert!(PidFile::kill_holder(&project.path("home/daemon.pid"), pid));
    leaves_nothing(&project);
    project.refused("snapshot", "NO_SESSION", 3);
}

/// The stand-in, where Windows keeps Edge. A real Edge is never replaced.
struct Edge;

impl Edge {
    const PROGRAM: &str = r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe";

    fn install() -> Edge {
        std::fs::create_dir_all(Path::new(Self::PROGRAM).parent().unwrap()).unwrap();
        let mut file = std::fs::File::create_new(Self::PROGRAM).expect("these tests are for a Wine with no browser");
        file.write_all(&std::fs::read(env!("CARGO_BIN_EXE_stand-in")).unwrap()).unwrap();
        Edge
    }
}

impl Drop for Edge {
    fn drop(&mut self) {
        _ = std::fs::remove_file(Self::PROGRAM);
    }
}

#[test]
fn mcp_finds_edge_with_the_few_variables_that_a_client_passes_on() {
    let (project, _edge) = (project(), Edge::install());
    let mut command = project.command("mcp");
    let passed_on = ["PATH", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "USERPROFILE", "STAND_IN_BROWSER"];
    command.env_clear().envs(passed_on.map(|name| (name, std::env::var(name).unwrap()))).envs(project.env.clone());
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut call = |method: &str, params: Value| {
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).unwrap();
        let reply: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        if method == "initialize" {
            writeln!(input, "{}", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).unwrap();
        }
        reply["result"].clone()
    };
    let client = json!({ "name": "test", "version": "1" });
    call("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }));
    for (name, arguments, is_error, words) in [
        ("open", json!({ "app": "site" }), false, "Static"),
        ("click", json!({ "target": "role=button" }), false, "Remove"),
        ("ensure", json!({ "condition": "visible role=button", "within": "1s" }), true, "CHECK_FAILED"),
    ] {
        let result = call("tools/call", json!({ "name": name, "arguments": arguments }));
        assert!((result["isError"] == true) == is_error && result.to_string().contains(words), "{result}");
    }
    assert!(browser_runs(&project));
    drop(input);
    wait_until("the server has ended", || server.try_wait().unwrap().is_some());
    assert!(server.wait().unwrap().success());
    leaves_nothing(&project);
}

#[test]
fn without_a_browser_the_hint_names_winget() {
    let project = project().with("UIPROOF_BROWSER", "");
    let error = project.refused("open --app site", "DEVICE_UNAVAILABLE", 3);
    assert!(error["hint"].as_str().unwrap().contains("winget install Google.Chrome"), "{error}");
}
