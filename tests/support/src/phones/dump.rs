//! The screen as Android reports it, in pixels: from `uiautomator dump`, or from the UiAutomator2 server.

use uiproof_core::Rect;

use super::apps::{DIALOG, Dialog, Kind, LIST, Widget};
use super::model::{Fault, KEYBOARD, Model, NAVIGATION_BAR, SCALE, SCREEN, STATUS_BAR};

/// `[left,top][right,bottom]`.
pub(crate) fn bounds(area: Rect) -> String {
    format!("[{},{}][{},{}]", area.x * SCALE, area.y * SCALE, area.right() * SCALE, area.bottom() * SCALE)
}

struct Writer<'a> {
    package: &'a str,
    /// Whether this is the server's form, whose tags are class names and which says more.
    server: bool,
}

impl Writer<'_> {
    fn node(&self, class: &str, area: Rect, attributes: &[(&str, &str)], children: &str) -> String {
        let class = format!("android.{}.{class}", if class.starts_with("View") { "view" } else { "widget" });
        let place = bounds(area);
        let always = [("class", &*class), ("package", self.package), ("bounds", &place)];
        let defaults =
            [("text", ""), ("content-desc", ""), ("enabled", "true"), ("clickable", "false"), ("password", "false")];
        let defaults = defaults.iter().filter(|(name, _)| attributes.iter().all(|(given, _)| given != name));
        let all =
            attributes.iter().filter(|(name, _)| self.server || *name != "showing-hint").chain(defaults).chain(&always);
        let escape =
            |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\n', "&#10;");
        let all: String = all.map(|(name, value)| format!(" {name}=\"{}\"", escape(value))).collect();
        let tag = if self.server { &class } else { "node" };
        format!("<{tag}{all}>{children}</{tag}>")
    }

    fn widget(&self, widget: &Widget) -> String {
        // What is scrolled out is left out, and the rest is cut to the list.
        let Some(area) = widget.area.intersection(if widget.in_list { &LIST } else { &SCREEN }) else {
            return String::new();
        };
        let id = if widget.id.is_empty() || widget.id.contains(':') {
            widget.id.into()
        } else {
            format!("{}:id/{}", self.package, widget.id)
        };
        let flag = |on: bool| if on { "true" } else { "false" };
        let (id, text, clickable) = (("resource-id", &*id), ("text", &*widget.label), ("clickable", "true"));
        match widget.kind {
            Kind::Title => {
                let toolbar = format!("{}:id/toolbar", self.package);
                self.node("ViewGroup", area, &[("resource-id", &toolbar)], &self.node("TextView", area, &[text], ""))
            }
            Kind::Text | Kind::Error => self.node("TextView", area, &[id, text], ""),
            Kind::Button if widget.in_dialog => self.node("Button", area, &[id, text, clickable], ""),
            // As Compose has it: the label and the role are children of what takes the click.
            Kind::Button => {
                let parts = self.node("TextView", area, &[text], "") + &self.node("Button", area, &[], "");
                self.node("View", area, &[id, clickable, ("enabled", flag(!widget.disabled))], &parts)
            }
            Kind::Switch => {
                self.node("Switch", area, &[text, clickable, ("checkable", "true"), ("checked", flag(widget.on))], "")
            }
            // Only the server tells where it stands.
            Kind::Slider => {
                let value = if self.server { format!("{}.0", widget.value) } else { String::new() };
                self.node("SeekBar", area, &[("content-desc", &widget.label), ("text", &value)], "")
            }
            Kind::Glass => self.node("View", area, &[("content-desc", &widget.label), clickable], ""),
            Kind::Field | Kind::Secret => {
                let empty = widget.value.is_empty();
                let text = ("text", if empty { &*widget.label } else { &*widget.value });
                let (hint, showing) = (("hint", &*widget.label), ("showing-hint", flag(empty)));
                let states = [("focused", flag(widget.focused)), ("password", flag(widget.kind == Kind::Secret))];
                self.node("EditText", area, &[text, hint, showing, clickable, states[0], states[1]], "")
            }
        }
    }
}

pub(crate) fn xml(model: &mut Model, server: bool) -> String {
    let widgets = model.read();
    let package = match model.front() {
        Some(app) if app.dialog == Some(Dialog::Permission) => "com.android.permissioncontroller",
        Some(app) => &app.id,
        None => "com.android.launcher3",
    };
    let writer = Writer { package, server };
    let all = |keep: fn(&Widget) -> bool| {
        widgets.iter().filter(|widget| keep(widget)).map(|widget| writer.widget(widget)).collect::<String>()
    };
    let (dialog, rows) = (all(|widget| widget.in_dialog), all(|widget| widget.in_list));
    let list = if rows.is_empty() { rows } else { writer.node("ScrollView", LIST, &[("scrollable", "true")], &rows) };
    // Nothing behind a dialog is listed.
    let mut windows = match dialog.is_empty() {
        true => writer.node("FrameLayout", SCREEN, &[], &(all(|widget| !widget.in_list) + &list)),
        false => writer.node("FrameLayout", DIALOG, &[], &dialog),
    };
    if server && model.driver_settings["enableMultiWindows"] == true {
        let system = Writer { package: "com.android.systemui", server };
        let clock = system.node("TextView", STATUS_BAR, &[("text", "9:41")], "");
        // As on a current Pixel, the navigation bar is the launcher's.
        let launcher = Writer { package: "com.google.android.apps.nexuslauncher", server };
        let part = |id: &str, inside: &str| {
            launcher.node(
                "FrameLayout",
                NAVIGATION_BAR,
                &[("resource-id", &format!("{}:id/{id}", launcher.package))],
                inside,
            )
        };
        let back = launcher.node("ImageView", NAVIGATION_BAR, &[("content-desc", "Back"), ("clickable", "true")], "");
        let mut above = part("taskbar_container", &part("navbuttons_view", &back));
        above += &system.node("FrameLayout", STATUS_BAR, &[], &clock);
        if model.strikes(Fault::EdgePanel) {
            let panel = Writer { package: "com.sec.android.app.launcher", server };
            above += &panel.node("FrameLayout", Rect::new(354.0, 100.0, 6.0, 80.0), &[], "");
        }
        if model.keyboard {
            let keys = Writer { package: "com.google.android.inputmethod.latin", server };
            let key = keys.node("FrameLayout", KEYBOARD, &[("content-desc", "Sign in"), ("clickable", "true")], "");
            above += &keys.node("FrameLayout", Rect { y: 24.0, height: 696.0, ..SCREEN }, &[], &key);
        }
        windows = above + &windows;
    }
    let xml = format!(
        "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"0\">{windows}</hierarchy>"
    );
    if model.strikes(Fault::CutTree) { xml.chars().take(xml.len() / 2).collect() } else { xml }
}
