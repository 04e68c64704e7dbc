//! What a front end asks for when it opens a session.

use uiproof_core::{Platform, Source, Theme};

/// The settings for one session.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Its name in the evidence, such as `member_signs_in::web`.
    pub name: String,
    /// The test binary or script that it belongs to.
    pub suite: String,
    /// What it is for: a contract's doc comment.
    pub description: String,
    /// Where it is written.
    pub source: Option<Source>,
    /// The platform. Without one, it is the app's first, or the web for a URL.
    pub platform: Option<Platform>,
    /// The device to pin.
    pub device: Option<String>,
    /// A name in the config, or a URL, package, bundle id or desktop command. Without one, the only app that fits.
    pub app: Option<String>,
    /// Whether `app` may only be a name in the config or a URL.
    pub configured_only: bool,
    /// A name in `starts`, or what the platform takes: a path, a deep link, arguments.
    pub start: Option<String>,
    /// Width and height.
    pub viewport: Option<(u32, u32)>,
    /// The colour scheme.
    pub theme: Option<Theme>,
    /// A language tag.
    pub locale: Option<String>,
    /// An IANA time zone.
    pub time_zone: Option<String>,
    /// Whether the app is asked to reduce motion.
    pub reduced_motion: bool,
    /// Show the browser.
    pub headed: bool,
    /// Whether an agent drives it, which is held to a policy even where none is written.
    pub agent: bool,
    /// Whether it was asked for by name, as for a rerun, so that evidence matters more than speed.
    pub runs_alone: bool,
    /// Whether it is part of a mutation check's rerun, which leaves no evidence.
    pub mutant: bool,
    /// The action to leave out, for the mutation check.
    pub skip_action: Option<usize>,
}
