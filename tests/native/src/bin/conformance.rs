//! Runs the suite on a real device: `conformance PLATFORM [APP] [--headed]`.

use std::process::ExitCode;

use uiproof_core::Platform;
use uiproof_host::{Config, Host, Plan};

fn main() -> ExitCode {
    let (flags, words): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let platform = Platform::ALL
        .into_iter()
        .find(|known| words.first().is_some_and(|word| word.eq_ignore_ascii_case(known.as_str())));
    if platform.is_none() || words.len() > 2 || flags.iter().any(|flag| flag != "--headed") {
        eprintln!("usage: conformance web|desktop|android|ios [URL, command, package or bundle] [--headed]");
        return ExitCode::from(2);
    }
    let host = match Config::find(std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/reference"))) {
        Ok(config) => Host::new(config),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::from(2);
        }
    };
    let (app, headed) = (words.get(1).cloned(), !flags.is_empty());
    let plan = Plan { name: "conformance".into(), platform, app, headed, ..Plan::default() };
    let report = uiproof_tests_native::run_holding(&mut || host.open(&plan), |opened| &mut opened.engine, |_| true);
    println!("{report}");
    ExitCode::from(u8::from(!report.conforms()))
}
