#![allow(unused_imports)]
use uiproof::prelude::*;

#[contract(strat = "/", colour = "red", Web, "/login")]
fn wrong_keys(app: &mut Session<Web>) {}

#[contract(start = login, app(shop), locale = "", setup = "seed", on())]
fn wrong_shapes(app: &mut Session<Web>) {}

#[contract(viewport = "wide", theme = "dusk", deadline = "30")]
fn wrong_values(app: &mut Session<Web>) {}

#[contract(start = "/", start = "/login")]
fn twice(app: &mut Session<Web>) {}

fn main() {}
