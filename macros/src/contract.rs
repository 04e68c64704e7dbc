//! A contract's function: taking its attributes apart, and checking that all of it fits together.

use proc_macro2::Span;
use quote::{ToTokens, format_ident};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, FnArg, GenericArgument, Ident, ItemFn, LitStr, Meta, Pat, PathArguments, Token, Type};

use crate::arguments::{Arguments, On, PLATFORMS};
use crate::clause::{Clause, is_named};
use crate::errors::{Errors, unknown};

pub struct Contract {
    pub arguments: Arguments,
    /// Without the attributes that were taken from it.
    pub function: ItemFn,
    pub clauses: Vec<Clause>,
    pub cases: Vec<Case>,
    pub ignore: Option<Attribute>,
    /// The first session's name.
    pub session: Option<Ident>,
    /// Each session's platform; `None` for one that is generic.
    pub sessions: Vec<Option<Ident>>,
    /// The types of the arguments that `setup` fills.
    pub fixtures: Vec<Type>,
    pub targets: Vec<Target>,
}

pub struct Case {
    pub name: Ident,
    pub values: Vec<Expr>,
    attribute: Attribute,
}

/// One platform and device to run on.
pub struct Target {
    pub name: Ident,
    pub platform: Ident,
    pub device: Option<LitStr>,
}

impl Contract {
    pub fn new(arguments: Arguments, function: ItemFn, errors: &mut Errors) -> Contract {
        let arguments_are_valid = errors.is_empty();
        let mut contract = Contract {
            arguments,
            function,
            clauses: Vec::new(),
            cases: Vec::new(),
            ignore: None,
            session: None,
            sessions: Vec::new(),
            fixtures: Vec::new(),
            targets: Vec::new(),
        };
        contract.take_attributes(errors);
        contract.read_sessions(errors);
        // After an error in `on` or `setup`, these would only report its consequences.
        if arguments_are_valid && !contract.sessions.is_empty() {
            contract.read_other_parameters(errors);
            contract.choose_targets(errors);
        }
        contract
    }

    fn take_attributes(&mut self, errors: &mut Errors) {
        for attribute in std::mem::take(&mut self.function.attrs) {
            if let Some(clause) = Clause::parse(&attribute) {
                self.clauses.extend(errors.keep(clause));
            } else if attribute.path().segments[0].ident == "case" {
                self.take_case(attribute, errors);
            } else if is_named(&attribute, "ignore") {
                self.ignore = Some(attribute);
            } else if is_named(&attribute, "test") {
                errors.add(attribute, "a contract is a test already; remove this attribute");
            } else if is_named(&attribute, "contract") {
                errors.add(attribute, "`#[contract]` is given twice; list the platforms in one `on(..)`");
            } else if is_named(&attribute, "should_panic") {
                errors.add(
                    attribute,
                    "this would let an inconclusive run pass; use `app.attempt(..)` and check its error",
                );
            } else {
                self.function.attrs.push(attribute);
            }
        }
    }

    fn take_case(&mut self, attribute: Attribute, errors: &mut Errors) {
        let named = attribute.path().segments.iter().nth(1).map(|segment| segment.ident.clone());
        let name = named.unwrap_or_else(|| format_ident!("case_{}", self.cases.len() + 1));
        match attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(_) if self.cases.iter().any(|case| case.name == name) => {
                errors.add(attribute.path(), format!("there is already a case `{name}`; give this one another name"));
            }
            Ok(values) => self.cases.push(Case { name, values: values.into_iter().collect(), attribute }),
            Err(_) => errors.add(attribute, r#"write a case like `#[case("milk", 2)]` or `#[case::name("milk", 2)]`"#),
        }
    }

    fn read_sessions(&mut self, errors: &mut Errors) {
        let signature = &self.function.sig;
        if let Some(word) = &signature.asyncness {
            errors.add(word, "a contract is synchronous; remove `async`, and use `app.block_on(..)` for async code");
        }
        let generic = |name: &Ident| signature.generics.type_params().any(|parameter| parameter.ident == *name);
        for input in &signature.inputs {
            let FnArg::Typed(typed) = input else { break };
            let (inner, borrowed) = match &*typed.ty {
                Type::Reference(reference) => (&*reference.elem, reference.mutability.is_some()),
                other => (other, false),
            };
            let Some(platform) = session_platform(inner) else { break };
            if !borrowed {
                errors.add(&typed.ty, "a contract borrows its session; write `&mut Session<..>`");
            }
            if self.sessions.is_empty() {
                match &*typed.pat {
                    Pat::Ident(name) => self.session = Some(name.ident.clone()),
                    other => errors.add(other, "the clauses need this session by name; call it `app`"),
                }
            }
            let platform = platform.filter(|name| !generic(name));
            if let Some(name) = platform.as_ref().filter(|name| !PLATFORMS.iter().any(|known| *name == known)) {
                errors.keep::<()>(Err(unknown("platform", name, PLATFORMS)));
            }
            self.sessions.push(platform);
        }
        if self.sessions.is_empty() {
            let tokens = signature.inputs.first().map_or(signature.ident.to_token_stream(), ToTokens::to_token_stream);
            errors.add(tokens, "a contract's first parameter is its session; write `app: &mut Session<Web>`");
        }
    }

    /// After the sessions come the values of a case, and then the results of `setup`.
    fn read_other_parameters(&mut self, errors: &mut Errors) {
        let others: Vec<&FnArg> = self.function.sig.inputs.iter().skip(self.sessions.len()).collect();
        let values = self.cases.first().map_or(0, |case| case.values.len()).min(others.len());
        for case in self.cases.iter().filter(|case| case.values.len() != values) {
            let message = format!("the contract takes {values} values, and this case gives {}", case.values.len());
            errors.add(&case.attribute, message + "; give one for each parameter after the session");
        }
        for (at, other) in others[values..].iter().enumerate() {
            match other {
                FnArg::Typed(typed) if at < self.arguments.setup.len() => self.fixtures.push((*typed.ty).clone()),
                _ => errors.add(other, "nothing gives this parameter a value; add `#[case(..)]` or `setup(..)`"),
            }
        }
    }

    fn choose_targets(&mut self, errors: &mut Errors) {
        let mut on = std::mem::take(&mut self.arguments.on);
        match &self.sessions[0] {
            Some(platform) if on.is_empty() => on.push(On { platform: platform.clone(), devices: Vec::new() }),
            Some(platform) => {
                for other in on.iter().filter(|on| on.platform != *platform) {
                    let fix = format!("the session is only for `{platform}`; write `&mut Session<impl Platform>`");
                    errors.add(&other.platform, fix);
                }
            }
            None if on.is_empty() => {
                let fix = "say where this contract runs, as in `#[contract(on(Web, Android))]`";
                errors.add(&self.function.sig.inputs[0], fix);
            }
            None => {}
        }
        if let Some(function) = self.arguments.signed_in.as_ref().filter(|_| on.iter().any(|on| on.platform != "Web")) {
            errors.add(function, "only a browser's sign-in can be kept; on other platforms, sign in with `setup(..)`");
        }
        let device = &self.arguments.device;
        if let Some(device) = device.as_ref().filter(|_| on.len() > 1 || on.iter().any(|on| !on.devices.is_empty())) {
            errors.add(device, r#"say which platform this device is of, as in `on(Web("phone"), Android)`"#);
        }
        for On { platform, devices } in on {
            let plain = platform.to_string().to_lowercase();
            let pinned =
                devices.iter().map(|device| (format!("{plain}_{}", word(&device.value())), Some(device.clone())));
            for (name, device) in pinned.chain(devices.is_empty().then(|| (plain.clone(), device.clone()))) {
                if self.targets.iter().any(|target| target.name == name) {
                    let tokens = device.as_ref().map_or(platform.to_token_stream(), ToTokens::to_token_stream);
                    errors.add(tokens, format!("this makes the test `{name}` a second time; remove it"));
                }
                self.targets.push(Target {
                    name: Ident::new(&name, Span::call_site()),
                    platform: platform.clone(),
                    device,
                });
            }
        }
    }

    /// The doc comment's lines.
    pub fn description(&self) -> Vec<&Expr> {
        let docs = self.function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        docs.filter_map(|doc| if let Meta::NameValue(doc) = &doc.meta { Some(&doc.value) } else { None }).collect()
    }
}

/// For `Session<X>`, the name `X` if it is one; for any other type, nothing.
fn session_platform(written: &Type) -> Option<Option<Ident>> {
    let last = |written: &Type| match written {
        Type::Path(path) => path.path.segments.last().cloned(),
        _ => None,
    };
    if let Type::Group(group) = written {
        return session_platform(&group.elem);
    }
    let PathArguments::AngleBracketed(inner) = last(written).filter(|last| last.ident == "Session")?.arguments else {
        return None;
    };
    let GenericArgument::Type(platform) = inner.args.first()? else { return None };
    let platform = if let Type::Group(group) = platform { &group.elem } else { platform };
    Some(last(platform).map(|segment| segment.ident))
}

/// A device's name as part of a test's name.
fn word(text: &str) -> String {
    let parts = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("_").to_lowercase()
}
