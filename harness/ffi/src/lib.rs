//! uiproof as a C library. `include/uiproof.h` is its interface. No panic crosses it.

#![allow(unsafe_code, reason = "this crate is the C boundary")]

use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use uiproof_cli::agent::{Access, Envelope, Sessions};
use uiproof_core::{Code, Error};

/// The library's version. The caller does not free it.
#[unsafe(no_mangle)]
pub extern "C" fn uiproof_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A handle for the project that `folder` is in, or null if that is not a folder.
///
/// # Safety
/// `folder` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uiproof_open(folder: *const c_char) -> *mut Sessions {
    // SAFETY: the caller gives a C string, and it is not null.
    let folder = if folder.is_null() { c"." } else { unsafe { CStr::from_ptr(folder) } };
    let opened = catch_unwind(|| {
        let folder = std::path::absolute(folder.to_str().ok()?).ok().filter(|folder| folder.is_dir())?;
        Some(Box::into_raw(Box::new(Sessions::new(Access::Machine, folder))))
    });
    opened.ok().flatten().unwrap_or(std::ptr::null_mut())
}

/// Runs one request, and gives the envelope, which the caller passes to [`uiproof_free`].
///
/// # Safety
/// `handle` is null or from [`uiproof_open`] and not closed. `request` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uiproof_command(handle: *mut Sessions, request: *const c_char) -> *mut c_char {
    // SAFETY: the caller gives a live handle or null, and the handle is only ever shared.
    let sessions = unsafe { handle.as_ref() };
    // SAFETY: the caller gives a C string, and it is not null.
    let request = (!request.is_null()).then(|| unsafe { CStr::from_ptr(request) });
    guarded(|| match sessions.zip(request) {
        Some((sessions, request)) => sessions.answer_json(request.to_bytes()),
        None => {
            let error = Error::new(Code::InvalidArgs, "the handle or the request is null");
            Envelope::new("").failed(&error.hint("pass a handle from uiproof_open, and a JSON string"))
        }
    })
    .into_raw()
}

fn guarded(answer: impl FnOnce() -> Envelope) -> CString {
    let json = catch_unwind(AssertUnwindSafe(|| answer().to_json())).unwrap_or_else(|_| {
        let error = Error::new(Code::Interrupted, "internal error in uiproof").delivered();
        Envelope::new("").failed(&error.hint("close the handle, and open another")).to_json()
    });
    // JSON spells a zero byte as an escape, so there is none.
    CString::new(json).unwrap_or_default()
}

/// Frees an envelope.
///
/// # Safety
/// `envelope` is null or from [`uiproof_command`], and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uiproof_free(envelope: *mut c_char) {
    if !envelope.is_null() {
        // SAFETY: it came from `CString::into_raw`, and the caller gives it up.
        drop(unsafe { CString::from_raw(envelope) });
    }
}

/// Ends a handle's sessions, and frees it.
///
/// # Safety
/// `handle` is null or from [`uiproof_open`], is not in use, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uiproof_close(handle: *mut Sessions) {
    if !handle.is_null() {
        // SAFETY: it came from `Box::into_raw`, and the caller gives it up.
        let sessions = unsafe { Box::from_raw(handle) };
        _ = catch_unwind(AssertUnwindSafe(|| drop(sessions)));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_envelope() {
        let json = super::guarded(|| panic!("a fault")).into_string().unwrap();
        assert!(json.contains(r#""ok":false"#) && json.contains("INTERRUPTED"), "{json}");
    }
}
