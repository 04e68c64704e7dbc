//! The tests that should have run, from nextest's list, so that a lost partition shows in the report.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use uiproof_core::text::decode;
use uiproof_core::{Code, Error, Result};

use super::contracts::Contract;
use crate::clock;
use crate::files::read_file;
use crate::format::{Header, JOURNAL_VERSION};
use crate::reader::Journal;

/// How many runs are expected of each suite and name. Test binaries of different packages can share both.
#[derive(Debug)]
pub struct Expected(BTreeMap<(String, String), usize>);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct List {
    rust_suites: BTreeMap<String, Binary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Binary {
    binary_name: String,
    testcases: BTreeMap<String, Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Test {
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
    reason: Option<String>,
}

impl Expected {
    /// Reads the output of `cargo nextest list --message-format json`. The tests of other partitions are expected too.
    pub fn read(file: &Path) -> Result<Expected> {
        let unusable = |why: &dyn std::fmt::Display| {
            Error::new(Code::InvalidArgs, format!("cannot use {} as the list of tests: {why}", file.display()))
                .hint("write it with `cargo nextest list --message-format json`, and the filters of the run")
        };
        let text = decode(&read_file(file).map_err(|cause| unusable(&cause))?);
        let list: List = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| unusable(&cause))?;
        let mut expected = BTreeMap::new();
        for Binary { binary_name, testcases } in list.rust_suites.into_values() {
            for (name, Test { filter_match }) in testcases {
                if filter_match.status == "matches" || filter_match.reason.as_deref() == Some("partition") {
                    // A journal names its suite as Rust names the crate.
                    *expected.entry((binary_name.replace('-', "_"), name)).or_default() += 1;
                }
            }
        }
        if expected.is_empty() {
            return Err(unusable(&"it selects no test"));
        }
        Ok(Expected(expected))
    }

    /// A stand-in for each test that has too few runs.
    pub(super) fn missing_from(&self, contracts: &[Contract]) -> Vec<Journal> {
        let runs: BTreeMap<_, _> = contracts.iter().map(|it| ((&it.suite, &it.name), it.runs.len())).collect();
        let missing = self.0.iter().filter(|((suite, name), wanted)| runs.get(&(suite, name)).unwrap_or(&0) < wanted);
        let stand_in = |(suite, name): (String, String)| {
            let error = Error::new(Code::Interrupted, "this test was expected, and left no journal")
                .hint("run its partition again; if it is not a contract, leave it out of the list with nextest's -E");
            let header = Header { version: JOURNAL_VERSION, at: clock::now(), suite, name, ..Header::default() };
            Journal::absent(header, Default::default(), error)
        };
        missing.map(|(test, _)| stand_in(test.clone())).collect()
    }
}
