//! The macros of uiproof. This crate is internal: depend on `uiproof`, which documents them.
//!
//! Each macro parses, validates and expands. All errors are reported together, and the user's item is
//! emitted even then, so that editors keep working.

mod arguments;
mod clause;
mod contract;
mod errors;
mod expand;
mod fixtures;
mod plain_tests;
mod screen;
mod scripts;

use proc_macro::TokenStream;

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn contract(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::contract(arguments.into(), item.into()).into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn requires(arguments: TokenStream, item: TokenStream) -> TokenStream {
    clause::alone("requires", arguments.into(), item.into()).into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn ensures(arguments: TokenStream, item: TokenStream) -> TokenStream {
    clause::alone("ensures", arguments.into(), item.into()).into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn never(arguments: TokenStream, item: TokenStream) -> TokenStream {
    clause::alone("never", arguments.into(), item.into()).into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn screen(arguments: TokenStream, item: TokenStream) -> TokenStream {
    screen::expand(arguments.into(), item.into()).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn main(input: TokenStream) -> TokenStream {
    let file = proc_macro::Span::call_site().local_file();
    plain_tests::main(input.into(), file.as_deref()).into()
}

#[allow(missing_docs)]
#[proc_macro]
pub fn scripts(input: TokenStream) -> TokenStream {
    scripts::expand(input.into()).unwrap_or_else(|error| error.to_compile_error()).into()
}
