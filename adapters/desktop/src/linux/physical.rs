//! The physical route: the real pointer and keys, which prove that a control can be reached.

use std::time::Duration;

use uiproof_core::text::quote;
use uiproof_core::{
    Button, Chord, Deadline, Delivery, Error, Gesture, Key, Modifier, Obstacle, Point, Rect, Result, Role, Route,
    Unseen, Waiver,
};
use x11rb::protocol::xproto::Window;

use super::aim::Aim;
use super::atspi::{COMPONENT, State, States, Toolkit};
use super::display::{Frame, wait_for};
use super::input::Input;
use super::scrolling::into_view;
use super::tree::AppTree;

/// How long the window manager and the app get to move the focus.
const FOCUS_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_TABS: usize = 200;

/// What was reached, or what was in the way.
pub(super) type Reached<T> = Result<std::result::Result<T, Obstacle>>;

macro_rules! reach {
    ($step:expr, $withheld:expr) => {
        match $step? {
            Ok(reached) => reached,
            Err(obstacle) => return Ok($withheld(obstacle)),
        }
    };
}

fn chord(modifiers: &[Modifier], key: Key) -> Chord {
    Chord { modifiers: modifiers.to_vec(), key }
}

/// The front window. Its answer to a ping shows that the app has processed the input sent before.
pub(super) fn front_window(app_tree: &AppTree) -> Option<Window> {
    app_tree.front()?.frame.as_ref().map(|frame| frame.id)
}

pub(super) fn describe(frame: &Frame) -> String {
    if frame.popup { "an open menu".into() } else { format!("window {}", quote(&frame.title)) }
}

pub(super) fn gesture(input: &mut Input, aim: Aim<'_>, gesture: &Gesture) -> Result<Delivery> {
    let (window, deadline, withheld) = (front_window(aim.app_tree), aim.deadline, Delivery::Withheld);
    match gesture.and_position().0 {
        Gesture::ScrollIntoView => {
            reach!(into_view(input, aim), withheld);
        }
        Gesture::Hover => {
            reach!(approach(input, aim, gesture), withheld);
        }
        Gesture::Click { button, count, modifiers } => {
            reach!(approach(input, aim, gesture), withheld);
            input.click(*button, *count, modifiers)?;
        }
        // A tree's arrow has no element of its own to aim at.
        Gesture::Expand(_) if matches!(aim.node().role, Role::Cell | Role::TreeItem) => {
            return super::actions::gesture(aim, gesture);
        }
        Gesture::Expand(false) if matches!(aim.node().role, Role::Combobox | Role::MenuItem) => {
            input.press(&chord(&[], Key::Named("Escape")), window, deadline)?;
            return Ok(Delivery::Sent(Route::Keyboard));
        }
        Gesture::Check(_) | Gesture::Expand(_) => {
            reach!(approach(input, aim, gesture), withheld);
            input.click(Button::Left, 1, &[])?;
        }
        Gesture::LongPress(time) => {
            reach!(approach(input, aim, gesture), withheld);
            input.button(Button::Left, true)?;
            input.flush(None, deadline)?;
            std::thread::sleep((*time).min(deadline.left()));
            input.button(Button::Left, false)?;
        }
        Gesture::Fill { text, .. } if !aim.node().editable => {
            reach!(approach(input, aim, gesture), withheld);
            aim.set_amount(text.expose())?;
            return Ok(Delivery::Sent(Route::Accessibility));
        }
        Gesture::Focus | Gesture::Press(_) | Gesture::Fill { .. } | Gesture::Type(_) => {
            return keys(input, aim, gesture);
        }
        _ => return Err(Error::unsupported(format!("`{}`", gesture.words().0))),
    }
    input.flush(window, deadline).map_err(Error::delivered)?;
    Ok(Delivery::Sent(Route::Pointer))
}

fn keys(input: &mut Input, aim: Aim<'_>, gesture: &Gesture) -> Result<Delivery> {
    let (window, deadline) =
        (aim.app_tree.window_of(aim.at).and_then(|top| Some(top.frame.as_ref()?.id)), aim.deadline);
    let clicked = reach!(focus(input, aim, gesture), Delivery::Withheld);
    let control = |key| chord(&[Modifier::Control], key);
    let mut send = || match gesture {
        Gesture::Press(chord) => input.press(chord, window, deadline),
        Gesture::Type(text) => {
            if clicked {
                input.press(&control(Key::Named("End")), window, deadline)?;
            }
            input.write(text.expose(), window, deadline)
        }
        Gesture::Fill { text, .. } => {
            if aim.item().text.as_deref() != Some("") {
                input.press(&control(Key::Char('a')), window, deadline)?;
                if text.expose().is_empty() {
                    input.press(&chord(&[], Key::Named("Backspace")), window, deadline)?;
                }
            }
            input.write(text.expose(), window, deadline)?;
            // A spin button takes what was typed only when it is left.
            if aim.node().role == Role::SpinButton {
                input.press(&chord(&[], Key::Named("Tab")), window, deadline)?;
            }
            Ok(())
        }
        _ => Ok(()),
    };
    send().map_err(Error::delivered)?;
    Ok(Delivery::Confirmed(Route::Keyboard))
}

/// Focuses the target, checks that it has the focus, and says whether that took a click.
fn focus(input: &mut Input, aim: Aim<'_>, gesture: &Gesture) -> Reached<bool> {
    let has_it = || Ok::<_, Error>(aim.states()?.has(State::Focused));
    let point = reach!(reachable_point(input, aim, gesture), Err);
    if let Some(obstacle) = aim.obstacle()? {
        return Ok(Err(obstacle));
    }
    if has_it()? {
        return Ok(Ok(false));
    }
    let (window, clicks) = (front_window(aim.app_tree), aim.node().editable);
    if clicks {
        input.move_to(point)?;
        input.flush(window, aim.deadline)?;
        input.click(Button::Left, 1, &[])?;
        input.flush(window, aim.deadline)?;
    } else if aim.app.send(aim.item().object.call(COMPONENT, "GrabFocus", &()), aim.deadline)?.error().is_some() {
        // GTK 4 has no such call. A plain Tab would be typed into a text area on the way.
        let has_area =
            aim.app_tree.items.iter().any(|item| item.states.has(State::MultiLine) && item.states.has(State::Editable));
        let tab = chord(if has_area { &[Modifier::Control] } else { &[] }, Key::Named("Tab"));
        for _ in 0..MAX_TABS {
            input.press(&tab, window, aim.deadline)?;
            if has_it()? {
                break;
            }
        }
    }
    let focused =
        wait_for(aim.deadline.capped(FOCUS_TIMEOUT), || Ok(has_it()? || (clicks && is_focus_unreported(aim)?)))?;
    Ok(if focused { Ok(clicks) } else { Err(Obstacle::FocusLost("another element".into())) })
}

/// Whether no element of the target's window says that it has the focus. In GTK 4 it then lies with the unreported inner
/// part of a field that an app has put together itself.
fn is_focus_unreported(aim: Aim<'_>) -> Result<bool> {
    let Some(window) = aim.app_tree.window_of(aim.at).filter(|_| aim.app.toolkit == Toolkit::Gtk4) else {
        return Ok(false);
    };
    let items = aim.app_tree.subtree(window.at).into_iter().map(|at| &aim.app_tree.items[at]);
    let calls = Vec::from_iter(items.filter(|item| item.unseen.is_none()).map(|item| item.object.get_states()));
    let replies = aim.app.send_all(&calls, aim.deadline)?;
    Ok(replies.iter().all(|reply| States::read(reply).is_some_and(|states| !states.has(State::Focused))))
}

/// Moves the pointer onto the target, and checks that the target has not changed or moved.
fn approach(input: &mut Input, aim: Aim<'_>, gesture: &Gesture) -> Reached<Point> {
    let point = reach!(reachable_point(input, aim, gesture), Err);
    // GTK ignores a pointer that has not moved inside a menu, assuming that the menu opened under it.
    input.move_to(Point { x: point.x - 1.0, ..point })?;
    input.move_to(point)?;
    input.flush(front_window(aim.app_tree), aim.deadline)?;
    Ok(aim.obstacle()?.map_or(Ok(point), Err))
}

/// A point of the target that is in view, in a window that is active and that no other window covers there.
fn reachable_point(input: &mut Input, aim: Aim<'_>, gesture: &Gesture) -> Reached<Point> {
    let area = reach!(into_view(input, aim), Err);
    let position = gesture.and_position().1.zip(aim.node().bounds);
    let point = position
        .map_or_else(|| input_point(aim, area, gesture), |(at, own)| Point { x: own.x + at.x, y: own.y + at.y });
    if position.is_some() && !area.contains(point) {
        return Err(Error::unsupported("a position that is out of view").hint("scroll until it shows"));
    }
    if aim.target.waive == Some(Waiver::Uncovered) {
        return Ok(Ok(point));
    }
    let point = reach!(Ok::<_, Error>(uncovered_point(aim, area, point, position.is_none())), Err);
    let Some(own) = aim.app_tree.window_of(aim.at).and_then(|top| top.frame.as_ref()) else {
        return Ok(Err(Obstacle::Changed));
    };
    let frames = aim.app_tree.frames_now(&input.display)?;
    let is_new_dialog = |frame: &Frame| {
        frame.modal
            && frame.pid == own.pid
            && !aim.app_tree.windows.iter().any(|top| top.frame.as_ref().is_some_and(|known| known.id == frame.id))
    };
    if let Some(dialog) = frames.iter().find(|frame| is_new_dialog(frame)) {
        return Ok(Err(Obstacle::Covered(describe(dialog))));
    }
    if frames.iter().find(|frame| frame.id == own.id).is_none_or(|now| now.area != own.area) {
        return Ok(Err(Obstacle::Moving));
    }
    let in_popup = aim.item().in_popup || own.popup;
    // An open menu holds the pointer: a click beside it would only close it. Its menu bar is a part of it.
    let menu = frames.iter().find(|frame| frame.popup && frame.pid == own.pid);
    let in_bar = aim.app_tree.ancestors(aim.at).any(|at| aim.app_tree.items[at].role == Role::MenuBar);
    let is_typing = aim.item().states.has(State::Focused)
        && matches!(gesture, Gesture::Fill { .. } | Gesture::Type(_) | Gesture::Press(_));
    match menu {
        Some(_) if is_typing => return Ok(Ok(point)),
        Some(menu) if !in_popup && !in_bar => return Ok(Err(Obstacle::Covered(describe(menu)))),
        _ => {}
    }
    if !in_popup && menu.is_none() && input.display.active()? != Some(own.id) {
        input.display.activate(own.id, aim.deadline.capped(FOCUS_TIMEOUT))?;
        input.flush(Some(own.id), aim.deadline)?;
    }
    Ok(match aim.app_tree.frame_at(&input.display, point)? {
        Some(top) if if in_popup { top.popup && top.pid == own.pid } else { top.id == own.id } => Ok(point),
        Some(_) if in_popup => Err(Obstacle::Changed),
        Some(top) => Err(Obstacle::Covered(describe(&top))),
        None => Err(Obstacle::Unseen(Unseen::OffScreen)),
    })
}

/// `point`, or if another control of the window lies there, a point of `area` that is free.
fn uncovered_point(aim: Aim<'_>, area: Rect, point: Point, may_move: bool) -> std::result::Result<Point, Obstacle> {
    let cover_at = |point: Point| aim.item().covers.iter().find(|(cover, _)| cover.contains(point));
    let Some((_, cover)) = cover_at(point) else { return Ok(point) };
    let others = [(0.15, 0.5), (0.85, 0.5), (0.5, 0.15), (0.5, 0.85)]
        .map(|(x, y)| Point { x: (area.x + area.width * x).floor(), y: (area.y + area.height * y).floor() });
    others
        .into_iter()
        .find(|other| may_move && cover_at(*other).is_none())
        .ok_or_else(|| Obstacle::Covered(cover.clone()))
}

/// Where in `area` input goes.
fn input_point(aim: Aim<'_>, area: Rect, gesture: &Gesture) -> Point {
    let (middle, inset) = (area.center(), (area.width / 2.0).min(10.0));
    if aim.node().role == Role::Button && aim.node().expanded.is_some() {
        // An open expander's area takes in its content; its arrow is at the top left.
        return Point { x: (area.x + inset).floor(), y: (area.y + (area.height / 2.0).min(10.0)).floor() };
    }
    let x = match aim.node().role {
        // The arrow opens a combo box even where the rest is a field.
        Role::Combobox => area.right() - inset,
        // A spin button's right part is its buttons, and a Qt check box ends with its words, however wide it is.
        Role::SpinButton if !matches!(gesture, Gesture::Click { .. }) => area.x + inset,
        Role::Checkbox | Role::Radio if aim.app.toolkit == Toolkit::Qt => area.x + inset,
        _ => middle.x,
    };
    Point { x: x.floor(), y: middle.y.floor() }
}

pub(super) fn drag(input: &mut Input, from: Aim<'_>, to: Aim<'_>) -> Result<Delivery> {
    let end = reach!(into_view(input, to), Delivery::Withheld).center();
    let start = reach!(approach(input, from, &Gesture::CLICK), Delivery::Withheld);
    swipe(input, front_window(from.app_tree), (start, end), Duration::from_millis(200), from.deadline)
}

pub(super) fn swipe(
    input: &mut Input,
    window: Option<Window>,
    (from, to): (Point, Point),
    time: Duration,
    deadline: Deadline,
) -> Result<Delivery> {
    const STEPS: u32 = 12;
    input.move_to(from)?;
    input.button(Button::Left, true)?;
    let moved = (1..=STEPS).try_for_each(|step| {
        let part = f64::from(step) / f64::from(STEPS);
        input.move_to(Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part })?;
        std::thread::sleep((time / STEPS).min(deadline.left()));
        input.flush(window, deadline)
    });
    input
        .button(Button::Left, false)
        .and(moved)
        .and_then(|()| input.flush(window, deadline))
        .map_err(Error::delivered)?;
    Ok(Delivery::Sent(Route::Pointer))
}
