//! Actions with no element for a target: navigation, bare keys and coordinates, and what goes on to the driver.

use std::time::Duration;

use serde_json::Value;
use uiproof_core::address::{Address, Url};
use uiproof_core::text::quote;
use uiproof_core::{
    Activity, Adapter, Button, Code, Deadline, Delivery, Error, Event, Obstacle, Operation, Point, Result, Route,
};

use crate::driver::Input;
use crate::keyboard::keys_for;
use crate::page::Page;

impl Page {
    pub(crate) fn carry_out(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, Value)> {
        use Operation::*;
        match operation {
            Answer { .. } if self.driver.tab()?.dialog.is_none() => {
                return Ok((Delivery::Withheld(Obstacle::Missing("no dialog".into())), Value::Null));
            }
            Answer { .. } | FocusWindow(_) | CloseWindow | Download => {}
            Launch(_) if self.driver.tab()?.dialog.is_some() => {
                drop(self.driver.operate(&Answer { accept: false, text: None }, deadline)?)
            }
            _ => self.refuse_dialog()?,
        }
        self.end_restoring(deadline)?;
        // Answering a dialog, or waiting for a download, goes on with the action before it.
        if !matches!(operation, Answer { .. } | Download) {
            self.begin(None, None, deadline)?;
        }
        let sent = |route| Ok((Delivery::Sent(route), Value::Null));
        let absolute = match operation {
            Press(chord) => return self.send(&[Input::Key(chord.clone())], deadline).and(sent(Route::Keyboard)),
            Type(text) => return self.send(&keys_for(text.expose()), deadline).and(sent(Route::Keyboard)),
            ClickAt(at) => return sent(self.click(*at, (Button::Left, 1, &[]), deadline)?),
            Swipe { from, to, duration } => return sent(self.swipe(*from, *to, *duration, deadline)?),
            SetClock(time) => {
                return self.fix_date(*time, deadline).and(Ok((Delivery::Confirmed(Route::Direct), Value::Null)));
            }
            AdvanceClock(_) => {
                self.prepare_to_advance(deadline)?;
                self.events.push(Event::Input);
                return Ok((Delivery::Confirmed(Route::Direct), Value::Null));
            }
            Launch(start) => Goto(self.absolute(start.as_deref().unwrap_or_default())?),
            Goto(url) => Goto(self.absolute(url)?),
            NewWindow(url) => NewWindow(self.absolute(url)?),
            other => other.clone(),
        };
        self.listen(Duration::ZERO)?;
        self.events.push(Event::Input);
        let reply = match &absolute {
            SaveState(file) => self.save_state(&self.launch.root.join(file), deadline).map(|()| Value::Null)?,
            _ if absolute.prepares() => self.arrange(&absolute, deadline).map(|()| Value::Null)?,
            _ => self.driver.operate(&absolute, deadline)?,
        };
        if matches!(absolute, Goto(_) | NewWindow(_) | Back | Forward | Reload) {
            self.await_document(deadline)?;
        }
        if let (Launch(_), Goto(url)) = (operation, &absolute) {
            self.check_start_page(url)?;
        }
        Ok((Delivery::Confirmed(Route::Direct), reply))
    }

    /// Waits until the new document has been parsed. Its further work is the engine's to wait for.
    fn await_document(&mut self, deadline: Deadline) -> Result<()> {
        loop {
            let Activity::Known(work) = self.activity(deadline)? else { return Ok(()) };
            let Some(loading) = work.iter().find(|work| work.since_load.is_none() && work.what.starts_with("loading "))
            else {
                return Ok(());
            };
            if deadline.passed() {
                return Err(Error::new(Code::DeadlineExceeded, format!("the browser was still {}", loading.what))
                    .hint("see the app's output and the requests in the evidence")
                    .delivered());
            }
            self.listen(Duration::from_millis(20))?;
        }
    }

    /// Resolves a path against the app's address, and holds the result against the policy.
    fn absolute(&mut self, url: &str) -> Result<String> {
        let tab = self.driver.tab()?;
        let showing =
            self.mirror.top(&tab.id).and_then(|top| self.mirror.documents.get(top)).map(|top| top.head.url.as_str());
        let base = self.launch.base_url.as_deref().or(showing.filter(|url| url.starts_with("http")));
        let url = match (Address::parse(url), base) {
            (Address::Relative, base) => base.and_then(|base| join(base, url)).ok_or_else(|| {
                Error::new(Code::InvalidArgs, format!("{} is not a whole URL, and the app has no address", quote(url)))
                    .hint("start it with http:// or https://")
            })?,
            _ => url.to_owned(),
        };
        if self.launch.domains.as_ref().is_some_and(|domains| !domains.allows(&url)) {
            return Err(Error::new(Code::PolicyDenied, format!("the policy does not allow {}", quote(&url)))
                .hint("a person can add its host to `domains` under [policy]"));
        }
        Ok(url)
    }

    fn swipe(&mut self, from: Point, to: Point, time: Duration, deadline: Deadline) -> Result<Route> {
        const STEPS: u32 = 10;
        let (button, count, held) = (Button::Left, 1, [].as_slice());
        let down = if self.touch {
            vec![Input::TouchStart(from)]
        } else {
            vec![Input::Move(from), Input::Down { at: from, button, count, held }]
        };
        self.send(&down, deadline)?;
        for step in 1..=STEPS {
            let part = f64::from(step) / f64::from(STEPS);
            let at = Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
            self.send(&[if self.touch { Input::TouchMove(at) } else { Input::Pull(at) }], deadline)?;
            self.hold(time / STEPS, deadline)?;
        }
        self.send(&[if self.touch { Input::TouchEnd } else { Input::Up { at: to, button, count, held } }], deadline)?;
        Ok(if self.touch { Route::Touch } else { Route::Pointer })
    }
}

/// `reference` as a link on a page at `base` would resolve. An empty one keeps the fragment too.
fn join(base: &str, reference: &str) -> Option<String> {
    if reference.is_empty() { Some(base.into()) } else { Url::parse(base).ok()?.join(reference).ok().map(Into::into) }
}
