//! A contract's `#[ensures]` clauses are all checked, also after one has not held, so that one run reports them all.

use std::panic::resume_unwind;

use uiproof_core::{Code, Error, locked};

use super::{Owner, Session, StepFailure, here};
use crate::Platform;

#[derive(Default)]
pub(super) struct Ensures {
    are_running: bool,
    first_failure: Option<StepFailure>,
}

/// From now until [`end_ensures`], a check that does not hold lets the next one run.
pub fn begin_ensures<P: Platform>(session: &Session<P>) {
    // Inside `attempt`, and in a rerun of the mutation check, only the first failure is of use.
    let is_reported = session.shared.owner == Owner::Contract && session.attempts == 0 && !session.shared.plan.mutant;
    *locked(&session.ensures) = Ensures { are_running: is_reported, first_failure: None };
}

/// Ends the contract if any of the checks did not hold.
pub fn end_ensures<P: Platform>(session: &Session<P>) {
    let Ensures { first_failure, .. } = std::mem::take(&mut *locked(&session.ensures));
    if let Some(failure) = first_failure {
        resume_unwind(Box::new(failure));
    }
}

impl<P: Platform> Session<P> {
    /// Whether the next clause is checked after this error, which the engine has recorded. It is if the error is only
    /// about this check, and not about the app or the device.
    #[track_caller]
    pub(super) fn goes_on_after(&self, error: &Error) -> bool {
        use Code::*;
        let is_own = matches!(error.code, CheckFailed | CheckError | AmbiguousTarget | NeverSeen | NotRuledOut)
            || matches!(error.code, BaselineMissing | PictureDiffers | PictureRejected | CaptureMismatch);
        let mut ensures = locked(&self.ensures);
        let goes_on = is_own && ensures.are_running && self.attempts == 0;
        if goes_on {
            let failure =
                StepFailure { session: Some(self.shared.clone()), error: error.clone(), source: Some(here()) };
            ensures.first_failure.get_or_insert(failure);
        }
        goes_on
    }
}
