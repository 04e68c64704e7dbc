//! The conformance suite, for each toolkit and input route.

use std::time::Duration;

use uiproof_core::{Launch, Lease};
use uiproof_desktop::{App, Device};

use super::{egui, engine, timeout};
#[cfg(target_os = "linux")]
use super::{gtk, qt};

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

conformance!(accesskit: usual_desktop, egui(), [0], [1, 2]);
#[cfg(target_os = "linux")]
conformance!(gtk3_by_pointer_and_keys: usual_desktop, gtk(3, "reference"), [0, 1, 2]);
#[cfg(target_os = "linux")]
conformance!(gtk4_by_pointer_and_keys: usual_desktop, gtk(4, "reference"), [1], [0, 2]);
#[cfg(target_os = "linux")]
conformance!(gtk3_by_accessibility_actions: users_desktop, gtk(3, "reference"), [2], [0, 1]);
#[cfg(target_os = "linux")]
conformance!(qt6: usual_desktop, qt(6, "reference"), [0], [1, 2]);

#[cfg(target_os = "linux")]
mod thorough {
    use super::*;

    /// Slint reports no field's text, no disabled button and nothing that is scrolled out. The cases that need one of those
    /// are inconclusive, and all the others conform.
    #[test]
    #[ignore = "needs a desktop and Slint; scripts/thorough runs it"]
    fn slint_conforms_but_for_what_it_does_not_report() {
        let packages = uiproof_test_support::repository().join("target/tools/slint/node_modules");
        let mut app = App::running(format!("node '{}/reference/slint.cjs'", env!("CARGO_MANIFEST_DIR")));
        app.env.insert("NODE_PATH".into(), packages.display().to_string());
        let device = usual_desktop();
        let report =
            uiproof_tests_native::run(&mut || engine(&device, &app, &Launch::default(), Duration::from_secs(2)));
        let text = report.to_string();
        let unknowns = ["gave UNSUPPORTED", "gave PARTIAL_SNAPSHOT", "gave NO_CHECK"];
        let inconclusive = text.lines().filter(|line| unknowns.iter().any(|unknown| line.contains(unknown))).count();
        assert!(report.departures().len() == inconclusive && inconclusive <= 8, "{report}");
    }
}
