#![allow(unused_imports)]
use uiproof::prelude::*;

#[contract(on(Web, Andriod))]
fn unknown(app: &mut Session<impl Platform>) {}

#[contract]
fn unknown_session(app: &mut Session<Browser>) {}

#[contract]
fn nowhere(app: &mut Session<impl Platform>) {}

#[contract(on(Web, Ios))]
fn only_web(app: &mut Session<Web>) {}

#[contract(on(Web, Android), device = "phone")]
fn whose_device(app: &mut Session<impl Platform>) {}

#[contract(on(Web, Web, Ios("iPhone 15", "iphone-15")))]
fn twice(app: &mut Session<impl Platform>) {}

fn main() {}
