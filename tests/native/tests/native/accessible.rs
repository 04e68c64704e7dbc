//! `accessible` on the desktop and on phones. The web's cases are in the gauntlet.

use uiproof_core::grammar::parse_line;
use uiproof_core::{Code, Snapshot};
use uiproof_engine::{Engine, Settings};
use uiproof_test_support::StillScreen;

/// The rule of each finding.
fn findings(tree: Snapshot) -> Vec<String> {
    let mut engine = Engine::new(Box::new(StillScreen::new(tree)), Settings::default());
    let Err(error) = engine.run(&parse_line("ensure accessible --within 1ms").unwrap().unwrap(), None) else {
        return Vec::new();
    };
    if error.code == Code::NotRuledOut {
        return vec!["inconclusive".into()];
    }
    assert_eq!(error.code, Code::CheckFailed, "{error}");
    error.message.lines().filter_map(|line| Some(line.split_once(": ")?.0.to_owned())).collect()
}

const ALL_BUT_THE_WEBS: [&str; 5] = ["control-name", "field-label", "image-name", "target-size", "target-size"];

#[test]
fn on_android() {
    let screen = |name: &str, gap: u32| {
        let view = |class: &str, name: &str, top: u32, height: u32| {
            format!(
                r#"<node class="android.widget.{class}" package="shop" content-desc="{name}" text="" enabled="true"
                    clickable="{}" bounds="[0,{top}][200,{}]"/>"#,
                class != "ImageView",
                top + height
            )
        };
        let views = [("ImageButton", 100), ("EditText", 200), ("ImageView", 300)]
            .map(|(class, top)| view(class, name, top, 60));
        let steppers = view("Button", "More", 400, 16) + &view("Button", "Less", 416 + gap, 16);
        let frame =
            r#"<node class="android.widget.FrameLayout" package="shop" enabled="true" bounds="[0,0][360,720]">"#;
        let dump = format!("<hierarchy>{frame}{}{steppers}</node></hierarchy>", views.concat());
        uiproof_phone::android::parse_dump(dump.as_bytes()).unwrap()
    };
    assert_eq!(findings(screen("Tea", 40)), [""; 0]);
    assert_eq!(findings(screen("", 0)), ALL_BUT_THE_WEBS);
    // 25 pixels apart are enough only if a pixel is a dp.
    assert_eq!(findings(screen("Tea", 9)), ["inconclusive"]);
}

#[test]
fn on_ios() {
    let screen = |name: &str, gap: u32| {
        let view = |kind: &str, name: &str, top: u32, height: u32| {
            format!(
                r#"<XCUIElementType{kind} type="XCUIElementType{kind}" label="{name}" enabled="true" visible="true"
                    accessible="true" x="0" y="{top}" width="200" height="{height}"/>"#
            )
        };
        let views = [("Button", 100), ("TextField", 200), ("Image", 300)].map(|(kind, top)| view(kind, name, top, 60));
        let steppers = view("Button", "More", 400, 16) + &view("Button", "Less", 416 + gap, 16);
        let app = r#"type="XCUIElementTypeApplication" name="Shop" enabled="true" visible="true" x="0" y="0" width="390" height="844""#;
        let dump =
            format!("<XCUIElementTypeApplication {app}>{}{steppers}</XCUIElementTypeApplication>", views.concat());
        uiproof_phone::ios::parse_dump(dump.as_bytes()).unwrap()
    };
    assert_eq!(findings(screen("Tea", 40)), [""; 0]);
    assert_eq!(findings(screen("", 0)), ALL_BUT_THE_WEBS);
}

#[cfg(target_os = "linux")]
mod desktop {
    use uiproof::prelude::*;

    /// The calculator's digits have names and room. Its display has no label.
    #[contract(app = "calculator", deadline = "3m")]
    #[ignore = "needs gnome-calculator; scripts/test runs it"]
    #[requires(button("7").visible())]
    #[ensures(accessible().inside(button("7")))]
    #[ensures(accessible().ignore(Rule::ControlName).not())]
    #[ensures(accessible().ignore(Rule::ControlName).except(role(Role::Textbox)))]
    fn the_calculator(app: &mut Session<Desktop>) {}
}
