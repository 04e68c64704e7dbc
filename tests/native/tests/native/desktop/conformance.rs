//! The conformance suite, for each toolkit and input route.

use std::time::Duration;

use uiproof_core::{Launch, Lease};
use uiproof_desktop::{App, Device};

use super::{engine, timeout};

/// The cases mostly wait, so on Linux three desktops share them, by the length of their names.
fn conforms(device: fn() -> Device, app: &App) {
    let (shares, headed) = if cfg!(target_os = "linux") { (3, false) } else { (1, true) };
    let launch = &Launch { headed, ..Launch::default() };
    std::thread::scope(|scope| {
        for share in 0..shares {
            scope.spawn(move || {
                let device = device();
                let mut open = || engine(&device, app, launch, Duration::from_secs(2));
                uiproof_tests_native::run_where(&mut open, |name| name.len() % shares == share).assert_conforms();
            });
        }
    });
}

fn usual_desktop() -> Device {
    Device::lease(None, timeout()).unwrap()
}

#[test]
#[ignore = "needs a desktop and OpenGL; scripts/test runs it"]
fn egui() {
    conforms(
        usual_desktop,
        &App::running(format!("\"{}\"", uiproof_test_support::example("reference-egui").display())),
    );
}

#[cfg(target_os = "linux")]
mod gtk {
    use super::super::gtk;
    use super::*;

    fn users_desktop() -> Device {
        Device::shared(uiproof_desktop::PrivateDesktop::start(&Launch::default(), timeout()).unwrap().into())
    }

    #[test]
    #[ignore = "needs Xvfb and GTK; scripts/test runs it"]
    fn version_3_by_pointer_and_keys() {
        conforms(usual_desktop, &gtk(3, "reference"));
    }

    #[test]
    #[ignore = "needs Xvfb and GTK; scripts/test runs it"]
    fn version_4_by_pointer_and_keys() {
        conforms(usual_desktop, &gtk(4, "reference"));
    }

    #[test]
    #[ignore = "needs Xvfb and GTK; scripts/test runs it"]
    fn version_3_by_accessibility_actions() {
        conforms(users_desktop, &gtk(3, "reference"));
    }
}
