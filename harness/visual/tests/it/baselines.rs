//! Checks against a baseline: what is found, what it is called, and what is refused.

use std::time::Duration;

use uiproof_core::{Area, Code, Locator, Role, Theme, VisualCheck};

use crate::project::*;

#[test]
fn a_new_picture_is_inconclusive_and_no_baseline_is_written() {
    let mut project = Project::new();
    let error = project.check(&looks_like("Home page"), &sign_in(BUTTON, BLUE)).unwrap_err();
    assert_eq!((error.code, &*error.message), (Code::BaselineMissing, "no baseline for web-test-browser-light"));
    assert_eq!(names_in(project.last_run()), ["home-page.actual.png", "home-page.review.json"]);
    assert_eq!(names_in(project.root()), ["evidence"]);
}

#[test]
fn each_kind_of_difference_is_named() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap();
    let heading = || Scene::blank().with(Role::Heading, "Home", [20, 20, 120, 24], GREY);
    for (scene, wanted) in [
        (sign_in([20, 104, 100, 40], BLUE), r#"button "Sign in" is 4 px lower"#),
        (sign_in([19, 100, 100, 40], BLUE), r#"button "Sign in" is 1 px further left"#),
        (sign_in([20, 100, 102, 40], BLUE), r#"button "Sign in" is 2 px wider"#),
        (sign_in(BUTTON, [0x2a, 0x68, 0xeb, 255]), r#"button "Sign in" changed colour from #2563eb to #2a68eb"#),
        (heading(), r#"button "Sign in" is missing"#),
        (
            heading().with(Role::Button, "Sign on", BUTTON, BLUE).paint([70, 115, 3, 3], WHITE),
            r#"button "Sign in" now reads "Sign on""#,
        ),
        (sign_in(BUTTON, BLUE).with(Role::Image, "Badge", [200, 20, 16, 16], BLUE), r#"image "Badge" is new"#),
        (sign_in(BUTTON, BLUE).paint([110, 20, 30, 24], WHITE), r#"part of heading "Home" is missing or cut off"#),
        (
            sign_in(BUTTON, BLUE).paint([160, 110, 2, 2], GREY),
            r#"the area at 160,110 (2×2) near button "Sign in" is new"#,
        ),
    ] {
        let error = project.check(&looks_like("home"), &scene).unwrap_err();
        assert_eq!((error.code, &*error.message), (Code::PictureDiffers, wanted));
    }
    let files = ["home.actual.png", "home.diff.png", "home.expected.png", "home.review.json"];
    assert_eq!(names_in(project.last_run()), files);
}

#[test]
fn tolerance_is_set_for_a_check() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    let mut code = |tolerance, blue| {
        let check = VisualCheck { tolerance, ..looks_like("home") };
        project.check(&check, &sign_in(BUTTON, [0x25, 0x63, blue, 255])).err().map(|error| error.code)
    };
    assert_eq!(code(None, 0xec), None);
    assert_eq!(code(Some(0.0), 0xec), Some(Code::PictureDiffers));
    assert_eq!(code(None, 0xf2), Some(Code::PictureDiffers));
    assert_eq!(code(Some(8.0), 0xf2), None);
    for senseless in [-1.0, 100.0, f64::NAN] {
        assert_eq!(code(Some(senseless), 0xeb), Some(Code::InvalidArgs));
    }
}

#[test]
fn a_small_change_on_a_tall_page_is_found_and_so_is_its_growth() {
    let page = |height| {
        let mut scene = Scene::new(320, height, 1, WHITE).with(Role::Link, "Imprint", [20, 5900, 60, 16], GREY);
        scene.viewport = rect([0, 0, 320, 240]);
        scene
    };
    let check = VisualCheck { area: Area::Page, ..looks_like("terms") };
    let mut project = Project::accepting(&check, &page(6000));
    let dotted = page(6000).paint([30, 5905, 1, 1], WHITE);
    assert!(project.check(&check, &dotted).unwrap_err().message.starts_with(r#"link "Imprint""#));
    assert_eq!(project.check(&check, &page(6024)).unwrap_err().message, "the page is 24 px taller");
}

#[test]
fn an_element_is_compared_wherever_it_stands() {
    let check = VisualCheck { area: Area::Element(Locator::named(Role::Button, "Sign in")), ..looks_like("button") };
    let mut project = Project::accepting(&check, &sign_in(BUTTON, BLUE));
    project.check(&check, &sign_in([150, 170, 100, 40], BLUE)).unwrap();
    assert_eq!(
        project.check(&check, &sign_in([20, 100, 100, 44], BLUE)).unwrap_err().message,
        "the element is 4 px taller"
    );

    let mut overflowing = sign_in(BUTTON, BLUE);
    overflowing.nodes[1].bounds = Some(rect([20, 100, 100, 400]));
    assert_eq!(project.check(&check, &overflowing).unwrap_err().code, Code::Unsupported);
}

#[test]
fn other_conditions_are_named_and_not_compared() {
    let mut project = Project::accepting(&looks_like("home"), &Scene::blank());
    let found = |project: &mut Project, scene: Scene| {
        let error = project.check(&looks_like("home"), &scene).unwrap_err();
        assert_eq!(error.code, Code::CaptureMismatch);
        assert!(!project.last_run().join("home.diff.png").exists());
        error.message.replace("other conditions: ", "")
    };
    assert_eq!(found(&mut project, Scene::new(400, 240, 1, WHITE)), "the size is 400×240, and was 320×240");
    assert_eq!(found(&mut project, Scene::new(320, 240, 2, WHITE)), "the density is 2×, and was 1×");
    project.device.theme = Some(Theme::Dark);
    assert_eq!(found(&mut project, Scene::blank()), "the theme is dark, and there is a baseline only for light");
}

#[test]
fn a_picture_is_taken_once_two_frames_are_equal() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    let mut tops = [60, 80, 95, 100, 100].into_iter();
    project.check_frames(&looks_like("home"), &mut || sign_in([20, tops.next().unwrap(), 100, 40], BLUE)).unwrap();
    assert_eq!(tops.next(), None);
}

#[test]
fn a_restless_screen_is_inconclusive_even_when_one_frame_fits() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    project.time = Duration::ZERO;
    let mut colours = [BLUE, GREY].into_iter().cycle();
    let error =
        project.check_frames(&looks_like("home"), &mut || sign_in(BUTTON, colours.next().unwrap())).unwrap_err();
    assert_eq!(error.code, Code::Unsettled);
    assert!(error.message.contains(r#"button "Sign in" changed colour"#), "{error}");
}

#[test]
fn a_baseline_that_cannot_be_used_says_why() {
    let scene = sign_in(BUTTON, BLUE);
    for (file, content, wanted) in [
        ("png", &b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"[..], "is a Git LFS pointer"),
        ("png", &scene.png()[..200], "is a corrupt or cut-off PNG file"),
        ("json", b"<<<<<<< HEAD", "is damaged"),
        ("json", br#"{"version": 2}"#, "has format version 2"),
    ] {
        let mut project = Project::accepting(&looks_like("home"), &scene);
        project.write(&format!("baselines/home/web-test-browser-light.{file}"), content);
        let error = project.check(&looks_like("home"), &scene).unwrap_err();
        assert!(error.code == Code::InvalidConfig && error.message.contains(wanted), "{error}");
    }
}

#[test]
fn a_record_survives_a_windows_checkout_and_a_baseline_can_do_without_one() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    let record = project.root().join("baselines/home/web-test-browser-light.json");
    let text = std::fs::read_to_string(&record).unwrap();
    std::fs::write(&record, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    project.check(&looks_like("HOME"), &sign_in(BUTTON, BLUE)).unwrap();

    std::fs::remove_file(record).unwrap();
    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap();
    let error = project.check(&looks_like("home"), &sign_in([20, 104, 100, 40], BLUE)).unwrap_err();
    assert_eq!(error.message, r#"button "Sign in" is 4 px lower"#);
    assert_eq!(
        project.check(&looks_like("home"), &Scene::new(400, 240, 1, WHITE)).unwrap_err().code,
        Code::CaptureMismatch
    );
}

#[test]
fn a_name_stays_inside_the_folder() {
    let project = Project::accepting(&looks_like("../../Über uns"), &Scene::blank());
    assert_eq!(names_in(&project.root().join("baselines")), ["über-uns"]);
    for name in ["", "..", &"x".repeat(200)] {
        assert_eq!(Project::new().check(&looks_like(name), &Scene::blank()).unwrap_err().code, Code::InvalidArgs);
    }
}
