//! Finds what is edited, missing or cut off in a folder of evidence.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use uiproof_core::text::printable;
use uiproof_core::{Result, Verdict};

use crate::files::find_files;
use crate::format::{JOURNAL, TREES};
use crate::reader::{Journal, find_journals};
use crate::{history, store};

/// What was found in each run's folder.
#[derive(Debug)]
pub struct Audit {
    /// By folder: the verdict and the hash of an intact run, or else its flaws.
    pub runs: BTreeMap<PathBuf, std::result::Result<(Verdict, String), Vec<String>>>,
}

impl Audit {
    /// Checks every run at or under `paths`: against its own chain, and against the history if that is there.
    pub fn of(paths: &[PathBuf]) -> Result<Audit> {
        let mut runs = BTreeMap::new();
        let is_trace = |file: &Path| file.ends_with(JOURNAL) || file.ends_with(TREES) || run_of_tree(file).is_some();
        let traces = find_files(paths, &is_trace)?;
        let mut folders: BTreeSet<PathBuf> =
            traces.iter().filter_map(|file| run_of_tree(file).or(file.parent())).map(Path::to_owned).collect();
        let mut heads = BTreeMap::new();
        for path in paths {
            let whole = path.canonicalize().unwrap_or_else(|_| path.clone());
            let Some(evidence) = store::around(&whole) else { continue };
            for (batch, run, head) in history::ended_runs(evidence) {
                if let Some(inside) = run.strip_prefix(&whole).ok().filter(|_| !store::was_pruned(&batch, &run)) {
                    folders.insert(path.join(inside));
                    heads.insert(path.join(inside), head);
                }
            }
        }
        if folders.is_empty() {
            find_journals(paths)?;
        }
        for folder in folders {
            let found = match Journal::verify(&folder.join(JOURNAL)) {
                Err(_) if !folder.join(JOURNAL).exists() => Err(vec![format!("{JOURNAL} is missing")]),
                Err(error) => Err(vec![error.message.clone()]),
                Ok(run) if !run.flaws.is_empty() => Err(run.flaws),
                Ok(run) if heads.get(&folder).is_some_and(|head| *head != run.head) => {
                    Err(vec!["the journal was replaced: the history has another hash for it".to_owned()])
                }
                Ok(run) => Ok((run.end.verdict, run.head)),
            };
            runs.insert(folder, found);
        }
        Ok(Audit { runs })
    }

    /// How many runs have a flaw.
    pub fn damaged(&self) -> usize {
        self.runs.values().filter(|found| found.is_err()).count()
    }
}

/// The folder of the run that stored this tree, in a journal of version 1.
fn run_of_tree(file: &Path) -> Option<&Path> {
    let hash = file.file_name()?.to_str()?.strip_suffix(".json")?;
    let is_tree = hash.len() == 20 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    file.parent().filter(|folder| is_tree && folder.ends_with("trees"))?.parent()
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |folder: &Path| printable(&folder.to_string_lossy());
        for (folder, found) in &self.runs {
            if let Ok((verdict, head)) = found {
                writeln!(f, "intact   {}  {:<12}  {}", &head[..16], verdict.to_string(), name(folder))?;
            }
        }
        for (folder, flaws) in self.runs.iter().filter_map(|(folder, found)| Some((folder, found.as_ref().err()?))) {
            writeln!(f, "DAMAGED  {}", name(folder))?;
            flaws.iter().try_for_each(|flaw| writeln!(f, "         {}", printable(flaw)))?;
        }
        write!(f, "{} intact, {} damaged", self.runs.len() - self.damaged(), self.damaged())
    }
}
