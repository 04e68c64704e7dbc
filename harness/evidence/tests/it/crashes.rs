//! A run that is killed, or runs out of room, keeps its finished steps and is no pass.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::tempdir;
use uiproof_core::{Code, Verdict};
use uiproof_evidence::{Config, Counts, Journal, Policy, Recording, Report, find_journals};

use crate::fake_device::*;

/// The run that the other tests start as a process. On its own, it shows that such a run would have passed.
#[test]
fn an_undisturbed_run_passes() {
    let own = tempdir().unwrap();
    let given = std::env::var_os("VICTIM_EVIDENCE");
    let evidence = given.as_ref().map_or(own.path(), Path::new);
    let clicks: usize = std::env::var("VICTIM_CLICKS").map_or(8, |clicks| clicks.parse().unwrap());
    let Ok(recording) = Recording::start(evidence, &Config::default(), &Policy::default(), run("victim")) else {
        return println!("\nverdict unstarted");
    };
    let mut engine = FakeDevice::new().wire(recording, &Policy::default(), None);
    for _ in 0..clicks {
        // As an agent would, it goes on after errors.
        let mark = engine.mark();
        if play(&mut engine, "click 'label=Save'").is_ok() {
            println!("\nclicked");
        }
        engine.forgive(mark);
    }
    let verdict = conclude(engine, "Save").verdict;
    println!("\nverdict {verdict}");
    assert!(given.is_some() || verdict == Verdict::Pass);
}

fn victim(evidence: &Path, clicks: usize, blocks: &str) -> Child {
    Command::new("sh")
        .args(["-c", r#"trap "" XFSZ; ulimit -f "$0"; exec "$@""#, blocks])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", "crashes::an_undisturbed_run_passes", "--nocapture"])
        .env("VICTIM_EVIDENCE", evidence)
        .env("VICTIM_CLICKS", clicks.to_string())
        .env_remove("LLVM_PROFILE_FILE")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Checks that the clicks that the run saw finish are on disk, and gives the journal.
fn assert_kept(evidence: &Path, said: &str) -> Journal {
    let run = Journal::verify(&find_journals(&[evidence.into()]).unwrap()[0]).unwrap();
    let clicks = run.steps.iter().filter(|step| step.verb == "click" && step.status == "ok");
    assert!(clicks.count() >= said.matches("clicked").count(), "steps are lost");
    assert_eq!(run.damage(), None);
    run
}

#[test]
fn sigkill_at_random_moments_loses_no_finished_step() {
    let mut seed: u64 = 0x5eed;
    for _ in 0..25 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let evidence = tempdir().unwrap();
        let mut child = victim(evidence.path(), usize::MAX, "unlimited");
        let (mut output, mut said) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        while said.matches("clicked").count() <= (seed >> 60) as usize {
            assert_ne!(output.read_line(&mut said).unwrap(), 0, "{said}");
        }
        // The kill lands anywhere within a step, not only just after one.
        (0..(seed >> 32) % 60_000).for_each(|turn| _ = std::hint::black_box(turn));
        child.kill().unwrap();
        child.wait().unwrap();
        output.read_to_string(&mut said).unwrap();
        let run = assert_kept(evidence.path(), &said);
        assert_eq!((run.end.verdict, run.end.error.unwrap().code), (Verdict::Inconclusive, Code::Interrupted));
    }
}

#[test]
fn running_out_of_room_at_any_size_is_never_a_pass() {
    for blocks in 0.. {
        let evidence = tempdir().unwrap();
        let said = victim(evidence.path(), 8, &blocks.to_string()).wait_with_output().unwrap().stdout;
        let said = String::from_utf8(said).unwrap();
        if said.contains("verdict pass") {
            assert!(blocks > 4 && assert_kept(evidence.path(), &said).flaws.is_empty());
            break;
        }
        if !said.contains("verdict unstarted") {
            assert!(said.contains("verdict inconclusive") && blocks < 100, "{said}");
            assert_kept(evidence.path(), &said);
        }
        let journals = find_journals(&[evidence.path().into()]).unwrap_or_default();
        assert_eq!(
            Report::new(&journals, Journal::read).counts(),
            Counts { inconclusive: journals.len(), ..Counts::default() }
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_was_full_for_a_moment_stops_the_run() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let recording = Recording::start(evidence.path(), &Config::default(), &Policy::default(), run("case")).unwrap();
    let trees = recording.folder().join("trees.jsonl");
    std::os::unix::fs::symlink("/dev/full", &trees).unwrap();
    let mut engine = fake.wire(recording, &Policy::default(), None);
    // Trees are written in the background, so a few more actions may be taken before the failure is known.
    let error = (0..100).find_map(|_| play(&mut engine, "click 'label=Save'").err()).unwrap();
    assert!(error.message.contains("No space left on device"), "{error}");
    std::fs::remove_file(&trees).unwrap();
    let inputs = fake.app().inputs;
    let outcome = conclude(engine, "Save");
    assert_eq!(fake.app().inputs, inputs, "no action follows lost evidence");
    assert_eq!(outcome.error.as_ref().unwrap().code, Code::EvidenceNotWritten);
    assert_eq!(journal(&outcome).end.verdict, Verdict::Inconclusive);
}
