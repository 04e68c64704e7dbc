//! The adapter for any browser: what the engine asks, in terms of a [`Page`].

use std::time::Duration;

use serde_json::{Value, json};
use uiproof_core::{
    Activity, Adapter, Code, Deadline, Delivery, DeviceInfo, Direction, DragStep, Error, Event, Gesture, Inspection,
    Node, Observation, Operation, Paint, Picture, Rect, Result, Scope, Shot, Snapshot, Target, Timers, Window,
};

use crate::page::Page;

impl Page {
    fn picture(&mut self, Shot { whole_page, lossy, .. }: Shot, deadline: Deadline) -> Result<Picture> {
        let [left, top, width, height, view_width, view_height]: [f64; 6] =
            self.call_top("extent", Value::Null, deadline)?;
        if whole_page && width * height > 64e6 {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("the page is {width}×{height}, past the 64 million pixels of a picture"),
            )
            .hint("take the screen or one element instead"));
        }
        let png = match whole_page.then_some(Rect::new(0.0, 0.0, width, height)) {
            None if lossy => self.driver.lossy_screenshot(deadline)?,
            part => self.driver.screenshot(part, deadline)?,
        };
        let area = if whole_page {
            Rect::new(-left, -top, width, height)
        } else {
            Rect::new(0.0, 0.0, view_width, view_height)
        };
        Ok(Picture { png, area, volatile: Vec::new() })
    }
}

impl Adapter for Page {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn snapshot(&mut self, deadline: Deadline) -> Result<Snapshot> {
        self.tree(&Scope::whole(), deadline)
    }

    fn observe(&mut self, scope: &Scope, deadline: Deadline) -> Result<Snapshot> {
        self.tree(scope, deadline)
    }

    fn observe_settled(&mut self, scope: &Scope, deadline: Deadline) -> Result<Observation> {
        let (work, tree) = self.work_or_tree(Some(scope), deadline)?;
        Ok(Observation { activity: Activity::Known(work), tree })
    }

    fn watch_scope(&mut self, scope: Option<&Scope>) {
        self.watched = scope.cloned();
    }

    fn events(&mut self, wait: Duration, _deadline: Deadline) -> Result<Vec<Event>> {
        let listened = self.listen(if self.events.is_empty() { wait } else { Duration::ZERO });
        // What came before the connection broke may say why.
        if self.events.is_empty() { listened.map(|()| Vec::new()) } else { Ok(std::mem::take(&mut self.events)) }
    }

    fn activity(&mut self, deadline: Deadline) -> Result<Activity> {
        let (mut work, _) = self.work_or_tree(None, deadline)?;
        work.retain(|work| work.is_under_way() && !work.outlived);
        Ok(Activity::Known(work))
    }

    fn skip_time(&mut self, timers: Timers, limit: Duration, deadline: Deadline) -> Result<Option<Duration>> {
        match timers {
            Timers::OfActions => self.look_ahead(limit, deadline),
            Timers::All { .. } => self.advance(timers, limit, deadline),
        }
    }

    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, deadline: Deadline) -> Result<Delivery> {
        self.end_restoring(deadline)?;
        self.deliver(target, gesture, deadline)
    }

    fn drag_step(&mut self, step: DragStep<'_>, deadline: Deadline) -> Result<Delivery> {
        self.take_drag_step(step, deadline)
    }

    fn has_mouse(&self) -> bool {
        !self.touch
    }

    fn hover_near_undrawn(&mut self, scope: &Scope, deadline: Deadline) -> Result<()> {
        self.hover_near(scope, deadline)
    }

    fn scroll(&mut self, inside: Option<Target<'_>>, direction: Direction, deadline: Deadline) -> Result<Delivery> {
        self.scroll_once(inside, direction, deadline)
    }

    fn operate(&mut self, operation: &Operation, deadline: Deadline) -> Result<(Delivery, Value)> {
        self.carry_out(operation, deadline)
    }

    fn screenshot(&mut self, shot: Shot, deadline: Deadline) -> Result<Picture> {
        if !shot.steady {
            return self.picture(shot, deadline);
        }
        let loaded = self.call_all("holdStill", Value::Null, deadline)?.iter().all(|loaded| *loaded == true);
        let picture = self.picture(shot, deadline);
        self.call_all("letGo", Value::Null, deadline)?;
        if !loaded {
            return Err(Error::new(Code::Unsettled, "fonts or images still loading after 5s")
                .hint("see the requests in the evidence"));
        }
        picture
    }

    fn inspect_paint(&mut self, nodes: &[&Node], how: Inspection, deadline: Deadline) -> Result<Vec<Paint>> {
        self.paint_of(nodes, how, deadline)
    }

    fn attribute(&mut self, target: Target<'_>, name: &str, deadline: Deadline) -> Result<Option<String>> {
        let home = self.mirror.home(&self.driver.tab()?.id, target.node().id);
        let answer = match home.as_ref().and_then(|home| Some((home.path.last()?, home.number))) {
            Some((token, id)) => self.call::<Value>(token, "attribute", json!({ "id": id, "name": name }), deadline)?,
            None => None,
        };
        let value = answer.as_ref().and_then(|answer| answer.get("value")).ok_or_else(|| {
            Error::new(Code::StaleRef, "the element changed while it was read")
                .hint("wait for the page to come to rest first")
        })?;
        Ok(value.as_str().map(str::to_owned))
    }

    fn warnings(&mut self) -> Vec<String> {
        let unused = self.with_network(|network| network.stubs.warnings().collect());
        [self.warnings.clone(), unused.unwrap_or_default()].concat()
    }

    fn clipboard(&mut self, deadline: Deadline) -> Result<String> {
        self.refuse_dialog()?;
        self.driver.clipboard(deadline)
    }

    fn windows(&mut self, deadline: Deadline) -> Result<Vec<Window>> {
        self.driver.windows(deadline)
    }
}
