//! Runs a visual check against a baseline or a design. It writes no file: what needs a review goes into the evidence.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use uiproof_core::text::{printable, quote};
use uiproof_core::{Attachment, Camera, Code, Deadline, Error, Result, Theme, VisualCheck, VisualComparator};

use crate::baseline_store::{BaselineStore, StoredPicture, slug};
use crate::capture::Capture;
use crate::codec::{self, shown};
use crate::comparison::{Comparison, checked_tolerance};
use crate::design::Design;
use crate::differences::{Difference, name, summary};
use crate::masks::Masks;
use crate::patch::Patch;
use crate::record::{self, Record, ReviewFile, State};

/// The baselines and designs of one project.
#[derive(Clone, Debug)]
pub struct Baselines {
    pub(crate) root: PathBuf,
}

impl Baselines {
    /// Those of the project whose `uiproof.toml` is in `root`. Baselines are in its folder `baselines`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Baselines { root: root.into() }
    }

    /// The project's folder within its workspace or repository, which is the same on every machine.
    pub(crate) fn project(&self) -> Option<String> {
        let top = self
            .root
            .ancestors()
            .find(|folder| ["Cargo.lock", ".git"].iter().any(|name| folder.join(name).exists()))?;
        let parts: Vec<_> = self.root.strip_prefix(top).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    }
}

/// Why a check does not hold.
struct Mismatch {
    state: State,
    /// What was found, for the error.
    found: String,
    differences: Vec<Difference>,
    /// The expected picture's file.
    expected: Option<Vec<u8>>,
    comparison: Option<Comparison>,
    /// The digest of the design.
    design: Option<String>,
}

impl Mismatch {
    fn without_comparison(state: State, found: String, expected: Option<Vec<u8>>) -> Option<Self> {
        Some(Mismatch { state, found, differences: Vec::new(), expected, comparison: None, design: None })
    }
}

/// One check in progress.
struct RunningCheck<'a> {
    check: &'a VisualCheck,
    store: BaselineStore,
    review_file: ReviewFile,
    attachments: &'a mut Vec<Attachment>,
}

impl VisualComparator for Baselines {
    fn judge(
        &mut self,
        check: &VisualCheck,
        camera: &mut dyn Camera,
        attachments: &mut Vec<Attachment>,
        deadline: Deadline,
    ) -> Result<()> {
        let store = BaselineStore::of(&self.root, check, camera.device())?;
        let review_file = ReviewFile {
            version: record::VERSION,
            project: self.project(),
            name: store.name.clone(),
            variant: store.variant.clone(),
            state: State::Unjudged,
            taken: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64),
            baseline: None,
            record: None,
        };
        let mut running = RunningCheck { check, store, review_file, attachments };
        let result = running.run(self, camera, deadline);
        // Also when the check holds: that is how a review knows which baselines are in use.
        running.attach("review.json", record::to_json(&running.review_file));
        result
    }
}

impl RunningCheck<'_> {
    fn attach(&mut self, ending: &str, bytes: Vec<u8>) {
        self.attachments.push(Attachment { name: format!("{}.{ending}", self.store.name), bytes });
    }

    fn run(&mut self, project: &Baselines, camera: &mut dyn Camera, deadline: Deadline) -> Result<()> {
        let check = self.check;
        let tolerance = checked_tolerance(check.tolerance)?;
        if check.design_nodes.is_some() && !check.design {
            return Err(Error::new(Code::InvalidArgs, "node JSON belongs to a design, and this check has a baseline")
                .hint("use `matches_design`"));
        }
        let design = check.design.then(|| Design::read(&project.root, check)).transpose()?;
        let accepted = self.store.accepted()?;
        let capture = Capture::steady(check, camera, deadline)?;
        let mismatch = match (&design, &accepted) {
            (Some(design), signed) => against_design(design, signed.as_ref(), &capture, tolerance),
            (None, Some(baseline)) => against_baseline(baseline, &capture, tolerance),
            (None, None) => self.without_baseline(&capture),
        };
        if !matches!(mismatch, Ok(None)) {
            self.attach("actual.png", capture.file()?);
        }
        let Some(mismatch) = mismatch? else {
            self.review_file.state = State::Same;
            return Ok(());
        };
        let Mismatch { state, found, differences, expected, comparison, design } = mismatch;
        if let Some(expected) = expected {
            self.attach("expected.png", expected);
        }
        if let Some(comparison) = comparison {
            let open = differences.iter().filter(|difference| difference.reason.is_none());
            let frames = open.map(|difference| Patch::around(&difference.area, comparison.scale));
            self.attach("diff.png", codec::encode(&comparison.diff(frames))?);
        }
        let rejection = self.rejection(&capture, design.as_ref(), tolerance)?;
        self.review_file.state = if rejection.is_some() { State::Rejected } else { state };
        self.review_file.baseline = accepted.map(|baseline| codec::digest(&baseline.file));
        self.review_file.record = Some(Record { design, differences, ..capture.record() });

        let name = &self.store.name;
        let error = match (rejection, state) {
            (Some(rejection), _) => Error::new(Code::PictureRejected, format!("{rejection}\n{found}"))
                .hint(format!("change the app, or take the decision back with `uiproof review accept {name}`")),
            (None, State::New) => Error::new(Code::BaselineMissing, found)
                .hint(format!("look at the picture in the evidence, then run `uiproof review accept {name}`")),
            (None, State::OtherConditions) => Error::new(Code::CaptureMismatch, found).hint(format!(
                "restore the conditions, give this check a name of its own, or run `uiproof review accept {name}`"
            )),
            (None, State::Deviates) => Error::new(Code::PictureDiffers, found).hint(format!(
                "run `uiproof review reject {name}`, or sign off with `uiproof review accept {name} --reason WHY`"
            )),
            (None, _) => Error::new(Code::PictureDiffers, found)
                .hint(format!("look at the diff in the evidence, then run `uiproof review accept {name}` or `reject`")),
        };
        let verb = if check.design { "match the design" } else { "look like" };
        Err(error.expected(format!("{} to {verb} {}", capture.conditions.subject.noun(), quote(&check.name))))
    }

    fn without_baseline(&self, capture: &Capture) -> Result<Option<Mismatch>> {
        let (variants, now) = (self.store.variants()?, &capture.conditions);
        let device = slug(&format!("{} {}", now.platform.as_str(), now.device));
        let themed = |theme: &Theme| variants.contains(&format!("{device}-{}", theme.as_str()));
        if let Some(theme) = [Theme::Light, Theme::Dark].into_iter().find(themed) {
            let now = now.theme.map_or("unknown", Theme::as_str);
            let found =
                format!("other conditions: the theme is {now}, and there is a baseline only for {}", theme.as_str());
            return Ok(Mismatch::without_comparison(State::OtherConditions, found, None));
        }
        let others = if variants.is_empty() { String::new() } else { format!(", only for {}", variants.join(", ")) };
        let found = format!("no baseline for {}{}", self.store.variant, printable(&others));
        Ok(Mismatch::without_comparison(State::New, found, None))
    }

    /// Who rejected a picture like this one, and why.
    fn rejection(&self, capture: &Capture, design: Option<&String>, tolerance: Option<f32>) -> Result<Option<String>> {
        for rejected in self.store.rejected()? {
            let Some(record) = &rejected.record else { continue };
            let comparable =
                capture.conditions.mismatches(&record.conditions).is_empty() && record.design.as_ref() == design;
            if comparable
                && (capture.is_file(&rejected.file)
                    || capture.compare(rejected.pixels()?, &record.cover, tolerance)?.is_same())
            {
                return Ok(Some(printable(&match &record.decision {
                    Some(decision) if decision.reason.is_empty() => format!("a picture that {} rejected", decision.by),
                    Some(decision) => format!("a picture that {} rejected: {}", decision.by, decision.reason),
                    None => "a rejected picture".to_owned(),
                })));
            }
        }
        Ok(None)
    }
}

fn against_baseline(baseline: &StoredPicture, capture: &Capture, tolerance: Option<f32>) -> Result<Option<Mismatch>> {
    let (now, record) = (&capture.conditions, baseline.record.as_ref());
    let other_conditions = |what: String| {
        Ok(Mismatch::without_comparison(
            State::OtherConditions,
            format!("other conditions: {what}"),
            Some(baseline.file.clone()),
        ))
    };
    let mismatches = record.map(|record| now.mismatches(&record.conditions)).unwrap_or_default();
    if !mismatches.is_empty() {
        return other_conditions(mismatches.join("; "));
    }
    if capture.is_file(&baseline.file) {
        return Ok(None);
    }
    let (decoded, expected) = crate::threads::both(|| capture.pixels().map(drop), || baseline.pixels());
    let expected = decoded.and(expected)?;
    if record.is_none() && [expected.width, expected.height] != now.pixels {
        let ([width, height], path) = (now.pixels, shown(&baseline.path));
        return other_conditions(format!(
            "the size is {width}×{height} px, and {path} has {}×{}",
            expected.width, expected.height
        ));
    }
    let comparison = capture.compare(expected, record.map_or(&Masks::default(), |record| &record.cover), tolerance)?;
    if comparison.is_same() {
        return Ok(None);
    }
    let elements = record.map(|record| record.elements.as_slice());
    let differences = name(&comparison, now.subject.noun(), elements, &capture.elements());
    let mut found = summary(&differences);
    // Another browser or system draws text differently, which would otherwise be a puzzle.
    if let Some(then) =
        record.map(|record| &record.conditions).filter(|then| (&then.os, &then.driver) != (&now.os, &now.driver))
    {
        let note =
            format!("(the baseline is from {} on {}; this is {} on {})", then.driver, then.os, now.driver, now.os);
        found = format!("{found}\n{}", printable(&note));
    }
    let expected = Some(baseline.file.clone());
    Ok(Some(Mismatch {
        state: State::Differs,
        found,
        differences,
        expected,
        comparison: Some(comparison),
        design: None,
    }))
}

fn against_design(
    design: &Design,
    signed: Option<&StoredPicture>,
    capture: &Capture,
    tolerance: Option<f32>,
) -> Result<Option<Mismatch>> {
    let (comparison, mut differences) = design.compare(capture, tolerance)?;
    if let Some(signed) = signed.filter(|_| !differences.is_empty()) {
        design.excuse(&mut differences, signed, capture)?;
    }
    let open: Vec<_> = differences.iter().filter(|difference| difference.reason.is_none()).cloned().collect();
    if open.is_empty() {
        return Ok(None);
    }
    let (expected, design) = (Some(codec::encode(&comparison.expected)?), Some(design.digest.clone()));
    Ok(Some(Mismatch {
        state: State::Deviates,
        found: summary(&open),
        differences,
        expected,
        comparison: Some(comparison),
        design,
    }))
}
