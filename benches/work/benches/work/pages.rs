//! Real pages in a real browser, as `benches/pages.mjs` serves them.

use std::cell::{LazyCell, OnceCell, RefCell};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use serde::Deserialize;
use uiproof_core::{
    Action, Check, Claim, Clause, Command, Condition, Deadline, Launch, Lease, Locator, Operation, Output, Pattern,
    Read, Role, Snapshot,
};
use uiproof_engine::{Engine, Settings};
use uiproof_support::Process;
use uiproof_web::{App, Device};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
pub struct Page {
    pub name: String,
    /// The role and a part of the name of what is drawn last.
    shows: (Role, String),
    #[serde(skip)]
    tree: OnceCell<Arc<Snapshot>>,
}

pub struct Site {
    pub pages: Vec<Page>,
    index: String,
    _server: Process,
}

/// A settled snapshot, which the page is walked for anew.
fn snapshot(engine: &mut Engine) -> Arc<Snapshot> {
    match engine.run(&Command::Read(Read::Snapshot), None) {
        Ok(Output::Snapshot { snapshot, .. }) => snapshot,
        other => panic!("no snapshot: {:?}", other.err()),
    }
}

impl Site {
    pub fn serve() -> Site {
        let mut node = std::process::Command::new("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../pages.mjs")).arg("--on-demand").stdout(Stdio::piped());
        let mut server = Process::spawn(node).expect("Node serves the pages");
        let mut line = String::new();
        BufReader::new(server.child().stdout.take().expect("it is piped")).read_line(&mut line).expect("a line");
        let words: Vec<&str> = line.split_whitespace().collect();
        let ["index", index, served @ ..] = &words[..] else { panic!("benches/pages.mjs did not start") };
        let mut pages: Vec<Page> = serde_json::from_str(include_str!("../../../pages.json")).expect("a list of pages");
        pages.retain(|page| served.contains(&page.name.as_str()));
        Site { pages, index: index.to_string(), _server: server }
    }

    fn open(&self, path: &str, (role, name): &(Role, String)) -> Engine {
        let deadline = Deadline::after(TIMEOUT);
        let browser = Device::lease(None, deadline).expect("a browser");
        let launch = Launch { base_url: Some(self.index.clone()), ..Launch::default() };
        let adapter = browser.open(&App::default(), &launch, deadline).expect("a tab");
        let mut engine = Engine::new(adapter, Settings::default());
        let target = Locator { nth: Some(0), ..Locator::named(*role, Pattern::Part(name.clone())) };
        let condition = Condition::Element { target, claim: Claim::Visible };
        let drawn = Command::Check(Check { clause: Clause::Ensure, condition, within: Some(TIMEOUT) });
        for command in [Command::Act(Action::Device(Operation::Goto(path.to_owned()))), drawn] {
            engine.run(&command, None).unwrap_or_else(|error| panic!("{path} did not open: {error}"));
        }
        engine
    }

    fn open_page(&self, page: &Page) -> Engine {
        let mut engine = self.open(&format!("/open/{}", page.name), &page.shows);
        page.tree.get_or_init(|| snapshot(&mut engine));
        engine
    }

    pub fn tree(&self, page: &Page) -> Arc<Snapshot> {
        if page.tree.get().is_none() {
            self.open_page(page);
        }
        page.tree.get().expect("opening the page has read it").clone()
    }

    /// Snapshots of tables of these numbers of elements, and of each real page.
    pub fn capture(&self, criterion: &mut Criterion, sizes: &[usize]) {
        let mut group = criterion.benchmark_group("capture");
        group.sampling_mode(SamplingMode::Flat);
        let mut capture = |name: &str, open: &dyn Fn() -> Engine| {
            let engine = LazyCell::new(|| RefCell::new(open()));
            group.bench_function(name, |bencher| {
                let engine = &mut *engine.borrow_mut();
                bencher.iter(|| snapshot(engine));
            });
        };
        for size in sizes {
            capture(&size.to_string(), &|| self.open(&format!("/table/{size}"), &(Role::Heading, "End".to_owned())));
        }
        for page in &self.pages {
            capture(&page.name, &|| self.open_page(page));
        }
    }
}
