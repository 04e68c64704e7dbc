//! The platforms, as types, so that an action that one lacks is a compile error.

use uiproof_core::Platform as Kind;

pub(crate) mod sealed {
    pub trait Sealed {
        const KIND: uiproof_core::Platform;
    }
}

/// [`Web`], [`Desktop`], [`Android`] or [`Ios`].
pub trait Platform: sealed::Sealed + Send + Sync + 'static {}

macro_rules! platforms {
    ($(#[doc = $doc:literal] $platform:ident,)*) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $platform;

        impl sealed::Sealed for $platform {
            const KIND: Kind = Kind::$platform;
        }

        impl Platform for $platform {}
    )*};
}

platforms! {
    /// A page in a browser.
    Web,
    /// A native app on Linux, macOS or Windows. It needs the feature `desktop`.
    Desktop,
    /// An Android app. It needs the feature `android`.
    Android,
    /// An iOS app. It needs the feature `ios`.
    Ios,
}

/// What only some platforms can do. Use these as bounds: `&mut Session<impl can::GoBack>`.
pub mod can {
    use super::{Android, Desktop, Ios, Platform, Web};

    macro_rules! abilities {
        ($(#[doc = $doc:literal] $ability:ident $message:literal $note:literal: $($platform:ident)*;)*) => {$(
            #[doc = $doc]
            #[diagnostic::on_unimplemented(message = $message, label = "not available on `{Self}`", note = $note)]
            pub trait $ability: Platform {}
            $(#[diagnostic::do_not_recommend] impl $ability for $platform {})*
        )*};
    }

    abilities! {
        /// Addresses, history, requests, scripts and files: the web.
        Browse "this exists only on the web" "take `&mut Session<Web>`": Web;
        /// Going back: the web and Android.
        GoBack "only the web and Android can go back"
            "take `&mut Session<impl can::GoBack>`, or click the app's own back button": Web Android;
        /// Cutting off the network: the web and Android.
        GoOffline "only the web and Android can go offline" "take `&mut Session<impl can::GoOffline>`": Web Android;
        /// Hovering, and the other mouse buttons: the web and the desktop.
        Point "only the web and the desktop have a mouse" "take `&mut Session<impl can::Point>`": Web Desktop;
        /// Ending the app: the desktop and phones.
        Terminate "a page cannot be terminated" "take `&mut Session<impl can::Terminate>`": Desktop Android Ios;
        /// The browser's or the phone's own dialogs, permissions, colour scheme, rotation and position.
        UseSystem "this exists only on the web, Android and iOS"
            "take `&mut Session<impl can::UseSystem>`": Web Android Ios;
        /// Several windows or tabs: the web and the desktop.
        UseWindows "only the web and the desktop have windows"
            "take `&mut Session<impl can::UseWindows>`": Web Desktop;
        /// A menu bar, and windows that move: the desktop.
        UseDesktop "this exists only on the desktop" "take `&mut Session<Desktop>`": Desktop;
        /// Push notifications and the keychain: iOS.
        UseIos "this exists only on iOS" "take `&mut Session<Ios>`": Ios;
        /// Installing, clearing data, deep links and the home screen: Android and iOS.
        UsePhone "this exists only on Android and iOS" "take `&mut Session<impl can::UsePhone>`": Android Ios;
    }
}
