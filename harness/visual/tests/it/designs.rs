//! Checks against a design: its placement, its nodes, and signing off a deviation.

use serde_json::{Value, json};
use uiproof_core::{Area, Code, Locator, Platform, Role, VisualCheck};

use crate::project::*;

fn design() -> VisualCheck {
    VisualCheck { design: true, ..looks_like("designs/home.png") }
}

fn with_nodes() -> VisualCheck {
    VisualCheck { design_nodes: Some("designs/home.json".into()), ..design() }
}

/// The frame of [`sign_in`], exported with `margin` around it.
fn export(scale: usize, margin: usize, ground: Colour, fill: Colour) -> Scene {
    let inside = |[x, y, width, height]: [usize; 4]| [x + margin, y + margin / 2, width, height];
    let frame = Scene::new(320 + 2 * margin, 240 + 2 * margin, scale, ground).paint(inside([0, 0, 320, 240]), fill);
    frame.paint(inside([20, 20, 120, 24]), GREY).paint(inside(BUTTON), BLUE)
}

fn stage_with(export: &Scene) -> Project {
    let project = Project::new();
    project.write("designs/home.png", export.png());
    project
}

fn layer(kind: &str, name: &str, [x, y, width, height]: [usize; 4], more: Value) -> Value {
    let bounds = json!({"x": x + 500, "y": y as i64 - 900, "width": width, "height": height});
    let mut layer = json!({"type": kind, "name": name, "absoluteBoundingBox": bounds, "absoluteRenderBounds": bounds});
    layer.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    layer
}

fn text(words: &str, place: [usize; 4]) -> Value {
    layer("TEXT", "Label", place, json!({"characters": words}))
}

fn reply(children: Value) -> String {
    json!({"nodes": {"1:2": {"document": layer("FRAME", "Home", [0, 0, 320, 240], json!({"children": children}))}}})
        .to_string()
}

#[test]
fn every_kind_of_export_fits_and_shows_a_move() {
    let shadow = [0, 0, 0, 40];
    for export in [
        export(1, 0, WHITE, WHITE),
        export(2, 0, CLEAR, CLEAR),
        export(3, 12, shadow, WHITE),
        export(2, 12, CLEAR, CLEAR),
    ] {
        let mut project = stage_with(&export);
        project.check(&design(), &sign_in(BUTTON, BLUE)).unwrap();
        let error = project.check(&design(), &sign_in([20, 104, 100, 40], BLUE)).unwrap_err();
        assert!(error.code == Code::PictureDiffers && error.message.contains("is 4 px"), "{error}");
    }
}

#[test]
fn a_clear_ground_takes_the_colour_of_the_app_but_hides_nothing() {
    let mut project = stage_with(&export(2, 0, CLEAR, CLEAR));
    let app = Scene::new(320, 240, 1, [255, 240, 200, 255]).paint([20, 20, 120, 24], GREY).paint(BUTTON, BLUE);
    project.check(&design(), &app).unwrap();
    let error = project.check(&design(), &app.with(Role::Image, "Ad", [200, 100, 60, 60], GREY)).unwrap_err();
    assert_eq!(error.message, r#"image "Ad" is new"#);
}

#[test]
fn a_design_may_be_a_jpeg() {
    let mut project = Project::new();
    project.write("designs/home.png", include_bytes!("pictures/baseline.jpg"));
    let app = Scene::new(48, 32, 1, WHITE).paint([8, 8, 16, 16], [128, 128, 128, 255]);
    project.check(&design(), &app.clone().paint([32, 8, 8, 8], [0, 0, 0, 255])).unwrap();
    assert_eq!(project.check(&design(), &app).unwrap_err().code, Code::PictureDiffers);
}

#[test]
fn phones_are_compared_in_the_units_of_the_design() {
    let mut project = stage_with(&export(2, 0, WHITE, WHITE));
    project.check(&design(), &export(3, 0, WHITE, WHITE)).unwrap();
    // Android reports pixels, here 2.5 to the dp.
    project.device.platform = Platform::Android;
    let android = |top| Scene::new(800, 600, 1, WHITE).paint([50, 50, 300, 60], GREY).paint([50, top, 250, 100], BLUE);
    project.check(&design(), &android(250)).unwrap();
    assert_eq!(project.check(&design(), &android(260)).unwrap_err().code, Code::PictureDiffers);
}

#[test]
fn a_frame_of_another_size_is_a_condition_for_a_screen_and_a_difference_for_an_element() {
    let error = stage_with(&Scene::new(360, 240, 2, WHITE)).check(&design(), &Scene::blank()).unwrap_err();
    assert_eq!(
        (error.code, &*error.message),
        (Code::CaptureMismatch, "the screen is 320×240, and the design's frame is 360×240")
    );

    let check = VisualCheck { area: Area::Element(Locator::named(Role::Button, "Sign in")), ..design() };
    let mut project = stage_with(&Scene::new(120, 60, 2, [0, 0, 0, 30]).paint([10, 6, 100, 40], BLUE));
    project.check(&check, &sign_in(BUTTON, BLUE)).unwrap();
    assert_eq!(
        project.check(&check, &sign_in([20, 100, 108, 40], BLUE)).unwrap_err().message,
        "the element is 8 px wider"
    );
    assert_eq!(Project::new().check(&design(), &Scene::blank()).unwrap_err().code, Code::BaselineMissing);
}

#[test]
fn the_nodes_add_wording_and_geometry() {
    let mut project = stage_with(&export(1, 0, WHITE, WHITE));
    let mut found = |children: Value| {
        project.write("designs/home.json", reply(children));
        project
            .check(&with_nodes(), &sign_in(BUTTON, BLUE))
            .err()
            .map(|error| error.message.clone())
            .unwrap_or_default()
    };
    let label = [40, 110, 60, 20];
    let button =
        |place| layer("INSTANCE", "Primary", place, json!({"fills": [{}], "children": [text("Sign in", label)]}));
    assert_eq!(found(json!([text("HOME", [20, 20, 60, 24]), button(BUTTON)])), "");
    assert_eq!(found(json!([text("in", [80, 110, 20, 20]), text("Sign", [40, 110, 35, 20])])), "");
    assert_eq!(found(json!([text("Log in", label)])), r#"button reads "Sign in", where the design has "Log in""#);
    assert_eq!(found(json!([text("Sign", label)])), r#"button reads "Sign in", where the design has "Sign""#);
    assert_eq!(found(json!([text("Help", [200, 200, 40, 20])])), r#"the design's text "Help" is missing"#);
    assert_eq!(
        found(json!([text("Home", [20, 60, 60, 24])])),
        r#"heading "Home" is about 40 px higher than in the design"#
    );
    assert_eq!(found(json!([button([20, 100, 108, 40])])), r#"button "Sign in" is 8 px narrower than in the design"#);

    let stray = text("Draft", [200, 200, 40, 20]);
    for hiding in [json!({"visible": false}), json!({"opacity": 0}), json!({"clipsContent": true})] {
        let mut group = layer("FRAME", "Notes", [200, 20, 40, 20], hiding);
        group["children"] = json!([stray]);
        assert_eq!(found(json!([group])), "");
    }
}

#[test]
fn node_json_is_read_however_it_was_saved_and_refused_with_its_cause() {
    let mut project = stage_with(&export(1, 0, WHITE, WHITE));
    let good = reply(json!([text("Home", [20, 20, 60, 24])]));
    let utf16: Vec<u8> = format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let bare = layer("FRAME", "Home", [0, 0, 320, 240], json!({})).to_string();
    for file in [format!("\u{feff}{good}\r\n").into_bytes(), utf16, bare.into_bytes()] {
        project.write("designs/home.json", file);
        project.check(&with_nodes(), &sign_in(BUTTON, BLUE)).unwrap();
    }
    for (file, wanted) in [
        (r#"{"status": 403, "err": "Invalid token"}"#.to_owned(), "an error from Figma: Invalid token"),
        (r#"{"nodes": {"1:2": null}}"#.to_owned(), "has no node 1:2"),
        (r#"{"document": {"type": "DOCUMENT", "children": []}}"#.to_owned(), "a DOCUMENT node"),
        (good[..90].to_owned(), "is not Figma's node JSON"),
        (r#"{"document":"#.to_owned() + &r#"{"children":["#.repeat(5000), "recursion limit"),
        (layer("FRAME", "Other", [0, 0, 320, 480], json!({})).to_string(), "describes a 320×480 frame"),
    ] {
        project.write("designs/home.json", file);
        let error = project.check(&with_nodes(), &sign_in(BUTTON, BLUE)).unwrap_err();
        assert!(error.code == Code::InvalidConfig && error.message.contains(wanted), "{error}");
    }
}

#[test]
fn a_sign_off_needs_a_reason_and_covers_only_that_deviation_from_that_design() {
    let mut project = stage_with(&export(2, 0, WHITE, WHITE));
    let darker = sign_in(BUTTON, [0x1d, 0x4e, 0xd8, 255]);
    project.check(&design(), &darker).unwrap_err();
    let review = project.review();
    assert_eq!(review.named("designs/home.png").unwrap()[0].accept("tester", " ").unwrap_err().code, Code::InvalidArgs);
    project.accept("contrast");
    project.check(&design(), &darker).unwrap();
    project.check(&design(), &sign_in(BUTTON, BLUE)).unwrap();
    assert_eq!(project.check(&design(), &sign_in(BUTTON, GREY)).unwrap_err().code, Code::PictureDiffers);

    let with_ad = darker.clone().with(Role::Image, "Ad", [200, 100, 60, 60], GREY);
    assert_eq!(project.check(&design(), &with_ad).unwrap_err().message, r#"image "Ad" is new"#);
    project.accept("sponsor");
    project.check(&design(), &with_ad).unwrap();
    let record =
        std::fs::read_to_string(project.root().join("baselines/design.home/web-test-browser-light.json")).unwrap();
    assert!(record.contains("contrast") && record.contains("sponsor"));

    project.write("designs/home.png", export(1, 0, WHITE, WHITE).png());
    assert_eq!(project.check(&design(), &with_ad).unwrap_err().code, Code::PictureDiffers);
}
