//! Deciding on pictures.

use uiproof_core::{Code, Verdict};
use uiproof_visual::{Baselines, State};

use crate::project::*;

fn lower() -> Scene {
    sign_in([20, 104, 100, 40], BLUE)
}

fn states(project: &Project) -> Vec<State> {
    project.review().candidates.iter().map(|candidate| candidate.state).collect()
}

#[test]
fn an_accepted_picture_is_the_baseline_and_awaits_nothing() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    project.check(&looks_like("home"), &lower()).unwrap_err();
    assert_eq!(states(&project), [State::Differs]);
    project.accept("");
    assert_eq!(states(&project), []);
    project.check(&looks_like("home"), &lower()).unwrap();
    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap_err();
}

#[test]
fn a_rejected_picture_fails_until_the_decision_is_taken_back() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    project.check(&looks_like("home"), &lower()).unwrap_err();
    project.review().candidates[0].reject("tester", "too low").unwrap();
    assert_eq!(states(&project), [State::Rejected]);

    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap();
    assert_eq!(project.check(&looks_like("home"), &sign_in(BUTTON, GREY)).unwrap_err().code, Code::PictureDiffers);
    // Noise does not make it another picture.
    let error = project.check(&looks_like("home"), &lower().paint([0, 0, 9, 9], [254, 254, 254, 255])).unwrap_err();
    assert_eq!((error.code, error.code.verdict()), (Code::PictureRejected, Verdict::Fail));
    assert!(error.message.starts_with("a picture that tester rejected: too low\nbutton"), "{error}");

    project.check(&looks_like("home"), &lower()).unwrap_err();
    project.accept("");
    project.check(&looks_like("home"), &lower()).unwrap();
    assert_eq!(names_in(&project.root().join("baselines/home")).len(), 2);
}

#[test]
fn a_new_picture_can_be_rejected_too() {
    let mut project = Project::new();
    project.check(&looks_like("home"), &lower()).unwrap_err();
    project.review().candidates[0].reject("tester", "").unwrap();
    assert_eq!(project.check(&looks_like("home"), &lower()).unwrap_err().code, Code::PictureRejected);
    assert_eq!(project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap_err().code, Code::BaselineMissing);
}

#[test]
fn only_a_later_run_of_the_same_contract_withdraws_a_picture() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    project.check(&looks_like("home"), &lower()).unwrap_err();
    project.contract = "another";
    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap();
    assert_eq!(states(&project), [State::Differs]);
    project.contract = "contract";
    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap();
    assert_eq!(states(&project), []);
}

#[test]
fn a_baseline_is_unused_once_its_contract_passes_without_it() {
    let mut project = Project::accepting(&looks_like("old name"), &lower());
    project.write("baselines/menu/ios-iphone-light.png", lower().png());
    project.check(&looks_like("new name"), &lower()).unwrap_err();
    project.accept("");
    assert!(project.review().unused.is_empty());
    project.check(&looks_like("new name"), &lower()).unwrap();
    assert_eq!(project.review().unused, [project.root().join("baselines/old-name/web-test-browser-light.png")]);
}

#[test]
fn evidence_from_another_machine_is_accepted_into_this_project() {
    let (mut there, mut here) = (Project::new(), Project::new());
    there.check(&looks_like("Home page"), &lower()).unwrap_err();
    let review = Baselines::new(here.root()).review(there.root(), &|_| false).unwrap();
    assert!(review.named("home-pag").unwrap_err().hint.contains("home-page"));
    review.named("Home page").unwrap()[0].accept("tester", "").unwrap();
    here.check(&looks_like("Home page"), &lower()).unwrap();
}

#[test]
fn damaged_evidence_changes_no_baseline() {
    let mut project = Project::accepting(&looks_like("home"), &sign_in(BUTTON, BLUE));
    project.check(&looks_like("home"), &lower()).unwrap_err();
    std::fs::write(project.last_run().join("home.actual.png"), &lower().png()[..300]).unwrap();
    assert!(project.review().candidates[0].accept("tester", "").unwrap_err().message.contains("corrupt"));

    let review_file = project.last_run().join("home.review.json");
    let text = std::fs::read_to_string(&review_file).unwrap();
    std::fs::write(&review_file, text.replace(r#""name": "home""#, r#""name": "../home""#)).unwrap();
    let review = project.review();
    assert!(review.candidates.is_empty() && review.unreadable[0].message.contains("not the name of a baseline"));
    project.check(&looks_like("home"), &sign_in(BUTTON, BLUE)).unwrap();
}

#[test]
fn a_project_leaves_the_pictures_of_its_neighbours_alone() {
    let mut project = Project::new();
    project.write("Cargo.lock", "");
    project.check(&looks_like("home"), &lower()).unwrap_err();
    let review = Baselines::new(project.root().join("admin")).review(project.root(), &|_| false).unwrap();
    assert!(review.candidates.is_empty() && review.other_projects.contains("."));
    assert_eq!(states(&project), [State::New]);
}
