//! Asking a window's own pixels whether words are drawn, even while another window covers it.

use std::collections::HashMap;

use uiproof_core::{Error, Inspection, Node, Paint, Rect, Snapshot};
use uiproof_support::pixels::Pixels;
use uiproof_support::words::{self, Capture};
use xcap::{Window, XCapResult};

use super::translate::{same_window, window_around};

/// What the windows of the process `pid` show of some nodes. `tree` was read after them.
pub(super) fn inspect(nodes: &[Node], how: Inspection, tree: &Snapshot, pid: Option<u32>) -> Vec<Paint> {
    let mut captures = HashMap::new();
    let paint = |node: &Node| {
        let is_same = |at: &usize| (tree[*at].bounds, &tree[*at].text) == (node.bounds, &node.text);
        let Some(at) = tree.position(node.id).filter(is_same) else { return Paint::Changed };
        let window = window_around(tree, at);
        match captures.entry(window).or_insert_with(|| capture(window.and_then(|at| tree[at].bounds), pid)) {
            Ok(capture) => capture.paint_of(node, words::needed(node, how)),
            Err(error) => Paint::Unknown(error.clone()),
        }
    };
    nodes.iter().map(paint).collect()
}

/// A picture of the window that the tree puts at `bounds`.
fn capture(bounds: Option<Rect>, pid: Option<u32>) -> Result<Capture, Error> {
    let take = || -> XCapResult<Option<Capture>> {
        let mut windows = Window::all()?;
        windows.retain(|window| window.pid().is_ok_and(|own| Some(own) == pid));
        let areas: Vec<Rect> = windows.iter().map(area_of).collect::<XCapResult<_>>()?;
        let Some(at) = bounds.and_then(|bounds| same_window(bounds, &areas)) else { return Ok(None) };
        let (image, scale) = (windows[at].capture_image()?, windows[at].current_monitor()?.scale_factor()?);
        let size = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        Ok(Some(Capture {
            pixels: Pixels { area: size, data: image.into_raw() },
            area: areas[at],
            scale: scale.into(),
        }))
    };
    let cause = match take() {
        Ok(Some(capture)) => return Ok(capture),
        Ok(None) => "its window is not among those on the screen".to_owned(),
        Err(cause) => cause.to_string(),
    };
    let hint = if cfg!(windows) { "bring its window up" } else { "bring its window up, and allow Screen Recording" };
    Err(words::unknown(&format!("no picture to tell whether its words are drawn: {cause}"), hint))
}

/// Its place, in the units of the tree: pixels on Windows, and points on macOS.
fn area_of(window: &Window) -> XCapResult<Rect> {
    Ok(Rect::new(window.x()?.into(), window.y()?.into(), window.width()?.into(), window.height()?.into()))
}
