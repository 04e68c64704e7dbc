#![allow(unused_imports)]
use uiproof::prelude::*;

#[contract]
#[case::tea("Tea", 1)]
#[case::tea("Teapot", 1)]
#[case("Honey")]
#[case = "Coffee"]
fn search(app: &mut Session<Web>, term: &str, found: usize) {}

fn main() {}
