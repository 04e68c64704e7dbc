//! A contract that must not pass is run while something breaks at a random step. It must not pass, hang, leave a
//! process or a folder behind, or leave a journal that cannot be read.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use uiproof_core::Verdict;
use uiproof_evidence::{Journal, find_journals};
use uiproof_support::Process;
use uiproof_test_support::phones::Android;
use uiproof_test_support::{comes_true, program, secs};

use super::processes::{ProcessInfo, SUITE, Watched};
use super::{random, size};

/// The contract's deadline, and what gathering the evidence may take after it, with room for a busy machine.
const LONGEST: u64 = 15 + 25;
/// Most runs wait for a deadline, so more run at once than there are cores.
const AT_ONCE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill(Target),
    Freeze(Target),
    CtrlC,
    FullDisk,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Runner,
    Browser,
    Page,
    App,
    XServer,
    Adb,
    Daemon,
}

/// Each fault, and where it is injected: in a contract on a platform, or in an agent's session.
const KINDS: [(Fault, &str); 22] = {
    use {Fault::*, Target::*};
    [
        (Kill(Browser), "web"),
        (Freeze(Browser), "web"),
        (Kill(Page), "web"),
        (Freeze(Page), "web"),
        (Kill(App), "web"),
        (Freeze(App), "web"),
        (Kill(App), "desktop"),
        (Freeze(App), "desktop"),
        (Kill(XServer), "desktop"),
        (Freeze(XServer), "desktop"),
        (Kill(Adb), "android"),
        (Freeze(Adb), "android"),
        (Kill(Daemon), "agent"),
        (Freeze(Daemon), "agent"),
        (FullDisk, "web"),
        (FullDisk, "desktop"),
        (CtrlC, "web"),
        (CtrlC, "desktop"),
        (CtrlC, "android"),
        (Kill(Runner), "web"),
        (Kill(Runner), "desktop"),
        (Kill(Runner), "android"),
    ]
};

/// The contract's steps, through the command line.
const AGENT: &str = r#"
    step() { echo step; "$0" "$@"; }
    "$0" open sign_in --app shop --platform web && step fill label=Email member@example.test &&
        step fill label=Password battery-staple && step click 'role=button label="Sign in"' &&
        step ensure absent role=alert --within 1s && exit
    echo step; echo step; "$0" close; exit 1
"#;

/// Runs the rest with a small disk of its own, and then copies what is on it to where the test can read it.
const ON_SMALL_DISK: &str = r#"
    mkdir kept; mount --bind disk kept; mount -t tmpfs -o size=64m none disk; mkdir disk/temp
    "$0" "$@"; status=$?
    rm disk/filler; for _ in $(seq 100); do ls disk/temp | grep -qv '^uiproof-user-' || break; sleep 0.1; done
    cp -a disk/. kept; exit $status
"#;

impl Target {
    fn is(self, process: &ProcessInfo) -> bool {
        let is_browser = process.program().contains("chrom");
        match self {
            Target::Runner => process.program() == "endurance-suite",
            Target::Browser => is_browser && !process.command.contains("--type="),
            Target::Page => is_browser && process.command.contains("--type=renderer"),
            Target::App => process.program().starts_with("shop"),
            Target::XServer => process.program() == "Xvfb",
            Target::Daemon => process.program() == "uiproof" && process.command.contains(" daemon"),
            Target::Adb => false,
        }
    }
}

fn start(project: &Watched, (fault, place): (Fault, &str), case: &str, phone: Option<&Android>) -> Process {
    let mut command = project.program(if fault == Fault::FullDisk { "unshare" } else { "env" });
    match fault {
        Fault::FullDisk => command.args(["--map-root-user", "--mount", "sh", "-c", ON_SMALL_DISK]),
        // A test that runs in the background inherits an ignored SIGINT.
        _ => command.arg("--default-signal=INT"),
    };
    match place {
        "agent" => command.args(["sh", "-c", AGENT]).arg(program("uiproof")),
        _ => command.args([SUITE, "--nocapture", "--exact", &format!("must_not_pass::{case}::{place}")]),
    };
    command.envs(phone.into_iter().flat_map(Android::env));
    Process::spawn_collecting(command).unwrap()
}

/// Injects the fault, and gives the processes that it signalled.
fn inject(fault: Fault, project: &Watched, run: &Process, phone: Option<&Android>) -> Vec<ProcessInfo> {
    let (signal, target) = match fault {
        Fault::Kill(target) => ("KILL", target),
        Fault::Freeze(target) => ("STOP", target),
        Fault::CtrlC => ("INT", Target::Runner),
        Fault::FullDisk => {
            let filler = format!("/proc/{}/root{}", run.id(), project.path("disk/filler").display());
            if let Ok(mut file) = std::fs::File::create(filler) {
                (0..100_000).find(|_| file.write_all(&[0; 4096]).is_err()).expect("the disk is small");
            }
            return ProcessInfo::of(run.id()).into_iter().collect();
        }
    };
    let mut targets = project.processes();
    targets.retain(|process| target.is(process));
    targets.extend(phone.filter(|_| target == Target::Adb).and_then(|phone| ProcessInfo::of(phone.server_id())));
    targets.iter().for_each(|target| target.signal(signal));
    targets
}

/// How a run ended, if it ended as it should.
struct Ending {
    hit: bool,
    time: Duration,
    code: String,
}

fn run_with_fault(number: usize) -> Result<Ending, String> {
    let mut rng = random(number);
    let kind @ (fault, place) = KINDS[number % KINDS.len()];
    let (case, step, pause) = (*rng.pick(&["absent", "gone"]), 1 + rng.below(5), rng.below(150));
    let (project, phone) = (Watched::shop(), (place == "android").then(Android::start));
    let mut run = start(&project, kind, case, phone.as_ref());
    let lines = run.lines().clone();
    let wrong = |what: String| format!("run {number}, {fault:?} on {place} at step {step}: {what}\n{}", lines.tail(25));
    let steps = || lines.since(&mut 0).iter().filter(|line| line.ends_with("step")).count();

    if !comes_true(secs(120), || steps() > 0) {
        return Err(wrong("it did not start".into()));
    }
    let (began, deadline) = (Instant::now(), secs(LONGEST));
    comes_true(deadline, || steps() >= step || run.try_wait().is_some());
    // The fault lands anywhere within the step.
    run.wait(uiproof_core::Deadline::after(Duration::from_millis(pause as u64)));
    let targets = inject(fault, &project, &run, phone.as_ref());
    let status = run.wait(deadline).ok_or_else(|| wrong("it hangs".into()))?;
    let time = began.elapsed();
    if status.success() {
        return Err(wrong("it passed".into()));
    }
    if !comes_true(secs(30), || project.processes().is_empty() && project.leftover_folders().is_empty()) {
        return Err(wrong(format!("it left {:?} and {:?}", project.processes(), project.leftover_folders())));
    }
    let journals = find_journals(&[project.path("disk/evidence")]).map_err(|error| wrong(error.to_string()))?;
    let journal = Journal::verify(&journals[0]).map_err(|error| wrong(error.to_string()))?;
    match (journal.damage(), journal.end.verdict) {
        (Some(damage), _) => Err(wrong(format!("its journal is damaged: {damage}"))),
        (None, Verdict::Pass) => Err(wrong("its journal reads as a pass".into())),
        (None, _) => {
            let code = journal.end.error.map(|error| error.code.to_string()).unwrap_or_default();
            Ok(Ending { hit: !targets.is_empty(), time, code })
        }
    }
}

/// `ENDURE_FAULTS` is the number of runs, and `ENDURE_ONLY` repeats the one of that number.
#[test]
#[ignore = "needs adb, Xvfb and unshare; scripts/test runs it"]
fn no_fault_gives_a_pass_a_hang_or_leftovers() {
    let first = size("ENDURE_ONLY", 0);
    let end = if std::env::var_os("ENDURE_ONLY").is_some() { first + 1 } else { size("ENDURE_FAULTS", KINDS.len()) };
    let (next, results) = (AtomicUsize::new(first), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|n| *n < end) {
                    let result = run_with_fault(number);
                    results.lock().unwrap().push((KINDS[number % KINDS.len()], result));
                }
            });
        }
    });
    let results = results.into_inner().unwrap();
    for kind in KINDS {
        let runs = results.iter().filter(|(own, _)| *own == kind).filter_map(|(_, result)| result.as_ref().ok());
        let hit: Vec<_> = runs.filter(|run| run.hit).collect();
        let codes: std::collections::BTreeSet<_> = hit.iter().map(|run| &run.code).collect();
        let longest = hit.iter().map(|run| run.time).max().unwrap_or_default();
        println!("{kind:?}: hit {} runs, the longest {longest:.1?}, ending in {codes:?}", hit.len());
    }
    let wrong: Vec<&str> = results.iter().filter_map(|(_, result)| Some(result.as_ref().err()?.as_str())).collect();
    assert!(wrong.is_empty(), "{} of {} runs went wrong:\n\n{}", wrong.len(), results.len(), wrong.join("\n\n"));
    let hit = results.iter().filter(|(_, result)| result.as_ref().is_ok_and(|run| run.hit)).count();
    println!("{hit} of {} runs were hit before they ended", results.len());
    assert!(hit * 4 >= results.len() * 3, "most faults found no target");
}
