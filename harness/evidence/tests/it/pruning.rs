//! Which runs count as a contract's latest result, and that pruning keeps them.

use std::path::{Path, PathBuf};

use tempfile::tempdir;
use uiproof_core::*;
use uiproof_evidence::{Audit, *};

use crate::fake_device::*;

/// The process that [`batch`] starts, as contracts get a batch for each process. On its own, it runs one that passes.
#[test]
fn the_contracts_of_one_batch() {
    let own = tempdir().unwrap();
    let given = |name: &str, usual: &str| std::env::var(name).unwrap_or_else(|_| usual.to_owned());
    let evidence = PathBuf::from(given("BATCH_EVIDENCE", own.path().to_str().unwrap()));
    let config: Config = table(&given("BATCH_CONFIG", "{}"));
    for contract in given("BATCH_RUNS", "a:phone:pass").split(' ') {
        let [name, device, verdict] = contract.split(':').collect::<Vec<_>>()[..] else { panic!("{contract}") };
        let driver = if verdict == "inconclusive" { "" } else { "stage 1" }.to_owned();
        let run = Run { device: DeviceInfo { name: device.into(), driver, ..DeviceInfo::default() }, ..run(name) };
        let outcome = if verdict == "inconclusive" {
            unstarted(&evidence, &config, run, Error::new(Code::DeviceUnavailable, "no browser"))
        } else {
            let fake = FakeDevice::new();
            // Hashes do not shrink, however the tree is stored.
            let ballast = (0..given("BATCH_BALLAST", "0").parse().unwrap())
                .map(|n: u64| format!("{:x} ", n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
            fake.app().nodes.push(node(5, Role::Text, &ballast.collect::<String>()));
            conclude(
                fake.open_as(&evidence, &config, &Policy::default(), run),
                if verdict == "pass" { "Save" } else { "Saved" },
            )
        };
        assert_eq!(outcome.verdict.to_string(), verdict);
    }
}

fn batch(evidence: &Path, config: &str, runs: &str, ballast: u64) {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "pruning::the_contracts_of_one_batch"]).env_remove("NEXTEST_RUN_ID");
    child.env("BATCH_EVIDENCE", evidence).env("BATCH_CONFIG", config).env("BATCH_RUNS", runs);
    let output = child.env("BATCH_BALLAST", ballast.to_string()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

fn listed(journals: Vec<PathBuf>) -> String {
    let runs = journals.iter().map(|path| Journal::verify(path).unwrap());
    let mut runs: Vec<_> =
        runs.map(|run| format!("{}:{}:{}", run.header.name, run.header.device.name, run.end.verdict)).collect();
    runs.sort();
    runs.join(" ")
}

#[test]
fn a_run_replaces_only_the_result_on_its_own_device() {
    let evidence = tempdir().unwrap();
    for (runs, latest) in [
        ("a::inconclusive", "a::inconclusive"),
        ("a:phone:fail", "a:phone:fail"),
        ("a:chromium:pass", "a:chromium:pass a:phone:fail"),
        ("a:Firefox:inconclusive a:phone:pass", "a:Firefox:inconclusive a:chromium:pass a:phone:pass"),
        ("a:firefox:pass", "a:chromium:pass a:firefox:pass a:phone:pass"),
    ] {
        batch(evidence.path(), "{}", runs, 0);
        assert_eq!(listed(latest_journals(evidence.path()).unwrap()), latest);
    }
}

#[test]
fn a_latest_result_outlives_its_batch_until_it_is_replaced() {
    let evidence = tempdir().unwrap();
    let all = || listed(find_journals(&[evidence.path().into()]).unwrap());
    let again = |runs| batch(evidence.path(), r#"{"keep": 2}"#, runs, 0);
    again("a:phone:fail b:phone:fail c:phone:pass");
    (0..4).for_each(|_| again("b:phone:pass"));
    assert_eq!(all(), "a:phone:fail b:phone:pass b:phone:pass c:phone:pass");
    assert_eq!(Audit::of(&[evidence.path().into()]).unwrap().damaged(), 0);

    let spared = find_journals(&[evidence.path().into()]).unwrap().remove(1);
    std::fs::remove_dir_all(spared.parent().unwrap()).unwrap();
    assert_eq!(Audit::of(&[evidence.path().into()]).unwrap().damaged(), 1, "a removal by hand still shows");
    (0..3).for_each(|_| again("a:phone:pass b:phone:pass c:phone:pass"));
    assert_eq!(all(), ["a", "a", "b", "b", "c", "c"].map(|name| format!("{name}:phone:pass")).join(" "));
}

#[test]
fn batches_also_go_by_their_size() {
    let evidence = tempdir().unwrap();
    let config = r#"{"keep_megabytes": 1}"#;
    batch(evidence.path(), config, "a:phone:fail", 0);
    (0..4).for_each(|_| batch(evidence.path(), config, "b:phone:pass", 35_000));
    assert_eq!(listed(find_journals(&[evidence.path().into()]).unwrap()), "a:phone:fail b:phone:pass b:phone:pass");
}
