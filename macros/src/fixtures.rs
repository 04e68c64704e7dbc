//! The code that calls a contract's `setup` functions, and hands their results to its parameters.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Generics, Ident, Path, Type, TypeParamBound};

use crate::contract::Contract;

fn slot(at: usize) -> Ident {
    format_ident!("_fixture{at}", span = Span::mixed_site())
}

/// `(first, (second, ()))`
fn list(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// Calls one function with the results of the `earlier` ones, and gives its own. `wanted` is the type of the contract's
/// parameter at its position, if there is one.
pub fn call(path: &Path, earlier: usize, wanted: Option<&Type>, run: &Ident, session: &Ident) -> TokenStream {
    let earlier = list((0..earlier).map(slot).map(|slot| quote!(#slot.peek())));
    let call = quote_spanned!(path.span()=> ::uiproof::__private::fixtures::Setup::run(#path, &mut #session, #earlier));
    let wanted = wanted.and_then(outer_name).unwrap_or_default();
    if wanted == "Future" {
        return call;
    }
    let value = Ident::new("value", Span::mixed_site());
    let typed = quote!((&&&::uiproof::__private::setup::type_of(&#value)));
    let name = path.to_token_stream().to_string().replace(' ', "");
    let check = quote_spanned!(path.span()=> #run.check_setup(#name, #typed.error_text(&#value)););
    let unwrap = quote!(#check let #value = #typed.unwrapped(#value););
    // Twice, for the `Result<Result<..>>` that a timeout gives.
    let rest = if wanted == "Result" { check } else { quote!(#unwrap #unwrap) };
    quote!({
        use ::uiproof::__private::setup::methods::*;
        let #value = #call;
        let #value = #typed.awaited(#value);
        #rest
        #value
    })
}

/// The statements that run each `setup` function, and keep its result.
pub fn set_up(contract: &Contract, run: &Ident, session: &Ident) -> TokenStream {
    let statements = contract.arguments.setup.iter().enumerate().map(|(at, path)| {
        let (slot, value) = (slot(at), call(path, at, contract.fixtures.get(at), run, session));
        quote!(#[allow(unused_mut)] let mut #slot = ::uiproof::__private::fixtures::Slot::new(#value);)
    });
    quote!(#(#statements)*)
}

/// The argument for each of the contract's parameters that takes a result.
pub fn arguments(contract: &Contract) -> impl Iterator<Item = TokenStream> {
    let all = list((0..contract.arguments.setup.len()).map(slot).map(|slot| quote!(&#slot)));
    contract.fixtures.iter().enumerate().map(move |(at, written)| {
        let (own, span) = (slot(at), written.span());
        let (inner, reference) = match ungrouped(written) {
            Type::Reference(reference) => (&*reference.elem, Some(reference)),
            other => (other, None),
        };
        let chosen = if can_be_named(inner.to_token_stream(), &contract.function.sig.generics) {
            quote!(({
                use ::uiproof::__private::fixtures::methods::*;
                (&&&&::uiproof::__private::fixtures::choice::<#inner, _, _>(&#own, #all)).slot()
            }))
        } else {
            quote!(#own)
        };
        let argument = match reference {
            Some(reference) if reference.mutability.is_some() => quote!(&mut *#chosen.exclusive()),
            Some(_) => quote!(&*#chosen.shared()),
            None => quote!(#chosen.owned()),
        };
        // A result of the wrong type is reported at the parameter.
        let located = |mut token: TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        };
        argument.into_iter().map(located).collect()
    })
}

fn ungrouped(written: &Type) -> &Type {
    if let Type::Group(group) = written { ungrouped(&group.elem) } else { written }
}

/// Whether a type means the same outside the function's signature.
fn can_be_named(tokens: TokenStream, generics: &Generics) -> bool {
    let is_generic = |name: &Ident| {
        generics.type_params().any(|own| own.ident == *name)
            || generics.lifetimes().any(|own| own.lifetime.ident == *name)
            || generics.const_params().any(|own| own.ident == *name)
    };
    tokens.into_iter().all(|token| match token {
        TokenTree::Group(group) => can_be_named(group.stream(), generics),
        TokenTree::Ident(name) => name != "impl" && !is_generic(&name),
        _ => true,
    })
}

/// `Result` for `&io::Result<T>`, and `Future` for `impl Future`.
fn outer_name(written: &Type) -> Option<String> {
    let path = match ungrouped(written) {
        Type::Reference(reference) => return outer_name(&reference.elem),
        Type::Path(path) => &path.path,
        Type::ImplTrait(bounds) => match bounds.bounds.first()? {
            TypeParamBound::Trait(bound) => &bound.path,
            _ => return None,
        },
        _ => return None,
    };
    Some(path.segments.last()?.ident.to_string())
}
