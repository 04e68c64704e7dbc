//! JUnit XML, with a failure for each fail and an error for each inconclusive.

use std::collections::BTreeMap;

use uiproof_core::Verdict;
use uiproof_core::text::printable;

use super::counts::Counts;
use crate::reader::Journal;
use crate::text_files;

pub(super) fn render(runs: &[Journal]) -> String {
    let mut suites = BTreeMap::<&str, Vec<&Journal>>::new();
    for run in runs {
        suites.entry(if run.header.suite.is_empty() { "uiproof" } else { &run.header.suite }).or_default().push(run);
    }
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites name=\"uiproof\" {}>\n", totals(&runs.iter().collect::<Vec<_>>()));
    for (suite, runs) in suites {
        xml += &format!("  <testsuite name=\"{}\" {}>\n", escape(suite), totals(&runs));
        xml.extend(runs.iter().map(|run| case(suite, run)));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals(runs: &[&Journal]) -> String {
    let Counts { fail, inconclusive, .. } = Counts::of(runs.iter().copied());
    let time = seconds(runs.iter().fold(0, |sum, run| run.end.millis.saturating_add(sum)));
    format!("tests=\"{}\" failures=\"{fail}\" errors=\"{inconclusive}\" skipped=\"0\" time=\"{time}\"", runs.len())
}

fn case(suite: &str, run: &Journal) -> String {
    let (name, suite, time) = (escape(&run.header.name), escape(suite), seconds(run.end.millis));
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
    let message = escape(&error.map(ToString::to_string).unwrap_or_default());
    let summary = text_files::summary(&run.header, &run.steps.iter().collect::<Vec<_>>(), &run.end);
    let evidence = format!("evidence  {}", run.folder.display());
    let body: Vec<String> = summary.lines().chain([evidence.as_str()]).map(escape).collect();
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
