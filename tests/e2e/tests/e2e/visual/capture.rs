//! Steady pictures and masks, on a page with a spinner, a slow fade, a caret and a canvas that never rests.

use uiproof_core::{Area, Code, Locator, Mask, Role, VisualCheck};

use super::kit::*;
use crate::in_process::InProcess;

fn restless() -> (InProcess, Session) {
    let project = project_for("dir = '.'");
    std::fs::write(project.root().join("index.html"), include_str!("restless.html")).unwrap();
    let session = open(&project);
    (project, session)
}

fn open(project: &InProcess) -> Session {
    project.open_page("/", (640, 480))
}

fn without_radar(area: Area) -> VisualCheck {
    VisualCheck { area, masks: vec![Mask::Element(Locator::named(Role::Image, "Radar"))], ..look("weather") }
}

#[test]
fn animations_and_the_caret_are_stilled_and_a_dialog_shows_through_a_mask() {
    let ((project, mut page), look) = (restless(), without_radar(Area::Screen));
    project.accept(open(&project), &look);
    for _ in 0..5 {
        page.check(&look).unwrap();
    }
    page.evaluate("document.querySelector('dialog').show(); document.querySelector('input').focus()");
    assert_eq!(page.check(&look).unwrap_err().message, r#"dialog "Storm" is new"#);
}

#[test]
fn what_never_rests_is_named() {
    let (_project, mut page) = restless();
    let error = page.check(&look("weather")).unwrap_err();
    assert!(error.code == Code::Unsettled && error.message.contains(r#"image "Radar""#), "{error}");
}

#[test]
fn the_whole_page_is_compared_wherever_it_is_scrolled_to() {
    let ((project, mut page), look) = (restless(), without_radar(Area::Page));
    project.accept(open(&project), &look);
    page.evaluate("scrollTo(0, 1000)");
    page.finds(
        &look,
        &[
            ("a: Imprint -> Imprimt", r#"link "Imprint" now reads "Imprimt""#),
            ("article { height: 4010px }", "the page is 10 px taller"),
        ],
    );
}

#[test]
fn an_element_that_is_taller_than_the_screen_is_compared_to_its_end() {
    let (project, mut page) = restless();
    let look = VisualCheck { area: Area::Element(Locator::named(Role::Article, "Forecast")), ..look("forecast") };
    project.accept(open(&project), &look);
    page.finds(&look, &[("article { box-shadow: inset 0 -2px red }", "Forecast")]);
}
