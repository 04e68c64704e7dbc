//! AT-SPI's roles, by their numbers in `AtspiRole`, in our terms.

use uiproof_core::Role;

use super::atspi::Toolkit;

pub const DIALOG: u32 = 16;
pub const LIST_ITEM: u32 = 32;
pub const MENU: u32 = 33;
pub const PASSWORD: u32 = 40;
pub const ROOT_PANE: u32 = 46;
pub const SCROLL_PANE: u32 = 49;
pub const CELL: u32 = 56;
pub const TOGGLE_BUTTON: u32 = 62;
/// A window with no frame, such as the one around a context menu.
pub const POPUP_WINDOW: u32 = 69;

/// The role that a number stands for, whatever is around it.
pub fn plain(number: u32) -> Role {
    use Role::*;
    match number {
        2 | 101 => Alert,
        6 | 18 => Canvas,
        7 => Checkbox,
        8 => MenuItemCheckbox,
        9 | DIALOG | 19 | 22 => Dialog,
        10 | 57 => ColumnHeader,
        11 => Combobox,
        23 | POPUP_WINDOW => Window,
        26 | 27 => Image,
        1 | 29 | 73 | 81 | 116 => Text,
        31 => List,
        LIST_ITEM => ListItem,
        MENU | 41 => Menu,
        34 => MenuBar,
        35 | 59 => MenuItem,
        37 => Tab,
        38 => TabList,
        PASSWORD | 60 | 61 | 79 => Textbox,
        42 => ProgressBar,
        43 | TOGGLE_BUTTON | 129 => Button,
        44 => Radio,
        45 => MenuItemRadio,
        47 | 58 => RowHeader,
        48 => ScrollBar,
        50 => Separator,
        15 | 51 => Slider,
        52 => SpinButton,
        54 | 102 => Status,
        55 | 66 => Table,
        CELL => Cell,
        63 => Toolbar,
        64 => Tooltip,
        65 => Tree,
        75 => Application,
        82 | 92..=96 => Document,
        83 => Heading,
        87 => Form,
        88 => Link,
        90 => Row,
        91 => TreeItem,
        98 => Listbox,
        99 => Group,
        103 => Meter,
        109 => Article,
        110 => Region,
        111 => Log,
        115 => Timer,
        130 => Switch,
        _ => Generic,
    }
}

/// Whether an element of this role shows rows of data.
pub fn is_view(role: Role) -> bool {
    matches!(role, Role::List | Role::Table | Role::Tree)
}

/// Whether a view makes elements of this role on demand, and calls those that are out of view hidden.
pub fn is_entry_of_a_view(role: Role, toolkit: Toolkit) -> bool {
    matches!(role, Role::Cell | Role::TreeItem | Role::RowHeader) || (role == Role::ListItem && toolkit == Toolkit::Qt)
}

/// Whether an element of this role is usually named by a label beside it.
pub fn takes_a_label(role: Role) -> bool {
    use Role::*;
    matches!(role, Textbox | SpinButton | Slider | Combobox | Checkbox | Switch | Table | Listbox | ProgressBar)
}
