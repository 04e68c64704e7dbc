//! The screen's size, and what the system lays over the app. A dump of the active window shows neither.

use uiproof_core::{Code, Deadline, Error, Rect, Result};

use super::adb::Shell;
use super::tree::rect;
use crate::cover::Cover;

/// The default display.
#[derive(Debug, PartialEq)]
pub(crate) struct Display {
    pub viewport: Rect,
    pub covers: Vec<Cover>,
}

impl Display {
    pub fn read(shell: &Shell, api: u32, deadline: Deadline) -> Result<Display> {
        let output = shell.query(&["dumpsys", "window", "displays"], deadline)?;
        let (mut display, among_insets) = parse(&output.text()).ok_or_else(|| {
            Error::new(Code::PartialSnapshot, format!("the window manager gave no screen size: {}", output.summary()))
                .hint("wait until the device has booted")
        })?;
        // Before Android 11 the keyboard is not among the insets, and a floating one's inset is only a strip.
        if among_insets || (api < 30 && keyboard_asked_for(shell, deadline)?) {
            let window = shell.query(&["dumpsys", "window", "InputMethod"], deadline)?;
            for keys in touchable(&window.text()).into_iter().map(Cover::keyboard) {
                if !display.covers.contains(&keys) {
                    display.covers.push(keys);
                }
            }
        }
        Ok(display)
    }
}

/// Whether a toast is showing. It has a window of its own, which a dump leaves out.
pub(crate) fn toast_shown(shell: &Shell, deadline: Deadline) -> Result<bool> {
    let output = shell.query(&["dumpsys", "window", "Toast"], deadline)?;
    let windows = output.text();
    // The name is matched in part, so an app's `ToastActivity` is listed too.
    if windows.contains("Window{") || windows.contains("no windows match") {
        return Ok(windows.contains(" Toast}"));
    }
    Err(Error::new(Code::PartialSnapshot, format!("the window manager did not list its windows: {}", output.summary()))
        .hint("wait until the device has booted, or set `uiautomator2 = true`"))
}

/// Whether the keyboard is up.
pub(crate) fn keyboard_shown(shell: &Shell, api: u32, deadline: Deadline) -> Result<bool> {
    if api < 30 {
        return keyboard_asked_for(shell, deadline);
    }
    Ok(Display::read(shell, api, deadline)?.covers.iter().any(|cover| cover.opaque))
}

fn keyboard_asked_for(shell: &Shell, deadline: Deadline) -> Result<bool> {
    Ok(shell.query(&["dumpsys", "input_method"], deadline)?.text().contains("mInputShown=true"))
}

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.split_whitespace().find_map(|word| word.strip_prefix(name))
}

/// The display, and whether its insets say that a keyboard is up.
fn parse(dump: &str) -> Option<(Display, bool)> {
    let default = dump.split("Display: mDisplayId=").skip(1).find(|section| section.starts_with('0'))?;
    let (width, height) = field(default, "cur=")?.split_once('x')?;
    let viewport = Rect::new(0.0, 0.0, width.parse::<u16>().ok()?.into(), height.parse::<u16>().ok()?.into());
    let cover = |line: &str| {
        let make = match field(line, "type=")? {
            "ime" | "ITYPE_IME" => Cover::keyboard,
            "statusBars" | "ITYPE_STATUS_BAR" => Cover::status_bar,
            "navigationBars" | "ITYPE_NAVIGATION_BAR" => Cover::navigation_bar,
            _ => return None,
        };
        let frame = rect(field(line, "frame=")?)?;
        (field(line, "visible=") == Some("true")).then(|| make(frame))
    };
    let sources = default.lines().filter(|line| line.trim_start().starts_with("InsetsSource "));
    let mut covers: Vec<Cover> = sources.filter_map(cover).collect();
    let keyboard = covers.iter().any(|cover| cover.opaque);
    covers.retain(|cover| !cover.area.is_empty());
    Some((Display { viewport, covers }, keyboard))
}

/// The rectangles of `touchable region=SkRegion((left,top,right,bottom)(…))`.
fn touchable(window: &str) -> Vec<Rect> {
    let region = window.lines().find_map(|line| line.split_once("touchable region=SkRegion(")).unwrap_or_default().1;
    region.split(['(', ')']).filter_map(|edges| rect(&format!("[{edges}]"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn insets_are_read_in_both_spellings_from_the_default_display_only() {
        let dump = "  Display: mDisplayId=2\n cur=10x10\n InsetsSource type=ITYPE_IME frame=[0,1][10,10] visible=true\n\
            Display: mDisplayId=0 (organized)\n init=1080x2400 420dpi cur=2400x1080 app=2400x1017\n\
            InsetsSource type=ITYPE_STATUS_BAR frame=[0,0][2400,63] visible=true\n\
            InsetsSource id=1 type=navigationBars frame=[0,1017][2400,1080] visible=false\n\
            InsetsSource id=3 type=ime frame=[0,500][2400,1080] visibleFrame=[0,0][0,0] visible=true flags=\n";
        let covers = vec![
            Cover::status_bar(Rect::new(0.0, 0.0, 2400.0, 63.0)),
            Cover::keyboard(Rect::new(0.0, 500.0, 2400.0, 580.0)),
        ];
        assert_eq!(parse(dump), Some((Display { viewport: Rect::new(0.0, 0.0, 2400.0, 1080.0), covers }, true)));
        assert_eq!(parse("Can't find service: window"), None);
    }

    #[test]
    fn a_keyboard_is_all_of_its_touchable_region() {
        assert_eq!(
            touchable("  touchable region=SkRegion((300,1200,1000,1700)(0,1800,1080,1920))\r\n"),
            [Rect::new(300.0, 1200.0, 700.0, 500.0), Rect::new(0.0, 1800.0, 1080.0, 120.0)]
        );
        assert_eq!(touchable("  touchable region=SkRegion()\n"), []);
    }
}
