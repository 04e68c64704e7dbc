//! Long runs neither grow nor flake.

use std::time::Duration;

use uiproof_core::Deadline;
use uiproof_support::Process;
use uiproof_test_support::{comes_true, secs};

use super::processes::{SUITE, Watched};
use super::size;

const FIGURES: [&str; 5] = ["our KiB", "our open files", "all KiB", "all open files", "processes"];

/// How much each of [`FIGURES`] may grow in any run, and how much more for each unit of work.
type Limits = [(usize, usize); 5];

/// For each contract. Only memory may grow with their number, since the report keeps each result.
const CONTRACT_LIMITS: Limits = [(1024, 8), (4, 0), (32 << 10, 32), (80, 0), (4, 0)];
/// For each ten steps. A session keeps its steps and its latest trees, and its one tab keeps the pages it has left.
const AGENT_LIMITS: Limits = [(3 << 10, 16), (2, 0), (80 << 10, 256), (40, 0), (2, 0)];

/// The values of [`FIGURES`], after some units of work.
struct Sample {
    work: usize,
    figures: [usize; 5],
}

fn sample(project: &Watched, program: &str, work: usize) -> Sample {
    let all = project.processes();
    let ours = || all.iter().filter(|process| process.program() == program);
    let figures = [
        ours().map(|process| process.memory()).sum(),
        ours().map(|process| process.open_files()).sum(),
        all.iter().map(|process| process.memory()).sum(),
        all.iter().map(|process| process.open_files()).sum(),
        all.len(),
    ];
    Sample { work, figures }
}

/// What grew past its limit from the second quarter of the work to the last. The first is for warming up.
fn growth(samples: &[Sample], total: usize, limits: Limits) -> Vec<String> {
    let mut grown = Vec::new();
    for (column, (what, (slack, rate))) in FIGURES.into_iter().zip(limits).enumerate() {
        let [early, late] = [1, 3].map(|quarter| {
            let within = samples.iter().filter(|sample| sample.work * 4 / total == quarter);
            let mut values: Vec<usize> = within.map(|sample| sample.figures[column]).collect();
            values.sort();
            *values.get(values.len() / 2).expect("each quarter has a sample")
        });
        println!("{what}: {early} early, {late} late");
        if late > early + slack + rate * total / 2 {
            grown.push(format!("{what} grew from {early} to {late}"));
        }
    }
    grown
}

/// Runs the contract `soak` this many times in one process, and says what grew.
fn run_contracts(project: &Watched, total: usize) -> Vec<String> {
    let each = total / 2;
    let mut command = project.program(SUITE);
    command.args(["soak", "--nocapture", "--test-threads", "2", "--repeat", &each.to_string()]);
    // With a heap for each thread, glibc's own growth over the first hundred contracts would be as large as the limit.
    command.env("MALLOC_ARENA_MAX", "1");
    let (mut suite, mut samples) = (Process::spawn_collecting(command).unwrap(), Vec::new());
    let (deadline, mut cursor, mut done) = (secs(120 + 5 * total as u64), 0, 0);
    while suite.wait(Deadline::after(Duration::from_millis(100))).is_none() {
        assert!(!deadline.passed(), "it hangs: {}", suite.lines().tail(20));
        done += suite.lines().since(&mut cursor).iter().filter(|line| line.ends_with("step")).count();
        samples.push(sample(project, "endurance-suite", done));
    }
    let rate = format!("passed {each} of {each} runs");
    let all_passed = || suite.lines().since(&mut 0).concat().matches(&rate).count() == 2;
    assert!(done + 2 >= total, "{done} of {total} runs were seen");
    assert!(comes_true(secs(5), all_passed), "{}", suite.lines().tail(40));
    growth(&samples, total, CONTRACT_LIMITS)
}

#[test]
fn many_contracts_in_one_process() {
    assert_eq!(run_contracts(&Watched::web_shop(), size("ENDURE_CONTRACTS", 32)), [""; 0]);
}

mod thorough {
    use super::*;

    #[test]
    #[ignore = "tests the test; scripts/thorough runs it"]
    fn the_short_run_finds_a_small_leak() {
        let mut project = Watched::web_shop();
        project.set("ENDURE_LEAK", "1");
        let grown = run_contracts(&project, 32).concat();
        assert!(grown.contains("our KiB") && grown.contains("our open files"), "{grown}");
    }
}

#[test]
fn many_steps_in_one_agent_session() {
    let project = Watched::web_shop();
    let run = |arguments: &[&str]| project.uiproof(arguments).is(0, &[]);
    run(&["open", "/products"]);
    let round = |number: usize| {
        run(&["fill", "role=textbox label=Search", &format!("pot {number}")]);
        run(&["fill", "role=textbox label=Search", "Tea"]);
        run(&["press", "Enter"]);
        run(&["ensure", "count", "role=button label=Add", "2"]);
        run(&["click", "role=row has(text=Teapot) >> role=button"]);
        run(&["expect", "text", "role=status", "Teapot is in your cart"]);
        run(&["click", "role=link label=Cart"]);
        run(&["snapshot"]).says("Teapot");
        run(&["ensure", "absent", "role=alert"]);
        run(&["click", "role=link label=Products"]);
        sample(&project, "uiproof", number)
    };
    let rounds = size("ENDURE_STEPS", 120) / 10;
    // A session keeps its last 5,000 requests with their headers. Filling that first leaves only the growth that has no end.
    let fetches =
        "Promise.all(Array.from({ length: 50 }, (_, at) => fetch(`/products?${at}`).then(got => got.text())))";
    (0..(rounds / 5).min(100)).for_each(|_| drop(run(&["eval", &format!("{fetches}.then(all => all.length)")])));
    let samples: Vec<Sample> = (0..rounds).map(round).collect();
    run(&["close"]).says("pass");
    assert_eq!(growth(&samples, rounds, AGENT_LIMITS), [""; 0]);
}
