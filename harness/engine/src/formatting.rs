//! Whether what a field shows is what was entered, apart from the formatting that it adds.

use uiproof_core::text::fold;

/// Whether `shown` is `entered` with nothing but trimming, another letter case or formatting added.
pub(crate) fn survives(entered: &str, shown: &str) -> bool {
    let (mut entered, shown) = (fold(entered), fold(shown));
    if entered == shown {
        return true;
    }
    if let (Some(entered), Some(shown)) = (Number::readings(&entered), Number::readings(&shown)) {
        return shown.contains(&entered[0]);
    }
    if is_negative(&entered) != is_negative(&shown) {
        return false;
    }
    // A card or phone number may be grouped in another way than it was typed.
    let is_grouping = |c: char| matches!(c, ' ' | '-' | '(' | ')' | '/');
    if !entered.starts_with('-') && entered.chars().all(|c| c.is_ascii_digit() || is_grouping(c)) {
        entered.retain(|c| !is_grouping(c));
    }
    let mut wanted = entered.chars().peekable();
    let only_formatting_added = shown.chars().all(|c| wanted.next_if_eq(&c).is_some() || !c.is_alphanumeric());
    only_formatting_added && wanted.next().is_none()
}

/// Whether `shown` is `entered` between the fixed parts of a mask: a country code, or a unit or prefix that one of the
/// `templates` has too. Those are what the field showed before, and its placeholder.
pub(crate) fn survives_in_mask(entered: &str, shown: &str, templates: [&str; 2]) -> bool {
    let shown = fold(shown);
    let after_code = shown.strip_prefix('+').filter(|_| !entered.contains('+')).and_then(|rest| {
        let (code, number) = rest.split_once([' ', '(', '-'])?;
        ((1..=3).contains(&code.len()) && code.bytes().all(|c| c.is_ascii_digit()))
            .then(|| &rest[code.len()..])
            .filter(|_| !number.is_empty())
    });
    let between_fixed_parts = |template: &str| {
        let template = fold(template);
        // With no empty slots to show where the entry goes, it takes the place of a number.
        let is_slot = |c: char| if template.contains('_') { c == '_' } else { c.is_ascii_digit() };
        let (before, after) = (&template[..template.find(is_slot)?], &template[template.rfind(is_slot)? + 1..]);
        let is_number = entered.chars().all(|c| !c.is_alphabetic());
        // The sign of the old number is no fixed part, where the dash of "INV-" is.
        let unsigned = before.trim_end_matches(['-', '−', '(']);
        let before = if template.contains('_') || unsigned.ends_with(char::is_alphabetic) { before } else { unsigned };
        let rest = shown.strip_prefix(before)?.strip_suffix(after.trim_start_matches(')'))?;
        let has_fixed_words = before.chars().chain(after.chars()).any(char::is_alphanumeric);
        (has_fixed_words && (is_number || template.contains('_'))).then(|| rest.to_owned())
    };
    let rests =
        templates.into_iter().filter_map(between_fixed_parts).chain(after_code.map(|rest| rest.replacen('-', "", 1)));
    rests.into_iter().any(|rest| survives(entered, &rest))
}

/// Whether a field that went `from` one value `to` another has lost it: it is empty, cut short, another number, or the
/// `old` value again. A value that is written out in another way, as a date may be, is not lost.
pub(crate) fn is_dropped(from: &str, to: &str, old: &str) -> bool {
    let (from, to) = (fold(from), fold(to));
    let are_numbers = Number::readings(&from).is_some() && Number::readings(&to).is_some();
    !to.chars().any(char::is_alphanumeric) || to == fold(old) || from.starts_with(&to) || are_numbers
}

/// Whether a text with a number in it has a minus before or after that, or an accountant's brackets around it.
fn is_negative(text: &str) -> bool {
    const MINUS: [char; 5] = ['-', '−', '–', '‒', '－'];
    let (Some(start), Some(end)) = (text.find(|c: char| c.is_ascii_digit()), text.rfind(|c: char| c.is_ascii_digit()))
    else {
        return false;
    };
    let (before, after) = (&text[..start], &text[end + 1..]);
    let is_bare = |part: &str| !part.contains(|c: char| c.is_alphanumeric() || c == '_');
    let in_brackets = before.contains('(') && !text[start..end].contains(')') && after.contains(')');
    is_bare(before) && is_bare(after) && (before.contains(MINUS) || after.ends_with(MINUS) || in_brackets)
}

/// A number, digit by digit, so that long ones compare exactly.
#[derive(PartialEq)]
struct Number {
    negative: bool,
    whole: String,
    fraction: String,
}

impl Number {
    /// The ways to read `text` as one number: with a decimal point, and with a decimal comma.
    fn readings(text: &str) -> Option<Vec<Number>> {
        let start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let start = if text[..start].ends_with(['.', ',']) { start - 1 } else { start };
        if text[..start].chars().chain(text[end..].chars()).any(char::is_alphanumeric) {
            return None;
        }
        let negative = is_negative(text);
        let read = |(point, comma): (char, char)| {
            let (whole, fraction) = text[start..end].split_once(point).unwrap_or((&text[start..end], ""));
            let groups: Vec<&str> = whole.split([comma, ' ', '\'']).collect();
            let grouped = groups.len() == 1
                || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
            let whole = if whole.is_empty() { "0".to_owned() } else { groups.concat() };
            let digits = whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit());
            (grouped && digits).then(|| Number { negative, whole, fraction: fraction.trim_end_matches('0').into() })
        };
        let readings: Vec<Number> = [('.', ','), (',', '.')].into_iter().filter_map(read).collect();
        (!readings.is_empty()).then_some(readings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_is_forgiven() {
        let cases = [
            (" Ada ", "ADA"),
            ("4242424242424242", "4242 4242 4242 4242"),
            ("555-123-4567", "(555) 123-4567"),
            ("1234", "$1,234.00"),
            ("12.5", "12,50 €"),
            ("01022027", "01.02.2027"),
            ("de8937", "DE89 37"),
            ("", "__/__"),
            ("-25", "($25.00)"),
            ("555", "(555) ___-____"),
        ];
        for (entered, shown) in cases {
            assert!(survives(entered, shown), "{entered} as {shown}");
        }
    }

    #[test]
    fn lost_reordered_and_added_characters_and_changed_numbers_are_not() {
        let cases = [
            ("12.34", "1.234"),
            ("1234", "12.34"),
            ("12", "-12"),
            ("-12", "12"),
            ("25", "($25)"),
            ("25", "(25.00 €)"),
            ("25", "25-"),
            ("25", "–25"),
            ("2,5,0", "-2,5,0"),
            ("007", "7"),
            ("5", ".5"),
            ("Lisbon", "Lisbo"),
            ("Lisbon", "Libson"),
            ("Lisbon", "OsloLisbon"),
            ("a.b@x", "ab@x"),
            ("Ada L", "AdaL"),
            ("", "Oslo"),
            ("Ada", ""),
            ("1.234", "1234"),
        ];
        for (entered, shown) in cases {
            assert!(!survives(entered, shown), "{entered} as {shown}");
        }
    }

    #[test]
    fn only_the_fixed_parts_of_a_mask_may_be_added() {
        let cases = [
            ("2025550143", "+1 (202) 555-0143", "", true),
            ("2025550143", "+1-202-555-0143", "", true),
            ("0042", "INV-2027-0042", "INV-2027-____", true),
            ("42", "INV-42", "INV-7", true),
            ("25", "25 kg", "10 kg", true),
            ("2025550143", "+1 (202) 555-014_", "+1 (___) ___-____", false),
            ("25", "25k", "10", false),
            ("25", "-25 kg", "-10 kg", false),
            ("25", "1025 kg", "10 kg", false),
            ("Lisbon", "Room Lisbon", "Room 1", false),
        ];
        for (entered, shown, before, fits) in cases {
            assert_eq!(survives_in_mask(entered, shown, [before, ""]), fits, "{entered} as {shown}");
        }
    }

    #[test]
    fn a_value_that_is_written_out_is_not_dropped() {
        assert!(!is_dropped("1/2/27", "01/02/2027", ""));
        for to in ["", "__", "7", "100", "99"] {
            assert!(is_dropped("999", to, "7"), "{to}");
        }
    }
}
