//! Reading the shape of an app's tree: every element with its role, name and states, one level at a time.
//!
//! GTK can list all of its elements in one reply, which it computes when asked. That list also holds elements that
//! have left the tree, and lacks some that are in it, so its list of an element's children is used only while
//! it is the same as the element's own last answer to `GetChildren`.

use std::collections::{HashMap, HashSet};

use uiproof_core::{Code, Deadline, Error, Point, Rect, Result, Role, Unseen};
use zbus::zvariant::ObjectPath;

use super::atspi::{self, ACCESSIBLE, State, States, Toolkit};
use super::bus::Object;
use super::connection::AppConnection;
use super::roles;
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

    /// Its area, as the app gave it.
    pub extents: Option<Rect>,
    /// Its area on the screen.
    pub bounds: Option<Rect>,
    /// How far it is from where the app says, as in a GTK 4 popover.
    pub shift: Point,
    /// The area that its scrolling ancestors show.
    pub clip: Option<Rect>,
    pub unseen: Option<Unseen>,
    pub scrolled_out: bool,
    pub scrolls: bool,
    pub in_popup: bool,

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
    /// An element keeps its role for life.
    roles: HashMap<Object, u32>,
}

impl Walker {
    /// Every element, breadth first. The first is the app itself.
    pub fn walk(&mut self, app: &AppConnection, deadline: Deadline) -> Result<Vec<Item>> {
        let listing = Listing::read(app, deadline)?;
        let mut items = vec![Item { object: app.root.clone(), ..Item::default() }];
        let mut seen = HashSet::from([app.root.clone()]);
        let mut level = 0..1;
        while !level.is_empty() {
            let children = self.read_level(app, &listing, &mut items[level.clone()], deadline)?;
            for (at, children) in level.clone().zip(children) {
                let depth = items[at].depth + 1;
                if !children.is_empty() && (items.len() + children.len() > MAX_NODES || depth > MAX_DEPTH) {
                    items[at].unread = Some(format!("past the limit of {MAX_NODES} elements or {MAX_DEPTH} levels"));
                    continue;
                }
                for object in children.into_iter().filter(|child| seen.insert(child.clone())) {
                    let position = items.len();
                    items[at].children.push(position);
                    items.push(Item { object, parent: Some(at), depth, ..Item::default() });
                }
            }
            level = level.end..items.len();
        }
        self.reported.retain(|object, _| seen.contains(object));
        self.roles.retain(|object, _| seen.contains(object));
        match &items[0].unread {
            Some(cause) => Err(Error::new(Code::ConnectionLost, format!("the app no longer answers ({cause})"))),
            None => Ok(items),
        }
    }

    /// Fills in the elements of one level, and gives the children of each.
    fn read_level(
        &mut self,
        app: &AppConnection,
        listing: &Listing,
        level: &mut [Item],
        deadline: Deadline,
    ) -> Result<Vec<Vec<Object>>> {
        enum Question {
            Role,
            States,
            Name,
            Children,
        }
        let mut children = vec![Vec::new(); level.len()];
        let (mut questions, mut calls) = (Vec::new(), Vec::new());
        for (at, item) in level.iter_mut().enumerate() {
            let mut ask = |question, call| {
                questions.push((at, question));
                calls.push(call);
            };
            let (object, listed) = (&item.object, listing.items.get(&item.object));
            if let Some(listed) = listed {
                (item.role_number, item.states, item.name) = (listed.role_number, listed.states, listed.name.clone());
            } else {
                match self.roles.get(object) {
                    Some(number) => item.role_number = *number,
                    None => ask(Question::Role, object.call(ACCESSIBLE, "GetRole", &())),
                }
                ask(Question::States, object.get_states());
                ask(Question::Name, object.get_name());
            }
            // GTK 4 lists the app itself with no children, whatever it has.
            if item.parent.is_some() && listed.is_some_and(|listed| listed.child_count == 0) {
                continue;
            }
            match self.reported.get(object).filter(|reported| item.parent.is_some() && listing.agrees(object, reported))
            {
                Some(reported) => children[at] = reported.clone(),
                None => ask(Question::Children, object.get_children()),
            }
        }
        for ((at, question), reply) in questions.into_iter().zip(app.send_all(&calls, deadline)?) {
            let item = &mut level[at];
            let understood = match question {
                Question::Role => reply.value().map(|number| {
                    item.role_number = number;
                    // AccessKit alone lets an element change its role.
                    if app.toolkit != Toolkit::AccessKit {
                        self.roles.insert(item.object.clone(), number);
                    }
                }),
                Question::States => States::read(&reply).map(|states| item.states = states),
                Question::Name => reply.property().map(|name| item.name = name),
                Question::Children => atspi::children(&reply).map(|reported| {
                    self.reported.insert(item.object.clone(), reported.clone());
                    children[at] = reported;
                }),
            };
            if understood.is_none() {
                item.unread = Some(reply.error().unwrap_or_else(|| "a malformed reply".into()));
            }
        }
        for item in level {
            item.role = roles::plain(item.role_number);
            if item.states.has(State::Defunct) {
                item.unread = Some("it went away while it was read".into());
            }
        }
        Ok(children)
    }
}
