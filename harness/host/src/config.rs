//! `uiproof.toml`: finding it, reading it, and saying exactly what is wrong with it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use uiproof_core::text::{false_space_in, printable, suggest};
use uiproof_core::{Code, Error, Platform, Result};

use crate::platforms::AdapterApp;
use crate::settings::{PageErrors, Site, Timeouts, Vet};

const FILE_NAME: &str = "uiproof.toml";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1024 * 1024;
const TOP_KEYS: &[&str] = &["version", "apps", "timeouts", "page_errors", "evidence", "policy", "vet"];

/// A project's settings.
#[derive(Clone, Default)]
pub struct Config {
    /// The project's folder, where relative paths start.
    pub root: PathBuf,
    /// The file that was read, if there is one.
    pub file: Option<PathBuf>,
    /// How long things may take.
    pub timeouts: Timeouts,
    /// What is recorded.
    pub evidence: uiproof_evidence::Config,
    /// What is allowed.
    pub policy: uiproof_evidence::Policy,
    /// What `uiproof vet` runs.
    pub vet: Vet,
    pub(crate) page_errors: PageErrors,
    pub(crate) apps: BTreeMap<String, BTreeMap<Platform, App>>,
}

/// One `[apps.NAME.PLATFORM]` table.
#[derive(Clone)]
pub(crate) struct App {
    pub starts: BTreeMap<String, String>,
    /// Where it is served, on the web.
    pub site: Option<Site>,
    /// Its package or bundle id.
    pub id: Option<String>,
    pub adapter: AdapterApp,
}

impl Config {
    /// Reads the `uiproof.toml` in `folder` or the nearest above it, within its repository.
    /// Without one, the config is empty and rooted at `folder`.
    pub fn find(folder: impl AsRef<Path>) -> Result<Config> {
        let folder = std::path::absolute(folder.as_ref()).unwrap_or_else(|_| folder.as_ref().to_owned());
        for above in folder.ancestors() {
            if above.join(FILE_NAME).exists() {
                return Self::load(above.join(FILE_NAME));
            }
            if above.join(".git").exists() {
                break;
            }
        }
        Ok(Config::empty(folder))
    }

    /// The settings of a project that has no file.
    pub fn empty(root: impl Into<PathBuf>) -> Config {
        Config { root: root.into(), ..Config::default() }
    }

    /// Reads this file.
    pub fn load(file: impl AsRef<Path>) -> Result<Config> {
        let file = std::path::absolute(file.as_ref()).unwrap_or_else(|_| file.as_ref().to_owned());
        let unreadable = |why: &dyn std::fmt::Display| {
            Error::new(Code::InvalidConfig, format!("cannot read {}: {why}", file.display()))
                .hint("it must be a text file in UTF-8, of at most 1 MiB")
        };
        let data = file.metadata().map_err(|error| unreadable(&error))?;
        if !data.is_file() || data.len() > MAX_BYTES {
            return Err(unreadable(&if data.is_file() { "it is too large" } else { "it is not a file" }));
        }
        let text = std::fs::read_to_string(&file).map_err(|error| unreadable(&error))?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let mut config = Reader { name: &name, text: &text }.config()?;
        config.root = file.parent().unwrap_or(&file).to_owned();
        config.file = Some(file.clone());
        Ok(config)
    }

    /// The names of the configured apps.
    pub fn app_names(&self) -> Vec<&str> {
        self.apps.keys().map(String::as_str).collect()
    }

    /// The configured apps whose name, package or bundle id is `id`.
    pub fn apps_with_id(&self, id: &str) -> Vec<(String, Platform)> {
        let all =
            self.apps.iter().flat_map(|(name, apps)| apps.iter().map(move |(platform, app)| (name, *platform, app)));
        let fitting = all.filter(|(name, _, app)| *name == id || app.id.as_deref() == Some(id));
        fitting.map(|(name, platform, _)| (name.clone(), platform)).collect()
    }

    /// Whether `name` is a configured app.
    pub fn names_app(&self, name: &str) -> bool {
        self.apps.contains_key(name)
    }
}

type Value<'a> = Spanned<DeValue<'a>>;

/// The text being read, for turning byte ranges into lines.
struct Reader<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> Reader<'a> {
    fn config(&self) -> Result<Config> {
        let top = DeTable::parse(self.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let line = self.text.lines().nth(self.line_of(&span) - 1).unwrap_or_default();
            match false_space_in(line, Code::InvalidConfig) {
                Some(space) => self.error(span, &format!("{}; {space}", error.message().trim())).hint(&space.hint),
                None => self.error(span, error.message()).hint("correct the TOML syntax on that line"),
            }
        })?;
        let mut top = top.into_inner();
        // A newer format may have any keys, so its version is the first thing to report.
        if let Some(version) = top.remove("version") {
            let (span, version) = (version.span(), self.read::<u32>(version)?);
            if version != VERSION {
                return Err(self
                    .error(span, &format!("this is format version {version}, and this uiproof reads version {VERSION}"))
                    .hint("update uiproof"));
            }
        }
        let mut config = Config::default();
        for (key, value) in top {
            match key.get_ref().as_ref() {
                "apps" => config.apps = self.apps(value)?,
                "timeouts" => config.timeouts = self.read(value)?,
                "evidence" => config.evidence = self.read(value)?,
                "policy" => config.policy = self.read(value)?,
                "vet" => config.vet = self.read(value)?,
                "page_errors" => config.page_errors = self.read(value)?,
                other => return Err(self.unknown(key.span(), "key", other, TOP_KEYS)),
            }
        }
        Ok(config)
    }

    fn apps(&self, apps: Value<'a>) -> Result<BTreeMap<String, BTreeMap<Platform, App>>> {
        let names = Platform::ALL.map(Platform::as_str);
        let mut read = BTreeMap::new();
        for (name, platforms) in self.table(apps, "[apps.NAME.web]")? {
            let mut apps = BTreeMap::new();
            for (key, app) in self.table(platforms, "[apps.NAME.web]")? {
                let platform = Platform::ALL.into_iter().find(|platform| platform.as_str() == key.get_ref());
                let platform = platform.ok_or_else(|| self.unknown(key.span(), "platform", key.get_ref(), &names))?;
                apps.insert(platform, self.app(platform, app)?);
            }
            read.insert(name.into_inner().into_owned(), apps);
        }
        Ok(read)
    }

    fn app(&self, platform: Platform, app: Value<'a>) -> Result<App> {
        let span = app.span();
        let mut table = self.table(app, &format!("[apps.NAME.{}]", platform.as_str()))?;
        let starts = table.remove("starts").map(|starts| self.read(starts)).transpose()?.unwrap_or_default();
        let id = ["package", "bundle"].iter().find_map(|key| Some(table.get(*key)?.get_ref().as_str()?.to_owned()));
        let site_keys = if platform == Platform::Web { Site::KEYS } else { &[] };
        let site: DeTable = site_keys.iter().filter_map(|key| table.remove_entry(*key)).collect();
        // A desktop shell brings its own pages.
        let is_attached = table.get("attached").is_some_and(|value| value.get_ref().as_bool() == Some(true));
        let is_shell =
            site.is_empty() && (is_attached || ["electron", "tauri"].iter().any(|key| table.contains_key(*key)));
        let whole = |table| Spanned::new(span.clone(), DeValue::Table(table));
        let adapter = AdapterApp::read(platform, whole(table).into_deserializer())
            .map_err(|error| self.explain(&error, span.clone(), &[site_keys, &["starts"]].concat()))?;
        let site = (platform == Platform::Web && !is_shell).then(|| self.read::<Site>(whole(site))).transpose()?;
        if let Some((problem, hint)) = site.as_ref().and_then(Site::problem) {
            return Err(self.error(span, problem).hint(hint));
        }
        Ok(App { starts, site, id, adapter })
    }

    fn table(&self, value: Value<'a>, example: &str) -> Result<DeTable<'a>> {
        let span = value.span();
        match value.into_inner() {
            DeValue::Table(table) => Ok(table),
            other => Err(self
                .error(span, &format!("expected a table, found a value of type {}", other.type_str()))
                .hint(format!("write a heading such as {example}"))),
        }
    }

    fn read<T: DeserializeOwned>(&self, value: Value<'a>) -> Result<T> {
        let whole = value.span();
        T::deserialize(value.into_deserializer()).map_err(|error| self.explain(&error, whole, &[]))
    }

    /// Serde's error in our words. `also` lists keys that are valid in the same table but were taken out before.
    fn explain(&self, error: &toml::de::Error, whole: Range<usize>, also: &[&str]) -> Error {
        let (span, message) = (error.span().unwrap_or(whole), error.message());
        // Serde gives the wrong name and the right ones only in its message, each between backticks.
        let mut names = message.split('`').skip(1).step_by(2);
        match (message.split(" `").next(), names.next()) {
            (Some("unknown field"), Some(name)) => {
                self.unknown(span, "key", name, &also.iter().copied().chain(names).collect::<Vec<_>>())
            }
            (Some("unknown variant"), Some(name)) => self.unknown(span, "value", name, &names.collect::<Vec<_>>()),
            _ => self.error(span, message).hint("correct that line; docs/config.md lists every key"),
        }
    }

    fn unknown(&self, span: Range<usize>, kind: &str, name: &str, known: &[&str]) -> Error {
        let redirects = ["remote", "endpoint", "token"].iter().any(|word| name.to_ascii_lowercase().contains(word));
        let hint = match suggest(name, known.iter().copied()) {
            _ if redirects => {
                "endpoints and tokens come only from the environment, so that a cloned repository cannot \
                               redirect them: set UIPROOF_REMOTE and UIPROOF_TOKEN"
                    .to_owned()
            }
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("use one of: {}", known.join(", ")),
        };
        self.error(span, &format!("unknown {kind} `{name}`")).hint(hint)
    }

    fn line_of(&self, span: &Range<usize>) -> usize {
        1 + self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count()
    }

    fn error(&self, span: Range<usize>, message: &str) -> Error {
        let line = self.line_of(&span);
        Error::new(Code::InvalidConfig, format!("{}:{line}: {}", self.name, printable(message.trim())))
    }
}
