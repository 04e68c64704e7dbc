//! The conformance suite, for each toolkit and input route.

use std::time::Duration;

use uiproof_core::{Launch, Lease};
use uiproof_desktop::{App, Device};

#[cfg(target_os = "linux")]
use super::gtk;
use super::{engine, timeout};

/// Runs some thirds of the cases.
///
/// Each case starts a desktop and an app. So `scripts/test` runs all with GTK 3, and a different third with each of the rest.
fn conforms(device: fn() -> Device, app: &App, thirds: &[usize]) {
    let launch = &Launch { headed: !cfg!(target_os = "linux"), ..Launch::default() };
    let device = device();
    let mut open = || engine(&device, app, launch, Duration::from_secs(2));
    uiproof_tests_native::run_where(&mut open, |at| thirds.contains(&(at % 3))).assert_conforms();
}

fn usual_desktop() -> Device {
    Device::lease(None, timeout()).unwrap()
}

fn egui_app() -> App {
    App::running(format!("\"{}\"", uiproof_test_support::example("reference-egui").display()))
}

#[cfg(target_os = "linux")]
fn users_desktop() -> Device {
    Device::shared(uiproof_desktop::PrivateDesktop::start(&Launch::default(), timeout()).unwrap().into())
}

/// Makes a test of the first list of thirds, and one for `scripts/thorough` of any second list.
macro_rules! conformance {
    ($name:ident: $device:ident, $app:expr, $sample:expr $(, $rest:expr)?) => {
        mod $name {
            use super::*;

            #[test]
            #[ignore = "needs a desktop and the toolkit; scripts/test runs it"]
            fn conforms() {
                super::conforms($device, &$app, &$sample);
            }

            $(mod thorough {
                use super::super::*;

                #[test]
                #[ignore = "needs a desktop and the toolkit; scripts/thorough runs it"]
                fn conforms_in_the_other_cases() {
                    conforms($device, &$app, &$rest);
                }
            })?
        }
    };
}

conformance!(egui: usual_desktop, egui_app(), [0], [1, 2]);
#[cfg(target_os = "linux")]
conformance!(gtk3_by_pointer_and_keys: usual_desktop, gtk(3, "reference"), [0, 1, 2]);
#[cfg(target_os = "linux")]
conformance!(gtk4_by_pointer_and_keys: usual_desktop, gtk(4, "reference"), [1], [0, 2]);
#[cfg(target_os = "linux")]
conformance!(gtk3_by_accessibility_actions: users_desktop, gtk(3, "reference"), [2], [0, 1]);
