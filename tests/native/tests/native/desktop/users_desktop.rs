//! Attaching to an app on the user's desktop. A private desktop with two apps on it plays that part.

use std::sync::Arc;
use std::time::Duration;

use uiproof_core::{Claim, Code, Deadline, Delivery, Gesture, Launch, Lease, Operation, Route, Target};
use uiproof_desktop::{App, Device, PrivateDesktop};
use uiproof_engine::Engine;
use uiproof_support::Process;
use uiproof_tests_native::steps::*;

use super::{engine, gtk, timeout};

struct Desk {
    apps: Vec<Process>,
    device: Device,
    desktop: Arc<PrivateDesktop>,
}

impl Desk {
    fn new() -> Desk {
        let desktop = Arc::new(PrivateDesktop::start(&Launch::default(), timeout()).unwrap());
        Desk { apps: Vec::new(), device: Device::shared(desktop.clone()), desktop }
    }

    /// Starts an app as its user would, and attaches to it by name.
    fn attach(&mut self, version: u8, screen: &str) -> Engine {
        let mut command = self.desktop.command("sh");
        command.arg("-c").arg(format!("exec {}", gtk(version, screen).run.unwrap()));
        self.apps.push(Process::spawn_collecting(command).unwrap());
        let deadline = timeout();
        while !self.device.apps(deadline).unwrap().iter().any(|app| app.name == screen) {
            std::thread::yield_now();
        }
        let mut app = engine(&self.device, &App::attached(screen), &Launch::default(), Duration::from_secs(2)).unwrap();
        app.operate(Operation::Launch(None)).unwrap();
        app
    }

    /// Where the pointer is, and which window has the keyboard.
    fn pointer_and_focus(&self) -> String {
        let mut command = self.desktop.command("xdotool");
        command.args(["getmouselocation", "getwindowfocus"]);
        let output = uiproof_support::run(command, timeout()).unwrap();
        assert!(output.status.success(), "{output:?}");
        let printed = String::from_utf8(output.stdout).unwrap();
        printed.split_whitespace().filter(|word| !word.starts_with("window:")).collect()
    }
}

#[test]
#[ignore = "needs Xvfb, GTK and xdotool; scripts/test runs it"]
fn actions_move_no_pointer_take_no_focus_and_leave_the_app_running() {
    let mut desk = Desk::new();
    let mut app = desk.attach(3, "traps");
    desk.attach(3, "reference").ensure(text("Reference"), Claim::Visible).unwrap();
    let before = desk.pointer_and_focus();
    app.fill(textbox("Note"), "Grüße").unwrap();
    app.fill(named("Volume"), "40").unwrap();
    app.click(button("Count")).unwrap();
    app.ensure(text("Count: 1"), Claim::Visible).unwrap();
    let refusal = app.operate(Operation::Press("Enter".parse().unwrap())).unwrap_err();
    assert!(refusal.code == Code::Unsupported && refusal.hint.contains("headed"), "{refusal:?}");
    drop(app);
    assert_eq!(desk.pointer_and_focus(), before);
    assert!(desk.apps[0].try_wait().is_none());
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn gtk4_drops_no_repeated_press_and_each_route_is_named() {
    let mut desk = Desk::new();
    let mut watcher = desk.attach(4, "traps");
    for (headed, route, count) in [(false, Route::Accessibility, 3), (true, Route::Pointer, 6)] {
        let launch = Launch { headed, ..Launch::default() };
        let mut adapter = desk.device.open(&App::attached("traps"), &launch, timeout()).unwrap();
        adapter.operate(&Operation::Launch(None), timeout()).unwrap();
        let snapshot = &adapter.snapshot(timeout()).unwrap();
        let target = Target { snapshot, at: snapshot.find(&button("Count")).unwrap()[0], anchor: None, waive: None };
        // Straight to the adapter, with none of the engine's waiting between the presses.
        for _ in 0..3 {
            assert_eq!(adapter.gesture(target, &Gesture::CLICK, timeout()).unwrap(), Delivery::Sent(route));
        }
        watcher.ensure(text(&format!("Count: {count}")), Claim::Visible).unwrap();
    }
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn nothing_goes_through_a_modal_dialog() {
    let mut desk = Desk::new();
    let mut app = desk.attach(3, "traps");
    app.click(button("Open dialog")).unwrap();
    app.ensure(button("Close dialog"), Claim::Visible).unwrap();
    assert_eq!(app.fill(textbox("Note"), "through").unwrap_err().code, Code::TargetCovered);
    app.click(button("Close dialog")).unwrap();
    app.ensure(textbox("Note"), value("")).unwrap();
}

#[test]
#[ignore = "needs Xvfb and GTK; scripts/test runs it"]
fn an_app_that_dies_with_its_x_server_has_not_crashed() {
    let desk = Desk::new();
    let mut app = engine(&desk.device, &gtk(3, "traps"), &Launch::default(), Duration::ZERO).unwrap();
    app.operate(Operation::Launch(None)).unwrap();
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &format!("kill -KILL {}", desk.desktop.server_id())]);
    assert!(uiproof_support::run(command, timeout()).unwrap().status.success());
    assert_eq!(app.ensure(text("Nowhere"), Claim::Absent).unwrap_err().code, Code::ConnectionLost);
    assert_eq!(app.finish().verdict, uiproof_core::Verdict::Inconclusive);
}

#[test]
#[ignore = "needs Xvfb; scripts/test runs it"]
fn only_one_session_has_the_users_pointer() {
    let (desk, app, headed) = (Desk::new(), App::attached("any"), Launch { headed: true, ..Launch::default() });
    let first = desk.device.open(&app, &headed, timeout()).unwrap();
    let second = desk.device.open(&app, &headed, Deadline::after(Duration::from_millis(200)));
    assert_eq!(second.err().unwrap().code, Code::DeviceUnavailable);
    drop(first);
    desk.device.open(&app, &headed, timeout()).unwrap();
}

#[test]
#[ignore = "needs Xvfb; scripts/test runs it"]
fn headed_alone_does_not_choose_the_users_desktop() {
    let (device, headed) = (Device::lease(None, timeout()).unwrap(), Launch { headed: true, ..Launch::default() });
    assert_eq!(device.open(&gtk(3, "reference"), &headed, timeout()).unwrap().device().name, "private");
}
