#![allow(unused_imports)]
use uiproof::prelude::*;

#[contract]
fn built_and_dropped(app: &mut Session<Web>) {
    app.click(button("Save"));
    text("Saved").visible();
}

fn main() {}
