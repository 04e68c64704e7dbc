//! Names and roles agree with the web-platform-tests in the folder `wpt` of `UIPROOF_SAMPLES`.

use std::io::Write;
use std::path::{Path, PathBuf};

use uiproof_core::{Node, Role};

use crate::kit::Browser;

const DOCTYPE: &str = "<!doctype html>";
const CASES: &str = "(async () => { while (!window.cases) await new Promise(requestAnimationFrame); return cases; })()";

/// Copies a folder with our stand-in for the harness at the top of each page, and adds the pages to `pages`.
fn copy(from: &Path, to: &Path, pages: &mut Vec<PathBuf>) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (source, copied) = (entry.path(), to.join(entry.file_name()));
        if source.is_dir() {
            copy(&source, &copied, pages);
        } else if source.extension().is_some_and(|extension| extension == "html") {
            // A parser ignores the second doctype.
            let html = std::fs::read_to_string(source).unwrap();
            std::fs::write(&copied, format!("{DOCTYPE}<script src=/wpt.js></script>{html}")).unwrap();
            pages.push(copied);
        } else {
            std::fs::copy(source, copied).unwrap();
        }
    }
}

fn given(node: Option<&Node>, kind: &str) -> String {
    match node {
        Some(node) if kind == "name" => node.name.clone(),
        Some(Node { role: Role::Text, subrole: None, .. }) => Role::Generic.to_string(),
        Some(node) => node.subrole.unwrap_or(node.role).to_string(),
        None => "no node".into(),
    }
}

#[test]
#[ignore = "needs the web-platform-tests in UIPROOF_SAMPLES; scripts/test runs it"]
fn names_and_roles_agree_with_the_web_platform_tests() {
    let Some(samples) = std::env::var_os("UIPROOF_SAMPLES").map(PathBuf::from) else {
        let warning = b"NOT CHECKED: UIPROOF_SAMPLES is not set, so no web-platform-test was run\n";
        return std::io::stderr().write_all(warning).unwrap();
    };
    let (folder, mut pages) = (tempfile::tempdir().unwrap(), Vec::new());
    copy(&samples.join("wpt"), folder.path(), &mut pages);
    std::fs::copy(uiproof_tests_web::folder().join("pages/wpt.js"), folder.path().join("wpt.js")).unwrap();
    let address = uiproof_tests_web::serve_folder(folder.path().into());
    let mut browser = Browser::open("/plain-div.html");
    let (mut total, mut misses) = (0, Vec::new());
    pages.sort();
    for page in pages.iter().map(|page| page.strip_prefix(folder.path()).unwrap().display()) {
        browser.go(&format!("{address}/{page}"), CASES);
        let (cases, tree) = (browser.evaluate("cases"), browser.snapshot());
        for case in cases.as_array().unwrap() {
            let [id, test, kind, expected] = ["id", "test", "kind", "expected"].map(|key| case[key].as_str().unwrap());
            let given = given(tree.nodes().iter().find(|node| node.test_id == id), kind);
            let expected = if kind == "role" && expected == "none" { "generic" } else { expected };
            total += 1;
            if !given.split_whitespace().eq(expected.split_whitespace()) {
                misses.push(format!("{page}: {test}: {kind} {given:?}, should be {expected:?}"));
            }
        }
    }
    println!("{}\n{} of {total} right", misses.join("\n"), total - misses.len());
    assert!(total > 800, "only {total} cases were found");
    assert!(misses.len() * 100 <= total * 3, "fewer than 97% are right");
}
