#![allow(unused_imports)]
use uiproof::prelude::*;

#[screen]
struct NotAnEnum;

#[screen(android)]
enum Mistakes {
    Bare,
    #[find(android = id("ok"))]
    NoUsual,
    #[find(button("OK"), andriod = id("ok"))]
    WrongPlatform,
    #[find(button("OK"), ios::phone = id("ok"))]
    NoPlatform,
    #[find(button("OK"), ios = id("ok"), ios = id("okay"))]
    PlatformTwice,
    #[find(button("OK"), button("Okay"))]
    TwoLocators,
    #[find(button("OK"))]
    #[find(button("Okay"))]
    FindTwice,
    #[find(row("Tea"))]
    Unnamed(String),
}

#[screen]
enum NothingRequired {
    #[find(role(Role::Alert), optional)]
    Problem,
}

fn main() {}
