//! The example shop's sign-in as a desktop app, so that one contract can run on the web and on the desktop.
//!
//! uiproof sees an egui app through AccessKit. Buttons and labels need nothing; the functions at the end show how
//! to name a field, and how to mark a heading or an alert.

use eframe::egui::{self, Response, RichText, TextEdit, Ui, accesskit::Role};

const MEMBER: &str = "member@example.test";
const PASSWORD: &str = "correct-horse";

#[derive(Default)]
struct Shop {
    email: String,
    password: String,
    refused: bool,
    signed_in: bool,
}

fn main() -> eframe::Result {
    let viewport = egui::ViewportBuilder::default().with_inner_size([420.0, 300.0]);
    let mut shop = Shop::default();
    eframe::run_ui_native("Shop", eframe::NativeOptions { viewport, ..Default::default() }, move |ui, _| {
        ui.options_mut(|options| options.fallback_theme = egui::Theme::Light);
        egui::CentralPanel::default()
            .show_inside(ui, |ui| if shop.signed_in { shop.home(ui) } else { shop.sign_in(ui) });
    })
}

impl Shop {
    fn sign_in(&mut self, ui: &mut Ui) {
        heading(ui, "Sign in");
        field(ui, "Email", TextEdit::singleline(&mut self.email));
        let password = field(ui, "Password", TextEdit::singleline(&mut self.password).password(true));
        let entered = password.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
        if ui.button("Sign in").clicked() || entered {
            self.signed_in = self.email.trim().eq_ignore_ascii_case(MEMBER) && self.password == PASSWORD;
            self.refused = !self.signed_in;
        }
        if self.refused {
            let alert = ui.colored_label(ui.visuals().error_fg_color, "Wrong password");
            mark(&alert, Role::Alert, "Wrong password");
        }
    }

    fn home(&mut self, ui: &mut Ui) {
        heading(ui, "Home");
        ui.label(format!("Signed in as {MEMBER}"));
        if ui.button("Sign out").clicked() {
            *self = Shop::default();
        }
    }
}

fn field(ui: &mut Ui, name: &str, edit: TextEdit<'_>) -> Response {
    let label = ui.label(name);
    ui.add(edit).labelled_by(label.id)
}

fn heading(ui: &mut Ui, words: &str) {
    mark(&ui.label(RichText::new(words).heading()), Role::Heading, words);
}

fn mark(label: &Response, role: Role, name: &str) {
    label.ctx.accesskit_node_builder(label.id, |node| {
        node.set_role(role);
        node.set_label(name);
    });
}
