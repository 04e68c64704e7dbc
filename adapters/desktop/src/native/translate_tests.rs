//! The elements here are as `build_snapshot_data` makes them in xa11y-windows and xa11y-macos 0.15.4. None is a capture.

use xa11y_core::Role as Theirs;

use super::*;

type Area = (i32, i32, u32, u32);
const WINDOW: Area = (0, 0, 400, 400);

fn item(depth: u32, role: Theirs, name: &str, (x, y, width, height): Area) -> Item {
    let mut data = ElementData::for_role(role);
    data.name = (!name.is_empty()).then(|| name.to_owned());
    data.bounds = (width + height > 0).then_some(xa11y_core::Rect { x, y, width, height });
    data.states.editable = role == Theirs::TextField;
    Item { depth, data, unread: None }
}

fn uia(depth: u32, role: Theirs, name: &str, area: Area) -> Item {
    item(depth, role, name, area).with(|data| {
        data.raw.insert("control_type_id".into(), 50000.into());
        data.raw.extend(data.name.clone().map(|name| ("uia_name".into(), name.into())));
    })
}

fn ax(depth: u32, role: Theirs, own_role: &str, name: &str, area: Area) -> Item {
    item(depth, role, name, area).raw("ax_role", own_role)
}

impl Item {
    fn with(mut self, change: impl FnOnce(&mut ElementData)) -> Item {
        change(&mut self.data);
        self
    }

    fn raw(self, key: &str, value: &str) -> Item {
        self.with(|data| drop(data.raw.insert(key.into(), value.into())))
    }

    fn value(self, value: &str) -> Item {
        self.with(|data| data.value = Some(value.into()))
    }

    fn not_visible(self) -> Item {
        self.with(|data| data.states.visible = false)
    }
}

fn read(items: &[Item]) -> Snapshot {
    snapshot("App", items, &[], &mut Ids::default())
}

fn sight(tree: &Snapshot) -> Vec<&'static str> {
    let word = |node: &Node| match (&node.unseen, node.scrolled_out) {
        (Some(_), _) => "hidden",
        (None, true) => "scrolled",
        (None, false) => "shown",
    };
    tree.nodes().iter().map(word).collect()
}

#[test]
fn on_windows_a_password_field_is_masked_and_its_twin_is_not() {
    let items = [
        uia(0, Theirs::Window, "Sign in", WINDOW),
        uia(1, Theirs::TextField, "", (10, 10, 100, 20)).value("ann"),
        uia(1, Theirs::TextField, "", (10, 40, 100, 20)),
        uia(1, Theirs::TextField, "PIN", (10, 70, 100, 20)).raw("automation_id", "pin").value("4711"),
    ];
    let read = |y: f64| {
        let unnamed = PasswordField { bounds: Some(Rect::new(10.0, y, 100.0, 20.0)), ..PasswordField::default() };
        let pin = PasswordField { name: "PIN".into(), automation_id: "pin".into(), bounds: None };
        let tree = snapshot("App", &items, &[unnamed, pin], &mut Ids::default());
        tree.nodes()[1..].iter().map(|node| (node.masked, node.value.clone())).collect::<Vec<_>>()
    };
    assert_eq!(read(40.0), [(false, Some("ann".into())), (true, None), (true, Some("••••".into()))]);
    // The window moved between the two readings.
    assert_eq!(read(45.0), [(true, Some("•••".into())), (true, None), (true, Some("••••".into()))]);
}

#[test]
fn on_windows_an_empty_field_holds_nothing_and_not_its_label() {
    let tree = read(&[uia(0, Theirs::TextField, "Email", WINDOW), uia(0, Theirs::Button, "Save", WINDOW)]);
    assert_eq!((tree[0].name.as_str(), tree[0].value.as_deref(), tree[0].text.as_str()), ("Email", Some(""), ""));
    assert_eq!(tree[1].text, "Save");
}

#[test]
fn a_test_id_is_what_the_developer_set_and_never_a_window_handle() {
    let with_handle = |item: Item| item.with(|data| data.stable_id = Some("hwnd:0x2a04c6".into()));
    let tree = read(&[
        with_handle(uia(0, Theirs::Window, "Notes", WINDOW)),
        with_handle(uia(1, Theirs::Button, "Save", WINDOW).raw("automation_id", "save")),
        ax(1, Theirs::Button, "AXButton", "Open", WINDOW).raw("ax_identifier", "open"),
    ]);
    assert_eq!(tree.nodes().iter().map(|node| node.test_id.as_str()).collect::<Vec<_>>(), ["", "save", "open"]);
}

#[test]
fn on_windows_what_is_scrolled_away_is_told_from_what_is_hidden() {
    let nowhere = (0, 0, 0, 0);
    let tree = read(&[
        uia(0, Theirs::Window, "Notes", WINDOW),
        uia(1, Theirs::List, "", (0, 0, 200, 100)),
        uia(2, Theirs::ListItem, "First", (0, 0, 200, 20)),
        uia(2, Theirs::ListItem, "Below the list, in the window", (0, 200, 200, 20)).not_visible(),
        uia(2, Theirs::ListItem, "With no position", nowhere).not_visible(),
        uia(3, Theirs::StaticText, "Its words", nowhere).not_visible(),
        uia(1, Theirs::Button, "Collapsed", nowhere).not_visible(),
        uia(1, Theirs::Button, "Hidden in its place", (0, 300, 50, 20)).not_visible(),
        uia(1, Theirs::ComboBox, "Size", (0, 330, 50, 20)).with(|data| data.states.expanded = Some(false)),
        uia(2, Theirs::ListItem, "In a closed list", nowhere).not_visible(),
    ]);
    let wanted = ["shown", "shown", "shown", "scrolled", "scrolled", "scrolled", "hidden", "hidden", "shown", "hidden"];
    assert_eq!(sight(&tree), wanted);
}

#[test]
fn on_macos_scroll_areas_clip_and_a_minimised_window_is_hidden() {
    let tree = read(&[
        ax(0, Theirs::Window, "AXWindow", "In the Dock", WINDOW).with(|data| data.states.minimized = Some(true)),
        ax(1, Theirs::Button, "AXButton", "Save", (0, 0, 50, 20)),
        ax(0, Theirs::Window, "AXWindow", "Notes", WINDOW),
        ax(1, Theirs::Group, "AXScrollArea", "", (0, 0, 200, 100)),
        ax(2, Theirs::Button, "AXButton", "Below", (0, 200, 50, 20)),
        ax(2, Theirs::Button, "AXButton", "Hidden below", (0, 900, 50, 20)).not_visible(),
        ax(2, Theirs::Button, "AXButton", "Half below", (0, 90, 50, 20)),
    ]);
    assert_eq!(sight(&tree), ["hidden", "hidden", "shown", "shown", "scrolled", "hidden", "shown"]);
    assert_eq!(tree[6].bounds, Some(uiproof_core::Rect::new(0.0, 90.0, 50.0, 10.0)));
    assert_eq!(tree.title, "Notes");
}

#[test]
fn on_macos_a_value_gives_the_state_of_a_switch_and_of_a_tab() {
    let switch =
        |value| ax(0, Theirs::Switch, "AXCheckBox", "Wi-Fi", WINDOW).raw("ax_subrole", "AXSwitch").value(value);
    let tab = |value| ax(0, Theirs::Tab, "AXRadioButton", "All", WINDOW).raw("ax_subrole", "AXTabButton").value(value);
    let secure = ax(0, Theirs::TextField, "AXTextField", "PIN", WINDOW).raw("ax_subrole", "AXSecureTextField");
    let tree = read(&[switch("1"), switch("0"), tab("1"), tab("0"), secure.value("\u{f79a}\u{f79a}")]);
    assert_eq!((tree[0].checked, tree[1].checked, tree[2].checked), (Some(Checked::On), Some(Checked::Off), None));
    assert_eq!((tree[0].selected, tree[2].selected, tree[3].selected), (false, true, false));
    assert_eq!((tree[4].masked, tree[4].value.as_deref()), (true, Some("••")));
}

#[test]
fn a_dialog_inside_the_window_that_it_blocks_is_in_use_and_the_rest_is_not() {
    let on_windows = [
        uia(0, Theirs::Window, "Notes", WINDOW).with(|data| data.states.enabled = false),
        uia(1, Theirs::Dialog, "Save?", (500, 0, 90, 90)).with(|data| data.states.modal = true),
        uia(2, Theirs::Button, "Yes", (500, 0, 50, 20)),
        uia(1, Theirs::Button, "New", (0, 0, 50, 20)),
    ];
    let on_macos = [
        ax(0, Theirs::Window, "AXWindow", "Notes", WINDOW),
        ax(1, Theirs::Dialog, "AXSheet", "Save?", (50, 0, 90, 90)),
        ax(2, Theirs::Button, "AXButton", "Yes", (50, 0, 50, 20)),
        ax(1, Theirs::Button, "AXButton", "New", (0, 0, 50, 20)),
    ];
    for tree in [read(&on_windows), read(&on_macos)] {
        assert_eq!(tree.nodes().iter().map(|node| node.inert).collect::<Vec<_>>(), [true, false, false, true]);
        assert_eq!((sight(&tree), tree[2].disabled), (vec!["shown"; 4], false));
    }
}

#[test]
fn an_element_keeps_its_id_until_the_app_ends() {
    let (window, save) = (|| uia(0, Theirs::Window, "Notes", WINDOW), || uia(1, Theirs::Button, "Save", WINDOW));
    let mut ids = Ids::default();
    let before = snapshot("App", &[window(), save()], &[], &mut ids)[1].id;
    let with_alert = [window(), uia(1, Theirs::StaticText, "Not saved", WINDOW), save(), save()];
    let after = snapshot("App", &with_alert, &[], &mut ids);
    assert!(after[2].id == before && after[3].id != before);
    ids.forget();
    assert_ne!(snapshot("App", &[window(), save()], &[], &mut ids)[1].id, before);
}

#[test]
fn what_could_not_be_read_stays_marked_and_gets_no_text() {
    let tree = read(&[Item { unread: Some("no answer".into()), ..uia(0, Theirs::Group, "Errors", WINDOW) }]);
    assert_eq!((tree[0].unread.as_deref(), tree[0].text.as_str()), (Some("no answer"), ""));
}

#[test]
fn words_are_in_doubt_and_are_looked_for_in_their_own_window() {
    let tree = read(&[
        uia(0, Theirs::Window, "Notes", WINDOW),
        uia(1, Theirs::TextField, "Title", (10, 10, 100, 20)),
        uia(1, Theirs::Dialog, "Save", (50, 50, 200, 100)),
        uia(2, Theirs::StaticText, "Saved", (60, 60, 100, 20)),
    ]);
    assert_eq!(Vec::from_iter(tree.nodes().iter().map(Node::is_in_doubt)), [false, false, false, true]);
    let bounds = tree[window_around(&tree, 3).unwrap()].bounds.unwrap();
    let (main, dialog) = (Rect::new(7.0, 0.0, 386.0, 393.0), Rect::new(57.0, 50.0, 186.0, 93.0));
    assert_eq!(same_window(bounds, &[main, dialog]), Some(1));
    assert_eq!(same_window(bounds, &[main]), None);
    assert_eq!(same_window(bounds, &[dialog, dialog]), None);
}
