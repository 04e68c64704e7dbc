//! A flow's JavaScript, in QuickJS. One interpreter reads the flow, and evaluates what depends on its variables alone.
//! Another lasts for a run, and holds `output`.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use rquickjs::context::EvalOptions;
use rquickjs::{Coerced, Context, Ctx, Exception, Function, Persistent, Runtime, Value};
use uiproof_core::text::{printable, shorten};
use uiproof_core::{Code, Error, Platform, Result};

use super::http::Http;
use crate::script::{invalid, unsupported};
use crate::variables::{UNKNOWN, Variables, sounds_secret};

const MAX_MEMORY: usize = 64 << 20;
const MAX_STACK: usize = 512 << 10;
const MAX_LOG_LINES: usize = 50;
/// QuickJS asks whether to stop about every 10,000 steps. After this many times, the rest is left for the run.
const MAX_TICKS_WHILE_LOADING: u32 = 500;
/// A shorter value under a key such as `pin` would also hide unrelated text.
const MIN_SECRET_BYTES: usize = 4;
const GLOBALS: &str = "uiproof-globals.js";

/// What a script and the flow around it both see.
#[derive(Default)]
pub(super) struct Shared {
    /// `None` while the flow is only being read.
    http: Option<Http>,
    variables: Arc<Variables>,
    /// The values of the variables that only the run knows, by the mark that stands for each.
    pub values: HashMap<String, String>,
    pub copied: Option<String>,
    pub log: Vec<String>,
    /// The secrets that scripts have put into `output`, and that the engine has yet to be told of.
    pub secrets: Vec<String>,
    /// Whether something was asked for that only the run knows.
    pub deferred: bool,
    ticks: u32,
    /// Why the script must stop. Its own `catch` cannot undo that.
    stopped: Option<Error>,
    /// What each promise that nothing has caught was rejected with.
    rejections: Vec<String>,
}

impl Shared {
    fn defer(&mut self) -> Error {
        self.deferred = true;
        unsupported("this, before the flow runs,")
    }

    /// A variable's value. While the flow is read, that of one which only the run knows is its mark.
    pub fn variable(&mut self, variables: &Variables, name: &str) -> Option<String> {
        match variables.get(name)? {
            mark if mark.starts_with(UNKNOWN) && self.http.is_some() => self.values.get(mark).cloned(),
            value => {
                self.deferred |= value.starts_with(UNKNOWN);
                Some(value.to_owned())
            }
        }
    }

    /// Answers a call of `host` in globals.js.
    fn answer(&mut self, what: &str, text: String) -> Result<Option<String>> {
        match (what, &self.http) {
            ("variable", http) => {
                let is_loading = http.is_none();
                return match self.variable(&self.variables.clone(), &text) {
                    Some(value) if is_loading && value.starts_with(UNKNOWN) => Err(self.defer()),
                    value => Ok(value),
                };
            }
            ("unsupported", _) => return Err(unsupported(text)),
            ("output", _) => {
                let texts: Vec<(String, String)> = serde_json::from_str(&text).unwrap_or_default();
                let secrets =
                    texts.into_iter().filter(|(key, text)| sounds_secret(key) && text.len() >= MIN_SECRET_BYTES);
                self.secrets.extend(secrets.map(|(_, text)| text));
            }
            (_, None) => return Err(self.defer()),
            ("http", Some(http)) => return http.send(&text).map(Some),
            ("copied", _) => return Ok(self.copied.clone()),
            ("copy", _) => self.copied = Some(text),
            _ if self.log.len() < MAX_LOG_LINES => self.log.push(text),
            _ => {}
        }
        Ok(None)
    }

    fn must_stop(&mut self) -> bool {
        self.ticks = self.ticks.saturating_add(1);
        let reason = match &self.http {
            Some(http) => http.deadline.passed().then(out_of_time),
            None => (self.ticks > MAX_TICKS_WHILE_LOADING).then(|| self.defer()),
        };
        self.stopped = self.stopped.take().or(reason);
        self.stopped.is_some()
    }
}

pub(super) fn out_of_time() -> Error {
    Error::new(Code::DeadlineExceeded, "the time ran out in the flow's JavaScript")
        .hint("look for a loop that never ends, or raise the time with --deadline")
}

/// The fields are dropped in this order, and no value may outlive its context.
struct Interpreter {
    tidy_up: Persistent<Function<'static>>,
    context: Context,
}

/// The JavaScript of one flow. The interpreter starts when it is first needed.
pub(crate) struct JavaScript {
    platform: Platform,
    interpreter: OnceCell<rquickjs::Result<Interpreter>>,
    pub(super) shared: Rc<RefCell<Shared>>,
}

impl JavaScript {
    /// With `http` it is for a run, and without it for reading the flow.
    pub(super) fn new(platform: Platform, http: Option<Http>) -> Rc<JavaScript> {
        let shared = Rc::new(RefCell::new(Shared { http, ..Shared::default() }));
        Rc::new(JavaScript { platform, interpreter: OnceCell::new(), shared })
    }

    pub(super) fn is_loading(&self) -> bool {
        self.shared.borrow().http.is_none()
    }

    /// What `read` gives, and whether it asked for something that only the run knows.
    pub(super) fn watch<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<(T, bool)> {
        let before = std::mem::take(&mut self.shared.borrow_mut().deferred);
        let result = read();
        let deferred = std::mem::replace(&mut self.shared.borrow_mut().deferred, before);
        result.map(|value| (value, deferred))
    }

    fn interpreter(&self) -> Result<&Interpreter> {
        self.interpreter.get_or_init(|| self.start()).as_ref().map_err(|cause| {
            Error::new(Code::ScriptError, format!("the JavaScript engine did not start: {cause}"))
                .hint("free some memory")
        })
    }

    fn start(&self) -> rquickjs::Result<Interpreter> {
        let runtime = Runtime::new()?;
        runtime.set_memory_limit(MAX_MEMORY);
        runtime.set_max_stack_size(MAX_STACK);
        let context = Context::full(&runtime)?;
        let shared = self.shared.clone();
        let host = move |ctx: Ctx<'_>, what: String, text: String| {
            let answer = shared.borrow_mut().answer(&what, text);
            answer.map_err(|error| {
                let thrown = Exception::throw_message(&ctx, &error.message);
                // A request that failed is the script's to handle. A refusal is not.
                if error.code != Code::ScriptError {
                    shared.borrow_mut().stopped.get_or_insert(error);
                }
                thrown
            })
        };
        let tidy_up = context.with(|ctx| {
            let install: Function = eval(&ctx, format!("({})", include_str!("globals.js")), GLOBALS)?.get()?;
            let arguments = (Function::new(ctx.clone(), host)?, self.platform.as_str(), self.is_loading());
            install.call::<_, Function>(arguments).map(|tidy_up| Persistent::save(&ctx, tidy_up))
        })?;
        let shared = self.shared.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || shared.borrow_mut().must_stop())));
        let shared = self.shared.clone();
        runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, _, reason, is_caught| {
            // A promise's `catch` may be attached after it was rejected.
            let (reason, rejections) = (describe(&ctx, &reason), &mut shared.borrow_mut().rejections);
            match rejections.iter().position(|known| *known == reason).or(rejections.len().checked_sub(1)) {
                Some(at) if is_caught => drop(rejections.remove(at)),
                _ => rejections.extend((!is_caught).then_some(reason)),
            }
        })));
        Ok(Interpreter { tidy_up, context })
    }

    /// Refuses what is not JavaScript, without running any of it.
    pub(super) fn check_syntax(&self, code: &str, file: &str) -> Result<()> {
        self.interpreter()?.context.with(|ctx| {
            // The `throw` comes first, so nothing runs even if the code closes a brace that it never opened.
            let _ = eval(&ctx, format!("throw 0; (function () {{ {code}\n}})"), file);
            match ctx.catch() {
                thrown if thrown.as_int() == Some(0) => Ok(()),
                thrown => {
                    Err(invalid(format!("this is not JavaScript: {}", describe(&ctx, &thrown))).hint("correct it"))
                }
            }
        })
    }

    /// Runs a script file.
    pub(super) fn run(&self, code: &str, file: &str, variables: &Arc<Variables>) -> Result<()> {
        self.execute(format!("(function () {{ {code}\n}})(), undefined"), file, variables, false).map(drop)
    }

    /// The value of an expression as text, or `None` for `null` and `undefined`. A promise is waited for.
    /// While the flow is read, one that needs the run gives [`UNKNOWN`].
    pub(super) fn evaluate(&self, code: &str, variables: &Arc<Variables>, as_text: bool) -> Result<Option<String>> {
        let source = format!("(function () {{ return eval({}) }})()", serde_json::Value::from(code));
        match self.watch(|| Ok(self.execute(source, GLOBALS, variables, as_text)))? {
            (result, false) => result,
            (_, true) => {
                self.shared.borrow_mut().deferred = true;
                Ok(Some(UNKNOWN.into()))
            }
        }
    }

    fn execute(&self, source: String, file: &str, variables: &Arc<Variables>, as_text: bool) -> Result<Option<String>> {
        let Interpreter { tidy_up, context } = self.interpreter()?;
        self.shared.borrow_mut().variables = variables.clone();
        let (result, stopped) = context.with(|ctx| {
            let run = || {
                let value = eval(&ctx, source, file)?;
                if let Err(error) = ctx.drain_jobs() {
                    return Err(ctx.throw(error.into_value(&ctx)?));
                }
                let value = match value.as_promise() {
                    Some(promise) => promise.result().ok_or(rquickjs::Error::WouldBlock)??,
                    None => value,
                };
                let has_text = as_text && !value.is_null() && !value.is_undefined();
                has_text.then(|| value.get::<Coerced<String>>().map(|text| text.0)).transpose()
            };
            let result = run().map_err(|error| match error {
                rquickjs::Error::Exception => describe(&ctx, &ctx.catch()),
                rquickjs::Error::WouldBlock => "a promise that never settles".to_owned(),
                error => error.to_string(),
            });
            let stopped = self.shared.borrow_mut().stopped.take();
            if tidy_up.clone().restore(&ctx).and_then(|tidy_up| tidy_up.call::<_, ()>(())).is_err() {
                ctx.catch();
            }
            (result, stopped)
        });
        let mut shared = self.shared.borrow_mut();
        let rejection = std::mem::take(&mut shared.rejections).into_iter().next();
        match (stopped.or(shared.stopped.take()), result, rejection) {
            (Some(error), ..) => Err(error),
            (None, Err(cause), _) | (None, Ok(_), Some(cause)) => Err(thrown(&cause)),
            (None, Ok(value), None) => Ok(value),
        }
    }
}

fn eval<'js>(ctx: &Ctx<'js>, source: String, file: &str) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    options.filename = Some(file.to_owned());
    ctx.eval_with_options(source, options)
}

/// What was thrown, and where in a script file.
fn describe(ctx: &Ctx<'_>, thrown: &Value<'_>) -> String {
    let words = thrown.get::<Coerced<String>>().map(|text| text.0).unwrap_or_else(|_| {
        ctx.catch();
        "an error that has no words".to_owned()
    });
    let stack = thrown.as_exception().and_then(Exception::stack).unwrap_or_default();
    let places = stack.lines().map(|frame| frame.trim().trim_start_matches("at "));
    let places = places.map(|frame| frame.split_once(" (").map_or(frame, |(_, place)| place.trim_end_matches(')')));
    let mut places =
        places.filter(|place| place.contains(':') && !place.starts_with(['<']) && !place.contains(GLOBALS));
    let place = places.next().and_then(|place| place.rsplit_once(':')).map(|(line, _)| format!(" at {line}"));
    words + &place.unwrap_or_default()
}

fn thrown(cause: &str) -> Error {
    // With no memory left even for the error, QuickJS throws null.
    if cause.starts_with("InternalError: out of memory") || cause == "null" {
        let message = format!("the flow's JavaScript needs more than {} MiB", MAX_MEMORY >> 20);
        return Error::new(Code::LimitExceeded, message).hint("keep less in `output`");
    }
    Error::new(Code::ScriptError, format!("the flow's JavaScript threw {}", printable(&shorten(cause, 2000))))
        .hint("correct the script, or the data that it works on")
}
