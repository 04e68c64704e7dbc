//! The engine's side of the recorder: calling it, and passing all that leaves the engine through its redaction.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{Adapter, Aim, Deadline, Error, ExposeSecret, Output, Picture, Recorder, Result, Scope, Snapshot};

use crate::observer::Observer;

pub(crate) struct Evidence {
    pub recorder: Option<Box<dyn Recorder>>,
    /// How long one call to the recorder may take. It is allowed after the contract's deadline too.
    pub time: Duration,
    /// Whether the verdict has been recorded. After that, the recorder only redacts.
    pub has_ended: bool,
    /// Whether the contract has entered or named a secret, which the app may then have written anywhere.
    pub has_given_secret: bool,
}

impl Evidence {
    pub fn new() -> Self {
        Evidence { recorder: None, time: Duration::from_secs(10), has_ended: false, has_given_secret: false }
    }

    /// Calls the recorder, if there is one, once it knows the secrets that the adapter has reported.
    pub fn record(
        &mut self,
        observer: &mut Observer,
        record: impl FnOnce(&mut dyn Recorder, &mut dyn Adapter, Deadline) -> Result<()>,
    ) -> Result<()> {
        self.learn_secrets(observer);
        let (Some(recorder), false) = (&mut self.recorder, self.has_ended) else { return Ok(()) };
        record(recorder.as_mut(), observer.device.adapter_for_evidence()?, Deadline::after(self.time))
    }

    /// Lets the recorder take a picture of the screen that an action is aimed in, and says whether it did.
    pub fn before_input(
        &mut self,
        observer: &mut Observer,
        (screen, target): (&Arc<Snapshot>, Option<usize>),
        scope: &Scope,
    ) -> Result<bool> {
        let (scope, mut has_taken) = (&observer.widened(scope), false);
        self.record(observer, |recorder, adapter, deadline| {
            has_taken = recorder.before_input(Aim { screen, target, scope }, adapter, deadline);
            Ok(())
        })?;
        Ok(has_taken)
    }

    pub fn learn_secrets(&mut self, observer: &mut Observer) {
        observer.secrets.drain(..).for_each(|secret| self.tell_recorder(secret.expose_secret()));
    }

    pub fn conceal(&mut self, secret: &str) {
        self.has_given_secret |= !secret.is_empty();
        self.tell_recorder(secret);
    }

    fn tell_recorder(&mut self, secret: &str) {
        if let (Some(recorder), false) = (&mut self.recorder, secret.is_empty()) {
            recorder.conceal(secret);
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.recorder.as_ref().and_then(|recorder| recorder.redact(text)).unwrap_or_else(|| text.to_owned())
    }

    pub fn redact_error(&self, error: Error) -> Error {
        error.map_text(|text| self.redact(text))
    }

    pub fn redact_picture(&self, picture: Picture, tree: &Snapshot) -> Result<Picture> {
        match &self.recorder {
            Some(recorder) => recorder.paint_over(picture, tree),
            None => Ok(picture),
        }
    }

    pub fn redact_tree(&self, tree: Arc<Snapshot>) -> Arc<Snapshot> {
        self.recorder.as_ref().and_then(|recorder| recorder.redact_tree(&tree)).map_or(tree, Arc::new)
    }

    pub fn redact_output(&self, mut output: Output) -> Output {
        let mut texts: Vec<&mut String> = Vec::new();
        match &mut output {
            Output::Snapshot { snapshot, busy } => {
                *snapshot = self.redact_tree(snapshot.clone());
                texts.extend(busy);
            }
            Output::Elements { snapshot, .. } => *snapshot = self.redact_tree(snapshot.clone()),
            Output::Text(text) => texts.extend(text),
            Output::Json(value) => {
                let mut values = vec![value];
                while let Some(value) = values.pop() {
                    match value {
                        serde_json::Value::String(text) => texts.push(text),
                        serde_json::Value::Array(items) => values.extend(items),
                        serde_json::Value::Object(fields) => {
                            let all = std::mem::take(fields).into_iter();
                            fields.extend(all.map(|(key, value)| (self.redact(&key), value)));
                            values.extend(fields.values_mut());
                        }
                        _ => {}
                    }
                }
            }
            Output::Windows(windows) => {
                texts.extend(windows.iter_mut().flat_map(|window| [&mut window.title, &mut window.url]))
            }
            Output::Logs(lines) => texts.extend(lines.iter_mut().map(|line| &mut line.text)),
            Output::Requests(requests) => {
                requests.iter_mut().for_each(|request| request.sent = None);
                texts.extend(requests.iter_mut().map(|request| &mut request.url))
            }
            Output::Done { .. } | Output::Picture(_) => {}
        }
        texts.into_iter().for_each(|text| *text = self.redact(text));
        output
    }
}
