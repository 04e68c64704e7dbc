//! Contracts for web apps that others wrote. `scripts/test` installs the apps and runs them.

mod datasette;
mod django;
mod gitea;
mod jupyterlab;
mod todomvc;
mod widgets;

uiproof::main!();
