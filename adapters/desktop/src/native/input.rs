//! Input on Windows and macOS: accessibility actions, or when headed the real pointer and keys.

use uiproof_core::{
    Button, Chord, Code, Delivery, Direction, Error, Gesture, Key, Modifier, Node, Obstacle, Point, Result, Role, Route,
};
use xa11y::{AppExt, ClickOptions, ClickTarget, Element, InputSim, MouseButton, ScrollDelta};

use super::system::translate;
use super::tree::Tree;

pub(super) fn needs_headed(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("`{what}` needs the real pointer or keys, and this desktop is the user's"))
        .hint("allow them with `UIPROOF_HEADED=1` or `--headed`")
}

/// The result of sending input. Only a refusal proves that none arrived.
pub(super) fn sent(result: xa11y::Result<()>, route: Route) -> Result<Delivery> {
    result.map(|()| Delivery::Sent(route)).map_err(|error| match translate(error) {
        refusal if matches!(refusal.code, Code::Unsupported | Code::DeviceUnavailable) => refusal,
        error => Error::new(Code::DeliveryUnknown, error.message.clone()),
    })
}

pub(super) fn point(at: Point) -> xa11y::Point {
    xa11y::Point::new(at.x as i32, at.y as i32)
}

/// The element, if it is unchanged when read again.
pub(super) fn unchanged(tree: &mut Tree, nodes: &[Node]) -> Result<Option<Element>> {
    let now = tree.read()?;
    let same = |before: &Node| {
        let facts =
            |node: &Node| (node.name.clone(), node.text.clone(), node.bounds, node.disabled, node.inert, node.checked);
        now.position(before.id).is_some_and(|at| facts(&now[at]) == facts(before))
    };
    Ok(nodes.first().filter(|_| nodes.iter().all(same)).and_then(|node| tree.elements.get(&node.id).cloned()))
}

/// The real pointer and keys, once the app is in front. `None` if it could not be brought there.
pub(super) fn devices(tree: &Tree) -> Result<Option<InputSim>> {
    let ours = tree.app.as_ref().and_then(|app| app.pid);
    let in_front = || xa11y::App::foreground(std::time::Duration::ZERO).is_ok_and(|front| front.pid == ours);
    if in_front() {
        return xa11y::input_sim().map(Some).map_err(translate);
    }
    let windows = tree.app.as_ref().map_or(Ok(Vec::new()), xa11y::App::windows).map_err(translate)?;
    windows.first().map_or(Ok(()), Element::activate).map_err(translate)?;
    Ok(None)
}

pub(super) fn not_in_front() -> Delivery {
    Delivery::Withheld(Obstacle::FocusLost("another app".into()))
}

fn held(modifiers: &[Modifier]) -> Vec<xa11y::Key> {
    let key = |modifier: &Modifier| match modifier {
        Modifier::Control => xa11y::Key::Ctrl,
        Modifier::Alt => xa11y::Key::Alt,
        Modifier::Shift => xa11y::Key::Shift,
        Modifier::Meta => xa11y::Key::Meta,
    };
    modifiers.iter().map(key).collect()
}

pub(super) fn press(devices: &InputSim, chord: &Chord) -> xa11y::Result<()> {
    use xa11y::Key::*;
    let mut held = held(&chord.modifiers);
    let key = match chord.key {
        Key::Char(' ') => Space,
        Key::Char(c) => {
            held.extend(c.is_ascii_uppercase().then_some(Shift));
            Char(c.to_ascii_lowercase())
        }
        Key::Named("Enter") => Enter,
        Key::Named("Tab") => Tab,
        Key::Named("Escape") => Escape,
        Key::Named("Backspace") => Backspace,
        Key::Named("Delete") => Delete,
        Key::Named("Insert") => Insert,
        Key::Named("Home") => Home,
        Key::Named("End") => End,
        Key::Named("PageUp") => PageUp,
        Key::Named("PageDown") => PageDown,
        Key::Named("ArrowUp") => ArrowUp,
        Key::Named("ArrowDown") => ArrowDown,
        Key::Named("ArrowLeft") => ArrowLeft,
        Key::Named("ArrowRight") => ArrowRight,
        Key::Named(name) => {
            let number = name.strip_prefix('F').and_then(|number| number.parse().ok());
            F(number.ok_or_else(|| xa11y::Error::Unsupported { feature: format!("the key {name}") })?)
        }
    };
    devices.keyboard().chord(key, &held)
}

pub(super) fn scroll(devices: &InputSim, at: Point, direction: Direction) -> Result<Delivery> {
    const NOTCHES: i32 = 3;
    // xa11y passes these on as they are. Positive is up on both systems, and right on Windows but left on macOS.
    const RIGHT: i32 = if cfg!(windows) { NOTCHES } else { -NOTCHES };
    let (dx, dy) = match direction {
        Direction::Up => (0, NOTCHES),
        Direction::Down => (0, -NOTCHES),
        Direction::Left => (-RIGHT, 0),
        Direction::Right => (RIGHT, 0),
    };
    sent(devices.mouse().scroll(point(at), ScrollDelta::new(dx, dy)), Route::Pointer)
}

/// On macOS, xa11y's own method does nothing and reports success.
fn scroll_into_view(element: &Element) -> xa11y::Result<()> {
    if cfg!(windows) { element.scroll_into_view() } else { element.perform_action("scroll_to_visible") }
}

pub(super) fn assisted(element: &Element, node: &Node, gesture: &Gesture) -> Result<Delivery> {
    let done = match gesture {
        Gesture::Click { button: Button::Left, count: 1, modifiers } if modifiers.is_empty() => element.press(),
        Gesture::Click { button: Button::Right, count: 1, modifiers } if modifiers.is_empty() => element.show_menu(),
        // On Windows a radio button is selected, and cannot be toggled.
        Gesture::Check(_) if node.role == Role::Radio => element.press(),
        Gesture::Check(_) => element.toggle(),
        Gesture::Expand(true) => element.expand(),
        Gesture::Expand(false) => element.collapse(),
        Gesture::ScrollIntoView if node.scrolled_out => scroll_into_view(element),
        Gesture::ScrollIntoView => Ok(()),
        Gesture::Fill { text, .. } if node.editable => element.set_value(text.expose()),
        Gesture::Fill { text, .. } => element.set_numeric_value(
            text.expose()
                .trim()
                .parse()
                .map_err(|_| Error::new(Code::InvalidArgs, format!("a {} takes only a number", node.role)))?,
        ),
        Gesture::Type(text) => element.type_text(text.expose()),
        Gesture::Select(_) | Gesture::Upload(_) => return Err(Error::unsupported(format!("`{}`", gesture.words().0))),
        _ => return Err(needs_headed(gesture.words().0)),
    };
    sent(done, Route::Accessibility)
}

pub(super) fn physical(devices: &InputSim, element: &Element, node: &Node, gesture: &Gesture) -> Result<Delivery> {
    if node.scrolled_out {
        scroll_into_view(element).map_err(translate)?;
        return Ok(Delivery::Withheld(Obstacle::Changed));
    }
    let mouse = devices.mouse();
    match gesture {
        Gesture::Click { button, count, modifiers } => {
            let button = match button {
                Button::Left => MouseButton::Left,
                Button::Middle => MouseButton::Middle,
                Button::Right => MouseButton::Right,
            };
            let options = ClickOptions::new().button(button).count((*count).into()).held(held(modifiers));
            sent(mouse.click_with(ClickTarget::from(element), options), Route::Pointer)
        }
        Gesture::Check(_) => sent(mouse.click(element), Route::Pointer),
        Gesture::Hover => sent(mouse.move_to(element), Route::Pointer),
        Gesture::LongPress(time) => {
            let pressed = mouse.move_to(element).and_then(|()| mouse.down(MouseButton::Left));
            sent(pressed.map(|()| std::thread::sleep(*time)).and_then(|()| mouse.up(MouseButton::Left)), Route::Pointer)
        }
        Gesture::Fill { .. } if !node.editable => assisted(element, node, gesture),
        // Keys go only to an element that a snapshot has shown to have the focus.
        Gesture::Focus | Gesture::Press(_) | Gesture::Type(_) | Gesture::Fill { .. } if !element.states.focused => {
            element.focus().map_err(translate)?;
            Ok(Delivery::Withheld(Obstacle::FocusLost("another element".into())))
        }
        Gesture::Focus => Ok(Delivery::Confirmed(Route::Accessibility)),
        Gesture::Press(chord) => sent(press(devices, chord), Route::Keyboard),
        Gesture::Type(text) => sent(devices.keyboard().type_text(text.expose()), Route::Keyboard),
        Gesture::Fill { text, .. } => {
            let (all, delete) = ("Mod+a".parse()?, "Backspace".parse()?);
            let cleared = press(devices, &all).and_then(|()| press(devices, &delete));
            sent(cleared.and_then(|()| devices.keyboard().type_text(text.expose())), Route::Keyboard)
        }
        _ => assisted(element, node, gesture),
    }
}
