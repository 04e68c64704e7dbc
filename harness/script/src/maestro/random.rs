//! The text of the `inputRandom…` commands. It is ASCII, which every route can type.

use std::hash::{BuildHasher, RandomState};

const GIVEN_NAMES: &str = "Ada,Bruno,Clara,David,Elena,Farid,Greta,Hugo,Ines,Jonas,Kira,Luis,Maya,Noah,Olga,Pavel";
const FAMILY_NAMES: &str =
    "Adams,Berg,Costa,Dubois,Evans,Fischer,Garcia,Haddad,Ito,Jensen,Kim,Lopez,Meyer,Novak,Okafor";
const CITIES: &str = "Accra,Bergen,Cairo,Denver,Geneva,Hanoi,Lima,Lisbon,Nairobi,Osaka,Perth,Quito,Toronto,Vienna";
const COUNTRIES: &str = "Austria,Brazil,Canada,Denmark,Egypt,France,Ghana,India,Japan,Kenya,Mexico,Norway,Peru,Spain";
const COLOURS: &str = "black,blue,cyan,gold,green,indigo,ivory,lime,magenta,olive,orange,pink,red,teal,violet,yellow";
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";

fn below(limit: usize) -> usize {
    // Each `RandomState` has new keys.
    RandomState::new().hash_one(()) as usize % limit
}

fn one_of(list: &str) -> String {
    list.split(',').nth(below(list.split(',').count())).unwrap_or_default().to_owned()
}

fn characters(alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[below(alphabet.len())])).collect()
}

/// Text of the kind that follows `inputRandom` in a command's name, in lower case.
pub(super) fn text(kind: &str, length: usize) -> Option<String> {
    Some(match kind {
        "text" => characters(LETTERS, length),
        "number" => characters("123456789", 1) + &characters("0123456789", length.saturating_sub(1)),
        // No mail reaches this domain.
        "email" => characters(LETTERS, 12) + "@example.com",
        "personname" => format!("{} {}", one_of(GIVEN_NAMES), one_of(FAMILY_NAMES)),
        "cityname" => one_of(CITIES),
        "countryname" => one_of(COUNTRIES),
        "colorname" => one_of(COLOURS),
        _ => return None,
    })
}
