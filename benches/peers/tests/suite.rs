//! Two suites of twenty contracts, with the same steps and checks as `suite.spec.mjs` has for Playwright Test.

use uiproof::prelude::*;

macro_rules! ten_times {
    ($(#[$contract:meta])* fn $name:ident($app:ident, $round:ident) $body:block) => {
        $(#[$contract])*
        #[case::a(1)] #[case::b(2)] #[case::c(3)] #[case::d(4)] #[case::e(5)]
        #[case::f(6)] #[case::g(7)] #[case::h(8)] #[case::i(9)] #[case::j(10)]
        fn $name($app: &mut Session<Web>, $round: usize) $body
    };
}

ten_times! {
    #[contract(app = "django", start = "/admin/login/?next=/admin/auth/user/")]
    fn classic_signs_in(app, round) {
        app.fill(textbox("Username:"), "admin");
        app.fill(textbox("Password:"), secret("DJANGO_PASSWORD"));
        app.click(button("Log in"));
        app.ensure(heading("Select user to change").visible());
        app.ensure(link(format!("user{round:03}")).visible());
    }
}

ten_times! {
    #[contract(app = "files", start = "/todomvc/examples/react/")]
    fn classic_completes(app, round) {
        for title in ["Buy milk", "Walk the dog", &format!("Call home {round}")] {
            app.fill(placeholder("What needs to be done?"), title);
            app.press("Enter");
        }
        app.check(role(Role::Checkbox).inside(list_item("Buy milk")));
        app.ensure(text("2 items left").visible());
        app.click(link("Active"));
        app.ensure(text("Buy milk").gone());
    }
}

ten_times! {
    #[contract(app = "files", start = "/kits/mui.html?widget=dialog")]
    fn components_renames(app, round) {
        app.click(button("Rename"));
        app.fill(textbox("Title"), format!("Plan {round}"));
        app.click(button("Apply"));
        app.click(button("Save"));
        app.ensure(role(Role::Status).text(format!("Saved Plan {round}")));
    }
}

ten_times! {
    #[contract(app = "files", start = "/kits/mui.html?widget=long-select")]
    fn components_chooses(app, round) {
        let room = format!("Room {}", 15 * round);
        app.click(combobox("Room"));
        app.click(option(room.as_str()));
        app.click(button("Save"));
        app.ensure(role(Role::Status).text(format!("Saved {room}")));
    }
}
