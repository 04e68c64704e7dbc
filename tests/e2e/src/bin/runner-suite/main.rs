//! Contracts for the tests to run: `green` ones that use the whole interface, and `red` ones for each message.

#![forbid(unsafe_code)]

mod debugging;
mod fixtures;
mod green;
mod reads;
mod red;
mod setup;
mod special;

uiproof::main!();
