//! What a rule or a scanner reports.

use std::fmt;

use serde::Serialize;
use uiproof_core::address::scheme;
use uiproof_core::text::printable;
use uiproof_core::{Error, Source, Verdict};
use uiproof_host::Host;

/// Something that a test should not do, or that kept it from being vetted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// Where it is. A scanner that did not run has no place.
    pub source: Option<Source>,
    /// The rule, such as `sleep` or `bandit:B602`.
    pub rule: String,
    /// What is wrong. It never quotes a secret.
    pub message: String,
    /// Fail for what was seen, inconclusive for what could not be looked at.
    pub verdict: Verdict,
}

impl Finding {
    pub(super) fn seen(source: Source, rule: &str, message: impl Into<String>) -> Finding {
        Finding { source: Some(source), rule: rule.to_owned(), message: message.into(), verdict: Verdict::Fail }
    }

    pub(super) fn unknown(source: Option<Source>, rule: &str, error: &Error) -> Finding {
        let message = if error.hint.is_empty() { error.to_string() } else { format!("{error}; {}", error.hint) };
        Finding { source, rule: rule.to_owned(), message, verdict: Verdict::Inconclusive }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.source.as_ref().map(|source| format!("{source}: ")).unwrap_or_default();
        f.write_str(&printable(&format!("{place}{}: {}", self.rule, self.message)))
    }
}

/// Why the policy would refuse an address, if it would.
pub(super) fn outside_policy(address: &str, host: &Host) -> Option<String> {
    let is_web = matches!(scheme(address).as_deref(), Some("http" | "https" | "file"));
    host.config().policy.admit_url(address).err().filter(|_| is_web).map(|error| error.message.clone())
}
