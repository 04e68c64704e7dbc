//! `#[requires]`, `#[ensures]` and `#[never]`. `#[contract]` consumes them, so they expand only when misplaced.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Ident, ItemFn};

/// Each attribute, and the method of `Session` that it stands for.
const CLAUSES: &[(&str, &str)] = &[("requires", "require"), ("ensures", "ensure"), ("never", "never")];

pub struct Clause {
    /// The method, with the span of the attribute, so that a failure names the clause's own line.
    pub method: Ident,
    pub condition: Expr,
}

/// Whether `attribute` is `#[name]` or `#[some::path::name]`.
pub fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

impl Clause {
    /// `None` if the attribute is no clause.
    pub fn parse(attribute: &Attribute) -> Option<syn::Result<Clause>> {
        let (name, method) = CLAUSES.iter().find(|(name, _)| is_named(attribute, name))?;
        let method = Ident::new(method, attribute.path().segments.last()?.ident.span());
        let fix = format!(
            r#"`#[{name}]` takes one condition, as in `#[{name}(heading("Home").visible())]`; repeat it for more"#
        );
        let condition = attribute.parse_args().map_err(|_| syn::Error::new_spanned(attribute, fix));
        Some(condition.map(|condition| Clause { method, condition }))
    }
}

/// Expands a clause that `#[contract]` did not consume: it stands above `#[contract]`, or there is none.
pub fn alone(name: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    if let Ok(mut function) = syn::parse2::<ItemFn>(item.clone())
        && let Some(at) = function.attrs.iter().position(|attribute| is_named(attribute, "contract"))
    {
        let contract = function.attrs.remove(at);
        let name = Ident::new(name, Span::call_site());
        return quote!(#contract #[#name(#arguments)] #function);
    }
    let fix = format!("`#[{name}]` is checked only on a contract; add `#[contract]` to this function");
    let mut tokens = syn::Error::new(Span::call_site(), fix).to_compile_error();
    item.to_tokens(&mut tokens);
    tokens
}
