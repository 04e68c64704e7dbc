//! Where pictures are kept: `baselines/NAME/PLATFORM-DEVICE-THEME.png`, each with a JSON record beside it.

use std::path::{Path, PathBuf};

use uiproof_core::text::{quote, tidy};
use uiproof_core::{Code, DeviceInfo, Error, Result, Theme, VisualCheck};

use crate::codec::{self, shown};
use crate::raster::Raster;
use crate::record::{self, Record};

/// The folder of all baselines, in the project's folder.
pub(crate) const FOLDER: &str = "baselines";

/// What the name of a design's folder starts with. A baseline's name never has a dot.
const DESIGN: &str = "design.";

const MAX_NAME_LENGTH: usize = 120;

/// The pictures of one check on one kind of device.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BaselineStore {
    root: PathBuf,
    pub name: String,
    pub variant: String,
}

/// A stored picture.
pub(crate) struct StoredPicture {
    pub path: PathBuf,
    pub file: Vec<u8>,
    /// Missing when the picture was put there by hand.
    pub record: Option<Record>,
}

impl StoredPicture {
    fn read(path: PathBuf) -> Result<Option<StoredPicture>> {
        let Some(file) = codec::read_if_there(&path)? else { return Ok(None) };
        let beside = path.with_extension("json");
        let record = codec::read_if_there(&beside)?.map(|json| record::parse(&json, &shown(&beside))).transpose()?;
        Ok(Some(StoredPicture { path, file, record }))
    }

    pub fn pixels(&self) -> Result<Raster> {
        codec::decode(&self.file, &shown(&self.path))
    }
}

/// `text` as a file name that means the same on every file system: lower-case words joined by `-`.
pub(crate) fn slug(text: &str) -> String {
    let lower = tidy(text).to_lowercase();
    let words = lower.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// The name under which decisions about the design at `path` are kept: `design.home` for `designs/home.png`.
pub(crate) fn design_name(path: &Path) -> String {
    let all = slug(&path.with_extension("").to_string_lossy());
    let mut name = ["design-", "designs-"].iter().find_map(|folder| all.strip_prefix(folder)).unwrap_or(&all);
    while let Some((_, rest)) = name.split_once('-').filter(|_| name.len() > MAX_NAME_LENGTH) {
        name = rest;
    }
    format!("{DESIGN}{name}")
}

/// The names in a folder, sorted. A folder that is not there has none.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let unreadable = |cause| codec::unusable(&shown(folder), format_args!("cannot be listed: {cause}"));
    let entries = match std::fs::read_dir(folder) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(unreadable)?,
    };
    let names = entries.map(|entry| entry.map(|entry| entry.file_name().to_string_lossy().into_owned()));
    let mut names: Vec<String> = names.collect::<Result<_, _>>().map_err(unreadable)?;
    names.sort();
    Ok(names)
}

impl BaselineStore {
    /// The store of a check in the project at `root`.
    pub fn of(root: &Path, check: &VisualCheck, device: &DeviceInfo) -> Result<BaselineStore> {
        let name = if check.design {
            let path = Path::new(&check.name);
            design_name(path.strip_prefix(root).unwrap_or(path))
        } else {
            slug(&check.name)
        };
        let theme = device.theme.map_or("", Theme::as_str);
        BaselineStore::named(root, &name, &slug(&format!("{} {} {theme}", device.platform.as_str(), device.name)))
            .map_err(|_| {
                Error::new(Code::InvalidArgs, format!("{} cannot name a picture", quote(&check.name)))
                    .hint(format!("use letters or digits, and at most {MAX_NAME_LENGTH} bytes"))
            })
    }

    /// The store with these names. They may come from another machine, and must not lead out of the folder.
    pub fn named(root: &Path, name: &str, variant: &str) -> Result<BaselineStore> {
        let plain = |part: &str| !part.is_empty() && part.len() <= MAX_NAME_LENGTH && slug(part) == part;
        if !plain(name.strip_prefix(DESIGN).unwrap_or(name)) || !plain(variant) {
            return Err(Error::new(
                Code::InvalidConfig,
                format!("{} is not the name of a baseline", quote(&format!("{name}/{variant}"))),
            ));
        }
        Ok(BaselineStore { root: root.to_owned(), name: name.to_owned(), variant: variant.to_owned() })
    }

    pub fn is_design(&self) -> bool {
        self.name.starts_with(DESIGN)
    }

    fn folder(&self) -> PathBuf {
        self.root.join(FOLDER).join(&self.name)
    }

    /// The baseline's file. For a design, it is the picture whose deviations were signed off.
    pub fn accepted_path(&self) -> PathBuf {
        self.folder().join(format!("{}.png", self.variant))
    }

    pub fn rejected_path(&self, digest: &str) -> PathBuf {
        self.folder().join(format!("{}.rejected-{digest}.png", self.variant))
    }

    pub fn accepted(&self) -> Result<Option<StoredPicture>> {
        StoredPicture::read(self.accepted_path())
    }

    pub fn rejected(&self) -> Result<Vec<StoredPicture>> {
        let start = format!("{}.rejected-", self.variant);
        let names =
            names_in(&self.folder())?.into_iter().filter(|name| name.starts_with(&start) && name.ends_with(".png"));
        names.filter_map(|name| StoredPicture::read(self.folder().join(name)).transpose()).collect()
    }

    /// The variants of this check that have a baseline.
    pub fn variants(&self) -> Result<Vec<String>> {
        let names = names_in(&self.folder())?;
        Ok(names
            .iter()
            .filter_map(|name| name.strip_suffix(".png"))
            .filter(|name| !name.contains('.'))
            .map(str::to_owned)
            .collect())
    }
}

fn unwritten(path: &Path, cause: std::io::Error) -> Error {
    Error::new(Code::EvidenceNotWritten, format!("{} cannot be written: {cause}", shown(path)))
        .hint("check the folder's permissions and the free space")
}

/// Stores a picture with its record. Both are written in full before either replaces what is there.
pub(crate) fn store(path: &Path, file: &[u8], record: &Record) -> Result<()> {
    let files = [(path.with_extension("json"), &record::to_json(record)[..]), (path.to_owned(), file)];
    let draft = |path: &Path| PathBuf::from_iter([format!("{}.{}.part", path.display(), std::process::id())]);
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        files.iter().try_for_each(|(path, bytes)| std::fs::write(draft(path), bytes))?;
        files.iter().try_for_each(|(path, _)| std::fs::rename(draft(path), path))
    };
    write().map_err(|cause| {
        // The first error is the one to tell; a draft that was never made cannot be removed.
        files.iter().for_each(|(path, _)| drop(std::fs::remove_file(draft(path))));
        unwritten(path, cause)
    })
}

/// Removes a picture and its record, if they are there.
pub(crate) fn discard(path: &Path) -> Result<()> {
    [path.to_owned(), path.with_extension("json")].iter().try_for_each(|path| match std::fs::remove_file(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unwritten(path, cause)),
        _ => Ok(()),
    })
}
