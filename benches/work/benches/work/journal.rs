//! Writing one step to the journal with a tree that it has not stored yet, including the work in the background.

use std::sync::Arc;
use std::time::Duration;

use criterion::{BatchSize, Bencher};
use uiproof_core::{
    Activity, Adapter, Command, Deadline, Delivery, DeviceInfo, Direction, Error, Event, Gesture, Operation, Picture,
    Read, Recorder, Result, Shot, Snapshot, Step, Target,
};
use uiproof_evidence::{Config, Policy, Recording, Run};
use uiproof_support::Scratch;

pub fn write(bencher: &mut Bencher<'_>, tree: &Arc<Snapshot>) {
    let step = Step {
        after_input: (0, 0),
        index: 0,
        command: Command::Read(Read::Snapshot),
        source: None,
        target: None,
        route: None,
        confirmed: false,
        duration: Duration::ZERO,
        error: None,
        before: Some(tree.clone()),
        after: Some(tree.clone()),
        changes: None,
        logs: Vec::new(),
        requests: Vec::new(),
        attachments: Vec::new(),
    };
    let folder = Scratch::new().expect("a folder for the evidence");
    let start = || {
        let run = Run { name: "bench".to_owned(), ..Run::default() };
        let mut recording =
            Recording::start(folder.path(), &Config::scratch(), &Policy::default(), run).expect("a journal");
        // Most runs have a password or a cookie, which every text is searched for.
        recording.conceal("correct-horse");
        recording
    };
    let deadline = Deadline::after(Duration::from_secs(600));
    let write = |mut recording: Recording| {
        recording.step(&step, &mut NoDevice(DeviceInfo::default()), deadline).expect("the step is written");
    };
    bencher.iter_batched(start, write, BatchSize::PerIteration);
}

/// A recorder is handed a device for its pictures, and takes none of a step that went well.
struct NoDevice(DeviceInfo);

fn absent<T>() -> Result<T> {
    Err(Error::unsupported("a device"))
}

impl Adapter for NoDevice {
    fn device(&self) -> &DeviceInfo {
        &self.0
    }

    fn snapshot(&mut self, _: Deadline) -> Result<Snapshot> {
        absent()
    }

    fn events(&mut self, _: Duration, _: Deadline) -> Result<Vec<Event>> {
        absent()
    }

    fn activity(&mut self, _: Deadline) -> Result<Activity> {
        absent()
    }

    fn gesture(&mut self, _: Target<'_>, _: &Gesture, _: Deadline) -> Result<Delivery> {
        absent()
    }

    fn drag(&mut self, _: Target<'_>, _: Target<'_>, _: Deadline) -> Result<Delivery> {
        absent()
    }

    fn scroll(&mut self, _: Option<Target<'_>>, _: Direction, _: Deadline) -> Result<Delivery> {
        absent()
    }

    fn operate(&mut self, _: &Operation, _: Deadline) -> Result<(Delivery, serde_json::Value)> {
        absent()
    }

    fn screenshot(&mut self, _: Shot, _: Deadline) -> Result<Picture> {
        absent()
    }
}
