//! Stubs, what requests carry, credentials, cookies and saved state, in each browser that has a say in them.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::LazyLock;

use serde_json::json;
use uiproof_core::{Code, Entry, Launch, Operation, Outcome, Output, Verdict};
use uiproof_support::http::Server;
use uiproof_web::{App, BasicAuth, Position, Text};

use super::grid::tls_front;
use super::kit::Browser;

/// `/echo` answers with the `X-Tenant` header and the cookies. `/private` wants the user `ann` with `open-sesame`.
fn site() -> Server {
    let started = Server::start(|mut request, mut client| {
        let length = request.headers.get("Content-Length").parse().unwrap_or(0);
        request.body.by_ref().take(length).read_to_end(&mut Vec::new())?;
        let echo = format!("{}|{}", request.headers.get("X-Tenant"), request.headers.get("Cookie"));
        let is_ann = request.headers.get("Authorization") == "Basic YW5uOm9wZW4tc2VzYW1l".to_lowercase();
        let (status, header, body) = match request.target.split_once("?to=").unwrap_or((&request.target, "")) {
            ("/echo", _) => (200, "Access-Control-Allow-Origin: *".to_owned(), echo.as_str()),
            ("/redirect", to) => (302, format!("Location: {to}"), ""),
            ("/private", _) if !is_ann => (401, "WWW-Authenticate: Basic realm=\"staff\"".into(), "No entry"),
            ("/broken", _) => (500, "X-Reason: none".into(), "Oops"),
            ("/signed-out", _) => (401, "X-Reason: none".into(), "<h1>Sign in first</h1>"),
            _ => (
                200,
                "Cache-Control: no-store".into(),
                "<title>Site</title><h1>Site</h1><script>seen = window.flag</script>",
            ),
        };
        write!(client, "HTTP/1.1 {status} -\r\n{header}\r\nContent-Type: text/html\r\nConnection: close\r\n")?;
        write!(client, "Content-Length: {}\r\n\r\n{body}", body.len())
    });
    started.unwrap()
}

/// The app's own origin, and another.
static SITES: LazyLock<[Server; 2]> = LazyLock::new(|| [site(), site()]);

fn origin(which: usize) -> String {
    format!("http://{}", SITES[which].address)
}

fn launch() -> Launch {
    Launch { base_url: Some(origin(0)), ..Launch::default() }
}

fn open(device: &str) -> Browser {
    Browser::open_with(device, &App::default(), &launch(), Some("/")).unwrap()
}

fn fetch(page: &mut Browser, arguments: &str) -> serde_json::Value {
    page.evaluate(&format!(
        "fetch({arguments}).then(async it => `${{it.status}} ${{await it.text()}}`, () => 'failed')"
    ))
}

fn stubs_choose_count_and_wait(device: &str) {
    let mut page = open(device);
    page.run(
        "stub /echo --body always
        stub /echo --status 503 --body once --method POST --times 1 --delay 300ms --header 'Retry-After: 7'
        stub /never-asked",
    );
    assert_eq!(fetch(&mut page, "'/echo'"), "200 always");
    let timed = "(async (began) => { const it = await fetch('/echo', { method: 'POST' }); \
        return [it.status, it.headers.get('retry-after'), Date.now() - began >= 290] })(Date.now())";
    assert_eq!(page.evaluate(timed), json!([503, "7", true]));
    assert_eq!(fetch(&mut page, "'/echo', { method: 'POST' }"), "200 always");
    page.run("unstub /echo");
    assert_eq!(fetch(&mut page, "'/echo'"), "200 |");
    let Ok(Output::Requests(all)) = page.attempt("network") else { panic!("no requests") };
    let stubbed = all.iter().filter(|request| request.url.ends_with("/echo")).map(|request| request.stubbed);
    assert_eq!(stubbed.collect::<Vec<_>>(), [true, true, true, false]);

    page.run("set-offline on");
    assert_eq!((fetch(&mut page, "'/echo'"), page.evaluate("navigator.onLine")), (json!("failed"), json!(false)));
    page.run("set-offline off");
    assert_eq!(fetch(&mut page, "'/echo'"), "200 |");
    assert_eq!(page.refuse("unstub /typo").code, Code::InvalidArgs);
    assert_eq!(page.0.finish().warnings, [r#"the stub for "/never-asked" answered no request"#]);
}

fn only_the_servers_own_errors_are_warned_of(device: &str) {
    let mut page = open(device);
    page.run("stub /echo --status 503");
    assert_eq!([fetch(&mut page, "'/echo'"), fetch(&mut page, "'/broken'")], ["503 ", "500 Oops"]);
    let Outcome { verdict, warnings, .. } = page.play(["ensure response /echo --status 503"]);
    assert_eq!(verdict, Verdict::Pass);
    assert!(warnings.len() == 1 && warnings[0].starts_with("GET /broken → 500"), "{warnings:?}");
}

fn what_a_request_carries_is_checked(device: &str) {
    let mut page = open(device);
    page.run("set-cookie basket tea");
    fetch(
        &mut page,
        r#"'/json', { method: 'PUT', headers: { 'X-Trace': '7' }, body: '{"seats":3,"password":"two words"}' }"#,
    );
    fetch(&mut page, "'/form', { method: 'POST', body: new URLSearchParams({ name: 'Zoë B' }) }");
    fetch(&mut page, "'/parts', { method: 'POST', body: (form => (form.set('name', 'Zoë B'), form))(new FormData()) }");
    fetch(&mut page, "'/large', { method: 'POST', body: 'x'.repeat(70000) }");
    page.run(
        r#"ensure request /json --method PUT --json-body '{"seats": 3}' --header 'x-trace: 7' --header 'Cookie: basket=tea'
        ensure request /form --field 'name=Zoë B'
        ensure request /parts --field 'name=Zoë B'
        ensure request /large --method POST"#,
    );
    for wrong in
        ["--method POST", r#"--json-body '{"seats": 4}'"#, "--header 'X-Trace: 8'", "--body tables", "--field seats=3"]
    {
        let error = page.refuse(&format!("ensure request /json {wrong} --within 50ms"));
        assert_eq!(error.code, Code::CheckFailed, "{wrong}");
        assert!(error.nearest.len() == 1 && error.nearest[0].contains(r#""password":"[redacted]""#), "{error:?}");
    }
    assert_eq!(page.refuse("ensure request /large --body y --within 50ms").code, Code::PartialSnapshot);
    assert_eq!(page.refuse("ensure request /json --json-body {seats").code, Code::InvalidArgs);

    // It gets no answer, and the page gives up on it.
    let abandoned = "eval 'void fetch(`/track`, { method: `POST`, body: `id=7`, signal: AbortSignal.timeout(500) }).catch(() => {})'";
    let lines = ["stub /track --delay 1h", "never request /track --body id=7", abandoned, "ensure title Site"];
    assert_eq!(open(device).play(lines).error.unwrap().code, Code::NeverViolated);
}

fn headers_and_passwords_reach_only_the_app(device: &str) {
    let basic_auth = Some(BasicAuth { user: "ann".into(), password: Text::Plain("open-sesame".into()) });
    let headers = BTreeMap::from([("X-Tenant".into(), Text::Plain("acme".into()))]);
    let app = App { basic_auth, headers, ..App::default() };
    let mut page = Browser::open_with(device, &app, &launch(), Some("/private")).unwrap();
    page.run("ensure title Site\nnever http-error");
    assert_eq!(fetch(&mut page, "'/echo'"), "200 acme|");
    page.run("ensure request /echo --header 'X-Tenant: acme'");
    let elsewhere = format!("{}/echo", origin(1));
    assert_eq!(fetch(&mut page, &format!("'{elsewhere}'")), "200 |");
    page.run(&format!("goto /redirect?to={elsewhere}\nensure visible 'text=\"|\"'"));
    assert_eq!(page.0.finish().verdict, Verdict::Pass);

    let foreign = Browser::open_with(device, &app, &launch(), Some(&format!("{}/private", origin(1))));
    assert!(foreign.err().unwrap().message.contains("401 Unauthorized"));
    let trusting = App { trusted_origins: vec![origin(1)], ..app };
    let mut page = Browser::open_with(device, &trusting, &launch(), Some(&format!("{}/private", origin(1)))).unwrap();
    assert_eq!(fetch(&mut page, "'/echo'"), "200 acme|");
    for line in [
        "set-header Host a",
        "set-header 'X Y' a",
        r#"set-header X-Y "a\nb""#,
        "set-cookie a 'b; c=d'",
        "set-position 91 0",
    ] {
        assert_eq!(page.refuse(line).code, Code::InvalidArgs, "{line}");
    }
}

fn a_refused_start_page_is_named(device: &str) {
    let error = Browser::open_with(device, &App::default(), &launch(), Some("/private")).err().unwrap();
    assert!(
        error.code == Code::AppUnavailable && error.message.contains("401") && error.hint.contains("basic_auth"),
        "{error:?}"
    );
    let mut page = open(device);
    page.operate(Operation::SetBasicAuth { user: "ann".into(), password: Entry::Plain("wrong".into()) }).unwrap();
    assert!(page.refuse("open /private").message.contains("401"));
    let own_page = Browser::open_with(device, &App::default(), &launch(), Some("/signed-out")).unwrap();
    let outcome = own_page.play(["ensure visible role=heading"]);
    assert!(outcome.verdict == Verdict::Pass && outcome.warnings.concat().contains("401 Unauthorized"), "{outcome:?}");

    let folder = tempfile::tempdir().unwrap();
    let address = format!("https://127.0.0.1:{}", tls_front(folder.path())(SITES[0].address.port()));
    let secure = Launch { base_url: Some(address), ..Launch::default() };
    let accepting = App { accept_invalid_certs: true, ..App::default() };
    Browser::open_with(device, &accepting, &secure, Some("/")).unwrap().run("ensure title Site");
    let error = Browser::open_with(device, &App::default(), &secure, Some("/")).err().unwrap();
    assert!(error.message.contains("certificate") && error.hint.contains("accept_invalid_certs"), "{error:?}");
}

fn the_config_prepares_the_first_page(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("flags.js"), "\u{feff}window.flag = 'early' // no line end").unwrap();
    let app = App {
        cookies: BTreeMap::from([("consent".into(), Text::Plain("yes".into()))]),
        position: Some(Position { latitude: 59.5, longitude: -10.25 }),
        reduced_motion: true,
        init_scripts: vec!["flags.js".into()],
        ..App::default()
    };
    let mut page =
        Browser::open_with(device, &app, &Launch { root: folder.path().into(), ..launch() }, Some("/")).unwrap();
    let facts = "new Promise((done, fail) => navigator.geolocation.getCurrentPosition(done, fail)).then(({ coords }) => \
        [coords.latitude, coords.longitude, seen, document.cookie, matchMedia('(prefers-reduced-motion: reduce)').matches])";
    assert_eq!(page.evaluate(facts), json!([59.5, -10.25, "early", "consent=yes", true]));
    assert_eq!(page.refuse("add-init-script 'if ('").code, Code::ScriptError);
}

const FILL_STORAGE: &str = "new Promise(done => {
    localStorage.who = 'Ada'; sessionStorage.tab = 'left';
    const request = indexedDB.open('auth', 3);
    request.onupgradeneeded = () => {
        const users = request.result.createObjectStore('users', { keyPath: 'id' });
        users.createIndex('by-name', 'name');
        users.put({ id: 1, name: 'Ada', since: new Date(5), key: new Uint8Array([1, 255]), tags: new Map([['a', [undefined]]]) });
        request.result.createObjectStore('files').put(new Blob(['hello']), ['a', 2]);
    };
    request.onsuccess = () => done(request.result.close());
})";

const READ_STORAGE: &str = "(async () => {
    const result = request => new Promise(done => request.onsuccess = () => done(request.result));
    const database = await result(indexedDB.open('auth'));
    const stored = [localStorage.who ?? null, sessionStorage.tab ?? null, database.version];
    if (database.objectStoreNames.length) {
        const user = await result(database.transaction('users').objectStore('users').index('by-name').get('Ada'));
        const file = await result(database.transaction('files').objectStore('files').get(['a', 2]));
        stored.push(user.since.getTime(), user.key[1], user.tags.get('a').length, await file.text());
    }
    database.close();
    return stored;
})()";

fn saved_state_has_all_storage_and_is_restored_once(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    let launch = Launch { root: folder.path().into(), ..launch() };
    let blank = || Browser::open_with(device, &App::default(), &launch, Some("about:blank")).unwrap();
    let mut page = blank();
    page.run("goto /");
    page.evaluate(FILL_STORAGE);
    page.run("save-state state.json");
    drop(page);
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../e2e/stored/state-v2.json");
    for file in ["state.json", stored] {
        let mut page = blank();
        page.operate(Operation::LoadState(file.into())).unwrap();
        page.run("goto /");
        assert_eq!(page.evaluate(READ_STORAGE), json!(["Ada", "left", 3, 5, 255, 1, "hello"]), "{file}");
        assert_eq!(page.evaluate("Object.keys(sessionStorage)"), json!(["tab"]));
        // This is how an app signs out.
        page.evaluate("localStorage.clear(); sessionStorage.clear(); new Promise(done => indexedDB.deleteDatabase('auth').onsuccess = () => done())");
        for line in ["reload", "new-window /"] {
            page.run(line);
            assert_eq!(page.evaluate(READ_STORAGE), json!([null, null, 1]), "{file} after {line}");
        }
    }
}

macro_rules! in_both {
    ($($test:ident),*) => {
        mod chromium {
            $(#[test]
            fn $test() {
                super::$test("chromium");
            })*
        }

        mod firefox {
            $(#[test]
            #[ignore = "needs Firefox; scripts/test runs it"]
            fn $test() {
                super::$test("firefox");
            })*
        }
    };
}

in_both!(
    stubs_choose_count_and_wait,
    only_the_servers_own_errors_are_warned_of,
    what_a_request_carries_is_checked,
    headers_and_passwords_reach_only_the_app,
    a_refused_start_page_is_named,
    the_config_prepares_the_first_page,
    saved_state_has_all_storage_and_is_restored_once
);

#[test]
#[ignore = "needs WebKitWebDriver and Xvfb; scripts/test runs it"]
fn webkit_refuses_what_it_cannot_arrange() {
    let mut page = open("webkit");
    let lines =
        ["unstub", "set-offline on", "set-header A b", "set-cookie a b", "set-position 0 0", "add-init-script 1"];
    for line in lines.into_iter().chain(["ensure request /", "save-state state.json"]) {
        assert_eq!(page.refuse(line).code, Code::Unsupported, "{line}");
    }
}
