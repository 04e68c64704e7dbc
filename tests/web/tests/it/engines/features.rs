//! What the gauntlet leaves out: each kind of input, tabs, conditions, and the refusal of what an engine lacks.

use std::time::Duration;

use serde_json::json;
use uiproof_core::{Code, Domains, Event, ExposeSecret, Launch, Lease, Operation, Output, Stream, Theme, Verdict};
use uiproof_web::{App, Device};

use super::kit::{Browser, patiently, refusal, served};

pub fn input(device: &str) {
    let mut page = Browser::open(device, "/kitchen.html");
    page.run(
        "click 'label=Mouse' --hold Shift
        ensure text 'role=status' 'mouse shift click'
        double-click 'label=Mouse'
        ensure text 'role=status' dblclick
        drag 'text=Knob' 'text=Slot'
        ensure text 'role=status' 'Dropped on slot'
        type 'label=Keys' 'B?1'
        ensure value 'label=Keys' 'aB?1'
        press Control+a
        press 'label=Keys' Backspace
        ensure value 'label=Keys' ''
        select 'label=Colours' Red Blue
        ensure text 'role=status' Red+Blue
        click 'label=Ask'
        ensure visible 'role=alertdialog label=\"Your name?\"'
        dialog accept Bo
        ensure text 'role=status' Bo
        click 'label=Ask'
        dialog dismiss
        ensure text 'role=status' Nobody",
    );
    if device == "webkit" {
        assert_eq!(page.refuse("right-click 'label=Mouse'").code, Code::Unsupported);
    } else {
        page.run("right-click 'label=Mouse'\nensure text 'role=status' contextmenu");
    }
    for script in ["null.boom", "throw `boom`", "Promise.reject(7)"] {
        assert_eq!(page.refuse(&format!("eval '{script}'")).code, Code::ScriptError, "{script}");
    }
}

pub fn tabs_and_history(device: &str) {
    let mut page = Browser::open(device, "/kitchen.html");
    assert_eq!(page.refuse("forward").code, Code::TargetMissing);
    page.run(
        "click 'label=\"Pop up\"'
        switch-window plain-div
        click 'text=Pay'
        ensure visible 'text=\"Payment received\"'
        eval document.title
        close-window
        ensure title Kitchen
        click 'label=Leave'
        ensure url /overlay.html
        back
        ensure title Kitchen
        forward
        click 'label=Pay'
        ensure visible 'text=\"Payment received\"'
        reload
        ensure gone 'text=\"Payment received\"'
        new-window /kitchen.html
        click 'label=\"To the end\"'
        ensure on-screen 'id=end'
        switch-window overlay
        ensure title overlay",
    );
    let closed = format!("goto http://127.0.0.1:{}/", uiproof_support::free_port().unwrap());
    assert_eq!(page.refuse(&closed).code, Code::AppUnavailable);
}

fn conditions_and_pictures(device: &str) {
    let (theme, time_zone) = (Some(Theme::Dark), Some("Asia/Tokyo".into()));
    let launch = Launch { viewport: Some((800, 500)), theme, time_zone, ..served() };
    let mut page = Browser::open_with(device, &App::default(), &launch, Some("/kitchen.html")).unwrap();
    let facts = "[innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches, new Date(0).getHours()]";
    assert_eq!(page.evaluate(facts), json!([800, 500, true, 9]));
    page.run("resize 640x480");
    let Ok(Output::Picture(picture)) = page.attempt("screenshot") else { panic!("no picture") };
    assert_eq!(picture.png[16..24], [640_u32, 480].map(u32::to_be_bytes).concat());
}

fn files_go_up_and_sessions_share_nothing(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.txt"), "apple").unwrap();
    let launch = Launch { root: folder.path().into(), ..served() };
    let mut first = Browser::open_with(device, &App::default(), &launch, Some("/kitchen.html")).unwrap();
    first.run("upload 'label=Photo' a.txt\nensure text 'role=status' 'a.txt: apple'\nclick 'label=Remember'");
    assert_eq!(first.evaluate(REMEMBERED), json!(["visit=0123456789", "Ada"]));
    drop(first);
    assert_eq!(Browser::open(device, "/kitchen.html").evaluate(REMEMBERED), json!(["", null]));
}

const REMEMBERED: &str = "[document.cookie, localStorage.who ?? null]";

pub fn requests_logs_and_errors(device: &str) {
    let mut page = Browser::open(device, "/kitchen.html");
    page.run(
        "stub /api/200 --status 201 --body Stubbed
        click 'label=Load'
        ensure text 'role=status' Stubbed
        ensure response /api/200 --status 201
        stub '/api/*' --fail
        click 'label=Load'
        ensure text 'role=status' Offline
        ensure http-error
        click 'label=Throw'
        ensure log 'low on 3 eggs'
        ensure page-error
        set-clock 1700000000000
        grant geolocation
        reload",
    );
    let facts = "(async () => [Date.now(), (await navigator.permissions.query({ name: 'geolocation' })).state])()";
    assert_eq!(page.evaluate(facts), json!([1_700_000_000_000_i64, "granted"]));
}

/// The gauntlet's server allows no other origin, so only the stub can have answered the preflight.
pub fn stubs_answer_other_origins(device: &str) {
    let mut page = Browser::open(device, "/kitchen.html");
    let call = |options: &str| {
        format!(
            "fetch(otherOrigin + '/api/save', {options}).then(async it => [it.status, await it.text()], () => 'failed')"
        )
    };
    let preflighted =
        call("{ method: 'DELETE', credentials: 'include', headers: { 'X-Trace': '1', 'Content-Type': 'a/b' } }");
    page.run("stub /api/save --status 500 --body Down");
    for script in [&preflighted, &call("{ credentials: 'include' }"), &call("{ method: 'OPTIONS' }")] {
        assert_eq!(page.evaluate(script), json!([500, "Down"]), "{script}");
    }
    page.run("ensure response /api/save --status 500\nstub /api/save --fail");
    assert_eq!(page.evaluate(&preflighted), "failed");
    assert_eq!(page.refuse("ensure response /api/save --status 204 --within 100ms").code, Code::CheckFailed);
}

/// `fill` inserts all but its last character, whose key is sent without waiting for that. Each fill is read back.
#[test]
fn inserted_text_and_keys_keep_their_order() {
    let mut page = Browser::open("chromium", "/kitchen.html");
    for round in 0..40 {
        page.run(&format!("fill 'label=Keys' 'round {round}'\nensure value 'label=Keys' 'round {round}'"));
    }
}

/// The script ends before anything is read, so the queue overflows.
fn dropped_logs_are_reported_and_cost_no_page_error(device: &str) {
    let device = Device::lease(Some(device), patiently()).unwrap();
    let mut page = device.open(&App::default(), &served(), patiently()).unwrap();
    page.operate(&Operation::Launch(Some("/kitchen.html".into())), patiently()).unwrap();
    let flood = "setTimeout(() => null.boom); new Promise(done => setTimeout(() => { \
        for (let line = 0; line < 21000; line++) console.log(line); setTimeout(done, 500) }))";
    page.operate(&Operation::Evaluate(flood.into()), patiently()).unwrap();
    let events = page.events(Duration::ZERO, patiently()).unwrap();
    let missed = events.iter().filter_map(|it| if let Event::Missed { what, .. } = it { Some(*what) } else { None });
    assert_eq!(missed.collect::<Vec<_>>(), [Stream::Logs]);
    assert!(events.iter().any(|event| matches!(event, Event::PageError(_))));
}

/// The forbidden line is among the oldest, which are dropped.
#[test]
fn a_watch_cannot_hold_past_dropped_logs() {
    let flood = "eval 'console.log(`boom`); for (let line = 0; line < 21000; line++) console.log(line)'";
    let outcome = Browser::open("chromium", "/kitchen.html").play(["never log boom", flood, "ensure title Kitchen"]);
    assert_eq!(outcome.verdict, Verdict::Inconclusive, "{:?}", outcome.error);
    assert!(outcome.error.unwrap().message.contains("more than 20000"));
}

const POINTER: &str = "['hover: hover', 'any-hover: hover', 'pointer: fine', 'any-pointer: fine', 'pointer: coarse']\
    .map(feature => matchMedia(`(${feature})`).matches)";

fn a_desktop_has_a_mouse(device: &str) {
    assert_eq!(Browser::open(device, "/kitchen.html").evaluate(POINTER), json!([true, true, true, true, false]));
}

#[test]
fn a_phone_and_a_tablet_have_no_mouse() {
    for device in ["phone", "tablet"] {
        let mut page = Browser::open(device, "/kitchen.html");
        // Another site gets another process, which starts from the browser's flags again.
        let other_site = format!("goto {}/kitchen.html", uiproof_tests_web::server().replace("127.0.0.1", "localhost"));
        for line in ["reload", &other_site, "screenshot", "rotate landscape-left", "new-window /kitchen.html"] {
            page.run(line);
            assert_eq!(page.evaluate(POINTER), json!([false, false, false, false, true]), "{device} after {line}");
        }
    }
}

/// The page does all that these ask about, so neither a pass nor a fail could come from not looking.
pub fn what_cannot_be_observed_is_inconclusive(device: &str) {
    let mut page = Browser::open(device, "/kitchen.html");
    page.run("click 'label=Load'\nclick 'label=Throw'\nensure title Kitchen");
    if device == "webkit" {
        // A page that does not pass the injecting proxy has run before it can be watched.
        page.run(
            "ensure page-error\ngoto 'data:text/html,<title>Late</title><script>null.boom</script>'\nensure title Late",
        );
    }
    for line in
        ["never page-error", "never http-error", "ensure response /api/200", "ensure log eggs --containing", "stub /a"]
    {
        assert_eq!(page.refuse(line).code, Code::Unsupported, "{line}");
    }
    assert_eq!(page.0.finish().verdict, Verdict::Inconclusive);
}

fn a_watch_for_errors_cannot_hold_past_a_late_page(device: &str) {
    let lines = [
        "never page-error",
        "goto 'data:text/html,<title>Late</title><script>null.boom</script>'",
        "ensure title Late",
    ];
    let outcome = Browser::open(device, "/kitchen.html").play(lines);
    assert_eq!((outcome.verdict, outcome.error.unwrap().code), (Verdict::Inconclusive, Code::Unsupported));
}

/// A module with a test for each function, on one device.
macro_rules! on {
    ($device:ident, #[$attribute:meta] $($test:ident),*) => {
        mod $device {
            $(#[test]
            #[$attribute]
            fn $test() {
                super::$test(stringify!($device));
            })*
        }
    };
}

on!(
    chromium,
    #[cfg(test)]
    stubs_answer_other_origins,
    dropped_logs_are_reported_and_cost_no_page_error,
    a_desktop_has_a_mouse
);
on!(
    firefox,
    #[ignore = "needs Firefox; scripts/test runs it"]
    input,
    tabs_and_history,
    conditions_and_pictures,
    files_go_up_and_sessions_share_nothing,
    requests_logs_and_errors,
    downloads_and_saved_state,
    an_agent_is_kept_at_home,
    stubs_answer_other_origins,
    dropped_logs_are_reported_and_cost_no_page_error,
    a_desktop_has_a_mouse
);
on!(
    webkit,
    #[ignore = "needs WebKitWebDriver and Xvfb; scripts/test runs it"]
    input,
    tabs_and_history,
    conditions_and_pictures,
    files_go_up_and_sessions_share_nothing,
    what_cannot_be_observed_is_inconclusive,
    a_watch_for_errors_cannot_hold_past_a_late_page,
    a_desktop_has_a_mouse
);

fn downloads_and_saved_state(device: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("b.txt"), "bread").unwrap();
    let launch = Launch { root: folder.path().into(), locale: Some("de-DE".into()), ..served() };
    let open = || Browser::open_with(device, &App::default(), &launch, Some("/kitchen.html")).unwrap();
    let mut page = open();
    assert_eq!(page.evaluate("(1234.5).toLocaleString()"), "1.234,5");
    page.run("upload 'label=Attach' b.txt\nensure text 'role=status' 'b.txt: bread'\nclick 'label=\"Save notes\"'");
    let Ok(Output::Json(download)) = page.operate(Operation::Download) else { panic!("no download") };
    assert_eq!(download["name"], "notes.txt");
    assert_eq!(std::fs::read_to_string(download["path"].as_str().unwrap()).unwrap(), "Buy milk");
    page.run("click 'label=Remember'\nsave-state state.json");
    drop(page);
    let mut page = open();
    page.run("load-state state.json\nreload");
    assert_eq!(page.evaluate(REMEMBERED), json!(["visit=0123456789", "Ada"]));
}

/// The conditions under which only the server's own name for itself is allowed.
fn fenced(navigation_only: bool) -> Launch {
    let allowed = vec![uiproof_tests_web::server().trim_start_matches("http://").to_owned()];
    Launch { domains: Some(Domains { allowed, navigation_only }), ..served() }
}

fn an_agent_is_kept_at_home(device: &str) {
    an_agent_cannot_leave(device, &App::default());
}

pub fn an_agent_cannot_leave(device: &str, app: &App) {
    let mut page = Browser::open_with(device, app, &fenced(true), Some("/kitchen.html")).unwrap();
    page.evaluate("document.querySelector('[href=\"/overlay.html\"]').href = otherOrigin + '/overlay.html'");
    let outcome = page.play(["click 'label=Leave'", "ensure title overlay"]);
    assert_eq!((outcome.verdict, outcome.error.unwrap().code), (Verdict::Inconclusive, Code::PolicyDenied));
}

/// No browser is needed, as none may be started.
#[test]
fn a_policy_that_an_engine_cannot_enforce_refuses_to_start() {
    let program = || Some(vec!["no-such-program".to_owned()]);
    let (electron, tauri) = (App { electron: program(), ..App::default() }, App { tauri: program(), ..App::default() });
    let plain = App::default();
    let browsers = ["firefox", "webkit", "safari", "remote", "attached"].map(|device| (device, &plain));
    for (device, app) in browsers.into_iter().chain([("chromium", &electron), ("chromium", &tauri)]) {
        assert_eq!(refusal(device, app, &fenced(false), patiently()).code, Code::PolicyDenied, "{device}");
    }
    assert_eq!(refusal("webkit", &plain, &fenced(true), patiently()).code, Code::PolicyDenied);
}

#[test]
fn the_docs_hold_the_adapters_own_table() {
    let (docs, table) = (include_str!("../../../../../docs/browsers.md"), Device::capability_table());
    assert!(docs.replace('\r', "").contains(&table), "put this in docs/browsers.md:\n{table}");
}

#[test]
#[ignore = "needs WebKit's driver; scripts/test runs it"]
fn a_session_cookie_is_reported_as_a_secret_over_plain_webdriver() {
    reports_a_session_cookie("webkit");
}

#[test]
#[ignore = "needs WebKit's driver; scripts/test runs it"]
fn a_script_that_has_just_loaded_leaves_no_verdict_open_over_plain_webdriver() {
    let mut page = Browser::open("webkit", "/accessible-form.html");
    for load in 0..3 {
        page.run(&format!("goto /accessible-form.html?{load}\nensure absent 'text=Nowhere' --within 0s"));
    }
}

pub fn reports_a_session_cookie(device: &str) {
    let mut page =
        Device::lease(Some(device), patiently()).unwrap().open(&App::default(), &served(), patiently()).unwrap();
    let sign_in = "void (document.cookie = 'session_id=zq7planted9', document.cookie = 'country=Netherlands')";
    for operation in
        [Operation::Launch(Some("/css-mask.html".into())), Operation::Evaluate(sign_in.into()), Operation::Reload]
    {
        page.operate(&operation, patiently()).unwrap();
    }
    page.snapshot(patiently()).unwrap();
    let secret = |event| if let Event::Secret(secret) = event { Some(secret.expose_secret().to_owned()) } else { None };
    let secrets = Vec::from_iter(page.events(Duration::ZERO, patiently()).unwrap().into_iter().filter_map(secret));
    assert_eq!(secrets, ["zq7planted9"]);
}
