//! Undoes URL, JSON and HTML escapes while remembering where each byte came from.

/// One way of escaping: its first byte, and a reader that gives an escape's bytes and its length.
pub(crate) type Escape = (u8, fn(&[u8]) -> Option<(Vec<u8>, usize)>);

pub(crate) const ESCAPES: [Escape; 3] = [(b'%', percent), (b'\\', backslash), (b'&', entity)];

/// `text` with one layer of escapes undone, and for each byte and the end its offset in `text`.
/// `None` when there is no such escape in it.
pub(crate) fn decode(text: &[u8], (lead, read): Escape) -> Option<(Vec<u8>, Vec<usize>)> {
    if !text.contains(&lead) {
        return None;
    }
    let (mut plain, mut origins) = (Vec::with_capacity(text.len()), Vec::with_capacity(text.len() + 1));
    let mut at = 0;
    while at < text.len() {
        match if text[at] == lead { read(&text[at..]) } else { None } {
            Some((bytes, length)) => {
                origins.extend(bytes.iter().map(|_| at));
                plain.extend(bytes);
                at += length;
            }
            None => {
                origins.push(at);
                plain.push(text[at]);
                at += 1;
            }
        }
    }
    origins.push(at);
    (plain != text).then_some((plain, origins))
}

/// `text` with its `%` escapes undone.
pub(crate) fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(std::str::from_utf8(digits).ok()?, radix).ok()
}

fn utf8(code: u32) -> Option<Vec<u8>> {
    Some(char::from_u32(code)?.to_string().into_bytes())
}

fn percent(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    Some((vec![number(text.get(1..3)?, 16)? as u8], 3))
}

fn backslash(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let byte = match *text.get(1)? {
        b'u' if text.get(2) == Some(&b'{') => {
            let end = text.iter().take(10).position(|byte| *byte == b'}')?;
            return Some((utf8(number(&text[3..end], 16)?)?, end + 1));
        }
        b'u' => {
            let unit = number(text.get(2..6)?, 16)?;
            if !(0xd800..0xdc00).contains(&unit) {
                return Some((utf8(unit)?, 6));
            }
            let low = number(text.get(6..12)?.strip_prefix(b"\\u")?, 16)?.checked_sub(0xdc00)?;
            return Some((utf8(0x10000 + ((unit - 0xd800) << 10) + low)?, 12));
        }
        b'x' => return Some((vec![number(text.get(2..4)?, 16)? as u8], 4)),
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 8,
        b'f' => 12,
        byte @ (b'"' | b'\'' | b'\\' | b'/') => byte,
        _ => return None,
    };
    Some((vec![byte], 2))
}

fn entity(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let end = text.iter().take(11).position(|byte| *byte == b';')?;
    let bytes = match &text[1..end] {
        b"amp" => b"&".to_vec(),
        b"lt" => b"<".to_vec(),
        b"gt" => b">".to_vec(),
        b"quot" => b"\"".to_vec(),
        b"apos" => b"'".to_vec(),
        [b'#', b'x' | b'X', digits @ ..] => utf8(number(digits, 16)?)?,
        [b'#', digits @ ..] => utf8(number(digits, 10)?)?,
        _ => return None,
    };
    Some((bytes, end + 1))
}
