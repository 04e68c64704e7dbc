//! How a request can go wrong, and the error that each way stands for.

use serde_json::Value;
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Error};

/// The `value` of a server's answer, or why there is none.
pub type Reply<T = Value> = Result<T, Fault>;

/// Why a request has no good answer. `?` turns it into the error of a request that changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// No connection was made, so nothing was sent.
    Unreachable(String),
    /// The deadline passed first.
    Late {
        /// Whether the request may have been sent.
        sent: bool,
    },
    /// The request may have been sent, and the answer broke off or made no sense.
    Lost(String),
    /// The server answered with an error.
    Refused {
        /// The W3C error, such as `no such element`.
        error: String,
        /// The server's own words.
        message: String,
    },
}

impl Fault {
    /// Whether the server answered with this W3C error.
    pub fn is(&self, wanted: &str) -> bool {
        matches!(self, Fault::Refused { error, .. } if error == wanted)
    }

    /// The error of a request that carried input. Unless that is known not to have arrived, it is `DELIVERY_UNKNOWN`.
    pub fn of_input(self) -> Error {
        const BEFORE_INPUT: [&str; 8] = [
            "invalid argument",
            "invalid session id",
            "no such alert",
            "no such element",
            "stale element reference",
            "unknown command",
            "unknown method",
            "unsupported operation",
        ];
        let unsent = matches!(self, Fault::Unreachable(_) | Fault::Late { sent: false });
        if unsent || BEFORE_INPUT.iter().any(|error| self.is(error)) {
            return self.into();
        }
        Error::new(Code::DeliveryUnknown, format!("the input may or may not have arrived: {self}"))
            .hint("look at the screen before sending it again")
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Fault::Unreachable(cause) => write!(f, "cannot reach the WebDriver server at {cause}"),
            Fault::Late { .. } => f.write_str("the WebDriver server gave no answer in time"),
            Fault::Lost(cause) => write!(f, "the WebDriver server's answer was lost: {cause}"),
            Fault::Refused { error, message } => {
                write!(f, "the WebDriver server answered {}", printable(&shorten(&format!("{error}: {message}"), 2000)))
            }
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        let (code, hint) = match &fault {
            Fault::Late { .. } => (Code::DeadlineExceeded, "allow more time"),
            Fault::Unreachable(_) | Fault::Lost(_) => (Code::ConnectionLost, "check that the server is running"),
            Fault::Refused { error, .. } => match error.as_str() {
                "session not created" => (Code::DeviceUnavailable, "check the capabilities, and the server's log"),
                "unknown command" | "unknown method" | "unsupported operation" => {
                    (Code::Unsupported, "a newer server may have it")
                }
                "timeout" | "script timeout" => (Code::DeadlineExceeded, "allow more time"),
                "unexpected alert open" => (Code::DialogOpen, "answer the dialog first"),
                "javascript error" => (Code::ScriptError, "correct the script"),
                "invalid argument" => (Code::InvalidArgs, "see the server's log"),
                _ => (Code::ConnectionLost, "see the server's log"),
            },
        };
        Error::new(code, fault.to_string()).hint(hint)
    }
}
