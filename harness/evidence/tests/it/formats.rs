//! The files in `tests/formats` were written by the version of each format that their folder names.
//! Every later release must still open them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tempfile::tempdir;
use uiproof_core::{Code, Verdict};
use uiproof_evidence::{Audit, History, Journal, Question, Report, find_journals};

use crate::fake_device::*;
use crate::policy::{agent, next_question};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/v1").join(name)
}

/// Whether `new` has all that `old` has. Keys may be added.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn the_journal_and_its_trees() {
    let audit = Audit::of(&[stored("")]).unwrap();
    assert_eq!((audit.runs.len(), audit.damaged()), (1, 0), "{audit}");
    let run = Journal::verify(&find_journals(&[stored("")]).unwrap()[0]).unwrap();
    assert_eq!((run.end.verdict, run.end.error.as_ref().unwrap().code), (Verdict::Fail, Code::CheckFailed));
    let click = run.steps.iter().find(|step| step.verb == "click").unwrap();
    assert_eq!(click.notes, ["approved by ci"]);
    let tree = run.tree(click.before.as_ref().unwrap()).unwrap();
    let target = tree.position(click.target.as_ref().unwrap().id).unwrap();
    assert_eq!(tree.describe(target), r#"button "Add tea""#);
}

#[test]
fn the_journal_of_version_2() {
    let folder = [stored("../v2")];
    let audit = Audit::of(&folder).unwrap();
    assert_eq!((audit.runs.len(), audit.damaged()), (1, 0), "{audit}");
    let run = Journal::verify(&find_journals(&folder).unwrap()[0]).unwrap();
    assert_eq!((run.header.version, run.end.verdict), (2, Verdict::Fail));
    for step in run.steps.iter().filter(|step| step.target.is_some()) {
        let (tree, target) = (run.tree(step.before.as_ref().unwrap()).unwrap(), step.target.as_ref().unwrap());
        let at = tree.position(target.id).unwrap();
        assert_eq!((tree.describe(at), tree[at].bounds), (target.label.clone(), target.bounds));
    }
    assert_eq!(run.steps[2].since.effect.as_ref().unwrap().changes, [r#"~ text "0 inputs" → text "1 inputs""#]);
    assert_eq!(run.steps[3].changes.as_deref().unwrap(), [r#"+ status "Saved""#]);
    assert!(run.tree(run.steps[3].before.as_ref().unwrap()).unwrap().partial);
}

#[test]
fn the_history_and_its_summary() {
    let history = History::read(&[stored("history")], Duration::MAX).unwrap();
    assert_eq!((history.contracts[0].failed, history.contracts[0].approved, history.unreadable), (1, 1, 0));
    let history = serde_json::to_string(&history).unwrap();
    assert!(keeps(&table(&history), &table(&text(stored("history.json")))), "{history}");
}

#[test]
fn the_reports() {
    let out = tempdir().unwrap();
    Report::new(&find_journals(&[stored("")]).unwrap(), Journal::verify).write(out.path()).unwrap();
    let [new, mut old]: [Value; 2] =
        [out.path().join("report.json"), stored("report.json")].map(|file| table(&text(file)));
    old["created"] = new["created"].clone();
    assert!(keeps(&new, &old), "{new}");

    let elements = |file: PathBuf| {
        let xml = text(file);
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let elements = xml.descendants().filter(roxmltree::Node::is_element);
        elements
            .map(|node| format!("{:?} {:?}", node.tag_name(), node.attributes().collect::<Vec<_>>()))
            .collect::<Vec<_>>()
    };
    assert_eq!(elements(out.path().join("junit.xml")), elements(stored("junit.xml")));
}

#[test]
fn a_question() {
    let evidence = tempdir().unwrap();
    let file = evidence.path().join("approvals/question.json");
    std::fs::create_dir(file.parent().unwrap()).unwrap();
    std::fs::copy(stored("question.json"), &file).unwrap();
    assert!(Question::waiting(evidence.path()).is_empty(), "no process waits for it yet");
    let lock = std::fs::File::create(file.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    assert!(Question::waiting(evidence.path())[0].action.ends_with(r#"which reaches button "Add tea""#));
}

#[test]
fn an_answer() {
    let evidence = tempdir().unwrap();
    let mut engine =
        agent(&FakeDevice::new(), evidence.path(), r#"{"confirm": ["label=Delete"], "confirm_time": "1m"}"#);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| play(&mut engine, "click 'label=Delete'"));
        let id = serde_json::to_value(next_question(evidence.path())).unwrap()["id"].take();
        let mut answer: Value = table(&text(stored("answer.json")));
        answer["question"] = id.clone();
        let file = evidence.path().join(format!("approvals/{}.answer", id.as_str().unwrap()));
        std::fs::write(file, answer.to_string()).unwrap();
        waiting.join().unwrap().unwrap();
    });
    assert_eq!(journal(&engine.finish()).steps[1].notes, ["approved by ci"]);
}
