//! What a page finds around it: stubs, the network, headers, cookies, a position and scripts that run before its own.
//! Call these in `setup` for them to apply to the start page too.

use uiproof_core::Operation;

use crate::{Enter, Platform, Session, Stub, can};

impl<P: Platform> Session<P> {
    /// Answers the requests whose URL fits a glob, in place of the server. The latest stub that fits wins.
    /// One that has answered nothing by the end is a warning.
    #[track_caller]
    pub fn stub(&mut self, glob: &str, answer: Stub)
    where
        P: can::Browse,
    {
        self.operate(Operation::Stub(self.or_fail(answer.rule(glob))));
    }

    /// Removes the stubs that were given this glob.
    #[track_caller]
    pub fn unstub(&mut self, glob: &str)
    where
        P: can::Browse,
    {
        self.operate(Operation::Unstub(Some(glob.to_owned())));
    }

    /// Removes every stub.
    #[track_caller]
    pub fn unstub_all(&mut self)
    where
        P: can::Browse,
    {
        self.operate(Operation::Unstub(None));
    }

    /// Cuts the page off from the network, or connects it again. It is told by `navigator.onLine` and its events.
    /// On Android this is airplane mode.
    #[track_caller]
    pub fn set_offline(&mut self, offline: bool)
    where
        P: can::GoOffline,
    {
        self.operate(Operation::SetOffline(offline));
    }

    /// Adds a header to each request for the app's own origin. The value may be a [`secret`](crate::secret).
    #[track_caller]
    pub fn set_header(&mut self, name: &str, value: impl Enter)
    where
        P: can::Browse,
    {
        self.operate(Operation::SetHeader { name: name.to_owned(), value: value.input().entry });
    }

    /// Answers the app's own origin when it asks for HTTP authentication. The password appears in no output.
    #[track_caller]
    pub fn set_basic_auth(&mut self, user: &str, password: impl Enter)
    where
        P: can::Browse,
    {
        self.operate(Operation::SetBasicAuth { user: user.to_owned(), password: password.input().entry });
    }

    /// Sets a cookie for the app's host, with the path `/`. The value may be a [`secret`](crate::secret).
    #[track_caller]
    pub fn set_cookie(&mut self, name: &str, value: impl Enter)
    where
        P: can::Browse,
    {
        self.operate(Operation::SetCookie { name: name.to_owned(), value: value.input().entry });
    }

    /// Puts the browser or phone at a place on earth, and lets the app ask for it. A phone needs its permission too.
    #[track_caller]
    pub fn set_position(&mut self, latitude: f64, longitude: f64)
    where
        P: can::UseSystem,
    {
        self.operate(Operation::SetPosition { latitude, longitude });
    }

    /// Runs JavaScript in each document that loads from now on, before the document's own scripts.
    /// It is the body of a function, so a global is set as `window.name = ..`.
    #[track_caller]
    pub fn add_init_script(&mut self, script: &str)
    where
        P: can::Browse,
    {
        self.operate(Operation::AddInitScript(script.to_owned()));
    }
}
