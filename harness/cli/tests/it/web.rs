//! The loop of an agent on the web: open, act, check, close.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use uiproof_test_support::{Project, wait_until};

use crate::kit::{CliProject, PASSWORD, ref_of, said};

fn holds(folder: &std::path::Path, text: &str) -> bool {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).any(|path| match std::fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).contains(text),
        Err(_) => path.is_dir() && holds(&path, text),
    })
}

#[test]
fn a_flow_passes_and_its_secret_is_in_no_output() {
    let project = Project::web();
    let opened = project.ok("open");
    assert_eq!((&opened["version"], &opened["state"]["settled"]), (&1.into(), &true.into()));
    let changed = project.text(&format!("fill {} ada", ref_of(&opened, "Email")));
    let lines: Vec<&str> = changed.lines().collect();
    assert!(lines.len() == 2 && lines[0].ends_with(" settled"), "{changed}");
    assert!(lines[1].starts_with("~ ") && lines[1].ends_with(r#"textbox "Email" = "ada""#), "{changed}");

    project.refused("fill label=Password --secret UNSET_IN_TESTS", "SECRET_MISSING", 3);
    let mut fill = project.command("fill label=Password --secret -");
    let mut fill = fill.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(fill.stdin.take().unwrap(), "{PASSWORD}").unwrap();
    let filled = fill.wait_with_output().unwrap();
    assert!(filled.status.success() && !said(&filled).contains(PASSWORD));

    assert!(project.text("get role=combobox").contains(r#"2 options: "Free" "Team""#));
    assert!(project.text(r#"click 'role=button label="Sign in"'"#).contains("Welcome ada"));
    assert!(project.text("find welcome").contains("Welcome ada"));
    assert!(!project.text("snapshot -i").contains("heading"));
    assert!(project.text("snapshot --root css=form").contains("textbox"));
    assert!(project.text("diff").ends_with("no change\n"));
    assert!(project.text("network").contains("200 \"GET "));
    let script = project.text("export --as ad");
    assert!(
        script.contains("label=Email' ada") && script.contains("--secret SECRET") && !script.contains("@s"),
        "{script}"
    );
    project.ok("screenshot shot.png");
    assert!(std::fs::read(project.path("shot.png")).unwrap().starts_with(b"\x89PNG"));
    project.refused("screenshot uiproof.toml", "INVALID_ARGS", 2);
    project.refused("goto file:///no/such/page.html", "POLICY_DENIED", 3);
    project.ok("open");
    project.ok("ensure visible role=heading");
    assert_eq!(project.ok("close")["data"]["verdict"], "pass");
    assert!(!holds(&project.path("evidence"), PASSWORD) && !holds(&project.path("home"), PASSWORD));
}

#[test]
fn only_checks_decide_the_verdict() {
    let project = Project::web();
    project.ok("open");
    let missing = project.refused("click 'role=button label=Sign'", "TARGET_MISSING", 1);
    assert_eq!((&missing["retry"], &missing["nearest"][0]), (&"safe".into(), &r#"button "Sign in""#.into()));
    assert_eq!(project.ok("close")["data"]["verdict"], "inconclusive");

    project.ok("open");
    project.refused("ensure visible text=Welcome --within 100ms", "CHECK_FAILED", 1);
    project.ok("ensure visible role=heading");
    for (format, mark) in [("rust", "//"), ("ad", "#")] {
        let first = format!("{mark} Left out, as it did not hold: ensure text \"Welcome\" to be visible");
        let test = project.text(&format!("export --as {format}"));
        assert!(test.starts_with(&first), "{test}");
    }
    project.refused("close", "CHECK_FAILED", 1);
    project.refused("snapshot", "NO_SESSION", 3);
}

#[test]
fn a_batch_runs_on_one_frame_and_stops_at_its_first_error() {
    let mut project = Project::web();
    let opened = project.ok("open");
    project.set("DESK_PASSWORD", PASSWORD);
    let [email, password, submit] = ["Email", "Password", "Sign in"].map(|name| ref_of(&opened, name));
    project.refused(&format!("batch 'fill {email} eve' 'clik {submit}'"), "INVALID_ARGS", 2);
    let reply =
        project.text(&format!("batch 'fill {email} ada' 'fill {password} --secret DESK_PASSWORD' 'click {submit}'"));
    assert!(reply.contains("Welcome ada") && reply.matches("@s").count() == 1, "{reply}");

    let (exit, reply) = project.reply(&format!("batch 'fill label=Email bo' 'click {submit}' 'fill label=Email cy'"));
    assert_eq!((exit, &reply["data"]["done"], &reply["error"]["retry"]), (3, &1.into(), &"unsafe".into()));
    assert_eq!(project.ok("get label=Email")["data"]["value"], "bo");
}

#[test]
fn a_page_that_outlasts_the_load_time_is_still_shown_whole() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let project = Project::new(&format!("[apps.slow.web]\nurl = 'http://{}'", server.local_addr().unwrap()));
    let evidence = project.path("evidence");
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let evidence = evidence.clone();
            std::thread::spawn(move || {
                let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let is_slow = head.filter(|line| line.starts_with("GET /slow ")).count() > 0;
                _ = write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n<a href=/slow>On</a>"
                );
                if is_slow {
                    wait_until("a look has found the page unfinished", || holds(&evidence, "it is still loading"));
                    _ = write!(stream, "<h1>Last</h1>");
                }
            });
        }
    });
    project.ok("open");
    let screen = project.text("click role=link");
    assert!(screen.contains("Last"), "{screen}");
}

#[test]
fn the_example_in_the_docs_runs() {
    let mut project = Project::web();
    project.set("DESK_PASSWORD", PASSWORD);
    let page = std::fs::read_to_string(crate::kit::fixture("../../../docs/agents.md")).unwrap();
    let example = page.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    for step in example.split("$ uiproof ").skip(1) {
        let (line, shown) = step.split_once('\n').unwrap();
        let printed = project.text(line);
        for expected in shown.lines().map(|line| line.split('…').next().unwrap()) {
            assert!(printed.contains(expected), "{line} printed\n{printed}");
        }
    }
}

#[test]
fn curly_quotes_work_as_quotes_though_the_shell_splits_them() {
    let project = Project::web();
    let run = |words: &[&str]| project.command(words[0]).args(&words[1..]).output().unwrap();
    project.ok("open");
    assert_eq!(run(&["ensure", "absent", "text=“Sign", "in”", "--within", "100ms"]).status.code(), Some(1));
    assert!(said(&run(&["fill", "label=“Email”", "“Ada", "L”"])).contains(r#"= "Ada L""#));
    assert!(said(&run(&["fill", "label=Email", "--", "“Ada”"])).contains(r#"= "“Ada”""#));
}
