//! Trees that are handed to the recorder directly: large ones, partial ones, and ones with a secret that is learnt late.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tempfile::tempdir;
use uiproof_core::*;
use uiproof_evidence::*;

use crate::fake_device::*;

struct Feed {
    recording: Recording,
    steps: usize,
}

impl Feed {
    fn new(evidence: &Path) -> Feed {
        let recording = Recording::start(evidence, &Config::default(), &Policy::default(), run("case::web")).unwrap();
        Feed { recording, steps: 0 }
    }

    /// Records a click on the second node.
    fn click(&mut self, tree: &Arc<Snapshot>, changes: Option<&[&str]>) {
        let target = Locator::named(tree[1].role, tree[1].name.as_str());
        let step = Step {
            index: self.steps,
            command: Command::Act(Action::Element { target, gesture: Gesture::CLICK, waive: None }),
            source: None,
            target: Some(1),
            route: Some(Route::Pointer),
            confirmed: true,
            duration: Duration::ZERO,
            error: None,
            before: Some(tree.clone()),
            after: Some(tree.clone()),
            changes: changes.map(|lines| lines.iter().map(ToString::to_string).collect()),
            logs: Vec::new(),
            requests: Vec::new(),
            attachments: Vec::new(),
            after_input: (0, 0),
        };
        self.recording.step(&step, &mut FakeDevice::new(), Deadline::after(Duration::from_secs(60))).unwrap();
        self.steps += 1;
    }

    fn end(mut self, mut outcome: Outcome, last: &Arc<Snapshot>) -> Journal {
        let last = Some(last.clone());
        let ending = Ending {
            outcome: &mut outcome,
            before_last_action: None,
            last,
            downloads: vec![],
            logs: vec![],
            requests: vec![],
        };
        self.recording.end(ending, &mut FakeDevice::new(), Deadline::after(Duration::from_secs(60))).unwrap();
        let run = journal(&outcome);
        assert_eq!(run.flaws, [""; 0]);
        run
    }
}

fn failed() -> Outcome {
    Outcome::unstarted(Error::new(Code::CheckFailed, "it did not hold"))
}

fn passed() -> Outcome {
    Outcome { verdict: Verdict::Pass, error: None, ..failed() }
}

fn tree(nodes: &[Node], partial: bool) -> Arc<Snapshot> {
    let mut tree = Snapshot::new(SCREEN, nodes.to_vec());
    tree.partial = partial;
    Arc::new(tree)
}

#[test]
fn eighty_clicks_on_ten_thousand_elements_write_little_even_as_the_page_scrolls() {
    let evidence = tempdir().unwrap();
    let mut feed = Feed::new(evidence.path());
    let mut nodes: Vec<Node> = (0..10_000).map(|id| node(id, Role::Button, &format!("Cancel order {id}"))).collect();
    for click in 0..80 {
        nodes[click * 100].disabled = true;
        nodes.insert(click * 50, node(10_000 + click as u64, Role::Status, "Cancelled"));
        nodes.iter_mut().flat_map(|node| &mut node.bounds).for_each(|bounds| bounds.y -= 37.5);
        feed.click(&tree(&nodes, false), None);
    }
    let last = tree(&nodes, false);
    let run = feed.end(passed(), &last);
    let bytes: u64 = files(evidence.path()).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(bytes < 1_500_000, "{bytes} bytes");
    assert_eq!(run.tree(run.end.tree.as_ref().unwrap()).unwrap(), last);
    let effects = run.steps.iter().filter_map(|step| step.since.effect.as_ref());
    assert!(effects.map(|effect| (effect.step, effect.changes.len())).eq((0..79).map(|step| (step, 2))));
}

#[test]
fn partial_trees_are_not_compared() {
    let (evidence, nodes) = (tempdir().unwrap(), FakeDevice::new().app().nodes.clone());
    let mut feed = Feed::new(evidence.path());
    feed.click(&tree(&nodes[..2], true), Some(&[]));
    feed.click(&tree(&nodes[1..], true), Some(&[r#"+ status "Saved""#]));
    let run = feed.end(Outcome { changed: Some(vec![r#"+ alert "No""#.into()]), ..failed() }, &tree(&nodes, false));
    assert!(run.steps.iter().all(|step| step.since.effect.is_none()));
    assert_eq!(run.steps[1].changes.as_deref().unwrap(), [r#"+ status "Saved""#]);
    assert!(text(run.folder.join("diff.txt")).ends_with("\n\n+ alert \"No\"\n"));
    assert_eq!(run.tree(run.steps[1].before.as_ref().unwrap()).unwrap(), tree(&nodes[1..], true));
    // The last tree of a run that did not pass can be read from its line alone.
    let trees = text(run.folder.join("trees.jsonl"));
    assert_eq!(table::<Snapshot>(trees.lines().last().unwrap()).nodes(), nodes);
}

#[test]
fn a_late_secret_goes_although_no_one_update_has_all_of_it() {
    let (evidence, mut nodes) = (tempdir().unwrap(), FakeDevice::new().app().nodes.clone());
    let mut feed = Feed::new(evidence.path());
    nodes.extend((5..99).map(|id| node(id, Role::Text, "some other words")));
    nodes.push(node(99, Role::Text, "zq-hun"));
    feed.click(&tree(&nodes, false), None);
    nodes.push(node(100, Role::Text, "zq-ter2"));
    feed.click(&tree(&nodes, false), None);
    feed.recording.conceal("zq-hunzq-ter2");
    drop(feed);
    let trees = files(evidence.path()).into_iter().find(|file| file.ends_with("trees.jsonl")).unwrap();
    assert!(!text(trees).contains("zq-ter2"), "also from a run that was abandoned");
}

#[test]
fn secrets_go_from_the_changes_of_a_step() {
    let (evidence, nodes) = (tempdir().unwrap(), FakeDevice::new().app().nodes.clone());
    let (mut feed, part) = (Feed::new(evidence.path()), tree(&nodes, true));
    feed.recording.conceal("zq-early");
    feed.click(&part, Some(&[r#"+ text "is zq-early""#, r#"+ text "key: zq-hun""#, r#"+ text "zq-ter2!""#]));
    feed.recording.conceal("zq-hunzq-ter2");
    let changes = feed.end(passed(), &part).steps.remove(0).changes.unwrap();
    assert_eq!(changes, [r#"+ text "is [redacted]""#, r#"+ text "key: [redacted]""#, r#"+ text "[redacted]!""#]);
}
