//! A value in its form for each platform, since a locator is written before its session is known.

use uiproof_core::{Code, Error, Platform, Result};

/// Identifies the time between two actions of one session. An `Element` is valid only in the frame that it was read in.
pub(crate) type Frame = u64;

#[derive(Clone, Debug)]
pub(crate) struct PerPlatform<T> {
    each: Box<[T; 4]>,
    /// The frames that the elements in it were read in.
    frames: Vec<Frame>,
    /// Whether it was built from a locator whose `waive` or `at` can have no effect here.
    unused_waiver: bool,
}

impl<T: Clone> PerPlatform<T> {
    pub fn new(value: T) -> Self {
        PerPlatform { each: Box::new(std::array::from_fn(|_| value.clone())), frames: Vec::new(), unused_waiver: false }
    }

    pub fn of_frame(value: T, frame: Frame) -> Self {
        PerPlatform { frames: vec![frame], ..Self::new(value) }
    }

    pub fn map<U>(self, change: impl FnMut(T) -> U) -> PerPlatform<U> {
        PerPlatform { each: Box::new(self.each.map(change)), frames: self.frames, unused_waiver: self.unused_waiver }
    }

    /// Combines the two forms for each platform.
    pub fn with<U: Clone, V>(self, other: PerPlatform<U>, join: impl Fn(T, U) -> V) -> PerPlatform<V> {
        let each = std::array::from_fn(|at| join(self.each[at].clone(), other.each[at].clone()));
        let unused_waiver = self.unused_waiver || other.unused_waiver;
        PerPlatform { each: Box::new(each), frames: [self.frames, other.frames].concat(), unused_waiver }
    }

    /// Takes `other`'s form for one platform.
    pub fn replace(mut self, platform: Platform, other: Self) -> Self {
        self.each[platform as usize] = other.each[platform as usize].clone();
        self.frames.extend(other.frames);
        self.unused_waiver |= other.unused_waiver;
        self
    }

    /// Makes [`PerPlatform::resolve`] refuse this value if `unused` is true.
    pub fn with_unused_waiver(self, unused: bool) -> Self {
        PerPlatform { unused_waiver: self.unused_waiver || unused, ..self }
    }

    /// The form to show where no platform is known.
    pub fn for_display(&self) -> &T {
        &self.each[0]
    }

    /// The form for a session that is now in `frame`.
    pub fn resolve(self, platform: Platform, frame: Frame) -> Result<T> {
        if self.unused_waiver {
            return Err(Error::new(Code::InvalidArgs, "`waive` or `at` has no effect here").hint(
                "remove it: it is only for an action's own target, not for a condition, read, scope, drag or scroll",
            ));
        }
        if self.frames.iter().any(|read_in| *read_in != frame) {
            return Err(Error::new(
                Code::StaleRef,
                "this element was read before the last action, or in another session",
            )
            .hint("read it again, or use a locator, which is looked up each time: `.nth(i)` walks a list"));
        }
        Ok(self.each[platform as usize].clone())
    }
}
