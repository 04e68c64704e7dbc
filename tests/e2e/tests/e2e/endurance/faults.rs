//! A contract that must not pass is run while something breaks at a random step. It must not pass, hang, leave a
//! process or a folder behind, or leave a journal that cannot be read.

use std::io::Write;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use uiproof_core::{Deadline, Verdict};
use uiproof_evidence::{Journal, find_journals};
use uiproof_support::Process;
use uiproof_test_support::phones::Android;
use uiproof_test_support::{comes_true, program, secs};

use super::processes::{ProcessInfo, SUITE, Watched};
use super::{random, size};

/// The contract's deadline, and what gathering the evidence may take after it, with room for a busy machine.
const LONGEST: u64 = 15 + 25;
/// A pause lifts the deadline. Then the look at the screen and the last check each have the time of one call to a device.
const PAUSED_LONGER: u64 = 60;
/// How many runs are at work at once. One that only waits for a frozen process does not count.
const AT_ONCE: usize = 4;
/// An ordinary test run has each fault in a step, and one in each of the other places.
const USUAL_RUNS: usize = IN_STEPS.len() + MOMENTS.len();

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

/// Where a fault is injected.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// Any step of a contract on this platform.
    Step(&'static str),
    /// Any step of an agent's session.
    Agent,
    LookAhead,
    PixelCheck,
    Pause,
    Upload,
}

type Kind = (Fault, Place);

const IN_STEPS: [Kind; 22] = {
    use {Fault::*, Target::*};
    let [web, desktop, android] = [Place::Step("web"), Place::Step("desktop"), Place::Step("android")];
    [
        (Kill(Browser), web),
        (Freeze(Browser), web),
        (Kill(Page), web),
        (Freeze(Page), web),
        (Kill(App), web),
        (Freeze(App), web),
        (Kill(App), desktop),
        (Freeze(App), desktop),
        (Kill(XServer), desktop),
        (Freeze(XServer), desktop),
        (Kill(Adb), android),
        (Freeze(Adb), android),
        (Kill(Daemon), Place::Agent),
        (Freeze(Daemon), Place::Agent),
        (FullDisk, web),
        (FullDisk, desktop),
        (CtrlC, web),
        (CtrlC, desktop),
        (CtrlC, android),
        (Kill(Runner), web),
        (Kill(Runner), desktop),
        (Kill(Runner), android),
    ]
};

/// The moments of a web contract that a fault in a random step would seldom or never hit.
const MOMENTS: [Place; 4] = [Place::LookAhead, Place::PixelCheck, Place::Pause, Place::Upload];

/// Each fault with each place that it is injected in.
fn kinds() -> Vec<Kind> {
    let on_web = Vec::from_iter(IN_STEPS.iter().filter(|(_, place)| *place == Place::Step("web")).map(|kind| kind.0));
    // The moments take turns, each from another fault on, so that a short run has some of each.
    let round = |first: usize| MOMENTS.iter().zip(on_web.iter().cycle().skip(first).step_by(2));
    let in_moments = (0..on_web.len()).flat_map(round).map(|(place, fault)| (*fault, *place));
    // A contract on a small disk of its own cannot be reached from outside, to end its pause.
    let in_moments = in_moments.filter(|kind| *kind != (Fault::FullDisk, Place::Pause));
    IN_STEPS.into_iter().chain(in_moments).collect()
}

impl Place {
    /// The names of the contracts that lead there, and how many steps they announce on the way.
    fn contracts(self) -> (Vec<String>, usize) {
        let (name, cases, steps): (_, &[&str], _) = match self {
            Place::Step(_) | Place::Agent => ("must_not_pass", &["absent", "gone"], 5),
            Place::LookAhead => ("looks_ahead", &["absent", "text"], 8),
            Place::PixelCheck => ("checks_pixels", &["absent", "visible"], 1),
            Place::Pause => ("pauses", &["absent", "gone"], 1),
            Place::Upload => ("uploads", &["field", "chooser", "dropped"], 2),
        };
        let platform = if let Place::Step(platform) = self { platform } else { "web" };
        (cases.iter().map(|case| format!("{name}::{case}::{platform}")).collect(), steps)
    }
}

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
            Target::App => process.program().starts_with("shop") || process.program() == "endurance-app",
            Target::XServer => process.program() == "Xvfb",
            Target::Daemon => process.program() == "uiproof" && process.command.contains(" daemon"),
            Target::Adb => false,
        }
    }
}

fn start(project: &Watched, (fault, place): Kind, contract: &str, phone: Option<&Android>) -> Process {
    let mut command = project.program(if fault == Fault::FullDisk { "unshare" } else { "env" });
    match fault {
        Fault::FullDisk => command.args(["--map-root-user", "--mount", "sh", "-c", ON_SMALL_DISK]),
        // A test that runs in the background inherits an ignored SIGINT.
        _ => command.arg("--default-signal=INT"),
    };
    match place {
        Place::Agent => command.args(["sh", "-c", AGENT]).arg(program("uiproof")),
        _ => command.args([SUITE, "--nocapture", "--exact", contract]),
    };
    command.envs((place == Place::Pause).then_some(("UIPROOF_PAUSE", "1")));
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

/// Looks at a paused contract's screen and lets it go on, as a person would, until it has ended.
fn end_pauses(project: &Watched, run: &mut Process, deadline: Deadline) {
    let (mut cursor, mut looks) = (0, 1);
    comes_true(deadline, || {
        // It pauses once more after a verdict that is no pass.
        for _ in run.lines().since(&mut cursor).iter().filter(|line| line.starts_with("PAUSED")) {
            let verbs = std::iter::repeat_n("snapshot", std::mem::take(&mut looks)).chain(["close"]);
            verbs.for_each(|verb| drop(uiproof_support::run(project.command(verb), deadline)));
        }
        run.try_wait().is_some()
    });
}

/// How a run ended, if it ended as it should.
struct Ending {
    hit: bool,
    time: Duration,
    code: String,
}

/// One of the [`AT_ONCE`] turns to work. Dropping it lets the next run start.
struct Turn(Sender<()>);

impl Drop for Turn {
    fn drop(&mut self) {
        _ = self.0.send(());
    }
}

fn run_with_fault(number: usize, kind @ (fault, place): Kind, turn: Turn) -> Result<Ending, String> {
    let (mut rng, (contracts, steps)) = (random(number), place.contracts());
    let (contract, step, pause) = (rng.pick(&contracts), 1 + rng.below(steps), rng.below(150));
    let project = if MOMENTS.contains(&place) { Watched::tasks() } else { Watched::shop() };
    let phone = (place == Place::Step("android")).then(Android::start);
    let mut run = start(&project, kind, contract, phone.as_ref());
    let lines = run.lines().clone();
    let wrong = |what: String| {
        let report = format!("run {number}, {kind:?} at step {step} of {contract}: {what}\n{}", lines.tail(25));
        // A long run tells of it at once.
        println!("{report}\n");
        report
    };
    let steps = || {
        let in_app = std::fs::read_to_string(project.path("steps")).unwrap_or_default().lines().count();
        in_app + lines.since(&mut 0).iter().filter(|line| line.ends_with("step") || line.starts_with("PAUSED")).count()
    };

    comes_true(secs(120), || steps() > 0 || run.try_wait().is_some());
    if !comes_true(secs(5), || steps() > 0) {
        return Err(wrong("it did not get there".into()));
    }
    let (began, deadline) = (Instant::now(), secs(LONGEST + if place == Place::Pause { PAUSED_LONGER } else { 0 }));
    comes_true(deadline, || steps() >= step || run.try_wait().is_some());
    // The fault lands anywhere within the step.
    run.wait(Deadline::after(Duration::from_millis(pause as u64)));
    let targets = inject(fault, &project, &run, phone.as_ref());
    project.write("injected", "");
    let _turn = Some(turn).filter(|_| !matches!(fault, Fault::Freeze(_)));
    if place == Place::Pause {
        end_pauses(&project, &mut run, deadline);
    }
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
    let (kinds, first) = (kinds(), size("ENDURE_ONLY", 0));
    let end = if std::env::var_os("ENDURE_ONLY").is_some() { first + 1 } else { size("ENDURE_FAULTS", USUAL_RUNS) };
    let (give_back, turns) = channel();
    (0..AT_ONCE).for_each(|_| give_back.send(()).unwrap());
    let results: Vec<_> = std::thread::scope(|scope| {
        let begin = |number: usize| {
            turns.recv().unwrap();
            let (kind, turn) = (kinds[number % kinds.len()], Turn(give_back.clone()));
            scope.spawn(move || (kind, run_with_fault(number, kind, turn)))
        };
        let runs: Vec<_> = (first..end).map(begin).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    for kind in kinds.into_iter().filter(|kind| results.iter().any(|(own, _)| own == kind)) {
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
