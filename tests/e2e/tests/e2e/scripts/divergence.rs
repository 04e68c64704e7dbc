//! A recorded script on a page that has drifted.

use uiproof_test_support::Project;

use super::kit::ScriptProject;

/// A page that shows what was clicked.
fn page(buttons: &str) -> String {
    let script =
        "onclick = event => document.querySelector('output').textContent = 'Done: ' + event.target.textContent";
    format!(
        "<h1>Draft</h1><p><button>Discard</button>{buttons}<button>Print</button></p><output></output><script>{script}</script>"
    )
}

#[test]
fn a_drifted_target_diverges_with_the_right_candidate_first() {
    let project = Project::new("[apps.a.web]\ndir = 'site'\n[timeouts]\naction = '2s'");
    project.write("site/index.html", page("<button>Save</button>"));
    project.open(&[]);
    project.uiproof(&["click", &project.find("role=button label=Save")]).is(0, &[]);
    project.uiproof(&["export", "save.ad"]).is(0, &[]);
    project.uiproof(&["close"]);
    let script = project.read("save.ad");
    let line = 1 + script.lines().position(|line| line.starts_with("click")).unwrap();
    project.uiproof(&["replay", "save.ad"]).is(0, &["PASS"]);

    let twin = "<section aria-label=Notes><h2>Notes</h2><button>Save</button></section>";
    let drifts = [
        // Renamed, with no letters in common: its place gives it away.
        (page("<button>Keep</button>"), "no match", r#"1. button "Keep" after "Discard""#),
        (format!("{twin}{}", page("<button>Save</button>")), "2 matches", r#"1. button "Save" after "Discard""#),
        // Renamed and moved.
        (page("") + "<button>Save draft</button>", "no match", r#"1. button "Save draft""#),
        // Removed: a link elsewhere has taken over, and its neighbours have not.
        (page("") + "<a href=#>Save</a>", "no match", r#"1. link "Save""#),
    ];
    for (page, found, first) in drifts {
        project.write("site/index.html", page);
        let ran = project.uiproof(&["replay", "save.ad", "--json"]).is(3, &[]);
        let (reply, place) = (ran.json(), format!("save.ad:{line}"));
        let text = reply["data"]["text"].as_str().unwrap();
        assert_eq!((&reply["error"]["code"], &reply["error"]["retry"]), (&"REPLAY_DIVERGENCE".into(), &"safe".into()));
        assert!(reply["error"]["nearest"][0].as_str().unwrap().starts_with(first), "{text}");
        assert!([&place, found, r#"button "Save""#, "--retarget"].iter().all(|word| text.contains(word)), "{text}");
        assert!(!text.contains("\n  changed "), "{text}");
        assert_eq!(project.read("save.ad"), script);
    }
    let choice = format!("{line}=role=link label=Save");
    project.uiproof(&["replay", "save.ad", "--retarget", &choice]).is(0, &["not as the file says"]);
    assert_eq!(project.read("save.ad"), script);
}

#[test]
fn a_selector_that_now_finds_another_element_diverges() {
    let project = Project::new("[apps.a.web]\ndir = '.'");
    let row = |name: &str| format!("<li>{name} <button onclick=\"document.title = 'Removed'\">Remove</button>");
    let recorded = r#"# recorded v1 {"role":"button","name":"Remove","row":"Ada"}"#;
    project.write("a.ad", format!("open /\n{recorded}\nclick 'role=button nth=0'\nensure title Removed\n"));
    project.write("index.html", format!("<ul>{}{}", row("Ada"), row("Grace")));
    project.uiproof(&["replay", "a.ad"]).is(0, &[]);
    project.write("index.html", format!("<ul>{}{}", row("Grace"), row("Ada")));
    let words = [r#"found     button "Remove" in the row "Grace""#, r#"1. button "Remove" in the row "Ada""#];
    project.uiproof(&["replay", "a.ad"]).is(3, &words);
    // From the check on, nothing is clicked.
    project.uiproof(&["replay", "a.ad", "--from", "4"]).is(1, &["resumed here"]);
}

/// `stored/v1.ad` is as `uiproof export` wrote it. Users keep such files, so it must never be edited to pass.
#[test]
fn a_script_that_was_recorded_in_version_1_still_replays() {
    let (project, script) = (Project::new("[apps.team.web]\ndir = '.'"), include_str!("../../../stored/v1.ad"));
    let page = include_str!("../../../stored/team.html");
    project.write("v1.ad", script);
    project.write("index.html", page);
    project.uiproof(&["replay", "v1.ad"]).is(0, &["PASS"]);
    project.write("index.html", page.replace("data-testid=\"invite\"", "data-testid=\"ask\""));
    project.uiproof(&["replay", "v1.ad"]).is(3, &["REPLAY_DIVERGENCE", r#"button "Invite" with id "invite""#]);
    project.write("v2.ad", script.replace("recorded v1", "recorded v2"));
    project.uiproof(&["replay", "v2.ad"]).is(2, &["recorded in version 2", "update uiproof"]);
}
