//! JUnit XML, with a failure for each fail and an error for each inconclusive.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use uiproof_core::Verdict;
use uiproof_core::text::printable;

use super::contracts::Contract;
use super::counts::Counts;
use crate::reader::Journal;
use crate::text_files;

/// A contract's name, the session that decided one of its runs, and that session's position.
type Case<'a> = (&'a str, &'a Journal, usize);

/// `evidence` gives the folder of the journal at a position.
pub(super) fn render(contracts: &[Contract], journals: &[Journal], evidence: &dyn Fn(usize) -> PathBuf) -> String {
    let mut suites = BTreeMap::<&str, Vec<Case<'_>>>::new();
    for Contract { suite, name, runs, .. } in contracts {
        let cases = runs.iter().map(|run| (name.as_str(), &journals[run.deciding], run.deciding));
        suites.entry(if suite.is_empty() { "uiproof" } else { suite }).or_default().extend(cases);
    }
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites name=\"uiproof\" {}>\n", totals(&Vec::from_iter(suites.values().flatten().copied())));
    for (suite, cases) in suites {
        xml += &format!("  <testsuite name=\"{}\" {}>\n", escape(suite), totals(&cases));
        xml.extend(cases.into_iter().map(|one| case(suite, one, &evidence(one.2))));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals(cases: &[Case<'_>]) -> String {
    let Counts { fail, inconclusive, .. } = Counts::of(cases.iter().map(|(_, run, _)| run.end.verdict));
    let time = seconds(cases.iter().fold(0, |sum, (_, run, _)| run.end.millis.saturating_add(sum)));
    format!("tests=\"{}\" failures=\"{fail}\" errors=\"{inconclusive}\" skipped=\"0\" time=\"{time}\"", cases.len())
}

fn case(suite: &str, (name, run, _): Case<'_>, evidence: &Path) -> String {
    let (name, suite, time) = (escape(name), escape(suite), seconds(run.end.millis));
    let source = run.header.source.as_ref().map(|at| format!(" file=\"{}\" line=\"{}\"", escape(&at.file), at.line));
    let open =
        format!("    <testcase name=\"{name}\" classname=\"{suite}\" time=\"{time}\"{}", source.unwrap_or_default());
    let tag = match run.end.verdict {
        Verdict::Pass => return open + "/>\n",
        Verdict::Fail => "failure",
        Verdict::Inconclusive => "error",
    };
    let error = run.end.error.as_ref();
    let code = error.map_or("UNKNOWN", |error| error.code.as_str());
    let parts = error.into_iter().flat_map(|error| error.causes.iter().cloned().chain([error.to_string()]));
    let message = escape(&parts.collect::<Vec<_>>().join("; "));
    let summary = text_files::summary(&run.header, &run.steps.iter().collect::<Vec<_>>(), &run.end);
    let evidence = run.folder.is_dir().then(|| format!("evidence  {}", evidence.display()));
    let body: Vec<String> = summary.lines().chain(evidence.as_deref()).map(escape).collect();
    format!(
        "{open}>\n      <{tag} type=\"{code}\" message=\"{message}\">{}</{tag}>\n    </testcase>\n",
        body.join("\n")
    )
}

fn seconds(millis: u64) -> String {
    format!("{}.{:03}", millis / 1000, millis % 1000)
}

/// One line of text, for content or an attribute. XML has no way to write most controls, or U+FFFE and U+FFFF.
fn escape(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
