//! What only some platforms have. The bound is on each method, so that the compiler's error can say why.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use uiproof_core::{Button, Command, Gesture, Operation, Output, Point, Read};

use crate::find::{menu_item, role};
use crate::{Download, Json, Locate, Orientation, Pattern, Platform, Request, Role, Session, Theme, Window, can};

impl<P: Platform> Session<P> {
    /// Where the app under test is, without a closing slash.
    #[track_caller]
    pub fn base_url(&self) -> String
    where
        P: can::Browse,
    {
        self.shared.base_url.as_deref().unwrap_or_default().trim_end_matches('/').to_owned()
    }

    /// Goes to a path, a URL, or a name in the app's `starts`.
    #[track_caller]
    pub fn goto(&mut self, address: &str)
    where
        P: can::Browse,
    {
        self.operate(Operation::Goto(self.start_named(address)));
    }

    /// Goes back.
    #[track_caller]
    pub fn back(&mut self)
    where
        P: can::GoBack,
    {
        self.operate(Operation::Back);
    }

    /// Goes forward in the history.
    #[track_caller]
    pub fn forward(&mut self)
    where
        P: can::Browse,
    {
        self.operate(Operation::Forward);
    }

    /// Loads the page again.
    #[track_caller]
    pub fn reload(&mut self)
    where
        P: can::Browse,
    {
        self.operate(Operation::Reload);
    }

    /// Gives files to a file field, the button that opens one, or a drop zone.
    /// Relative paths start beside `uiproof.toml`.
    #[track_caller]
    pub fn upload(&mut self, target: impl Locate, files: impl IntoIterator<Item = impl Into<PathBuf>>)
    where
        P: can::Browse,
    {
        self.gesture(target, Gesture::Upload(files.into_iter().map(Into::into).collect()));
    }

    /// Waits for the next download to finish.
    #[track_caller]
    pub fn download(&mut self) -> Download
    where
        P: can::Browse,
    {
        self.await_download(Operation::Download)
    }

    /// Waits for the next download to finish, and keeps it as this file. Relative paths start beside `uiproof.toml`.
    #[track_caller]
    pub fn download_to(&mut self, file: impl Into<PathBuf>) -> Download
    where
        P: can::Browse,
    {
        self.await_download(Operation::DownloadTo(file.into()))
    }

    #[track_caller]
    fn await_download(&mut self, operation: Operation) -> Download {
        let Output::Json(file) = self.operate(operation) else { return self.unexpected_output() };
        let (Some(name), Some(path)) = (file["name"].as_str(), file["path"].as_str()) else {
            return self.unexpected_output();
        };
        Download { name: name.to_owned(), path: path.into() }
    }

    /// Fixes the page's clock. Timers keep running.
    #[track_caller]
    pub fn set_clock(&mut self, time: SystemTime)
    where
        P: can::Browse,
    {
        let millis = |span: Duration| i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        let since_1970 =
            time.duration_since(SystemTime::UNIX_EPOCH).map_or_else(|early| -millis(early.duration()), millis);
        self.operate(Operation::SetClock(since_1970));
    }

    /// Moves the page's clock on, and runs the timers that fall due, in order. The requests that they make are let
    /// finish. The clocks of the server and of workers do not move.
    ///
    /// ```no_run
    /// # use uiproof::prelude::*;
    /// # fn warns_when_idle(app: &mut Session<Web>) {
    /// app.advance_clock(secs(15 * 60));
    /// app.ensure(text("Are you still there?").visible());
    /// # }
    /// ```
    #[track_caller]
    pub fn advance_clock(&mut self, time: Duration)
    where
        P: can::Browse,
    {
        self.operate(Operation::AdvanceClock(time));
    }

    /// Evaluates script in the page, and gives its value.
    #[track_caller]
    pub fn eval(&mut self, script: &str) -> Json
    where
        P: can::Browse,
    {
        match self.operate(Operation::Evaluate(script.to_owned())) {
            Output::Json(value) => Json(value),
            _ => Json(serde_json::Value::Null),
        }
    }

    /// Writes the cookies, and this page's local storage, session storage and IndexedDB, to a file.
    /// It holds the sign-in, so keep it out of git.
    #[track_caller]
    pub fn save_state(&mut self, file: impl Into<PathBuf>)
    where
        P: can::Browse,
    {
        self.operate(Operation::SaveState(file.into()));
    }

    /// Restores what [`save_state`](Session::save_state) wrote.
    #[track_caller]
    pub fn load_state(&mut self, file: impl Into<PathBuf>)
    where
        P: can::Browse,
    {
        self.operate(Operation::LoadState(file.into()));
    }

    /// The requests that have ended so far.
    #[track_caller]
    pub fn requests(&self) -> Vec<Request>
    where
        P: can::Browse,
    {
        let Output::Requests(all) = self.run(Command::Read(Read::Requests)) else { return self.unexpected_output() };
        all.into_iter().map(Request).collect()
    }

    /// Opens a tab at a path or URL, and switches to it.
    #[track_caller]
    pub fn new_window(&mut self, address: &str)
    where
        P: can::Browse,
    {
        self.operate(Operation::NewWindow(self.start_named(address)));
    }

    /// Moves the mouse over an element.
    #[track_caller]
    pub fn hover(&mut self, target: impl Locate)
    where
        P: can::Point,
    {
        self.gesture(target, Gesture::Hover);
    }

    /// Clicks with the right button.
    #[track_caller]
    pub fn right_click(&mut self, target: impl Locate)
    where
        P: can::Point,
    {
        self.gesture(target, Gesture::Click { button: Button::Right, count: 1, modifiers: Vec::new() });
    }

    /// Clicks with the middle button.
    #[track_caller]
    pub fn middle_click(&mut self, target: impl Locate)
    where
        P: can::Point,
    {
        self.gesture(target, Gesture::Click { button: Button::Middle, count: 1, modifiers: Vec::new() });
    }

    /// Clicks while keys such as `Shift` or `Control+Alt` are held.
    #[track_caller]
    pub fn click_with(&mut self, target: impl Locate, held: &str)
    where
        P: can::Point,
    {
        let modifiers = self.or_fail(held.split('+').map(str::parse).collect());
        self.gesture(target, Gesture::Click { button: Button::Left, count: 1, modifiers });
    }

    /// The app's windows, tabs and pop-ups.
    #[track_caller]
    pub fn windows(&self) -> Vec<Window>
    where
        P: can::UseWindows,
    {
        let Output::Windows(all) = self.run(Command::Read(Read::Windows)) else { return self.unexpected_output() };
        all.into_iter().map(Window).collect()
    }

    /// Waits for the window, tab or pop-up with this title or URL, and switches to it.
    #[track_caller]
    pub fn switch_window(&mut self, which: impl Into<Pattern>)
    where
        P: can::UseWindows,
    {
        self.operate(Operation::SwitchWindow(which.into().0));
    }

    /// Closes the current window or tab.
    #[track_caller]
    pub fn close_window(&mut self)
    where
        P: can::UseWindows,
    {
        self.operate(Operation::CloseWindow);
    }

    /// Resizes the page or window.
    #[track_caller]
    pub fn resize(&mut self, width: u32, height: u32)
    where
        P: can::UseWindows,
    {
        self.operate(Operation::Resize { width, height });
    }

    /// Moves the window.
    #[track_caller]
    pub fn move_window(&mut self, x: impl Into<f64>, y: impl Into<f64>)
    where
        P: can::UseDesktop,
    {
        self.operate(Operation::MoveWindow(Point { x: x.into(), y: y.into() }));
    }

    /// Follows a path through the menu bar: `app.menu(["File", "Save As…"])`.
    #[track_caller]
    pub fn menu(&mut self, path: impl IntoIterator<Item = impl Into<Pattern>>)
    where
        P: can::UseDesktop,
    {
        for name in path.into_iter().map(Into::into) {
            // Toolkits disagree on whether an entry that opens a menu is an item or the menu itself.
            let others = [Role::MenuItemCheckbox, Role::MenuItemRadio, Role::Menu];
            let entry =
                others.into_iter().fold(menu_item(name.clone()), |all, other| all.or(role(other).named(name.clone())));
            self.click(entry);
        }
    }

    /// Accepts the browser's or the system's own dialog.
    #[track_caller]
    pub fn accept_dialog(&mut self)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::Answer { accept: true, text: None });
    }

    /// Answers the browser's or the system's own prompt.
    #[track_caller]
    pub fn answer_dialog(&mut self, text: impl Into<String>)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::Answer { accept: true, text: Some(text.into()) });
    }

    /// Cancels the browser's or the system's own dialog.
    #[track_caller]
    pub fn dismiss_dialog(&mut self)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::Answer { accept: false, text: None });
    }

    /// Changes the colour scheme.
    #[track_caller]
    pub fn set_theme(&mut self, theme: Theme)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::SetTheme(theme));
    }

    /// Grants a permission, by the platform's name for it.
    #[track_caller]
    pub fn grant(&mut self, permission: &str)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::SetPermission { name: permission.to_owned(), granted: true });
    }

    /// Refuses a permission.
    #[track_caller]
    pub fn revoke(&mut self, permission: &str)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::SetPermission { name: permission.to_owned(), granted: false });
    }

    /// Turns the device.
    #[track_caller]
    pub fn rotate(&mut self, to: Orientation)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::Rotate(to));
    }

    /// Ends the app.
    #[track_caller]
    pub fn terminate(&mut self)
    where
        P: can::Terminate,
    {
        self.operate(Operation::Terminate);
    }

    /// Removes all that the app has stored.
    #[track_caller]
    pub fn clear_data(&mut self)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::ClearData);
    }

    /// Installs an app from a file.
    #[track_caller]
    pub fn install(&mut self, file: impl Into<PathBuf>)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::Install(file.into()));
    }

    /// Follows a deep link, or a name in the app's `starts`, without starting afresh.
    #[track_caller]
    pub fn open_link(&mut self, link: &str)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::Goto(self.start_named(link)));
    }

    /// Goes to the home screen.
    #[track_caller]
    pub fn home(&mut self)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::Home);
    }

    /// Puts the on-screen keyboard away.
    #[track_caller]
    pub fn hide_keyboard(&mut self)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::HideKeyboard);
    }
}
