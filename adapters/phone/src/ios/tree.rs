//! Reading WebDriverAgent's source, as JSON or as XML.

use serde_json::Value;
use uiproof_core::{Checked, Node, Rect, Result, Role, Snapshot, Unseen};

use crate::cover::Cover;
use crate::lists::LeftOut;
use crate::screen::{Element, Screen, bullets, decode, malformed};
use crate::xml;

/// How deep WebDriverAgent is asked to read. It cuts the tree there without saying so, and XCTest fails past 62.
pub(crate) const MAX_SOURCE_DEPTH: u32 = 60;

/// The tree in a saved source from WebDriverAgent or Appium, in JSON or XML.
pub fn parse_dump(bytes: &[u8]) -> Result<Snapshot> {
    let text = decode(bytes)?;
    if !text.trim_start().starts_with('{') {
        return Ok(read_xml(bytes)?.snapshot());
    }
    let json: Value = serde_json::from_str(&text).map_err(malformed)?;
    // A whole reply has the source in `value`. An element has a `value` too, but also a `type`.
    Ok(read_source(if json["type"].is_null() { &json["value"] } else { &json })?.snapshot())
}

/// The screen in the `value` of a reply to `/source`.
pub(crate) fn read_source(source: &Value) -> Result<Screen> {
    if let Some(text) = source.as_str() {
        return read_xml(text.as_bytes());
    }
    let (mut elements, mut waiting) = (Vec::new(), vec![(source, 0)]);
    while let Some((json, depth)) = waiting.pop() {
        let fields = json.as_object().ok_or_else(|| malformed("an element is not an object"))?;
        let fields = fields.iter().chain(json["rect"].as_object().into_iter().flatten());
        let attributes = fields.filter_map(|(key, value)| {
            let text = match value {
                Value::String(text) => text.clone(),
                Value::Number(_) | Value::Bool(_) => value.to_string(),
                _ => return None,
            };
            // The XML's names, so that an attribute is called the same in both.
            let state = ["isEnabled", "isVisible", "isAccessible", "isFocused"].contains(&key.as_str());
            Some((if state { key[2..].to_ascii_lowercase() } else { key.clone() }, text))
        });
        elements.push(Element::new(depth, attributes.collect()));
        waiting.extend(json["children"].as_array().into_iter().flatten().rev().map(|child| (child, depth + 1)));
    }
    arrange(elements)
}

fn read_xml(bytes: &[u8]) -> Result<Screen> {
    xml::read(bytes, |root| {
        let root = if root.has_tag_name("AppiumAUT") { root.first_element_child().unwrap_or(root) } else { root };
        let inside = xml::walk(root).map(|(tag, depth)| xml::element(tag, depth + 1));
        arrange([xml::element(root, 0)].into_iter().chain(inside).collect())
    })
}

fn kind(element: &Element) -> &str {
    element.text("type").trim_start_matches("XCUIElementType")
}

fn arrange(elements: Vec<Element>) -> Result<Screen> {
    let Some(app) = elements.first().filter(|first| kind(first) == "Application") else {
        return Err(malformed("it does not start with an application"));
    };
    let (viewport, left_out) = (frame(app)?, LeftOut::UnmadeCells);
    let mut screen = Screen { app: app.text("bundleId").to_owned(), viewport, left_out, ..Screen::default() };
    let mut elements = elements.into_iter().peekable();
    while let Some(mut element) = elements.next() {
        let depth = element.node.depth;
        element.node = translate(&element, elements.peek().is_none_or(|next| next.node.depth <= depth))?;
        let cover = match kind(&element) {
            "Keyboard" => Cover::keyboard,
            "StatusBar" => Cover::status_bar,
            _ => {
                screen.elements.push(element);
                continue;
            }
        };
        // The keys are left out: a `Search` or `Done` key would compete with the app's own button.
        while elements.next_if(|next| next.node.depth > depth).is_some() {}
        if let Some(area) = element.node.bounds.filter(|_| element.node.unseen.is_none()) {
            let cover = cover(area);
            // Below its keys the keyboard goes on to the screen's edge, unless it floats.
            let docked = cover.opaque && area.width > screen.viewport.width * 0.8;
            let to_edge = Rect::new(0.0, area.y, screen.viewport.width, screen.viewport.bottom() - area.y);
            screen.covers.push(Cover { area: if docked { to_edge } else { area }, ..cover });
        }
    }
    Ok(screen)
}

pub(crate) fn frame(element: &Element) -> Result<Rect> {
    let number = |name: &str| {
        let number = element.text(name).parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| malformed(format!("an element has no {name}")))
    };
    Ok(Rect::new(number("x")?, number("y")?, number("width")?, number("height")?))
}

fn translate(element: &Element, is_leaf: bool) -> Result<Node> {
    let (kind, label, value) = (kind(element), element.text("label"), element.text("value"));
    let has_trait = |wanted: &str| element.text("traits").split(',').any(|found| found.trim() == wanted);
    // `name` is the identifier if there is one, and otherwise the label.
    let id = element.get("rawIdentifier").or(element.get("name").filter(|name| *name != label));
    let mut node = Node {
        depth: element.node.depth,
        role: role(kind, has_trait),
        name: label.to_owned(),
        test_id: id.unwrap_or_default().to_owned(),
        bounds: Some(frame(element)?),
        unseen: (element.flag("visible") == Some(false)).then_some(Unseen::Hidden),
        disabled: element.flag("enabled") == Some(false),
        clickable: kind == "Cell",
        scrollable: matches!(kind, "ScrollView" | "Table" | "CollectionView" | "WebView"),
        selected: has_trait("Selected") || (kind == "Button" && value == "1"),
        modal: matches!(kind, "Alert" | "Sheet"),
        ..Node::default()
    };
    match node.role {
        Role::Textbox | Role::Searchbox => {
            (node.editable, node.masked) = (true, kind == "SecureTextField");
            // An empty field reports its placeholder as its value. Older sources do not say which it is.
            let unmasked = node.masked && !value.contains('•') && value.chars().count() > 1;
            node.placeholder = element.get("placeholderValue").unwrap_or(if unmasked { value } else { "" }).to_owned();
            let held = if value == node.placeholder { "" } else { value };
            node.value = Some(if node.masked { bullets(held) } else { held.to_owned() });
        }
        Role::Switch | Role::Checkbox | Role::Radio => {
            node.checked =
                Some(if value == "1" || (value.is_empty() && node.selected) { Checked::On } else { Checked::Off });
        }
        Role::Text | Role::Heading => {
            node.name.clear();
            node.text = if label.is_empty() { value } else { label }.to_owned();
        }
        Role::Button | Role::Link | Role::Tab if is_leaf => node.text = label.to_owned(),
        Role::Slider | Role::ProgressBar | Role::SpinButton | Role::ScrollBar => {
            node.value = element.get("value").map(str::to_owned)
        }
        Role::Document if is_leaf => node.unread = Some("the web view has not exposed its content".into()),
        _ => {}
    }
    if node.role == Role::Generic && has_trait("Adjustable") {
        node.role = if label.contains("scroll bar") { Role::ScrollBar } else { Role::Slider };
        node.value = element.get("value").map(str::to_owned);
    }
    if node.depth + 1 >= MAX_SOURCE_DEPTH && is_leaf && element.flag("accessible") != Some(true) {
        node.unread = Some(format!("it lies {MAX_SOURCE_DEPTH} levels deep, which is as far as iOS reads"));
    }
    Ok(node)
}

fn role(kind: &str, has_trait: impl Fn(&str) -> bool) -> Role {
    match kind {
        "Other" | "StaticText" if has_trait("Header") => Role::Heading,
        "Other" | "StaticText" | "Image" if has_trait("Button") => Role::Button,
        "Other" | "StaticText" if has_trait("Link") => Role::Link,
        "Application" => Role::Application,
        "Alert" => Role::AlertDialog,
        "Sheet" | "Dialog" | "Popover" => Role::Dialog,
        "StaticText" => Role::Text,
        "Button" | "Icon" => Role::Button,
        "Link" => Role::Link,
        "Image" => Role::Image,
        "TextField" | "SecureTextField" | "TextView" => Role::Textbox,
        "SearchField" => Role::Searchbox,
        "Switch" | "Toggle" => Role::Switch,
        "CheckBox" => Role::Checkbox,
        "RadioButton" => Role::Radio,
        "Slider" => Role::Slider,
        "Stepper" | "PickerWheel" => Role::SpinButton,
        "ProgressIndicator" | "ActivityIndicator" => Role::ProgressBar,
        "Table" | "CollectionView" => Role::List,
        "Cell" => Role::ListItem,
        "NavigationBar" => Role::Navigation,
        "Toolbar" => Role::Toolbar,
        "TabBar" | "SegmentedControl" => Role::TabList,
        "Tab" => Role::Tab,
        "Menu" => Role::Menu,
        "MenuItem" => Role::MenuItem,
        "WebView" => Role::Document,
        _ => Role::Generic,
    }
}
