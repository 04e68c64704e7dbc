//! `signed_in = member`: the function runs once for a whole run, and each contract starts from the state that it left.

use std::path::PathBuf;

use uiproof_core::{Code, Error, Outcome, Result};
use uiproof_host::short_path;

use super::contract::{Contract, Purpose, Run, execute};
use super::output::Printed;
use crate::project::host;
use crate::{Options, Session, Web};

/// A contract's `signed_in` function.
pub struct SignIn {
    /// Its path, which is the same however a contract names it.
    pub function: fn() -> &'static str,
    /// The app.
    pub options: fn() -> Options,
    /// Opens a session, calls the function, and saves the state.
    pub body: fn(&Run),
}

/// The path of a `signed_in` function.
pub fn path_of<'a, F: FnOnce(&'a mut Session<Web>) -> R, R>(_function: F) -> &'static str {
    std::any::type_name::<F>()
}

impl SignIn {
    /// The file with the state. A failure is kept for the run too, so that a wrong password is tried only once.
    pub(super) fn state(&self, wanted_by: &Contract, printed: Option<Printed>) -> Result<PathBuf> {
        let function = (self.function)();
        let key = format!("{function} {:?} {:?}", (self.options)().plan.app, wanted_by.device);
        host()?.once_per_run(&key, |file| {
            // As a contract of its own, it has a deadline and evidence. A run makes only a few, so they are not freed.
            let contract = Box::leak(Box::new(Contract {
                path: format!("{function}::sign_in").leak(),
                description: "Signs in once, for the contracts that name this function in `signed_in`.",
                serial: None,
                signed_in: None,
                options: self.options,
                body: self.body,
                ..*wanted_by
            }));
            let outcome = execute(contract, None, printed, Purpose::SignIn(file.to_owned())).outcome;
            not_signed_in(function.rsplit("::").next().unwrap_or(function), outcome).map_or(Ok(()), Err)
        })
    }
}

fn not_signed_in(name: &str, Outcome { error, source, evidence, .. }: Outcome) -> Option<Error> {
    let error = error?;
    // These say nothing about the function.
    if matches!(error.code, Code::AppUnavailable | Code::DeviceUnavailable | Code::InvalidConfig | Code::Unsupported) {
        return Some(error);
    }
    let place = source.map(|source| format!(" at {source}")).unwrap_or_default();
    let evidence = evidence.map(|folder| format!("its evidence is in {}", short_path(&folder)));
    let hint = match error.code {
        Code::NoCheck => "end it with a check that it has signed in, such as `app.ensure(url(\"/home\"))`",
        _ => &error.hint,
    };
    let hints: Vec<&str> = [hint].into_iter().filter(|hint| !hint.is_empty()).chain(evidence.as_deref()).collect();
    let code = if error.code == Code::SecretMissing { error.code } else { Code::PreconditionUnmet };
    Some(Error::new(code, format!("the sign-in `{name}` did not pass{place}: {error}")).hint(hints.join("; ")))
}
