//! Reading scripts and flows. A file is compared through the contract that it converts to, which shows every step.

use std::path::{Path, PathBuf};

use uiproof_core::{Code, Platform};
use uiproof_host::Config;
use uiproof_script::{Inputs, Script, convert, find_scripts};
use uiproof_test_support::Project;

use super::kit::{ScriptProject, flows};

fn rust(project: &Project, file: &str, content: impl AsRef<[u8]>) -> String {
    let code = convert(&project.load(file, content), Some("it"), &project.config());
    code.unwrap_or_else(|problems| panic!("{problems:#?}"))
}

#[track_caller]
fn assert_says(code: &str, parts: &[&str]) {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>().replace(",)", ")");
    parts.iter().for_each(|part| assert!(squeezed(code).contains(&squeezed(part)), "no {part} in:\n{code}"));
}

/// Each problem's line, code and message.
fn problems(file: &str, content: &str) -> Vec<(u32, Code, String)> {
    let problems = Project::new("").load(file, content).problems;
    problems.iter().map(|problem| (problem.source.line, problem.error.code, problem.error.message.clone())).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
#[ignore = "needs other projects' scripts in UIPROOF_SAMPLES; scripts/test runs it"]
fn nine_in_ten_real_files_need_nothing_and_the_rest_say_what() {
    let Some(samples) = std::env::var_os("UIPROOF_SAMPLES").map(PathBuf::from) else {
        let warning = b"\nWARNING: UIPROOF_SAMPLES is not set, so no real script or flow was read\n";
        return std::io::Write::write_all(&mut std::io::stderr(), warning).unwrap();
    };
    let files = [files_in(&samples.join("ad")), files_in(&samples.join("maestro"))].concat();
    // Subflows are read by themselves too, so they need what their callers pass.
    let variables = ["CHECKOUT_NAME", "CHECKOUT_EMAIL", "ROOM"].map(|name| (name.to_owned(), "x".to_owned())).into();
    let inputs = Inputs { variables, ..Inputs::default() };
    let mut needy = 0;
    for file in &files {
        let is_flow = file.extension().unwrap() == "yaml";
        let platforms = if is_flow { vec![Some(Platform::Android), Some(Platform::Ios)] } else { vec![None] };
        let load = |platform| Script::load(file, &Inputs { platform, ..inputs.clone() }, &Config::default());
        let problems: Vec<_> = platforms.into_iter().flat_map(|platform| load(platform).problems).collect();
        for problem in &problems {
            println!("{problem}");
            assert!(problem.error.code == Code::Unsupported || problem.error.message.starts_with("cannot read"));
        }
        needy += usize::from(!problems.is_empty());
    }
    println!("{} of {} files need nothing", files.len() - needy, files.len());
    assert!(needy * 10 <= files.len(), "{needy} of {}", files.len());
}

/// The flows in a folder that no other file there names.
fn top_level_flows(folder: &Path) -> Vec<PathBuf> {
    let is_flow = |file: &PathBuf| {
        file.extension().is_some_and(|it| it == "yaml" || it == "yml") && file.file_stem().unwrap() != "config"
    };
    let flows: Vec<PathBuf> = files_in(&folder.canonicalize().unwrap()).into_iter().filter(is_flow).collect();
    let call = regex_lite::Regex::new(r#"(?m)^[ -]*(?:runFlow|file): *['"]?([^'"\s]+)"#).unwrap();
    let mut called = Vec::new();
    for flow in &flows {
        let text = std::fs::read_to_string(flow).unwrap();
        called.extend(call.captures_iter(&text).filter_map(|name| flow.with_file_name(&name[1]).canonicalize().ok()));
    }
    flows.into_iter().filter(|flow| !called.contains(flow)).collect()
}

#[test]
#[ignore = "needs other projects' suites in UIPROOF_SAMPLES; scripts/test runs it"]
fn nine_in_ten_flows_of_whole_suites_load() {
    let suites = std::env::var_os("UIPROOF_SAMPLES").map(|samples| PathBuf::from(samples).join("suites"));
    let Some(suites) = suites.filter(|suites| suites.is_dir()) else {
        let warning = b"\nNOT CHECKED: UIPROOF_SAMPLES has no folder `suites`, so no real Maestro suite was read\n";
        return std::io::Write::write_all(&mut std::io::stderr(), warning).unwrap();
    };
    // These are what the suites' own runners pass.
    let names = ["APP_ID", "USERNAME", "PASSWORD", "RECOVERY_KEY", "ROOM_NAME", "INVITEE1_MXID", "INVITEE2_MXID"];
    let names = names
        .map(|name| format!("MAESTRO_{name}"))
        .into_iter()
        .chain(["APP_ID", "APP_SCHEME", "CODE"].map(String::from));
    let inputs = Inputs { variables: names.map(|name| (name, "a.b".to_owned())).collect(), ..Inputs::default() };
    let (flows, mut loaded) = (top_level_flows(&suites), 0);
    for flow in &flows {
        // A flow must load for both platforms, unless its path names one.
        let path = flow.strip_prefix(suites.canonicalize().unwrap()).unwrap().display().to_string();
        let platforms = [(Platform::Android, "ios-only"), (Platform::Ios, "android")];
        let platforms = platforms.into_iter().filter(|(_, other)| !path.contains(other));
        let load = |(platform, _)| {
            Script::load(flow, &Inputs { platform: Some(platform), ..inputs.clone() }, &Config::default()).problems
        };
        match platforms.flat_map(load).next() {
            Some(problem) => println!("{path}: {problem}"),
            None => loaded += 1,
        }
    }
    println!("{loaded} of {} flows load", flows.len());
    assert!(loaded > 0 && loaded * 10 >= flows.len() * 9);
}

#[test]
fn the_phones_gestures_and_surroundings_convert_to_code_that_compiles() {
    let script = r#"context platform=android
open com.example.shop
orientation landscape-left
gesture pinch 2 --settle
gesture rotate 35 200 420
gesture pan 200 420 80 -40 700 --pointer-count 2
gesture drag id=a id=b 700 600 200
gesture swipe left
settings airplane on
settings location set 37.3 -122
is absent id=a
"#;
    let parts = [
        "app.rotate(Orientation::LandscapeLeft); app.two_fingers(None, 2.0, 0.0, (0.0, 0.0));",
        "app.two_fingers(Some((200.0, 420.0)), 1.0, 35.0, (0.0, 0.0));",
        r#"app.two_fingers(Some((200.0, 420.0)), 1.0, 0.0, (80.0, -40.0)); app.drag(id("a"), id("b"));"#,
        "app.swipe((width * 0.85, height * 0.5), (width * 0.15, height * 0.5), millis(300));",
        "app.set_offline(true); app.set_position(37.3, -122.0);",
        r#"id("a").if_on_screen().absent()"#,
    ];
    let project = Project::new("");
    let from_script = rust(&project, "a.ad", script);
    assert_says(&from_script, &parts);
    assert_says(&rust(&project, "a.ad", "open /\nviewport 1280 900"), &["app.resize(1280, 900);"]);
    let pushes = rust(&project, "a.ad", "context platform=ios\nopen a.b\npush a.b '{\"aps\":{}}'");
    assert_says(&pushes, &["app.push("]);

    let flow = "appId: a.b\n---\n- launchApp: { arguments: { demo: true } }\n- swipe: { from: Row, direction: LEFT }\n\
                - addMedia: [ cat.png ]\n- launchApp: { stopApp: false }\n- action: back\n- assertVisible: A";
    let from_flow = rust(&project, "a.yaml", flow);
    assert_says(&from_flow, &["app.activate_with(", "size().0 * 0.1, y)", "cat.png", "app.activate(); app.back();"]);
    project.write("all.rs", format!("mod a {{ {from_script} }} mod b {{ {from_flow} }}"));
    project.compile("all.rs");
}

#[test]
fn agent_device_commands_become_ours() {
    let script = r#"context platform=android timeout=60000
env WHO="Ada L"
open com.example.app myapp://cart --relaunch
click @e13 "Continue"
press 10 20 --count 2
fill id="name" "${WHO} \${kept} ${UNSET:-x}"
scroll down 2
gesture pan 10 20 5 -5
settings permission grant camera
find label "Email" fill "a@b.test"
wait "label=A || label=B" 1500
is text 'id=total' "4"
"#;
    let parts = [
        r#"#[contract(app = "com.example.app", start = "myapp://cart", deadline = "60s")]"#,
        r#"#[ensures(id("total").text("4"))]"#,
        r#"app.click(label("Continue")); app.click_at(10.0, 20.0); app.click_at(10.0, 20.0);"#,
        r#"app.fill(id("name"), "Ada L ${kept} x"); app.scroll(Direction::Down); app.scroll(Direction::Down);"#,
        r#"app.swipe((10.0, 20.0), (15.0, 15.0), millis(500)); app.grant("camera");"#,
        r#"app.fill(label(containing("Email")), "a@b.test");"#,
        r#"app.expect(label("A").or(label("B")).first().visible().within(millis(1500)));"#,
    ];
    assert_says(&rust(&Project::new(""), "a.ad", script), &parts);
}

#[test]
fn agent_devices_words_for_dialogs_and_themes_become_ours() {
    let script =
        "context platform=android\nopen com.example.shop\nalert accept\nalert dismiss\nsettings appearance dark\n";
    let code = rust(&Project::new(""), "it.ad", script);
    assert_says(&code, &["app.accept_dialog(); app.dismiss_dialog(); app.set_theme(Theme::Dark);"]);
}

#[test]
fn a_given_variable_outranks_the_scripts_and_stays_one_word() {
    let project = Project::new("");
    let file = project.write("a.ad", "env A=own\nfill label=A ${A}\nfill label=B ${PASSWORD}\n");
    let variables = [("A", "--secret two words"), ("PASSWORD", "hunter2")].map(|(k, v)| (k.into(), v.into())).into();
    let script = Script::load(&file, &Inputs { variables, ..Inputs::default() }, &project.config());
    let code = convert(&script, None, &project.config()).unwrap();
    assert_says(&code, &[r#"fill(label("A"), "--secret two words")"#, r#"secret("PASSWORD")"#]);
    assert!(!format!("{code}{script:?}").contains("hunter2"));
}

#[test]
fn every_bad_line_is_reported_with_its_number() {
    let script = "open /\ngesture knock\nclik text=a\nclick @e2\nfill label=A ${NOPE}\nenv A=1\nscreenshot ../x\n";
    let found: Vec<_> = problems("a.ad", script).into_iter().map(|(line, code, _)| (line, code)).collect();
    let (unsupported, invalid) = (Code::Unsupported, Code::InvalidArgs);
    assert_eq!(found, [(2, unsupported), (3, invalid), (4, unsupported), (5, invalid), (6, invalid), (7, invalid)]);

    assert_eq!(problems("a.ad", "# Only a comment.\n")[0].2, "the script has no steps");
    assert_eq!(problems("a.ad", "context platform=ios\nhover text=A")[0].2, "on ios, `hover` is not supported");

    let flow = "appId: a.b\n---\n- assertWithAI: x\n- tapOn:\n    text: A\n    traits: square\n\
                - inputText: ${faker.x()}\n- travel\n- assertNotVisible: (?!a).*\n- launchApp\n- launchApp: c.d\n";
    let found = problems("a.yaml", flow);
    let named = [(3, "assertWithAI"), (4, "traits"), (7, "faker"), (8, "travel"), (9, "regular"), (11, "second app")];
    assert_eq!(found.len(), named.len(), "{found:#?}");
    for ((line, code, message), (wanted, word)) in found.iter().zip(named) {
        assert!(*line == wanted && *code == Code::Unsupported && message.contains(word), "{line}: {message}");
    }
}

#[test]
fn flows_keep_their_conditions_and_their_regular_expressions() {
    let flow = r#"appId: a.b
---
- tapOn: "Pay (now)"
- tapOn: { id: "a.b:id/ok", below: ".*Total.*", index: 1 }
- runFlow: { when: { true: "${UNSET != null}" }, commands: [ { tapOn: "${UNSET}" } ] }
- runFlow: { when: { notVisible: Done, platform: android }, commands: [ back ] }
- assertVisible: { text: Maybe, optional: true }
- assertTrue: ${maestro.platform === 'android' && !(1 == '2')}
"#;
    let parts = [
        r#"app.click(showing(regex("(?i)^(?:Pay (now)|Pay \\(now\\))$")));"#,
        r#"id("ok").if_on_screen().beyond(Direction::Down, showing(containing("Total"))).nth(1)); if app.count("#,
        r#"showing("Done").if_on_screen()) == 0 { app.back(); }"#,
        r#"app.attempt(|app| { app.require(showing("Maybe")"#,
        "|| true",
    ];
    assert_says(&rust(&Project::new(""), "a.yaml", flow), &parts);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let project = Project::new("[apps.shop.web]\nurl = 'http://localhost:1'");
    for (file, name) in [("web/sign-in.ad", "A.AD"), ("web/search.ad", "a.Ad"), ("phone/reference.yaml", "A.YML")] {
        let text = std::fs::read_to_string(flows().join(file)).unwrap();
        let plain = rust(&project, &name.to_lowercase(), &text);
        let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let verbs = ["click", "fill ", "ensure visible", "context platform=web", "wait", "tapOn", "appId", "rightOf"];
        let shouted = verbs.iter().fold(text.clone(), |text, verb| text.replace(verb, &verb.to_uppercase()));
        let texts = [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "  \n"), shouted];
        for variant in texts.into_iter().map(String::into_bytes).chain([wide]) {
            assert_eq!(rust(&project, name, &variant), plain, "{}", String::from_utf8_lossy(&variant));
        }
    }
    assert!(project.load("a.ad", b"fill label=A caf\xe9").problems[0].to_string().contains("not UTF-8"));
    assert!(project.load("a.ad", "env who=a\ntype ${WHO}").problems[0].error.hint.contains("letter case"));
}

#[test]
fn a_no_break_space_in_a_flow_is_named_unless_it_is_in_a_value() {
    let project = Project::new("");
    for flow in
        ["- back\n-\u{a0}tapOn: Pay\n", "- back\n- tapOn:\u{a0}Pay\n", "- tapOn:\n\u{a0}\u{a0}\u{a0} text: Pay\n"]
    {
        let problem = &project.load("a.yaml", flow).problems[0];
        assert!(problem.source.line == 2 && problem.error.message.contains("a no-break space"), "{flow:?}: {problem}");
    }
    assert!(project.load("a.yaml", "appId: a.b\n---\n- tapOn: Pay\u{a0}now\n").problems.is_empty());
}

#[test]
fn a_cycle_of_subflows_is_refused() {
    let project = Project::new("");
    project.write("parts/b.yaml", "- runFlow: ../parts/../a.yaml\n");
    let problems = project.load("a.yaml", "- runFlow: parts/b.yaml\n").problems;
    assert_eq!(problems[0].error.message, "the subflows form a cycle: a.yaml → b.yaml → a.yaml");
    assert!(problems[0].source.file.ends_with("b.yaml"));
}

#[test]
fn bombs_are_refused() {
    let aliases: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let variables: String = (1..60).map(|n| format!("  V{n}: ${{V{0}}}${{V{0}}}\n", n - 1)).collect();
    let bombs = [
        format!("a0: &a0 x\n{aliases}---\n- back\n"),
        format!("env:\n  V0: xx\n{variables}---\n- back\n"),
        format!("{}back", "- ".repeat(5_000)),
        "- back\n".repeat(200_000),
    ];
    for bomb in bombs {
        assert_eq!(problems("a.yaml", &bomb)[0].1, Code::LimitExceeded, "{}", &bomb[..40]);
    }
    let project = Project::new("");
    for n in 0..25 {
        project.write(&format!("{n}.yaml"), format!("- runFlow: {0}.yaml\n- runFlow: {0}.yaml\n", n + 1));
    }
    project.write("25.yaml", "- back\n");
    assert_eq!(project.load("a.yaml", "- runFlow: 0.yaml\n").problems[0].error.code, Code::LimitExceeded);
    assert!(problems("a.yaml", &format!("- assertTrue: ${{{}}}", "(".repeat(50_000)))[0].2.contains("JavaScript"));
}

#[test]
fn a_folder_gives_its_scripts_and_its_top_flows() {
    let found = find_scripts(&[flows().join("web")]).unwrap();
    let names: Vec<_> = found.iter().map(|file| file.file_name().unwrap().to_str().unwrap()).collect();
    assert_eq!(names, ["cart.yaml", "search.ad", "sign-in.ad"]);
    assert!(find_scripts(&[Project::new("").path("")]).unwrap_err().message.contains("holds no"));
}

#[test]
fn the_manuals_examples_are_the_flows_that_run() {
    let manual = std::fs::read_to_string(uiproof_test_support::repository().join("docs/scripts.md")).unwrap();
    for file in ["web/sign-in.ad", "web/cart.yaml"] {
        assert!(manual.contains(&std::fs::read_to_string(flows().join(file)).unwrap()), "{file}");
    }
    let project = Project::new("");
    project.write("rustfmt.toml", "max_width = 100");
    let code = convert(
        &Script::load(&flows().join("web/sign-in.ad"), &Inputs::default(), &project.config()),
        None,
        &project.config(),
    );
    assert!(manual.contains(code.as_ref().unwrap()), "{}", code.unwrap());
}
