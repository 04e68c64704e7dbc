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
    /// The command that serves the app on {port} [default: "cargo run -- --port {port}"]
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

pub fn run(args: Args) -> Result<ExitCode> {
    let file = Path::new("Cargo.toml");
    let text = std::fs::read_to_string(file).map_err(|cause| failed(file, cause))?;
    let mut manifest: DocumentMut =
        text.parse().map_err(|cause: toml_edit::TomlError| failed(file, cause.message()))?;
    let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    let name = toml_edit::Key::new(name.ok_or_else(|| failed(file, "it has no [package]"))?);
    let (key, site) = match (args.dir, args.url) {
        (Some(dir), _) => ("dir", dir),
        (_, Some(url)) => ("url", url),
        _ => ("run", args.run.unwrap_or_else(|| "cargo run -- --port {port}".to_owned())),
    };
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
         [apps.{name}.web]\n{key} = {}\n",
        toml_edit::Value::from(site)
    );
    add("uiproof.toml", &config)?;
    add("tests/contracts.rs", CONTRACT)?;
    print("next   see that uiproof.toml starts your app, and run `cargo test --test contracts`");
    Ok(ExitCode::SUCCESS)
}
