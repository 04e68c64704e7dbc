//! `#[screen]`: an enum whose variants are the elements of one screen.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Expr, Fields, Ident, ItemEnum, Token, Variant};

use crate::arguments::PLATFORMS;
use crate::errors::{Errors, unknown};

const KEYS: &[&str] = &["web", "desktop", "android", "ios"];
const EXAMPLE: &str = r#"`#[find(button("Sign in"))]`"#;

struct Element {
    /// A match arm that gives the locator.
    arm: TokenStream,
    /// Whether `ready()` demands it.
    required: bool,
}

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !arguments.is_empty() {
        errors.add(arguments, "`#[screen]` takes no arguments; remove them");
    }
    let Ok(mut screen) = syn::parse2::<ItemEnum>(item.clone()) else {
        let fix = format!("`#[screen]` goes on an enum with a variant for each element, each with {EXAMPLE}");
        let error = syn::Error::new(Span::call_site(), fix).to_compile_error();
        return quote!(#error #item);
    };
    let (mut arms, mut required) = (Vec::new(), Vec::new());
    for variant in &mut screen.variants {
        let Some(element) = errors.keep(Element::take(variant)) else { continue };
        let (name, text) = (&variant.ident, variant.ident.to_string());
        let only_if: Vec<_> = variant.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
        let arm = element.arm;
        arms.push(quote!(#(#only_if)* #arm));
        required
            .extend(element.required.then(|| quote!(#(#only_if)* (#text, ::uiproof::Locate::locator(&Self::#name)))));
    }
    if required.is_empty() && errors.is_empty() {
        errors.add(&screen.ident, "`ready()` would check nothing; add a variant with no fields that is not `optional`");
    }
    let rest = (!errors.is_empty()).then(|| quote!(_ => ::core::unreachable!(),));
    let (name, text) = (&screen.ident, screen.ident.to_string());
    let (generics, type_generics, bounds) = screen.generics.split_for_impl();
    quote! {
        #errors
        #screen

        impl #generics ::uiproof::Locate for #name #type_generics #bounds {
            fn locator(&self) -> ::uiproof::Locator {
                match self { #(#arms)* #rest }
            }
        }

        impl #generics ::uiproof::__private::MadeByScreen for #name #type_generics #bounds {}

        impl #generics ::uiproof::Screen for #name #type_generics #bounds {
            fn ready() -> ::uiproof::Condition<'static> {
                ::uiproof::__private::ready(#text, &[#(#required),*])
            }
        }
    }
}

impl Element {
    /// Reads the variant's `#[find]`, and removes it.
    fn take(variant: &mut Variant) -> syn::Result<Element> {
        let finds: Vec<_> = variant.attrs.extract_if(.., |attribute| attribute.path().is_ident("find")).collect();
        let find = match &finds[..] {
            [find] => find,
            [] => return Err(error(&variant.ident, &format!("say how to find this element, as in {EXAMPLE}"))),
            [_, again, ..] => {
                return Err(error(again, "keep one `#[find]`; for another platform add `android = ..` to it"));
            }
        };
        let malformed = || error(find, &format!("begin with the locator for every platform, as in {EXAMPLE}"));
        let parts = find.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated).map_err(|_| malformed())?;
        let mut parts = parts.iter();
        let usual = parts.next().filter(|first| !matches!(first, Expr::Assign(_))).ok_or_else(malformed)?;
        let (mut locator, mut optional, mut seen) = (quote!(::uiproof::Locate::locator(&(#usual))), false, Vec::new());
        for part in parts {
            match part {
                Expr::Assign(assign) => {
                    let key = word(&assign.left)
                        .ok_or_else(|| error(&assign.left, "expected a platform, such as `android`"))?;
                    let at =
                        KEYS.iter().position(|known| key == known).ok_or_else(|| unknown("platform", key, KEYS))?;
                    if seen.contains(&at) {
                        return Err(error(key, &format!("`{key}` is given twice; keep one")));
                    }
                    seen.push(at);
                    let (platform, other) = (format_ident!("{}", PLATFORMS[at]), &assign.right);
                    locator = quote!(::uiproof::Locate::on(&#locator, ::uiproof::#platform, #other));
                }
                _ if word(part).is_some_and(|word| word == "optional") => optional = true,
                _ => {
                    return Err(error(
                        part,
                        r#"expected `optional`, or a platform's own locator: `android = id("ok")`"#,
                    ));
                }
            }
        }
        if let Fields::Unnamed(fields) = &variant.fields {
            return Err(error(
                fields,
                "name the fields, so that `#[find]` can use them: `Row { title: &'static str }`",
            ));
        }
        let (name, fields) = (&variant.ident, variant.fields.members());
        let required = !optional && matches!(variant.fields, Fields::Unit);
        Ok(Element { arm: quote!(Self::#name { #(#fields),* } => #locator,), required })
    }
}

fn word(expression: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = expression { path.path.get_ident() } else { None }
}

fn error(tokens: impl quote::ToTokens, message: &str) -> syn::Error {
    syn::Error::new_spanned(tokens, message)
}
