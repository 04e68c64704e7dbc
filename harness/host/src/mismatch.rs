//! Shows a wrong text or tree as a diff, made from the error's `expected` and its message.

use pretty_assertions::StrComparison;
use uiproof_core::Error;
use uiproof_core::grammar::split_words;
use uiproof_core::text::{printable, quote};

/// What was found, without the lines that the diff replaces, and the diff. `None` for any other kind of error.
pub(crate) fn diff(error: &Error, colour: bool) -> Option<(&str, String)> {
    let expected = error.expected.as_deref().filter(|expected| !expected.starts_with("never "))?;
    let (found, [left, right]) = match error.message.split_once('\n') {
        Some((found, lines)) if expected.ends_with("tree pattern") => (found, tree_sides(lines)),
        _ => (error.message.as_str(), text_sides(expected, &error.message)?),
    };
    let comparison = StrComparison::new(&left, &right).to_string();
    // Its own first line calls the sides left and right.
    let diff = format!("< expected, > found\n{}", comparison.split_once('\n')?.1);
    Some((found, if colour { diff } else { anstream::adapter::strip_str(&diff).to_string() }))
}

/// The two quoted texts of a `text`, `value` or `title` check that asked for a whole text.
fn text_sides(expected: &str, found: &str) -> Option<[String; 2]> {
    let wanted = [" to have text ", " to have value "].iter().find_map(|words| expected.rsplit_once(words));
    let wanted = wanted.map(|(_, wanted)| wanted).or(expected.strip_prefix("the title "))?;
    let quoted =
        |text| split_words(text).ok()?.into_iter().next().filter(|word| word.quoted).map(|word| quote(&word.text));
    Some([quoted(wanted)?, quoted(found)?]).filter(|[wanted, found]| wanted != found)
}

/// The pattern and the screen, from the engine's lines: `- missing`, `~ wanted → found`, `> out of order`, or context.
fn tree_sides(lines: &str) -> [String; 2] {
    let (mut pattern, mut screen) = (Vec::new(), Vec::new());
    for line in lines.lines() {
        let (indent, line) = line.split_at(line.len() - line.trim_start().len());
        let is_outside_quotes =
            |at: &usize| line[..*at].replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 0;
        let arrow = line.match_indices(" → ").map(|(at, _)| at).find(is_outside_quotes);
        let (indent, wanted, found) = match (line.split_at_checked(2), arrow) {
            (Some(("- ", missing)), _) => (indent, Some(missing), None),
            (Some(("~ ", _)), Some(at)) => (indent, Some(&line[2..at]), Some(&line[at + " → ".len()..])),
            (Some(("> ", moved)), _) => (indent, moved.strip_suffix(" moved"), Some(moved)),
            // A line of context has a blank where the others have their mark.
            _ => (indent.strip_prefix("  ").unwrap_or(indent), Some(line), Some(line)),
        };
        pattern.extend(wanted.map(|line| format!("{indent}{}", printable(line))));
        screen.extend(found.map(|line| format!("{indent}{}", printable(line))));
    }
    [pattern.join("\n"), screen.join("\n")]
}

/// Whether standard output is a terminal that shows colours. It follows `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn wants_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}
