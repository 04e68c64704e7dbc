//! The X server: its windows, requests to the window manager, and pictures.

use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use uiproof_core::{Code, Deadline, Error, Picture, Point, Rect, Result};
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::Event;
use x11rb::protocol::composite::{ConnectionExt as _, Redirect};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, EventMask, GetPropertyReply, ImageFormat,
    ImageOrder, MapState, Window,
};
use x11rb::rust_connection::{DefaultStream, RustConnection};

use uiproof_support::pixels::Pixels;

pub(super) const AUTHORIZATION: &[u8] = b"MIT-MAGIC-COOKIE-1";

/// How far past its deadline a call may run before the X server counts as frozen.
const GRACE: Duration = Duration::from_secs(5);

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        CLIPBOARD, INCR, TARGETS, UTF8_STRING, WM_PROTOCOLS,
        _GTK_FRAME_EXTENTS, _NET_ACTIVE_WINDOW, _NET_CLIENT_LIST_STACKING, _NET_CLOSE_WINDOW, _NET_MOVERESIZE_WINDOW,
        _NET_WM_NAME, _NET_WM_PID, _NET_WM_PING, _NET_WM_STATE, _NET_WM_STATE_MODAL, _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_TOOLTIP, _NET_WM_WINDOW_TYPE_DND, _NET_WM_WINDOW_TYPE_SPLASH,
    }
}

/// A window that is on the screen.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Frame {
    pub id: Window,
    pub pid: u32,
    pub title: String,
    pub area: Rect,
    /// The shadow that the app draws around it: left, right, top and bottom.
    pub shadow: [u32; 4],
    pub modal: bool,
    /// A menu or list, which the window manager leaves alone.
    pub popup: bool,
    pub splash: bool,
}

impl Frame {
    /// Its area without the shadow.
    pub fn content(&self) -> Rect {
        let [left, right, top, bottom] = self.shadow.map(f64::from);
        Rect::new(
            self.area.x + left,
            self.area.y + top,
            self.area.width - left - right,
            self.area.height - top - bottom,
        )
    }
}

/// The topmost of `frames` that has any of `area`.
pub(super) fn topmost(frames: &[Frame], area: Rect) -> Option<&Frame> {
    frames.iter().rfind(|frame| frame.area.intersection(&area).is_some())
}

pub(super) struct Display {
    pub connection: RustConnection,
    pub root: Window,
    pub atoms: Atoms,
    pub screen: Rect,
    /// Whether each window draws into a buffer of its own, so that its pixels can be read under other windows.
    pub keeps_windows: bool,
    pings: u32,
}

pub(super) fn lost(error: impl std::fmt::Display) -> Error {
    Error::new(Code::ConnectionLost, format!("the connection to the X server broke: {error}"))
}

fn values(property: &GetPropertyReply) -> Vec<u32> {
    property.value32().map(Iterator::collect).unwrap_or_default()
}

impl Display {
    pub fn from_environment() -> Result<Display> {
        let (connection, screen) = x11rb::connect(None).map_err(|error| {
            Error::new(Code::DeviceUnavailable, format!("the user's display cannot be opened: {error}"))
                .hint("run inside a desktop session, or use the device `private`")
        })?;
        Display::new(connection, screen)
    }

    pub fn private(number: u16, cookie: &[u8]) -> Result<Display> {
        let address = SocketAddr::from_abstract_name(format!("/tmp/.X11-unix/X{number}")).map_err(lost)?;
        let (stream, _) = UnixStream::connect_addr(&address).and_then(DefaultStream::from_unix_stream).map_err(lost)?;
        let connection =
            RustConnection::connect_to_stream_with_auth_info(stream, 0, AUTHORIZATION.into(), cookie.into());
        Display::new(connection.map_err(lost)?, 0)
    }

    fn new(connection: RustConnection, screen: usize) -> Result<Display> {
        let screen = connection.setup().roots.get(screen).ok_or_else(|| lost("it has no such screen"))?;
        let (root, screen) =
            (screen.root, Rect::new(0.0, 0.0, screen.width_in_pixels.into(), screen.height_in_pixels.into()));
        let atoms = Atoms::new(&connection).map_err(lost)?.reply().map_err(lost)?;
        // The screen looks the same, and the server undoes this when we disconnect.
        let keeps_windows = connection
            .composite_redirect_subwindows(root, Redirect::AUTOMATIC)
            .is_ok_and(|asked| asked.check().is_ok());
        Ok(Display { connection, root, atoms, screen, keeps_windows, pings: 0 })
    }

    /// X calls have no timeout, so this closes the connection unless the returned guard is dropped soon after `deadline`.
    pub fn watchdog(&self, deadline: Deadline) -> Result<Sender<()>> {
        let unguarded = |error: std::io::Error| {
            Error::new(Code::DeviceUnavailable, format!("the call to the X server cannot be timed: {error}"))
                .hint("raise this process's limits on threads and open files")
        };
        let socket = UnixStream::from(self.connection.stream().as_fd().try_clone_to_owned().map_err(unguarded)?);
        let (held, released) = mpsc::channel();
        let guard = move || {
            if released.recv_timeout(deadline.left().saturating_add(GRACE)) == Err(RecvTimeoutError::Timeout) {
                socket.shutdown(Shutdown::Both).ok();
            }
        };
        std::thread::Builder::new().spawn(guard).map(|_| held).map_err(unguarded)
    }

    /// Checks that the server answers.
    pub fn round_trip(&self) -> Result<()> {
        let _watchdog = self.watchdog(Deadline::after(GRACE))?;
        self.connection.get_input_focus().map_err(lost)?.reply().map(drop).map_err(lost)
    }

    /// Where the pointer is.
    pub fn pointer(&self) -> Result<Point> {
        let reply = self.connection.query_pointer(self.root).map_err(lost)?.reply().map_err(lost)?;
        Ok(Point { x: reply.root_x.into(), y: reply.root_y.into() })
    }

    fn property(&self, window: Window, name: u32) -> Result<Vec<u32>> {
        let asked = self.connection.get_property(false, window, name, AtomEnum::ANY, 0, 4096).map_err(lost)?;
        Ok(asked.reply().map(|reply| values(&reply)).unwrap_or_default())
    }

    /// Every window that could take a click, from the bottom. One that closes meanwhile is left out.
    pub fn frames(&self) -> Result<Vec<Frame>> {
        let (x, atoms) = (&self.connection, &self.atoms);
        let managed = self.property(self.root, atoms._NET_CLIENT_LIST_STACKING)?;
        let all = x.query_tree(self.root).map_err(lost)?.reply().map_err(lost)?.children;
        let listed = managed.iter().map(|id| (*id, true)).chain(all.iter().map(|id| (*id, false)));
        let asked: Vec<_> = listed.map(|(id, managed)| (id, managed, x.get_window_attributes(id))).collect();
        let mut shown = Vec::new();
        for (id, managed, attributes) in asked {
            let Ok(attributes) = attributes.map_err(lost)?.reply() else { continue };
            if attributes.map_state == MapState::VIEWABLE && attributes.override_redirect != managed {
                let names = [
                    atoms._NET_WM_PID,
                    atoms._NET_WM_NAME,
                    atoms._NET_WM_STATE,
                    atoms._NET_WM_WINDOW_TYPE,
                    atoms._GTK_FRAME_EXTENTS,
                ];
                let properties = names.map(|name| x.get_property(false, id, name, AtomEnum::ANY, 0, 1024));
                shown.push((id, managed, properties, x.get_geometry(id), x.translate_coordinates(id, self.root, 0, 0)));
            }
        }
        let frames = shown.into_iter().filter_map(|(id, managed, properties, size, corner)| {
            let [pid, title, state, kind, shadow] = properties.map(|property| property.ok()?.reply().ok());
            let (size, corner) = (size.ok()?.reply().ok()?, corner.ok()?.reply().ok()?);
            let (pid, kind) = (values(&pid?).first().copied(), values(&kind?));
            // Tool tips make way for the pointer, and a pop-up with no owner is a part of the window manager.
            let passing =
                kind.contains(&atoms._NET_WM_WINDOW_TYPE_TOOLTIP) || kind.contains(&atoms._NET_WM_WINDOW_TYPE_DND);
            if passing || (!managed && pid.is_none()) || size.width.min(size.height) <= 1 {
                return None;
            }
            Some(Frame {
                id,
                pid: pid.unwrap_or_default(),
                title: String::from_utf8_lossy(&title?.value).into_owned(),
                area: Rect::new(corner.dst_x.into(), corner.dst_y.into(), size.width.into(), size.height.into()),
                shadow: values(&shadow?).try_into().unwrap_or_default(),
                modal: values(&state?).contains(&atoms._NET_WM_STATE_MODAL),
                popup: !managed,
                splash: kind.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH),
            })
        });
        Ok(frames.collect())
    }

    pub fn active(&self) -> Result<Option<Window>> {
        Ok(self.property(self.root, self.atoms._NET_ACTIVE_WINDOW)?.first().copied())
    }

    fn request(&self, window: Window, kind: u32, data: [u32; 5]) -> Result<()> {
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        let event = ClientMessageEvent::new(32, window, kind, data);
        self.connection.send_event(false, self.root, to_manager, event).map_err(lost)?.check().map_err(lost)
    }

    /// Raises a window and gives it the keyboard. False if the window manager did not.
    pub fn activate(&self, window: Window, deadline: Deadline) -> Result<bool> {
        // 2 marks the request as the user's own, which window managers do not hold back.
        self.request(window, self.atoms._NET_ACTIVE_WINDOW, [2, 0, 0, 0, 0])?;
        wait_for(deadline, || Ok(self.active()? == Some(window)))
    }

    pub fn close(&self, window: Window) -> Result<()> {
        self.request(window, self.atoms._NET_CLOSE_WINDOW, [0, 2, 0, 0, 0])
    }

    /// Asks that a window's content be given this area, and gives the area that it then has.
    pub fn place(&self, frame: &Frame, wanted: Rect, deadline: Deadline) -> Result<Rect> {
        /// Static gravity, all four numbers given, on the user's behalf.
        const FLAGS: u32 = 10 | 0xf << 8 | 2 << 12;
        let [left, right, top, bottom] = frame.shadow.map(f64::from);
        let outer = [wanted.x - left, wanted.y - top, wanted.width + left + right, wanted.height + top + bottom];
        let [x, y, width, height] = outer.map(|number| number as i32 as u32);
        self.request(frame.id, self.atoms._NET_MOVERESIZE_WINDOW, [FLAGS, x, y, width, height])?;
        let mut now = frame.content();
        wait_for(deadline, || {
            now = self.frames()?.iter().find(|other| other.id == frame.id).map_or(now, Frame::content);
            Ok(now == wanted)
        })?;
        Ok(now)
    }

    /// Waits until the owner of a window has processed every event sent before. False if it gave no answer.
    pub fn ping(&mut self, window: Window, deadline: Deadline) -> Result<bool> {
        let (ping, protocols) = (self.atoms._NET_WM_PING, self.atoms.WM_PROTOCOLS);
        if !self.property(window, protocols)?.contains(&ping) {
            return Ok(false);
        }
        self.pings += 1;
        let (x, serial) = (&self.connection, self.pings);
        let listen = |mask| x.change_window_attributes(self.root, &ChangeWindowAttributesAux::new().event_mask(mask));
        // Qt sends its answer under the second mask, and not under the one that the specification names.
        listen(EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY).map_err(lost)?;
        let event = ClientMessageEvent::new(32, window, protocols, [ping, serial, window, 0, 0]);
        x.send_event(false, window, EventMask::NO_EVENT, event).map_err(lost)?.ignore_error();
        let mut answered = false;
        wait_for(deadline, || {
            // A window that the input closed will never answer.
            let closed = x.get_geometry(window).map_err(lost)?.reply().is_err();
            while let Some(event) = x.poll_for_event().map_err(lost)? {
                answered |=
                    matches!(event, Event::ClientMessage(reply) if reply.data.as_data32()[..2] == [ping, serial]);
            }
            Ok(answered || closed)
        })?;
        listen(EventMask::NO_EVENT).map_err(lost)?;
        Ok(answered)
    }

    /// The part of `area` that is on the screen, or else all of the screen.
    pub fn pixels(&self, area: Rect) -> Result<Pixels> {
        let area = area.intersection(&self.screen).unwrap_or(self.screen);
        self.image_of((self.root, self.screen), area)?.ok_or_else(|| lost("it gave no picture of the screen"))
    }

    /// What a window draws in `area`, which is inside it. `None` if it has closed.
    /// What lies over it shows too, unless the server [keeps each window's pixels](Display::keeps_windows).
    pub fn pixels_of(&self, frame: &Frame, area: Rect) -> Result<Option<Pixels>> {
        self.image_of((frame.id, frame.area), area)
    }

    fn image_of(&self, (window, place): (Window, Rect), area: Rect) -> Result<Option<Pixels>> {
        let (x, y) = ((area.x - place.x) as i16, (area.y - place.y) as i16);
        let (width, height) = (area.width as u16, area.height as u16);
        let asked = self.connection.get_image(ImageFormat::Z_PIXMAP, window, x, y, width, height, !0);
        let image = match asked.map_err(lost)?.reply() {
            Err(ReplyError::X11Error(_)) => return Ok(None),
            reply => reply.map_err(lost)?,
        };
        let little_endian = self.connection.setup().image_byte_order == ImageOrder::LSB_FIRST;
        let is_whole = image.data.len() == usize::from(width) * usize::from(height) * 4;
        if !is_whole || !matches!(image.depth, 24 | 32) || !little_endian {
            return Err(Error::unsupported(format!("pictures of a screen with {} bits of colour", image.depth)));
        }
        Ok(Some(Pixels { area, data: image.data }))
    }

    pub fn picture(&self, area: Rect) -> Result<Picture> {
        let Pixels { area, mut data } = self.pixels(area)?;
        let pixels = data.len() / 4;
        // Blue, green, red and padding become red, green and blue, in place.
        let data = &mut data[..];
        for pixel in 0..pixels {
            let (from, to) = (pixel * 4, pixel * 3);
            (data[to], data[to + 1], data[to + 2]) = (data[from + 2], data[from + 1], data[from]);
        }
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, area.width as u32, area.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&data[..pixels * 3])).map_err(lost)?;
        Ok(Picture { png, area, volatile: Vec::new() })
    }
}

/// Polls until `seen` holds or the deadline passes, and says which.
pub(super) fn wait_for(deadline: Deadline, mut seen: impl FnMut() -> Result<bool>) -> Result<bool> {
    let mut pause = Duration::from_micros(500);
    while !seen()? {
        if deadline.passed() {
            return Ok(false);
        }
        std::thread::sleep(pause.min(deadline.left()));
        pause = (pause * 2).min(Duration::from_millis(20));
    }
    Ok(true)
}
