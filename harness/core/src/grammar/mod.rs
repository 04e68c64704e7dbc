//! Commands as text: one table of verbs, and the conversions between a line and a [`Command`].
//!
//! ```
//! let command = uiproof_core::grammar::parse_line(r#"click 'role=button label="Sign in"'"#)?.unwrap();
//! assert_eq!(command.to_string(), r#"click button "Sign in""#);
//! assert_eq!(uiproof_core::grammar::to_line(&command)?, r#"click 'role=button label="Sign in"'"#);
//! # Ok::<(), uiproof_core::Error>(())
//! ```

mod build;
mod network;
mod parse;
mod selector;
mod table;
mod words;
mod write;

use crate::{Command, Result};

pub use crate::verb::{Call, Form, Group, Param, Verb, Word};
pub use selector::{Ref, Resolve, SELECTOR_HELP, looks_like_selector, parse_selector, parse_selector_with};
pub use table::{CONDITIONS, VERBS, verb_named};
pub use words::{MAX_BYTES_IN_A_LINE, quote_word, split_words, starts_with_quote, words_of_arguments};
pub use write::{to_line, to_selector};

/// The command on one line, or `None` for a blank line or a comment. Refs are refused: they belong to a session.
pub fn parse_line(line: &str) -> Result<Option<Command>> {
    let words = split_words(line)?;
    if words.is_empty() { Ok(None) } else { parse_words(&words).map(Some) }
}

/// The command that a verb and its arguments stand for.
pub fn parse_words(words: &[Word]) -> Result<Command> {
    Call::from_words(words)?.command()
}
