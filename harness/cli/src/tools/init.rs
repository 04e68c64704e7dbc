//! `uiproof init`: adds the dependency, a config and a first contract to a crate. It overwrites nothing.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use toml_edit::{DocumentMut, InlineTable, Item, Table, value};
use uiproof_core::{Code, Error, Result};

use crate::terminal::print;

const CONTRACT: &str = r#"//! Acceptance contracts: `cargo test --test contracts` runs them.

use uiproof::prelude::*;

/// The start page shows a heading, and throws no error.
#[contract(start = "/")]
#[never(page_error())]
#[ensures(role(Role::Heading).nth(0).visible())]
fn start_page_loads(_app: &mut Session<Web>) {}
"#;

/// Add uiproof, a config and a first contract to the crate in this folder
#[derive(clap::Args)]
pub struct Args {
    /// The command that serves the app on {port} [default: that of Trunk, cargo-leptos, dx or Vite, or `cargo run`]
    #[arg(long, value_name = "COMMAND", group = "site")]
    run: Option<String>,
    /// A folder of static files to serve instead
    #[arg(long, value_name = "FOLDER", group = "site")]
    dir: Option<String>,
    /// The address of an app that is already running instead
    #[arg(long, group = "site")]
    url: Option<String>,
    /// Depend on the `uiproof` crate in this folder: harness/uiproof in a checkout
    #[arg(long, value_name = "FOLDER", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Depend on the `uiproof` crate in this repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

fn failed(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidConfig, format!("cannot use {}: {cause}", file.display()))
        .hint("run `uiproof init` in the folder of a crate, which `cargo new` makes")
}

fn add(file: &str, text: &str) -> Result<()> {
    let path = Path::new(file);
    if path.symlink_metadata().is_ok() {
        print(format!("kept   {file}"));
        return Ok(());
    }
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| std::fs::write(path, text)).map_err(|cause| failed(path, cause))?;
    print(format!("wrote  {file}"));
    Ok(())
}

/// The lines of the config that start the project's own development server, by the files that it has.
fn dev_server(manifest: &DocumentMut, folder: &Path) -> String {
    // A first build to WebAssembly takes longer than the default allows.
    const SLOW_BUILD: &str = "\n[timeouts]\nstart = \"15m\"\n";
    let text_of = |file: &str| std::fs::read_to_string(folder.join(file)).unwrap_or_default();
    let has_any = |files: &[&str]| files.iter().any(|file| folder.join(file).is_file());
    let has_leptos = |table: &str| manifest.get(table).and_then(|table| table.get("metadata")?.get("leptos")).is_some();
    let depends_on = |name: &str| manifest.get("dependencies").is_some_and(|all| all.get(name).is_some());
    // Trunk needs no file of its own, and no mark in the page.
    let is_trunk_page = text_of("index.html").contains("data-trunk")
        || (has_any(&["index.html"]) && ["yew", "leptos", "sycamore"].into_iter().any(depends_on));
    let npm: serde_json::Value =
        serde_json::from_str(text_of("package.json").trim_start_matches('\u{feff}')).unwrap_or_default();
    if has_leptos("package") || has_leptos("workspace") {
        format!("run = \"cargo leptos serve\"\nenv = {{ LEPTOS_SITE_ADDR = \"127.0.0.1:{{port}}\" }}\n{SLOW_BUILD}")
    } else if has_any(&["Trunk.toml", ".trunk.toml", "Trunk.yaml", "Trunk.json"]) || is_trunk_page {
        format!("run = \"trunk serve --port {{port}} --no-autoreload --open=false\"\n{SLOW_BUILD}")
    } else if depends_on("dioxus") || has_any(&["Dioxus.toml"]) {
        // dx answers while it builds, so the first build comes before it.
        format!("run = \"dx build --platform web && dx run --platform web --port {{port}} --open false\"\n{SLOW_BUILD}")
    } else if ["dependencies", "devDependencies"].iter().any(|table| npm[table]["vite"].is_string()) {
        // With BROWSER=none, Vite opens no window even if its config says so.
        "run = \"npx --no -- vite --port {port} --strictPort\"\nenv = { BROWSER = \"none\" }\n".to_owned()
    } else {
        "run = \"cargo run -- --port {port}\"\n".to_owned()
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let file = Path::new("Cargo.toml");
    let text = std::fs::read_to_string(file).map_err(|cause| failed(file, cause))?;
    let mut manifest: DocumentMut =
        text.parse().map_err(|cause: toml_edit::TomlError| failed(file, cause.message()))?;
    let detected = dev_server(&manifest, Path::new("."));
    let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    let name = toml_edit::Key::new(name.ok_or_else(|| failed(file, "it has no [package]"))?);
    let given = [("dir", args.dir), ("url", args.url), ("run", args.run)];
    let given = given.into_iter().find_map(|(key, text)| Some(format!("{key} = {}\n", toml_edit::Value::from(text?))));
    let site = given.unwrap_or(detected);
    let source = match &args.path {
        Some(path) if !path.join("Cargo.toml").is_file() => {
            return Err(failed(path, "it holds no crate").hint("name the folder harness/uiproof of a checkout"));
        }
        Some(path) => Some(("path", path.to_string_lossy().into_owned())),
        None => args.git.map(|url| ("git", url)),
    };
    let table = manifest.entry("dev-dependencies").or_insert(Item::Table(Table::new())).as_table_like_mut();
    let table = table.ok_or_else(|| failed(file, "its dev-dependencies are not a table"))?;
    if table.contains_key("uiproof") {
        print("kept   Cargo.toml");
    } else {
        let source = source.ok_or_else(|| {
            Error::new(Code::InvalidArgs, "the crate does not depend on uiproof yet")
                .hint("say where it comes from, with --git URL or --path CHECKOUT/harness/uiproof")
        })?;
        table.insert("uiproof", value(InlineTable::from_iter([source])));
        let edited = if text.contains("\r\n") {
            manifest.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            manifest.to_string()
        };
        std::fs::write(file, edited).map_err(|cause| failed(file, cause))?;
        print("edited Cargo.toml");
    }
    let config = format!(
        "# How contracts reach the app: `run` a command that serves on {{port}}, serve a `dir`, or go to a `url`.\n\
         [apps.{name}.web]\n{site}"
    );
    add("uiproof.toml", &config)?;
    add("tests/contracts.rs", CONTRACT)?;
    print("next   see that uiproof.toml starts your app, and run `cargo test --test contracts`");
    Ok(ExitCode::SUCCESS)
}
