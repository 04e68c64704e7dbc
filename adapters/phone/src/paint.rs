//! Asking a screenshot whether words are drawn where they should be.

use uiproof_core::{Code, Error, Inspection, Node, Paint, Picture, Rect, Result, Snapshot};
use uiproof_support::pixels::{Pixels, decode_png};
use uiproof_support::words::{self, Capture};

use crate::screen::Screen;

/// About how long a phone's or a tablet's screen is, in logical pixels. Android's tree does not tell.
const SCREEN_LENGTH: f64 = 900.0;

/// Gives [doubts](Node::doubts) to the nodes that draw words.
pub(crate) fn mark(nodes: &mut [Node]) {
    for node in nodes.iter_mut().filter(|node| node.unseen.is_none() && node.bounds.is_some()) {
        node.doubts = (words::are_drawn_by(node.role) && !node.text.trim().is_empty()).then(words::doubts);
    }
}

/// What a screenshot shows of some nodes of `tree`, which was made from `screen`.
pub(crate) fn inspect(
    (nodes, how): (&[&Node], Inspection),
    (screen, tree): (&Screen, &Snapshot),
    picture: &Picture,
) -> Result<Vec<Paint>> {
    let pixels = decode(&picture.png)?;
    let scale = (pixels.area.width.max(pixels.area.height) / SCREEN_LENGTH).floor().max(1.0);
    let capture = Capture { pixels, area: picture.area, scale };
    let paint = |node: &&Node| {
        let Some(at) = tree.position(node.id) else { return Paint::Changed };
        // A bare view's label is its text in our tree, and may describe an icon.
        let may_be_icon = screen.elements[at].node.text.is_empty() && !how.every_word;
        capture.paint_of(node, words::needed(node, how).filter(|_| !may_be_icon))
    };
    Ok(nodes.iter().map(paint).collect())
}

fn decode(file: &[u8]) -> Result<Pixels> {
    let (frame, samples) = decode_png(file).map_err(|cause| {
        Error::new(Code::ConnectionLost, format!("the device's screenshot cannot be read: {cause}"))
    })?;
    let data = match frame.color_type.samples() {
        4 => samples,
        3 => samples.as_chunks().0.iter().flat_map(|[red, green, blue]| [*red, *green, *blue, 0]).collect(),
        grey => samples.chunks(grey).flat_map(|pixel| [pixel[0]; 4]).collect(),
    };
    Ok(Pixels { area: Rect::new(0.0, 0.0, frame.width.into(), frame.height.into()), data })
}
