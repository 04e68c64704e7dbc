//! The web adapter and the engine, in a real browser.

mod actions;
mod checks;
mod clock;
mod composed;
mod engines;
mod kit;
mod layouts;
mod names;
mod scopes;
mod visibility;
mod widgets;
mod wpt;
