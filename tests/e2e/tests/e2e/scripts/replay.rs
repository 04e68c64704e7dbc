//! Scripts and flows on a real browser and on the stand-in phones.

use uiproof_test_support::Project;
use uiproof_test_support::phones::{Android, Fault, Phone};

use super::kit::{ScriptProject, flows, is_thorough};

fn flow(file: &str) -> String {
    flows().join(file).display().to_string()
}

#[test]
fn both_kinds_pass_on_the_shop_and_leave_a_report() {
    let project = Project::shop();
    let ran = project.uiproof(&["test", &flow("web"), "--json"]).is(0, &["3 passed, 0 failed, 0 inconclusive"]);
    assert!(project.path(ran.json()["artifacts"][0]["path"].as_str().unwrap()).is_file());
    assert!(std::fs::read(project.path("evidence/files/found.png")).unwrap().starts_with(b"\x89PNG"));
    project.uiproof(&["verify", "evidence"]).is(0, &[]);
}

#[test]
fn both_kinds_fail_at_their_line() {
    let project = Project::shop().with("SHOP_BREAK", "1");
    project.uiproof(&["replay", &flow("web/sign-in.ad")]).is(1, &["FAIL", "sign-in.ad:7", "Wrong password"]);
    project
        .uiproof(&["replay", &flow("web/cart.yaml"), "-e", "PRODUCT=Xylophone"])
        .is(1, &["add.yaml:7", r#"label or text or value or placeholder "Xylophone""#]);
}

#[test]
fn nothing_runs_when_a_later_line_is_unsupported() {
    let project = Project::new("[apps.a.web]\nrun = 'touch started # {port}'");
    project.write("a.ad", "open /\nclick text=Pay\ngesture knock\nrecord start\n");
    project.uiproof(&["replay", "a.ad"]).is(3, &["a.ad:3", "`gesture knock` is not supported", "a.ad:4", "`record`"]);
    project.write("b.ad", "open /\nclick 'text=Pay\n");
    project.uiproof(&["replay", "b.ad"]).is(2, &["b.ad:2", "not closed"]);
    assert!(!project.path("started").exists());
}

#[test]
fn what_is_optional_or_unknown_proves_nothing() {
    let project = Project::new("[apps.a.web]\ndir = '.'\n[timeouts]\ncheck = '1s'\naction = '1s'");
    project.write("index.html", "<h1>Hello</h1><button>Twin</button><button>Twin</button>");
    let replay = |steps: &str| {
        project.write("a.yaml", steps);
        project.uiproof(&["replay", "a.yaml"])
    };
    replay("- assertVisible: { text: Hello, optional: true }").is(3, &["NO_CHECK"]);
    replay("- assertTrue: { condition: '${true}', optional: true }").is(3, &["NO_CHECK"]);
    replay("- tapOn: { text: Gone, optional: true }\n- assertVisible: Twin").is(0, &[]);
    replay("- tapOn: { text: Twin, optional: true }\n- assertVisible: Hello").is(3, &["AMBIGUOUS_TARGET"]);
    replay("- retry: { maxRetries: 3, commands: [ { assertTrue: '${false}' } ] }").is(1, &["runs its commands once"]);
}

#[test]
fn a_check_means_what_its_author_meant() {
    let project = Project::new("[apps.a.web]\ndir = '.'\n[timeouts]\ncheck = '1s'");
    project.write(
        "index.html",
        "<h1>Top</h1><p>5 mb/s</p><button onclick='setTimeout(() => this.remove(), 99)'>Go</button>",
    );
    let replay = |file: &str, steps: &str| {
        project.write(file, steps);
        project.uiproof(&["replay", file])
    };
    replay("a.ad", "click text=Go\nwait absent 'label=\"Go\"' 5000\nwait stable 500\nis absent text=Go").is(0, &[]);
    replay("a.ad", "wait absent text=Top 100").is(1, &["to be absent"]);
    replay("a.ad", "wait absent Top").is(2, &["key=value"]);
    replay("a.ad", "wait Top --waive visible").is(2, &["usage: wait"]);
    replay("a.ad", "env WORD=“Top”\nensure absent text=“${WORD}”").is(1, &["text \"Top\" to be absent"]);
    replay("a.yaml", "- assertVisible: '. MB/S'\n- assertVisible: TOP").is(0, &[]);
    replay("a.yaml", "- assertNotVisible: '. MB/S'").is(1, &["/(?i)^(?:. MB/S|"]);
    project.uiproof(&["convert", "a.yaml"]).is(0, &[r#"regex("(?i)^(?:. MB/S|"#]);
}

#[test]
fn a_flow_that_nothing_calls_is_named() {
    let project = Project::new("[apps.a.web]\ndir = '.'");
    project.write("index.html", "<h1>Top</h1>");
    project.write("flows/main.yaml", "- runFlow: parts/called.yaml");
    for file in ["called", "forgotten", "named", "config"] {
        project.write(&format!("flows/parts/{file}.yaml"), "- assertVisible: Top");
    }
    let ran = project.uiproof(&["test", "flows", "flows/parts/named.yaml", "--json"]);
    let ran =
        ran.is(0, &["NOT RUN flows/parts/forgotten.yaml", "2 passed, 0 failed, 0 inconclusive; 1 that nothing calls"]);
    assert_eq!(ran.json()["data"]["uncalled"], serde_json::json!(["flows/parts/forgotten.yaml"]));
}

#[test]
fn scripts_are_cargo_tests() {
    let project = Project::shop();
    project.write("flows/sign-in.ad", std::fs::read(flow("web/sign-in.ad")).unwrap());
    project.write("flows/more/no check.ad", "open /login\n");
    project.write("flows/1.yaml", "- assertVisible: Sign in\n");
    project.write("flows/more/forgotten.yaml", "- assertVisible: Sign in\n");
    project.write("all.rs", "uiproof::scripts!(\"flows\");");
    let tests = project.compile("all.rs");
    let lines = ["flows::sign_in ... ok", "flows::script_1 ... ok", "flows::more_no_check ... FAILED", "NO_CHECK"];
    let ran = project.run(&tests, &[]).is(101, &lines).is(101, &["forgotten.yaml is not run"]);
    // This is libtest, with no `main!`, and the summary and the report come all the same.
    let (_, report) = ran.err.split_once("contracts: 2 passed, 0 failed, 1 inconclusive\nreport: ").expect(&ran.err);
    assert!(project.read(report.trim()).contains("sign_in"));
    assert!(!project.run(&tests, &["--list"]).is(0, &[]).err.contains("contracts:"));
    project.write("flows/new.ad", "open /login\n");
    project.run(&tests, &["script_1"]).is(101, &["new.ad is newer than this build"]);
}

/// `tests/web` runs the whole gauntlet through the engine, so a sample will do here unless the run is thorough.
#[test]
fn gauntlet_headers_get_their_verdicts() {
    let (project, mut runs) = (Project::new(""), uiproof_tests_web::runs());
    assert!(runs.len() >= 94);
    if !is_thorough() {
        let step = runs.len() / 12;
        runs = runs.into_iter().step_by(step).collect();
    }
    let mut wrong = Vec::new();
    let check = |(number, run): (usize, &uiproof_tests_web::Run)| {
        let file = format!("{number}.ad");
        project.write(&file, format!("open {}/{}\n{}\n", uiproof_tests_web::server(), run.page, run.steps.join("\n")));
        let ran = project.uiproof(&["replay", &file]);
        let exit = ["pass", "fail", "", "inconclusive"].iter().position(|verdict| *verdict == run.verdict).unwrap();
        let is_right = ran.exit as usize == exit && run.code.iter().all(|code| ran.out.contains(code));
        (!is_right).then(|| format!("{} should {}:\n{}{}", run.page, run.verdict, ran.out, ran.err))
    };
    // Most of the time goes into waiting for deadlines, so a few run side by side.
    std::thread::scope(|scope| {
        let share = |first| runs.iter().enumerate().skip(first).step_by(3).filter_map(check).collect::<Vec<_>>();
        let workers: Vec<_> = (0..3).map(|first| scope.spawn(move || share(first))).collect();
        workers.into_iter().for_each(|worker| wrong.extend(worker.join().unwrap()));
    });
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), runs.len(), wrong.join("\n"));
    println!("{} runs are right", runs.len());
}

fn on_a_phone(platform: &str, phone: &Phone, env: Vec<(String, String)>) {
    let mut project = Project::new("");
    project.env = env;
    let (script, password) = (flow("phone/sign-in.ad"), "PASSWORD=correct-horse");
    project.uiproof(&["test", &flow("phone"), "--platform", platform, "-e", password]).is(0, &["2 passed"]);
    assert!(phone.state().complaints.is_empty(), "{:?}", phone.state().complaints);
    phone.inject(Fault::BrokenSignIn, usize::MAX);
    let ran = project.uiproof(&["replay", &script, "--platform", platform, "-e", password]).is(1, &["sign-in.ad:9"]);
    assert!(!ran.out.contains("correct-horse"));
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn both_kinds_run_on_the_stand_in_android() {
    let android = Android::start();
    on_a_phone("android", &android.phone, android.env());
}

#[test]
#[cfg(unix)]
fn both_kinds_run_on_the_stand_in_iphone() {
    let iphone = uiproof_test_support::phones::Iphone::start();
    on_a_phone("ios", &iphone.phone, iphone.env());
}
