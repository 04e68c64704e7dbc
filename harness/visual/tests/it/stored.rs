//! `stored/v1` is a project as version 1 of the formats left it: a baseline, a rejection, a sign-off, and evidence
//! that awaits review. Users commit such files, so these must never be edited to make a test pass.

use std::path::Path;

use uiproof_core::{Code, Locator, Mask, Role, VisualCheck};
use uiproof_visual::State;

use crate::project::*;

const DARKER: Colour = [0x1d, 0x4e, 0xd8, 255];

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for name in names_in(from) {
        let (from, to) = (from.join(&name), to.join(&name));
        if from.is_dir() { copy(&from, &to) } else { _ = std::fs::copy(from, to).unwrap() }
    }
}

fn stored() -> Project {
    let project = Project::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/stored/v1"), project.root());
    project
}

fn home() -> VisualCheck {
    VisualCheck { masks: vec![Mask::Element(Locator::named(Role::Image, "Avatar"))], ..looks_like("home") }
}

fn design() -> VisualCheck {
    VisualCheck { design: true, ..looks_like("designs/home.png") }
}

/// The sign-in screen, with its button at `top` and an avatar at `left`.
fn screen(top: usize, left: usize) -> Scene {
    sign_in([20, top, 100, 40], BLUE).with(Role::Image, "Avatar", [left, 20, 32, 32], GREY)
}

#[test]
fn a_baseline_keeps_its_conditions_masks_and_elements() {
    let mut project = stored();
    project.check(&home(), &screen(100, 200)).unwrap();
    let missing = Scene::blank().with(Role::Image, "Avatar", [200, 20, 32, 32], GREY).paint(BUTTON, BLUE);
    assert_eq!(project.check(&home(), &missing).unwrap_err().message, r#"heading "Home" is missing"#);
    let wider = Scene::new(400, 240, 1, WHITE).with(Role::Image, "Avatar", [200, 20, 32, 32], GREY);
    assert_eq!(
        project.check(&home(), &wider).unwrap_err().message,
        "other conditions: the size is 400×240, and was 320×240"
    );
}

#[test]
fn a_rejection_and_a_sign_off_still_hold() {
    let mut project = stored();
    let error = project.check(&home(), &screen(104, 260)).unwrap_err();
    assert!(error.code == Code::PictureRejected && error.message.contains("tester rejected: too low"), "{error}");
    project.check(&design(), &sign_in(BUTTON, DARKER)).unwrap();
    assert_eq!(project.check(&design(), &sign_in(BUTTON, GREY)).unwrap_err().code, Code::PictureDiffers);
}

#[test]
fn a_picture_that_awaits_review_can_still_be_accepted() {
    let mut project = stored();
    let review = project.review();
    assert_eq!((review.candidates[0].state, &review.unreadable[..]), (State::Differs, &[][..]));
    assert_eq!(review.candidates[0].differences()[0].text, r#"button "Sign in" is 2 px higher"#);
    project.accept("");
    project.check(&home(), &screen(98, 260)).unwrap();
}
