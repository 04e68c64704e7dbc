//! How dumps become trees, on small ones written by hand.

use serde_json::{Value, json};
use uiproof_core::{Code, Locator, Node, Rect, Role, Snapshot, Unseen};
use uiproof_tests_native::steps::{button, named, text, textbox};

use super::rig::code;

fn android(nodes: &str) -> Snapshot {
    let xml = format!("<hierarchy><node class='FrameLayout' bounds='[0,0][400,800]'>{nodes}</node></hierarchy>");
    uiproof_phone::android::parse_dump(xml.as_bytes()).unwrap()
}

fn element(kind: &str, label: &str, [y, height]: [i32; 2], children: Value) -> Value {
    let rect = json!({"x": 0, "y": y, "width": 400, "height": height});
    json!({"type": kind, "label": label, "isVisible": "1", "rect": rect, "children": children})
}

fn ios(children: Value) -> Snapshot {
    let source = format!("\u{feff}{}\r\n", json!({"value": element("Application", "", [0, 800], children)}));
    uiproof_phone::ios::parse_dump(source.as_bytes()).unwrap()
}

#[track_caller]
fn one(tree: &Snapshot, locator: Locator) -> &Node {
    let found = tree.find_among(&locator, &|_| true).unwrap();
    assert_eq!(found.len(), 1, "{locator} in\n{}", tree.render());
    &tree[found[0]]
}

#[test]
fn a_clickable_parent_takes_its_childs_label_and_a_switch_its_rows() {
    let tree = android(
        "<node class='View' clickable='true'><node class='ImageView' content-desc='Save'/><node class='TextView' text='Save'/></node>
         <node class='LinearLayout'><node class='TextView' text='Wi-Fi'/><node class='Switch' checkable='true' checked='true'/></node>",
    );
    assert_eq!(one(&tree, button("Save")).name, "Save");
    assert_eq!(one(&tree, named("Wi-Fi")).states(), ["checked"]);
}

#[test]
fn a_hint_or_placeholder_is_not_a_value() {
    let tree = android(
        "<node class='EditText' text='Email' hint='Email'/><node class='EditText' text='Password' password='true'/>
         <node class='EditText' text='City' hint='City' showing-hint='false'/><node class='EditText' text='••x' hint='PIN' password='true'/>",
    );
    let values = ["Email", "Password", "City", "PIN"].map(|name| one(&tree, textbox(name)).value.clone().unwrap());
    assert_eq!(values, ["", "", "City", "•••"]);
    let mut field = element("TextField", "", [100, 40], Value::Null);
    (field["value"], field["placeholderValue"]) = ("Email".into(), "Email".into());
    assert_eq!(one(&ios(json!([field])), textbox("Email")).value.as_deref(), Some(""));
}

#[test]
fn repeated_labels_fold() {
    let inner =
        element("StaticText", "Total", [100, 20], json!([element("StaticText", "Total", [100, 20], Value::Null)]));
    let tree = ios(json!([element(
        "Other",
        "Total Pay",
        [0, 800],
        json!([inner, element("Button", "Pay", [200, 40], Value::Null)])
    )]));
    assert_eq!(tree.render(), "application\n  text \"Total\"\n  button \"Pay\"\n");
    assert_eq!(tree.text(0), "Total Pay");
}

#[test]
fn only_scrolling_ancestors_clip() {
    let row = |label, y| element("StaticText", label, [y, 100], Value::Null);
    let list = element("ScrollView", "", [100, 200], json!([row("Half", 250), row("Below", 400)]));
    let tree = ios(json!([list, element("Other", "", [500, 10], json!([row("Spills", 520), row("Parked", 900)]))]));
    assert_eq!(one(&tree, text("Half")).bounds, Some(Rect::new(0.0, 250.0, 400.0, 50.0)));
    assert!(one(&tree, text("Below")).scrolled_out && one(&tree, text("Spills")).is_on_screen());
    assert_eq!(one(&tree, text("Parked")).unseen, Some(Unseen::OffScreen));
}

#[test]
fn what_could_not_be_read_is_marked() {
    assert!(android("<node class='android.webkit.WebView'/>").unread().is_some());
    let nested = |levels| (0..levels).fold(Value::Null, |inner, _| json!([element("Other", "", [0, 800], inner)]));
    assert!(ios(nested(60)).unread().is_some() && ios(nested(50)).unread().is_none());
}

#[test]
fn what_is_not_a_dump_is_refused() {
    for parse in [uiproof_phone::android::parse_dump, uiproof_phone::ios::parse_dump] {
        let entities = "<!DOCTYPE a [<!ENTITY e 'x'>]><hierarchy>&e;</hierarchy>";
        for text in ["", "ERROR: could not get idle state.", "<html/>", "{}", "><", entities, &"{\"a\":".repeat(9000)] {
            assert_eq!(code(parse(text.as_bytes())), Code::PartialSnapshot, "{text}");
        }
        assert_eq!(code(parse(&vec![b' '; 17 << 20])), Code::LimitExceeded);
    }
    assert_eq!(
        code(uiproof_phone::android::parse_dump(b"<hierarchy><node bounds='[0,0][1]'/></hierarchy>")),
        Code::PartialSnapshot
    );
}

#[test]
fn the_systems_windows_alone_are_an_empty_screen() {
    let bar = "<a package='com.android.systemui' bounds='[0,0][400,24]'><b class='TextView' text='9:41'/></a>";
    for windows in [bar.to_owned(), format!("{bar}<c class='android.widget.Toast' text='Saved'/>")] {
        assert!(
            uiproof_phone::android::parse_dump(format!("<hierarchy>{windows}</hierarchy>").as_bytes())
                .unwrap()
                .is_blank()
        );
    }
}

#[test]
fn a_dump_that_powershell_saved_as_utf16_is_read() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let xml = "<?xml version='1.0' encoding='UTF-8'?>\
        <hierarchy><node class='Button' text='Grüße' bounds='[0,0][400,800]'/></hierarchy>";
    one(&uiproof_phone::android::parse_dump(&utf16(xml)).unwrap(), button("Grüße"));
    let source = element("Application", "", [0, 800], json!([element("Button", "Grüße", [0, 40], Value::Null)]));
    one(&uiproof_phone::ios::parse_dump(&utf16(&source.to_string())).unwrap(), button("Grüße"));
}

#[test]
fn the_chosen_tab_is_a_control_like_those_beside_it() {
    let tab = |name: &str, state: &str| {
        format!("<node class='FrameLayout' {state}><node class='TextView' text='{name}' selected='true'/></node>")
    };
    let tree = android(&(tab("Home", "selected='true'") + &tab("Cart", "clickable='true'")));
    assert!(one(&tree, button("Home")).selected && !one(&tree, button("Cart")).selected);
    // Text is `selected` to make it scroll like a ticker.
    let tree = android("<node class='TextView' text='News' selected='true'/><node class='Button' clickable='true'/>");
    assert_eq!(one(&tree, text("News")).role, Role::Text);
}

#[test]
fn a_collapsing_toolbars_title_is_a_heading() {
    let tree = android(
        "<node class='FrameLayout' content-desc='Sound'><node class='ViewGroup' resource-id='a:id/action_bar'>
         <node class='ImageButton' content-desc='Navigate up' clickable='true'/></node></node>",
    );
    assert_eq!(one(&tree, Locator::named(Role::Heading, "Sound")).text, "Sound");
    one(&tree, button("Navigate up"));
}

#[test]
fn the_only_switch_in_a_row_takes_its_words_despite_other_controls() {
    let switch = "<node class='Switch' checkable='true' clickable='true'/>";
    let row = |time: &str, switches: usize| {
        let edit = "<node class='ImageButton' content-desc='Edit' clickable='true'/>";
        format!("<node class='CardView'><node class='TextView' text='{time}'/>{edit}{}</node>", switch.repeat(switches))
    };
    let tree = android(&format!("<node class='RecyclerView'>{}{}</node>", row("7:00", 1), row("8:00", 2)));
    let switches = tree.nodes().iter().filter(|node| node.role == Role::Switch);
    assert_eq!(switches.map(|node| node.name.as_str()).collect::<Vec<_>>(), ["7:00", "", ""]);
}

#[test]
fn the_parts_of_a_row_that_is_scrolled_out_lie_in_that_row() {
    let hidden = |mut element: Value| {
        element["isVisible"] = "0".into();
        element
    };
    let switch = |name, y| hidden(element("Switch", name, [y, 30], Value::Null));
    let shown = element("Cell", "", [100, 44], json!([switch("Hidden", 105)]));
    let below = hidden(element("Cell", "", [900, 44], json!([switch("Below", 90)])));
    let tree = ios(json!([element("Table", "", [0, 800], json!([shown, below]))]));
    let below = one(&tree, named("Below"));
    assert!(below.is_present() && below.scrolled_out && below.bounds.unwrap().y == 900.0);
    assert_eq!(one(&tree, named("Hidden")).unseen, Some(Unseen::Hidden));
}

#[test]
fn a_list_that_may_have_more_rows_says_so() {
    let has_more = |tree: Snapshot| tree.nodes().iter().any(|node| node.items.is_some_and(|items| items.has_more()));
    for (node, expected) in
        [("RecyclerView' scrollable='true", true), ("RecyclerView", false), ("Spinner' scrollable='true", false)]
    {
        assert_eq!(has_more(android(&format!("<node class='{node}'><node class='View'/></node>"))), expected, "{node}");
    }
    for (kind, y, expected) in [
        ("CollectionView", 100, false),
        ("CollectionView", 750, true),
        ("Table", -10, true),
        ("ScrollView", 750, false),
        ("ScrollView", 900, true),
    ] {
        let list = element(kind, "", [0, 800], json!([element("Cell", "", [y, 44], Value::Null)]));
        assert_eq!(has_more(ios(json!([list]))), expected, "{kind} at {y}");
    }
}
