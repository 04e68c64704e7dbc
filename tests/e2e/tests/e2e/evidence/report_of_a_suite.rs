//! The report on a real suite that ran twice: reruns, sessions, steps, links, the keyboard and a narrow screen.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use uiproof::prelude::*;
use uiproof_evidence::{Journal, Report, find_journals};

use super::report::{from_disk, pictures_are_drawn};
use crate::runner::debugging::orders;

const DELETES: &str = "debugging::deletes_an_order::web";
const SYNCS: &str = "debugging::syncs_an_order::web";

/// Three contracts fail and one passes. That one was refused in an earlier batch, and lost a picture of that run. Its latest
/// run was audited.
static PAGE: LazyLock<PathBuf> = LazyLock::new(|| {
    let (suite, _server) = orders("");
    let config = suite.project.read("uiproof.toml");
    suite.project.configure("[policy]\nmax_steps = 1\n");
    suite.run(&["syncs_an_order"]).ended(101);
    let refused = find_journals(&[suite.evidence()]).unwrap().remove(0);
    std::fs::remove_file(refused.with_file_name("screenshot.png")).unwrap();
    suite.project.write("uiproof.toml", &config);
    suite.run(&["an_order", "--skip", "syncs"]).says("0 passed, 3 failed");
    suite.project.configure("[evidence]\nlevel = 'audit'\n");
    suite.run(&["syncs_an_order"]).ended(0);
    let test = std::env::var("NEXTEST_TEST_NAME").unwrap_or_default().replace(':', "_");
    let report = Report::new(&find_journals(&[suite.evidence()]).unwrap(), Journal::verify);
    report.write(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("suite report{test}"))).unwrap()
});

fn report(app: &mut Session<Web>) {
    app.goto(&from_disk(&PAGE));
    app.never(page_error());
}

fn region(name: &str) -> Locator {
    role(Role::Region).named(name)
}

#[contract(deadline = "10m")]
#[ignore = "needs ffmpeg"]
fn it_counts_contracts_and_lists_their_runs(app: &mut Session<Web>) {
    report(app);
    for total in ["3 Failed", "0 Inconclusive", "1 Passed"] {
        app.ensure(button(total).visible());
    }
    let runs = role(Role::List).named("Runs");
    app.ensure(link(regex("UTC · .+, (pass|inconclusive)$")).inside(&runs).count(2));
    app.click(link(regex("inconclusive$")).inside(&runs));
    app.ensure(text("A later run has replaced this result.").visible());
    app.ensure(region("Damaged evidence").text(containing("\"screenshot.png\" is missing")));

    app.click(link(format!("{SYNCS}, pass")));
    app.ensure(text("One step was allowed to fail, and did.").visible());
    app.click(link(containing("allowed to fail")));
    app.ensure(region("Step").text(containing("as inside `attempt`, so this step did not decide the verdict")));
    let video = "new Promise((done) => { const video = document.querySelector('video');
        video.readyState ? done(video.duration) : video.onloadedmetadata = () => done(video.duration) })";
    let seconds = app.eval(video).as_f64();
    app.ensure(holds("the video has a length", || seconds > Some(0.0)));
    // A flood of four megabytes is among these runs.
    app.ensure(holds("the page is small", || PAGE.metadata().unwrap().len() < 400_000));
}

#[contract(deadline = "10m")]
#[ignore = "needs ffmpeg"]
fn a_failure_shows_its_causes_and_can_be_stepped_through(app: &mut Session<Web>) {
    report(app);
    app.ensure(heading(DELETES).visible());
    app.ensure(text("text \"Could not delete\" came and went").first().visible());
    let trouble = region("Failed requests and page errors");
    app.ensure(trouble.text(regex("Step 3: click button \"Confirm\" 500 +DELETE .*/api/orders/3.*forgetOrder is not")));
    app.click(link(containing("Step 3")).inside(trouble));
    let step = region("Step");
    app.click(button("Previous step"));
    app.ensure(heading(containing("Step 2: click button \"Delete\"")).visible());
    app.ensure(image(regex("^(Before|After)$")).inside(&step).count(2));
    app.ensure(image("Target").inside(&step).first().visible());
    assert!(pictures_are_drawn(app));
    app.press("n");
    app.click(text("Tree").inside(&step));
    app.ensure(step.text(containing("dialog \"Delete the order?\"")));
    app.click(button("Next step"));
    app.reload();
    app.ensure(heading(containing("Step 4: ensure")).visible());
    app.ensure(image("Screen").inside(&step).visible());
}

#[contract(deadline = "10m")]
#[ignore = "needs ffmpeg"]
fn a_second_session_points_to_the_one_that_failed(app: &mut Session<Web>) {
    report(app);
    app.click(link("debugging::shares_an_order::web, fail"));
    app.ensure(text("CHECK_FAILED").first().visible());
    app.click(link("Session 2"));
    app.ensure(text("CHECK_FAILED").gone());
    app.click(link("session 1").last());
    app.ensure(text("CHECK_FAILED").first().visible());
}

#[contract(deadline = "10m")]
#[ignore = "needs ffmpeg"]
fn the_address_names_what_is_on_screen(app: &mut Session<Web>) {
    report(app);
    let tally = |count: usize| role(Role::Status).text(format!("{count} of 4 contracts"));
    for (words, found) in [("debugging.rs", 4), ("chrom", 4), ("\"Flood\"", 1), ("POST /api/sync", 1)] {
        app.fill(textbox("Search"), words);
        app.ensure(tally(found));
    }
    app.press("Enter");
    app.ensure(heading(SYNCS).focused());
    app.reload();
    app.ensure(heading(SYNCS).visible());
    app.ensure(tally(1));
    app.goto(&format!("{}#run=no-such-run", from_disk(&PAGE)));
    app.ensure(role(Role::Alert).text("This report does not have the run that the link names."));
    app.ensure(role(Role::Article).absent());
}

#[contract(deadline = "10m")]
#[ignore = "needs ffmpeg"]
fn the_run_is_a_few_keys_away(app: &mut Session<Web>) {
    report(app);
    app.press("Tab");
    app.press("Enter");
    app.ensure(heading(DELETES).focused());
    app.press("/");
    app.press("Tab");
    app.ensure(link(format!("{DELETES}, fail")).focused());
    app.press("Tab");
    app.ensure(element().if_focused().inside(role(Role::Main)).visible());
}

#[contract(deadline = "10m", viewport = "375x667")]
#[ignore = "needs ffmpeg"]
fn on_a_phone_the_run_comes_first(app: &mut Session<Web>) {
    report(app);
    app.ensure(text("Likely cause").first().on_screen());
    app.click(button("Contracts"));
    app.click(link(format!("{SYNCS}, pass")));
    app.ensure(heading(SYNCS).on_screen());
}
