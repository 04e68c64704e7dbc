//! Acceptance contracts for web, desktop, Android and iOS apps, run by `cargo test`.
//!
//! A contract ends in one of three [`Verdict`]s: pass, fail or inconclusive. What cannot be known is never a pass.
//! Describe the app in a `uiproof.toml` beside `Cargo.toml`:
//!
//! ```toml
//! [apps.shop.web]
//! run = "cargo run -- --port {port}"
//! ```
//!
//! and write a [`contract`] in a test file:
//!
//! ```no_run
//! use uiproof::prelude::*;
//!
//! /// A member signs in and lands on the home page.
//! #[contract(start = "/login")]
//! #[never(role(Role::Alert).visible())]
//! #[ensures(heading("Home").visible())]
//! fn member_signs_in(app: &mut Session<Web>) {
//!     app.fill(textbox("Email"), "member@example.test");
//!     app.fill(textbox("Password"), secret("MEMBER_PASSWORD"));
//!     app.click(button("Sign in"));
//! }
//! ```
//!
//! `cargo test` starts the app and a browser, and runs it as the test `member_signs_in::web`. Unless it passes, the
//! message has your source line, what was found, and a folder with a screenshot, the tree, the logs and every step.
//! The run ends with a count of the three verdicts, and the path of an HTML report.
//!
//! # Say what must hold
//!
//! | Attribute | In the body | The condition holds | Otherwise |
//! |---|---|---|---|
//! | [`requires`] | [`Session::require`] | before the first action | inconclusive |
//! | | [`Session::expect`] | at some moment after the last input, as a toast does | fail |
//! | [`ensures`] | [`Session::ensure`] | once the app has settled | fail |
//! | [`never`](macro@never) | [`Session::never`] | at no moment | fail |
//!
//! Checks and actions wait by themselves, so a contract needs no sleep. One that checks nothing is inconclusive.
//!
//! # Find elements
//!
//! [`find`] has the locators, and [`Locate`] narrows them down and makes conditions of them. Names are compared
//! whole, and only what a person could see is found. Where one element is needed, two matches are inconclusive.
//! [`check`] has the conditions on addresses, requests, logs, trees, pictures and your own data.
//!
//! ```no_run
//! # use uiproof::prelude::*;
//! # fn rows_in_database() -> usize { 0 }
//! #[contract(start = "/cart")]
//! #[ensures(row("Milk").gone())]
//! #[ensures(holds("the row is deleted", || rows_in_database() == 0))]
//! fn milk_is_removed(app: &mut Session<Web>) {
//!     app.click(button("Remove").inside(row("Milk")));
//!     app.expect(role(Role::Status).text(containing("removed")));
//! }
//! ```
//!
//! # Go further
//!
//! - [`Session`] has every action and read. One that a platform lacks does not compile.
//! - [`contract`] takes platforms, devices, cases, set-up and a deadline, and [`screen`] names a screen's elements.
//! - [`main!`] is our own runner, which adds `--repeat` and `--mutate`.
//! - [`Device`] opens a session without the macros.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `web` (default) | Chrome, Edge, Chromium, Firefox and Electron |
//! | `webdriver` | WebKit, Safari, Tauri and remote browsers |
//! | `desktop`, `android`, `ios` | those platforms |
//! | `tls` | WebDriver and Appium servers at `https://` addresses |
//! | `scripts`, `maestro` | `scripts!`, which makes tests of `.ad` scripts and of Maestro flows |
//! | `postgres` | a copy of each journal in a team's database |
//! | `s3` | that, and a copy of each run's files in a team's bucket |

mod accessible;
pub mod check;
mod condition;
mod cost;
mod device;
mod element;
pub mod find;
mod input;
mod locator;
mod look;
mod outcome;
mod panics;
mod pattern;
mod per_platform;
mod platform;
mod probe;
mod project;
mod replies;
mod request;
mod run;
mod session;
mod stub;

pub use accessible::Accessible;
pub use condition::{Claim, Condition, Response, millis, secs};
pub use cost::{Cost, View};
pub use device::{Device, Options};
pub use element::{Bounds, Element, Snapshot};
pub use input::{Enter, Input, secret};
pub use locator::{Locate, Locator, Screen};
pub use look::Look;
pub use outcome::{Error, Outcome};
pub use pattern::{Pattern, containing, regex};
pub use platform::{Android, Desktop, Ios, Platform, Web, can};
pub use probe::Answer;
pub use replies::{Download, Json, LogLine, Request, Window};
pub use request::RequestPattern;
pub use session::Session;
pub use stub::Stub;
#[doc(inline)]
pub use uiproof_core::{Code, Direction, Orientation, Role, Rule, Theme, Verdict, Waiver};

/// Turns a function into one test for each platform, device and case.
///
/// Its parameters are one or more sessions, then the values of a `#[case]`, then those results of `setup` that it needs.
/// It returns nothing, or a `Result`. Clauses apply to the first session.
///
/// | Argument | Meaning |
/// |---|---|
/// | `on(Web, Android)`, `on(Web("chromium", "phone"))` | the platforms and devices, for a `Session<impl Platform>` |
/// | `app = "shop"` | the app in `uiproof.toml`, when there are several |
/// | `device = "phone"` | the device, for a contract with one platform |
/// | `start = "sign_in"` | a name in the app's `starts`, or on the web a path |
/// | `viewport = "1280x720"`, `theme = "dark"`, `motion = "reduced"`, `locale = "de-DE"`, `time_zone = "UTC"` | the conditions |
/// | `deadline = "30s"` | the time for all of it, without the start of the app and the device |
/// | `setup(seed, sign_in)` | functions to run before the start page; each may take the session, and then references to earlier results. `async` is awaited, and an `Err` is inconclusive |
/// | `signed_in = member` | on the web, a function that signs in once for the whole run; the first session starts with its cookies and storage |
/// | `serial = "database"` | contracts of one group run one at a time, also across processes |
///
/// ```no_run
/// use uiproof::prelude::*;
///
/// fn member(app: &mut Session<Web>) {
///     app.goto("/login");
///     app.fill(textbox("Password"), secret("MEMBER_PASSWORD"));
///     app.press("Enter");
///     app.ensure(url("/home"));
/// }
///
/// #[contract(start = "/products", signed_in = member)]
/// #[case::tea("Tea", 1)]
/// #[case::nothing("Xylophone", 0)]
/// #[ensures(button("Add").count(found))]
/// fn search_narrows_the_list(app: &mut Session<Web>, term: &str, found: usize) {
///     app.fill(textbox("Search"), term);
///     app.press("Enter");
/// }
/// ```
pub use uiproof_macros::contract;
/// A condition that holds on the settled end state. It stands for [`Session::ensure`].
pub use uiproof_macros::ensures;
/// Makes our own runner the `main` of a test target that has `harness = false`.
///
/// It takes libtest's filters and flags, and also `--repeat N` and `--mutate`. It refuses a target that holds a
/// plain `#[test]`, because `harness = false` would drop that test silently.
pub use uiproof_macros::main;
/// A condition that holds at no moment, from the start to the settled end. It stands for [`Session::never`].
pub use uiproof_macros::never;
/// A condition that holds before the first action, or the run is inconclusive. It stands for [`Session::require`].
pub use uiproof_macros::requires;
/// Names the elements of a screen. Each variant is a locator, and the enum gets [`Screen::ready`].
///
/// ```
/// use uiproof::prelude::*;
///
/// #[screen]
/// enum Cart {
///     #[find(button("Pay"), android = id("pay"))]
///     Pay,
///     // `ready()` leaves out what is optional, and what has fields.
///     #[find(role(Role::Alert), optional)]
///     Problem,
///     #[find(button("Remove").inside(row(product)))]
///     Remove { product: &'static str },
/// }
///
/// assert_eq!(Cart::ready().to_string(), "Cart to be ready");
/// ```
pub use uiproof_macros::screen;
/// Makes a test of each `.ad` script in a folder, which is given from the crate's root: `scripts!("tests/flows")`.
///
/// `tests/flows/sign-in.ad` becomes the test `flows::sign_in`. It needs the feature `scripts`; with `maestro`,
/// the flows that lie directly in the folder run too.
#[cfg(feature = "scripts")]
pub use uiproof_macros::scripts;

/// All that a file of contracts needs.
pub mod prelude {
    pub use crate::check::*;
    pub use crate::find::*;
    pub use crate::{Android, Desktop, Ios, Platform, Web, can};
    pub use crate::{Condition, Device, Enter, Locate, Locator, Options, Screen, Session, Stub};
    #[doc(no_inline)]
    pub use crate::{Direction, Orientation, Role, Rule, Theme, Verdict, View, Waiver};
    pub use crate::{containing, millis, regex, secret, secs};
    pub use crate::{contract, ensures, never, requires, screen};
}

/// What generated code calls. It is no part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::locator::{MadeByScreen, ready};
    pub use crate::run::{Contract, Returned, Run, SignIn, body, capture_output, fixtures, main, path_of, setup, test};
    pub use crate::session::{begin, begin_ensures, end_ensures};
}

/// Prints, unless our own runner keeps the text with its contract.
#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($how:ident,) => { $crate::__print!($how, "") };
    ($how:ident, $($text:tt)+) => {{
        let text = ::std::format!($($text)+);
        if let ::std::option::Option::Some(text) = $crate::__private::capture_output(text, ::std::stringify!($how)) {
            ::std::$how!("{text}");
        }
    }};
}

/// `dbg!`, printing through [`__print`].
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg {
    () => { $crate::__print!(eprintln, "[{}:{}]", ::std::file!(), ::std::line!()) };
    ($value:expr $(,)?) => {
        match $value {
            value => {
                let (file, line, code) = (::std::file!(), ::std::line!(), ::std::stringify!($value));
                $crate::__print!(eprintln, "[{}:{}] {} = {:#?}", file, line, code, &value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::__dbg!($value)),+,) };
}

/// Compiles the examples in the repository's manual.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/contracts.md")]
#[doc = include_str!("../../../docs/debugging.md")]
#[doc = include_str!("../../../docs/web.md")]
#[doc = include_str!("../../../docs/recipes.md")]
#[doc = include_str!("../../../docs/accessibility.md")]
#[doc = include_str!("../../../docs/widgets.md")]
struct Manual;
