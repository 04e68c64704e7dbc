//! Reading XML from a device, which may be cut off, oversized, or set between lines of other output.

use roxmltree::Document;
pub use roxmltree::Node as Tag;
use uiproof_core::{Code, Error, Result};
use xmlparser::{ElementEnd, Token, Tokenizer};

use crate::screen::{Element, decode, malformed};

/// The deepest nesting that is read.
const MAX_DEPTH: usize = 200;

/// Parses the XML in `bytes`, and gives its root to `read`. Text before and after the document is left out.
pub fn read<T>(bytes: &[u8], read: impl FnOnce(Tag<'_, '_>) -> Result<T>) -> Result<T> {
    let text = decode(bytes)?;
    let xml = text.find('<').zip(text.rfind('>')).and_then(|(start, end)| text.get(start..=end));
    let xml = xml.ok_or_else(|| malformed("it holds no XML"))?;
    check_nesting(xml)?;
    read(Document::parse(xml).map_err(malformed)?.root_element())
}

/// The tags inside `root`, parents first, each with how many ancestors it has below `root`.
pub fn walk<'a, 'b>(root: Tag<'a, 'b>) -> impl Iterator<Item = (Tag<'a, 'b>, u32)> {
    let mut open = vec![root.id()];
    root.descendants().skip(1).filter(Tag::is_element).map(move |tag| {
        while open.pop_if(|last| tag.parent().is_some_and(|parent| parent.id() != *last)).is_some() {}
        open.push(tag.id());
        (tag, open.len() as u32 - 2)
    })
}

/// An element that has a tag's attributes, and nothing else yet.
pub fn element(tag: Tag<'_, '_>, depth: u32) -> Element {
    Element::new(depth, tag.attributes().map(|found| (found.name().to_owned(), found.value().to_owned())).collect())
}

/// Refuses XML that nests too deep for the parser, which recurses. The tokenizer does not.
fn check_nesting(xml: &str) -> Result<()> {
    let mut depth = 0usize;
    for token in Tokenizer::from(xml) {
        match token.map_err(malformed)? {
            Token::ElementEnd { end: ElementEnd::Open, .. } => depth += 1,
            Token::ElementEnd { end: ElementEnd::Close(..), .. } => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            let message = format!("the screen's dump nests deeper than {MAX_DEPTH} levels");
            return Err(Error::new(Code::LimitExceeded, message).hint("flatten the screen's layout"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_nesting_is_refused_even_with_false_closing_tags() {
        for open in ["<a>", "<a b='/>'>", "<a><!-- </a> -->", "<a><![CDATA[</a>]]>"] {
            assert_eq!(read(open.repeat(50_000).as_bytes(), |_| Ok(())).unwrap_err().code, Code::LimitExceeded);
        }
    }

    #[test]
    fn the_deepest_dump_allowed_fits_the_stack() {
        let xml = "<a>".repeat(MAX_DEPTH) + &"</a>".repeat(MAX_DEPTH);
        assert_eq!(read(xml.as_bytes(), |root| Ok(walk(root).count())), Ok(MAX_DEPTH - 1));
    }

    #[test]
    fn text_around_the_document_is_left_out() {
        let depths = |root: Tag<'_, '_>| Ok(walk(root).map(|(_, depth)| depth).collect::<Vec<_>>());
        assert_eq!(read("\u{feff}note\r\n<r><a><b/></a><c/></r>done".as_bytes(), depths), Ok(vec![0, 1, 0]));
    }
}
