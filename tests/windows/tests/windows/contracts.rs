//! A user's contracts. The tests in `runs` start this program again to run them in a project.

use std::io::Write;

use uiproof::prelude::*;

/// Adds the app's address to a file in the project.
fn note_address(app: &mut Session<Web>) {
    let mut file = std::fs::File::options().create(true).append(true).open("addresses").unwrap();
    writeln!(file, "{}", app.base_url()).unwrap();
}

#[contract(app = "shop", start = "/login")]
#[ignore = "runs in a project"]
#[never(role(Role::Alert).visible())]
#[ensures(heading("Home").visible())]
fn signs_in(app: &mut Session<Web>) {
    note_address(app);
    app.fill(textbox("Email"), "member@example.test");
    app.fill(textbox("Password"), secret("MEMBER_PASSWORD"));
    app.click(button("Sign in"));
}

#[contract(app = "site")]
#[ignore = "runs in a project"]
#[ensures(button("Remove").gone())]
fn removes(app: &mut Session<Web>) {
    app.click(button("Remove"));
}

#[contract(app = "site")]
#[ignore = "runs in a project"]
#[ensures(heading("Dynamic").visible().within(std::time::Duration::from_secs(1)))]
fn is_wrong(app: &mut Session<Web>) {
    app.click(button("Remove"));
}

#[contract(app = "shop", start = "/login")]
#[ignore = "runs in a project"]
fn waits_to_be_killed(app: &mut Session<Web>) {
    note_address(app);
    loop {
        std::thread::park();
    }
}
