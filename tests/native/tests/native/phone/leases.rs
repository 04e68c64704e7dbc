//! Pins and leases, and the check that users run on their own devices.

use std::process::Command;
use std::time::Duration;

use uiproof_core::{Code, Deadline, Launch, Lease, Platform};
use uiproof_phone::Source;
use uiproof_phone::android::{Adb, App};
use uiproof_support::{Process, run};
use uiproof_test_support::phones::{Android, Farm, Iphone, REFERENCE, SHOP};

use super::rig::{adb, code, timeout, xcode};

fn shop() -> App {
    App { package: SHOP.into(), ..App::default() }
}

#[test]
#[ignore = "needs adb and perl; scripts/test runs it"]
fn a_pin_that_no_device_fits_is_inconclusive() {
    let (android, iphone) = (Android::start(), Iphone::start());
    for pin in ["Pixel 9", "Android 13", "Pixel 8, Android 15"] {
        let error = adb(&android).lease(Some(pin), timeout()).err().unwrap();
        assert!(error.code == Code::DeviceUnavailable && error.message.contains("Pixel 8, Android 14"), "{error}");
    }
    adb(&android).lease(Some("pixel 8, android 14"), timeout()).unwrap();
    assert!(adb(&android).doctor(timeout()).iter().all(|finding| finding.fix.is_none()));
    assert_eq!(code(xcode(&iphone).lease(Some("iOS 18"), timeout())), Code::DeviceUnavailable);
    xcode(&iphone).lease(Some("iPhone 15, iOS 17"), timeout()).unwrap();
}

#[test]
fn a_farm_that_grants_another_device_is_inconclusive() {
    let farm = Farm::start(Platform::Android);
    let source = Source::<Adb>::Appium(format!("http://{}", farm.address()));
    let open = |pin, app| source.lease(Some(pin), timeout()).unwrap().open(&app, &Launch::default(), timeout());
    assert_eq!(code(open("Android 13", shop())), Code::DeviceUnavailable);
    assert_eq!(code(open("Pixel 8", App { apk: Some("a.apk".into()), ..shop() })), Code::InvalidConfig);
    assert_eq!(open("Pixel 8", shop()).unwrap().device().os, "Android 14");
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn leases_spread_over_the_phones_that_fit() {
    let mut android = Android::start();
    android.add_phone("Pixel 8");
    android.add_phone("Galaxy S24");
    let lease = |time| adb(&android).lease(Some("Pixel 8"), Deadline::after(Duration::from_secs(time)));
    let devices = [lease(60).unwrap(), lease(60).unwrap()];
    let sessions = devices.each_ref().map(|device| device.open(&shop(), &Launch::default(), timeout()).unwrap());
    assert_ne!(sessions[0].device().id, sessions[1].device().id);
    assert_eq!(code(devices[0].open(&shop(), &Launch::default(), timeout())), Code::DeviceUnavailable);
    // A session holds its phone until it has cleaned up.
    drop(devices);
    assert_eq!(code(lease(1)), Code::DeviceUnavailable);
    drop(sessions);
    lease(60).unwrap();
}

fn device_check(route: &str, env: Vec<(String, String)>, label: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_device-check"));
    command.args([route, REFERENCE, label]).envs(env);
    command
}

#[test]
#[ignore = "needs adb; scripts/test runs it"]
fn another_process_waits_for_the_lease() {
    let android = Android::start();
    let held = adb(&android).lease(None, timeout()).unwrap();
    let mut other = Process::spawn_collecting(device_check("android", android.env(), "Count")).unwrap();
    assert!(other.wait(Deadline::after(Duration::from_secs(2))).is_none() && other.lines().tail(9).is_empty());
    drop(held);
    assert!(other.wait(timeout()).unwrap().success(), "{}", other.lines().tail(20));
}

#[test]
#[ignore = "needs adb and perl; scripts/test runs it"]
fn the_device_check_passes_and_can_fail() {
    let (android, iphone) = (Android::start(), Iphone::start());
    for (route, env, label, passes) in [("ios", iphone.env(), "Count", true), ("android", android.env(), "Twin", false)]
    {
        let output = run(device_check(route, env, label), Deadline::after(Duration::from_secs(120))).unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert_eq!((output.status.success(), printed.contains("stayed the same")), (passes, !passes), "{printed}");
    }
}
