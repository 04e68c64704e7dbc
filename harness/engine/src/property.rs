//! Claims about an element's attributes and styles.

use std::sync::Arc;

use uiproof_core::text::{quote, shorten};
use uiproof_core::{Claim, Code, Condition, Error, Node, Pattern, Property, Result, Snapshot, Target};

use crate::device::Device;
use crate::resolve;

/// Whether a node has the property, with such a value.
pub(crate) fn judge(node: &Node, property: &Property, wanted: Option<&Pattern>) -> Result<()> {
    let failed = |found: String| Err(Error::new(Code::CheckFailed, found));
    match (property, node.properties.get(&property.key())) {
        (Property::Attribute(name), _) if node.masked && name.eq_ignore_ascii_case("value") => {
            Err(Error::new(Code::Unsupported, "a masked field, whose value is not read")
                .hint("check what the app does with it"))
        }
        (_, None) => Err(Error::new(Code::PartialSnapshot, format!("its {property} not read"))),
        (Property::Attribute(_), Some(None)) => failed("no such attribute".into()),
        (Property::Style(name), Some(None)) => {
            Err(Error::new(Code::InvalidArgs, format!("{} is not a CSS property", quote(name)))
                .hint("write it as in a style sheet, such as background-color"))
        }
        (_, Some(Some(value))) => match wanted.map(Pattern::strict_matcher).transpose()? {
            Some(wanted) if !wanted.matches(value) => failed(quote(&shorten(value, 300))),
            _ => Ok(()),
        },
    }
}

/// `tree` with the attribute that a condition is about. A polled device gives it only when it is asked for one element.
pub(crate) fn add_to_tree(device: &mut Device, condition: &Condition, tree: &Arc<Snapshot>) -> Result<Arc<Snapshot>> {
    let Condition::Element { target, claim: Claim::Property(property, _) } = condition.positive() else {
        return Ok(tree.clone());
    };
    let (false, Ok(at)) = (device.sees_all(), resolve::one(tree, target)) else { return Ok(tree.clone()) };
    let Property::Attribute(name) = property else { return Err(Error::unsupported("CSS properties")) };
    let (adapter, deadline) = device.adapter()?;
    let value = adapter.attribute(Target { snapshot: tree, at, anchor: None, waive: None }, name, deadline)?;
    Ok(Arc::new(tree.with_nodes(|nodes| _ = nodes[at].properties.insert(property.key(), value))))
}
