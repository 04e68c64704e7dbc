//! The engine: it runs one command at a time against an adapter, and knows no platform.
//!
//! Every rule that makes a verdict true is written here, once. This crate is internal: depend on `uiproof` instead.

mod absence;
mod act;
mod audit;
mod before_action;
mod camera;
mod causes;
mod check;
mod choices;
mod device;
mod download;
mod draft;
mod engine;
mod events;
mod evidence;
mod find;
mod formatting;
mod happened;
mod history;
mod judge;
mod lapse;
mod look_ahead;
mod model;
mod negation;
mod never;
mod observer;
mod paint;
mod pop_up;
mod property;
mod read;
mod read_back;
mod recheck;
mod resolve;
mod results;
mod settings;
mod settle;
mod stillness;
mod target;
mod tree_pattern;
mod unreported;
mod watch;
mod widgets;
mod work;

pub use engine::Engine;
pub use results::Mark;
pub use settings::Settings;
