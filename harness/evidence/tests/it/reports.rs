//! Reports as files. `tests/e2e` opens the page in a browser.

use tempfile::tempdir;
use uiproof_core::*;
use uiproof_evidence::{Audit, *};

use crate::fake_device::*;

#[test]
fn shards_merge_into_one_report_that_can_be_moved() {
    let [first, second, out] = [(); 3].map(|()| tempdir().unwrap());
    let open = |shard: &tempfile::TempDir, name| {
        FakeDevice::new().open_as(shard.path(), &Config::default(), &Policy::default(), run(name))
    };
    conclude(open(&first, "passes"), "Save");
    conclude(open(&second, "fails"), "Saved");
    drop(open(&second, "is_killed"));
    let mut journals = find_journals(&[first.path().into(), second.path().into()]).unwrap();
    journals.push(journals[0].clone());
    Report::new(&journals, Journal::verify).write(out.path()).unwrap();
    drop((first, second));

    let json: serde_json::Value = table(&text(out.path().join("report.json")));
    assert_eq!(json["version"], 1);
    assert_eq!(json["verdicts"], serde_json::json!({"pass": 1, "fail": 1, "inconclusive": 1}));
    assert_eq!(json["layers"]["functional"], serde_json::json!({"pass": 1, "fail": 1, "inconclusive": 0}));
    assert!(out.path().join(json["runs"][0]["folder"].as_str().unwrap()).join("screenshot.png").is_file());

    let xml = text(out.path().join("junit.xml"));
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let totals = ["tests", "failures", "errors"].map(|name| xml.root_element().attribute(name).unwrap());
    assert_eq!(totals, ["3", "1", "1"]);
    let cases = xml.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let inner = case.first_element_child();
        (case.attribute("name").unwrap(), inner.map(|why| (why.tag_name().name(), why.attribute("type").unwrap())))
    });
    let expected =
        [("fails", Some(("failure", "CHECK_FAILED"))), ("is_killed", Some(("error", "INTERRUPTED"))), ("passes", None)];
    assert_eq!(cases.collect::<Vec<_>>(), expected);
}

#[test]
fn the_latest_batch_of_each_contract_is_the_default() {
    let evidence = tempdir().unwrap();
    let mut last = String::new();
    for (name, button) in [("a", "Saved"), ("b", "Saved"), ("a", "Save")] {
        // Batches are ordered to the millisecond.
        while History::read(&[], std::time::Duration::ZERO).unwrap().since <= last {}
        let run = Run { agent: true, ..run(name) };
        last = journal(&conclude(
            FakeDevice::new().open_as(evidence.path(), &Config::default(), &Policy::default(), run),
            button,
        ))
        .end
        .at;
    }
    let counts = Report::new(&latest_journals(evidence.path()).unwrap(), Journal::read).counts();
    assert_eq!(counts, Counts { pass: 1, fail: 1, inconclusive: 0 });
}

#[test]
fn markup_and_terminal_escapes_stay_text_in_every_file() {
    const HOSTILE: &str = "</script><!--<b a=\"x\">]]>&amp;\u{1b}[2J\u{9b}31m\u{202e}\0\u{ffff}\r";
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    fake.app().nodes.push(node(5, Role::Alert, HOSTILE));
    let run = Run { doc: HOSTILE.into(), suite: HOSTILE.into(), ..run(HOSTILE) };
    let recording = Recording::start(evidence.path(), &Config::default(), &Policy::default(), run).unwrap();
    let engine = fake.wire(recording.with_app_output(|| HOSTILE.into()), &Policy::default(), None);
    fake.log(HOSTILE);
    let request = Request {
        method: "GET".into(),
        url: HOSTILE.into(),
        status: None,
        failure: Some(HOSTILE.into()),
        ..Request::default()
    };
    fake.app().events.extend([Event::Request(request), Event::PageError(HOSTILE.into())]);
    conclude(engine, HOSTILE);
    let page = report_batch(&current_batch(evidence.path()).unwrap()).unwrap();

    let paths = [evidence.path().to_owned()];
    let printed =
        [Audit::of(&paths).unwrap().to_string(), History::read(&paths, std::time::Duration::MAX).unwrap().to_string()];
    let written =
        files(evidence.path()).into_iter().filter(|file| file.extension().is_none_or(|kind| kind != "png")).map(text);
    for output in written.chain(printed) {
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\0', '\r']), "{output}");
    }
    assert_eq!((text(&page).matches("</script>").count(), text(&page).matches("<!--").count()), (2, 0));
    let xml = text(page.with_file_name("junit.xml"));
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert!(failure.text().unwrap().contains("</script><!--<b a=\"x\">]]>&amp;\\u001b[2J"));
}

#[test]
fn a_journal_cannot_name_a_file_outside_its_folder() {
    let [evidence, out] = [(); 2].map(|()| tempdir().unwrap());
    let folder = conclude(FakeDevice::new().open(evidence.path()), "Saved").evidence.unwrap();
    std::fs::write(folder.with_file_name("private.txt"), "not evidence").unwrap();
    std::fs::write(folder.join(JOURNAL), text(folder.join(JOURNAL)).replace("logs.txt", "../private.txt")).unwrap();
    Report::new(&[folder.join(JOURNAL)], Journal::verify).write(out.path()).unwrap();
    assert!(files(out.path()).iter().all(|file| !text(file).contains("not evidence")));
    assert!(text(out.path().join("report.json")).contains("lies outside the run's folder"));
}
