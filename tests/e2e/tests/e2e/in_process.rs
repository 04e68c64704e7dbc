//! A project whose sessions run in the test's own process.

use std::ops::Deref;

use uiproof_host::{Config, Host, Opened, Plan};
use uiproof_test_support::Project;

pub struct InProcess {
    host: Host,
    project: Project,
}

impl InProcess {
    /// A project with this config, and timeouts that are long enough for a busy machine.
    pub fn new(config: &str) -> InProcess {
        let project = Project::new(&format!("{config}\n[timeouts]\ncheck = '30s'\naction = '30s'\nstart = '60s'\n"));
        InProcess { host: Host::new(Config::find(project.root()).unwrap()), project }
    }

    /// Opens a session, and starts the app.
    pub fn open(&self, plan: Plan) -> Opened {
        let mut session = self.host.open(&plan).unwrap();
        session.engine.run(&session.launch, None).unwrap();
        session
    }
}

impl Deref for InProcess {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}
