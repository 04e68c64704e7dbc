//! uiproof as its users run it, in scratch projects.

#[cfg(target_os = "linux")]
mod endurance;
mod evidence;
mod in_process;
mod runner;
mod scripts;
mod visual;
