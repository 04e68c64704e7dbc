//! The accessibility route: requests to the app itself, which move no pointer and take no focus.
//!
//! A toolkit may report success for an action that did nothing, so this route gives `Sent` and never `Confirmed`.

use std::time::Duration;

use uiproof_core::text::{fold, quote};
use uiproof_core::{Button, Code, Deadline, Delivery, Direction, Error, Gesture, Obstacle, Result, Role, Route};

use super::aim::Aim;
use super::atspi::{ACTION, EDITABLE_TEXT, SELECTION, TEXT, Toolkit};
use super::bus::Call;
use super::connection::AppConnection;
use super::scroll_bar::{ScrollBar, is_forward, is_vertical};
use super::tree::AppTree;

/// An action that runs a modal dialog is answered only when that closes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);
/// GTK 4 shows a button as pressed for 250 ms before it acts, and drops any press that comes meanwhile.
const GTK4_PRESS_TIME: Duration = Duration::from_millis(270);

const PRESSES: &[&str] = &["click", "press", "toggle", "activate", "jump", "showmenu", "default"];
const EXPANDS: &[&str] = &["expand or contract", "expand", "showmenu", "toggle", "activate", "press", "click"];
const SENT: Delivery = Delivery::Sent(Route::Accessibility);

/// The error for what only the real pointer or keys can do.
pub(super) fn needs_headed(what: impl std::fmt::Display) -> Error {
    Error::new(Code::Unsupported, format!("{what} needs the real pointer or keys, and this desktop is the user's"))
        .hint("allow them with `UIPROOF_HEADED=1` or `--headed`, or use a private desktop")
}

pub(super) fn gesture(aim: Aim<'_>, gesture: &Gesture) -> Result<Delivery> {
    if let Some(obstacle) = aim.obstacle()? {
        return Ok(Delivery::Withheld(obstacle));
    }
    let (item, object) = (aim.item(), &aim.item().object);
    let chosen_by_parent = matches!(aim.node().role, Role::Tab | Role::ListItem | Role::Option);
    match gesture {
        Gesture::Click { button: Button::Left, count: 1, modifiers } if modifiers.is_empty() => {
            match act(aim, PRESSES)? {
                None if chosen_by_parent => choose(aim, aim.at),
                done => done.ok_or_else(|| needs_headed("clicking an element that offers no action")),
            }
        }
        Gesture::Check(_) => act(aim, &[&["toggle"], PRESSES].concat())?.ok_or_else(|| needs_headed("this check box")),
        Gesture::Expand(_) => act(aim, EXPANDS)?.ok_or_else(|| needs_headed("expanding this element")),
        Gesture::Fill { text, .. } if !aim.node().editable || aim.node().role == Role::SpinButton => {
            aim.set_amount(text.expose()).map(|()| SENT)
        }
        Gesture::Fill { text, .. } => {
            send(aim, object.call(EDITABLE_TEXT, "SetTextContents", &text.expose()), "filling this field")
        }
        Gesture::Type(text) => {
            let end = aim.app.send(object.get(TEXT, "CharacterCount"), aim.deadline)?.property::<i32>();
            let (end, text) = (end.ok_or_else(|| needs_headed("typing here"))?, text.expose());
            // Qt counts the length in UTF-16 units, and GTK in bytes.
            let length = if aim.app.toolkit == Toolkit::Qt { text.encode_utf16().count() } else { text.len() };
            send(aim, object.call(EDITABLE_TEXT, "InsertText", &(end, text, length as i32)), "typing here")
        }
        Gesture::Select(names)
            if aim.app.toolkit == Toolkit::Gtk3 && item.role == Role::Combobox && names.len() == 1 =>
        {
            let items = &aim.app_tree.items;
            let is_wanted = |at: &usize| items[*at].role == Role::MenuItem && fold(&items[*at].name) == fold(&names[0]);
            match aim.app_tree.subtree(aim.at).into_iter().filter(is_wanted).collect::<Vec<_>>()[..] {
                [option] if !items[option].states.enabled() => Ok(Delivery::Withheld(Obstacle::Disabled)),
                [option] => {
                    send(aim, object.call(SELECTION, "SelectChild", &place(aim.app_tree, option)), "choosing here")
                }
                [] => Ok(Delivery::Withheld(Obstacle::Missing(format!("no option {}", quote(&names[0]))))),
                _ => Err(Error::new(Code::AmbiguousTarget, format!("several options {}", quote(&names[0])))),
            }
        }
        Gesture::ScrollIntoView => match aim.app_tree.scroll_direction(aim.at).filter(|_| item.scrolled_out) {
            Some((pane, direction)) => scroll(aim.app, aim.app_tree, pane, direction, aim.deadline)
                .map(|_| Delivery::Withheld(Obstacle::Changed)),
            None if item.scrolled_out => Err(needs_headed("scrolling to this element")),
            None => Ok(SENT),
        },
        Gesture::Upload(_) => Err(Error::unsupported("`upload`")),
        _ => Err(needs_headed(format!("`{}`", gesture.words().0))),
    }
}

fn place(app_tree: &AppTree, at: usize) -> i32 {
    let siblings = &app_tree.items[app_tree.items[at].parent.unwrap_or_default()].children;
    siblings.iter().position(|sibling| *sibling == at).unwrap_or_default() as i32
}

fn choose(aim: Aim<'_>, at: usize) -> Result<Delivery> {
    let parent = &aim.app_tree.items[aim.app_tree.items[at].parent.unwrap_or_default()];
    send(aim, parent.object.call(SELECTION, "SelectChild", &place(aim.app_tree, at)), "choosing this element")
}

/// Does the first of the `wanted` actions that the target, or the control that it labels, offers.
fn act(aim: Aim<'_>, wanted: &[&str]) -> Result<Option<Delivery>> {
    const MAX_ACTIONS: i32 = 32;
    let items = &aim.app_tree.items;
    let is_control =
        |at: &usize| matches!(items[*at].role, Role::Button | Role::Checkbox | Role::Link | Role::MenuItem);
    let around = aim.app_tree.ancestors(aim.at).take(3).find(is_control).filter(|_| aim.item().role == Role::Text);
    let object = &items[around.unwrap_or(aim.at)].object;
    let count = aim.app.send(object.get(ACTION, "NActions"), aim.deadline)?.property::<i32>().unwrap_or_default();
    // `GetActions` would give the names in the user's language.
    let calls: Vec<Call> = (0..count.min(MAX_ACTIONS)).map(|index| object.call(ACTION, "GetName", &index)).collect();
    let replies = aim.app.send_all(&calls, aim.deadline)?;
    let names: Vec<String> =
        replies.iter().map(|name| name.value::<String>().unwrap_or_default().to_lowercase()).collect();
    let Some(index) = wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted)) else {
        return Ok(None);
    };
    let delivery = send(aim, object.call(ACTION, "DoAction", &(index as i32)), "this action")?;
    if aim.app.toolkit == Toolkit::Gtk4 {
        std::thread::sleep(GTK4_PRESS_TIME.min(aim.deadline.left()));
        // The first answer may come from the very turn of the main loop in which the timer is still to run.
        (0..2).try_for_each(|_| aim.app.round_trip(aim.deadline)).map_err(Error::delivered)?;
    }
    Ok(Some(delivery))
}

fn send(aim: Aim<'_>, call: Call, what: &str) -> Result<Delivery> {
    let connection = aim.app.for_action(&aim.item().object, aim.deadline)?;
    match connection.send(call, aim.deadline.capped(ANSWER_TIMEOUT)) {
        Ok(reply) => match reply.error() {
            Some(error) if error.contains("Unknown") || error.contains("NotSupported") => Err(needs_headed(what)),
            // An app that quits on the action has no time to answer.
            _ => Ok(SENT),
        },
        Err(error) if error.code == Code::ConnectionLost => Ok(SENT),
        Err(_) => aim.app.round_trip(aim.deadline).map(|()| SENT).map_err(|error| {
            Error::new(Code::DeliveryUnknown, format!("the action was sent, and then {error}")).hint(error.hint.clone())
        }),
    }
}

/// Moves a pane's scroll bar by most of the pane's size.
pub(super) fn scroll(
    app: &AppConnection,
    app_tree: &AppTree,
    pane: usize,
    direction: Direction,
    deadline: Deadline,
) -> Result<Delivery> {
    let bar = ScrollBar::of(app, app_tree, (pane, direction), deadline)?;
    let bar = bar.ok_or_else(|| needs_headed("scrolling an area that has no scroll bar"))?;
    let area = app_tree.items[pane].bounds.unwrap_or_default();
    let step = 0.8 * if is_vertical(direction) { area.height } else { area.width };
    let to = if is_forward(direction) { bar.value + step } else { (bar.value - step).max(bar.min) };
    bar.move_to(app, to, deadline).map(|_| SENT).map_err(Error::delivered)
}
