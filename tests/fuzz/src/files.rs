//! The parsers that read a file.

use std::fs;
use std::path::Path;

use uiproof_core::Verdict;
use uiproof_core::grammar::parse_line;
use uiproof_evidence::{JOURNAL, Journal, Recording, Report, Run};
use uiproof_host::{Config, Host};
use uiproof_script::{Inputs, Problem, Script, convert, vet};
use uiproof_support::Scratch;

use crate::Parser;
use crate::screens::{android_screen, engine_on};
use crate::texts::every_verb;

/// Gives `read` each input as a file of this name.
fn of_file(name: &'static str, seeds: &[&str], read: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Parser {
    let folder = Scratch::new().unwrap();
    Parser::new(seeds, move |bytes| {
        let file = folder.path().join(name);
        fs::write(&file, bytes).unwrap();
        read(&file)
    })
}

/// A script becomes valid Rust, or each of its problems names a line and a cause.
fn read_script(file: &Path) -> bool {
    // In no such folder rustfmt cannot start, which keeps this quick.
    let config = Config::empty("no such folder");
    let script = Script::load(file, &Inputs::default(), &config);
    let is_told = |problem: &Problem| problem.source.line > 0 && !problem.error.message.is_empty();
    match convert(&script, None, &config) {
        Ok(code) => assert!(syn::parse_file(&code).is_ok(), "{code}"),
        Err(problems) => assert!(!problems.is_empty() && problems.iter().all(is_told), "{problems:?}"),
    }
    script.problems.is_empty()
}

pub fn scripts() -> Parser {
    let files = [
        include_str!("../seeds/script.ad"),
        include_str!("../../e2e/flows/web/search.ad"),
        include_str!("../../e2e/flows/phone/sign-in.ad"),
    ];
    // One line that cannot be converted keeps a whole file from it, so these stand alone.
    let lines = include_str!("../seeds/foreign.ad").lines().chain(every_verb());
    of_file("script.ad", &Vec::from_iter(files.into_iter().chain(lines)), read_script)
}

pub fn flows() -> Parser {
    let files = [
        include_str!("../seeds/flow.yaml"),
        include_str!("../seeds/foreign.yaml"),
        include_str!("../../e2e/flows/phone/reference.yaml"),
        include_str!("../../e2e/flows/web/cart.yaml"),
    ];
    let commands = files.into_iter().flat_map(str::lines).filter(|line| line.starts_with("- ") && !line.ends_with(':'));
    of_file("flow.yaml", &Vec::from_iter(files.into_iter().chain(commands)), read_script)
}

/// Rust contracts, as `uiproof vet` reads them.
pub fn contracts() -> Parser {
    let host = Host::new(Config::empty("no such folder"));
    let seeds =
        [include_str!("../../../examples/shop/tests/contracts.rs"), include_str!("../../e2e/scratch/contracts.rs")];
    of_file("contracts.rs", &seeds, move |file| {
        let vetting = vet(&[file.to_owned()], &Inputs::default(), &host).unwrap();
        assert_eq!(vetting.verdict == Verdict::Pass, vetting.findings.is_empty());
        vetting.verdict != Verdict::Inconclusive
    })
}

pub fn configs() -> Parser {
    let files = [include_str!("../../e2e/stored/uiproof.toml"), include_str!("../../e2e/stored/every-platform.toml")];
    let tables = files.into_iter().flat_map(|file| file.split("\n\n"));
    of_file("uiproof.toml", &Vec::from_iter(files.into_iter().chain(tables)), |file| {
        Config::load(file).inspect_err(|error| assert!(!error.message.is_empty() && !error.hint.is_empty())).is_ok()
    })
}

/// The journal of a failure never reads as a pass, and no edit to it goes unseen.
pub fn journals() -> Parser {
    let evidence = Scratch::new().unwrap();
    let run = Run { name: "fuzzed".into(), ..Run::default() };
    let recording = Recording::start(evidence.path(), &Default::default(), &Default::default(), run).unwrap();
    let mut engine = engine_on(android_screen()).with_recorder(Box::new(recording));
    for line in ["ensure visible label=Save", "ensure absent label=Save --within 0s"] {
        drop(engine.run(&parse_line(line).unwrap().unwrap(), None));
    }
    let file = engine.finish().evidence.unwrap().join(JOURNAL);
    let (sound, head) = (fs::read_to_string(&file).unwrap(), Journal::verify(&file).unwrap().head);
    Parser::new(&[&sound], move |bytes| {
        let _kept_until_now = &evidence;
        fs::write(&file, bytes).unwrap();
        let Ok(journal) = Journal::verify(&file) else { return false };
        assert_ne!(journal.end.verdict, Verdict::Pass);
        assert!(!journal.flaws.is_empty() || (journal.head == head && journal.steps.len() == 2), "an edit went unseen");
        assert_eq!(Report::new(std::slice::from_ref(&file), Journal::read).counts().pass, 0);
        true
    })
}
