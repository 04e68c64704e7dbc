//! The last lines of a run of contracts.

use uiproof_core::Verdict;

/// Counts each verdict, writes the report, and says where it is.
pub(super) fn summary(verdicts: &[Verdict]) -> String {
    let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    let [passed, failed, inconclusive] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].map(count);
    let counts = format!("contracts: {passed} passed, {failed} failed, {inconclusive} inconclusive\n");
    // Under nextest this process ran only one of the contracts.
    let host = crate::project::host().ok().filter(|_| std::env::var_os("NEXTEST_RUN_ID").is_none());
    match host.and_then(|host| uiproof_host::write_report(host.config()).transpose()) {
        Some(Ok(page)) => format!("{counts}report: {}\n", uiproof_host::short_path(&page)),
        Some(Err(error)) => format!("{counts}no report: {error}\n"),
        None => counts,
    }
}
