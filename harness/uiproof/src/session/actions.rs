//! The actions that every platform has.

use std::time::Duration;

use uiproof_core::{Action, Button, Code, Command, Entry, Error, Gesture, Operation, Output, Point};

use super::here;
use crate::{Direction, Enter, Locate, Platform, Session};

impl<P: Platform> Session<P> {
    #[track_caller]
    pub(super) fn gesture(&mut self, target: impl Locate, gesture: Gesture) {
        let locator = target.locator();
        self.refuse_if(locator.waive.len() > 1, "only one check can be waived", "keep the waiver that is needed");
        let waive = locator.waive.first().copied();
        let is_pointed = matches!(gesture, Gesture::Click { .. } | Gesture::LongPress(_) | Gesture::Hover);
        let hint = "remove it: it is only for a click, a long press or a hover";
        self.refuse_if(locator.position.is_some() && !is_pointed, "`at` has no effect here", hint);
        let gesture = match locator.position {
            Some(position) => Gesture::At(position, Box::new(gesture)),
            None => gesture,
        };
        self.run(Command::Act(Action::Element { target: self.resolve(locator.inner), gesture, waive }));
    }

    /// The target of an action that keeps all its checks.
    #[track_caller]
    fn unwaived(&self, target: impl Locate) -> uiproof_core::Locator {
        self.resolve(target.locator().unwaived())
    }

    #[track_caller]
    fn typed(&self, text: impl Enter) -> Entry {
        let input = text.input();
        self.refuse_if(input.reads_as.is_some(), "typed text is not read back", "use `fill` with `reads_as`");
        input.entry
    }

    #[track_caller]
    fn refuse_if(&self, wrong: bool, cause: &str, hint: &str) {
        self.or_fail(if wrong { Err(Error::new(Code::InvalidArgs, cause).hint(hint)) } else { Ok(()) })
    }

    #[track_caller]
    pub(super) fn operate(&mut self, operation: Operation) -> Output {
        self.run(Command::Act(Action::Device(operation)))
    }

    /// Clicks or taps.
    #[track_caller]
    pub fn click(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::CLICK);
    }

    /// Clicks or taps twice.
    #[track_caller]
    pub fn double_click(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::Click { button: Button::Left, count: 2, modifiers: Vec::new() });
    }

    /// Presses, and holds for this long.
    #[track_caller]
    pub fn long_press(&mut self, target: impl Locate, time: Duration) {
        self.gesture(target, Gesture::LongPress(time));
    }

    /// Clicks bare coordinates, for a canvas. What receives the click is not verified, and the evidence says so.
    #[track_caller]
    pub fn click_at(&mut self, x: impl Into<f64>, y: impl Into<f64>) {
        self.operate(Operation::ClickAt(Point { x: x.into(), y: y.into() }));
    }

    /// Moves a finger, or the held pointer, from one point to another in this time.
    #[track_caller]
    pub fn swipe(
        &mut self,
        from: (impl Into<f64>, impl Into<f64>),
        to: (impl Into<f64>, impl Into<f64>),
        time: Duration,
    ) {
        let (from, to) = (Point { x: from.0.into(), y: from.1.into() }, Point { x: to.0.into(), y: to.1.into() });
        self.operate(Operation::Swipe { from, to, duration: time });
    }

    /// Replaces a field's content, or sets a slider or a date, and sees that it shows the result.
    #[track_caller]
    pub fn fill(&mut self, target: impl Locate, text: impl Enter) {
        let input = text.input();
        self.gesture(target, Gesture::Fill { text: input.entry, reads_as: input.reads_as });
    }

    /// Adds text to a field key by key. It is not read back.
    #[track_caller]
    pub fn type_into(&mut self, target: impl Locate, text: impl Enter) {
        self.gesture(target, Gesture::Type(self.typed(text)));
    }

    /// Types key by key into whatever has the focus.
    #[track_caller]
    pub fn type_text(&mut self, text: impl Enter) {
        self.operate(Operation::Type(self.typed(text)));
    }

    /// Presses a key or a chord, such as `Enter` or `Control+s`, on whatever has the focus.
    /// `Mod` is Meta on macOS and Control elsewhere.
    #[track_caller]
    pub fn press(&mut self, keys: &str) {
        self.operate(Operation::Press(self.or_fail(keys.parse())));
    }

    /// Focuses an element, and [presses](Session::press) a key.
    #[track_caller]
    pub fn press_on(&mut self, target: impl Locate, keys: &str) {
        self.gesture(target, Gesture::Press(self.or_fail(keys.parse())));
    }

    /// Gives an element the keyboard focus.
    #[track_caller]
    pub fn focus(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::Focus);
    }

    /// Checks a check box, radio button or switch, unless it is checked, and sees that it is.
    #[track_caller]
    pub fn check(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::Check(true));
    }

    /// The opposite of [`check`](Session::check).
    #[track_caller]
    pub fn uncheck(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::Check(false));
    }

    /// Opens a section or a tree item, unless it is open.
    #[track_caller]
    pub fn expand(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::Expand(true));
    }

    /// The opposite of [`expand`](Session::expand).
    #[track_caller]
    pub fn collapse(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::Expand(false));
    }

    /// Chooses an option of a list by its name, and sees that the list shows it.
    #[track_caller]
    pub fn select(&mut self, list: impl Locate, option: impl Into<String>) {
        self.select_many(list, [option]);
    }

    /// Chooses exactly these options of a list that allows several.
    #[track_caller]
    pub fn select_many(&mut self, list: impl Locate, options: impl IntoIterator<Item = impl Into<String>>) {
        self.gesture(list, Gesture::Select(options.into_iter().map(Into::into).collect()));
    }

    /// Takes back every choice of a list that allows several.
    #[track_caller]
    pub fn select_none(&mut self, list: impl Locate) {
        self.gesture(list, Gesture::Select(Vec::new()));
    }

    /// Drags one element onto another, which may appear only once the drag has begun.
    /// On the web it first holds still while a timer that the press set off is running, for up to 1 s.
    #[track_caller]
    pub fn drag(&mut self, from: impl Locate, to: impl Locate) {
        let (from, to) = (self.unwaived(from), self.unwaived(to));
        self.run(Command::Act(Action::Drag { from, to, hold: None }));
    }

    /// [`drag`](Session::drag), holding still for this long after the press.
    #[track_caller]
    pub fn hold_and_drag(&mut self, from: impl Locate, time: Duration, to: impl Locate) {
        let (from, to) = (self.unwaived(from), self.unwaived(to));
        self.run(Command::Act(Action::Drag { from, to, hold: Some(time) }));
    }

    /// Brings an element on screen. Other actions do this by themselves.
    #[track_caller]
    pub fn scroll_to(&mut self, target: impl Locate) {
        self.gesture(target, Gesture::ScrollIntoView);
    }

    /// Scrolls the main area by most of a screen.
    #[track_caller]
    pub fn scroll(&mut self, direction: Direction) {
        self.run(Command::Act(Action::Scroll { direction, inside: None, until: None }));
    }

    /// Scrolls an element by most of its size.
    #[track_caller]
    pub fn scroll_in(&mut self, area: impl Locate, direction: Direction) {
        let inside = Some(self.unwaived(area));
        self.run(Command::Act(Action::Scroll { direction, inside, until: None }));
    }

    /// Scrolls the main area until `target` is on screen, for lists that load as they go.
    #[track_caller]
    pub fn scroll_until(&mut self, direction: Direction, target: impl Locate) {
        let until = Some(self.unwaived(target));
        self.run(Command::Act(Action::Scroll { direction, inside: None, until }));
    }

    /// Scrolls an element until `target` is on screen.
    #[track_caller]
    pub fn scroll_in_until(&mut self, area: impl Locate, direction: Direction, target: impl Locate) {
        let (inside, until) = (Some(self.unwaived(area)), Some(self.unwaived(target)));
        self.run(Command::Act(Action::Scroll { direction, inside, until }));
    }

    /// Puts text on the clipboard.
    #[track_caller]
    pub fn set_clipboard(&mut self, text: impl Into<String>) {
        self.operate(Operation::SetClipboard(text.into()));
    }

    /// Starts the app afresh, at the session's start. Stored data stays. In `setup`, the app has not started yet.
    #[track_caller]
    pub fn launch(&mut self) {
        self.or_unwind(self.shared.launch(here()));
    }

    /// [`launch`](Session::launch), at another start.
    #[track_caller]
    pub fn launch_at(&mut self, start: &str) {
        self.operate(Operation::Launch(Some(self.start_named(start))));
    }

    #[track_caller]
    pub(super) fn start_named(&self, start: &str) -> String {
        self.or_fail(crate::project::host().and_then(|host| host.start_named(&self.shared.plan, start)))
    }
}
