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
    // A card or phone number may be grouped in another way than it was typed.
    let is_grouping = |c: char| matches!(c, ' ' | '-' | '(' | ')' | '/');
    if !entered.starts_with('-') && entered.chars().all(|c| c.is_ascii_digit() || is_grouping(c)) {
        entered.retain(|c| !is_grouping(c));
    }
    let mut wanted = entered.chars().peekable();
    let only_formatting_added = shown.chars().all(|c| wanted.next_if_eq(&c).is_some() || !c.is_alphanumeric());
    only_formatting_added && wanted.next().is_none()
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
        let negative = text[..start].contains(['-', '−']);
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
    use super::survives;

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
}
