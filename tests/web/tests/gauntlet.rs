//! One test for each run of the gauntlet in each browser, such as `gauntlet::chromium::rollback::broken`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use libtest_mimic::{Arguments, Trial};
use uiproof_tests_web::{Run, SAMPLE, runs};

/// The device to lease, if not the default; the browser's name in docs/browsers.md; and whether each step reads the
/// whole page, as the reference that scoped observation must agree with.
type Setup = (Option<&'static str>, &'static str, bool);
const SETUPS: [Setup; 4] = [
    (None, "Chromium", false),
    (None, "Chromium", true),
    (Some("firefox"), "Firefox", false),
    (Some("webkit"), "WebKit", false),
];

/// A page that changes faster than it can be read whole, which leaves no reference to compare with.
const TOO_BUSY: &str = "alert-on-a-busy-page";

/// A run in Chromium waits for nine tenths of its time, so this many keep less than one core busy.
const THREADS: usize = 8;

/// Held during a run in Firefox or WebKit. Each of their sessions is a whole browser, so fewer run at once.
fn browser_slot() -> MutexGuard<'static, ()> {
    static SLOTS: [Mutex<()>; 3] = [const { Mutex::new(()) }; 3];
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    SLOTS[NEXT.fetch_add(1, Ordering::Relaxed) % SLOTS.len()].lock().unwrap_or_else(PoisonError::into_inner)
}

fn trial(run: Run, (device, browser, read_whole): Setup) -> Trial {
    let tier = if (device.is_none() && !read_whole) || SAMPLE.contains(&run.case.as_str()) { "" } else { "thorough::" };
    let name = format!("{tier}gauntlet::{}::{}", if read_whole { "whole" } else { browser }.to_lowercase(), run.name());
    let test = move || {
        let _slot = device.map(|_| browser_slot());
        if let Some(difference) = run.check(device, browser, read_whole)? {
            println!("{browser} differs as docs/browsers.md lists: {difference}");
        }
        Ok(())
    };
    // Firefox and WebKit must be installed, which `scripts/test` does.
    Trial::test(name, test).with_ignored_flag(device.is_some())
}

fn main() -> std::process::ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(THREADS);

    let mut runs = runs();
    for case in SAMPLE {
        assert!(runs.iter().any(|run| run.case == case), "the sample names {case}, which is not a case");
    }
    // The command line takes one filter. `GAUNTLET=a,b` keeps the pages whose names hold any of several.
    if let Ok(only) = std::env::var("GAUNTLET") {
        runs.retain(|run| only.split(',').any(|part| run.page.contains(part)));
        assert!(!runs.is_empty(), "no case fits GAUNTLET={only}");
    }
    let trials = SETUPS.into_iter().flat_map(|setup| {
        runs.iter().filter(move |run| !setup.2 || run.case != TOO_BUSY).map(move |run| trial(run.clone(), setup))
    });
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}
