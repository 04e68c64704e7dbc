//! Large tables, widgets over others, brief messages, several processes, and what each toolkit is known to misreport.

use std::time::Duration;

use uiproof_core::{
    Claim, Clause, Code, Command, Filter, Gesture, Locator, Output, Pattern, Read, Rect, Result, Role, State,
};
use uiproof_desktop::App;
use uiproof_engine::Engine;
use uiproof_support::Scratch;
use uiproof_test_support::{comes_true, secs};
use uiproof_tests_native::steps::*;

use super::{egui, gtk, launched, passes, qt};

fn cell(name: &str) -> Locator {
    Locator::named(Role::Cell, name)
}

fn reads(words: &str) -> Claim {
    Claim::Text(words.into())
}

/// Demands that a step goes wrong in one way, and goes on as if it had not been taken.
#[track_caller]
fn refused(app: &mut Engine, (code, words): (Code, &str), step: impl FnOnce(&mut Engine) -> Result<()>) {
    let mark = app.mark();
    let error = step(app).expect_err(words);
    assert!(error.code == code && error.message.contains(words), "{error:?}");
    app.forgive(mark);
}

#[track_caller]
fn denies(app: &mut Engine, (target, claim): (Locator, Claim), ending: (Code, &str)) {
    refused(app, ending, |app| app.judge(Clause::Ensure, target, claim, Some(Duration::ZERO)));
}

#[test]
#[ignore = "needs Xvfb and Qt; scripts/test runs it"]
fn qt_shows_only_what_is_drawn_and_uncovered() {
    for version in [5, 6] {
        let app = &mut launched(&qt(version, "traps"), Duration::from_secs(3)).unwrap();
        let on_screen = || Claim::Is(State::OnScreen, true);
        app.ensure(button("Draw"), on_screen()).unwrap();
        app.ensure(text("Under glass"), on_screen()).unwrap();
        app.ensure(button("Redraw all"), Claim::Visible).unwrap();
        denies(app, (button("Clear"), on_screen()), (Code::CheckFailed, "parked off screen"));
        denies(app, (text("hidden Views"), Claim::Visible), (Code::CheckFailed, "clipped away"));
        denies(app, (text("JSON"), Claim::Visible), (Code::CheckFailed, "but it is"));
        denies(app, (text("Under paint"), Claim::Visible), (Code::CheckFailed, "behind a panel"));
        app.ensure(text("Pale ink"), Claim::Visible).unwrap();
        denies(app, (text("No ink"), Claim::Visible), (Code::CheckFailed, "nothing is drawn in its place"));
        denies(app, (text("No ink"), Claim::Absent), (Code::CheckFailed, "still there"));
        refused(app, (Code::TargetHidden, "behind button \"Upper\""), |app| app.click(button("Lower")));

        let number = |app: &mut Engine| app.tree().map(|tree| tree[tree.find(&cell("Views")).unwrap()[0]].id).unwrap();
        let views = number(app);
        app.click(Filter::Node(views).into()).unwrap();
        assert_eq!(number(app), views);

        app.gesture(named("Mode"), Gesture::Select(vec!["JSON".into()])).unwrap();
        app.ensure(named("Mode"), value("JSON")).unwrap();
        app.click(Filter::Role(Role::Combobox).into()).unwrap();
        refused(app, (Code::TargetCovered, "an open menu"), |app| app.click(button("Count")));
    }
}

#[test]
#[ignore = "needs Xvfb and Qt; scripts/test runs it"]
fn words_are_judged_on_any_ground_and_under_another_window() {
    let app = &mut launched(&qt(6, "grounds"), Duration::from_secs(3)).unwrap();
    let blank = (Code::CheckFailed, "nothing is drawn in its place");
    for is_covered in [false, true] {
        if is_covered {
            app.click(button("Cover")).unwrap();
        }
        app.ensure(text("Ink"), Claim::Is(State::OnScreen, !is_covered)).unwrap();
        app.ensure(text("Ink on a gradient"), Claim::Visible).unwrap();
        denies(app, (text("No ink"), Claim::Visible), blank);
        denies(app, (text("No ink on a gradient"), Claim::Visible), blank);
        denies(app, (text("Ink on a photo"), Claim::Visible), (Code::PartialSnapshot, "a picture in its place"));
        app.ensure(text("Ink in a banner"), Claim::Visible).unwrap();
        denies(app, (text("No ink in a banner"), Claim::Visible), (Code::PartialSnapshot, "only a border"));
        app.ensure(button("Cover"), reads("Cover")).unwrap();
        let unlettered = (button("No ink on a button"), reads("No ink on a button"));
        denies(app, unlettered, (Code::PartialSnapshot, "only a border"));
        app.ensure(button("Ink beside an icon"), reads("Ink beside an icon")).unwrap();
        let icon = (Code::PartialSnapshot, "or an icon");
        denies(app, (button("No ink beside an icon"), reads("No ink beside an icon")), icon);
        for name in ["Folder", "Drive", "Trash"] {
            app.ensure(text(name), Claim::Visible).unwrap();
            denies(app, (text(&format!("No {name}")), Claim::Visible), icon);
        }
    }
}

#[test]
#[ignore = "needs Xvfb and Qt; scripts/test runs it"]
fn an_icon_or_a_round_border_is_not_taken_for_a_short_word() {
    let app = &mut launched(&qt(6, "short"), Duration::from_secs(3)).unwrap();
    let no_words = (Code::PartialSnapshot, "only a border or an icon");
    for (drawn, transparent) in [("7", "3"), ("42", "11"), ("OK", "No"), ("Add", "Cut"), ("9.5", "1.5")] {
        app.ensure(cell(drawn), Claim::Visible).unwrap();
        denies(app, (cell(transparent), Claim::Visible), no_words);
    }
    app.ensure(text("X"), Claim::Visible).unwrap();
    denies(app, (text("Go"), Claim::Visible), no_words);
}

/// Where each element is.
fn places(app: &mut Engine) -> Vec<Option<Rect>> {
    app.tree().unwrap().nodes().iter().map(|node| node.bounds).collect()
}

fn count(app: &mut Engine, target: Locator) -> usize {
    match app.step(Command::Read(Read::Count(target))).unwrap() {
        Output::Elements { found, .. } => found.len(),
        other => panic!("{other:?}"),
    }
}

#[test]
#[ignore = "needs Xvfb, GTK and Qt; scripts/test runs it"]
fn words_out_of_view_are_scrolled_to_and_the_view_is_put_back() {
    let blank = (Code::CheckFailed, "nothing is drawn in its place");
    for (app, has_cells) in [(gtk(3, "far"), true), (gtk(4, "far"), false), (qt(6, "far"), true)] {
        let app = &mut launched(&app, Duration::from_secs(10)).unwrap();
        app.gesture(text("Line 25"), Gesture::ScrollIntoView).unwrap();
        let before = places(app);
        for line in ["Line 1", "Line 49", "Line 60"] {
            app.ensure(text(line), Claim::Visible).unwrap();
        }
        denies(app, (text("Line 50"), Claim::Visible), blank);
        assert_eq!(count(app, Filter::Text(Pattern::Part("Line".into())).into()), 59);
        if has_cells {
            for name in ["item 79", "note 1", "note 100"] {
                app.ensure(cell(name), Claim::Visible).unwrap();
            }
            denies(app, (cell("item 80"), Claim::Visible), blank);
            denies(app, (cell("note 80"), Claim::Visible), blank);
        }
        assert_eq!(places(app), before);
    }

    let app = &mut launched(&egui(), Duration::from_secs(10)).unwrap();
    let before = places(app);
    app.ensure(text("Row 40"), Claim::Visible).unwrap();
    denies(app, (text("No ink"), Claim::Visible), blank);
    assert_eq!(places(app), before);
}

#[test]
#[ignore = "needs Xvfb and Qt; scripts/test runs it"]
fn a_qt_table_has_its_headers_and_scroll_bars_where_they_are_drawn() {
    for version in [5, 6] {
        let app = &mut launched(&qt(version, "far"), Duration::from_secs(10)).unwrap();
        let header = |row: &str| Locator::named(Role::RowHeader, row);
        app.ensure(header("90"), Claim::Visible).unwrap();
        // The wheel first brings this cell under the scroll bar.
        app.click(cell("note 60")).unwrap();
        app.ensure(cell("note 60"), Claim::Is(State::Selected, true)).unwrap();
        app.ensure(header("60"), Claim::Is(State::OnScreen, true)).unwrap();
        app.ensure(header("1"), Claim::Is(State::OnScreen, false)).unwrap();
        app.click(header("20")).unwrap();
        app.ensure(cell("item 20"), Claim::Is(State::Selected, true)).unwrap();
        app.click(Locator::named(Role::ColumnHeader, "2")).unwrap();
        app.ensure(cell("note 21"), Claim::Is(State::Selected, true)).unwrap();
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn a_far_row_that_a_gtk3_filter_hides_is_absent() {
    let app = &mut launched(&gtk(3, "filter"), Duration::from_secs(10)).unwrap();
    let fruit = || Locator::from(Filter::Role(Role::Option));
    app.ensure(text("Fruit 60"), Claim::Visible).unwrap();
    denies(app, (text("Fruit 60"), Claim::Absent), (Code::CheckFailed, "still there"));
    app.click(button("Hide two")).unwrap();
    for hidden in ["Fruit 40", "Fruit 60"] {
        denies(app, (text(hidden), Claim::Visible), (Code::CheckFailed, "hidden"));
        app.ensure(text(hidden), Claim::Absent).unwrap();
    }
    app.ensure(text("Fruit 59"), Claim::Visible).unwrap();
    app.judge(Clause::Ensure, fruit(), Claim::Count(58), Some(Duration::ZERO)).unwrap();
    denies(app, (fruit(), Claim::Count(60)), (Code::CheckFailed, ""));
    assert_eq!(count(app, fruit()), 58);
}

#[test]
#[ignore = "needs Xvfb, GTK and Qt; scripts/test runs it"]
fn a_list_that_does_not_scroll_or_is_not_drawn_again_proves_nothing() {
    let app = &mut launched(&gtk(3, "filter"), Duration::from_secs(10)).unwrap();
    app.click(button("Lock")).unwrap();
    denies(app, (text("Fruit 60"), Claim::Absent), (Code::CheckFailed, "still there"));
    denies(app, (text("Fruit 60"), Claim::Visible), (Code::PartialSnapshot, "did not scroll"));

    let app = &mut launched(&qt(6, "far"), Duration::from_secs(10)).unwrap();
    app.click(button("Stop drawing")).unwrap();
    denies(app, (text("Line 50"), Claim::Visible), (Code::PartialSnapshot, "did not draw"));
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn a_gtk_button_under_another_is_not_clicked() {
    for version in [3, 4] {
        let app = &mut launched(&gtk(version, "traps"), Duration::from_secs(2)).unwrap();
        refused(app, (Code::TargetHidden, "behind button \"Upper\""), |app| app.click(button("Lower")));
    }
}

#[test]
#[ignore = "needs Xvfb, GTK and Qt; scripts/test runs it"]
fn a_large_table_is_read_in_view_and_reached_anywhere() {
    for (app, total, far) in [(qt(6, "traps"), 500, "item 400"), (gtk(3, "rows"), 2000, "item 1700")] {
        passes(&app, |app| {
            let tree = app.tree()?;
            let items = tree.nodes().iter().find_map(|node| node.items).unwrap();
            assert!(items.total == Some(total) && items.present < 30, "{items}");
            denies(app, (cell("item 9000"), Claim::Absent), (Code::NotRuledOut, " rows of the table are drawn"));
            denies(app, (cell("item 300"), Claim::Absent), (Code::CheckFailed, "still there"));
            app.ensure(cell(far), Claim::Is(State::OnScreen, false))?;
            for name in [far, "item 2"] {
                app.click(cell(name))?;
                app.ensure(cell(name), Claim::Is(State::Selected, true))?;
            }
            Ok(())
        });
    }
}

/// No snapshot is taken while the message shows, so only the app's events can tell of it.
#[test]
#[ignore = "needs Xvfb, GTK and Qt; scripts/test runs it"]
fn a_message_of_100_ms_is_caught() {
    for mut app in [gtk(3, "traps"), gtk(4, "traps"), qt(6, "traps")] {
        let folder = Scratch::new().unwrap();
        app.cwd = Some(folder.path().into());
        let app = &mut launched(&app, Duration::from_secs(20)).unwrap();
        let flash = |app: &mut Engine| {
            app.click(button("Flash"))?;
            assert!(comes_true(secs(60), || std::fs::remove_file(folder.path().join("flashed")).is_ok()));
            Ok(())
        };
        let message = || text("Could not save");
        // On a busy machine this process may get no turn in that time.
        let is_expected = (0..10).any(|_| {
            flash(app).and_then(|()| app.judge(Clause::Expect, message(), Claim::Visible, Some(Duration::ZERO))).is_ok()
        });
        assert!(is_expected);
        app.ensure(message(), Claim::Gone).unwrap();
        app.judge(Clause::Never, message(), Claim::Visible, None).unwrap();
        let broken = (0..10).find_map(|_| flash(app).and_then(|()| app.ensure(button("Flash"), Claim::Visible)).err());
        assert_eq!(broken.map(|error| error.code), Some(Code::NeverViolated));
    }
}

#[test]
#[ignore = "needs Xvfb, zenity and Linux 6.15; scripts/test runs it"]
fn a_session_follows_the_processes_of_a_launcher() {
    let script = "zenity --info --text=First --ok-label=Next && { zenity --info --text=Aside --ok-label=Hide & \
                  exec zenity --question --text=Second; }";
    passes(&App::running(script), |app| {
        app.click(button("Next"))?;
        app.ensure(text("Second"), Claim::Visible)?;
        app.ensure(text("Aside"), Claim::Visible)?;
        app.click(button("Hide"))?;
        app.ensure(text("Aside"), Claim::Gone)?;
        app.ensure(text("First"), Claim::Gone)
    });
}

#[test]
#[ignore = "needs Xvfb, zenity and Linux 6.15; scripts/test runs it"]
fn a_launcher_that_goes_on_hides_no_crash() {
    let crashing = format!("/usr/bin/python3 '{}/reference/gtk.py' 3 traps", env!("CARGO_MANIFEST_DIR"));
    for (first, control, code, words) in [
        (crashing.as_str(), "Crash", Code::AppCrashed, "signal 6"),
        ("zenity --question --cancel-label=Refuse", "Refuse", Code::AppUnavailable, "status 1"),
    ] {
        let script = format!("{first}; zenity --info --text=Second");
        let mut app = launched(&App::running(script), Duration::from_secs(10)).unwrap();
        let error = app.click(button(control)).and_then(|()| app.ensure(text("Second"), Claim::Visible)).unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn what_a_toolkit_is_known_to_misreport_is_inconclusive() {
    let app = &mut launched(&gtk(4, "rows"), Duration::ZERO).unwrap();
    for claim in [Claim::Absent, Claim::Visible] {
        denies(app, (text("item 1"), claim), (Code::PartialSnapshot, "GtkTreeView"));
    }
    denies(app, (Filter::Role(Role::Combobox).into(), value("Small")), (Code::Unsupported, "GtkComboBox"));
    app.ensure(Locator::named(Role::Dialog, "Error"), Claim::Absent).unwrap();

    let app = &mut launched(&egui(), Duration::ZERO).unwrap();
    app.ensure(button("Locked"), Claim::Is(State::Enabled, false)).unwrap();
    for enabled in [true, false] {
        denies(app, (button("Count"), Claim::Is(State::Enabled, enabled)), (Code::Unsupported, "AccessKit"));
    }
}
