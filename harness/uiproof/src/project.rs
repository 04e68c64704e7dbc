//! The project that this process tests: its config, its host and its environment variables.

use std::path::PathBuf;
use std::sync::LazyLock;

use uiproof_core::{Error, Outcome, Result};
pub(crate) use uiproof_host::env_flag;
use uiproof_host::{Config, Host, Plan};

/// The one host of this process. Its servers and browsers end with the process.
pub(crate) fn host() -> Result<&'static Host> {
    static HOST: LazyLock<Result<Host>> = LazyLock::new(|| {
        let config = match std::env::var_os("UIPROOF_CONFIG").filter(|file| !file.is_empty()) {
            Some(file) => Config::load(file),
            None => Config::find(project_folder()),
        };
        config.map(Host::new)
    });
    HOST.as_ref().map_err(Clone::clone)
}

pub(crate) fn project_folder() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| ".".into()).into()
}

/// Journals a verdict that belongs to no session.
pub(crate) fn unstarted(plan: &Plan, error: Error) -> Outcome {
    match host() {
        _ if plan.mutant => Outcome::unstarted(error),
        Ok(host) => uiproof_host::unstarted(host.config(), plan, error),
        Err(_) => uiproof_host::unstarted(&Config::empty(project_folder()), plan, error),
    }
}
