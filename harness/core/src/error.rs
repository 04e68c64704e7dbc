//! Errors: a stable code, a cause, a next step, and the verdict that each code stands for.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of anything that can go wrong.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a run ended. Fail outranks inconclusive, which outranks pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Something was checked, and everything held.
    Pass,
    /// It cannot be known.
    Inconclusive,
    /// Something was seen to be wrong.
    Fail,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["pass", "inconclusive", "fail"][*self as usize])
    }
}

macro_rules! codes {
    ($($verdict:ident { $(#[doc = $doc:literal] $code:ident $name:literal,)* })*) => {
        /// What went wrong, as a name that programs can rely on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code { $($(#[doc = $doc] #[serde(rename = $name)] $code,)*)* }

        impl Code {
            /// The code as replies and journals spell it.
            pub fn as_str(self) -> &'static str {
                match self { $($(Code::$code => $name,)*)* }
            }

            /// The verdict of a run that ends with this code.
            pub fn verdict(self) -> Verdict {
                match self { $($(Code::$code => Verdict::$verdict,)*)* }
            }
        }
    };
}

codes! {
    Fail {
        /// A check was false at its deadline.
        CheckFailed "CHECK_FAILED",
        /// Something that must never hold did.
        NeverViolated "NEVER_VIOLATED",
        /// Nothing matches the target.
        TargetMissing "TARGET_MISSING",
        /// The target exists, but a person could not see it.
        TargetHidden "TARGET_HIDDEN",
        /// The target is disabled or read-only.
        TargetDisabled "TARGET_DISABLED",
        /// Something else would receive the input.
        TargetCovered "TARGET_COVERED",
        /// The target did not stop moving.
        TargetMoving "TARGET_MOVING",
        /// The control does not show what was entered.
        NotReadBack "NOT_READ_BACK",
        /// The app or its page crashed.
        AppCrashed "APP_CRASHED",
        /// The platform reports that the app is not responding.
        AppHung "APP_HUNG",
        /// The page threw, and the config makes that a failure.
        PageError "PAGE_ERROR",
        /// The contract's own code panicked or returned an error.
        Panic "PANIC",
        /// A person rejected this picture.
        PictureRejected "PICTURE_REJECTED",
        /// Repeated runs gave different verdicts.
        Flaky "FLAKY",
    }
    Inconclusive {
        /// The command, its arguments or a script is malformed.
        InvalidArgs "INVALID_ARGS",
        /// The config or a stored file cannot be used.
        InvalidConfig "INVALID_CONFIG",
        /// A `requires` clause does not hold.
        PreconditionUnmet "PRECONDITION_UNMET",
        /// Several elements match where one is needed.
        AmbiguousTarget "AMBIGUOUS_TARGET",
        /// The screen shows nothing at all.
        EmptySnapshot "EMPTY_SNAPSHOT",
        /// Part of the screen could not be read.
        PartialSnapshot "PARTIAL_SNAPSHOT",
        /// `gone` was asked of something that was never there.
        NeverSeen "NEVER_SEEN",
        /// The closure of a check gave an error, and so no answer.
        CheckError "CHECK_ERROR",
        /// Nothing was checked.
        NoCheck "NO_CHECK",
        /// Work that an action set off was still going on, or the page was still loading.
        Unsettled "UNSETTLED",
        /// The deadline passed, or the app gave no answer in time.
        DeadlineExceeded "DEADLINE_EXCEEDED",
        /// The browser, desktop or phone is missing, busy or not the one asked for.
        DeviceUnavailable "DEVICE_UNAVAILABLE",
        /// The app could not be started or reached.
        AppUnavailable "APP_UNAVAILABLE",
        /// A secret's variable is not set.
        SecretMissing "SECRET_MISSING",
        /// There is no baseline to compare with.
        BaselineMissing "BASELINE_MISSING",
        /// A picture differs from its baseline, and awaits review.
        PictureDiffers "PICTURE_DIFFERS",
        /// The picture was taken under other conditions than its baseline.
        CaptureMismatch "CAPTURE_MISMATCH",
        /// This device cannot do or observe what was asked.
        Unsupported "UNSUPPORTED",
        /// The connection to the device broke, or its reply made no sense.
        ConnectionLost "CONNECTION_LOST",
        /// Input was sent, and may or may not have arrived.
        DeliveryUnknown "DELIVERY_UNKNOWN",
        /// An open dialog or menu blocks the app, or hides what a check asks about.
        DialogOpen "DIALOG_OPEN",
        /// What should be absent may be there: under a cover, in rows or a list that are not drawn, or without its role.
        NotRuledOut "NOT_RULED_OUT",
        /// A script that was evaluated in the page threw.
        ScriptError "SCRIPT_ERROR",
        /// Required evidence could not be written.
        EvidenceNotWritten "EVIDENCE_NOT_WRITTEN",
        /// The policy forbids this.
        PolicyDenied "POLICY_DENIED",
        /// The ref's frame has ended, or its element has changed.
        StaleRef "STALE_REF",
        /// The screen no longer fits the recorded step.
        ReplayDivergence "REPLAY_DIVERGENCE",
        /// The input is past a stated limit of size or depth.
        LimitExceeded "LIMIT_EXCEEDED",
        /// The token is missing or wrong.
        Unauthorized "UNAUTHORIZED",
        /// No session of that name is open.
        NoSession "NO_SESSION",
        /// The run was cut off before its verdict.
        Interrupted "INTERRUPTED",
        /// An action can be left out without any check noticing.
        Unproven "UNPROVEN",
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Something went wrong. `?` moves it about a lot, so the fields are boxed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Problem>);

/// The fields of an [`Error`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// What kind of thing went wrong.
    pub code: Code,
    /// The cause, as a lowercase fragment. With `expected`, it says what was found instead.
    pub message: String,
    /// The next step, or nothing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub hint: String,
    /// What should have been so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The elements that come closest, one line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<String>,
    /// What failed, was thrown or was said since the last action, one line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// Whether input may have reached the app. Only when it did not is a retry safe.
    #[serde(default)]
    pub delivered: bool,
}

impl Error {
    /// An error with its cause.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let delivered = code == Code::DeliveryUnknown;
        let (message, hint, nearest, causes) = (message.into(), String::new(), Vec::new(), Vec::new());
        Self(Box::new(Problem { code, message, hint, expected: None, nearest, causes, delivered }))
    }

    /// The error for something that this device cannot do.
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(Code::Unsupported, format!("this device does not support {what}"))
            .hint("see `uiproof capabilities` for what each platform can do")
    }

    /// The error for a run that made no check.
    pub fn no_check() -> Self {
        Self::new(Code::NoCheck, "nothing was checked, so nothing is proved").hint(
            "add an `ensures`, `expect` or `never`; `assert!` cannot be counted, so use `holds(\"label\", || ..)`",
        )
    }

    /// Adds the next step.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Adds what should have been so.
    pub fn expected(mut self, expected: impl fmt::Display) -> Self {
        self.expected = Some(expected.to_string());
        self
    }

    /// Adds the elements that come closest.
    pub fn nearest(mut self, nearest: Vec<String>) -> Self {
        self.nearest = nearest;
        self
    }

    /// Notes that input may have reached the app.
    pub fn delivered(mut self) -> Self {
        self.delivered = true;
        self
    }

    /// Rewrites every text in the error.
    pub fn map_text(mut self, change: impl Fn(&str) -> String) -> Self {
        let Problem { message, hint, expected, nearest, causes, .. } = &mut *self.0;
        for text in [message, hint].into_iter().chain(expected).chain(nearest).chain(causes) {
            *text = change(text);
        }
        self
    }
}

impl std::ops::Deref for Error {
    type Target = Problem;
    fn deref(&self) -> &Problem {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Problem {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.expected {
            Some(expected) => write!(f, "expected {expected}, found {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
