//! Collects compile errors, and suggests the right name for a misspelt one.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Ident;

/// Every error in one item.
#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, or nothing after noting the error.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// The error for a name that is none of `known`.
pub fn unknown(kind: &str, name: &Ident, known: &[&str]) -> syn::Error {
    let written = name.to_string().to_lowercase();
    let scored = known.iter().map(|known| (distance(&written, &known.to_lowercase()), known));
    let fix = match scored.min().filter(|(distance, _)| *distance <= 2) {
        Some((_, near)) => format!("did you mean `{near}`?"),
        None => format!("use one of: {}", known.join(", ")),
    };
    syn::Error::new(name.span(), format!("unknown {kind} `{name}`; {fix}"))
}

/// How many letters must be added, removed or replaced to turn `a` into `b`.
fn distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.chars().count()).collect();
    for x in a.chars() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, y) in b.chars().enumerate() {
            let best = (diagonal + usize::from(x != y)).min(row[at] + 1).min(row[at + 1] + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[row.len() - 1]
}
