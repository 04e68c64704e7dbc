//! Hands the results of `setup` to later `setup` functions and to the contract, by their types.
//!
//! A macro cannot see types, so it passes all results as a list, `(first, (second, ()))`, and the compiler infers the
//! index of the one that fits. A result fits `&T` if it is a `T` or borrows as one, as a `String` does as `str`.

#![allow(missing_docs, reason = "each trait says what its items do")]

use std::borrow::Borrow;
use std::cell::{Ref, RefCell, RefMut};
use std::marker::PhantomData;
use std::ops::Deref;

use crate::{Platform, Session};

/// The index of a list's first item.
pub struct First;
/// The index of a later item: the one with the index `I` in the rest.
pub struct Later<I>(I);

/// A list of references, one of which is to a `T`.
#[diagnostic::on_unimplemented(
    message = "no earlier `setup` function returns a `{T}`",
    note = "list the function that makes it before this one"
)]
pub trait Earlier<'a, T: ?Sized, Index> {
    fn find(&self) -> &'a T;
}

impl<'a, T: ?Sized, F: Borrow<T>, Rest> Earlier<'a, T, First> for (&'a F, Rest) {
    fn find(&self) -> &'a T {
        self.0.borrow()
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: ?Sized, F, Rest: Earlier<'a, T, I>, I> Earlier<'a, T, Later<I>> for (F, Rest) {
    fn find(&self) -> &'a T {
        self.1.find()
    }
}

/// A function that `setup(..)` can name. `Shape` only tells the kinds apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a `setup`",
    note = "it may take the session, and then references to what earlier ones return: \
            `fn seed(app: &mut Session<{P}>, pool: &Pool)`"
)]
pub trait Setup<'s, 'a, P: Platform, List, Shape> {
    type Output;

    fn run(self, session: &'s mut Session<P>, earlier: List) -> Self::Output;
}

macro_rules! setups {
    ($(($($taken:ident $index:ident),*))*) => {$(
        impl<'a, P: Platform, List, R, F, $($taken: ?Sized + 'a, $index),*>
            Setup<'_, 'a, P, List, ((), $(PhantomData<$taken>, $index),*)> for F
        where
            F: FnOnce($(&'a $taken),*) -> R,
            $(List: Earlier<'a, $taken, $index>),*
        {
            type Output = R;

            fn run(self, _: &mut Session<P>, _earlier: List) -> R {
                self($(Earlier::<$taken, $index>::find(&_earlier)),*)
            }
        }

        impl<'s, 'a, P: Platform, List, R, F, $($taken: ?Sized + 'a, $index),*>
            Setup<'s, 'a, P, List, ((P,), $(PhantomData<$taken>, $index),*)> for F
        where
            F: FnOnce(&'s mut Session<P>, $(&'a $taken),*) -> R,
            $(List: Earlier<'a, $taken, $index>),*
        {
            type Output = R;

            fn run(self, session: &'s mut Session<P>, _earlier: List) -> R {
                self(session, $(Earlier::<$taken, $index>::find(&_earlier)),*)
            }
        }
    )*};
}

setups! { () (A I) (A I, B J) (A I, B J, C K) (A I, B J, C K, D L) (A I, B J, C K, D L, E M) }

/// One result of `setup`. Which one a parameter gets is not known to the macro, so borrows are checked as it runs.
pub struct Slot<F>(RefCell<Option<F>>);

const TAKEN_TWICE: &str = "two parameters take the same result of `setup`, and one of them by value or as `&mut`";

impl<F> Slot<F> {
    pub fn new(value: F) -> Self {
        Slot(RefCell::new(Some(value)))
    }

    /// The result, before the contract has been called.
    pub fn peek(&mut self) -> &F {
        self.0.get_mut().as_ref().expect(TAKEN_TWICE)
    }

    #[track_caller]
    pub fn shared(&self) -> Ref<'_, F> {
        self.0.try_borrow().ok().and_then(|slot| Ref::filter_map(slot, Option::as_ref).ok()).expect(TAKEN_TWICE)
    }

    #[track_caller]
    pub fn exclusive(&self) -> RefMut<'_, F> {
        self.0.try_borrow_mut().ok().and_then(|slot| RefMut::filter_map(slot, Option::as_mut).ok()).expect(TAKEN_TWICE)
    }

    #[track_caller]
    pub fn owned(&self) -> F {
        self.0.try_borrow_mut().ok().and_then(|mut slot| slot.take()).expect(TAKEN_TWICE)
    }
}

/// A list of slots, one of which holds a `T`.
pub trait Slots<T: ?Sized, Index> {
    type Found;

    fn find(&self) -> Self::Found;
}

impl<'a, T: ?Sized, F: Borrow<T>, Rest> Slots<T, First> for (&'a Slot<F>, Rest) {
    type Found = &'a Slot<F>;

    fn find(&self) -> Self::Found {
        self.0
    }
}

impl<T: ?Sized, F, Rest: Slots<T, I>, I> Slots<T, Later<I>> for (F, Rest) {
    type Found = Rest::Found;

    fn find(&self) -> Self::Found {
        self.1.find()
    }
}

/// Chooses the slot for a contract's parameter of the type `T`, by autoref specialisation as in [`super::setup`]:
/// the one at the parameter's own position if it fits, or else the only one that does.
pub struct Choice<'a, T: ?Sized, F, List> {
    positional: &'a Slot<F>,
    all: List,
    wanted: PhantomData<T>,
}

pub fn choice<'a, T: ?Sized, F, List>(positional: &'a Slot<F>, all: List) -> Choice<'a, T, F, List> {
    Choice { positional, all, wanted: PhantomData }
}

macro_rules! by_position {
    ($($name:ident for [$($references:tt)*] where [$($bounds:tt)*];)*) => {$(
        pub trait $name<'a, F> {
            fn slot(&self) -> &'a Slot<F>;
        }

        impl<'a, T: ?Sized, F, List> $name<'a, F> for $($references)* Choice<'a, T, F, List> where $($bounds)* {
            fn slot(&self) -> &'a Slot<F> {
                self.positional
            }
        }
    )*};
}

by_position! {
    Fits for [& & &] where [F: Borrow<T>];
    PointsToIt for [& &] where [F: Deref<Target: Borrow<T>>];
    // The compiler may yet coerce it, and otherwise names both types.
    Unchecked for [] where [];
}

pub trait ByType<Index> {
    type Found;

    fn slot(&self) -> Self::Found;
}

impl<T: ?Sized, F, List: Slots<T, I>, I> ByType<I> for &Choice<'_, T, F, List> {
    type Found = List::Found;

    fn slot(&self) -> Self::Found {
        self.all.find()
    }
}

/// The traits without their names, so that a glob import hides nothing of the user's.
pub mod methods {
    pub use super::{ByType as _, Fits as _, PointsToIt as _, Unchecked as _};
}
