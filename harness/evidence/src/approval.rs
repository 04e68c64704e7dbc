//! Questions for a person, passed as files between a waiting session and `uiproof approve`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uiproof_core::{Code, Deadline, Error, Result, poll};

use crate::files::{children, not_written};
use crate::format::{VERSION, safe_json};
use crate::store::subfolder;
use crate::{clock, history};

/// An action that waits for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    version: u32,
    id: String,
    /// When it was asked.
    pub at: String,
    /// The session or contract that asks.
    pub session: String,
    /// The action, and the guarded elements that it would reach.
    pub action: String,
    /// Where the app is.
    pub url: String,
    #[serde(skip)]
    file: PathBuf,
}

/// No command's output has this shape, so an agent cannot make one by saving something under its name.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answer {
    version: u32,
    question: String,
    pub approved: bool,
    pub by: String,
}

impl Question {
    pub(crate) fn new(session: &str, action: &str, url: &str) -> Self {
        let (session, action, url) = (session.to_owned(), action.to_owned(), url.to_owned());
        Question {
            version: VERSION,
            id: uuid::Uuid::new_v4().to_string(),
            at: clock::now(),
            session,
            action,
            url,
            file: PathBuf::new(),
        }
    }

    /// Posts the question, and waits for its answer until `deadline`.
    pub(crate) fn ask(&self, evidence: &Path, deadline: Deadline) -> Result<Option<Answer>> {
        let folder = subfolder(evidence, "approvals").map_err(|cause| not_written(evidence, cause))?;
        let [file, answer_file, lock_file] =
            ["json", "answer", "lock"].map(|kind| folder.join(&self.id).with_extension(kind));
        // The lock ends with this process, which tells a question that waits from one that a crash left behind.
        let lock = File::create(&lock_file).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.and_then(|lock| fs::write(&file, safe_json(self)).map(|()| lock));
        let lock = lock.map_err(|cause| not_written(&file, cause))?;
        let answer = poll(deadline, Duration::from_millis(25), || {
            let answer: Answer = serde_json::from_slice(&fs::read(&answer_file).ok()?).ok()?;
            (answer.version == VERSION && answer.question == self.id).then_some(answer)
        });
        drop(lock);
        for done in [file, answer_file, lock_file] {
            let _ = fs::remove_file(done);
        }
        Ok(answer)
    }

    /// The questions that wait in an evidence folder, oldest first.
    pub fn waiting(evidence: &Path) -> Vec<Question> {
        let files = children(&evidence.join("approvals")).into_iter();
        let read = |file: PathBuf| {
            let question: Question = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
            Some(Question { file, ..question }).filter(|question| question.version == VERSION && question.is_open())
        };
        let mut questions: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|kind| kind == "json")).filter_map(read).collect();
        questions.sort_by(|a, b| a.at.cmp(&b.at));
        questions
    }

    fn is_open(&self) -> bool {
        let is_awaited = File::open(self.file.with_extension("lock")).is_ok_and(|lock| lock.try_lock_shared().is_err());
        is_awaited && !self.file.with_extension("answer").exists()
    }

    /// Gives the answer of the person at this terminal.
    pub fn answer(&self, approved: bool) -> Result<()> {
        if !self.is_open() {
            return Err(Error::new(Code::NoSession, "the action no longer waits for an answer")
                .hint("it was not carried out on your word; it asks again when it is tried again"));
        }
        let answer = Answer { version: VERSION, question: self.id.clone(), approved, by: history::person() };
        let file = self.file.with_extension("answer");
        fs::write(&file, safe_json(&answer)).map_err(|cause| not_written(&file, cause))
    }
}
