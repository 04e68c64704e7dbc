//! `scripts!("folder")`: a description and a `#[test]` for each script in a folder.

use std::path::{Path, PathBuf};

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Ident, LitStr};

/// Folders nested deeper than this are not searched, which also ends a cycle of links.
const MAX_DEPTH: usize = 32;

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let written: LitStr = syn::parse2(input)
        .map_err(|error| syn::Error::new(error.span(), "`scripts!` takes a folder, as in scripts!(\"tests/flows\")"))?;
    let mistake = |message: String| syn::Error::new(written.span(), message);
    let folder = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(written.value());
    let mut files = Vec::new();
    search(&folder, 1, &mut files).map_err(|cause| mistake(format!("cannot read this folder: {cause}")))?;
    if files.is_empty() {
        return Err(mistake("this folder holds no scripts (.ad) or flows (.yaml)".to_owned()));
    }
    let paths: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
    let mut names: Vec<Ident> = Vec::new();
    let mut tests = Vec::new();
    for (file, path) in files.iter().zip(&paths) {
        let relative = file.strip_prefix(&folder).unwrap_or(file);
        let name = identifier(&relative.with_extension(""));
        if let Some(other) = names.iter().position(|other| *other == name) {
            let other = files[other].strip_prefix(&folder).unwrap_or(file).display();
            return Err(mistake(format!(
                "{other} and {} would both be the test `{name}`; rename one",
                relative.display()
            )));
        }
        let (text, whole) = (name.to_string(), folder.display().to_string());
        let listing = match names.is_empty() {
            true => quote!(::core::option::Option::Some((#whole, &[#(#paths),*]))),
            false => quote!(::core::option::Option::None),
        };
        tests.push(quote! {
            // Cargo builds the tests again when this file is renamed or removed.
            const _: &[u8] = ::core::include_bytes!(#path);
            ::uiproof::__private::inventory::submit! {
                ::uiproof::__private::Contract {
                    path: ::core::concat!(::core::module_path!(), "::", #text),
                    description: "",
                    file: ::core::file!(),
                    line: ::core::line!(),
                    ignored: false,
                    device: ::core::option::Option::None,
                    serial: ::core::option::Option::None,
                    signed_in: ::core::option::Option::None,
                    options: ::uiproof::Options::new,
                    body: |run| run.script(#path, #listing),
                }
            }

            #[::core::prelude::v1::test]
            fn #name() {
                ::uiproof::__private::test(::core::concat!(::core::module_path!(), "::", #text));
            }
        });
        names.push(name);
    }
    let module = identifier(Path::new(folder.file_name().unwrap_or_default()));
    Ok(quote!(mod #module { #(#tests)* }))
}

/// Scripts at any depth, and the flows of the top folder. At run time the library checks that it finds no more.
fn search(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let mut entries = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    entries.sort();
    for path in entries {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let is_flow =
            (name.ends_with(".yaml") || name.ends_with(".yml")) && !matches!(&*name, "config.yaml" | "config.yml");
        if name.starts_with('.') || name == "node_modules" || path.join("CACHEDIR.TAG").exists() {
            continue;
        }
        if path.is_dir() && depth < MAX_DEPTH {
            search(&path, depth + 1, files)?;
        } else if name.ends_with(".ad") || (is_flow && depth == 1) {
            files.push(path);
        }
    }
    Ok(())
}

/// A path in snake case. What would be a keyword, or start with a digit, gets `script_` before it.
fn identifier(path: &Path) -> Ident {
    let text = path.to_string_lossy().to_ascii_lowercase();
    let name =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let is_free =
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name != "gen" && syn::parse_str::<Ident>(&name).is_ok();
    Ident::new(&if is_free { name } else { format!("script_{name}") }, Span::call_site())
}
