//! The enums that users name. Each has a twin in the engine, whose traits and dependencies stay out of the interface.

use std::fmt;

use uiproof_core as core;

/// The way to and from the engine's twin.
pub(crate) trait Twin {
    type Inner;

    fn inner(self) -> Self::Inner;
    fn of(inner: Self::Inner) -> Self;
}

/// Declares an enum. It compiles only while the engine's enum of the same name has the same variants.
macro_rules! twin {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl Twin for $name {
            type Inner = core::$name;

            fn inner(self) -> core::$name {
                match self { $(Self::$variant => core::$name::$variant,)* }
            }

            fn of(inner: core::$name) -> Self {
                match inner { $(core::$name::$variant => Self::$variant,)* }
            }
        }
    };
}

twin! {
    /// How a run ended. Fail outranks inconclusive, which outranks pass.
    Verdict {
        /// Something was checked, and everything held.
        Pass,
        /// It cannot be known.
        Inconclusive,
        /// Something was seen to be wrong.
        Fail,
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner().fmt(f)
    }
}

macro_rules! codes {
    ($($verdict:ident { $(#[$doc:meta] $code:ident $name:literal,)* })*) => {
        twin! {
            /// What went wrong, as a name that programs can rely on.
            #[non_exhaustive]
            Code { $($(#[$doc] $code,)*)* }
        }
    };
}

core::with_codes!(codes);

impl Code {
    /// The code as replies and journals spell it.
    pub fn as_str(self) -> &'static str {
        self.inner().as_str()
    }

    /// The verdict of a run that ends with this code.
    pub fn verdict(self) -> Verdict {
        Verdict::of(self.inner().verdict())
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

macro_rules! roles {
    ($($role:ident $name:literal,)*) => {
        twin! {
            /// What kind of thing an element is. The same roles serve every platform.
            #[non_exhaustive]
            Role {
                /// A container with no meaning of its own.
                Generic,
                $(#[doc = concat!("The role `", $name, "`.")] $role,)*
            }
        }
    };
}

core::with_roles!(roles);

impl Role {
    /// The role's name in trees and scripts.
    pub fn as_str(self) -> &'static str {
        self.inner().as_str()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

twin! {
    /// A direction on the screen. For scrolling, it is where the content that comes into view lies.
    Direction {
        /// Toward the top.
        Up,
        /// Toward the bottom.
        Down,
        /// Toward the left edge.
        Left,
        /// Toward the right edge.
        Right,
    }
}

twin! {
    /// Which way a phone is held.
    #[non_exhaustive]
    Orientation {
        /// Upright.
        Portrait,
        /// Turned a quarter anticlockwise.
        LandscapeLeft,
        /// Turned by half.
        PortraitUpsideDown,
        /// Turned a quarter clockwise.
        LandscapeRight,
    }
}

twin! {
    /// A colour scheme.
    #[non_exhaustive]
    Theme {
        /// Dark on light.
        Light,
        /// Light on dark.
        Dark,
    }
}

twin! {
    /// The one check before an action that is left out.
    #[non_exhaustive]
    Waiver {
        /// The target need not be visible.
        Visible,
        /// The target need not be enabled.
        Enabled,
        /// The target may be moving.
        Still,
        /// Something else may lie over the target, and take the input.
        Uncovered,
    }
}
