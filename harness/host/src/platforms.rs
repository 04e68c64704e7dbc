//! The adapters that are compiled in, behind one type.

use std::sync::Arc;

use serde::Deserializer;
use serde_json::json;
#[allow(unused_imports, reason = "unused when no platform is compiled in")]
use uiproof_core::Lease;
use uiproof_core::{Adapter, Code, Deadline, DeviceInfo, Error, Finding, Launch, Platform, Result};
#[cfg(feature = "android")]
use uiproof_phone::android;
#[cfg(feature = "ios")]
use uiproof_phone::ios;

macro_rules! platforms {
    ($($platform:ident $feature:literal $adapter:ident,)*) => {
        /// An adapter's own settings for an app.
        #[derive(Clone)]
        pub(crate) enum AdapterApp {
            $(#[cfg(feature = $feature)] $platform(Arc<$adapter::App>),)*
            /// For a platform that is not compiled in, so that one config serves every build.
            Unread,
        }

        enum Leased {
            $(#[cfg(feature = $feature)] $platform($adapter::Device),)*
        }

        #[allow(unreachable_patterns, unreachable_code, unused_variables, reason = "it depends on the features")]
        const _: () = {
            impl AdapterApp {
                pub fn read<'de, D: Deserializer<'de>>(platform: Platform, from: D) -> Result<Self, D::Error> {
                    Ok(match platform {
                        $(#[cfg(feature = $feature)]
                        Platform::$platform => Self::$platform(Arc::new(serde::Deserialize::deserialize(from)?)),)*
                        _ => Self::Unread,
                    })
                }
            }

            impl Leased {
                fn take(platform: Platform, wanted: Option<&str>, deadline: Deadline) -> Result<Self> {
                    match platform {
                        $(#[cfg(feature = $feature)]
                        Platform::$platform => $adapter::Device::lease(wanted, deadline).map(Self::$platform),)*
                        _ => Err(left_out(platform)),
                    }
                }

                fn open(&self, app: &AdapterApp, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
                    match (self, app) {
                        $(#[cfg(feature = $feature)]
                        (Self::$platform(device), AdapterApp::$platform(app)) => device.open(app, launch, deadline),)*
                        _ => Err(Error::new(Code::InvalidArgs, "the app and the device are of different platforms")),
                    }
                }

                fn devices(platform: Platform, deadline: Deadline) -> Result<Vec<DeviceInfo>> {
                    match platform {
                        $(#[cfg(feature = $feature)] Platform::$platform => $adapter::Device::devices(deadline),)*
                        _ => Err(left_out(platform)),
                    }
                }

                fn doctor(platform: Platform, deadline: Deadline) -> Vec<Finding> {
                    match platform {
                        $(#[cfg(feature = $feature)] Platform::$platform => $adapter::Device::doctor(deadline),)*
                        _ => {
                            let error = left_out(platform);
                            let (detail, fix) = (error.message.clone(), Some(error.hint.clone()));
                            vec![Finding { subject: "build".to_owned(), detail, fix }]
                        }
                    }
                }
            }
        };

        /// An error unless the platform is compiled in.
        pub(crate) fn available(platform: Platform) -> Result<()> {
            let compiled: &[Platform] = &[$(#[cfg(feature = $feature)] Platform::$platform,)*];
            if compiled.contains(&platform) { Ok(()) } else { Err(left_out(platform)) }
        }
    };
}

platforms! {
    Web "web" uiproof_web,
    Desktop "desktop" uiproof_desktop,
    Android "android" android,
    Ios "ios" ios,
}

fn left_out(platform: Platform) -> Error {
    let name = platform.as_str();
    Error::new(Code::DeviceUnavailable, format!("uiproof was built without the `{name}` feature"))
        .hint(format!("run `cargo add --dev uiproof --features {name}`"))
}

impl AdapterApp {
    /// The settings for an app that is given only by its package, bundle id or command.
    pub fn bare(platform: Platform, id: &str) -> Result<Self> {
        let json = match platform {
            Platform::Web => json!({}),
            Platform::Desktop => json!({ "run": id }),
            Platform::Android => json!({ "package": id }),
            Platform::Ios => json!({ "bundle": id }),
        };
        Self::read(platform, json).map_err(|error| Error::new(Code::InvalidArgs, error.to_string()))
    }
}

/// A leased browser, desktop or phone. The lease ends with the last clone.
#[derive(Clone)]
pub struct Device {
    platform: Platform,
    leased: Arc<Leased>,
}

impl Device {
    pub(crate) fn lease(platform: Platform, wanted: Option<&str>, deadline: Deadline) -> Result<Device> {
        Leased::take(platform, wanted, deadline).map(|leased| Device { platform, leased: Arc::new(leased) })
    }

    /// Its kind.
    pub fn platform(&self) -> Platform {
        self.platform
    }

    pub(crate) fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.leased, &other.leased)
    }

    pub(crate) fn open(&self, app: &AdapterApp, launch: &Launch, deadline: Deadline) -> Result<Box<dyn Adapter>> {
        self.leased.open(app, launch, deadline)
    }
}

/// Asks one platform, or all at once, so that a slow one does not use up the others' time.
fn ask<T: Send>(only: Option<Platform>, question: impl Fn(Platform) -> T + Sync) -> Vec<(Platform, T)> {
    let platforms = Platform::ALL.into_iter().filter(|platform| only.is_none_or(|only| only == *platform));
    let question = &question;
    std::thread::scope(|scope| {
        let asked: Vec<_> = platforms.map(|platform| scope.spawn(move || (platform, question(platform)))).collect();
        asked.into_iter().map(|asked| asked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// The devices that could be leased. A platform that cannot be asked has none; [`doctor`] says why.
pub fn devices(only: Option<Platform>, deadline: Deadline) -> Vec<DeviceInfo> {
    let found = ask(only, |platform| Leased::devices(platform, deadline).unwrap_or_default());
    found.into_iter().flat_map(|(_, devices)| devices).collect()
}

/// Whether each platform is ready here, and if not, why.
pub fn doctor(only: Option<Platform>, deadline: Deadline) -> Vec<(Platform, Vec<Finding>)> {
    ask(only, |platform| Leased::doctor(platform, deadline))
}
