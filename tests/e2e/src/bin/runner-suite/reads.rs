//! Contracts that read a secret from the page, and then let it out in each way that they can.

use uiproof::prelude::*;

fn shown(app: &mut Session<Web>) -> String {
    app.fill(textbox("Token"), secret("SUITE_TOKEN"));
    app.text(role(Role::Status))
}

#[contract]
fn passes_on_the_real_values(app: &mut Session<Web>) {
    let wanted = format!("token is {}", std::env::var("SUITE_TOKEN").unwrap());
    let text = shown(app);
    let evaluated = app.eval("document.querySelector('[role=status]').textContent");
    let tree = app.snapshot().to_string();
    app.ensure(holds("they are real", || {
        text == wanted && evaluated.as_str() == Some(&wanted) && tree.contains(&wanted)
    }));
    let debugged = format!("{evaluated:?} {:?} {:?}", app.snapshot(), app.one(textbox("Token")));
    app.ensure(holds("debug output is redacted", || !debugged.contains(&wanted["token is ".len()..])));
}

#[contract]
fn printed(app: &mut Session<Web>) {
    let text = dbg!(shown(app));
    app.ensure(holds("it is printed", || -> bool {
        println!("the closure printed {text}");
        panic!("the closure saw {text}")
    }));
}

#[contract]
fn panic_on_another_thread(app: &mut Session<Web>) {
    let text = shown(app);
    std::thread::spawn(move || panic!("the thread saw {text}")).join().unwrap()
}

#[contract]
fn returned(app: &mut Session<Web>) -> Result<(), String> {
    Err(shown(app))
}

#[contract]
#[ensures(role(Role::Status).text("nothing yet").within(millis(100)))]
fn carried_to_another_session(reader: &mut Session<Web>) {
    let mut writer = Device::<Web>::lease().unwrap().open(Options::new().name("writer")).unwrap();
    let text = shown(&mut writer);
    writer.ensure(button("Save").visible());
    reader.fill(textbox("Token"), text.trim_start_matches("token is "));
}
