//! Scripts, flows, export and vet, through the library and through the `uiproof` command.

mod divergence;
mod export;
mod looks;
mod parsers;
mod project;
mod reading;
mod replay;
mod secrets;
mod sessions;
mod vet;
