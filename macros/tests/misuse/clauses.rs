#![allow(unused_imports)]
use uiproof::prelude::*;

#[requires(heading("Home").visible())]
fn no_contract(_app: &mut Session<Web>) {}

#[never(page_error())]
fn no_contract_either(_app: &mut Session<Web>) {}

#[ensures(page_error())]
fn nor_this(_app: &mut Session<Web>) {}

#[contract]
#[ensures]
#[ensures(heading("Home").visible(), url("/"))]
fn not_one_condition(app: &mut Session<Web>) {}

fn main() {}
