//! Asking UI Automation which fields are for passwords, which xa11y does not tell.

use uiproof_core::{Code, Error, Rect, Result};
use windows::Win32::Foundation::HWND;
use windows::Win32::System::Com::{CLSCTX_ALL, COINIT_MULTITHREADED, CoCreateInstance, CoInitializeEx};
use windows::Win32::UI::Accessibility::{CUIAutomation8, IUIAutomation, TreeScope_Subtree, UIA_IsPasswordPropertyId};

use super::translate::{Item, PasswordField};

/// The password fields in those windows among `items` that have any field.
pub(super) fn among(items: &[Item]) -> Result<Vec<PasswordField>> {
    let is_field = |item: &Item| matches!(item.data.role, xa11y::Role::TextField | xa11y::Role::TextArea);
    let mut found = Vec::new();
    for window in items.chunk_by(|_, next| next.depth > 0).filter(|window| window.iter().any(is_field)) {
        let handle = window[0].data.stable_id.as_deref().and_then(|id| id.strip_prefix("hwnd:0x"));
        let handle = handle.and_then(|handle| usize::from_str_radix(handle, 16).ok());
        let fields = handle.ok_or("a window has no handle".to_owned()).and_then(|handle| {
            in_window(HWND(std::ptr::without_provenance_mut(handle))).map_err(|error| error.to_string())
        });
        match fields {
            Ok(fields) => found.extend(fields),
            // The window has closed since it was read, and so its fields can take no input.
            Err(_) if handle.is_some_and(has_closed) => {}
            // Taking a password field for a plain one would put the password in the evidence.
            Err(cause) => {
                return Err(Error::new(
                    Code::ConnectionLost,
                    format!("cannot tell which fields hold passwords: {cause}"),
                ));
            }
        }
    }
    Ok(found)
}

#[allow(unsafe_code)]
fn has_closed(handle: usize) -> bool {
    let window = HWND(std::ptr::without_provenance_mut(handle));
    // SAFETY: the call accepts any value.
    !unsafe { windows::Win32::UI::WindowsAndMessaging::IsWindow(Some(window)) }.as_bool()
}

#[allow(unsafe_code)]
fn in_window(window: HWND) -> windows::core::Result<Vec<PasswordField>> {
    // SAFETY: COM is started on this thread first, the bindings own each pointer, and a stale handle only gives an error.
    unsafe {
        CoInitializeEx(None, COINIT_MULTITHREADED).ok()?;
        let automation: IUIAutomation = CoCreateInstance(&CUIAutomation8, None, CLSCTX_ALL)?;
        let is_password = automation.CreatePropertyCondition(UIA_IsPasswordPropertyId, &true.into())?;
        let fields = automation.ElementFromHandle(window)?.FindAll(TreeScope_Subtree, &is_password)?;
        let describe = |at| {
            let field = fields.GetElement(at)?;
            let area = field.CurrentBoundingRectangle()?;
            let [x, y, width, height] =
                [area.left, area.top, area.right - area.left, area.bottom - area.top].map(f64::from);
            Ok(PasswordField {
                name: field.CurrentName()?.to_string(),
                automation_id: field.CurrentAutomationId()?.to_string(),
                bounds: Some(Rect::new(x, y, width, height)),
            })
        };
        (0..fields.Length()?).map(describe).collect()
    }
}
