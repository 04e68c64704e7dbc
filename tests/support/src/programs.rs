//! The paths of other packages' programs, which Cargo does not tell a test.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

/// An up-to-date build of one of the workspace's programs, such as `uiproof` or `shop`.
pub fn program(name: &str) -> PathBuf {
    // Cargo sets this for a test's own package.
    std::env::var_os(format!("CARGO_BIN_EXE_{name}")).map_or_else(|| build("--bin", name), PathBuf::from)
}

/// An up-to-date build of one of the workspace's examples.
pub fn example(name: &str) -> PathBuf {
    build("--example", name)
}

/// Asks Cargo for the very build that `cargo test --workspace` makes, so under that command nothing is compiled.
fn build(kind: &str, name: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let build = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--workspace", kind, name, "--example", "dev_features"]);
        cargo.arg("--message-format=json-render-diagnostics").current_dir(env!("CARGO_MANIFEST_DIR"));
        // Some build scripts run again when they see the variables that Cargo has set for this test.
        for (variable, _) in std::env::vars_os() {
            if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| variable.to_string_lossy().starts_with(start)) {
                cargo.env_remove(variable);
            }
        }
        let output = cargo.output().expect("cargo starts");
        assert!(output.status.success(), "{name} does not build:\n{}", String::from_utf8_lossy(&output.stderr));
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
        let mut artifacts = messages.filter(|message| message["target"]["name"] == name);
        artifacts.find_map(|artifact| artifact["executable"].as_str().map(PathBuf::from)).expect("cargo names it")
    };
    built.entry(name.to_owned()).or_insert_with(build).clone()
}
