//! Screenshots: each widget as a striped box, whose width tells its label.

use super::apps::LIST;
use super::model::{Fault, Model, SCALE, SCREEN};

/// The start of an MP4 file, which is all that the stand-ins record.
pub(crate) const VIDEO: &[u8] = b"\0\0\0\x10ftypmp42\0\0\0\0";

pub(crate) fn png(model: &mut Model) -> Vec<u8> {
    let pixels = |points: f64| (points * SCALE) as usize;
    let stride = pixels(SCREEN.width) / 8;
    let mut bits = vec![0xff; stride * pixels(SCREEN.height)];
    for widget in if model.strikes(Fault::NoInk) { Vec::new() } else { model.widgets() } {
        let Some(area) = widget.area.intersection(if widget.in_list { &LIST } else { &SCREEN }) else { continue };
        // Bars have no letters, so a short text gets more of them than an icon has room for.
        let letters = widget.label.len() + widget.value.len();
        let width = area.width.min(8.0 * if letters == 0 { 0 } else { letters.max(5) } as f64);
        for row in pixels(area.y + 2.0)..pixels(area.y + area.height.min(14.0)) {
            bits[row * stride..][pixels(area.x) / 8..pixels(area.x + width) / 8].fill(0x0f);
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels(SCREEN.width) as u32, pixels(SCREEN.height) as u32);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&bits)).expect("the size is right");
    file
}
