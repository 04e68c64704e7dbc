//! Reading the shape of an app's tree: every element with its role, name and states, one level at a time.
//!
//! GTK can list all of its elements in one reply, which it computes when asked. That list also holds elements that
//! have left the tree, and lacks some that are in it, so its list of an element's children is used only while
//! it is the same as the element's own last answer to `GetChildren`.

use std::collections::{HashMap, HashSet};

use uiproof_core::{Code, Deadline, Error, Items, Point, Rect, Result, Role, Unseen};
use zbus::zvariant::ObjectPath;

use super::atspi::{self, ACCESSIBLE, State, States, Toolkit};
use super::bus::Object;
use super::connection::AppConnection;
use super::roles;
use super::tables::{MAX_WHOLE, Place, Tables};
use crate::{MAX_DEPTH, MAX_NODES};

/// One element, as the app describes it. The walk, the layout and the details each fill in their part.
#[derive(Clone, Debug, Default)]
pub(super) struct Item {
    pub object: Object,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub depth: u32,
    /// Its `AtspiRole`.
    pub role_number: u32,
    pub role: Role,
    pub states: States,
    pub name: String,
    pub unread: Option<String>,
    /// What it is known by from one snapshot to the next, if not its object.
    pub key: Option<Object>,
    /// It is a table, tree or list that makes its children on demand.
    pub row_based: bool,
    /// For such a one, how much of it was read, unless that is all.
    pub items: Option<Items>,
    /// For a part of a table that is not read whole, its row, and for a cell also its column.
    pub row: Option<usize>,
    pub place: Option<Place>,

    /// Its area, as the app gave it.
    pub extents: Option<Rect>,
    /// Its area on the screen.
    pub bounds: Option<Rect>,
    /// How far it is from where the app says, as in a GTK 4 popover.
    pub shift: Point,
    /// For a header whose own extents do not follow the scrolling, a cell in its row or column.
    pub moves_with: Option<Object>,
    /// The area that its scrolling ancestors show.
    pub clip: Option<Rect>,
    pub unseen: Option<Unseen>,
    pub scrolled_out: bool,
    /// It counts as scrolled out, but may as well be in a row that a filter hides.
    pub may_be_filtered: bool,
    pub scrolls: bool,
    pub omits_scrolled_out: bool,
    pub in_popup: bool,
    /// The areas in which later siblings lie over it.
    pub overlaid: Vec<Rect>,
    /// The controls that lie over a part of it.
    pub covers: Vec<(Rect, String)>,

    pub text: Option<String>,
    pub amount: Option<f64>,
    pub placeholder: String,
    pub description: String,
    pub test_id: String,
    pub labelled_by: Option<Object>,
    pub chosen: Option<Object>,
    pub columns: usize,
    /// It is a button that offers no action, and so is disabled whatever its states say.
    pub no_actions: bool,
}

impl Item {
    pub fn key(&self) -> &Object {
        self.key.as_ref().unwrap_or(&self.object)
    }

    /// The object whose extents tell how far it has been scrolled.
    pub fn moving_object(&self) -> &Object {
        self.moves_with.as_ref().unwrap_or(&self.object)
    }

    /// The key for a part that is known by where it is in this element.
    pub fn key_of_part(&self, place: &str) -> Object {
        Object::new(&self.object.owner, &format!("{}#{place}", self.key().path))
    }
}

struct Listed {
    role_number: u32,
    states: States,
    name: String,
    child_count: i32,
}

/// What `Cache.GetItems` said.
#[derive(Default)]
struct Listing {
    items: HashMap<Object, Listed>,
    /// The elements that name each element as their parent, with the place that they claim.
    claims: HashMap<Object, Vec<(i32, Object)>>,
}

impl Listing {
    fn read(app: &AppConnection, deadline: Deadline) -> Result<Listing> {
        type Ref<'a> = (&'a str, ObjectPath<'a>);
        type Row<'a> = (Ref<'a>, Ref<'a>, Ref<'a>, i32, i32, Vec<&'a str>, &'a str, u32, &'a str, Vec<u32>);
        let mut listing = Listing::default();
        if !matches!(app.toolkit, Toolkit::Gtk3 | Toolkit::Gtk4) {
            return Ok(listing);
        }
        let cache = Object::new(&app.root.owner, "/org/a11y/atspi/cache");
        let reply = app.send(cache.call("org.a11y.atspi.Cache", "GetItems", &()), deadline)?;
        let Some(body) = reply.message().map(zbus::Message::body) else { return Ok(listing) };
        let object = |(owner, path): Ref<'_>| Object::new(owner, path.as_str());
        for row in body.deserialize::<Vec<Row<'_>>>().unwrap_or_default() {
            let (own, _, parent, place, child_count, _, name, number, _, states) = row;
            let own = object(own);
            listing.claims.entry(object(parent)).or_default().push((place, own.clone()));
            let states = States::from_words(&states);
            listing.items.insert(own, Listed { role_number: number, states, name: name.into(), child_count });
        }
        listing.claims.values_mut().for_each(|claims| claims.sort());
        Ok(listing)
    }

    /// Whether the listing gives `parent` exactly these children, in this order.
    fn agrees(&self, parent: &Object, children: &[Object]) -> bool {
        let claims = self.claims.get(parent).map_or(&[][..], Vec::as_slice);
        self.items.get(parent).is_some_and(|listed| listed.child_count as usize == children.len())
            && claims.iter().map(|(place, child)| (*place, child)).eq((0..).zip(children))
    }
}

/// Reads one app's tree, and caches what saves calls the next time.
#[derive(Default)]
pub(super) struct Walker {
    /// Each element's children, as it last gave them itself.
    reported: HashMap<Object, Vec<Object>>,
    /// An element's role, and whether it makes its children on demand. It keeps both for life.
    kinds: HashMap<Object, (u32, bool)>,
    /// The elements that called themselves dead in the last walk.
    defunct: HashSet<Object>,
    pub tables: Tables,
}

enum Question {
    Role,
    States,
    Name,
    ChildCount,
    Children,
}

/// One level of the tree as it is being read.
struct Level<'a> {
    items: &'a mut [Item],
    /// Those of each item. `None` until they are known.
    children: Vec<Option<Vec<Item>>>,
    child_counts: Vec<usize>,
    questions: Vec<(usize, Question)>,
}

impl Walker {
    /// Every element, breadth first. The first is the app itself.
    pub fn walk(&mut self, app: &AppConnection, deadline: Deadline) -> Result<Vec<Item>> {
        let mut items = vec![Item { object: app.root.clone(), ..Item::default() }];
        self.descend(app, &Listing::read(app, deadline)?, &mut items, MAX_NODES, deadline)?;
        match &items[0].unread {
            Some(cause) => Err(Error::new(Code::ConnectionLost, format!("the app no longer answers ({cause})"))),
            None => Ok(items),
        }
    }

    /// Fills in the last of `items`, and adds what is inside it, up to `most` in all.
    pub fn walk_below(
        &mut self,
        app: &AppConnection,
        items: &mut Vec<Item>,
        most: usize,
        deadline: Deadline,
    ) -> Result<()> {
        self.descend(app, &Listing::default(), items, most, deadline)
    }

    fn descend(
        &mut self,
        app: &AppConnection,
        listing: &Listing,
        items: &mut Vec<Item>,
        most: usize,
        deadline: Deadline,
    ) -> Result<()> {
        let mut seen: HashSet<Object> = items.iter().map(|item| item.object.clone()).collect();
        let mut level = items.len() - 1..items.len();
        while !level.is_empty() {
            let room = most.saturating_sub(items.len());
            let children = self.read_level(app, listing, &mut items[level.clone()], room, deadline)?;
            for (at, children) in level.clone().zip(children) {
                let depth = items[at].depth + 1;
                if children
                    .as_ref()
                    .is_none_or(|own| !own.is_empty() && (items.len() + own.len() > most || depth > MAX_DEPTH))
                {
                    items[at]
                        .unread
                        .get_or_insert_with(|| format!("past the limit of {most} elements or {MAX_DEPTH} levels"));
                    continue;
                }
                for child in children.into_iter().flatten().filter(|child| seen.insert(child.object.clone())) {
                    let position = items.len();
                    items[at].children.push(position);
                    items.push(Item { parent: Some(at), depth, ..child });
                }
            }
            level = level.end..items.len();
        }
        self.reported.retain(|object, _| seen.contains(object));
        self.kinds.retain(|object, _| seen.contains(object));
        // One that goes away during a walk leaves a gap. One that stays dead in the tree is not shown.
        let was_defunct = std::mem::take(&mut self.defunct);
        for item in items.iter_mut().filter(|item| item.states.has(State::Defunct)) {
            item.unread = (!was_defunct.contains(&item.object)).then(|| "it went away while it was read".into());
            self.defunct.insert(item.object.clone());
        }
        Ok(())
    }

    /// Fills in the elements of one level, and gives the children of each, unless they are more than there is `room` for.
    /// An element is asked for all of its children only once it is known not to have a million.
    fn read_level(
        &mut self,
        app: &AppConnection,
        listing: &Listing,
        items: &mut [Item],
        room: usize,
        deadline: Deadline,
    ) -> Result<Vec<Option<Vec<Item>>>> {
        let (children, child_counts) = (vec![None; items.len()], vec![0; items.len()]);
        let mut level = Level { items, children, child_counts, questions: Vec::new() };
        for (at, item) in level.items.iter_mut().enumerate() {
            let (listed, mut kind) = (listing.items.get(&item.object), self.kinds.get(&item.object).copied());
            if let Some(listed) = listed {
                (item.states, item.name) = (listed.states, listed.name.clone());
                kind = Some((listed.role_number, listed.states.has(State::ManagesDescendants)));
            } else {
                level.questions.extend([(at, Question::States), (at, Question::Name)]);
            }
            match kind {
                // Most cells hold nothing, and the rest are asked below.
                _ if item.place.is_some() => {}
                None => level.questions.extend([(at, Question::Role), (at, Question::ChildCount)]),
                Some((number, true)) => {
                    item.role_number = number;
                    level.questions.push((at, Question::ChildCount));
                }
                Some((number, false)) => {
                    item.role_number = number;
                    let reported =
                        self.reported.get(&item.object).filter(|reported| listing.agrees(&item.object, reported));
                    // GTK 4 lists the app itself with no children, whatever it has.
                    let known = listed
                        .filter(|listed| listed.child_count == 0)
                        .map(|_| &[][..])
                        .or(reported.map(Vec::as_slice));
                    match known.filter(|_| item.parent.is_some()) {
                        Some(known) => level.children[at] = Some(plain_items(known)),
                        None => level.questions.push((at, Question::Children)),
                    }
                }
            }
        }
        self.ask(app, &mut level, deadline)?;
        for (at, item) in level.items.iter_mut().enumerate() {
            item.role = roles::plain(item.role_number);
            item.row_based = item.states.has(State::ManagesDescendants);
            // AccessKit alone lets an element change its role.
            if app.toolkit != Toolkit::AccessKit && item.place.is_none() && item.unread.is_none() {
                self.kinds.insert(item.object.clone(), (item.role_number, item.row_based));
            }
            // GTK 3 has a nameless cell around the parts of one that shows an icon and words.
            let may_hold_parts = item.place.is_some() && item.name.is_empty() && app.toolkit == Toolkit::Gtk3;
            let count = if may_hold_parts { 1 } else { level.child_counts[at] };
            if level.children[at].is_none() && item.row_based && count > MAX_WHOLE {
                level.children[at] = self.tables.part(app, item, deadline)?;
            }
            match count {
                _ if level.children[at].is_some() => {}
                0 => level.children[at] = Some(Vec::new()),
                _ if count <= room => level.questions.push((at, Question::Children)),
                _ => {}
            }
        }
        self.ask(app, &mut level, deadline)?;
        for (item, children) in level.items.iter().zip(&mut level.children) {
            // Qt makes a new object for a tree's cell each time that it is asked.
            if item.row_based && item.items.is_none() && app.toolkit == Toolkit::Qt {
                let children = children.iter_mut().flatten().enumerate();
                children.for_each(|(place, child)| child.key = Some(item.key_of_part(&place.to_string())));
            }
        }
        Ok(level.children)
    }

    fn ask(&mut self, app: &AppConnection, level: &mut Level<'_>, deadline: Deadline) -> Result<()> {
        let questions = std::mem::take(&mut level.questions);
        let calls = questions.iter().map(|(at, question)| {
            let object = &level.items[*at].object;
            match question {
                Question::Role => object.call(ACCESSIBLE, "GetRole", &()),
                Question::States => object.get_states(),
                Question::Name => object.get_name(),
                Question::ChildCount => object.get(ACCESSIBLE, "ChildCount"),
                Question::Children => object.get_children(),
            }
        });
        let replies = app.send_all(&Vec::from_iter(calls), deadline)?;
        for ((at, question), reply) in questions.into_iter().zip(replies) {
            let item = &mut level.items[at];
            let understood = match question {
                Question::Role => reply.value().map(|number| item.role_number = number),
                Question::States => States::read(&reply).map(|states| item.states = states),
                Question::Name => reply.property().map(|name| item.name = name),
                // A count that has overflowed is negative.
                Question::ChildCount => {
                    reply.property().map(|count: i32| level.child_counts[at] = count as u32 as usize)
                }
                Question::Children => atspi::children(&reply).map(|reported| {
                    level.children[at] = Some(plain_items(&reported));
                    self.reported.insert(item.object.clone(), reported);
                }),
            };
            if understood.is_none() {
                item.unread = Some(reply.error().unwrap_or_else(|| "a malformed reply".into()));
            }
        }
        Ok(())
    }
}

fn plain_items(objects: &[Object]) -> Vec<Item> {
    objects.iter().map(|object| Item { object: object.clone(), ..Item::default() }).collect()
}
