//! Secrets in text, in trees and in pictures.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use tempfile::tempdir;
use uiproof_core::*;
use uiproof_evidence::{Policy, Secrets, report_batch};

use crate::fake_device::*;

fn knowing(secret: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add(secret);
    secrets
}

/// Which rows of the fake screen are painted over in a screenshot.
fn painted_rows(file: &Path) -> Vec<usize> {
    let pixels = image::open(file).unwrap().into_luma8().into_raw();
    let is_painted =
        |row: &usize| (0..20).all(|y| pixels[(row * 40 + y) * 200..][20..180].iter().all(|grey| *grey < 99));
    (0..10).filter(is_painted).collect()
}

#[test]
fn every_encoding_of_a_random_secret_is_found() {
    let percent = |text: &str| text.bytes().map(|byte| format!("%{byte:02x}")).collect::<String>();
    let json = |text: &str| serde_json::to_string(text).unwrap();
    let alphabet: Vec<char> = "abcXYZ019 +&%\"'\\/<>=?é🔑".chars().collect();
    let mut seed: u64 = 7;
    for _ in 0..150 {
        let mut next = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            alphabet[(seed >> 33) as usize % alphabet.len()]
        };
        let secret = format!("Qq{}Zz", (0..9).map(|_| next()).collect::<String>());
        let secrets = knowing(&secret);
        let whole = [
            secret.clone(),
            secret.to_uppercase(),
            percent(&secret),
            percent(&percent(&secret)),
            percent(&secret).replace("%20", "+"),
            secret.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
            secret.chars().map(|c| format!("&#{};", c as u32)).collect(),
        ];
        for form in whole {
            assert_eq!(secrets.clean(&format!("({form})")), "([redacted])", "{secret} as {form}");
        }
        assert_eq!(secrets.clean(&json(&json(&secret))), r#""\"[redacted]\"""#, "{secret}");
        assert_eq!(secrets.clean(&percent(&json(&secret))), "%22[redacted]%22", "{secret}");
        for before in ["", "u", "u:"] {
            for inner in [secret.clone(), json(&secret)] {
                let data = format!("{before}{inner}");
                for form in [STANDARD.encode(&data), URL_SAFE.encode(&data), percent(&STANDARD.encode(&data))] {
                    let clean = secrets.clean(&form);
                    let left = clean.replace("[redacted]", "").len();
                    assert!(left <= if form.starts_with('%') { 33 } else { 9 }, "{secret} as {form} leaves {clean}");
                }
            }
        }
    }
}

#[test]
fn headers_and_url_passwords_go_without_being_named() {
    for (text, clean) in [
        ("Authorization: Bearer abc.def next", "Authorization: Bearer [redacted] next"),
        (r#"{"authorization":"Basic dTpw","a":1}"#, r#"{"authorization":"Basic [redacted]","a":1}"#),
        ("set-cookie: id=1; HttpOnly\nok", "set-cookie: [redacted]\nok"),
        ("GET https://ann:p@ss@example.test/a@b", "GET https://ann:[redacted]@example.test/a@b"),
        ("/a?access_token=x1&page=2#id_token=y", "/a?access_token=[redacted]&page=2#id_token=[redacted]"),
        ("(see /a?apiKey=abc).", "(see /a?apiKey=[redacted])."),
        ("?X-Amz-Date=2026&amp;X-Amz-Signature=9f86", "?X-Amz-Date=2026&amp;X-Amz-Signature=[redacted]"),
        ("/in?next=%2Fcb%3Ftoken%3Dabc%26a%3D1&b=2", "/in?next=%2Fcb%3Ftoken%3D[redacted]%26a%3D1&b=2"),
        ("/cart;jsessionid=A1?user[password]=it's(me)x", "/cart;jsessionid=[redacted]"),
        ("user[password]=it's(me)x&a=1", "user[password]=[redacted]&a=1"),
        ("/cb?code=4f9a0c71d2e8b6a35c&state=Texas", "/cb?code=[redacted]&state=Texas"),
        ("https://9f86d081884c7d65@example.test/", "https://[redacted]@example.test/"),
        ("X-Api-Key: opensesame\nok", "X-Api-Key: [redacted]\nok"),
        ("{ headers: { 'x-auth-token': 'abc' } }", "{ headers: { 'x-auth-token': '[redacted]' } }"),
        (r#"{\"refresh_token\":\"abc\"}"#, r#"{\"refresh_token\":\"[redacted]\"}"#),
        ("/reset/eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln.", "/reset/[redacted]."),
        (
            "/a?code=SAVE10&key=name&max_tokens=9&show_password=true",
            "/a?code=SAVE10&key=name&max_tokens=9&show_password=true",
        ),
        ("Password: required. Token: expired", "Password: required. Token: expired"),
        ("input[type=password] ssh://git@example.test", "input[type=password] ssh://git@example.test"),
        ("Cookie: chocolate chip", "Cookie: chocolate chip"),
        ("http://example.test:80/a:b@c", "http://example.test:80/a:b@c"),
    ] {
        assert_eq!(Secrets::default().clean(text), clean);
        assert_eq!(Secrets::default().redact(clean), None);
    }
    assert_eq!(knowing("Basic YW5uOmh1bnRlcjI=").clean("ann, hunter2"), "ann, [redacted]");
}

#[test]
fn short_shortened_and_awkward_secrets() {
    assert_eq!(knowing("42").clean("42 of 1420, pin=42"), "[redacted] of 1420, pin=[redacted]");
    assert_eq!(knowing("correct horse battery").clean("\"correct hor…\""), "\"[redacted]…\"");
    assert_eq!(knowing("dact").clean("dact [redacted]"), "[redacted] [redacted]");
    assert_eq!(knowing(" ").redact("a b"), None);
}

#[test]
fn a_password_that_is_one_of_our_words_leaves_the_journal_readable() {
    let evidence = tempdir().unwrap();
    let mut engine = FakeDevice::new().open(evidence.path());
    ["pass", "step", "trees", "pointer"].iter().for_each(|secret| engine.conceal(secret));
    assert_eq!(journal(&conclude(engine, "Save")).end.verdict, Verdict::Pass);
}

#[test]
fn a_secret_split_over_nodes_goes_from_the_tree_and_the_picture() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let part = |id, words| Node { inline: true, ..node(id, Role::Text, words) };
    fake.app().nodes.extend([part(5, "key: hun"), part(6, "ter2!"), part(7, "harmless")]);
    let mut engine = fake.open(evidence.path());
    engine.conceal("hunter2");
    assert!(!format!("{:?}", play(&mut engine, "snapshot").unwrap()).contains("ter2"));
    let folder = conclude(engine, "Saved").evidence.unwrap();
    assert!(text(folder.join("tree.txt")).contains("text \"key: [redacted]\"\ntext \"[redacted]!\""));
    assert!(files(&folder).iter().all(|file| !text(file).contains("ter2")));
    assert_eq!(painted_rows(&folder.join("screenshot.png")), [5, 6]);
}

#[test]
fn a_late_secret_also_goes_from_trees_too_large_to_remember() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    fake.app().nodes.extend([node(5, Role::Text, "zq-late-token"), node(6, Role::Text, &"word ".repeat(220_000))]);
    let mut engine = fake.open(evidence.path());
    (0..2).for_each(|_| drop(play(&mut engine, "click 'label=Save'").unwrap()));
    engine.conceal("zq-late-token");
    assert_eq!(journal(&conclude(engine, "Save")).end.verdict, Verdict::Pass);
    assert!(files(evidence.path()).iter().all(|file| !text(file).contains("zq-")));
}

#[test]
fn writing_a_journal_again_does_not_hide_an_edit() {
    let evidence = tempdir().unwrap();
    let mut engine = FakeDevice::new().open(evidence.path());
    play(&mut engine, "fill 'label=Token' zq-late-token").unwrap();
    let file = uiproof_evidence::find_journals(&[evidence.path().into()]).unwrap().remove(0);
    std::fs::write(&file, text(&file).replace("shop", "ship")).unwrap();
    engine.conceal("zq-late-token");
    let outcome = conclude(engine, "Save");
    assert_eq!(outcome.error.as_ref().unwrap().code, Code::EvidenceNotWritten);
    assert!(journal(&outcome).damage().unwrap().contains("line 1 was edited"));
}

#[test]
fn a_secret_that_is_named_late_goes_from_what_was_written_before() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    fake.app().nodes.push(node(5, Role::Text, "your token is zq-late-token"));
    let config = table(r#"{"level": "audit", "video": false}"#);
    let mut engine = fake.open_as(evidence.path(), &config, &Policy::default(), run("case::web"));
    fake.log("issued zq-late-token");
    play(&mut engine, "fill 'label=Token' zq-late-token").unwrap();
    play(&mut engine, "fill 'label=Password' zq-password").unwrap();
    assert!(files(evidence.path()).iter().any(|file| text(file).contains("zq-late-token")));
    fake.app().events.push(Event::Secret("zq-late-token".into()));
    let run = journal(&conclude(engine, "Saved"));
    report_batch(run.folder.parent().unwrap().parent().unwrap()).unwrap();
    assert_eq!(run.flaws, [""; 0]);
    for file in files(evidence.path()) {
        assert!(!text(&file).contains("zq-"), "{}", file.display());
    }
    assert_eq!(painted_rows(&run.folder.join("shots/001-before.png")), [5]);
    assert_eq!(painted_rows(&run.folder.join("shots/001-after.png")), [3, 5]);
    assert!(run.steps.iter().flat_map(|step| &step.before).all(|tree| run.tree(tree).is_ok()));
}

#[test]
fn a_token_in_a_url_is_in_no_file_of_a_pass_even_where_it_is_repeated_alone() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    fake.app().nodes.push(Node { url: "/file?X-Amz-Signature=zq-signed".into(), ..node(5, Role::Link, "zq-token/1") });
    let mut engine = fake.open(evidence.path());
    play(&mut engine, "goto /start?api_key=zq-key").unwrap();
    let url = "/api?access_token=zq-token%2F1".into();
    fake.app().events.push(Event::Request(Request {
        method: "GET".into(),
        url,
        status: Some(200),
        failure: None,
        millis: 1,
        ..Request::default()
    }));
    let run = journal(&conclude(engine, "Save"));
    assert_eq!((run.end.verdict, &*run.steps[1].command), (Verdict::Pass, r#"goto "/start?api_key=[redacted]""#));
    report_batch(run.folder.parent().unwrap().parent().unwrap()).unwrap();
    for file in files(evidence.path()) {
        assert!(!text(&file).contains("zq-"), "{}", file.display());
    }
}

#[test]
fn a_common_password_is_hidden_only_as_entered_text() {
    let (evidence, fake) = (tempdir().unwrap(), FakeDevice::new());
    let link =
        Node { url: "/password/reset".into(), test_id: "password".into(), ..node(5, Role::Link, "Forgot password?") };
    fake.app().nodes.push(link.clone());
    let mut engine = fake.open(evidence.path());
    play(&mut engine, "fill 'label=Password' password").unwrap();
    play(&mut engine, "fill 'label=Token' password").unwrap();
    play(&mut engine, "click id=password").unwrap();
    let Output::Snapshot { snapshot, .. } = play(&mut engine, "snapshot").unwrap() else { panic!("no snapshot") };
    assert_eq!((&snapshot[5], snapshot[3].value.as_deref()), (&link, Some("[redacted]")));
    assert!(!engine.actions()[0].0.ends_with(r#""password""#), "{:?}", engine.actions());
    let run = journal(&conclude(engine, "Saved"));
    assert!(run.steps[1].command.ends_with("•••") && run.steps[2].command.ends_with(r#""[redacted]""#));
    assert!(run.steps[3].command.contains("password"));
    assert!(text(run.folder.join("tree.txt")).contains("Forgot password?"));
    assert!(!text(run.folder.join(uiproof_evidence::JOURNAL)).contains(r#"= \"password"#));
    assert_eq!(painted_rows(&run.folder.join("screenshot.png")), [3]);
}
