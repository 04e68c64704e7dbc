//! The HTML report, opened from disk and driven by uiproof's own contracts.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use uiproof::prelude::*;
use uiproof_core as core;
use uiproof_evidence::{Config, JOURNAL, Journal, Report, Run, find_journals, unstarted};
use uiproof_host::Plan;

use super::kit::{plan, play};
use crate::in_process::InProcess;

const MARKUP: &str = "<img src=x onerror=document.write(1)></script><h1>Injected</h1>";

/// The runs of the till that the report is about: two passes, a fail, a changed picture and one that was cut off.
fn till_runs(project: &InProcess) -> Vec<PathBuf> {
    let run = |plan: Plan, lines: &[&str]| {
        let mut session = project.open(plan);
        lines.iter().for_each(|line| drop(play(&mut session, line)));
        session.engine.finish().evidence.unwrap()
    };
    let (add, nine) = ("click 'label=\"Add tea\"'", "ensure visible 'text=\"Total: 9.00\"'");
    let small = |name| Plan { viewport: Some((400, 200)), ..plan(name) };
    let adds = run(Plan { description: "Adding tea doubles the total.".into(), ..small("adds_tea") }, &[add, nine]);
    let hostile = Plan {
        start: Some(format!("/?say={MARKUP}%1B[2J%E2%80%AE")),
        description: MARKUP.into(),
        ..small("shows_markup")
    };
    let fails = run(hostile, &[add, "snapshot", &format!("{nine} --within 0s")]);
    let cut = run(small("is_cut_off"), &[nine.replace("9.00", "4.50").as_str()]);
    let journal = std::fs::read_to_string(cut.join(JOURNAL)).unwrap();
    std::fs::write(cut.join(JOURNAL), &journal[..journal.len() - 10]).unwrap();

    struct Differs;
    impl core::VisualComparator for Differs {
        fn judge(
            &mut self,
            look: &core::VisualCheck,
            camera: &mut dyn core::Camera,
            files: &mut Vec<core::Attachment>,
            _: core::Deadline,
        ) -> core::Result<()> {
            let bytes = camera.shoot(&look.area)?.0.png;
            let file = |kind| core::Attachment { name: format!("till.{kind}.png"), bytes: bytes.clone() };
            files.extend(["expected", "actual", "diff"].map(file));
            Err(core::Error::new(core::Code::PictureDiffers, "the picture differs"))
        }
    }
    let mut session = project.open(small("looks_right"));
    session.engine = session.engine.with_comparator(Box::new(Differs));
    let look = core::Check {
        clause: core::Clause::Ensure,
        condition: core::Condition::Looks(Default::default()),
        within: None,
    };
    session.engine.run(&core::Command::Check(look), None).unwrap_err();
    [adds, fails, cut, session.engine.finish().evidence.unwrap()].map(|folder| folder.join(JOURNAL)).to_vec()
}

/// The evidence itself is gone by the time that the page is opened.
static PAGE: LazyLock<PathBuf> = LazyLock::new(|| {
    let site = Path::new(env!("CARGO_MANIFEST_DIR")).join("till");
    let project = InProcess::new(&format!(
        "[apps.till.web]\ndir = '{}'\n[evidence]\nlevel = 'audit'\nvideo = false",
        site.display()
    ));
    let mut journals = till_runs(&project);
    let device = core::DeviceInfo { platform: core::Platform::Android, ..Default::default() };
    let phone = Run { name: "pays::android".into(), device, ..Run::default() };
    let missing = core::Error::new(core::Code::DeviceUnavailable, "no phone is attached");
    journals.push(unstarted(project.root(), &Config::default(), phone, missing).evidence.unwrap().join(JOURNAL));
    // nextest runs each contract in a process of its own, and each builds the report.
    let test = std::env::var("NEXTEST_TEST_NAME").unwrap_or_default().replace(':', "_");
    Report::new(&journals, Journal::verify)
        .write(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("report #1{test}")))
        .unwrap()
});

pub fn from_disk(page: &Path) -> String {
    format!("file://{}", page.display()).replace('\\', "/").replace(' ', "%20").replace('#', "%23")
}

fn report(app: &mut Session<Web>) {
    app.goto(&from_disk(&PAGE));
    app.never(page_error());
    app.never(http_error());
}

pub fn pictures_are_drawn(app: &mut Session<Web>) -> bool {
    let decoded = "Promise.all([...document.images].map((image) => image.decode())).then((all) => all.length > 0)";
    app.eval(decoded).as_bool().unwrap()
}

#[contract(deadline = "5m")]
#[ensures(heading("shows_markup").visible())]
#[ensures(text("CHECK_FAILED").nth(0).visible())]
fn it_opens_on_the_worst_run_with_the_totals(app: &mut Session<Web>) {
    report(app);
    for total in ["1 Failed", "3 Inconclusive", "1 Passed", "functional: 1 of 2 passed", "visual: 0 of 1 passed"] {
        app.expect(button(total).visible());
    }
    assert!(pictures_are_drawn(app));
    assert!(app.requests().iter().all(|request| !request.url().contains("://")
        || request.url().starts_with("file:")
        || request.url().starts_with(&app.base_url())));
}

#[contract(deadline = "5m")]
#[ensures(text("No contract fits these filters.").visible())]
fn filters_narrow_the_list(app: &mut Session<Web>) {
    report(app);
    let shown = |count: usize| role(Role::Status).text(format!("{count} of 5 contracts"));
    app.click(button("3 Inconclusive"));
    app.ensure(shown(3));
    app.ensure(link("shows_markup, fail").gone());
    app.click(button(containing("visual:")));
    app.ensure(shown(1));
    app.click(button(containing("visual:")));
    app.select(combobox("Platform"), "android");
    app.ensure(text("no phone is attached").count(2));
    app.fill(textbox("Search"), "tea");
    app.ensure(shown(0));
}

#[contract(deadline = "5m", theme = "dark")]
#[ensures(heading("adds_tea").visible())]
fn a_step_shows_its_target_pictures_and_effect(app: &mut Session<Web>) {
    report(app);
    app.click(link("adds_tea, pass"));
    app.expect(text("Adding tea doubles the total.").visible());
    app.click(link(containing("Step 1: click")));
    for part in ["pointer, seen to arrive", "Total: 9.00\"", "Before", "After"] {
        app.expect(text(containing(part)).nth(0).visible());
    }
    app.expect(text(regex("^[~+] .*Total: 9.00")).visible());
    app.expect(image("Target").first().visible());
    assert!(pictures_are_drawn(app));
    app.click(text("All logs"));
    app.expect(text("added tea").nth(0).visible());
    app.click(text("All requests"));
    app.expect(text(regex("^404 +GET .*/missing-receipt$")).nth(0).visible());
    app.reload();
}

#[contract(deadline = "5m")]
fn the_slider_shows_the_picture_that_its_end_names(app: &mut Session<Web>) {
    report(app);
    app.click(link("looks_right, inconclusive"));
    assert!(pictures_are_drawn(app));
    let on_top = "{ const stack = document.querySelector('.stack'); stack.scrollIntoView({ block: 'center' });
        const { x, y, width, height } = stack.getBoundingClientRect();
        const layer = document.elementFromPoint(x + width / 2, y + height / 2);
        layer.textContent + ' ' + layer.querySelector('img').src.split('.').at(-2) }";
    for (end, shown) in [("100", "Actual actual"), ("0", "Expected expected")] {
        app.fill(role(Role::Slider).first(), end);
        let found = app.eval(on_top);
        app.ensure(holds(format!("{shown} is on top, and not {found:?}"), || found.as_str() == Some(shown)));
    }
    app.click(button("Enlarge Difference").first());
    app.ensure(image("Difference").inside(dialog("Difference")).visible());
    app.press("Escape");
    app.ensure(dialog("Difference").gone());
}

#[contract(deadline = "5m")]
#[ensures(text("the last line is cut off").visible())]
fn a_cut_off_run_says_so(app: &mut Session<Web>) {
    report(app);
    app.press("j");
    app.expect(heading("is_cut_off").visible());
    app.expect(link("is_cut_off, inconclusive").focused());
}

#[contract(deadline = "5m")]
#[never(heading("Injected").visible())]
fn an_apps_markup_and_escapes_stay_text(app: &mut Session<Web>) {
    report(app);
    app.click(text("All logs"));
    app.ensure(text(MARKUP).visible());
    app.ensure(text(format!("{MARKUP}\\u001b[2J\\u202e")).last().visible());
}

#[contract(deadline = "5m")]
#[case::light(Theme::Light, "rgb(255, 255, 255)", "rgb(20, 23, 28)")]
#[case::dark(Theme::Dark, "rgb(20, 23, 28)", "rgb(255, 255, 255)")]
fn it_follows_the_theme_until_it_is_switched(app: &mut Session<Web>, theme: Theme, first: &str, second: &str) {
    report(app);
    app.set_theme(theme);
    for colour in [first, second] {
        let drawn = app.eval("getComputedStyle(document.body).backgroundColor");
        app.ensure(holds(format!("the page is {colour}"), || drawn.as_str() == Some(colour)));
        app.click(button("Switch between light and dark"));
    }
}

#[contract(deadline = "10m")]
#[ensures(heading("contract_0777::web").visible().within(secs(60)))]
fn a_thousand_contracts_build_and_open(app: &mut Session<Web>) {
    let evidence = uiproof_support::Scratch::new().unwrap();
    for number in 0..1000 {
        let run = Run { name: format!("contract_{number:04}::web"), ..Run::default() };
        unstarted(
            evidence.path(),
            &Config::default(),
            run,
            core::Error::new(core::Code::AppUnavailable, "the app is down"),
        );
    }
    let journals = find_journals(&[evidence.path().into()]).unwrap();
    app.goto(&from_disk(&Report::new(&journals, Journal::verify).write(evidence.path()).unwrap()));
    app.expect(role(Role::Status).text("1000 of 1000 contracts").within(secs(60)));
    app.fill(textbox("Search"), "_0777");
}
