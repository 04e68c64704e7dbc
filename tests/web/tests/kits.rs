//! The same steps on the real widgets of four kits. Each must pass, and go red when the widget's handler is broken.
//!
//! The pages are in `tests/web/kits`, and `scripts/apps install kits` builds them. The tests are named as in
//! `thorough::kits::antd::slider::broken`.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Trial};
use uiproof_core::{Code, Verdict};
use uiproof_tests_web::{play, serve_folder};

const MANUAL: &str = include_str!("../../../docs/web.md");

/// Each kit's page, and its name in the manual.
const KITS: [(&str, &str); 4] =
    [("mui", "MUI"), ("antd", "Ant Design"), ("radix", "Radix"), ("react-aria", "React Aria")];

struct Widget {
    /// Its name in the pages.
    name: &'static str,
    /// Its name in the manual.
    title: &'static str,
    /// The kits that do not have it.
    not_in: &'static [&'static str],
    /// The last step is followed by a click on Save, which shows what the app holds.
    steps: &'static [&'static str],
    saved: &'static str,
}

const WIDGETS: &[Widget] = &[
    Widget {
        name: "select",
        title: "Select",
        not_in: &[],
        steps: &["select label=Size Large", "ensure value label=Size Large"],
        saved: "Large",
    },
    Widget {
        name: "long-select",
        title: "Select with 200 options",
        not_in: &[],
        steps: &["select label=Room 'Room 120'"],
        saved: "Room 120",
    },
    Widget {
        name: "autocomplete",
        title: "Autocomplete",
        not_in: &["radix"],
        steps: &["select label=Room 'Room 120'", "ensure value label=Room 'Room 120'"],
        saved: "Room 120",
    },
    Widget {
        name: "multi-select",
        title: "Multi-select",
        not_in: &["radix"],
        steps: &["select label=Toppings Olives Basil"],
        saved: "Basil and Olives",
    },
    Widget {
        name: "chips",
        title: "Multi-select with chips and search",
        not_in: &["radix", "react-aria"],
        steps: &["select label=Toppings Ham Onions", "select label=Toppings", "select label=Toppings Olives Basil"],
        saved: "Basil and Olives",
    },
    Widget {
        name: "date-picker",
        title: "Date picker",
        not_in: &["radix"],
        steps: &["fill label=Arrival 2027-03-31", "press Enter", "ensure value label=Arrival 2027-03-31"],
        saved: "2027-03-31",
    },
    Widget {
        name: "slider",
        title: "Slider",
        not_in: &[],
        steps: &["fill 'role=slider label=Volume' 73", "ensure value 'role=slider label=Volume' 73"],
        saved: "73",
    },
    Widget {
        name: "switch",
        title: "Switch",
        not_in: &[],
        steps: &["check 'role=switch label=Alerts'"],
        saved: "true",
    },
    Widget {
        name: "tree",
        title: "Tree",
        not_in: &["radix"],
        steps: &["expand text=News", "expand text=Guides", "ensure visible text=Install", "collapse text=News"],
        saved: "Guides",
    },
    Widget {
        name: "menu",
        title: "Menu",
        not_in: &[],
        steps: &["select 'role=button label=Actions' Archive"],
        saved: "Archive",
    },
    Widget {
        name: "dialog",
        title: "Dialog",
        not_in: &[],
        steps: &[
            "click 'role=button label=Rename'",
            "fill 'role=dialog >> role=textbox label=Title' Final",
            "click 'role=button label=Apply'",
            "ensure gone role=dialog",
        ],
        saved: "Final",
    },
    Widget {
        name: "data-grid",
        title: "Data grid",
        not_in: &["radix"],
        steps: &["click text=Name", "ensure text 'role=row nth=1' Ada --containing", "check 'role=row text*=Ada'"],
        saved: "Ada",
    },
    Widget {
        name: "grid-editor",
        title: "Data grid's cell editor",
        not_in: &["antd", "radix", "react-aria"],
        steps: &["double-click 'role=cell text=Blue'", "select 'role=cell >> role=combobox' Green", "press Enter"],
        saved: "Green",
    },
];

fn address() -> &'static str {
    static ADDRESS: LazyLock<String> = LazyLock::new(|| {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let installed = Command::new(root.join("scripts/apps")).args(["install", "kits"]).status().unwrap();
        assert!(installed.success(), "scripts/apps could not install the kits");
        serve_folder(root.join("target/apps/www/kits"))
    });
    &ADDRESS
}

fn trial(kit: &'static str, widget: &'static Widget, is_broken: bool) -> Trial {
    let (suffix, query, wanted) =
        if is_broken { ("::broken", "&broken", Verdict::Fail) } else { ("", "", Verdict::Pass) };
    let test = move || {
        let page = format!("{}/{kit}.html?widget={}{query}", address(), widget.name);
        let last = [
            "click 'role=button label=Save'".into(),
            format!("ensure text 'role=status label=Result' 'Saved {}'", widget.saved),
        ];
        let steps: Vec<String> = widget.steps.iter().map(ToString::to_string).chain(last).collect();
        let device = std::env::var("UIPROOF_TEST_DEVICE").ok();
        let outcome = play(device.as_deref(), &page, &steps, false)?;
        // A broken widget must fail for its result, and not because it could not be reached.
        let is_for_result =
            outcome.error.as_ref().is_none_or(|error| matches!(error.code, Code::NotReadBack | Code::CheckFailed));
        match outcome.verdict == wanted && is_for_result && (is_broken || outcome.warnings.is_empty()) {
            true => Ok(()),
            false => {
                Err(format!("wanted {wanted}, got {}: {:?} {:?}", outcome.verdict, outcome.error, outcome.warnings)
                    .into())
            }
        }
    };
    Trial::test(format!("thorough::kits::{kit}::{}{suffix}", widget.name), test).with_ignored_flag(true)
}

fn the_manual_has_the_table() -> Result<(), libtest_mimic::Failed> {
    let head = format!("| Widget | Steps | {} |", KITS.map(|(_, title)| title).join(" | "));
    for widget in WIDGETS {
        let cells = KITS.map(|(kit, _)| if widget.not_in.contains(&kit) { "–" } else { "passes" }).join(" | ");
        let is_its_row =
            |row: &str| row.starts_with(&format!("| {} |", widget.title)) && row.ends_with(&format!("| {cells} |"));
        if !MANUAL.contains(&head) || !MANUAL.lines().any(is_its_row) {
            return Err(format!("docs/web.md lacks the row `| {} | … | {cells} |`", widget.title).into());
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let mut trials = vec![Trial::test("kits::the_manual_has_the_table", the_manual_has_the_table)];
    for (kit, _) in KITS {
        for widget in WIDGETS.iter().filter(|widget| !widget.not_in.contains(&kit)) {
            trials.extend([false, true].map(|is_broken| trial(kit, widget, is_broken)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
