//! Where a session's commands run: in an engine of its own, or in a paused contract's.

use std::path::Path;
use std::sync::Arc;

use uiproof_core::text::printable;
use uiproof_core::{Code, Command, Error, Output, Platform, Result};
use uiproof_host::{Host, Opened, Paused, REDACTED};

pub(crate) enum Backend {
    Own { opened: Box<Opened>, _host: Arc<Host> },
    Paused(Paused),
}

impl Backend {
    /// An agent explores by trial and error, so a failed action or read does not decide the verdict.
    pub fn run(&mut self, command: &Command) -> Result<Output> {
        let engine = match self {
            Backend::Own { opened, .. } => &mut opened.engine,
            Backend::Paused(paused) => return paused.run(command),
        };
        let mark = engine.mark();
        let result = engine.run(command, None);
        if !matches!(command, Command::Check(_)) {
            engine.forgive_shown(mark);
        }
        result
    }

    pub fn redact(&self, text: &str) -> String {
        match self {
            Backend::Own { opened, .. } => opened.engine.redact(text),
            Backend::Paused(_) if text.is_empty() => String::new(),
            Backend::Paused(paused) => paused.redact(text).unwrap_or_else(|| REDACTED.to_owned()),
        }
    }

    pub fn platform(&self) -> Platform {
        match self {
            Backend::Own { opened, .. } => opened.engine.device().platform,
            Backend::Paused(paused) => paused.platform,
        }
    }

    /// Whether it is a contract that is no longer paused.
    pub fn has_ended(&self) -> bool {
        matches!(self, Backend::Paused(paused) if paused.has_ended())
    }
}

/// The paused contract that a session's name stands for. The default name stands for the only one in the project.
pub(crate) fn paused_named(name: Option<&str>, folder: &Path) -> Result<Option<Paused>> {
    let mut all = Paused::all();
    all.retain(|paused| name.map_or_else(|| paused.is_near(folder), |name| paused.session == name));
    if all.len() > 1 {
        let each = all.iter().map(|paused| format!("{} {}", paused.session, printable(&paused.contract)));
        let error = Error::new(Code::NoSession, format!("{} contracts are paused", all.len()));
        return Err(error.nearest(each.collect()).hint("name one with --session"));
    }
    Ok(all.pop())
}
