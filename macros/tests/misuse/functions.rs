#![allow(unused_imports)]
use uiproof::prelude::*;

#[contract]
struct NotAFunction;

#[contract]
fn no_session() {}

#[contract]
fn owned(app: Session<Web>) {}

#[contract]
fn unnamed(_: &mut Session<Web>) {}

#[contract]
async fn asynchronous(app: &mut Session<Web>) {}

#[contract]
fn unfilled(app: &mut Session<Web>, user: &str) {}

#[contract]
#[test]
#[should_panic]
#[contract]
fn other_attributes(app: &mut Session<Web>) {}

uiproof::main!(contracts);
