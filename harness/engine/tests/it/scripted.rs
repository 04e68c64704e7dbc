//! An adapter that shows the tree and reports the events that a test hands it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use uiproof_core::*;
use uiproof_engine::{Engine, Settings};

#[derive(Default)]
pub struct Script {
    pub nodes: Vec<Node>,
    pub events: Vec<Event>,
    /// What the next gesture fails with.
    pub gesture_error: Option<Error>,
    /// The commands that the recorder was given.
    pub recorded: Vec<String>,
}

#[derive(Clone)]
struct Scripted {
    info: DeviceInfo,
    script: Arc<Mutex<Script>>,
}

pub fn node(id: NodeId, role: Role, name: &str) -> Node {
    Node { id, role, name: name.into(), text: name.into(), ..Node::default() }
}

pub fn tree(nodes: Vec<Node>) -> Snapshot {
    Snapshot::new(Rect::new(0.0, 0.0, 800.0, 600.0), nodes)
}

/// A started session on a screen with a Save button.
pub struct App {
    pub engine: Engine,
    script: Arc<Mutex<Script>>,
}

impl App {
    /// On a device that reports every state, log line and request.
    pub fn new() -> App {
        App::with(&[Capability::Updates, Capability::Logs, Capability::Requests])
    }

    pub fn with(capabilities: &[Capability]) -> App {
        let script = Arc::new(Mutex::new(Script { nodes: vec![node(1, Role::Button, "Save")], ..Script::default() }));
        let info = DeviceInfo { capabilities: capabilities.into(), ..DeviceInfo::default() };
        let device = Scripted { info, script: script.clone() };
        let settings = Settings { check_time: Duration::ZERO, action_time: Duration::ZERO, ..Settings::default() };
        let mut engine = Engine::new(Box::new(device.clone()), settings).with_recorder(Box::new(device));
        engine.run(&Command::Act(Action::Device(Operation::Launch(None))), None).unwrap();
        App { engine, script }
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    /// Runs a line of a script, and gives the code of its error.
    pub fn run(&mut self, line: &str) -> Option<Code> {
        self.engine.run(&grammar::parse_line(line).unwrap().unwrap(), None).err().map(|error| error.code)
    }

    /// Runs a line as `attempt` does.
    pub fn attempt(&mut self, line: &str) -> Option<Code> {
        let mark = self.engine.mark();
        let code = self.run(line);
        self.engine.forgive(mark);
        code
    }

    /// Makes a check that holds, and gives the code that the run ends with.
    pub fn finish(mut self) -> Option<Code> {
        self.run("ensure visible role=button");
        self.engine.finish().error.map(|error| error.code)
    }
}

impl Adapter for Scripted {
    fn device(&self) -> &DeviceInfo {
        &self.info
    }

    fn snapshot(&mut self, _: Deadline) -> Result<Snapshot> {
        Ok(tree(self.script.lock().unwrap().nodes.clone()))
    }

    fn events(&mut self, _: Duration, _: Deadline) -> Result<Vec<Event>> {
        Ok(std::mem::take(&mut self.script.lock().unwrap().events))
    }

    fn activity(&mut self, _: Deadline) -> Result<Activity> {
        Ok(Activity::Known(Vec::new()))
    }

    fn gesture(&mut self, _: Target<'_>, _: &Gesture, _: Deadline) -> Result<Delivery> {
        self.script.lock().unwrap().gesture_error.take().map_or(Ok(Delivery::Confirmed(Route::Pointer)), Err)
    }

    fn drag(&mut self, _: Target<'_>, _: Target<'_>, _: Deadline) -> Result<Delivery> {
        unreachable!()
    }

    fn scroll(&mut self, _: Option<Target<'_>>, _: Direction, _: Deadline) -> Result<Delivery> {
        unreachable!()
    }

    fn operate(&mut self, _: &Operation, _: Deadline) -> Result<(Delivery, serde_json::Value)> {
        Ok((Delivery::Confirmed(Route::Direct), serde_json::Value::Null))
    }

    fn screenshot(&mut self, _: Shot, _: Deadline) -> Result<Picture> {
        unreachable!()
    }
}

impl Recorder for Scripted {
    fn conceal(&mut self, _: &str) {}

    fn redact(&self, _: &str) -> Option<String> {
        None
    }

    fn redact_tree(&self, _: &Snapshot) -> Option<Snapshot> {
        None
    }

    fn paint_over(&self, picture: Picture, _: &Snapshot) -> Result<Picture> {
        Ok(picture)
    }

    fn before_action(&mut self, _: &mut dyn Adapter, _: Deadline) -> Result<()> {
        Ok(())
    }

    fn step(&mut self, step: &Step, _: &mut dyn Adapter, _: Deadline) -> Result<()> {
        self.script.lock().unwrap().recorded.push(step.command.to_string());
        Ok(())
    }

    fn end(&mut self, _: Ending<'_>, _: &mut dyn Adapter, _: Deadline) -> Result<()> {
        Ok(())
    }
}
