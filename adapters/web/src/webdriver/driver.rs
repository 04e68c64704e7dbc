//! The [`Driver`] for a session over plain WebDriver.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use uiproof_core::{Button, Deadline, Error, Operation, Rect, Result, Window, Work};
use uiproof_support::webdriver::{Fault, element_id};

use super::session::{MIN_TIMEOUT, POLL_INTERVAL, Session, State};
use crate::actions::{Step, standard_call, steps};
use crate::driver::{Driver, Input, Realm, RemoteFiles, Signal, Tab};

/// WebKitGTK takes a press within this time of the last, and at its place, for more of the same click.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(550);
const WEBKIT_GTK: &[&str] = &["MiniBrowser", "Epiphany", "wry"];

impl Driver for Session {
    fn signals(&mut self, wait: Duration) -> Result<Vec<Signal>> {
        let until = Deadline::after(wait);
        while self.signals.is_empty() {
            let pause = POLL_INTERVAL.saturating_sub(self.collected.elapsed());
            std::thread::sleep(pause.min(until.left()));
            if self.collected.elapsed() >= POLL_INTERVAL {
                self.collect(self.deadline.max(Deadline::after(MIN_TIMEOUT)))?;
            }
            if until.passed() {
                break;
            }
        }
        Ok(std::mem::take(&mut self.signals))
    }

    fn tab(&mut self) -> Result<Tab> {
        let mut tab = Tab { id: self.tab.clone(), dialog: self.dialog.clone(), ..Tab::default() };
        for (path, state) in self.places() {
            let mut busy = |what: &str, since_load| tab.work.push(Work::task(what, since_load));
            match state {
                State { leaving: true, .. } if path.is_empty() => tab.leaving_for = Some("the next page".into()),
                State { leaving: true, .. } => busy("a frame loading", None),
                State { restless: true, .. } => busy("a changing screen", None),
                State { young: Some(age), .. } => busy("a new page", Duration::try_from_secs_f64(age / 1000.0).ok()),
                _ => {}
            }
        }
        tab.work.extend(self.traffic.work(self.places().any(|(_, state)| state.workers)));
        Ok(tab)
    }

    fn call(&mut self, realm: &Realm, expression: &str, deadline: Deadline) -> Result<Option<String>> {
        self.deadline = deadline;
        let Some(path) = self.path_of(realm).filter(|_| self.dialog.is_none()) else { return Ok(None) };
        let state = self.visit(&path, Some((realm, expression)), deadline)?;
        let frames = state.as_ref().map_or(0, |state| state.frames);
        let answer = state.and_then(|state| state.answer.take());
        // A frame may have come that nobody has looked into yet.
        let known =
            self.places().filter(|(place, _)| place.split_last().is_some_and(|(_, outer)| outer == path)).count();
        if answer.is_none() || known != frames {
            self.collect(deadline)?;
        } else if path.is_empty() && frames == 0 {
            self.collected = Instant::now();
        }
        Ok(answer)
    }

    fn begin_action(&mut self) {
        self.stopped = false;
        self.traffic.begin_action();
    }

    fn input(&mut self, inputs: &[Input<'_>], deadline: Deadline) -> Result<()> {
        let is_other_button =
            |input: &Input<'_>| matches!(input, Input::Down { button, .. } if *button != Button::Left);
        // WebKitGTK's driver lets go of the left button, whichever it pressed, and so clicks with that.
        if inputs.iter().any(is_other_button) && self.is_named(WEBKIT_GTK) {
            return Err(Error::unsupported("the right and middle buttons").hint("use Chromium or Firefox"));
        }
        // The page script's report on a press is collected before the release, which may leave the page or open a dialog.
        let press = inputs.iter().position(|input| matches!(input, Input::Down { count: 1, .. }));
        let place = inputs.iter().find_map(|input| if let Input::Down { at, .. } = input { Some(*at) } else { None });
        if let Some((at, (last, when))) = place.zip(self.pressed).filter(|_| self.is_named(WEBKIT_GTK))
            && (at.x - last.x).hypot(at.y - last.y) < 20.0
        {
            std::thread::sleep(DOUBLE_CLICK_TIME.saturating_sub(when.elapsed()));
        }
        let is_single = press.is_some_and(|at| at + 2 == inputs.len());
        let (first, second) = inputs.split_at(inputs.len() - usize::from(is_single));
        for part in [first, second].into_iter().filter(|part| !part.is_empty()) {
            // Drivers type only what the keyboard has.
            for step in steps(part, |c| c.is_ascii())? {
                let reply = match step {
                    _ if self.dialog.is_some() => return Ok(()),
                    Step::Release => self.remote.delete("/actions", deadline),
                    Step::Perform(sources) => self.call_top("/actions", json!({ "actions": sources }), deadline),
                    Step::Insert(text) => {
                        self.collect(deadline)?;
                        let realms: Vec<Realm> = self.places().map(|(_, state)| state.id.clone()).collect();
                        for realm in realms.iter().take(if self.stopped { 0 } else { usize::MAX }) {
                            self.call(realm, &standard_call("insertText", &json!(text).to_string()), deadline)?;
                        }
                        continue;
                    }
                };
                match reply {
                    Err(fault) if !fault.is("unexpected alert open") && !fault.is("no such window") => {
                        return Err(fault.of_input());
                    }
                    reply => drop(self.recover(reply, deadline)?),
                }
            }
            self.pressed = place.map(|at| (at, Instant::now())).or(self.pressed);
            self.collect(deadline)?;
        }
        Ok(())
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<Value> {
        self.deadline = deadline;
        self.carry_out(operation, deadline)
    }

    fn set_files(&mut self, realm: &Realm, expression: &str, files: &[PathBuf], deadline: Deadline) -> Result<bool> {
        let Some(path) = self.path_of(realm) else { return Ok(false) };
        self.enter(&path, deadline)?;
        let field = self.remote.execute(&format!("return {expression}"), json!([]), deadline)?;
        let Some(field) = element_id(&field) else { return Ok(false) };
        let files = self.grid.as_ref().map_or(Ok(files.to_vec()), |grid| grid.send(files, deadline))?;
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        let sent = self.post(&format!("/element/{field}/value"), json!({ "text": files.join("\n") }), deadline);
        sent.map(|_| true).map_err(Fault::of_input)
    }

    fn screenshot(&mut self, part: Option<Rect>, deadline: Deadline) -> Result<Vec<u8>> {
        if part.is_some() {
            return Err(Error::unsupported("a picture of the whole page"));
        }
        self.enter(&[], deadline)?;
        Ok(self.remote.screenshot(deadline)?)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        let (own, handles) = (self.tab.clone(), self.handles(deadline)?);
        let mut windows = Vec::new();
        for id in handles {
            // One that closes meanwhile is left out.
            let read = self
                .focus(&id, deadline)
                .and_then(|()| Ok([self.remote.get("/title", deadline)?, self.remote.get("/url", deadline)?]));
            let texts = read.ok().map(|texts| texts.map(|text| text.as_str().unwrap_or_default().to_owned()));
            windows.extend(texts.map(|[title, url]| Window { active: id == own, id, title, url, bounds: None }));
        }
        self.tab.clone_from(&own);
        let back = self.focus(&own, deadline);
        self.recover(back, deadline).map(|_| windows)
    }
}
