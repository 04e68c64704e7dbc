//! An empty example. Building it beside a program makes Cargo choose the same features as `cargo test` does.

fn main() {}
