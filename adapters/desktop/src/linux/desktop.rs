//! Reaching the accessibility bus and the X server of a desktop, whether it is private or the user's.

use std::sync::Arc;

use uiproof_core::{Code, Deadline, Error, Result};

use super::atspi;
use super::bus::Bus;
use super::display::Display;
use super::private::PrivateDesktop;

/// The desktop of one session.
#[derive(Clone)]
pub(super) struct Desktop {
    /// A desktop that this process started, or `None` for the one in its environment.
    pub started: Option<Arc<PrivateDesktop>>,
    /// Whether nothing but this session is on it.
    pub private: bool,
}

impl Desktop {
    pub fn accessibility_address(&self, deadline: Deadline) -> Result<String> {
        match (&self.started, std::env::var("AT_SPI_BUS_ADDRESS")) {
            (Some(started), _) => Ok(started.accessibility_address().to_owned()),
            (None, Ok(address)) if !address.is_empty() => Ok(address),
            (None, _) => Bus::session(deadline).and_then(|bus| atspi::bus_address(&bus, deadline)).map_err(|error| {
                Error::new(Code::DeviceUnavailable, format!("the user's desktop has no accessibility bus: {error}"))
                    .hint("run inside a desktop session that has at-spi2-core, or use the device `private`")
            }),
        }
    }

    pub fn display(&self) -> Result<Display> {
        match &self.started {
            Some(started) => started.display(),
            None if std::env::var_os("WAYLAND_DISPLAY").is_some() => Err(Error::new(
                Code::Unsupported,
                "Wayland lets no program send input to, photograph or move another's windows, or share its clipboard",
            )
            .hint("use the device `private`, or log in to an X11 session")),
            None => Display::from_environment(),
        }
    }
}
