//! `main!()`. `harness = false` silently drops `#[test]` functions, so it looks for them in the source.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

/// Modules nested deeper than this are not searched, which also ends a cycle of `#[path]`s.
const MAX_DEPTH: usize = 32;

pub fn main(input: TokenStream, file: Option<&Path>) -> TokenStream {
    let error =
        (!input.is_empty()).then(|| syn::Error::new_spanned(input, "`main!` takes no arguments").to_compile_error());
    let mut found = Vec::new();
    if let Some(file) = file {
        search_file(file, file.parent().unwrap_or(file), 0, &mut found);
    }
    quote! {
        #error
        fn main() -> ::std::process::ExitCode {
            ::uiproof::__private::main(&[#(#found),*])
        }
    }
}

/// Where a module's children are: `#[path]` starts at `beside`, and a bare name at `below`.
struct Place<'a> {
    file: &'a Path,
    beside: PathBuf,
    below: PathBuf,
    depth: usize,
}

fn search_file(file: &Path, below: &Path, depth: usize, found: &mut Vec<String>) {
    let text = std::fs::read_to_string(file).ok().filter(|_| depth < MAX_DEPTH);
    if let Some(tokens) = text.and_then(|text| text.trim_start_matches('\u{feff}').parse().ok()) {
        let beside = file.parent().unwrap_or(file).to_owned();
        search(tokens, &Place { file, beside, below: below.to_owned(), depth }, found);
    }
}

fn search(tokens: TokenStream, place: &Place, found: &mut Vec<String>) {
    use TokenTree::{Group, Ident, Punct};
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut is_test, mut path) = (false, None);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Punct(hash), Group(inner), ..] if hash.as_char() == '#' && inner.delimiter() == Delimiter::Bracket => {
                let Ok(meta) = syn::parse2::<syn::Meta>(inner.stream()) else { continue };
                let name = meta.path().segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
                is_test |= ["test", "rstest", "test_case"].contains(&name.as_str());
                if let (syn::Meta::NameValue(pair), "path") = (&meta, name.as_str()) {
                    let value = &pair.value;
                    path = syn::parse2::<syn::LitStr>(quote!(#value)).ok().map(|text| text.value());
                }
            }
            [Ident(word), name, ..] if word == "fn" && std::mem::take(&mut is_test) => {
                found.push(format!("`{name}` in {}", place.file.display()));
            }
            [Ident(word), Ident(name), Punct(_), ..] if word == "mod" => {
                let below = place.below.join(name.to_string().trim_start_matches("r#"));
                match path.take().map(|path| place.beside.join(path)) {
                    Some(file) => search_file(&file, file.parent().unwrap_or(&file), place.depth + 1, found),
                    None => {
                        for file in [below.with_extension("rs"), below.join("mod.rs")] {
                            search_file(&file, &below, place.depth + 1, found);
                        }
                    }
                }
            }
            [Group(inner), ..] => match &tokens[..at] {
                [.., Ident(word), Ident(name)] if word == "mod" => {
                    let below = place.below.join(path.take().unwrap_or_else(|| name.to_string()));
                    search(inner.stream(), &Place { beside: below.clone(), below, ..*place }, found);
                }
                _ => search(inner.stream(), place, found),
            },
            _ => {}
        }
    }
}
