//! uiproof as its users run it, in scratch projects.

#[cfg(target_os = "linux")]
mod endurance;
