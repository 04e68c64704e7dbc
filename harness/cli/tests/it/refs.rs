//! Each kind of bad ref is refused before any input.

use uiproof_test_support::Project;

use crate::kit::{CliProject, ref_of};

#[test]
fn bad_refs_are_refused_and_nothing_is_clicked() {
    let project = Project::web();
    let other = project.ok("open shifty --session other");
    let opened = project.ok("open shifty");
    let steady = ref_of(&opened, "Steady");
    let (frame, element) = steady.split_once(':').unwrap();
    let stale = |target: &str, why: &str| {
        let error = project.refused(&format!("click {target}"), "STALE_REF", 3);
        assert!(error["message"].as_str().unwrap().contains(why) && error["retry"] == "safe", "{error}");
    };
    project.refused(&format!("click @{element}"), "INVALID_ARGS", 2);
    project.refused(&format!("click {element}"), "INVALID_ARGS", 2);
    stale(&ref_of(&other, "Steady"), "not of this session");
    stale(&format!("{frame}:e99999"), "no reply has shown");

    project.write("site/shift", "");
    project.ok("expect visible text=Grace --within 60s");
    stale(&ref_of(&opened, "Keep"), r#"is now button "Erase""#);
    stale(&ref_of(&opened, "Delete"), "Grace");
    stale(&ref_of(&opened, "Dismiss"), "no longer there");
    // A newer frame does not vouch for an element that it did not show.
    let found = project.ok("find Steady");
    let renamed = ref_of(&opened, "Keep").replace(frame, &format!("@{}", found["state"]["frame"].as_str().unwrap()));
    stale(&renamed, "is now");
    project.ok("ensure text role=status '0 clicks'");

    let clicked = project.ok(&format!("click {steady}"));
    stale(&steady, "has ended");
    project.ok(&format!("click @{}:{element}", clicked["state"]["frame"].as_str().unwrap()));
    project.ok("ensure text role=status '2 clicks'");
    project.ok("ensure text role=status '0 clicks' --session other");
}

#[test]
fn a_large_page_is_shown_by_its_viewport_and_its_refs_and_diffs_still_hold() {
    let project = Project::new("[apps.desk.web]\ndir = \"site\"\n");
    let row =
        |at| format!("<tr><td>Order {at}<td width=3000>far<td><button onclick='end.append({at})'>Ship {at}</button>");
    let rows: String = (0..300).map(row).collect();
    let link = "<a href='/export?access_token=k9Zq81LmXw40Tr7v'>Export</a>";
    project.write("site/index.html", format!("{link}<table width=3400>{rows}</table><p id=end>Shipped </p>"));
    project.ok("open");
    let shown = project.text("snapshot");
    assert!(
        shown.contains("Order 3") && !shown.contains("Order 200") && shown.contains("off screen: about 300 controls"),
        "{shown}"
    );
    assert!(!project.text("get role=link").contains("k9Zq81"));

    let export = ref_of(&project.ok("snapshot"), "Export");
    assert!(project.text(&format!("hover {export}")).contains("no change"));
    project.ok("snapshot");
    let changed = project.text("eval \"end.append('today')\"");
    assert!(
        changed.contains("Shipped today") && changed.contains("out of view") && !changed.contains("Order"),
        "{changed}"
    );
}

#[test]
fn a_screenshot_labels_controls_with_refs_that_work() {
    let project = Project::new("[apps.desk.web]\ndir = \"site\"\n");
    let icon = |name| format!("<button style='width:40px;height:40px' onclick='said.append(\"{name}\")'></button>");
    project.write("site/index.html", format!("{} {}<p id=said>Chose </p>", icon("left"), icon("right")));
    project.ok("open");
    project.ok("screenshot plain.png");
    let labelled = project.ok("screenshot refs.png --refs");
    let [plain, with_refs] = ["plain.png", "refs.png"].map(|file| std::fs::read(project.path(file)).unwrap());
    assert!(with_refs.starts_with(b"\x89PNG") && with_refs != plain);
    let [_, right] = labelled["data"]["elements"].as_array().unwrap().as_slice() else { panic!("{labelled}") };
    assert!(project.text(&format!("click {}", right["ref"].as_str().unwrap())).contains("Chose right"));
}
