//! Tables, trees and lists that make their cells on demand. A sheet has billions, so a large one is read only where it is
//! in view, and at the rows that a locator has asked for.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::{Duration, Instant};

use uiproof_core::{Deadline, Items, Point, Prefilter, Rect, Result, Role, Scope, Snapshot, Words, WordsKind};

use super::atspi::{self, ACCESSIBLE, COMPONENT, TABLE};
use super::bus::{Call, Object};
use super::connection::AppConnection;
use super::roles;
use super::walk::Item;

/// A table with no more children than this is read whole.
pub(super) const MAX_WHOLE: usize = 600;
/// A table with no more cells than this is searched for a locator's words.
const MAX_SEARCHED: usize = 10_000;
/// A table with no more columns than this has all of them read.
const MAX_COLUMNS: usize = 12;
/// How many cells that were asked for are still read when they are out of view.
const MAX_KEPT: usize = 20;
/// The distance between the points at which a table is asked what it shows. No row is under half as high.
const STEP: usize = 24;

/// A cell's row and column.
pub(super) type Place = (usize, usize);

/// What is remembered of one app's large tables.
#[derive(Default)]
pub(super) struct Tables(HashMap<Object, Table>);

#[derive(Default)]
struct Table {
    /// Its numbers of rows and of columns.
    size: Place,
    asked_for: VecDeque<Place>,
    texts: Option<Texts>,
}

/// The words of every cell, in lower case and row by row.
struct Texts {
    cells: Vec<String>,
    read_at: Instant,
    took: Duration,
}

fn cell_at(table: &Object, (row, column): Place) -> Call {
    table.call(TABLE, "GetAccessibleAt", &(row as i32, column as i32))
}

impl Tables {
    /// The headers and cells to read of a large table, or `None` if it has no rows and columns to ask by.
    pub fn part(&mut self, app: &AppConnection, item: &mut Item, deadline: Deadline) -> Result<Option<Vec<Item>>> {
        let object = item.object.clone();
        let about = [object.get(TABLE, "NRows"), object.get(TABLE, "NColumns"), object.get_extents(app.toolkit)];
        let about = app.send_all(&about, deadline)?;
        let number = |at: usize| usize::try_from(about[at].property::<i32>()?).ok();
        let Some(size) = number(0).zip(number(1)) else { return Ok(None) };
        let table = self.0.entry(object.clone()).or_default();
        if std::mem::replace(&mut table.size, size) != size {
            table.texts = None;
        }
        let shown = in_view(app, &object, atspi::extents(&about[2]).unwrap_or_default(), deadline)?;
        let (mut rows, mut columns) = (BTreeSet::new(), BTreeSet::new());
        for (row, column) in shown {
            rows.extend(row.saturating_sub(1)..=row + 1);
            columns.extend(column.saturating_sub(1)..=column + 1);
        }
        for (row, column) in &table.asked_for {
            rows.insert(*row);
            columns.insert(*column);
        }
        columns.extend((0..size.1).filter(|_| size.1 <= MAX_COLUMNS));
        rows.retain(|row| *row < size.0);
        columns.retain(|column| *column < size.1);
        item.items = Some(match rows.len() < size.0 {
            true => Items { present: rows.len(), total: Some(size.0), columns: false },
            false => Items { present: columns.len(), total: Some(size.1), columns: true },
        });

        // A toolkit may make a new object each time that it is asked, so a cell is known by its place.
        let part = |key: String, row, place| Item { key: Some(item.key_of_part(&key)), row, place, ..Item::default() };
        let cell_role = if item.role == Role::List { roles::LIST_ITEM } else { roles::CELL };
        let has_headers = item.role != Role::List;
        let mut parts = Vec::new();
        for column in columns.iter().filter(|_| has_headers) {
            parts.push((
                object.call(TABLE, "GetColumnHeader", &(*column as i32)),
                part(format!(",{column}"), None, None),
            ));
        }
        for row in rows {
            let in_row = has_headers.then_some(row);
            if item.role == Role::Table {
                parts.push((object.call(TABLE, "GetRowHeader", &(row as i32)), part(format!("{row},"), in_row, None)));
            }
            for column in &columns {
                let cell = part(format!("{row},{column}"), in_row, Some((row, *column)));
                parts.push((cell_at(&object, (row, *column)), Item { role_number: cell_role, ..cell }));
            }
        }
        let (calls, parts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let replies = app.send_all(&calls, deadline)?;
        let found = parts.into_iter().zip(&replies);
        Ok(Some(found.filter_map(|(part, reply)| Some(Item { object: atspi::reference(reply)?, ..part })).collect()))
    }

    /// Looks through the large tables among `items` for the words that a scope wants and `screen` lacks. True if there
    /// are now more rows to read. What was read of a table before `stale_before` is read again.
    pub fn look_up(
        &mut self,
        app: &AppConnection,
        (items, screen): (&[Item], &Snapshot),
        (scope, stale_before): (&Scope, Option<Instant>),
        deadline: Deadline,
    ) -> Result<bool> {
        let large = || items.iter().filter(|item| item.items.is_some());
        self.0.retain(|object, _| large().any(|item| item.object == *object));
        let mut wanted = Vec::new();
        if !self.0.is_empty() {
            scope.prefilters.iter().for_each(|prefilter| words_of_cells(prefilter, &mut wanted));
        }
        wanted.retain(|words| {
            let mut present = screen.nodes().iter().filter(|node| node.is_present());
            !present.any(|node| [&node.name, &node.text].iter().any(|said| has(&said.to_lowercase(), words)))
        });
        let mut has_more = false;
        for item in large().filter(|item| item.unseen.is_none() && !wanted.is_empty()) {
            let Some(table) = self.0.get_mut(&item.object) else { continue };
            let (rows, columns) = table.size;
            let found: Vec<Place> = if rows.saturating_mul(columns) > MAX_SEARCHED {
                let addresses = wanted.iter().filter_map(|words| address(&words.text));
                addresses.filter(|(row, column)| *row < rows && *column < columns).collect()
            } else {
                let cells = table.texts(app, &item.object, stale_before, deadline)?;
                let rows = || cells.chunks(columns.max(1)).enumerate();
                let places = |words| rows().filter_map(move |(row, cells)| Some((row, column_with(cells, words)?)));
                wanted.iter().flat_map(places).take(MAX_KEPT).collect()
            };
            for place in found {
                has_more |= !table.asked_for.contains(&place);
                table.asked_for.retain(|kept| *kept != place);
                table.asked_for.push_front(place);
            }
            table.asked_for.truncate(MAX_KEPT);
        }
        Ok(has_more)
    }
}

impl Table {
    /// While words are being waited for, reading these takes at most a sixth of the time.
    fn texts(
        &mut self,
        app: &AppConnection,
        table: &Object,
        stale_before: Option<Instant>,
        deadline: Deadline,
    ) -> Result<&[String]> {
        let is_fresh = |texts: &Texts| {
            texts.read_at.elapsed() < 6 * texts.took && stale_before.is_none_or(|time| texts.read_at > time)
        };
        if let Some(texts) = self.texts.take().filter(is_fresh) {
            return Ok(&self.texts.insert(texts).cells);
        }
        let (read_at, (rows, columns)) = (Instant::now(), self.size);
        let places = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
        let cells = app.send_all(&Vec::from_iter(places.map(|place| cell_at(table, place))), deadline)?;
        let names = cells.iter().map(|cell| atspi::reference(cell).unwrap_or_default().get_name());
        let names = app.send_all(&Vec::from_iter(names), deadline)?;
        let cells = names.iter().map(|name| name.property::<String>().unwrap_or_default().to_lowercase()).collect();
        Ok(&self.texts.insert(Texts { cells, read_at, took: read_at.elapsed() }).cells)
    }
}

/// Collects, in lower case, the words of a prefilter that a row or a cell could have.
fn words_of_cells(prefilter: &Prefilter, wanted: &mut Vec<Words>) {
    use Role::*;
    let is_part = |role: &Role| matches!(role, Cell | GridCell | Row | ListItem | Option | Text | TreeItem);
    let fits = prefilter.roles.is_empty() || prefilter.roles.iter().any(is_part);
    let words = prefilter.words.iter().filter(|words| fits && words.kind != WordsKind::Placeholder);
    let words = words.map(|words| Words { text: words.text.trim().to_lowercase(), ..words.clone() });
    wanted.extend(words.filter(|words| !words.text.is_empty()));
    prefilter.has.iter().chain(prefilter.inside.as_deref()).for_each(|other| words_of_cells(other, wanted));
}

fn has(said: &str, words: &Words) -> bool {
    if words.whole { said.trim() == words.text } else { said.contains(&words.text) }
}

/// The cell of a row that has the words, or the first if only the cells together do.
fn column_with(cells: &[String], words: &Words) -> Option<usize> {
    let joined = || Vec::from_iter(cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())).join(" ");
    cells.iter().position(|cell| has(cell, words)).or_else(|| has(&joined(), words).then_some(0))
}

/// The place of a sheet's cell, by a name in lower case such as `ab12`.
fn address(name: &str) -> Option<Place> {
    let (letters, digits) =
        name.split_at(name.find(|c: char| !c.is_ascii_lowercase()).filter(|at| (1..=3).contains(at))?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + usize::from(letter - b'a') + 1);
    Some((digits.parse::<usize>().ok()?.checked_sub(1)?, column - 1))
}

/// The places of cells down one column and along one row of what a table shows. `area` is as the app gives it.
pub(super) fn in_view(app: &AppConnection, table: &Object, area: Rect, deadline: Deadline) -> Result<Vec<Place>> {
    let Some(area) = area.intersection(&Rect::new(0.0, 0.0, 8192.0, 8192.0)) else { return Ok(Vec::new()) };
    // Headers may take up the top and the left, and a table need not fill its area.
    let inside =
        |(x, y): (f64, f64)| Some(Point { x: area.x + x, y: area.y + y }).filter(|point| area.contains(*point));
    let near_corner =
        [8.0, 48.0, 120.0, area.width / 2.0].map(|x| [8.0, 36.0, 64.0, area.height / 2.0].map(|y| (x, y)));
    let hits = cells_under(app, table, near_corner.into_iter().flatten().filter_map(inside).collect(), deadline)?;
    let Some((seed, _)) = hits.first() else { return Ok(Vec::new()) };
    let steps = |length: f64| (2..length as usize).step_by(STEP).map(|step| step as f64).chain([length - 2.0]);
    let down = steps(area.height).map(|y| Point { x: seed.x, y: area.y + y });
    let along = steps(area.width).map(|x| Point { x: area.x + x, y: seed.y });
    let more = cells_under(app, table, down.chain(along).collect(), deadline)?;
    Ok(more.iter().chain(&hits).map(|(_, place)| *place).collect())
}

/// The place of the cell under each point that has one. Of neighbours in one cell, only the first is given.
fn cells_under(
    app: &AppConnection,
    table: &Object,
    points: Vec<Point>,
    deadline: Deadline,
) -> Result<Vec<(Point, Place)>> {
    let coordinates = app.toolkit.coordinates();
    let hit =
        |point: &Point| table.call(COMPONENT, "GetAccessibleAtPoint", &(point.x as i32, point.y as i32, coordinates));
    let hits = app.send_all(&Vec::from_iter(points.iter().map(hit)), deadline)?;
    let hits =
        Vec::from_iter(points.into_iter().zip(&hits).filter_map(|(point, hit)| Some((point, atspi::reference(hit)?))));
    let indexes = hits.iter().map(|(_, cell)| cell.call(ACCESSIBLE, "GetIndexInParent", &()));
    let indexes = app.send_all(&Vec::from_iter(indexes), deadline)?;
    let indexed = hits.iter().zip(indexes).filter_map(|((point, _), index)| Some((*point, index.value::<i32>()?)));
    let mut indexed = Vec::from_iter(indexed.filter(|(_, index)| *index >= 0));
    indexed.dedup_by_key(|(_, index)| *index);
    let ask =
        |(_, index): &(Point, i32)| ["GetRowAtIndex", "GetColumnAtIndex"].map(|name| table.call(TABLE, name, index));
    let answers = app.send_all(&Vec::from_iter(indexed.iter().flat_map(ask)), deadline)?;
    let number = |at: usize| usize::try_from(answers[at].value::<i32>()?).ok();
    let places =
        indexed.iter().enumerate().map(|(at, (point, _))| Some((*point, (number(2 * at)?, number(2 * at + 1)?))));
    Ok(places.flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cells_name_gives_its_place() {
        assert_eq!(["a1", "z2", "aa10", "xfd3"].map(address), [(0, 0), (1, 25), (9, 26), (2, 16383)].map(Some));
        assert_eq!(["a0", "12", "save", "total1", "a1b", "é1"].map(address), [None; 6]);
    }
}
