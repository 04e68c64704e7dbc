//! Reading the text, values, placeholders, labels and test ids of the visible elements.

use std::collections::HashMap;

use uiproof_core::text::tidy;
use uiproof_core::{Deadline, Result, Role};

use super::atspi::{self, ACCESSIBLE, ACTION, Reference, SELECTION, State, TABLE, TEXT, Toolkit, VALUE};
use super::bus::{Call, Object, Reply};
use super::connection::AppConnection;
use super::walk::Item;
use super::{roles, translate};

/// `ATSPI_RELATION_LABELLED_BY`.
const LABELLED_BY: u32 = 2;

#[derive(Clone, Copy)]
enum Detail {
    Length,
    Text,
    Amount,
    Attributes,
    Relations,
    Description,
    TestId,
    Chosen,
    Columns,
    Actions,
}

/// Reads details, and remembers those that last for an element's life.
#[derive(Default)]
pub(super) struct Details {
    test_ids: HashMap<Object, String>,
}

impl Details {
    pub fn read(&mut self, app: &AppConnection, items: &mut [Item], deadline: Deadline) -> Result<()> {
        let mut known = std::mem::take(&mut self.test_ids);
        let (mut asked, mut calls) = (Vec::new(), Vec::new());
        for (at, item) in items.iter_mut().enumerate().skip(1).filter(|(_, item)| item.unseen.is_none()) {
            let id = known.remove(item.key()).filter(|_| app.toolkit != Toolkit::AccessKit);
            for (detail, call) in questions(item, app.toolkit, id.is_none()) {
                asked.push((at, detail));
                calls.push(call);
            }
            if let Some(id) = id {
                item.test_id.clone_from(&id);
                self.test_ids.insert(item.key().clone(), id);
            }
        }
        while !calls.is_empty() {
            let replies = app.send_all(&std::mem::take(&mut calls), deadline)?;
            for ((at, detail), reply) in std::mem::take(&mut asked).into_iter().zip(replies) {
                if let Some(call) = self.note(&mut items[at], detail, &reply) {
                    asked.push((at, Detail::Text));
                    calls.push(call);
                }
            }
        }
        Ok(())
    }

    /// Stores a reply in `item`. For a length, it gives the call that then reads the text.
    fn note(&mut self, item: &mut Item, detail: Detail, reply: &Reply) -> Option<Call> {
        match detail {
            Detail::Length => match reply.property::<i32>()? {
                0 => item.text = Some(String::new()),
                length @ 1..=0xffff if item.role_number == roles::PASSWORD => {
                    item.text = Some("•".repeat(length as usize));
                }
                length => return Some(item.object.call(TEXT, "GetText", &(0, length))),
            },
            Detail::Text => item.text = reply.value(),
            Detail::Amount => item.amount = reply.property(),
            Detail::Attributes => {
                item.placeholder = reply.value::<HashMap<String, String>>()?.remove("placeholder-text")?
            }
            Detail::Relations => {
                let mut relations = reply.value::<Vec<(u32, Vec<Reference>)>>()?.into_iter();
                let (_, labels) = relations.find(|(kind, _)| *kind == LABELLED_BY)?;
                item.labelled_by = labels.into_iter().next().map(atspi::object);
            }
            Detail::Description => item.description = plain_text(&reply.property::<String>()?),
            Detail::TestId => {
                item.test_id = reply.property().unwrap_or_default();
                self.test_ids.insert(item.key().clone(), item.test_id.clone());
            }
            Detail::Chosen => item.chosen = reply.value().map(atspi::object),
            Detail::Actions => item.no_actions = reply.property::<i32>().is_none_or(|count| count == 0),
            Detail::Columns => item.columns = reply.property::<i32>()?.try_into().ok()?,
        }
        None
    }
}

/// A tooltip on one line. Qt's may be HTML.
fn plain_text(tooltip: &str) -> String {
    if !tooltip.trim_start().starts_with('<') {
        return tidy(tooltip);
    }
    let body = tooltip.split_once("</head>").map_or(tooltip, |(_, body)| body);
    tidy(&Vec::from_iter(body.split('<').filter_map(|piece| Some(piece.split_once('>')?.1))).join(" "))
}

fn questions(item: &Item, toolkit: Toolkit, wants_id: bool) -> Vec<(Detail, Call)> {
    let (object, role, mut questions) = (&item.object, item.role, Vec::new());
    let is_field = matches!(role, Role::Textbox | Role::SpinButton);
    // In GTK 3 a label's name may differ from its text. Other toolkits give only the name.
    let is_prose = matches!(role, Role::Text | Role::Heading) && (toolkit == Toolkit::Gtk3 || item.name.is_empty());
    // The name of a sheet's cell is its address.
    let is_in_a_sheet =
        role == Role::Cell && toolkit != Toolkit::Qt && item.states.has(State::Transient) && item.place.is_some();
    if is_field || is_prose || is_in_a_sheet {
        questions.push(match toolkit {
            // GTK 4 does not take -1 for the end.
            Toolkit::Gtk4 => (Detail::Length, object.get(TEXT, "CharacterCount")),
            // Qt gives only the length of a password.
            Toolkit::Qt if item.role_number == roles::PASSWORD => (Detail::Length, object.get(TEXT, "CharacterCount")),
            _ => (Detail::Text, object.call(TEXT, "GetText", &(0, -1))),
        });
    }
    if role == Role::Textbox {
        questions.push((Detail::Attributes, object.call(ACCESSIBLE, "GetAttributes", &())));
    }
    if matches!(role, Role::Slider | Role::SpinButton | Role::ProgressBar | Role::Meter) {
        questions.push((Detail::Amount, object.get(VALUE, "CurrentValue")));
    }
    if roles::takes_a_label(role) || item.role_number == roles::TOGGLE_BUTTON {
        questions.push((Detail::Relations, object.call(ACCESSIBLE, "GetRelationSet", &())));
    }
    let is_control = roles::takes_a_label(role)
        || matches!(role, Role::Button | Role::Radio | Role::Link | Role::Tab | Role::MenuItem | Role::Image);
    if is_control && translate::name(item, toolkit).is_empty() {
        questions.push((Detail::Description, object.get(ACCESSIBLE, "Description")));
    }
    if role == Role::Combobox && toolkit == Toolkit::Gtk3 {
        questions.push((Detail::Chosen, object.call(SELECTION, "GetSelectedChild", &0)));
    }
    // AccessKit calls every button enabled. One that offers no action is not.
    if role == Role::Button && toolkit == Toolkit::AccessKit {
        questions.push((Detail::Actions, object.get(ACTION, "NActions")));
    }
    if matches!(role, Role::Table | Role::Tree) && item.items.is_none() {
        questions.push((Detail::Columns, object.get(TABLE, "NColumns")));
    }
    if wants_id && role != Role::Generic && item.key.is_none() {
        questions.push((Detail::TestId, object.get(ACCESSIBLE, "AccessibleId")));
    }
    questions
}
