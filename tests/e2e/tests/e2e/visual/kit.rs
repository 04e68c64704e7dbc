//! Projects with one web app, and visual checks on it.

use std::path::Path;

use uiproof_core::{Action, Check, Clause, Command, Condition, Operation, Result, VisualCheck};
use uiproof_host::{Opened, Plan};
use uiproof_visual::Baselines;

use crate::in_process::InProcess;

pub fn look(name: &str) -> VisualCheck {
    VisualCheck { name: name.to_owned(), ..VisualCheck::default() }
}

/// A project whose app has the line `source`.
pub fn project_for(source: &str) -> InProcess {
    InProcess::new(&format!("[apps.app.web]\n{source}\n"))
}

/// A project whose app is the checkout page, with the exports of its design.
pub fn checkout() -> InProcess {
    let project = project_for("dir = 'design'");
    project.copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("design"));
    project
}

impl InProcess {
    pub fn open_page(&self, start: &str, viewport: (u32, u32)) -> Session {
        let (name, start) = ("looks::web".to_owned(), Some(start.to_owned()));
        Session(self.open(Plan { name, start, viewport: Some(viewport), ..Plan::default() }))
    }

    /// Makes what `session` shows the baseline of `look`.
    pub fn accept(&self, mut session: Session, look: &VisualCheck) {
        assert_eq!(session.check(look).unwrap_err().code, uiproof_core::Code::BaselineMissing);
        let evidence = session.0.engine.finish().evidence.unwrap();
        let review = Baselines::new(self.root()).review(&evidence, &|_| false).unwrap();
        review.named(&look.name).unwrap()[0].accept("tester", "").unwrap();
    }
}

pub struct Session(Opened);

impl Session {
    pub fn run(&mut self, command: Command) -> Result<()> {
        let mark = self.0.engine.mark();
        let result = self.0.engine.run(&command, None);
        self.0.engine.forgive(mark);
        result.map(drop)
    }

    pub fn check(&mut self, look: &VisualCheck) -> Result<()> {
        self.run(Command::Check(Check {
            clause: Clause::Ensure,
            condition: Condition::Looks(look.clone()),
            within: None,
        }))
    }

    pub fn evaluate(&mut self, script: &str) {
        self.run(Command::Act(Action::Device(Operation::Evaluate(script.to_owned())))).unwrap();
    }

    /// The result of `look` while the page has a defect: a CSS rule, or `SELECTOR: old -> new` to change its words.
    fn with_defect(&mut self, look: &VisualCheck, defect: &str) -> Result<()> {
        self.evaluate(&format!(
            "({})({})",
            include_str!("plant.js").trim_end().trim_end_matches(';'),
            serde_json::json!(defect)
        ));
        let result = self.check(look);
        self.evaluate("globalThis.repair()");
        result
    }

    /// Plants each defect in turn. The look must differ, and the message must have the words that are given with it.
    pub fn finds(&mut self, look: &VisualCheck, defects: &[(&str, &str)]) {
        let mut missed = Vec::new();
        for (defect, wanted) in defects {
            match self.with_defect(look, defect) {
                Err(error) if error.code == uiproof_core::Code::PictureDiffers && error.message.contains(wanted) => {
                    println!("{defect}\n    {}", error.message.replace('\n', "\n    "));
                }
                other => missed.push(format!(
                    "{defect}\n  wanted {wanted}\n  found {:?}",
                    other.map_err(|error| error.to_string())
                )),
            }
        }
        assert!(missed.is_empty(), "{}", missed.join("\n"));
        self.check(look).unwrap();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.0.engine.finish();
    }
}
