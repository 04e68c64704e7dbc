//! Whole jobs in large apps, each checked on disk.

use std::path::Path;
use std::process::Command;

use uiproof::prelude::*;
use uiproof_support::Scratch;

fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}

#[contract(app = "text-editor", deadline = "3m")]
#[ignore = "needs gnome-text-editor; scripts/test runs it"]
fn the_text_editor_replaces_and_saves_with_crlf(app: &mut Session<Desktop>) {
    let folder = Scratch::new().unwrap();
    let file = folder.path().join("pets.txt");
    app.fill(textbox("EditorSourceView"), "one cat\ntwo cats");
    app.press("Control+h");
    app.fill(textbox("EditorSearchEntry"), "cat");
    app.fill(placeholder("Replace"), "dog");
    app.click(button("Replace All"));
    app.ensure(textbox("EditorSourceView").value("one dog\ntwo dogs"));
    app.press("Control+Shift+s");
    app.select(role(Role::Combobox).beside(Direction::Right, text("Line Ending:")).nth(0), "Windows (CR+LF)");
    app.fill(textbox("Name:"), file.to_str().unwrap());
    app.click(button("Save"));
    app.ensure(holds("the file has the words, with CRLF", || read(&file) == "one dog\r\ntwo dogs\r\n"));
}

mod thorough {
    use super::*;

    fn sqlite(database: &Path, sql: &str) -> String {
        let output = Command::new("sqlite3").arg(database).arg(sql).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    #[contract(app = "sqlitebrowser", deadline = "5m")]
    #[ignore = "needs sqlitebrowser; scripts/thorough runs it"]
    fn sqlitebrowser_edits_row_400_and_exports_it(app: &mut Session<Desktop>) {
        let folder = Scratch::new().unwrap();
        let (database, export) = (folder.path().join("shop.db"), folder.path().join("orders.csv"));
        let rows = "select value, 'item ' || value from generate_series(1, 500)";
        sqlite(
            &database,
            &format!("create table orders (id integer primary key, item text); insert into orders {rows}"),
        );
        app.launch_at(database.to_str().unwrap());
        app.ensure(button("Clear").absent());
        app.click(tab("Browse Data"));
        app.scroll_to(cell("item 400"));
        app.click(cell("item 400"));
        app.select(combobox("Mode:"), "JSON");
        app.select(combobox("Mode:"), "Text");
        app.fill(role(Role::Textbox).inside(label("Edit Database Cell")), "teapot");
        app.click(button("Apply"));
        app.ensure(row(containing("400 teapot")).on_screen());
        app.click(button("Write Changes"));
        app.ensure(holds("the row is stored", || {
            sqlite(&database, "select item from orders where id = 400") == "teapot\n"
        }));

        app.menu(["File", "Export", "Table(s) as CSV file..."]);
        app.click(button("Save"));
        app.fill(textbox("File name:"), export.to_str().unwrap());
        app.click(button("Save"));
        app.ensure(holds("the export has the row", || read(&export).contains("399,item 399\n400,teapot\n")));
    }

    #[contract(app = "calc", deadline = "10m")]
    #[ignore = "needs LibreOffice Calc; scripts/thorough runs it"]
    fn calc_works_out_a_formula_and_saves_it(app: &mut Session<Desktop>) {
        let folder = Scratch::new().unwrap();
        let file = folder.path().join("sum.fods");
        app.click(cell("B2"));
        app.type_text("6\n7\n");
        app.click(cell("C200"));
        app.type_text("=B2*B3\n");
        app.ensure(cell("C200").text("42"));
        app.ensure(cell("B2").text("6"));
        app.ensure(cell("C200").on_screen());
        app.press("Control+s");
        app.fill(textbox("Name:"), file.to_str().unwrap());
        app.click(button("Save").inside(role(Role::Dialog)));
        app.ensure(holds("the file has the formula", || {
            read(&file).contains(r#""of:=[.B2]*[.B3]" office:value-type="float" office:value="42""#)
        }));
    }
}
