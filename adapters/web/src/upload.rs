//! Giving files to a page: through a file field, through the chooser that a click opens, or by dropping them.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use uiproof_core::text::quote;
use uiproof_core::{Activity, Adapter, Code, Deadline, Delivery, Error, Gesture, Obstacle, Result, Route, Target};

use crate::gesture::RECEIPT_TIMEOUT;
use crate::page::Page;

/// How long a chooser may take to open once the page is at rest, before the files are offered as a drop.
const CHOOSER_TIME: Duration = Duration::from_millis(300);

impl Page {
    pub(crate) fn upload(&mut self, target: Target<'_>, files: &[PathBuf], deadline: Deadline) -> Result<Delivery> {
        let find = |file: &PathBuf| {
            let path = std::path::absolute(self.launch.root.join(file)).ok().filter(|path| path.exists());
            path.ok_or_else(|| {
                Error::new(Code::InvalidArgs, format!("the file {} does not exist", quote(&file.to_string_lossy())))
                    .hint("a relative path starts at the folder of uiproof.toml")
            })
        };
        let files = files.iter().map(find).collect::<Result<Vec<_>>>()?;
        self.begin(None, None, deadline)?;
        let home = self.mirror.home(&self.driver.tab()?.id, target.node().id);
        let place = home.and_then(|mut home| {
            let token = home.path.pop()?;
            Some((self.mirror.documents.get(&token)?.realm.clone(), token, home.number))
        });
        let Some((realm, token, number)) = place else { return Ok(Delivery::Withheld(Obstacle::Changed)) };
        if self.driver.set_files(&realm, &format!("{}.fileField({number})", self.channel), &files, deadline)? {
            return Ok(Delivery::Confirmed(Route::Direct));
        }
        // Anything else may open the file chooser, or take a drop.
        let chooser = self.driver.choose_files(Some(files.clone()), deadline);
        let reach = if chooser.is_ok() { Gesture::CLICK } else { Gesture::Hover };
        let delivery = self.deliver(Target { waive: None, ..target }, &reach, deadline)?;
        let mut is_taken = !matches!(delivery, Delivery::Confirmed(_));
        let timeout = deadline.capped(RECEIPT_TIMEOUT);
        if chooser.is_ok() && !is_taken {
            while self.driver.has_files_to_choose() && !timeout.passed() && !self.is_at_rest(deadline)? {
                self.listen(Duration::from_millis(10))?;
            }
            is_taken = self.await_chooser(timeout.capped(CHOOSER_TIME))?;
        }
        if !is_taken && self.driver.set_files(&realm, &format!("{}.fieldForDrop()", self.channel), &files, deadline)? {
            let wanted = json!({ "id": number, "anchor": null, "waive": null });
            is_taken = self.step(&token, "dropFiles", wanted, deadline)?.is_ok_and(|step| step.next == "dropped");
        }
        if let Err(unsupported) = chooser {
            return if is_taken { Ok(delivery) } else { Err(unsupported) };
        }
        is_taken = is_taken || self.await_chooser(timeout)?;
        self.driver.choose_files(None, deadline)?;
        if !is_taken {
            let found =
                format!("{}, which opened no file chooser and took no drop", target.snapshot.describe(target.at));
            return Err(Error::new(Code::NotReadBack, found)
                .hint("name the file field, its label, its button or the drop zone")
                .delivered());
        }
        Ok(delivery)
    }

    fn is_at_rest(&mut self, deadline: Deadline) -> Result<bool> {
        Ok(!matches!(self.activity(deadline)?, Activity::Known(work) if !work.is_empty()))
    }

    /// Whether a chooser has taken the files by this time.
    fn await_chooser(&mut self, until: Deadline) -> Result<bool> {
        while self.driver.has_files_to_choose() && !until.passed() {
            self.listen(Duration::from_millis(10))?;
        }
        Ok(!self.driver.has_files_to_choose())
    }
}
