#![allow(unused_imports)]
use uiproof::prelude::*;

#[contract]
#[ensures(heading("Home"))]
fn locator_for_condition(app: &mut Session<Web>) {
    app.click("Save");
}

#[contract(on(Web, Ios))]
fn lacking(app: &mut Session<impl Platform>) {
    app.goto("/");
    app.back();
}

#[contract]
fn returns_a_flag(app: &mut Session<Web>) -> bool {
    app.is_visible(button("Save"))
}

fn main() {}
