//! What a run leaves behind, how damage to it is found, and how it ages.

use std::fs;
use std::path::Path;
use std::time::Duration;

use tempfile::tempdir;
use uiproof_core::*;
use uiproof_evidence::{Audit, *};

use crate::fake_device::*;

fn audited(fake: &FakeDevice, evidence: &Path, config: &str) -> Outcome {
    let policy = table(r#"{"evidence": "audit"}"#);
    conclude(fake.open_as(evidence, &table(config), &policy, run("case::web")), "Save")
}

#[test]
fn a_pass_leaves_its_steps_and_each_node_once() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let engine = fake.open(evidence.path());
    fake.log("saving");
    let run = journal(&conclude(engine, "Save"));
    assert_eq!((run.end.verdict, run.flaws.len()), (Verdict::Pass, 0));
    assert!(run.folder.ends_with("case/web"));
    let click = &run.steps[1];
    assert_eq!((&*click.command, &*click.status, click.route), ("click button \"Save\"", "ok", Some(Route::Pointer)));
    assert_eq!(click.source.as_ref().unwrap().to_string(), "case.rs:7");
    assert_eq!(click.target.as_ref().unwrap().label, "button \"Save\"");
    assert_eq!(click.since.logs[0].text, "saving");
    assert_eq!(run.end.since.effect.as_ref().unwrap().changes, [r#"~ text "0 inputs" → text "1 inputs""#]);
    assert_eq!(files(&run.folder).len(), 2, "the journal and the trees");
    let [before, last] = [&click.before, &run.end.tree].map(|tree| run.tree(tree.as_ref().unwrap()).unwrap());
    assert_eq!((&*before[0].text, last.nodes()), ("0 inputs", &*fake.app().nodes));
    assert_eq!(text(run.folder.join("trees.jsonl")).matches("Delete").count(), 1);
}

#[test]
fn any_other_verdict_leaves_files_to_read() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let recording = Recording::start(evidence.path(), &Config::default(), &Policy::default(), run("case::web"));
    let engine = fake.wire(recording.unwrap().with_app_output(|| "listening".into()), &Policy::default(), None);
    fake.log("saving");
    let request =
        Request { method: "POST".into(), url: "/save".into(), status: Some(500), millis: 3, ..Request::default() };
    fake.app().events.push(Event::Request(request));
    let run = journal(&conclude(engine, "Saved"));
    assert_eq!((run.end.verdict, run.flaws.len()), (Verdict::Fail, 0));
    for (file, part) in [
        ("steps.txt", "CHECK_FAILED: expected button \"Saved\" to be visible"),
        ("tree.txt", "button \"Delete\""),
        ("diff.txt", "click button \"Save\"\n\n~ text \"0 inputs\" → text \"1 inputs\""),
        ("logs.txt", "console info: saving"),
        ("requests.txt", "POST /save → 500"),
        ("app.txt", "listening"),
        ("screenshot.png", "PNG"),
    ] {
        assert!(text(run.folder.join(file)).contains(part), "{file} lacks {part}");
    }
}

#[test]
fn git_sees_no_evidence_and_still_sees_the_users_files() {
    let project = tempdir().unwrap();
    let git = |args: &[&str]| std::process::Command::new("git").args(args).current_dir(&project).output().unwrap();
    git(&["init"]);
    fs::write(project.path().join("mine.txt"), "").unwrap();
    conclude(FakeDevice::new().open(&project.path().join("out")), "Saved");
    conclude(FakeDevice::new().open(project.path()), "Saved");
    assert_eq!(String::from_utf8_lossy(&git(&["status", "--porcelain"]).stdout), "?? mine.txt\n");
}

#[test]
fn a_run_that_could_not_start_is_journalled() {
    let evidence = tempdir().unwrap();
    let error = Error::new(Code::DeviceUnavailable, "no browser");
    let run = journal(&unstarted(evidence.path(), &Config::default(), run("../../up::con"), error));
    assert_eq!((run.end.verdict, run.flaws.len()), (Verdict::Inconclusive, 0));
    assert!(text(run.folder.join("steps.txt")).contains("DEVICE_UNAVAILABLE: no browser"));
    assert_eq!(run.folder.parent().unwrap().parent(), current_batch(evidence.path()).as_deref());
}

#[test]
fn each_kind_of_damage_is_found_and_unmakes_the_pass() {
    fn lines(folder: &Path, change: impl Fn(&mut Vec<String>)) {
        let mut lines = text(folder.join(JOURNAL)).split_inclusive('\n').map(str::to_owned).collect();
        change(&mut lines);
        fs::write(folder.join(JOURNAL), lines.concat()).unwrap();
    }
    fn tree(folder: &Path) -> std::path::PathBuf {
        folder.join("trees.jsonl")
    }
    type Damage = fn(&Path);
    let cases: [(&str, Damage); 12] = [
        ("line 3 was edited", |run| lines(run, |lines| lines[2] = lines[2].replace("Save", "Sane"))),
        ("line 1 was edited", |run| lines(run, |lines| lines[0] = lines[0].replace("shop", "ship"))),
        ("line before it was removed", |run| lines(run, |lines| drop(lines.remove(2)))),
        ("line 2 was edited", |run| lines(run, |lines| lines.swap(1, 2))),
        ("out of place", |run| lines(run, |lines| lines.push(lines[1].clone()))),
        ("the verdict is missing", |run| lines(run, |lines| drop(lines.pop()))),
        ("last line is cut off", |run| lines(run, |lines| _ = lines[4].pop())),
        ("first line is missing", |run| lines(run, Vec::clear)),
        ("has version 3", |run| lines(run, |lines| lines[0] = lines[0].replace("\"version\":2", "\"version\":3"))),
        (".jsonl\" is missing", |run| fs::remove_file(tree(run)).unwrap()),
        ("edited or cut off", |run| fs::write(tree(run), text(tree(run)).replace("Save", "Sane")).unwrap()),
        ("\"screenshot.png\" was added", |run| fs::write(run.join("screenshot.png"), "").unwrap()),
    ];
    for (flaw, damage) in cases {
        let evidence = tempdir().unwrap();
        let folder = conclude(FakeDevice::new().open(evidence.path()), "Save").evidence.unwrap();
        let audit = || Audit::of(&[evidence.path().into()]).unwrap();
        assert_eq!((audit().runs.len(), audit().damaged()), (1, 0));
        damage(&folder);
        assert!(audit().to_string().contains(flaw), "no `{flaw}` in\n{}", audit());
        let counts = Report::new(&[folder.join(JOURNAL)], Journal::verify).counts();
        assert_eq!(counts, Counts { inconclusive: 1, ..Counts::default() }, "{flaw}");
    }
}

#[test]
fn the_history_shows_a_run_that_was_removed_or_swapped_for_another() {
    let evidence = tempdir().unwrap();
    let [failed, passed] = ["Saved", "Save"].map(|name| conclude(FakeDevice::new().open(evidence.path()), name));
    fs::remove_dir_all(failed.evidence.as_ref().unwrap()).unwrap();
    fs::rename(passed.evidence.unwrap(), failed.evidence.unwrap()).unwrap();
    let audit = Audit::of(&[evidence.path().into()]).unwrap().to_string();
    assert!(audit.contains("the journal was replaced") && audit.contains("journal.jsonl is missing"), "{audit}");
}

#[test]
fn a_journal_that_travelled_through_windows_is_intact() {
    let evidence = tempdir().unwrap();
    let outcome = conclude(FakeDevice::new().open(evidence.path()), "Save");
    let file = outcome.evidence.as_ref().unwrap().join(JOURNAL);
    fs::write(&file, format!("\u{feff}{}", text(&file).replace('\n', "\r\n"))).unwrap();
    assert_eq!(journal(&outcome).end.verdict, Verdict::Pass);
}

#[test]
fn old_batches_go_unless_in_use_and_their_history_stays() {
    let evidence = tempdir().unwrap();
    let open = || {
        let run = Run { agent: true, ..run("session") };
        FakeDevice::new().open_as(evidence.path(), &table(r#"{"keep": 2}"#), &Policy::default(), run)
    };
    let in_use = open();
    let mut kept = Vec::new();
    // A process that another test forks holds our locks until it has started, so one more round may be needed.
    while kept.len() < 5 || find_journals(&[evidence.path().into()]).unwrap().len() > 3 {
        kept.push(conclude(open(), "Save").evidence.unwrap());
        assert!(kept.len() < 30, "old batches stay");
    }
    assert!(kept.last().unwrap().exists() && !kept[0].exists());
    assert_eq!(journal(&conclude(in_use, "Save")).flaws, [""; 0]);
    let history = History::read(&[evidence.path().into()], Duration::from_secs(3600)).unwrap();
    assert_eq!((history.contracts[0].runs, history.contracts[0].passed), (kept.len() + 1, kept.len() + 1));
    assert_eq!(Audit::of(&[evidence.path().into()]).unwrap().damaged(), 0);
}

#[test]
fn history_counts_verdicts_flips_and_decisions() {
    let evidence = tempdir().unwrap();
    let outcomes = ["Save", "Save", "Saved"].map(|name| conclude(FakeDevice::new().open(evidence.path()), name));
    drop(FakeDevice::new().open(evidence.path()));
    for approved in [true, true, false] {
        let file = outcomes[2].evidence.as_ref().unwrap().join("home.review.json");
        note_decision(&file, &Decision { subject: "home".into(), approved }).unwrap();
    }
    let history = History::read(&[evidence.path().into()], Duration::from_secs(3600)).unwrap();
    let [of] = &history.contracts[..] else { panic!("{history}") };
    assert_eq!((of.runs, of.passed, of.failed, of.inconclusive), (4, 2, 1, 1));
    assert_eq!((of.flips, of.repeats, of.approved, of.rejected), (2, 3, 2, 1));
    assert!(history.to_string().contains("runs 4, passed 50%, flaky contracts 1 of 1"), "{history}");

    let day = files(&evidence.path().join("history")).into_iter().find(|file| !file.ends_with(".gitignore")).unwrap();
    let old = tempdir().unwrap();
    fs::write(old.path().join(day.file_name().unwrap()), text(&day).replace("\"at\":\"20", "\"at\":\"19")).unwrap();
    assert_eq!(History::read(&[old.path().into()], Duration::from_secs(3600)).unwrap().contracts, []);
}

#[test]
fn the_audit_level_pictures_each_action_and_keeps_the_devices_video() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    fake.app().has_recorder = true;
    let run = journal(&audited(&fake, evidence.path(), r#"{"level": "default"}"#));
    assert_eq!((run.header.level, run.end.verdict, run.flaws.len()), (Level::Audit, Verdict::Pass, 0));
    assert_eq!(run.steps[1].shot_before.as_ref().unwrap().outline, fake.app().nodes[1].bounds);
    assert!(run.folder.join(&run.steps[1].shot_after.as_ref().unwrap().path).is_file());
    assert_eq!(text(run.folder.join(run.end.video.unwrap())), "the device's video");
}

#[test]
#[ignore = "needs ffmpeg; scripts/test runs it"]
fn without_a_recorder_the_video_is_made_from_the_screenshots() {
    let evidence = tempdir().unwrap();
    let run = journal(&audited(&FakeDevice::new(), evidence.path(), "{}"));
    assert_eq!((run.end.error, run.flaws.len()), (None, 0));
    let mut probe = std::process::Command::new("ffprobe");
    probe.args(["-v", "error", "-show_entries", "stream=width,height,duration", "-of", "csv=p=0"]);
    let said = String::from_utf8(probe.arg(run.folder.join("video.mp4")).output().unwrap().stdout).unwrap();
    assert!(said.trim().strip_prefix("200,400,").unwrap().parse::<f64>().unwrap() >= 2.0, "{said}");
}

#[test]
fn an_audit_without_its_pictures_is_inconclusive() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    fake.app().has_no_camera = true;
    let outcome = audited(&fake, evidence.path(), r#"{"video": false}"#);
    assert_eq!(outcome.error.as_ref().unwrap().code, Code::EvidenceNotWritten);
    assert_eq!(journal(&outcome).end.verdict, Verdict::Inconclusive);
}

#[test]
fn a_second_set_of_attachments_stays_together() {
    struct Attaches;
    impl VisualComparator for Attaches {
        fn judge(
            &mut self,
            _: &VisualCheck,
            _: &mut dyn Camera,
            files: &mut Vec<Attachment>,
            _: Deadline,
        ) -> Result<()> {
            files.extend(
                ["home.actual.png", "home.review.json"].map(|name| Attachment { name: name.into(), bytes: vec![1] }),
            );
            Ok(())
        }
    }
    let evidence = tempdir().unwrap();
    let mut engine = FakeDevice::new().open(evidence.path()).with_comparator(Box::new(Attaches));
    let check = Command::Check(Check {
        clause: Clause::Ensure,
        condition: Condition::Looks(VisualCheck::default()),
        within: None,
    });
    (0..2).for_each(|_| drop(engine.run(&check, None).unwrap()));
    let run = journal(&engine.finish());
    assert_eq!(run.steps[1].attachments, ["home.actual.png", "home.review.json"]);
    assert_eq!(run.steps[2].attachments, ["step-2/home.actual.png", "step-2/home.review.json"]);
    assert_eq!((run.end.layers[&Layer::Visual], run.flaws.len()), (Verdict::Pass, 0));
}
