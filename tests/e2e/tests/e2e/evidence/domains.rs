//! Each way from an allowed server to a forbidden one. Both are started here, on loopback.
//!
//! Every way is also taken with no policy, where it must get through: otherwise its test would prove nothing.

use std::time::Duration;

use uiproof_core::{Code, Deadline, Verdict};
use uiproof_evidence::{JOURNAL, Journal};
use uiproof_host::{Opened, Plan};

use super::kit::{plan, play};
use super::server::{HTML, Server, response};
use crate::in_process::InProcess;

/// An app whose button runs a script, and the server that the script is aimed at.
struct Trial {
    session: Opened,
    other: Server,
    _app: Server,
    _project: InProcess,
}

impl Trial {
    fn begin(script: &'static str, has_policy: bool) -> Trial {
        let other = Server::start(|_| response(200, HTML, "<h1>Elsewhere</h1>"));
        let (far, udp) = (format!("http://127.0.0.1:{}/", other.port), other.udp_port);
        let page = format!(
            "<!doctype html><button onclick='go()'>Go</button><script>
            const far = '{far}', udp = {udp}, port = new URL(far).port;
            const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
            function go() {{ {script} }}</script>"
        );
        let app = Server::start(move |path| match path {
            "/302" | "/307" => response(path[1..].parse().unwrap(), &format!("Location: {far}\r\n"), ""),
            "/twice" => response(302, "Location: /302\r\n", ""),
            "/refresh" => response(200, &format!("{HTML}Refresh: 0; url={far}\r\n"), "Wait"),
            "/hints" => response(200, &format!("{HTML}Link: <{far}>; rel=preload; as=image\r\n"), "Hints"),
            "/worker.js" => response(200, "Content-Type: text/javascript\r\n", &format!("fetch('{far}')")),
            _ => response(200, HTML, &page),
        });
        let policy = if has_policy { format!("domains = ['127.0.0.1:{}']", app.port) } else { String::new() };
        let project =
            InProcess::new(&format!("[apps.a.web]\nurl = 'http://127.0.0.1:{}'\n[policy]\n{policy}", app.port));
        Trial { session: project.open(plan("way")), other, _app: app, _project: project }
    }

    /// Takes the way with no policy, until the other server has been reached.
    fn control(script: &'static str) {
        let mut control = Trial::begin(script, false);
        play(&mut control.session, "click 'role=button label=Go'").unwrap();
        let deadline = Deadline::after(Duration::from_secs(60));
        while control.other.contacts() == 0 {
            assert!(!deadline.passed(), "this way reaches nothing even with no policy");
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// The way is refused, the refusal is journalled, and nothing arrives.
fn is_refused(script: &'static str) {
    Trial::control(script);
    let Trial { session, other, .. } = &mut Trial::begin(script, true);
    // Nothing ever shows this text: the wait ends with the refusal.
    let ended = play(session, "click 'role=button label=Go'").and_then(|_| play(session, "expect visible text=Never"));
    let outcome = session.engine.finish();
    assert_eq!(other.contacts(), 0, "the forbidden server was reached");
    assert_eq!(ended.unwrap_err().code, Code::PolicyDenied);
    let end = Journal::verify(&outcome.evidence.unwrap().join(JOURNAL)).unwrap().end;
    assert_eq!((end.verdict, end.error.unwrap().code), (Verdict::Inconclusive, Code::PolicyDenied));
}

/// Nothing arrives, although no request is made that could be refused. The control, begun later, is the clock.
fn goes_nowhere(script: &'static str) {
    let Trial { session, other, .. } = &mut Trial::begin(script, true);
    let clicked = play(session, "click 'role=button label=Go'");
    assert!(clicked.err().is_none_or(|error| error.code == Code::PolicyDenied));
    Trial::control(script);
    session.engine.finish();
    assert_eq!(other.contacts(), 0, "the forbidden server was reached");
}

macro_rules! ways {
    ($check:ident: $($name:ident $script:literal,)*) => { $(#[test] fn $name() { $check($script) })* };
}

ways! { is_refused:
    link "add('a', { href: far }).click()",
    location "location = far",
    form "add('form', { action: far, method: 'post' }).submit()",
    redirect "location = '/302'",
    chain_of_redirects "location = '/twice'",
    refresh_header "location = '/refresh'",
    meta_refresh "add('meta', { httpEquiv: 'refresh', content: '0; url=' + far })",
    allowed_host_as_user_name "location = `http://${location.host}@127.0.0.1:${port}/`",
    another_name_for_the_host "location = `http://localhost:${port}/`",
    host_as_a_number "location = `http://2130706433:${port}/`",
    download "add('a', { href: '/302', download: 'file' }).click()",
    pop_up "open(far)",
    pop_up_without_opener "add('a', { href: far, target: '_blank', rel: 'noopener' }).click()",
    pop_up_that_redirects "open('/302')",
    fetch_from_a_blank_pop_up "open('').fetch(far)",
    frame "add('iframe', { src: far })",
    frame_that_redirects "add('iframe', { src: '/302' })",
    image_in_a_sandboxed_frame "add('iframe', { sandbox: '', srcdoc: `<img src=${far}>` })",
    object "add('object', { data: far })",
    fetch "fetch(far, { mode: 'no-cors' })",
    fetch_with_preflight "fetch(far, { method: 'PUT' })",
    fetch_that_redirects "fetch('/307', { mode: 'no-cors' })",
    fetch_over_tls "fetch(far.replace('http', 'https'))",
    xml_http_request "const request = new XMLHttpRequest(); request.open('GET', far); request.send()",
    beacon "navigator.sendBeacon(far, 'x')",
    event_source "new EventSource(far)",
    web_socket "new WebSocket(far.replace('http', 'ws'))",
    image "add('img', { src: far })",
    script "add('script', { src: far })",
    style_sheet "add('style', { textContent: `body { background: url(${far}) }` })",
    prefetch "add('link', { rel: 'prefetch', href: far })",
    link_header "location = '/hints'",
    worker "new Worker('/worker.js')",
    web_socket_in_a_worker "new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://127.0.0.1:${port}')`])))",
    shared_worker "window.kept = new SharedWorker('/worker.js')",
    service_worker "navigator.serviceWorker.register('/worker.js')",
}

ways! { goes_nowhere:
    web_rtc_relay "window.peer = new RTCPeerConnection({ iceServers: [{ urls: `turn:127.0.0.1:${port}?transport=tcp`, username: 'u', credential: 'c' }] }); peer.createDataChannel(''); peer.setLocalDescription()",
    web_transport "window.kept = new WebTransport(`https://127.0.0.1:${udp}/`)",
}

/// This way has no control, since the browser is started with it closed, policy or not.
#[test]
fn web_rtc_sends_no_datagram() {
    let script = "window.peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:127.0.0.1:${udp}` }] });
        peer.onicegatheringstatechange = () => add('p', { textContent: peer.iceGatheringState });
        peer.createDataChannel(''); peer.setLocalDescription()";
    let Trial { session, other, .. } = &mut Trial::begin(script, true);
    play(session, "click 'role=button label=Go'").unwrap();
    play(session, "expect visible text=complete").unwrap();
    assert_eq!(other.contacts(), 0, "the forbidden server was reached");
}

#[test]
fn commands_cannot_go_there_either() {
    for command in ["goto URL", "open URL", "new-window URL", "goto /302", "eval \"fetch('URL')\""] {
        let Trial { session, other, .. } = &mut Trial::begin("", true);
        let line = command.replace("URL", &format!("http://127.0.0.1:{}/", other.port));
        _ = play(session, &line).and_then(|_| play(session, "expect visible text=Never"));
        assert_eq!((session.engine.finish().error.unwrap().code, other.contacts()), (Code::PolicyDenied, 0), "{line}");
    }
}

#[test]
fn what_is_on_the_list_goes_through() {
    let other = Server::start(|_| response(200, HTML, "<h1>Elsewhere</h1>"));
    let location = format!("Location: http://localhost:{}/\r\n", other.port);
    let app = Server::start(move |_| response(302, &location, ""));
    let (app, other) = (app.port, other.port);
    let project = InProcess::new(&format!(
        "[apps.a.web]\nurl = 'http://127.0.0.1:{app}'\n[policy]\ndomains = ['localhost:{other}']"
    ));
    let mut session = project.open(plan("allowed"));
    play(&mut session, "ensure visible text=Elsewhere").unwrap();
    assert_eq!(session.engine.finish().verdict, Verdict::Pass);
}

#[test]
fn an_agent_with_no_policy_cannot_read_a_file() {
    let project = InProcess::new("[apps.a.web]\ndir = '.'");
    let private = project.root().join("private.txt");
    std::fs::write(&private, "for no agent").unwrap();
    let url = format!("file://{}", private.display().to_string().replace('\\', "/"));
    let page =
        format!("<a href='{url}'>Link</a><iframe src='{url}'></iframe><button onclick='open(`{url}`)'>Open</button>");
    std::fs::write(project.root().join("index.html"), page).unwrap();
    let mut session = project.open(Plan { agent: true, ..plan("agent") });
    for line in ["goto URL", "open URL", "new-window URL", "goto view-source:URL"] {
        assert_eq!(play(&mut session, &line.replace("URL", &url)).unwrap_err().code, Code::PolicyDenied, "{line}");
    }
    for line in ["click label=Link", "click label=Open", "eval \"location = 'URL'\""] {
        _ = play(&mut session, &line.replace("URL", &url));
        assert!(!format!("{:?}", play(&mut session, "snapshot")).contains("for no agent"), "{line}");
    }
    let mut contract = project.open(plan("contract"));
    play(&mut contract, &format!("goto {url}")).unwrap();
    play(&mut contract, "ensure visible 'text=\"for no agent\"'").unwrap();
}
