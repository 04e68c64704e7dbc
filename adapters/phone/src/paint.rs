//! Asking a screenshot whether anything is drawn where words should be. Neither platform reports that words are
//! transparent, or have the colour of what is behind them.

use std::io::Cursor;

use png::Transformations;
use uiproof_core::{Code, Error, Node, Paint, Picture, Rect, Result, Role, Snapshot};
use uiproof_support::pixels::Pixels;

/// Gives [doubts](Node::doubts) to the nodes that draw words on the screen.
pub(crate) fn mark(nodes: &mut [Node]) {
    for node in nodes.iter_mut().filter(|node| node.is_on_screen() && node.bounds.is_some()) {
        let draws_words = matches!(node.role, Role::Text | Role::Heading | Role::Alert | Role::Button | Role::Link);
        node.doubts = (draws_words && !node.text.trim().is_empty()).then(|| vec!["its paint".into()]);
    }
}

/// What a screenshot shows of some nodes of `tree`. A blank place is no failure: the app may forbid screenshots, and
/// one is taken long after the tree.
pub(crate) fn inspect(nodes: &[&Node], tree: &Snapshot, picture: &Picture) -> Result<Vec<Paint>> {
    let screen = decode(&picture.png).map_err(|cause| {
        Error::new(Code::ConnectionLost, format!("the device's screenshot cannot be read: {cause}"))
    })?;
    let scale = screen.area.width / picture.area.width;
    let paint = |node: &&Node| {
        let Some((at, own)) = tree.position(node.id).zip(node.bounds) else { return Paint::Changed };
        let [x, y, width, height] = [own.x, own.y, own.width, own.height].map(|length| (length * scale).round());
        let is_blank = screen.part(Rect::new(x, y, width, height)).is_none_or(|place| place.is_blank());
        if !is_blank || is_cut_off(tree, at, own) {
            return Paint::Seen { scrolled_out: is_blank, shown: None };
        }
        Paint::Unknown(
            Error::new(Code::PartialSnapshot, "nothing drawn in its place in a screenshot")
                .hint("its words may be transparent; if the app forbids screenshots, test a build that allows them"),
        )
    };
    Ok(nodes.iter().map(paint).collect())
}

/// Whether a node is a strip along the edge of an area that scrolls, so that only its margin may be in view.
fn is_cut_off(tree: &Snapshot, at: usize, own: Rect) -> bool {
    let mut views = tree.ancestors(at).filter(|up| tree[*up].scrollable).filter_map(|up| tree[up].bounds);
    views.any(|view| match own.width > own.height {
        true => own.y <= view.y || own.bottom() >= view.bottom(),
        false => own.x <= view.x || own.right() >= view.right(),
    })
}

fn decode(file: &[u8]) -> Result<Pixels, png::DecodingError> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or(png::DecodingError::LimitsExceeded)?];
    let frame = reader.next_frame(&mut samples)?;
    let data = match frame.color_type.samples() {
        4 => samples,
        3 => samples.as_chunks().0.iter().flat_map(|[red, green, blue]| [*red, *green, *blue, 0]).collect(),
        grey => samples.chunks(grey).flat_map(|pixel| [pixel[0]; 4]).collect(),
    };
    Ok(Pixels { area: Rect::new(0.0, 0.0, frame.width.into(), frame.height.into()), data })
}
