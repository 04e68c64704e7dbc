//! What a mask hides, and what it must not.

use uiproof_core::{Code, Locator, Mask, Role, VisualCheck};

use crate::project::*;

fn masking(mask: Mask) -> VisualCheck {
    VisualCheck { masks: vec![mask], ..looks_like("home") }
}

fn masking_the_clock() -> VisualCheck {
    masking(Mask::Element(Locator::named(Role::Image, "Clock")))
}

fn with_clock(width: usize, colour: Colour) -> Scene {
    sign_in(BUTTON, BLUE).with(Role::Image, "Clock", [160, 60, width, 120], colour)
}

#[test]
fn a_masked_element_may_change_and_the_rest_may_not() {
    let mut project = Project::accepting(&masking_the_clock(), &with_clock(120, GREY));
    project.check(&masking_the_clock(), &with_clock(100, BLUE)).unwrap();
    project.check(&masking_the_clock(), &with_clock(140, BLUE)).unwrap();
    let touched = with_clock(120, BLUE).paint([280, 60, 1, 120], GREY);
    assert_eq!(project.check(&masking_the_clock(), &touched).unwrap_err().code, Code::PictureDiffers);
    // A mask that is taken out of the check hides nothing any more.
    assert_eq!(project.check(&looks_like("home"), &with_clock(120, BLUE)).unwrap_err().code, Code::PictureDiffers);
}

#[test]
fn what_never_rests_under_a_mask_is_steady_enough() {
    let mut project = Project::accepting(&masking_the_clock(), &with_clock(120, GREY));
    let mut shades = (0..=255).step_by(16).cycle();
    project.check_frames(&masking_the_clock(), &mut || with_clock(120, [shades.next().unwrap(), 0, 0, 255])).unwrap();
}

#[test]
fn a_rectangle_and_the_status_bar_are_masked_in_logical_units() {
    let phone = |colour| {
        let mut scene = Scene::new(200, 300, 3, WHITE).paint([0, 0, 200, 24], colour).paint([50, 100, 40, 40], colour);
        scene.volatile.push(rect([0, 0, 200, 24]));
        scene
    };
    let check = masking(Mask::Rect(rect([50, 100, 40, 40])));
    let mut project = Project::accepting(&check, &phone(GREY));
    project.check(&check, &phone(BLUE)).unwrap();
    let error = project.check(&masking(Mask::Rect(rect([50, 100, 40, 30]))), &phone(BLUE)).unwrap_err();
    assert!(error.message.starts_with("the area at 50,"), "{error}");
}

#[test]
fn a_mask_that_hides_nothing_or_everything_is_an_error() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    for (check, wanted) in [
        (masking_the_clock(), "matches nothing"),
        (masking(Mask::Rect(rect([400, 0, 10, 10]))), "covers nothing"),
        (masking(Mask::Rect(rect([10, 10, 0, 10]))), "covers nothing"),
        (masking(Mask::Rect(rect([0, 0, 999, 999]))), "cover the whole picture"),
    ] {
        let error = project.check(&check, &sign_in(BUTTON, BLUE)).unwrap_err();
        assert!(error.code == Code::InvalidArgs && error.message.contains(wanted), "{error}");
    }
}

#[test]
fn a_mask_does_not_hide_a_dialog_that_comes_or_goes_over_its_element() {
    let (plain, check) = (with_clock(120, GREY), masking_the_clock());
    let mut covered = plain.clone().with(Role::Dialog, "Error", [180, 80, 60, 40], BLUE);
    covered.nodes[2].inert = true;
    let found = |from, to| Project::accepting(&check, from).check(&check, to).unwrap_err().message.clone();
    assert_eq!(found(&plain, &covered), r#"dialog "Error" is new"#);
    assert_eq!(found(&covered, &plain), r#"dialog "Error" is missing"#);
}

#[test]
fn a_mask_works_inside_a_dialog() {
    let scene = |colour| {
        let dialog = Scene::blank().with(Role::Dialog, "Time", [40, 40, 200, 160], GREY);
        let mut scene = dialog.with(Role::Image, "Clock", [60, 60, 40, 40], colour);
        scene.nodes[1].depth = 1;
        scene
    };
    Project::accepting(&masking_the_clock(), &scene(BLUE)).check(&masking_the_clock(), &scene(WHITE)).unwrap();
}
