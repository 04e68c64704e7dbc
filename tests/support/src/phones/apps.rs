//! The apps that the stand-ins play, as state machines.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use uiproof_core::{Platform, Rect};

use super::{LAB, REFERENCE};

/// The scrolling area of the reference screen.
pub(crate) const LIST: Rect = Rect::new(0.0, 420.0, 360.0, 270.0);
pub(crate) const DIALOG: Rect = Rect::new(40.0, 260.0, 280.0, 160.0);
const ROW_HEIGHT: f64 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Title,
    Text,
    /// An error that Android shows in a snackbar.
    Error,
    Button,
    Field,
    Secret,
    Switch,
    /// It runs from 0 to 10, in whole steps.
    Slider,
    /// A floating bar that says it takes clicks, and whose large frame is transparent.
    Glass,
}

#[derive(Clone, Debug)]
pub(crate) struct Widget {
    pub kind: Kind,
    pub label: String,
    /// Its resource id or accessibility identifier.
    pub id: &'static str,
    pub area: Rect,
    /// What a field shows.
    pub value: String,
    pub on: bool,
    pub focused: bool,
    pub disabled: bool,
    pub in_list: bool,
    pub in_dialog: bool,
}

impl Widget {
    pub fn new(kind: Kind, label: &str, area: Rect) -> Widget {
        let (label, value) = (label.into(), String::new());
        Widget {
            kind,
            label,
            id: "",
            area,
            value,
            on: false,
            focused: false,
            disabled: false,
            in_list: false,
            in_dialog: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialog {
    Plain,
    /// The system's own, which asks for the camera.
    Permission,
    /// Three buttons in a column, with the refusal last.
    Choices,
}

#[derive(Default)]
pub(crate) struct App {
    pub id: String,
    pub focus: Option<String>,
    pub dialog: Option<Dialog>,
    /// When "Arrived" shows.
    pub arrival: Option<Instant>,
    /// Where the slider stands.
    pub volume: f64,
    fields: BTreeMap<String, String>,
    taps: BTreeMap<String, usize>,
    greeting: Option<String>,
    signed_in: bool,
    refused: bool,
    scrolled: f64,
}

/// A place in a grid of two columns.
fn cell(row: u8, column: u8) -> Rect {
    Rect::new(10.0 + 175.0 * f64::from(column), 70.0 + 38.0 * f64::from(row), 165.0, 34.0)
}

impl App {
    pub fn new(id: &str) -> App {
        App { id: id.into(), ..App::default() }
    }

    pub fn value(&self, label: &str) -> String {
        self.fields.get(label).cloned().unwrap_or_default()
    }

    fn taps(&self, label: &str) -> usize {
        self.taps.get(label).copied().unwrap_or(0)
    }

    pub fn widgets(&self, platform: Platform) -> Vec<Widget> {
        let (title, mut widgets) = match self.id.as_str() {
            REFERENCE => ("Reference", self.reference()),
            LAB => ("Lab", lab(self.volume)),
            _ if self.signed_in => ("Home", vec![Widget::new(Kind::Button, "Sign out", cell(0, 0))]),
            _ => ("Shop", self.sign_in(platform)),
        };
        widgets.insert(0, Widget::new(Kind::Title, title, Rect::new(10.0, 30.0, 200.0, 30.0)));
        widgets.extend(match self.dialog {
            None => Vec::new(),
            Some(Dialog::Plain) => dialog("A dialog", &[("Close dialog", "android:id/button1")]),
            Some(Dialog::Choices) => {
                let choices = ["Once", "Always", "Never"].into_iter().zip([315.0, 350.0, 385.0]);
                let button = |(label, y)| Widget::new(Kind::Button, label, Rect::new(50.0, y, 260.0, 30.0));
                let buttons = choices.map(button).map(|widget| Widget { in_dialog: true, ..widget });
                dialog("Share your location?", &[]).into_iter().chain(buttons).collect()
            }
            Some(Dialog::Permission) => dialog(
                "Allow Lab to take pictures?",
                &[
                    ("Don't allow", "com.android.permissioncontroller:id/permission_deny_button"),
                    ("Allow", "com.android.permissioncontroller:id/permission_allow_button"),
                ],
            ),
        });
        for widget in widgets.iter_mut().filter(|widget| matches!(widget.kind, Kind::Field | Kind::Secret)) {
            let value = self.value(&widget.label);
            widget.value = if widget.kind == Kind::Secret { "•".repeat(value.chars().count()) } else { value };
            widget.focused = self.focus.as_ref() == Some(&widget.label);
        }
        widgets
    }

    fn sign_in(&self, platform: Platform) -> Vec<Widget> {
        let mut widgets = vec![
            Widget::new(Kind::Field, "Email", cell(0, 0)),
            Widget::new(Kind::Secret, "Password", cell(1, 0)),
            Widget { id: "sign_in", ..Widget::new(Kind::Button, "Sign in", cell(2, 0)) },
        ];
        match platform {
            _ if !self.refused => {}
            Platform::Ios => widgets.extend(dialog("Wrong password", &[("OK", "")])),
            _ => widgets.push(Widget { id: "snackbar_text", ..Widget::new(Kind::Error, "Wrong password", cell(4, 0)) }),
        }
        widgets
    }

    fn reference(&self) -> Vec<Widget> {
        let at = |kind, label: &str, row, column| Widget::new(kind, label, cell(row, column));
        let mut widgets = vec![at(Kind::Field, "Name", 0, 0), at(Kind::Button, "Greet", 0, 1)];
        widgets.extend(self.greeting.as_ref().map(|greeting| at(Kind::Text, greeting, 1, 0)));
        widgets.extend([
            at(Kind::Secret, "Secret", 2, 0),
            at(Kind::Field, "Code", 2, 1),
            Widget { on: self.taps("Subscribe") % 2 == 1, ..at(Kind::Switch, "Subscribe", 3, 0) },
            Widget { disabled: true, ..at(Kind::Button, "Locked", 3, 1) },
            at(Kind::Button, "Count", 4, 0),
            at(Kind::Text, &format!("Count: {}", self.taps("Count")), 4, 1),
            at(Kind::Button, "Twin", 5, 0),
            at(Kind::Button, "Twin", 5, 1),
        ]);
        widgets.extend((self.taps("Dismiss") == 0).then(|| at(Kind::Text, "Notice", 6, 0)));
        widgets.extend([at(Kind::Button, "Dismiss", 6, 1), at(Kind::Button, "Later", 7, 0)]);
        widgets.extend(self.arrival.filter(|time| *time <= Instant::now()).map(|_| at(Kind::Text, "Arrived", 7, 1)));
        widgets.push(at(Kind::Button, "Open dialog", 8, 0));
        let row = |kind, label: &str, number: u8| {
            let area = Rect::new(10.0, LIST.y + f64::from(number - 1) * ROW_HEIGHT - self.scrolled, 340.0, ROW_HEIGHT);
            Widget { in_list: true, ..Widget::new(kind, label, area) }
        };
        widgets.extend((1..=40).map(|number| row(Kind::Text, &format!("Row {number}"), number)));
        widgets.push(row(Kind::Button, if self.taps("Far") > 0 { "Reached" } else { "Far" }, 41));
        widgets
    }

    pub fn scroll_by(&mut self, distance: f64) {
        if self.dialog.is_none() {
            self.scrolled = (self.scrolled + distance.round()).clamp(0.0, 41.0 * ROW_HEIGHT - LIST.height);
        }
    }

    pub fn tap(&mut self, widget: &Widget, broken: bool) {
        *self.taps.entry(widget.label.clone()).or_default() += 1;
        match widget.label.as_str() {
            _ if widget.in_dialog => (self.dialog, self.refused) = (None, false),
            "Deaf" => {}
            _ if matches!(widget.kind, Kind::Field | Kind::Secret) => self.focus = Some(widget.label.clone()),
            "Sign in" => {
                let known = self.value("Email") == "member@example.test" && self.value("Password") == "correct-horse";
                (self.signed_in, self.refused, self.focus) = (known && !broken, !known || broken, None);
            }
            "Sign out" => *self = App::new(&self.id),
            "Greet" => self.greeting = Some(format!("Hello, {}", self.value("Name"))),
            "Later" => self.arrival = Some(Instant::now() + Duration::from_millis(300)),
            "Open dialog" => (self.dialog, self.focus) = (Some(Dialog::Plain), None),
            "Use location" => (self.dialog, self.focus) = (Some(Dialog::Choices), None),
            "Use camera" => (self.dialog, self.focus) = (Some(Dialog::Permission), None),
            _ => {}
        }
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut String)) {
        let Some(label) = &self.focus else { return };
        let text = self.fields.entry(label.clone()).or_default();
        change(text);
        if label == "Code" {
            *text = text.chars().take(4).collect();
        }
    }
}

fn dialog(title: &str, buttons: &[(&str, &'static str)]) -> Vec<Widget> {
    let title =
        Widget { id: "android:id/alertTitle", ..Widget::new(Kind::Text, title, Rect::new(50.0, 270.0, 260.0, 40.0)) };
    let buttons = buttons
        .iter()
        .zip([50.0, 185.0])
        .map(|((label, id), x)| Widget { id, ..Widget::new(Kind::Button, label, Rect::new(x, 370.0, 125.0, 40.0)) });
    [title].into_iter().chain(buttons).map(|widget| Widget { in_dialog: true, ..widget }).collect()
}

fn lab(volume: f64) -> Vec<Widget> {
    vec![
        Widget::new(Kind::Button, "Under the status bar", Rect::new(220.0, 2.0, 130.0, 20.0)),
        Widget::new(Kind::Field, "Notes", cell(0, 0)),
        // It never takes the focus.
        Widget::new(Kind::Field, "Deaf", cell(0, 1)),
        Widget::new(Kind::Button, "Crash", cell(1, 0)),
        Widget::new(Kind::Button, "Vanish", cell(1, 1)),
        Widget::new(Kind::Button, "Freeze", cell(2, 0)),
        Widget::new(Kind::Button, "Use camera", cell(2, 1)),
        Widget::new(Kind::Button, "Use location", cell(3, 0)),
        Widget { value: volume.to_string(), ..Widget::new(Kind::Slider, "Volume", cell(3, 1)) },
        Widget::new(Kind::Button, "Under glass", cell(6, 0)),
        Widget::new(Kind::Glass, "Floating bar", Rect::new(0.0, 280.0, 360.0, 120.0)),
        Widget::new(Kind::Button, "Half under the keyboard", Rect::new(10.0, 460.0, 165.0, 100.0)),
        Widget::new(Kind::Button, "Under the keyboard", Rect::new(185.0, 600.0, 165.0, 34.0)),
    ]
}
