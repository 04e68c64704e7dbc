//! `fill` on a date or time that is drawn as a row of spin buttons, one for each of its parts.
//!
//! The text is in ISO form, such as `2027-03-15`, `13:30` or `2027-03-15T13:30`, or has the parts in the order shown.
//! Which part a segment holds follows from its range, so the field's language does not matter.

use uiproof_core::text::fold;
use uiproof_core::{Code, Entry, Error, Extent, Gesture, Result, Role, Snapshot};

use super::input::key;
use crate::act::Actor;
use crate::read_back::{Control, brief};

/// Two dates with their times, as in a range.
const MAX_SEGMENTS: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Ord, Eq)]
enum Part {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    /// AM or PM.
    Period,
    /// Its range does not tell.
    Unknown,
}

/// The segments of a field, in the order shown. None if the element holds other fields too.
pub(super) fn segments(tree: &Snapshot, at: usize) -> Vec<usize> {
    if !matches!(tree[at].role, Role::Group | Role::Generic | Role::Textbox | Role::Combobox) {
        return Vec::new();
    }
    let fields = || tree.descendants(at).filter(|inner| tree[*inner].unseen.is_none());
    let found: Vec<usize> = fields().filter(|inner| tree[*inner].role == Role::SpinButton).collect();
    let has_others = fields().any(|inner| matches!(tree[inner].role, Role::Textbox | Role::Combobox | Role::Checkbox));
    if has_others || found.len() > MAX_SEGMENTS { Vec::new() } else { found }
}

/// What each segment holds, from the greatest numbers that they take.
fn parts(maxima: &[Option<f64>]) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let has_date = maxima.iter().flatten().any(|max| *max >= 1000.0 || (28.0..=31.0).contains(max));
    let count = |parts: &[Part], part: Part| parts.iter().filter(|known| **known == part).count();
    for (index, max) in maxima.iter().enumerate() {
        let is_before_minutes = maxima.get(index + 1) == Some(&Some(59.0));
        parts.push(match *max {
            Some(1000.0..) => Part::Year,
            Some(59.0) if parts.last() == Some(&Part::Minute) => Part::Second,
            Some(59.0) => Part::Minute,
            _ if is_before_minutes => Part::Hour,
            Some(28.0..=31.0) => Part::Day,
            Some(12.0..=13.0)
                if has_date
                    && count(&parts, Part::Month) <= count(&parts, Part::Year).max(count(&parts, Part::Day))
                    && !matches!(parts.last(), Some(Part::Minute | Part::Second | Part::Month)) =>
            {
                Part::Month
            }
            _ if maxima.contains(&Some(59.0)) => Part::Period,
            _ => Part::Unknown,
        });
    }
    parts
}

fn parts_of(tree: &Snapshot, segments: &[usize]) -> Vec<Part> {
    parts(&segments.iter().map(|at| tree[*at].widget.max).collect::<Vec<_>>())
}

/// What to type into each segment. `None` if the text does not have a part for each.
fn entries(text: &str, parts: &[Part]) -> Option<Vec<String>> {
    let is_iso_time_mark = |at: usize| {
        text[..at].ends_with(|c: char| c.is_ascii_digit()) && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let spaced: String =
        text.char_indices().map(|(at, c)| if c == 'T' && is_iso_time_mark(at) { ' ' } else { c }).collect();
    let words: Vec<&str> = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_iso_date = text.trim().as_bytes().get(4) == Some(&b'-');
    let lacks_period = words.iter().all(|word| word.parse::<u32>().is_ok());
    // The segments in the order of the text's words. A part that comes again begins the second date of a range.
    let round = |index: usize| parts[..index].iter().filter(|part| **part == parts[index]).count();
    let mut order: Vec<usize> =
        (0..parts.len()).filter(|index| !lacks_period || parts[*index] != Part::Period).collect();
    if is_iso_date {
        order.sort_by_key(|index| (round(*index), parts[*index]));
    }
    if order.len() != words.len() || (is_iso_date && parts.contains(&Part::Unknown)) {
        return None;
    }
    let mut entries = vec![String::new(); parts.len()];
    for (index, word) in order.into_iter().zip(words) {
        let period = (0..parts.len()).find(|other| parts[*other] == Part::Period && round(*other) == round(index));
        entries[index] = match (parts[index], word.parse::<u32>(), period.filter(|_| lacks_period)) {
            (Part::Hour, Ok(hour @ ..24), Some(period)) => {
                entries[period] = if hour < 12 { "AM" } else { "PM" }.into();
                format!("{:02}", (hour + 11) % 12 + 1)
            }
            (Part::Year | Part::Unknown, ..) | (_, Err(_), _) => word.to_owned(),
            (_, Ok(number), _) => format!("{number:02}"),
        };
    }
    Some(entries)
}

fn shown_in(tree: &Snapshot, segment: usize) -> String {
    let text = tree.text(segment);
    if text.is_empty() { tree[segment].value.clone().unwrap_or_default() } else { text }
}

fn number_in(tree: &Snapshot, segment: usize) -> Option<u32> {
    let shown = fold(&shown_in(tree, segment));
    // A month may be shown by its name, and digits in another script.
    shown.parse().ok().or(tree[segment].widget.now.map(|now| now as u32))
}

fn holds(tree: &Snapshot, segment: usize, entry: &str) -> bool {
    let letters = |text: &str| fold(text).replace(|c: char| !c.is_alphanumeric(), "");
    match entry.parse::<u32>() {
        Ok(number) => number_in(tree, segment) == Some(number),
        Err(_) if entry.is_empty() => !shown_in(tree, segment).contains(|c: char| c.is_numeric()),
        Err(_) => letters(&shown_in(tree, segment)).starts_with(&letters(entry)),
    }
}

/// The value of a field in segments: as it is shown, and in ISO form if it is one complete date or time.
pub(crate) fn date_readings(tree: &Snapshot, at: usize) -> Vec<String> {
    let segments = segments(tree, at);
    let [first, .., last] = segments[..] else { return Vec::new() };
    if segments.iter().all(|segment| holds(tree, *segment, "")) {
        return vec![String::new()];
    }
    let is_between = |inner: &usize| !segments.iter().any(|segment| tree.descendants(*segment).contains(inner));
    let piece = |inner: usize| if segments.contains(&inner) { shown_in(tree, inner) } else { tree[inner].text.clone() };
    let shown: String = (first..=last).filter(is_between).map(piece).collect();
    let parts = parts_of(tree, &segments);
    let segment_for = |part: Part| parts.iter().position(|known| *known == part).map(|index| segments[index]);
    let afternoon = segment_for(Part::Period).map(|period| holds(tree, period, "P"));
    let marks = [
        (Part::Year, ""),
        (Part::Month, "-"),
        (Part::Day, "-"),
        (Part::Hour, "T"),
        (Part::Minute, ":"),
        (Part::Second, ":"),
    ];
    let iso = marks.into_iter().filter_map(|(part, mark)| Some((part, mark, segment_for(part)?))).map(
        |(part, mark, segment)| {
            let number = number_in(tree, segment)?;
            Some(match (part, afternoon) {
                (Part::Year, _) => format!("{number:04}"),
                (Part::Hour, Some(afternoon)) => format!("{mark}{:02}", number % 12 + if afternoon { 12 } else { 0 }),
                _ => format!("{mark}{number:02}"),
            })
        },
    );
    let is_single = (1..parts.len()).all(|index| !parts[..index].contains(&parts[index]));
    let iso =
        iso.collect::<Option<String>>().filter(|iso| is_single && !iso.is_empty() && !parts.contains(&Part::Unknown));
    [uiproof_core::text::tidy(&shown)]
        .into_iter()
        .chain(iso.map(|iso| iso.trim_start_matches(['T', '-']).to_owned()))
        .collect()
}

impl Actor<'_> {
    pub(super) fn fill_date(&mut self, control: &Control<'_>, text: &Entry, reads_as: Option<&str>) -> Result<()> {
        let parts = parts_of(&control.before, &segments(&control.before, control.at));
        let entries = match text.expose().trim() {
            "" => vec![String::new(); parts.len()],
            given => entries(given, &parts).ok_or_else(|| {
                Error::new(
                    Code::InvalidArgs,
                    format!("{text:?} does not fit the {} parts of {}", parts.len(), control.name()),
                )
                .hint("write it as 2027-03-15, 13:30 or 2027-03-15T13:30, or with its parts in the order shown")
            })?,
        };
        // The days that a field takes depend on its month and year.
        let mut order: Vec<usize> = (0..parts.len()).collect();
        order.sort_by_key(|index| parts[*index]);
        for index in order {
            self.fill_segment(control, index, (&entries[index], parts[index]))?;
        }
        let check = |tree: &Snapshot, at: usize| {
            let (now, readings) = (segments(tree, at), date_readings(tree, at));
            let fits = match reads_as {
                Some(wanted) => readings.iter().any(|shown| fold(shown) == fold(wanted)),
                None => {
                    now.len() == entries.len() && now.iter().zip(&entries).all(|(at, entry)| holds(tree, *at, entry))
                }
            };
            let shown = match text {
                Entry::Plain(_) => brief(readings.first().map_or("", String::as_str)),
                Entry::Secret { .. } => "another text".into(),
            };
            if fits { Ok(()) } else { Err(control.not_shown(format!("read {text:?}"), shown)) }
        };
        let has_every_number = |words: &str| {
            let numbers: Vec<u32> = words.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
            entries.iter().flat_map(|entry| entry.parse()).all(|number: u32| numbers.contains(&number))
        };
        control.read_back(self.observer, Extent::Candidates, check, has_every_number).map(drop)
    }

    fn fill_segment(&mut self, control: &Control<'_>, index: usize, (entry, part): (&str, Part)) -> Result<()> {
        let find = |tree: &Snapshot| {
            let found = segments(tree, control.require(tree)?).get(index).copied();
            found.ok_or_else(|| Error::new(Code::TargetMissing, "it with fewer parts than before"))
        };
        let wanted = format!("to fill {}", control.name());
        // Emptying takes a key for each digit.
        for _ in 0..if entry.is_empty() { 4 } else { 1 } {
            let tree = self.look()?;
            let Ok(at) = find(&tree) else { return Ok(()) };
            // A field goes on to its next segment after the first letter of AM or PM.
            let text = Entry::Plain(if part == Part::Period { entry.chars().take(1).collect() } else { entry.into() });
            let gesture = match entry {
                _ if holds(&tree, at, entry) => return Ok(()),
                "" => Gesture::Press(key("Backspace")),
                _ if tree[at].editable => Gesture::Fill { text, reads_as: None },
                _ => Gesture::Type(text),
            };
            self.send_to((control, tree), (&gesture, &wanted), find)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str, maxima: &[f64]) -> Option<String> {
        let maxima: Vec<Option<f64>> = maxima.iter().map(|max| (*max > 0.0).then_some(*max)).collect();
        entries(text, &parts(&maxima)).map(|entries| entries.join(" "))
    }

    #[test]
    fn each_part_goes_to_its_segment_in_any_order_of_segments() {
        let cases: &[(&str, &[f64], &str)] = &[
            ("2027-03-15", &[12.0, 31.0, 9999.0], "03 15 2027"),
            ("2027-03-15", &[30.0, 12.0, 9999.0], "15 03 2027"),
            ("2027-03-15", &[9999.0, 12.0, 28.0], "2027 03 15"),
            ("5.3.2027", &[31.0, 12.0, 9999.0], "05 03 2027"),
            ("2027-03", &[12.0, 9999.0], "03 2027"),
            ("13:30", &[23.0, 59.0], "13 30"),
            ("00:30", &[12.0, 59.0, 0.0], "12 30 AM"),
            ("1:30 PM", &[12.0, 59.0, 12.0], "01 30 PM"),
            ("2027-03-15T13:30:05", &[12.0, 31.0, 9999.0, 12.0, 59.0, 59.0, 12.0], "03 15 2027 01 30 05 PM"),
            ("2027-03-15 – 2027-04-01", &[12.0, 31.0, 9999.0, 12.0, 31.0, 9999.0], "03 15 2027 04 01 2027"),
        ];
        for (text, maxima, wanted) in cases {
            assert_eq!(typed(text, maxima).as_deref(), Some(*wanted), "{text}");
        }
    }

    #[test]
    fn a_text_with_too_few_or_too_many_parts_fits_no_field() {
        for text in ["2027-03", "tomorrow", "2027-03-15T13:30"] {
            assert_eq!(typed(text, &[12.0, 31.0, 9999.0]), None, "{text}");
        }
    }

    #[test]
    fn segments_with_no_range_take_their_parts_only_in_the_order_shown() {
        assert_eq!(typed("3/15/2027", &[0.0, 0.0, 0.0]).as_deref(), Some("3 15 2027"));
        assert_eq!(typed("2027-03-15", &[0.0, 0.0, 0.0]), None);
    }
}
