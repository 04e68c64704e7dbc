//! Reads. Each waits for the app to settle, takes `&self`, and gives an owned value. None counts as a check.
//! They give what the app really shows: secrets are redacted only where something is printed or stored.

use uiproof_core::{Area, Code, Command, Error, Output, Read};

use crate::{Element, Locate, LogLine, Platform, Session, Snapshot};

impl<P: Platform> Session<P> {
    #[track_caller]
    fn elements(&self, read: Read) -> Vec<Element> {
        let Output::Elements { snapshot, found } = self.run(Command::Read(read)) else {
            return self.unexpected_output();
        };
        let snapshot = Snapshot { tree: snapshot, frame: self.shared.frame() };
        found.into_iter().map(|at| snapshot.element(at)).collect()
    }

    /// Every match, without waiting for one. If part of the screen cannot be read, the run is inconclusive.
    #[track_caller]
    pub fn all(&self, target: impl Locate) -> Vec<Element> {
        self.elements(Read::Count(self.resolve(target.locator().unwaived())))
    }

    /// The one match, waited for.
    #[track_caller]
    pub fn one(&self, target: impl Locate) -> Element {
        let Some(one) = self.elements(Read::One(self.resolve(target.locator().unwaived()))).pop() else {
            return self.unexpected_output();
        };
        one
    }

    /// How many matches there are.
    #[track_caller]
    pub fn count(&self, target: impl Locate) -> usize {
        self.all(target).len()
    }

    /// Whether a person could see a match, without waiting for one.
    #[track_caller]
    pub fn is_visible(&self, target: impl Locate) -> bool {
        let mut first = self.resolve(target.locator().inner);
        first.nth.get_or_insert(0);
        !self.elements(Read::Count(first)).is_empty()
    }

    /// The words that the one match shows.
    #[track_caller]
    pub fn text(&self, target: impl Locate) -> String {
        self.one(target).text()
    }

    /// What the one match holds. For an element that cannot hold a value, the run is inconclusive.
    #[track_caller]
    pub fn value(&self, target: impl Locate) -> String {
        let element = self.one(target);
        let no_value = || Error::new(Code::InvalidArgs, format!("{element:?} holds no value")).hint("read its `text`");
        self.or_fail(element.value().map(str::to_owned).ok_or_else(no_value))
    }

    /// An attribute of the one match, by the platform's own name for it.
    #[track_caller]
    pub fn attribute(&self, target: impl Locate, name: &str) -> Option<String> {
        let read = Read::Attribute { target: self.resolve(target.locator().unwaived()), name: name.to_owned() };
        let Output::Text(text) = self.run(Command::Read(read)) else { return self.unexpected_output() };
        text
    }

    /// The whole screen.
    #[track_caller]
    pub fn snapshot(&self) -> Snapshot {
        let Output::Snapshot { snapshot, .. } = self.run(Command::Read(Read::Snapshot)) else {
            return self.unexpected_output();
        };
        Snapshot { tree: snapshot, frame: self.shared.frame() }
    }

    /// The text on the clipboard.
    #[track_caller]
    pub fn clipboard(&self) -> String {
        let Output::Text(text) = self.run(Command::Read(Read::Clipboard)) else { return self.unexpected_output() };
        text.unwrap_or_default()
    }

    /// The lines that the app has logged so far.
    #[track_caller]
    pub fn logs(&self) -> Vec<LogLine> {
        let Output::Logs(lines) = self.run(Command::Read(Read::Logs)) else { return self.unexpected_output() };
        lines.into_iter().map(LogLine).collect()
    }

    /// A PNG of the screen.
    #[track_caller]
    pub fn screenshot(&self) -> Vec<u8> {
        self.picture(Area::Screen)
    }

    /// A PNG of the whole page on the web, and of the screen elsewhere.
    #[track_caller]
    pub fn screenshot_whole_page(&self) -> Vec<u8> {
        self.picture(Area::Page)
    }

    /// A PNG of one element.
    #[track_caller]
    pub fn screenshot_of(&self, target: impl Locate) -> Vec<u8> {
        self.picture(Area::Element(self.resolve(target.locator().unwaived())))
    }

    #[track_caller]
    fn picture(&self, area: Area) -> Vec<u8> {
        let Output::Picture(picture) = self.run(Command::Read(Read::Screenshot(area))) else {
            return self.unexpected_output();
        };
        picture.png
    }
}
