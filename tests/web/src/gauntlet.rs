//! The gauntlet's runs: reading them from the cases, playing one in a browser, and judging its verdict.

use std::path::PathBuf;
use std::time::Duration;

use uiproof_core::grammar::parse_line;
use uiproof_core::{Action, Command, Deadline, Launch, Lease, Operation, Outcome, Result, Verdict};
use uiproof_engine::{Engine, Settings};
use uiproof_web::{App, Device};

use crate::server::{folder, server};

/// The manual's table is the only list of the runs that may differ in other browsers.
const BROWSERS_MANUAL: &str = include_str!("../../../docs/browsers.md");

/// The cases that depend most on the browser's protocol. In other browsers, the rest are for `scripts/thorough`.
pub const SAMPLE: [&str; 8] = [
    "confirm",
    "error-page",
    "expect-the-old-state",
    "other-origin-frame",
    "page-error",
    "request-fails",
    "rollback-lazy-script",
    "words-of-every-kind-of-box",
];

/// One run of a case.
#[derive(Clone, Debug)]
pub struct Run {
    /// The case's file name without `.html`, such as `rollback`.
    pub case: String,
    /// The page and its query, such as `rollback.html?broken`.
    pub page: String,
    /// The script lines.
    pub steps: Vec<String>,
    /// `pass`, `fail` or `inconclusive`.
    pub verdict: String,
    /// The error code that must come with any verdict but pass.
    pub code: Option<String>,
}

/// Every run, from the lines `=> VERDICT [?QUERY] [CODE]` in the first comment of each case.
pub fn runs() -> Vec<Run> {
    let mut files: Vec<PathBuf> =
        std::fs::read_dir(folder().join("cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut runs = Vec::new();
    for file in files {
        let case = file.file_stem().unwrap().to_string_lossy();
        let html = std::fs::read_to_string(&file).unwrap();
        let header = html.split_once("<!--").and_then(|(_, rest)| Some(rest.split_once("-->")?.0)).unwrap_or_default();
        let lines = header.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let (results, steps): (Vec<&str>, Vec<&str>) = lines.partition(|line| line.starts_with("=>"));
        assert!(!results.is_empty(), "{} has no `=> VERDICT` line in its first comment", file.display());
        for result in results {
            let words: Vec<&str> = result.split_whitespace().skip(1).collect();
            let (queries, codes): (Vec<&str>, Vec<&str>) = words[1..].iter().partition(|word| word.starts_with('?'));
            runs.push(Run {
                case: case.to_string(),
                page: format!("{case}.html{}", queries.concat()),
                steps: steps.iter().map(ToString::to_string).collect(),
                verdict: words[0].to_owned(),
                code: codes.first().map(ToString::to_string),
            });
        }
    }
    runs
}

impl Run {
    /// Its name as a test: `rollback`, or `rollback::broken` for the query `?broken`. It needs no quotes in a shell.
    pub fn name(&self) -> String {
        self.page.replacen(".html", "", 1).replacen('?', "::", 1).replace(|c| "&=".contains(c), "-")
    }

    /// Plays the run on `device`, or in Chromium, and checks its verdict and code.
    ///
    /// `browser` names the device in the manual's table of differences. A difference that is listed there is accepted,
    /// and returned as a note.
    /// With `read_whole`, every step reads the whole page and not only its scope, which must make no difference.
    pub fn check(&self, device: Option<&str>, browser: &str, read_whole: bool) -> Result<Option<String>, String> {
        let Outcome { verdict, error, .. } =
            play(device, &self.page, &self.steps, read_whole).unwrap_or_else(Outcome::unstarted);
        let code = error.as_ref().map(|error| error.code.to_string());
        if verdict.to_string() == self.verdict && code == self.code {
            return Ok(None);
        }
        let cause = error.map(|error| error.message.clone()).unwrap_or_default();
        let difference =
            format!("{}: wanted {} {:?}, got {verdict} {code:?} {cause}", self.page, self.verdict, self.code);
        let (row_start, case) = (format!("| {browser} | {verdict} |"), format!("`{}`", self.case));
        let is_listed = BROWSERS_MANUAL.lines().any(|row| row.starts_with(&row_start) && row.contains(&case));
        // Where Chromium cannot read a sound page, another browser may. No other run may turn into a pass.
        let reads_more = verdict == Verdict::Pass && self.code.as_deref() == Some("PARTIAL_SNAPSHOT");
        if is_listed && (verdict == Verdict::Inconclusive || reads_more) {
            Ok(Some(difference))
        } else {
            Err(difference)
        }
    }
}

/// Runs script lines on a page, up to the first that goes wrong, in a new session. The sessions of a process share a browser.
pub fn play(device: Option<&str>, page: &str, steps: &[String], read_whole: bool) -> Result<Outcome> {
    let deadline = Deadline::after(Duration::from_secs(120));
    let launch = Launch { base_url: Some(server().into()), root: folder(), ..Launch::default() };
    let adapter = Device::lease(device, deadline)?.open(&App::default(), &launch, deadline)?;
    let mut engine = Engine::new(adapter, Settings { read_whole, ..Settings::default() });
    engine.run(&Command::Act(Action::Device(Operation::Launch(Some(page.into())))), None)?;
    for line in steps {
        let command = parse_line(line).unwrap_or_else(|error| panic!("{line}: {error}")).unwrap();
        if engine.run(&command, None).is_err() {
            break;
        }
    }
    Ok(engine.finish())
}
