//! Our parsers, on mutations of sound input: none may panic, and what they accept must be usable.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use uiproof_core::{
    Activity, Adapter, Check, Clause, Command, Condition, Deadline, Delivery, DeviceInfo, Direction, Error, Event,
    Gesture, Operation, Picture, Result, Shot, Snapshot, Target, TreeSource, Verdict,
};
use uiproof_engine::{Engine, Settings};
use uiproof_evidence::{JOURNAL, Journal, Recording, Report, Run};
use uiproof_host::Config;
use uiproof_script::{Inputs, Script};
use uiproof_support::Scratch;
use uiproof_test_support::{Random, secs};

use super::{random, size};

const ANDROID: &str = include_str!("seeds/android.xml");
const LINES: &str = include_str!("../../../../../harness/core/tests/it/every-verb.ad");
/// What parsers tend to trip over, separated by `¦`.
const FRAGMENTS: &str = "\"¦'¦\\¦(¦)¦[¦]¦{¦}¦<¦>¦/¦\n¦\r\n¦\t¦ ¦\0¦\u{feff}¦é¦İ¦👩‍👩‍👧¦\u{202e}¦\\u¦\\ud800¦&#x¦&amp;¦${¦||¦>>¦=¦--¦-¦#¦: ¦*a¦\
    0¦-1¦1e999¦NaN¦0.0000001¦2147483648¦-9223372036854775808¦18446744073709551615¦99999999999999999999h¦null";

fn mutate(input: &mut Vec<u8>, other: &[u8], rng: &mut Random) {
    let span = |bytes: &[u8], rng: &mut Random| {
        let (start, longest) = (rng.below(bytes.len() + 1), 1 << rng.below(8));
        start..bytes.len().min(start + rng.below(longest + 1))
    };
    let place = span(input, rng);
    let fragment = FRAGMENTS.split('¦').nth(rng.below(FRAGMENTS.split('¦').count())).unwrap().bytes();
    match rng.below(7) {
        0 => drop(input.drain(place)),
        1 => drop(input.splice(place.start..place.start, fragment)),
        2 => drop(input.splice(place, other[span(other, rng)].to_vec())),
        3 => drop(input.splice(place.clone(), input[place].repeat(2 + rng.below(40)))),
        4 => drop(input.splice(place, [rng.below(256) as u8])),
        5 if rng.below(4) == 0 => input.truncate(place.start),
        // A number gives way to another, which leaves the rest sound.
        _ => {
            let start = input[place.start..].iter().position(u8::is_ascii_digit).map_or(0, |at| place.start + at);
            let length = input[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            drop(input.splice(start..start + length, fragment));
        }
    }
}

/// Tries `rounds` inputs, and goes on for `ENDURE_FUZZ_SECONDS`. `read` says whether the input was accepted.
fn fuzz(name: &str, seeds: &[&str], rounds: usize, mut read: impl FnMut(&[u8]) -> bool) {
    let (until, mut rng) = (secs(size("ENDURE_FUZZ_SECONDS", 0) as u64), random(0));
    assert!(seeds.iter().all(|seed| read(seed.as_bytes())), "a seed of {name} is refused");
    let mut pool: Vec<Vec<u8>> = seeds.iter().map(|seed| seed.as_bytes().to_vec()).collect();
    let (mut tried, mut accepted) = (0, 0);
    while tried < rounds || !until.passed() {
        let mut input = rng.pick(&pool).clone();
        for _ in 0..=rng.below(3) {
            let other = rng.pick(seeds).as_bytes();
            mutate(&mut input, other, &mut rng);
        }
        let Ok(is_accepted) = catch_unwind(AssertUnwindSafe(|| read(&input))) else {
            panic!("{name}, input {tried}: {:?}", String::from_utf8_lossy(&input));
        };
        tried += 1;
        accepted += usize::from(is_accepted);
        // Accepted inputs are mutated further, so that the search leaves the seeds behind.
        if is_accepted && input.len() < 20_000 {
            if pool.len() >= seeds.len() + 200 {
                pool.swap_remove(seeds.len() + rng.below(200));
            }
            pool.push(input);
        }
    }
    println!("{name}: {tried} inputs, {accepted} accepted");
    assert!(accepted < tried, "{name} accepts anything");
}

/// A screen that only sits there.
struct Still(DeviceInfo, Snapshot);

impl Still {
    fn engine() -> Engine {
        let screen = uiproof_phone::android::parse_dump(ANDROID.as_bytes()).unwrap();
        Engine::new(Box::new(Still(DeviceInfo::default(), screen)), Settings::default())
    }
}

impl Adapter for Still {
    fn device(&self) -> &DeviceInfo {
        &self.0
    }
    fn snapshot(&mut self, _: Deadline) -> Result<Snapshot> {
        Ok(self.1.clone())
    }
    fn events(&mut self, _: Duration, _: Deadline) -> Result<Vec<Event>> {
        Ok(Vec::new())
    }
    fn activity(&mut self, _: Deadline) -> Result<Activity> {
        Ok(Activity::Known(Vec::new()))
    }
    fn gesture(&mut self, _: Target<'_>, _: &Gesture, _: Deadline) -> Result<Delivery> {
        Err(Error::unsupported("input"))
    }
    fn drag(&mut self, _: Target<'_>, _: Target<'_>, _: Deadline) -> Result<Delivery> {
        Err(Error::unsupported("input"))
    }
    fn scroll(&mut self, _: Option<Target<'_>>, _: Direction, _: Deadline) -> Result<Delivery> {
        Err(Error::unsupported("input"))
    }
    fn operate(&mut self, _: &Operation, _: Deadline) -> Result<(Delivery, serde_json::Value)> {
        Err(Error::unsupported("input"))
    }
    fn screenshot(&mut self, _: Shot, _: Deadline) -> Result<Picture> {
        Err(Error::unsupported("pictures"))
    }
}

#[test]
fn selectors_and_lines() {
    let screen = uiproof_phone::android::parse_dump(ANDROID.as_bytes()).unwrap();
    let seeds: Vec<&str> = LINES.lines().filter(|line| !line.starts_with('#')).collect();
    fuzz("selectors and lines", &seeds, 3_000, |bytes| {
        let Ok(Some(command)) = uiproof_core::grammar::parse_line(&String::from_utf8_lossy(bytes)) else {
            return false;
        };
        for locator in command.locators() {
            drop((screen.find(locator), screen.nearest(locator, 3)));
        }
        assert!(!command.to_string().contains(['\n', '\u{1b}']), "a command is shown on one line");
        if let Ok(line) = uiproof_core::grammar::to_line(&command) {
            let again = uiproof_core::grammar::parse_line(&line).unwrap().unwrap();
            assert_eq!(uiproof_core::grammar::to_line(&again).unwrap(), line);
        }
        true
    });
}

fn fuzz_files(name: &str, seeds: &[&str]) {
    let folder = Scratch::new().unwrap();
    let (file, config) = (folder.path().join(name), Config::empty(folder.path()));
    fuzz(name, seeds, 500, |bytes| {
        fs::write(&file, bytes).unwrap();
        let script = Script::load(&file, &Inputs::default(), &config);
        // Converting starts rustfmt, which takes a hundred times as long as reading.
        if bytes.len() % 32 == 0 {
            drop(uiproof_script::convert(&script, None, &config));
        }
        script.problems.is_empty()
    });
}

#[test]
fn scripts() {
    fuzz_files("script.ad", &[include_str!("seeds/script.ad")]);
}

#[test]
fn flows() {
    fuzz_files("flow.yaml", &[include_str!("seeds/flow.yaml")]);
}

#[test]
fn tree_patterns() {
    let seeds = [
        "# uiproof tree 1\ntextbox \"Email\" = \"a@b\"\nswitch /wi.fi/ [checked]\nbutton \"Save\" [enabled]",
        "- document:\n  - list\n    text \"Tea \\u0026 honey\"\n\ttext /\\d+ €/",
    ];
    fuzz("tree patterns", &seeds, 1_000, |bytes| {
        let pattern = TreeSource::Inline(String::from_utf8_lossy(bytes).into_owned());
        let condition = Condition::MatchesTree { root: None, pattern };
        let check = Command::Check(Check { clause: Clause::Ensure, condition, within: Some(Duration::ZERO) });
        Still::engine().run(&check, None).map_or_else(|error| error.code.verdict() == Verdict::Fail, |_| true)
    });
}

#[test]
fn dumps() {
    let seeds = [ANDROID, include_str!("seeds/ios.json"), include_str!("seeds/ios.xml")];
    fuzz("dumps", &seeds, 1_000, |bytes| {
        let trees = [uiproof_phone::android::parse_dump(bytes), uiproof_phone::ios::parse_dump(bytes)];
        trees.iter().flatten().inspect(|tree| assert!(!tree.render().contains('\u{1b}'))).count() > 0
    });
}

#[test]
fn journals() {
    let evidence = Scratch::new().unwrap();
    let run = Run { name: "fuzzed".into(), ..Run::default() };
    let recording = Recording::start(evidence.path(), &Default::default(), &Default::default(), run).unwrap();
    let mut engine = Still::engine().with_recorder(Box::new(recording));
    for line in ["ensure visible label=Save", "ensure absent label=Save --within 0s"] {
        drop(engine.run(&uiproof_core::grammar::parse_line(line).unwrap().unwrap(), None));
    }
    let file = engine.finish().evidence.unwrap().join(JOURNAL);
    let (sound, head) = (fs::read_to_string(&file).unwrap(), Journal::verify(&file).unwrap().head);
    fuzz("journals", &[&sound], 200, |bytes| {
        fs::write(&file, bytes).unwrap();
        let Ok(journal) = Journal::verify(Path::new(&file)) else { return false };
        assert_ne!(journal.end.verdict, Verdict::Pass);
        assert!(!journal.flaws.is_empty() || (journal.head == head && journal.steps.len() == 2), "an edit went unseen");
        assert_eq!(Report::new(std::slice::from_ref(&file), Journal::read).counts().pass, 0);
        true
    });
}
