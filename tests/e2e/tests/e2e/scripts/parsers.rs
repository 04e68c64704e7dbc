//! No file makes a parser panic: it is read and can be converted, or each problem names a line and a cause.

use std::panic::{AssertUnwindSafe, catch_unwind};

use uiproof_host::Config;
use uiproof_script::convert;
use uiproof_test_support::{Project, Random, repository};

use super::kit::{ScriptProject, flows, is_thorough};

/// What both kinds of file are sensitive to. The pieces are parted by spaces.
const MARKS: &str = r#"" ' \ ${ } ${A} ${A:-x} \${ # - -- = ( ) [ ] { : , % || >> @e1 @s1:e2 ~= *= 0 -1 0.5 1e999 NaN
    4294967296 18446744073709551615 99999999999999999999h é İ ß 👩‍👩‍👧 \u{ \ud800"#;
const UNPRINTABLE: [&str; 9] = ["", " ", "\n", "\t", "\r", "\0", "\u{feff}", "\u{202e}", "\u{a0}"];

const FOREIGN_SCRIPT: &str = r#"context platform=android timeout=60000 retries=2
env A="a b"
# recorded v1 {"role":"button","name":"Save","at":[1,2]}
click @e13 "Continue" --button secondary --hold-ms 5
longpress 10 20 300 --count 2
find label "Email" fill "a@b.test" --first
wait text "A" 1500
is text 'id=total' "4"
scroll down 0.5 --pixels 3
swipe 1 2 3 4 50 --count 2 --pattern ping-pong
gesture fling left 10 20 30
gesture pan 10 20 5 -5
gesture transform 200 420 80 -40 2 35 700
gesture drag id=a id=b 700 600
gesture swipe left
push a.b '{"aps":{}}'
settings permission grant camera
alert wait 100
reinstall a.b app.apk
clipboard write x
"#;

const FOREIGN_FLOW: &str = r#"- launchApp: { permissions: { all: allow }, clearState: true }
- tapOn: &it { id: "a.b:id/ok", below: ".*To(tal)?.*", containsDescendants: [ A ], repeat: 2 }
- longPressOn: *it
- doubleTapOn: { point: "50%, 75%" }
- assertTrue: ${!(A == '1' || 2 !== null) && maestro.platform ? A : "b"}
- retry: { maxRetries: 2, file: a.yaml }
- swipe: { direction: LEFT, duration: 1_000 }
- assertScreenshot: { path: a, cropOn: A }
- swipe: { direction: UP, from: A }
- launchApp: { stopApp: false, arguments: { a: 1, b: "${A}" } }
- evalScript: ${output.a = [1].map((n) => { return n })}
- addMedia: [ a.png ]
- takeScreenshot: a
- pressKey: Enter
- setOrientation: PORTRAIT
- inputText: |
    two
    lines
"#;

/// Reads damaged parts of `samples` as `file`, and gives how many were sound and how many were refused.
fn read_damaged(file: &str, samples: &[String], seed: u64) -> (usize, usize) {
    let (project, mut random) = (Project::new(""), Random::new(seed));
    let words = samples.iter().flat_map(|sample| sample.split_whitespace());
    let pieces: [Vec<&str>; 2] = [MARKS.split_whitespace().chain(UNPRINTABLE).collect(), words.collect()];
    let (mut sound, mut refused) = (0, 0);
    for _ in 0..if is_thorough() { 60_000 } else { 2_000 } {
        let lines: Vec<&str> = samples[random.below(samples.len())].split_inclusive('\n').collect();
        let part = lines.iter().skip(random.below(lines.len() + 2).saturating_sub(2)).take(1 + random.below(8));
        let mut text: String = part.copied().collect();
        for _ in 0..=random.below(3) {
            // A piece takes the place of a word, or of a few letters anywhere.
            let by_word = random.below(2) == 0;
            let cuts = text.char_indices().filter(|(_, letter)| !by_word || letter.is_whitespace());
            let cuts: Vec<usize> = [0].into_iter().chain(cuts.map(|(at, letter)| at + letter.len_utf8())).collect();
            let (from, kind) = (random.below(cuts.len()), &pieces[random.below(2)]);
            let piece = format!("{}{}", kind[random.below(kind.len())], if by_word { " " } else { "" });
            text.replace_range(cuts[from]..cuts[(from + random.below(3)).min(cuts.len() - 1)], &piece);
        }
        let mut bytes = text.into_bytes();
        bytes.truncate(if random.below(10) == 0 { random.below(bytes.len() + 1) } else { usize::MAX });
        let read = catch_unwind(AssertUnwindSafe(|| {
            // With no such folder rustfmt cannot start, which keeps this quick.
            let code = convert(&project.load(file, &bytes), None, &Config::empty("no such folder"));
            let told = |problem: &uiproof_script::Problem| problem.source.line > 0 && !problem.error.message.is_empty();
            match &code {
                Ok(code) => assert!(syn::parse_file(code).is_ok(), "{code}"),
                Err(problems) => assert!(!problems.is_empty() && problems.iter().all(told), "{problems:?}"),
            }
            code.is_ok()
        }));
        match read {
            Ok(true) => sound += 1,
            Ok(false) => refused += 1,
            Err(_) => panic!("for {:?}", String::from_utf8_lossy(&bytes)),
        }
    }
    (sound, refused)
}

fn flow(file: &str) -> String {
    std::fs::read_to_string(flows().join(file)).unwrap()
}

#[test]
fn no_script_makes_the_parser_panic() {
    let every = std::fs::read_to_string(repository().join("harness/core/tests/it/every-verb.ad")).unwrap();
    let samples = [every, FOREIGN_SCRIPT.to_owned(), flow("web/search.ad"), flow("phone/sign-in.ad")];
    let (sound, refused) = read_damaged("a.ad", &samples, 1);
    assert!(sound > 50 && refused > 50, "{sound} sound, {refused} refused");
}

#[test]
fn no_flow_makes_the_parser_panic() {
    let samples = [FOREIGN_FLOW.to_owned(), flow("phone/reference.yaml"), flow("web/cart.yaml")];
    let (sound, refused) = read_damaged("a.yaml", &samples, 2);
    assert!(sound > 20 && refused > 50, "{sound} sound, {refused} refused");
}
