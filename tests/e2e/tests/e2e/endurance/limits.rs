//! Input past a stated limit is refused, or marked as unread, while each process is held to a memory cap.

use std::fs;

use uiproof_test_support::{Project, program};

use super::size;

/// Runs the command line with each process held to this much data, and gives its exit code and what it printed.
fn capped(project: &Project, mebibytes: usize, words: &[&str]) -> (i32, String) {
    let (limit, uiproof) = ((mebibytes << 10).to_string(), program("uiproof"));
    let shell = ["-c", r#"ulimit -d "$0"; exec "$@""#, &limit, uiproof.to_str().unwrap()];
    let ran = project.run("sh", &[&shell, words].concat());
    (ran.exit, ran.text())
}

#[track_caller]
fn assert_refused(project: &Project, mebibytes: usize, words: &[&str], cause: &str) {
    let (code, text) = capped(project, mebibytes, words);
    let (words, text) = (words.join(" "), uiproof_core::text::shorten(&text, 2000));
    assert!(matches!(code, 1..=3) && text.contains(cause), "{words:.200} gave {code:?}, without {cause:?}:\n{text}");
}

/// A file of 4 GiB that takes no room.
fn huge(project: &Project, name: &str, start: &[u8]) {
    fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
    fs::write(project.path(name), start).unwrap();
    fs::File::options().write(true).open(project.path(name)).unwrap().set_len(4 << 30).unwrap();
}

#[test]
fn files_past_their_limits_are_refused() {
    let project = Project::new("[apps.site.web]\ndir = '.'");
    let write = |name: &str, text: String| fs::write(project.path(name), text).unwrap();
    for name in ["huge.ad", "huge.yaml", "huge.xml", "huge.png", "huge.rs", "run/journal.jsonl"] {
        huge(&project, name, b"");
    }
    write("deep.xml", format!("<hierarchy>{}{}</hierarchy>", "<node>".repeat(100_000), "</node>".repeat(100_000)));
    write("deep.ad", format!("click '{}role=row{}'", "has(".repeat(50_000), ")".repeat(50_000)));
    write("long.ad", "back\n".repeat(100_000));
    write("deep.yaml", format!("appId: a\n---\n{}", "- ".repeat(100_000)));
    write("deep.rs", format!("fn f() {{ {}{} }}", "(".repeat(100_000), ")".repeat(100_000)));
    let aliases = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    write("bomb.yaml", format!("appId: a\na0: &a0 x\n{}---\n- back", aliases.collect::<String>()));
    let cases: [(&[&str], &str); 12] = [
        (&["replay", "huge.ad"], "1 MiB"),
        (&["replay", "huge.yaml"], "1 MiB"),
        (&["replay", "deep.ad"], "32"),
        (&["replay", "long.ad"], "steps"),
        (&["replay", "deep.yaml"], "64 levels"),
        (&["replay", "bomb.yaml"], "100000 nodes"),
        (&["vet", "huge.rs"], "1 MiB"),
        (&["vet", "deep.rs"], "128"),
        (&["snapshot", "--from", "huge.xml"], "16 MiB"),
        (&["snapshot", "--from", "deep.xml"], "200"),
        (&["compare", "huge.png", "huge.png"], "MiB"),
        (&["verify", "run"], "1 GiB"),
    ];
    for (words, cause) in cases {
        assert_refused(&project, 256, words, cause);
    }
    huge(&project, "uiproof.toml", b"");
    assert_refused(&project, 256, &["replay", "long.ad"], "1 MiB");
}

#[test]
fn pages_past_their_limits_are_read_in_part_and_prove_no_absence() {
    let project = Project::new("[apps.site.web]\ndir = '.'\n[timeouts]\ncheck = '1s'");
    let button = "<!doctype html><button onclick='this.textContent = \"Saved\"'>Save</button>";
    let nest = "let at = document.body; for (let level = 0; level < 5000; level++) at = at.appendChild(document.createElement('span'))";
    // The alert at the page's end is found even past the limit of one reading.
    let elements = size("ENDURE_ELEMENTS", 4_000);
    let pages = [
        (
            "wide",
            format!("{button}{}<p role=alert>Failed", "<p><b>a</b><i>b</i><u>c</u>".repeat(elements / 4)),
            "still there",
        ),
        ("deep", format!("{button}<script>{nest}; at.innerHTML = '<p role=alert>Failed'</script>"), "600 deep"),
    ];
    for (name, html, cause) in pages {
        fs::write(project.path(&format!("{name}.html")), html).unwrap();
        let script = format!("open /{name}.html\nclick 'label=Save'\nensure absent 'role=alert'");
        fs::write(project.path("page.ad"), script).unwrap();
        let began = std::time::Instant::now();
        assert_refused(&project, 2048, &["replay", "page.ad"], cause);
        println!("{name}: {:.1?}", began.elapsed());
    }
    fs::write(project.path("small.html"), button).unwrap();
    huge(&project, "huge.tree", b"");
    huge(&project, "huge.json", b"");
    for (line, cause) in [("ensure matches-tree huge.tree --file", "1 MiB"), ("load-state huge.json", "16 MiB")] {
        fs::write(project.path("page.ad"), format!("open /small.html\n{line}")).unwrap();
        assert_refused(&project, 2048, &["replay", "page.ad"], cause);
    }
}
