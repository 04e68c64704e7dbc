//! What a session remembers: earlier trees for `gone`, and what the app logged and requested.

use std::collections::VecDeque;
use std::sync::Arc;

use uiproof_core::{LogLine, Request, Snapshot};

/// The most recent trees, within a limit of count and of nodes.
#[derive(Default)]
pub(crate) struct Trees {
    kept: VecDeque<Arc<Snapshot>>,
    nodes: usize,
}

impl Trees {
    const MAX_TREES: usize = 200;
    const MAX_NODES: usize = 60_000;

    pub fn keep(&mut self, tree: &Arc<Snapshot>) {
        self.nodes += tree.nodes().len();
        self.kept.push_back(tree.clone());
        while self.kept.len() > Self::MAX_TREES || (self.nodes > Self::MAX_NODES && self.kept.len() > 4) {
            self.drop_oldest();
        }
    }

    pub fn oldest(&self) -> Option<&Arc<Snapshot>> {
        self.kept.front()
    }

    pub fn drop_oldest(&mut self) {
        self.nodes -= self.kept.pop_front().map_or(0, |oldest| oldest.nodes().len());
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Arc<Snapshot>> {
        self.kept.iter().rev()
    }
}

/// Something that the app did, apart from its screen.
#[derive(Clone, Debug)]
pub(crate) enum Happening {
    Log(LogLine),
    PageError(String),
    Request(Request),
}

/// The most recent happenings. Each has a number, counted from the start of the session.
#[derive(Default)]
pub(crate) struct Happenings {
    kept: VecDeque<Happening>,
    dropped: usize,
}

impl Happenings {
    const MOST: usize = 5_000;

    pub fn push(&mut self, happening: Happening) {
        self.kept.push_back(happening);
        if self.kept.len() > Self::MOST {
            self.kept.pop_front();
            self.dropped += 1;
        }
    }

    /// The number that the next one will get.
    pub fn next_number(&self) -> usize {
        self.dropped + self.kept.len()
    }

    /// Whether all from `number` on are still kept.
    pub fn reaches(&self, number: usize) -> bool {
        number >= self.dropped
    }

    pub fn since(&self, number: usize) -> impl DoubleEndedIterator<Item = &Happening> {
        self.kept.iter().skip(number.saturating_sub(self.dropped))
    }

    pub fn logs_since(&self, number: usize) -> Vec<LogLine> {
        let lines = self.since(number).filter_map(|happening| match happening {
            Happening::Log(line) => Some(line.clone()),
            Happening::PageError(text) => {
                Some(LogLine { source: "page".into(), level: "error".into(), text: text.clone() })
            }
            Happening::Request(_) => None,
        });
        lines.collect()
    }

    pub fn requests_since(&self, number: usize) -> Vec<Request> {
        let requests = self.since(number).filter_map(|happening| match happening {
            Happening::Request(request) => Some(request.clone()),
            _ => None,
        });
        requests.collect()
    }
}
