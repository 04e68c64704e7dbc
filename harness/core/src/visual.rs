//! Pictures, and the traits between the engine and the visual comparator.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Deadline, DeviceInfo, Locator, Rect, Result, Snapshot};

/// What a picture shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Area {
    /// The viewport, window or phone screen.
    #[default]
    Screen,
    /// The whole page on the web, and the screen elsewhere.
    Page,
    /// One element.
    Element(Locator),
}

/// A screenshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// The PNG file's bytes. A [lossy](crate::Shot::lossy) shot may be a JPEG.
    pub png: Vec<u8>,
    /// What it shows, in the units of the tree's bounds. The PNG's width over this width is the scale.
    pub area: Rect,
    /// Where the system draws what changes by itself, such as the status bar.
    pub volatile: Vec<Rect>,
}

/// A part that a comparison ignores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Mask {
    Element(Locator),
    Rect(Rect),
}

/// A visual condition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VisualCheck {
    /// The baseline's name, or for a design the path of its PNG.
    pub name: String,
    /// Whether the baseline was drawn by a design tool.
    pub design: bool,
    /// The design frame's node JSON.
    pub design_nodes: Option<PathBuf>,
    /// What is compared.
    pub area: Area,
    /// What is ignored.
    pub masks: Vec<Mask>,
    /// The colour distance that is forgiven, when not the default.
    pub tolerance: Option<f64>,
}

/// A file that belongs to a step's evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// A plain file name.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// The settled app, as the visual layer sees it.
pub trait Camera {
    /// The device.
    fn device(&self) -> &DeviceInfo;

    /// A picture with fonts loaded, animations finished, no caret and secrets painted over, and the tree with it.
    /// For an element, the engine scrolls it into view and takes the screen; the rectangle is the part to keep.
    fn shoot(&mut self, area: &Area) -> Result<(Picture, Rect, Arc<Snapshot>)>;
}

/// Judges visual conditions.
pub trait VisualComparator: Send {
    /// `Ok` when the check holds. Pictures for the evidence go into `attachments` either way.
    fn judge(
        &mut self,
        check: &VisualCheck,
        camera: &mut dyn Camera,
        attachments: &mut Vec<Attachment>,
        deadline: Deadline,
    ) -> Result<()>;
}
