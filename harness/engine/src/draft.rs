//! What is learnt about a step while it runs, for its record.

use std::sync::Arc;

use uiproof_core::{Attachment, Route, Snapshot, Source};

#[derive(Default)]
pub(crate) struct Draft {
    pub source: Option<Source>,
    /// The tree that the step began on, and the position of its target there.
    pub before: Option<Arc<Snapshot>>,
    pub target: Option<usize>,
    /// Whether the adapter was asked to send input, and if it did, how.
    pub attempted: bool,
    pub route: Option<Route>,
    pub confirmed: bool,
    /// The adapter saw the field hold exactly what was filled in.
    pub kept: bool,
    /// Plain text went into a masked field.
    pub masked: bool,
    pub attachments: Vec<Attachment>,
}
