//! The X clipboard. It holds nothing itself: its owner hands the text to each app that asks.

use std::sync::Arc;
use std::thread::JoinHandle;

use uiproof_core::{Code, Deadline, Error, Result};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, CreateWindowAux, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent,
    SelectionRequestEvent, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::display::{Display, lost, wait_for};

fn hidden_window(display: &Display) -> Result<Window> {
    let x = &display.connection;
    let window = x.generate_id().map_err(lost)?;
    let options = CreateWindowAux::new().event_mask(EventMask::STRUCTURE_NOTIFY);
    x.create_window(0, window, display.root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &options).map_err(lost)?;
    Ok(window)
}

fn too_large() -> Error {
    Error::new(Code::LimitExceeded, "the clipboard's text does not fit in one X request").hint("use less text")
}

/// The text on the clipboard, over a connection of its own. It is empty if there is none.
pub(super) fn read(display: Display, deadline: Deadline) -> Result<String> {
    let (x, atoms, window) = (&display.connection, &display.atoms, hidden_window(&display)?);
    x.convert_selection(window, atoms.CLIPBOARD, atoms.UTF8_STRING, atoms.CLIPBOARD, CURRENT_TIME).map_err(lost)?;
    x.flush().map_err(lost)?;
    if !wait_for(deadline, || Ok(matches!(x.poll_for_event().map_err(lost)?, Some(Event::SelectionNotify(_)))))? {
        return Err(Error::new(Code::DeadlineExceeded, "the clipboard's owner gave no answer"));
    }
    let asked = x.get_property(false, window, atoms.CLIPBOARD, AtomEnum::ANY, 0, u32::MAX / 4).map_err(lost)?;
    let text = asked.reply().map_err(lost)?;
    if text.type_ == atoms.INCR { Err(too_large()) } else { Ok(String::from_utf8_lossy(&text.value).into_owned()) }
}

/// Keeps a text on the clipboard until it is dropped or replaced.
pub(super) struct Owner {
    display: Arc<Display>,
    window: Window,
    thread: Option<JoinHandle<()>>,
}

impl Owner {
    pub fn new(display: Display, text: String) -> Result<Owner> {
        let (x, window) = (&display.connection, hidden_window(&display)?);
        if text.len() + 64 > x.maximum_request_bytes() {
            return Err(too_large());
        }
        x.set_selection_owner(window, display.atoms.CLIPBOARD, CURRENT_TIME).map_err(lost)?.check().map_err(lost)?;
        let display = Arc::new(display);
        let shared = display.clone();
        let thread = std::thread::spawn(move || {
            loop {
                match shared.connection.wait_for_event() {
                    Ok(Event::SelectionRequest(request)) if answer(&shared, &request, &text).is_err() => break,
                    Ok(Event::DestroyNotify(_)) | Err(_) => break,
                    Ok(_) => {}
                }
            }
        });
        Ok(Owner { display, window, thread: Some(thread) })
    }
}

fn answer(display: &Display, request: &SelectionRequestEvent, text: &str) -> Result<()> {
    let (x, atoms) = (&display.connection, &display.atoms);
    let SelectionRequestEvent { time, requestor, selection, target, mut property, .. } = *request;
    if target == atoms.TARGETS {
        let offered = [atoms.TARGETS, atoms.UTF8_STRING];
        x.change_property32(PropMode::REPLACE, requestor, property, AtomEnum::ATOM, &offered).map_err(lost)?;
    } else if target == atoms.UTF8_STRING {
        x.change_property8(PropMode::REPLACE, requestor, property, target, text.as_bytes()).map_err(lost)?;
    } else {
        property = NONE;
    }
    let response_type = SELECTION_NOTIFY_EVENT;
    let done = SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property };
    x.send_event(false, requestor, EventMask::NO_EVENT, done).map_err(lost)?;
    x.flush().map_err(lost)
}

impl Drop for Owner {
    fn drop(&mut self) {
        // The thread ends on the window's DestroyNotify event, or when the connection breaks.
        self.display.connection.destroy_window(self.window).ok();
        self.display.connection.flush().ok();
        self.thread.take().map(JoinHandle::join);
    }
}
