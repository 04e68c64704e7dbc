//! Finding the lines of text and the icons in a picture, from its pixels alone.

use crate::colour::gap;
use crate::patch::Patch;
use crate::raster::Raster;

/// The step between neighbouring pixels that makes an edge.
const EDGE: i32 = 28;

/// Nothing taller is text.
const MAX_HEIGHT: i32 = 120;

/// The boxes of the lines and icons that either picture has. One that both have gets a box around both.
pub(crate) fn find(expected: &Raster, actual: &Raster) -> Vec<Patch> {
    let (mut marks, others) = crate::threads::both(|| marks(expected), || marks(actual));
    marks.extend(others);
    let on_one_line = |a: Patch, b: Patch| {
        let (low, high) = (a.height().min(b.height()), a.height().max(b.height()));
        let shared = a.bottom.min(b.bottom) - a.top.max(b.top);
        let apart = a.left.max(b.left) - a.right.min(b.right);
        let beside = shared * 2 >= low && apart <= (high * 3 / 4).max(6);
        // Dots, accents and underlines stand a little off their line.
        let attached = low * 5 <= high * 2 && apart <= 2 && -shared <= high / 5;
        beside || attached
    };
    loop {
        let count = marks.len();
        marks.sort_by_key(|mark| (mark.top, mark.left));
        let mut lines: Vec<Patch> = Vec::new();
        for mark in marks {
            let mut near = lines.iter_mut().rev().take_while(|line| line.top >= mark.top - 2 * MAX_HEIGHT);
            match near.find(|line| on_one_line(**line, mark)) {
                Some(line) => *line = line.joined(mark),
                None => lines.push(mark),
            }
        }
        if lines.len() == count {
            // A speck by itself, such as the corner of a faint border, has no shape to compare.
            lines.retain(|line| line.width().max(line.height()) > 6);
            return lines;
        }
        marks = lines;
    }
}

/// For each pixel, whether it differs from the one to its left (bit 0) and from the one above (bit 1).
fn edges(picture: &Raster) -> Vec<u8> {
    let mut edges = vec![0; picture.whole().area() as usize];
    let width = picture.width as usize;
    for y in 0..picture.height {
        let start = y as usize * width;
        if y > 1 && (1..3).all(|up| picture.span(y, 0, picture.width) == picture.span(y - up, 0, picture.width)) {
            edges.copy_within(start - width..start, start);
            continue;
        }
        let (row, mut x, mut left): (&mut [u8], _, _) = (&mut edges[start..start + width], 0, picture.at(0, y));
        while x < picture.width {
            let colour = picture.at(x, y);
            row[x as usize] =
                (gap(colour, left) > EDGE) as u8 | ((gap(colour, picture.at(x, y - 1)) > EDGE) as u8) << 1;
            (x, left) = (x + 1, colour);
        }
    }
    edges
}

/// The boxes of the connected edges that are neither large, nor the outline of a box, nor a rule.
fn marks(picture: &Raster) -> Vec<Patch> {
    let (edges, whole) = (edges(picture), picture.whole());
    let index = |x: i32, y: i32| (y * picture.width + x) as usize;
    let mut open = edges.clone();
    let (mut marks, mut from) = (Vec::new(), 0);
    while let Some(skipped) = open[from..].iter().position(|edge| *edge != 0) {
        from += skipped;
        open[from] = 0;
        let mut stack = vec![(from as i32 % picture.width, from as i32 / picture.width)];
        let (mut patch, mut count) = (Patch::default(), 0);
        while let Some((x, y)) = stack.pop() {
            (patch, count) = (patch.joined(Patch::new(x, y, 1, 1)), count + 1);
            for next in 0..9 {
                let (x, y) = (x + next % 3 - 1, y + next / 3 - 1);
                if whole.contains(x, y) && std::mem::take(&mut open[index(x, y)]) != 0 {
                    stack.push((x, y));
                }
            }
        }
        let (width, height) = (patch.width(), patch.height());
        let ruled = |y: i32| {
            let straight = |x: &i32| edges[index(*x, y)] & 2 != 0 && picture.at(*x, y) == picture.at(x - 1, y);
            (patch.left..patch.right).filter(straight).count() as i32 * 5 >= width * 2
        };
        let boxed = || {
            let rows = patch.top..patch.bottom;
            width >= 24 && width * 5 > height * 6 && rows.clone().take(2).any(ruled) && rows.rev().take(2).any(ruled)
        };
        let bare_inside = || patch.grown(-5).positions().all(|(x, y)| edges[index(x, y)] == 0);
        let hollow = width > MAX_HEIGHT && count * 8 < patch.area()
            || width.min(height) >= 28 && height <= MAX_HEIGHT && bare_inside();
        let upright_rule = height >= 32 && width <= 3;
        if height <= MAX_HEIGHT && !hollow && !upright_rule && !boxed() {
            marks.push(patch);
        }
    }
    marks
}
