//! Reading a tab: the tree of a scope from each of its documents, and the work that they have pending.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use uiproof_core::text::quote;
use uiproof_core::{Code, Deadline, Error, Result, Scope, Snapshot, Work};

use crate::page::{Page, describe_scope};
use crate::pending::Pending;

/// How long a reading waits for a navigation to end before it says that the page cannot be read.
const NAVIGATION_TIMEOUT: Duration = Duration::from_millis(200);
/// How long a tree may lag behind the answer to the call that sent it. Not every protocol keeps them in order.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(2);

/// A page script's answer to `observe`.
#[derive(Deserialize)]
struct Observed {
    work: Vec<Pending>,
    /// The number of the tree that it has sent, unless there was work that is not deferred.
    sequence: Option<u64>,
    #[serde(default)]
    closed_roots: usize,
}

/// What came of asking all of a tab's documents once.
struct Round {
    work: Vec<Work>,
    /// Whether each of them answered.
    answered: bool,
    /// Whether the tree of each that is drawn is up to date.
    read: bool,
}

impl Page {
    /// The tab's tree.
    pub(crate) fn tree(&mut self, scope: &Scope, deadline: Deadline) -> Result<Snapshot> {
        self.add_selectors(scope, deadline)?;
        let timeout = deadline.capped(NAVIGATION_TIMEOUT);
        for round in 0.. {
            self.listen(Duration::ZERO)?;
            let tab = self.driver.tab()?;
            if let Some(dialog) = &tab.dialog {
                return Ok(self.mirror.blocked_by(&tab.id, dialog));
            }
            if tab.leaving_for.is_none() && self.ask_documents(&tab.id, Some(scope), false, deadline)?.read {
                return Ok(self.observed(&tab.id));
            }
            if timeout.passed() && round > 1 {
                break;
            }
            self.listen(Duration::from_millis(10))?;
        }
        let tab = self.driver.tab()?;
        let why = tab.leaving_for.map_or("it is still loading".into(), |url| format!("it is waiting for {url}"));
        Ok(self.mirror.unreadable(&tab.id, &why))
    }

    /// The tab's pending work and, if all of it is deferred, the tree of a scope.
    pub(crate) fn work_or_tree(
        &mut self,
        scope: Option<&Scope>,
        deadline: Deadline,
    ) -> Result<(Vec<Work>, Option<Snapshot>)> {
        scope.map(|scope| self.add_selectors(scope, deadline)).transpose()?;
        self.listen(Duration::ZERO)?;
        let tab = self.driver.tab()?;
        let tokens = self.mirror.tokens(&tab.id);
        let Round { mut work, answered, read } = match tab.dialog.is_none() && tab.leaving_for.is_none() {
            true => self.ask_documents(&tab.id, scope.filter(|_| tab.work.is_empty()), true, deadline)?,
            false => Round { work: Vec::new(), answered: true, read: false },
        };
        // The calls above let queued tasks run, and one of them may have begun a navigation.
        let tab = self.driver.tab()?;
        match (tab.dialog, tab.leaving_for) {
            (Some(_), _) => return Ok((Vec::new(), None)),
            (None, Some(url)) => work = vec![Work::task(format!("loading {url}"), None)],
            (None, None) if !answered || self.mirror.tokens(&tab.id).iter().any(|token| !tokens.contains(token)) => {
                work.push(Work::task("loading a document", answered.then_some(Duration::ZERO)));
            }
            (None, None) => work.extend(tab.work),
        }
        let tree = (read && work.iter().all(Work::is_deferred)).then(|| self.observed(&tab.id));
        Ok((work, tree))
    }

    fn observed(&mut self, tab: &str) -> Snapshot {
        let tree = self.mirror.observed(tab);
        // A picture for the evidence may bring a whole reading between the step's own and its input.
        self.needs_baseline |= tree.partial;
        tree
    }

    /// Has the matches of a scope's CSS selectors marked from now on.
    fn add_selectors(&mut self, scope: &Scope, deadline: Deadline) -> Result<()> {
        // The page scripts must not be told to watch for a selector that may be malformed.
        let watched = self.watched.take();
        let checked = scope.css.iter().try_for_each(|selector| {
            if self.selectors.contains(selector) {
                return Ok(());
            }
            if !self.call_top::<bool>("isSelector", json!({ "selector": selector }), deadline)? {
                return Err(Error::new(Code::InvalidArgs, format!("{} is not a CSS selector", quote(selector)))
                    .hint("write it as for `querySelector`"));
            }
            self.selectors.push(selector.clone());
            Ok(())
        });
        self.watched = watched;
        checked
    }

    /// Reads each drawn document, outer ones first. With `settled`, it asks all for their work, and stops reading at any.
    fn ask_documents(&mut self, tab: &str, scope: Option<&Scope>, settled: bool, deadline: Deadline) -> Result<Round> {
        let top = self.mirror.top(tab).cloned();
        let mut round = Round { work: Vec::new(), answered: top.is_some(), read: top.is_some() && scope.is_some() };
        let mut others = self.mirror.tokens(tab);
        let mut queue: VecDeque<String> = top.iter().cloned().collect();
        while let (Some(token), Some(scope), true) = (queue.pop_front(), scope, round.read) {
            let Some(at) = others.iter().position(|other| *other == token) else { continue };
            others.swap_remove(at);
            let Some(work) = self.read_document(&token, scope, settled, deadline)? else {
                // A frame that has just gone needs no answer; its place in the tree is marked.
                round.answered = false;
                round.read = !self.mirror.documents.contains_key(&token);
                continue;
            };
            round.work.extend(work.into_iter().map(Work::from));
            round.read = round.work.iter().all(Work::is_deferred);
            let frames = self.mirror.documents.get(&token).into_iter().flat_map(|document| document.frames());
            for (inner, whole) in frames.map(|(inner, whole)| (inner.clone(), whole)).collect::<Vec<_>>() {
                self.mirror.documents.entry(inner.clone()).and_modify(|document| document.is_read_whole = whole);
                queue.push_back(inner);
            }
        }
        for token in others {
            // Any call tells a document what is watched.
            let work: Option<Option<Vec<Pending>>> =
                self.call(&token, if settled { "activity" } else { "ping" }, Value::Null, deadline)?;
            round.answered &= work.is_some();
            round.work.extend(work.into_iter().flatten().flatten().map(Work::from));
        }
        round.read &= self.mirror.top(tab) == top.as_ref();
        Ok(round)
    }

    /// Gives a document's pending work, and brings its tree up to date unless that must wait. `None` if the document did not answer.
    fn read_document(
        &mut self,
        token: &str,
        scope: &Scope,
        settled: bool,
        deadline: Deadline,
    ) -> Result<Option<Vec<Pending>>> {
        let Some(document) = self.mirror.documents.get(token) else { return Ok(None) };
        let mut wanted = describe_scope(scope, document);
        (wanted["settled"], wanted["resend"]) = (settled.into(), document.sequence.is_none().into());
        let Some(observed) = self.call::<Observed>(token, "observe", wanted, deadline)? else { return Ok(None) };
        let Some(sequence) = observed.sequence else { return Ok(Some(observed.work)) };
        let timeout = deadline.capped(MESSAGE_TIMEOUT);
        while let Some(document) = self.mirror.documents.get_mut(token)
            && document.sequence.is_some_and(|own| own < sequence)
        {
            if timeout.passed() {
                document.sequence = None;
            }
            self.listen(Duration::from_millis(10))?;
        }
        let Some(document) = self.mirror.documents.get_mut(token).filter(|document| document.sequence.is_some()) else {
            return Ok(None);
        };
        if !document.head.loading && !std::mem::replace(&mut document.searched_for_roots, true) {
            let realm = document.realm.clone();
            if self.driver.reveal_declared_roots(&realm, observed.closed_roots, deadline)? {
                return self.read_document(token, scope, settled, deadline);
            }
        }
        Ok(Some(observed.work))
    }
}
