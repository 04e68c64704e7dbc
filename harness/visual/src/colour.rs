//! How far apart two colours look.

use std::sync::LazyLock;

/// Red, green, blue and alpha, not premultiplied.
pub(crate) type Colour = [u8; 4];

pub(crate) const WHITE: Colour = [255; 4];
const BLACK: Colour = [0, 0, 0, 255];

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| match level as f32 / 255.0 {
        level if level <= 0.04045 => level / 12.92,
        level => ((level + 0.055) / 1.055).powf(2.4),
    })
});

/// The CIELAB coordinates of an opaque sRGB colour.
fn lab(colour: Colour) -> [f32; 3] {
    let linear = &*LINEAR;
    let (r, g, b) = (linear[colour[0] as usize], linear[colour[1] as usize], linear[colour[2] as usize]);
    let curve = |t: f32| if t > 0.008856 { t.cbrt() } else { 7.787 * t + 16.0 / 116.0 };
    let x = curve((0.4124 * r + 0.3576 * g + 0.1805 * b) / 0.9505);
    let y = curve(0.2126 * r + 0.7152 * g + 0.0722 * b);
    let z = curve((0.0193 * r + 0.1192 * g + 0.9505 * b) / 1.089);
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

/// `colour` as it shows over an opaque `background`.
pub(crate) fn over(colour: Colour, background: Colour) -> Colour {
    let alpha = u32::from(colour[3]);
    let mix =
        |at: usize| ((u32::from(colour[at]) * alpha + u32::from(background[at]) * (255 - alpha) + 127) / 255) as u8;
    [mix(0), mix(1), mix(2), 255]
}

/// The CIE76 distance: 100 from black to white, and about 2 where a difference starts to show side by side.
/// Translucent colours are compared over both white and black, so alpha counts and what it hides does not.
pub(crate) fn distance(a: Colour, b: Colour) -> f32 {
    if a[3] != 255 || b[3] != 255 {
        return distance(over(a, WHITE), over(b, WHITE)).max(distance(over(a, BLACK), over(b, BLACK)));
    }
    let (a, b) = (lab(a), lab(b));
    let (l, u, v) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    (l * l + u * u + v * v).sqrt()
}

/// The largest difference in any channel.
#[inline(always)]
#[expect(clippy::manual_abs_diff, reason = "this runs for every pixel, and a debug build inlines no call")]
pub(crate) fn gap(a: Colour, b: Colour) -> i32 {
    let (mut most, mut at) = (0, 0);
    while at < 4 {
        let gap = if a[at] > b[at] { a[at] - b[at] } else { b[at] - a[at] };
        if gap > most {
            most = gap;
        }
        at += 1;
    }
    most as i32
}

/// A colour as CSS writes it.
pub(crate) fn hex([r, g, b, alpha]: Colour) -> String {
    format!("#{r:02x}{g:02x}{b:02x}") + &if alpha == 255 { String::new() } else { format!("{alpha:02x}") }
}

/// The value that occurs most often, and how often. Of several, the greatest.
pub(crate) fn most_common<T: Ord + Copy>(values: impl IntoIterator<Item = T>) -> Option<(T, usize)> {
    let mut values: Vec<T> = values.into_iter().collect();
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).max_by_key(|(_, count)| *count)
}

/// [`distance`] with a cache. Screens hold few colours, so most pairs come again.
pub(crate) struct DistanceCache(Box<[(u64, f32); 4096]>);

impl DistanceCache {
    pub fn new() -> Self {
        // The key 0 stands for two transparent pixels, whose distance is 0.
        DistanceCache(Box::new([(0, 0.0); 4096]))
    }

    #[inline(always)]
    pub fn distance(&mut self, a: Colour, b: Colour) -> f32 {
        let key = u64::from_le_bytes([a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]]);
        let slot = &mut self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52) as usize];
        if slot.0 != key {
            *slot = (key, distance(a, b));
        }
        slot.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lab_agrees_with_the_published_values_of_the_primaries() {
        for (colour, wanted) in [([255, 0, 0, 255], [53.24, 80.09, 67.20]), ([0, 0, 255, 255], [32.30, 79.19, -107.86])]
        {
            assert!(lab(colour).iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.05));
        }
        assert!((distance(BLACK, WHITE) - 100.0).abs() < 0.01);
    }

    #[test]
    fn alpha_counts_and_what_it_hides_does_not() {
        assert_eq!(distance([255, 0, 0, 0], [0, 255, 0, 0]), 0.0);
        assert!(distance([255, 255, 255, 0], WHITE) > 99.0);
    }
}
