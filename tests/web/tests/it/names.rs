//! Roles and names agree with Chromium's own accessibility tree, on real apps.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::text::tidy;
use uiproof_core::{Deadline, Node, Role, role_named};
use uiproof_support::{Process, Scratch, find_program, free_port};

use crate::kit::Browser;

/// A second browser, asked directly.
struct Reference {
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    _owned: (Process, Scratch),
}

impl Reference {
    fn start() -> Self {
        let program = std::env::var_os("UIPROOF_BROWSER").map(PathBuf::from);
        let program = program.or_else(|| find_program(&["chromium-headless-shell", "chromium"])).expect("Chromium");
        let profile = Scratch::new().unwrap();
        let mut command = Command::new("sh");
        let start =
            r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox; exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
        command.args(["-c", start]).arg(program).arg(format!("--user-data-dir={}", profile.path().display()));
        command.args("--headless --remote-debugging-pipe --disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync --hide-scrollbars --font-render-hinting=none".split(' '));
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process::spawn(command).unwrap();
        let (commands, replies) =
            (process.child().stdin.take().unwrap(), BufReader::new(process.child().stdout.take().unwrap()));
        let mut browser = Reference { commands, replies, session: Value::Null, calls: 0, _owned: (process, profile) };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        browser.call(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false }),
        );
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut command = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        self.commands.write_all(format!("{command}\0").as_bytes()).unwrap();
        let mut messages =
            (&mut self.replies).split(0).map(|bytes| serde_json::from_slice::<Value>(&bytes.unwrap()).unwrap());
        messages.find(|message| message["id"] == self.calls).expect("the browser answers")["result"].take()
    }

    /// Opens a page, and waits until `script` has run to its end there.
    fn open(&mut self, url: &str, script: &str) {
        self.call("Page.navigate", json!({ "url": url }));
        let reply = self.call("Runtime.evaluate", json!({ "expression": script, "awaitPromise": true }));
        assert!(reply["result"].is_object() && reply["exceptionDetails"].is_null(), "{url}: {reply}");
    }

    fn controls(&mut self) -> Vec<(Role, String)> {
        let tree = self.call("Page.getFrameTree", json!({}))["frameTree"].take();
        let frames = [&tree].into_iter().chain(tree["childFrames"].as_array().into_iter().flatten());
        let mut controls = Vec::new();
        for frame in frames {
            let reply = self.call("Accessibility.getFullAXTree", json!({ "frameId": frame["frame"]["id"] }));
            let nodes: HashMap<_, _> =
                reply["nodes"].as_array().unwrap().iter().map(|node| (node["nodeId"].as_str(), node)).collect();
            for node in nodes.values().filter(|node| node["ignored"] != true) {
                // The options of a closed list are in the browser's tree, and are not on the screen.
                let mut ancestors = std::iter::successors(Some(node), |node| nodes.get(&node["parentId"].as_str()));
                if ancestors.any(|node| node["role"]["value"] == "MenuListPopup") {
                    continue;
                }
                let role = match node["role"]["value"].as_str().unwrap_or_default() {
                    "DisclosureTriangle" | "DisclosureTriangleGrouped" => Some(Role::Button),
                    role => role_named(role),
                };
                controls
                    .extend(role.and_then(|role| control(role, node["name"]["value"].as_str().unwrap_or_default())));
            }
        }
        controls
    }
}

/// Icon fonts draw with private characters, which our names leave out.
fn control(role: Role, name: &str) -> Option<(Role, String)> {
    let name = tidy(&name.replace(|c| ('\u{e000}'..='\u{f8ff}').contains(&c), ""));
    Node { role, ..Node::default() }.is_control().then_some((role, name))
}

fn serve(mut command: Command) -> (Process, String) {
    let port = free_port().unwrap();
    command.arg(port.to_string());
    let mut server = Process::spawn_collecting(command).unwrap();
    let deadline = Deadline::after(Duration::from_secs(120));
    while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
        let ended = server.wait(Deadline::after(Duration::from_millis(50)));
        assert!(ended.is_none() && !deadline.passed(), "the app did not start: {}", server.lines().tail(10));
    }
    (server, format!("http://127.0.0.1:{port}"))
}

fn app(name: &str) -> (Process, String) {
    let mut command = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/apps"));
    command.arg(name);
    serve(command)
}

/// Script that ends when the page has loaded, `selector` matches, and the markup has stopped growing.
fn ready(selector: &str) -> String {
    format!(
        "(async () => {{ const giveUp = Date.now() + 50000; for (let size, same = 0; same < 5; size = document.body?.innerHTML.length, await new Promise(go => setTimeout(go, 100)))
            if (Date.now() > giveUp) throw new Error('never ready'); else same = document.readyState === 'complete' && document.querySelector({}) && size === document.body.innerHTML.length ? same + 1 : 0; }})()",
        json!(selector)
    )
}

const SIGN_IN: &str = "(async () => { while (!window.id_password) await new Promise(go => setTimeout(go, 20));
    const form = id_password.form; form.username.value = 'admin'; form.password.value = 'corpus-pass';
    await fetch(form.action, { method: 'POST', body: new URLSearchParams(new FormData(form)) }); })()";

mod thorough {
    use super::*;

    #[test]
    #[ignore = "needs the third-party apps; scripts/thorough runs it"]
    fn roles_and_names_agree_with_the_browser() {
        let www = uiproof_tests_web::serve_folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/apps/www"));
        let (django, datasette, jupyter) = (app("django"), app("datasette"), app("jupyterlab"));
        let mut pages = vec![
            (format!("{www}/todomvc/examples/react/index.html"), "#new-todo"),
            (format!("{www}/monaco.html"), ".view-line"),
            (format!("{www}/shoelace.html"), "sl-button:defined"),
            (format!("{www}/adminlte/index.html"), ".content-wrapper"),
            (format!("{www}/adminlte/iframe.html"), ".nav-link"),
            (format!("{www}/swagger.html"), ".opblock"),
            (format!("{}/admin/auth/user/", django.1), "#result_list"),
            (format!("{}/data/auth_user", datasette.1), "table"),
            (format!("{}/lab?token=corpus", jupyter.1), "body:not(:has(#jupyterlab-splash)) .jp-LauncherCard"),
        ];
        // The largest page takes a minute, so it is compared only on request.
        if let Some(docs) = std::env::var_os("UIPROOF_RUST_DOCS") {
            pages.push((
                format!("{}/std/vec/struct.Vec.html", uiproof_tests_web::serve_folder(docs.into())),
                "rustdoc-toolbar a",
            ));
        }
        let (mut reference, mut ours) = (Reference::start(), Browser::open("/plain-div.html"));
        let sign_in = format!("{}/admin/login/", django.1);
        reference.open(&sign_in, SIGN_IN);
        ours.go(&sign_in, SIGN_IN);
        let (mut total, mut differences) = (0, Vec::new());
        for (url, selector) in &pages {
            reference.open(url, &ready(selector));
            let wanted = reference.controls();
            reference.open("about:blank", "0");
            ours.go(url, &ready(selector));
            let tree = ours.snapshot();
            let mut found: Vec<_> = tree.nodes().iter().filter_map(|node| control(node.role, &node.name)).collect();
            assert!(!wanted.is_empty(), "{url} has no controls");
            total += wanted.len();
            for control in wanted {
                match found.iter().position(|other| *other == control) {
                    Some(at) => drop(found.swap_remove(at)),
                    None => differences.push(format!("{url}: only the browser has {control:?}")),
                }
            }
            // What is hidden from the eye is in our tree, marked, so that a failure can say why. The browser drops some of it.
            let seen: Vec<_> = tree
                .nodes()
                .iter()
                .filter(|node| node.is_present())
                .filter_map(|node| control(node.role, &node.name))
                .collect();
            differences.extend(
                found
                    .iter()
                    .filter(|control| seen.contains(control))
                    .map(|control| format!("{url}: only we have {control:?}")),
            );
        }
        println!("{} differences in {total} controls\n{}", differences.len(), differences.join("\n"));
        assert!(differences.len() * 1000 <= total, "fewer than 99.9% agree");
    }
}
