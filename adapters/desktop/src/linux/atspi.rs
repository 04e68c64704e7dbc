//! The AT-SPI protocol's names, numbers and basic calls.

use uiproof_core::{Code, Deadline, Error, Rect, Result};
use zbus::zvariant::OwnedObjectPath;

use super::bus::{Bus, Call, Object, Reply};

pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub const ACTION: &str = "org.a11y.atspi.Action";
pub const APPLICATION: &str = "org.a11y.atspi.Application";
pub const COMPONENT: &str = "org.a11y.atspi.Component";
pub const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub const SELECTION: &str = "org.a11y.atspi.Selection";
pub const TABLE: &str = "org.a11y.atspi.Table";
pub const TEXT: &str = "org.a11y.atspi.Text";
pub const VALUE: &str = "org.a11y.atspi.Value";

/// The states in use here, by their numbers in `AtspiStateType`.
#[derive(Clone, Copy)]
pub enum State {
    Active = 1,
    Checked = 4,
    Defunct = 6,
    Editable = 7,
    Enabled = 8,
    Expandable = 9,
    Expanded = 10,
    Focused = 12,
    Modal = 16,
    MultiLine = 17,
    Pressed = 20,
    Selected = 23,
    Sensitive = 24,
    Showing = 25,
    Transient = 28,
    Vertical = 29,
    Visible = 30,
    ManagesDescendants = 31,
    Indeterminate = 32,
    Checkable = 41,
    ReadOnly = 43,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct States(u64);

impl States {
    pub fn from_words(words: &[u32]) -> States {
        States(words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word)))
    }

    pub fn read(reply: &Reply) -> Option<States> {
        reply.value::<Vec<u32>>().map(|words| States::from_words(&words))
    }

    pub fn has(self, state: State) -> bool {
        self.0 >> state as u32 & 1 == 1
    }

    /// GTK 4 sets only one of the two.
    pub fn enabled(self) -> bool {
        self.has(State::Sensitive) || self.has(State::Enabled)
    }
}

/// The GUI toolkit that serves an app's tree. Each departs from the protocol in its own ways.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    AccessKit,
    Other,
}

impl Toolkit {
    pub fn named(name: &str, version: &str) -> Toolkit {
        match name.to_lowercase().as_str() {
            "gtk" if version.starts_with(['2', '3']) => Toolkit::Gtk3,
            "gtk" => Toolkit::Gtk4,
            "qt" => Toolkit::Qt,
            // AccessKit passes on the name of the toolkit above it, and egui gives none.
            "" | "accesskit" | "egui" | "slint" => Toolkit::AccessKit,
            _ => Toolkit::Other,
        }
    }

    /// GTK 4 gives only positions in the window, and Qt gives right ones only on the screen.
    pub fn coordinates(self) -> u32 {
        u32::from(self == Toolkit::Gtk4)
    }
}

pub type Reference = (String, OwnedObjectPath);

pub fn object((owner, path): Reference) -> Object {
    Object { owner, path: path.to_string() }
}

fn is_real(object: &Object) -> bool {
    object.path != "/org/a11y/atspi/null"
}

/// The element that a reply names, if any.
pub fn reference(reply: &Reply) -> Option<Object> {
    reply.value().map(object).filter(is_real)
}

pub fn children(reply: &Reply) -> Option<Vec<Object>> {
    Some(reply.value::<Vec<Reference>>()?.into_iter().map(object).filter(is_real).collect())
}

/// The area in a reply to `GetExtents`. GTK 3 puts what it does not draw at `i32::MIN`.
pub fn extents(reply: &Reply) -> Option<Rect> {
    let (x, y, width, height) = reply.value::<(i32, i32, i32, i32)>()?;
    (x > i32::MIN / 2 && y > i32::MIN / 2 && width >= 0 && height >= 0)
        .then(|| Rect::new(x.into(), y.into(), width.into(), height.into()))
}

impl Object {
    pub fn get_children(&self) -> Call {
        self.call(ACCESSIBLE, "GetChildren", &())
    }

    pub fn get_name(&self) -> Call {
        self.get(ACCESSIBLE, "Name")
    }

    pub fn get_states(&self) -> Call {
        self.call(ACCESSIBLE, "GetState", &())
    }

    pub fn get_extents(&self, toolkit: Toolkit) -> Call {
        self.call(COMPONENT, "GetExtents", &toolkit.coordinates())
    }
}

fn launcher() -> Object {
    Object::new("org.a11y.Bus", "/org/a11y/bus")
}

/// Asks a session bus where its accessibility bus is, which starts that.
pub fn bus_address(session: &Bus, deadline: Deadline) -> Result<String> {
    let reply = session.send(launcher().call("org.a11y.Bus", "GetAddress", &()), deadline)?;
    reply.value().ok_or_else(|| {
        let cause = reply.error().unwrap_or_default();
        Error::new(Code::DeviceUnavailable, format!("the accessibility bus did not start ({cause})"))
            .hint("install the package at-spi2-core")
    })
}

/// Says that a screen reader is present, without which AccessKit builds no tree.
pub fn turn_on(session: &Bus, deadline: Deadline) -> Result<()> {
    let calls = ["IsEnabled", "ScreenReaderEnabled"].map(|name| launcher().set("org.a11y.Status", name, true.into()));
    session.send_all(&calls, deadline).map(drop)
}
