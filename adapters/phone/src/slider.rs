//! Setting a slider through a WebDriver server, which finds it by its class and its place.

use serde_json::json;
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Error, Platform, Point, Rect, Result};
use uiproof_support::webdriver::{Session, element_id};

use crate::screen::Element;
use crate::webdriver;

/// The number that a server takes for `text`: the slider's own on Android, and a share of its length on iOS.
pub(crate) fn position(text: &str, platform: Platform) -> Result<f64> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let (position, hint) = match platform {
        Platform::Ios => {
            let percent = text.trim().strip_suffix('%').and_then(number);
            (percent.filter(|it| (0.0..=100.0).contains(it)).map(|it| it / 100.0), "give 0% to 100% of its length")
        }
        _ => (number(text), "give a number in its range"),
    };
    position.ok_or_else(|| Error::new(Code::InvalidArgs, format!("a slider cannot be {}", quote(text))).hint(hint))
}

/// Sets the slider that is drawn at `point`.
pub(crate) fn set(session: &Session, slider: &Element, point: Point, position: f64, deadline: Deadline) -> Result<()> {
    let class = match slider.get("class") {
        Some(class) => class,
        None if slider.text("type").ends_with("Slider") => "XCUIElementTypeSlider",
        // WebDriverAgent would type the number into any other kind of element.
        None => return Err(Error::unsupported("setting a slider that the app draws itself").hint("swipe it")),
    };
    let found = session.post("/elements", &json!({"using": "class name", "value": class}), deadline)?;
    for id in found.as_array().into_iter().flatten().filter_map(element_id) {
        let rect = session.get(&format!("/element/{id}/rect"), deadline)?;
        let side = |name: &str| rect[name].as_f64().unwrap_or_default();
        if Rect::new(side("x"), side("y"), side("width"), side("height")).contains(point) {
            let body = json!({"text": position.to_string()});
            return webdriver::send(session, &format!("/element/{id}/value"), body, deadline);
        }
    }
    Err(Error::new(Code::StaleRef, "the slider is no longer where it was").hint("find it again"))
}
