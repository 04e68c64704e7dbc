//! A stand-in phone, reached by one of the five routes.

use std::any::Any;
use std::time::Duration;

use uiproof_core::{Adapter, Code, Deadline, Launch, Lease, Operation, Platform, Result};
use uiproof_engine::{Engine, Settings};
use uiproof_phone::{Source, android, ios};
use uiproof_test_support::phones::{Android, Farm, Iphone, Phone};
use uiproof_tests_native::steps::Steps;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Dump,
    Server,
    Wda,
    AndroidFarm,
    IosFarm,
}

/// Makes a test of each function that takes a [`Rig`].
macro_rules! on_every_route {
    ($($test:ident),* $(,)?) => {
        mod on_every_route {
            use $crate::phone::rig::Route::*;
            $(
                #[test]
                #[ignore = "needs adb and perl; scripts/test runs it"]
                fn $test() { $crate::phone::rig::on_routes(&[Dump, Server, Wda, AndroidFarm, IosFarm], super::$test) }
            )*
        }
    };
}
pub(crate) use on_every_route;

/// These tests mostly wait for quiet windows, so the routes run at once. A panic's thread is named for its route.
pub fn on_routes(routes: &[Route], test: impl Fn(&Rig) + Sync) {
    std::thread::scope(|scope| {
        for route in routes {
            let thread = std::thread::Builder::new().name(format!("{route:?}"));
            thread.spawn_scoped(scope, || test(&Rig::start(*route))).unwrap();
        }
    });
}

pub fn timeout() -> Deadline {
    Deadline::after(Duration::from_secs(60))
}

/// The code of a result that must be an error.
#[track_caller]
pub fn code<T>(result: Result<T>) -> Code {
    result.err().expect("an error").code
}

pub fn adb(android: &Android) -> Source<android::Adb> {
    Source::Local(android::Adb(android.address()))
}

pub fn xcode(iphone: &Iphone) -> Source<ios::Xcode> {
    Source::Local(ios::Xcode { xcrun: iphone.xcrun(), wda: Some(ios::Wda::Running(iphone.agent_url())) })
}

pub fn engine(adapter: Box<dyn Adapter>) -> Engine {
    let time = Duration::from_secs(3);
    Engine::new(adapter, Settings { check_time: time, action_time: time, ..Settings::default() })
}

enum Leased {
    Android(android::Device),
    Ios(ios::Device),
}

pub struct Rig {
    pub route: Route,
    pub phone: Phone,
    device: Leased,
    _stand_in: Box<dyn Any>,
}

impl Rig {
    pub fn start(route: Route) -> Rig {
        let android = |source: Source<android::Adb>| Leased::Android(source.lease(None, timeout()).unwrap());
        let ios = |source: Source<ios::Xcode>| Leased::Ios(source.lease(None, timeout()).unwrap());
        let (phone, device, stand_in): (_, _, Box<dyn Any>) = match route {
            Route::Dump | Route::Server => {
                let stand_in = Android::start();
                if route == Route::Server {
                    let packages = ["io.appium.uiautomator2.server", "io.appium.uiautomator2.server.test"];
                    stand_in.phone.state().installed.extend(packages.map(String::from));
                }
                (stand_in.phone.clone(), android(adb(&stand_in)), Box::new(stand_in))
            }
            Route::Wda => {
                let stand_in = Iphone::start();
                (stand_in.phone.clone(), ios(xcode(&stand_in)), Box::new(stand_in))
            }
            Route::AndroidFarm => {
                let farm = Farm::start(Platform::Android);
                (farm.phone.clone(), android(Source::Appium(format!("http://{}", farm.address()))), Box::new(farm))
            }
            Route::IosFarm => {
                let farm = Farm::start(Platform::Ios);
                (farm.phone.clone(), ios(Source::Appium(format!("http://{}", farm.address()))), Box::new(farm))
            }
        };
        Rig { route, phone, device, _stand_in: stand_in }
    }

    pub fn is_android(&self) -> bool {
        matches!(self.device, Leased::Android(_))
    }

    pub fn is_farm(&self) -> bool {
        matches!(self.route, Route::AndroidFarm | Route::IosFarm)
    }

    pub fn open_under(&self, id: &str, launch: &Launch) -> Result<Box<dyn Adapter>> {
        match &self.device {
            Leased::Android(device) => {
                let uiautomator2 = self.route == Route::Server;
                device.open(&android::App { package: id.into(), uiautomator2, ..Default::default() }, launch, timeout())
            }
            Leased::Ios(device) => {
                device.open(&ios::App { bundle: id.into(), ..Default::default() }, launch, timeout())
            }
        }
    }

    pub fn open(&self, id: &str) -> Box<dyn Adapter> {
        self.open_under(id, &Launch::default()).unwrap()
    }

    pub fn launch(&self, id: &str) -> Engine {
        let mut engine = engine(self.open(id));
        engine.operate(Operation::Launch(None)).unwrap();
        engine
    }

    /// The input that has reached the phone since the last call.
    pub fn inputs(&self) -> Vec<String> {
        std::mem::take(&mut self.phone.state().inputs)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let complaints = self.phone.state().complaints.clone();
        assert!(complaints.is_empty() || std::thread::panicking(), "the phone did not understand {complaints:?}");
    }
}
