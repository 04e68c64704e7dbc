//! What `#[contract]` becomes: the function with its clauses, a description of each test, and a `#[test]` for each.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, Path};

use crate::arguments::Arguments;
use crate::contract::{Case, Contract, Target};
use crate::errors::Errors;
use crate::fixtures;

pub fn contract(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let arguments = Arguments::parse(arguments, &mut errors);
    let Some((function, body)) = split_body(item.clone()) else {
        let error = syn::Error::new(Span::call_site(), "`#[contract]` goes on a function").to_compile_error();
        return quote!(#error #item);
    };
    let contract = Contract::new(arguments, function, &mut errors);
    let function = with_clauses(&contract, body);
    if !errors.is_empty() {
        return quote!(#errors #[allow(dead_code, unused_variables)] #function);
    }
    let cases: Vec<Option<&Case>> =
        if contract.cases.is_empty() { vec![None] } else { contract.cases.iter().map(Some).collect() };
    let entries = cases.iter().flat_map(|case| contract.targets.iter().map(|target| entry(&contract, *case, target)));
    let tests = cases.iter().map(|case| {
        let ignore = &contract.ignore;
        let tests = contract.targets.iter().map(|Target { name, .. }| {
            let text = name.to_string();
            quote! {
                #[::core::prelude::v1::test]
                #ignore
                fn #name() {
                    ::uiproof::__private::test(::core::concat!(::core::module_path!(), "::", #text));
                }
            }
        });
        match case {
            Some(Case { name, .. }) => quote!(mod #name { #(#tests)* }),
            None => quote!(#(#tests)*),
        }
    });
    let name = &contract.function.sig.ident;
    quote!(#function #(#entries)* mod #name { #(#tests)* })
}

/// The function with an empty body, and its body unparsed, so that a half-typed line does not stop the expansion.
fn split_body(item: TokenStream) -> Option<(ItemFn, TokenStream)> {
    let mut tokens: Vec<_> = item.into_iter().collect();
    let body = tokens.pop()?;
    Some((syn::parse2(quote!(#(#tokens)* {})).ok()?, body.into()))
}

fn with_clauses(contract: &Contract, body: TokenStream) -> TokenStream {
    let ItemFn { attrs, vis, sig, .. } = &contract.function;
    let Some(app) = contract.session.as_ref().filter(|_| sig.asyncness.is_none()) else {
        return quote!(#(#attrs)* #vis #sig #body);
    };
    let [requires, nevers, ensures] = ["require", "never", "ensure"].map(|wanted| {
        let calls = contract.clauses.iter().filter(|clause| clause.method == wanted).map(|clause| {
            let (method, condition) = (&clause.method, &clause.condition);
            quote_spanned!(method.span()=> #app.#method(#condition);)
        });
        quote!(#(#calls)*)
    });
    // The standard library lets only libtest capture printing, so our own runner needs these.
    let printing = ["print", "println", "eprint", "eprintln"].map(|name| {
        let name = Ident::new(name, Span::call_site());
        quote! {
            #[allow(unused_macros)]
            macro_rules! #name { ($($text:tt)*) => { ::uiproof::__print!(#name, $($text)*) }; }
        }
    });
    let debugging = quote! {
        #[allow(unused_macros)]
        macro_rules! dbg { ($($values:tt)*) => { ::uiproof::__dbg!($($values)*) }; }
    };
    let (output, result) = (&sig.output, Ident::new("result", Span::mixed_site()));
    let went_well = quote_spanned!(output.span()=> ::uiproof::__private::Returned::problem(&#result).is_none());
    quote! {
        #(#attrs)*
        #[deny(unused_must_use)]
        #vis #sig {
            #(#printing)*
            #debugging
            #nevers
            ::uiproof::__private::begin(&#app);
            #requires
            // In a closure, `return` and `?` cannot skip the `ensures` clauses.
            let #result = ::uiproof::__private::body::<_, _>(|| #output #body);
            if #went_well {
                ::uiproof::__private::begin_ensures(&#app);
                #ensures
                ::uiproof::__private::end_ensures(&#app);
            }
            #result
        }
    }
}

/// The description of a `signed_in` function. Of the contract's arguments only the app applies to it.
fn sign_in(path: &Path, arguments: &Arguments) -> TokenStream {
    let [run, session] = ["run", "session"].map(|name| Ident::new(name, Span::mixed_site()));
    let app = arguments.texts.iter().filter(|(key, _)| key == "app").map(|(_, app)| app);
    let call = fixtures::call(path, 0, None, &run, &session);
    let function = quote_spanned!(path.span()=> ::uiproof::__private::path_of(#path));
    quote! {
        ::uiproof::__private::SignIn {
            function: || #function,
            options: || ::uiproof::Options::new() #(.app(#app))*,
            body: |#run| {
                let mut #session = #run.open::<::uiproof::Web>();
                #run.start_clock();
                let _ = #call;
                #run.end_sign_in(&mut #session);
            },
        }
    }
}

fn entry(contract: &Contract, case: Option<&Case>, target: &Target) -> TokenStream {
    let (arguments, function) = (&contract.arguments, &contract.function.sig.ident);
    let path = [Some(function), case.map(|case| &case.name), Some(&target.name)];
    let name: String = path.into_iter().flatten().map(|part| format!("::{part}")).collect();
    let local = |name: &str, at: usize| format_ident!("{name}{at}", span = Span::mixed_site());
    let run = local("run", 0);

    let sessions: Vec<Ident> = (0..contract.sessions.len()).map(|at| local("session", at)).collect();
    let platforms = contract.sessions.iter().map(|platform| platform.as_ref().unwrap_or(&target.platform));
    let first = &sessions[0];
    let setups = fixtures::set_up(contract, &run, first);
    let values = case.iter().flat_map(|case| &case.values).map(ToTokens::to_token_stream);
    let fixtures = fixtures::arguments(contract);
    let call = quote!(#function(#(&mut #sessions,)* #(#values,)* #(#fixtures,)*));

    let texts = arguments.texts.iter().map(|(key, text)| quote!(.#key(#text)));
    let viewport = arguments.viewport.map(|(width, height)| quote!(.viewport(#width, #height)));
    let theme = arguments.dark.map(|dark| if dark { quote!(Dark) } else { quote!(Light) });
    let theme = theme.map(|theme| quote!(.theme(::uiproof::Theme::#theme)));
    let motion = arguments.reduced_motion.then(|| quote!(.reduced_motion()));
    let deadline = arguments.deadline_millis.map(|millis| quote!(.deadline(::uiproof::millis(#millis))));
    let [device, serial] = [&target.device, &arguments.serial].map(|text| match text {
        Some(text) => quote!(::core::option::Option::Some(#text)),
        None => quote!(::core::option::Option::None),
    });
    let signed_in = arguments.signed_in.as_ref().map(|path| sign_in(path, arguments));
    let signed_in = signed_in.map_or(quote!(None), |sign_in| quote!(Some(#sign_in)));
    let (ignored, description) = (contract.ignore.is_some(), contract.description());
    let line = quote_spanned!(function.span()=> ::core::line!());
    quote! {
        ::uiproof::__private::inventory::submit! {
            ::uiproof::__private::Contract {
                path: ::core::concat!(::core::module_path!(), #name),
                description: ::core::concat!(#(#description, "\n",)*),
                file: ::core::file!(),
                line: #line,
                ignored: #ignored,
                device: #device,
                serial: #serial,
                signed_in: ::core::option::Option::#signed_in,
                options: || ::uiproof::Options::new() #(#texts)* #viewport #theme #motion #deadline,
                body: |#run| {
                    #(let mut #sessions = #run.open::<::uiproof::#platforms>();)*
                    #run.start_clock();
                    #setups
                    #run.launch();
                    #run.end(&#call);
                },
            }
        }
    }
}
