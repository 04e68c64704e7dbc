//! What must hold of our parsers on any input: none panics, and what one accepts is usable.
//!
//! The tests in `endurance::fuzz` try a few seeded mutations on each. `scripts/fuzz` runs them under libFuzzer.

mod files;
mod mutation;
mod screens;
mod texts;

pub use mutation::mutate;

/// Reads an input, and says whether it was accepted. It panics if a property is broken.
pub type Read = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

/// A parser, ready for inputs.
pub struct Parser {
    /// Inputs to start from.
    pub seeds: Vec<String>,
    /// The parser with its properties.
    pub read: Read,
}

/// A parser's name, and the function that sets it up.
pub type Named = (&'static str, fn() -> Parser);

/// Every parser.
pub const PARSERS: [Named; 11] = [
    ("lines", texts::lines),
    ("scripts", files::scripts),
    ("flows", files::flows),
    ("contracts", files::contracts),
    ("configs", files::configs),
    ("journals", files::journals),
    ("designs", texts::designs),
    ("requests", texts::requests),
    ("patterns", screens::patterns),
    ("dumps", screens::dumps),
    ("fields", screens::fields),
];

impl Parser {
    /// The one of [`PARSERS`] with this name.
    pub fn named(name: &str) -> Parser {
        let found = PARSERS.iter().find(|(own, _)| *own == name);
        found.unwrap_or_else(|| panic!("there is no parser called {name}")).1()
    }

    fn new(seeds: &[&str], read: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Parser {
        Parser { seeds: seeds.iter().map(|seed| (*seed).to_owned()).collect(), read: Box::new(read) }
    }
}
