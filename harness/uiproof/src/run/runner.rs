//! Our own runner: libtest's command line, with the three verdicts counted apart and a report at the end.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use libtest_mimic::{Arguments, ColorSetting, FormatSetting, Trial};
use uiproof_core::{Verdict, locked};

use super::contract::Contract;
use super::output::Printed;
use super::summary::summary;
use super::trial::{self, Mode};

/// libtest's options that are followed by a value.
const WITH_VALUE: &[&str] = &["--skip", "--test-threads", "--logfile", "--color", "--format", "-Z"];

const OUR_HELP: &str = "\
Options of uiproof:
      --repeat <N>  Run each contract N times; a mixed result is flaky, and red
      --mutate      Run each passing contract again without each action, and list those that no check misses
";

struct CommandLine {
    libtest: Arguments,
    /// libtest takes any number of filters, and libtest-mimic only one.
    filters: Vec<String>,
    mode: Mode,
}

impl CommandLine {
    fn read() -> Result<CommandLine, String> {
        let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        let (mut rest, mut filters) = (Vec::from_iter(words.next()), Vec::new());
        let mut mode = Mode::from_environment()?;
        while let Some(word) = words.next() {
            match word.as_str() {
                "--mutate" => mode.mutate = true,
                "--repeat" => mode.repeat = Mode::count("--repeat", &words.next().unwrap_or_default())?,
                "--no-capture" => rest.push("--nocapture".to_owned()),
                "--help" | "-h" => {
                    println!("{OUR_HELP}");
                    rest.push(word);
                }
                _ if word.starts_with("--repeat=") => {
                    mode.repeat = Mode::count("--repeat", &word["--repeat=".len()..])?
                }
                _ if WITH_VALUE.contains(&word.as_str()) => rest.extend([word].into_iter().chain(words.next())),
                _ if word.starts_with('-') => rest.push(word),
                _ => filters.push(word),
            }
        }
        let mut libtest = Arguments::from_iter(rest);
        libtest.nocapture |= std::env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
        let threads = || std::env::var("RUST_TEST_THREADS").ok()?.parse().ok();
        libtest.test_threads = libtest.test_threads.or_else(threads);
        if libtest.test_threads == Some(0) {
            return Err("--test-threads takes a number above 0".to_owned());
        }
        let is_printed = libtest.logfile.is_none() && libtest.format != Some(FormatSetting::Json);
        mode.colour = is_printed && libtest.color != Some(ColorSetting::Never) && uiproof_host::wants_colour();
        Ok(CommandLine { libtest, filters, mode })
    }
}

/// Runs this binary's contracts. `plain_tests` names the `#[test]` functions in its source.
pub fn main(plain_tests: &[&str]) -> ExitCode {
    if !plain_tests.is_empty() {
        eprintln!("error: `harness = false` would silently skip these plain tests:\n  {}", plain_tests.join("\n  "));
        eprintln!("move them to another test target, or remove `harness = false` and `uiproof::main!()`");
        return ExitCode::from(2);
    }
    let CommandLine { mut libtest, filters, mode } = match CommandLine::read() {
        Ok(line) => line,
        Err(problem) => {
            eprintln!("error: {problem}");
            return ExitCode::from(2);
        }
    };
    let mut contracts: Vec<_> = inventory::iter::<Contract>().collect();
    contracts.sort_by_key(|contract| contract.path);
    let results = Arc::new(Mutex::new(Vec::new()));
    let trials = contracts.iter().map(|&contract| {
        let (results, keep, show) = (results.clone(), !libtest.nocapture, libtest.show_output);
        let trial = Trial::test(contract.name(), move || {
            let printed = Printed::default();
            let mut result = trial::run(contract, mode, keep.then(|| printed.clone()));
            let printed = locked(&printed).trim_end().to_owned();
            if !printed.is_empty() && (show || result.verdict != Verdict::Pass) {
                (result.message, result.noteworthy) = (format!("{printed}\n{}", result.message), true);
            }
            let status = if result.verdict == Verdict::Pass { Ok(()) } else { Err(result.message.as_str().into()) };
            locked(&results).push((contract.name(), result));
            status
        });
        trial.with_ignored_flag(contract.ignored)
    });
    let mut trials: Vec<Trial> = trials.collect();
    match &filters[..] {
        [] | [_] => libtest.filter = filters.first().cloned(),
        _ => trials.retain(|trial| {
            filters
                .iter()
                .any(|filter| if libtest.exact { trial.name() == filter } else { trial.name().contains(filter) })
        }),
    }
    let conclusion = libtest_mimic::run(&libtest, trials);
    let mut results = std::mem::take(&mut *locked(&results));
    results.sort_by_key(|(name, _)| *name);
    if !results.is_empty() {
        // A program is reading the standard output when it is JSON.
        let (closing, is_json) = (notes_and_summary(&results), libtest.format == Some(FormatSetting::Json));
        if is_json { eprintln!("{closing}") } else { println!("{closing}") }
    }
    conclusion.exit_code()
}

fn notes_and_summary(results: &[(&str, trial::TestResult)]) -> String {
    let notes = results.iter().filter(|(_, result)| result.verdict == Verdict::Pass && result.noteworthy);
    let notes: String = notes.map(|(_, result)| format!("{}\n\n", result.message)).collect();
    notes + &summary(&Vec::from_iter(results.iter().map(|(_, result)| result.verdict)))
}
