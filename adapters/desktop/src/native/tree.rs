//! Reading an app's tree through xa11y.

use std::collections::HashMap;
use std::time::Instant;

use uiproof_core::{Code, Error, NodeId, Result, Snapshot};
use xa11y::{Element, Role};

use super::listing;
use super::system::translate;
use super::translate::{Ids, Item, snapshot};
use crate::{MAX_DEPTH, MAX_NODES};

/// The app, and the elements behind its latest snapshot.
#[derive(Default)]
pub(super) struct Tree {
    pub app: Option<xa11y::App>,
    pub elements: HashMap<NodeId, Element>,
    ids: Ids,
}

impl Tree {
    /// Forgets an app that has ended.
    pub fn restart(&mut self) {
        self.app = None;
        self.elements.clear();
        self.ids.forget();
    }

    pub fn read(&mut self) -> Result<Snapshot> {
        let app = self.app.as_ref().ok_or_else(|| Error::new(Code::AppUnavailable, "the app is not running"))?;
        let mut found = Vec::new();
        walk(app.children().map_err(translate)?, 0, &mut found);
        // This call does report a failure, so an app that has stopped answering meanwhile does not pass for empty.
        app.children().map_err(translate)?;
        let (elements, items): (Vec<Element>, Vec<Item>) = found.into_iter().unzip();
        #[cfg(windows)]
        let passwords = super::passwords::among(&items)?;
        #[cfg(not(windows))]
        let passwords = [];
        let tree = snapshot(&app.name, &items, &passwords, &mut self.ids);
        self.elements = tree.nodes().iter().map(|node| node.id).zip(elements).collect();
        Ok(tree)
    }
}

fn walk(siblings: Vec<Element>, depth: u32, found: &mut Vec<(Element, Item)>) {
    for element in siblings {
        let children = if found.len() < MAX_NODES && depth + 1 < MAX_DEPTH {
            let may_hold =
                !matches!(element.data().role, Role::StaticText | Role::Button | Role::Image | Role::MenuItem);
            listing::children(may_hold, || {
                let began = Instant::now();
                (element.children().map_err(|error| error.to_string()), began.elapsed())
            })
        } else {
            Err(format!("past the limit of {MAX_NODES} elements or {MAX_DEPTH} levels"))
        };
        let item = Item { depth, data: element.data().clone(), unread: children.as_ref().err().cloned() };
        found.push((element, item));
        walk(children.unwrap_or_default(), depth + 1, found);
    }
}
