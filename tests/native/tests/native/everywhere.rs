//! One contract on a real browser, a real desktop app, and the stand-in phones.

use uiproof_test_support::phones::{Android, Fault, Iphone};
use uiproof_test_support::{Project, program};

/// The phones' part is the example in the manual.
fn config() -> String {
    let (web, desktop) = (program("shop"), program("shop-desktop"));
    let (web, desktop) = (web.display(), desktop.display());
    let phones =
        include_str!("../../../../docs/mobile.md").split("```toml\n").nth(1).and_then(|rest| rest.split("```").next());
    format!(
        r#"[apps.shop.web]
run = "'{web}' --port {{port}}"
starts = {{ sign_in = "/login" }}

[apps.shop.desktop]
run = "'{desktop}'"
starts = {{ sign_in = "" }}

{}"#,
        phones.expect("the manual has a config")
    )
}

/// Whether the tests whose names hold one of `filters` pass, and what the runner printed.
fn run_contract(fault: Option<Fault>, filters: &[&str]) -> (bool, String) {
    let (android, iphone) = (Android::start(), Iphone::start());
    if let Some(fault) = fault {
        android.phone.inject(fault, usize::MAX);
        iphone.phone.inject(fault, usize::MAX);
    }
    let mut project = Project::new(&config()).with("MEMBER_PASSWORD", "correct-horse");
    project.env.extend([android.env(), iphone.env()].concat());
    let ran = project.run(env!("CARGO_BIN_EXE_sign-in-everywhere"), filters);
    let printed = ran.text();
    println!("{printed}");
    assert!(!printed.contains("correct-horse"));
    assert_eq!([android.phone.state().complaints.clone(), iphone.phone.state().complaints.clone()].concat(), [""; 0]);
    (ran.exit == 0, printed)
}

#[test]
#[ignore = "needs adb, Xvfb and D-Bus; scripts/test runs it"]
fn the_contract_passes_on_all_four_platforms() {
    let (passed, printed) = run_contract(None, &[]);
    assert!(passed && printed.contains("contracts: 4 passed, 0 failed, 0 inconclusive"));
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn it_fails_on_the_phones_when_their_app_is_broken() {
    let (passed, printed) = run_contract(Some(Fault::BrokenSignIn), &["::android", "::ios"]);
    assert!(!passed && printed.contains("contracts: 0 passed, 2 failed, 0 inconclusive"));
    assert!(printed.matches("alert \"Wrong password\"").count() >= 2);
}

#[test]
fn it_is_the_examples_own_contract() {
    let contract = |source: &str| {
        let text = source.split_once("#[screen]").unwrap().1.split_once("app.click(SignIn::Submit);").unwrap().0;
        let (before, rest) = text.split_once("on(Web").unwrap();
        before.to_owned() + rest.split_once(", start").unwrap().1
    };
    assert_eq!(
        contract(include_str!("../../src/bin/sign-in-everywhere.rs")),
        contract(include_str!("../../../../examples/shop/tests/contracts.rs"))
    );
}
