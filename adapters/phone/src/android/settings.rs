//! The device's settings, which a session changes and puts back.

use uiproof_core::address::{is_loopback, split_port};
use uiproof_core::text::{fold, quote};
use uiproof_core::{Deadline, Error, Launch, Orientation, Result, Theme};

use super::adb::Shell;

const ANIMATIONS: [&str; 3] = ["window_animation_scale", "transition_animation_scale", "animator_duration_scale"];

/// The commands that undo what has been changed.
#[derive(Default)]
pub(crate) struct Settings {
    undo: Vec<Vec<String>>,
    has_test_providers: bool,
}

impl Settings {
    pub fn stop_animations(&mut self, shell: &Shell, deadline: Deadline) -> Result<()> {
        ANIMATIONS.iter().try_for_each(|name| self.put(shell, "global", name, "0", deadline))
    }

    pub fn rotate(&mut self, shell: &Shell, to: Orientation, deadline: Deadline) -> Result<()> {
        let quarters = match to {
            Orientation::LandscapeLeft => "1",
            Orientation::PortraitUpsideDown => "2",
            Orientation::LandscapeRight => "3",
            _ => "0",
        };
        self.put(shell, "system", "accelerometer_rotation", "0", deadline)?;
        self.put(shell, "system", "user_rotation", quarters, deadline)
    }

    pub fn set_theme(&mut self, shell: &Shell, theme: Theme, deadline: Deadline) -> Result<()> {
        let wanted = if theme == Theme::Dark { "yes" } else { "no" };
        let before = night_mode(shell, deadline)?.ok_or_else(|| Error::unsupported("changing the theme"))?;
        if before == wanted {
            return Ok(());
        }
        self.remember(&["cmd", "uimode", "night", &before]);
        shell.execute(&["cmd", "uimode", "night", wanted], deadline)?;
        if night_mode(shell, deadline)?.as_deref() == Some(wanted) {
            return Ok(());
        }
        Err(Error::unsupported("changing the theme").hint("set it by hand in the device's display settings"))
    }

    pub fn set_airplane_mode(&mut self, shell: &Shell, on: bool, deadline: Deadline) -> Result<()> {
        let (host, port) = split_port(&shell.serial);
        if on && (shell.serial.contains("._adb") || (port.is_some() && !is_loopback(host))) {
            return Err(Error::unsupported("airplane mode over wireless debugging, which it would cut off")
                .hint("connect the phone by USB"));
        }
        let words = |on| ["cmd", "connectivity", "airplane-mode", if on { "enable" } else { "disable" }];
        let before = shell.query(&words(on)[..3], deadline)?.text();
        if !matches!(before.trim(), "enabled" | "disabled") {
            return Err(Error::unsupported("setting airplane mode").hint("use Android 9 or later"));
        }
        self.remember(&words(before.trim() == "enabled"));
        change(shell, &words(on), "setting airplane mode", deadline)
    }

    /// Replaces each source of locations by a test provider, which Android 12 and later let the shell do.
    pub fn set_location(&mut self, shell: &Shell, latitude: f64, longitude: f64, deadline: Deadline) -> Result<()> {
        const PROVIDERS: [&str; 3] = ["gps", "network", "fused"];
        let (what, place) = ("setting the location", format!("{latitude},{longitude}"));
        let location =
            |words: &[&str]| change(shell, &[&["cmd", "location", "providers"], words].concat(), what, deadline);
        if !std::mem::replace(&mut self.has_test_providers, true) {
            let mocking = |mode| ["appops", "set", "com.android.shell", "android:mock_location", mode];
            self.remember(&mocking("deny"));
            change(shell, &mocking("allow"), what, deadline)?;
            for provider in PROVIDERS {
                self.remember(&["cmd", "location", "providers", "remove-test-provider", provider]);
                location(&["add-test-provider", provider])?;
                location(&["set-test-provider-enabled", provider, "true"])?;
            }
        }
        PROVIDERS.iter().try_for_each(|name| location(&["set-test-provider-location", name, "--location", &place]))
    }

    fn put(&mut self, shell: &Shell, table: &str, name: &str, value: &str, deadline: Deadline) -> Result<()> {
        let refused = |words: String| {
            Error::unsupported(format!("changing `{name}`: {words}")).hint("allow it in the developer options")
        };
        let before = shell.query(&["settings", "get", table, name], deadline)?;
        match before.text().trim() {
            _ if before.status != 0 => return Err(refused(before.summary())),
            "null" => self.remember(&["settings", "delete", table, name]),
            before => self.remember(&["settings", "put", table, name, before]),
        }
        let output = shell.execute(&["settings", "put", table, name, value], deadline)?;
        if output.status == 0 { Ok(()) } else { Err(refused(output.summary())) }
    }

    fn remember(&mut self, words: &[&str]) {
        self.undo.push(words.iter().map(|word| (*word).to_owned()).collect());
    }

    /// Puts back all that it can, newest first.
    pub fn restore(&mut self, shell: &Shell, deadline: Deadline) {
        while let Some(words) = self.undo.pop() {
            let _ = shell.execute(&words.iter().map(String::as_str).collect::<Vec<_>>(), deadline);
        }
    }
}

/// Runs a command that prints nothing when it works.
fn change(shell: &Shell, words: &[&str], what: &str, deadline: Deadline) -> Result<()> {
    let output = shell.execute(words, deadline)?;
    if output.status == 0 && output.text().trim().is_empty() {
        return Ok(());
    }
    Err(Error::unsupported(format!("{what}: {}", output.summary())).hint("use an emulator with Android 12 or later"))
}

fn night_mode(shell: &Shell, deadline: Deadline) -> Result<Option<String>> {
    let printed = shell.query(&["cmd", "uimode", "night"], deadline)?.text();
    Ok(printed.trim().strip_prefix("Night mode: ").map(str::to_owned))
}

/// The theme, unless it follows the time of day.
pub(crate) fn theme(shell: &Shell, deadline: Deadline) -> Result<Option<Theme>> {
    Ok(match night_mode(shell, deadline)?.as_deref() {
        Some("yes") => Some(Theme::Dark),
        Some("no") => Some(Theme::Light),
        _ => None,
    })
}

/// The language and time zone cannot be changed without root, so the device must already have those asked for.
pub(crate) fn check_region(shell: &Shell, launch: &Launch, deadline: Deadline) -> Result<()> {
    let locale = (&launch.locale, "locale", &["persist.sys.locale", "ro.product.locale"][..]);
    for (wanted, what, properties) in [locale, (&launch.time_zone, "time zone", &["persist.sys.timezone"])] {
        let Some(wanted) = wanted else { continue };
        let mut has = String::new();
        for property in properties {
            if has.is_empty() {
                has = shell.query(&["getprop", property], deadline)?.text().trim().to_owned();
            }
        }
        if fold(&has) != fold(wanted) {
            return Err(Error::unsupported(format!("changing the {what} from {} to {}", quote(&has), quote(wanted)))
                .hint("change it in the device's settings"));
        }
    }
    Ok(())
}
