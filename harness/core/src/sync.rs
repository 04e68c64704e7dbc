//! Locking and waiting, as every crate does them.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::Deadline;

/// Locks a mutex, also after a thread has panicked with it: a contract may panic, and its evidence is still wanted.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tries `attempt` every `interval` until it gives something. The last try is at the deadline.
pub fn poll<T>(deadline: Deadline, interval: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    loop {
        match attempt() {
            None if !deadline.passed() => std::thread::sleep(interval.min(deadline.left())),
            found => return found,
        }
    }
}
