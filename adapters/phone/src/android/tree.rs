//! Reading the XML of `uiautomator dump` and of the UiAutomator2 server.

use uiproof_core::{Checked, Fact, Node, Rect, Result, Role, Snapshot, Unreported, Unseen};

use crate::cover::Cover;
use crate::screen::{Element, Screen, bullets, malformed};
use crate::xml;

/// How deep the UiAutomator2 server is asked to read. It cuts the tree there without saying so.
pub(crate) const SERVER_DEPTH: u32 = 150;

/// The tree in a saved dump from `uiautomator dump` or the UiAutomator2 server.
pub fn parse_dump(bytes: &[u8]) -> Result<Snapshot> {
    Ok(read_screen(bytes, "")?.snapshot())
}

/// `package` is that of the app under test, if one is known.
pub(crate) fn read_screen(bytes: &[u8], package: &str) -> Result<Screen> {
    xml::read(bytes, |root| {
        if root.tag_name().name() != "hierarchy" {
            return Err(malformed("it does not start with <hierarchy>"));
        }
        let mut windows: Vec<Vec<Element>> = Vec::new();
        for (tag, depth) in xml::walk(root) {
            let element = translate(xml::element(tag, depth), tag.first_element_child().is_none())?;
            match windows.last_mut().filter(|_| depth > 0) {
                Some(window) => window.push(element),
                None => windows.push(vec![element]),
            }
        }
        let frames = || windows.iter().filter_map(|window| window[0].node.bounds);
        let width = frames().map(|frame| frame.right()).fold(0.0, f64::max);
        let height = frames().map(|frame| frame.bottom()).fold(0.0, f64::max);
        Ok(arrange(windows, Rect::new(0.0, 0.0, width, height), package))
    })
}

/// Puts the app's windows in one tree, topmost last, and turns the system's own into covers.
fn arrange(windows: Vec<Vec<Element>>, viewport: Rect, package: &str) -> Screen {
    let mut screen = Screen { viewport, ..Screen::default() };
    let alone = windows.len() == 1;
    let mut kept = Vec::new();
    for window in windows {
        let is_foreign = !alone && window[0].text("package") != package;
        let foreign_cover = || taskbar(&window).or_else(|| keyboard(&window)).filter(|_| is_foreign);
        match system_bar(&window).or_else(foreign_cover) {
            Some(cover) => screen.covers.push(cover),
            None => kept.push(window),
        }
    }
    // The server skips a window that it cannot read. A toast, which has no frame, is then no sign of the app.
    if kept.iter().all(|window| window[0].node.role == Role::Alert) {
        return screen;
    }
    // Other apps may float over ours, as an edge panel or a chat bubble does. One that is modal would have hidden it.
    let is_ours = |window: &[Element]| window[0].text("package") == package && window[0].node.bounds.is_some();
    let has_ours = !package.is_empty() && kept.iter().any(|window| is_ours(window));
    let mut framed = kept.iter_mut().filter(|window| window[0].node.bounds.is_some() && (!has_ours || is_ours(window)));
    if let Some(top) = framed.next() {
        screen.app = top[0].text("package").to_owned();
        // Android lists nothing behind a modal window, so a small one that is alone is a dialog.
        let floats = top[0].node.bounds.is_some_and(|frame| frame.x > 0.0 && frame.y > 0.0);
        if floats && framed.next().is_none() {
            let asks =
                |element: &Element| ["alertTitle", "message", "permission_message"].contains(&&*element.node.test_id);
            top[0].node.role = if top.iter().any(asks) { Role::AlertDialog } else { Role::Dialog };
            top[0].node.modal = true;
        }
    }
    for mut window in kept.into_iter().rev() {
        let depths = window.iter().map(|element| Node { depth: element.node.depth, ..Node::default() });
        let shape = Snapshot::new(viewport, depths.collect());
        mark_titles(&mut window, &shape);
        mark_chosen_tabs(&mut window, &shape);
        screen.elements.extend(window);
    }
    if let Some(first) = screen.elements.first_mut() {
        let why = "Android's tree does not tell the screen's density".into();
        first.node.unreported = Some(Unreported { fact: Fact::Density, why });
    }
    screen
}

/// A toast of which only the window is known.
pub(crate) fn unread_toast() -> Element {
    let why = "a toast was showing, and a dump does not give its words".into();
    let unreported = Some(Unreported { fact: Fact::Words, why });
    Element { node: Node { role: Role::Alert, unreported, ..Node::default() }, attributes: Vec::new() }
}

/// The keys, if this window is the keyboard's.
fn keyboard(window: &[Element]) -> Option<Cover> {
    if let Some(keys) = window.iter().find(|element| element.text("resource-id") == "android:id/inputArea") {
        return keys.node.bounds.map(Cover::keyboard);
    }
    let (package, frame) = (window[0].text("package"), window[0].node.bounds?);
    if package.contains("inputmethod") || window.iter().any(|element| element.flag("text-entry-key") == Some(true)) {
        // The keyboard's window may be far taller than its keys.
        let keys = window.iter().filter(|element| element.node.clickable).filter_map(|element| element.node.bounds);
        let top = keys.map(|key| key.y).fold(frame.bottom(), f64::min);
        return Some(Cover::keyboard(Rect { y: top, height: frame.bottom() - top, ..frame }));
    }
    None
}

fn system_bar(window: &[Element]) -> Option<Cover> {
    let frame = window[0].node.bounds.filter(|_| window[0].text("package") == "com.android.systemui")?;
    let is_strip = frame.width.max(frame.height) > 5.0 * frame.width.min(frame.height);
    let bar = if frame.y == 0.0 && frame.width > frame.height { Cover::status_bar } else { Cover::navigation_bar };
    is_strip.then(|| bar(frame))
}

/// The navigation bar, if this window is the one that the launcher draws it in, as on a current Pixel or a tablet.
fn taskbar(window: &[Element]) -> Option<Cover> {
    let is_bar = |node: &&Node| matches!(&*node.test_id, "taskbar_container" | "navbuttons_view");
    window.iter().map(|element| &element.node).filter(is_bar).find_map(|node| node.bounds).map(Cover::navigation_bar)
}

/// A plain dump has no mark for headings, but the first text of a toolbar is its title. A collapsing toolbar paints
/// its title itself, and gives it as the description of the layout around the toolbar.
fn mark_titles(window: &mut [Element], shape: &Snapshot) {
    for at in 0..window.len() {
        if window[at].node.role != Role::Toolbar {
            continue;
        }
        let is_title = |node: &Node| !node.clickable && matches!(node.role, Role::Text | Role::Heading);
        let is_described = |node: &Node| node.role == Role::Generic && !node.clickable && !node.name.trim().is_empty();
        if let Some(title) = shape.children(at).find(|child| is_title(&window[*child].node)) {
            window[title].node.role = Role::Heading;
        } else if let Some(layout) = shape.parent(at).filter(|parent| is_described(&window[*parent].node)) {
            let layout = &mut window[layout].node;
            (layout.role, layout.text) = (Role::Heading, layout.name.clone());
        }
    }
}

/// Android takes `clickable` from the tab that is chosen. It is still the same kind of control as those beside it.
fn mark_chosen_tabs(window: &mut [Element], shape: &Snapshot) {
    for at in 0..window.len() {
        // The parts of a chosen view are `selected` too.
        let Some(bar) = shape.parent(at).filter(|bar| window[at].node.selected && !window[*bar].node.selected) else {
            continue;
        };
        let is_alike = |other: &Element| other.node.clickable && other.text("class") == window[at].text("class");
        if shape.children(bar).any(|other| is_alike(&window[other])) {
            window[at].node.clickable = true;
        }
    }
}

fn translate(mut element: Element, is_leaf: bool) -> Result<Element> {
    let is = |name: &str| element.flag(name) == Some(true);
    let class = element.text("class").rsplit(['.', '$']).next().unwrap_or_default();
    let id = element.text("resource-id");
    let id = id.split_once(":id/").map_or(id, |(_, short)| short);
    let bounds = element.get("bounds").map(|text| rect(text).ok_or_else(|| malformed(format!("bounds {text}"))));
    let mut node = Node {
        depth: element.node.depth,
        role: role(class, id),
        name: element.text("content-desc").to_owned(),
        text: element.text("text").to_owned(),
        test_id: id.to_owned(),
        bounds: bounds.transpose()?,
        unseen: (element.flag("displayed") == Some(false)).then_some(Unseen::Hidden),
        disabled: element.flag("enabled") == Some(false),
        clickable: is("clickable"),
        scrollable: is("scrollable"),
        focused: is("focused"),
        selected: is("selected"),
        checked: is("checkable").then(|| if is("checked") { Checked::On } else { Checked::Off }),
        ..Node::default()
    };
    if node.role == Role::Generic && !node.text.is_empty() {
        node.role = Role::Text;
    }
    if matches!(node.role, Role::Text | Role::Generic) && is("heading") {
        node.role = Role::Heading;
    }
    if matches!(node.role, Role::Text | Role::Generic) && !(node.text.is_empty() && node.name.is_empty()) {
        match element.text("live-region") {
            "1" => node.role = Role::Status,
            "2" => node.role = Role::Alert,
            _ => {}
        }
    }
    match node.role {
        Role::Textbox | Role::Searchbox => read_field(&element, &mut node),
        Role::Slider | Role::ProgressBar if !node.text.is_empty() => {
            node.widget.now = node.text.parse().ok().filter(|number: &f64| number.is_finite());
            node.value = Some(std::mem::take(&mut node.text));
        }
        // A switch's own text is its state on older versions.
        Role::Switch if ["ON", "OFF"].contains(&&*node.text) => node.text.clear(),
        // Flutter reports the words on a button, and in a heading, as their description.
        Role::Button | Role::Heading | Role::Alert | Role::Status
            if node.text.is_empty() && is_leaf && !class.contains("Image") =>
        {
            node.text.clone_from(&node.name);
        }
        Role::Document if is_leaf => node.unread = Some("the web view has not exposed its content".into()),
        _ => {}
    }
    if node.depth + 1 >= SERVER_DEPTH && is_leaf {
        node.unread = Some(format!("it lies {SERVER_DEPTH} levels deep"));
    }
    element.node = node;
    Ok(element)
}

/// An empty field reports its hint as its text.
fn read_field(element: &Element, node: &mut Node) {
    let text = std::mem::take(&mut node.text);
    (node.editable, node.masked) = (true, element.flag("password") == Some(true));
    let shows_hint = match (element.flag("showing-hint"), element.get("hint")) {
        (Some(showing), _) => showing,
        (None, Some(hint)) => text == hint,
        // Older dumps have no hint. Only in a masked field can it be told from a value.
        (None, None) => node.masked && !text.contains('•') && text.chars().count() > 1,
    };
    node.placeholder = if shows_hint { text.clone() } else { element.text("hint").to_owned() };
    let held = if shows_hint { String::new() } else { text };
    node.value = Some(if node.masked { bullets(&held) } else { held });
}

/// Toolkits report the platform class that a widget stands for. The ids are those of AndroidX and Material.
fn role(class: &str, id: &str) -> Role {
    const BY_CLASS_END: [(&str, Role); 26] = [
        ("EditText", Role::Textbox),
        ("AutoCompleteTextView", Role::Textbox),
        ("SearchAutoComplete", Role::Searchbox),
        ("CheckBox", Role::Checkbox),
        ("RadioButton", Role::Radio),
        ("RadioGroup", Role::RadioGroup),
        ("ToggleButton", Role::Switch),
        ("CompoundButton", Role::Generic),
        ("Switch", Role::Switch),
        ("SwitchCompat", Role::Switch),
        ("Button", Role::Button),
        ("TextView", Role::Text),
        ("ImageView", Role::Image),
        ("Image", Role::Image),
        ("SeekBar", Role::Slider),
        ("RatingBar", Role::Slider),
        ("ProgressBar", Role::ProgressBar),
        ("Spinner", Role::Combobox),
        ("ListView", Role::List),
        ("GridView", Role::List),
        ("RecyclerView", Role::List),
        ("TabWidget", Role::TabList),
        ("Tab", Role::Tab),
        ("Toolbar", Role::Toolbar),
        ("WebView", Role::Document),
        ("Toast", Role::Alert),
    ];
    let by_class = BY_CLASS_END.iter().find(|(end, _)| class.ends_with(end)).map_or(Role::Generic, |(_, role)| *role);
    match (by_class, id) {
        (Role::Text, "snackbar_text" | "textinput_error") => Role::Alert,
        (Role::Textbox, "search_src_text") => Role::Searchbox,
        (Role::Generic, "action_bar" | "toolbar" | "topAppBar") => Role::Toolbar,
        _ => by_class,
    }
}

/// Reads `[left,top][right,bottom]`.
pub(crate) fn rect(text: &str) -> Option<Rect> {
    let inner = text.trim().strip_prefix('[')?.strip_suffix(']')?.replace("][", ",");
    let edges: Vec<f64> =
        inner.split(',').map(|edge| edge.parse::<i32>().ok().map(f64::from)).collect::<Option<_>>()?;
    let [left, top, right, bottom] = edges[..] else { return None };
    Some(Rect::new(left, top, (right - left).max(0.0), (bottom - top).max(0.0)))
}
