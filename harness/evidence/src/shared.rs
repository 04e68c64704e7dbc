//! What a session's recorder shares with its policy enforcer.

use std::sync::Arc;

use crate::redaction::Secrets;

#[derive(Default)]
pub(crate) struct Shared {
    /// It is copied on write, so that a long search for secrets holds no lock.
    pub secrets: Arc<Secrets>,
    /// Notes for the step that is under way.
    pub notes: Vec<String>,
}
