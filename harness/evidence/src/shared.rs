//! What a session's recorder shares with its policy enforcer.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::redaction::Secrets;

#[derive(Default)]
pub(crate) struct Shared {
    /// It is copied on write, so that a long search for secrets holds no lock.
    pub secrets: Arc<Secrets>,
    /// Notes for the step that is under way.
    pub notes: Vec<String>,
}

/// Locks a mutex, also after a thread has panicked with it.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
