//! The WebDriver servers: WebDriverAgent, the UiAutomator2 server, and Appium in front of either.

use std::io::{self, Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use uiproof_core::{Platform, Point, Rect};

use super::apps::Kind;
use super::model::{Fault, Model, Phone, SCALE, SCREEN, STATUS_BAR};
use super::net::{Listener, serve_http};
use super::{dump, picture, source};

/// A value, or a status, an error and a message.
type Answer = Result<Value, (u16, &'static str, String)>;

const DONE: Answer = Ok(Value::Null);

pub(crate) fn listen(phone: &Phone, appium: bool) -> Listener {
    let phone = phone.clone();
    Listener::start(move |stream| serve(&phone, appium, stream))
}

pub(crate) fn serve(phone: &Phone, appium: bool, stream: impl Read + Write) -> io::Result<()> {
    serve_http(stream, |request, body| {
        let mut model = phone.state();
        let answer = route(&mut model, appium, request, &body);
        let reads = request.contains("/source") || body["script"] == "mobile: source";
        let cut = model.platform == Platform::Ios && reads && model.strikes(Fault::CutTree);
        if cut || (request.ends_with("/actions") && model.strikes(Fault::LostAnswer)) {
            return None;
        }
        Some(match answer {
            Ok(value) => (200, json!({"value": value, "sessionId": format!("s{}", model.session.0)})),
            Err((status, error, message)) => {
                (status, json!({"value": {"error": error, "message": message, "traceback": ""}}))
            }
        })
    })
}

fn unknown(model: &mut Model, what: &str) -> Answer {
    model.complaints.push(format!("unknown command {what}"));
    Err((404, "unknown command", what.into()))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn route(model: &mut Model, appium: bool, request: &str, body: &Value) -> Answer {
    let wda = model.platform == Platform::Ios && !appium;
    let (method, path) = request.split_once(' ').unwrap_or_default();
    let Some(rest) = path.strip_prefix("/session/") else {
        return match request {
            "GET /status" => Ok(json!({"ready": true, "os": {"version": "17.5"}})),
            "POST /session" => new_session(model, appium, &body["capabilities"]["alwaysMatch"]),
            "GET /wda/device/info" if wda => {
                let style = if model.setting("appearance") == "dark" { "dark" } else { "light" };
                let simulator = model.setting("hardware").is_empty();
                let name = if simulator { "iPhone 15" } else { "iPhone" };
                Ok(
                    json!({"name": name, "isSimulator": simulator, "userInterfaceStyle": style, "currentLocale": "en_US", "timeZone": "GMT"}),
                )
            }
            "POST /wda/homescreen" if wda => {
                model.key(3);
                DONE
            }
            _ => unknown(model, request),
        };
    };
    let (id, command) = rest.split_once('/').unwrap_or((rest, ""));
    if id != format!("s{}", model.session.0) {
        return Err((404, "invalid session id", "Session does not exist".into()));
    }
    let request = format!("{method} /{command}");
    match request.as_str() {
        "POST /execute/sync" if appium => extension(model, text(&body["script"]), &body["args"][0]),
        "POST /back" if appium => {
            model.key(4);
            DONE
        }
        _ if command.starts_with("wda/") && wda => agents_own(model, &request, body),
        "GET /source?format=json" if wda => ios_source(model),
        "GET /source" if model.platform == Platform::Android => Ok(dump::xml(model, true).into()),
        "POST /appium/device/press_keycode" => {
            model.key(body["keycode"].as_u64().unwrap_or(0));
            DONE
        }
        "POST /appium/device/set_clipboard" => set_clipboard(model, body),
        _ => standard(model, &request, body),
    }
}

fn new_session(model: &mut Model, appium: bool, wanted: &Value) -> Answer {
    end_session(model);
    model.ends_with_session =
        wanted["bundleId"].as_str().filter(|_| wanted["shouldTerminateApp"] != false).map(str::to_owned);
    let bundle = wanted["bundleId"]
        .as_str()
        .or(wanted["appium:bundleId"].as_str().filter(|_| wanted["appium:autoLaunch"] != false));
    if let Some(bundle) = bundle {
        if wanted["forceAppLaunch"] != false {
            model.stop(bundle);
        }
        model.launch(bundle);
    }
    (model.session, model.driver_settings) = ((model.session.0 + 1, bundle.map(str::to_owned)), Value::Null);
    let granted = match model.platform {
        _ if !appium => json!({}),
        Platform::Ios => json!({"deviceName": "iPhone 15", "platformVersion": "17.5", "udid": "FARM-1"}),
        _ => json!({"deviceName": "farm-1", "deviceModel": "Pixel 8", "platformVersion": "14", "deviceUDID": "farm-1"}),
    };
    Ok(json!({"sessionId": format!("s{}", model.session.0), "capabilities": granted}))
}

fn end_session(model: &mut Model) {
    if let Some(bundle) = model.ends_with_session.take() {
        model.stop(&bundle);
    }
    model.session = (model.session.0 + 1, None);
}

fn ios_source(model: &mut Model) -> Answer {
    needs_app(model)?;
    let tree = source::json(model);
    if model.strikes(Fault::CrashAfterTree) {
        model.app = None;
    }
    Ok(tree)
}

fn dismiss_keyboard(model: &mut Model) -> Answer {
    if model.keyboard && model.strikes(Fault::NoDoneKey) {
        return Err((400, "invalid element state", "the keyboard stayed".into()));
    }
    Ok(std::mem::take(&mut model.keyboard).into())
}

/// Every command of WebDriverAgent that looks at the app fails once it has died.
fn needs_app(model: &Model) -> Answer {
    match model.session.1.as_ref().filter(|_| model.app.is_none()) {
        Some(bundle) => {
            let message =
                format!("The application under test with bundle id '{bundle}' is not running, possibly crashed");
            Err((400, "invalid element state", message))
        }
        None => DONE,
    }
}

fn standard(model: &mut Model, request: &str, body: &Value) -> Answer {
    let widgets = model.widgets();
    let focused = widgets.iter().find(|widget| widget.focused);
    let slider = widgets.iter().find(|widget| widget.kind == Kind::Slider);
    let dialog: Vec<_> = widgets.iter().filter(|widget| widget.in_dialog).collect();
    match (request, focused) {
        ("DELETE /", _) => end_session(model),
        ("POST /appium/settings", _) => model.driver_settings = body["settings"].clone(),
        ("POST /orientation", _) => {
            drop(model.settings.insert("orientation".into(), text(&body["orientation"]).into()))
        }
        ("POST /actions", _) if body["actions"][1].is_object() => two_fingers(model, &body["actions"]),
        ("POST /elements", _)
            if ["android.widget.SeekBar", "XCUIElementTypeSlider"].contains(&text(&body["value"])) =>
        {
            return Ok(slider.iter().map(|_| json!({"element-6066-11e4-a52e-4f735466cecf": "slider"})).collect());
        }
        ("GET /element/slider/rect", _) => {
            let Rect { x, y, width, height } = slider.map(|slider| slider.area).unwrap_or_default();
            let unit = unit(model);
            return Ok(source::rect(Rect::new(x * unit, y * unit, width * unit, height * unit)));
        }
        ("POST /element/slider/value", _) => {
            // iOS takes a share of the slider's length, and Android a number in its range.
            let range = if model.platform == Platform::Ios { 10.0 } else { 1.0 };
            let wanted: f64 = text(&body["text"]).parse().unwrap_or_default();
            model.app.iter_mut().for_each(|app| app.volume = (wanted * range).round().clamp(0.0, 10.0));
        }
        ("POST /actions", _) => actions(model, &body["actions"][0]["actions"]),
        ("GET /screenshot", _) => return Ok(BASE64.encode(picture::png(model)).into()),
        ("GET /element/active", None) => {
            return needs_app(model).and(Err((404, "no such element", "no element has the focus".into())));
        }
        ("GET /element/active", _) => return Ok(json!({"element-6066-11e4-a52e-4f735466cecf": "focused"})),
        ("GET /element/focused/rect", Some(field)) => return Ok(source::rect(field.area)),
        ("POST /element/focused/clear", Some(_)) => model.edit("clear", String::clear),
        ("POST /element/focused/value", Some(field)) => {
            let (sets, typed) = (model.platform == Platform::Android, text(&body["text"]));
            model.edit("text", |held| {
                // Android's server adds to what it reads from the field, bullets and all.
                if sets {
                    *held = if body["replace"] == true { String::new() } else { field.value.clone() };
                }
                held.push_str(typed);
            });
            if sets && typed.ends_with("\\n") {
                model.key(66);
            }
        }
        ("GET /alert/text" | "POST /alert/accept" | "POST /alert/dismiss", _) if dialog.is_empty() => {
            return Err((404, "no such alert", "no alert is open".into()));
        }
        ("GET /alert/text", _) => return Ok(dialog[0].label.as_str().into()),
        ("POST /alert/accept", _) => model.activate(dialog[dialog.len() - 1]),
        ("POST /alert/dismiss", _) => model.activate(dialog[1]),
        _ => return unknown(model, request),
    }
    DONE
}

/// How many of a server's units make a point.
fn unit(model: &Model) -> f64 {
    if model.platform == Platform::Android { SCALE } else { 1.0 }
}

/// Notes what a gesture recogniser would make of two fingers.
fn two_fingers(model: &mut Model, fingers: &Value) {
    let path = |finger: usize| -> Vec<(f64, f64)> {
        let steps = fingers[finger]["actions"].as_array().into_iter().flatten();
        steps.filter_map(|step| step["x"].as_f64().zip(step["y"].as_f64())).collect()
    };
    let (one, other) = (path(0), path(1));
    let pose = |at: usize| {
        let ((ax, ay), (bx, by)) = (one[at], other[at]);
        ((ax - bx).hypot(ay - by), (ay - by).atan2(ax - bx).to_degrees(), (ax + bx) / 2.0)
    };
    let (start, end) = (pose(0), pose(one.len() - 1));
    let (scale, turn, right) = (end.0 / start.0, (end.1 - start.1).round() + 0.0, (end.2 - start.2).round() + 0.0);
    model.inputs.push(format!("two fingers: scale {scale:.1}, turn {turn}, right {right}"));
}

fn actions(model: &mut Model, steps: &Value) {
    let unit = unit(model);
    let (mut at, mut down, mut millis) = (Point::default(), Point::default(), 0);
    for step in steps.as_array().into_iter().flatten() {
        millis += step["duration"].as_u64().unwrap_or(0);
        match (text(&step["type"]), step["x"].as_i64().zip(step["y"].as_i64())) {
            ("pointerMove", Some((x, y))) => at = Point { x: x as f64 / unit, y: y as f64 / unit },
            ("pointerDown", _) => (down, millis) = (at, 0),
            ("pointerUp", _) => model.stroke(down, at, millis),
            ("pause", _) => {}
            _ => model.complaints.push(format!("bad action {step}")),
        }
    }
}

fn set_clipboard(model: &mut Model, body: &Value) -> Answer {
    model.clipboard = String::from_utf8_lossy(&BASE64.decode(text(&body["content"])).unwrap_or_default()).into();
    DONE
}

/// XCUIApplicationState, which Appium uses on Android too.
fn app_state(model: &Model, id: &str) -> Answer {
    Ok(if model.running() != Some(id) {
        1
    } else if model.in_front {
        4
    } else {
        3
    }
    .into())
}

fn terminate(model: &mut Model, id: &str) -> Answer {
    model.stop(id);
    model.session.1 = None;
    Ok(true.into())
}

fn agents_own(model: &mut Model, request: &str, body: &Value) -> Answer {
    match request {
        "POST /wda/apps/terminate" => terminate(model, text(&body["bundleId"])),
        "POST /wda/apps/activate" if model.launch(text(&body["bundleId"])) => DONE,
        "POST /wda/apps/state" => app_state(model, text(&body["bundleId"])),
        "POST /wda/keys" => {
            let erases = body["value"] == json!(["\u{8}"]);
            model.edit(&format!("keys {}", body["value"]), |held| _ = erases.then(|| held.pop()));
            DONE
        }
        "POST /wda/keyboard/dismiss" => dismiss_keyboard(model),
        "POST /wda/setPasteboard" => set_clipboard(model, body),
        "POST /wda/getPasteboard" => Ok(BASE64.encode(&model.clipboard).into()),
        "GET /wda/activeAppInfo" => {
            needs_app(model)?;
            let app = model.front().filter(|_| !source::shows_system_alert(model));
            Ok(json!({"bundleId": app.map_or("com.apple.springboard", |app| &app.id), "pid": model.pid}))
        }
        "GET /wda/screen" => {
            Ok(json!({"screenSize": source::rect(SCREEN), "statusBarSize": source::rect(STATUS_BAR), "scale": SCALE}))
        }
        _ => unknown(model, request),
    }
}

/// Appium's `mobile:` commands.
fn extension(model: &mut Model, script: &str, args: &Value) -> Answer {
    let ios = model.platform == Platform::Ios;
    let id = text(&args[if ios { "bundleId" } else { "appId" }]);
    match script.strip_prefix("mobile: ").unwrap_or_default() {
        "source" if ios && args["format"] == "json" => ios_source(model),
        "activateApp" if model.launch(id) => DONE,
        "deepLink" if model.open_link(text(&args["url"])) => DONE,
        "terminateApp" if !id.is_empty() => {
            model.stop(id);
            DONE
        }
        "queryAppState" => app_state(model, id),
        "clearApp" if !id.is_empty() => {
            model.wipe(id);
            DONE
        }
        "hideKeyboard" => dismiss_keyboard(model),
        "pressKey" if !ios => {
            model.key(args["keycode"].as_u64().unwrap_or(0));
            DONE
        }
        "pressButton" if ios && args["name"] == "home" => {
            model.key(3);
            DONE
        }
        _ => unknown(model, script),
    }
}
