//! A sample of the gauntlet, on the Chromium that `UIPROOF_ATTACH` names.

/// Cases that rest on input, timing, frames and dialogs. An attached browser does not report requests.
const SAMPLE: [&str; 5] = ["confirm", "expect-the-old-state", "other-origin-frame", "page-error", "rollback"];

#[test]
fn a_sample_has_its_verdicts_on_an_attached_browser() {
    let all = uiproof_tests_web::runs();
    for case in SAMPLE {
        assert!(all.iter().any(|run| run.case == case), "the sample names {case}, which is not a case");
    }
    let sample = all.iter().filter(|run| SAMPLE.contains(&run.case.as_str()));
    let wrong: Vec<_> = sample.filter_map(|run| run.check(Some("attached"), "Chromium", false).err()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
