//! A flow's JavaScript: its values, its requests, its limits and its secrets.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use uiproof_core::Code;
use uiproof_support::http::Server;
use uiproof_test_support::phones::{Android, Phone};
use uiproof_test_support::{Project, Ran, repository};

use super::kit::{ScriptProject, flows};

fn site(more_config: &str) -> Project {
    let project = Project::new(&format!("[apps.a.web]\ndir = 'site'\n[timeouts]\ncheck = '1s'\n{more_config}"));
    project
        .write("site/index.html", "<h1>Hello</h1><input aria-label=Name oninput='out.textContent = value'><p id=out>");
    project
}

fn replay(project: &Project, flow: &str) -> Ran {
    project.write("a.yaml", flow);
    project.uiproof(&["replay", "a.yaml"])
}

/// Runs `code` as a script file, before a check that holds.
fn script(project: &Project, code: &str) -> Ran {
    project.write("a.js", code);
    replay(project, "- runScript: a.js\n- launchApp\n- assertVisible: Hello")
}

/// A back end that notes each request. `/to/URL` redirects there.
fn back_end() -> (Server, Arc<Mutex<Vec<String>>>) {
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let noted = seen.clone();
    let server = Server::start(move |mut request, mut socket| {
        let mut body = vec![0; request.headers.get("content-length").parse().unwrap_or(0)];
        request.body.read_exact(&mut body)?;
        let (body, key) = (String::from_utf8_lossy(&body), request.headers.get("x-key"));
        noted.lock().unwrap().push(format!("{} {} {key} {body}", request.method, request.target).trim().to_owned());
        let (head, reply) = match request.target.strip_prefix("/to/") {
            Some(url) => (format!("302 Found\r\nLocation: {url}"), ""),
            None => ("201 Created\r\nX-Id: 7".to_owned(), r#"{"name": "Ada", "authToken": "zq-7-made-up"}"#),
        };
        write!(socket, "HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{reply}", reply.len())
    });
    (server.unwrap(), seen)
}

#[test]
fn the_manuals_flow_runs_on_the_shop_and_a_false_assertion_fails() {
    let (project, manual) = (Project::shop(), std::fs::read_to_string(repository().join("docs/scripts.md")).unwrap());
    for file in ["prices.yaml", "products.js"] {
        project.write(file, std::fs::read(flows().join("javascript").join(file)).unwrap());
    }
    assert!(manual.contains(&project.read("prices.yaml")));
    assert!(manual.contains(project.read("products.js").split_once('\n').unwrap().1));
    project.uiproof(&["replay", "prices.yaml"]).is(0, &[]);
    project.uiproof(&["vet", "prices.yaml"]).is(0, &[]);
    project.uiproof(&["convert", "prices.yaml"]).is(3, &["prices.yaml:3", "JavaScript"]);
    replay(&project, &project.read("prices.yaml").replace("< 10", "< 4")).is(1, &["a.yaml:14", "CHECK_FAILED", "< 4"]);
}

#[test]
fn results_reach_subflows_conditions_and_loops_as_they_are_at_that_moment() {
    let project = site("");
    project.write("add.js", "const step = Number(BY); output.n += step; leaked = 1; output.who = () => WHO");
    project.write(
        "part.yaml",
        "env: { WHO: nobody, LOUD: '${WHO.toUpperCase()}' }\n---\n- evalScript: ${output.n = 50}\n\
                                - inputText: ${LOUD}-${output.who()}\n",
    );
    let flow = r#"
- evalScript: "${Object.assign(output, { n: 0, off: false })}"
- repeat: { times: "${output.n + 2}", commands: [ runScript: { file: add.js, env: { BY: "${output.n + 1}" } } ] }
- assertTrue: ${output.n === 3 && leaked === undefined && typeof step === "undefined"}
- tapOn: Name
- runFlow: { file: part.yaml, env: { WHO: "n${output.n}" } }
- runFlow: { when: { true: "${output.off}" }, commands: [ assertVisible: Never ] }
- runFlow: { when: { true: "${output.unset}" }, commands: [ assertVisible: Never ] }
- runFlow: { when: { true: "${output.n > 9}", visible: Hello }, commands: [ inputRandomNumber: 3 ] }
- assertVisible: N3-n3[1-9]\d\d
- assertTrue: ${Promise.resolve(false).then((it) => !it)}
"#;
    replay(&project, flow).is(0, &[]);
}

#[test]
fn what_is_false_or_unknown_is_no_pass() {
    let project = site("");
    for value in ["output.nothing", "Promise.resolve(output.x === 1)", "Number(output.x)"] {
        replay(&project, &format!("- assertTrue: ${{{value}}}")).is(1, &["CHECK_FAILED"]);
    }
    replay(&project, "- assertNotVisible: ${output.typo}").is(3, &["`${output.typo}` is undefined"]);
    replay(&project, "- assertTrue: { condition: '${!output.x}', optional: true }").is(3, &["NO_CHECK"]);
    script(&project, "\n\nnull.x").is(3, &["SCRIPT_ERROR", "a.yaml:1", "TypeError", "a.js:3"]);
    script(&project, "(async () => { throw new Error('lost') })()").is(3, &["SCRIPT_ERROR", "lost"]);
    script(&project, "Promise.reject(1).catch(() => console.log('caught', { a: 1 }))").is(0, &[r#"caught {"a":1}"#]);

    let problem = |flow: &str| project.load("a.yaml", flow).problems.remove(0).error;
    assert!(problem("- assertTrue: ${output.a} == ${output.b}").message.contains("always counts as true"));
    assert!(problem("- evalScript: output.a = 1").message.contains("nothing to run"));
    assert!(problem("- inputText: ${output.a +}").message.contains("not JavaScript"));
    assert!(problem("- tapOn: { text: '${output.a}', traits: square }").message.contains("traits"));
    assert_eq!(problem("- runFlow: ${output.a}.yaml").code, Code::Unsupported);
    assert_eq!(problem("- inputText: ${faker.name()}").code, Code::Unsupported);
    project.write("b.js", "\nconst = 1");
    assert!(problem("- runScript: b.js").message.contains("b.js:2"));
    let bare = project.load("a.yaml", "- runFlow: { when: { true: NAME }, commands: [ back ] }");
    assert!(bare.problems.is_empty() && bare.notes[0].contains("always holds"));
    let misspelt = project.load("a.yaml", "onFlowStrat: [ back ]\n---\n- back");
    assert!(misspelt.problems.is_empty() && misspelt.notes[0].contains("`onFlowStrat` has no effect"));
}

#[test]
fn a_script_has_limits_and_no_way_out() {
    let project = site("");
    let ways_out = "[typeof require, typeof process, typeof std, typeof os, typeof Java, typeof fetch, typeof host]";
    script(&project, &format!("if ({ways_out}.some((it) => it !== 'undefined')) throw 1; http.get('file:///a.js')"))
        .is(3, &["is not an http:// or https:// address"]);
    script(&project, "import('./a.js')").is(3, &["SCRIPT_ERROR"]);
    script(&project, "const all = []; for (;;) all.push('x'.repeat(1e6).split('y'))")
        .is(3, &["LIMIT_EXCEEDED", "64 MiB"]);
    script(&project, "const down = (n) => n && 1 + down(n - 1); down(50); console.log('deep'); down(1e9)")
        .is(3, &["deep", "stack"]);
    for endless in ["for (;;) try { for (;;); } catch {}", "(function on() { Promise.resolve().then(on, on) })()"] {
        project.write("a.yaml", format!("- inputText: '${{{endless}}}'\n- assertVisible: Hello"));
        project.uiproof(&["replay", "a.yaml", "--deadline", "3s"]).is(3, &["DEADLINE_EXCEEDED"]);
    }
}

#[test]
fn requests_and_their_redirects_obey_the_policy() {
    let ((allowed, seen), (other, seen_by_other)) = (back_end(), back_end());
    let (allowed, other) = (allowed.address, other.address);
    let project = site(&format!("[policy]\ndomains = ['{allowed}']"));
    let code = format!(
        "const made = http.post('http://{allowed}/users', {{ headers: {{ 'X-Key': 'k' }}, body: 'é' }});
         if (!made.ok || made.status !== 201 || made.headers['x-id'] !== '7' || json(made.body).name !== 'Ada') throw 1;
         if (!http.get('/').body.includes('Hello')) throw 2;"
    );
    script(&project, &code).is(0, &[]);
    assert_eq!(*seen.lock().unwrap(), ["POST /users k é"]);
    for url in [format!("http://{other}/"), format!("http://{allowed}/to/http://{other}/")] {
        script(&project, &format!("try {{ http.get('{url}') }} catch {{}}")).is(3, &["POLICY_DENIED"]);
    }
    assert!(seen_by_other.lock().unwrap().is_empty());

    let code = format!("http.put('http://{allowed}/to/http://{other}/', {{ headers: {{ 'X-Key': 'k' }}, body: 'b' }})");
    script(&site(""), &code).is(0, &[]);
    assert_eq!(*seen_by_other.lock().unwrap(), ["GET /"]);
}

#[test]
fn a_failed_flow_still_cleans_up_and_shows_no_secret() {
    let ((server, seen), project) = (back_end(), site(""));
    let flow = format!(
        "onFlowStart:\n  - evalScript: ${{output.user = json(http.post('http://{0}/users').body)}}\n\
         onFlowEnd:\n  - tapOn: Gone\n  - evalScript: ${{http.delete('http://{0}/users/' + output.user.name)}}\n---\n\
         - evalScript: ${{console.log(output.user.authToken)}}\n- assertVisible: Key ${{output.user.authToken}}\n",
        server.address
    );
    project.write("a.yaml", flow);
    let ran = project.uiproof(&["replay", "a.yaml", "--json"]).is(1, &["a.yaml:8", "Key [redacted]"]);
    assert_eq!(*seen.lock().unwrap(), ["POST /users", "DELETE /users/Ada"]);
    let evidence = std::path::PathBuf::from(ran.json()["artifacts"][0]["path"].as_str().unwrap());
    let files = evidence.read_dir().unwrap().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    let shown = files.collect::<String>() + &ran.out + &ran.err;
    assert!(!shown.contains("zq-7"), "{shown}");
    let thrown = script(&project, "output.password = 'zq-8-made-up'; throw 'bad ' + output.password");
    thrown.is(3, &["bad [redacted]"]);
}

const ON_A_PHONE: &str = r#"appId: com.example.reference
androidWebViewHierarchy: devtools
---
- evalScript: ${output.taps = 2}
- launchApp: { clearKeychain: true, arguments: { demo: true, quoted: "true", taps: "${output.taps}" } }
- repeat: { times: "${output.taps}", commands: [ tapOn: Count ] }
- pressKey: Home
- launchApp: { stopApp: false }
- copyTextFrom: "Count: .*"
- swipe: { from: Row 6, direction: UP }
- action: hideKeyboard
- assertNotVisible: Row 2
- assertTrue: ${maestro.copiedText.endsWith(WANTED)}
"#;

fn on_a_phone(platform: &str, phone: &Phone, env: Vec<(String, String)>, arguments: &str) {
    let mut project = Project::new("");
    project.env = env;
    let launches = ON_A_PHONE.split("- repeat").next().unwrap();
    project.write("a.yaml", format!("{launches}- assertVisible: Count"));
    project.uiproof(&["replay", "a.yaml", "--platform", platform]).is(0, &[]);
    let launched = phone.state().launched_with.join(" ");
    assert!(launched.contains(arguments) && phone.state().starts() == 1, "{launched}");

    project.write("a.yaml", ON_A_PHONE);
    project.uiproof(&["replay", "a.yaml", "--platform", platform, "-e", "WANTED=2"]).is(0, &[]);
    project.uiproof(&["replay", "a.yaml", "--platform", platform, "-e", "WANTED=3"]).is(1, &["a.yaml:13"]);

    let script = "open com.example.reference\nscroll bottom --settle\nis visible label=Far\nis absent 'text=\"Row 1\"'\n\
                  scroll top\nis visible 'text=\"Row 1\"'\nis hidden label=Far\nis absent label=Count";
    project.write("a.ad", script);
    project.uiproof(&["replay", "a.ad", "--platform", platform]).is(1, &["a.ad:8"]);
    assert!(phone.state().complaints.is_empty(), "{:?}", phone.state().complaints);
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn it_runs_on_the_stand_in_android() {
    let android = Android::start();
    on_a_phone("android", &android.phone, android.env(), "--ez demo true --es quoted true --es taps 2");
}

#[test]
#[cfg(unix)]
fn it_runs_on_the_stand_in_iphone() {
    let iphone = uiproof_test_support::phones::Iphone::start();
    on_a_phone("ios", &iphone.phone, iphone.env(), "demo true -quoted true -taps 2");
    assert!(iphone.phone.state().received.contains(&"keychain reset".to_owned()));
}
