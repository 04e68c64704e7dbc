//! Asking a screenshot whether words are drawn where they should be.

use uiproof_core::{Code, Error, Inspection, Node, Paint, Picture, Rect, Result, Snapshot};
use uiproof_support::pixels::{Pixels, decode_png};
use uiproof_support::words::{self, Capture};

use crate::screen::Screen;

/// About how long a phone's or a tablet's screen is, in logical pixels. Android's tree does not tell.
const SCREEN_LENGTH: f64 = 900.0;
/// An icon's view, with the room for a finger around it, is no larger than this part of the screen's length.
const MAX_ICON: f64 = 0.08;

/// Gives [doubts](Node::doubts) to the nodes that draw words.
pub(crate) fn mark(nodes: &mut [Node]) {
    nodes.iter_mut().filter(|node| node.unseen.is_none() && node.bounds.is_some()).for_each(words::mark);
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
    let max_icon = MAX_ICON * picture.area.width.max(picture.area.height);
    let paint = |node: &&Node| {
        let Some(at) = tree.position(node.id) else { return Paint::Changed };
        // A bare view's label is its text in our tree, and may describe an icon.
        let is_small = node.bounds.is_some_and(|own| own.width.max(own.height) <= max_icon);
        let may_be_icon = is_small && screen.elements[at].node.text.is_empty() && !how.every_word;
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

#[cfg(all(test, feature = "android"))]
mod tests {
    use super::*;

    #[test]
    fn the_label_of_a_bare_view_may_describe_an_icon_only_if_the_view_is_that_small() {
        let dump = br#"<hierarchy><node class="android.widget.FrameLayout" package="a" bounds="[0,0][400,800]">
            <node class="android.view.View" package="a" content-desc="Warning" bounds="[0,100][40,140]"/>
            <node class="android.view.View" package="a" content-desc="Order placed" bounds="[0,200][400,240]"/>
        </node></hierarchy>"#;
        let screen = crate::android::tree::read_screen(dump, "a").unwrap();
        let tree = screen.snapshot();
        let is_icon = |at: u32| (10..30).contains(&(at % 400)) && (10..30).contains(&(at / 400 % 100));
        let mut png = Vec::new();
        let grey = Vec::from_iter((0..400 * 800).map(|at| if is_icon(at) { 0 } else { 255 }));
        png::Encoder::new(&mut png, 400, 800).write_header().unwrap().write_image_data(&grey).unwrap();
        let picture = Picture { png, area: tree.viewport, volatile: Vec::new() };
        let nodes = Vec::from_iter(tree.nodes().iter().filter(|node| node.doubts.is_some()));
        let how = Inspection { may_scroll: false, every_word: false, is_silent: false };
        let paints = inspect((&nodes, how), (&screen, &tree), &picture).unwrap();
        assert!(matches!(paints[..], [Paint::Seen { .. }, Paint::Unknown(_)]), "{paints:?}");
    }
}
