//! Text that will differ in the next run: times, dates, ids, and what was redacted.

use std::sync::LazyLock;

use regex_lite::Regex;

static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let month = concat!(
        "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?|september|oct(?:ober)?",
        r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
    );
    let unit = "(?:second|minute|hour|day|week|month|year|sec|min|hr)s?";
    let kinds = [
        r"\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?|\b\d{1,2} ?[ap]\.?m\b\.?",
        r"\b\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b",
        &format!(r"\b{month} \d{{1,2}}(?:st|nd|rd|th)?\b,?|\b\d{{1,2}}\.? {month}"),
        &format!(
            r"\b(?:\d+ ?|an? |a few )(?:{unit}|[smhd]) ago\b|\bin \d+ {unit}\b|\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b"
        ),
        r"\b(?:just now|today|yesterday|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
        // An id: after a mark or a word that announces one, a long number, or letters and digits mixed.
        r"(?:#|\b(?:no\.|id|order|invoice|ticket|ref|reference|number):? ?#?)[a-z-]*\d[\w-]*",
        r"[\w-]*\d{4,}[\w-]*",
        r"[\w-]*(?:\d[a-z]+\d|[a-z]\d+[a-z]+\d|\b[a-f]+\d+[a-f]+\b)[\w-]*",
        r"\[redacted\]",
    ];
    Regex::new(&format!("(?i){}", kinds.join("|"))).expect("the expression is fixed")
});

pub(crate) fn is_volatile(text: &str) -> bool {
    VOLATILE.is_match(text)
}

/// The longest stretch of `text` that will stay, if it still says something.
pub(crate) fn stable_part(text: &str) -> Option<&str> {
    let parts = VOLATILE.split(text).map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
    let longest = parts.max_by_key(|part| part.len())?;
    (longest.chars().filter(|c| c.is_alphabetic()).count() >= 5).then_some(longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_dates_and_ids_are_volatile() {
        let texts = ["Saved at 9:41", "2031-03-09", "Mar. 9, 11 a.m.", "3 minutes ago", "Order 17 placed", "#42"];
        for text in texts.into_iter().chain(["a3f9c2e", "550e8400-e29b-41d4", "took 12 ms", "Hello [redacted]"]) {
            assert!(is_volatile(text), "{text}");
        }
        for text in ["Sign in", "2 items", "Total €12.50", "Order placed", "user007", "Add 3 maybe", "2 markers"] {
            assert!(!is_volatile(text), "{text}");
        }
    }

    #[test]
    fn what_stays_is_kept() {
        assert_eq!(stable_part("Payment received at 12:30:05."), Some("Payment received at"));
        assert_eq!(stable_part("At 12:30"), None);
    }
}
