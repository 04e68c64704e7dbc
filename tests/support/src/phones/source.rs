//! The screen as WebDriverAgent reports it in JSON, in points.

use serde_json::{Value, json};
use uiproof_core::Rect;

use super::apps::{DIALOG, Dialog, Kind, LIST, Widget};
use super::model::{KEYBOARD, Model, SCREEN};

pub(crate) fn rect(area: Rect) -> Value {
    json!({"x": area.x, "y": area.y, "width": area.width, "height": area.height})
}

fn element(kind: &str, label: &str, area: Rect, visible: bool, children: Vec<Value>) -> Value {
    let label = Some(label).filter(|label| !label.is_empty());
    let mut element = json!({
        "type": kind, "label": label, "name": label, "rawIdentifier": null, "value": null, "traits": "", "rect": rect(area),
        "isEnabled": "1", "isVisible": if visible { "1" } else { "0" }, "isAccessible": "0", "isFocused": "0",
    });
    if !children.is_empty() {
        element["children"] = children.into();
    }
    element
}

fn widget(widget: &Widget, visible: bool) -> Value {
    let plain = |kind: &str| element(kind, &widget.label, widget.area, visible, Vec::new());
    let mut json = match widget.kind {
        // As React Native has it: a text within a copy of itself.
        Kind::Text | Kind::Error => {
            element("StaticText", &widget.label, widget.area, visible, vec![plain("StaticText")])
        }
        Kind::Title => plain("StaticText"),
        Kind::Button | Kind::Glass => plain("Button"),
        Kind::Switch => plain("Switch"),
        Kind::Slider => plain("Slider"),
        Kind::Field => element("TextField", "", widget.area, visible, Vec::new()),
        Kind::Secret => element("SecureTextField", "", widget.area, visible, Vec::new()),
    };
    match widget.kind {
        Kind::Title => json["traits"] = "Header".into(),
        Kind::Switch => json["value"] = if widget.on { "1" } else { "0" }.into(),
        Kind::Slider => json["value"] = format!("{}%", widget.value.parse::<u8>().unwrap_or(0) * 10).into(),
        Kind::Field | Kind::Secret => {
            json["placeholderValue"] = widget.label.as_str().into();
            json["value"] = if widget.value.is_empty() { &widget.label } else { &widget.value }.as_str().into();
        }
        _ => {}
    }
    if !widget.id.is_empty() && !widget.in_dialog {
        (json["rawIdentifier"], json["name"]) = (widget.id.into(), widget.id.into());
    }
    json["isEnabled"] = if widget.disabled { "0" } else { "1" }.into();
    json
}

/// Whether the system's alert is what is read. It is only for a session that has an app and asks for it.
pub(crate) fn shows_system_alert(model: &Model) -> bool {
    let open = model.front().is_some_and(|app| app.dialog == Some(Dialog::Permission));
    open && model.session.1.is_some() && model.driver_settings["respectSystemAlerts"] == true
}

pub(crate) fn json(model: &mut Model) -> Value {
    let (dialog, rest): (Vec<Widget>, Vec<Widget>) = model.read().into_iter().partition(|widget| widget.in_dialog);
    // What is scrolled out, or behind an alert or the keyboard, stays listed as invisible and keeps its whole frame.
    let seen = |widget: &Widget| {
        let in_view = !widget.in_list || LIST.intersection(&widget.area).is_some();
        in_view && dialog.is_empty() && !(model.keyboard && widget.area.y >= KEYBOARD.y)
    };
    let all = |in_list: bool| {
        rest.iter().filter(|one| one.in_list == in_list).map(|one| widget(one, seen(one))).collect::<Vec<_>>()
    };
    let (mut content, rows) = (all(false), all(true));
    content.extend((!rows.is_empty()).then(|| element("ScrollView", "", LIST, dialog.is_empty(), rows)));
    let mut windows = vec![element("Window", "", SCREEN, dialog.is_empty(), content)];

    let is_systems = model.front().is_some_and(|app| app.dialog == Some(Dialog::Permission));
    if let Some(title) = dialog.first().filter(|_| !is_systems || shows_system_alert(model)) {
        let alert = element("Alert", &title.label, DIALOG, true, dialog.iter().map(|one| widget(one, true)).collect());
        windows.truncate(usize::from(!is_systems));
        windows.push(element("Window", "", SCREEN, true, vec![alert]));
    }
    if model.keyboard {
        let key = element("Button", "Sign in", KEYBOARD, true, Vec::new());
        let keyboard = element("Keyboard", "", Rect { height: 200.0, ..KEYBOARD }, true, vec![key]);
        windows.push(element("Window", "", SCREEN, true, vec![keyboard]));
    }
    element("Application", "App", SCREEN, true, windows)
}
