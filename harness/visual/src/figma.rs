//! Reading a frame's nodes, as Figma's REST API gives them from `GET /v1/files/:key/nodes`.

use std::collections::BTreeMap;

use serde::Deserialize;
use uiproof_core::{Rect, Result};

use crate::codec::{parse_json, unusable};

/// A frame. Every place is measured from its top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// What an export of it covers, with shadows and content that reaches past it.
    pub(crate) rendered: Rect,
    /// What can be seen in it, parents first.
    pub(crate) layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub name: String,
    /// For text, the box around what is drawn of it.
    pub bounds: Rect,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// These words.
    Text(String),
    /// A shape or a frame with a fill or a stroke.
    Painted,
    /// Anything that only holds other layers.
    Bare,
}

/// The reply to a request for nodes, one entry of it, or the reply to a request that failed.
#[derive(Deserialize)]
struct Reply {
    nodes: Option<BTreeMap<String, Option<Entry>>>,
    document: Option<Node>,
    err: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    document: Node,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    visible: Option<bool>,
    opacity: Option<f64>,
    is_mask: bool,
    clips_content: bool,
    absolute_bounding_box: Option<Rect>,
    /// Left out by old files, and `null` for what draws nothing.
    #[serde(deserialize_with = "present")]
    absolute_render_bounds: Option<Option<Rect>>,
    characters: String,
    fills: Vec<Paint>,
    strokes: Vec<Paint>,
    children: Vec<Node>,
}

#[derive(Deserialize)]
struct Paint {
    visible: Option<bool>,
    opacity: Option<f64>,
}

fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Option<Rect>>, D::Error> {
    Deserialize::deserialize(value).map(Some)
}

fn shows(visible: Option<bool>, opacity: Option<f64>) -> bool {
    visible != Some(false) && opacity != Some(0.0)
}

impl Frame {
    /// The one frame in a reply, or in a bare node. `what` names the file in an error.
    pub fn parse(bytes: &[u8], what: &str) -> Result<Frame> {
        let refuse = |why: String| {
            unusable(what, why).hint("save the reply to `GET /v1/files/KEY/nodes?ids=ID`, with the id of the one frame")
        };
        let malformed = |cause: serde_json::Error| refuse(format!("is not Figma's node JSON: {cause}"));
        let root = match parse_json::<Reply>(bytes).map_err(malformed)? {
            Reply { nodes: Some(nodes), .. } if nodes.len() != 1 => {
                return Err(refuse(format!("holds {} nodes, where one frame is needed", nodes.len())));
            }
            Reply { nodes: Some(mut nodes), .. } => match nodes.pop_first().expect("there is one") {
                (_, Some(entry)) => entry.document,
                (id, None) => return Err(refuse(format!("says that the Figma file has no node {id}"))),
            },
            Reply { document: Some(node), .. } => node,
            Reply { err: Some(cause), .. } | Reply { message: Some(cause), .. } => {
                return Err(refuse(format!("holds an error from Figma: {cause}")));
            }
            _ => parse_json(bytes).map_err(malformed)?,
        };
        let sensible = |bounds: &Rect| !bounds.is_empty() && bounds.width * bounds.height <= 1e8;
        let Some(bounds) = root.absolute_bounding_box.filter(sensible) else {
            let kind = if root.kind.is_empty() { "no node".to_owned() } else { format!("a {} node", root.kind) };
            return Err(refuse(format!("holds {kind} with no usable size, where a frame is needed")));
        };
        let rendered = root.absolute_render_bounds.flatten().filter(sensible).unwrap_or(bounds);
        let mut layers = Vec::new();
        let inner = if root.kind == "TEXT" { std::slice::from_ref(&root) } else { &root.children };
        inner.iter().for_each(|node| node.collect(bounds, &mut layers));
        layers.iter_mut().for_each(|layer| layer.bounds = crate::elements::relative(layer.bounds, bounds));
        Ok(Frame {
            width: bounds.width,
            height: bounds.height,
            rendered: crate::elements::relative(rendered, bounds),
            layers,
        })
    }
}

impl Node {
    /// Adds this node and those inside it, as far as they show within `clip`.
    fn collect(&self, clip: Rect, layers: &mut Vec<Layer>) {
        let Some(bounds) = self.absolute_bounding_box.filter(|_| shows(self.visible, self.opacity) && !self.is_mask)
        else {
            return;
        };
        let seen = bounds.intersection(&clip);
        let drawn = self.absolute_render_bounds.unwrap_or(Some(bounds));
        let painted = self.fills.iter().chain(&self.strokes).any(|paint| shows(paint.visible, paint.opacity));
        let layer = match drawn {
            Some(drawn) if self.kind == "TEXT" => Some((drawn, Kind::Text(self.characters.clone()))),
            Some(_) => Some((bounds, if painted { Kind::Painted } else { Kind::Bare })),
            None => None,
        };
        layers.extend(layer.filter(|_| seen.is_some()).map(|(bounds, kind)| Layer {
            name: self.name.clone(),
            bounds,
            kind,
        }));
        if let Some(clip) = if self.clips_content { seen } else { Some(clip) } {
            self.children.iter().for_each(|child| child.collect(clip, layers));
        }
    }
}
