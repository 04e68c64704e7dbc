//! Stand-in phones for tests, where there is no emulator and no Mac.
//!
//! Each plays a few apps as a state machine on loopback, and reproduces the faults of real devices on request.
//! None runs a shell. [`Android`] sits behind a real adb server of its own. [`Iphone`] answers as `xcrun` and
//! WebDriverAgent. [`Farm`] answers as a remote Appium server.
//!
//! | App | Screens |
//! |---|---|
//! | [`SHOP`] | sign-in (also at `shop://login`) and home |
//! | [`REFERENCE`] | the conformance suite's |
//! | [`LAB`] | what is covered, crashes, hangs or asks for a permission |

mod adbd;
mod android;
mod apps;
mod dump;
mod model;
mod net;
mod picture;
mod shell;
mod source;
mod webdriver;
#[cfg(unix)]
mod xcrun;

use std::net::SocketAddr;

pub use android::Android;
pub use model::{Fault, Model, Phone};
use uiproof_core::Platform;
#[cfg(unix)]
pub use xcrun::Iphone;

/// The id of the example shop. Its member is `member@example.test`, with the password `correct-horse`.
pub const SHOP: &str = "com.example.shop";
/// The id of the app that shows the conformance suite's reference screen.
pub const REFERENCE: &str = "com.example.reference";
/// The id of the app that holds the hard cases.
pub const LAB: &str = "com.example.lab";

/// An Appium server with one phone.
pub struct Farm {
    /// The phone.
    pub phone: Phone,
    listener: net::Listener,
}

impl Farm {
    /// Starts one whose phone is of `platform`.
    pub fn start(platform: Platform) -> Farm {
        let phone = Phone::new(platform);
        Farm { listener: webdriver::listen(&phone, true), phone }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }
}
