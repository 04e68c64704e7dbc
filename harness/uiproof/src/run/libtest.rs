//! Contracts under plain `cargo test` and nextest.

use std::io::Write;
use std::sync::Mutex;

use uiproof_core::{Verdict, locked};

use super::contract::Contract;
use super::summary::summary;
use super::trial;

/// The verdicts of the contracts that this process has run.
static VERDICTS: Mutex<Vec<Verdict>> = Mutex::new(Vec::new());

/// Runs one contract as a `#[test]`.
pub fn test(path: &str) {
    let contract = inventory::iter::<Contract>().find(|contract| contract.path == path);
    let contract = contract.unwrap_or_else(|| panic!("the linker dropped the contract {path}; please report this"));
    let mode = trial::Mode::from_environment().unwrap_or_else(|problem| panic!("{problem}"));
    let mode = trial::Mode { colour: uiproof_host::wants_colour(), ..mode };
    let result = trial::run(contract, mode, None);
    locked(&VERDICTS).push(result.verdict);
    if result.verdict != Verdict::Pass {
        eprintln!("{}", result.message);
        // The message says it all; `panic!` would add a line of ours and a note about backtraces.
        std::panic::resume_unwind(Box::new(result.message));
    }
    if result.noteworthy {
        // libtest hides what a passing test prints through the macros.
        let _ = std::io::stderr().write_all(format!("\n{}\n", result.message).as_bytes());
    }
}

// libtest has no hook for the end of a run, so the summary and the report are written as the process exits.
// SAFETY: this runs after `main`, when the main thread's thread-locals are gone and a panic would abort. So it does
// nothing unless a contract ran, leaves the work to a fresh thread, and ignores that thread's panic.
dtor::declarative::dtor! {
    #[dtor(unsafe)]
    fn print_summary_at_exit() {
        let verdicts = std::mem::take(&mut *locked(&VERDICTS));
        // Under nextest each process runs one contract, and has nothing to sum up.
        if verdicts.is_empty() || std::env::var_os("NEXTEST_RUN_ID").is_some() {
            return;
        }
        // Standard output may be libtest's JSON.
        let print = move || std::io::stderr().write_all(format!("{}\n", summary(&verdicts)).as_bytes());
        _ = std::thread::Builder::new().spawn(print).map(|thread| thread.join());
    }
}
