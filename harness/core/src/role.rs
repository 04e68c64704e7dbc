//! Roles: one set for every platform, named as in ARIA where ARIA has a name.

use serde::{Deserialize, Serialize};

macro_rules! roles {
    ($($role:ident $name:literal,)*) => {
        /// What kind of thing an element is. The same roles serve every platform.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Role {
            /// A container with no meaning of its own.
            #[default]
            #[serde(rename = "generic")]
            Generic,
            $(#[doc = concat!("The role `", $name, "`.")] #[serde(rename = $name)] $role,)*
        }

        /// Every role.
        pub const ROLES: &[Role] = &[Role::Generic, $(Role::$role,)*];

        impl Role {
            /// The role's name in trees and scripts.
            pub fn as_str(self) -> &'static str {
                match self { Role::Generic => "generic", $(Role::$role => $name,)* }
            }
        }

        /// The role with exactly this name.
        pub fn role_named(name: &str) -> Option<Role> {
            match name { "generic" => Some(Role::Generic), $($name => Some(Role::$role),)* _ => None }
        }
    };
}

roles! {
    Alert "alert", AlertDialog "alertdialog", Application "application", Article "article", Banner "banner",
    Button "button", Canvas "canvas", Cell "cell", Checkbox "checkbox", ColumnHeader "columnheader",
    Combobox "combobox", Complementary "complementary", ContentInfo "contentinfo", Dialog "dialog",
    Document "document", Figure "figure", Form "form", Frame "frame", Grid "grid", Group "group",
    Heading "heading", Image "image", Keyboard "keyboard", Link "link", List "list", Listbox "listbox",
    ListItem "listitem", Log "log", Main "main", Menu "menu", MenuBar "menubar", MenuItem "menuitem",
    MenuItemCheckbox "menuitemcheckbox", MenuItemRadio "menuitemradio", Meter "meter", Navigation "navigation",
    Option "option", ProgressBar "progressbar", Radio "radio", RadioGroup "radiogroup", Region "region",
    Row "row", RowHeader "rowheader", ScrollBar "scrollbar", Search "search", Searchbox "searchbox",
    Separator "separator", Slider "slider", SpinButton "spinbutton", Status "status", Switch "switch",
    Tab "tab", Table "table", TabList "tablist", TabPanel "tabpanel", Text "text", Textbox "textbox",
    Timer "timer", Toolbar "toolbar", Tooltip "tooltip", Tree "tree", TreeItem "treeitem", Window "window",
    Blockquote "blockquote", Caption "caption", Code "code", Definition "definition", Deletion "deletion",
    Emphasis "emphasis", Feed "feed", GridCell "gridcell", Insertion "insertion", Mark "mark", Marquee "marquee",
    Math "math", Note "note", Paragraph "paragraph", RowGroup "rowgroup", Strong "strong", Subscript "subscript",
    Superscript "superscript", Term "term", Time "time", TreeGrid "treegrid",
}

impl Role {
    /// Whether a locator for `wanted` finds this role: `textbox` also finds a search box, and so on.
    pub(crate) fn fits(self, wanted: Role) -> bool {
        use Role::*;
        self == wanted
            || matches!((wanted, self), (Textbox, Searchbox) | (Dialog, AlertDialog) | (Table, Grid))
            || matches!((wanted, self), (MenuItem, MenuItemCheckbox | MenuItemRadio) | (GridCell, Cell))
    }

    /// For a role that a node has only as its [`subrole`](crate::Node::subrole), the one that trees show in its place.
    pub(crate) fn wider(self) -> Option<Role> {
        use Role::*;
        match self {
            GridCell => Some(Cell),
            TreeGrid => Some(Grid),
            Feed => Some(List),
            Blockquote | Caption | Code | Definition | Deletion | Emphasis | Insertion | Mark | Marquee | Math
            | Note | Paragraph | RowGroup | Strong | Subscript | Superscript | Term | Time => Some(Generic),
            _ => None,
        }
    }
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}
