//! The Android and iOS adapters, on real captures and on stand-in phones.

mod android;
mod captures;
mod faults;
mod input;
mod ios;
mod leases;
mod operations;
mod rig;
mod trees;
