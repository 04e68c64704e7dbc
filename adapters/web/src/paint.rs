//! Asking the pixels about nodes that are in doubt: pictures with and without them, where they are and then scrolled to.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uiproof_core::{Code, Deadline, Error, Inspection, Node, Paint, Rect, Result, Unseen};

use crate::legibility::{Pictures, Pixels};
use crate::page::Page;

/// A text is seen if half of its letters are legible, or this many.
const ENOUGH_LETTERS: usize = 20;
/// Where in its windows a node is looked for, from the top to the bottom. The last two get it out from under a cover.
const PLACES: [Option<f64>; 4] = [None, Some(0.5), Some(0.05), Some(0.95)];
/// The most sets of pictures for one check.
const MAX_ROUNDS: usize = 200;
/// Where the rest of a long text is scrolled to, clear of the bars at the top and the bottom.
const READING_PLACE: f64 = 0.3;

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Edges {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

/// The place of one letter, or of a whole element. The fields are described in `js/injected/probe.js`.
#[derive(Deserialize)]
struct Cell {
    at: usize,
    #[serde(rename = "box")]
    edges: Option<Edges>,
    size: f64,
}

#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum Aim {
    /// `letters` is `None` for an element. `left` has the letters that these pictures do not tell about.
    Aimed {
        cause: Unseen,
        doubts: Vec<String>,
        painted: bool,
        letters: Option<usize>,
        left: Vec<usize>,
        cells: Vec<Cell>,
    },
    OutOfView {
        cause: Unseen,
        doubts: Vec<String>,
    },
    /// It overlaps another, and needs pictures of its own.
    Later,
    Unseen {
        unseen: Unseen,
    },
    /// No doubt is left, so no picture is needed.
    Plain {
        scrolled_out: bool,
    },
    Unloaded,
    Changed,
}

/// One document's answer: about the nodes if they are in it, and else about the frame that leads to them.
#[derive(Deserialize)]
struct Step {
    #[serde(default)]
    nodes: Vec<Aim>,
    /// The left and top of the frame's document, and its scale in each direction.
    placement: Option<[f64; 4]>,
    /// What may hide the frame.
    cause: Option<Unseen>,
    #[serde(default)]
    doubts: Vec<String>,
    /// Where the first node is.
    #[serde(rename = "box")]
    edges: Option<Edges>,
    moved: bool,
    scroll: (f64, f64),
    view: (f64, f64),
    /// Whether a picture that may change by itself is near.
    live: bool,
    /// Whether a font is loading. Its text is blank until then.
    #[serde(default)]
    awaits_font: bool,
}

impl Step {
    fn viewport(&self) -> Rect {
        Rect::new(0.0, 0.0, self.view.0, self.view.1)
    }
}

/// What is known so far of one node.
struct Subject<'a> {
    node: &'a Node,
    /// The tokens of the documents around it, and the page script's number for it.
    path: Vec<String>,
    number: usize,
    paint: Paint,
    /// Its doubts when it was first aimed at, before any scrolling.
    doubts: Option<Vec<String>>,
    /// Whether it is worth looking for in another place.
    is_open: bool,
    /// Whether it is a control or alert, which can be seen even if its words cannot.
    is_painted: bool,
    /// The letters that were looked at, each with whether it is legible, and those that scrolling may yet show.
    judged: Vec<(usize, bool)>,
    left: Vec<usize>,
}

/// The sets of pictures that one inspection has taken.
struct Rounds(usize);

impl Rounds {
    fn take_one(&mut self) -> Result<()> {
        self.0 += 1;
        if self.0 <= MAX_ROUNDS {
            return Ok(());
        }
        Err(Error::new(Code::LimitExceeded, format!("paint that takes over {MAX_ROUNDS} pictures to judge"))
            .hint("check a smaller part of the page"))
    }
}

impl Page {
    pub(crate) fn paint_of(&mut self, nodes: &[&Node], how: Inspection, deadline: Deadline) -> Result<Vec<Paint>> {
        let tab = self.driver.tab()?.id;
        let subject = |node| {
            let node: &Node = node;
            let (path, number) =
                self.mirror.home_of_any(&tab, node.id).map(|home| (home.path, home.number)).unwrap_or_default();
            Subject {
                node,
                is_open: !path.is_empty(),
                path,
                number,
                paint: Paint::Changed,
                doubts: None,
                is_painted: false,
                judged: Vec::new(),
                left: Vec::new(),
            }
        };
        let mut subjects: Vec<Subject<'_>> = nodes.iter().copied().map(subject).collect();
        let mut rounds = Rounds(0);
        for by_element in [false, true] {
            for place in PLACES.into_iter().take(if how.may_scroll { PLACES.len() } else { 1 }) {
                let is_due = |subject: &Subject<'_>| {
                    let is_covered = matches!(subject.paint, Paint::Unseen { cause: Unseen::Behind(_), .. });
                    subject.is_open && (is_covered || place.is_none_or(|place| place == 0.5))
                };
                let mut left: Vec<usize> = (0..subjects.len()).filter(|at| is_due(&subjects[*at])).collect();
                while let Some(path) = left.first().map(|first| subjects[*first].path.clone()) {
                    rounds.take_one()?;
                    let (batch, others): (Vec<usize>, Vec<usize>) =
                        left.iter().partition(|at| subjects[**at].path == path);
                    let later = self.photograph(&mut subjects, &batch, (place, by_element), how, deadline);
                    self.end_probe(&path, deadline)?;
                    left = [later?, others].concat();
                }
            }
            // Words that were replaced under the highlight, as a clock's are, are hidden with their element.
            for subject in &mut subjects {
                let has_box =
                    subject.is_painted && matches!(subject.paint, Paint::Unseen { cause: Unseen::Illegible(_), .. });
                subject.is_open = has_box || (subject.paint == Paint::Changed && !subject.path.is_empty());
            }
        }
        for subject in subjects.iter_mut().filter(|_| how.every_word) {
            while matches!(subject.paint, Paint::Seen { .. }) && !subject.left.is_empty() {
                rounds.take_one()?;
                let read = self.read_on(subject, how, deadline);
                self.end_probe(&subject.path, deadline).and(read)?;
            }
        }
        Ok(subjects.into_iter().map(|subject| subject.paint).collect())
    }

    fn end_probe(&mut self, path: &[String], deadline: Deadline) -> Result<()> {
        path.iter().try_for_each(|token| self.call::<Value>(token, "endProbe", Value::Null, deadline).map(drop))
    }

    /// Scrolls to the first letter of a text that is left, and judges it and those that follow.
    fn read_on(&mut self, subject: &mut Subject<'_>, how: Inspection, deadline: Deadline) -> Result<()> {
        let (ids, from) = ([subject.number], subject.left[0]);
        let wanted =
            json!({ "ids": ids, "place": READING_PLACE, "byElement": false, "from": from, "isSilent": how.is_silent });
        let steps = self.aim_probe(&subject.path, wanted, deadline)?;
        let (pictures, changed) = self.take_pictures(&subject.path, &steps, &ids, deadline)?;
        let mut judged = Vec::new();
        match (steps.first().and_then(|own| own.nodes.first()), &pictures) {
            (Some(Aim::Aimed { cells, left, .. }), Some(pictures)) if changed.is_empty() => {
                judged = legible(subject.node, cells, pictures, &steps);
                let was_aimed_at = |at: &usize| cells.iter().any(|cell| cell.at == *at);
                subject.left.retain(|at| {
                    judged.binary_search_by_key(at, |(own, _)| *own).is_err()
                        && (left.binary_search(at).is_ok() || was_aimed_at(at))
                });
            }
            (Some(Aim::Plain { .. }), _) => subject.left.clear(),
            (None | Some(Aim::Changed), _) => subject.paint = Paint::Changed,
            _ if !changed.is_empty() => subject.paint = Paint::Changed,
            _ => {}
        }
        // What cannot be scrolled into view is not seen.
        if subject.left.first() == Some(&from) {
            judged.extend(subject.left.drain(..).map(|at| (at, false)));
        }
        subject.judged.extend(judged);
        subject.judged.sort_unstable();
        if let Paint::Seen { shown, .. } = &mut subject.paint {
            *shown = without_hidden_words(subject.node, &subject.judged);
        }
        Ok(())
    }

    /// The pictures of what was aimed at, if any of it is in view, and the numbers of the nodes that changed meanwhile.
    fn take_pictures(
        &mut self,
        path: &[String],
        steps: &[Step],
        ids: &[usize],
        deadline: Deadline,
    ) -> Result<(Option<Pictures>, Vec<usize>)> {
        let (Some(own), Some(top), Some(token)) = (steps.first(), steps.last(), path.last()) else {
            return Ok((None, Vec::new()));
        };
        let cells = own.nodes.iter().flat_map(|aim| if let Aim::Aimed { cells, .. } = aim { &cells[..] } else { &[] });
        let area = bounds_of(cells.filter_map(|cell| in_view(cell, steps)));
        let Some(area) = area.and_then(|area| area.intersection(&top.viewport())) else {
            return Ok((None, Vec::new()));
        };
        if path.len() > 1 {
            self.call::<Value>(token, "nextFrame", Value::Null, deadline)?;
        }
        let with = self.pixels(area, top, deadline)?;
        self.call::<Value>(token, "hideProbed", Value::Null, deadline)?;
        let without = self.pixels(area, top, deadline)?;
        let changed = self.call(token, "showProbed", Value::Null, deadline)?.unwrap_or_else(|| ids.to_vec());
        let again = steps.iter().any(|step| step.live).then(|| self.pixels(area, top, deadline)).transpose()?;
        Ok((Some(Pictures { with, without, again }), changed))
    }

    /// Has each document from the innermost out get ready for pictures. Empty if one of them is gone.
    fn aim_probe(&mut self, path: &[String], wanted: Value, deadline: Deadline) -> Result<Vec<Step>> {
        let mut steps: Vec<Step> = Vec::new();
        for (at, token) in path.iter().enumerate().rev() {
            let (method, arguments) = match steps.last() {
                None => ("aimProbe", wanted.clone()),
                Some(inner) => (
                    "probeThroughFrame",
                    json!({
                        "token": path[at + 1], "box": inner.edges, "place": wanted["place"], "isSilent": wanted["isSilent"],
                    }),
                ),
            };
            let Some(step) = self.call::<Option<Step>>(token, method, arguments, deadline)?.flatten() else {
                return Ok(Vec::new());
            };
            steps.push(step);
        }
        Ok(steps)
    }

    /// Takes one set of pictures of some nodes of one document, and gives those that must wait for the next.
    fn photograph(
        &mut self,
        subjects: &mut [Subject<'_>],
        batch: &[usize],
        (place, by_element): (Option<f64>, bool),
        how: Inspection,
        deadline: Deadline,
    ) -> Result<Vec<usize>> {
        let path = subjects[batch[0]].path.clone();
        let ids: Vec<usize> = batch.iter().map(|at| subjects[*at].number).collect();
        let wanted = json!({ "ids": ids, "place": place, "byElement": by_element, "isSilent": how.is_silent });
        let steps = self.aim_probe(&path, wanted, deadline)?;
        let Some(own) = steps.first() else {
            batch.iter().for_each(|at| (subjects[*at].paint, subjects[*at].is_open) = (Paint::Changed, false));
            return Ok(Vec::new());
        };
        let moved = steps.iter().any(|step| step.moved);
        if place.is_some() && !moved {
            return Ok(batch[1..].to_vec());
        }
        let (pictures, changed) = self.take_pictures(&path, &steps, &ids, deadline)?;
        let mut later = Vec::new();
        for (index, (at, aim)) in batch.iter().zip(&own.nodes).enumerate() {
            let subject = &mut subjects[*at];
            // Only the first was scrolled to. The others get their own turn, unless they are seen already.
            let gets_a_turn = place.is_some() && index > 0;
            let seen = match (aim, &pictures) {
                (Aim::Aimed { letters, cells, left, .. }, Some(pictures)) => {
                    subject.judge((*letters, cells, left), pictures, &steps)
                }
                _ => None,
            };
            let mut hidden = |cause: &Unseen, doubts: &[String]| {
                let cause = steps
                    .iter()
                    .find_map(|step| step.cause.as_ref())
                    .filter(|_| doubts.is_empty())
                    .unwrap_or(cause)
                    .clone();
                let all = || doubts.iter().chain(steps.iter().flat_map(|step| &step.doubts)).cloned().collect();
                Paint::Unseen { cause, doubts: subject.doubts.get_or_insert_with(all).clone() }
            };
            subject.paint = match aim {
                _ if changed.contains(&subject.number) => Paint::Changed,
                Aim::Changed => Paint::Changed,
                Aim::Unloaded => Paint::Unloaded,
                Aim::Plain { scrolled_out } => Paint::Seen { scrolled_out: moved || *scrolled_out, shown: None },
                Aim::Later => {
                    later.push(*at);
                    continue;
                }
                Aim::Unseen { unseen } => hidden(unseen, subject.node.doubts.as_deref().unwrap_or_default()),
                Aim::OutOfView { .. } if place.is_some() && subject.paint != Paint::Changed => subject.paint.clone(),
                Aim::OutOfView { cause, doubts } => hidden(cause, doubts),
                Aim::Aimed { cause, doubts, painted, letters, .. } => {
                    subject.is_painted = *painted;
                    match seen {
                        Some(_) if by_element && *painted && matches!(subject.paint, Paint::Unseen { .. }) => {
                            Paint::Seen {
                                scrolled_out: moved,
                                shown: Some(" ".repeat(subject.node.text.chars().count())),
                            }
                        }
                        Some(shown) => Paint::Seen { scrolled_out: moved, shown },
                        None if own.awaits_font && letters.is_some() => Paint::Changed,
                        None => hidden(cause, doubts),
                    }
                }
            };
            subject.is_open = matches!(subject.paint, Paint::Unseen { .. });
            later.extend((subject.is_open && gets_a_turn).then_some(*at));
        }
        Ok(later)
    }

    fn pixels(&mut self, area: Rect, top: &Step, deadline: Deadline) -> Result<Pixels> {
        let part = Rect { x: area.x + top.scroll.0, y: area.y + top.scroll.1, ..area };
        match self.driver.screenshot_of_view(part, deadline)? {
            Some(png) => Pixels::decode(&png, area),
            None => Pixels::decode(&self.driver.screenshot(None, deadline)?, top.viewport()),
        }
    }
}

/// A box of the innermost document, in the top one.
fn on_top(edges: Edges, frames: &[Step]) -> Rect {
    let own = Rect::new(edges.left, edges.top, edges.right - edges.left, edges.bottom - edges.top);
    let placements = frames.iter().filter_map(|frame| frame.placement);
    placements.fold(own, |own, [x, y, wide, high]| {
        Rect::new(x + own.x * wide, y + own.y * high, own.width * wide, own.height * high)
    })
}

/// The whole pixels around some boxes, with room to see their edges.
fn bounds_of(boxes: impl Iterator<Item = Rect>) -> Option<Rect> {
    let edges = boxes.map(|own| [own.x, own.y, own.right(), own.bottom()]);
    let [left, top, right, bottom] =
        edges.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
    let (x, y) = (left.floor() - 4.0, top.floor() - 4.0);
    Some(Rect::new(x, y, right.ceil() + 4.0 - x, bottom.ceil() + 4.0 - y))
}

/// The part of a cell that is in the top document's viewport.
fn in_view(cell: &Cell, steps: &[Step]) -> Option<Rect> {
    on_top(cell.edges?, steps.get(1..)?).intersection(&steps.last()?.viewport())
}

/// Whether each letter that is in view or cut off is legible, in order.
fn legible(node: &Node, cells: &[Cell], pictures: &Pictures, steps: &[Step]) -> Vec<(usize, bool)> {
    let is_punctuation = !node.text.chars().any(char::is_alphanumeric);
    let judge = |cell: &Cell| match (cell.edges, in_view(cell, steps)) {
        (None, _) => Some((cell.at, false)),
        (Some(edges), shown) => {
            let scale = shown?.height / (edges.bottom - edges.top);
            Some((cell.at, pictures.shows_letter(shown?, cell.size * scale.max(0.5), is_punctuation)))
        }
    };
    cells.iter().filter_map(judge).collect()
}

impl Subject<'_> {
    /// `None` if it is not seen. Otherwise its text without the words that are hidden, if there are any.
    fn judge(
        &mut self,
        (letters, cells, left): (Option<usize>, &[Cell], &[usize]),
        pictures: &Pictures,
        steps: &[Step],
    ) -> Option<Option<String>> {
        let Some(letters) = letters else {
            self.left.clear();
            let mut parts = cells.iter().filter_map(|cell| in_view(cell, steps));
            return parts.any(|part| pictures.shows_element(part)).then_some(None);
        };
        self.judged = legible(self.node, cells, pictures, steps);
        // A letter may only be under a bar, or at the edge of the view.
        let unread =
            cells.iter().filter(|cell| cell.edges.is_some() && self.judged.binary_search(&(cell.at, true)).is_err());
        self.left = unread.map(|cell| cell.at).chain(left.iter().copied()).collect();
        self.left.sort_unstable();
        let count = self.judged.iter().filter(|(_, is_legible)| *is_legible).count();
        let is_seen = count > 0 && count >= letters.div_ceil(2).min(ENOUGH_LETTERS);
        is_seen.then(|| without_hidden_words(self.node, &self.judged))
    }
}

/// A node's text with spaces in place of each word that was looked at and has no legible letter. `judged` is in order.
fn without_hidden_words(node: &Node, judged: &[(usize, bool)]) -> Option<String> {
    let mut shown: Vec<char> = node.shown.as_ref().unwrap_or(&node.text).chars().collect();
    let text: Vec<char> = node.text.chars().collect();
    let (mut start, mut at) = (0, 0);
    for word in text.split(|letter| letter.is_whitespace()) {
        let own = &judged
            [judged.partition_point(|(own, _)| *own < at)..judged.partition_point(|(own, _)| *own < at + word.len())];
        if !own.is_empty() && own.iter().all(|(_, is_legible)| !is_legible) {
            shown.iter_mut().skip(start).take(word.len()).for_each(|letter| *letter = ' ');
        }
        (start, at) = (start + word.len() + 1, at + word.len());
    }
    (shown != text).then(|| shown.into_iter().collect())
}
