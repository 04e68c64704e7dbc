//! Choosing a phone, and locking it so that no other thread or process uses it.

use std::time::Duration;

use uiproof_core::text::{fold, printable, quote};
use uiproof_core::{Code, Deadline, DeviceInfo, Error, Result, poll};
use uiproof_support::Lock;

/// What a contract asks of a phone: `Pixel 8`, a serial, `Android 14`, or `Pixel 8, Android 14`.
#[derive(Clone, Copy, Debug)]
pub struct Pin<'a>(pub Option<&'a str>);

impl Pin<'_> {
    /// Whether `device` is one that was asked for. `iOS 17` fits 17.5, and `Pixel 8` does not fit a Pixel 8 Pro.
    pub fn fits(self, device: &DeviceInfo) -> bool {
        let Some(wanted) = self.0 else { return true };
        let plain = |text: &str| fold(&text.replace('_', " "));
        let is_phone = |term: &str| !term.is_empty() && [plain(&device.name), plain(&device.id)].contains(&plain(term));
        let is_os = |term: &str| format!("{}.", plain(&device.os)).starts_with(&format!("{}.", plain(term)));
        is_phone(wanted)
            || is_os(wanted)
            || wanted.rsplit_once(',').is_some_and(|(phone, os)| is_phone(phone) && is_os(os))
    }

    /// Whether it asks for `device` by its name or id, and not merely by its system.
    pub fn names(self, device: &DeviceInfo) -> bool {
        self.fits(device) && !self.fits(&DeviceInfo { os: device.os.clone(), ..DeviceInfo::default() })
    }

    /// The error for when none of `devices` fits.
    pub fn unmet<'d>(self, devices: impl IntoIterator<Item = &'d DeviceInfo>) -> Error {
        let mut there: Vec<String> =
            devices.into_iter().map(|device| quote(&format!("{}, {}", device.name, device.os))).collect();
        there.dedup();
        let message = format!("no device fits {}; there is {}", quote(self.0.unwrap_or_default()), there.join(" and "));
        Error::new(Code::DeviceUnavailable, message).hint("connect that device, or change the one that is pinned")
    }
}

/// Locks the first free one of `devices` that fits, waiting while all are in use. Gives its position.
pub fn lease_one(devices: &[DeviceInfo], pin: Pin<'_>, deadline: Deadline) -> Result<(usize, Lock)> {
    let fitting: Vec<usize> = (0..devices.len()).filter(|at| pin.fits(&devices[*at])).collect();
    if fitting.is_empty() {
        return Err(pin.unmet(devices));
    }
    let try_lock = |at: &usize| {
        let DeviceInfo { platform, id, .. } = &devices[*at];
        let lock = Lock::try_acquire(&format!("{}-{id}", platform.as_str())).transpose()?;
        Some(lock.map(|lock| (*at, lock)))
    };
    poll(deadline, Duration::from_millis(50), || fitting.iter().find_map(try_lock)).ok_or_else(|| {
        let busy: Vec<String> = fitting.iter().map(|at| printable(&devices[*at].id)).collect();
        Error::new(Code::DeviceUnavailable, format!("other runs kept {} busy", busy.join(" and ")))
            .hint("connect more devices, run fewer tests at once, or allow more time")
    })?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_fits_whole_names_and_whole_version_parts() {
        let device = DeviceInfo {
            name: "Pixel 8 Pro".into(),
            id: "R5C".into(),
            os: "Android 14.1".into(),
            ..DeviceInfo::default()
        };
        for wanted in ["pixel_8_pro", "R5C", "android 14", "Pixel 8 Pro, Android 14.1"] {
            assert!(Pin(Some(wanted)).fits(&device), "{wanted}");
        }
        for wanted in ["Pixel 8", "Android 1", "Pixel 8 Pro, Android 15", "Pixel 9, Android 14", "", ","] {
            assert!(!Pin(Some(wanted)).fits(&device), "{wanted}");
        }
    }
}
