//! Opens sessions in our own Chromium. A new context and its first page take over 100 ms, so while one session runs,
//! the next is opened ahead of time.

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::Duration;

use serde_json::json;
use uiproof_core::{Deadline, Event, Result, locked};

use super::blocking_proxy;
use super::context::{Conditions, Context};
use super::launch::Browser;
use super::session::Session;
use crate::connection::text;
use crate::opening::{CHROMIUM_OBSERVES, Opened, Screen, Wanted};
use crate::script::Scripts;

const SPARE_TIMEOUT: Duration = Duration::from_secs(60);

/// A session that nobody has used yet. It lives in the shared browser, and so ends with this process.
struct Spare {
    conditions: Conditions,
    browser: Arc<Browser>,
    /// Gives the session once it is open. Dropping this closes it.
    session: mpsc::Receiver<Result<Session>>,
}

/// The conditions of the last session, and the one spare session.
static AHEAD: Mutex<(Option<Conditions>, Option<Spare>)> = Mutex::new((None, None));

/// Gives a fresh context with one blank tab.
pub(crate) fn open(screen: Screen, wanted: &Wanted<'_>) -> Result<Opened> {
    let Wanted { scripts, launch, deadline, .. } = *wanted;
    let (browser, conditions) = (Browser::shared(launch.headed, deadline)?, Conditions::new(screen, wanted));
    // A spare window would be in a person's way.
    let spare = if launch.headed { None } else { swap_spare(&browser, scripts, &conditions) };
    let ready = spare.and_then(|spare| spare.session.recv_timeout(deadline.left()).ok()?.ok());
    // Its process may have been killed while it waited.
    let session = match ready.filter(|session| session.current_tab().is_ok()) {
        Some(session) => session,
        None => open_context(browser.clone(), scripts, conditions, deadline)?,
    };
    Ok(Opened::new(session, browser.product.clone(), CHROMIUM_OBSERVES))
}

/// Takes the spare session if it has these conditions, and begins the next one if they have now been asked for twice.
/// So a process with a single session, as under nextest, never pays for a spare one.
fn swap_spare(browser: &Arc<Browser>, scripts: &Scripts, conditions: &Conditions) -> Option<Spare> {
    let (last, slot) = &mut *locked(&AHEAD);
    slot.take_if(|spare| !Arc::ptr_eq(&spare.browser, browser));
    let taken = slot.take_if(|spare| spare.conditions == *conditions);
    if last.replace(conditions.clone()).as_ref() == Some(conditions) || taken.is_some() {
        let (sender, session) = mpsc::channel();
        *slot = Some(Spare { conditions: conditions.clone(), browser: browser.clone(), session });
        let (browser, scripts, conditions) = (browser.clone(), scripts.clone(), conditions.clone());
        let deadline = Deadline::after(SPARE_TIMEOUT);
        std::thread::spawn(move || drop(sender.send(open_context(browser, &scripts, conditions, deadline))));
    }
    taken
}

fn open_context(
    browser: Arc<Browser>,
    scripts: &Scripts,
    conditions: Conditions,
    deadline: Deadline,
) -> Result<Session> {
    let mut options = json!({ "disposeOnDetach": true });
    // The proxy must listen before the context that it reports to exists.
    let context_id = Arc::new(OnceLock::<String>::new());
    let mut proxy = None;
    if let Some(domains) = conditions.domains.as_ref().filter(|domains| !domains.navigation_only) {
        let (connection, id) = (browser.connection.clone(), context_id.clone());
        let started = proxy.insert(blocking_proxy::start(move |url| {
            connection.with(|all| all.by_id.get_mut(id.get()?).map(|context| context.report(Event::Blocked(url))));
        })?);
        options["proxyServer"] = format!("http://{}", started.address).into();
        options["proxyBypassList"] = blocking_proxy::bypass_list(domains).into();
    }
    let created = browser.connection.call("Target.createBrowserContext", options, deadline)?;
    let id = context_id.get_or_init(|| text(&created["browserContextId"]).to_owned()).clone();
    let mut session = Session::new(browser, id, Context::new(scripts, conditions), proxy);
    session.open_tab(deadline)?;
    session.prepare(deadline).map(|()| session)
}
