//! Lines, selectors and the table, from the outside.

use uiproof_core::grammar::*;
use uiproof_core::{Action, Code, Command, Entry, Filter, Gesture, Locator, Pattern, Role};

fn lines() -> impl Iterator<Item = &'static str> {
    include_str!("every-verb.ad").lines().skip(1)
}

fn parse(line: &str) -> Command {
    parse_line(line).unwrap_or_else(|error| panic!("{line}: {error}")).unwrap()
}

#[test]
fn every_line_is_written_back_as_it_was_read() {
    for line in lines() {
        assert_eq!(to_line(&parse(line)).unwrap(), line);
    }
}

#[test]
fn json_arguments_mean_what_the_words_do() {
    for line in lines() {
        let call = Call::from_words(&split_words(line).unwrap()).unwrap();
        assert_eq!(Call::from_json(call.verb.name, &call.to_json()).unwrap().command().unwrap(), parse(line));
    }
}

#[test]
fn the_table_and_the_engine_have_the_same_verbs() {
    let verbs: Vec<&str> = lines().map(|line| parse(line).verb()).collect();
    let only_in_sessions = ["close", "batch", "sessions", "devices", "diff", "export"];
    for verb in VERBS.iter() {
        assert_ne!(verbs.contains(&verb.name), only_in_sessions.contains(&verb.name), "{}", verb.name);
    }
    for condition in CONDITIONS {
        assert!(lines().any(|line| line.split(' ').nth(1) == Some(condition.name)), "{}", condition.name);
    }
}

#[test]
fn selectors_mean_what_they_say() {
    let scoped = Locator::from(Filter::Text("Fix login".into())).within(Locator::named(Role::Region, "Done"));
    assert_eq!(parse_selector(r#"role=region label=Done >> text="Fix login""#).unwrap(), scoped);
    assert_eq!(parse_selector("ROLE=Text-Field").unwrap(), Filter::Role(Role::Textbox).into());
    assert_eq!(parse_selector("text*=f(x)").unwrap(), Filter::Text(Pattern::Part("f(x)".into())).into());
    assert_eq!(parse_selector("windowtitle=Calc").unwrap(), Locator::named(Role::Window, "Calc"));
}

#[test]
fn the_ways_of_quoting_agree() {
    let wanted = parse(r#"fill 'role=textbox label="Full name"' "Ada L""#);
    for line in [
        r#"fill "role=textbox label=\"Full name\"" 'Ada L'"#,
        r#"fill role=textbox label="Full name" "Ada\u0020L""#,
        "\u{feff}  FILL \"role=textbox label='Full name' visible\" -- 'Ada L'\r",
    ] {
        assert_eq!(parse(line), wanted, "{line}");
    }
    assert_eq!(parse_line("  # it's a comment").unwrap(), None);
    assert_eq!(parse_line("\r").unwrap(), None);
}

#[test]
fn only_a_bare_word_is_an_option() {
    let filled = |line| match parse(line) {
        Command::Act(Action::Element { gesture: Gesture::Fill { text, reads_as }, .. }) => {
            (text.expose().to_owned(), reads_as)
        }
        other => panic!("{other}"),
    };
    assert_eq!(filled("fill id=a -5 --Reads-As=.5"), ("-5".into(), Some(".5".into())));
    assert_eq!(filled("fill id=a '--secret' --reads-as --Force"), ("--secret".into(), Some("--Force".into())));
    assert_eq!(filled(r#"fill --reads-as="" id=a -- --help"#), ("--help".into(), Some("".into())));
    assert!(!format!("{:?}", parse_line("fill id=a --password=hunter2").unwrap_err()).contains("hunter2"));
}

#[test]
fn curly_quotes_are_quotes() {
    let wanted = parse(r#"never text 'label="Don’t go"' "Sold out""#);
    for line in [
        "never text label=“Don’t go” “Sold out”",
        "never text ‘label=“Don’t go”’ ‘Sold out’",
        "never text label=‘Don’t go’ ”Sold out”",
        "never text label=„Don’t go“ «Sold out»",
    ] {
        assert_eq!(parse(line), wanted, "{line}");
    }
    assert_eq!(parse("stub /a --body=“a b”"), parse("stub /a --body 'a b'"));
    assert_eq!(parse_selector("has(text=“Top”)").unwrap(), parse_selector("has(text=Top)").unwrap());
    assert_eq!(parse_selector(r#"text="“Top”""#).unwrap(), Filter::Text("“Top”".into()).into());
    assert_eq!(parse_selector("text=«").unwrap(), Filter::Text("«".into()).into());

    let split_by_a_shell = ["never", "text", "‘label=“Don’t", "go”’", "“Sold", "out”"].map(String::from);
    assert_eq!(parse_words(&words_of_arguments(&split_by_a_shell)).unwrap(), wanted);
    let json = serde_json::json!({ "condition": "text label=“Don’t go” “Sold out”" });
    assert_eq!(Call::from_json("never", json.as_object().unwrap()).unwrap().command().unwrap(), wanted);
}

#[test]
fn any_text_survives_a_line() {
    let pieces = [
        "'", "\"", "\\", " ", "--", "-i", "=", "\n", "||", ">>", ")", "(", "#", "u0041", "“", "”", "’", "😀",
        "\u{202e}", "a",
    ];
    let mut seed = 7_usize;
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..seed % 7 {
            seed = (seed * 1103515245 + 12345) % (1 << 31);
            text.push_str(pieces[(seed >> 8) % pieces.len()]);
        }
        seed += 1;
        _ = parse_line(&format!("click {text}"));
        let target = Filter::Has(Filter::Name(text.as_str().into()).into()).into();
        let gesture = Gesture::Fill { text: Entry::Plain(text), reads_as: None };
        let command = Command::Act(Action::Element { target, gesture, waive: None });
        assert_eq!(parse(&to_line(&command).unwrap()), command);
    }
}

#[test]
fn mistakes_get_a_cause_and_a_next_step() {
    for (line, says) in [
        ("clik id=a", "`click`"),
        ("click", "needs <target>"),
        ("click Save", "key=value"),
        ("click lable=Save", "label="),
        ("click role=buton", "button"),
        ("click 'label=Sign in'", "quotes around spaces"),
        ("click 'id=a >>'", "describes nothing"),
        ("click 'has(id=a'", "not closed"),
        ("click 'id=a", "not closed"),
        ("click @e3", "names its snapshot"),
        ("click e3", "names its snapshot"),
        ("click @s1:e3", "outside its session"),
        ("click id=a --force", "takes no"),
        ("click text~=(", "regular expression"),
        ("fill id=a two words", "too many"),
        ("click-at nan 1", "not a number"),
        ("ensure visble id=a", "`visible`"),
        ("ensure visible id=a --within soon", "not a time"),
        ("ensure visible id=a --within 18446744073709551615", "not a time"),
        ("ensure absent text=“Top", "not closed"),
        ("ensure absent text=Top --waive visible", "takes no"),
        ("ensure text id=a b --containg", "did you mean `--containing`?"),
        ("click id=a --hold", "--hold needs a value"),
        ("click id=a --middle=yes", "--middle takes no value"),
        ("click id=a --count 2 --COUNT=3", "--count is given twice"),
        ("close", "not a step"),
    ] {
        let error = parse_line(line).unwrap_err();
        assert_eq!(error.code, Code::InvalidArgs);
        assert!(format!("{error} {}", error.hint).contains(says), "{line}: {error:?}");
    }
    assert_eq!(parse_selector(&"(".repeat(100_000)).unwrap_err().code, Code::LimitExceeded);
    assert_eq!(parse_selector(&"id=a >> ".repeat(100_000)).unwrap_err().code, Code::LimitExceeded);
}

#[test]
fn times_are_read_with_their_units() {
    let millis = |text| uiproof_core::parse_duration_or_millis(text).ok().map(|time| time.as_millis());
    let known =
        [("250", 250), ("250ms", 250), (" 1.5 S ", 1500), ("2M", 120_000), ("0.5h", 1_800_000), ("1d", 86_400_000)];
    for (text, wanted) in known {
        assert_eq!(millis(text), Some(wanted), "{text}");
    }
    for text in ["", "1.5", "-1s", "nans", "3651d", "5 parsecs"] {
        assert_eq!(millis(text), None, "{text}");
    }
}

#[test]
fn not_on_screen_claims_only_an_absence_from_the_screen() {
    let parsed = |line| uiproof_core::grammar::parse_line(line).unwrap();
    assert_eq!(parsed("ensure not on-screen text=End"), parsed("ensure absent 'text=End onscreen=true'"));
}
