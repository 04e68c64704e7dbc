//! Damaging an input in the ways that parsers tend to trip over.

use uiproof_test_support::Random;

/// Awkward pieces of text, separated by `¦`.
const FRAGMENTS: &str = "\"¦'¦\\¦(¦)¦[¦]¦{¦}¦<¦>¦/¦\n¦\r\n¦\t¦ ¦\0¦\u{feff}¦é¦İ¦👩‍👩‍👧¦\u{202e}¦\\u¦\\ud800¦&#x¦&amp;¦${¦||¦>>¦=¦--¦-¦#¦: ¦*a¦\
    0¦-1¦1e999¦NaN¦0.0000001¦2147483648¦-9223372036854775808¦18446744073709551615¦99999999999999999999h¦null¦${A:-x}¦@s1:e2¦~=¦%¦\u{a0}¦ß";

/// Makes one small change to `input`, which may take a piece of `other`.
pub fn mutate(input: &mut Vec<u8>, other: &[u8], rng: &mut Random) {
    let span = |bytes: &[u8], rng: &mut Random| {
        let (start, longest) = (rng.below(bytes.len() + 1), 1 << rng.below(8));
        start..bytes.len().min(start + rng.below(longest + 1))
    };
    let place = span(input, rng);
    let fragment = FRAGMENTS.split('¦').nth(rng.below(FRAGMENTS.split('¦').count())).unwrap().bytes();
    match rng.below(8) {
        0 => drop(input.drain(place)),
        1 => drop(input.splice(place.start..place.start, fragment)),
        2 => drop(input.splice(place, other[span(other, rng)].to_vec())),
        3 => drop(input.splice(place.clone(), input[place].repeat(2 + rng.below(40)))),
        4 => drop(input.splice(place, [rng.below(256) as u8])),
        5 if rng.below(4) == 0 => input.truncate(place.start),
        // A word gives way to one of the other input's.
        6 => {
            let words: Vec<&[u8]> = other.split(u8::is_ascii_whitespace).collect();
            let start = input[..place.start].iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
            let length = input[start..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
            drop(input.splice(start..start + length, rng.pick(&words).to_vec()));
        }
        // A number gives way to another, which leaves the rest sound.
        _ => {
            let start = input[place.start..].iter().position(u8::is_ascii_digit).map_or(0, |at| place.start + at);
            let length = input[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            drop(input.splice(start..start + length, fragment));
        }
    }
}
