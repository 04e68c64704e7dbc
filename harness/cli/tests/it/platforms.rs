//! The same loop on the desktop and on the stand-in phones.
#![cfg(unix)]

use uiproof_test_support::Project;
use uiproof_test_support::phones::{Android, Iphone, SHOP};

use crate::kit::ref_of;

fn signs_in(platform: &str, env: Vec<(String, String)>) {
    let mut project = Project::new("");
    project.env = env;
    project.set("MEMBER_PASSWORD", "correct-horse");
    assert!(project.text(&format!("devices --platform {platform}")).starts_with(platform));
    let opened = project.ok(&format!("open {SHOP} --platform {platform}"));
    assert_eq!(opened["state"]["platform"], platform);
    project.ok(&format!("fill {} member@example.test", ref_of(&opened, "Email")));
    project.refused(&format!("click {}", ref_of(&opened, "Sign in")), "STALE_REF", 3);
    project.ok("fill role=textbox label=Password --secret MEMBER_PASSWORD");
    let submit = ref_of(&project.ok("snapshot -i"), "Sign in");
    project.ok(&format!("click {submit}"));
    project.ok("ensure visible label=Home");
    assert_eq!(project.ok("close")["data"]["verdict"], "pass");
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn a_flow_on_the_stand_in_android_phone() {
    let phone = Android::start();
    signs_in("android", phone.env());
}

#[test]
#[ignore = "needs what the stand-in xcrun does; scripts/test runs it"]
fn a_flow_on_the_stand_in_iphone() {
    let phone = Iphone::start();
    signs_in("ios", phone.env());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Xvfb and GNOME Calculator; scripts/test runs it"]
fn a_flow_on_the_desktop() {
    let project = Project::new("");
    project.ok("open gnome-calculator --platform desktop");
    project.ok("ensure visible role=button label=7 --within 60s");
    let screen = project.ok("snapshot");
    let clicks = ["7", "×", "6", "="].map(|key| format!("'click {}'", ref_of(&screen, key)));
    assert!(project.text(&format!("batch {}", clicks.join(" "))).contains("42"));
    project.ok("ensure visible 'role=textbox value=42'");
    assert_eq!(project.ok("close")["data"]["verdict"], "pass");
}
