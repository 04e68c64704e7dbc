//! A page in the browser against its design, which another rasteriser drew (see `design/export.mjs`).

use uiproof_core::{Area, Filter, VisualCheck};

use super::kit::*;

fn design(name: &str, nodes: Option<&str>) -> VisualCheck {
    VisualCheck {
        design: true,
        design_nodes: nodes.map(|nodes| format!("design/{nodes}").into()),
        ..look(&format!("design/{name}"))
    }
}

#[test]
#[ignore = "needs the font Liberation Sans; scripts/test runs it"]
fn every_export_of_the_frame_passes() {
    let project = checkout();
    let mut page = project.open_page("/checkout.html", (800, 520));
    for export in ["checkout@1x.png", "checkout@2x.png", "checkout@3x.png"] {
        page.check(&design(export, None)).unwrap();
        page.check(&design(export, Some("checkout.json"))).unwrap();
    }
    // This export is larger than its frame, by the card's shadow.
    for nodes in [None, Some("order.json")] {
        let card =
            VisualCheck { area: Area::Element(Filter::TestId("order".into()).into()), ..design("order@2x.png", nodes) };
        page.finds(
            &card,
            &[("hr { visibility: hidden }", "missing"), ("section { height: 240px }", "the element is 8 px taller")],
        );
    }
}

#[test]
#[ignore = "needs the font Liberation Sans; scripts/test runs it"]
fn the_pixels_show_what_is_moved_resized_recoloured_or_missing() {
    let defects = [
        ("button { translate: 0 2px }", r#"button "Pay now" is 2 px lower"#),
        ("h1 { translate: 2px }", r#"heading "Checkout" is 2 px further right"#),
        ("#price { translate: 0 -3px }", r#""$18.00" is 3 px higher"#),
        ("button { width: 164px }", r#"button "Pay now" is 4 px further right"#),
        ("#item { font-size: 15px }", "px wider"),
        ("#item { font-weight: bold }", r#""Linen notebook""#),
        ("button { background: #2f6fed }", r#"button "Pay now" changed colour from #2563eb to #2f6fed"#),
        ("h1 { color: #1e293b }", r#"heading "Checkout" changed colour from #111827 to #1e293b"#),
        ("#lead { color: #6b7280 }", "changed colour"),
        ("#secure { color: #0f766e }", r#""Payment is encrypted" changed colour"#),
        ("circle { fill: #22b455 }", "changed colour from #16a34a to #22b455"),
        ("#street { border-color: #d1d5db }", r#"textbox "Street" changed colour"#),
        ("svg { display: none }", "Payment is encrypted"),
        ("hr { visibility: hidden }", "is missing"),
        ("header a:last-child { visibility: hidden }", "is missing"),
        ("section { box-shadow: none }", r#"part of region "Order" is missing"#),
        ("#item { white-space: nowrap; overflow: hidden; width: 70px }", r#""Linen notebook""#),
    ];
    checkout().open_page("/checkout.html", (800, 520)).finds(&design("checkout@2x.png", None), &defects);
}

#[test]
#[ignore = "needs the font Liberation Sans; scripts/test runs it"]
fn the_nodes_show_a_changed_letter_and_exact_geometry() {
    let defects = [
        ("#price: 18 -> 13", r#"reads "$13.00", where the design has "$18.00""#),
        ("button: now -> new", r#"button reads "Pay new", where the design has "Pay now""#),
        ("#lead: month. -> month", "where the design has"),
        ("button { width: 164px }", r#"button "Pay now" is 4 px wider than in the design"#),
        ("section { translate: 0 3px }", "is 3 px lower than in the design"),
        ("header a:last-child { visibility: hidden }", r#"the design's text "Help" is missing"#),
    ];
    let look = design("checkout@1x.png", Some("checkout.json"));
    checkout().open_page("/checkout.html", (800, 520)).finds(&look, &defects);
}
