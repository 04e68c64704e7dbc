//! A screen that a test builds by hand, and a session on it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use uiproof_core::*;
use uiproof_engine::{Engine, Settings};
use uiproof_evidence::{Config, JOURNAL, Journal, Policy, PolicyEnforcer, Recording, Run};

pub const SCREEN: Rect = Rect::new(0.0, 0.0, 100.0, 200.0);

#[derive(Default)]
pub struct App {
    pub nodes: Vec<Node>,
    pub events: Vec<Event>,
    /// How many inputs arrived.
    pub inputs: usize,
    pub has_no_camera: bool,
    pub has_recorder: bool,
}

#[derive(Clone)]
pub struct FakeDevice {
    app: Arc<Mutex<App>>,
    device: DeviceInfo,
}

/// The node in row `id` of the screen.
pub fn node(id: u64, role: Role, words: &str) -> Node {
    let (name, text) = if role == Role::Text { ("", words) } else { (words, "") };
    let bounds = Some(Rect::new(10.0, id as f64 * 20.0, 80.0, 10.0));
    Node { id, role, name: name.into(), text: text.into(), editable: role == Role::Textbox, bounds, ..Node::default() }
}

impl FakeDevice {
    /// A status line that counts inputs, two buttons and two fields.
    pub fn new() -> FakeDevice {
        let nodes = vec![
            node(0, Role::Text, "0 inputs"),
            node(1, Role::Button, "Save"),
            node(2, Role::Button, "Delete"),
            node(3, Role::Textbox, "Token"),
            Node { masked: true, ..node(4, Role::Textbox, "Password") },
        ];
        let capabilities = vec![Capability::Logs, Capability::Requests, Capability::Domains];
        let device = DeviceInfo { name: "stage".into(), capabilities, ..DeviceInfo::default() };
        FakeDevice { app: Arc::new(Mutex::new(App { nodes, ..App::default() })), device }
    }

    pub fn app(&self) -> MutexGuard<'_, App> {
        self.app.lock().unwrap()
    }

    pub fn log(&self, text: &str) {
        self.app().events.push(Event::Log(LogLine {
            source: "console".into(),
            level: "info".into(),
            text: text.into(),
        }));
    }

    pub fn open(&self, evidence: &Path) -> Engine {
        self.open_as(evidence, &Config::default(), &Policy::default(), run("case::web"))
    }

    pub fn open_as(&self, evidence: &Path, config: &Config, policy: &Policy, run: Run) -> Engine {
        let domains = policy.domains(run.agent, &["https://app.example.test/start".into()]);
        self.wire(Recording::start(evidence, config, policy, run).unwrap(), policy, domains)
    }

    pub fn wire(&self, recording: Recording, policy: &Policy, domains: Option<Domains>) -> Engine {
        let enforcer = PolicyEnforcer::new(policy, domains, &recording);
        let settings = Settings { check_time: Duration::ZERO, action_time: Duration::ZERO, ..Settings::default() };
        let engine = Engine::new(Box::new(self.clone()), settings);
        let mut engine = engine.with_recorder(Box::new(recording)).with_policy(Box::new(enforcer));
        // Some tests are about a launch that cannot be recorded.
        let _ = engine.run(&Command::Act(Action::Device(Operation::Launch(None))), None);
        engine
    }

    fn input(&self) -> Delivery {
        let mut app = self.app();
        app.inputs += 1;
        app.nodes[0].text = format!("{} inputs", app.inputs);
        Delivery::Confirmed(Route::Pointer)
    }
}

impl Adapter for FakeDevice {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn snapshot(&mut self, _: Deadline) -> Result<Snapshot> {
        Ok(Snapshot::new(SCREEN, self.app().nodes.clone()))
    }

    fn events(&mut self, _: Duration, _: Deadline) -> Result<Vec<Event>> {
        Ok(std::mem::take(&mut self.app().events))
    }

    fn activity(&mut self, _: Deadline) -> Result<Activity> {
        Ok(Activity::Known(Vec::new()))
    }

    fn gesture(&mut self, target: Target<'_>, gesture: &Gesture, _: Deadline) -> Result<Delivery> {
        if let Gesture::Fill { text, .. } = gesture {
            let (field, text) = (&mut self.app().nodes[target.at], text.expose());
            field.value = Some(if field.masked { "•".repeat(text.chars().count()) } else { text.into() });
        }
        Ok(self.input())
    }

    fn drag(&mut self, _: Target<'_>, _: Target<'_>, _: Deadline) -> Result<Delivery> {
        Ok(self.input())
    }

    fn scroll(&mut self, _: Option<Target<'_>>, _: Direction, _: Deadline) -> Result<Delivery> {
        Ok(self.input())
    }

    fn operate(&mut self, operation: &Operation, _: Deadline) -> Result<(Delivery, serde_json::Value)> {
        let delivery = if *operation == Operation::Launch(None) { Delivery::Sent(Route::Direct) } else { self.input() };
        Ok((delivery, serde_json::Value::Null))
    }

    /// White, at two pixels to the unit.
    fn screenshot(&mut self, _: Shot, _: Deadline) -> Result<Picture> {
        if self.app().has_no_camera {
            return Err(Error::unsupported("screenshots"));
        }
        let mut png = Vec::new();
        let white = image::GrayImage::from_raw(200, 400, vec![255; 200 * 400]).unwrap();
        white.write_to(&mut std::io::Cursor::new(&mut png), image::ImageFormat::Png).unwrap();
        Ok(Picture { png, area: SCREEN, volatile: Vec::new() })
    }

    fn start_video(&mut self, _: Deadline) -> Result<()> {
        if self.app().has_recorder { Ok(()) } else { Err(Error::unsupported("screen recording")) }
    }

    fn stop_video(&mut self, file: &Path, _: Deadline) -> Result<()> {
        std::fs::write(file, "the device's video").unwrap();
        Ok(())
    }
}

pub fn run(name: &str) -> Run {
    Run { name: name.into(), suite: "suite".into(), app: "shop".into(), ..Run::default() }
}

/// Runs one line of a script.
pub fn play(engine: &mut Engine, line: &str) -> Result<Output> {
    let command = uiproof_core::grammar::parse_line(line).unwrap().unwrap();
    engine.run(&command, Some(Source { file: "case.rs".into(), line: 7 }))
}

/// Clicks Save, checks for a button of this name, and ends.
pub fn conclude(mut engine: Engine, button: &str) -> Outcome {
    let _ = play(&mut engine, "click 'role=button label=Save'");
    let condition = Condition::Element { target: Locator::named(Role::Button, button), claim: Claim::Visible };
    let _ = engine.run(&Command::Check(Check { clause: Clause::Ensure, condition, within: None }), None);
    engine.finish()
}

pub fn journal(outcome: &Outcome) -> Journal {
    Journal::verify(&outcome.evidence.as_ref().unwrap().join(JOURNAL)).unwrap()
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn text(file: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()
}

/// A table of the config, written as JSON.
pub fn table<T: serde::de::DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap()
}
