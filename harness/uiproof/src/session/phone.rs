//! Two fingers, launch arguments, push notifications, media and the keychain.

use std::path::PathBuf;

use uiproof_core::{Operation, PhoneOperation, Point, TwoFingers};

use crate::{Platform, Session, can};

impl<P: Platform> Session<P> {
    /// Brings the app to the front as it is, or starts it if it is not running.
    #[track_caller]
    pub fn activate(&mut self)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::Phone(PhoneOperation::Activate(Default::default())));
    }

    /// Like [`activate`](Session::activate), with launch arguments in a JSON object: `{"demo": true}`.
    /// For an app to read them as it starts, [`terminate`](Session::terminate) it first.
    #[track_caller]
    pub fn activate_with(&mut self, arguments: &str)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::Phone(self.or_fail(PhoneOperation::activate_with(arguments))));
    }

    /// Pinches in the middle of the screen: 2.0 zooms in, and 0.5 out.
    #[track_caller]
    pub fn pinch(&mut self, scale: f64)
    where
        P: can::UsePhone,
    {
        self.two_fingers(None, scale, 0.0, (0.0, 0.0));
    }

    /// Puts two fingers down around `at`, or the middle of the screen. They spread to `scale` times their distance,
    /// turn clockwise by `degrees`, and travel `by` so far, all at once.
    #[track_caller]
    pub fn two_fingers(&mut self, at: Option<(f64, f64)>, scale: f64, degrees: f64, by: (f64, f64))
    where
        P: can::UsePhone,
    {
        let point = |(x, y)| Point { x, y };
        let fingers = TwoFingers { at: at.map(point), scale, degrees, by: point(by) };
        self.operate(Operation::Phone(PhoneOperation::TwoFingers(fingers)));
    }

    /// Delivers a push notification on an iOS simulator: `{"aps": {"alert": "Hello"}}`.
    #[track_caller]
    pub fn push(&mut self, payload: &str)
    where
        P: can::UseIos,
    {
        self.operate(Operation::Phone(PhoneOperation::Push(payload.to_owned())));
    }

    /// Adds a picture or a video to the phone's library. Relative paths start beside `uiproof.toml`.
    #[track_caller]
    pub fn add_media(&mut self, file: impl Into<PathBuf>)
    where
        P: can::UsePhone,
    {
        self.operate(Operation::Phone(PhoneOperation::AddMedia(file.into())));
    }

    /// Empties an iOS simulator's keychain, for all of its apps.
    #[track_caller]
    pub fn clear_keychain(&mut self)
    where
        P: can::UseIos,
    {
        self.operate(Operation::Phone(PhoneOperation::ClearKeychain));
    }
}
