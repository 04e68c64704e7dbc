//! Other people's clients sign in to Django admin through each transport.

use std::path::PathBuf;

use uiproof_test_support::Project;

use crate::kit::{CliProject, UIPROOF, fixture, said};

fn tools() -> PathBuf {
    std::env::var_os("UIPROOF_AGENT_TOOLS").expect("scripts/setup.d/agent.sh sets UIPROOF_AGENT_TOOLS").into()
}

fn django() -> Project {
    let apps = fixture("../../../scripts/apps");
    Project::new(&format!("[apps.admin.web]\nrun = \"'{}' django {{port}}\"\n", apps.display()))
}

#[test]
#[ignore = "needs Django and the MCP client; scripts/test runs it"]
fn the_official_mcp_client_signs_in_and_the_tools_are_cheap() {
    let project = django();
    let mut node = project.program("node");
    let output =
        node.arg(fixture("clients/mcp.js")).arg(UIPROOF).env("NODE_PATH", tools().join("node_modules")).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", said(&output));
    let tokens = tiktoken_rs::o200k_base().unwrap().encode_ordinary(&String::from_utf8_lossy(&output.stdout)).len();
    println!("the tool definitions and instructions take {tokens} tokens");
    assert!((500..2000).contains(&tokens), "{tokens} tokens");
}

#[test]
#[ignore = "needs Django and curl; scripts/test runs it"]
fn curl_signs_in() {
    let mut project = django();
    let (_server, port, token) = project.serve();
    project.set("UIPROOF_REMOTE", format!("http://127.0.0.1:{port}"));
    project.set("UIPROOF_TOKEN", &token);
    let output = project.program("bash").arg(fixture("clients/curl.sh")).output().unwrap();
    let replies = said(&output);
    assert!(output.status.success() && replies.contains(r#""verdict":"pass""#), "{replies}");
    assert!(!replies.contains("corpus-pass"));
    assert!(std::fs::read(project.path("fetched.png")).unwrap().starts_with(b"\x89PNG"));
}
