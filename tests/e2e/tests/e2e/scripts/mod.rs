//! Scripts, flows, export and vet, through the library and through the `uiproof` command.

mod divergence;
mod export;
mod javascript;
mod kit;
mod looks;
mod reading;
mod replay;
mod secrets;
mod sessions;
mod vet;
