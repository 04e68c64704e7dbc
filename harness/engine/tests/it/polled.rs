//! The engine on a screen that can only be polled.

use std::time::Duration;

use uiproof_core::*;
use uiproof_engine::{Engine, Settings};

/// A device that takes `delay` over its first reading, and shows what `words` gives for each.
struct Polled {
    info: DeviceInfo,
    delay: Duration,
    readings: usize,
    words: fn(usize) -> String,
}

impl Adapter for Polled {
    fn device(&self) -> &DeviceInfo {
        &self.info
    }

    fn snapshot(&mut self, _: Deadline) -> Result<Snapshot> {
        std::thread::sleep(std::mem::take(&mut self.delay));
        self.readings += 1;
        let text = Node { role: Role::Text, text: (self.words)(self.readings), ..Node::default() };
        Ok(Snapshot::new(Rect::new(0.0, 0.0, 400.0, 800.0), vec![text]))
    }

    fn events(&mut self, wait: Duration, _: Deadline) -> Result<Vec<Event>> {
        std::thread::sleep(wait);
        Ok(Vec::new())
    }

    fn activity(&mut self, _: Deadline) -> Result<Activity> {
        Ok(Activity::Unknown(Duration::from_millis(100)))
    }

    fn gesture(&mut self, _: Target<'_>, _: &Gesture, _: Deadline) -> Result<Delivery> {
        unreachable!()
    }

    fn drag(&mut self, _: Target<'_>, _: Target<'_>, _: Deadline) -> Result<Delivery> {
        unreachable!()
    }

    fn scroll(&mut self, _: Option<Target<'_>>, _: Direction, _: Deadline) -> Result<Delivery> {
        unreachable!()
    }

    fn operate(&mut self, _: &Operation, _: Deadline) -> Result<(Delivery, serde_json::Value)> {
        unreachable!()
    }

    fn screenshot(&mut self, _: Shot, _: Deadline) -> Result<Picture> {
        unreachable!()
    }
}

/// What comes of claiming, with no time to spare, that nothing says "Failed".
fn no_failure_shows(delay: Duration, words: fn(usize) -> String) -> Option<Code> {
    let device = Polled { info: DeviceInfo::default(), delay, readings: 0, words };
    let condition = Condition::Element { target: Filter::Text("Failed".into()).into(), claim: Claim::Absent };
    let check = Command::Check(Check { clause: Clause::Ensure, condition, within: Some(Duration::ZERO) });
    Engine::new(Box::new(device), Settings::default()).run(&check, None).err().map(|error| error.code)
}

#[test]
fn one_slow_reading_of_a_still_screen_does_not_make_it_restless() {
    let slow = Duration::from_millis(1300);
    assert_eq!(no_failure_shows(slow, |_| "Saved".into()), None);
    assert_eq!(no_failure_shows(slow, |_| "Failed".into()), Some(Code::CheckFailed));
}

#[test]
fn a_ticking_number_lets_a_screen_settle_and_changing_words_do_not() {
    assert_eq!(no_failure_shows(Duration::ZERO, |reading| format!("{reading} s left")), None);
    assert_eq!(no_failure_shows(Duration::ZERO, |reading| "a".repeat(reading)), Some(Code::Unsettled));
}

#[test]
fn a_blank_screen_proves_no_absence() {
    assert_eq!(no_failure_shows(Duration::ZERO, |_| String::new()), Some(Code::EmptySnapshot));
}
