//! Plants a secret by every route, lets the app spread each in every encoding, and looks through every output.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use uiproof_core::{Action, Command, Entry, Filter, Gesture, Output, Verdict};
use uiproof_evidence::{JOURNAL, Journal, Report};

use super::kit::{files, plan, play};
use super::server::{HTML, Server, response};
use crate::in_process::InProcess;

/// Each has the same core, which every encoding but base64 leaves alone.
const CORE: &str = "zqx7planted";
const NAMED: &str = "named \"zqx7planted\"/é&+";
const TYPED: &str = "typed-zqx7planted";
const KEYED: &str = "keyed-zqx7planted";
const PREFILLED: &str = "prefilled-zqx7planted";
const SET_BY_SERVER: &str = "session-zqx7planted";
const SET_BY_SCRIPT: &str = "cookie-zqx7planted";
const BEARER: &str = "bearer-zqx7planted";
const BASIC: &str = "basic-zqx7planted";
const IN_HEADER: &str = "header-zqx7planted";
const IN_QUERY: &str = "query-zqx7planted";

/// Secrets are drawn in pure red, and nothing else is.
fn page() -> String {
    format!(
        r#"<!doctype html><title>Account</title><style>.red {{ color: #f00; font: bold 14px sans-serif }}</style>
        <p>Your key: <span class=red>{BEARER}</span></p>
        <label>Token <input id=a class=red></label> <label>Password <input id=b type=password></label>
        <label>PIN <input id=c type=password></label> <label>Saved <input id=d type=password value={PREFILLED}></label>
        <button onclick="spread()">Spread</button><div id=out></div>
        <script>
        async function spread() {{
          document.cookie = "mine={SET_BY_SCRIPT}";
          await fetch("/api", {{ headers: {{ Authorization: "Bearer {BEARER}" }} }});
          await fetch("/api", {{ headers: {{ Authorization: "Basic " + btoa("ann:{BASIC}") }} }});
          await fetch("/api?access_token={IN_QUERY}", {{ headers: {{ "X-Api-Key": "{IN_HEADER}" }} }});
          const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
          for (const secret of [a.value, b.value, c.value, d.value, "{SET_BY_SERVER}", "{SET_BY_SCRIPT}", "{BEARER}", "{BASIC}", "{IN_HEADER}", "{IN_QUERY}"]) {{
            const forms = [secret, encodeURIComponent(secret), JSON.stringify({{ secret }}), base64(secret), base64("u:" + secret)];
            const line = out.appendChild(document.createElement("div"));
            for (const form of forms) {{
              line.append(Object.assign(document.createElement("span"), {{ className: "red", textContent: form }}), " | ");
              console.log("value", form);
              await fetch("/api?" + new URLSearchParams({{ form }}));
            }}
            line.append(Object.assign(document.createElement("a"), {{ href: "/" + secret, title: secret, textContent: "link" }}));
            setTimeout(() => {{ throw new Error(secret) }});
            history.pushState(null, "", "?" + encodeURIComponent(secret));
            document.title = secret;
          }}
          out.insertAdjacentHTML("beforeend", `<p class=red><b>${{b.value.slice(0, 3)}}</b>${{b.value.slice(3)}}</p><p>Spread out</p>`);
        }}
        </script>"#
    )
}

fn red_pixels(png: &[u8]) -> usize {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let samples = reader.next_frame(&mut pixels).unwrap().color_type.samples();
    pixels.chunks(samples).filter(|pixel| pixel[0] > 240 && pixel[1] < 30 && pixel[2] < 30).count()
}

#[track_caller]
fn assert_clean(what: &str, text: &str) {
    let encoded = ["", "x", "xx"].map(|before| STANDARD.encode(format!("{before}{CORE}"))[4..12].to_owned());
    for trace in encoded.iter().map(String::as_str).chain([CORE]) {
        let found = text.find(trace).map(|at| String::from_utf8_lossy(&text.as_bytes()[at.saturating_sub(80)..at + 8]));
        assert_eq!(found, None, "a secret is in {what}");
    }
}

#[test]
fn no_planted_secret_is_in_any_output() {
    let cookie = format!("{HTML}Set-Cookie: session={SET_BY_SERVER}; HttpOnly\r\n");
    let app =
        Server::start(move |path| if path == "/" { response(200, &cookie, &page()) } else { response(200, HTML, "") });
    let config =
        format!("[apps.a.web]\nurl = 'http://127.0.0.1:{}'\n[evidence]\nlevel = 'audit'\nvideo = false", app.port);
    let project = InProcess::new(&config);
    let mut session = project.open(plan("planted"));
    let picture = |session: &mut _| match play(session, "screenshot").unwrap() {
        Output::Picture(picture) => picture.png,
        other => panic!("{other:?}"),
    };
    assert!(red_pixels(&picture(&mut session)) > 50, "the key shows until it is known to be one");

    let text = Entry::Secret { name: "TOKEN".into(), value: Some(NAMED.into()) };
    let (target, gesture) = (Filter::Name("Token".into()).into(), Gesture::Fill { text, reads_as: None });
    session.engine.run(&Command::Act(Action::Element { target, gesture, waive: None }), None).unwrap();
    let fills = [format!("fill label=Password {TYPED}"), "focus label=PIN".into(), format!("type {KEYED}")];
    for line in fills.iter().map(String::as_str).chain(["click label=Spread", "expect visible 'text=\"Spread out\"'"]) {
        play(&mut session, line).unwrap();
    }
    for line in ["snapshot", "logs", "network", "windows", "eval document.cookie", "eval \"({ [a.value]: b.value })\""]
    {
        assert_clean(line, &format!("{:?}", play(&mut session, line).unwrap()));
    }
    assert_eq!(red_pixels(&picture(&mut session)), 0);
    assert_clean(
        "an error",
        &format!("{:?}", play(&mut session, "expect text label=Token other --within 0s").unwrap_err()),
    );
    assert_clean("the list of actions", &format!("{:?}", session.engine.actions()));
    let outcome = session.engine.finish();
    assert_clean("the outcome", &format!("{outcome:?}"));

    let folder = outcome.evidence.unwrap();
    let run = Journal::verify(&folder.join(JOURNAL)).unwrap();
    assert_eq!((run.end.verdict, run.flaws.len()), (Verdict::Fail, 0));
    Report::new(&[folder.join(JOURNAL)], Journal::verify).write(&project.root().join("report")).unwrap();
    for name in ["tree.txt", "logs.txt", "requests.txt"] {
        assert!(std::fs::read_to_string(folder.join(name)).unwrap().matches("[redacted]").count() >= 40, "{name}");
    }
    let (pictures, texts): (Vec<_>, Vec<_>) = [files(&folder), files(project.root())]
        .concat()
        .into_iter()
        .partition(|file| file.extension().is_some_and(|kind| kind == "png"));
    for file in texts {
        assert_clean(&file.to_string_lossy(), &std::fs::read_to_string(&file).unwrap());
    }
    let pictures: std::collections::BTreeSet<_> = pictures.iter().filter(|file| file.starts_with(&folder)).collect();
    assert!(pictures.len() >= 10);
    for file in pictures {
        assert_eq!(red_pixels(&std::fs::read(file).unwrap()), 0, "{}", file.display());
    }
}

#[test]
fn a_cookie_that_is_a_setting_is_no_secret() {
    let cookies = format!("{HTML}Set-Cookie: country=Netherlands\r\nSet-Cookie: who=ann-member; HttpOnly\r\n");
    let app = Server::start(move |_| response(200, &cookies, "<h1>Netherlands for ann-member</h1>"));
    let project = InProcess::new(&format!("[apps.a.web]\nurl = 'http://127.0.0.1:{}'", app.port));
    let mut session = project.open(plan("setting"));
    play(&mut session, "reload").unwrap();
    let Output::Snapshot { snapshot, .. } = play(&mut session, "snapshot").unwrap() else { panic!("no snapshot") };
    assert!(snapshot.render().contains("Netherlands for [redacted]"), "{}", snapshot.render());
}
