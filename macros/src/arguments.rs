//! The arguments of `#[contract(..)]`: only `key = "literal"`, `key = function` and `key(list)`.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitStr, Path, Result, Token, parenthesized};

use crate::errors::{Errors, unknown};

pub const PLATFORMS: &[&str] = &["Web", "Desktop", "Android", "Ios"];

/// Each key, with an example of its use.
const KEYS: &[(&str, &str)] = &[
    ("on", "on(Web, Android)"),
    ("app", r#"app = "shop""#),
    ("device", r#"device = "phone""#),
    ("start", r#"start = "/login""#),
    ("viewport", r#"viewport = "1280x720""#),
    ("theme", r#"theme = "dark""#),
    ("motion", r#"motion = "reduced""#),
    ("locale", r#"locale = "de-DE""#),
    ("time_zone", r#"time_zone = "Europe/Berlin""#),
    ("deadline", r#"deadline = "30s""#),
    ("setup", "setup(seed_orders)"),
    ("signed_in", "signed_in = member"),
    ("serial", r#"serial = "database""#),
];

#[derive(Default)]
pub struct Arguments {
    pub on: Vec<On>,
    pub device: Option<LitStr>,
    pub setup: Vec<Path>,
    pub signed_in: Option<Path>,
    pub serial: Option<LitStr>,
    pub viewport: Option<(u32, u32)>,
    pub dark: Option<bool>,
    pub reduced_motion: bool,
    pub deadline_millis: Option<u64>,
    /// `app`, `start`, `locale` and `time_zone`, which are passed on as they are.
    pub texts: Vec<(Ident, LitStr)>,
}

/// A platform, and the devices that are pinned for it: `Web` or `Web("chromium", "phone")`.
pub struct On {
    pub platform: Ident,
    pub devices: Vec<LitStr>,
}

impl Parse for On {
    fn parse(input: ParseStream) -> Result<Self> {
        let platform = input.parse()?;
        let devices = if input.peek(syn::token::Paren) { list(input)? } else { Vec::new() };
        Ok(On { platform, devices })
    }
}

fn list<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
    let inner;
    parenthesized!(inner in input);
    let items = Punctuated::<T, Token![,]>::parse_terminated(&inner)?;
    if items.is_empty() { Err(inner.error("empty list")) } else { Ok(items.into_iter().collect()) }
}

fn function(input: ParseStream) -> Result<Path> {
    input.parse::<Token![=]>()?;
    input.parse()
}

fn text(input: ParseStream) -> Result<LitStr> {
    input.parse::<Token![=]>()?;
    let text: LitStr = input.parse()?;
    if text.value().trim().is_empty() { Err(input.error("empty text")) } else { Ok(text) }
}

impl Arguments {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let (mut arguments, mut seen) = (Arguments::default(), Vec::new());
        for argument in tokens.split(|token| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ',')) {
            let Some((first, rest)) = argument.split_first() else { continue };
            match Ident::parse_any.parse2(first.clone().into()) {
                Ok(key) if seen.contains(&key) => errors.add(&key, format!("`{key}` is given twice; keep one")),
                Ok(key) => {
                    errors.keep(arguments.take(&key, rest.iter().cloned().collect()));
                    seen.push(key);
                }
                Err(_) => errors.add(first, r#"expected an argument such as `start = "/login"` or `on(Web)`"#),
            }
        }
        arguments
    }

    fn take(&mut self, key: &Ident, value: TokenStream) -> Result<()> {
        let Some((name, example)) = KEYS.iter().find(|(name, _)| key == name) else {
            if PLATFORMS.iter().any(|platform| key == platform) {
                return Err(Error::new(key.span(), format!("platforms go in a list: write `on({key})`")));
            }
            return Err(unknown("argument", key, &KEYS.iter().map(|(name, _)| *name).collect::<Vec<_>>()));
        };
        let malformed = |_| Error::new_spanned(quote::quote!(#key #value), format!("write it like `{example}`"));
        match *name {
            "setup" => self.setup = list.parse2(value.clone()).map_err(malformed)?,
            "signed_in" => self.signed_in = Some(function.parse2(value.clone()).map_err(malformed)?),
            "on" => {
                self.on = list.parse2(value.clone()).map_err(malformed)?;
                if let Some(on) = self.on.iter().find(|on| !PLATFORMS.iter().any(|known| on.platform == known)) {
                    return Err(unknown("platform", &on.platform, PLATFORMS));
                }
            }
            _ => {
                let text = text.parse2(value.clone()).map_err(malformed)?;
                let bad = |what| Error::new(text.span(), format!("this is not {what}; write it like `{example}`"));
                let lower = text.value().trim().to_lowercase();
                match *name {
                    "device" => self.device = Some(text),
                    "serial" => self.serial = Some(text),
                    "viewport" => self.viewport = Some(size(&lower).ok_or_else(|| bad("a size up to 16384x16384"))?),
                    "deadline" => {
                        self.deadline_millis = Some(millis(&lower).ok_or_else(|| bad("a time in ms, s, m or h"))?)
                    }
                    "theme" if lower == "light" || lower == "dark" => self.dark = Some(lower == "dark"),
                    "theme" => return Err(bad("`light` or `dark`")),
                    "motion" if lower == "reduced" => self.reduced_motion = true,
                    "motion" => return Err(bad("`reduced`")),
                    _ => self.texts.push((key.clone(), text)),
                }
            }
        }
        Ok(())
    }
}

fn size(text: &str) -> Option<(u32, u32)> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=16384).contains(side));
    text.split_once(['x', '×']).and_then(|(width, height)| side(width).zip(side(height)))
}

fn millis(text: &str) -> Option<u64> {
    humantime::parse_duration(text).ok()?.as_millis().try_into().ok().filter(|millis| *millis > 0)
}
