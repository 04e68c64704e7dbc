//! Reading `uiproof.toml`, and choosing an app from it.

use uiproof_core::{Code, Platform, Result};
use uiproof_host::{Config, Host, Plan};
use uiproof_support::Scratch;

const SHOP: &str = "[apps.shop.web]\nrun = \"shop --port {port}\"\nstarts = { sign_in = \"/login\" }\n";

fn read(text: impl AsRef<[u8]>) -> Result<Config> {
    let folder = Scratch::new()?;
    std::fs::write(folder.path().join("uiproof.toml"), text).unwrap();
    std::fs::create_dir(folder.path().join("tests")).unwrap();
    Config::find(folder.path().join("tests"))
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    let error = read(text).err().expect("the config should be refused");
    assert_eq!(error.code, Code::InvalidConfig);
    format!("{error}; {}", error.hint)
}

#[test]
fn a_mistake_has_its_line_and_a_next_step() {
    let mistakes = [
        ("[timeout]", "uiproof.toml:1: unknown key `timeout`; did you mean `timeouts`?"),
        ("\n[apps.shop.Web]", "uiproof.toml:2: unknown platform `Web`; did you mean `web`?"),
        ("[timeouts]\nload = '1s'\nchek = '2s'", "uiproof.toml:3: unknown key `chek`; did you mean `check`?"),
        ("[timeouts]\ncheck = '5'", "uiproof.toml:2: \"5\" is not a time"),
        ("[evidence]\nlevl = 'audit'", "uiproof.toml:2: unknown key `levl`; did you mean `level`?"),
        ("page_errors = 'Fail'", "uiproof.toml:1: unknown value `Fail`; did you mean `fail`?"),
        ("future = 1\nversion = 2", "uiproof.toml:2: this is format version 2"),
        ("[apps]\nshop = 'dist'", "uiproof.toml:2: expected a table"),
        ("[apps.shop.web\n", "uiproof.toml:1: "),
        ("[apps.shop.web]", "uiproof.toml:1: the app has no `run`, `dir` or `url`"),
        ("[apps.shop.web]\nrun = 'npm start'", "uiproof.toml:1: `run` does not say where the app listens"),
        ("[apps.shop.web]\nurl = 'localhost:3000'", "uiproof.toml:1: `url` is not an http or https address"),
        ("[apps.shop.web]\ndir = 'a'\nurl = 'http://a'", "uiproof.toml:1: `dir` cannot go with"),
        ("[apps.shop.web]\ndir = 7", "uiproof.toml:2: invalid type"),
    ];
    for (text, beginning) in mistakes {
        assert!(refusal(text).starts_with(beginning), "{text:?} gave: {}", refusal(text));
    }
}

#[test]
fn a_token_is_refused_and_not_repeated() {
    let refusal = refusal("token = 'abc123'");
    assert!(refusal.contains("only from the environment") && !refusal.contains("abc123"), "{refusal}");
}

#[test]
fn what_is_not_a_small_text_file_is_refused() {
    assert!(refusal(b"\xff\xfe[\0").contains("UTF-8"));
    assert!(refusal("#".repeat(2 << 20)).contains("too large"));
    assert!(refusal(format!("a = {}", "[".repeat(100_000))).starts_with("uiproof.toml:1"));
}

#[test]
fn a_no_break_space_is_named_where_it_breaks_a_line() {
    let refused = refusal(SHOP.replace("run = ", "run\u{a0}= "));
    assert!(refused.starts_with("uiproof.toml:2") && refused.contains("a no-break space (U+00A0)"), "{refused}");
    read(SHOP.replace("/login", "/log\u{a0}in")).unwrap();
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    assert_eq!(read(format!("\u{feff}{}", SHOP.replace('\n', "  \r\n"))).unwrap().app_names(), ["shop"]);
}

#[test]
#[cfg(feature = "web")]
fn apps_and_starts_are_chosen_by_name() {
    let plan = |app: Option<&str>| Plan { app: app.map(Into::into), platform: Some(Platform::Web), ..Plan::default() };
    let one = Host::new(read(SHOP).unwrap());
    assert_eq!(one.start_named(&plan(None), "sign_in").unwrap(), "/login");
    assert_eq!(one.start_named(&plan(None), "/cart").unwrap(), "/cart");
    assert_eq!(one.start_named(&plan(None), "signin").unwrap_err().hint, "did you mean \"sign_in\"?");
    assert_eq!(one.admits(&plan(Some("shops"))).unwrap_err().hint, "did you mean \"shop\"?");
    one.admits(&plan(Some("http://localhost:3000"))).unwrap();

    let two = Host::new(read(format!("{SHOP}[apps.blog.web]\ndir = 'out'")).unwrap());
    assert_eq!(two.admits(&plan(None)).unwrap_err().message, "there are several apps: blog, shop");
}

#[test]
fn the_manuals_examples_are_valid() {
    for page in [include_str!("../../../../README.md"), include_str!("../../../../docs/config.md")] {
        let example = page.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
        assert_eq!(read(example).unwrap().app_names(), ["shop"]);
    }
}

#[test]
fn the_result_line_of_a_pass_says_that_never_was_sampled() {
    use uiproof_core::{Error, Outcome, Verdict};
    let line = |verdict, sampled| {
        let outcome = Outcome { verdict, sampled, error: None, ..Outcome::unstarted(Error::no_check()) };
        uiproof_host::describe_outcome("saves", &outcome, "", false)
    };
    assert_eq!(line(Verdict::Pass, true), "PASS saves (`never` was sampled)");
    assert_eq!(line(Verdict::Pass, false), "PASS saves");
    assert_eq!(line(Verdict::Fail, true), "FAIL saves");
}
