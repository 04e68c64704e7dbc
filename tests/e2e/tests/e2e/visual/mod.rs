//! The visual layer on a real browser.

mod capture;
mod defects;
mod design;
mod kit;
mod review;
