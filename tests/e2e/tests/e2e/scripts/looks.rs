//! A baseline's life on the platforms other than the web, which `visual` has.

use uiproof_test_support::Project;

#[cfg(target_os = "linux")]
use super::kit::ScriptProject;

/// Accepts the screen that `opening` shows, and sees that `change` is found and named with `words`.
fn a_baseline_holds_until(project: &Project, opening: &str, change: &str, words: &str) {
    project.write("same.ad", format!("{opening}\nensure looks-like start\n"));
    project.uiproof(&["replay", "same.ad"]).is(3, &["BASELINE_MISSING"]);
    project.uiproof(&["review", "accept", "start"]).is(0, &["accepted start/"]);
    project.uiproof(&["replay", "same.ad"]).is(0, &[]);
    project.write("other.ad", format!("{opening}\n{change}\nensure looks-like start\n"));
    project.uiproof(&["replay", "other.ad"]).is(3, &["PICTURE_DIFFERS", words]);
}

fn on_a_phone(platform: &str, env: Vec<(String, String)>) {
    let mut project = Project::new("");
    project.env = env;
    let opening = format!("context platform={platform}\nopen com.example.reference --relaunch");
    a_baseline_holds_until(&project, &opening, "click label=Dismiss", r#""Notice" is missing"#);
    let files = project.path("baselines/start").read_dir().unwrap().map(|file| file.unwrap().path());
    let record = files.filter(|file| file.extension().unwrap() == "json").map(std::fs::read).next().unwrap().unwrap();
    let record: serde_json::Value = serde_json::from_slice(&record).unwrap();
    let bars = record["cover"]["masks"]["system"].as_array().unwrap();
    assert!(bars.iter().any(|bar| bar["y"] == 0.0), "the status bar is not masked: {record}");
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn on_the_stand_in_android() {
    let android = uiproof_test_support::phones::Android::start();
    on_a_phone("android", android.env());
}

#[test]
#[cfg(unix)]
fn on_the_stand_in_iphone() {
    let iphone = uiproof_test_support::phones::Iphone::start();
    on_a_phone("ios", iphone.env());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Xvfb, AT-SPI and GTK; scripts/test runs it"]
fn on_the_desktop() {
    let change = "fill 'role=textbox label=Note' Tea";
    a_baseline_holds_until(&Project::notes(), "open notes", change, r#"textbox "Note""#);
}
